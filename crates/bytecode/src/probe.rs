//! The places at which code compiled for coverage counts its runs.

/// What to count. The counters of one compilation are numbered on from `first`.
#[derive(Clone, Copy, Debug)]
pub struct Probing {
    pub first: u32,
    pub lines: bool,
    pub branches: bool,
    pub methods: bool,
}

/// The first line and column of some source, and the last.
pub type Extent = [i32; 4];

#[derive(Clone, Copy, Debug)]
pub enum Probe {
    Line(i32),
    /// One way through a construct. Each is named by its keyword.
    Branch {
        construct: (&'static str, Extent),
        way: (&'static str, Extent),
    },
    /// The body of a method, or of a block that may become one.
    Method(Extent),
}
