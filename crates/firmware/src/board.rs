//! QEMU's `virt` board as a microcontroller. A port to a real one replaces this file and `memory.ld`.

use alloc::alloc::{GlobalAlloc, Layout};
use core::cell::RefCell;
use core::fmt::{self, Write};
use core::ops::Range;
use core::ptr::{self, NonNull};

const UART: *mut u8 = 0x1000_0000 as _;
const POWER: *mut u32 = 0x10_0000 as _;
const TIMER: *const u32 = 0x200_bff8 as _;
/// What the stack is filled with at reset, to tell how much of it has been used.
const PAINT: u32 = 0xa5a5_a5a5;

/// The address of a symbol in `memory.ld`.
macro_rules! address {
    ($symbol:ident) => {{
        unsafe extern "C" {
            static $symbol: u8;
        }
        &raw const $symbol as usize
    }};
}

// The memory protection unit makes the board as small as `memory.ld` says: devices, then flash that
// cannot be written, then RAM, and nothing above.
core::arch::global_asm!(
    ".section .text.reset",
    ".global reset",
    "reset:",
    "la t0, 9f; csrw mtvec, t0",
    "la t0, flash_start; srli t0, t0, 2; csrw pmpaddr0, t0",
    "la t0, stack_start; srli t0, t0, 2; csrw pmpaddr1, t0",
    "la t0, heap_end; srli t0, t0, 2; csrw pmpaddr2, t0",
    "li t0, -1; csrw pmpaddr3, t0",
    "li t0, 0x888b8d8b; csrw pmpcfg0, t0",
    "la t0, stack_start; la sp, stack_end; li t1, {paint}",
    "1: sw t1, (t0); addi t0, t0, 4; bltu t0, sp, 1b",
    "la t0, data_start; la t1, data_end; la t2, data_in_flash",
    "2: bgeu t0, t1, 3f; lw t3, (t2); sw t3, (t0); addi t0, t0, 4; addi t2, t2, 4; j 2b",
    "3: la t1, heap_start",
    "4: bgeu t0, t1, 5f; sw zero, (t0); addi t0, t0, 4; j 4b",
    "5: tail {start}",
    ".balign 4",
    "9: la sp, stack_end; csrr a0, mcause; csrr a1, mepc; tail {trap}",
    paint = const PAINT,
    start = sym start,
    trap = sym trap,
);

extern "C" fn start() -> ! {
    let (heap, stack) = (address!(heap_start)..address!(heap_end), Board::stack());
    // SAFETY: nothing else has this memory.
    unsafe { HEAP.0.borrow_mut().init(heap.start as *mut u8, heap.len()) };
    crate::main().unwrap_or_else(|error| panic!("{error}"));
    // SAFETY: these are words of the stack.
    let unused = stack.clone().step_by(4).take_while(|&word| unsafe { (word as *const u32).read_volatile() } == PAINT);
    report("stack at most", stack.len() - unused.count() * 4, stack.len());
    report("flash", address!(flash_end) - address!(flash_start), address!(stack_start) - address!(flash_start));
    power_off(0)
}

fn report(name: &str, used: usize, size: usize) {
    _ = writeln!(Uart, "# {name}: {} of {} KB", used.div_ceil(1024), size.div_ceil(1024));
}

pub fn report_heap(name: &str) {
    let heap = HEAP.0.borrow();
    report(name, heap.used(), heap.size());
}

extern "C" fn trap(cause: usize, address: usize) -> ! {
    panic!("trap {cause} at {address:#x}")
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    _ = writeln!(Uart, "{info}");
    power_off(1)
}

fn power_off(status: u32) -> ! {
    loop {
        // SAFETY: the board has this register.
        unsafe { POWER.write_volatile(if status == 0 { 0x5555 } else { status << 16 | 0x3333 }) }
    }
}

pub struct Board;

impl Board {
    fn stack() -> Range<usize> {
        address!(stack_start)..address!(stack_end)
    }
}

impl balas::Platform for Board {
    fn native_stack(&self) -> Range<usize> {
        Board::stack()
    }

    /// A real board has a generator of random numbers to read here.
    fn entropy(&self) -> u64 {
        // SAFETY: the board has this register.
        u64::from(unsafe { TIMER.read_volatile() }).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

pub fn write(bytes: &[u8]) {
    // SAFETY: the board has this register.
    bytes.iter().for_each(|&byte| unsafe { UART.write_volatile(byte) });
}

struct Uart;

impl Write for Uart {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        write(text.as_bytes());
        Ok(())
    }
}

/// The board has no pins, so each change of one is shown on the serial port.
pub struct Pin(u8);

impl Pin {
    pub fn new(number: u8) -> Option<Pin> {
        (number < 22).then_some(Pin(number))
    }

    pub fn write(&self, high: bool) {
        _ = writeln!(Uart, "pin {} {}", self.0, if high { "high" } else { "low" });
    }
}

struct Heap(RefCell<linked_list_allocator::Heap>);

#[global_allocator]
static HEAP: Heap = Heap(RefCell::new(linked_list_allocator::Heap::empty()));

// SAFETY: there is one processor, and no interrupt is enabled.
unsafe impl Sync for Heap {}

// SAFETY: it passes each request on.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.borrow_mut().allocate_first_fit(layout).map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { self.0.borrow_mut().deallocate(NonNull::new_unchecked(memory), layout) }
    }
}
