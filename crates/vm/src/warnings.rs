//! Warnings: which are shown, and their way to `Warning.warn`.

use crate::*;
use alloc::format;

/// Which warnings are shown.
pub struct Warnings {
    /// `$VERBOSE`.
    pub verbose: Option<bool>,
    pub deprecated: bool,
    pub experimental: bool,
    pub performance: bool,
    pub strict_unused_block: bool,
    /// The names of methods that use their block. Another of the same name may well ignore one.
    pub(crate) block_users: crate::Set<Name>,
    /// Where the methods are defined that have been warned of for ignoring a block.
    pub(crate) block_ignorers: crate::Set<(Name, i32)>,
}

impl Default for Warnings {
    fn default() -> Warnings {
        Warnings {
            verbose: Some(false),
            deprecated: false,
            experimental: true,
            performance: false,
            strict_unused_block: false,
            block_users: Default::default(),
            block_ignorers: Default::default(),
        }
    }
}

impl Vm {
    /// Warns at the caller's line, unless `$VERBOSE` is nil.
    pub fn warn(&mut self, message: impl AsRef<str>) -> Result<()> {
        self.warn_in(None, message.as_ref())
    }

    /// Warns if `$VERBOSE` is true.
    pub fn warn_verbose(&mut self, message: impl AsRef<str>) -> Result<()> {
        if self.warnings.verbose == Some(true) { self.warn(message) } else { Ok(()) }
    }

    pub fn warn_deprecated(&mut self, message: impl AsRef<str>) -> Result<()> {
        if self.warnings.deprecated { self.warn_in(Some("deprecated"), message.as_ref()) } else { Ok(()) }
    }

    pub fn warn_in(&mut self, category: Option<&str>, message: &str) -> Result<()> {
        let place = self.caller().map(|caller| (caller.code.unit.file, caller.line()));
        self.warn_at(place, category, message)
    }

    pub fn warn_at(&mut self, place: Option<(Name, i32)>, category: Option<&str>, message: &str) -> Result<()> {
        if self.warnings.verbose.is_none() {
            return Ok(());
        }
        let place = place.map(|(file, line)| format!("{}:{line}: ", self.name_text(file))).unwrap_or_default();
        let text = Str::utf8(self, &format!("{place}warning: {message}\n"));
        let category = category.map(|category| self.intern(category));
        self.send_warning(text, category)
    }

    /// Hands a whole line to `Warning.warn`.
    pub fn send_warning(&mut self, text: Str, category: Option<Name>) -> Result<()> {
        let (warning, key) = (self.class(Builtin::Warning).into(), [self.intern("category")]);
        let takes_one = self.method_of(warning, Name::WARN).is_some_and(|method| method.arity() == 1);
        let values = [text.into(), category.into()];
        let args = if takes_one { Args::new(&values[..1]) } else { Args::with_names(&values, &key) };
        self.call_with(warning, Name::WARN, args, None).map(drop)
    }
}
