//! Runs Prism, and reads what its safe API leaves out: the encoding, warning levels and error text.

use crate::Failure;
use balas_bytecode::{CompileRequest, Interner, Name, SyntaxError, UnitKind, Warning};
use ruby_prism::{
    CommandLineFlag, Node, Options, ParseOptions, ParseResult, ProgramNode, ScopeForwardingFlag, Version,
};
use ruby_prism_sys::{self as sys, pm_error_level_t, pm_parser_t, pm_warning_level_t};
use std::ffi::{CStr, c_char, c_int, c_void};

// Part of Prism's public C API, but missing from the generated bindings.
unsafe extern "C" {
    fn pm_parser_encoding_name(parser: *const pm_parser_t) -> *const c_char;
    fn pm_errors_format(parser: *const pm_parser_t, buffer: *mut c_void, format: c_int) -> pm_error_level_t;
    fn pm_buffer_new() -> *mut c_void;
    fn pm_buffer_value(buffer: *const c_void) -> *const u8;
    fn pm_buffer_length(buffer: *const c_void) -> usize;
    fn pm_buffer_free(buffer: *mut c_void);
}

const PM_ERRORS_FORMAT_PLAIN: c_int = 1;
/// Each error is shown under a copy of its line, so with more than this only the first is told.
const MAX_SHOWN_ERRORS: usize = 200;

pub fn options(request: &CompileRequest, interner: &dyn Interner) -> ParseOptions {
    let switches = request.switches.chars().filter_map(|letter| match letter {
        'a' => Some(CommandLineFlag::A),
        'e' => Some(CommandLineFlag::E),
        'l' => Some(CommandLineFlag::L),
        'n' => Some(CommandLineFlag::N),
        'p' => Some(CommandLineFlag::P),
        'x' => Some(CommandLineFlag::X),
        _ => None,
    });
    let mut options = Options::default()
        .version(Version::CRuby4_0)
        .filepath(&String::from_utf8_lossy(request.file).replace('\0', "\\0"))
        .line(request.first_line)
        .encoding(request.encoding)
        .frozen_string_literal(request.frozen_string_literal)
        .command_line(switches.collect())
        .main_script(request.kind == UnitKind::Main);
    if request.kind == UnitKind::Eval {
        // Prism declares new variables in the last scope.
        options = options.scope(binding_scope(request, interner)).scope(ruby_prism::Scope::default());
    }
    options.build()
}

/// Every name that an `eval` can see, as one scope. The compiler finds each one's real depth.
fn binding_scope(request: &CompileRequest, interner: &dyn Interner) -> ruby_prism::Scope {
    let names = request.scopes.iter().flat_map(|unit| &unit.locals);
    let locals = names.filter(|&&name| name != Name::EMPTY).map(|&name| interner.bytes(name).to_vec());
    let mut forwarding = Vec::new();
    if let Some(method) = request.scopes.last().filter(|unit| unit.kind == UnitKind::Method) {
        let has = |name| method.locals.contains(&name);
        let flags = [
            (has(Name::STAR) && !method.params.forwards, ScopeForwardingFlag::Positionals),
            (has(Name::POW), ScopeForwardingFlag::Keywords),
            (has(Name::AMPERSAND) && !method.params.forwards, ScopeForwardingFlag::Block),
            (method.params.forwards, ScopeForwardingFlag::All),
        ];
        forwarding.extend(flags.into_iter().filter_map(|(present, flag)| present.then_some(flag)));
    }
    ruby_prism::Scope::default().locals(locals.collect()).forwarding(forwarding)
}

/// A source that has no syntax errors.
pub struct Parsed<'pr>(ParseResult<'pr>);

impl<'pr> Parsed<'pr> {
    pub fn new(source: &'pr [u8], file: &[u8], options: &'pr ParseOptions) -> Result<Parsed<'pr>, SyntaxError> {
        let parsed = Parsed(ruby_prism::parse_with_options(source, options));
        if parsed.0.is_success() { Ok(parsed) } else { Err(parsed.error(file)) }
    }

    pub fn program(&self) -> ProgramNode<'_> {
        self.0.node().as_program_node().expect("Prism's root is a program")
    }

    fn parser(&self) -> *const pm_parser_t {
        let Node::ProgramNode { parser, .. } = self.0.node() else { unreachable!("Prism's root is a program") };
        parser
    }

    pub fn encoding(&self) -> &'static str {
        // SAFETY: the parser is alive, and the names of its encodings are static C strings.
        let name = unsafe { CStr::from_ptr(pm_parser_encoding_name(self.parser())) };
        name.to_str().expect("encoding names are ASCII")
    }

    pub fn data_offset(&self) -> Option<usize> {
        let marker = self.0.data_loc()?;
        let text = marker.as_slice();
        Some(marker.start() as usize + text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |at| at + 1))
    }

    pub fn warnings(&self) -> Vec<Warning> {
        // SAFETY: the parser is alive.
        let mut raw = unsafe { sys::pm_parser_warnings_first(self.parser()) };
        let warnings = self.0.warnings().map(|warning| {
            // SAFETY: `raw` walks the same list as the iterator, so it is this warning.
            let level = unsafe { sys::pm_diagnostic_warning_level(raw) };
            // SAFETY: as above.
            raw = unsafe { sys::pm_diagnostic_next(raw) };
            Warning {
                line: warning.location().start_line(),
                message: String::from_utf8_lossy(warning.message()).into_owned(),
                verbose: level == pm_warning_level_t::PM_WARNING_LEVEL_VERBOSE,
            }
        });
        warnings.collect()
    }

    fn error(&self, file: &[u8]) -> SyntaxError {
        if let (Some(first), Some(_)) = (self.0.errors().next(), self.0.errors().nth(MAX_SHOWN_ERRORS)) {
            return Failure::new(first.location().start_line(), String::from_utf8_lossy(first.message())).at(file);
        }
        // SAFETY: the parser is alive and has an error, and the buffer is copied before it is freed.
        unsafe {
            let buffer = pm_buffer_new();
            let level = pm_errors_format(self.parser(), buffer, PM_ERRORS_FORMAT_PLAIN);
            let message = std::slice::from_raw_parts(pm_buffer_value(buffer), pm_buffer_length(buffer)).to_vec();
            pm_buffer_free(buffer);
            SyntaxError { message, bad_encoding: level == pm_error_level_t::PM_ERROR_LEVEL_ARGUMENT }
        }
    }
}
