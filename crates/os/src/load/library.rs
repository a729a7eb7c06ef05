//! Finding upstream's standard library.

use std::env;
use std::path::{Path, PathBuf};

use balas_vm::*;

use super::{LIBRARY_VERSION, Settings};
use crate::{identity, text};

/// The prefix in `BALAS_STDLIB`, else that of this executable, of `balas-setup`'s data folder or of a Ruby on PATH.
pub fn find() -> Option<PathBuf> {
    let has_library = |prefix: &PathBuf| folders(prefix, "lib/ruby")[1].is_dir();
    if let Some(prefix) = env::var_os("BALAS_STDLIB").filter(|prefix| !prefix.is_empty()) {
        return Path::new(&prefix).canonicalize().ok().filter(has_library);
    }
    let prefix_of = |executable: PathBuf| executable.ancestors().nth(2).map(Path::to_owned).filter(has_library);
    let on_path = || {
        let folders = env::var_os("PATH")?;
        let rubies = env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join("ruby"));
        rubies.filter(|ruby| ruby.exists()).find_map(|ruby| prefix_of(ruby.canonicalize().ok()?))
    };
    let in_data =
        || super::canonical(&dirs::data_dir()?.join("balas").join(identity::RUBY_VERSION)).filter(has_library);
    env::current_exe().ok().and_then(prefix_of).or_else(in_data).or_else(on_path)
}

/// Where one tier of an installation has its Ruby files and its extensions.
fn folders(prefix: &Path, tier: &str) -> [PathBuf; 2] {
    let folder = prefix.join(tier).join(LIBRARY_VERSION);
    [folder.clone(), folder.join(identity::platform())]
}

#[primitive]
fn library_load_path(vm: &mut Vm) -> Array {
    let mut path = Vec::new();
    if let Some(prefix) = &vm.state::<Settings>().stdlib {
        for tier in ["lib/ruby/site_ruby", "lib/ruby/vendor_ruby"] {
            path.extend(folders(prefix, tier).into_iter().chain([prefix.join(tier)]));
        }
        path.extend(folders(prefix, "lib/ruby"));
    }
    text::all_from_system(vm, path)
}

#[primitive]
fn library_prefix(vm: &mut Vm) -> Option<Str> {
    vm.state::<Settings>().get().stdlib.as_ref().map(|prefix| text::from_system(vm, prefix))
}
