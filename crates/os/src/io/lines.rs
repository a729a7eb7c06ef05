//! Reading lines.

use balas_vm::*;

use super::read::{decode, fill, has_input, io_check_readable};
use super::standard;
use super::stream::{BUFFER_SIZE, Io, Open, end_of_file};
use crate::text;

/// The separator and the limit, from the arguments that `gets` and its kin share.
fn line_arguments(vm: &mut Vm, arguments: &[Value]) -> Result<(Option<Str>, Option<i64>)> {
    Ok(match *arguments {
        [] => (standard::input_separator(vm), None),
        [Value::NIL] => (None, None),
        [only] => match vm.try_convert::<Str>(only)? {
            None => (standard::input_separator(vm), Some(vm.convert(only)?)),
            separator => (separator, None),
        },
        [separator, limit] => (vm.convert::<Nilable<_>>(separator)?.0, vm.convert::<Nilable<_>>(limit)?.0),
        _ => return Err(vm.arity_error(arguments.len(), 0, Some(2))),
    })
}

/// The same for `caller`, a method that reads every line and so would never end with a limit of zero.
#[primitive]
fn io_line_arguments(vm: &mut Vm, arguments: Array, caller: Str) -> Result<(Option<Str>, Option<i64>)> {
    match line_arguments(vm, arguments.as_slice())? {
        (_, Some(0)) => Err(vm.error(Builtin::ArgumentError, format!("invalid limit: 0 for {}", caller.lossy()))),
        both => Ok(both),
    }
}

fn skip_newlines(vm: &mut Vm, io: Io) -> Result<()> {
    while has_input(vm, io)? && io.input[0] == b'\n' {
        io.edit(vm).input.consume(1);
    }
    Ok(())
}

/// Buffers a line, and returns its length and whether it ends in the separator.
fn find_end(vm: &mut Vm, io: Io, encoding: Encoding, separator: Option<&[u8]>, limit: usize) -> Result<(usize, bool)> {
    let mut from = 0;
    loop {
        let window = &io.get().input[..io.input.len().min(limit)];
        while let Some(separator) = separator {
            let rest = window.get(from..).unwrap_or_default();
            let found = if let [byte] = separator {
                memchr::memchr(*byte, rest)
            } else {
                memchr::memmem::find(rest, separator)
            };
            match found.map(|at| from + at) {
                Some(at) if separator == b"\n" || encoding.is_boundary(window, at) => {
                    return Ok((at + separator.len(), true));
                }
                Some(at) => from = at + 1,
                None => {
                    from = from.max((window.len() + 1).saturating_sub(separator.len()));
                    break;
                }
            }
        }
        if window.len() == limit {
            return finish_char(vm, io, encoding, limit).map(|len| (len, false));
        }
        if !fill(vm, io, BUFFER_SIZE.max(window.len()))? {
            return Ok((io.input.len().min(limit), false));
        }
    }
}

/// Goes on from `limit` until the line does not end in the middle of a character, for at most 16 bytes.
fn finish_char(vm: &mut Vm, io: Io, encoding: Encoding, limit: usize) -> Result<usize> {
    for len in limit..limit + 16 {
        let line = &io.get().input[..len.min(io.input.len())];
        let start =
            if encoding == Encoding::UTF_8 { utf8_start(line) } else { encoding.char_start(line, line.len() - 1) };
        let is_cut = encoding.measure(&line[start..]) == Err(balas_encoding::Malformed::Incomplete);
        if !is_cut || io.input.len() <= len && !fill(vm, io, BUFFER_SIZE)? {
            return Ok(len.min(io.input.len()));
        }
    }
    Ok(io.input.len().min(limit + 16))
}

/// Where the last character starts, even if the rest of it has yet to be read.
fn utf8_start(bytes: &[u8]) -> usize {
    bytes.len() - 1 - bytes.iter().rev().take(4).position(|byte| byte & 0xc0 != 0x80).unwrap_or(0)
}

#[primitive]
pub fn io_read_line(
    vm: &mut Vm,
    this: Io,
    separator: Nilable<Str>,
    limit: Nilable<i64>,
    chomp: bool,
) -> Result<Option<Str>> {
    let (io, encoding) = (io_check_readable(vm, this)?, this.source_encoding(vm));
    let limit = limit.0.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
    if limit == 0 {
        return Ok(Some(Str::new(vm, b"", io.internal.unwrap_or(encoding))));
    }
    let paragraphs = separator.0.is_some_and(Str::is_empty);
    let separator = match separator.0 {
        Some(_) if paragraphs => {
            skip_newlines(vm, io)?;
            Some(Str::ascii(vm, "\n\n"))
        }
        other => other,
    };
    let separator = match separator {
        Some(text) if text.is_ascii() && encoding.is_ascii_compatible() => Some(text),
        Some(text) if text.encoding() != encoding && (text.is_ascii() || io.internal.is_some()) => {
            Some(text::transcode(vm, text, encoding, None)?)
        }
        other => other,
    };
    let separator = separator.map(Str::bytes);

    let (len, separated) = find_end(vm, io, encoding, separator, limit)?;
    if len == 0 {
        return Ok(None);
    }
    let mut line = &io.get().input[..len];
    if let Some(separator) = separator.filter(|_| chomp && separated) {
        line = &line[..len - separator.len()];
        line = line.strip_suffix(b"\r").filter(|_| separator == b"\n").unwrap_or(line);
    }
    let line = Str::new(vm, line, encoding);
    let stream = io.edit(vm);
    stream.input.consume(len);
    if separated || len < limit {
        stream.lineno = stream.lineno.wrapping_add(1);
        standard::set_line_number(vm, stream.lineno);
    }
    if paragraphs {
        skip_newlines(vm, io)?;
    }
    decode(vm, io, line).map(Some)
}

fn next_line(vm: &mut Vm, io: Io, arguments: &[Value], chomp: bool) -> Result<Option<Str>> {
    let (separator, limit) = line_arguments(vm, arguments)?;
    let line = io_read_line(vm, io, Nilable(separator), Nilable(limit), chomp)?;
    vm.set_last_line(line.into());
    Ok(line)
}

#[method(IO, "gets", reads_caller)]
fn gets(vm: &mut Vm, this: Io, arguments: Rest, keywords: Keywords) -> Result<Option<Str>> {
    let chomp = keywords.take(vm, "chomp")?.is_some_and(Value::is_truthy);
    next_line(vm, this, &arguments, chomp)
}

#[method(IO, "readline", reads_caller)]
fn readline(vm: &mut Vm, this: Io, arguments: Rest, keywords: Keywords) -> Result<Str> {
    let chomp = keywords.take(vm, "chomp")?.is_some_and(Value::is_truthy);
    keywords.finish(vm)?;
    next_line(vm, this, &arguments, chomp)?.ok_or_else(|| end_of_file(vm))
}

#[method(IO, "lineno")]
fn lineno(vm: &mut Vm, this: Open) -> Result<i32> {
    Ok(io_check_readable(vm, this.0)?.lineno)
}

#[method(IO, "lineno=")]
fn set_lineno(vm: &mut Vm, this: Open, number: i32) -> Result<i32> {
    io_check_readable(vm, this.0)?.edit(vm).lineno = number;
    Ok(number)
}
