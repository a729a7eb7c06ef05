//! Sets of code points.

/// Sorted, disjoint, inclusive ranges that do not touch.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct CodeSet(Vec<(u32, u32)>);

impl FromIterator<(u32, u32)> for CodeSet {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges)
    }
}

impl CodeSet {
    pub fn range(first: u32, last: u32) -> Self {
        Self(vec![(first, last)])
    }

    pub fn all() -> Self {
        Self::range(0, u32::MAX)
    }

    pub fn of(codes: impl IntoIterator<Item = u32>) -> Self {
        codes.into_iter().map(|code| (code, code)).collect()
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn contains(&self, code: u32) -> bool {
        self.covers(code, code)
    }

    pub fn covers(&self, first: u32, last: u32) -> bool {
        self.0
            .get(self.0.partition_point(|range| range.1 < first))
            .is_some_and(|range| range.0 <= first && last <= range.1)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).copied().collect()
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.complement().union(&other.complement()).complement()
    }

    pub fn complement(&self) -> Self {
        let mut gaps = Vec::with_capacity(self.0.len() + 1);
        let mut next = Some(0);
        for &(first, last) in &self.0 {
            gaps.extend(next.filter(|&next| next < first).map(|next| (next, first - 1)));
            next = last.checked_add(1);
        }
        gaps.extend(next.map(|next| (next, u32::MAX)));
        Self(gaps)
    }

    pub fn negated_if(self, negated: bool) -> Self {
        if negated { self.complement() } else { self }
    }
}
