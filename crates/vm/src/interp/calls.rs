//! The general path of the instructions that call.

use super::Seen;
use super::operators::{Intact, Operator};
use crate::call::{ArgBuffer, Site, Step};
use crate::*;
use balas_bytecode::{CallStyle, Insn, Reg};

impl Vm {
    /// Starts the call that `code`'s instruction at `pc` makes. `caller` is its `self`, and `context`
    /// its context. For `yield`, `block` is the block to call.
    ///
    /// # Safety
    /// `window` holds the receiver and then the instruction's arguments, and is on a stack.
    #[inline(never)]
    pub unsafe fn invoke_insn(
        &mut self,
        code: Code,
        pc: usize,
        (caller, context): (Value, Option<Context>),
        window: *const Value,
        block: Block,
    ) -> Result<Step> {
        let (unit, this) = (&code.get().unit, unsafe { *window });
        let insn = unit.insns[pc];
        let arguments = |count| unsafe { core::slice::from_raw_parts(window.add(1), count) };
        let mut at = Site { code, pc, access: Access::From(caller), is_fixed: true, outer: None };
        let Some(site) = unit.site_at(pc) else {
            let (operator, receiver) = Operator::of(insn).expect("only these call");
            let args = arguments(operator.argument_count());
            let core_result = args.first().filter(|b| unit.is_core() && this.is_small() && b.is_small());
            if let Some(result) = core_result.and_then(|&b| operator.on_integers(this, b)) {
                return Ok(Step::done(result));
            }
            if receiver == Reg::SELF || operator == Operator::CaseEq {
                at.access = Access::Any;
            }
            return self.invoke_at(&at, this, operator.name(), Args::new(args), None);
        };
        let mut buffer = ArgBuffer::new();
        let args = Args::from_site(self, site, arguments(site.argument_registers()), &mut buffer);
        at.is_fixed = !site.splat && site.keywords != balas_bytecode::SiteKeywords::Splat;
        if !at.is_fixed {
            let splatted = args.positional().len().saturating_sub(site.positional.into());
            let keywords = if args.keywords == call::KeywordStyle::Hash { Seen::HASH } else { Seen::empty() };
            (Seen::splat_of(splatted) | keywords).note(code.side(pc));
        }
        at.access = Access::of(site.style, caller);
        match insn {
            Insn::Call { .. } => self.invoke_at(&at, this, site.name, args, block),
            Insn::Super { .. } => {
                let current = self.super_context(context, site.style)?;
                self.invoke_super(&Site { access: Access::Any, ..at }, current, this, args, block)
            }
            _ => {
                let (proc, holder) = (self.need_block(block)?, self.yield_cache(&at));
                self.invoke_proc_at(&at, holder, proc, args, None)
            }
        }
    }

    fn super_context(&mut self, context: Option<Context>, style: CallStyle) -> Result<Method> {
        let message = match context.and_then(|context| context.method) {
            None => "super called outside of method",
            Some(method) if style == CallStyle::Bare && matches!(method.body, Body::Proc(_)) => {
                "implicit argument passing of super from method defined by define_method() is not supported. \
                 Specify all arguments explicitly."
            }
            Some(method) => return Ok(method),
        };
        Err(self.error(Builtin::RuntimeError, message))
    }

    /// Whether `interpolate` can take the value as it is.
    #[inline(always)]
    pub fn is_text(&self, value: Value) -> bool {
        value.is::<Str>() || (value.is_small() || value.as_symbol().is_some()) && self.intact.contains(Intact::TO_S)
    }

    /// The `to_text` instruction at `pc`, which sees refinements of `to_s`.
    pub fn to_text(&mut self, code: Code, pc: usize, value: Value) -> Result<Value> {
        if self.is_text(value) {
            return Ok(value);
        }
        self.check_stack()?;
        let site = Site { code, pc, access: Access::Any, is_fixed: true, outer: None };
        let step = self.invoke_at(&site, value, Name::TO_S, Args::NONE, None)?;
        let text = self.finish(step)?;
        Ok(if text.is::<Str>() { text } else { self.default_to_s(value).into() })
    }

    /// `a, *b, c = source`, for `count` targets of which the one at `rest` is starred.
    pub fn destructure(
        &mut self,
        source: Value,
        count: usize,
        rest: Option<usize>,
        mut assign: impl FnMut(&mut Vm, usize, Value),
    ) -> Result<()> {
        let alone = [source];
        let values = self.try_convert::<Array>(source)?.map_or(&alone[..], Array::as_slice);
        let before = rest.unwrap_or(count);
        let after = count.saturating_sub(before + 1);
        let (head, tail) = values.split_at(before.min(values.len()));
        let (middle, tail) = tail.split_at(tail.len().saturating_sub(after));
        let starred = rest.map(|_| Value::from(Array::from_slice(self, middle)));
        let padded = |values: &[Value], index: usize| values.get(index).copied().unwrap_or(Value::NIL);
        let all = (0..before)
            .map(|index| padded(head, index))
            .chain(starred)
            .chain((0..after).map(|index| padded(tail, index)));
        all.enumerate().for_each(|(index, value)| assign(self, index, value));
        Ok(())
    }

    /// `def`, on `target`'s singleton class if there is a target.
    pub(super) fn run_def(&mut self, code: Code, context: Context, target: Option<Value>) -> Result<()> {
        let owner = target.map_or(context.definee, Definee::SingletonOf).module(self)?;
        if code.unit.flags.contains(balas_bytecode::UnitFlags::USES_BLOCK) {
            self.warnings.block_users.insert(code.unit.name);
        }
        let data = MethodData::new(owner, code.unit.name, Body::Ruby(code), Visibility::Public);
        let data = MethodData { definee: Some(context.definee), ..data };
        if target.is_some() { self.define_method(data).map(drop) } else { self.define_in(context, data) }
    }
}
