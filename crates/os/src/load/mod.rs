//! Running files of source, and what loader.rb needs to find them.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use balas_bytecode::{CompileRequest, UnitKind};
use balas_vm::module::constants::ConstantScope;
use balas_vm::*;
use rustix::fs::Access;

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
fn load_initial_path(vm: &mut Vm) -> Array {
    let (settings, path) = (vm.state::<Settings>(), Array::new(vm));
    let library = settings.stdlib.iter().flat_map(|prefix| {
        ["lib/ruby/site_ruby", "lib/ruby/vendor_ruby", "lib/ruby"].into_iter().flat_map(move |tier| {
            let folder = prefix.join(tier).join(LIBRARY_VERSION);
            [folder.clone().into(), folder.join(crate::identity::platform()).into()]
        })
    });
    for folder in settings.load_path.iter().cloned().chain(library) {
        let folder = text::from_system(vm, folder);
        path.push(vm, folder);
    }
    path
}

#[primitive]
fn stdlib_prefix(vm: &mut Vm) -> Option<Str> {
    vm.state::<Settings>().get().stdlib.as_ref().map(|prefix| text::from_system(vm, prefix))
}

fn is_readable(path: &std::path::Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_dir()) && rustix::fs::access(path, Access::READ_OK).is_ok()
}

#[primitive]
fn load_readable(path: Path) -> bool {
    is_readable(path.native())
}

/// Where `file` would be in each of the folders.
fn places(folders: Array, file: Path) -> impl Iterator<Item = Vec<u8>> {
    folders.iter().filter_map(Value::cast::<Str>).map(move |folder| crate::resolve_path(folder.bytes(), file.bytes()))
}

#[primitive]
fn load_search(vm: &mut Vm, folders: Array, file: Path) -> Option<Str> {
    let found = places(folders, file).map(OsString::from_vec).find(|place| is_readable(place.as_ref()));
    found.map(|place| text::from_system(vm, place))
}

/// Whether one of the features is `file` in one of the folders.
#[primitive]
fn load_is_among(folders: Array, file: Path, features: Array) -> bool {
    let features = || features.iter().filter_map(Value::cast::<Str>).map(Str::bytes);
    if file.bytes().split(|&byte| byte == b'/').any(|part| matches!(part, b"" | b"." | b"..")) {
        return places(folders, file).any(|place| features().any(|feature| feature == place));
    }
    let is_searched = |prefix| folders.iter().filter_map(Value::cast::<Str>).any(|folder| folder.bytes() == prefix);
    features().filter_map(|feature| feature.strip_suffix(file.bytes())?.strip_suffix(b"/")).any(is_searched)
}

#[primitive]
fn load_error(vm: &mut Vm, message: Str, path: Value) -> Unwind {
    let class = vm.class(Builtin::LoadError);
    vm.raise_new(class, message, &[(Name::PATH, path)])
}

/// The real path of a file, as `__dir__` and `require_relative` see it.
pub fn real_path(vm: &mut Vm, path: &std::path::Path) -> Option<Str> {
    path.canonicalize().ok().map(|real| text::from_system(vm, real))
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
        switches: "",
    }
}

#[primitive]
fn load_file(vm: &mut Vm, path: Path, wrap: Nilable<Module>) -> Result<()> {
    let source = std::fs::read(path.native()).or_raise_on(vm, path)?;
    let request = request(vm, UnitKind::File, path.bytes(), &source);
    let unit = vm.compile(&request)?.unit;
    drop(source);
    let real_path = real_path(vm, path.native());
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
    let loader = vm.existing_class(Builtin::Runtime)?.peek_constant(name("LOADER")?)?;
    vm.field(loader, name("features")?)?.cast()
}

fn ask_loader(vm: &mut Vm, question: &str, arguments: &[Value]) -> Result<Value> {
    let (runtime, name) = (vm.class(Builtin::Runtime), vm.intern("LOADER"));
    let loader = vm.find_constant(ConstantScope::Own(runtime), name, true)?.and_then(|found| found.value());
    vm.call(loader.into(), question, arguments)
}

#[method(Globals, "$LOAD_PATH" | "$:" | "$-I")]
fn load_path(vm: &mut Vm) -> Result<Value> {
    ask_loader(vm, "load_path", &[])
}

#[method(Globals, "$LOADED_FEATURES" | "$\"")]
fn loaded_features(vm: &mut Vm) -> Result<Value> {
    ask_loader(vm, "features", &[])
}
