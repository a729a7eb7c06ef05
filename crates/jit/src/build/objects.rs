//! The methods that every object has, answered from its shape.

use super::Builder;
use super::emit::{Operand, Test};
use crate::graph::{Cond, Ty, Width};
use crate::runtime;
use crate::site::{Val, VirtualKind};
use balas_vm::tier::Dependency;
use balas_vm::*;

impl Builder<'_> {
    pub(super) fn object_method(&mut self, name: &str, shape: ShapeId, this: Val, args: &[Val]) -> Option<Val> {
        let is_identity = |builder: &mut Self| {
            let equality = builder.find_method(shape, Name::EQ, None);
            equality.is_some_and(
                |method| matches!(method.body, Body::Native(native) if native.name.starts_with("BasicObject#")),
            )
        };
        Some(match (name, args) {
            ("initialize", []) => Val::NIL,
            ("itself", []) => this,
            ("nil?", []) => self.constant(shape == ShapeId::NIL),
            ("equal?" | "==" | "eql?", &[other]) => self.is_identical(this, other).into(),
            ("!=", &[other]) if is_identity(self) => {
                let same = self.is_identical(this, other);
                self.not(same).into()
            }
            ("class", []) => self.class_of(this)?,
            ("is_a?" | "kind_of?", &[module]) => self.is_a(this, module)?.into(),
            ("instance_of?", &[class @ Val::Const(constant)]) if constant.is::<Module>() => {
                self.class_of(this).map(|own| Val::Const((own == class).into()))?
            }
            ("respond_to?", &[Val::Const(name)]) => {
                let method = self
                    .find_method(shape, name.as_symbol()?, None)
                    .filter(|method| method.visibility == Visibility::Public);
                let fallback =
                    self.find_method(shape, Name::RESPOND_TO_MISSING, None).is_some_and(|method| !method.is_core);
                (self.code().lexical.refinements.is_empty() && (method.is_some() || !fallback))
                    .then(|| self.constant(method.is_some()))?
            }
            ("block_given?", []) if !self.code().unit.is_core() => {
                let block = self.method_block(self.depth());
                self.is_truthy(block).into()
            }
            ("frozen?", []) if self.as_virtual(this).is_none() => {
                let is_open = self.has_flags(this, Header::FROZEN, 0);
                self.not(is_open).into()
            }
            ("freeze", []) => self.freeze(this)?,
            _ => return None,
        })
    }

    fn freeze(&mut self, object: Val) -> Option<Val> {
        let id = self.as_virtual(object)?.id;
        let VirtualKind::Object { flags, .. } = &mut self.state.object_mut(id).kind else { return None };
        *flags |= Header::FROZEN;
        Some(object)
    }

    pub(super) fn class_of(&mut self, value: Val) -> Option<Val> {
        let shape = self.shape(value)?;
        let class = self.vm.shapes.class(shape).real_class();
        Some(self.constant(class))
    }

    pub(super) fn is_a(&mut self, value: Val, module: Val) -> Option<Test> {
        let Val::Const(constant) = module else { return None };
        let module: Module = constant.cast()?;
        if let Some(shape) = self.shape(value) {
            if !module.is_class() {
                self.depend(Dependency::Includers(module));
            }
            return Some(Test::Always(self.vm.shapes.class(shape).inherits(module)));
        }
        let immediates =
            [ShapeId::NIL, ShapeId::TRUE, ShapeId::FALSE, ShapeId::SMALL_INTEGER, ShapeId::FLOAT, ShapeId::SYMBOL];
        let exact = immediates.into_iter().find(|&shape| self.vm.shapes.class(shape) == module);
        let word = self.tagged(value);
        let generally = |this: &mut Self| {
            let module = constant.ssa(this);
            let answer = this.call_leaf(runtime::is_a as _, Ty::Word, &[word, module]);
            Val::from(this.compare(Cond::Ne, answer, 0i64))
        };
        if !module.is_class() || !module.dependents().is_empty() || module == self.vm.essential(Builtin::Object) {
            let truth = generally(self);
            return Some(self.is_truthy(truth));
        }
        // A class with no subclass has only the objects that name it in their headers.
        self.depend(Dependency::Includers(module));
        let by_header = |this: &mut Self| {
            let class = this.load(Width::Word, Ty::Word, word, Header::CLASS);
            this.compare(Cond::Eq, class, constant).into()
        };
        let as_immediate =
            |this: &mut Self| exact.map_or(Test::Always(false), |shape| this.has_shape(value, shape)).into();
        let is_heap = self.is_heap(value);
        let truth = self.either(is_heap, by_header, as_immediate);
        Some(self.is_truthy(truth))
    }
}
