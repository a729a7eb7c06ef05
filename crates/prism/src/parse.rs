//! Running the parser through its C API, since the safe one leaves out tokens and the kinds of errors.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::marker::PhantomData;

use balas_vm::*;
use ruby_prism::{Node, StringQuery};
use ruby_prism_sys::*;

#[repr(C)]
struct RawToken {
    kind: c_int,
    start: *const u8,
    end: *const u8,
}

type OnToken = unsafe extern "C" fn(*mut pm_parser_t, *const RawToken, *mut c_void);

// Part of Prism's public C API, but missing from the generated bindings.
unsafe extern "C" {
    fn pm_parser_lex_callback_set(parser: *mut pm_parser_t, callback: OnToken, data: *mut c_void);
    fn pm_parser_lex_state(parser: *const pm_parser_t) -> c_int;
    fn pm_parser_encoding_name(parser: *const pm_parser_t) -> *const c_char;
    fn pm_token_type(kind: c_int) -> *const c_char;
}

struct Token {
    kind: c_int,
    place: pm_location_t,
    state: c_int,
}

/// A parser, and all that it points into.
pub struct Parsed {
    source: Box<[u8]>,
    texts: Vec<CString>,
    options: *mut pm_options_t,
    arena: *mut pm_arena_t,
    parser: *mut pm_parser_t,
    root: *mut pm_node_t,
    tokens: Vec<Token>,
}

impl Record for Parsed {
    const NAME: &'static str = "Prism parser";

    fn trace(&self, _: &mut Marker) {}
}

impl Drop for Parsed {
    fn drop(&mut self) {
        // SAFETY: each came from its `new` function, and is freed only here.
        unsafe {
            if !self.parser.is_null() {
                pm_parser_free(self.parser);
            }
            pm_arena_free(self.arena);
            pm_options_free(self.options);
        }
    }
}

unsafe extern "C" fn on_token(parser: *mut pm_parser_t, token: *const RawToken, tokens: *mut c_void) {
    // SAFETY: the parser passes a token of its source, and the vector that `run` gave it.
    unsafe {
        let RawToken { kind, start, end } = *token;
        let place = pm_location_t {
            start: start.offset_from(pm_parser_start(parser)) as u32,
            length: end.offset_from(start) as u32,
        };
        (*tokens.cast::<Vec<Token>>()).push(Token { kind, place, state: pm_parser_lex_state(parser) });
    }
}

impl Parsed {
    /// A C string that lasts as long as the parser, and its length.
    fn keep(&mut self, vm: &mut Vm, text: Value) -> Result<(*const c_char, usize)> {
        let text = CString::new(vm.convert::<Str>(text)?.bytes());
        let text = text.map_err(|_| vm.error(Builtin::ArgumentError, "string contains null byte"))?;
        let kept = (text.as_ptr(), text.count_bytes());
        self.texts.push(text);
        Ok(kept)
    }

    /// Sets the option that prism.rb calls `name`.
    fn set(&mut self, vm: &mut Vm, name: Name, value: Value) -> Result<()> {
        let (options, on) = (self.options, value.is_truthy());
        // SAFETY: the options are alive, and `keep` makes each string outlive them.
        unsafe {
            match vm.symbols.text(name) {
                b"filepath" => self.keep(vm, value).map(|(text, len)| pm_options_filepath_set(options, text, len))?,
                b"line" => pm_options_line_set(options, vm.convert(value)?),
                b"encoding" => self.keep(vm, value).map(|(text, len)| pm_options_encoding_set(options, text, len))?,
                b"encoding_locked" => pm_options_encoding_locked_set(options, on),
                b"frozen_string_literal" => pm_options_frozen_string_literal_set(options, on),
                b"command_line" => pm_options_command_line_set(options, vm.convert::<i32>(value)? as u8),
                b"main_script" => pm_options_main_script_set(options, on),
                b"partial_script" => pm_options_partial_script_set(options, on),
                b"version" => {
                    let (version, len) = self.keep(vm, value)?;
                    pm_options_version_set(options, version, len);
                }
                b"scopes" => self.set_scopes(vm, value)?,
                _ => return Err(vm.error(Builtin::ArgumentError, format!("unknown keyword: {}", vm.name_text(name)))),
            }
        }
        Ok(())
    }

    /// Each scope is an Array of its forwarding flags and its names.
    fn set_scopes(&mut self, vm: &mut Vm, scopes: Value) -> Result<()> {
        let scopes: Array = vm.convert(scopes)?;
        // SAFETY: as in `set`. Each index is below the count that was just set.
        unsafe {
            pm_options_scopes_init(self.options, scopes.len());
            for (index, described) in scopes.iter().enumerate() {
                let (scope, described) = (pm_options_scope_mut(self.options, index), vm.convert::<Array>(described)?);
                pm_options_scope_init(scope, described.len().saturating_sub(1));
                pm_options_scope_forwarding_set(scope, vm.convert::<i32>(described.at(0))? as u8);
                for (index, name) in described.iter().skip(1).enumerate() {
                    let (name, len) = self.keep(vm, name)?;
                    pm_string_init(pm_options_scope_local_mut(scope, index), name.cast(), len);
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, with_tokens: bool) {
        // SAFETY: `self` owns all that the parser refers to, and the callback runs only within `pm_parse`.
        unsafe {
            self.parser = pm_parser_new(self.arena, self.source.as_ptr(), self.source.len(), self.options);
            if with_tokens {
                pm_parser_lex_callback_set(self.parser, on_token, (&raw mut self.tokens).cast());
            }
            self.root = pm_parse(self.parser);
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node::ProgramNode { parser: self.parser, pointer: self.root.cast(), marker: PhantomData }
    }

    pub fn encoding(&self) -> Encoding {
        // SAFETY: the parser is alive, and the names of its encodings are static C strings.
        let name = unsafe { CStr::from_ptr(pm_parser_encoding_name(self.parser)) };
        Encoding::find(name.to_bytes()).unwrap_or(Encoding::BINARY)
    }
}

/// `options` has each name before its value.
#[primitive]
fn prism_parse(vm: &mut Vm, source: Str, options: Array, with_tokens: bool) -> Result<Gc<Parsed>> {
    if i32::try_from(source.len()).is_err() {
        return Err(vm.error(Builtin::ArgumentError, "source is longer than 2 GB"));
    }
    let (source, null) = (source.bytes().into(), std::ptr::null_mut());
    // SAFETY: these only allocate.
    let (arena, raw) = unsafe { (pm_arena_new(), pm_options_new()) };
    let mut parsed =
        Parsed { source, texts: Vec::new(), options: raw, arena, parser: null, root: null.cast(), tokens: Vec::new() };
    for at in (0..options.len() as i64).step_by(2) {
        let name = vm.convert(options.at(at))?;
        parsed.set(vm, name, options.at(at + 1))?;
    }
    balas_compiler::with_parser_stack(parsed.source.len(), || parsed.run(with_tokens))
        .map_err(|_| vm.error(Builtin::NoMemoryError, "no memory for the parser's stack"))?;
    vm.heap.add_pressure(parsed.source.len() * 8);
    Ok(Gc::hidden(vm, parsed))
}

#[primitive]
fn prism_encoding(parsed: Gc<Parsed>) -> Encoding {
    parsed.encoding()
}

/// The items of one of the parser's linked lists.
///
/// # Safety
/// `next` walks the list that starts at `first`, whose parser outlives the iterator.
unsafe fn linked<T>(
    first: *const T,
    next: unsafe extern "C" fn(*const T) -> *const T,
) -> impl Iterator<Item = *const T> {
    let present = |item: *const T| Some(item).filter(|item| !item.is_null());
    // SAFETY: the caller promises it.
    std::iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}

/// The rest of what the parser found, in one flat Array. A place is a start and a length.
///
/// | `what` | Each item |
/// |---|---|
/// | `lines` | Its offset |
/// | `data` | A place, if there is an `__END__` |
/// | `comments` | A place and a kind |
/// | `magic_comments` | The places of the key and of the value |
/// | `errors`, `warnings` | A place, a level, a type and a message |
/// | `tokens` | A place, a type and the lexer's state |
#[primitive]
fn prism_list(vm: &mut Vm, parsed: Gc<Parsed>, what: Name) -> Array {
    let (list, parser, encoding) = (Array::new(vm), parsed.parser, parsed.encoding());
    let number = |vm: &mut Vm, number: u32| list.push(vm, Value::small(number.into()));
    let place = |vm: &mut Vm, place: pm_location_t| [place.start, place.length].map(|it| number(vm, it));
    // SAFETY: the parser is alive, and all that it returns is valid for as long.
    unsafe {
        let symbol = |vm: &mut Vm, text| {
            let name = vm.symbols.add(CStr::from_ptr(text).to_bytes(), Encoding::US_ASCII);
            list.push(vm, name);
        };
        let diagnostic = |vm: &mut Vm, item, level| {
            place(vm, pm_diagnostic_location(item));
            number(vm, level);
            symbol(vm, pm_diagnostic_type(item));
            let message = vm.frozen_string(CStr::from_ptr(pm_diagnostic_message(item)).to_bytes(), encoding);
            list.push(vm, message);
        };
        match vm.symbols.text(what) {
            b"lines" => {
                let lines = &*pm_parser_line_offsets(parser);
                std::slice::from_raw_parts(lines.offsets, lines.size).iter().for_each(|&offset| number(vm, offset));
            }
            b"data" => _ = pm_parser_data_loc(parser).as_ref().filter(|it| it.length > 0).map(|&it| place(vm, it)),
            b"comments" => linked(pm_parser_comments_first(parser), pm_comment_next).for_each(|item| {
                place(vm, pm_comment_location(item));
                number(vm, pm_comment_type(item) as u32);
            }),
            b"magic_comments" => {
                linked(pm_parser_magic_comments_first(parser), pm_magic_comment_next).for_each(|item| {
                    _ = [pm_magic_comment_key(item), pm_magic_comment_value(item)].map(|it| place(vm, it))
                })
            }
            b"errors" => linked(pm_parser_errors_first(parser), pm_diagnostic_next)
                .for_each(|item| diagnostic(vm, item, pm_diagnostic_error_level(item) as u32)),
            b"warnings" => linked(pm_parser_warnings_first(parser), pm_diagnostic_next)
                .for_each(|item| diagnostic(vm, item, pm_diagnostic_warning_level(item) as u32)),
            _ => parsed.tokens.iter().for_each(|token| {
                place(vm, token.place);
                symbol(vm, pm_token_type(token.kind));
                number(vm, token.state as u32);
            }),
        }
    }
    std::hint::black_box(parsed);
    list
}

/// Whether `text` could be the name of a `local`, a `constant` or a `method`.
#[primitive]
fn prism_is_name(vm: &mut Vm, text: Str, kind: Name) -> Result<bool> {
    let query = StringQuery::new(text.bytes()).encoding(text.encoding().name());
    let answer = match vm.symbols.text(kind) {
        b"local" => query.is_local(),
        b"constant" => query.is_constant(),
        _ => query.is_method_name(),
    };
    answer.map_err(|_| vm.error(Builtin::ArgumentError, "Invalid or non ascii-compatible encoding"))
}
