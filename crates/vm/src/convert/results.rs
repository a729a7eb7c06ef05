//! The Rust types that a method may return.

use crate::*;
use alloc::string::String;
use dashu_int::IBig;

macro_rules! results {
    ($($($type:ty),* => |$value:pat_param, $vm:pat_param| $body:expr;)*) => {$($(
        impl IntoValue for $type {
            #[inline(always)]
            fn into_value(self, $vm: &mut Vm) -> Result<Value> {
                let $value = self;
                Ok($body)
            }
        }
    )*)*};
}

results! {
    Value => |value, _| value;
    bool, Name, Symbol, Str, Array, Hash, Proc, Object, Bignum => |value, _| value.into();
    () => |(), _| Value::NIL;
    u8, i8, u16, i16, u32, i32 => |number, _| Value::small(number.into());
    i64 => |number, vm| vm.int(number);
    isize => |number, vm| vm.int(number as i64);
    u64, usize => |number, vm| match i64::try_from(number) { Ok(long) => vm.int(long), Err(_) => vm.big(&number.into()) };
    i128 => |number, vm| vm.wide(number);
    u128 => |number, vm| vm.big(&number.into());
    IBig => |number, vm| vm.big(&number);
    f64 => |number, vm| vm.float(number);
    core::cmp::Ordering => |order, _| Value::small(order as i64);
    &str => |text, vm| Str::utf8(vm, text).into();
    String => |text, vm| Str::utf8(vm, &text).into();
}

impl<T> IntoValue for Gc<T> {
    #[inline(always)]
    fn into_value(self, _: &mut Vm) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    #[inline(always)]
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        self.map_or(Ok(Value::NIL), |value| value.into_value(vm))
    }
}

impl<T: IntoValue> IntoValue for Result<T> {
    #[inline(always)]
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        self?.into_value(vm)
    }
}

/// A method that always raises.
impl IntoValue for Unwind {
    fn into_value(self, _: &mut Vm) -> Result<Value> {
        Err(self)
    }
}

/// An Array of two.
impl<A: IntoValue, B: IntoValue> IntoValue for (A, B) {
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        let pair = [self.0.into_value(vm)?, self.1.into_value(vm)?];
        Ok(Array::from_slice(vm, &pair).into())
    }
}
