//! The instruction table.
//!
//! An instruction exists only for what is hot or shapes a frame. Everything else (`alias`, class
//! variables, `defined?`, constant assignment) is a call to a method of [`Builtin::Runtime`].

use crate::operand::*;
use crate::{Builtin, Name};

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next instruction, without running Ruby code or raising.
    Pure,
    /// To the next instruction, but it may run any Ruby code or raise.
    Calls,
    /// To the next instruction or to its targets.
    Branches,
    /// To its target.
    Jumps,
    /// Out of the frame, or to a handler.
    Leaves,
}

macro_rules! renamed {
    (Name, $operand:ident, $rename:ident) => {
        $rename($operand)
    };
    ($other:ident, $operand:ident, $rename:ident) => {
        $operand
    };
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident $mnemonic:literal $flow:ident { $($field:ident: $kind:ident),* })*) => {
        /// One instruction. The layout is fixed so that the core image can be run in place.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum Insn {
            $($(#[$doc])* $name { $($field: $kind),* },)*
        }

        impl Insn {
            pub fn mnemonic(&self) -> &'static str {
                match self {
                    $(Insn::$name { .. } => $mnemonic,)*
                }
            }

            pub fn flow(&self) -> Flow {
                match self {
                    $(Insn::$name { .. } => Flow::$flow,)*
                }
            }

            pub(crate) fn renamed(self, rename: &mut dyn FnMut(Name) -> Name) -> Insn {
                match self {
                    $(Insn::$name { $($field),* } => Insn::$name { $($field: renamed!($kind, $field, rename)),* },)*
                }
            }

            /// Visits the operands in the order they are stored.
            pub fn operands(&self, mut visit: impl FnMut(Operand)) {
                match *self {
                    $(Insn::$name { $($field),* } => { $(visit(Operand::$kind($field));)* })*
                }
            }
        }
    };
}

const _: () = assert!(size_of::<Insn>() == 12);

instructions! {
    Move "move" Pure { dst: Out, src: In }
    LoadNil "load_nil" Pure { dst: Out }
    LoadBool "load_bool" Pure { dst: Out, value: Flag }
    LoadInt "load_int" Pure { dst: Out, value: Int }
    LoadSymbol "load_symbol" Pure { dst: Out, name: Name }
    /// The same frozen object every time.
    LoadLiteral "load_literal" Pure { dst: Out, literal: LiteralId }
    /// A core class, whatever its constant has been set to.
    LoadBuiltin "load_builtin" Pure { dst: Out, class: Builtin }
    /// If the matching `remember` has run, loads what it stored and jumps.
    Recall "recall" Branches { dst: Out, to: Offset }
    /// Stores a value for the `recall` at `at`.
    Remember "remember" Pure { src: In, at: Offset }

    /// Reads a local `depth` scopes out, counting from 1.
    GetOuter "get_outer" Pure { dst: Out, depth: Count, local: Outer }
    SetOuter "set_outer" Pure { src: In, depth: Count, local: Outer }
    /// Reads an instance variable of `self`. A name without `@` is hidden from Ruby programs.
    GetField "get_field" Pure { dst: Out, name: Name }
    SetField "set_field" Calls { src: In, name: Name }
    GetGlobal "get_global" Calls { dst: Out, name: Name }
    SetGlobal "set_global" Calls { src: In, name: Name }
    /// `Name`, looked up lexically.
    GetConstant "get_constant" Calls { dst: Out, name: Name }
    /// `scope::Name`.
    GetScoped "get_scoped" Calls { dst: Out, scope: In, name: Name }
    /// The block of the enclosing method, or nil.
    GetBlock "get_block" Pure { dst: Out }
    /// The block passed to this very frame, or nil: what a `&block` parameter receives.
    GetOwnBlock "get_own_block" Pure { dst: Out }

    /// A mutable copy of a string literal. A chilled one warns when it is first changed.
    NewString "new_string" Pure { dst: Out, literal: LiteralId, chilled: Flag }
    /// Calls `to_s`, unless `interpolate` can format the value as it is.
    ToText "to_text" Calls { dst: Out, src: In }
    /// Joins string literals and results of `to_text`, starting from the unit's encoding.
    Interpolate "interpolate" Calls { dst: Out, parts: Ins }
    NewArray "new_array" Pure { dst: Out, items: Ins }
    /// Appends to an array that this frame has just made.
    Append "append" Pure { array: In, items: Ins }
    /// Appends the elements of `*src` to an array that this frame has just made.
    AppendSplat "append_splat" Calls { array: In, src: In }
    /// `*src` as an array, which may be `src` itself.
    Splat "splat" Calls { dst: Out, src: In }
    /// `a, b = src`, through `to_ary`.
    Destructure "destructure" Calls { src: In, into: Outs }
    /// `a, *b, c = src`, where `before` targets precede the starred one.
    DestructureRest "destructure_rest" Calls { src: In, into: Outs, before: Count }
    /// Keys and values alternate in `pairs`.
    NewHash "new_hash" Calls { dst: Out, pairs: Ins }
    NewRange "new_range" Calls { dst: Out, a: In, b: In, exclusive: Flag }
    NewLambda "new_lambda" Pure { dst: Out, body: ChildId }
    /// `&src`: nil or a Proc.
    ToBlock "to_block" Calls { dst: Out, src: In }

    // Each operator is a call with a fast path. It may reach a private method if `a` is `self`.
    Add "add" Calls { dst: Out, a: In, b: In }
    Sub "sub" Calls { dst: Out, a: In, b: In }
    Mul "mul" Calls { dst: Out, a: In, b: In }
    Div "div" Calls { dst: Out, a: In, b: In }
    Mod "mod" Calls { dst: Out, a: In, b: In }
    And "and" Calls { dst: Out, a: In, b: In }
    Or "or" Calls { dst: Out, a: In, b: In }
    Xor "xor" Calls { dst: Out, a: In, b: In }
    Shl "shl" Calls { dst: Out, a: In, b: In }
    Shr "shr" Calls { dst: Out, a: In, b: In }
    Lt "lt" Calls { dst: Out, a: In, b: In }
    Le "le" Calls { dst: Out, a: In, b: In }
    Gt "gt" Calls { dst: Out, a: In, b: In }
    Ge "ge" Calls { dst: Out, a: In, b: In }
    Eq "eq" Calls { dst: Out, a: In, b: In }
    Ne "ne" Calls { dst: Out, a: In, b: In }
    /// `a === b` for `when`, `in` and `rescue`, which may reach a private method.
    CaseEq "case_eq" Calls { dst: Out, a: In, b: In }
    /// `a + b` with a literal on the right.
    AddInt "add_int" Calls { dst: Out, a: In, b: Int }
    /// `a - b` with a literal on the right.
    SubInt "sub_int" Calls { dst: Out, a: In, b: Int }
    Not "not" Calls { dst: Out, a: In }
    /// `a[b]`.
    Index "index" Calls { dst: Out, a: In, b: In }
    /// `a[b] = c`. The method's result is dropped.
    SetIndex "set_index" Calls { a: In, b: In, c: In }

    Call "call" Calls { dst: Out, receiver: In, window: Window, site: SiteId }
    /// The site passes the block explicitly; its name is unused.
    Super "super" Calls { dst: Out, window: Window, site: SiteId }
    /// Calls the block of the enclosing method. The site's name is unused.
    Yield "yield" Calls { dst: Out, window: Window, site: SiteId }
    /// Calls a primitive with `self` and `args`. Core code only.
    InvokeBuiltin "invokebuiltin" Calls { dst: Out, args: Ins, primitive: NativeId }
    /// `invokebuiltin` on the method's own consecutive locals, with no copying.
    Delegate "opt_invokebuiltin_delegate" Calls { dst: Out, args: Ins, primitive: NativeId }
    /// `invokebuiltin` of the two primitives that every loop over an Array is made of.
    ArrayLength "array_length" Calls { dst: Out, args: Ins, primitive: NativeId }
    ArrayAt "array_at" Calls { dst: Out, args: Ins, primitive: NativeId }
    /// `opt_invokebuiltin_delegate`, then return its result. Never inside a handler's range.
    DelegateLeave "opt_invokebuiltin_delegate_leave" Leaves { args: Ins, primitive: NativeId }

    /// `def name`, on the current definee. The name is the child's.
    DefineMethod "define_method" Calls { body: ChildId }
    /// `def target.name`.
    DefineSingleton "define_singleton" Calls { target: In, body: ChildId }
    /// Runs a `class`, `module` or `class <<` body inside `module`.
    RunBody "run_body" Calls { dst: Out, module: In, body: ChildId }

    /// Starts every loop: a jump backwards lands on one of these and nowhere else. It polls for
    /// interrupts, and is where compiled code takes over a running loop.
    Loop "loop" Calls {}
    Jump "jump" Jumps { to: Offset }
    JumpIf "jump_if" Branches { test: In, to: Offset }
    JumpUnless "jump_unless" Branches { test: In, to: Offset }
    JumpIfNil "jump_if_nil" Branches { test: In, to: Offset }
    /// Skips a parameter's default when the caller gave a value. Otherwise the parameter is nil.
    JumpIfGiven "jump_if_given" Branches { param: In, to: Offset }
    /// Jumps through a table of literals, or falls through to the same tests made with `case_eq`.
    Switch "switch" Branches { test: In, table: SwitchId }

    /// Leaves this frame: `return` in a method, `next` in a block.
    Return "return" Leaves { src: In }
    /// `return` in a block or `eval`: leaves the nearest enclosing lambda or method.
    ReturnOuter "return_outer" Leaves { src: In }
    /// `break` in a block: ends the call that the block was passed to, or the lambda.
    Break "break" Leaves { src: In }
    /// Resumes the unwinding that a handler caught.
    Rethrow "rethrow" Leaves { src: In }
    /// Saves `$!` in `dst`, and sets it to `src` if that is an exception or nil.
    SwapError "swap_error" Pure { dst: Out, src: In }
}
