//! A parsed pattern and its matchers, which equal regexps share through a cache.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use balas_vm::*;

use super::show;
use crate::engine::Pattern;
use crate::syntax::{self, GroupName, Options, Source, Tree};

/// What equal regexps share.
pub struct Compiled {
    pub(super) source: Source,
    pub(super) options: Options,
    pub(super) encoding: Encoding,
    pub names: Vec<GroupName>,
    pub(super) is_linear: bool,
    /// What it counts for against a budget.
    bytes: usize,
    /// The pattern as parsed for `encoding`, until a matcher is made of it.
    pub(super) tree: Cell<Option<Tree>>,
    /// A matcher for each encoding that subjects have had.
    pub(super) patterns: RefCell<Vec<Rc<Pattern>>>,
}

/// What the source, its encoding and the options were as given.
type Key = (Vec<u8>, Encoding, Options);

/// Recent compilations, since interpolated literals and `Regexp.new` repeat themselves.
#[derive(Default)]
struct Recent(HashMap<Key, Rc<Compiled>>);

impl Record for Recent {
    const NAME: &'static str = "regexps";

    fn trace(&self, marker: &mut Marker) {
        marker.count(self.0.values().map(Compiled::share_of_bytes).sum());
    }
}

const MAX_RECENT: usize = 256;
/// The biggest pattern that a bounded VM takes, since compiling cannot be interrupted.
const BOUNDED_BYTES: usize = 4 << 20;

/// Roughly the memory that a pattern takes. A named class is a long list of ranges, and of case foldings.
fn estimate_bytes(source: &[u8]) -> usize {
    let classes = source.windows(2).filter(|pair| matches!(*pair, b"\\p" | b"\\P" | b"\\X" | b"[:"));
    1024 + 128 * source.len() + (96 << 10) * classes.count()
}

impl Compiled {
    /// The numbers of the groups that have this name.
    pub fn groups_named(&self, name: &[u8]) -> &[usize] {
        self.names.iter().find(|known| known.name == name).map_or(&[], |known| &known.groups)
    }

    pub(super) fn share_of_bytes(self: &Rc<Self>) -> usize {
        self.bytes / Rc::strong_count(self)
    }

    fn new(
        bytes: &[u8],
        given: Encoding,
        mut options: Options,
    ) -> std::result::Result<(Self, Vec<String>), syntax::Error> {
        let refuse = |message: &str| Err(syntax::Error(message.into()));
        if given.is_dummy() {
            return refuse("can't make regexp with dummy encoding");
        }
        let is_binary = options.contains(Options::NO_ENCODING);
        if is_binary && given != Encoding::BINARY && !bytes.is_ascii() {
            return refuse("/.../n has a non escaped non ASCII character in non ASCII-8BIT script");
        }
        let given = if is_binary { Encoding::BINARY } else { given };
        let source = Source::read(bytes, given, options)?;
        let encoding = match source.fixed {
            Some(fixed) if fixed != given && options.intersects(Options::FIXED_ENCODING | Options::NO_ENCODING) => {
                return refuse("incompatible character encoding");
            }
            Some(fixed) => fixed,
            None if options.contains(Options::FIXED_ENCODING) => given,
            None => Encoding::US_ASCII,
        };
        if source.fixed.is_some() {
            options |= Options::FIXED_ENCODING;
        }
        let tree = syntax::parse(&source, encoding, options)?;
        let (is_linear, names, warnings) = (tree.is_linear(), tree.names.clone(), tree.warnings.clone());
        Ok((
            Self {
                source,
                options,
                encoding,
                names,
                is_linear,
                bytes: estimate_bytes(bytes),
                tree: Some(tree).into(),
                patterns: RefCell::default(),
            },
            warnings,
        ))
    }

    pub(super) fn cached(vm: &mut Vm, source: Str, options: Options) -> Result<Rc<Self>> {
        let (recent, key) = (vm.state::<Recent>(), (source.bytes().to_vec(), source.encoding(), options));
        if let Some(compiled) = recent.get().0.get(&key) {
            return Ok(compiled.clone());
        }
        let bytes = estimate_bytes(source.bytes());
        if vm.limits.bounded && bytes > BOUNDED_BYTES {
            return Err(vm.error(Builtin::RegexpError, "pattern is too big for the limits"));
        }
        vm.check_memory(bytes)?;
        let (compiled, warnings) =
            Self::new(&key.0, key.1, options).map_err(|error| refusal(vm, &error, source, options))?;
        let compiled = Rc::new(compiled);
        vm.heap.add_pressure(bytes);
        if warnings.is_empty() {
            let recent = &mut recent.edit(vm).0;
            if recent.len() == MAX_RECENT {
                recent.clear();
            }
            recent.insert(key, compiled.clone());
        }
        for warning in warnings {
            let shown = show::literal(vm, source, Options::empty());
            vm.warn(format!("{warning}: {}", shown.lossy()))?;
        }
        Ok(compiled)
    }
}

pub(super) fn refusal(vm: &mut Vm, error: &syntax::Error, source: Str, options: Options) -> Unwind {
    let shown = show::literal(vm, source, options - Options::NO_ENCODING);
    vm.error(Builtin::RegexpError, format!("{}: {}", error.0, shown.lossy()))
}
