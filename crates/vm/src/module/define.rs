//! What `def` does besides adding an entry: visibility, warnings and hooks.

use crate::exec::backtrace::Location;
use crate::*;
use alloc::format;
use balas_bytecode::UnitFlags;

impl Vm {
    /// Adds a method as `def` does: checks that the owner is open, warns, and calls the hook.
    pub fn define_method(&mut self, mut data: MethodData) -> Result<Method> {
        self.check_open(data.owner)?;
        let always_private = [
            Name::INITIALIZE,
            Name::INITIALIZE_COPY,
            Name::INITIALIZE_CLONE,
            Name::INITIALIZE_DUP,
            Name::RESPOND_TO_MISSING,
        ];
        if always_private.contains(&data.name) && data.owner.attached().is_none() {
            data.visibility = Visibility::Private;
        }
        if let (name @ (b"object_id" | b"__id__" | b"__send__"), Body::Ruby(_)) =
            (self.symbols.text(data.name), data.body)
            && self.find_method(data.owner, data.name).is_some_and(|old| old.is_core)
        {
            self.warn(format!("redefining '{}' may cause serious problems", name.escape_ascii()))?;
        }
        if self.warnings.verbose == Some(true) {
            self.warn_of_redefinition(&data)?;
        }
        if self.warnings.performance {
            self.warn_of_lost_operator(&data)?;
        }
        let method = self.add_method(data);
        match data.owner.kind {
            ModuleKind::Singleton { attached } => {
                self.call(attached, Name::SINGLETON_METHOD_ADDED, &[data.name.into()])?
            }
            _ => self.call(data.owner.into(), Name::METHOD_ADDED, &[data.name.into()])?,
        };
        Ok(method)
    }

    fn warn_of_redefinition(&mut self, data: &MethodData) -> Result<()> {
        let Some(old) = self.own_method(data.owner, data.name) else { return Ok(()) };
        let is_copy = data.is_shared && data.code().is_some() && data.code() == old.code();
        if matches!(old.body, Body::Undefined | Body::Inherited) || old.is_shared || is_copy {
            return Ok(());
        }
        let name = self.name_text(data.name);
        self.warn(format!("method redefined; discarding old {name}"))?;
        let Some(code) = old.code().filter(|code| !code.unit.is_core()) else { return Ok(()) };
        let place = Some((code.unit.file, code.unit.first_line));
        self.warn_at(place, None, &format!("previous definition of {name} was here"))
    }

    pub(crate) fn warn_of_unused_block(&mut self, method: Method) -> Result<()> {
        let (Body::Ruby(code), warnings) = (method.body, &self.warnings) else { return Ok(()) };
        let wanted = warnings.strict_unused_block
            || warnings.verbose == Some(true) && !warnings.block_users.contains(&method.name);
        if !wanted
            || method.name == Name::INITIALIZE
            || code.unit.flags.intersects(UnitFlags::USES_BLOCK | UnitFlags::CORE)
        {
            return Ok(());
        }
        if !self.warnings.block_ignorers.insert((code.unit.file, code.unit.first_line)) {
            return Ok(());
        }
        let label = Location { place: Some((code, 0)), method: Some(method), is_core: false }.label(self);
        let (file, line) = (self.name_text(code.unit.file), code.unit.first_line);
        self.warn(format!("the block passed to '{label}' defined at {file}:{line} may be ignored"))
    }

    /// Defines a method with the visibility in force in `context`, as a `def` there would.
    pub fn define_in(&mut self, context: Context, data: MethodData) -> Result<()> {
        let visibility = match context.visibility {
            DefaultVisibility::Public => Visibility::Public,
            DefaultVisibility::Protected => Visibility::Protected,
            DefaultVisibility::Private | DefaultVisibility::ModuleFunction => Visibility::Private,
        };
        self.define_method(MethodData { visibility, ..data })?;
        if context.visibility == DefaultVisibility::ModuleFunction {
            let owner = self.singleton_class(data.owner.into())?;
            self.define_method(MethodData { owner, origin: owner, visibility: Visibility::Public, ..data })?;
        }
        Ok(())
    }

    fn warn_of_lost_operator(&mut self, new: &MethodData) -> Result<()> {
        use Builtin::{Array, Float, Hash, Integer, String, Symbol};
        let is_fast = [Integer, Float, Symbol, String, Array, Hash]
            .iter()
            .any(|&class| self.existing_class(class) == Some(new.owner))
            && crate::interp::operators::Operator::ALL.iter().any(|operator| operator.name() == new.name);
        if !is_fast || !self.own_method(new.owner, new.name).is_some_and(|old| old.is_core) {
            return Ok(());
        }
        let (class, name) = (self.module_name(new.owner), self.name_text(new.name));
        self.warn_in(
            Some("performance"),
            &format!("Redefining '{class}#{name}' disables interpreter and JIT optimizations"),
        )
    }
}
