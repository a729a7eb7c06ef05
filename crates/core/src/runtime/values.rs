//! The parts of literals, splats and `rescue` clauses that need more than an instruction.

use balas_vm::*;

#[method(Runtime, "symbol", singleton, leaf)]
fn symbol(name: Name) -> Name {
    name
}

/// `**value` in a call.
#[method(Runtime, "keyword_splat", singleton, leaf)]
fn keyword_splat(hash: Nilable<Hash>) -> Option<Hash> {
    hash.0
}

/// `**more` in a literal that is being built.
#[method(Runtime, "merge_hash", singleton)]
fn merge_hash(vm: &mut Vm, hash: Hash, more: Nilable<Hash>) -> Result<()> {
    match more.0 {
        Some(more) if hash.is_empty() && !more.is_by_identity() => hash.replace(vm, more),
        more => more.into_iter().flat_map(Hash::iter).try_for_each(|(key, value)| hash.insert(vm, key, value))?,
    }
    Ok(())
}

#[method(Runtime, "check_rescuable", singleton, leaf)]
fn check_rescuable(vm: &mut Vm, class: Value) -> Result<()> {
    if class.is::<Module>() {
        return Ok(());
    }
    Err(vm.error(Builtin::TypeError, "class or module required for rescue clause"))
}

/// `rescue *classes`.
#[method(Runtime, "any_rescues?", singleton)]
fn any_rescues(vm: &mut Vm, classes: Array, exception: Value) -> Result<bool> {
    for class in classes.iter() {
        check_rescuable(vm, class)?;
        if vm.call(class, Name::CASE_EQ, &[exception])?.is_truthy() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `when *patterns`.
#[method(Runtime, "any_match?", singleton)]
fn any_match(vm: &mut Vm, patterns: Array, subject: Value) -> Result<bool> {
    for pattern in patterns.iter() {
        if vm.call(pattern, Name::CASE_EQ, &[subject])?.is_truthy() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `when *conditions` in a `case` with no subject.
#[method(Runtime, "any_truthy?", singleton, leaf)]
fn any_truthy(conditions: Array) -> bool {
    conditions.iter().any(Value::is_truthy)
}

#[method(Runtime, "warn_of_ignored_return", singleton)]
fn warn_of_ignored_return(vm: &mut Vm) -> Result<()> {
    vm.warn("argument of top-level return is ignored")
}

#[method(Runtime, "located_literal", singleton, reads_caller)]
fn located_literal(vm: &mut Vm, text: Str, frozen: bool) -> Str {
    if let Some(caller) = vm.caller() {
        let place = alloc::format!("{}:{}", vm.name_text(caller.code.unit.file), caller.line());
        let (name, place) = (vm.intern("created_at"), Str::utf8(vm, &place));
        vm.init_field(text.into(), name, place.into());
    }
    if frozen {
        vm.freeze(text);
    }
    text
}
