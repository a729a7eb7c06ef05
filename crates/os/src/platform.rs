//! What the VM asks of the operating system.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::{self, NonNull};

use balas_vm::{Platform, Result, Vm};
use rustix::mm::{self, Advice, MapFlags, ProtFlags};
use rustix::process::{Resource, getpid, getrlimit};

/// A heap this large is worth huge pages. A smaller one is not worth the memory.
const HUGE_PAGES_FROM: usize = 8 << 20;
const HUGE_PAGE: usize = 2 << 20;
/// How much of an unlimited main stack Ruby code may use.
const MAX_STACK: u64 = 1 << 30;

pub struct Host;

impl Platform for Host {
    fn native_stack(&self) -> Range<usize> {
        initial_stack().unwrap_or_else(thread_stack)
    }

    fn entropy(&self) -> u64 {
        let mut bytes = [0; 8];
        self.fill_with_entropy(&mut bytes);
        u64::from_ne_bytes(bytes)
    }

    fn fill_with_entropy(&self, bytes: &mut [u8]) {
        // The system answers a request of up to this size in full, whatever signals arrive.
        for chunk in bytes.chunks_mut(256) {
            rustix::rand::getrandom(chunk, rustix::rand::GetRandomFlags::empty()).expect("the system has no entropy");
        }
    }

    fn elapsed(&self) -> std::time::Duration {
        rustix::time::clock_gettime(rustix::time::ClockId::Monotonic).try_into().unwrap_or_default()
    }

    fn interrupted(&self, vm: &mut Vm) -> Result<()> {
        crate::thread::interrupts::poll(vm)
    }

    fn map_heap(&self, layout: Layout, mapped: usize) -> Option<NonNull<u8>> {
        let size = layout.size().checked_next_multiple_of(rustix::param::page_size())?;
        let huge = size >= HUGE_PAGE && mapped + size >= HUGE_PAGES_FROM;
        let align = layout.align().max(if huge { HUGE_PAGE } else { rustix::param::page_size() });
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a fresh mapping, of which the ends that alignment leaves over are given back.
        unsafe {
            let start =
                mm::mmap_anonymous(ptr::null_mut(), size.checked_add(align)?, access, MapFlags::PRIVATE).ok()?;
            let skipped = start.cast::<u8>().align_offset(align);
            let memory = start.byte_add(skipped);
            if skipped > 0 {
                _ = mm::munmap(start, skipped);
            }
            _ = mm::munmap(memory.byte_add(size), align - skipped);
            if huge {
                _ = mm::madvise(memory, size, Advice::LinuxHugepage);
            }
            NonNull::new(memory.cast())
        }
    }

    unsafe fn unmap_heap(&self, memory: NonNull<u8>, layout: Layout) {
        _ = unsafe { mm::munmap(memory.as_ptr().cast(), layout.size()) };
    }

    unsafe fn discard_heap(&self, memory: NonNull<u8>, size: usize) {
        _ = unsafe { mm::madvise(memory.as_ptr().cast(), size, Advice::LinuxDontNeed) };
    }
}

/// The stack that the process began on, if we are on it. The C library would parse `/proc` to tell.
fn initial_stack() -> Option<Range<usize>> {
    unsafe extern "C" {
        safe static __libc_stack_end: usize;
    }
    // The program's name is the highest thing on that stack, and the limit counts from there.
    let top = rustix::param::linux_execfn().as_ptr() as usize + 2 * rustix::param::page_size();
    let size = getrlimit(Resource::Stack).current.unwrap_or(MAX_STACK).min(MAX_STACK) as usize;
    let stack = top.checked_sub(size)?..__libc_stack_end;
    (rustix::thread::gettid() == getpid() && stack.contains(&(&raw const size as usize))).then_some(stack)
}

fn thread_stack() -> Range<usize> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the first call initialises the attributes for the other two.
    unsafe {
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()), 0, "cannot find the stack");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    start as usize..start as usize + size
}

/// Whether the process has `size` more bytes of address space.
pub(crate) fn can_map(size: usize) -> bool {
    // SAFETY: a fresh mapping, which nothing uses.
    unsafe {
        let mapped = mm::mmap_anonymous(ptr::null_mut(), size, ProtFlags::empty(), MapFlags::PRIVATE);
        mapped.and_then(|memory| mm::munmap(memory, size)).is_ok()
    }
}
