//! Memory views: how one extension lends an array of items to another.

use std::ptr;

use crate::boundary::Guarded;
use crate::prelude::*;
use crate::roots;

/// `rb_memory_view_entry_t`.
#[repr(C)]
struct Exporter {
    get: unsafe extern "C" fn(Value, *mut View, c_int) -> bool,
    release: Option<unsafe extern "C" fn(Value, *mut View) -> bool>,
    is_available: unsafe extern "C" fn(Value) -> bool,
}

/// `rb_memory_view_item_component_t`: a run of numbers of one kind in an item.
#[derive(Clone, Copy)]
#[repr(C)]
struct Component {
    letter: u8,
    is_native_size: bool,
    is_little_endian: bool,
    offset: usize,
    size: usize,
    repeat: usize,
}

/// `rb_memory_view_t`.
#[repr(C)]
struct View {
    object: Value,
    data: *mut u8,
    size: isize,
    is_read_only: bool,
    format: Text,
    item_size: isize,
    components: *mut Component,
    component_count: usize,
    dimensions: isize,
    shape: *const isize,
    strides: *const isize,
    sub_offsets: *const isize,
    private: *mut c_void,
    exporter: Option<&'static Exporter>,
}

static EXPORTERS: Guarded<Vec<(Module, &'static Exporter)>> = Guarded::new(Vec::new());

fn exporter(vm: &mut Vm, object: Value) -> Option<&'static Exporter> {
    let registered = |class| EXPORTERS.with(|all| all.iter().find(|it| it.0 == class).map(|it| it.1));
    vm.class_of(object).lineage().find_map(registered)
}

/// An item's size and components by a format like `Array#pack`'s, or else the offset of the fault.
fn parse(format: &[u8]) -> std::result::Result<(usize, Vec<Component>), usize> {
    let is_aligned = format.starts_with(b"|");
    let (mut at, mut end, mut alignment, mut components) = (usize::from(is_aligned), 0usize, 1, Vec::new());
    while let Some(&letter) = format.get(at) {
        let run =
            |from: usize, of: &[u8]| &format[from..][..format[from..].iter().take_while(|it| of.contains(it)).count()];
        let (start, modifiers) = (at, run(at + 1, b"_!<>"));
        let digits = run(at + 1 + modifiers.len(), b"0123456789");
        at += 1 + modifiers.len() + digits.len();
        let is_native_size = modifiers.iter().any(|modifier| b"_!".contains(modifier));
        let size = match letter {
            _ if letter.is_ascii_whitespace() => continue,
            _ if !modifiers.is_empty() && !b"sSiIlLqQjJ".contains(&letter) => return Err(start),
            b'x' | b'c' | b'C' => 1,
            b's' | b'S' | b'n' | b'v' => 2,
            b'l' | b'L' if is_native_size => 8,
            b'i' | b'I' | b'l' | b'L' | b'N' | b'V' | b'f' | b'e' | b'g' => 4,
            b'q' | b'Q' | b'j' | b'J' | b'd' | b'E' | b'G' => 8,
            _ => return Err(start),
        };
        let repeat =
            if digits.is_empty() { 1 } else { String::from_utf8_lossy(digits).parse::<u32>().or(Err(start))? as usize };
        alignment = if is_aligned { alignment.max(size) } else { 1 };
        let offset = end.next_multiple_of(alignment.min(size));
        let is_little_endian = !modifiers.contains(&b'>') && !b"nNgG".contains(&letter);
        components.extend((letter != b'x').then_some(Component {
            letter,
            is_native_size,
            is_little_endian,
            offset,
            size,
            repeat,
        }));
        end = offset + size * repeat;
    }
    Ok((end.next_multiple_of(alignment), components))
}

impl Component {
    unsafe fn read(&self, vm: &mut Vm, item: *const u8, index: usize) -> Result<Value> {
        let bytes = unsafe { slice(item.add(self.offset + index * self.size), self.size) }.iter();
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_little_endian { bytes.rev().fold(0, append) } else { bytes.fold(0, append) };
        let unused = 64 - 8 * self.size;
        match self.letter {
            b'f' | b'e' | b'g' => Ok(vm.float(f32::from_bits(bits as u32).into())),
            b'd' | b'E' | b'G' => Ok(vm.float(f64::from_bits(bits))),
            b'c' | b's' | b'i' | b'l' | b'q' | b'j' => Ok(vm.int((bits << unused) as i64 >> unused)),
            _ => bits.into_value(vm),
        }
    }
}

impl View {
    /// Whether each dimension, in the order given, steps over exactly those before it.
    unsafe fn is_contiguous(&self, mut order: impl Iterator<Item = isize>) -> bool {
        let step = |size, at| unsafe { (*self.strides.offset(at) == size).then(|| size * *self.shape.offset(at)) };
        order.try_fold(self.item_size, step).is_some()
    }
}

pure! {
    fn rb_memory_view_init_as_byte_array(view: *mut View, object: Value, data: *mut u8, size: isize, is_read_only: bool) -> bool {
        view.write(View { object, data, size, is_read_only, item_size: 1, dimensions: 1, ..std::mem::zeroed() });
        true
    }

    fn rb_memory_view_is_row_major_contiguous(view: &View) -> bool {
        view.is_contiguous((0..view.dimensions).rev())
    }

    fn rb_memory_view_is_column_major_contiguous(view: &View) -> bool {
        view.is_contiguous(0..view.dimensions)
    }

    fn rb_memory_view_fill_contiguous_strides(
        dimensions: isize, item_size: isize, shape: *const isize, by_rows: bool, strides: *mut isize,
    ) {
        let mut size = item_size;
        for at in (0..dimensions).map(|at| if by_rows { dimensions - 1 - at } else { at }) {
            (*strides.offset(at), size) = (size, size * *shape.offset(at));
        }
    }

    fn rb_memory_view_parse_item_format(
        format: Text, components: Option<&mut *mut Component>, count: Out<usize>, fault: Out<*const c_char>,
    ) -> isize {
        let parsed = parse(format.bytes().unwrap_or(b"C")).map_err(|at| fault.set(format.0.add(at)));
        let Ok((size, parsed)) = parsed else { return -1 };
        count.set(parsed.len());
        if let Some(components) = components {
            *components = crate::memory::reallocate(ptr::null_mut(), parsed.len(), size_of::<Component>()).cast();
            components.copy_from(parsed.as_ptr(), parsed.len());
        }
        size as isize
    }

    fn rb_memory_view_item_size_from_format(format: Text, fault: Out<*const c_char>) -> isize {
        rb_memory_view_parse_item_format(format, None, Out::UNWANTED, fault)
    }

    fn rb_memory_view_get_item_pointer(view: &View, indices: *const isize) -> *mut u8 {
        let indices = slice(indices, view.dimensions).iter().zip(0..);
        if view.strides.is_null() {
            let flat = indices.fold(0, |flat, (index, at)| index + if at == 0 { 0 } else { flat * *view.shape.add(at) });
            return view.data.offset(flat * view.item_size);
        }
        let extra = |at| if view.sub_offsets.is_null() { 0 } else { *view.sub_offsets.add(at) };
        view.data.offset(indices.map(|(index, at)| index * *view.strides.add(at) + extra(at)).sum())
    }

    fn rb_memory_view_release(view: &mut View) -> bool {
        if !view.exporter.is_some_and(|exporter| exporter.release.is_none_or(|release| release(view.object, view))) {
            return false;
        }
        roots::release(view.object);
        libc::free(view.components.cast());
        (view.object, view.components) = (Value::NIL, ptr::null_mut());
        true
    }
}

api! {
    fn rb_memory_view_register(vm, class: Module, exporter: &'static Exporter) -> bool {
        roots::pin(vm, class);
        let is_new = EXPORTERS.with(|all| all.iter().all(|it| it.0 != class).then(|| all.push((class, exporter)))).is_some();
        if is_new { Ok(true) } else { vm.warn(format!("Duplicated registration of memory view to {}", vm.module_name(class))).map(|()| false) }
    }

    fn rb_memory_view_available_p(vm, object: Value) -> bool {
        Ok(exporter(vm, object).is_some_and(|exporter| (exporter.is_available)(object)))
    }

    fn rb_memory_view_get(vm, object: Value, view: *mut View, flags: c_int) -> bool {
        let exporter = exporter(vm, object).filter(|it| (it.is_available)(object) && (it.get)(object, view, flags));
        (*view).exporter = exporter;
        Ok(exporter.inspect(|_| roots::hold((*view).object)).is_some())
    }

    fn rb_memory_view_extract_item_members(vm, item: *const u8, components: *const Component, count: usize) -> Array {
        let numbers = Array::new(vm);
        for component in slice(components, count) {
            (0..component.repeat).try_for_each(|at| component.read(vm, item, at).map(|it| numbers.push(vm, it)))?;
        }
        Ok(numbers)
    }

    fn rb_memory_view_prepare_item_desc(vm, view: &mut View) {
        let (count, fault) = (Out::at(&mut view.component_count), Out::UNWANTED);
        if view.components.is_null() && rb_memory_view_parse_item_format(view.format, Some(&mut view.components), count, fault) < 0 {
            return Err(vm.error(Builtin::RuntimeError, format!("Unable to parse item format {:?}", view.format.lossy())));
        }
        Ok(())
    }

    fn rb_memory_view_get_item(_, view: &mut View, indices: *const isize) -> Value {
        let item = rb_memory_view_get_item_pointer(view, indices);
        if view.format.bytes().is_none() {
            return Ok(Value::small((*item).into()));
        }
        rb_memory_view_prepare_item_desc(view);
        Ok(rb_memory_view_extract_item_members(item, view.components, view.component_count).into())
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn lays_out_items() {
        let layout = |format| parse(format).map(|(size, parts)| (size, parts.iter().map(|it| it.offset).collect()));
        assert_eq!(layout(b"Cx2l!2"), Ok((19, vec![0, 3])));
        assert_eq!(layout(b"|Cd s"), Ok((24, vec![0, 8, 16])));
        assert_eq!(layout(b"Cd<"), Err(1));
    }
}
