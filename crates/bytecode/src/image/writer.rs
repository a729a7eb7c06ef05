//! Lays out a core image. Only the build runs this.

use super::*;
use crate::{Interner, Operand};
use alloc::{collections::BTreeMap, vec, vec::Vec};

/// A [`ModuleDecl`] that owns its tables, in any order.
#[derive(Clone, Debug)]
pub struct ModuleDraft {
    pub path: Name,
    pub is_class: bool,
    pub superclass: Option<ModuleId>,
    pub includes: Vec<ModuleId>,
    pub extends: Vec<ModuleId>,
    pub methods: Vec<MethodDecl>,
    pub singleton_methods: Vec<MethodDecl>,
    pub constants: Vec<ConstantDecl>,
}

pub struct ImageWriter {
    symbols: Vec<Vec<u8>>,
    names: BTreeMap<Vec<u8>, Name>,
    units: Vec<Vec<u8>>,
    insns: Vec<Insn>,
}

impl Default for ImageWriter {
    fn default() -> ImageWriter {
        let mut writer = ImageWriter { symbols: vec![], names: BTreeMap::new(), units: vec![], insns: vec![] };
        for character in 0..Name::FIRST_KNOWN as u8 {
            writer.intern(&[character], "US-ASCII");
        }
        for known in Name::KNOWN {
            writer.intern(known.as_bytes(), "US-ASCII");
        }
        writer
    }
}

/// The image keeps no encodings, so whoever writes one must refuse names that are not ASCII.
impl Interner for ImageWriter {
    fn intern(&mut self, bytes: &[u8], _encoding: &str) -> Name {
        *self.names.entry(bytes.to_vec()).or_insert_with(|| {
            self.symbols.push(bytes.to_vec());
            Name(self.symbols.len() as u32 - 1)
        })
    }

    fn bytes(&self, name: Name) -> &[u8] {
        &self.symbols[name.0 as usize]
    }
}

impl ImageWriter {
    pub fn symbols(&self) -> &[Vec<u8>] {
        &self.symbols
    }

    pub fn add_unit(&mut self, unit: &Unit) -> UnitId {
        self.units.push(stored::Encoder::encode(unit, &mut self.insns, &mut |name| name));
        UnitId(self.units.len() as u32 - 1)
    }

    /// The bytes of the image. A module's id is its position in `modules`.
    pub fn finish(self, modules: Vec<ModuleDraft>) -> Vec<u8> {
        let mut out = Output(vec![0; size_of::<Header>()]);
        let modules: Vec<_> = modules.into_iter().map(|module| out.module(module)).collect();
        let units: Vec<_> = self.units.iter().map(|unit| out.section(unit)).collect();
        let ends = self.symbols.iter().scan(0, |end, symbol| {
            *end += symbol.len() as u32;
            Some(*end)
        });
        let header = Header {
            symbol_starts: out.section(&[0].into_iter().chain(ends).collect::<Vec<_>>()),
            symbol_text: out.section(&self.symbols.concat()),
            symbol_index: out.section(&self.symbol_index()),
            modules: out.section(&modules),
            units: out.section(&units),
            insns: out.insns(&self.insns),
        };
        out.0[..size_of::<Header>()].copy_from_slice(bytes_of(&[header]));
        out.0
    }

    fn symbol_index(&self) -> Vec<Name> {
        let mut index = vec![Name(NONE); (self.symbols.len() * 2).next_power_of_two()];
        for (text, &name) in &self.names {
            let free = probe(text, index.len()).find(|&slot| index[slot].0 == NONE);
            index[free.expect("the index is at most half full")] = name;
        }
        index
    }
}

/// A type with no padding, whose bytes can be copied into the image.
trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for u32 {}
impl Plain for Name {}
impl Plain for ModuleId {}
impl Plain for MethodDecl {}
impl Plain for ConstantDecl {}
impl Plain for StoredModule {}
impl Plain for Header {}
impl Plain for Section<u8> {}

fn bytes_of<T: Plain>(items: &[T]) -> &[u8] {
    // SAFETY: every byte of a `Plain` type is initialised.
    unsafe { slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

pub(super) struct Output(pub Vec<u8>);

impl Output {
    fn align(&mut self, to: usize) {
        self.0.resize(self.0.len().next_multiple_of(to), 0);
    }

    fn start<T>(&mut self, len: usize) -> Section<T> {
        self.align(align_of::<T>());
        Section { offset: self.0.len() as u32, len: len as u32, item: PhantomData }
    }

    fn section<T: Plain>(&mut self, items: &[T]) -> Section<T> {
        let section = self.start(items.len());
        self.0.extend_from_slice(bytes_of(items));
        section
    }

    fn module(&mut self, mut module: ModuleDraft) -> StoredModule {
        module.methods.sort_by_key(|method| method.name);
        module.singleton_methods.sort_by_key(|method| method.name);
        module.constants.sort_by_key(|constant| constant.name);
        StoredModule {
            path: module.path,
            is_class: module.is_class.into(),
            superclass: module.superclass.map_or(NONE, |id| id.0),
            includes: self.section(&module.includes),
            extends: self.section(&module.extends),
            methods: self.section(&module.methods),
            singleton_methods: self.section(&module.singleton_methods),
            constants: self.section(&module.constants),
        }
    }

    /// Instructions have padding, so they are laid out field by field, as `repr(u16)` does.
    pub fn insns(&mut self, insns: &[Insn]) -> Section<Insn> {
        let section = self.start(insns.len());
        for insn in insns {
            let end = self.0.len() + size_of::<Insn>();
            // SAFETY: a `repr(u16)` enum starts with its tag.
            self.field(unsafe { *core::ptr::from_ref(insn).cast::<u16>() }.to_le_bytes());
            insn.operands(|operand| self.operand(operand));
            self.0.resize(end, 0);
        }
        section
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::In(reg) | Operand::Out(reg) | Operand::Window(reg) | Operand::Outer(reg) => {
                self.field(reg.0.to_le_bytes());
            }
            Operand::Ins(span) | Operand::Outs(span) => {
                self.field(span.first.0.to_le_bytes());
                self.field(span.count.to_le_bytes());
            }
            Operand::Count(count) => self.field(count.to_le_bytes()),
            Operand::Builtin(class) => self.field((class as u16).to_le_bytes()),
            Operand::Flag(flag) => self.field([u8::from(flag)]),
            Operand::Int(value) | Operand::Offset(crate::Offset(value)) => self.field(value.to_le_bytes()),
            Operand::Name(Name(index))
            | Operand::LiteralId(crate::LiteralId(index))
            | Operand::SiteId(crate::SiteId(index))
            | Operand::ChildId(crate::ChildId(index))
            | Operand::SwitchId(crate::SwitchId(index))
            | Operand::NativeId(NativeId(index)) => self.field(index.to_le_bytes()),
        }
    }

    fn field<const SIZE: usize>(&mut self, bytes: [u8; SIZE]) {
        self.align(SIZE);
        self.0.extend_from_slice(&bytes);
    }
}
