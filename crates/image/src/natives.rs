//! Finds the Rust functions that Ruby can call, and writes the table that links them to the image.

use crate::{
    Builder, Origin, Source,
    library::{Mode, Owner, Side},
};
use balas_bytecode::{NativeId, Visibility, image::MethodBody};
use balas_compiler::Primitives;
use balas_signature::{Access, Function, Method, Parameter, Parameters, link_name};
use std::{collections::HashMap, fmt::Write, ops::RangeInclusive};

#[derive(Default)]
pub struct Natives {
    image: String,
    /// The label of each native, by id.
    labels: Vec<String>,
    primitives: HashMap<String, (NativeId, RangeInclusive<usize>)>,
    /// The functions made for `Primitive.rust!`.
    inline_functions: String,
}

impl Natives {
    pub fn of_image(name: &str) -> Natives {
        Natives { image: name.into(), ..Natives::default() }
    }

    fn add(&mut self, label: String) -> NativeId {
        self.labels.push(label);
        NativeId(self.labels.len() as u32 - 1)
    }

    pub fn source(&self) -> String {
        let (mut statics, mut table) = (String::new(), String::new());
        for (id, label) in self.labels.iter().enumerate() {
            let _ = writeln!(
                statics,
                "    #[link_name = {:?}] safe static NATIVE_{id}: ::balas_vm::Native;",
                link_name(label)
            );
            let _ = writeln!(table, "    &NATIVE_{id},");
        }
        format!(include_str!("natives.template"), statics = statics, table = table, inline = self.inline_functions)
    }
}

impl Primitives for Natives {
    fn named(&mut self, name: &str, count: usize) -> Result<NativeId, String> {
        match self.primitives.get(name) {
            Some((id, counts)) if counts.contains(&count) => Ok(*id),
            Some((_, counts)) => Err(format!("primitive {name} takes {counts:?} arguments, not {count}")),
            None => Err(format!("unknown primitive {name}")),
        }
    }

    fn inline(&mut self, expression: &str, parameters: &[&str]) -> NativeId {
        let name = format!("inline_{}_{}", self.image, self.labels.len());
        let parameters: String = parameters.iter().map(|name| format!(", {name}: Value")).collect();
        let _ = writeln!(
            self.inline_functions,
            "#[::balas_macros::primitive]\n\
             fn {name}(vm: &mut Vm, this: Value{parameters}) -> Result<Value> {{\n\
             let result = {{ {expression} }};\nIntoValue::into_value(result, vm)\n}}"
        );
        self.add(name)
    }
}

impl Builder {
    /// Parses only the attributes and signatures of natives, which is far quicker than whole files.
    pub fn read_rust(&mut self, source: &Source) {
        let mut lines = source.text.lines().map(str::trim_start).zip(1..);
        while let Some((first, line)) =
            lines.find(|(text, _)| text.starts_with("#[method") || text.starts_with("#[primitive"))
        {
            let mut header = format!("{first}\n");
            let mut in_signature = false;
            for (text, _) in lines.by_ref().filter(|(text, _)| !text.starts_with("//")) {
                in_signature |= text.starts_with("fn ") || text.contains(" fn ");
                match text.split_once('{').filter(|_| in_signature) {
                    Some((before, _)) => {
                        let _ = write!(header, "{before} {{}}");
                        break;
                    }
                    None => _ = writeln!(header, "{text}"),
                }
            }
            let origin = Origin(source.path.clone(), line);
            if let Err(error) = syn::parse_str(&header).and_then(|function| self.add_function(&function, &origin)) {
                self.faults.add(&origin, error);
            }
        }
    }

    fn add_function(&mut self, function: &Function, origin: &Origin) -> syn::Result<()> {
        for attribute in &function.attributes {
            if attribute.path().is_ident("method") {
                self.add_native_method(&attribute.parse_args()?, origin);
            } else if attribute.path().is_ident("primitive") {
                let parameters = Parameters::of(&function.signature)?;
                let least = parameters.count(Parameter::Required);
                let most = if parameters.has(Parameter::Rest) {
                    usize::MAX
                } else {
                    least + parameters.count(Parameter::Optional)
                };
                let name = syn::ext::IdentExt::unraw(&function.signature.ident).to_string();
                let id = self.natives.add(name.clone());
                if self.natives.primitives.insert(name.clone(), (id, least..=most)).is_some() {
                    self.faults.add(origin, format_args!("primitive {name} is defined twice"));
                }
            }
        }
        Ok(())
    }

    fn add_native_method(&mut self, method: &Method, origin: &Origin) {
        let body = MethodBody::Native(self.natives.add(method.label()));
        let side = if method.options.singleton { Side::Singleton } else { Side::Instance };
        let owner = Owner { module: self.library.mention(&method.owner, origin), side };
        let mode = match method.options.access {
            Access::Public => Mode::Visible(Visibility::Public),
            Access::Protected => Mode::Visible(Visibility::Protected),
            Access::Private => Mode::Visible(Visibility::Private),
            Access::ModuleFunction => Mode::ModuleFunction,
        };
        for name in &method.names {
            self.library.define(owner, name, mode, body, origin, &mut self.faults);
        }
    }
}
