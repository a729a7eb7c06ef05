//! The symbol table: the core image's names, then this VM's own.

use crate::{Cast, Str, Value, Vm};
use alloc::{borrow::Cow, boxed::Box, string::String, vec::Vec};
use balas_bytecode::{Interner, Name, image::Image};
use balas_encoding::Encoding;
use core::cell::Cell;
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

/// A name that is not the image's.
struct Entry {
    text: Box<[u8]>,
    encoding: Encoding,
    /// Reached by the major collection under way.
    marked: Cell<bool>,
    /// Looked up since the last major collection, so Rust code may have it in a plain `Vec`.
    recent: Cell<bool>,
    /// A C extension has its number.
    pinned: bool,
}

/// Names of its own are freed by a major collection that does not reach them. Whatever holds a
/// [`Name`] in the heap marks it; one on a stack is found by the scan.
pub struct Symbols {
    image: Image,
    own: Vec<Option<Entry>>,
    vacant: Vec<u32>,
    index: HashTable<u32>,
    hasher: foldhash::fast::FixedState,
    /// How many more may be added before a major collection is due.
    allowance: usize,
    /// The text of the names freed last, which Rust code may still be reading.
    retired: Vec<Box<[u8]>>,
    text_bytes: usize,
}

const MIN_ALLOWANCE: usize = 50_000;

impl Symbols {
    pub(crate) fn new(image: Image, seed: u64) -> Symbols {
        let (hasher, (own, vacant, index, retired)) = (foldhash::fast::FixedState::with_seed(seed), Default::default());
        Symbols { image, own, vacant, index, hasher, allowance: MIN_ALLOWANCE, retired, text_bytes: 0 }
    }

    pub(crate) fn footprint(&self) -> usize {
        /// What an allocator adds to each text.
        const OVERHEAD: usize = 24;
        let texts = self.text_bytes + (self.index.len() + self.retired.len()) * OVERHEAD;
        texts + size_of_val(&*self.own) + size_of_val(&*self.retired) + self.index.allocation_size()
    }

    fn canonical(bytes: &[u8], encoding: Encoding) -> Encoding {
        if encoding.is_ascii_compatible() && bytes.is_ascii() { Encoding::US_ASCII } else { encoding }
    }

    #[inline]
    fn entry(&self, name: Name) -> Option<&Entry> {
        self.own.get(name.0.checked_sub(self.image.symbol_count())? as usize)?.as_ref()
    }

    /// The name with this text, if there is one yet.
    pub fn find(&self, bytes: &[u8], encoding: Encoding) -> Option<Name> {
        let encoding = Symbols::canonical(bytes, encoding);
        let in_image = self.image.find_symbol(bytes).filter(|_| encoding == Symbols::canonical(bytes, Encoding::UTF_8));
        in_image.or_else(|| {
            let same = |&index: &u32| {
                self.own[index as usize].as_ref().is_some_and(|own| *own.text == *bytes && own.encoding == encoding)
            };
            let name = Name(self.image.symbol_count() + self.index.find(self.hasher.hash_one(bytes), same)?);
            self.entry(name).inspect(|own| own.recent.set(true)).map(|_| name)
        })
    }

    pub fn add(&mut self, bytes: &[u8], encoding: Encoding) -> Name {
        self.find(bytes, encoding).unwrap_or_else(|| {
            let index = self.vacant.pop().unwrap_or_else(|| {
                self.own.push(None);
                self.own.len() as u32 - 1
            });
            let encoding = Symbols::canonical(bytes, encoding);
            self.own[index as usize] =
                Some(Entry { text: bytes.into(), encoding, marked: false.into(), recent: true.into(), pinned: false });
            let hash =
                |&index: &u32| self.own[index as usize].as_ref().map_or(0, |own| self.hasher.hash_one(&*own.text));
            self.index.insert_unique(hash(&index), index, hash);
            self.text_bytes += bytes.len();
            self.allowance = self.allowance.saturating_sub(1 + bytes.len() / 128);
            Name(self.image.symbol_count() + index)
        })
    }

    /// The text of a name. It stays where it is for as long as the name is in use.
    pub fn text<'a>(&self, name: Name) -> &'a [u8] {
        match self.entry(name) {
            // SAFETY: the box outlives the name by a whole major collection.
            Some(own) => unsafe { &*core::ptr::from_ref(&*own.text) },
            None => self.image.symbol(name),
        }
    }

    pub fn encoding(&self, name: Name) -> Encoding {
        self.entry(name)
            .map_or_else(|| Symbols::canonical(self.image.symbol(name), Encoding::UTF_8), |own| own.encoding)
    }

    pub fn all(&self) -> impl Iterator<Item = Name> {
        let count = self.image.symbol_count();
        (0..count + self.own.len() as u32).map(Name).filter(move |&name| name.0 < count || self.entry(name).is_some())
    }

    /// Keeps a name for good.
    pub fn pin(&mut self, name: Name) {
        let index = name.0.checked_sub(self.image.symbol_count());
        if let Some(Some(own)) = index.and_then(|index| self.own.get_mut(index as usize)) {
            own.pinned = true;
        }
    }

    /// Any number may be given.
    #[inline]
    pub(crate) fn mark(&self, name: Name) {
        self.entry(name).inspect(|own| own.marked.set(true));
    }

    pub(crate) fn exists(&self, name: Name) -> bool {
        name.0 < self.image.symbol_count() || self.entry(name).is_some()
    }

    pub(crate) fn is_collection_due(&self) -> bool {
        self.allowance == 0
    }

    /// Keeps the names that were looked up lately through a collection that comes unasked.
    pub(crate) fn mark_recent(&self) {
        self.own.iter().flatten().filter(|own| own.recent.take()).for_each(|own| own.marked.set(true));
    }

    pub(crate) fn sweep(&mut self) {
        self.text_bytes -= self.retired.drain(..).map(|text| text.len()).sum::<usize>();
        self.index.retain(|&mut index| {
            let dead = self.own[index as usize].take_if(|own| !own.marked.take() && !own.pinned);
            self.vacant.extend(dead.is_some().then_some(index));
            dead.map(|own| self.retired.push(own.text)).is_none()
        });
        self.allowance = (self.index.len() / 2).max(MIN_ALLOWANCE);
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

    /// The one frozen String with the text of `name`.
    pub fn frozen_name(&mut self, name: Name) -> Str {
        self.caches.names.get(&name).copied().unwrap_or_else(|| {
            let string = self.frozen_string(self.symbols.text(name), self.symbols.encoding(name));
            self.caches.names.insert(name, string);
            string
        })
    }

    /// The encoding that a unit or a literal names.
    pub fn named_encoding(&self, name: Name) -> Encoding {
        match self.symbols.text(name) {
            b"UTF-8" => Encoding::UTF_8,
            other => Encoding::find(other).unwrap_or(Encoding::UTF_8),
        }
    }
}
