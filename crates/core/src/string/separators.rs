//! `$/` and `$;`, the default separators of lines and fields.

use super::pattern::is_regexp;
use alloc::format;
use balas_vm::*;

/// An unset `$/` is a newline.
struct Separators {
    line: Value,
    field: Value,
}

impl Default for Separators {
    fn default() -> Separators {
        Separators { line: Value::UNDEF, field: Value::NIL }
    }
}

impl Record for Separators {
    const NAME: &'static str = "separators";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&[self.line, self.field]);
    }
}

#[method(Globals, "$/" | "$-0")]
#[primitive(leaf)]
pub fn line_separator(vm: &mut Vm) -> Value {
    let separators = vm.state::<Separators>();
    if separators.line == Value::UNDEF {
        separators.edit(vm).line = vm.frozen_string(b"\n", Encoding::US_ASCII).into();
    }
    separators.line
}

fn set_line_separator(vm: &mut Vm, name: &str, mut value: Value) -> Result<()> {
    if let Some(text) = value.cast::<Str>() {
        vm.warn_deprecated(format!("non-nil '{name}' is deprecated"))?;
        let is_kept = value.is_frozen() && value.shape() == ShapeId::STRING && vm.field_names(value).is_empty();
        if !is_kept {
            value = text.copy(vm).into();
            vm.freeze(value);
        }
    } else if !value.is_nil() {
        return Err(vm.error(Builtin::TypeError, format!("value of {name} must be String")));
    }
    vm.state::<Separators>().edit(vm).line = value;
    Ok(())
}

#[method(Globals, "$/=")]
fn set_slash(vm: &mut Vm, value: Value) -> Result<()> {
    set_line_separator(vm, "$/", value)
}

#[method(Globals, "$-0=")]
fn set_dash_zero(vm: &mut Vm, value: Value) -> Result<()> {
    set_line_separator(vm, "$-0", value)
}

#[method(Globals, "$;" | "$-F")]
pub fn field_separator(vm: &mut Vm) -> Value {
    vm.state::<Separators>().field
}

#[method(Globals, "$;=" | "$-F=")]
fn set_field_separator(vm: &mut Vm, mut value: Value) -> Result<()> {
    if !value.is_nil() {
        if !is_regexp(value) {
            let text = vm.try_convert::<Str>(value)?;
            value = text.ok_or_else(|| vm.error(Builtin::TypeError, "value of $; must be String or Regexp"))?.into();
        }
        vm.warn_deprecated("non-nil '$;' is deprecated")?;
    }
    vm.state::<Separators>().edit(vm).field = value;
    Ok(())
}
