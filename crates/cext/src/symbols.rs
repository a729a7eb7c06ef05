//! Symbols and IDs. Handing C an ID pins its name; handing it a Symbol does not.

use balas_core::identifier::{self, Kind};

use crate::encodings::CEncoding;
use crate::prelude::*;
use crate::roots;

fn frozen_text(vm: &mut Vm, name: Name) -> Str {
    vm.frozen_string(vm.symbols.text(name), vm.symbols.encoding(name))
}

/// A C string that is never freed.
pub fn lasting(vm: &mut Vm, bytes: &[u8]) -> Text {
    let string = vm.frozen_string(bytes, Encoding::UTF_8);
    roots::pin(vm, string);
    Text::of(string)
}

fn existing(vm: &mut Vm, place: &mut Value) -> Result<Option<Name>> {
    let Some(text) = vm.try_convert::<Str>(*place)?.filter(|text| !text.is_broken()) else {
        return vm.convert(*place).map(Some);
    };
    *place = text.into();
    Ok(vm.symbols.find(text.bytes(), text.encoding()))
}

fn name_of(vm: &mut Vm, symbol: Value) -> Result<Name> {
    symbol.as_symbol().ok_or_else(|| vm.wrong_type(symbol, "symbol"))
}

fn is(vm: &Vm, id: Id, kind: Kind) -> Result<Truth> {
    Ok((identifier::kind(vm, id.name()) == Some(kind)).into())
}

pure! {
    fn rb_id2sym(id: Id) -> Value {
        if id == Id::NONE { Value::FALSE } else { id.name().into() }
    }
}

api! {
    fn rb_intern(vm, name: Text) -> Id {
        let name = name.name(vm);
        Ok(Id::pinned(vm, name))
    }

    fn rb_intern2(vm, name: *const u8, len: c_long) -> Id {
        let name = vm.symbols.add(slice(name, len), Encoding::UTF_8);
        Ok(Id::pinned(vm, name))
    }

    fn rb_intern3(vm, name: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Id {
        let name = Str::new(vm, slice(name, len), CEncoding::or_binary(encoding));
        vm.convert(name.into())
    }

    fn rb_to_id(vm, name: Value) -> Id {
        vm.convert(name)
    }

    fn rb_to_symbol(vm, name: Value) -> Value {
        vm.convert::<Name>(name).map(Value::from)
    }

    fn rb_sym2id(vm, symbol: Value) -> Id {
        name_of(vm, symbol).map(|name| Id::pinned(vm, name))
    }

    fn rb_sym2str(vm, symbol: Value) -> Str {
        name_of(vm, symbol).map(|name| frozen_text(vm, name))
    }

    fn rb_sym_to_s(vm, symbol: Value) -> Str {
        name_of(vm, symbol).map(|name| vm.name_string(name))
    }

    fn rb_id2str(vm, id: Id) -> Option<Str> {
        Ok((id != Id::NONE).then(|| frozen_text(vm, id.name())).inspect(|&text| roots::pin(vm, text)))
    }

    fn rb_id2name(vm, id: Id) -> Text {
        Ok(if id == Id::NONE { Text::NULL } else { lasting(vm, vm.symbols.text(id.name())) })
    }

    fn rb_check_id(vm, name: &mut Value) -> Id {
        Ok(existing(vm, name)?.map_or(Id::NONE, |name| Id::pinned(vm, name)))
    }

    fn rb_check_symbol(vm, name: &mut Value) -> Value {
        existing(vm, name).map(Value::from)
    }

    fn rb_check_id_cstr(vm, name: *const u8, len: c_long, encoding: &CEncoding) -> Id {
        Ok(vm.symbols.find(slice(name, len), encoding.encoding()).map_or(Id::NONE, |name| Id::pinned(vm, name)))
    }

    fn rb_check_symbol_cstr(vm, name: *const u8, len: c_long, encoding: &CEncoding) -> Value {
        Ok(vm.symbols.find(slice(name, len), encoding.encoding()).into())
    }

    fn rb_id_attrset(vm, id: Id) -> Id {
        let (text, encoding) = (vm.symbols.text(id.name()), vm.symbols.encoding(id.name()));
        let name = vm.symbols.add(&[text.strip_suffix(b"=").unwrap_or(text), b"="].concat(), encoding);
        Ok(Id::pinned(vm, name))
    }

    fn rb_is_const_id(vm, id: Id) -> Truth {
        is(vm, id, Kind::Constant)
    }

    fn rb_is_instance_id(vm, id: Id) -> Truth {
        is(vm, id, Kind::InstanceVariable)
    }

    fn rb_is_class_id(vm, id: Id) -> Truth {
        is(vm, id, Kind::ClassVariable)
    }

    fn rb_is_local_id(vm, id: Id) -> Truth {
        is(vm, id, Kind::Local)
    }

    fn rb_is_global_id(vm, id: Id) -> Truth {
        Ok(vm.symbols.text(id.name()).starts_with(b"$").into())
    }

    fn rb_is_attrset_id(vm, id: Id) -> Truth {
        let stem = vm.symbols.text(id.name()).strip_suffix(b"=");
        Ok(stem.is_some_and(|stem| stem == b"[]" || identifier::is_word(stem)).into())
    }

    fn rb_enc_symname2_p(vm, name: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Truth {
        let name = Str::new(vm, slice(name, len), CEncoding::or_binary(encoding));
        if name.is_broken() { Ok(false.into()) } else { core_method!("Runtime::Extension.rb_symname_p").ask(vm, &[name.into()]) }
    }

    fn rb_enc_symname_p(_, name: Text, encoding: Option<&CEncoding>) -> Truth {
        Ok(name.bytes().map_or(false.into(), |name| rb_enc_symname2_p(name.as_ptr(), name.len() as c_long, encoding)))
    }
}

aliases! {
    rb_intern_str = rb_to_id;
    rb_str_intern = rb_to_symbol;
}

forward! {
    rb_symname_p(name: Text) -> Truth;
    rb_sym_all_symbols() = "Symbol.all_symbols";
    rb_sym_to_proc(symbol) = "Symbol#to_proc";
}
