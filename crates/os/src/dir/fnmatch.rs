//! Shell patterns: `*`, `?`, `[set]`, `**/` and braces.

use bstr::{ByteSlice, decode_utf8};

bitflags::bitflags! {
    /// The `File::FNM_*` constants.
    #[derive(Clone, Copy)]
    pub struct Flags: u32 {
        const NOESCAPE = 1;
        const PATHNAME = 2;
        const DOTMATCH = 4;
        const CASEFOLD = 8;
        const EXTGLOB = 16;
    }
}

impl Flags {
    fn escapes(self) -> bool {
        !self.contains(Self::NOESCAPE)
    }

    /// Whether wildcards pass over `name`.
    pub fn hides(self, name: &[u8]) -> bool {
        name.starts_with(b".") && !self.contains(Self::DOTMATCH)
    }
}

pub fn matches(pattern: &[u8], path: &[u8], flags: Flags) -> bool {
    let one = |pattern: &[u8]| match flags.contains(Flags::PATHNAME) {
        true => matches_path(pattern, path, flags),
        false => matches_name(pattern, path, flags),
    };
    if flags.contains(Flags::EXTGLOB) { expand_braces(pattern, flags).any(|it| one(&it)) } else { one(pattern) }
}

fn matches_path(pattern: &[u8], path: &[u8], flags: Flags) -> bool {
    let pattern: Vec<_> = pattern.split_str("/").collect();
    let path: Vec<_> = path.split_str("/").collect();
    let (mut wanted, mut at) = (0, 0);
    // Only the latest `**/` ever needs to take more, which keeps this quadratic.
    let mut retry = None;
    loop {
        match (pattern.get(wanted), path.get(at)) {
            (None, None) => return true,
            (Some(&b"**"), _) if wanted + 1 < pattern.len() => {
                wanted += 1;
                retry = Some((wanted, at));
            }
            (Some(part), Some(name)) if matches_name(part, name, flags) => (wanted, at) = (wanted + 1, at + 1),
            _ => match retry {
                Some((after, taken)) if taken + 1 < path.len() && !flags.hides(path[taken]) => {
                    (wanted, at) = (after, taken + 1);
                    retry = Some((wanted, at));
                }
                _ => return false,
            },
        }
    }
}

/// Matches with no regard for separators.
pub fn matches_name(mut pattern: &[u8], mut name: &[u8], flags: Flags) -> bool {
    if flags.hides(name) && literal(pattern, flags).is_none_or(|(first, _)| first != u32::from(b'.')) {
        return false;
    }
    let mut retry = None;
    loop {
        if let [b'*', rest @ ..] = pattern {
            pattern = rest;
            retry = Some((pattern, name));
        } else if pattern.is_empty() && name.is_empty() {
            return true;
        } else if let Some((found, after)) = character(name)
            && let Some(rest) = match_one(pattern, found, flags)
        {
            (pattern, name) = (rest, after);
        } else if let Some((after_star, taken)) = retry
            && let Some((_, after)) = character(taken)
        {
            (pattern, name) = (after_star, after);
            retry = Some((pattern, name));
        } else {
            return false;
        }
    }
}

/// The rest of `pattern`, if its first element matches `found`.
fn match_one(pattern: &[u8], found: u32, flags: Flags) -> Option<&[u8]> {
    let fold = |code: u32| match u8::try_from(code) {
        Ok(byte) if flags.contains(Flags::CASEFOLD) => byte.to_ascii_uppercase().into(),
        _ => code,
    };
    match pattern {
        [b'?', rest @ ..] => Some(rest),
        [b'[', set @ ..] => {
            let negated = matches!(set, [b'!' | b'^', ..]);
            let (mut rest, mut member) = (&set[usize::from(negated)..], false);
            while *rest.first()? != b']' {
                let (low, after) = literal(rest, flags)?;
                let (high, after) = match after {
                    [b'-', next, ..] if *next != b']' => literal(&after[1..], flags)?,
                    _ => (low, after),
                };
                member |= [low, high].contains(&found)
                    || (low..=high).contains(&found)
                    || (fold(low)..=fold(high)).contains(&fold(found));
                rest = after;
            }
            (member != negated).then_some(&rest[1..])
        }
        _ => literal(pattern, flags).filter(|&(wanted, _)| fold(wanted) == fold(found)).map(|(_, rest)| rest),
    }
}

fn literal(pattern: &[u8], flags: Flags) -> Option<(u32, &[u8])> {
    match pattern {
        [b'\\', rest @ ..] if flags.escapes() && !rest.is_empty() => character(rest),
        _ => character(pattern),
    }
}

/// The first character and what follows. A byte that is not UTF-8 stands for itself.
fn character(text: &[u8]) -> Option<(u32, &[u8])> {
    if let [byte @ ..0x80, rest @ ..] = text {
        return Some(((*byte).into(), rest));
    }
    match decode_utf8(text) {
        (Some(char), len) => Some((char.into(), &text[len..])),
        (None, _) => text.split_first().map(|(&byte, rest)| (0x11_0000 + u32::from(byte), rest)),
    }
}

/// The bytes of `pattern` that no backslash protects, with their offsets.
fn unescaped(pattern: &[u8], flags: Flags) -> impl Iterator<Item = (usize, u8)> {
    let mut escaped = false;
    pattern.iter().copied().enumerate().filter(move |&(_, byte)| {
        let protected = escaped;
        escaped = !protected && byte == b'\\' && flags.escapes();
        !protected
    })
}

/// The one name that `pattern` matches, if it has no wildcard.
pub fn plain_name(pattern: &[u8], flags: Flags) -> Option<Vec<u8>> {
    let mut name = pattern.to_vec();
    let mut removed = 0;
    for (at, byte) in unescaped(pattern, flags) {
        match byte {
            b'*' | b'?' | b'[' => return None,
            b'\\' if flags.escapes() => {
                name.remove(at - removed);
                removed += 1;
            }
            _ => {}
        }
    }
    Some(name)
}

/// Every pattern that the braces in `pattern` spell, in order.
pub fn expand_braces(pattern: &[u8], flags: Flags) -> impl Iterator<Item = Vec<u8>> {
    let mut pending = vec![pattern.to_vec()];
    std::iter::from_fn(move || {
        loop {
            let pattern = pending.pop()?;
            // Where the first group opens, has its commas and closes.
            let (mut marks, mut depth) = (Vec::new(), 0);
            for (at, byte) in unescaped(&pattern, flags) {
                depth += usize::from(byte == b'{');
                if depth == 1 && b"{,}".contains(&byte) {
                    marks.push(at);
                }
                if byte == b'}' && depth > 0 {
                    depth -= 1;
                    if depth == 0 {
                        break;
                    }
                }
            }
            match marks[..] {
                [] => return Some(pattern),
                [open, .., close] if depth == 0 => pending.extend(marks.windows(2).rev().map(|choice| {
                    [&pattern[..open], &pattern[choice[0] + 1..choice[1]], &pattern[close + 1..]].concat()
                })),
                _ => {}
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_like_a_shell() {
        for (pattern, path, flags, expected) in [
            ("c?[!a-s]*", "cat/x", Flags::empty(), true),
            ("*", ".rc", Flags::empty(), false),
            ("\\?é?", "?éü", Flags::empty(), true),
            ("*", "a/b", Flags::PATHNAME, false),
            ("**/c", "a/b/c", Flags::PATHNAME, true),
            ("**/c", "a/.b/c", Flags::PATHNAME, false),
            ("{a,b{C,d}}", "bc", Flags::EXTGLOB | Flags::CASEFOLD, true),
        ] {
            assert_eq!(matches(pattern.as_bytes(), path.as_bytes(), flags), expected, "{pattern} on {path}");
        }
    }
}
