//! `refine` and `using`. A lexical scope lists its active refinements, and method search consults it.

use super::mixins::as_mixin;
use crate::identifier::list;
use crate::object::field_or_init;
use alloc::{format, vec::Vec};
use balas_bytecode::UnitKind;
use balas_vm::exec::walk::RubyFrame;
use balas_vm::*;

/// `lexical`, with `refinements` active too.
fn activate(vm: &mut Vm, lexical: Lexical, refinements: impl IntoIterator<Item = Module>) -> Lexical {
    let mut data = lexical.get().clone();
    for refinement in refinements {
        if !data.refinements.contains(&refinement) {
            data.refinements.push(refinement);
        }
    }
    Gc::hidden(vm, data)
}

#[method(Module, "refine", private)]
fn refine(vm: &mut Vm, this: Module, target: Value, block: Block) -> Result<Module> {
    let block = block.ok_or_else(|| vm.error(Builtin::ArgumentError, "no block given"))?;
    let closure = block.closure().filter(|_| crate::proc::is_literal_block(vm));
    let (code, env) =
        closure.ok_or_else(|| vm.error(Builtin::ArgumentError, "can't pass a Proc as a block to Module#refine"))?;
    let refined: Module = target.cast().ok_or_else(|| vm.wrong_type(target, "Class or Module"))?;

    // The scopes of this module's `refine` blocks. Each sees the others' refinements, even later ones.
    let field = vm.intern("refine_scopes");
    let scopes = field_or_init(vm, this.into(), field, Array::new);
    let existing = this.refinements.iter().copied().find(|refinement| refinement.refined() == Some(refined));
    let refinement = existing.unwrap_or_else(|| {
        let class = vm.class(Builtin::Refinement);
        let refinement = vm.new_module(class);
        refinement.edit(vm).kind = ModuleKind::Refinement { refined, holder: this };
        this.edit(vm).refinements.push(refinement);
        scopes.iter().filter_map(Value::cast::<Lexical>).for_each(|scope| scope.edit(vm).refinements.push(refinement));
        refinement
    });

    let lexical = activate(vm, code.lexical, this.refinements.clone());
    scopes.push(vm, lexical);
    let code = Code::create(vm, code.unit.clone(), lexical, code.parent);
    let block = Proc::new(vm, ProcBody::Ruby(code, env), false);
    vm.call_proc_as(block, refinement.into(), Definee::Module(refinement), Args::NONE, None)?;
    Ok(refinement)
}

fn use_in(vm: &mut Vm, caller: RubyFrame, module: Value) -> Result<()> {
    let module = as_mixin(vm, module)?;
    if module.refined().is_some() {
        return Err(vm.error(Builtin::ArgumentError, "refinement module is not allowed"));
    }
    let holders: Vec<Module> = module.ancestors().collect();
    let lexical = activate(vm, caller.code.lexical, holders.iter().rev().flat_map(|holder| holder.refinements.clone()));
    caller.code.set_lexical(vm, lexical);
    Ok(())
}

#[method(Module, "using", private, reads_caller)]
fn using(vm: &mut Vm, this: Value, module: Value, block: Block) -> Result<Value> {
    let message = match vm.caller() {
        Some(caller) if caller.code.unit.kind == UnitKind::Method => "Module#using is not permitted in methods",
        Some(_) if block.is_some() => "Module#using is not permitted in blocks",
        Some(caller) if caller.env(vm).this() == this => return use_in(vm, caller, module).map(|()| this),
        _ => "Module#using is not called on self",
    };
    Err(vm.error(Builtin::RuntimeError, message))
}

#[method(Main, "using", private, reads_caller)]
fn using_at_top(vm: &mut Vm, this: Value, module: Value) -> Result<Value> {
    let is_top = |caller: &RubyFrame| {
        matches!(caller.code.unit.kind, UnitKind::Main | UnitKind::File | UnitKind::Eval)
            && caller.context.method.is_none()
    };
    let caller = vm.caller().filter(is_top);
    let caller = caller.ok_or_else(|| vm.error(Builtin::RuntimeError, "main.using is permitted only at toplevel"))?;
    use_in(vm, caller, module).map(|()| this)
}

#[method(Module, "refinements")]
fn refinements(vm: &mut Vm, this: Module) -> Array {
    list(vm, this.refinements.clone())
}

#[method(Module, "used_refinements", singleton, reads_caller)]
fn used_refinements(vm: &mut Vm) -> Array {
    let lexical = vm.caller().map_or(vm.top_level(), |caller| caller.code.lexical);
    list(vm, lexical.refinements.iter().rev().copied())
}

#[method(Module, "used_modules", singleton, reads_caller)]
fn used_modules(vm: &mut Vm) -> Array {
    let mut seen = Set::default();
    let holders = used_refinements(vm).iter().filter_map(|refinement| match refinement.cast::<Module>()?.kind {
        ModuleKind::Refinement { holder, .. } => seen.insert(holder).then_some(holder),
        _ => None,
    });
    list(vm, holders)
}

#[method(Refinement, "target")]
fn target(this: Module) -> Option<Module> {
    this.refined()
}

/// Copies methods so that they see the refinements that the caller does.
#[method(Refinement, "import_methods", private, reads_caller)]
fn import_methods(vm: &mut Vm, this: Module, modules: Rest) -> Result<Module> {
    for &module in &*modules {
        let module = as_mixin(vm, module)?;
        if module.chain().len() > 1 {
            let name = vm.module_name(module);
            vm.warn(format!("{name} has ancestors, but Refinement#import_methods doesn't import their methods"))?;
        }
    }
    let active = vm.caller().map(|caller| caller.code.lexical.refinements.clone()).unwrap_or_default();
    for module in modules.iter().filter_map(|module| module.cast::<Module>()) {
        for name in module.method_names() {
            let Some(method) = vm.own_method(module, name) else { continue };
            let (Body::Ruby(code), false) = (method.body, method.is_core) else {
                let label = format!("{}#{}", vm.module_name(module), vm.name_text(name));
                let message = format!("Can't import method which is not defined with Ruby code: {label}");
                return Err(vm.error(Builtin::ArgumentError, message));
            };
            let lexical = activate(vm, code.lexical, active.iter().copied());
            let body = Body::Ruby(Code::create(vm, code.unit.clone(), lexical, None));
            vm.define_method(MethodData::new(this, name, body, method.visibility))?;
        }
    }
    Ok(this)
}
