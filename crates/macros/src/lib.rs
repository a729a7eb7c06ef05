//! Turns a typed Rust function into a Ruby method or a primitive.
//!
//! Parameters are all optional, and go in this order: `vm: &mut Vm` (or `&Vm`), `this: T`, required
//! `T`s, `Option<T>`s, `Rest`, `Keywords`, `Block`. The function stays callable from Rust.
//!
//! The image builder finds these attributes by reading the source, so they must start a line and
//! cannot come out of another macro or depend on `cfg`.

use balas_signature::{Function, Method, Options, Parameter, Parameters, link_name};
use proc_macro::TokenStream;
use proc_macro2::{Literal, Span};
use quote::{format_ident, quote, quote_spanned};
use syn::{Result, ext::IdentExt, spanned::Spanned};

/// `#[method(Owner, "name" | "alias", options)]`. A function may carry several.
///
/// | Option | Meaning |
/// |---|---|
/// | `singleton`, `private`, `protected`, `module_function` | As in Ruby |
/// | `leaf` | Calls no Ruby code once its arguments have the types it asks for. It may allocate and raise |
/// | `reads_caller` | Reads or writes its caller's frame |
/// | `arity = N` | What `Method#arity` reports |
#[proc_macro_attribute]
pub fn method(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attach(item, |function| {
        let method: Method = syn::parse(arguments)?;
        native(function, &method.label(), &method.options)
    })
}

/// `#[primitive]` or `#[primitive(leaf)]`: core Ruby calls the function as `Primitive.name(..)`.
#[proc_macro_attribute]
pub fn primitive(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attach(item, |function| native(function, &function.signature.ident.unraw().to_string(), &syn::parse(arguments)?))
}

fn attach(mut item: TokenStream, derive: impl FnOnce(&Function) -> Result<proc_macro2::TokenStream>) -> TokenStream {
    let derived = syn::parse(item.clone()).and_then(|function| derive(&function));
    item.extend(TokenStream::from(derived.unwrap_or_else(syn::Error::into_compile_error)));
    item
}

fn native(function: &Function, label: &str, options: &Options) -> Result<proc_macro2::TokenStream> {
    let parameters = Parameters::of(&function.signature)?;
    let link_name = link_name(label);
    let required = Literal::usize_unsuffixed(parameters.count(Parameter::Required));
    let optional = Literal::usize_unsuffixed(parameters.count(Parameter::Optional));
    let (rest, keywords) = (parameters.has(Parameter::Rest), parameters.has(Parameter::Keywords));
    let arity = options.arity.map_or(quote!(None), |arity| quote!(Some(#arity)));
    let leaf = options.leaf.then(|| quote!(.union(::balas_vm::Effects::LEAF)));
    let reads_caller = options.reads_caller.then(|| quote!(.union(::balas_vm::Effects::READS_CALLER)));
    let takes_self = parameters.has(Parameter::This).then(|| quote!(.union(::balas_vm::Effects::TAKES_SELF)));
    let takes_block = parameters.has(Parameter::Block).then(|| quote!(.union(::balas_vm::Effects::TAKES_BLOCK)));
    let entry = entry(function, &parameters);
    Ok(quote! {
        const _: () = {
            #[unsafe(export_name = #link_name)]
            static NATIVE: ::balas_vm::Native = ::balas_vm::Native {
                name: #label,
                required: #required,
                optional: #optional,
                rest: #rest,
                keywords: #keywords,
                declared_arity: #arity,
                effects: ::balas_vm::Effects::empty() #leaf #reads_caller #takes_self #takes_block,
                call: native_entry,
            };
            #entry
        };
    })
}

/// The function that the VM calls: it converts the arguments, calls `function` and converts the result.
fn entry(function: &Function, parameters: &Parameters) -> proc_macro2::TokenStream {
    // Hygienic, so that none of them hides a function of the same name. Not every function uses `this` or `call`.
    let local = |name: &str| format_ident!("{name}", span = Span::mixed_site());
    let [vm, this, argv, info, block, call, keywords, result] =
        ["vm", "_this", "argv", "info", "block", "_call", "keywords", "result"].map(local);
    let split_keywords = parameters.has(Parameter::Keywords).then(|| quote!(let #keywords = #call.keywords();));

    let mut conversions = Vec::new();
    let mut arguments = Vec::new();
    for (position, (kind, input)) in parameters.0.iter().zip(&function.signature.inputs).enumerate() {
        let value = match kind {
            Parameter::Vm => {
                arguments.push(vm.clone());
                continue;
            }
            Parameter::This => quote_spanned!(input.span()=> ::balas_vm::FromValue::from_value(#vm, #this)?),
            Parameter::Required => quote_spanned!(input.span()=> #call.required(#vm)?),
            Parameter::Optional => quote_spanned!(input.span()=> #call.optional(#vm)?),
            Parameter::Rest => quote!(#call.rest()),
            Parameter::Keywords => quote!(#keywords),
            Parameter::Block => quote!(#call.block()),
        };
        let argument = local(&format!("argument{position}"));
        conversions.push(quote!(let #argument = #value;));
        arguments.push(argument);
    }

    let name = &function.signature.ident;
    quote! {
        unsafe extern "C" fn native_entry(
            #vm: &mut ::balas_vm::Vm,
            #this: ::balas_vm::Value,
            #argv: *const ::balas_vm::Value,
            #info: ::balas_vm::ArgInfo,
            #block: ::balas_vm::Block,
        ) -> ::balas_vm::Outcome {
            // SAFETY: the VM passes as many values as `info` says.
            unsafe {
                ::balas_vm::NativeCall::run(#vm, #argv, #info, #block, #[inline(always)] |#vm, #call| {
                    #split_keywords
                    #(#conversions)*
                    let #result = #name(#(#arguments),*);
                    ::balas_vm::IntoValue::into_value(#result, #vm)
                })
            }
        }
    }
}
