//! Converting text between encodings. An `rb_econv_t` is a root that holds an Encoding::Converter.

use balas_os::text::transcode;

use super::CEncoding;
use crate::prelude::*;
use crate::roots::Root;

/// By `rb_econv_result_t`.
const RESULTS: [&str; 7] = [
    "invalid_byte_sequence",
    "undefined_conversion",
    "destination_buffer_full",
    "source_buffer_empty",
    "finished",
    "after_output",
    "incomplete_input",
];

/// The string converted, or as it is if it cannot be.
pub fn convert(vm: &mut Vm, string: Str, from: Encoding, to: Encoding, options: Option<(c_int, Value)>) -> Result<Str> {
    let is_relabelled = to == Encoding::BINARY || string.is_ascii() && to.is_ascii_compatible();
    if from == to || is_relabelled && string.encoding() == to {
        return Ok(string);
    }
    let copy = string.copy(vm);
    copy.set_encoding(if is_relabelled { to } else { from });
    let converted = match options {
        _ if is_relabelled => Ok(copy),
        None => transcode(vm, copy, to, None),
        Some((flags, options)) => {
            let values = [copy.into(), to.into_value(vm)?, Value::small(flags.into()), options];
            core_method!("Runtime::Extension.rb_str_encode").ask(vm, &values)
        }
    };
    Ok(vm.rescue(converted, Builtin::EncodingError)?.unwrap_or(string))
}

fn convert_between(
    vm: &mut Vm,
    string: Str,
    ends: [Option<&CEncoding>; 2],
    options: Option<(c_int, Value)>,
) -> Result<Str> {
    let [from, to] = ends.map(|record| record.map(CEncoding::encoding));
    to.map_or(Ok(string), |to| convert(vm, string, from.unwrap_or(string.encoding()), to, options))
}

fn append(vm: &mut Vm, converter: &Root, source: Value, destination: Value, flags: c_int) -> Result<Value> {
    core_method!("Runtime::Extension.econv_append")
        .call(vm, &[converter.0, source, destination, Value::small(flags.into())])
}

api! {
    fn rb_str_conv_enc(vm, string: Str, from: Option<&CEncoding>, to: Option<&CEncoding>) -> Str {
        convert_between(vm, string, [from, to], None)
    }

    fn rb_str_conv_enc_opts(
        vm, string: Str, from: Option<&CEncoding>, to: Option<&CEncoding>, flags: c_int, options: Value,
    ) -> Str {
        convert_between(vm, string, [from, to], Some((flags, options)))
    }

    fn rb_str_export_to_enc(vm, string: Str, to: Option<&CEncoding>) -> Str {
        convert_between(vm, string, [None, to], None)
    }

    fn rb_str_export(vm, string: Str) -> Str {
        let to = vm.encodings().external;
        convert(vm, string, string.encoding(), to, None)
    }

    fn rb_str_export_locale(vm, string: Str) -> Str {
        let to = vm.encodings().locale;
        convert(vm, string, string.encoding(), to, None)
    }

    fn rb_econv_prepare_options(vm, given: Value, options: &mut Value, flags: c_int) -> c_int {
        let pair: Array = core_method!("Runtime::Extension.econv_options").ask(vm, &[given, Value::small(flags.into())])?;
        *options = pair.at(1);
        vm.convert(pair.at(0))
    }

    fn rb_econv_prepare_opts(_, given: Value, options: &mut Value) -> c_int {
        Ok(rb_econv_prepare_options(given, options, 0))
    }

    fn rb_econv_open_opts(vm, from: Text, to: Text, flags: c_int, options: Value) -> Option<Box<Root>> {
        let values = [from.into_value(vm)?, to.into_value(vm)?, Value::small(flags.into()), options];
        Ok(core_method!("Runtime::Extension.econv_open").call(vm, &values)?.non_nil().map(Root::new))
    }

    fn rb_econv_open(_, from: Text, to: Text, flags: c_int) -> Option<Box<Root>> {
        Ok(rb_econv_open_opts(from, to, flags, Value::NIL))
    }

    fn rb_econv_convert(
        vm, converter: &Root, source: *mut *const u8, source_end: *const u8, out: *mut *mut u8, out_end: *mut u8,
        flags: c_int,
    ) -> c_int {
        let input = Str::new(vm, source.as_ref().map_or(&[], |&start| between(start, source_end)), Encoding::BINARY);
        let (output, room) = (Str::new(vm, b"", Encoding::BINARY), out.as_ref().map_or(0, |&it| between(it, out_end).len()));
        let [start, room, flags] = [0, room as i64, flags.into()].map(Value::small);
        let result = vm.call(converter.0, "primitive_convert", &[input.into(), output.into(), start, room, flags])?;
        source.as_mut().into_iter().for_each(|source| *source = source_end.sub(input.len()));
        if let Some(out) = out.as_mut() {
            out.copy_from(output.bytes().as_ptr(), output.len());
            *out = out.add(output.len());
        }
        let result = vm.convert(result).map(|name| vm.name_text(name))?;
        Ok(RESULTS.iter().position(|&name| name == result).unwrap_or_default() as c_int)
    }

    fn rb_econv_str_convert(vm, converter: &Root, source: Value, flags: c_int) -> Value {
        append(vm, converter, source, Value::NIL, flags)
    }

    fn rb_econv_str_append(vm, converter: &Root, source: Value, destination: Value, flags: c_int) -> Value {
        append(vm, converter, source, destination, flags)
    }

    fn rb_econv_make_exception(vm, converter: &Root) -> Value {
        vm.call(converter.0, "last_error", &[])
    }

    fn rb_econv_check_error(vm, converter: &Root) {
        vm.call(converter.0, "last_error", &[])?.non_nil().map_or(Ok(()), |error| Err(vm.raise(error)))
    }

    fn rb_econv_append(vm, converter: &Root, bytes: *const u8, len: c_long, destination: Value, flags: c_int) -> Value {
        let source = Str::new(vm, slice(bytes, len), Encoding::BINARY);
        append(vm, converter, source.into(), destination, flags)
    }
}

pure! {
    fn rb_econv_close(_converter: Option<Box<Root>>) {}
}

forward! {
    rb_str_encode(string, encoding, flags: c_int, options);
}
