//! Encoding objects, and the default encodings.

use crate::*;
use alloc::{format, vec::Vec};

/// What an Encoding object holds.
pub struct EncodingData(pub Encoding);

impl Record for EncodingData {
    const NAME: &'static str = "Encoding";

    fn trace(&self, _: &mut Marker) {}
}

pub struct Encodings {
    pub external: Encoding,
    pub internal: Option<Encoding>,
    pub locale: Encoding,
    /// By index, made on first use.
    objects: Vec<Value>,
}

impl Default for Encodings {
    fn default() -> Encodings {
        Encodings { external: Encoding::UTF_8, internal: None, locale: Encoding::UTF_8, objects: Vec::new() }
    }
}

impl Record for Encodings {
    const NAME: &'static str = "encodings";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.objects);
    }
}

impl Encodings {
    /// The names that stand for whatever an encoding is set to, and what each is now.
    pub fn roles(&self) -> [(&'static str, Option<Encoding>); 4] {
        let external = Some(self.external);
        [("locale", Some(self.locale)), ("external", external), ("filesystem", external), ("internal", self.internal)]
    }

    /// The encoding with this name, alias or role.
    pub fn find(&self, name: &[u8]) -> Option<Encoding> {
        Encoding::find(name)
            .or_else(|| self.roles().iter().find(|role| name.eq_ignore_ascii_case(role.0.as_bytes()))?.1)
    }

    /// The encoding of what `inspect` returns.
    pub fn for_inspect(&self) -> Encoding {
        Some(self.internal.unwrap_or(self.external)).filter(|it| it.is_ascii_compatible()).unwrap_or(Encoding::US_ASCII)
    }
}

impl Vm {
    pub fn encodings(&mut self) -> Gc<Encodings> {
        self.state()
    }
}

impl IntoValue for Encoding {
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        let (encodings, index) = (vm.encodings(), usize::from(self.index()));
        if let Some(object) = encodings.objects.get(index).and_then(|object| object.non_nil()) {
            return Ok(object);
        }
        let class = vm.class(Builtin::Encoding);
        let object = Gc::new(vm, class, EncodingData(self)).into();
        vm.freeze(object);
        let objects = &mut encodings.edit(vm).objects;
        objects.resize(objects.len().max(index + 1), Value::NIL);
        objects[index] = object;
        Ok(object)
    }
}

/// An Encoding, or the name of one.
impl FromValue for Encoding {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Encoding> {
        if let Some(object) = value.cast::<Gc<EncodingData>>() {
            return Ok(object.get().0);
        }
        let name: Str = vm.convert(value)?;
        vm.encodings().find(name.bytes()).ok_or_else(|| {
            let message = match name {
                _ if !name.encoding().is_ascii_compatible() => "invalid encoding name (non ASCII)".into(),
                _ if name.bytes().contains(&0) => "invalid encoding name (NUL byte)".into(),
                _ => format!("unknown encoding name - {}", name.lossy()),
            };
            vm.error(Builtin::ArgumentError, message)
        })
    }
}
