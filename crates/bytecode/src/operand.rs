//! The kinds of operand an instruction can have.

use crate::{Builtin, Name};

/// A register of the running frame: `self`, then parameters, other locals and temporaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Reg(pub u16);

impl Reg {
    /// Holds `self`, and is never written.
    pub const SELF: Reg = Reg(0);

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub const fn plus(self, count: usize) -> Reg {
        Reg(self.0 + count as u16)
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    pub first: Reg,
    pub count: u16,
}

impl Span {
    pub fn range(self) -> core::ops::Range<usize> {
        self.first.index()..self.first.index() + self.count as usize
    }
}

/// A distance in instructions from the instruction that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Offset(pub i32);

impl Offset {
    pub const fn from(self, pc: usize) -> usize {
        pc.wrapping_add_signed(self.0 as isize)
    }
}

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// Into [`Unit::literals`](crate::Unit::literals).
    LiteralId,
    /// Into [`Unit::sites`](crate::Unit::sites).
    SiteId,
    /// Into [`Unit::children`](crate::Unit::children).
    ChildId,
    /// Into [`Unit::switches`](crate::Unit::switches).
    SwitchId,
    /// Into the table of Rust functions that is linked with the core image.
    NativeId,
}

/// A register that is read.
pub type In = Reg;
/// A register that is written, after every read and only if the instruction succeeds.
pub type Out = Reg;
/// Registers that are read.
pub type Ins = Span;
/// Registers that are written.
pub type Outs = Span;
/// Where a callee's frame will start. The call site's arguments follow it. It is a temporary, and
/// it and every register above it are lost in the call.
pub type Window = Reg;
/// A local of an enclosing scope.
pub type Outer = Reg;
pub type Count = u16;
pub type Int = i32;
pub type Flag = bool;

/// Any operand, for code that treats all instructions alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    In(Reg),
    Out(Reg),
    Ins(Span),
    Outs(Span),
    Window(Reg),
    Outer(Reg),
    Count(u16),
    Int(i32),
    Flag(bool),
    Offset(Offset),
    Name(Name),
    Builtin(Builtin),
    LiteralId(LiteralId),
    SiteId(SiteId),
    ChildId(ChildId),
    SwitchId(SwitchId),
    NativeId(NativeId),
}
