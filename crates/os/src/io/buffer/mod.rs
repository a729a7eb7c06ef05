//! IO::Buffer: a run of bytes that it owns, maps, or borrows from a String or another buffer.

mod access;
mod bytes;
mod exchange;
mod life;
mod memory;
mod span;
mod values;

use balas_vm::*;

use access::{Purpose, locate};
use memory::Owned;

pub use access::{readable, writable};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Flags: u32 {
        const EXTERNAL = 1;
        const INTERNAL = 2;
        const MAPPED = 4;
        const SHARED = 8;
        const FILE = 16;
        const LOCKED = 32;
        const PRIVATE = 64;
        const READONLY = 128;
    }
}

#[derive(Default)]
enum Source {
    #[default]
    Null,
    Owned(Owned),
    Text(Str, usize),
    /// A buffer that owned its memory when it was sliced, and the offset in it.
    Slice(Buffer, usize),
}

#[derive(Default)]
pub struct BufferData {
    source: Source,
    size: usize,
    flags: Flags,
}

type Buffer = Gc<BufferData>;

impl Record for BufferData {
    const NAME: &'static str = "IO::Buffer";

    fn trace(&self, marker: &mut Marker) {
        match self.source {
            Source::Text(text, _) => marker.mark(text),
            Source::Slice(buffer, _) => marker.mark(buffer),
            _ => {}
        }
    }
}

#[method(IO::Buffer, "size", leaf)]
fn size(this: Buffer) -> usize {
    this.size
}

#[primitive(leaf)]
fn buffer_flags(this: Buffer) -> u32 {
    this.flags.bits()
}

#[primitive(leaf)]
fn buffer_set_locked(vm: &mut Vm, buffer: Buffer, locked: bool) {
    buffer.edit(vm).flags.set(Flags::LOCKED, locked);
}

#[method(IO::Buffer, "null?", leaf)]
fn is_null(this: Buffer) -> bool {
    matches!(this.source, Source::Null)
}

#[method(IO::Buffer, "valid?", leaf)]
fn is_valid(vm: &mut Vm, this: Buffer) -> bool {
    locate(vm, this, Purpose::Reading).is_some()
}

#[method(IO::Buffer, "to_s")]
fn describe(vm: &mut Vm, this: Buffer) -> String {
    let bytes = locate(vm, this, Purpose::Reading);
    let address = bytes.filter(|_| !is_null(this)).map_or(0, |bytes| bytes.addr().get());
    let mut words: Vec<_> = is_null(this).then_some("NULL").into_iter().collect();
    let order = ["EXTERNAL", "INTERNAL", "MAPPED", "FILE", "SHARED", "LOCKED", "READONLY", "PRIVATE"];
    words.extend(order.into_iter().filter(|name| Flags::from_name(name).is_some_and(|flag| this.flags.contains(flag))));
    words.extend(matches!(this.source, Source::Text(..) | Source::Slice(..)).then_some("SLICE"));
    words.extend(bytes.is_none().then_some("INVALID"));
    let words: String = words.into_iter().flat_map(|word| [" ", word]).collect();
    format!("#<{} {address:#018x}+{}{words}>", vm.class_name_of(this.into()), this.size)
}
