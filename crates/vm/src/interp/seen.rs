//! The profile that an instruction keeps for the tier.

use crate::Code;
use crate::exec::code::Side;

bitflags::bitflags! {
    /// What an instruction has met so far.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Seen: u32 {
        /// Two small integers, with a result that fits.
        const INTEGERS = 1;
        const FLOATS = 1 << 1;
        const INTEGER_FLOAT = 1 << 2;
        const FLOAT_INTEGER = 1 << 3;
        /// An Array, and for indexing an index within it.
        const ARRAY = 1 << 4;
        /// An Array and a small index outside `0...length`.
        const OUTSIDE = 1 << 5;
        /// A Hash. At a call, splatted keywords that were not empty.
        const HASH = 1 << 6;
        const STRINGS = 1 << 7;
        /// Operands whose identity settles the answer.
        const IDENTITY = 1 << 8;
        /// Anything with no fast path.
        const OTHER = 1 << 9;
        /// More receivers than call caches list.
        const VARIED = 1 << 10;
        const TAKEN = 1 << 11;
        const FELL_THROUGH = 1 << 12;
        /// The cache holds a value.
        const FILLED = 1 << 13;
        /// What it calls has asked for the frame's environment, as a match does to set `$~`.
        const NEEDS_ENV = 1 << 14;
        /// An exception has come out of the call, to a handler in the same frame.
        const RAISED = 1 << 15;
        /// A bit for each [length](Seen::splat_of) that a splatted array has had.
        const SPLAT_LENGTHS = 0xff << 16;
    }
}

impl Seen {
    /// The profile of a call. Other instructions keep other things in its place.
    pub(super) fn of_call<'a>(code: Code, pc: usize) -> Option<&'a Side> {
        use balas_bytecode::Insn;
        matches!(
            code.unit.insns[pc],
            Insn::Call { .. } | Insn::Super { .. } | Insn::Yield { .. } | Insn::Rethrow { .. }
        )
        .then(|| code.side(pc))
    }

    pub fn has_raised(code: Code, pc: usize) -> bool {
        Seen::of_call(code, pc).is_some_and(|side| Seen::at(side).contains(Seen::RAISED))
    }

    /// The last bit stands for every longer array too.
    #[inline(always)]
    pub(super) fn splat_of(length: usize) -> Seen {
        Seen::from_bits_retain(1 << (16 + length.min(7)))
    }

    /// The length that every splatted array has had, if they agree.
    pub fn only_splat_length(self) -> Option<usize> {
        (0..7).find(|&length| self & Seen::SPLAT_LENGTHS == Seen::splat_of(length))
    }

    #[inline(always)]
    pub fn at(side: &Side) -> Seen {
        Seen::from_bits_retain(side.word.get())
    }

    #[inline(always)]
    pub(crate) fn note(self, side: &Side) {
        side.word.set(side.word.get() | self.bits());
    }
}
