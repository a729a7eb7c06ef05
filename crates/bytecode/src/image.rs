//! The read-only core image: symbols, class declarations and bytecode, used in place by every VM.
//!
//! The image is a [`Header`] followed by arrays of 32-bit little-endian words. It holds indices and
//! no pointers, so one written on the build machine runs on any little-endian target.

pub mod file;
mod stored;
mod writer;

pub use writer::{ImageWriter, ModuleDraft};

use crate::{Insn, Name, NativeId, Unit, Visibility};
use core::{marker::PhantomData, ops::Range, slice};

const _: () = assert!(cfg!(target_endian = "little"));

/// A class or module of the image. [`Builtin::ALL`](crate::Builtin::ALL) come first, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ModuleId(pub u32);

/// A method body or constant expression of the image, with the blocks inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct UnitId(pub u32);

/// Everything the core library says about one class or module. Tables are sorted by name.
#[derive(Clone, Copy, Debug)]
pub struct ModuleDecl {
    /// Such as `Enumerator::Lazy`.
    pub path: Name,
    pub is_class: bool,
    pub superclass: Option<ModuleId>,
    /// In source order.
    pub includes: &'static [ModuleId],
    pub extends: &'static [ModuleId],
    pub methods: &'static [MethodDecl],
    pub singleton_methods: &'static [MethodDecl],
    pub constants: &'static [ConstantDecl],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct MethodDecl {
    pub name: Name,
    /// Differs from `name` for an alias.
    pub original_name: Name,
    visibility: u16,
    kind: u16,
    body: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodBody {
    Ruby(UnitId),
    Native(NativeId),
    /// Reads this field.
    Reader(Name),
    /// Writes this field.
    Writer(Name),
    /// `undef`: hides an inherited method.
    Undefined,
}

impl MethodDecl {
    pub fn new(name: Name, original_name: Name, visibility: Visibility, body: MethodBody) -> MethodDecl {
        let (kind, body) = match body {
            MethodBody::Ruby(unit) => (0, unit.0),
            MethodBody::Native(native) => (1, native.0),
            MethodBody::Reader(field) => (2, field.0),
            MethodBody::Writer(field) => (3, field.0),
            MethodBody::Undefined => (4, 0),
        };
        MethodDecl { name, original_name, visibility: visibility as u16, kind, body }
    }

    pub fn visibility(&self) -> Visibility {
        [Visibility::Public, Visibility::Protected, Visibility::Private][self.visibility as usize]
    }

    pub fn body(&self) -> MethodBody {
        match self.kind {
            0 => MethodBody::Ruby(UnitId(self.body)),
            1 => MethodBody::Native(NativeId(self.body)),
            2 => MethodBody::Reader(Name(self.body)),
            3 => MethodBody::Writer(Name(self.body)),
            _ => MethodBody::Undefined,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ConstantDecl {
    pub name: Name,
    private: u16,
    computed: u16,
    value: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantValue {
    Module(ModuleId),
    /// A class body to run at first use, with the constant's owner as `self`.
    Computed(UnitId),
}

impl ConstantDecl {
    pub fn new(name: Name, private: bool, value: ConstantValue) -> ConstantDecl {
        let (computed, value) = match value {
            ConstantValue::Module(module) => (0, module.0),
            ConstantValue::Computed(unit) => (1, unit.0),
        };
        ConstantDecl { name, private: private.into(), computed, value }
    }

    pub fn is_private(&self) -> bool {
        self.private != 0
    }

    pub fn value(&self) -> ConstantValue {
        if self.computed != 0 {
            ConstantValue::Computed(UnitId(self.value))
        } else {
            ConstantValue::Module(ModuleId(self.value))
        }
    }
}

/// An array of `T` somewhere in the image.
#[derive(Clone, Copy)]
#[repr(C)]
struct Section<T> {
    offset: u32,
    len: u32,
    item: PhantomData<T>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    /// Where each symbol starts in `symbol_text`, then where the last one ends.
    symbol_starts: Section<u32>,
    symbol_text: Section<u8>,
    /// An open-addressed table of names, a power of two long.
    symbol_index: Section<Name>,
    modules: Section<StoredModule>,
    units: Section<Section<u8>>,
    insns: Section<Insn>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct StoredModule {
    path: Name,
    is_class: u32,
    superclass: u32,
    includes: Section<ModuleId>,
    extends: Section<ModuleId>,
    methods: Section<MethodDecl>,
    singleton_methods: Section<MethodDecl>,
    constants: Section<ConstantDecl>,
}

/// An empty slot of the symbol index, or no superclass.
const NONE: u32 = u32::MAX;

/// The slots of a symbol index of `len` entries where `text` may be, in the order to try them.
fn probe(text: &[u8], len: usize) -> impl Iterator<Item = usize> {
    // FNV-1a: it must give the same result on the build machine and on the target.
    let hash = text.iter().fold(0x811c_9dc5_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (0..len).map(move |step| (hash as usize).wrapping_add(step) & (len - 1))
}

#[derive(Clone, Copy)]
pub struct Image(&'static Header, *const u8);

// SAFETY: an image is a shared reference to bytes that never change.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}

impl Image {
    /// # Safety
    ///
    /// `bytes` must be aligned to 4 and come from this version's [`ImageWriter::finish`].
    pub unsafe fn new(bytes: &'static [u8]) -> Image {
        // SAFETY: the writer puts a header first.
        Image(unsafe { &*bytes.as_ptr().cast() }, bytes.as_ptr())
    }

    fn read<T>(self, section: &Section<T>) -> &'static [T] {
        // SAFETY: sections are only read out of the image, and the writer filled them with aligned `T`s.
        unsafe { slice::from_raw_parts(self.1.add(section.offset as usize).cast(), section.len as usize) }
    }

    /// Names below this number are the image's. All of them are ASCII.
    pub fn symbol_count(self) -> u32 {
        self.0.symbol_starts.len - 1
    }

    pub fn symbol(self, name: Name) -> &'static [u8] {
        let starts = self.read(&self.0.symbol_starts);
        let at = name.0 as usize;
        &self.read(&self.0.symbol_text)[starts[at] as usize..starts[at + 1] as usize]
    }

    pub fn find_symbol(self, text: &[u8]) -> Option<Name> {
        let index = self.read(&self.0.symbol_index);
        probe(text, index.len())
            .map(|slot| index[slot])
            .take_while(|name| name.0 != NONE)
            .find(|&name| self.symbol(name) == text)
    }

    pub fn module_count(self) -> usize {
        self.0.modules.len as usize
    }

    pub fn module(self, id: ModuleId) -> ModuleDecl {
        let stored = &self.read(&self.0.modules)[id.0 as usize];
        ModuleDecl {
            path: stored.path,
            is_class: stored.is_class != 0,
            superclass: (stored.superclass != NONE).then_some(ModuleId(stored.superclass)),
            includes: self.read(&stored.includes),
            extends: self.read(&stored.extends),
            methods: self.read(&stored.methods),
            singleton_methods: self.read(&stored.singleton_methods),
            constants: self.read(&stored.constants),
        }
    }

    pub fn find_module(self, path: &str) -> Option<ModuleId> {
        let path = self.find_symbol(path.as_bytes())?;
        let position = self.read(&self.0.modules).iter().position(|module| module.path == path)?;
        Some(ModuleId(position as u32))
    }

    /// Decodes a unit. Its instructions stay in the image.
    pub fn unit(self, id: UnitId) -> Unit {
        let bytes = self.read(&self.read(&self.0.units)[id.0 as usize]);
        stored::Stored::take(&mut stored::Decoder { bytes, source: stored::Source::Image(self.read(&self.0.insns)) })
    }
}

/// The instructions of one unit, as positions in the image's array of them.
type InsnRange = Range<usize>;
