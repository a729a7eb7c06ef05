//! Character positions in multibyte strings. The latest one found is remembered, so that a loop over
//! the positions of a string takes linear time.

use balas_vm::*;

/// Shorter strings are quicker to count than to look up.
const LONG: usize = 64;

/// It holds while the string at `address` has [`Str::BOOKMARKED`] set. It keeps nothing alive.
#[derive(Clone, Copy, Default)]
struct Bookmark {
    address: u64,
    index: usize,
    offset: usize,
    count: Option<usize>,
}

impl Record for Bookmark {
    const NAME: &'static str = "bookmark";

    fn trace(&self, _: &mut Marker) {}
}

#[inline(always)]
fn is_worth_marking(this: Str) -> bool {
    this.len() >= LONG && this.code_range() == CodeRange::Valid && this.encoding() == Encoding::UTF_8
}

fn bookmark<'a>(vm: &mut Vm, this: Str) -> &'a mut Bookmark {
    let (mark, address) = (vm.state::<Bookmark>().edit(vm), Value::from(this).bits());
    if !this.bookmark() || mark.address != address {
        *mark = Bookmark { address, ..Bookmark::default() };
    }
    mark
}

#[inline]
pub fn count(vm: &mut Vm, this: Str) -> usize {
    if is_worth_marking(this) {
        *bookmark(vm, this).count.get_or_insert_with(|| this.char_count())
    } else {
        this.char_count()
    }
}

/// The offset of a character, or of the end.
#[inline]
pub fn offset(vm: &mut Vm, this: Str, index: Index) -> Option<usize> {
    if is_worth_marking(this) { marked_offset(vm, this, index) } else { this.char_offset(index) }
}

fn step_back(this: Str, from: usize, count: usize) -> usize {
    (0..count).fold(from, |at, _| this.encoding().char_start(this.bytes(), at - 1))
}

fn marked_offset(vm: &mut Vm, this: Str, index: Index) -> Option<usize> {
    // A long string has at least this many characters.
    if (-(LONG as i64) / 4..0).contains(&index.0) {
        return Some(step_back(this, this.len(), -index.0 as usize));
    }
    let index = if index.0 < 0 { index.from_start(count(vm, this))? } else { index.0.try_into().ok()? };
    let mark = bookmark(vm, this);
    mark.offset = match mark.index.checked_sub(index) {
        None => this.advance(mark.offset, index - mark.index)?,
        // Stepping back is far slower than counting forward.
        Some(back) if back < index / 16 => step_back(this, mark.offset, back),
        Some(_) => this.advance(0, index)?,
    };
    mark.index = index;
    Some(mark.offset)
}

/// How many characters come before the boundary at `offset`.
#[inline]
pub fn index(vm: &mut Vm, this: Str, offset: usize) -> usize {
    if !is_worth_marking(this) {
        return this.char_index(offset);
    }
    let mark = bookmark(vm, this);
    let between =
        Encoding::UTF_8.count(&this.bytes()[offset.min(mark.offset)..offset.max(mark.offset)], CodeRange::Valid);
    (mark.index, mark.offset) =
        (if offset < mark.offset { mark.index - between } else { mark.index + between }, offset);
    mark.index
}
