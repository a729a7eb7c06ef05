//! The variables that extensions import.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use balas_vm::module::method::Foreign;

use crate::prelude::*;

macro_rules! variables {
    ($table:ident: $($variable:ident = $name:literal)*) => {
        $(
            #[unsafe(no_mangle)]
            static $variable: AtomicU64 = AtomicU64::new(0);
        )*
        static $table: &[(&AtomicU64, &str)] = &[$((&$variable, $name)),*];
    };
}

variables! { CLASSES:
    rb_cArray = "Array" rb_cBasicObject = "BasicObject" rb_cBinding = "Binding" rb_cClass = "Class"
    rb_cComplex = "Complex" rb_cDir = "Dir" rb_cEncoding = "Encoding" rb_cEnumerator = "Enumerator"
    rb_cFalseClass = "FalseClass" rb_cFile = "File" rb_cFloat = "Float" rb_cHash = "Hash" rb_cIO = "IO"
    rb_cIOBuffer = "IO::Buffer" rb_cInteger = "Integer" rb_cMatch = "MatchData" rb_cMethod = "Method"
    rb_cModule = "Module" rb_cNilClass = "NilClass" rb_cNumeric = "Numeric" rb_cObject = "Object" rb_cProc = "Proc"
    rb_cRactor = "Ractor" rb_cRandom = "Random" rb_cRange = "Range" rb_cRational = "Rational"
    rb_cRefinement = "Refinement" rb_cRegexp = "Regexp" rb_cRubyVM = "RubyVM" rb_cSet = "Set" rb_cStat = "File::Stat"
    rb_cString = "String" rb_cStruct = "Struct" rb_cSymbol = "Symbol" rb_cThread = "Thread" rb_cTime = "Time"
    rb_cTrueClass = "TrueClass" rb_cUnboundMethod = "UnboundMethod"

    rb_mComparable = "Comparable" rb_mEnumerable = "Enumerable" rb_mErrno = "Errno" rb_mFileTest = "FileTest"
    rb_mGC = "GC" rb_mKernel = "Kernel" rb_mMath = "Math" rb_mProcess = "Process" rb_mWaitReadable = "IO::WaitReadable"
    rb_mWaitWritable = "IO::WaitWritable"

    rb_eArgError = "ArgumentError" rb_eEOFError = "EOFError" rb_eEncCompatError = "Encoding::CompatibilityError"
    rb_eEncodingError = "EncodingError" rb_eException = "Exception" rb_eFatal = "Runtime::Fatal"
    rb_eFloatDomainError = "FloatDomainError" rb_eFrozenError = "FrozenError" rb_eIOError = "IOError"
    rb_eIOTimeoutError = "IO::TimeoutError" rb_eIndexError = "IndexError" rb_eInterrupt = "Interrupt"
    rb_eKeyError = "KeyError" rb_eLoadError = "LoadError" rb_eLocalJumpError = "LocalJumpError"
    rb_eMathDomainError = "Math::DomainError" rb_eNameError = "NameError"
    rb_eNoMatchingPatternError = "NoMatchingPatternError" rb_eNoMatchingPatternKeyError = "NoMatchingPatternKeyError"
    rb_eNoMemError = "NoMemoryError" rb_eNoMethodError = "NoMethodError" rb_eNotImpError = "NotImplementedError"
    rb_eRangeError = "RangeError" rb_eRegexpError = "RegexpError" rb_eRuntimeError = "RuntimeError"
    rb_eScriptError = "ScriptError" rb_eSecurityError = "SecurityError" rb_eSignal = "SignalException"
    rb_eStandardError = "StandardError" rb_eStopIteration = "StopIteration" rb_eSyntaxError = "SyntaxError"
    rb_eSysStackError = "SystemStackError" rb_eSystemCallError = "SystemCallError" rb_eSystemExit = "SystemExit"
    rb_eThreadError = "ThreadError" rb_eTypeError = "TypeError" rb_eZeroDivError = "ZeroDivisionError"
}

variables! { MIRRORS:
    rb_stdin = "$stdin" rb_stdout = "$stdout" rb_stderr = "$stderr"
    rb_fs = "$;" rb_rs = "$/" rb_output_fs = "$," rb_output_rs = "$\\"
}

/// Second names of the mirrored globals.
const SYNONYMS: [&str; 3] = ["$>", "$-0", "$-F"];

#[unsafe(no_mangle)]
static rb_default_rs: AtomicU64 = AtomicU64::new(0);
#[unsafe(no_mangle)]
static ruby_api_version: [c_int; 3] = [4, 0, 0];
#[unsafe(no_mangle)]
static ruby_version: [u8; 6] = *b"4.0.6\0";
#[unsafe(no_mangle)]
static ruby_patchlevel: c_int = 0;
#[unsafe(no_mangle)]
static ruby_engine: [u8; 5] = *b"ruby\0";
#[unsafe(no_mangle)]
static ruby_platform: [u8; 13] = *b"x86_64-linux\0";

pub fn start(vm: &mut Vm) -> Result<()> {
    for &(variable, path) in CLASSES {
        let class = vm.image.find_module(path).map(|_| vm.class(path));
        variable.store(Value::from(class).bits(), Relaxed);
    }
    let [name, newline] = [&b"fatal"[..], b"\n"].map(|text| vm.frozen_string(text, Encoding::US_ASCII));
    vm.class("Runtime::Fatal").edit(vm).name = Some(name);
    crate::roots::pin(vm, newline);
    rb_default_rs.store(Value::from(newline).bits(), Relaxed);

    for name in MIRRORS.iter().map(|mirror| mirror.1).chain(SYNONYMS) {
        let global = vm.global(name);
        let watcher = global.setter.map(|setter| {
            let body =
                Body::Foreign(Foreign { call: assign, function: std::ptr::null(), data: setter.into(), arity: 1 });
            vm.new_method(MethodData { body, ..*setter })
        });
        global.set_hooks(vm, global.getter, watcher);
    }
    // SAFETY: the variables are statics that hold values.
    MIRRORS.iter().for_each(|mirror| unsafe { crate::roots::register(mirror.0.as_ptr().cast()) });
    refresh(vm)
}

/// Calls a global's own setter, and brings the mirrors up to date.
fn assign(vm: &mut Vm, watcher: Foreign, this: Value, args: Args, _: Block) -> Result<Value> {
    let setter = vm.convert(watcher.data)?;
    let result = vm.call_method(setter, this, args, None)?;
    refresh(vm).map(|()| result)
}

fn refresh(vm: &mut Vm) -> Result<()> {
    MIRRORS
        .iter()
        .try_for_each(|&(variable, name)| vm.global(name).read(vm).map(|value| variable.store(value.bits(), Relaxed)))
}

api! {
    fn rb_ruby_verbose_ptr(vm) -> &'static AtomicU64 {
        static VERBOSE: AtomicU64 = AtomicU64::new(0);
        VERBOSE.store(Value::from(vm.warnings.verbose).bits(), Relaxed);
        Ok(&VERBOSE)
    }

    fn rb_ruby_debug_ptr(vm) -> &'static AtomicU64 {
        static DEBUG: AtomicU64 = AtomicU64::new(0);
        DEBUG.store(Value::from(vm.global("$DEBUG").read(vm)?.is_truthy()).bits(), Relaxed);
        Ok(&DEBUG)
    }
}
