//! `send`, `new` and `Method#call`, which become the call that they make in turn.

use super::Builder;
use super::arguments::{Arguments, Call};
use super::calls::{Profile, likely};
use crate::graph::{Cond, Ty};
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::call::cache::CallCache;
use balas_vm::call::special::Special;
use balas_vm::tier::Dependency;
use balas_vm::*;

impl Builder<'_> {
    pub(super) fn call_special(
        &mut self,
        call: &Call,
        special: Special,
        cache: Option<CallCache>,
        receiver: Val,
        arguments: &Arguments,
    ) -> Option<Val> {
        let profile = self.inner_profile(cache);
        match special {
            Special::Send | Special::PublicSend => {
                let access = special.access();
                let (sent, arguments) = arguments.shift()?;
                let mut names: Vec<Name> = likely(profile.caches).map(|cache| cache.name).collect();
                names.sort_unstable();
                names.dedup();
                if let Val::Const(constant) = sent {
                    names = constant.as_symbol().into_iter().collect();
                }
                let mut done = Vec::new();
                for name in names {
                    let symbol = self.constant(name);
                    let test = self.is_identical(sent, symbol);
                    let profile = Profile {
                        complete: profile.complete && likely(profile.caches).any(|cache| cache.name == name),
                        ..profile
                    };
                    self.when(test, &mut done, |this| this.dispatch(call, profile, access, receiver, name, &arguments));
                }
                Some(self.otherwise(done, |this| this.call_unlisted(call, profile)))
            }
            Special::New => {
                let Val::Const(class) = receiver else { return None };
                let class: Module = class.cast()?;
                let (shape, type_code) = class.plain_instances()?;
                self.depend(Dependency::InstanceShape(class));
                let initialize = self.find_method(shape, Name::INITIALIZE, None)?;
                let kind = VirtualKind::Object { shape, flags: type_code as u32 };
                let object = self.new_virtual(kind, vec![Val::NIL; self.vm.shapes.count(shape)]);
                let cache = likely(profile.caches).find(|cache| cache.method == Some(initialize));
                self.call_method(
                    call,
                    initialize,
                    cache,
                    object,
                    &Arguments { constructs: true, ..arguments.clone() },
                    false,
                )
            }
            Special::CallProc => Some(self.call_proc(call, receiver, cache, arguments)),
            Special::CallMethod => {
                let (bound, mut done) = (self.tagged(receiver), Vec::new());
                let field = |offset| Gc::<BoundMethod>::OFFSET + offset;
                let method = self.load_fixed(Ty::Heap, bound, field(std::mem::offset_of!(BoundMethod, method)));
                let receiver =
                    Val::Tagged(self.load_fixed(Ty::Word, bound, field(std::mem::offset_of!(BoundMethod, receiver))));
                for (cache, target) in likely(profile.caches).filter_map(|cache| Some((cache, cache.key?))) {
                    let test = self.compare(Cond::Eq, method, Value::from(target));
                    self.when(test, &mut done, |this| {
                        let call_one = |this: &mut Self, receiver, _| {
                            this.call_method(call, target, Some(cache), receiver, arguments, false)
                                .unwrap_or_else(|| this.call_generally(call))
                        };
                        this.for_each_shape(receiver, &[cache.shape], this.may_guess(), call_one, |this| {
                            this.call_generally(call)
                        })
                    });
                }
                Some(self.otherwise(done, |this| this.call_generally(call)))
            }
        }
    }

    /// What to do when the target is none of those that the profile lists.
    fn call_unlisted(&mut self, call: &Call, profile: Profile) -> Val {
        if !profile.complete {
            return self.call_generally(call);
        }
        self.exit(Reason::OtherTarget);
        Val::NIL
    }
}
