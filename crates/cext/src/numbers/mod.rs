//! Numbers that do not fit the inline conversions, and arithmetic on them.

mod words;

use balas_core::numeric::{float, parse};

use crate::prelude::*;

fn out_of_range(vm: &mut Vm, number: i128, kind: &str) -> Unwind {
    let size = if number < 0 { "small" } else { "big" };
    vm.error(Builtin::RangeError, format!("integer {number} too {size} to convert to '{kind}'"))
}

fn within(vm: &mut Vm, value: Value, min: i64, max: i64, kind: &str) -> Result<c_long> {
    let number = vm.convert(value)?;
    if (min..=max).contains(&number) { Ok(number) } else { Err(out_of_range(vm, number.into(), kind)) }
}

/// Negative numbers wrap around, as in a cast.
fn unsigned(vm: &mut Vm, value: Value, kind: &str) -> Result<c_ulong> {
    let value = match value.as_float() {
        Some(number) if (0.0..u64::MAX as f64).contains(&number) => return Ok(number as c_ulong),
        None if !value.is_nil() => vm.to_integer(value)?,
        _ => value,
    };
    let Some(big) = value.cast().map(Bignum::to_big) else { return vm.convert::<i64>(value).map(|it| it as c_ulong) };
    u64::try_from(&big).or(i64::try_from(&big).map(|it| it as u64)).map_err(|_| {
        let message = match u64::try_from(-big) {
            Ok(_) => format!("bignum out of range of {kind}"),
            Err(_) => format!("bignum too big to convert into '{kind}'"),
        };
        vm.error(Builtin::RangeError, message)
    })
}

/// The conversions to `long long` have their own words for what is no number.
fn check_number(vm: &mut Vm, value: Value) -> Result<()> {
    let kind = match value {
        Value::NIL => "nil",
        Value::TRUE | Value::FALSE => "boolean",
        _ if value.is::<Str>() => "string",
        _ => return Ok(()),
    };
    Err(vm.error(Builtin::TypeError, format!("no implicit conversion from {kind}")))
}

fn to_integer(vm: &mut Vm, text: Value, radix: c_int, is_strict: bool) -> Result<Value> {
    let text: Str = vm.convert(text)?;
    if is_strict {
        return parse::parse_integer(vm, text, radix).map(|number| vm.big(&number));
    }
    core_method!("String#to_i").call(vm, &[text.into(), Value::small(radix.max(0).into())])
}

fn to_double(vm: &mut Vm, text: Value, is_strict: Truth) -> Result<f64> {
    let text: Str = vm.convert(text)?;
    if is_strict.holds() { parse::parse_float(vm, text) } else { core_method!("String#to_f").ask(vm, &[text.into()]) }
}

pure! {
    fn rb_float_value(value: Value) -> f64 {
        value.as_float().unwrap_or_default()
    }
}

api! {
    fn rb_num2long(vm, value: Value) -> c_long {
        vm.convert(value)
    }

    fn rb_num2ulong(vm, value: Value) -> c_ulong {
        unsigned(vm, value, "unsigned long")
    }

    fn rb_num2ll(vm, value: Value) -> c_long {
        check_number(vm, value)?;
        match value.cast().map(|big| i64::try_from(Bignum::to_big(big))) {
            Some(long) => long.map_err(|_| vm.error(Builtin::RangeError, "bignum too big to convert into 'long long'")),
            None => vm.convert(value),
        }
    }

    fn rb_num2ull(vm, value: Value) -> c_ulong {
        check_number(vm, value).and_then(|()| unsigned(vm, value, "unsigned long long"))
    }

    fn rb_num2int(vm, value: Value) -> c_long {
        vm.convert::<i32>(value).map(c_long::from)
    }

    fn rb_num2uint(vm, value: Value) -> c_long {
        within(vm, value, i32::MIN.into(), u32::MAX.into(), "unsigned int")
    }

    fn rb_num2short(vm, value: Value) -> c_long {
        within(vm, value, i16::MIN.into(), i16::MAX.into(), "short")
    }

    fn rb_num2ushort(vm, value: Value) -> c_long {
        within(vm, value, i16::MIN.into(), u16::MAX.into(), "unsigned short")
    }

    fn rb_num2fix(vm, value: Value) -> Value {
        within(vm, value, Value::MIN_INT, Value::MAX_INT, "fixnum").map(Value::small)
    }

    fn rb_num2dbl(vm, value: Value) -> f64 {
        vm.convert(value)
    }

    fn rb_out_of_int(vm, number: c_long) {
        Err(out_of_range(vm, number.into(), "int"))
    }

    fn rb_num_zerodiv(vm) {
        Err(vm.error(Builtin::ZeroDivisionError, "divided by 0"))
    }

    fn rb_int2inum(vm, number: i64) -> Value {
        Ok(vm.int(number))
    }

    fn rb_uint2inum(vm, number: u64) -> Value {
        number.into_value(vm)
    }

    fn rb_float_new(vm, number: f64) -> Value {
        Ok(vm.float(number))
    }

    fn rb_dbl2big(vm, number: f64) -> Value {
        float::to_integer(vm, number)
    }

    fn rb_big_norm(_, number: Value) -> Value {
        Ok(number)
    }

    fn rb_big_sign(_, number: Value) -> Truth {
        Ok((!balas_core::numeric::integer::is_negative(number)).into())
    }

    fn rb_str_to_inum(vm, text: Value, radix: c_int, is_strict: Truth) -> Value {
        to_integer(vm, text, radix, is_strict.holds())
    }

    fn rb_str2inum(vm, text: Value, radix: c_int) -> Value {
        to_integer(vm, text, radix, radix == 0)
    }

    fn rb_cstr_to_inum(vm, text: Text, radix: c_int, is_strict: Truth) -> Value {
        text.into_value(vm).and_then(|text| to_integer(vm, text, radix, is_strict.holds()))
    }

    fn rb_cstr2inum(vm, text: Text, radix: c_int) -> Value {
        text.into_value(vm).and_then(|text| to_integer(vm, text, radix, radix == 0))
    }

    fn rb_str_to_dbl(vm, text: Value, is_strict: Truth) -> f64 {
        to_double(vm, text, is_strict)
    }

    fn rb_cstr_to_dbl(vm, text: Text, is_strict: Truth) -> f64 {
        text.into_value(vm).and_then(|text| to_double(vm, text, is_strict))
    }

    fn rb_cmpint(vm, order: Value, a: Value, b: Value) -> c_int {
        balas_core::compare::order_of(vm, order, a, b).map(|order| order as c_int)
    }

    fn rb_cmperr(vm, a: Value, b: Value) {
        Err(balas_core::compare::comparison_failed(vm, a, b))
    }
}

aliases! {
    rb_fix2int = rb_num2int;
    rb_fix2uint = rb_num2uint;
    rb_fix2short = rb_num2short;
    rb_fix2ushort = rb_num2ushort;
    rb_big2long = rb_num2long;
    rb_big2ulong = rb_num2ulong;
    rb_big2ll = rb_num2ll;
    rb_big2ull = rb_num2ull;
    rb_big2dbl = rb_num2dbl;
    rb_int2big = rb_int2inum;
    rb_ll2inum = rb_int2inum;
    rb_uint2big = rb_uint2inum;
    rb_ull2inum = rb_uint2inum;
    rb_float_new_in_heap = rb_float_new;
    rb_big_clone = rb_big_norm;
    rb_fix2str = rb_big2str;
    rb_num_coerce_bit = rb_num_coerce_bin;
    rb_rational_new = rb_rational_raw;
    rb_complex_raw = rb_complex_new;
    rb_complex_polar = rb_complex_new_polar;
}

forward! {
    rb_big2str(number, radix: c_int) = "Integer#to_s";
    rb_big_cmp(a, b) = "Integer#<=>";
    rb_big_eq(a, b) = "Integer#==";
    rb_big_eql(a, b) = "Integer#eql?";
    rb_big_plus(a, b) = "Integer#+";
    rb_big_minus(a, b) = "Integer#-";
    rb_big_mul(a, b) = "Integer#*";
    rb_big_div(a, b) = "Integer#/";
    rb_big_idiv(a, b) = "Integer#div";
    rb_big_modulo(a, b) = "Integer#%";
    rb_big_divmod(a, b) = "Integer#divmod";
    rb_big_pow(a, b) = "Integer#**";
    rb_big_and(a, b) = "Integer#&";
    rb_big_or(a, b) = "Integer#|";
    rb_big_xor(a, b) = "Integer#^";
    rb_big_lshift(a, b) = "Integer#<<";
    rb_big_rshift(a, b) = "Integer#>>";
    rb_bigzero_p(number) -> Truth = "Integer#zero?";
    rb_int_positive_pow(base: c_long, exponent: c_ulong) = "Integer#**";
    rb_dbl_cmp(a: f64, b: f64) = "Float#<=>";
    rb_flt_rationalize(number) = "Float#rationalize";
    rb_flt_rationalize_with_prec(number, precision) = "Float#rationalize";
    rb_num_coerce_bin(a, b, operator: Id);
    rb_num_coerce_cmp(a, b, operator: Id);
    rb_num_coerce_relop(a, b, operator: Id);

    rb_rational_raw(numerator, denominator) = "Kernel.Rational";
    rb_rational_num(number) = "Rational#numerator";
    rb_rational_den(number) = "Rational#denominator";
    rb_complex_new(real, imaginary) = "Complex.rect";
    rb_dbl_complex_new(real: f64, imaginary: f64) = "Complex.rect";
    rb_complex_new_polar(magnitude, angle) = "Complex.polar";
    rb_complex_real(number) = "Complex#real";
    rb_complex_imag(number) = "Complex#imaginary";
    rb_complex_abs(number) = "Complex#abs";
    rb_complex_arg(number) = "Complex#arg";
    rb_complex_conjugate(number) = "Complex#conjugate";
    rb_complex_uminus(number) = "Complex#-@";
    rb_complex_plus(a, b) = "Complex#+";
    rb_complex_minus(a, b) = "Complex#-";
    rb_complex_mul(a, b) = "Complex#*";
    rb_complex_div(a, b) = "Complex#/";
    rb_complex_pow(a, b) = "Complex#**";

    rb_genrand_real() -> f64 = "Random.rand";
    rb_genrand_int32() -> i64;
    rb_genrand_ulong_limited(limit: c_ulong) -> usize;
    rb_random_real(generator) -> f64;
    rb_random_bytes(generator, count: c_long);
    rb_random_int32(generator) -> i64;
    rb_random_ulong_limited(generator, limit: c_ulong) -> usize;
}
