//! Entry points that are a core method by another name.
//!
//! They call the method as the core library declares it, so a program's redefinition does not reach
//! them. Those that need a few lines of Ruby have them in `forward.rb`.

use crate::boundary::Guarded;
use crate::prelude::*;

/// The core method `"Class#name"` or `"Class.name"`. With ` &` after it, it is forwarded C's own block.
macro_rules! core_method {
    ($path:expr) => {{
        static TARGET: $crate::forward::Target = $crate::forward::Target::new($path);
        &TARGET
    }};
}

/// Declares entry points as `name(parameters) -> Result = "Class#method";`. Types that are left out are
/// `Value`, and with no method it is the one of the same name in `forward.rb`.
macro_rules! forward {
    (@type) => { Value };
    (@type $type:ty) => { $type };
    (@path $name:ident) => { concat!("Runtime::Extension.", stringify!($name)) };
    (@path $name:ident $path:literal) => { $path };
    ($($(#[$doc:meta])* $name:ident($($parameter:ident $(: $type:ty)?),*) $(-> $result:ty)? $(= $path:literal)?;)*) => {
        api! {$(
            $(#[$doc])*
            fn $name(vm $(, $parameter: forward!(@type $($type)?))*) -> forward!(@type $($result)?) {
                let passed = [$($crate::forward::Pass::pass($parameter, vm)?),*];
                let result = core_method!(forward!(@path $name $($path)?)).forward(vm, &passed)?;
                vm.convert(result)
            }
        )*}
    };
}

pub struct Target {
    path: &'static str,
    /// The method, and the class if it is a singleton method.
    found: Guarded<Option<(Method, Option<Module>)>>,
}

/// One of C's arguments.
#[derive(Clone, Copy)]
pub enum Passed {
    One(Value),
    Count(Count),
    Many(Values),
    Splat(Splat),
}

pub trait Pass {
    fn pass(self, vm: &mut Vm) -> Result<Passed>;
}

impl<T: IntoValue> Pass for T {
    fn pass(self, vm: &mut Vm) -> Result<Passed> {
        // `Qundef` is how C leaves an argument out.
        self.into_value(vm).map(|value| Passed::One(value.defined().into()))
    }
}

macro_rules! passes {
    ($($type:ty => $variant:ident),*) => {$(
        impl Pass for $type {
            fn pass(self, _: &mut Vm) -> Result<Passed> {
                Ok(Passed::$variant(self))
            }
        }
    )*};
}

passes!(Count => Count, Values => Many, Splat => Splat);

impl Target {
    pub const fn new(path: &'static str) -> Target {
        Target { path, found: Guarded::new(None) }
    }

    #[cold]
    fn find(&self, vm: &mut Vm) -> Result<(Method, Option<Module>)> {
        let path = self.path.trim_end_matches(" &");
        let (owner, name) = path.split_at(path.find(['#', '.']).unwrap_or_default());
        let (singleton, name) = (name.starts_with('.'), vm.intern(&name[1..]));
        let class = vm.image.find_module(owner).map(|_| vm.class(owner));
        let inherited =
            |vm: &mut Vm| if singleton { vm.method_of(class?.into(), name) } else { vm.find_method(class?, name) };
        let method = vm.original_method(owner, singleton, name).or_else(|| inherited(vm));
        let method =
            method.ok_or_else(|| vm.error(Builtin::NotImplementedError, format!("{path} is not implemented")))?;
        crate::roots::pin(vm, method);
        Ok(self.found.with(|found| *found.insert((method, class.filter(|_| singleton)))))
    }

    /// The receiver of an instance method is the first of `values`.
    pub fn call(&self, vm: &mut Vm, values: &[Value]) -> Result<Value> {
        self.call_with(vm, Args::new(values), None)
    }

    /// As `call`, converting the result.
    pub fn ask<T: FromValue>(&self, vm: &mut Vm, values: &[Value]) -> Result<T> {
        self.call(vm, values).and_then(|result| vm.convert(result))
    }

    pub fn call_with(&self, vm: &mut Vm, args: Args, block: Block) -> Result<Value> {
        let (method, class) = self.found.with(|found| *found).map_or_else(|| self.find(vm), Ok)?;
        let (this, args) = class.map(|class| (class.into(), args)).or(args.shift()).unwrap_or((Value::NIL, args));
        vm.call_method(method, this, args, block)
    }

    /// Single arguments go first, wherever C has them.
    pub unsafe fn forward(&self, vm: &mut Vm, passed: &[Passed]) -> Result<Value> {
        let block = if self.path.ends_with(" &") { invocation().block } else { None };
        let (mut singles, mut len) = ([Value::NIL; 6], 0);
        let (mut count, mut many, mut splat) = (Count(0), &[][..], Splat::NEVER);
        for &argument in passed {
            match argument {
                Passed::One(value) => (singles[len], len) = (value, len + 1),
                Passed::Count(given) => count = given,
                Passed::Many(values) => many = unsafe { values.take(count) },
                Passed::Splat(given) => splat = given,
            }
        }
        let (many, mut buffer) = (splat.args(vm, many)?, call::ArgBuffer::new());
        let values = buffer.concat(vm, &[&singles[..len], many.values]);
        self.call_with(vm, Args { values, ..many }, block)
    }
}
