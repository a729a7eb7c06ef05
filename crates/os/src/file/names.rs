//! The methods of File that compute names.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use balas_vm::*;

use super::syntax;
use crate::dir::fnmatch::{self, Flags};
use crate::error::OrRaise;
use crate::sys;
use crate::text::{self, CText, Path};

#[method(File, "path", singleton)]
fn path(vm: &mut Vm, path: Path) -> Str {
    path.0.copy(vm)
}

#[method(File, "basename", singleton)]
fn basename(vm: &mut Vm, path: Path, suffix: Option<Str>) -> Str {
    let name = syntax::basename(path.bytes());
    path.derive(vm, suffix.map_or(name, |suffix| syntax::without_suffix(name, suffix.bytes())))
}

#[method(File, "dirname", singleton)]
fn dirname(vm: &mut Vm, path: Path, levels: Option<i32>) -> Result<Str> {
    let levels = levels.unwrap_or(1);
    if levels < 0 {
        return Err(vm.error(Builtin::ArgumentError, format!("negative level: {levels}")));
    }
    let levels = (levels as usize).min(path.bytes().len() + 1);
    Ok(path.derive(vm, (0..levels).fold(path.bytes(), |name, _| syntax::dirname(name))))
}

#[method(File, "extname", singleton)]
fn extname(vm: &mut Vm, path: Path) -> Str {
    path.derive(vm, syntax::extname(path.bytes()))
}

#[method(File, "join", singleton)]
fn join(vm: &mut Vm, parts: Rest) -> Result<Str> {
    join_all(vm, &mut parts.iter().copied(), &mut Vec::new())
}

fn join_all(vm: &mut Vm, parts: &mut dyn Iterator<Item = Value>, enclosing: &mut Vec<Array>) -> Result<Str> {
    vm.check_stack()?;
    let mut joined: Option<Str> = None;
    for part in parts {
        let part = match part.cast::<Array>() {
            Some(array) if enclosing.contains(&array) => {
                return Err(vm.error(Builtin::ArgumentError, "recursive array"));
            }
            Some(array) => {
                enclosing.push(array);
                join_all(vm, &mut array.iter(), enclosing).inspect(|_| _ = enclosing.pop())?
            }
            None if part.is::<Str>() => vm.convert::<CText>(part).and_then(|_| vm.convert::<Path>(part))?.0,
            None => vm.convert::<Path>(part)?.0,
        };
        let Some(joined) = joined else {
            joined = Some(Str::new(vm, part.bytes(), part.encoding()));
            continue;
        };
        let (kept, separator) = syntax::joint(joined.bytes(), part.bytes());
        joined.truncate(vm, kept);
        joined.extend(vm, separator);
        joined.append(vm, part)?;
    }
    Ok(joined.unwrap_or_else(|| Str::ascii(vm, "")))
}

#[method(File, "absolute_path?", singleton)]
fn is_absolute(path: Path) -> bool {
    path.bytes().starts_with(b"/")
}

#[method(File, "absolute_path", singleton)]
fn absolute_path(vm: &mut Vm, path: Path, base: Option<Nilable<Path>>) -> Result<Str> {
    let base = match base.and_then(|base| base.0) {
        _ if is_absolute(path) => path.0,
        Some(base) => absolute_path(vm, base, None)?,
        None => crate::dir::pwd(vm)?,
    };
    let encoding = path.0.check_compatible(vm, base)?;
    Ok(Str::new(vm, &syntax::resolve(base.bytes(), path.bytes()), encoding))
}

#[method(File, "expand_path", singleton)]
fn expand_path(vm: &mut Vm, path: Path, base: Option<Nilable<Path>>) -> Result<Str> {
    let path = expand_home(vm, path)?;
    let base = base.and_then(|base| base.0).map(|base| expand_home(vm, base)).transpose()?;
    absolute_path(vm, path, Some(Nilable(base)))
}

fn expand_home(vm: &mut Vm, path: Path) -> Result<Path> {
    let Some(named) = path.bytes().strip_prefix(b"~") else { return Ok(path) };
    let (user, rest) = named.split_at(memchr::memchr(b'/', named).unwrap_or(named.len()));
    let user = CString::new(user).ok().map(CText);
    let home = home(vm, Some(Nilable(user)))?;
    if !home.bytes().starts_with(b"/") {
        return Err(vm.error(Builtin::ArgumentError, "non-absolute home"));
    }
    Ok(Path(path.derive(vm, &[home.bytes(), rest].concat())))
}

#[method(Dir, "home", singleton)]
fn home(vm: &mut Vm, user: Option<Nilable<CText>>) -> Result<Str> {
    let user = user.and_then(|user| user.0).map(|user| user.0).filter(|user| !user.is_empty());
    if let Some(home) = std::env::var_os("HOME").filter(|_| user.is_none()) {
        return Ok(text::from_system(vm, home));
    }
    match (sys::accounts::home(user.as_deref()), user) {
        (Some(home), _) => Ok(text::from_system(vm, home)),
        (None, Some(user)) => {
            Err(vm.error(Builtin::ArgumentError, format!("user {} doesn't exist", user.to_string_lossy())))
        }
        (None, None) => Err(vm.error(Builtin::ArgumentError, "couldn't find HOME environment -- expanding '~'")),
    }
}

fn within(path: Path, base: Option<Nilable<Path>>) -> std::path::PathBuf {
    let Some(base) = base.and_then(|base| base.0) else { return path.native().into() };
    match (path.native().strip_prefix(".."), base.native().canonicalize()) {
        // The system would refuse to go up from a base that is a file.
        (Ok(rest), Ok(real)) => real.parent().unwrap_or(&real).join(rest),
        _ => base.native().join(path.native()),
    }
}

/// A resolved name, in the encoding of `path` if it can be.
fn resolved(vm: &mut Vm, real: &std::path::Path, path: Path, base: Option<Nilable<Path>>) -> Result<Str> {
    let found = base.and_then(|base| base.0).unwrap_or(path).derive(vm, real.as_os_str().as_bytes());
    let wanted = path.derive(vm, b"").encoding();
    if found.is_ascii() || [Encoding::BINARY, Encoding::US_ASCII].contains(&found.encoding()) {
        return Ok(path.derive(vm, found.bytes()));
    }
    let converted = text::transcode(vm, found, wanted, None);
    Ok(vm.rescue(converted, Builtin::EncodingError)?.unwrap_or(found))
}

#[method(File, "realpath", singleton)]
fn realpath(vm: &mut Vm, path: Path, base: Option<Nilable<Path>>) -> Result<Str> {
    let real = within(path, base).canonicalize().or_raise_in(vm, "rb_realpath_internal", path)?;
    let (real, wanted) = (resolved(vm, &real, path, base)?, path.derive(vm, b"").encoding());
    real.set_encoding(wanted);
    Ok(real)
}

#[method(File, "realdirpath", singleton)]
fn realdirpath(vm: &mut Vm, path: Path, base: Option<Nilable<Path>>) -> Result<Str> {
    let mut name = within(path, base);
    // Only the last part may be missing, after following links. A loop of them is not "not found".
    let real = loop {
        let folder = std::path::Path::new(OsStr::from_bytes(syntax::dirname(name.as_os_str().as_bytes())));
        match (name.canonicalize(), name.read_link(), name.file_name()) {
            (Err(error), Ok(target), _) if error.kind() == std::io::ErrorKind::NotFound => name = folder.join(target),
            (Err(error), _, Some(last)) if error.kind() == std::io::ErrorKind::NotFound => {
                break folder.canonicalize().map(|it| it.join(last));
            }
            (result, ..) => break result,
        }
    };
    let real = real.or_raise_in(vm, "realpath_rec", path)?;
    resolved(vm, &real, path, base)
}

#[method(File, "readlink", singleton)]
fn readlink(vm: &mut Vm, path: Path) -> Result<Str> {
    let target = path.native().read_link().or_raise_in(vm, "rb_readlink", path)?;
    Ok(text::from_system(vm, target))
}

#[method(File, "fnmatch" | "fnmatch?", singleton)]
fn matches(pattern: Str, path: Path, flags: Option<i32>) -> bool {
    fnmatch::matches(pattern.bytes(), path.bytes(), Flags::from_bits_truncate(flags.unwrap_or(0) as u32))
}
