//! The symbol table: the core image's names, then this VM's own.

use crate::{Cast, Str, Value, Vm};
use alloc::{borrow::Cow, boxed::Box, string::String, vec::Vec};
use balas_bytecode::{Interner, Name, image::Image};
use balas_encoding::Encoding;
use core::hash::BuildHasher;
use hashbrown::HashTable;

/// A parameter that must be a Symbol. A [`Name`] parameter also takes a String.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol(pub Name);

impl Cast for Symbol {
    fn cast(value: Value) -> Option<Symbol> {
        value.as_symbol().map(Symbol)
    }
}

impl From<Symbol> for Value {
    fn from(symbol: Symbol) -> Value {
        Value::symbol(symbol.0)
    }
}

pub struct Symbols {
    image: Image,
    own: Vec<(Box<[u8]>, Encoding)>,
    index: HashTable<u32>,
    hasher: foldhash::fast::FixedState,
}

impl Symbols {
    pub(crate) fn new(image: Image, seed: u64) -> Symbols {
        let hasher = foldhash::fast::FixedState::with_seed(seed);
        Symbols { image, own: Vec::new(), index: HashTable::new(), hasher }
    }

    fn canonical(bytes: &[u8], encoding: Encoding) -> Encoding {
        if encoding.is_ascii_compatible() && bytes.is_ascii() { Encoding::US_ASCII } else { encoding }
    }

    /// The name with this text, if there is one yet.
    pub fn find(&self, bytes: &[u8], encoding: Encoding) -> Option<Name> {
        let encoding = Symbols::canonical(bytes, encoding);
        let in_image = self.image.find_symbol(bytes).filter(|&name| self.encoding(name) == encoding);
        in_image.or_else(|| {
            let same = |&index: &u32| *self.own[index as usize].0 == *bytes && self.own[index as usize].1 == encoding;
            self.index.find(self.hasher.hash_one(bytes), same).map(|index| Name(self.image.symbol_count() + index))
        })
    }

    pub fn add(&mut self, bytes: &[u8], encoding: Encoding) -> Name {
        self.find(bytes, encoding).unwrap_or_else(|| {
            let (index, hasher) = (self.own.len() as u32, &self.hasher);
            self.own.push((bytes.into(), Symbols::canonical(bytes, encoding)));
            self.index
                .insert_unique(hasher.hash_one(bytes), index, |&index| hasher.hash_one(&*self.own[index as usize].0));
            Name(self.image.symbol_count() + index)
        })
    }

    /// The text of a name. It stays where it is for as long as the name is in use.
    pub fn text<'a>(&self, name: Name) -> &'a [u8] {
        match name.0.checked_sub(self.image.symbol_count()) {
            // SAFETY: the box is never moved out of or changed.
            Some(index) => unsafe { &*core::ptr::from_ref(&*self.own[index as usize].0) },
            None => self.image.symbol(name),
        }
    }

    pub fn encoding(&self, name: Name) -> Encoding {
        match name.0.checked_sub(self.image.symbol_count()) {
            Some(index) => self.own[index as usize].1,
            None => Symbols::canonical(self.image.symbol(name), Encoding::UTF_8),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Name> + use<> {
        (0..self.image.symbol_count() + self.own.len() as u32).map(Name)
    }
}

impl Interner for Symbols {
    fn intern(&mut self, bytes: &[u8], encoding: &str) -> Name {
        let encoding = if bytes.is_ascii() { None } else { Encoding::find(encoding.as_bytes()) };
        self.add(bytes, encoding.unwrap_or(Encoding::UTF_8))
    }

    fn bytes(&self, name: Name) -> &[u8] {
        self.text(name)
    }
}

/// A name, or the text of one. [`Name`]'s constants save a look-up on hot paths.
pub trait IntoName {
    fn into_name(self, vm: &mut Vm) -> Name;
}

impl IntoName for Name {
    #[inline(always)]
    fn into_name(self, _: &mut Vm) -> Name {
        self
    }
}

impl IntoName for &str {
    fn into_name(self, vm: &mut Vm) -> Name {
        vm.intern(self)
    }
}

impl Vm {
    pub fn intern(&mut self, text: &str) -> Name {
        self.symbols.add(text.as_bytes(), Encoding::UTF_8)
    }

    /// A name as text for a message.
    pub fn name_text<'a>(&self, name: Name) -> Cow<'a, str> {
        String::from_utf8_lossy(self.symbols.text(name))
    }

    /// A new String with the text of `name`.
    pub fn name_string(&mut self, name: Name) -> Str {
        Str::new(self, self.symbols.text(name), self.symbols.encoding(name))
    }

    /// The encoding that a unit or a literal names.
    pub fn named_encoding(&self, name: Name) -> Encoding {
        match self.symbols.text(name) {
            b"UTF-8" => Encoding::UTF_8,
            other => Encoding::find(other).unwrap_or(Encoding::UTF_8),
        }
    }
}
