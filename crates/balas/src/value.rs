//! Ruby values as the host holds them: rooted, and tied to their VM.

use crate::Vm;
use alloc::{rc::Rc, vec::Vec};
use balas_vm::{self as raw, Builtin, Marker};
use core::cell::RefCell;
use core::fmt;

/// Any Ruby value. It keeps its object alive, and every VM but its own refuses it.
///
/// `==` is Ruby's `equal?`.
#[derive(Default)]
pub struct Value {
    raw: raw::Value,
    /// Nil, booleans and small numbers need none, and mean the same in every VM.
    root: Option<(Rc<Handles>, usize)>,
}

/// The values that the host holds of one VM. It outlives the VM if they do.
#[derive(Default)]
pub(crate) struct Handles(RefCell<Slots>);

#[derive(Default)]
struct Slots {
    values: Vec<raw::Value>,
    vacant: Vec<usize>,
}

impl Handles {
    pub fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.0.borrow().values);
    }

    fn hold(self: &Rc<Self>, raw: raw::Value) -> Value {
        let Slots { values, vacant } = &mut *self.0.borrow_mut();
        let slot = vacant.pop().unwrap_or_else(|| {
            values.push(raw::Value::NIL);
            values.len() - 1
        });
        values[slot] = raw;
        Value { raw, root: Some((self.clone(), slot)) }
    }
}

impl Value {
    /// `nil`.
    pub const NIL: Value = Value::immediate(raw::Value::NIL);

    pub(crate) const fn immediate(raw: raw::Value) -> Value {
        Value { raw, root: None }
    }

    /// Whether it is `nil`.
    pub fn is_nil(&self) -> bool {
        self.raw.is_nil()
    }

    /// Whether it is neither `nil` nor `false`.
    pub fn is_truthy(&self) -> bool {
        self.raw.is_truthy()
    }

    /// The value, if it has no object or name behind it.
    pub(crate) fn as_immediate(&self) -> Option<raw::Value> {
        self.root.is_none().then_some(self.raw)
    }
}

impl Vm {
    pub(crate) fn hold(&self, raw: impl Into<raw::Value>) -> Value {
        let raw = raw.into();
        if raw.is_heap() || raw.as_symbol().is_some() { self.shared.handles.hold(raw) } else { Value::immediate(raw) }
    }

    /// The only way from a [`Value`] to its object.
    pub(crate) fn open(&self, vm: &mut raw::Vm, value: &Value) -> raw::Result<raw::Value> {
        match &value.root {
            Some((handles, _)) if !Rc::ptr_eq(handles, &self.shared.handles) => {
                Err(vm.error(Builtin::ArgumentError, "the value belongs to another VM"))
            }
            _ => Ok(value.raw),
        }
    }
}

impl Clone for Value {
    fn clone(&self) -> Value {
        self.root.as_ref().map_or(Value::immediate(self.raw), |(handles, _)| handles.hold(self.raw))
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        if let Some((handles, slot)) = &self.root {
            let mut slots = handles.0.borrow_mut();
            slots.values[*slot] = raw::Value::NIL;
            slots.vacant.push(*slot);
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        let home = |value: &Value| value.root.as_ref().map(|(handles, _)| Rc::as_ptr(handles));
        self.raw == other.raw && home(self) == home(other)
    }
}

impl Eq for Value {}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Value({:#x})", self.raw.bits())
    }
}
