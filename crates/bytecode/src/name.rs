//! Names, as instructions hold them, and the ones Rust code knows by number.

/// An interned name: the number of a symbol.
///
/// Below 128, a name is the one ASCII character with that code, as C extensions assume. The
/// [`Name::KNOWN`] ones follow, then the rest of the core image's, then a VM's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Name(pub u32);

/// Numbers names for the compiler: a VM's symbol table, or the core image's.
pub trait Interner {
    /// `encoding` is the name of the encoding of `bytes`. It is ignored when they are ASCII.
    fn intern(&mut self, bytes: &[u8], encoding: &str) -> Name;
    fn bytes(&self, name: Name) -> &[u8];
}

macro_rules! names {
    (characters { $($short:ident $character:literal)* } words { $($long:ident $text:literal)* }) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($long),* }

        impl Name {
            /// The number of the first of the [`Name::KNOWN`] names.
            pub const FIRST_KNOWN: u32 = 128;
            pub const KNOWN: &[&str] = &[$($text),*];
            $(pub const $short: Name = Name($character as u32);)*
            $(pub const $long: Name = Name(Name::FIRST_KNOWN + Position::$long as u32);)*
        }
    };
}

names! {
    characters {
        PLUS '+' MINUS '-' STAR '*' SLASH '/' PERCENT '%' AMPERSAND '&' PIPE '|' CARET '^' LT '<' GT '>' NOT '!'
    }
    words {
        EMPTY "" SHL "<<" SHR ">>" LE "<=" GE ">=" EQ "==" NE "!=" CASE_EQ "===" CMP "<=>" MATCH "=~" POW "**"
        INDEX "[]" SET_INDEX "[]="
        ARGS "args" BACKTRACE "backtrace" BEGIN "begin" CALL "call" CAUSE "cause" COERCE "coerce"
        CONST_ADDED "const_added" CONST_MISSING "const_missing" DEFAULT "default" EACH "each" END "end" EQL "eql?"
        EXCEPTION "exception" EXCLUSIVE "exclusive" EXIT_VALUE "exit_value" HASH "hash" INHERITED "inherited"
        INITIALIZE "initialize" INITIALIZE_CLONE "initialize_clone" INITIALIZE_COPY "initialize_copy"
        INITIALIZE_DUP "initialize_dup" INSPECT "inspect" KEY "key" LOCATIONS "locations"
        MESSAGE "message" METHOD_ADDED "method_added" METHOD_MISSING "method_missing" NAME "name" NEW "new"
        REASON "reason" RECEIVER "receiver" REQUIRE "require" RESPOND_TO "respond_to?"
        RESPOND_TO_MISSING "respond_to_missing?" SINGLETON_METHOD_ADDED "singleton_method_added"
        TO_A "to_a" TO_ARY "to_ary" TO_F "to_f" TO_HASH "to_hash" TO_I "to_i" TO_INT "to_int" TO_IO "to_io"
        TO_PATH "to_path" TO_PROC "to_proc" TO_R "to_r" TO_S "to_s" TO_STR "to_str" TO_SYM "to_sym" WARN "warn"
        WRITE "write" ALLOCATOR "<allocate>" FAIL "fail" PATH "path" RAISE "raise" RUNTIME "Runtime"
        NUMERATOR "numerator" DENOMINATOR "denominator" REAL "real" IMAGINARY "imaginary" MEMBERS "members"
        KEYWORD_INIT "keyword_init" DIG "dig"
    }
}
