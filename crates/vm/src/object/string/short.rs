//! Comparing and copying bytes, without a call to the C library for the few that most strings have.

/// `a == b` without a call for short ones. The C library is also slow on an empty slice that points nowhere.
#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn both_ends<const SIZE: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<SIZE>() == b.first_chunk() && a.last_chunk::<SIZE>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            17.. => a == b,
            8.. => both_ends::<8>(a, b),
            4.. => both_ends::<4>(a, b),
            2.. => both_ends::<2>(a, b),
            _ => a.first() == b.first(),
        }
}

/// Most strings are a few bytes, for which two moves that may overlap beat a call.
///
/// # Safety
/// There is room at `to`.
#[inline(always)]
pub(super) unsafe fn copy_bytes(bytes: &[u8], to: *mut u8) {
    #[inline(always)]
    unsafe fn both_ends<T>(from: *const u8, to: *mut u8, len: usize) {
        unsafe {
            let last = len - size_of::<T>();
            let (head, tail) = (from.cast::<T>().read_unaligned(), from.add(last).cast::<T>().read_unaligned());
            to.cast::<T>().write_unaligned(head);
            to.add(last).cast::<T>().write_unaligned(tail);
        }
    }
    let (from, len) = (bytes.as_ptr(), bytes.len());
    unsafe {
        match len {
            33.. => to.copy_from(from, len),
            16.. => both_ends::<u128>(from, to, len),
            8.. => both_ends::<u64>(from, to, len),
            4.. => both_ends::<u32>(from, to, len),
            2.. => both_ends::<u16>(from, to, len),
            1 => to.write(*from),
            0 => {}
        }
    }
}
