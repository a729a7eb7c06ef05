//! Indexes of `$LOAD_PATH` and `$LOADED_FEATURES`.
//!
//! Programs change both arrays at will, so each index keeps the values it was made from and compares
//! them before it answers. As in CRuby, strings are frozen once they have been indexed.

use std::cell::{Cell, OnceCell};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::rc::Rc;

use balas_vm::*;
use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};

use super::is_readable;
use crate::file::syntax::basename;
use crate::text::{self, Path};

type Bytes = Box<[u8]>;

/// A name in `$LOADED_FEATURES`, and its position.
type Feature = (Rc<[u8]>, usize);

/// Listing a folder costs about as much as this many searches of it.
const PROBES_BEFORE_LISTING: u8 = 6;

/// A folder of the load path.
struct Folder {
    real: Bytes,
    /// Whether it is part of the standard library or of an installed gem, which do not change while a program runs.
    is_installed: bool,
    probes: Cell<u8>,
    listing: OnceCell<HashSet<OsString>>,
}

impl Folder {
    fn new(real: &[u8]) -> Folder {
        let parts: Vec<&[u8]> = real.split_str("/").collect();
        let is_versioned =
            |name: &[u8]| name.windows(3).any(|it| it[0] == b'-' && it[1].is_ascii_digit() && it[2] == b'.');
        let is_installed = parts.windows(2).any(|pair| {
            pair == [b"ruby".as_slice(), super::LIBRARY_VERSION.as_bytes()]
                || pair[0] == b"gems" && is_versioned(pair[1])
        });
        Folder { real: real.into(), is_installed, probes: Cell::new(0), listing: OnceCell::new() }
    }

    /// False only if the folder is known to hold nothing called `name`.
    fn may_hold(&self, name: &[u8]) -> bool {
        if !self.is_installed || self.probes.replace(self.probes.get().saturating_add(1)) < PROBES_BEFORE_LISTING {
            return true;
        }
        let entries = || std::fs::read_dir(OsStr::from_bytes(&self.real)).into_iter().flatten().flatten();
        self.listing
            .get_or_init(|| entries().map(|entry| entry.file_name()).collect())
            .contains(OsStr::from_bytes(name))
    }
}

#[derive(Default)]
struct Index {
    entries: Vec<Value>,
    /// The folder of each entry.
    folders: Vec<Rc<Folder>>,
    /// The positions of the entries that may mean another folder each time: relative names and other objects.
    unsettled: Vec<usize>,
    /// The position of each folder.
    searched: HashMap<Bytes, usize>,
    /// Every folder seen so far, by its absolute name.
    known: HashMap<Bytes, Rc<Folder>>,

    features: Vec<Value>,
    /// The features, by the last part of their names and by the last two.
    namesakes: HashMap<Bytes, Vec<Feature>>,

    /// Why each name that was required again had nothing to load.
    proofs: HashMap<Bytes, Proof>,
}

/// The positions of a feature and of its folder. While those two values stay, the rest of the arrays cannot matter.
#[derive(Clone, Copy)]
struct Proof {
    feature: usize,
    entry: Option<usize>,
}

impl Index {
    fn proves(&self, name: &[u8], load_path: Array, features: Array) -> bool {
        let stays =
            |ours: &[Value], theirs: Array, at: usize| theirs.get(at).is_some_and(|it| ours.get(at) == Some(&it));
        self.proofs.get(name).is_some_and(|proof| {
            stays(&self.features, features, proof.feature)
                && proof.entry.is_none_or(|at| stays(&self.entries, load_path, at) && is_absolute(self.entries[at]))
        })
    }
}

impl Record for Index {
    const NAME: &'static str = "load index";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.entries);
        marker.mark_all(&self.features);
    }
}

/// Without an early exit, which lets the compiler compare many words at once.
fn is_same(ours: &[Value], theirs: &[Value]) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).fold(true, |same, (a, b)| same & (a == b))
}

fn is_absolute(entry: Value) -> bool {
    entry.cast::<Str>().is_some_and(|name| name.bytes().starts_with(b"/"))
}

fn folder_of(vm: &mut Vm, index: Gc<Index>, entry: Value) -> Result<Rc<Folder>> {
    let mut name: Path = vm.convert(entry)?;
    if is_absolute(entry) {
        vm.freeze(entry);
    } else {
        let class = vm.class("File");
        let expanded = vm.call(class.into(), "expand_path", &[name.into()])?;
        name = vm.convert(expanded)?;
    }
    if let Some(folder) = index.known.get(name.bytes()) {
        return Ok(folder.clone());
    }
    let Some(real) = super::canonical(name.native()) else {
        return Ok(Rc::new(Folder::new(&crate::resolve_path(b"/", name.bytes()))));
    };
    let folder = Rc::new(Folder::new(real.as_os_str().as_bytes()));
    index.edit(vm).known.insert(name.bytes().into(), folder.clone());
    Ok(folder)
}

fn index_folders(vm: &mut Vm, load_path: Array) -> Result<Gc<Index>> {
    let index = vm.state::<Index>();
    let mut is_current = is_same(&index.entries, load_path.as_slice());
    // `to_path` may run any code, so nothing is borrowed across `folder_of`.
    for at in index.unsettled.clone().into_iter().take(if is_current { usize::MAX } else { 0 }) {
        let folder = folder_of(vm, index, load_path.at(at as i64))?;
        is_current &= index.folders.get(at).is_some_and(|old| old.real == folder.real);
    }
    if !is_current {
        let entries = Array::from_slice(vm, load_path.as_slice());
        let folders = entries.iter().map(|entry| folder_of(vm, index, entry)).collect::<Result<Vec<_>>>()?;
        let index = index.edit(vm);
        index.entries = entries.iter().collect();
        index.unsettled = (0..entries.len()).filter(|&at| !is_absolute(index.entries[at])).collect();
        index.searched = folders.iter().enumerate().map(|(at, folder)| (folder.real.clone(), at)).collect();
        index.proofs.clear();
        index.folders = folders;
    }
    Ok(index)
}

fn index_features(vm: &mut Vm, features: Array) -> Result<Gc<Index>> {
    let index = vm.state::<Index>();
    if !features.as_slice().get(..index.features.len()).is_some_and(|start| is_same(&index.features, start)) {
        let index = index.edit(vm);
        index.features.clear();
        index.namesakes.clear();
        index.proofs.clear();
    }
    while let Some(feature) = features.get(index.features.len()) {
        let name: Path = vm.convert(feature)?;
        if feature.is::<Str>() {
            vm.freeze(feature);
        }
        let index = index.edit(vm);
        let (text, at) = (Rc::<[u8]>::from(name.bytes()), index.features.len());
        for key in [basename(&text), last_two_parts(&text)] {
            index.namesakes.entry(key.into()).or_default().push((text.clone(), at));
        }
        index.features.push(feature);
    }
    Ok(index)
}

fn last_two_parts(path: &[u8]) -> &[u8] {
    &path[memchr::memrchr_iter(b'/', path).nth(1).map_or(0, |slash| slash + 1)..]
}

fn is_explicit(name: &[u8]) -> bool {
    ["/", "./", "../", "~"].iter().any(|start| name.starts_with_str(start))
}

pub(super) fn is_plain(name: &[u8]) -> bool {
    !name.split(|&byte| byte == b'/').any(|part| matches!(part, b"" | b"." | b".."))
}

/// A file that `require` or `load` is asked for.
enum Wanted {
    At(Vec<u8>),
    Searched(Vec<u8>),
}

impl Wanted {
    fn new(vm: &mut Vm, name: Path, suffix: &str) -> Result<Wanted> {
        let file = [name.bytes(), suffix.as_bytes()].concat();
        match &file[..] {
            name if !is_explicit(name) => Ok(Wanted::Searched(file)),
            [b'/', rest @ ..] if is_plain(rest) => Ok(Wanted::At(file)),
            _ => {
                let (class, file) = (vm.class("File"), name.derive(vm, &file));
                let expanded = vm.call(class.into(), "expand_path", &[file.into()])?;
                Ok(Wanted::At(vm.convert::<Str>(expanded)?.bytes().into()))
            }
        }
    }
}

/// The suffixes that make `name` the name of source and of an extension, where it can be one.
fn suffixes(name: Path) -> [Option<&'static str>; 2] {
    match name.bytes() {
        name if name.ends_with(b".rb") => [Some(""), None],
        name if name.ends_with(b".so") => [None, Some("")],
        _ => [Some(".rb"), Some(".so")],
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Trust {
    Listings,
    Nothing,
}

fn find(vm: &mut Vm, load_path: Array, wanted: &Wanted, trust: Trust) -> Result<Option<OsString>> {
    let readable = |place: Vec<u8>| Some(OsString::from_vec(place)).filter(|place| is_readable(place.as_ref()));
    let file = match wanted {
        Wanted::At(place) => return Ok(readable(place.clone())),
        Wanted::Searched(file) => file,
    };
    let index = index_folders(vm, load_path)?;
    let first = file.split_str("/").next().filter(|_| trust == Trust::Listings && is_plain(file));
    let mut folders = index.folders.iter().filter(|folder| first.is_none_or(|name| folder.may_hold(name)));
    Ok(folders.find_map(|folder| readable(crate::resolve_path(&folder.real, file))))
}

fn find_listed(vm: &mut Vm, load_path: Array, features: Array, name: Path, suffix: &str) -> Result<Option<Proof>> {
    let (wanted, index) = (Wanted::new(vm, name, suffix)?, index_features(vm, features)?);
    let (Wanted::At(file) | Wanted::Searched(file)) = &wanted;
    // A feature may be listed as it was given, which for `./name` ends otherwise than the file.
    let is_plain_end = is_plain(last_two_parts(file)) && !name.bytes().starts_with(b".");
    let key = if is_plain_end { last_two_parts(file) } else { basename(file) };
    let namesakes = || index.namesakes.get(key).into_iter().flatten().map(|(text, at)| (&text[..], *at));
    let is_as_given = |text: &[u8]| text == file || text.strip_suffix(suffix.as_bytes()) == Some(name.bytes());
    if let Some((_, feature)) = namesakes().find(|(text, _)| is_as_given(text)) {
        return Ok(Some(Proof { feature, entry: None }));
    }
    if matches!(wanted, Wanted::At(_)) || namesakes().next().is_none() {
        return Ok(None);
    }
    index_folders(vm, load_path)?;
    let entry_of = |text: &[u8]| match is_plain(file) {
        true => index.searched.get(text.strip_suffix(&file[..])?.strip_suffix(b"/")?).copied(),
        false => index.folders.iter().position(|folder| crate::resolve_path(&folder.real, file) == text),
    };
    Ok(namesakes().find_map(|(text, feature)| Some(Proof { feature, entry: Some(entry_of(text)?) })))
}

/// Whether `require` has nothing to do. An extension does not stand for source of the same name.
#[primitive]
fn load_is_provided(vm: &mut Vm, load_path: Array, features: Array, name: Path) -> Result<bool> {
    let index = vm.state::<Index>();
    if index.proves(name.bytes(), load_path, features) {
        return Ok(true);
    }
    let [source, extension] = suffixes(name);
    let mut listed =
        |suffix: Option<&str>| suffix.map_or(Ok(None), |it| find_listed(vm, load_path, features, name, it));
    if let Some(proof) = listed(source)? {
        // The others depend on the working directory or the home folder.
        if !name.bytes().starts_with(b".") && !name.bytes().starts_with(b"~") {
            index.edit(vm).proofs.insert(name.bytes().into(), proof);
        }
        return Ok(true);
    }
    let has_extension = listed(extension)?.is_some();
    let Some(suffix) = source.filter(|_| has_extension) else { return Ok(has_extension) };
    let wanted = Wanted::new(vm, name, suffix)?;
    Ok(find(vm, load_path, &wanted, Trust::Listings)?.is_none())
}

/// Whether `$LOADED_FEATURES` has the file of exactly this name.
#[primitive]
fn load_is_listed(vm: &mut Vm, load_path: Array, features: Array, file: Path) -> Result<bool> {
    Ok(find_listed(vm, load_path, features, file, "")?.is_some())
}

/// The file that `require` would load. Listings speed up finding it, and never decide that there is none.
#[primitive]
fn load_resolve(vm: &mut Vm, load_path: Array, name: Path) -> Result<Option<Str>> {
    for trust in [Trust::Listings, Trust::Nothing] {
        for suffix in suffixes(name).into_iter().flatten() {
            let wanted = Wanted::new(vm, name, suffix)?;
            if let Some(place) = find(vm, load_path, &wanted, trust)? {
                return Ok(Some(text::from_system(vm, place)));
            }
        }
    }
    Ok(None)
}

/// The file that `load` finds in the load path.
#[primitive]
fn load_search(vm: &mut Vm, load_path: Array, file: Path) -> Result<Option<Str>> {
    if is_explicit(file.bytes()) {
        return Ok(None);
    }
    let found = find(vm, load_path, &Wanted::Searched(file.bytes().into()), Trust::Nothing)?;
    Ok(found.map(|place| text::from_system(vm, place)))
}
