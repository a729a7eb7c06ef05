//! Warnings.

use crate::format::formatted;
use crate::prelude::*;

/// By `rb_warning_category_t`.
const CATEGORIES: [&str; 5] = ["", "deprecated", "experimental", "performance", "strict_unused_block"];

fn warn(vm: &mut Vm, category: c_uint, message: Str) -> Result<()> {
    let (on, category) = (&vm.warnings, category as usize);
    if [true, on.deprecated, on.experimental, on.performance, on.strict_unused_block].get(category) != Some(&true) {
        return Ok(());
    }
    vm.warn_in(Some(CATEGORIES[category]).filter(|name| !name.is_empty()), &message.lossy())
}

api! {
    fn rb_warn(vm, text: Text, ...arguments) {
        formatted(vm, text, arguments).and_then(|message| warn(vm, 0, message))
    }

    fn rb_warning(vm, text: Text, ...arguments) {
        formatted(vm, text, arguments).and_then(|message| vm.warn_verbose(message.lossy()))
    }

    fn rb_sys_warning(vm, text: Text, ...arguments) {
        let reason = balas_os::error::describe(&std::io::Error::last_os_error());
        formatted(vm, text, arguments).and_then(|message| vm.warn_verbose(format!("{}: {reason}", message.lossy())))
    }

    fn rb_category_warn(vm, category: c_uint, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        warn(vm, category, message)
    }

    fn rb_category_warning(vm, category: c_uint, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        if vm.warnings.verbose == Some(true) { warn(vm, category, message) } else { Ok(()) }
    }

    fn rb_compile_warn(vm, file: Text, line: c_int, text: Text, ...arguments) {
        let place = (file.name(vm), line);
        formatted(vm, text, arguments).and_then(|message| vm.warn_at(Some(place), None, &message.lossy()))
    }
}
