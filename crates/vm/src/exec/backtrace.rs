//! Backtraces: captured as code positions, and rendered only when asked for.

use super::walk::FrameBody;
use crate::*;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use balas_bytecode::{Insn, UnitFlags, UnitKind};
use core::fmt;

#[derive(Clone, Copy)]
pub struct Location {
    /// Where it is. A core method is where the program's code called it.
    pub place: Option<(Code, u32)>,
    pub method: Option<Method>,
    /// Whether it is a core method rather than the code at `place`.
    pub is_core: bool,
}

pub struct Backtrace(pub Vec<Location>);

impl Record for Backtrace {
    const NAME: &'static str = "backtrace";

    fn trace(&self, marker: &mut Marker) {
        self.0.iter().for_each(|location| location.trace(marker));
        marker.count(self.0.capacity() * size_of::<Location>());
    }
}

impl Location {
    pub fn trace(&self, marker: &mut Marker) {
        marker.mark(self.place.map(|(code, _)| code));
        marker.mark(self.method);
    }

    pub fn file(&self) -> Option<Name> {
        self.place.map(|(code, _)| code.unit.file)
    }

    pub fn line(&self) -> i32 {
        self.place.map_or(0, |(code, pc)| code.unit.line(pc as usize))
    }

    /// The code it is in, and those around that, innermost first.
    fn nesting(&self) -> impl Iterator<Item = Code> {
        core::iter::successors(self.place.filter(|_| !self.is_core).map(|(code, _)| code), |code| code.parent)
    }

    /// The method's bare name, or `<main>` and the like.
    pub fn base_label(&self, vm: &Vm) -> String {
        fmt::from_fn(|out| self.write_base_label(vm, out)).to_string()
    }

    fn write_base_label(&self, vm: &Vm, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(home) = self.nesting().last() else {
            return self.method.map_or(Ok(()), |method| out.write_str(&vm.name_text(method.original_name)));
        };
        let name = vm.name_text(home.unit.name);
        match home.unit.kind {
            UnitKind::Method => out.write_str(&name),
            UnitKind::Class => write!(out, "<class:{name}>"),
            UnitKind::Module => write!(out, "<module:{name}>"),
            UnitKind::SingletonClass => out.write_str("singleton class"),
            UnitKind::File => out.write_str("<top (required)>"),
            UnitKind::Main | UnitKind::Eval | UnitKind::Block => out.write_str("<main>"),
        }
    }

    /// Such as `block in Ledger#total`.
    pub fn label(&self, vm: &Vm) -> String {
        fmt::from_fn(|out| self.write_label(vm, out)).to_string()
    }

    fn write_label(&self, vm: &Vm, out: &mut fmt::Formatter) -> fmt::Result {
        match self.nesting().filter(|code| code.unit.kind == UnitKind::Block).count() {
            0 => {}
            1 => out.write_str("block in ")?,
            levels => write!(out, "block ({levels} levels) in ")?,
        }
        let named = |module: Module| module.name.filter(|_| module.name_is_permanent).map(Str::lossy);
        // In a block given to `define_method`, the method is not the one it was written in.
        let method = self.method.filter(|method| self.is_core || !matches!(method.body, Body::Proc(_)));
        let owner = method.and_then(|method| match method.origin.attached() {
            Some(attached) => Some((named(attached.cast()?)?, '.')),
            None => Some((named(method.origin)?, '#')),
        });
        owner.map_or(Ok(()), |(owner, separator)| write!(out, "{owner}{separator}"))?;
        self.write_base_label(vm, out)
    }

    /// Such as `a.rb:7:in 'Array#map'`.
    pub fn render(&self, vm: &Vm) -> String {
        self.display(vm).to_string()
    }

    /// As `render`, without allocating.
    pub fn display(self, vm: &Vm) -> impl fmt::Display {
        fmt::from_fn(move |out| {
            self.file().map_or(Ok(()), |file| write!(out, "{}:{}", vm.name_text(file), self.line()))?;
            out.write_str(if self.place.is_some() { ":in '" } else { "balas:in '" })?;
            self.write_label(vm, out)?;
            out.write_str("'")
        })
    }
}

impl Vm {
    /// Up to `limit` locations of the running stack after the first `skip`. The innermost is that of
    /// the core method that asks, unless it is `raise`.
    pub fn backtrace(&mut self, skip: usize, limit: usize) -> Gc<Backtrace> {
        self.backtrace_of(self.stack(), skip, limit)
    }

    pub fn backtrace_of(&mut self, stack: Stack, skip: usize, limit: usize) -> Gc<Backtrace> {
        let (mut locations, mut unplaced) = (Vec::<Location>::with_capacity(limit.min(16)), 0);
        for frame in self.frames_of(stack) {
            let method = match frame {
                // RubyGems names its `require` so, to look like one C function.
                FrameBody::Ruby { code, context, .. }
                    if !code.unit.is_core() && self.symbols.text(code.unit.file).starts_with(b"<internal:") =>
                {
                    locations.truncate(unplaced);
                    context.method.filter(|_| code.unit.kind == UnitKind::Method)
                }
                FrameBody::Ruby { code, pc, context, .. } if !code.unit.is_core() => {
                    if locations.len() == 1 && unplaced == 0 && self.is_inline_operator(code, pc, locations[0]) {
                        locations.clear();
                    }
                    let place = Some((code, pc as u32));
                    locations[unplaced..].iter_mut().for_each(|location| location.place = place);
                    locations.push(Location { place, method: context.method, is_core: false });
                    unplaced = locations.len();
                    if unplaced >= skip.saturating_add(limit) {
                        break;
                    }
                    continue;
                }
                FrameBody::Ruby { code, context, .. } => context
                    .method
                    .filter(|_| code.unit.kind == UnitKind::Method && !code.unit.flags.contains(UnitFlags::HIDDEN)),
                FrameBody::Native(method) => Some(method),
            };
            if method.is_some_and(|method| self.is_helper(method)) {
                locations.truncate(unplaced);
            } else if let Some(method) = method.filter(|&method| !self.is_hidden(method, locations.is_empty())) {
                locations.push(Location { place: None, method: Some(method), is_core: true });
            }
        }
        locations.drain(..skip.min(locations.len()));
        locations.truncate(limit);
        self.heap.add_pressure(locations.capacity() * size_of::<Location>());
        Gc::hidden(self, Backtrace(locations))
    }

    /// Whether `callee` is one of the operators that CRuby runs without a frame, called as an operator.
    fn is_inline_operator(&self, code: Code, pc: usize, callee: Location) -> bool {
        let classes: &[Builtin] = match code.unit.insns.get(pc) {
            Some(Insn::Index { .. } | Insn::SetIndex { .. }) => &[Builtin::Array, Builtin::Hash],
            Some(Insn::Shl { .. }) => &[Builtin::Array, Builtin::String],
            _ => &[],
        };
        callee
            .method
            .is_some_and(|method| classes.iter().any(|&class| self.existing_class(class) == Some(method.origin)))
    }

    /// Whether this does what a C function would, so that the core methods it calls are no frames either.
    fn is_helper(&self, method: Method) -> bool {
        let home = method.origin.home();
        let name = self.symbols.text(method.name);
        name.starts_with(b"__") && !name.ends_with(b"__")
            || home.name.is_some_and(|name| name.bytes().starts_with(b"Runtime::"))
    }

    /// Whether it is one of the core library's own, that no program calls.
    pub fn is_hidden(&self, method: Method, innermost: bool) -> bool {
        let home = method.origin.home();
        let is = |builtin: Builtin| self.roots.core[builtin as usize] == Some(home);
        let starts_raise = [Name::RAISE, Name::FAIL, Name::METHOD_MISSING, Name::CONST_MISSING].contains(&method.name);
        is(Builtin::Runtime) || is(Builtin::Globals) || method.name == Name::ALLOCATOR || innermost && starts_raise
    }
}
