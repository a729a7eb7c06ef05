//! What a `#[method]` or `#[primitive]` function declares.
//!
//! The macros export each function under a link name, and the image builder finds the same
//! functions in the source and refers to them by that name. Both read them with this crate.

use std::fmt::Write;
use syn::{
    Attribute, Error, FnArg, Ident, LitInt, LitStr, Pat, PatType, Result, Signature, Token, Type,
    parse::{Parse, ParseStream},
    punctuated::Punctuated,
};

/// A function's attributes and signature. Its body is skipped unparsed.
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub signature: Signature,
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Function> {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<syn::Visibility>()?;
        let signature = input.parse()?;
        input.step(|cursor| cursor.token_tree().map(|(_, rest)| ((), rest)).ok_or_else(|| cursor.error("no body")))?;
        Ok(Function { attributes, signature })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Public,
    Protected,
    Private,
    /// A public singleton method and a private instance method.
    ModuleFunction,
}

/// The options that follow the names in `#[method(..)]`, or make up `#[primitive(..)]`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub singleton: bool,
    pub access: Access,
    pub leaf: bool,
    pub reads_caller: bool,
    pub arity: Option<i8>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Options> {
        let mut options = Options::default();
        while !input.is_empty() {
            let option: Ident = input.parse()?;
            match option.to_string().as_str() {
                "singleton" => options.singleton = true,
                "private" => options.access = Access::Private,
                "protected" => options.access = Access::Protected,
                "module_function" => options.access = Access::ModuleFunction,
                "leaf" => options.leaf = true,
                "reads_caller" => options.reads_caller = true,
                "arity" => {
                    input.parse::<Token![=]>()?;
                    options.arity = Some(input.parse::<LitInt>()?.base10_parse()?);
                }
                _ => return Err(Error::new(option.span(), format!("unknown option `{option}`"))),
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}

/// The arguments of `#[method(..)]`.
#[derive(Clone, Debug)]
pub struct Method {
    /// A Ruby path, such as `Enumerator::Lazy`.
    pub owner: String,
    /// The method's name, then its aliases.
    pub names: Vec<String>,
    pub options: Options,
}

impl Parse for Method {
    fn parse(input: ParseStream) -> Result<Method> {
        let owner = Punctuated::<Ident, Token![::]>::parse_separated_nonempty(input)?;
        input.parse::<Token![,]>()?;
        let names = Punctuated::<LitStr, Token![|]>::parse_separated_nonempty(input)?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(Method {
            owner: owner.iter().map(Ident::to_string).collect::<Vec<_>>().join("::"),
            names: names.iter().map(LitStr::value).collect(),
            options: input.parse()?,
        })
    }
}

impl Method {
    /// `String#getbyte` or `Math.sqrt`.
    pub fn label(&self) -> String {
        let on_module = self.options.singleton || self.options.access == Access::ModuleFunction;
        format!("{}{}{}", self.owner, if on_module { '.' } else { '#' }, self.names[0])
    }
}

/// The symbol under which the native with this label is exported.
pub fn link_name(label: &str) -> String {
    label.bytes().fold(String::from("balas_native_"), |mut name, byte| {
        if byte.is_ascii_alphanumeric() {
            name.push(byte.into());
        } else {
            let _ = write!(name, "_{byte:02x}");
        }
        name
    })
}

/// What one Rust parameter receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parameter {
    Vm,
    This,
    Required,
    Optional,
    Rest,
    Keywords,
    Block,
}

impl Parameter {
    fn of(parameter: &PatType) -> Parameter {
        let named = |kind: &Type| match kind {
            Type::Path(path) => path.path.segments.last().map(|segment| segment.ident.to_string()),
            _ => None,
        };
        if matches!(&*parameter.pat, Pat::Ident(name) if name.ident == "this" || name.ident == "_this") {
            return Parameter::This;
        }
        if matches!(&*parameter.ty, Type::Reference(to) if named(&to.elem).is_some_and(|name| name == "Vm")) {
            return Parameter::Vm;
        }
        match named(&parameter.ty).as_deref() {
            Some("Option") => Parameter::Optional,
            Some("Rest") => Parameter::Rest,
            Some("Keywords") => Parameter::Keywords,
            Some("Block") => Parameter::Block,
            _ => Parameter::Required,
        }
    }
}

pub struct Parameters(pub Vec<Parameter>);

impl Parameters {
    pub fn of(signature: &Signature) -> Result<Parameters> {
        let mut kinds: Vec<Parameter> = Vec::new();
        for input in &signature.inputs {
            let FnArg::Typed(typed) = input else {
                return Err(Error::new_spanned(input, "call the receiver `this`"));
            };
            let kind = Parameter::of(typed);
            let repeats = matches!(kind, Parameter::Required | Parameter::Optional);
            if kinds.last().is_some_and(|&last| last > kind || (last == kind && !repeats)) {
                let order = "parameters go in the order vm, this, required, Option, Rest, Keywords, Block";
                return Err(Error::new_spanned(input, order));
            }
            kinds.push(kind);
        }
        Ok(Parameters(kinds))
    }

    pub fn count(&self, kind: Parameter) -> usize {
        self.0.iter().filter(|&&parameter| parameter == kind).count()
    }

    pub fn has(&self, kind: Parameter) -> bool {
        self.0.contains(&kind)
    }
}

#[cfg(test)]
mod tests {
    use super::{Parameter::*, *};

    fn parameters(source: &str) -> Result<Vec<Parameter>> {
        Ok(Parameters::of(&syn::parse_str::<Function>(source)?.signature)?.0)
    }

    #[test]
    fn parameters_are_recognised_by_name_and_type() {
        let all = "fn f(vm: &mut Vm, this: Str, a: Index, b: Option<Str>, c: Rest<'_>, d: Keywords, e: Block) {}";
        assert_eq!(parameters(all).unwrap(), [Vm, This, Required, Optional, Rest, Keywords, Block]);
        assert!(parameters("fn f(a: Option<Str>, b: Str) {}").is_err());
    }

    #[test]
    fn a_method_has_an_owner_names_and_options() {
        let method: Method = syn::parse_str(r#"Enumerator::Lazy, "map" | "collect", singleton, arity = -1"#).unwrap();
        assert_eq!(method.label(), "Enumerator::Lazy.map");
        assert_eq!((method.names.len(), method.options.arity), (2, Some(-1)));
        assert_ne!(link_name("A#b_"), link_name("A.b_"));
    }
}
