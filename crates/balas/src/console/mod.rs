//! Output that goes to the host.

use crate::hosted::call_host;
use crate::{Result, Value, Vm};
use alloc::{rc::Rc, string::String, vec::Vec};
use balas_vm::{self as raw, Rest, Str, method, primitive};
use core::cell::RefCell;

/// Where Ruby code has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// `$stdout`.
    Output,
    /// `$stderr`.
    Error,
}

pub(crate) type Sink = Rc<dyn Fn(Stream, &[u8])>;

#[derive(Default)]
pub(crate) struct Console {
    sink: RefCell<Option<Sink>>,
    /// What is being captured of `$stdout`.
    captured: RefCell<Option<Vec<u8>>>,
}

/// Makes `stream` write to the host, and returns what it was.
fn redirect(vm: &mut raw::Vm, stream: Stream) -> raw::Result<raw::Value> {
    let (class, global) = (vm.class("Balas::Console"), vm.global(["$stdout", "$stderr"][stream as usize]));
    let (console, old) = (vm.call(class.into(), "for", &[raw::Value::small(stream as i64)])?, global.read(vm)?);
    global.write(vm, console).map(|()| old)
}

impl Vm {
    pub(crate) fn send_output_to(&self, sink: Sink) {
        self.shared.console.sink.replace(Some(sink));
        if self.shared.has_os.get() {
            let redirected = self.enter(|vm| redirect(vm, Stream::Output).and_then(|_| redirect(vm, Stream::Error)));
            redirected.expect("a new VM can assign its streams");
        }
    }

    /// Runs `body`, and gives what Ruby code wrote to `$stdout` meanwhile. That counts against the memory limit.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// let vm = balas::Vm::new();
    /// let (result, output) = vm.capture(|| vm.eval::<i64>("puts [1, 2]; p 3"));
    /// assert_eq!((result, output.as_str()), (Ok(3), "1\n2\n3\n"));
    /// # }
    /// ```
    pub fn capture<T>(&self, body: impl FnOnce() -> Result<T>) -> (Result<T>, String) {
        let outer = self.shared.console.captured.replace(Some(Vec::new()));
        let result = self.make(|vm| redirect(vm, Stream::Output)).and_then(|old| {
            let result = body();
            let restored = self.set_global("$stdout", old);
            result.and_then(|value| restored.map(|()| value))
        });
        let captured = self.shared.console.captured.replace(outer).unwrap_or_default();
        (result, String::from_utf8_lossy(&captured).into_owned())
    }
}

#[primitive]
fn console_write(vm: &mut raw::Vm, stream: usize, value: raw::Value) -> raw::Result<usize> {
    let (text, stream) = (vm.to_s(value)?, if stream == 0 { Stream::Output } else { Stream::Error });
    let shared = Vm::lent(vm).shared.clone();
    let held = shared.console.captured.borrow().as_ref().filter(|_| stream == Stream::Output).map(Vec::len);
    if let Some(held) = held {
        vm.check_memory(held + text.len())?;
        shared.console.captured.borrow_mut().get_or_insert_default().extend_from_slice(text.bytes());
    } else if let Some(sink) = { shared.console.sink.borrow().clone() } {
        // The sink could have the string changed, so it reads one that nothing else has.
        let text: Str = text.copy(vm);
        call_host(vm, |_| {
            sink(stream, text.bytes());
            Ok(Value::NIL)
        })?;
    }
    Ok(text.len())
}

#[method(Balas::Console, "puts")]
fn puts(vm: &mut raw::Vm, this: raw::Value, values: Rest) -> raw::Result<()> {
    balas_core::lines::each(vm, &values, &mut |vm, line| {
        let parts = [line.into(), Str::ascii(vm, if line.bytes().ends_with(b"\n") { "" } else { "\n" }).into()];
        vm.call(this, raw::Name::WRITE, &parts).map(drop)
    })
}
