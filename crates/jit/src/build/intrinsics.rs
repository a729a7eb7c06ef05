//! Core methods and primitives that become inline code. Each gives way, by returning `None` before
//! it has changed anything, when its arguments are not the common kind.

use super::Builder;
use crate::graph::Cond;
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::interp::operators::Operator;
use balas_vm::*;

impl Builder<'_> {
    /// `method` is `None` for a primitive. Otherwise the receiver's shape is known.
    pub(super) fn intrinsic(
        &mut self,
        native: &Native,
        method: Option<Method>,
        this: Val,
        args: &[Val],
        block: Val,
    ) -> Option<Val> {
        let Some(method) = method else {
            return self.hash_primitive(native.name, args).or_else(|| self.core_primitive(native.name, this, args));
        };
        let (owner, name) = native.name.split_once(['#', '.'])?;
        let operator = Operator::ALL.into_iter().find(|operator| operator.name() == method.original_name);
        match (owner, self.shape(this)?) {
            ("Kernel", _) if matches!(name, "lambda" | "proc") => self.literal_block(block, name == "lambda"),
            _ if block != Val::NO_BLOCK => None,
            ("Integer" | "Numeric", ShapeId::SMALL_INTEGER) => self.integer_method(name, operator, this, args),
            ("Float" | "Numeric", ShapeId::FLOAT) => self.float_method(name, operator, this, args),
            ("Math", _) if args.len() == 1 => self.math_function(name, args[0]),
            ("Array", _) => self.array_method(name, this, args),
            ("Hash", _) => self.hash_method(name, this, args),
            ("String", shape) => self.string_method(name, shape, this, args),
            ("Struct" | "Data", shape) => self.record_method(name, shape, this, args),
            ("Runtime", _) => self.runtime_method(name, args),
            ("Module", _) if name == "===" => self.is_a(args[0], this).map(Val::from),
            ("BasicObject" | "Kernel" | "NilClass" | "Symbol", shape) => self.object_method(name, shape, this, args),
            _ => None,
        }
    }

    /// The rare operations that the compiler makes calls of.
    fn runtime_method(&mut self, name: &str, args: &[Val]) -> Option<Val> {
        match (name, args) {
            ("keyword_splat", &[Val::NIL]) => Some(Val::NIL),
            ("keyword_splat", &[hash]) => self.guess(hash, ShapeId::HASH),
            ("merge_hash", &[hash, more]) => {
                self.virtual_pairs(more).and_then(|pairs| self.set_virtual(hash, &pairs)).map(|()| Val::NIL)
            }
            ("check_rescuable", &[Val::Const(class)]) => class.is::<Module>().then_some(Val::NIL),
            ("field_defined?", &[object, Val::Const(name)]) => Some(match (self.shape(object), name.as_symbol()?) {
                (Some(shape), name) if self.vm.shapes.capacity(shape) > 0 && !self.vm.shapes.is_dictionary(shape) => {
                    self.constant(self.vm.shapes.index_of(shape, name).is_some())
                }
                (_, name) => {
                    let object = self.tagged(object);
                    self.find_field(object, name).1.into()
                }
            }),
            _ => None,
        }
    }

    fn core_primitive(&mut self, name: &str, this: Val, args: &[Val]) -> Option<Val> {
        Some(match (name, args) {
            ("array_length", []) => self.any_array(this).map(|array| self.array_length(array))?,
            ("array_at", &[index]) => {
                let (array, index) = (self.any_array(this)?, self.guess(index, ShapeId::SMALL_INTEGER)?);
                self.array_at(array, index, !self.may_guess())
            }
            ("array_store", &[index, value]) if self.may_guess() => {
                let (array, index) = (self.any_array(this)?, self.guess(index, ShapeId::SMALL_INTEGER)?);
                let (position, len) = (self.untagged(index), self.array_len(array));
                let appends = self.compare(Cond::Eq, position, len);
                let store = |this: &mut Self, name, args: &[Val]| {
                    this.array_method(name, array, args).map_or(Val::NIL, |_| value)
                };
                self.either(appends, |this| store(this, "<<", &[value]), |this| store(this, "[]=", &[index, value]))
            }
            ("array_push", &[array, value]) => {
                self.any_array(array).and_then(|array| self.array_method("<<", array, &[value]))?
            }
            ("compare", &[a, b]) if self.may_guess() => {
                let shape = self.shape(a).or(self.shape(b)).unwrap_or(ShapeId::SMALL_INTEGER);
                matches!(shape, ShapeId::SMALL_INTEGER | ShapeId::FLOAT).then_some(())?;
                let a = self.guess(a, shape)?;
                if shape == ShapeId::FLOAT {
                    self.float_method("<=>", None, a, &[b])
                } else {
                    self.integer_method("<=>", None, a, &[b])
                }?
            }
            ("order_of", &[result, _, _]) => {
                let result = self.guess(result, ShapeId::SMALL_INTEGER)?;
                self.integer_method("<=>", None, result, &[Val::small(0)])?
            }
            ("identical", &[a, b]) => self.is_identical(a, b).into(),
            ("is_a", &[value, module]) => self.is_a(value, module)?.into(),
            ("class_of", &[value]) => self.class_of(value)?,
            ("is_small_integer", &[value]) => self.has_shape(value, ShapeId::SMALL_INTEGER).into(),
            ("integer_negate", []) => self
                .guess(this, ShapeId::SMALL_INTEGER)
                .and_then(|this| self.numeric_operator(Operator::Sub, Val::small(0), this))?,
            ("check_frozen", []) if self.may_guess() => {
                match self.as_virtual(this).map(|object| object.kind) {
                    Some(VirtualKind::Object { flags, .. }) if flags & Header::FROZEN != 0 => return None,
                    Some(_) => {}
                    None => {
                        let may_change = self.has_flags(this, Header::FROZEN | Str::CHILLED, 0);
                        self.guard(may_change, Reason::Frozen);
                    }
                }
                Val::NIL
            }
            ("get_fixed" | "set_fixed", &[Val::Const(index), ref value @ ..]) => {
                let (shape, index) = (self.shape(this)?, usize::try_from(index.as_small()?).ok()?);
                let field = self.vm.shapes.names(shape).nth(self.vm.shapes.count(shape).checked_sub(index + 1)?)?;
                (value.is_empty() || self.may_guess())
                    .then(|| self.field(this, shape, field, value.first().copied()))??
            }
            _ => return None,
        })
    }
}
