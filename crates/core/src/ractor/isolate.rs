//! Cutting a block off from the variables around it.

use super::is_shareable;
use alloc::{format, vec::Vec};
use balas_bytecode::{Insn, Reg, Unit};
use balas_vm::*;

/// What a block, with the blocks inside it, uses of its surroundings.
#[derive(Default)]
struct Uses {
    variables: Vec<Variable>,
    yields: bool,
}

#[derive(Clone, Copy)]
struct Variable {
    /// How many environments out it is.
    depth: usize,
    local: Reg,
    is_assigned: bool,
}

impl Uses {
    fn of(unit: &Unit) -> Uses {
        let (mut uses, mut pending) = (Uses::default(), alloc::vec![(unit, 1)]);
        while let Some((unit, nesting)) = pending.pop() {
            for insn in unit.insns.iter() {
                match *insn {
                    Insn::GetOuter { depth, local, .. } | Insn::SetOuter { depth, local, .. } if depth >= nesting => {
                        let is_assigned = matches!(insn, Insn::SetOuter { .. });
                        uses.variables.push(Variable { depth: (depth - nesting).into(), local, is_assigned });
                    }
                    Insn::Yield { .. } => uses.yields = true,
                    _ => {}
                }
            }
            pending.extend(unit.children.iter().filter(|child| child.is_nested()).map(|child| (&**child, nesting + 1)));
        }
        uses
    }
}

fn name_of<'a>(vm: &Vm, env: Env, depth: usize, local: Reg) -> alloc::borrow::Cow<'a, str> {
    vm.name_text(env.chain().nth(depth).map_or(Name::EMPTY, |env| env.code().unit.locals[local.index() - 1]))
}

/// Refuses a block that yields, assigns to outer variables, or reads them unless `may_read`.
fn check(vm: &mut Vm, code: Code, env: Env, may_read: bool) -> Result<Uses> {
    let uses = Uses::of(&code.unit);
    let mut names = Vec::new();
    for &Variable { depth, local, .. } in uses.variables.iter().filter(|variable| variable.is_assigned || !may_read) {
        names.extend(Some(name_of(vm, env, depth, local)).filter(|name| !names.contains(name)));
    }
    let aim = if may_read { "make a Proc shareable" } else { "isolate a Proc" };
    let reason = match (names.is_empty(), uses.yields) {
        (true, false) => return Ok(uses),
        (true, true) => "uses 'yield'".into(),
        (false, yields) => {
            format!("accesses outer variables ({}){}", names.join(", "), if yields { " and uses 'yield'" } else { "" })
        }
    };
    Err(vm.error(Builtin::ArgumentError, format!("can not {aim} because it {reason}.")))
}

/// Environments like those of `env`, with `this` for self and nothing else but the variables that the block reads.
fn detach(vm: &mut Vm, env: Env, uses: &Uses, this: Value) -> Result<Env> {
    let mut copy = None;
    for (depth, original) in env.chain().enumerate().collect::<Vec<_>>().into_iter().rev() {
        let fresh = *copy.insert(Env::new(vm, original.code(), this, original.context(), copy, None));
        for &Variable { local, .. } in uses.variables.iter().filter(|variable| variable.depth == depth) {
            let value = original.get(local);
            if !is_shareable(vm, value)? {
                let (shown, name) = (vm.inspect_safely(value), name_of(vm, env, depth, local));
                let reason = format!("it can refer unshareable object {shown} from variable '{name}'");
                return Err(
                    vm.error("Ractor::IsolationError", format!("cannot make a shareable Proc because {reason}"))
                );
            }
            fresh.set(vm, local, value);
        }
    }
    Ok(copy.unwrap_or(env))
}

/// A twin of `block` whose self is `receiver`, and that sees the outer variables as they are now, if `may_read`.
#[primitive]
fn isolate_block(vm: &mut Vm, block: Proc, receiver: Value, may_read: bool, lambda: bool) -> Result<Proc> {
    let Some((code, env)) = block.closure() else { return Ok(block) };
    let uses = check(vm, code, env, may_read)?;
    let env = detach(vm, env, &uses, receiver)?;
    Ok(Proc::new(vm, ProcBody::Ruby(code, env), lambda || block.is_lambda()))
}

pub fn share_in_place(vm: &mut Vm, proc: Proc) -> Result<()> {
    let receiver = match proc.body() {
        ProcBody::Ruby(_, env) => env.this(),
        ProcBody::Method(bound) => bound.receiver,
        _ => Value::NIL,
    };
    if !is_shareable(vm, receiver)? {
        let message = format!("Proc's self is not shareable: {}", vm.inspect_safely(proc.into()));
        return Err(vm.error("Ractor::IsolationError", message));
    }
    if let Some((code, env)) = proc.closure() {
        let uses = check(vm, code, env, true)?;
        let env = detach(vm, env, &uses, receiver)?;
        proc.move_into(vm, env);
    }
    Ok(())
}
