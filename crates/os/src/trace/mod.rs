//! TracePoint: which blocks hear of which of the VM's events, and what they may ask about them.

mod coverage;

use balas_bytecode::{Unit, UnitKind};
use balas_core::{AnyMethod, Parameters, binding, ruby_vm};
use balas_vm::trace::{Event, Events};
use balas_vm::*;
use std::rc::Rc;

type Point = Gc<PointData>;

struct PointData {
    events: Events,
    block: Proc,
    /// The only thread that it hears from, or nil.
    thread: Value,
    target: Option<Target>,
}

/// Code, with the blocks inside it, and perhaps just one of its lines.
struct Target {
    unit: Rc<Unit>,
    line: Option<i32>,
}

impl Record for PointData {
    const NAME: &'static str = "TracePoint";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&[self.block.into(), self.thread]);
        self.target.iter().for_each(|target| marker.mark_unit(&target.unit));
    }
}

/// The enabled ones, oldest first.
#[derive(Default)]
struct Enabled(Vec<Point>);

impl Record for Enabled {
    const NAME: &'static str = "trace points";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.0);
    }
}

fn any_unit(unit: &Unit, wanted: &impl Fn(&Unit) -> bool) -> bool {
    wanted(unit) || unit.children.iter().any(|child| any_unit(child, wanted))
}

impl Target {
    fn covers(&self, event: &Event) -> bool {
        let is_inside = |code: Code| any_unit(&self.unit, &|unit| std::ptr::eq(unit, &*code.unit));
        let is_on_line = event.kind != Events::LINE || self.line.is_none_or(|line| line == event.line);
        event.callee.is_none() && is_on_line && event.frame.is_some_and(|frame| is_inside(frame.code))
    }

    fn can_cause(&self, events: Events, is_method: bool) -> bool {
        let causes = |unit: &Unit| {
            let has_line = unit.statements.iter().any(|statement| self.line.is_none_or(|line| line == statement.line));
            let bounds = match unit.kind {
                UnitKind::Method => Events::CALL | Events::RETURN,
                UnitKind::Block => Events::B_CALL | Events::B_RETURN,
                UnitKind::Class | UnitKind::Module | UnitKind::SingletonClass => Events::CLASS | Events::END,
                _ => Events::empty(),
            };
            events.intersects(bounds) || has_line && events.intersects(Events::LINE | Events::RESCUE)
        };
        !self.unit.is_core()
            && (is_method && events.intersects(Events::CALL | Events::RETURN) || any_unit(&self.unit, &causes))
    }
}

fn tell(vm: &mut Vm, event: &Event) -> Result<()> {
    let (enabled, hearers) = (vm.state::<Enabled>(), Array::new(vm));
    let (targeted, general): (Vec<Point>, _) = enabled.0.iter().rev().partition(|point| point.target.is_some());
    for point in general.into_iter().chain(targeted).filter(|point| point.events.contains(event.kind)) {
        let is_covered = point.target.as_ref().is_none_or(|target| target.covers(event));
        if is_covered && (point.thread.is_nil() || point.thread == vm.thread()) {
            hearers.push(vm, point);
        }
    }
    let still_enabled = hearers.iter().filter_map(Value::cast::<Point>).filter(|point| enabled.0.contains(point));
    still_enabled
        .into_iter()
        .try_for_each(|point| vm.call_proc(point.block, Args::new(&[point.into()]), None).map(drop))
}

fn set_enabled(vm: &mut Vm, point: Point, on: bool) {
    let enabled = &mut vm.state::<Enabled>().edit(vm).0;
    enabled.retain(|&other| other != point);
    enabled.extend(on.then_some(point));
    vm.set_tracer(enabled.iter().map(|point| point.events).collect(), tell);
}

fn events_named(vm: &mut Vm, event: Value) -> Result<Events> {
    let name = vm.convert_by(event, "Symbol", Name::TO_SYM, Value::as_symbol)?;
    let text = vm.name_text(name).into_owned();
    let found = match &text[..] {
        "a_call" => Some(Events::CALLS),
        "a_return" => Some(Events::RETURNS),
        _ => Events::all().iter_names().find(|(name, _)| name.to_lowercase() == text).map(|(_, kind)| kind),
    };
    found.ok_or_else(|| vm.error(Builtin::ArgumentError, format!("unknown event: {text}")))
}

#[method(TracePoint, "<allocate>", singleton)]
fn allocate(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::TypeError, "allocator undefined for TracePoint")
}

#[method(TracePoint, "new", singleton)]
fn new(vm: &mut Vm, this: Module, names: Rest, block: Block) -> Result<Point> {
    let events = names.iter().map(|&name| events_named(vm, name)).collect::<Result<Events>>()?;
    let block = block.ok_or_else(|| vm.error(Builtin::ArgumentError, "must be called with a block"))?;
    let events = if names.is_empty() { Events::all() } else { events };
    Ok(Gc::new(vm, this, PointData { events, block, thread: Value::NIL, target: None }))
}

#[method(TracePoint, "enabled?")]
fn is_enabled(vm: &mut Vm, this: Point) -> bool {
    vm.state::<Enabled>().0.contains(&this)
}

/// A method rather than a primitive, since the interpreter looks for a tracer only after calls.
#[method(TracePoint, "__start", private)]
fn start(vm: &mut Vm, this: Point, thread: Value, target: Value, line: Value) -> Result<()> {
    let refuse = |vm: &mut Vm, why: &str| Err(vm.error(Builtin::ArgumentError, why));
    if this.target.is_some() || !target.is_nil() && is_enabled(vm, this) {
        return refuse(vm, "can't nest-enable a targeting TracePoint");
    }
    let target = match target.non_nil().map(|target| (ruby_vm::unit_of(target), target.is::<AnyMethod>())) {
        None if line.is_nil() => None,
        None => return refuse(vm, "only target_line is specified"),
        Some((None, _)) => return refuse(vm, "specified target is not supported"),
        Some(_) if !line.is_nil() && !this.events.contains(Events::LINE) => {
            return refuse(vm, "target_line is specified, but line event is not specified");
        }
        Some((Some(unit), is_method)) => {
            let target = Target { unit, line: vm.convert::<Nilable<i32>>(line)?.0 };
            if !target.can_cause(this.events, is_method) {
                return refuse(vm, "can not enable any hooks");
            }
            Some(target)
        }
    };
    let point = this.edit(vm);
    (point.thread, point.target) = (thread, target);
    set_enabled(vm, this, true);
    Ok(())
}

#[method(TracePoint, "__stop", private)]
fn stop(vm: &mut Vm, this: Point) {
    this.edit(vm).target = None;
    set_enabled(vm, this, false);
}

#[primitive(leaf)]
fn trace_has_target(this: Point) -> bool {
    this.target.is_some()
}

#[primitive(leaf)]
fn trace_is_handling(vm: &mut Vm) -> bool {
    vm.event().is_some()
}

#[method(TracePoint, "allow_reentry", singleton)]
fn allow_reentry(vm: &mut Vm, block: Block) -> Result<Value> {
    if block.is_none() {
        return Err(vm.error(Builtin::ArgumentError, "no block given"));
    }
    if vm.event().is_none() {
        let message = "No need to allow reentrance. It is already allowed without TracePoint.allow_reentry out of TracePoint callback.";
        return Err(vm.error(Builtin::RuntimeError, message));
    }
    vm.with_event(None, |vm| vm.yield_to(block, &[]))
}

#[method(TracePoint, "stat", singleton)]
fn stat(vm: &mut Vm) -> Result<Hash> {
    let (count, key) = (vm.state::<Enabled>().0.len(), "RubyVM".resolve(vm));
    let counts = Array::from_slice(vm, &[Value::small(count as i64), Value::small(0)]);
    Hash::from_pairs(vm, &[key.into(), counts.into()])
}

/// The event being handled, which must be one of `kinds`.
fn current(vm: &mut Vm, kinds: Events) -> Result<Event> {
    match vm.event() {
        Some(event) if kinds.contains(event.kind) => Ok(event),
        Some(_) => Err(vm.error(Builtin::RuntimeError, "not supported by this event")),
        None => Err(vm.error(Builtin::RuntimeError, "access from outside")),
    }
}

fn current_method(vm: &mut Vm) -> Result<Option<Method>> {
    let Event { callee, frame, .. } = current(vm, Events::all())?;
    Ok(callee.map(|(_, method)| method).or(frame.and_then(|frame| frame.context.method)))
}

#[method(TracePoint, "event")]
fn event(vm: &mut Vm) -> Result<Option<Name>> {
    Ok(current(vm, Events::all())?.kind.iter_names().next().map(|(name, _)| vm.intern(&name.to_lowercase())))
}

#[method(TracePoint, "lineno")]
fn lineno(vm: &mut Vm) -> Result<i32> {
    Ok(current(vm, Events::all())?.line)
}

#[method(TracePoint, "path")]
fn path(vm: &mut Vm) -> Result<Option<Str>> {
    Ok(current(vm, Events::all())?.frame.map(|frame| vm.name_string(frame.code.unit.file)))
}

#[method(TracePoint, "method_id")]
fn method_id(vm: &mut Vm) -> Result<Option<Name>> {
    Ok(current_method(vm)?.map(|method| method.original_name))
}

#[method(TracePoint, "callee_id")]
fn callee_id(vm: &mut Vm) -> Result<Option<Name>> {
    Ok(current_method(vm)?.map(|method| method.name))
}

#[method(TracePoint, "defined_class")]
fn defined_class(vm: &mut Vm) -> Result<Option<Module>> {
    Ok(current_method(vm)?.map(|method| method.origin))
}

#[method(TracePoint, "self")]
fn receiver(vm: &mut Vm) -> Result<Value> {
    let Event { callee, frame, .. } = current(vm, Events::all())?;
    Ok(callee.map(|(this, _)| this).or_else(|| frame.map(|frame| frame.env(vm).this())).unwrap_or(vm.thread()))
}

#[method(TracePoint, "binding")]
fn binding(vm: &mut Vm) -> Result<Option<binding::Binding>> {
    let Event { callee, frame, line, .. } = current(vm, Events::all())?;
    Ok(frame.filter(|_| callee.is_none()).map(|frame| {
        let env = frame.env(vm);
        binding::new(vm, env, frame.code.unit.file, line)
    }))
}

#[method(TracePoint, "parameters")]
fn parameters(vm: &mut Vm) -> Result<Array> {
    let parameters = match current(vm, Events::CALLS | Events::RETURNS)? {
        Event { callee: None, frame: Some(frame), .. } => {
            Parameters::of_code(frame.code, !frame.code.unit.is_nested() || frame.env(vm).is_lambda())
        }
        Event { callee, .. } => Parameters::of_arity(callee.map_or(0, |(_, method)| method.arity())),
    };
    Ok(parameters.to_array(vm))
}

#[method(TracePoint, "return_value")]
fn return_value(vm: &mut Vm) -> Result<Value> {
    Ok(current(vm, Events::RETURNS)?.value)
}

#[method(TracePoint, "raised_exception")]
fn raised_exception(vm: &mut Vm) -> Result<Value> {
    Ok(current(vm, Events::RAISE | Events::RESCUE)?.value)
}

#[method(TracePoint, "eval_script")]
fn eval_script(vm: &mut Vm) -> Result<Value> {
    let compiled = current(vm, Events::SCRIPT_COMPILED)?.value;
    Ok(vm.convert::<Array>(compiled)?.at(0))
}

#[method(TracePoint, "instruction_sequence")]
fn instruction_sequence(vm: &mut Vm) -> Result<Value> {
    let compiled = current(vm, Events::SCRIPT_COMPILED)?.value;
    let code = vm.convert::<Array>(compiled)?.at(1);
    Ok(code.cast::<Code>().map(|code| ruby_vm::sequence(vm, code.unit.clone())).into())
}
