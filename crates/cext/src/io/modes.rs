//! Opening streams, and what their modes and encodings mean.

use balas_os::io::{self as os, Io};

use crate::encodings::{CEncoding, Found};
use crate::prelude::*;

/// `struct rb_io_encoding`.
#[repr(C)]
struct Conversion {
    /// The encoding of the strings that are read.
    encoding: Found,
    /// The encoding of the bytes, if they are converted.
    source: Found,
    flags: c_int,
    options: Value,
}

impl Conversion {
    /// What a `Runtime::OpenMode` asks for.
    fn of(vm: &mut Vm, mode: Value) -> Result<Conversion> {
        let mut record = |role: &str| {
            let encoding = vm.call(mode, role, &[])?;
            encoding.is_truthy().then(|| vm.convert(encoding).map(CEncoding::of)).transpose()
        };
        let (external, internal) = (record("external")?, record("internal")?);
        let options = vm.call(mode, "transcoding", &[])?;
        Ok(Conversion { encoding: internal.or(external), source: internal.and(external), flags: 0, options })
    }
}

fn attach(vm: &mut Vm, class: Module, fd: c_int, bits: c_int, path: Value) -> Result<Io> {
    let io = vm.allocate(class).and_then(|object| vm.convert(object))?;
    os::io_attach(vm, io, fd, bits.into(), path);
    Ok(io)
}

api! {
    fn rb_io_extract_modeenc(
        vm, mode: &mut Value, permissions: Option<&mut Value>, options: Value, flags: Out<c_int>, bits: Out<c_int>,
        conversion: Out<Conversion>,
    ) {
        let options = options.cast().unwrap_or_else(|| Hash::new(vm));
        let parsed = core_method!("Runtime::Extension.open_mode").call(vm, &[*mode, options.into()])?;
        conversion.set(Conversion::of(vm, parsed)?);
        flags.set(vm.call(parsed, "flags", &[]).and_then(|flags| vm.convert(flags))?);
        bits.set(vm.call(parsed, "bits", &[]).and_then(|bits| vm.convert(bits))?);
        let keywords = Keywords(Some(options.copy(vm)));
        *mode = mode.non_nil().or(keywords.take(vm, "mode")?).into();
        match (permissions, keywords.take(vm, "perm")?.and_then(Value::non_nil)) {
            (Some(place), Some(given)) if place.is_nil() => *place = given,
            (Some(_), Some(_)) => return Err(vm.error(Builtin::ArgumentError, "perm specified twice")),
            _ => {}
        }
        Ok(())
    }

    fn rb_io_extract_encoding_option(vm, options: Value, encoding: Out<Found>, source: Out<Found>) -> Truth {
        let parsed = core_method!("Runtime::Extension.encoding_option").call(vm, &[options])?;
        let Some(conversion) = parsed.non_nil().map(|mode| Conversion::of(vm, mode)).transpose()? else {
            return Ok(false.into());
        };
        encoding.set(conversion.encoding);
        source.set(conversion.source);
        Ok(true.into())
    }

    fn rb_io_open_descriptor(
        vm, class: Module, fd: c_int, bits: c_int, path: Value, timeout: Value, conversion: Option<&Conversion>,
    ) -> Io {
        let path = vm.convert::<Nilable<Str>>(path)?.0.map(|path| path.snapshot(vm));
        let io = attach(vm, class, fd, bits, path.into())?;
        let stream = io.edit(vm);
        stream.timeout = timeout;
        if let Some(&Conversion { encoding, source, options, .. }) = conversion {
            stream.external = source.or(encoding).map(CEncoding::encoding);
            (stream.internal, stream.transcoding) = (source.and(encoding).map(CEncoding::encoding), options.cast());
        }
        Ok(io)
    }

    fn rb_io_fdopen(vm, fd: c_int, flags: c_int, path: Text) -> Io {
        let class = vm.class(if path.bytes().is_some_and(|path| path != b"-") { "File" } else { "IO" });
        let (bits, path) = (rb_io_oflags_fmode(flags), path.into_value(vm)?);
        attach(vm, class, fd, bits, path)
    }
}

forward! {
    rb_io_modestr_fmode(mode: Text) -> c_int = "Runtime::Extension.mode_bits";
    rb_io_oflags_fmode(flags: c_int) -> c_int = "Runtime::Extension.mode_bits";
    rb_io_modestr_oflags(mode: Text) -> c_int;
    rb_file_open(path: Text, mode: Text) = "Runtime::Extension.rb_file_open_str";
    rb_file_open_str(path, mode: Text);
}
