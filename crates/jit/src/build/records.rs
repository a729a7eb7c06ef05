//! Struct and Data, whose members are the first fields of a plain object.

use super::Builder;
use super::arguments::Arguments;
use crate::site::{Val, VirtualKind};
use balas_vm::*;

impl Builder<'_> {
    /// `initialize` of a Struct, or `new` of a Data, given a value for each member.
    pub(super) fn record_constructor(&mut self, native: &Native, receiver: Val, arguments: &Arguments) -> Option<Val> {
        let class = match (native.name, receiver) {
            ("Struct#initialize", _) if arguments.constructs => {
                self.shape(receiver).map(|shape| self.vm.shapes.class(shape))?
            }
            ("Runtime#data_new", Val::Const(class)) => class.cast()?,
            _ => return None,
        };
        let (members, (shape, type_code)) = (class.fixed_fields(), class.plain_instances()?);
        let style =
            class.lineage().find_map(|class| self.vm.field(class.into(), Name::KEYWORD_INIT)).and_then(Value::non_nil);
        let named = |&member: &Name| arguments.keywords.iter().find(|given| given.0 == member).map(|given| given.1);
        let values: Vec<Val> = match (&arguments.positional[..], arguments.keywords.len()) {
            (given, 0) if given.len() == members.len() && style != Some(Value::TRUE) => given.to_vec(),
            ([], count) if count == members.len() && style != Some(Value::FALSE) => {
                members.iter().map(named).collect::<Option<_>>()?
            }
            _ => return None,
        };
        (arguments.splat.is_none() && values.len() == self.vm.shapes.count(shape)).then_some(())?;
        if arguments.constructs {
            let id = self.as_virtual(receiver).filter(|object| object.fields.len() == values.len())?.id;
            self.state.object_mut(id).fields = values;
            return Some(receiver);
        }
        self.find_method(shape, Name::INITIALIZE, None).filter(|initialize| initialize.is_core)?;
        self.depend(balas_vm::tier::Dependency::InstanceShape(class));
        Some(self.new_virtual(VirtualKind::Object { shape, flags: type_code as u32 | Header::FROZEN }, values))
    }

    /// What pattern matching asks of them.
    pub(super) fn record_method(&mut self, name: &str, shape: ShapeId, this: Val, args: &[Val]) -> Option<Val> {
        let members = self.vm.shapes.class(shape).fixed_fields();
        let wanted: Vec<Name> = match (name, args) {
            ("deconstruct" | "to_a" | "values", []) => members.to_vec(),
            ("deconstruct_keys", &[keys]) => {
                let member = |key| members.iter().copied().find(|&member| key == Val::Const(member.into()));
                self.virtual_items(keys)
                    .filter(|keys| keys.len() <= members.len())?
                    .into_iter()
                    .map(member)
                    .collect::<Option<_>>()?
            }
            _ => return None,
        };
        let pairs = wanted
            .into_iter()
            .map(|member| Some((member, self.field(this, shape, member, None)?)))
            .collect::<Option<Vec<_>>>()?;
        if args.is_empty() {
            return Some(self.new_array(pairs.into_iter().map(|pair| pair.1).collect()));
        }
        let hash = self.virtual_hash(&[], false);
        self.set_virtual(hash, &pairs).map(|()| hash)
    }
}
