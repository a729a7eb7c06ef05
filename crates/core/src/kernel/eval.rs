//! `eval`, and running a string or a block with another `self`.

use crate::binding::{Binding, BindingData};
use alloc::format;
use balas_bytecode::{CompileRequest, UnitKind};
use balas_vm::*;

/// Source text, and where it claims to be from.
pub struct Source {
    pub text: Str,
    pub file: Option<Str>,
    pub line: i32,
}

impl Source {
    pub fn new(text: Str, file: Option<Nilable<Str>>, line: Option<Nilable<i32>>) -> Source {
        Source { text, file: file.and_then(|file| file.0), line: line.and_then(|line| line.0).unwrap_or(1) }
    }

    pub fn request<'a>(&self, vm: &mut Vm, kind: UnitKind, file: Str) -> Result<CompileRequest<'a>> {
        if !self.text.encoding().is_ascii_compatible() {
            return Err(vm.error(Builtin::ArgumentError, "ASCII incompatible encoding"));
        }
        Ok(CompileRequest {
            source: self.text.bytes(),
            kind,
            file: file.bytes(),
            first_line: self.line,
            encoding: self.text.encoding().name(),
            scopes: &[],
            frozen_string_literal: vm.frozen_string_literal,
            locate_literals: vm.locate_literals,
            switches: "",
        })
    }
}

/// What code runs as, apart from the locals it sees.
#[derive(Clone, Copy)]
struct Setting {
    this: Value,
    lexical: Lexical,
    context: ContextData,
}

/// Compiles `source` inside `outer`. The result is ready to run.
fn prepare(vm: &mut Vm, source: &Source, outer: Env, setting: Setting) -> Result<Env> {
    vm.check_stack()?;
    let file = source.file.unwrap_or_else(|| {
        let place = vm.caller().map(|caller| format!(" at {}:{}", vm.name_text(caller.code.unit.file), caller.line()));
        Str::utf8(vm, &format!("(eval{})", place.unwrap_or_default()))
    });
    let request = source.request(vm, UnitKind::Eval, file)?;
    let unit = vm.compile(&CompileRequest { scopes: &outer.scopes(), ..request })?.unit;
    outer.bind(vm);
    let real_path = source.file.map(|file| file.copy(vm));
    let lexical = Gc::hidden(vm, LexicalData { real_path, ..setting.lexical.get().clone() });
    let code = Code::create(vm, unit, lexical, Some(outer.code()));
    vm.announce(code, Some(source.text))?;
    // A context of its own, so that a bare `private` ends with the source.
    let context = Gc::hidden(vm, setting.context);
    Ok(Env::new(vm, code, setting.this, context, Some(outer), None))
}

pub fn eval_in(vm: &mut Vm, binding: Binding, this: Value, source: &Source) -> Result<Value> {
    let BindingData { env: outer, lexical, .. } = *binding;
    let env = prepare(vm, source, outer, Setting { this, lexical, context: *outer.context() })?;
    if !env.code().unit.locals.is_empty() {
        binding.edit(vm).env = env;
    }
    vm.run_in(env)
}

#[method(Kernel, "eval", module_function, reads_caller)]
fn eval(
    vm: &mut Vm,
    this: Value,
    text: Str,
    binding: Option<Nilable<Binding>>,
    file: Option<Nilable<Str>>,
    line: Option<Nilable<i32>>,
) -> Result<Value> {
    let (binding, this) = match binding {
        Some(Nilable(Some(given))) => (given, given.env.this()),
        _ => (crate::binding::of_caller(vm)?, this),
    };
    eval_in(vm, binding, this, &Source::new(text, file, line))
}

/// `instance_eval` and `class_eval`, with either a string or a block.
fn eval_under(vm: &mut Vm, this: Value, definee: Definee, arguments: &[Value], block: Block) -> Result<Value> {
    let (text, file, line) = match (block, arguments) {
        (Some(block), []) => return vm.call_proc_as(block, this, definee, Args::new(&[this]), None),
        (Some(_), _) => return Err(vm.arity_error(arguments.len(), 0, Some(0))),
        (None, &[text, ref place @ ..]) if place.len() <= 2 => (text, place.first(), place.get(1)),
        (None, _) => return Err(vm.arity_error(arguments.len(), 1, Some(3))),
    };
    let text = vm.convert(text)?;
    let file = file.map(|&file| vm.convert(file)).transpose()?;
    let source = Source::new(text, file, line.map(|&line| vm.convert(line)).transpose()?);

    let BindingData { env: outer, lexical, .. } = *crate::binding::of_caller(vm)?;
    let module = definee.module(vm);
    let module = vm.rescue(module, Builtin::TypeError)?.unwrap_or(vm.class_of(this));
    let context = ContextData { method: outer.context().method, definee, visibility: DefaultVisibility::Public };
    let lexical = lexical.nest(vm, module);
    lexical.edit(vm).receiver_class = (definee == Definee::SingletonOf(this)).then(|| vm.class_of(this));
    let setting = Setting { this, lexical, context };
    let env = prepare(vm, &source, outer, setting)?;
    vm.run_in(env)
}

#[method(BasicObject, "instance_eval", reads_caller)]
fn instance_eval(vm: &mut Vm, this: Value, arguments: Rest, block: Block) -> Result<Value> {
    eval_under(vm, this, Definee::SingletonOf(this), &arguments, block)
}

#[method(Module, "module_eval" | "class_eval", reads_caller)]
fn module_eval(vm: &mut Vm, this: Module, arguments: Rest, block: Block) -> Result<Value> {
    eval_under(vm, this.into(), Definee::Module(this), &arguments, block)
}

#[method(BasicObject, "instance_exec")]
fn instance_exec(vm: &mut Vm, this: Value, arguments: Rest, block: Block) -> Result<Value> {
    let block = vm.need_block(block)?;
    vm.call_proc_as(block, this, Definee::SingletonOf(this), arguments.args(), None)
}

#[method(Module, "module_exec" | "class_exec")]
fn module_exec(vm: &mut Vm, this: Module, arguments: Rest, block: Block) -> Result<Value> {
    let block = vm.need_block(block)?;
    vm.call_proc_as(block, this.into(), Definee::Module(this), arguments.args(), None)
}
