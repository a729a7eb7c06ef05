//! Checking a value's type, and converting it to another.

use crate::prelude::*;

/// One of `T_STRING` and the like.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
struct TypeCode(c_int);

impl TypeCode {
    const NAMES: &str = " Object Class Module Float String Regexp Array Hash Struct Integer File Data MatchData \
                         Complex Rational  nil true false Symbol Integer undef";
    const DATA: TypeCode = TypeCode(Type::Data as c_int);

    fn of(value: Value) -> TypeCode {
        TypeCode(match value {
            Value::NIL => 0x11,
            Value::TRUE => 0x12,
            Value::FALSE => 0x13,
            Value::UNDEF => 0x16,
            _ if value.is::<Symbol>() => 0x14,
            _ if value.is_small() => 0x15,
            _ => value.heap_type().unwrap_or(Type::Float) as c_int,
        })
    }

    fn refuse(self, vm: &mut Vm, value: Value) -> Unwind {
        vm.wrong_type(value, TypeCode::NAMES.split(' ').nth(self.0 as usize).unwrap_or_default())
    }

    fn expect(self, vm: &mut Vm, value: Value, class: Text, method: Name, converted: Value) -> Result<Value> {
        if TypeCode::of(converted) == self {
            Ok(converted)
        } else {
            Err(vm.wrong_conversion(value, &class.lossy(), method, converted))
        }
    }
}

fn to_integer_by(vm: &mut Vm, value: Value, method: impl IntoName) -> Result<Value> {
    let converted = if value.is_integer() { Some(value) } else { vm.try_call(value, method, &[])? };
    Ok(converted.filter(|converted| converted.is_integer()).into())
}

api! {
    fn rb_unexpected_type(vm, value: Value, code: TypeCode) {
        Err(code.refuse(vm, value))
    }

    /// Typed data does not pass for the untyped kind, whose fields are not where its own are.
    fn rb_check_type(vm, value: Value, code: TypeCode) {
        let fits = if code == TypeCode::DATA { crate::data::is_untyped(value) } else { TypeCode::of(value) == code };
        if fits { Ok(()) } else { Err(code.refuse(vm, value)) }
    }

    fn rb_convert_type(vm, value: Value, code: TypeCode, class: Text, method: Text) -> Value {
        if TypeCode::of(value) == code {
            return Ok(value);
        }
        let method = method.name(vm);
        let converted = vm.convert_by(value, &class.lossy(), method, Some)?;
        code.expect(vm, value, class, method, converted)
    }

    fn rb_check_convert_type(vm, value: Value, code: TypeCode, class: Text, method: Text) -> Value {
        if TypeCode::of(value) == code && code != TypeCode::DATA {
            return Ok(value);
        }
        let method = method.name(vm);
        let converted = vm.try_call(value, method, &[])?.and_then(Value::non_nil);
        converted.map_or(Ok(Value::NIL), |converted| code.expect(vm, value, class, method, converted))
    }

    fn rb_check_string_type(vm, value: Value) -> Value {
        vm.try_convert::<Str>(value).map(Value::from)
    }

    fn rb_check_array_type(vm, value: Value) -> Value {
        vm.try_convert::<Array>(value).map(Value::from)
    }

    fn rb_check_hash_type(vm, value: Value) -> Value {
        vm.try_convert::<Hash>(value).map(Value::from)
    }

    fn rb_check_to_integer(vm, value: Value, method: Text) -> Value {
        to_integer_by(vm, value, method)
    }

    fn rb_check_to_int(vm, value: Value) -> Value {
        to_integer_by(vm, value, Name::TO_INT)
    }

    fn rb_to_int(vm, value: Value) -> Value {
        vm.to_integer(value)
    }

    fn rb_str_to_str(vm, value: Value) -> Str {
        vm.convert(value)
    }

    fn rb_obj_as_string(vm, value: Value) -> Str {
        vm.to_s(value)
    }

    fn rb_ary_to_ary(vm, value: Value) -> Array {
        Ok(vm.try_convert(value)?.unwrap_or_else(|| Array::from_slice(vm, &[value])))
    }

    fn rb_Integer(vm, value: Value) -> Value {
        balas_core::numeric::parse::explicit_integer(vm, value)
    }

    fn rb_Float(vm, value: Value) -> Value {
        balas_core::numeric::parse::explicit_float(vm, value)
    }
}

forward! {
    rb_String(value) = "Kernel.String";
    rb_Array(value) = "Kernel.Array";
    rb_Hash(value) = "Kernel.Hash";
    rb_Rational(numerator, denominator) = "Kernel.Rational";
    rb_Complex(real, imaginary) = "Kernel.Complex";
    rb_to_float(value);
    rb_check_to_float(value);
}
