//! Runs `blink.rb`, compiled ahead of time, with no operating system.
#![no_std]
#![no_main]

extern crate alloc;

mod board;

use alloc::format;
use balas::{Builder, Error, Result, Vm, Wrapped};
use board::{Board, Pin};

/// What `balas --compile` made of `blink.rb`.
const PROGRAM: &[u8] = include_bytes!(env!("BALAS_PROGRAM"));

fn define_gpio(vm: &Vm) -> Result<()> {
    let class = vm.define_class("GPIO", None)?;
    vm.define_constructor(&class, |_, number: u8| {
        Pin::new(number).ok_or_else(|| Error::new("ArgumentError", format!("no pin {number}")))
    })?;
    vm.define_method(&class, "write", |_, pin: Wrapped<Pin>, high: bool| {
        pin.write(high);
        Ok(pin)
    })
}

fn main() -> Result<()> {
    // SAFETY: the board knows its one stack.
    let vm = unsafe { Builder::on(&Board) }.output(|_, bytes| board::write(bytes)).build();
    define_gpio(&vm)?;
    board::report_heap("heap for a new VM");
    // SAFETY: the bytecode is part of this firmware.
    unsafe { vm.load(PROGRAM) }
}
