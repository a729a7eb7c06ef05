//! Making instances.
//!
//! A class whose instances are not plain objects says how to make one with a singleton method that
//! Ruby code cannot name: `#[method(Time, "<allocate>", singleton)]`. Subclasses inherit it, and
//! undefining it forbids allocation.

use super::{Module, ModuleData, ModuleKind};
use crate::shape::ShapeId;
use crate::*;
use alloc::format;
use balas_bytecode::Insn;

impl ModuleData {
    /// The shape and type of a new instance, once a plain one has been made by [`Vm::allocate`].
    pub fn plain_instances(&self) -> Option<(ShapeId, Type)> {
        (self.instance_shape != ShapeId::NONE).then_some((self.instance_shape, self.instance_type))
    }
}

impl Module {
    /// The hidden fields that every instance has from the start.
    #[inline]
    pub fn fixed_fields<'a>(self) -> &'a [Name] {
        self.lineage().map(|class| &class.get().fixed_fields[..]).find(|fields| !fields.is_empty()).unwrap_or_default()
    }
}

impl Vm {
    /// The shape of `class`'s instances before they have a field.
    pub(crate) fn root_shape(&mut self, class: Module, capacity: usize) -> ShapeId {
        class.root_shapes.iter().copied().find(|&shape| self.shapes.capacity(shape) == capacity).unwrap_or_else(|| {
            let shape = self.shapes.add_root(class, capacity);
            class.edit(self).root_shapes.push(shape);
            shape
        })
    }

    pub(super) fn borrowed_shape(&mut self, class: Module) -> ShapeId {
        if class.borrowed_shape == ShapeId::NONE {
            class.edit(self).borrowed_shape = self.shapes.add_root(class, 0);
        }
        class.borrowed_shape
    }

    /// The one object that has `shape`, if that is a singleton class's.
    pub fn only_object(&self, shape: ShapeId) -> Option<Value> {
        let class = self.shapes.class(shape);
        class.attached().filter(|_| shape != class.borrowed_shape)
    }

    /// The header of an object that is not plain.
    #[inline]
    pub(crate) fn header_for(&mut self, class: Option<Module>, flags: u32) -> Header {
        match class {
            Some(class) => Header::new(flags, self.root_shape(class, 0), class.into()),
            None => Header::new(flags, ShapeId::HIDDEN, Value::FALSE),
        }
    }

    /// `class.allocate`.
    #[inline]
    pub fn allocate(&mut self, class: Module) -> Result<Value> {
        match class.plain_instances() {
            Some((shape, type_code)) => Ok(Object::allocate(self, type_code, shape).into()),
            None => self.allocate_by_method(class),
        }
    }

    fn allocate_by_method(&mut self, class: Module) -> Result<Value> {
        let message = if class.kind != ModuleKind::Class {
            "can't create instance of singleton class".into()
        } else if class.superclass.is_none() && class != self.essential(Builtin::BasicObject) {
            "can't instantiate uninitialized class".into()
        } else if let Some(allocator) = self.method_of(class.into(), Name::ALLOCATOR) {
            return self.call_method(allocator, class.into(), Args::NONE, None);
        } else {
            format!("allocator undefined for {}", self.module_name(class))
        };
        Err(self.error(Builtin::TypeError, message))
    }

    /// An instance of a class that is known to have plain ones. Its fixed fields are nil.
    #[inline]
    pub fn allocate_plain(&mut self, class: Module) -> Object {
        if class.instance_shape == ShapeId::NONE {
            class.edit(self).instance_shape = self.choose_shape(class);
        }
        Object::allocate(self, class.instance_type, class.instance_shape)
    }

    fn choose_shape(&mut self, class: Module) -> ShapeId {
        let fixed = class.fixed_fields();
        let expected = class.expected_fields.max(fixed.len() + self.fields_set_by_initialize(class, fixed));
        let root = self.root_shape(class, Object::capacity_for(expected));
        fixed.iter().fold(root, |shape, &name| self.shapes.child(shape, name))
    }

    fn fields_set_by_initialize(&mut self, class: Module, known: &[Name]) -> usize {
        let mut names = Set::default();
        for ancestor in class.ancestors() {
            let Some(Body::Ruby(code)) = self.own_method(ancestor, Name::INITIALIZE).map(|method| method.body) else {
                continue;
            };
            names.extend(code.unit.insns.iter().filter_map(|insn| match insn {
                Insn::SetField { name, .. } if !known.contains(name) => Some(*name),
                _ => None,
            }));
        }
        names.len()
    }

    /// Gives every instance of `class`, and of its subclasses, these hidden fields from the start, so
    /// that [`Object::get`] reaches them by index. Call before the class has instances.
    pub fn fix_fields(&mut self, class: Module, names: &[Name]) {
        class.edit(self).fixed_fields = names.to_vec();
        self.forget_instance_shape(class);
    }

    /// Makes the instances of a copy of a class like those of the original.
    pub fn copy_layout(&mut self, original: Module, copy: Module) {
        copy.edit(self).instance_type = original.instance_type;
        self.fix_fields(copy, &original.fixed_fields);
    }

    /// Notes that an instance outgrew its slots, so that later ones get more.
    pub(crate) fn expect_fields(&mut self, class: Module, count: usize) {
        let roomier = Object::capacity_for(count) > self.shapes.capacity(class.instance_shape);
        if class.instance_shape != ShapeId::NONE && roomier && class != self.essential(Builtin::Object) {
            class.edit(self).expected_fields = count;
            class.edit(self).instance_shape = self.choose_shape(class);
            self.invalidate(tier::Dependency::InstanceShape(class));
        }
    }

    pub(super) fn forget_instance_shape(&mut self, class: Module) {
        if class.instance_shape != ShapeId::NONE {
            class.edit(self).instance_shape = ShapeId::NONE;
            self.invalidate(tier::Dependency::InstanceShape(class));
        }
    }
}

#[method(BasicObject, "<allocate>", singleton)]
fn allocate_object(vm: &mut Vm, this: Module) -> Object {
    vm.allocate_plain(this)
}

#[method(String, "<allocate>", singleton)]
fn allocate_string(vm: &mut Vm, this: Module) -> Str {
    Str::with_class(vm, this)
}

#[method(Array, "<allocate>", singleton)]
fn allocate_array(vm: &mut Vm, this: Module) -> Array {
    Array::with_class(vm, this)
}

#[method(Hash, "<allocate>", singleton)]
fn allocate_hash(vm: &mut Vm, this: Module) -> Hash {
    Hash::with_class(vm, this)
}

#[method(Module, "<allocate>", singleton)]
fn allocate_module(vm: &mut Vm, this: Module) -> Module {
    // Few anonymous modules ever need a singleton class.
    vm.bare_module(super::ModuleKind::Module, Some(this), None)
}

#[method(Class, "<allocate>", singleton)]
fn allocate_class(vm: &mut Vm) -> Module {
    vm.new_class(None)
}

#[method(NilClass, "<allocate>", singleton)]
#[method(TrueClass, "<allocate>", singleton)]
#[method(FalseClass, "<allocate>", singleton)]
#[method(Integer, "<allocate>", singleton)]
#[method(Float, "<allocate>", singleton)]
#[method(Symbol, "<allocate>", singleton)]
#[method(Proc, "<allocate>", singleton)]
#[method(Method, "<allocate>", singleton)]
#[method(UnboundMethod, "<allocate>", singleton)]
#[method(Binding, "<allocate>", singleton)]
fn refuse_to_allocate(vm: &mut Vm, this: Module) -> Unwind {
    vm.error(Builtin::TypeError, format!("allocator undefined for {}", vm.module_name(this)))
}
