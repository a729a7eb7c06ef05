//! The bytes being loaded. Nothing is allocated for a length until its bytes have arrived.

use balas_vm::*;

/// The most that one `read` asks an IO for.
const CHUNK: usize = 1 << 16;

pub enum Source {
    Text {
        text: Str,
        at: usize,
    },
    /// It is never read past the end of the value, since more may follow.
    Io(Value),
}

fn too_short(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::ArgumentError, "marshal data too short")
}

impl Source {
    pub fn open(vm: &mut Vm, source: Value) -> Result<Source> {
        if let Some(text) = vm.try_convert::<Str>(source)? {
            return Ok(Source::Text { text: text.snapshot(vm), at: 0 });
        }
        if !vm.respond_to(source, "getbyte", false)? || !vm.respond_to(source, "read", false)? {
            return Err(super::io_needed(vm));
        }
        vm.try_call(source, "binmode", &[])?;
        Ok(Source::Io(source))
    }

    #[inline]
    pub fn byte(&mut self, vm: &mut Vm) -> Result<u8> {
        match self {
            Source::Text { text, at } => {
                let byte = *text.bytes().get(*at).ok_or_else(|| too_short(vm))?;
                *at += 1;
                Ok(byte)
            }
            Source::Io(io) => {
                let byte = vm.call(*io, "getbyte", &[])?;
                let Nilable(byte) = vm.convert::<Nilable<i32>>(byte)?;
                byte.map(|byte| byte as u8).ok_or_else(|| vm.error(Builtin::EOFError, "end of file reached"))
            }
        }
    }

    pub fn long(&mut self, vm: &mut Vm) -> Result<i64> {
        let first = i64::from(self.byte(vm)? as i8);
        if first.abs() > 4 {
            return Ok(first - 5 * first.signum());
        }
        let mut bytes = [if first < 0 { 0xff } else { 0 }; 8];
        for byte in &mut bytes[..first.unsigned_abs() as usize] {
            *byte = self.byte(vm)?;
        }
        Ok(i64::from_le_bytes(bytes))
    }

    pub fn count(&mut self, vm: &mut Vm) -> Result<usize> {
        usize::try_from(self.long(vm)?).map_err(|_| vm.error(Builtin::ArgumentError, "negative size (or size too big)"))
    }

    /// A length, and that many bytes as a binary String.
    pub fn string(&mut self, vm: &mut Vm) -> Result<Str> {
        let len = self.count(vm)?;
        self.bytes(vm, len)
    }

    pub fn bytes(&mut self, vm: &mut Vm, len: usize) -> Result<Str> {
        match self {
            Source::Text { text, at } => {
                let bytes = text.bytes().get(*at..at.saturating_add(len)).ok_or_else(|| too_short(vm))?;
                *at += len;
                Ok(Str::new(vm, bytes, Encoding::BINARY))
            }
            Source::Io(io) => {
                let bytes = Str::new(vm, b"", Encoding::BINARY);
                while bytes.len() < len {
                    let wanted = CHUNK.min(len - bytes.len());
                    let chunk = vm.call(*io, "read", &[Value::small(wanted as i64)])?;
                    let chunk = vm.convert::<Nilable<Str>>(chunk)?.0.filter(|chunk| chunk.len() == wanted);
                    let chunk = chunk.ok_or_else(|| too_short(vm))?;
                    bytes.extend(vm, chunk.bytes());
                }
                Ok(bytes)
            }
        }
    }
}
