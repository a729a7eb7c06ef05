//! The C string utilities that libruby exports.

use crate::prelude::*;

#[unsafe(no_mangle)]
static ruby_hexdigits: [u8; 33] = *b"0123456789abcdef0123456789ABCDEF\0";

#[unsafe(no_mangle)]
static ruby_digit36_to_number_table: [i8; 256] = {
    let (mut table, mut byte) = ([-1; 256], 0);
    while byte < table.len() {
        if let Some(digit) = (byte as u8 as char).to_digit(36) {
            table[byte] = digit as i8;
        }
        byte += 1;
    }
    table
};

/// The number that up to `most` digits make, how many there were, and whether it overflowed.
unsafe fn scan(text: *const u8, most: usize, radix: u32) -> (c_ulong, usize, bool) {
    let digits = (0..most).map_while(|at| char::from(unsafe { *text.add(at) }).to_digit(radix));
    digits.fold((0, 0, false), |(number, count, overflowed), digit| {
        let wide = u128::from(number) * u128::from(radix) + u128::from(digit);
        (wide as c_ulong, count + 1, overflowed || wide > c_ulong::MAX.into())
    })
}

pure! {
    fn ruby_scan_digits(text: *const u8, room: isize, radix: c_int, used: &mut usize, overflow: &mut Truth) -> c_ulong {
        let (number, count, overflowed) = scan(text, room as usize, radix as u32);
        (*used, *overflow) = (count, overflowed.into());
        number
    }

    fn ruby_scan_hex(text: *const u8, most: usize, used: &mut usize) -> c_ulong {
        let number;
        (number, *used, _) = scan(text, most, 16);
        number
    }

    fn ruby_scan_oct(text: *const u8, most: usize, used: &mut usize) -> c_ulong {
        let number;
        (number, *used, _) = scan(text, most, 8);
        number
    }

    /// Unlike C's, it takes no blanks and no words such as `inf`.
    fn ruby_strtod(text: *mut c_char, end: *mut *mut c_char) -> f64 {
        if matches!(*text.add(usize::from(matches!(*text as u8, b'+' | b'-'))) as u8, b'0'..=b'9' | b'.') {
            return libc::strtod(text, end);
        }
        Out::at(end).set(text);
        0.0
    }

    fn rb_memcicmp(a: *const u8, b: *const u8, len: c_long) -> c_int {
        let [a, b] = [a, b].map(|bytes| slice(bytes, len).iter().map(|byte| c_int::from(byte.to_ascii_lowercase())));
        a.zip(b).map(|(a, b)| a - b).find(|&difference| difference != 0).unwrap_or(0)
    }

    /// libruby has it for C libraries that do not.
    fn strlcpy(to: *mut u8, from: Text, room: usize) -> usize {
        let bytes = from.bytes().unwrap_or_default();
        if let Some(len) = room.checked_sub(1).map(|most| most.min(bytes.len())) {
            to.copy_from(bytes.as_ptr(), len);
            *to.add(len) = 0;
        }
        bytes.len()
    }
}

aliases! {
    ruby_strtoul = libc::strtoul;
    ruby_qsort = libc::qsort_r;
}
