//! Encodes the few dozen x86-64 instructions that compiled code is made of.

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

    fn number(self) -> u8 {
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
pub struct Cc(u8);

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
pub struct FloatOp(u8, u8);

impl FloatOp {
    pub const SQRT: FloatOp = FloatOp(3, 0x51);
    pub const AND: FloatOp = FloatOp(1, 0x54);
    pub const XOR: FloatOp = FloatOp(1, 0x57);
    pub const ADD: FloatOp = FloatOp(3, 0x58);
    pub const MUL: FloatOp = FloatOp(3, 0x59);
    pub const SUB: FloatOp = FloatOp(3, 0x5c);
    pub const DIV: FloatOp = FloatOp(3, 0x5e);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy)]
enum Binding {
    Unbound,
    At { is_cold: bool, offset: u32 },
    Same(Label),
}

/// Four bytes that are to hold the distance to `target`, from their end or from `origin`.
struct Patch {
    at: Label,
    target: Label,
    origin: Option<Label>,
}

/// Code in two parts: what is expected to run, and after it what is not.
#[derive(Default)]
pub struct Assembler {
    code: Vec<u8>,
    other: Vec<u8>,
    is_cold: bool,
    labels: Vec<Binding>,
    patches: Vec<Patch>,
    constants: Vec<(u64, Label)>,
}

impl Assembler {
    pub fn offset(&self) -> u32 {
        self.code.len() as u32
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Binding::Unbound);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Binding::At { is_cold: self.is_cold, offset: self.offset() };
    }

    pub fn alias(&mut self, label: Label, target: Label) {
        self.labels[label.0 as usize] = Binding::Same(target);
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Puts what `write` writes out of line, and returns where it starts.
    pub fn cold(&mut self, write: impl FnOnce(&mut Assembler)) -> Label {
        std::mem::swap(&mut self.code, &mut self.other);
        self.is_cold = true;
        let start = self.here();
        write(self);
        std::mem::swap(&mut self.code, &mut self.other);
        self.is_cold = false;
        start
    }

    /// Eight bytes after the code.
    pub fn constant(&mut self, bits: u64) -> Rm {
        let known = self.constants.iter().find(|constant| constant.0 == bits).map(|constant| constant.1);
        Rm::Code(known.unwrap_or_else(|| {
            let label = self.label();
            self.constants.push((bits, label));
            label
        }))
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (bits, label) in std::mem::take(&mut self.constants) {
            let start = self.cold(|code| code.bytes(&bits.to_le_bytes()));
            self.alias(label, start);
        }
        let hot = self.offset();
        // A logical operation on floats reads sixteen bytes.
        let mut code = [&self.code[..], &self.other, &[0; 8]].concat();
        let place = |mut label: Label| loop {
            match self.labels[label.0 as usize] {
                Binding::At { is_cold, offset } => return offset + if is_cold { hot } else { 0 },
                Binding::Same(other) => label = other,
                Binding::Unbound => unreachable!("a label that is used is bound"),
            }
        };
        for &Patch { at, target, origin } in &self.patches {
            let distance = place(target).wrapping_sub(origin.map_or(place(at) + 4, place));
            code[place(at) as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        code
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.code.extend_from_slice(bytes);
    }

    pub fn distance(&mut self, target: Label, origin: Option<Label>) {
        let at = self.here();
        self.patches.push(Patch { at, target, origin });
        self.bytes(&[0; 4]);
    }

    pub fn align(&mut self) {
        const NOPS: [&[u8]; 4] = [&[0x90], &[0x66, 0x90], &[0x0f, 0x1f, 0x40, 0], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0]];
        let padding = self.offset().wrapping_neg() % 16;
        (0..4).filter(|bit| padding >> bit & 1 == 1).for_each(|bit| self.bytes(NOPS[bit]));
    }

    /// The R, X and B bits of a prefix.
    fn extensions(reg: u8, rm: Rm) -> u8 {
        reg >> 3 << 2
            | match rm {
                Rm::Register(register) => register.number() >> 3,
                Rm::Memory { base, index, .. } => index.map_or(0, |(index, _)| index.0 >> 3 << 1) | base.0 >> 3,
                Rm::Code(_) => 0,
            }
    }

    fn operands(&mut self, reg: u8, rm: Rm) {
        let reg = (reg & 7) << 3;
        let (base, index, offset) = match rm {
            Rm::Register(register) => return self.code.push(0xc0 | reg | register.0 & 7),
            Rm::Code(label) => {
                self.code.push(reg | 5);
                return self.distance(label, None);
            }
            Rm::Memory { base, index, offset } => (base.0 & 7, index, offset),
        };
        let (mode, size) = match offset {
            0 if base != 5 => (0, 0),
            -128..128 => (0x40, 1),
            _ => (0x80, 4),
        };
        match index {
            Some((index, shift)) => self.bytes(&[mode | reg | 4, shift << 6 | (index.0 & 7) << 3 | base]),
            None if base == 4 => self.bytes(&[mode | reg | 4, 0x24]),
            None => self.code.push(mode | reg | base),
        }
        self.bytes(&offset.to_le_bytes()[..size]);
    }

    fn legacy(&mut self, size: Size, opcode: &[u8], reg: u8, rm: impl Into<Rm>) {
        let rm = rm.into();
        let prefix = u8::from(size == Size::Word) << 3 | Assembler::extensions(reg, rm);
        // With no prefix, the byte registers from 4 on are others.
        if prefix != 0 || size == Size::Byte && matches!(rm, Rm::Register(Reg(4..))) {
            self.code.push(0x40 | prefix);
        }
        self.bytes(opcode);
        self.operands(reg, rm);
    }

    fn vex(&mut self, (prefix, map, wide, opcode): (u8, u8, bool, u8), reg: Reg, extra: Reg, rm: impl Into<Rm>) {
        let rm = rm.into();
        let (extensions, tail) = (!Assembler::extensions(reg.number(), rm) << 5, (!extra.0 & 15) << 3 | prefix);
        if map == 1 && !wide && extensions & 0x60 == 0x60 {
            self.bytes(&[0xc5, extensions & 0x80 | tail, opcode]);
        } else {
            self.bytes(&[0xc4, extensions | map, u8::from(wide) << 7 | tail, opcode]);
        }
        self.operands(reg.number(), rm);
    }

    /// Between any two registers, or from a word of memory. Like every move, it leaves the flags alone.
    pub fn mov(&mut self, to: Reg, from: impl Into<Rm>) {
        match (to.is_float(), from.into()) {
            (_, Rm::Register(from)) if from == to => {}
            (true, Rm::Register(from)) if from.is_float() => self.vex((0, 1, false, 0x28), to, Reg(0), from),
            (true, Rm::Register(from)) => self.vex((1, 1, true, 0x6e), to, Reg(0), from),
            (true, from) => self.vex((3, 1, false, 0x10), to, Reg(0), from),
            (false, Rm::Register(from)) if from.is_float() => self.vex((1, 1, true, 0x7e), from, Reg(0), to),
            (false, from) => self.legacy(Size::Word, &[0x8b], to.0, from),
        }
    }

    pub fn set(&mut self, to: Reg, bits: u64) {
        if to.is_float() {
            let constant = self.constant(bits);
            return self.mov(to, constant);
        }
        if let Ok(negative @ ..0) = i32::try_from(bits as i64) {
            return self.store_immediate(Size::Word, to.into(), negative);
        }
        let is_wide = bits > u32::MAX.into();
        self.code.extend((is_wide || to.0 >= 8).then_some(0x40 | u8::from(is_wide) << 3 | to.0 >> 3));
        self.code.push(0xb8 | to.0 & 7);
        self.bytes(&bits.to_le_bytes()[..if is_wide { 8 } else { 4 }]);
    }

    /// It fills the register with zeros.
    pub fn load(&mut self, size: Size, to: Reg, from: Rm) {
        self.legacy(size, if size == Size::Byte { &[0x0f, 0xb6] } else { &[0x8b] }, to.0, from);
    }

    pub fn load_signed_half(&mut self, to: Reg, from: Rm) {
        self.legacy(Size::Word, &[0x63], to.0, from);
    }

    /// Not of a byte.
    pub fn store(&mut self, size: Size, to: Rm, from: Reg) {
        if from.is_float() {
            self.vex((3, 1, false, 0x11), from, Reg(0), to)
        } else {
            self.legacy(size, &[0x89], from.0, to)
        }
    }

    pub fn store_immediate(&mut self, size: Size, to: Rm, value: i32) {
        self.legacy(size, &[0xc7], 0, to);
        self.bytes(&value.to_le_bytes());
    }

    pub fn lea(&mut self, to: Reg, address: Rm) {
        self.legacy(Size::Word, &[0x8d], to.0, address);
    }

    pub fn alu(&mut self, operation: Alu, to: Reg, with: impl Into<Rm>) {
        self.legacy(Size::Word, &[(operation as u8) << 3 | 3], to.0, with);
    }

    pub fn compare_memory(&mut self, size: Size, left: Rm, right: Reg) {
        self.legacy(size, &[0x39], right.0, left);
    }

    pub fn alu_immediate(&mut self, size: Size, operation: Alu, to: impl Into<Rm>, value: i32) {
        let (opcode, len) = match value {
            _ if size == Size::Byte => (0x80, 1),
            -128..128 => (0x83, 1),
            _ => (0x81, 4),
        };
        self.legacy(size, &[opcode], operation as u8, to);
        self.bytes(&value.to_le_bytes()[..len]);
    }

    pub fn test(&mut self, a: Reg, b: Reg) {
        self.legacy(Size::Word, &[0x85], a.0, b);
    }

    /// Reads no more of `operand` than `mask` needs.
    pub fn test_mask(&mut self, operand: impl Into<Rm>, mask: i32) {
        let (size, opcode, len) = match mask {
            0..256 => (Size::Byte, 0xf6, 1),
            256.. => (Size::Half, 0xf7, 4),
            _ => (Size::Word, 0xf7, 4),
        };
        self.legacy(size, &[opcode], 0, operand);
        self.bytes(&mask.to_le_bytes()[..len]);
    }

    pub fn multiply(&mut self, to: Reg, by: impl Into<Rm>) {
        self.legacy(Size::Word, &[0x0f, 0xaf], to.0, by);
    }

    pub fn multiply_immediate(&mut self, to: Reg, from: Reg, by: i32) {
        self.legacy(Size::Word, &[0x69], to.0, from);
        self.bytes(&by.to_le_bytes());
    }

    /// Unsigned, from RAX to RDX and RAX.
    pub fn multiply_wide(&mut self, by: Reg) {
        self.legacy(Size::Word, &[0xf7], 4, by);
    }

    /// Unsigned, from RDX and RAX to a quotient in RAX and a remainder in RDX.
    pub fn divide(&mut self, by: Reg) {
        self.legacy(Size::Word, &[0xf7], 6, by);
    }

    pub fn shift(&mut self, shift: Shift, register: Reg, count: u8) {
        self.legacy(Size::Word, &[0xc1], shift as u8, register);
        self.code.push(count);
    }

    pub fn shift_by(&mut self, is_left: bool, to: Reg, from: Reg, count: Reg) {
        self.vex((if is_left { 1 } else { 2 }, 2, true, 0xf7), to, count, from);
    }

    pub fn rotate_right(&mut self, to: Reg, from: Reg, count: u8) {
        self.vex((3, 3, true, 0xf0), to, Reg(0), from);
        self.code.push(count);
    }

    pub fn lowest_bit(&mut self, to: Reg, from: Reg) {
        self.vex((0, 2, true, 0xf3), Reg(3), to, from);
    }

    /// Makes it one or zero.
    pub fn set_if(&mut self, condition: Cc, to: Reg) {
        self.legacy(Size::Byte, &[0x0f, 0x90 | condition.0], 0, to);
        self.load(Size::Byte, to, to.into());
    }

    pub fn move_if(&mut self, condition: Cc, to: Reg, from: Reg) {
        self.legacy(Size::Word, &[0x0f, 0x40 | condition.0], to.0, from);
    }

    pub fn float(&mut self, FloatOp(prefix, opcode): FloatOp, to: Reg, a: Reg, b: impl Into<Rm>) {
        self.vex((prefix, 1, false, opcode), to, a, b);
    }

    pub fn round(&mut self, to: Reg, from: Reg, is_up: bool) {
        self.vex((1, 3, false, 0x0b), to, from, from);
        self.code.push(9 + u8::from(is_up));
    }

    pub fn compare_floats(&mut self, a: Reg, b: impl Into<Rm>) {
        self.vex((1, 1, false, 0x2e), a, Reg(0), b);
    }

    /// Sets every bit of `to` if they are equal, and none if not.
    pub fn floats_equal(&mut self, to: Reg, a: Reg, b: Reg) {
        self.vex((3, 1, false, 0xc2), to, a, b);
        self.code.push(0);
    }

    pub fn int_to_float(&mut self, to: Reg, from: Reg) {
        // Or it would wait for whatever last wrote the register.
        self.float(FloatOp::XOR, to, to, to);
        self.vex((3, 1, true, 0x2a), to, to, from);
    }

    pub fn float_to_int(&mut self, to: Reg, from: Reg) {
        self.vex((3, 1, true, 0x2c), to, Reg(0), from);
    }

    pub fn push(&mut self, register: Reg) {
        self.code.extend((register.0 >= 8).then_some(0x41).into_iter().chain([0x50 | register.0 & 7]));
    }

    pub fn pop(&mut self, register: Reg) {
        self.code.extend((register.0 >= 8).then_some(0x41).into_iter().chain([0x58 | register.0 & 7]));
    }

    pub fn jump(&mut self, to: Label) {
        self.code.push(0xe9);
        self.distance(to, None);
    }

    pub fn jump_if(&mut self, condition: Cc, to: Label) {
        self.bytes(&[0x0f, 0x80 | condition.0]);
        self.distance(to, None);
    }

    /// Jumps over the few instructions that `write` writes.
    pub fn skip_if(&mut self, condition: Cc, write: impl FnOnce(&mut Assembler)) {
        self.bytes(&[0x70 | condition.0, 0]);
        let start = self.code.len();
        write(self);
        self.code[start - 1] = i8::try_from(self.code.len() - start).expect("they are few") as u8;
    }

    pub fn jump_to(&mut self, address: Reg) {
        self.legacy(Size::Half, &[0xff], 4, address);
    }

    pub fn call(&mut self, to: Label) {
        self.code.push(0xe8);
        self.distance(to, None);
    }

    pub fn call_to(&mut self, address: Reg) {
        self.legacy(Size::Half, &[0xff], 2, address);
    }

    pub fn ret(&mut self) {
        self.code.push(0xc3);
    }

    pub fn trap(&mut self) {
        self.bytes(&[0x0f, 0x0b]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(write: impl FnOnce(&mut Assembler)) -> Vec<u8> {
        let mut code = Assembler::default();
        write(&mut code);
        code.code
    }

    #[test]
    fn bases_with_special_encodings() {
        assert_eq!(encoded(|code| code.mov(Reg::RAX, Reg(12).at(0))), [0x49, 0x8b, 0x04, 0x24]);
        assert_eq!(encoded(|code| code.mov(Reg(9), Reg(13).at(0))), [0x4d, 0x8b, 0x4d, 0x00]);
        let indexed = Rm::Memory { base: Reg(5), index: Some((Reg(12), 3)), offset: 128 };
        assert_eq!(encoded(|code| code.lea(Reg::RCX, indexed)), [0x4a, 0x8d, 0x8c, 0xe5, 0x80, 0, 0, 0]);
    }

    #[test]
    fn byte_registers_and_floats() {
        assert_eq!(encoded(|code| code.test_mask(Reg::RSI, 1)), [0x40, 0xf6, 0xc6, 0x01]);
        assert_eq!(encoded(|code| code.float(FloatOp::ADD, Reg(16), Reg(17), Reg(18))), [0xc5, 0xf3, 0x58, 0xc2]);
        assert_eq!(encoded(|code| code.mov(Reg::RAX, Reg(25))), [0xc4, 0x61, 0xf9, 0x7e, 0xc8]);
    }
}
