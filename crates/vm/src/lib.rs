//! The Balas virtual machine: values, heap, object model, call protocol and interpreter.
//!
//! It reaches the world only through traits: [`Platform`], and optionally [`Compiler`],
//! [`Patterns`] and a [`Tier`].
//!
//! To write a core method, start with [`native`] (parameters and results) and [`convert`], then the
//! layouts in [`object`], [`call`] to call Ruby, [`error`] to raise, and [`exec::walk`] to reach the
//! caller's frame.
#![no_std]

extern crate alloc;
extern crate self as balas_vm;

pub mod call;
pub mod convert;
mod encodings;
pub mod error;
pub mod exec;
pub mod field_cache;
mod frozen;
mod globals;
pub mod guard;
pub mod heap;
pub mod interp;
mod intrinsics;
mod limits;
pub mod module;
pub mod native;
pub mod object;
mod patterns;
mod platform;
pub mod shape;
mod symbol;
pub mod tier;
pub mod trace;
mod value;
mod vm;
mod warnings;

pub use balas_bytecode::{Builtin, Name, Visibility};
pub use balas_encoding::{CodeRange, Encoding};
pub use balas_macros::{method, primitive};
pub use call::{Access, Args, BoundMethod};
pub use convert::{FromValue, Index, IntoValue, Nilable};
pub use encodings::{EncodingData, Encodings};
pub use error::{ClassRef, Result, Unwind};
pub use exec::code::Code;
pub use exec::env::Env;
pub use exec::proc::{Block, Proc, ProcBody};
pub use exec::scope::{Context, ContextData, DefaultVisibility, Definee, Lexical, LexicalData};
pub use exec::stack::Stack;
pub use globals::Global;
pub use heap::{Liveness, Marker};
pub use limits::{Halt, Interrupt, Limits};
pub use module::method::{Body, Method, MethodData};
pub use module::{Module, ModuleData, ModuleKind};
pub use native::{ArgInfo, Effects, Keywords, Native, NativeCall, Outcome, Rest};
pub use object::array::Array;
pub use object::fields::Object;
pub use object::hash::Hash;
pub use object::number::Bignum;
pub use object::record::{Gc, Record};
pub use object::string::Str;
pub use object::{Header, Type};
pub use patterns::{Match, Offsets, Patterns, Start};
pub use platform::{Compiler, Platform};
pub use shape::ShapeId;
pub use symbol::{IntoName, Symbol};
pub use tier::Tier;
pub use value::{Cast, Value};
pub use vm::{Config, Vm};
pub use warnings::Warnings;

type Hasher = foldhash::fast::FixedState;
/// A table for keys that a program's input does not choose. It roots nothing.
pub type Map<K, V> = hashbrown::HashMap<K, V, Hasher>;
pub type Set<T> = hashbrown::HashSet<T, Hasher>;
/// A [`Map`] that remembers the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, Hasher>;
