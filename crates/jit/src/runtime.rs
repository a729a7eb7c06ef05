//! The functions that compiled code calls. Each is a thin way into logic that the interpreter uses too.
//!
//! They are unsafe to call with anything but what the builder passes: live objects of the types
//! that their parameters say, and pointers into the calling frame.

use balas_bytecode::Insn;
use balas_vm::error::{Jump, JumpTarget};
use balas_vm::*;

/// In a parking place's first word, says that the second is a float.
pub const PARKED_FLOAT: u64 = Outcome::UNWIND.0;

/// Does the instruction at `pc`, given the values of its operands.
pub type Instruction = unsafe extern "C" fn(&mut Vm, Code, pc: usize, operands: *const Value, count: usize) -> Outcome;

macro_rules! instructions {
    ($(fn $name:ident($vm:pat, $code:pat, $pc:pat, $operands:pat) $body:block)*) => {$(
        pub unsafe extern "C" fn $name(vm: &mut Vm, code: Code, pc: usize, operands: *const Value, count: usize) -> Outcome {
            #[inline(always)]
            fn body($vm: &mut Vm, $code: Code, $pc: usize, $operands: &[Value]) -> Result<Value> $body
            body(vm, code, pc, unsafe { std::slice::from_raw_parts(operands, count) }).into()
        }
    )*};
}

instructions! {
    fn to_text(vm, code, pc, operands) {
        vm.to_text(code, pc, operands[0])
    }

    fn interpolate(vm, code, _, parts) {
        Ok(vm.interpolate(parts, code.encoding)?.into())
    }

    fn splat(vm, _, _, operands) {
        Ok(vm.splat(operands[0])?.into())
    }

    fn append_splat(vm, _, _, operands) {
        let (array, items) = (vm.convert::<Array>(operands[0])?, vm.splat(operands[1])?);
        array.try_extend(vm, items.as_slice()).map(|()| Value::NIL)
    }

    fn destructure(vm, code, pc, operands) {
        let (into, rest) = match code.unit.insns[pc] {
            Insn::DestructureRest { into, before, .. } => (into, Some(before.into())),
            Insn::Destructure { into, .. } => (into, None),
            _ => unreachable!("the builder calls this for those two"),
        };
        let values = Array::with_capacity(vm, into.count.into());
        vm.destructure(operands[0], into.count.into(), rest, |vm, _, value| values.push(vm, value))?;
        Ok(values.into())
    }

    fn new_hash(vm, _, _, pairs) {
        Ok(Hash::from_pairs(vm, pairs)?.into())
    }

    fn new_range(vm, _, _, parts) {
        vm.new_range(parts[0], parts[1], parts[2].is_truthy())
    }

    fn to_block(vm, code, _, operands) {
        Ok(vm.to_block_in(code.lexical, operands[0])?.into())
    }

    fn global(vm, code, pc, operands) {
        match code.unit.insns[pc] {
            Insn::SetGlobal { name, .. } => vm.global_at(code, pc, name).write_as(vm, name, operands[0]).map(|()| Value::NIL),
            Insn::GetGlobal { name, .. } => vm.read_global(code, pc, name),
            _ => unreachable!("the builder calls this for those two"),
        }
    }

    fn constant(vm, code, pc, operands) {
        match code.unit.insns[pc] {
            Insn::GetScoped { name, .. } => vm.scoped_constant(code, pc, operands[0], name),
            Insn::GetConstant { name, .. } if code.side(pc).word.get() == 0 => vm.lexical_constant(code, pc, name),
            _ => Ok(code.side(pc).value()),
        }
    }
}

/// Makes the call at `pc` by the general path. `operands` are the caller's `self`, its context for
/// `super`, and then the window.
pub unsafe extern "C" fn call(
    vm: &mut Vm,
    code: Code,
    pc: usize,
    operands: *mut Value,
    count: usize,
    block: Block,
) -> Outcome {
    unsafe {
        let caller = (*operands, (*operands.add(1)).non_nil().map(|context| Gc::from_value_unchecked(context)));
        interp::call_from_compiled(vm, code, pc, caller, interp::Pending { window: operands.add(2), count, block })
            .into()
    }
}

/// `window` holds the receiver, and as many arguments as the method takes.
pub unsafe extern "C" fn call_foreign(
    vm: &mut Vm,
    method: Method,
    window: *const Value,
    count: usize,
    block: Block,
) -> Outcome {
    let Body::Foreign(foreign) = method.body else { unreachable!("a method's body never changes") };
    unsafe { (foreign.call)(vm, foreign, *window, Args::new(std::slice::from_raw_parts(window.add(1), count)), block) }
        .into()
}

pub extern "C" fn leave_block(vm: &mut Vm, code: Code, outer: Env, value: Value, is_break: usize) -> Outcome {
    Err(if is_break != 0 { vm.start_break(code, outer, value) } else { vm.start_return(outer, value) }).into()
}

pub extern "C" fn rethrow(vm: &mut Vm, thrown: Value) -> Outcome {
    Err(vm.rethrow(thrown)).into()
}

pub extern "C" fn stack_overflow(vm: &mut Vm) -> Outcome {
    Err(vm.stack_overflow()).into()
}

pub extern "C" fn set_field(vm: &mut Vm, object: Value, name: usize, value: Value) -> Outcome {
    vm.set_field(object, Name(name as u32), value).map(|()| value).into()
}

pub extern "C" fn hash_get(vm: &mut Vm, hash: Hash, key: Value) -> Outcome {
    hash.fetch_or_default(vm, key).into()
}

pub extern "C" fn hash_set(vm: &mut Vm, hash: Hash, key: Value, value: Value) -> Outcome {
    vm.check_frozen(hash).and_then(|()| hash.insert(vm, key, value)).map(|()| value).into()
}

// Leaves, which have no effect but to allocate.

pub extern "C" fn strings_equal(_: &mut Vm, a: Str, b: Str) -> usize {
    a.equals(b).into()
}

pub extern "C" fn is_a(vm: &mut Vm, value: Value, module: Module) -> usize {
    vm.is_a(value, module).into()
}

pub extern "C" fn new_string(vm: &mut Vm, literal: Str, chilled: usize) -> Str {
    literal.copy_literal(vm, chilled != 0)
}

pub unsafe extern "C" fn new_array(vm: &mut Vm, items: *const Value, count: usize) -> Array {
    Array::from_slice(vm, unsafe { std::slice::from_raw_parts(items, count) })
}

pub extern "C" fn new_jump(vm: &mut Vm, env: Env, value: Value, is_break: usize) -> Gc<Jump> {
    Gc::hidden(vm, Jump { target: if is_break != 0 { JumpTarget::Break(env) } else { JumpTarget::Return(env) }, value })
}

/// The field, or [`Value::UNDEF`].
pub extern "C" fn get_field(vm: &mut Vm, object: Value, name: usize) -> Value {
    vm.field(object, Name(name as u32)).unwrap_or(Value::UNDEF)
}

pub fn symbol_hash(vm: &mut Vm, pairs: &[Value], flagged: bool) -> Hash {
    let hash = Hash::from_symbol_pairs(vm, pairs);
    if flagged {
        hash.mark_ruby2_keywords();
    }
    hash
}

pub unsafe extern "C" fn new_symbol_hash(vm: &mut Vm, pairs: *const Value, count: usize, flagged: usize) -> Hash {
    symbol_hash(vm, unsafe { std::slice::from_raw_parts(pairs, count) }, flagged != 0)
}

/// The value under `key`, or [`Value::UNDEF`]. A key that needs Ruby code gives [`Outcome::UNWIND`].
pub extern "C" fn hash_find(vm: &mut Vm, hash: Hash, key: Value) -> Outcome {
    let is_plain = key.header().map_or(key.shape() != ShapeId::FLOAT, |header| header.shape() == ShapeId::STRING);
    let found = || hash.get_plain(vm, key, || vm.builtin_hash(key).unwrap_or_default());
    if is_plain { Ok(found().unwrap_or(Value::UNDEF)).into() } else { Outcome::UNWIND }
}

pub extern "C" fn hash_find_hashed(vm: &mut Vm, hash: Hash, key: Value, code: u64) -> Value {
    hash.get_plain(vm, key, || code).unwrap_or(Value::UNDEF)
}

pub extern "C" fn hash_next(_: &mut Vm, hash: Hash, from: usize) -> Value {
    hash.next_position(from).map(|position| Value::small(position as i64)).into()
}

pub extern "C" fn unpark(vm: &mut Vm, place: &[u64; 2]) -> Value {
    // SAFETY: a value was parked there.
    if place[0] == PARKED_FLOAT { vm.float(f64::from_bits(place[1])) } else { unsafe { Value::from_bits(place[0]) } }
}

// Slow paths, which are reached through a wrapper that saves every register.

pub extern "C" fn allocate(vm: &mut Vm, size: usize) -> usize {
    vm.allocate_cell::<Header>(size).addr().get()
}

pub extern "C" fn box_float(vm: &mut Vm, bits: u64) -> Value {
    vm.float(f64::from_bits(bits))
}

pub extern "C" fn grow_array(vm: &mut Vm, array: Array, _: usize) {
    array.grow(vm, 1);
}

pub extern "C" fn unshare_array(vm: &mut Vm, array: Array, _: usize) {
    array.unshare(vm);
}

pub extern "C" fn remember(vm: &mut Vm, owner: Value, _: usize) {
    vm.heap.touch(owner);
}

pub extern "C" fn remember_element(vm: &mut Vm, array: Array, slot: &Value) {
    vm.heap.slot_barrier(array.into(), slot, array.len());
}
