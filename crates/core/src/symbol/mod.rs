//! Symbol: its text, its order and how `inspect` quotes it.

use crate::identifier::is_word;
use crate::string;
use balas_vm::*;
use core::cmp::Ordering;

#[method(Symbol, "to_s" | "id2name", leaf)]
#[primitive(leaf)]
fn symbol_text(vm: &mut Vm, this: Symbol) -> Str {
    let text = vm.name_string(this.0);
    text.chill(Str::CHILLED | Str::FROM_SYMBOL);
    text
}

#[method(Symbol, "length" | "size", leaf)]
fn length(vm: &mut Vm, this: Symbol) -> usize {
    match vm.symbols.encoding(this.0) {
        Encoding::US_ASCII => vm.symbols.text(this.0).len(),
        _ => vm.name_string(this.0).char_count(),
    }
}

#[method(Symbol, "name", leaf)]
fn name(vm: &mut Vm, this: Symbol) -> Str {
    vm.frozen_name(this.0)
}

#[method(Symbol, "to_sym" | "intern", leaf)]
fn to_sym(this: Value) -> Value {
    this
}

#[method(Symbol, "to_proc", leaf)]
fn to_proc(vm: &mut Vm, this: Symbol) -> Proc {
    vm.symbol_proc(this.0)
}

#[method(Symbol, "==" | "===", leaf)]
fn equal(this: Value, other: Value) -> bool {
    this == other
}

#[method(Symbol, "<=>", leaf)]
fn compare(vm: &mut Vm, this: Symbol, other: Value) -> Option<Ordering> {
    let (this, other) = (this.0, other.as_symbol()?);
    let order = vm.symbols.text(this).cmp(vm.symbols.text(other));
    Some(order.then_with(|| string::compare(vm.name_string(this), vm.name_string(other))))
}

#[method(Symbol, "encoding", leaf)]
fn encoding(vm: &mut Vm, this: Symbol) -> Encoding {
    vm.symbols.encoding(this.0)
}

#[method(Symbol, "all_symbols", singleton)]
fn all_symbols(vm: &mut Vm) -> Array {
    let all = Array::with_capacity(vm, vm.symbols.all().count());
    // With room for them all, nothing is allocated, and so no name is freed, on the way.
    vm.symbols.all().collect::<alloc::vec::Vec<_>>().into_iter().for_each(|name| all.push(vm, name));
    all
}

/// Whether a colon before `text` reads as a symbol.
fn is_literal(text: &[u8]) -> bool {
    const OPERATORS: &str = "+ - * / % ** +@ -@ ! != !~ ~ == === =~ < <= <=> > >= << >> & | ^ [] []= `";
    match text {
        [b'@', b'@', name @ ..] | [b'@', name @ ..] => is_word(name),
        [b'$', b'-', letter] => letter.is_ascii_digit() || is_word(&[*letter]),
        [b'$', sign] if b"~*$?!@/\\;,.=:<>\"&`'+0".contains(sign) => true,
        [b'$', b'1'..=b'9', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        [b'$', name @ ..] => is_word(name),
        [name @ .., b'?' | b'!' | b'='] if is_word(name) => true,
        _ => is_word(text) || OPERATORS.split(' ').any(|operator| operator.as_bytes() == text),
    }
}

#[method(Symbol, "inspect", leaf)]
fn inspect(vm: &mut Vm, this: Symbol) -> Result<Str> {
    let (text, shown_in) = (vm.name_string(this.0), vm.encodings().for_inspect());
    let is_plain = |code| string::is_shown_plainly(code, text.encoding(), shown_in);
    // The later bytes of a character may look like punctuation.
    let first_bytes = || text.chars().map(|char| char.bytes[0]).collect::<alloc::vec::Vec<_>>();
    let is_bare = text.encoding().is_ascii_compatible()
        && match text.is_ascii() {
            true => is_literal(text.bytes()) && text.bytes().iter().all(u8::is_ascii_graphic),
            false => is_literal(&first_bytes()) && text.chars().all(|char| char.code.is_some_and(is_plain)),
        };
    let shown = if is_bare { text } else { string::inspect(vm, text)? };
    shown.splice(vm, 0..0, b":");
    Ok(shown)
}
