//! A call's arguments, as a view of values that live somewhere rooted.

use crate::*;
use balas_bytecode::{CallSite, SiteKeywords};
use core::mem::MaybeUninit;

#[derive(Clone, Copy)]
pub struct Args<'a> {
    /// The positional arguments, then the keywords.
    pub values: &'a [Value],
    pub keywords: KeywordStyle<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeywordStyle<'a> {
    None,
    /// The last values are these keywords'.
    Named(&'a [Name]),
    /// The last value is a Hash that is not empty. A callee that keeps it copies it.
    Hash,
}

impl<'a> Args<'a> {
    pub const NONE: Args<'static> = Args::new(&[]);

    #[inline(always)]
    pub const fn new(values: &'a [Value]) -> Args<'a> {
        Args { values, keywords: KeywordStyle::None }
    }

    /// The last of `values` are the keywords `names`.
    pub fn with_names(values: &'a [Value], names: &'a [Name]) -> Args<'a> {
        Args { values, keywords: if names.is_empty() { KeywordStyle::None } else { KeywordStyle::Named(names) } }
    }

    /// The last of `values` is splatted with `**`: a Hash, or nil.
    pub fn with_keyword_hash(values: &'a [Value]) -> Args<'a> {
        match values.split_last() {
            Some((last, _)) if last.cast::<Hash>().is_some_and(|hash| !hash.is_empty()) => {
                Args { values, keywords: KeywordStyle::Hash }
            }
            Some((_, positional)) => Args::new(positional),
            None => Args::NONE,
        }
    }

    /// `*values`: a last Hash that `ruby2_keywords` flagged is passed as keywords.
    pub fn splatted(values: &'a [Value]) -> Args<'a> {
        let flagged = values.last().and_then(|last| last.cast::<Hash>()).is_some_and(Hash::is_ruby2_keywords);
        if flagged { Args::with_keyword_hash(values) } else { Args::new(values) }
    }

    /// The arguments that `site` has put in `registers`.
    #[inline(always)]
    pub fn from_site(vm: &mut Vm, site: &'a CallSite, registers: &'a [Value], buffer: &'a mut ArgBuffer) -> Args<'a> {
        let mut values = registers;
        if site.splat {
            let (before, after) = registers.split_at(site.positional as usize);
            let array = after[0].cast::<Array>().map_or(&[][..], Array::as_slice);
            // Always a copy, since the callee may change the array.
            values = buffer.concat(vm, &[before, array, &after[1..]]);
        }
        match &site.keywords {
            SiteKeywords::None if site.splat => Args::splatted(values),
            SiteKeywords::None => Args::new(values),
            SiteKeywords::Named(names) => Args::with_names(values, names),
            SiteKeywords::Splat => Args::with_keyword_hash(values),
        }
    }

    #[inline(always)]
    pub fn has_keywords(self) -> bool {
        !matches!(self.keywords, KeywordStyle::None)
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [Value] {
        let keywords = match self.keywords {
            KeywordStyle::None => 0,
            KeywordStyle::Named(names) => names.len(),
            KeywordStyle::Hash => 1,
        };
        &self.values[..self.values.len() - keywords]
    }

    /// The first positional argument, and the rest of the call.
    #[inline(always)]
    pub fn shift(self) -> Option<(Value, Args<'a>)> {
        Some((*self.positional().first()?, Args { values: &self.values[1..], ..self }))
    }

    /// The keywords in a new Hash.
    pub fn keyword_hash(self, vm: &mut Vm) -> Option<Hash> {
        let given = &self.values[self.positional().len()..];
        match self.keywords {
            KeywordStyle::None => None,
            KeywordStyle::Hash => given[0].cast::<Hash>().map(|hash| hash.duplicate(vm)),
            KeywordStyle::Named(names) => {
                let hash = Hash::with_capacity(vm, names.len());
                names.iter().zip(given).for_each(|(&name, &value)| hash.add_symbol(vm, name, value));
                Some(hash)
            }
        }
    }

    /// The same call with its keywords, if any, in a last Hash that the callee may keep.
    #[inline]
    pub fn with_own_hash<'b>(self, vm: &mut Vm, buffer: &'b mut ArgBuffer) -> Args<'b>
    where
        'a: 'b,
    {
        let Some(hash) = self.keyword_hash(vm) else { return self };
        Args { values: buffer.concat(vm, &[self.positional(), &[hash.into()]]), keywords: KeywordStyle::Hash }
    }

    /// The arguments as a new Array, from which [`splatted`](Args::splatted) gets the same call back.
    pub fn to_array(self, vm: &mut Vm) -> Array {
        let array = Array::from_slice(vm, self.positional());
        if let Some(hash) = self.keyword_hash(vm) {
            hash.mark_ruby2_keywords();
            array.push(vm, hash);
        }
        array
    }

    /// What a block with one parameter for everything gets: nil, the one value, or an Array.
    #[inline]
    pub fn packed(self, vm: &mut Vm) -> Value {
        match self.with_own_hash(vm, &mut ArgBuffer::new()).values {
            [] => Value::NIL,
            [only] => *only,
            several => Array::from_slice(vm, several).into(),
        }
    }
}

/// Room on the native stack for arguments that must be rearranged. More go to the heap.
pub struct ArgBuffer([MaybeUninit<Value>; 12]);

impl Default for ArgBuffer {
    #[inline(always)]
    fn default() -> ArgBuffer {
        ArgBuffer::new()
    }
}

impl ArgBuffer {
    #[inline(always)]
    pub fn new() -> ArgBuffer {
        ArgBuffer([const { MaybeUninit::uninit() }; _])
    }

    #[inline(always)]
    pub fn concat(&mut self, vm: &mut Vm, parts: &[&[Value]]) -> &[Value] {
        let len = parts.iter().map(|part| part.len()).sum();
        if len > self.0.len() || vm.stress_arguments {
            let array = Array::with_capacity(vm, len);
            parts.iter().for_each(|part| array.extend(vm, part));
            return array.as_slice();
        }
        let mut slots = self.0.iter_mut();
        for part in parts {
            part.iter().zip(&mut slots).for_each(|(&value, slot)| *slot = MaybeUninit::new(value));
        }
        // SAFETY: that many were just written.
        unsafe { core::slice::from_raw_parts(self.0.as_ptr().cast(), len) }
    }
}
