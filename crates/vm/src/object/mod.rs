//! Heap objects: the header they all start with, and one module for each layout.
//!
//! The header and the visible fields of strings and arrays are CRuby's, because compiled extensions
//! read them without asking.

pub mod array;
pub mod fields;
pub mod hash;
pub mod number;
mod range;
pub mod record;
pub mod string;

use crate::shape::ShapeId;
use crate::{Module, Value};
use core::cell::Cell;

/// CRuby's type codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Type {
    Object = 0x01,
    Class = 0x02,
    Module = 0x03,
    Float = 0x04,
    String = 0x05,
    Regexp = 0x06,
    Array = 0x07,
    Hash = 0x08,
    Struct = 0x09,
    Bignum = 0x0a,
    File = 0x0b,
    Data = 0x0c,
    Match = 0x0d,
    Complex = 0x0e,
    Rational = 0x0f,
}

impl Type {
    /// Whether objects of this type are a header and fields that their shape describes.
    #[inline(always)]
    pub const fn is_plain(self) -> bool {
        matches!(self, Type::Object | Type::Struct | Type::Complex | Type::Rational)
    }
}

#[repr(C)]
pub struct Header {
    flags: Cell<u32>,
    shape: Cell<ShapeId>,
    /// The class, singleton or not. It is false in an object that Ruby code cannot see.
    class: Cell<Value>,
}

impl Header {
    pub const SHAPE: usize = core::mem::offset_of!(Header, shape);
    pub const CLASS: usize = core::mem::offset_of!(Header, class);

    pub const TYPE_MASK: u32 = 0x1f;
    /// Old and not in the remembered set, so a store into it must tell the collector.
    pub const WATCHED: u32 = 1 << 5;
    /// Has survived a collection.
    pub const OLD: u32 = 1 << 7;
    /// Known to be safe to share between Ractors.
    pub const SHAREABLE: u32 = 1 << 8;
    /// Has instance variables in the VM's side table.
    pub const SIDE_FIELDS: u32 = 1 << 9;
    /// A data object of the VM's own, not an extension's. Bits 12 and 13 then say which kind.
    const OWN: u32 = 1 << 10;
    pub const FROZEN: u32 = 1 << 11;

    pub const KIND_MASK: u32 = Header::TYPE_MASK | Header::OWN | 3 << 12;
    pub const RECORD: u32 = Type::Data as u32 | Header::OWN;
    pub const PROC: u32 = Header::RECORD | 1 << 12;
    pub const ENV: u32 = Header::RECORD | 2 << 12;

    #[inline(always)]
    pub(crate) const fn new(flags: u32, shape: ShapeId, class: Value) -> Header {
        Header { flags: Cell::new(flags), shape: Cell::new(shape), class: Cell::new(class) }
    }

    #[inline(always)]
    pub fn flags(&self) -> u32 {
        self.flags.get()
    }

    #[inline(always)]
    pub fn has(&self, flag: u32) -> bool {
        self.flags() & flag != 0
    }

    #[inline(always)]
    pub(crate) fn replace(&self, mask: u32, bits: u32) {
        self.flags.set(self.flags() & !mask | bits);
    }

    #[inline(always)]
    pub(crate) fn set(&self, flag: u32, on: bool) {
        self.replace(flag, if on { flag } else { 0 });
    }

    #[inline(always)]
    pub fn type_code(&self) -> Type {
        // SAFETY: every header is made from a `Type`, and nothing changes those bits.
        unsafe { core::mem::transmute((self.flags() & Header::TYPE_MASK) as u8) }
    }

    /// Whether this is a data object that a C extension made.
    pub fn is_foreign(&self) -> bool {
        self.flags() & (Header::TYPE_MASK | Header::OWN) == Type::Data as u32
    }

    #[inline(always)]
    pub fn shape(&self) -> ShapeId {
        self.shape.get()
    }

    #[inline(always)]
    pub(crate) fn set_shape(&self, shape: ShapeId) {
        self.shape.set(shape);
    }

    #[inline(always)]
    pub(crate) fn class_word(&self) -> Value {
        self.class.get()
    }

    pub(crate) fn set_class(&self, class: Module, shape: ShapeId) {
        self.class.set(class.into());
        self.shape.set(shape);
    }
}

/// Declares a `Copy` handle to a heap object whose header has `$bits` under `$mask`.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($layout:ty), $mask:expr, $bits:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(transparent)]
        pub struct $name(core::ptr::NonNull<$layout>);

        impl $name {
            #[inline(always)]
            fn raw(&self) -> &$layout {
                // SAFETY: a handle keeps its object alive, and every field is a `Cell`.
                unsafe { self.0.as_ref() }
            }
        }

        impl $crate::Cast for $name {
            #[inline(always)]
            fn cast(value: $crate::Value) -> Option<$name> {
                let header = value.header()?;
                // SAFETY: the address of an object is not null.
                let object = unsafe { core::ptr::NonNull::new_unchecked(value.address() as *mut $layout) };
                (header.flags() & $mask == $bits).then_some($name(object))
            }
        }

        impl From<$name> for $crate::Value {
            #[inline(always)]
            fn from(handle: $name) -> $crate::Value {
                $crate::Value::from_pointer(handle.0.as_ptr())
            }
        }
    };
}
pub(crate) use handle;
