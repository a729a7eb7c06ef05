//! What each [`Builtin`] is, so that no source file has to declare it.

use balas_bytecode::Builtin::{self, *};

pub fn is_class(builtin: Builtin) -> bool {
    !matches!(builtin, Kernel | Comparable | Enumerable | Warning | Runtime | Globals | Main)
}

pub fn has_constant(builtin: Builtin) -> bool {
    !matches!(builtin, Runtime | Globals | Main)
}

pub fn superclass(builtin: Builtin) -> Option<Builtin> {
    Some(match builtin {
        BasicObject => return None,
        _ if !is_class(builtin) => return None,
        Object => BasicObject,
        Class | Refinement => Module,
        Integer | Float | Rational | Complex => Numeric,
        NoMemoryError | ScriptError | SecurityError | SignalException | SystemExit | SystemStackError
        | StandardError => Exception,
        LoadError | NotImplementedError | SyntaxError => ScriptError,
        Interrupt => SignalException,
        ArgumentError
        | EncodingError
        | FiberError
        | IOError
        | IndexError
        | LocalJumpError
        | NameError
        | RangeError
        | RegexpError
        | RuntimeError
        | SystemCallError
        | ThreadError
        | TypeError
        | ZeroDivisionError
        | NoMatchingPatternError => StandardError,
        UncaughtThrowError => ArgumentError,
        EOFError => IOError,
        KeyError | StopIteration => IndexError,
        NoMethodError => NameError,
        FloatDomainError => RangeError,
        FrozenError => RuntimeError,
        NoMatchingPatternKeyError => NoMatchingPatternError,
        _ => Object,
    })
}
