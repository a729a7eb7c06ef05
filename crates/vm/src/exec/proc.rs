//! Blocks. A block is a code and an environment in one small cell, which is also its Proc.

use crate::object::handle;
use crate::shape::ShapeId;
use crate::*;
use core::cell::Cell;
use core::mem::offset_of;

/// The block of a call, if it has one.
pub type Block = Option<Proc>;

#[repr(C)]
pub struct Layout {
    header: Header,
    code: Option<Code>,
    /// The environment if there is code; otherwise what the body needs.
    data: Cell<Value>,
}

handle! {
    Proc(Layout), Header::KIND_MASK, Header::PROC
}

#[derive(Clone, Copy)]
pub enum ProcBody {
    Ruby(Code, Env),
    /// From `Symbol#to_proc`.
    Symbol(Name),
    /// From `Method#to_proc`.
    Method(Gc<BoundMethod>),
    Function(Gc<Function>),
}

/// A Rust function as the body of a Proc.
pub struct Function {
    pub call: fn(&mut Vm, &Function, Args, Block) -> Result<Value>,
    pub data: Value,
    /// For the function's own use. The collector ignores it.
    pub pointer: Cell<*mut ()>,
}

impl Record for Function {
    const NAME: &'static str = "function";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.data);
    }
}

impl Proc {
    pub const CODE: usize = offset_of!(Layout, code);
    pub const ENV: usize = offset_of!(Layout, data);
    pub const SIZE: usize = size_of::<Layout>();
    pub const LAMBDA: u32 = 1 << 15;

    #[inline(always)]
    pub fn new(vm: &mut Vm, body: ProcBody, lambda: bool) -> Proc {
        let (code, data) = match body {
            ProcBody::Ruby(code, env) => (Some(code), env.into()),
            ProcBody::Symbol(name) => (None, name.into()),
            ProcBody::Method(method) => (None, method.into()),
            ProcBody::Function(function) => (None, Value::from(function)),
        };
        let flags = Header::PROC | if lambda { Proc::LAMBDA } else { 0 };
        let header = Header::new(flags, ShapeId::PROC, vm.essential(Builtin::Proc).into());
        let cell = vm.allocate_cell(Proc::SIZE);
        // SAFETY: the cell is fresh.
        unsafe { cell.write(Layout { header, code, data: data.into() }) };
        Proc(cell)
    }

    #[inline(always)]
    pub fn code(self) -> Option<Code> {
        self.raw().code
    }

    #[inline(always)]
    pub fn closure(self) -> Option<(Code, Env)> {
        // SAFETY: a Proc with code has an environment, and a handle is its object's address.
        self.code().map(|code| (code, unsafe { core::mem::transmute::<usize, Env>(self.raw().data.get().address()) }))
    }

    /// Gives a Proc with code another environment, of the same code as its own.
    pub fn move_into(self, vm: &mut Vm, env: Env) {
        assert!(self.env().is_some_and(|own| own.code() == env.code()));
        self.raw().data.set(env.into());
        vm.heap.barrier(self.into(), env.into());
    }

    pub fn env(self) -> Option<Env> {
        self.closure().map(|(_, env)| env)
    }

    #[inline]
    pub fn body(self) -> ProcBody {
        let data = self.raw().data.get();
        let ruby = self.closure().map(|(code, env)| ProcBody::Ruby(code, env));
        ruby.or_else(|| data.as_symbol().map(ProcBody::Symbol))
            .or_else(|| data.cast().map(ProcBody::Method))
            .or_else(|| data.cast().map(ProcBody::Function))
            .expect("made by `new`")
    }

    #[inline(always)]
    pub fn is_lambda(self) -> bool {
        self.raw().header.has(Proc::LAMBDA)
    }

    pub(crate) fn trace(self, marker: &mut Marker) {
        marker.mark(self.code());
        marker.mark(self.raw().data.get());
    }
}

impl Vm {
    /// `name.to_proc`.
    pub fn symbol_proc(&mut self, name: Name) -> Proc {
        self.roots.symbol_procs.get(&name).copied().unwrap_or_else(|| {
            let proc = Proc::new(self, ProcBody::Symbol(name), true);
            self.roots.symbol_procs.insert(name, proc);
            proc
        })
    }

    /// `&value`.
    pub fn to_block(&mut self, value: Value) -> Result<Block> {
        if value.is_nil() || value.is::<Proc>() {
            return Ok(value.cast());
        }
        if let Some(name) = value.as_symbol().filter(|_| self.intact.contains(interp::operators::Intact::TO_PROC)) {
            return Ok(Some(self.symbol_proc(name)));
        }
        self.convert_by(value, "Proc", Name::TO_PROC, Value::cast).map(Some)
    }

    /// `&value`, where refinements may apply to `to_proc` and to the method that a Symbol names.
    pub fn to_block_in(&mut self, lexical: crate::Lexical, value: Value) -> Result<Block> {
        fn call_refined(vm: &mut Vm, function: &Function, args: Args, block: Block) -> Result<Value> {
            let (lexical, name) = vm.convert::<crate::Array>(function.data).map(|pair| (pair.at(0), pair.at(1)))?;
            let (lexical, name): (crate::Lexical, Name) = (vm.convert(lexical)?, vm.convert(name)?);
            let (this, args) = args.shift().ok_or_else(|| vm.error(Builtin::ArgumentError, "no receiver given"))?;
            let method = vm.search(vm.dispatch_class(this), 0, name, &lexical.refinements);
            let step = vm.invoke_checked(crate::Access::Public, method, this, name, args, block)?;
            vm.finish(step)
        }
        let mut refines = |name| lexical.refinements.iter().any(|&module| self.find_method(module, name).is_some());
        if value.as_symbol().is_some_and(&mut refines) {
            let data = crate::Array::from_slice(self, &[lexical.into(), value]).into();
            let function = Gc::hidden(self, Function { call: call_refined, data, pointer: Cell::default() });
            return Ok(Some(Proc::new(self, ProcBody::Function(function), true)));
        }
        let refined = refines(Name::TO_PROC)
            .then(|| self.search(self.dispatch_class(value), 0, Name::TO_PROC, &lexical.refinements));
        let converted =
            refined.flatten().map_or(Ok(value), |method| self.call_method(method, value, Args::NONE, None))?;
        self.to_block(converted)
    }
}
