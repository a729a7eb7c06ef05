//! Backtraces as programs see them: `caller`, `Exception#backtrace` and Thread::Backtrace::Location.

use alloc::{format, string::String};
use balas_bytecode::Insn;
use balas_vm::exec::backtrace::{Backtrace, Location};
use balas_vm::interp::operators::Operator;
use balas_vm::*;

struct Place(Location);

impl Record for Place {
    const NAME: &'static str = "Thread::Backtrace::Location";

    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
    }
}

/// For a debugger: the location, `self`, binding, bytecode and class of each frame of the program's own code.
#[primitive(reads_caller)]
fn inspected_frames(vm: &mut Vm) -> Array {
    let (frames, class) = (Array::new(vm), vm.class(Place::NAME));
    for frame in vm.frames().ruby().filter(|frame| !frame.code.unit.is_core()) {
        let (code, method, env) = (frame.code, frame.context.method, frame.env(vm));
        let location =
            Gc::new(vm, class, Place(Location { place: Some((code, frame.pc as u32)), method, is_core: false }));
        let binding = crate::binding::new(vm, env, code.unit.file, frame.line());
        let sequence = crate::ruby_vm::sequence(vm, code.unit.clone());
        let owner = method.map(|method| method.origin);
        let facts =
            Array::from_slice(vm, &[location.into(), env.this(), binding.into(), sequence.into(), owner.into()]);
        frames.push(vm, facts);
    }
    frames
}

/// What the location's instruction is about, `:call`, `:constant` or `:definition`, and the name that it uses. Then
/// how many on its line are about the same, before it and in all.
#[primitive]
fn location_subject(vm: &mut Vm, location: Gc<Place>) -> Option<Array> {
    let (code, pc) = location.0.place?;
    let (unit, pc) = (&code.unit, pc as usize);
    let subject = |pc| match unit.insns.get(pc) {
        // Arguments are refused before the first instruction.
        None => Some(("definition", unit.name)),
        Some(Insn::Call { site, .. }) => Some(("call", unit.sites[site.index()].name)),
        Some(Insn::GetConstant { name, .. } | Insn::GetScoped { name, .. }) => Some(("constant", *name)),
        Some(&other) => Some(("call", Operator::of(other)?.0.name())),
    };
    let (kind, name) = subject(pc)?;
    let is_alike =
        |&other: &usize| other != pc && subject(other) == Some((kind, name)) && unit.line(other) == unit.line(pc);
    let [before, others] =
        [pc, unit.insns.len()].map(|end| (0..end.min(unit.insns.len())).filter(is_alike).count() as i64);
    let facts = [vm.intern(kind).into(), name.into(), vm.int(before), vm.int(others + 1)];
    Some(Array::from_slice(vm, &facts))
}

/// How each entry of a backtrace is shown.
#[derive(Clone, Copy)]
pub enum Form {
    Strings,
    Locations,
}

fn render(vm: &mut Vm, backtrace: Gc<Backtrace>, form: Form) -> Result<Array> {
    let (entries, class) = (Array::with_capacity(vm, backtrace.0.len()), vm.class(Place::NAME));
    for &location in &backtrace.get().0 {
        let entry: Value = match form {
            Form::Strings => Str::utf8(vm, &location.render(vm)).into(),
            Form::Locations => Gc::new(vm, class, Place(location)).into(),
        };
        entries.push(vm, entry);
        vm.check_halt()?;
    }
    // The locations are outside the heap, so reading them does not keep their owner alive.
    core::hint::black_box(backtrace);
    Ok(entries)
}

/// The part of a stack's backtrace that `(start, length)` or `(range)` selects, after `hidden` frames.
pub fn select(
    vm: &mut Vm,
    stack: Stack,
    hidden: usize,
    start: Value,
    length: Option<Value>,
    form: Form,
) -> Result<Value> {
    let length = length.and_then(Value::non_nil);
    if length.is_none() && vm.range_parts(start).is_some() {
        let whole = vm.backtrace_of(stack, hidden, usize::MAX);
        let whole = render(vm, whole, form)?;
        return vm.call(whole.into(), Name::INDEX, &[start]);
    }
    let mut count = |value: Value, what: &str| {
        let count: i64 = vm.convert(value)?;
        usize::try_from(count).map_err(|_| vm.error(Builtin::ArgumentError, format!("negative {what} ({count})")))
    };
    let (skip, limit) = (count(start, "level")?, length.map_or(Ok(usize::MAX), |length| count(length, "size"))?);
    let selected = vm.backtrace_of(stack, hidden.saturating_add(skip), limit);
    if selected.0.is_empty() && vm.backtrace_of(stack, hidden, skip).0.len() < skip {
        return Ok(Value::NIL);
    }
    Ok(render(vm, selected, form)?.into())
}

#[method(Kernel, "caller", module_function)]
fn caller(vm: &mut Vm, start: Option<Value>, length: Option<Value>) -> Result<Value> {
    select(vm, vm.stack(), 1, start.unwrap_or(Value::small(1)), length, Form::Strings)
}

#[method(Kernel, "caller_locations", module_function)]
fn caller_locations(vm: &mut Vm, start: Option<Value>, length: Option<Value>) -> Result<Value> {
    select(vm, vm.stack(), 1, start.unwrap_or(Value::small(1)), length, Form::Locations)
}

fn captured(vm: &Vm, exception: Value) -> Option<Gc<Backtrace>> {
    vm.field(exception, Name::LOCATIONS)?.cast()
}

/// Renders an exception's backtrace once, so that a change to the Array lasts.
fn rendered(vm: &mut Vm, exception: Value, field: Name, form: Form) -> Result<Option<Value>> {
    let known = vm.field(exception, field).and_then(Value::non_nil);
    let Some(backtrace) = captured(vm, exception).filter(|_| known.is_none()) else { return Ok(known) };
    let entries = render(vm, backtrace, form)?.into();
    vm.init_field(exception, field, entries);
    Ok(Some(entries))
}

#[method(Exception, "backtrace")]
fn backtrace(vm: &mut Vm, this: Value) -> Result<Option<Value>> {
    rendered(vm, this, Name::BACKTRACE, Form::Strings)
}

#[method(Exception, "backtrace_locations")]
fn backtrace_locations(vm: &mut Vm, this: Value) -> Result<Option<Value>> {
    let field = vm.intern("backtrace_locations");
    rendered(vm, this, field, Form::Locations)
}

#[method(Exception, "set_backtrace")]
fn set_backtrace(vm: &mut Vm, this: Value, given: Value) -> Result<Value> {
    vm.check_frozen(this)?;
    let entries = given.cast::<Array>().unwrap_or_else(|| Array::from_slice(vm, &[given]));
    let places: Option<_> = entries.iter().map(|entry| Some(entry.cast::<Gc<Place>>()?.0)).collect();
    let strings = if given.is_nil() {
        // With no backtrace, the next `raise` captures one. The locations stay as they were.
        backtrace_locations(vm, this)?;
        vm.init_field(this, Name::LOCATIONS, Value::NIL);
        Value::NIL
    } else if entries.iter().all(Value::is::<Str>) {
        entries.into()
    } else if let Some(places) = places.filter(|_| given.is::<Array>()) {
        let (backtrace, field) = (Gc::hidden(vm, Backtrace(places)), vm.intern("backtrace_locations"));
        vm.init_field(this, Name::LOCATIONS, backtrace.into());
        vm.init_field(this, field, Value::NIL);
        vm.init_field(this, Name::BACKTRACE, Value::NIL);
        return Ok(given);
    } else {
        let message = "backtrace must be an Array of String or an Array of Thread::Backtrace::Location";
        return Err(vm.error(Builtin::TypeError, message));
    };
    vm.init_field(this, Name::BACKTRACE, strings);
    Ok(strings)
}

#[method(Thread::Backtrace::Location, "<allocate>", singleton)]
fn allocate(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::TypeError, "allocator undefined for Thread::Backtrace::Location")
}

#[method(Thread::Backtrace::Location, "path")]
fn path(vm: &mut Vm, this: Gc<Place>) -> Option<Str> {
    this.0.file().map(|file| vm.name_string(file))
}

#[method(Thread::Backtrace::Location, "absolute_path")]
fn absolute_path(this: Gc<Place>) -> Option<Str> {
    let (code, _) = this.0.place?;
    let is_eval = core::iter::successors(Some(code), |code| code.parent)
        .any(|code| code.unit.kind == balas_bytecode::UnitKind::Eval);
    code.lexical.real_path.filter(|_| !is_eval)
}

#[method(Thread::Backtrace::Location, "lineno")]
fn lineno(this: Gc<Place>) -> i32 {
    this.0.line()
}

#[method(Thread::Backtrace::Location, "label")]
fn label(vm: &mut Vm, this: Gc<Place>) -> String {
    this.0.label(vm)
}

#[method(Thread::Backtrace::Location, "base_label")]
fn base_label(vm: &mut Vm, this: Gc<Place>) -> String {
    this.0.base_label(vm)
}

#[method(Thread::Backtrace::Location, "to_s")]
fn to_s(vm: &mut Vm, this: Gc<Place>) -> String {
    this.0.render(vm)
}

/// Where a report says that an exception with no backtrace is from.
#[primitive]
fn report_origin(vm: &mut Vm) -> String {
    let place = vm
        .caller()
        .map(|caller| format!("{}:{}:in 'full_message'", vm.name_text(caller.code.unit.file), caller.line()));
    let mut program = || vm.global("$0").read(vm).map_err(|unwind| vm.catch(unwind)).ok()?.cast::<Str>();
    place.or_else(|| Some(program()?.lossy().into())).unwrap_or_else(|| "balas".into())
}

/// The local variables in scope at the innermost place in an exception's backtrace.
#[primitive]
fn locals_where_raised(vm: &mut Vm, this: Value) -> Array {
    let backtrace = vm.field(this, Name::LOCATIONS).and_then(Value::cast::<Gc<Backtrace>>);
    let code = backtrace.and_then(|backtrace| Some(backtrace.0.first()?.place?.0));
    let scopes = core::iter::successors(code, |code| code.parent);
    let is_named = |&name: &Name| vm.symbols.text(name).first().is_some_and(|first| !b"*&.".contains(first));
    let names: alloc::vec::Vec<_> =
        scopes.flat_map(|code| code.get().unit.locals.iter().copied()).filter(is_named).collect();
    crate::identifier::list(vm, names)
}
