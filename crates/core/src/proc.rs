//! Proc, `proc` and `lambda`. Calling one is the VM's business.

use crate::binding::{self, Binding};
use crate::kernel::copy;
use crate::method;
use crate::parameters::Parameters;
use alloc::format;
use balas_bytecode::{KeywordRest, SiteBlock};
use balas_vm::module::method::arity_of;
use balas_vm::*;

#[method(Kernel, "proc", module_function)]
pub fn required(vm: &mut Vm, block: Block) -> Result<Proc> {
    block.ok_or_else(|| vm.error(Builtin::ArgumentError, "tried to create Proc object without a block"))
}

/// Whether the block that the running method was given is written at the call.
pub fn is_literal_block(vm: &Vm) -> bool {
    let site = vm.frames().ruby().next().and_then(|frame| frame.site());
    site.is_some_and(|site| matches!(site.block, SiteBlock::Literal(_)))
}

#[method(Kernel, "lambda", module_function, reads_caller)]
fn lambda(vm: &mut Vm, block: Block) -> Result<Proc> {
    match required(vm, block)? {
        block if block.is_lambda() => Ok(block),
        block if is_literal_block(vm) => Ok(Proc::new(vm, block.body(), true)),
        _ => Err(vm.error(Builtin::ArgumentError, "the lambda method requires a literal block")),
    }
}

fn twin(vm: &mut Vm, proc: Proc, class: Module) -> Value {
    let twin = Proc::new(vm, proc.body(), proc.is_lambda()).into();
    vm.set_class(twin, class);
    twin
}

#[method(Proc, "new", singleton)]
fn new(vm: &mut Vm, this: Module, arguments: Rest, block: Block) -> Result<Value> {
    let given = required(vm, block)?;
    let proc = if vm.class_of(given.into()) == this { given.into() } else { twin(vm, given, this) };
    vm.call_with(proc, Name::INITIALIZE, arguments.args(), block).map(|_| proc)
}

#[method(Proc, "dup")]
fn dup(vm: &mut Vm, this: Proc) -> Result<Value> {
    let twin = twin(vm, this, vm.class_of(this.into()));
    copy::finish_dup(vm, this.into(), twin)
}

#[method(Proc, "clone")]
fn clone(vm: &mut Vm, this: Proc) -> Result<Value> {
    let twin = twin(vm, this, vm.class_of(this.into()));
    copy::finish_clone(vm, this.into(), twin, None)
}

#[method(Proc, "lambda?", leaf)]
fn is_lambda(this: Proc) -> bool {
    this.is_lambda()
}

/// The proc's code, unless that is the core library's, which passes for native.
fn own_code(proc: Proc) -> Option<Code> {
    proc.code().filter(|code| !code.unit.is_core())
}

#[method(Proc, "arity", leaf)]
pub fn arity(this: Proc) -> i32 {
    match this.body() {
        ProcBody::Ruby(code, env) if code.unit.flags.contains(balas_bytecode::UnitFlags::RELAYS) => {
            env.block().map_or(-1, arity)
        }
        ProcBody::Ruby(code, _) => {
            code.unit.declared_arity.map_or_else(|| arity_of(&code.unit.params, this.is_lambda()), i32::from)
        }
        ProcBody::Symbol(_) => -2,
        ProcBody::Method(bound) => method::arity_of(bound.method),
        ProcBody::Function(_) => -1,
    }
}

pub fn parameters_of(proc: Proc, strict: bool) -> Parameters {
    match (proc.body(), own_code(proc)) {
        (ProcBody::Method(bound), _) => method::parameters_of(bound.method),
        (_, Some(code)) => Parameters::of_code(code, strict),
        (_, None) => Parameters::of_arity(arity(proc)),
    }
}

#[method(Proc, "parameters")]
fn parameters(vm: &mut Vm, this: Proc, keywords: Keywords) -> Result<Array> {
    let strict = keywords.take(vm, "lambda")?.and_then(Value::non_nil).map_or(this.is_lambda(), Value::is_truthy);
    keywords.finish(vm)?;
    Ok(parameters_of(this, strict).to_array(vm))
}

pub fn location_of(proc: Proc) -> Option<(Name, i32)> {
    match proc.body() {
        ProcBody::Method(bound) => method::location_of(bound.method),
        _ => own_code(proc).map(|code| (code.unit.file, code.unit.first_line)),
    }
}

#[method(Proc, "source_location")]
fn source_location(vm: &mut Vm, this: Proc) -> Option<(Str, i32)> {
    location_of(this).map(|(file, line)| (vm.name_string(file), line))
}

#[method(Proc, "binding")]
fn binding(vm: &mut Vm, this: Proc) -> Result<Binding> {
    let env = match this.body() {
        ProcBody::Method(bound) => bound.method.code().zip(bound.method.context).map(|(code, context)| {
            let empty = alloc::rc::Rc::new(balas_bytecode::Unit::empty(balas_bytecode::UnitKind::Method));
            let code = Code::create(vm, empty, code.lexical, None);
            Env::new(vm, code, bound.receiver, context, None, None)
        }),
        _ => this.env(),
    };
    match env.zip(location_of(this)) {
        Some((env, (file, line))) => Ok(binding::new(vm, env, file, line)),
        None => Err(vm.error(Builtin::ArgumentError, "Can't create Binding from C level Proc")),
    }
}

/// What makes two procs the same.
fn identity(proc: Proc) -> [Value; 2] {
    match proc.body() {
        ProcBody::Ruby(code, env) => [code.into(), env.into()],
        ProcBody::Symbol(name) => [name.into(), Value::NIL],
        ProcBody::Method(bound) => [bound.into(), Value::NIL],
        ProcBody::Function(function) => [function.into(), Value::NIL],
    }
}

#[method(Proc, "==" | "eql?", leaf)]
fn equals(vm: &mut Vm, this: Proc, other: Value) -> bool {
    let same = |other: Proc| identity(this) == identity(other) && this.is_lambda() == other.is_lambda();
    vm.class_of(this.into()) == vm.class_of(other) && other.cast().is_some_and(same)
}

#[method(Proc, "hash", leaf)]
fn hash(vm: &mut Vm, this: Proc) -> u64 {
    identity(this).iter().fold(0, |hash, part| vm.hash_word(hash ^ part.bits())) >> 2
}

#[method(Proc, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Proc) -> Result<Str> {
    let place = match (this.body(), location_of(this)) {
        (ProcBody::Symbol(name), _) => format!("(&{})", vm.inspect(name.into())?.lossy()),
        (_, location) => location.map(|(file, line)| format!(" {}:{line}", vm.name_text(file))).unwrap_or_default(),
    };
    let lambda = if this.is_lambda() { " (lambda)" } else { "" };
    let text = format!("#<{}:{:#018x}{place}{lambda}>", vm.class_name_of(this.into()), Value::from(this).bits());
    Ok(Str::new(vm, text.as_bytes(), Encoding::BINARY))
}

/// Makes code pass the keywords it is given on through its splat, if its parameters allow that.
pub fn flag_keywords(vm: &mut Vm, code: Code) -> bool {
    let params = &code.unit.params;
    let allowed =
        params.rest && params.post == 0 && params.keywords.is_empty() && params.keyword_rest == KeywordRest::Absent;
    code.ruby2_keywords.set(allowed);
    vm.invalidate(tier::Dependency::Keywords(code));
    allowed
}

#[method(Proc, "ruby2_keywords")]
fn ruby2_keywords(vm: &mut Vm, this: Proc) -> Result<Proc> {
    vm.check_frozen(this)?;
    let reason = match (own_code(this), this.body()) {
        (Some(code), _) if flag_keywords(vm, code) => return Ok(this),
        (Some(_), _) => "proc accepts keywords or post arguments or proc does not accept argument splat",
        (None, ProcBody::Method(_)) => "proc created from method",
        (None, _) => "proc not defined in Ruby",
    };
    vm.warn(format!("Skipping set of ruby2_keywords flag for proc ({reason})")).map(|()| this)
}

/// The fewest and the most positional arguments that a lambda takes.
#[primitive]
fn argument_limits(this: Proc) -> (i32, Option<usize>) {
    let (arity, code) = match this.body() {
        ProcBody::Method(bound) => (arity(this), bound.method.code()),
        _ => (arity(this), this.code()),
    };
    let most = code.map_or(usize::try_from(arity).ok(), |code| {
        code.unit.params.max().map(|max| max + usize::from(code.unit.params.takes_keywords()))
    });
    (if arity < 0 { !arity } else { arity }, most)
}
