//! Registers, addresses, conditions and operations, by the numbers that encode them.

use super::Label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

impl Reg {
    /// The general registers, then those for floats.
    pub const COUNT: usize = 32;
    pub const RAX: Reg = Reg(0);
    pub const RCX: Reg = Reg(1);
    pub const RDX: Reg = Reg(2);
    pub const RSP: Reg = Reg(4);
    pub const RSI: Reg = Reg(6);
    pub const RDI: Reg = Reg(7);
    pub const XMM0: Reg = Reg(16);
    /// No value lives in these two, so any instruction may use them.
    pub const SCRATCH: Reg = Reg(11);
    pub const FLOAT_SCRATCH: Reg = Reg(31);
    pub const ARGUMENTS: [Reg; 6] = [Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg(8), Reg(9)];

    pub fn is_float(self) -> bool {
        self.0 >= 16
    }

    pub fn at(self, offset: i32) -> Rm {
        Rm::Memory { base: self, index: None, offset }
    }

    pub(super) fn number(self) -> u8 {
        self.0 & 15
    }
}

/// An operand that may be in memory.
#[derive(Clone, Copy)]
pub enum Rm {
    Register(Reg),
    /// The index is shifted left by its second part.
    Memory {
        base: Reg,
        index: Option<(Reg, u8)>,
        offset: i32,
    },
    /// Only in an instruction with no immediate.
    Code(Label),
}

impl From<Reg> for Rm {
    fn from(register: Reg) -> Rm {
        Rm::Register(register)
    }
}

/// A condition, by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cc(pub(super) u8);

impl Cc {
    pub const OVERFLOW: Cc = Cc(0);
    pub const BELOW: Cc = Cc(2);
    pub const NOT_BELOW: Cc = Cc(3);
    pub const EQUAL: Cc = Cc(4);
    pub const NOT_EQUAL: Cc = Cc(5);
    pub const ABOVE: Cc = Cc(7);
    pub const UNORDERED: Cc = Cc(10);
    pub const LESS: Cc = Cc(12);
    pub const NOT_LESS: Cc = Cc(13);
    pub const NOT_GREATER: Cc = Cc(14);
    pub const GREATER: Cc = Cc(15);

    pub fn negated_if(self, negate: bool) -> Cc {
        Cc(self.0 ^ u8::from(negate))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Half,
    Word,
}

/// Operations by the number that their opcodes share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    RotateLeft = 0,
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// An operation on floats: its prefix and its opcode.
#[derive(Clone, Copy)]
pub struct FloatOp(pub(super) u8, pub(super) u8);

impl FloatOp {
    pub const SQRT: FloatOp = FloatOp(3, 0x51);
    pub const AND: FloatOp = FloatOp(1, 0x54);
    pub const XOR: FloatOp = FloatOp(1, 0x57);
    pub const ADD: FloatOp = FloatOp(3, 0x58);
    pub const MUL: FloatOp = FloatOp(3, 0x59);
    pub const SUB: FloatOp = FloatOp(3, 0x5c);
    pub const DIV: FloatOp = FloatOp(3, 0x5e);
}
