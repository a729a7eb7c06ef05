//! Freezing, the errors and warnings of changing what is frozen, and the table of frozen strings.

use crate::*;
use alloc::{borrow::Cow, format, string::String};

impl Vm {
    pub fn freeze(&mut self, value: impl Into<Value>) {
        let value = value.into();
        let Some(header) = value.header() else { return };
        header.set(Header::FROZEN, true);
        if value.is::<Str>() {
            header.set(Str::CHILLED, false);
        }
        if let Some(class) = header.class_word().cast::<Module>().filter(|class| class.attached() == Some(value)) {
            self.freeze(class);
        }
    }

    /// The one frozen String with these bytes and this encoding.
    pub fn frozen_string(&mut self, bytes: &[u8], encoding: Encoding) -> Str {
        let hash = self.hash_bytes(bytes);
        let same =
            |string: &Str| string.encoding() == encoding && crate::object::string::same_bytes(string.bytes(), bytes);
        if let Some(&(_, string)) = self.caches.strings.find(hash, |(_, string)| same(string)) {
            return string;
        }
        let string = Str::new(self, bytes, encoding);
        string.code_range();
        self.freeze(string);
        self.heap.tenure(string.into());
        self.caches.strings.insert_unique(hash, (hash, string), |&(hash, _)| hash);
        string
    }

    pub(crate) fn is_interned(&self, string: Str) -> bool {
        Value::from(string).is_frozen()
            && self.caches.strings.find(self.hash_bytes(string.bytes()), |&(_, other)| other == string).is_some()
    }

    /// Raises FrozenError unless methods and constants may be added to `module`.
    pub fn check_open(&mut self, module: Module) -> Result<()> {
        if !Value::from(module).is_frozen() {
            return Ok(());
        }
        let owner = module.attached().unwrap_or(module.into());
        let shown = self.inspect_safely(owner);
        Err(self.frozen_error(owner, shown))
    }

    /// Raises FrozenError unless the value may be changed.
    #[inline(always)]
    pub fn check_frozen(&mut self, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        match value.header() {
            Some(header) if !header.has(Header::FROZEN | Str::CHILLED) => Ok(()),
            _ => self.check_frozen_or_chilled(value),
        }
    }

    #[cold]
    fn check_frozen_or_chilled(&mut self, value: Value) -> Result<()> {
        if value.is_frozen() {
            return self.refuse_change(value);
        }
        value.cast().map_or(Ok(()), |string| self.thaw(string))
    }

    fn refuse_change(&mut self, frozen: Value) -> Result<()> {
        let origin = self.created_at(frozen).map(|place| format!(", created at {place}")).unwrap_or_default();
        // Its `inspect` may try to change it too.
        let outer = core::mem::replace(&mut self.running.shown_frozen, frozen);
        let shown =
            if outer == frozen && frozen.is_heap() { Ok(" ...".into()) } else { self.inspect(frozen).map(Str::lossy) };
        self.running.shown_frozen = outer;
        Err(self.frozen_error(frozen, format!("{}{origin}", shown?)))
    }

    fn frozen_error(&mut self, frozen: Value, shown: String) -> Unwind {
        let message = format!("can't modify frozen {}: {shown}", self.class_name_of(frozen));
        self.error_with(Builtin::FrozenError, message, &[(Name::RECEIVER, frozen)])
    }

    /// Lets a chilled string be changed, with a warning this once.
    fn thaw(&mut self, string: Str) -> Result<()> {
        if string.is_locked() {
            return Err(self.error(Builtin::RuntimeError, "can't modify string; temporarily locked"));
        }
        let Some(header) = Value::from(string).header() else { return Ok(()) };
        header.set(Str::CHILLED, false);
        let message = match self.created_at(string.into()) {
            _ if header.has(Str::FROM_SYMBOL) => {
                format!("string returned by :{}.to_s will be frozen in the future", string.lossy())
            }
            Some(place) => format!("literal string will be frozen in the future\n{place}: info: the string was created here"),
            None => "literal string will be frozen in the future (run with --debug-frozen-string-literal for more information)".into(),
        };
        self.warn_deprecated(message)
    }

    /// What `--debug-frozen-string-literal` recorded.
    fn created_at<'a>(&mut self, literal: Value) -> Option<Cow<'a, str>> {
        let name = self.intern("created_at");
        self.field(literal, name)?.cast().map(Str::lossy)
    }
}
