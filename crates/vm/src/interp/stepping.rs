//! What the dispatch loop does besides, while it is being traced.

use super::cursor::Cursor;
use super::operators::Operator;
use super::short_calls::{Pending, start_call};
use crate::call::Step;
use crate::call::special::Special;
use crate::trace::Events;
use crate::*;
use balas_bytecode::{Insn, Unit, UnitKind};

/// The events of entering and of leaving a frame.
fn bounds(unit: &Unit) -> Option<(Events, Events)> {
    match unit.kind {
        _ if unit.is_core() => None,
        UnitKind::Method => Some((Events::CALL, Events::RETURN)),
        UnitKind::Block => Some((Events::B_CALL, Events::B_RETURN)),
        UnitKind::Class | UnitKind::Module | UnitKind::SingletonClass => Some((Events::CLASS, Events::END)),
        UnitKind::Main | UnitKind::File | UnitKind::Eval => None,
    }
}

/// Whether the frame is a block that `define_method` has made a method of, and so is both.
fn is_also_method(at: Cursor) -> bool {
    at.frame()
        .context
        .method
        .is_some_and(|method| matches!(method.body, Body::Proc(_)) && method.code() == Some(at.code()))
}

/// Comes before each instruction. `last` is where the one before was.
pub fn before(vm: &mut Vm, at: Cursor, last: Option<Cursor>) -> Result<()> {
    let (unit, position) = (&at.code().get().unit, at.position());
    if unit.is_core() || last.is_some_and(|last| last.frame == at.frame && last.pc >= at.pc) {
        return Ok(());
    }
    if let Some((entered, _)) = bounds(unit).filter(|_| position == 0) {
        let kinds = is_also_method(at).then_some(Events::CALL).into_iter().chain([entered]);
        kinds.into_iter().try_for_each(|kind| vm.emit_at(kind, Some(unit.first_line), Value::NIL, None))?;
    }
    unit.statements_at(position).try_for_each(|statement| {
        let (kind, value) =
            if statement.rescues { (Events::RESCUE, vm.running.error) } else { (Events::LINE, Value::NIL) };
        vm.emit_at(kind, Some(statement.line), value, None)
    })
}

/// Comes before the top frame is left.
pub fn leaving(vm: &mut Vm, value: Value) -> Result<()> {
    let at = Cursor::at_top(vm);
    let Some((_, left)) = bounds(&at.code().unit) else { return Ok(()) };
    vm.emit(left, value)?;
    if is_also_method(at) { vm.emit(Events::RETURN, value) } else { Ok(()) }
}

/// Starts a call, or makes all of it if it is one to tell of.
pub fn call(vm: &mut Vm, at: Cursor, call: Pending) -> Result<Step> {
    let (this, unit) = (call.get(0), &at.code().get().unit);
    let name = match unit.insns[at.position()] {
        _ if unit.is_core() || !vm.tracing.wants(Events::C_CALL | Events::C_RETURN) => None,
        Insn::Call { site, .. } => Some(at.site(site).name),
        operator => Operator::of(operator).map(|(operator, _)| operator.name()),
    };
    let callee = name.and_then(|name| vm.method_of(this, name)).filter(|&method| is_told(vm, method));
    let Some(callee) = callee.map(|method| (this, method)) else { return start_call(vm, at, call) };
    vm.check_stack()?;
    vm.emit_at(Events::C_CALL, None, Value::NIL, Some(callee))?;
    let result = start_call(vm, at, call).and_then(|step| vm.finish(step));
    let value = result.as_ref().map_or(Value::NIL, |&value| value);
    vm.ensure(result, |vm| vm.emit_at(Events::C_RETURN, None, value, Some(callee))).map(Step::done)
}

fn is_told(vm: &mut Vm, method: Method) -> bool {
    match method.body {
        Body::Native(native) if matches!(Special::of(native), Some(Special::Send | Special::CallProc)) => false,
        Body::Native(_) => method.owner.attached() != Some(vm.class(Builtin::Runtime).into()),
        Body::Ruby(_) => method.is_core && !vm.is_hidden(method, false),
        Body::Proc(_) => false,
        _ => true,
    }
}
