//! RubyVM::InstructionSequence: a view of Balas's own bytecode.

use crate::kernel::eval::Source;
use crate::method::AnyMethod;
use alloc::{rc::Rc, string::String, string::ToString};
use balas_bytecode::{Listing, Unit, UnitKind};
use balas_vm::*;

pub struct Sequence(pub Rc<Unit>);

impl Record for Sequence {
    const NAME: &'static str = "RubyVM::InstructionSequence";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_unit(&self.0);
    }
}

/// Calls `read` with a listing of `unit`.
fn with_listing(vm: &Vm, unit: &Unit, read: fn(&Listing) -> String) -> String {
    let primitive = |id: balas_bytecode::NativeId| vm.natives[id.index()].name.into();
    read(&Listing { unit, name: &|name| vm.name_text(name).into(), primitive: &primitive })
}

/// The text that `--dump=insns` prints.
pub fn disassemble(vm: &Vm, unit: &Unit) -> String {
    with_listing(vm, unit, |listing| listing.to_string())
}

#[method(RubyVM::InstructionSequence, "<allocate>", singleton)]
fn allocate(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::TypeError, "allocator undefined for RubyVM::InstructionSequence")
}

pub fn sequence(vm: &mut Vm, unit: Rc<Unit>) -> Gc<Sequence> {
    let class = "RubyVM::InstructionSequence".resolve(vm);
    Gc::new(vm, class, Sequence(unit))
}

/// The bytecode of a method, a Proc or an InstructionSequence.
pub fn unit_of(value: Value) -> Option<Rc<Unit>> {
    let code = value.cast::<AnyMethod>().map_or_else(|| value.cast::<Proc>()?.code(), |any| any.method.code());
    code.map(|code| code.unit.clone()).or_else(|| value.cast::<Gc<Sequence>>().map(|sequence| sequence.0.clone()))
}

#[method(RubyVM::InstructionSequence, "of", singleton)]
fn of(vm: &mut Vm, this: Module, callable: Value) -> Option<Gc<Sequence>> {
    unit_of(callable).map(|unit| Gc::new(vm, this, Sequence(unit)))
}

#[method(RubyVM::InstructionSequence, "compile" | "new", singleton)]
fn compile(
    vm: &mut Vm,
    this: Module,
    text: Str,
    file: Option<Nilable<Str>>,
    _path: Option<Value>,
    line: Option<Nilable<i32>>,
    _options: Option<Value>,
) -> Result<Gc<Sequence>> {
    let source = Source::new(text, file, line);
    let file = source.file.unwrap_or_else(|| Str::utf8(vm, "<compiled>"));
    let request = source.request(vm, UnitKind::File, file)?;
    let unit = vm.compile(&request)?.unit;
    Ok(Gc::new(vm, this, Sequence(unit)))
}

#[method(RubyVM::InstructionSequence, "disasm" | "disassemble", singleton)]
fn disasm_of(vm: &mut Vm, this: Module, callable: Value) -> Option<String> {
    of(vm, this, callable).map(|sequence| disasm(vm, sequence))
}

#[method(RubyVM::InstructionSequence, "disasm" | "disassemble")]
fn disasm(vm: &mut Vm, this: Gc<Sequence>) -> String {
    disassemble(vm, &this.0)
}

fn check_script(vm: &mut Vm, sequence: Gc<Sequence>, verb: &str) -> Result<()> {
    if matches!(sequence.0.kind, UnitKind::Main | UnitKind::File) {
        return Ok(());
    }
    Err(vm.error(Builtin::TypeError, alloc::format!("only a compiled script can be {verb}")))
}

#[method(RubyVM::InstructionSequence, "to_binary")]
fn to_binary(vm: &mut Vm, this: Gc<Sequence>) -> Result<Str> {
    check_script(vm, this, "stored")?;
    let bytes = vm.write_bytecode(&this.0);
    Ok(Str::new(vm, &bytes, Encoding::BINARY))
}

#[method(RubyVM::InstructionSequence, "eval")]
fn eval(vm: &mut Vm, this: Gc<Sequence>) -> Result<Value> {
    check_script(vm, this, "evaluated")?;
    vm.check_stack()?;
    let env = vm.file_env(this.0.clone(), None);
    vm.run_in(env)
}

#[method(RubyVM::InstructionSequence, "each_child")]
fn each_child(vm: &mut Vm, this: Gc<Sequence>, block: Block) -> Result<Gc<Sequence>> {
    for child in &this.get().0.children {
        let child = sequence(vm, child.clone());
        vm.yield_to(block, &[child.into()])?;
    }
    Ok(this)
}

#[method(RubyVM::InstructionSequence, "trace_points")]
fn trace_points(vm: &mut Vm, this: Gc<Sequence>) -> Array {
    let points = Array::new(vm);
    for statement in &this.get().0.statements {
        let event = vm.intern(if statement.rescues { "rescue" } else { "line" });
        let point = Array::from_slice(vm, &[Value::small(statement.line.into()), event.into()]);
        points.push(vm, point);
    }
    points
}

/// Its type, as CRuby names it, how many of its variables are parameters, and their names.
#[primitive]
fn sequence_outline(vm: &mut Vm, this: Gc<Sequence>) -> Array {
    let kind = vm.intern(match this.0.kind {
        UnitKind::Main => "main",
        UnitKind::File => "top",
        UnitKind::Eval => "eval",
        UnitKind::Method => "method",
        UnitKind::Block => "block",
        UnitKind::Class | UnitKind::Module | UnitKind::SingletonClass => "class",
    });
    let (params, locals) = (&this.0.params, Array::new(vm));
    let parameters = usize::from(params.required + params.optional + params.post)
        + usize::from(params.rest)
        + params.keywords.len()
        + usize::from(params.block.is_some());
    this.0.locals.iter().filter(|&&name| name != Name::EMPTY).for_each(|&name| locals.push(vm, name));
    Array::from_slice(vm, &[kind.into(), Value::small(parameters as i64), locals.into()])
}

#[method(RubyVM::InstructionSequence, "label")]
fn label(vm: &mut Vm, this: Gc<Sequence>) -> String {
    with_listing(vm, &this.0, |listing| listing.label(""))
}

#[method(RubyVM::InstructionSequence, "path")]
fn path(vm: &mut Vm, this: Gc<Sequence>) -> Str {
    vm.name_string(this.0.file)
}

#[method(RubyVM::InstructionSequence, "first_lineno")]
fn first_lineno(this: Gc<Sequence>) -> i32 {
    this.0.first_line
}
