//! Giving Ruby code C's functions and structs.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::ptr;

use balas::{Block, Error, Keywords, Module, Rest, Result, Symbol, Value, Vm, Wrapped};
use smallvec::SmallVec;

use crate::calls::balas_arguments;
use crate::text;
use crate::value::{balas_value, give, perform, take};

/// A function for Ruby to call. It checks its own arguments, which it only borrows. It returns a value or an
/// error, which the VM frees, or NULL for nil.
#[repr(C)]
pub struct balas_function {
    pub call: unsafe extern "C" fn(
        vm: &Vm,
        receiver: &balas_value,
        arguments: &balas_arguments,
        data: *mut c_void,
    ) -> Option<Box<balas_value>>,
    pub data: *mut c_void,
    /// Gets `data` once the VM is done with the function. It may be NULL.
    pub free: Option<unsafe extern "C" fn(data: *mut c_void)>,
}

impl Drop for balas_function {
    fn drop(&mut self) {
        // SAFETY: C gave the two together.
        self.free.inspect(|free| unsafe { free(self.data) });
    }
}

type Parameters = (Rest, Keywords, Block);

impl balas_function {
    fn into_method(self) -> impl Fn(&Vm, Value, Parameters) -> Result<Value> {
        move |vm, receiver, parameters| self.run(vm, receiver, parameters)
    }

    /// The function with nil for its receiver.
    fn into_function(self) -> impl Fn(&Vm, Parameters) -> Result<Value> {
        move |vm, parameters| self.run(vm, Value::NIL, parameters)
    }

    fn run(&self, vm: &Vm, receiver: Value, (Rest(mut values), keywords, block): Parameters) -> Result<Value> {
        let (count, mut names, lend) = (values.len(), Vec::new(), |value| balas_value::new(Ok(value)));
        if !keywords.0.is_nil() {
            for (Symbol(name), value) in vm.convert::<BTreeMap<Symbol, Value>>(&keywords.0)? {
                names.push(CString::new(name).map_err(|_| Error::new("ArgumentError", "keyword contains null byte"))?);
                values.push(value);
            }
        }
        let lent: SmallVec<_, 4> = values.into_iter().map(lend).collect();
        let pointers: SmallVec<_, 4> = lent.iter().map(ptr::from_ref).collect();
        let name_pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let block = block.is_given().then(|| lend(block.0));
        let arguments = balas_arguments {
            values: pointers.as_ptr(),
            count,
            keyword_names: name_pointers.as_ptr(),
            keyword_values: pointers[count..].as_ptr(),
            keyword_count: names.len(),
            block: block.as_ref().map_or(ptr::null(), ptr::from_ref),
        };
        // SAFETY: C promised as much.
        unsafe { (self.call)(vm, &lend(receiver), &arguments, self.data) }.map_or(Ok(Value::NIL), |value| value.result)
    }
}

fn module(vm: &Vm, value: Option<&balas_value>) -> Result<Module> {
    vm.convert(&take(value)?)
}

/// Defines a method that can be called anywhere. Gives nil or an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_define_function(
    vm: &Vm,
    name: *const c_char,
    function: balas_function,
) -> Box<balas_value> {
    perform(|| vm.define_function(unsafe { text(name) }?, function.into_function()))
}

/// Defines an instance method. Gives nil or an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_define_method(
    vm: &Vm,
    owner: Option<&balas_value>,
    name: *const c_char,
    function: balas_function,
) -> Box<balas_value> {
    perform(|| vm.define_method(&module(vm, owner)?, unsafe { text(name) }?, function.into_method()))
}

/// Defines a method of the class or module itself. Gives nil or an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_define_singleton_method(
    vm: &Vm,
    owner: Option<&balas_value>,
    name: *const c_char,
    function: balas_function,
) -> Box<balas_value> {
    perform(|| vm.define_singleton_method(&module(vm, owner)?, unsafe { text(name) }?, function.into_method()))
}

/// Makes a Proc, as for a block.
#[unsafe(no_mangle)]
pub extern "C" fn balas_proc(vm: &Vm, function: balas_function) -> Box<balas_value> {
    give(|| vm.proc(function.into_function()))
}

/// Makes the class at a path such as "Game::Player", or gives the one that is there. `superclass` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_define_class(
    vm: &Vm,
    path: *const c_char,
    superclass: Option<&balas_value>,
) -> Box<balas_value> {
    give(|| {
        let superclass: Option<Module> = vm.convert(&take(superclass)?)?;
        vm.value(vm.define_class(unsafe { text(path) }?, superclass.as_ref())?)
    })
}

/// Makes the module at a path, or gives the one that is there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_define_module(vm: &Vm, path: *const c_char) -> Box<balas_value> {
    give(|| vm.value(vm.define_module(unsafe { text(path) }?)?))
}

/// A kind of struct that objects hold. Its address tells it from others, so it should be static.
#[repr(C)]
pub struct balas_type {
    /// Gets the struct once its object is collected, or the VM is closed. It may be NULL.
    pub free: Option<unsafe extern "C" fn(data: *mut c_void)>,
}

struct Held {
    kind: &'static balas_type,
    data: *mut c_void,
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: C said that the data is of this kind.
        self.kind.free.inspect(|free| unsafe { free(self.data) });
    }
}

/// Makes an instance of `owner` that holds `data`. If that fails, `data` is freed.
#[unsafe(no_mangle)]
pub extern "C" fn balas_wrap(
    vm: &Vm,
    owner: Option<&balas_value>,
    kind: &'static balas_type,
    data: *mut c_void,
) -> Box<balas_value> {
    let held = Held { kind, data };
    give(|| vm.value(vm.wrap(&module(vm, owner)?, held)?))
}

/// What `value` holds, or NULL if that is not of this kind.
#[unsafe(no_mangle)]
pub extern "C" fn balas_unwrap(vm: &Vm, value: Option<&balas_value>, kind: &balas_type) -> *mut c_void {
    let held = take(value).and_then(|value| vm.convert::<Wrapped<Held>>(&value)).ok();
    held.filter(|held| ptr::eq(held.kind, kind)).map_or(ptr::null_mut(), |held| held.data)
}
