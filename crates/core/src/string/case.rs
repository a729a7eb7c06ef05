//! Upper, lower and title case.

use super::{Mutable, check_not_dummy, or_copy};
use alloc::format;
use balas_encoding::unicode;
use balas_vm::*;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Upper,
    Lower,
    Title,
    Swapped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Unicode,
    Ascii,
    Turkic,
    Fold,
}

impl Rules {
    fn read(vm: &mut Vm, options: &[Value], case: Case) -> Result<Rules> {
        let Some(&first) = options.first() else { return Ok(Rules::Unicode) };
        let first = first.as_symbol().ok_or_else(|| vm.error(Builtin::ArgumentError, "invalid option"))?;
        let second = options.get(1).map(|option| option.as_symbol().map(|name| vm.symbols.text(name)));
        let message = match (vm.symbols.text(first), second) {
            _ if options.len() > 2 => "too many options".into(),
            (b"ascii", None) => return Ok(Rules::Ascii),
            (b"lithuanian", None) => return Ok(Rules::Unicode),
            (b"turkic", None | Some(Some(b"lithuanian"))) | (b"lithuanian", Some(Some(b"turkic"))) => {
                return Ok(Rules::Turkic);
            }
            (b"fold", None) if case == Case::Lower => return Ok(Rules::Fold),
            (b"fold", None) => "option :fold only allowed for downcasing".into(),
            (b"turkic" | b"lithuanian", _) => format!("invalid second option: {}", vm.to_s(options[1])?.lossy()),
            (b"ascii" | b"fold", _) => "no option after :ascii expected".into(),
            _ => "invalid option".into(),
        };
        Err(vm.error(Builtin::ArgumentError, message))
    }
}

fn convert_char(char: char, case: Case, rules: Rules) -> SmallVec<char, 4> {
    let one = |char| SmallVec::from([char]);
    match (case, char) {
        _ if rules == Rules::Ascii && !char.is_ascii() => one(char),
        (Case::Lower, _) if rules == Rules::Fold => unicode::fold(char).collect(),
        (Case::Lower | Case::Swapped, 'I') if rules == Rules::Turkic => one('ı'),
        (Case::Lower | Case::Swapped, 'İ') if rules == Rules::Turkic => one('i'),
        (Case::Upper | Case::Title | Case::Swapped, 'i') if rules == Rules::Turkic => one('İ'),
        (Case::Lower, _) => char.to_lowercase().collect(),
        (Case::Upper, _) => char.to_uppercase().collect(),
        (Case::Title, _) => unicode::title(char).collect(),
        // A title-case letter stands for a capital and a small one.
        (Case::Swapped, 'ǅ') => ['d', 'Ž'].into(),
        (Case::Swapped, 'ǈ') => ['l', 'J'].into(),
        (Case::Swapped, 'ǋ') => ['n', 'J'].into(),
        (Case::Swapped, 'ǲ') => ['d', 'Z'].into(),
        (Case::Swapped, 'ᾈ'..='ῼ') if !char.is_lowercase() && !char.is_uppercase() => {
            let mut letters = char.to_uppercase();
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
        }
        (Case::Swapped, _) => convert_char(char, if char.is_lowercase() { Case::Upper } else { Case::Lower }, rules),
    }
}

fn convert_ascii(bytes: &mut [u8], case: Case) {
    match case {
        Case::Upper => bytes.make_ascii_uppercase(),
        Case::Lower => bytes.make_ascii_lowercase(),
        Case::Title => {
            bytes.make_ascii_lowercase();
            bytes.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
        }
        Case::Swapped => bytes.iter_mut().for_each(|byte| *byte ^= if byte.is_ascii_alphabetic() { 0x20 } else { 0 }),
    }
}

fn convert(vm: &mut Vm, this: Str, case: Case, rules: Rules) -> Result<Str> {
    check_not_dummy(vm, this)?;
    let encoding = this.encoding();
    let is_bytewise = matches!(encoding, Encoding::BINARY | Encoding::US_ASCII)
        || (this.is_ascii() && rules != Rules::Turkic)
        || (encoding == Encoding::UTF_8 && rules == Rules::Ascii);
    let result = Str::with_capacity(vm, this.len(), encoding);
    if is_bytewise {
        result.extend(vm, this.bytes());
        convert_ascii(result.bytes_mut(vm), case);
        result.set_code_range(this.known_code_range());
        return Ok(result);
    }
    // The two quick ways cannot be stopped, so a bounded VM gives them only short work.
    let text = (encoding == Encoding::UTF_8 && !(vm.limits.bounded && this.len() > 1 << 18))
        .then(|| str::from_utf8(this.bytes()).ok())
        .flatten();
    if let (Rules::Unicode, Case::Upper | Case::Lower | Case::Title, Some(mut text)) = (rules, case, text) {
        if let Some(first) = text.chars().next().filter(|_| case == Case::Title) {
            unicode::title(first).for_each(|char| result.extend(vm, char.encode_utf8(&mut [0; 4]).as_bytes()));
            text = &text[first.len_utf8()..];
        }
        // Ruby has no final sigma, so the standard library must not see the capital.
        let text = if case == Case::Upper {
            text.to_uppercase()
        } else if text.contains('Σ') {
            text.replace('Σ', "σ").to_lowercase()
        } else {
            text.to_lowercase()
        };
        result.extend(vm, text.as_bytes());
        return Ok(result);
    }
    if let (Rules::Fold, Some(text)) = (rules, text) {
        let mut folded = alloc::string::String::with_capacity(text.len());
        for char in text.chars() {
            if char.is_ascii() { folded.push(char.to_ascii_lowercase()) } else { folded.extend(unicode::fold(char)) }
        }
        result.extend(vm, folded.as_bytes());
        return Ok(result);
    }
    for (index, char) in this.chars().enumerate() {
        vm.check_halt()?;
        let code = char.code.ok_or_else(|| vm.error(Builtin::ArgumentError, "input string invalid"))?;
        let case = if case == Case::Title && index > 0 { Case::Lower } else { case };
        // Of the legacy multibyte encodings, Ruby maps only ASCII.
        let known = encoding.to_unicode(code).filter(|_| encoding.is_unicode() || char.bytes.len() == 1);
        let mapped = known.and_then(|known| {
            let chars = convert_char(known, case, rules).into_iter();
            chars.map(|char| encoding.encode(encoding.from_unicode(char)?)).collect::<Option<SmallVec<_, 4>>>()
        });
        match mapped {
            Some(mapped) => mapped.iter().for_each(|bytes| result.extend(vm, bytes)),
            None => result.extend(vm, char.bytes),
        }
    }
    Ok(result)
}

pub(super) fn folded(vm: &mut Vm, this: Str) -> Result<Str> {
    convert(vm, this, Case::Lower, Rules::Fold)
}

fn converted(vm: &mut Vm, this: Str, case: Case, options: Rest) -> Result<Str> {
    let rules = Rules::read(vm, &options, case)?;
    let changed = if this.is_empty() { None } else { Some(convert(vm, this, case, rules)?) };
    Ok(or_copy(vm, this, changed))
}

fn convert_in_place(vm: &mut Vm, this: Mutable, case: Case, options: Rest) -> Result<Option<Str>> {
    let result = converted(vm, this.0, case, options)?;
    this.update(vm, (result.bytes() != this.0.bytes()).then_some(result))
}

#[method(String, "upcase")]
fn upcase(vm: &mut Vm, this: Str, options: Rest) -> Result<Str> {
    converted(vm, this, Case::Upper, options)
}

#[method(String, "upcase!")]
fn upcase_in_place(vm: &mut Vm, this: Mutable, options: Rest) -> Result<Option<Str>> {
    convert_in_place(vm, this, Case::Upper, options)
}

#[method(String, "downcase")]
fn downcase(vm: &mut Vm, this: Str, options: Rest) -> Result<Str> {
    converted(vm, this, Case::Lower, options)
}

#[method(String, "downcase!")]
fn downcase_in_place(vm: &mut Vm, this: Mutable, options: Rest) -> Result<Option<Str>> {
    convert_in_place(vm, this, Case::Lower, options)
}

#[method(String, "capitalize")]
fn capitalize(vm: &mut Vm, this: Str, options: Rest) -> Result<Str> {
    converted(vm, this, Case::Title, options)
}

#[method(String, "capitalize!")]
fn capitalize_in_place(vm: &mut Vm, this: Mutable, options: Rest) -> Result<Option<Str>> {
    convert_in_place(vm, this, Case::Title, options)
}

#[method(String, "swapcase")]
fn swapcase(vm: &mut Vm, this: Str, options: Rest) -> Result<Str> {
    converted(vm, this, Case::Swapped, options)
}

#[method(String, "swapcase!")]
fn swapcase_in_place(vm: &mut Vm, this: Mutable, options: Rest) -> Result<Option<Str>> {
    convert_in_place(vm, this, Case::Swapped, options)
}
