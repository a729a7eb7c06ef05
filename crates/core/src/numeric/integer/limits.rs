//! How large an Integer may get.

use alloc::format;
use balas_vm::*;

/// The most bits that a product, a power or a shift may give. The bignum library aborts when memory runs out.
pub const MAX_BITS: u64 = if usize::BITS == 64 { 1 << 30 } else { 1 << 24 };

/// The same in a bounded VM, where no operation on such numbers may take long.
const BOUNDED_BITS: u64 = 1 << 18;

/// Refuses to make an Integer of `bits` if the VM's limits could not hold meanwhile.
pub fn check_bits(vm: &mut Vm, bits: u64) -> Result<()> {
    if vm.limits.bounded && bits > BOUNDED_BITS {
        return Err(vm.error(Builtin::RangeError, format!("integer would be over the limit of {BOUNDED_BITS} bits")));
    }
    // The operands are copied, and multiplying takes scratch space.
    vm.check_memory(usize::try_from(bits / 2).unwrap_or(usize::MAX))
}

/// As [`check_bits`], for a number of digits.
pub fn check_digits(vm: &mut Vm, digits: u64, radix: u32) -> Result<()> {
    check_bits(vm, digits.saturating_mul(u64::from(radix).pow(10).ilog2().into()) / 10)
}
