//! Regexp: what one holds, and how it is made.

mod search;
mod show;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use balas_vm::*;

use crate::engine::Pattern;
use crate::syntax::{self, GroupName, Options, Source, Tree};
pub use search::{Regexps, prepare, search_part};
pub(crate) use show::quote;

/// The fields are where extensions look for them. Both are empty until `initialize`.
#[repr(C)]
#[derive(Default)]
pub struct RegexpData {
    compiled: Option<Rc<Compiled>>,
    source: Option<Str>,
    /// Extensions count their searches here.
    uses: usize,
    timeout: Option<Duration>,
}

pub type Regexp = Gc<RegexpData>;

impl Record for RegexpData {
    const NAME: &'static str = "Regexp";
    const TYPE: Type = Type::Regexp;

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.source);
        marker.count(self.compiled.as_ref().map_or(0, Compiled::share_of_bytes));
    }
}

/// What equal regexps share.
pub struct Compiled {
    source: Source,
    options: Options,
    encoding: Encoding,
    pub names: Vec<GroupName>,
    is_linear: bool,
    /// What it counts for against a budget.
    bytes: usize,
    /// The pattern as parsed for `encoding`, until a matcher is made of it.
    tree: Cell<Option<Tree>>,
    /// A matcher for each encoding that subjects have had.
    patterns: RefCell<Vec<Rc<Pattern>>>,
}

/// What the source, its encoding and the options were as given.
type Key = (Vec<u8>, Encoding, Options);

/// Recent compilations, since interpolated literals and `Regexp.new` repeat themselves.
#[derive(Default)]
struct Recent(std::collections::HashMap<Key, Rc<Compiled>>);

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
    fn share_of_bytes(self: &Rc<Self>) -> usize {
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

    fn cached(vm: &mut Vm, source: Str, options: Options) -> Result<Rc<Self>> {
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

fn refusal(vm: &mut Vm, error: &syntax::Error, source: Str, options: Options) -> Unwind {
    let shown = show::literal(vm, source, options - Options::NO_ENCODING);
    vm.error(Builtin::RegexpError, format!("{}: {}", error.0, shown.lossy()))
}

impl RegexpData {
    #[inline]
    pub fn compiled(&self, vm: &mut Vm) -> Result<&Rc<Compiled>> {
        self.compiled.as_ref().ok_or_else(|| vm.error(Builtin::TypeError, "uninitialized Regexp"))
    }

    fn parts(&self, vm: &mut Vm) -> Result<(Str, Options)> {
        let options = self.compiled(vm)?.options;
        Ok((self.source.unwrap_or_else(|| Str::ascii(vm, "")), options))
    }

    pub fn names(&self) -> &[GroupName] {
        self.compiled.as_ref().map_or(&[], |compiled| &compiled.names)
    }

    pub fn encoding(&self) -> Encoding {
        self.compiled.as_ref().map_or(Encoding::BINARY, |compiled| compiled.encoding)
    }
}

#[method(Regexp, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Regexp {
    Gc::new(vm, this, RegexpData::default())
}

fn fill(vm: &mut Vm, this: Regexp, source: Str, options: Options) -> Result<Regexp> {
    vm.check_frozen(this)?;
    if this.compiled.is_some() {
        return Err(vm.error(Builtin::TypeError, "already initialized regexp"));
    }
    let compiled = Compiled::cached(vm, source, options)?;
    let source = source.copy(vm);
    source.set_encoding(compiled.encoding);
    vm.freeze(source);
    let data = this.edit(vm);
    (data.compiled, data.source) = (Some(compiled), Some(source));
    Ok(this)
}

pub(crate) fn new(vm: &mut Vm, source: Str, options: Options) -> Result<Regexp> {
    let class = vm.class(Builtin::Regexp);
    let regexp = allocate(vm, class);
    fill(vm, regexp, source, options)
}

fn read_options(vm: &mut Vm, value: Value) -> Result<Options> {
    if let Some(bits) = value.as_small() {
        return Ok(Options::from_bits_truncate(bits as u8));
    }
    if let Some(letters) = vm.try_convert::<Str>(value)? {
        let option = |byte| show::LETTERS.iter().find(|known| known.0 == byte).map(|known| known.1);
        let options = letters.bytes().iter().copied().map(option).collect::<Option<Options>>();
        return options
            .ok_or_else(|| vm.error(Builtin::ArgumentError, format!("unknown regexp option: {}", letters.lossy())));
    }
    if value.is_truthy() && value != Value::TRUE {
        let shown = vm.inspect(value)?;
        vm.warn_verbose(format!("expected true or false as ignorecase: {}", shown.lossy()))?;
    }
    Ok(if value.is_truthy() { Options::IGNORE_CASE } else { Options::empty() })
}

fn read_timeout(vm: &mut Vm, value: Value) -> Result<Option<Duration>> {
    let Nilable(Some(seconds)) = vm.convert::<Nilable<f64>>(value)? else { return Ok(None) };
    if seconds > 0.0 {
        return Ok(Some(Duration::from_nanos((seconds * 1e9) as u64)));
    }
    let shown = vm.to_s(value)?;
    Err(vm.error(Builtin::ArgumentError, format!("invalid timeout: {}", shown.lossy())))
}

#[method(Regexp, "initialize", private)]
fn initialize(vm: &mut Vm, this: Regexp, source: Value, options: Option<Value>, keywords: Keywords) -> Result<Regexp> {
    let timeout = keywords.take(vm, "timeout")?.unwrap_or_default();
    keywords.finish(vm)?;
    let options = options.unwrap_or_default();
    let (source, options) = match source.cast::<Regexp>() {
        Some(other) if options.is_nil() => other.parts(vm)?,
        Some(other) => vm.warn("flags ignored").and_then(|()| other.parts(vm))?,
        None => (vm.convert(source)?, read_options(vm, options)?),
    };
    let timeout = read_timeout(vm, timeout)?;
    fill(vm, this, source, options)?.edit(vm).timeout = timeout;
    Ok(this)
}

#[method(Regexp, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Regexp, other: Regexp) -> Result<Regexp> {
    if this != other {
        let (source, options) = other.parts(vm)?;
        fill(vm, this, source, options)?.edit(vm).timeout = other.timeout;
    }
    Ok(this)
}

/// A literal. The second byte of `flags` is 0, or 1 to 4 for the letters n, e, s and u;
/// the third is 1 if nothing is interpolated.
#[method(Runtime, "regexp", singleton)]
fn literal(vm: &mut Vm, parts: Array, flags: i64) -> Result<Regexp> {
    let mut options = Options::from_bits_truncate(flags as u8) - Options::FIXED_ENCODING;
    let forced = [Encoding::BINARY, Encoding::EUC_JP, Encoding::WINDOWS_31J, Encoding::UTF_8];
    let forced = forced.get(((flags >> 8) as u8 as usize).wrapping_sub(1)).copied();
    let first = parts.at(0).cast::<Str>().map_or(Encoding::US_ASCII, Str::encoding);
    let source = Str::with_capacity(vm, 64, first);
    for part in parts.iter() {
        let part = vm.to_s(part)?;
        if forced.is_some() {
            source.extend(vm, part.bytes());
        } else if source.compatible_encoding(part).is_some() {
            source.append(vm, part)?;
        } else {
            let [mine, theirs] = [source, part].map(|text| text.encoding().inspect_name());
            return Err(
                vm.error(Builtin::RegexpError, format!("encoding mismatch in dynamic regexp: {mine} and {theirs}"))
            );
        }
    }
    if let Some(encoding) = forced {
        source.set_encoding(encoding);
        options |= if encoding == Encoding::BINARY { Options::NO_ENCODING } else { Options::FIXED_ENCODING };
    }
    let regexp = new(vm, source, options).inspect(|&regexp| vm.freeze(regexp));
    if flags >> 16 == 0 {
        return regexp;
    }
    vm.rescue(regexp, Builtin::RegexpError)?.map_err(|error| {
        let message = vm.field(error, Name::MESSAGE).and_then(Value::cast).map(Str::lossy).unwrap_or_default();
        vm.error(Builtin::SyntaxError, message)
    })
}

#[method(Regexp, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Regexp>> {
    let method = vm.intern("to_regexp");
    value.cast().map_or_else(|| vm.try_convert_by(value, "Regexp", method, Value::cast), |regexp| Ok(Some(regexp)))
}

#[method(Regexp, "source", leaf)]
fn source(vm: &mut Vm, this: Regexp) -> Result<Str> {
    Ok(this.parts(vm)?.0)
}

#[method(Regexp, "options", leaf)]
fn options(vm: &mut Vm, this: Regexp) -> Result<u8> {
    Ok(this.parts(vm)?.1.bits())
}

#[method(Regexp, "encoding", leaf)]
fn encoding(this: Regexp) -> Encoding {
    this.encoding()
}

#[method(Regexp, "timeout", leaf)]
fn timeout(vm: &mut Vm, this: Regexp) -> Result<Option<f64>> {
    this.compiled(vm).map(|_| this.timeout.map(|timeout| timeout.as_secs_f64()))
}

#[primitive(leaf)]
fn regexp_is_linear(vm: &mut Vm, regexp: Regexp) -> Result<bool> {
    Ok(regexp.compiled(vm)?.is_linear)
}

#[method(Regexp, "named_captures")]
fn named_captures(vm: &mut Vm, this: Regexp) -> Result<Hash> {
    let captures = Hash::new(vm);
    for GroupName { name, groups } in &this.get().compiled(vm)?.names {
        let (name, numbers) = (Str::new(vm, name, this.encoding()), Array::new(vm));
        groups.iter().for_each(|&group| numbers.push(vm, Value::small(group as i64)));
        captures.insert(vm, name.into(), numbers.into())?;
    }
    Ok(captures)
}

#[method(Regexp, "==" | "eql?", leaf)]
pub(crate) fn equal(vm: &mut Vm, this: Regexp, other: Value) -> Result<bool> {
    let Some(other) = other.cast::<Regexp>().filter(|&other| other != this) else { return Ok(other == this.into()) };
    let ((mine, my_options), (theirs, their_options)) = (this.parts(vm)?, other.parts(vm)?);
    Ok(((my_options ^ their_options) - Options::NO_ENCODING).is_empty()
        && this.encoding() == other.encoding()
        && mine.equals(theirs))
}

#[method(Regexp, "hash", leaf)]
fn hash(vm: &mut Vm, this: Regexp) -> Result<u64> {
    let (source, options) = this.parts(vm)?;
    Ok(vm.hash_word(vm.hash_bytes(source.bytes()) ^ u64::from(options.bits() & 7)) >> 2)
}
