//! Running files of source, for loader.rb.

mod bytecode;
mod index;
pub mod library;
mod prelude;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use balas_bytecode::{CompileRequest, UnitKind};
use balas_vm::module::constants::ConstantScope;
use balas_vm::*;
use rustix::fs::{Access, CWD, Mode, OFlags, ResolveFlags};

use crate::error::OrRaise;
use crate::text::{self, Path};

/// The version in the names of an installation's folders.
const LIBRARY_VERSION: &str = "4.0.0";

/// Loads a compiled extension and runs its initialiser.
pub type ExtensionLoader = fn(&mut Vm, &std::path::Path) -> Result<()>;

/// How a VM loads code. Set it before running any.
#[derive(Default)]
pub struct Settings {
    /// The folders to search before the standard library's.
    pub load_path: Vec<OsString>,
    /// The prefix of a Ruby installation.
    pub stdlib: Option<PathBuf>,
    pub extensions: Option<ExtensionLoader>,
}

impl Record for Settings {
    const NAME: &'static str = "load settings";

    fn trace(&self, _: &mut Marker) {}
}

#[primitive]
fn load_given_path(vm: &mut Vm) -> Array {
    let settings = vm.state::<Settings>();
    text::all_from_system(vm, &settings.load_path)
}

fn is_readable(path: &std::path::Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_dir()) && rustix::fs::access(path, Access::READ_OK).is_ok()
}

#[primitive]
fn load_readable(path: Path) -> bool {
    is_readable(path.native())
}

#[primitive]
fn load_error(vm: &mut Vm, message: Str, path: Value) -> Unwind {
    let class = vm.class(Builtin::LoadError);
    vm.raise_new(class, message, &[(Name::PATH, path)])
}

/// One system call shows that most paths are real already, where resolving takes one for each part.
fn canonical(path: &std::path::Path) -> Option<PathBuf> {
    let open =
        || rustix::fs::openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    match path.as_os_str().as_bytes().strip_prefix(b"/").is_some_and(index::is_plain).then(open) {
        Some(Ok(_)) => Some(path.into()),
        Some(Err(rustix::io::Errno::NOENT)) => None,
        _ => path.canonicalize().ok(),
    }
}

#[primitive]
fn load_real_path(vm: &mut Vm, path: Path) -> Str {
    real_path(vm, path.native()).unwrap_or(path.0)
}

/// The real path of a file, as `__dir__` and `require_relative` see it.
pub fn real_path(vm: &mut Vm, path: &std::path::Path) -> Option<Str> {
    canonical(path).map(|real| text::from_system(vm, real))
}

/// A request to compile a whole file with the VM's settings.
pub fn request<'a>(vm: &mut Vm, kind: UnitKind, file: &'a [u8], source: &'a [u8]) -> CompileRequest<'a> {
    CompileRequest {
        source,
        kind,
        file,
        first_line: 1,
        encoding: "UTF-8",
        scopes: &[],
        frozen_string_literal: vm.frozen_string_literal,
        locate_literals: vm.locate_literals,
        switches: "",
    }
}

#[primitive]
fn load_file(vm: &mut Vm, path: Path, real_path: Str, wrap: Nilable<Module>) -> Result<()> {
    let source = std::fs::read(path.native()).or_raise_on(vm, path)?;
    let request = request(vm, UnitKind::File, path.bytes(), &source);
    let unit = vm.compile(&request)?.unit;
    drop(source);
    let real_path = Some(real_path);
    let Some(module) = wrap.0 else {
        let env = vm.file_env(unit, real_path);
        vm.announce(env.code(), None)?;
        return vm.run_in(env).map(drop);
    };
    let this = vm.call(vm.main(), "clone", &[])?;
    vm.call(this, "extend", &[module.into()])?;
    let lexical = Gc::hidden(vm, LexicalData::top_level(vm.essential(Builtin::Object), real_path)).nest(vm, module);
    let code = Code::create(vm, unit, lexical, None);
    vm.run_body(code, this, Definee::Module(module), DefaultVisibility::Private).map(drop)
}

#[primitive]
fn load_extension(vm: &mut Vm, path: Path) -> Result<()> {
    match vm.state::<Settings>().extensions {
        Some(load) => load(vm, path.native()),
        None => Err(vm.error(Builtin::LoadError, format!("this VM does not load extensions -- {}", path.0.lossy()))),
    }
}

/// The file that `require_relative` was called in, or the name given to `eval`.
#[primitive(reads_caller)]
fn load_caller_path(vm: &mut Vm) -> Option<Str> {
    let code = vm.caller()?.code;
    let outermost = std::iter::successors(Some(code), |code| code.parent).find(|code| code.unit.kind == UnitKind::Eval);
    match outermost {
        Some(eval) => Some(vm.name_string(eval.unit.file)).filter(|file| !file.bytes().starts_with(b"(eval at ")),
        None => code.lexical.real_path,
    }
}

/// `$LOADED_FEATURES`, if anything has been loaded, without running code.
pub fn features_so_far(vm: &Vm) -> Option<Array> {
    let name = |text: &str| vm.symbols.find(text.as_bytes(), Encoding::US_ASCII);
    let loader = vm.existing_class(Builtin::Runtime)?.settled_constant(name("LOADER")?)?;
    vm.field(loader, name("features")?)?.cast()
}

fn ask_loader(vm: &mut Vm, question: &str) -> Result<Value> {
    let (runtime, name) = (vm.class(Builtin::Runtime), vm.intern("LOADER"));
    let loader = vm.find_constant(ConstantScope::Own(runtime), name, true)?.and_then(|found| found.value());
    vm.call(loader.into(), question, &[])
}

#[method(Globals, "$LOAD_PATH" | "$:" | "$-I")]
fn load_path(vm: &mut Vm) -> Result<Value> {
    ask_loader(vm, "load_path")
}

#[method(Globals, "$LOADED_FEATURES" | "$\"")]
fn loaded_features(vm: &mut Vm) -> Result<Value> {
    ask_loader(vm, "features")
}
