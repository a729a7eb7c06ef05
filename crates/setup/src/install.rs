//! Filling a prefix, which appears whole or not at all.

use std::fs::{self, File};
use std::io::Cursor;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rattler_conda_types::package::{FileMode, PackageFile, PathType, PathsJson};
use rattler_package_streaming::read::extract_conda_via_buffering;

use crate::download::download;
use crate::packages::Package;
use crate::relocate;

/// Lists the packages, and marks a folder as ours.
const RECEIPT: &str = "share/balas/packages";

/// Installs `packages` in the absolute `prefix`, unless that is done already, and makes `balas` its `ruby`.
/// Gems that were installed there stay.
pub fn install(channel: &str, packages: &[Package], prefix: &Path, balas: Option<&Path>) -> Result<()> {
    let (parent, name) = prefix.parent().zip(prefix.file_name()).context("that is no folder's name")?;
    fs::create_dir_all(parent)?;
    let turn = File::open(parent)?;
    turn.lock()?;
    if prefix.join(RECEIPT).exists() {
        return balas.map_or(Ok(()), |balas| add_ruby(balas, prefix));
    }
    let is_free = !prefix.exists() || prefix.read_dir()?.next().is_none();
    ensure!(is_free, "it holds files that balas-setup did not install");

    // A run that was killed may have left it.
    let work = parent.join(format!(".{}.balas-setup", name.display()));
    _ = fs::remove_dir_all(&work);
    let result = (|| {
        let staged = work.join("prefix");
        for (index, package) in packages.iter().enumerate() {
            eprintln!("[{}/{}] {}", index + 1, packages.len(), package.name());
            let unpacked = work.join(package.name());
            extract_conda_via_buffering(Cursor::new(download(channel, package)?), &unpacked)?;
            place(package, &unpacked, &staged, prefix)?;
        }
        balas.map_or(Ok(()), |balas| add_ruby(balas, &staged))?;
        let receipt = staged.join(RECEIPT);
        make_parent(&receipt)?;
        fs::write(receipt, packages.iter().map(|it| format!("{}  {}\n", it.sha256, it.file)).collect::<String>())?;
        Ok(fs::rename(staged, prefix)?)
    })();
    _ = fs::remove_dir_all(&work);
    result
}

/// Moves the files that are kept into `staged`, as they should read once that is `prefix`.
fn place(package: &Package, unpacked: &Path, staged: &Path, prefix: &Path) -> Result<()> {
    let listed = PathsJson::from_package_directory(unpacked)?.paths;
    for entry in listed.iter().filter(|entry| package.keeps(&entry.relative_path)) {
        let (from, to) = (unpacked.join(&entry.relative_path), staged.join(&entry.relative_path));
        if entry.path_type == PathType::Directory {
            fs::create_dir_all(to)?;
            continue;
        }
        make_parent(&to)?;
        let Some(built_in) = entry.prefix_placeholder.as_ref().filter(|_| entry.path_type != PathType::SoftLink) else {
            fs::rename(from, to)?;
            continue;
        };
        let (content, old, new) =
            (fs::read(&from)?, built_in.placeholder.as_bytes(), prefix.as_os_str().as_encoded_bytes());
        let content = match built_in.file_mode {
            FileMode::Text => relocate::text(&content, old, new),
            FileMode::Binary => relocate::binary(content, old, new)?,
        };
        fs::write(&to, content)?;
        fs::set_permissions(to, from.metadata()?.permissions())?;
    }
    // Licences are among the package's records, not its files.
    let (licences, to) = (unpacked.join("info/licenses"), staged.join("share/balas/licenses").join(package.name()));
    if licences.exists() {
        make_parent(&to)?;
        fs::rename(licences, to)?;
    }
    Ok(())
}

/// Copies `balas` to `bin/ruby`. Renaming it into place leaves running programs alone.
fn add_ruby(balas: &Path, prefix: &Path) -> Result<()> {
    let (new, alias) = (prefix.join("bin/.ruby.new"), prefix.join("bin/balas"));
    make_parent(&new)?;
    fs::copy(balas, &new).with_context(|| format!("cannot copy {}", balas.display()))?;
    fs::rename(new, prefix.join("bin/ruby"))?;
    if !alias.exists() {
        symlink("ruby", alias)?;
    }
    Ok(())
}

fn make_parent(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

#[cfg(test)]
mod tests;
