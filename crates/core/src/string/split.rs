//! Cutting a string into fields and lines.

use super::ascii_in;
use super::pattern::{Pattern, find, group_span, is_regexp, resume_at};
use balas_vm::*;
use core::ops::Range;

/// `$/` and `$;`. An unset `$/` is a newline.
struct Separators {
    line: Value,
    field: Value,
}

impl Default for Separators {
    fn default() -> Separators {
        Separators { line: Value::UNDEF, field: Value::NIL }
    }
}

impl Record for Separators {
    const NAME: &'static str = "separators";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&[self.line, self.field]);
    }
}

#[method(Globals, "$/" | "$-0")]
#[primitive(leaf)]
pub fn line_separator(vm: &mut Vm) -> Value {
    let separators = vm.state::<Separators>();
    if separators.line == Value::UNDEF {
        separators.edit(vm).line = vm.frozen_string(b"\n", Encoding::US_ASCII).into();
    }
    separators.line
}

fn set_line_separator(vm: &mut Vm, name: &str, mut value: Value) -> Result<()> {
    if let Some(text) = value.cast::<Str>() {
        vm.warn_deprecated(alloc::format!("non-nil '{name}' is deprecated"))?;
        let is_kept = value.is_frozen() && value.shape() == ShapeId::STRING && vm.field_names(value).is_empty();
        if !is_kept {
            value = text.copy(vm).into();
            vm.freeze(value);
        }
    } else if !value.is_nil() {
        return Err(vm.error(Builtin::TypeError, alloc::format!("value of {name} must be String")));
    }
    vm.state::<Separators>().edit(vm).line = value;
    Ok(())
}

#[method(Globals, "$/=")]
fn set_slash(vm: &mut Vm, value: Value) -> Result<()> {
    set_line_separator(vm, "$/", value)
}

#[method(Globals, "$-0=")]
fn set_dash_zero(vm: &mut Vm, value: Value) -> Result<()> {
    set_line_separator(vm, "$-0", value)
}

#[method(Globals, "$;" | "$-F")]
fn field_separator(vm: &mut Vm) -> Value {
    vm.state::<Separators>().field
}

#[method(Globals, "$;=" | "$-F=")]
fn set_field_separator(vm: &mut Vm, mut value: Value) -> Result<()> {
    if !value.is_nil() {
        if !is_regexp(value) {
            let text = vm.try_convert::<Str>(value)?;
            value = text.ok_or_else(|| vm.error(Builtin::TypeError, "value of $; must be String or Regexp"))?.into();
        }
        vm.warn_deprecated("non-nil '$;' is deprecated")?;
    }
    vm.state::<Separators>().edit(vm).field = value;
    Ok(())
}

struct Fields {
    subject: Str,
    found: Array,
    /// Where the next field starts.
    start: usize,
    cuts_left: usize,
    /// How many are wanted for now.
    enough: usize,
}

impl Fields {
    /// An empty field may turn out to be a trailing one, so it cannot be the last.
    #[inline]
    fn has_enough(&self) -> bool {
        self.found.len() >= self.enough && !self.found.at(-1).cast().is_some_and(Str::is_empty)
    }

    #[inline]
    fn may_cut(&self) -> bool {
        self.cuts_left > 0 && !self.has_enough()
    }

    #[inline]
    fn push(&self, vm: &mut Vm, span: Range<usize>) -> Result<()> {
        let field = self.subject.substring(vm, span);
        vm.check_halt()?;
        self.found.try_push(vm, field)
    }

    #[inline]
    fn cut(&mut self, vm: &mut Vm, separator: Range<usize>) -> Result<()> {
        self.push(vm, self.start..separator.start)?;
        self.start = separator.end;
        self.cuts_left -= 1;
        Ok(())
    }

    fn at_spaces(&mut self, vm: &mut Vm) -> Result<()> {
        let subject = self.subject;
        subject.check_valid(vm)?;
        let is_space = |code| matches!(code, 0x09..=0x0d | 0x20);
        let is_bytewise = subject.is_narrow() || subject.encoding() == Encoding::UTF_8;
        let skip = |from: usize, spaces: bool| {
            let rest = &subject.bytes()[from..];
            from + if is_bytewise {
                rest.iter().take_while(|&&byte| is_space(byte.into()) == spaces).count()
            } else {
                let run = subject.encoding().chars(rest).take_while(|char| char.code.is_some_and(is_space) == spaces);
                run.map(|char| char.bytes.len()).sum()
            }
        };
        self.start = skip(0, true);
        while self.may_cut()
            && let end = skip(self.start, false)
            && end < subject.len()
        {
            self.cut(vm, end..skip(end, true))?;
        }
        Ok(())
    }

    fn at_text(&mut self, vm: &mut Vm, separator: Str) -> Result<()> {
        let subject = self.subject;
        subject.check_valid(vm)?;
        separator.check_valid(vm)?;
        subject.check_compatible(vm, separator)?;
        while self.may_cut() && self.start < subject.len() {
            let at = match separator.bytes() {
                [] => self.start + subject.char_len(self.start),
                needle if let Some(at) = find(subject, needle, self.start) => at,
                _ => break,
            };
            self.cut(vm, at..at + separator.len())?;
        }
        Ok(())
    }

    fn at_matches(&mut self, vm: &mut Vm, pattern: Pattern) -> Result<()> {
        let (mut offsets, mut from) = (Offsets::new(), 0);
        self.subject = self.subject.snapshot(vm);
        while self.may_cut()
            && let Some(span) = pattern.search(vm, self.subject, Start::From(from), &mut offsets)?
        {
            // An empty match does not make an empty field.
            if span.is_empty() && span.end == self.start {
                from = resume_at(self.subject, &span);
                continue;
            }
            from = span.end;
            self.cut(vm, span.start.max(self.start)..span.end)?;
            (1..offsets.len() / 2)
                .filter_map(|group| group_span(&offsets, group))
                .try_for_each(|span| self.push(vm, span))?;
        }
        Ok(())
    }
}

/// It may stop once it has `enough` fields.
#[primitive]
fn string_split(vm: &mut Vm, subject: Str, separator: Value, limit: i32, enough: Nilable<usize>) -> Result<Array> {
    let cuts_left = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let separator = match separator.non_nil() {
        None if limit != 1
            && let Some(default) = field_separator(vm).non_nil() =>
        {
            vm.warn_deprecated("$; is set to non-nil value")?;
            Some(default)
        }
        given => given,
    };
    let enough = enough.0.unwrap_or(usize::MAX);
    let mut fields = Fields { subject, found: Array::new(vm), start: 0, cuts_left, enough };
    let is_space = |text: Str| text.len() <= 4 && text.chars().map(|char| char.code).eq([Some(0x20)]);
    match separator.filter(|_| limit != 1).map(|separator| Pattern::expected(vm, separator)).transpose()? {
        _ if limit == 1 => {}
        Some(Pattern::Text(text)) if !is_space(text) => fields.at_text(vm, text)?,
        Some(regexp @ Pattern::Regexp(_)) => fields.at_matches(vm, regexp)?,
        _ => fields.at_spaces(vm)?,
    }
    let (len, found) = (fields.subject.len(), fields.found);
    if len > 0 && (limit != 0 || fields.start < len) && !fields.has_enough() {
        fields.push(vm, fields.start..len)?;
    }
    while limit == 0 && found.at(-1).cast().is_some_and(Str::is_empty) {
        found.pop();
    }
    Ok(found)
}

/// What lines end with, in the string's encoding. It is empty for paragraphs, and nil for no cutting.
#[primitive]
fn string_line_separator(vm: &mut Vm, this: Str, separator: Nilable<Str>) -> Result<Option<Str>> {
    let Some(separator) = separator.0 else { return Ok(None) };
    if this.encoding().is_dummy() && !this.encoding().is_convertible() {
        let message = alloc::format!("code converter not found (US-ASCII to {})", this.encoding().name());
        return Err(vm.error("Encoding::ConverterNotFoundError", message));
    }
    if this.encoding().is_dummy() {
        return Ok(None);
    }
    if !this.encoding().is_ascii_compatible() && Value::from(separator) == line_separator(vm) {
        return Ok(Some(Str::new(vm, &ascii_in(this.encoding(), separator.bytes()), this.encoding())));
    }
    this.check_compatible(vm, separator)?;
    Ok(Some(separator.snapshot(vm)))
}

/// The length of the LF or CRLF that `bytes` end with, or zero.
pub(super) fn final_newline_len(bytes: &[u8], encoding: Encoding) -> usize {
    let unit = encoding.unit_len();
    let is_at = |back: usize, code: u8| {
        bytes.len().checked_sub(back * unit).is_some_and(|at| encoding.decode(&bytes[at..]) == Ok((code.into(), unit)))
    };
    if is_at(1, b'\n') { unit + if is_at(2, b'\r') { unit } else { 0 } } else { 0 }
}

/// Where the newline that starts at `at` ends.
fn after_newline(string: Str, at: usize) -> Option<usize> {
    let unit = string.encoding().unit_len();
    [at + unit, at + 2 * unit].into_iter().find(|&end| {
        string.bytes().get(at..end).is_some_and(|bytes| final_newline_len(bytes, string.encoding()) == bytes.len())
    })
}

/// Where the line after the one at `start` begins.
#[primitive(leaf)]
fn string_line_end(string: Str, start: usize, separator: Nilable<Str>) -> usize {
    let Some(separator) = separator.0 else { return string.len() };
    if !separator.is_empty() {
        return find(string, separator.bytes(), start).map_or(string.len(), |at| at + separator.len());
    }
    let (newline, mut from) = (ascii_in(string.encoding(), b"\n"), start);
    while let Some(at) = find(string, &newline, from) {
        from = at + newline.len();
        if let Some(end) = core::iter::successors(after_newline(string, from), |&at| after_newline(string, at)).last() {
            return end;
        }
    }
    string.len()
}

/// The line in `start..end`. A paragraph keeps two of its newlines.
#[primitive(leaf)]
fn string_line(vm: &mut Vm, string: Str, start: usize, mut end: usize, separator: Nilable<Str>, chomp: bool) -> Str {
    let newline_len = |end: usize| final_newline_len(&string.bytes()[start..end], string.encoding());
    match separator.0.map(Str::bytes) {
        Some([]) => {
            let ends =
                core::iter::successors(Some(end), |&end| Some(end - newline_len(end)).filter(|&next| next < end));
            let [third, _, first] = ends.fold([None; 3], |[_, b, c], end| [b, c, Some(end)]);
            end = third.and(if chomp { first } else { third }).unwrap_or(end);
        }
        Some(bytes)
            if chomp
                && final_newline_len(bytes, string.encoding()) == bytes.len()
                && bytes.len() == string.encoding().unit_len() =>
        {
            end -= newline_len(end);
        }
        Some(bytes) if chomp && string.bytes()[start..end].ends_with(bytes) => end -= bytes.len(),
        _ => {}
    }
    string.substring(vm, start..end)
}

#[primitive]
fn string_lines(vm: &mut Vm, this: Str, separator: Nilable<Str>, chomp: bool) -> Result<Array> {
    let (separator, lines, mut start) = (Nilable(string_line_separator(vm, this, separator)?), Array::new(vm), 0);
    while start < this.len() || (lines.is_empty() && separator.0.is_none()) {
        let end = string_line_end(this, start, separator);
        let line = string_line(vm, this, start, end, separator, chomp);
        lines.try_push(vm, line)?;
        vm.check_halt()?;
        start = end;
    }
    Ok(lines)
}
