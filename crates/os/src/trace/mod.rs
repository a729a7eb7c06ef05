//! TracePoint: which blocks hear of which of the VM's events.

mod coverage;
mod event;

use balas_bytecode::{Unit, UnitKind};
use balas_core::{AnyMethod, ruby_vm};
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
