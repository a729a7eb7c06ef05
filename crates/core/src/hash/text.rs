//! A hash as text.

use super::each_entry;
use crate::recursion::guard;
use crate::string::append_inspected;
use balas_vm::*;

/// Whether `name: ` reads back as this symbol, with no quotes.
fn is_bare_label(vm: &mut Vm, name: Name) -> Result<bool> {
    let text = vm.symbols.text(name);
    if !text.is_ascii() {
        return Ok(!matches!(vm.inspect(name.into())?.bytes(), [_, b'"' | b'@' | b'$', ..] | [.., b'=']));
    }
    let stem = text.strip_suffix(b"?").or_else(|| text.strip_suffix(b"!")).unwrap_or(text);
    Ok(crate::identifier::is_word(stem))
}

#[method(Hash, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Hash) -> Result<Str> {
    let text = guard(vm, Name::INSPECT, this.into(), Value::NIL, |vm| {
        let text = Str::ascii(vm, "{");
        each_entry(vm, this, |vm, key, value| {
            let is_first = text.len() == 1;
            if !is_first {
                text.extend_ascii(vm, b", ");
            }
            if let Some(name) = key.as_symbol() {
                let label = vm.name_string(name);
                if is_bare_label(vm, name)? {
                    if is_first && label.is_ascii() {
                        text.set_encoding(label.encoding());
                    }
                    text.append(vm, label)?;
                } else {
                    append_inspected(vm, text, label.into(), is_first)?;
                }
                text.extend_ascii(vm, b": ");
            } else {
                append_inspected(vm, text, key, is_first)?;
                text.extend_ascii(vm, b" => ");
            }
            append_inspected(vm, text, value, false)
        })?;
        text.extend_ascii(vm, b"}");
        Ok(text)
    })?;
    Ok(text.unwrap_or_else(|| Str::ascii(vm, "{...}")))
}
