//! A unit's parameters, and how positional arguments spread over them.

use crate::{Name, Reg};
use alloc::vec::Vec;

/// Parameters take the registers after `self` in the order of these fields. An optional one that
/// the caller left out holds a marker until its `jump_if_given` runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Params {
    pub required: u16,
    pub optional: u16,
    pub rest: bool,
    pub post: u16,
    pub keywords: Vec<Keyword>,
    pub keyword_rest: KeywordRest,
    /// The `&block` parameter. The unit's own code fills it with `get_own_block`.
    pub block: Option<Reg>,
    /// Whether a block with these parameters spreads a lone array argument over them.
    pub spreads_array: bool,
    /// Declared with `...`: keywords travel in the rest array, flagged as for `ruby2_keywords`.
    pub forwards: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keyword {
    pub name: Name,
    pub required: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeywordRest {
    #[default]
    Absent,
    /// `**options`, which takes a register.
    Collected,
    /// `**nil`.
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Public,
    Protected,
    Private,
}

/// How many of a call's positional arguments go to each group of parameters, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    pub required: usize,
    pub optional: usize,
    pub rest: usize,
    pub post: usize,
}

impl Params {
    pub fn min(&self) -> usize {
        self.required as usize + self.post as usize
    }

    pub fn max(&self) -> Option<usize> {
        (!self.rest).then_some(self.min() + self.optional as usize)
    }

    pub fn accepts(&self, count: usize) -> bool {
        count >= self.min() && self.max().is_none_or(|max| count <= max)
    }

    pub fn takes_keywords(&self) -> bool {
        !self.keywords.is_empty() || self.keyword_rest == KeywordRest::Collected
    }

    /// How many registers the positional parameters take.
    pub fn positional(&self) -> usize {
        self.min() + self.optional as usize + self.rest as usize
    }

    /// How many registers after `self` a caller fills.
    pub fn bound(&self) -> usize {
        self.positional() + self.keywords.len() + (self.keyword_rest == KeywordRest::Collected) as usize
    }

    /// Too few arguments leave groups short and too many are dropped, as for a block.
    pub fn spread(&self, count: usize) -> Spread {
        let required = count.min(self.required as usize);
        let post = (count - required).min(self.post as usize);
        let optional = (count - required - post).min(self.optional as usize);
        let rest = if self.rest { count - required - post - optional } else { 0 };
        Spread { required, optional, rest, post }
    }
}
