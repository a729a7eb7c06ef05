//! Builds the core image from the core library's sources, for the build script of the final crate.
//!
//! Rust files contribute their `#[method]` and `#[primitive]` functions, and Ruby files their
//! declarations. Files may come in any order: names are resolved once all have been read.

mod builtins;
mod declarations;
mod library;
mod natives;

use balas_bytecode::image::ImageWriter;
use library::Library;
use natives::Natives;
use std::{
    fmt, fs,
    path::{Path, PathBuf},
    rc::Rc,
};

/// Reads every `.rb` and `.rs` file at or under `paths`, and writes `image.bin` and `natives.rs`.
/// The last name of `out_dir` tells this image from others in the same program.
///
/// `natives.rs` defines `IMAGE` and `NATIVES`. The crate that includes it must depend on `balas-vm`
/// and `balas-macros`, and link every crate whose sources were read.
///
/// The error lists every fault found, each with its file and line.
pub fn build(paths: &[PathBuf], out_dir: &Path) -> Result<(), String> {
    let mut sources = Vec::new();
    for path in paths {
        let found =
            if path.is_dir() { find_sources(path, None, &mut sources) } else { add_source(path, None, &mut sources) };
        found.map_err(|error| format!("{}: {error}", path.display()))?;
    }
    let (image, natives) = assemble(&sources, &out_dir.file_name().unwrap_or_default().to_string_lossy())?;
    fs::create_dir_all(out_dir).map_err(|error| format!("{}: {error}", out_dir.display()))?;
    for (name, contents) in [("image.bin", &image[..]), ("natives.rs", natives.as_bytes())] {
        fs::write(out_dir.join(name), contents).map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(())
}

struct Source {
    path: Rc<str>,
    /// `array` for `array.rb` and for every file under `array/`.
    topic: String,
    text: String,
}

fn find_sources(dir: &Path, topic: Option<&str>, sources: &mut Vec<Source>) -> std::io::Result<()> {
    let mut paths = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| add_source(path, topic, sources))
}

fn add_source(path: &Path, topic: Option<&str>, sources: &mut Vec<Source>) -> std::io::Result<()> {
    let topic = topic.map_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy(), Into::into);
    if path.is_dir() {
        find_sources(path, Some(&topic), sources)?;
    } else if path.extension().is_some_and(|extension| extension == "rb" || extension == "rs") {
        let text = fs::read_to_string(path)?;
        sources.push(Source { path: path.to_string_lossy().into(), topic: topic.into_owned(), text });
    }
    Ok(())
}

/// The image's bytes and the text of `natives.rs`.
fn assemble(sources: &[Source], name: &str) -> Result<(Vec<u8>, String), String> {
    let mut builder = Builder { library: Library::new(), natives: Natives::of_image(name), ..Builder::default() };
    let (rust, ruby): (Vec<_>, Vec<_>) = sources.iter().partition(|source| source.path.ends_with(".rs"));
    rust.into_iter().for_each(|source| builder.read_rust(source));
    ruby.into_iter().for_each(|source| builder.read_ruby(source));
    let Builder { library, natives, mut writer, mut faults } = builder;
    let modules = library.resolve(&mut writer, &mut faults);
    for symbol in writer.symbols().iter().filter(|symbol| !symbol.is_ascii()) {
        faults.0.push(format!("the core library names a symbol that is not ASCII: {}", symbol.escape_ascii()));
    }
    if faults.0.is_empty() { Ok((writer.finish(modules), natives.source())) } else { Err(faults.0.join("\n")) }
}

#[derive(Default)]
struct Builder {
    library: Library,
    natives: Natives,
    writer: ImageWriter,
    faults: Faults,
}

/// A line of a source file.
#[derive(Clone)]
struct Origin(Rc<str>, i32);

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.0, self.1)
    }
}

#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn add(&mut self, origin: &Origin, message: impl fmt::Display) {
        self.0.push(format!("{origin}: {message}"));
    }
}

#[cfg(test)]
mod tests;
