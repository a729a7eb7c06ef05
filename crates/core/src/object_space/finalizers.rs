//! Code that runs after an object has been collected, or when the program ends.

use super::object_id;
use alloc::{format, vec::Vec};
use balas_vm::*;

#[derive(Default)]
struct Finalizers {
    /// For each object, which this does not keep alive, its id and what to call with that.
    waiting: Map<Value, (i64, Array)>,
    due: Vec<(i64, Array)>,
}

impl Record for Finalizers {
    const NAME: &'static str = "finalizers";
    const WEAK: bool = true;

    fn trace(&self, marker: &mut Marker) {
        marker.count(self.waiting.len() * super::ENTRY_BYTES);
        self.waiting.values().chain(&self.due).for_each(|&(_, callables)| marker.mark(callables));
    }

    fn prune(&mut self, live: &Liveness) {
        self.due.extend(self.waiting.extract_if(|&object, _| !live.is_live(object)).map(|(_, entry)| entry));
    }
}

fn register(vm: &mut Vm, object: Value, callables: Array) {
    let id = object_id(vm, object);
    vm.heap.tenure(object);
    vm.state::<Finalizers>().edit(vm).waiting.insert(object, (id, callables));
}

fn registered(vm: &mut Vm, object: Value) -> Option<Array> {
    vm.state::<Finalizers>().waiting.get(&object).map(|&(_, callables)| callables)
}

/// Gives a copy the finalizers of its original.
pub fn copy(vm: &mut Vm, original: Value, copy: Value) {
    if let Some(callables) = vm.after_collection.and_then(|_| registered(vm, original)) {
        let callables = Array::from_slice(vm, callables.as_slice());
        register(vm, copy, callables);
    }
}

#[method(ObjectSpace, "define_finalizer", module_function)]
fn define_finalizer(vm: &mut Vm, object: Value, callable: Option<Value>, block: Block) -> Result<(u8, Value)> {
    if !object.is_heap() {
        return Err(
            vm.error(Builtin::ArgumentError, format!("cannot define finalizer for {}", vm.class_name_of(object)))
        );
    }
    vm.check_frozen(object)?;
    let callable = callable.map_or_else(|| crate::proc::required(vm, block).map(Value::from), Ok)?;
    if !vm.respond_to(callable, Name::CALL, true)? {
        let message = format!("wrong type argument {} (should be callable)", vm.class_name_of(callable));
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    let receiver = callable.cast::<Proc>().and_then(Proc::env).map(Env::this);
    if receiver.or(callable.cast::<Gc<BoundMethod>>().map(|bound| bound.receiver)).unwrap_or(callable) == object {
        vm.warn("finalizer references object to be finalized")?;
    }
    vm.after_collection = Some(run_pending);
    let callables = registered(vm, object).unwrap_or_else(|| Array::new(vm));
    for known in callables.iter() {
        if vm.equal(known, callable)? {
            return Ok((0, known));
        }
    }
    callables.push(vm, callable);
    register(vm, object, callables);
    Ok((0, callable))
}

#[method(ObjectSpace, "undefine_finalizer", module_function)]
fn undefine_finalizer(vm: &mut Vm, object: Value) -> Result<Value> {
    vm.check_frozen(object)?;
    vm.state::<Finalizers>().edit(vm).waiting.remove(&object);
    Ok(object)
}

/// Runs the finalizers of the objects collected so far. What they raise is at most a warning.
pub fn run_pending(vm: &mut Vm) -> Result<()> {
    while let Some((id, callables)) = vm.state::<Finalizers>().edit(vm).due.pop() {
        for callable in callables.iter() {
            let result = vm.call(callable, Name::CALL, &[Value::small(id)]);
            if let (Err(error), Some(_)) = (vm.rescue(result, Builtin::Exception)?, vm.warnings.verbose) {
                let (callable, report) = (vm.inspect_safely(callable), vm.call(error, "full_message", &[])?);
                let report = vm.to_s(report)?.lossy();
                vm.warn(format!("Exception in finalizer {callable}\n{}", report.trim_end()))?;
            }
        }
    }
    Ok(())
}

/// Runs every finalizer, as the program ends.
pub fn run_all(vm: &mut Vm) -> Result<()> {
    loop {
        let Finalizers { waiting, due } = vm.state::<Finalizers>().edit(vm);
        due.extend(waiting.drain().map(|(_, entry)| entry));
        if due.is_empty() {
            return Ok(());
        }
        run_pending(vm)?;
    }
}
