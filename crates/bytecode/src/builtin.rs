//! The classes and modules that the compiler and the VM refer to by number.

macro_rules! builtins {
    ($($(#[$doc:meta])* $name:ident)*) => {
        /// A class or module that is first in the core image, in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Builtin {
            $($(#[$doc])* $name,)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$name),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Builtin::$name => stringify!($name),)*
                }
            }
        }
    };
}

builtins! {
    BasicObject Object Module Class NilClass TrueClass FalseClass Integer Float Symbol String Array Hash Proc Range
    Kernel Comparable Enumerable Numeric Rational Complex Struct Data Regexp MatchData Encoding Binding Method
    UnboundMethod Refinement Enumerator Warning
    Exception NoMemoryError ScriptError LoadError NotImplementedError SyntaxError SecurityError SignalException
    Interrupt SystemExit SystemStackError StandardError ArgumentError UncaughtThrowError EncodingError FiberError
    IOError EOFError IndexError KeyError StopIteration LocalJumpError NameError NoMethodError RangeError
    FloatDomainError RegexpError RuntimeError FrozenError SystemCallError ThreadError TypeError ZeroDivisionError
    NoMatchingPatternError NoMatchingPatternKeyError
    /// Its singleton methods are what compiled code calls for rare operations. No constant names it.
    Runtime
    /// Its methods `$name` and `$name=` are the global variables that run code. No constant names it.
    Globals
    /// Its methods are the singleton methods of the top-level `self`. No constant names it.
    Main
}
