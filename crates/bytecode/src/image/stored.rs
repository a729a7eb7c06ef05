//! How a unit is stored: its fields in order, as variable-length integers.
//!
//! Instructions are the exception. They go to one shared array, in their in-memory layout.

use super::InsnRange;
use crate::*;
use alloc::{borrow::Cow, boxed::Box, rc::Rc, vec::Vec};

pub(super) struct Encoder<'a> {
    bytes: Vec<u8>,
    insns: &'a mut Vec<Insn>,
    rename: &'a mut dyn FnMut(Name) -> Name,
}

pub(super) struct Decoder<'a> {
    pub bytes: &'a [u8],
    pub source: Source<'a>,
}

pub(super) enum Source<'a> {
    /// Its names are the VM's own, so its instructions run in place.
    Image(&'static [Insn]),
    /// Its names are positions in `names`.
    File { insns: &'a [[u8; size_of::<Insn>()]], names: &'a [Name] },
}

impl Encoder<'_> {
    pub fn encode(value: &impl Stored, insns: &mut Vec<Insn>, rename: &mut dyn FnMut(Name) -> Name) -> Vec<u8> {
        let mut encoder = Encoder { bytes: Vec::new(), insns, rename };
        value.put(&mut encoder);
        encoder.bytes
    }
}

pub(super) trait Stored {
    fn put(&self, out: &mut Encoder);
    fn take(from: &mut Decoder) -> Self;
}

impl Stored for u64 {
    fn put(&self, out: &mut Encoder) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.bytes.push(rest as u8);
    }

    fn take(from: &mut Decoder) -> u64 {
        let (mut value, mut shift) = (0, 0);
        while let Some(&byte) = from.bytes.split_off_first() {
            value |= u64::from(byte & 0x7f) << shift;
            shift += 7;
            if byte < 0x80 {
                break;
            }
        }
        value
    }
}

impl Stored for Name {
    fn put(&self, out: &mut Encoder) {
        (out.rename)(*self).0.put(out);
    }

    fn take(from: &mut Decoder) -> Name {
        match (u32::take(from), &from.source) {
            (number, Source::Image(_)) => Name(number),
            (position, Source::File { names, .. }) => names[position as usize],
        }
    }
}

/// Types stored as another type.
macro_rules! converted {
    ($($kind:ty: |$value:ident| $put:expr, |$raw:ident: $stored:ty| $take:expr;)*) => {$(
        impl Stored for $kind {
            fn put(&self, out: &mut Encoder) {
                let $value = self;
                <$stored>::put(&$put, out);
            }

            fn take(from: &mut Decoder) -> Self {
                let $raw = <$stored>::take(from);
                $take
            }
        }
    )*};
}

converted! {
    bool: |value| u64::from(*value), |raw: u64| raw != 0;
    u8: |value| u64::from(*value), |raw: u64| raw as u8;
    u16: |value| u64::from(*value), |raw: u64| raw as u16;
    u32: |value| u64::from(*value), |raw: u64| raw as u32;
    usize: |value| *value as u64, |raw: u64| raw as usize;
    i16: |value| *value as u16, |raw: u16| raw as i16;
    i32: |value| *value as u32, |raw: u32| raw as i32;
    f64: |value| value.to_bits(), |raw: u64| f64::from_bits(raw);
    Reg: |value| value.0, |raw: u16| Reg(raw);
    Offset: |value| value.0, |raw: i32| Offset(raw);
    ChildId: |value| value.0, |raw: u32| ChildId(raw);
    UnitFlags: |value| value.bits(), |raw: u16| UnitFlags::from_bits_retain(raw);
    SwitchTable: |value| (value.cases.clone(), value.otherwise), |raw: (Vec<(SwitchKey, Offset)>, Offset)| {
        // Names may have got other numbers.
        let (mut cases, otherwise) = raw;
        cases.sort_unstable_by_key(|&(key, _)| key);
        SwitchTable { cases, otherwise }
    };
    LineTable: |value| value.runs().to_vec(), |runs: Vec<(u32, i32)>| {
        let mut table = LineTable::default();
        runs.into_iter().for_each(|(pc, line)| table.push(pc as usize, line));
        table
    };
}

macro_rules! structs {
    ($($name:ident { $($field:ident)* })*) => {$(
        impl Stored for $name {
            fn put(&self, out: &mut Encoder) {
                $(self.$field.put(out);)*
            }

            fn take(from: &mut Decoder) -> Self {
                $name { $($field: Stored::take(from)),* }
            }
        }
    )*};
}

structs! {
    Unit {
        kind flags name file encoding first_line params declared_arity locals registers insns literals sites switches
        handlers children mandatory_only lines statements
    }
    Params { required optional rest post keywords keyword_rest block spreads_array forwards }
    Keyword { name required }
    Statement { position line rescues }
    CallSite { name style positional splat keywords block }
    Handler { kind start end target caught }
    InsnRange { start end }
}

macro_rules! enums {
    ($($name:ident { $($tag:literal $variant:ident $(($item:ident))? $({ $($field:ident)* })?)* })*) => {$(
        impl Stored for $name {
            fn put(&self, out: &mut Encoder) {
                match self {
                    $($name::$variant $(($item))? $({ $($field),* })? => {
                        out.bytes.push($tag);
                        $($item.put(out);)?
                        $($($field.put(out);)*)?
                    })*
                }
            }

            fn take(from: &mut Decoder) -> Self {
                match u8::take(from) {
                    $($tag => {
                        $(let $item = Stored::take(from);)?
                        $name::$variant $(($item))? $({ $($field: Stored::take(from)),* })?
                    })*
                    _ => unreachable!("the image was written by this version"),
                }
            }
        }
    )*};
}

enums! {
    UnitKind { 0 Main 1 File 2 Eval 3 Method 4 Block 5 Class 6 Module 7 SingletonClass }
    KeywordRest { 0 Absent 1 Collected 2 Refused }
    Literal { 0 Float(value) 1 Integer { negative magnitude } 2 String { bytes encoding } }
    CallStyle { 0 Public 1 Function 2 Bare }
    SiteKeywords { 0 None 1 Named(names) 2 Splat }
    SiteBlock { 0 None 1 Literal(child) 2 Passed }
    SwitchKey { 0 Integer(value) 1 Symbol(name) }
    HandlerKind { 0 Rescue 1 Ensure }
}

fn put_all<T: Stored>(items: &[T], out: &mut Encoder) {
    items.len().put(out);
    items.iter().for_each(|item| item.put(out));
}

impl<T: Stored> Stored for Vec<T> {
    fn put(&self, out: &mut Encoder) {
        put_all(self, out);
    }

    fn take(from: &mut Decoder) -> Self {
        (0..usize::take(from)).map(|_| T::take(from)).collect()
    }
}

impl<T: Stored> Stored for Box<[T]> {
    fn put(&self, out: &mut Encoder) {
        put_all(self, out);
    }

    fn take(from: &mut Decoder) -> Self {
        Vec::take(from).into()
    }
}

impl<T: Stored> Stored for Option<T> {
    fn put(&self, out: &mut Encoder) {
        put_all(self.as_slice(), out);
    }

    fn take(from: &mut Decoder) -> Self {
        bool::take(from).then(|| T::take(from))
    }
}

impl<T: Stored> Stored for Rc<T> {
    fn put(&self, out: &mut Encoder) {
        T::put(self, out);
    }

    fn take(from: &mut Decoder) -> Self {
        Rc::new(T::take(from))
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, out: &mut Encoder) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(from: &mut Decoder) -> Self {
        (A::take(from), B::take(from))
    }
}

impl Stored for Cow<'static, [Insn]> {
    fn put(&self, out: &mut Encoder) {
        let start = out.insns.len();
        out.insns.extend(self.iter().map(|insn| insn.renamed(out.rename)));
        (start..out.insns.len()).put(out);
    }

    fn take(from: &mut Decoder) -> Self {
        let range: InsnRange = Stored::take(from);
        match from.source {
            Source::Image(insns) => Cow::Borrowed(&insns[range]),
            Source::File { insns, names } => {
                // SAFETY: the writer laid each out as an `Insn`.
                let insns = insns[range].iter().map(|&bytes| unsafe { core::mem::transmute::<[u8; _], Insn>(bytes) });
                insns.map(|insn| insn.renamed(&mut |position| names[position.0 as usize])).collect()
            }
        }
    }
}
