//! The variables that extensions import.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use balas_vm::*;

macro_rules! classes {
    ($($variable:ident = $path:literal)*) => {
        $(
            #[unsafe(no_mangle)]
            static $variable: AtomicU64 = AtomicU64::new(0);
        )*

        fn export_classes(vm: &mut Vm) {
            $($variable.store(Value::from(vm.class($path)).bits(), Relaxed);)*
        }
    };
}

classes! {
    rb_cBasicObject = "BasicObject" rb_cObject = "Object" rb_cModule = "Module" rb_cClass = "Class"
    rb_cNilClass = "NilClass" rb_cTrueClass = "TrueClass" rb_cFalseClass = "FalseClass" rb_cNumeric = "Numeric"
    rb_cInteger = "Integer" rb_cFloat = "Float" rb_cRational = "Rational" rb_cComplex = "Complex" rb_cSymbol = "Symbol"
    rb_cString = "String" rb_cArray = "Array" rb_cHash = "Hash" rb_cRange = "Range" rb_cStruct = "Struct"
    rb_cProc = "Proc" rb_cRegexp = "Regexp" rb_cEncoding = "Encoding" rb_cIO = "IO" rb_cFile = "File" rb_cTime = "Time"
    rb_mKernel = "Kernel" rb_mComparable = "Comparable" rb_mEnumerable = "Enumerable"
    rb_eException = "Exception" rb_eStandardError = "StandardError" rb_eArgError = "ArgumentError"
    rb_eEOFError = "EOFError" rb_eIndexError = "IndexError" rb_eIOError = "IOError" rb_eNotImpError = "NotImplementedError"
    rb_eRangeError = "RangeError" rb_eRuntimeError = "RuntimeError" rb_eTypeError = "TypeError"
    rb_eThreadError = "ThreadError"
}

#[unsafe(no_mangle)]
static rb_default_rs: AtomicU64 = AtomicU64::new(0);
#[unsafe(no_mangle)]
static rb_rs: AtomicU64 = AtomicU64::new(0);
#[unsafe(no_mangle)]
static rb_stdin: AtomicU64 = AtomicU64::new(0);
#[unsafe(no_mangle)]
static rb_stdout: AtomicU64 = AtomicU64::new(0);
#[unsafe(no_mangle)]
static rb_stderr: AtomicU64 = AtomicU64::new(0);

pub fn initialize(vm: &mut Vm) {
    export_classes(vm);
    let newline = vm.frozen_string(b"\n", Encoding::US_ASCII);
    crate::boundary::pin(vm, newline);
    rb_default_rs.store(Value::from(newline).bits(), Relaxed);
}

/// Brings the variables that mirror Ruby's globals up to date, before C runs.
pub fn refresh(vm: &mut Vm) {
    rb_rs.store(Value::from(balas_os::io::input_separator(vm)).bits(), Relaxed);
    for (variable, stream) in [&rb_stdin, &rb_stdout, &rb_stderr].into_iter().zip(balas_os::io::standard_streams(vm)) {
        variable.store(stream.bits(), Relaxed);
    }
}
