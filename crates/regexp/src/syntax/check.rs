//! What can be known only of a whole pattern: where references lead, and how long its parts are.

use super::parser::{Parser, Purpose, Reference};
use super::{Assertion, Node, Result, Tree, UNBOUNDED, error};

/// The shortest match of a group that can never finish.
const ENDLESS: u32 = u32::MAX;
/// How many nodes deep, through groups and calls, a length is followed.
const MAX_FOLLOWED: u32 = 4000;

impl Parser<'_> {
    pub(super) fn finish(mut self) -> Result<Tree> {
        let references = self.references.iter().map(|(target, purpose)| self.resolve(target, *purpose));
        let references = references.collect::<Result<Vec<_>>>()?;
        for (groups, _) in references.iter().zip(&self.references).filter(|(_, (_, purpose))| *purpose == Purpose::Call)
        {
            self.groups[groups[0]].is_called = true;
        }
        let mut tree = Tree {
            groups: self.groups,
            names: self.names,
            references,
            warnings: self.warnings,
            depth: self.deepest as usize,
        };
        tree.measure_groups();
        if tree.recurses_forever() {
            return error("never ending recursion");
        }
        if tree.any(
            |node| matches!(node, Node::Look { body, behind: true, negated } if !tree.can_look_behind(body, *negated)),
        ) {
            return error("invalid pattern in look-behind");
        }
        Ok(tree)
    }

    fn resolve(&self, target: &Reference, purpose: Purpose) -> Result<Vec<usize>> {
        let is_call = purpose == Purpose::Call;
        match *target {
            Reference::Number(1..) if !self.names.is_empty() => {
                error("numbered backref/call is not allowed. (use name)")
            }
            Reference::Number(number) if number < self.groups.len() => Ok(vec![number]),
            Reference::Number(number) if is_call => error(format!("undefined group <{number}> reference")),
            Reference::Number(_) => error("invalid backref number/name"),
            Reference::Name(ref name) => {
                let text = String::from_utf8_lossy(name);
                match self.names.iter().find(|known| known.name == *name) {
                    None => error(format!("undefined name <{text}> reference")),
                    Some(known) if is_call && known.groups.len() > 1 => {
                        error(format!("multiplex definition name <{text}> call"))
                    }
                    Some(known) => Ok(known.groups.clone()),
                }
            }
        }
    }
}

impl Tree {
    pub fn any(&self, test: impl Fn(&Node) -> bool) -> bool {
        self.groups.iter().any(|group| group.body.any(&test))
    }

    /// The group that `node` enters, by holding it or by calling it.
    fn entered(&self, node: &Node) -> Option<usize> {
        match *node {
            Node::Capture(group) => Some(group),
            Node::Call { reference } => Some(self.references[reference][0]),
            _ => None,
        }
    }

    /// Whether CRuby promises to match in time linear in the subject.
    pub fn is_linear(&self) -> bool {
        !self.any(|node| match node {
            Node::Backref { .. } | Node::Call { .. } | Node::Condition { .. } | Node::Absent(_) => true,
            Node::Look { body, behind: false, .. } | Node::Atomic(body) => {
                body.any(&|node| matches!(node, Node::Capture(_)))
            }
            _ => false,
        })
    }

    fn measure_groups(&mut self) {
        self.groups.iter_mut().for_each(|group| group.min_len = ENDLESS);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (0..self.groups.len()).rev() {
                let len = self.min_len(&self.groups[index].body);
                changed |= std::mem::replace(&mut self.groups[index].min_len, len) != len;
            }
        }
    }

    /// The fewest characters `node` can match.
    pub fn min_len(&self, node: &Node) -> u32 {
        let lens = node.children().iter().map(|child| self.min_len(child));
        let finite = |len: u64| len.min(u64::from(ENDLESS - 1)) as u32;
        match node {
            Node::Char(_) | Node::Set(_) | Node::Grapheme => 1,
            Node::Sequence(_) | Node::Atomic(_) => {
                lens.fold(
                    0,
                    |sum, len| if sum.max(len) == ENDLESS { ENDLESS } else { finite(u64::from(sum) + u64::from(len)) },
                )
            }
            Node::Either(_) | Node::Condition { .. } => lens.min().unwrap_or(0),
            Node::Repeat(repeat) if repeat.min > 0 => match self.min_len(&repeat.body) {
                ENDLESS => ENDLESS,
                len => finite(u64::from(len) * u64::from(repeat.min)),
            },
            _ => self.entered(node).map_or(0, |group| self.groups[group].min_len),
        }
    }

    /// The most characters `node` can match, when that is plain to see.
    pub fn max_len(&self, node: &Node) -> Option<u32> {
        let mut lens = node.children().iter().map(|child| self.max_len(child));
        match node {
            Node::Empty | Node::Assert(_) | Node::Keep | Node::Look { .. } => Some(0),
            Node::Char(_) | Node::Set(_) => Some(1),
            Node::Sequence(_) | Node::Atomic(_) => lens.try_fold(0u32, |sum, len| sum.checked_add(len?)),
            Node::Either(_) | Node::Condition { .. } => lens.try_fold(0, |max, len| Some(len?.max(max))),
            Node::Repeat(repeat) if repeat.max != UNBOUNDED => lens.next()??.checked_mul(repeat.max),
            Node::Capture(group) => self.max_len(&self.groups[*group].body),
            _ => None,
        }
    }

    fn can_look_behind(&self, body: &Node, negated: bool) -> bool {
        let has_one_length = |node| self.has_one_length(node, 0, &mut vec![false; self.groups.len()]);
        !(negated && body.any(&|node| matches!(node, Node::Capture(_))))
            && body.alternatives().iter().all(has_one_length)
    }

    /// `known` marks the groups already found to have one length.
    fn has_one_length(&self, node: &Node, depth: u32, known: &mut [bool]) -> bool {
        let is_allowed = match node {
            Node::Assert(Assertion::TextEnd | Assertion::TextEndOrFinalNewline) => false,
            Node::Empty | Node::Char(_) | Node::Set(_) | Node::Assert(_) | Node::Keep | Node::Sequence(_) => true,
            Node::Look { behind, .. } => return *behind,
            Node::Either(nodes) => nodes.iter().all(|other| self.min_len(other) == self.min_len(&nodes[0])),
            Node::Repeat(repeat) => repeat.min == repeat.max,
            _ => self.entered(node).is_some_and(|group| {
                known[group] = known[group]
                    || (depth < MAX_FOLLOWED && self.has_one_length(&self.groups[group].body, depth + 1, known));
                known[group]
            }),
        };
        is_allowed && node.children().iter().all(|child| self.has_one_length(child, depth + 1, known))
    }

    /// Adds the groups that `node` can enter before it has consumed anything.
    fn leading_groups(&self, node: &Node, found: &mut Vec<usize>) {
        found.extend(self.entered(node));
        if matches!(node, Node::Repeat(repeat) if repeat.max == 0) {
            return;
        }
        for child in node.children() {
            self.leading_groups(child, found);
            if matches!(node, Node::Sequence(_)) && self.min_len(child) > 0 {
                break;
            }
        }
    }

    fn recurses_forever(&self) -> bool {
        self.groups.iter().enumerate().filter(|(_, group)| group.is_called).any(|(index, group)| {
            let (mut pending, mut seen) = (vec![index], vec![false; self.groups.len()]);
            while let Some(next) = pending.pop() {
                let mut found = Vec::new();
                self.leading_groups(&self.groups[next].body, &mut found);
                pending.extend(found.into_iter().filter(|&group| !std::mem::replace(&mut seen[group], true)));
            }
            seen[index] || group.min_len == ENDLESS
        })
    }
}
