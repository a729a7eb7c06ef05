//! Core methods and primitives that become inline code. Each gives way, by returning `None` before
//! it has changed anything, when its arguments are not the common kind.

use super::Builder;
use super::emit::{Operand, Test};
use super::operators::Escape;
use super::state::Fact;
use crate::graph::{Arith, Cond, Op, Ssa, Ty, Unary, Width};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::interp::operators::Operator;
use balas_vm::tier::Dependency;
use balas_vm::*;

// The functions that Math and `**` call.
unsafe extern "C" {
    safe fn sin(x: f64) -> f64;
    safe fn cos(x: f64) -> f64;
    safe fn tan(x: f64) -> f64;
    safe fn exp(x: f64) -> f64;
    safe fn log(x: f64) -> f64;
    safe fn pow(x: f64, y: f64) -> f64;
}

fn int(value: i64) -> Val {
    Val::Const(Value::small(value))
}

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
            return self.hash_primitive(native.name, args).or_else(|| self.loop_primitive(native.name, this, args));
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

    fn math_function(&mut self, name: &str, argument: Val) -> Option<Val> {
        let function = match name {
            "sqrt" => None,
            "sin" => Some(sin as extern "C" fn(f64) -> f64),
            "cos" => Some(cos as _),
            "tan" => Some(tan as _),
            "exp" => Some(exp as _),
            "log" => Some(log as _),
            _ => return None,
        };
        let number = self.number(argument)?;
        if matches!(name, "sqrt" | "log") {
            self.guard_compare(Cond::Ge, number, 0.0, Reason::OutOfRange);
        }
        Some(match function {
            Some(function) => Val::Float(self.emit(Op::Leaf(function as usize), Ty::Float, &[number])),
            None => {
                // Adding zero turns the root of -0.0 into 0.0.
                let number = self.binary(Op::Arith(Arith::Add), Ty::Float, number, 0.0);
                self.unary(Unary::Sqrt, number)
            }
        })
    }

    fn unary(&mut self, unary: Unary, number: Ssa) -> Val {
        Val::Float(self.emit(Op::Unary(unary), Ty::Float, &[number]))
    }

    /// Makes sure that `value` has `shape`, if it is known to or that is a guess worth making.
    fn guess(&mut self, value: Val, shape: ShapeId) -> Option<Val> {
        let plausible = self.shape(value).map_or(self.may_guess(), |known| known == shape);
        plausible.then(|| self.guard_shape(value, shape, Reason::OtherShape))
    }

    /// An argument as a float. One of unknown type is guessed to be a Float.
    fn number(&mut self, value: Val) -> Option<Ssa> {
        self.may_guess().then_some(())?;
        if self.range(value).is_some() {
            return Some(self.int_to_float(value));
        }
        self.guess(value, ShapeId::FLOAT).map(|float| self.float(float))
    }

    fn numeric_operator(&mut self, operator: Operator, this: Val, other: Val) -> Option<Val> {
        self.may_guess().then_some(())?;
        let own = self.shape(this)?;
        let theirs = self.shape(other).unwrap_or(own);
        let escape = &mut Escape(None);
        match (own, theirs) {
            (ShapeId::SMALL_INTEGER, ShapeId::SMALL_INTEGER) => {
                self.small(other);
                Some(self.integer_operator(operator, this, other, escape))
            }
            (_, ShapeId::SMALL_INTEGER | ShapeId::FLOAT) if operator.takes_floats() => {
                Some(self.float_operator(operator, this, other, escape))
            }
            _ => None,
        }
    }

    fn integer_method(&mut self, name: &str, operator: Option<Operator>, this: Val, args: &[Val]) -> Option<Val> {
        let mut apply = |operator, a, b| self.numeric_operator(operator, a, b);
        match (name, args) {
            (_, &[other]) if operator.is_some() => apply(operator?, this, other),
            ("to_i" | "to_int" | "floor" | "ceil" | "round" | "truncate" | "ord", []) => Some(this),
            ("succ" | "next", []) => apply(Operator::Add, this, int(1)),
            ("pred", []) => apply(Operator::Sub, this, int(1)),
            ("~", []) => apply(Operator::Xor, this, int(-1)),
            ("zero?", []) => apply(Operator::Eq, this, int(0)),
            ("positive?", []) => apply(Operator::Gt, this, int(0)),
            ("negative?", []) => apply(Operator::Lt, this, int(0)),
            ("**" | "pow", &[exponent]) if exponent == int(2) => apply(Operator::Mul, this, this),
            ("even?" | "odd?", []) => {
                let bit = apply(Operator::And, this, int(1))?;
                apply(Operator::Eq, bit, int((name == "odd?").into()))
            }
            ("abs" | "magnitude", []) => {
                let negated = apply(Operator::Sub, int(0), this)?;
                let (negated, own) = (self.tagged(negated), self.tagged(this));
                let negative = self.compare(Cond::Lt, own, 0i64);
                Some(Val::Tagged(self.select(negative, Ty::Small(0, Value::MAX_INT), negated, own)))
            }
            ("<=>", &[other]) => {
                let other = self.guess(other, ShapeId::SMALL_INTEGER)?;
                let (a, b) = (self.tagged(this), self.tagged(other));
                Some(self.ordering(a, b))
            }
            ("to_f", []) => Some(Val::Float(self.int_to_float(this))),
            _ => None,
        }
    }

    fn ordering(&mut self, a: Ssa, b: Ssa) -> Val {
        let (less, greater) = (self.compare(Cond::Lt, a, b), self.compare(Cond::Gt, a, b));
        let otherwise = self.select(greater, Ty::Small(0, 1), Value::small(1), Value::small(0));
        Val::Tagged(self.select(less, Ty::Small(-1, 1), Value::small(-1), otherwise))
    }

    fn float_method(&mut self, name: &str, operator: Option<Operator>, this: Val, args: &[Val]) -> Option<Val> {
        let number = self.float(this);
        Some(match (name, args) {
            (_, &[other]) if operator.is_some() => self.numeric_operator(operator?, this, other)?,
            ("to_f", []) => this,
            ("-@", []) => self.unary(Unary::Neg, number),
            ("abs" | "magnitude", []) => self.unary(Unary::Abs, number),
            ("zero?", []) => self.compare(Cond::Eq, number, 0.0).into(),
            ("positive?", []) => self.compare(Cond::Gt, number, 0.0).into(),
            ("negative?", []) => self.compare(Cond::Lt, number, 0.0).into(),
            ("nan?", []) => self.compare(Cond::Ne, number, number).into(),
            ("finite?", []) => {
                let magnitude = self.emit(Op::Unary(Unary::Abs), Ty::Float, &[number]);
                self.compare(Cond::Lt, magnitude, f64::INFINITY).into()
            }
            ("**" | "pow", &[exponent]) if exponent == int(2) => {
                Val::Float(self.emit(Op::Arith(Arith::Mul), Ty::Float, &[number, number]))
            }
            ("**", &[exponent]) => {
                let power = self.number(exponent)?;
                if self.range(exponent).is_none() {
                    // A negative base may give a Complex.
                    self.guard_compare(Cond::Ge, number, 0.0, Reason::OutOfRange);
                }
                Val::Float(self.emit(Op::Leaf(pow as *const () as usize), Ty::Float, &[number, power]))
            }
            ("<=>", &[other]) if self.may_guess() => {
                let other = self.guess(other, ShapeId::FLOAT).map(|other| self.float(other))?;
                [number, other]
                    .into_iter()
                    .for_each(|side| self.guard_compare(Cond::Eq, side, side, Reason::OutOfRange));
                self.ordering(number, other)
            }
            ("to_i" | "to_int" | "truncate" | "floor" | "ceil", []) if self.may_guess() => {
                const LIMIT: i64 = 1 << 61;
                let magnitude = self.emit(Op::Unary(Unary::Abs), Ty::Float, &[number]);
                self.guard_compare(Cond::Lt, magnitude, LIMIT as f64, Reason::OutOfRange);
                let rounded = match name {
                    "floor" => self.emit(Op::Unary(Unary::Floor), Ty::Float, &[number]),
                    "ceil" => self.emit(Op::Unary(Unary::Ceil), Ty::Float, &[number]),
                    _ => number,
                };
                let integer = self.emit(Op::FloatToInt, Ty::Word, &[rounded]);
                self.retag(integer, -LIMIT, LIMIT)
            }
            _ => return None,
        })
    }

    fn array_method(&mut self, name: &str, this: Val, args: &[Val]) -> Option<Val> {
        Some(match (name, args) {
            ("length" | "size", []) => self.array_length(this),
            ("empty?", []) => {
                let (len, one) = (self.array_len(this), 1i64.ssa(self));
                self.is_below(len, one).into()
            }
            ("first", []) => self.array_at(this, int(0), true),
            ("last", []) => self.array_at(this, int(-1), true),
            ("[]" | "at" | "slice", &[index]) => {
                self.guess(index, ShapeId::SMALL_INTEGER).map(|index| self.array_at(this, index, true))?
            }
            ("[]=", &[index, value]) if self.may_guess() => {
                let index = self.guess(index, ShapeId::SMALL_INTEGER)?;
                let within = self.has_index(this, index);
                self.guard(within, Reason::OutOfRange);
                self.array_set(this, index, value);
                value
            }
            ("<<" | "push" | "append", &[value]) if self.may_guess() => {
                self.array_push(this, value);
                this
            }
            ("to_ary" | "deconstruct", []) => this,
            _ => return None,
        })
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

    fn string_method(&mut self, name: &str, shape: ShapeId, this: Val, args: &[Val]) -> Option<Val> {
        let len = |builder: &mut Self| {
            let object = builder.tagged(this);
            builder.load(Width::Word, Ty::Word, object, Str::LEN)
        };
        Some(match (name, args) {
            ("to_s" | "to_str", []) if shape == ShapeId::STRING => this,
            ("+@", []) if shape == ShapeId::STRING && matches!(this, Val::Const(literal) if literal.is_frozen()) => {
                let arguments = [self.tagged(this), 0i64.ssa(self)];
                let copy = self.call_leaf(runtime::new_string as _, Ty::Heap, &arguments);
                self.assume_shape(Val::Tagged(copy), ShapeId::STRING)
            }
            ("bytesize", []) => {
                let len = len(self);
                self.retag(len, 0, 1 << 48)
            }
            ("empty?", []) => {
                let len = len(self);
                self.compare(Cond::Eq, len, 0i64).into()
            }
            ("getbyte", &[index]) if self.may_guess() => {
                let index = self.guess(index, ShapeId::SMALL_INTEGER).map(|index| self.untagged(index))?;
                let (len, string) = (len(self), self.tagged(this));
                self.guard_compare(Cond::Below, index, len, Reason::OutOfRange);
                let bytes = self.load(Width::Word, Ty::Word, string, Str::BYTES);
                let address = self.arith(Arith::Add, bytes, index);
                let byte = self.load(Width::U8, Ty::Word, address, 0);
                self.retag(byte, 0, 255)
            }
            _ => return None,
        })
    }

    fn object_method(&mut self, name: &str, shape: ShapeId, this: Val, args: &[Val]) -> Option<Val> {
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

    /// `lambda { }` and `proc { }`.
    fn literal_block(&mut self, block: Val, lambda: bool) -> Option<Val> {
        let closure = self.as_virtual(block).filter(|closure| closure.origin == self.place_key())?;
        let VirtualKind::Closure { code, .. } = closure.kind else { return None };
        Some(self.new_closure(code, lambda))
    }

    fn class_of(&mut self, value: Val) -> Option<Val> {
        let shape = self.shape(value)?;
        let class = self.vm.shapes.class(shape).lineage().find(|class| class.kind == ModuleKind::Class);
        Some(self.constant(class))
    }

    fn is_a(&mut self, value: Val, module: Val) -> Option<Test> {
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

    /// Makes sure that `value` is an Array of any class.
    fn any_array(&mut self, value: Val) -> Option<Val> {
        if let Some(shape) = self.shape(value) {
            return self.vm.shapes.class(shape).inherits(self.vm.essential(Builtin::Array)).then_some(value);
        }
        let object = value.ssa().filter(|_| self.history.failures(self.code(), self.pc()) < 2)?;
        if !self.state.knows(Fact::IsArray(object)) {
            let is_array = self.has_flags(value, Header::TYPE_MASK, Type::Array as u32);
            self.guard(is_array, Reason::OtherShape);
            self.state.learn(Fact::IsArray(object), Val::Unset);
        }
        Some(value)
    }

    fn loop_primitive(&mut self, name: &str, this: Val, args: &[Val]) -> Option<Val> {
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
                self.integer_method("<=>", None, result, &[int(0)])?
            }
            ("identical", &[a, b]) => self.is_identical(a, b).into(),
            ("is_a", &[value, module]) => self.is_a(value, module)?.into(),
            ("class_of", &[value]) => self.class_of(value)?,
            ("is_small_integer", &[value]) => self.has_shape(value, ShapeId::SMALL_INTEGER).into(),
            ("integer_negate", []) => self
                .guess(this, ShapeId::SMALL_INTEGER)
                .and_then(|this| self.numeric_operator(Operator::Sub, int(0), this))?,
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
