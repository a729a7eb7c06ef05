//! Hashes. One whose keys are known symbols stays virtual, which is what makes `**options` free.

use super::Builder;
use super::emit::{Around, Operand, Test};
use crate::graph::{Arith, Cond, Ssa, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::interp::operators::Intact;
use balas_vm::*;

/// More pairs than this are not worth following one by one.
const MAX_VIRTUAL: usize = 8;

/// Keywords, or the entries of a virtual hash.
pub type Pairs = Vec<(Name, Val)>;

impl Builder<'_> {
    /// `flagged` is for one that a splat will turn back into keywords.
    pub(super) fn virtual_hash(&mut self, pairs: &[(Name, Val)], flagged: bool) -> Val {
        let fields = self.pair_fields(pairs);
        self.new_virtual(VirtualKind::Hash { flagged }, fields)
    }

    fn pair_fields(&mut self, pairs: &[(Name, Val)]) -> Vec<Val> {
        pairs.iter().flat_map(|&(name, value)| [self.constant(name), value]).collect()
    }

    fn symbol_pairs(&self, fields: &[Val]) -> Option<Pairs> {
        let name = |key| if let Val::Const(key) = key { Value::as_symbol(key) } else { None };
        fields.as_chunks::<2>().0.iter().map(|pair| Some((name(pair[0])?, self.state.resolve(pair[1])))).collect()
    }

    pub(super) fn virtual_pairs(&self, hash: Val) -> Option<Pairs> {
        self.symbol_pairs(
            &self.as_virtual(hash).filter(|object| matches!(object.kind, VirtualKind::Hash { .. }))?.fields,
        )
    }

    /// A literal whose keys are distinct symbols.
    pub(super) fn symbol_literal(&mut self, fields: &[Val]) -> Option<Val> {
        let pairs = self.symbol_pairs(fields).filter(|pairs| pairs.len() <= MAX_VIRTUAL)?;
        let is_new = |(index, pair): (usize, &(Name, Val))| pairs[..index].iter().all(|earlier| earlier.0 != pair.0);
        pairs.iter().enumerate().all(is_new).then(|| self.virtual_hash(&pairs, false))
    }

    /// Sets symbols in a virtual hash, if it can stay one.
    pub(super) fn set_virtual(&mut self, hash: Val, added: &[(Name, Val)]) -> Option<()> {
        let (mut pairs, id) = (self.virtual_pairs(hash)?, self.as_virtual(hash)?.id);
        for &(name, value) in added {
            self.may_contain(id, value).then_some(())?;
            match pairs.iter_mut().find(|pair| pair.0 == name) {
                Some(pair) => pair.1 = value,
                None => pairs.push((name, value)),
            }
        }
        let fields = self.pair_fields(&pairs);
        (pairs.len() <= MAX_VIRTUAL).then(|| self.state.object_mut(id).fields = fields)
    }

    /// The value under `key`, or [`Value::UNDEF`], if no Ruby code is needed to find out.
    fn look_up(&mut self, hash: Val, key: Val) -> Option<Val> {
        if let (Some(pairs), Val::Const(key)) = (self.virtual_pairs(hash), key) {
            let found = pairs.iter().find(|pair| Value::from(pair.0) == key).map(|pair| pair.1);
            return key.as_symbol().map(|_| found.unwrap_or(Val::Const(Value::UNDEF)));
        }
        let shape = self.shape(key);
        let is_plain =
            shape.map(|shape| shape <= ShapeId::SMALL_INTEGER || matches!(shape, ShapeId::SYMBOL | ShapeId::STRING));
        is_plain.unwrap_or(self.may_guess()).then_some(())?;
        let (hash, word) = (self.tagged(hash), self.tagged(key));
        let found = match key {
            Val::Const(key) if key.is_frozen() && is_plain.is_some() => {
                let code = (self.vm.builtin_hash(key)? as i64).ssa(self);
                self.call_leaf(runtime::hash_find_hashed as _, Ty::Word, &[hash, word, code])
            }
            _ => self.call_leaf(runtime::hash_find as _, Ty::Word, &[hash, word]),
        };
        if is_plain.is_none() {
            self.guard_compare(Cond::Ne, found, Outcome::UNWIND.0 as i64, Reason::OtherShape);
        }
        Some(Val::Tagged(found))
    }

    /// As `look_up`, with whether the key is there.
    fn find(&mut self, hash: Val, key: Val) -> Option<(Val, Test)> {
        let was_virtual = self.as_virtual(hash).is_some();
        let found = self.look_up(hash, key)?;
        let is_there = match found {
            Val::Tagged(word) if !was_virtual || self.as_virtual(hash).is_none() => {
                self.compare(Cond::Ne, word, Value::UNDEF)
            }
            _ => Test::Always(found != Val::Const(Value::UNDEF)),
        };
        Some((found, is_there))
    }

    /// Looks `key` up, and builds `missing` for when it is not there.
    fn find_or(&mut self, hash: Val, key: Val, missing: impl FnOnce(&mut Self) -> Val) -> Option<Val> {
        let (found, is_there) = self.find(hash, key)?;
        Some(self.either(is_there, |_| found, missing))
    }

    /// `hash[key]`, or `hash[key] = value`, on a plain Hash.
    pub(super) fn index_hash(&mut self, operands: &[Val], around: Around) -> Val {
        let (function, quick) = match *operands {
            [hash, key] => (runtime::hash_get as *const (), self.hash_at(hash, key)),
            [hash, key, value] => {
                let pairs = self.symbol_pairs(&[key, value]);
                (runtime::hash_set as _, pairs.and_then(|pairs| self.set_virtual(hash, &pairs)).map(|()| value))
            }
            _ => unreachable!("the index operators have two or three operands"),
        };
        quick.unwrap_or_else(|| {
            let arguments: Vec<Ssa> = operands.iter().map(|&operand| self.tagged(operand)).collect();
            self.call_out(function as usize, &arguments, around)
        })
    }

    fn hash_at(&mut self, hash: Val, key: Val) -> Option<Val> {
        (self.may_guess() && self.is_intact(Intact::DEFAULT)).then_some(())?;
        self.find_or(hash, key, |this| {
            if this.as_virtual(hash).is_some() {
                return Val::NIL;
            }
            let hash = this.tagged(hash);
            let flags = this.flags(hash);
            let has_value = this.has_bits(flags, Hash::DEFAULT_IS_PROC.into(), 0);
            this.guard(has_value, Reason::OutOfRange);
            Val::Tagged(this.load(Width::Word, Ty::Word, hash, Hash::DEFAULT))
        })
    }

    /// A method of a receiver that is known to be a Hash.
    pub(super) fn hash_method(&mut self, name: &str, this: Val, args: &[Val]) -> Option<Val> {
        let len = |builder: &mut Self| match builder.virtual_pairs(this) {
            Some(pairs) => Val::small(pairs.len() as i64),
            None => {
                let hash = builder.tagged(this);
                let len = builder.load(Width::U32, Ty::Word, hash, Hash::LEN);
                builder.retag(len, 0, u32::MAX.into())
            }
        };
        Some(match (name, args) {
            ("size" | "length", []) => len(self),
            ("empty?", []) => {
                let len = len(self);
                self.is_identical(len, Val::small(0)).into()
            }
            ("key?" | "has_key?" | "include?" | "member?", &[key]) => self.find(this, key)?.1.into(),
            ("to_hash", []) | ("deconstruct_keys", [_]) => this,
            _ => return None,
        })
    }

    /// The primitives that core Ruby code reads and walks hashes with. It passes them nothing but hashes.
    pub(super) fn hash_primitive(&mut self, name: &str, args: &[Val]) -> Option<Val> {
        Some(match (name, args) {
            ("hash_lookup", &[hash, key, otherwise]) => self.find_or(hash, key, |_| otherwise)?,
            ("hash_begin_iteration" | "hash_end_iteration", &[hash]) if self.may_guess() => {
                let hash = self.tagged(hash);
                let (flags, step) = (self.flags(hash), i64::from(Hash::ITERATION));
                let next =
                    self.arith(if name == "hash_begin_iteration" { Arith::Add } else { Arith::Sub }, flags, step);
                self.guard_compare(Cond::Below, next, 1i64 << 32, Reason::Overflow);
                self.store(Width::U32, hash, 0, next);
                Val::NIL
            }
            ("hash_next_index", &[hash, from]) if self.may_guess() => {
                let (hash, position) = (self.tagged(hash), self.untagged(from));
                let within = self.has_entry(hash, position);
                let search = |this: &mut Self| {
                    let (key, (entry, offset)) =
                        (Value::UNDEF.ssa(this), (this.entry(hash, position), Hash::ENTRY_KEY));
                    let found = this.load(Width::Word, Ty::Word, entry, offset);
                    let is_live = this.compare(Cond::Ne, found, key);
                    let skip = |this: &mut Self| {
                        Val::Tagged(this.call_leaf(runtime::hash_next as _, Ty::Word, &[hash, position]))
                    };
                    this.either(is_live, |_| from, skip)
                };
                self.either(within, search, |_| Val::NIL)
            }
            ("hash_key_at" | "hash_value_at", &[hash, at]) if self.may_guess() => {
                let (hash, position) = (self.tagged(hash), self.untagged(at));
                let within = self.has_entry(hash, position);
                self.guard(within, Reason::OutOfRange);
                let entry = self.entry(hash, position);
                let word = self.load(
                    Width::Word,
                    Ty::Word,
                    entry,
                    if name == "hash_key_at" { Hash::ENTRY_KEY } else { Hash::ENTRY_VALUE },
                );
                self.guard_compare(Cond::Ne, word, Value::UNDEF, Reason::OutOfRange);
                Val::Tagged(word)
            }
            _ => return None,
        })
    }

    fn has_entry(&mut self, hash: Ssa, position: Ssa) -> Test {
        let used = self.load(Width::U32, Ty::Word, hash, Hash::USED);
        self.compare(Cond::Below, position, used)
    }

    fn entry(&mut self, hash: Ssa, position: Ssa) -> Ssa {
        let (entries, offset) =
            (self.load(Width::Word, Ty::Word, hash, Hash::ENTRIES), self.arith(Arith::Mul, position, Hash::ENTRY_SIZE));
        self.arith(Arith::Add, entries, offset)
    }
}
