//! A Struct or a Data as text.

use super::members;
use crate::identifier::{Kind, kind};
use crate::recursion::guard;
use crate::string::append_inspected;
use alloc::format;
use balas_vm::*;

#[method(Struct, "inspect" | "to_s")]
#[method(Data, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Object) -> Result<Str> {
    let class = vm.class_of(this.into());
    let word = if class.inherits(vm.class(Builtin::Data)) { "data" } else { "struct" };
    let path = vm.module_name(class);
    let shown_path = if path.starts_with('#') { "" } else { &path };
    let text = guard(vm, Name::INSPECT, this.into(), Value::NIL, |vm| {
        let text = Str::utf8(vm, &format!("#<{word} {shown_path}"));
        for (at, name) in members(vm, class).iter().filter_map(Value::as_symbol).enumerate() {
            text.extend_ascii(vm, if at > 0 { b", " } else { &b" "[..usize::from(!shown_path.is_empty())] });
            if matches!(kind(vm, name), Some(Kind::Local | Kind::Constant)) {
                let bare = vm.name_string(name);
                text.append(vm, bare)?;
            } else {
                append_inspected(vm, text, name.into(), false)?;
            }
            text.extend_ascii(vm, b"=");
            append_inspected(vm, text, this.get(vm, at), false)?;
        }
        text.extend_ascii(vm, b">");
        Ok(text)
    })?;
    Ok(text.unwrap_or_else(|| Str::utf8(vm, &format!("#<{word} {path}:...>"))))
}
