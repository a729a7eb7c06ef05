//! A call's operands, sorted into arguments as far as that can be done at compile time.

use super::Builder;
use super::emit::Test;
use super::hashes::Pairs;
use crate::graph::Arith;
use crate::site::{Reason, Val, VirtualKind};
use balas_bytecode::{CallSite, Reg, SiteBlock, SiteKeywords};
use balas_vm::interp::Seen;
use balas_vm::*;

/// A call as its instruction makes it, which the VM's general path can always take over.
pub struct Call {
    /// The receiver and the argument registers.
    pub window: Vec<Val>,
    /// The block that is passed or yielded to.
    pub block: Val,
    pub result: Option<Reg>,
}

impl Call {
    pub fn operator(operands: &[Val], result: Option<Reg>) -> Call {
        Call { window: operands.to_vec(), block: Val::NO_BLOCK, result }
    }
}

/// Arguments on their way to a callee.
#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Val>,
    /// An Array of further positional arguments.
    pub splat: Option<Val>,
    pub keywords: Pairs,
    pub block: Val,
    /// The callee is `initialize`, and the call's value is its receiver.
    pub constructs: bool,
}

impl Arguments {
    pub fn is_plain(&self) -> bool {
        self.splat.is_none() && self.keywords.is_empty()
    }

    pub(super) fn shift(&self) -> Option<(Val, Arguments)> {
        let (&first, rest) = self.positional.split_first()?;
        Some((first, Arguments { positional: rest.to_vec(), ..self.clone() }))
    }
}

impl Builder<'_> {
    /// Gathers a site's operands. The arguments are `None` if only the general path can sort them out.
    pub(super) fn prepare_call(
        &mut self,
        site: &CallSite,
        receiver: Val,
        window: Reg,
        result: Reg,
    ) -> (Call, Option<Arguments>) {
        let registers: Vec<Val> = (1..=site.argument_registers()).map(|offset| self.get(window.plus(offset))).collect();
        let block = match site.block {
            SiteBlock::None => Val::NO_BLOCK,
            SiteBlock::Literal(child) => {
                let code = self.code().child(self.vm, child);
                self.new_closure(code, false)
            }
            SiteBlock::Passed => match self.get(window.plus(1 + registers.len())) {
                Val::NIL => Val::NO_BLOCK,
                passed @ Val::Tagged(ssa) if self.shape(passed).is_none() => {
                    Val::Tagged(self.arith(Arith::And, ssa, !(Value::NIL.bits() as i64)))
                }
                passed => passed,
            },
        };
        let (positional, rest) = registers.split_at(site.positional as usize);
        let (splat, keywords) = rest.split_at(site.splat.into());
        let mut arguments =
            Arguments { positional: positional.to_vec(), splat: splat.first().copied(), block, ..Arguments::default() };
        let call = Call { window: [&[receiver], &registers[..]].concat(), block, result: Some(result) };
        let seen = self.seen();
        match &site.keywords {
            SiteKeywords::Named(names) => {
                arguments.keywords = names.iter().copied().zip(keywords.iter().copied()).collect()
            }
            SiteKeywords::Splat => match self.splatted_keywords(keywords[0], seen) {
                Some(pairs) => arguments.keywords = pairs,
                None => return (call, None),
            },
            SiteKeywords::None => {}
        }
        let items = arguments.splat.and_then(|splat| {
            let length = seen.only_splat_length().filter(|_| self.may_guess() && !seen.contains(Seen::HASH));
            self.virtual_items(splat).or_else(|| length.map(|length| self.exact_items(splat, length)))
        });
        let has_keywords = site.keywords != SiteKeywords::None;
        let is_known = match items {
            Some(items) => self.spread(&mut arguments, items, has_keywords).is_some(),
            None => arguments.splat.is_none() || site.keywords != SiteKeywords::Splat,
        };
        (call, is_known.then_some(arguments))
    }

    /// The keywords that `**hash` passes, if they are known or there have never been any.
    fn splatted_keywords(&mut self, hash: Val, seen: Seen) -> Option<Pairs> {
        if let Some(pairs) = if hash == Val::NIL { Some(Vec::new()) } else { self.virtual_pairs(hash) } {
            return Some(pairs);
        }
        (self.may_guess() && !seen.contains(Seen::HASH)).then_some(())?;
        let hash = self.guard_shape(hash, ShapeId::HASH, Reason::OtherShape);
        let is_empty = self.hash_method("empty?", hash, &[])?;
        let is_empty = self.is_truthy(is_empty);
        self.guard(is_empty, Reason::OutOfRange);
        Some(Vec::new())
    }

    /// Replaces the splat by its items. Unless the call `has_keywords`, a last Hash might become them.
    pub(super) fn spread(&mut self, arguments: &mut Arguments, items: Vec<Val>, has_keywords: bool) -> Option<()> {
        arguments.positional.extend(items);
        arguments.splat = None;
        let Some(&last) = arguments.positional.last().filter(|_| !has_keywords) else { return Some(()) };
        if let Some(VirtualKind::Hash { flagged }) = self.as_virtual(last).map(|object| object.kind) {
            if flagged {
                arguments.keywords = self.virtual_pairs(last)?;
                arguments.positional.pop();
            }
            return Some(());
        }
        let is_hash = match self.shape(last) {
            Some(shape) => Test::Always(self.vm.shapes.class(shape).inherits(self.vm.essential(Builtin::Hash))),
            None if self.may_guess() => self.has_flags(last, Header::TYPE_MASK, Type::Hash as u32),
            None => return None,
        };
        (is_hash != Test::Always(true)).then(|| self.guard_is(is_hash, false, Reason::OtherShape))
    }
}
