//! Encodes the few dozen x86-64 instructions that compiled code is made of.

mod buffer;
mod operands;

pub use buffer::{Assembler, Label};
pub use operands::{Alu, Cc, FloatOp, Reg, Rm, Shift, Size};

impl Assembler {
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
