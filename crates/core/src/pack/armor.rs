//! Bytes as lines of text: Base64, uuencoding and quoted-printable, with Ruby's leniency.

use alloc::{format, vec, vec::Vec};
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use base64::{Engine, alphabet};

/// `line_len` is a multiple of three. With none, there is no newline at all.
pub fn encode_base64(bytes: &[u8], line_len: Option<usize>) -> Vec<u8> {
    let digits = STANDARD.encode(bytes).into_bytes();
    let Some(line_len) = line_len else { return digits };
    let mut out = Vec::with_capacity(digits.len() + bytes.len() / line_len + 1);
    for line in digits.chunks((line_len / 3).saturating_mul(4)) {
        out.extend_from_slice(line);
        out.push(b'\n');
    }
    out
}

pub fn decode_strict_base64(text: &[u8]) -> Option<Vec<u8>> {
    STANDARD.decode(text).ok()
}

/// Passes over what is not Base64, and stops at padding.
pub fn decode_base64(text: &[u8]) -> Vec<u8> {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    const IS_DIGIT: &[bool; 256] = &{
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
            byte += 1;
        }
        table
    };
    let (mut digits, mut len) = (vec![0; text.len()], 0);
    for &byte in text {
        if byte == b'=' && len % 4 >= 2 {
            break;
        }
        digits[len] = byte;
        len += usize::from(IS_DIGIT[usize::from(byte)]);
    }
    // One digit alone is less than a byte.
    LENIENT.decode(&digits[..len - usize::from(len % 4 == 1)]).unwrap_or_default()
}

pub fn encode_uu(bytes: &[u8], line_len: usize) -> Vec<u8> {
    let mut out = Vec::new();
    for line in bytes.chunks(line_len) {
        out.push(b' ' + line.len() as u8);
        for chunk in line.chunks(3) {
            let group = chunk.iter().fold(0, |group, &byte| group << 8 | u32::from(byte)) << (8 * (3 - chunk.len()));
            out.extend(
                [18, 12, 6, 0]
                    .map(|shift| (group >> shift) as u8 & 63)
                    .map(|sextet| if sextet == 0 { b'`' } else { b' ' + sextet }),
            );
        }
        out.push(b'\n');
    }
    out
}

pub fn decode_uu(text: &mut &[u8]) -> Vec<u8> {
    // A line shorter than it claims is padded, but only to what the whole text could hold.
    let (mut out, most) = (Vec::new(), text.len() * 3 / 4);
    while let [head @ b'!'..=b'`', rest @ ..] = *text {
        let len = usize::from((head - b' ') & 63).min(most - out.len());
        let digits = rest.iter().take(len.div_ceil(3) * 4).take_while(|byte| !matches!(byte, b'\r' | b'\n' | b'a'..));
        let mut sextets: Vec<_> = digits.map(|byte| byte.wrapping_sub(b' ') & 63).collect();
        *text = &rest[sextets.len()..];
        let end = out.len() + len;
        sextets.resize(sextets.len().next_multiple_of(4), 0);
        for chunk in sextets.chunks(4) {
            out.extend(&chunk.iter().fold(0, |group, &sextet| group << 6 | u32::from(sextet)).to_be_bytes()[1..]);
        }
        out.resize(end, 0);
        // A line may end with a checksum.
        let endings: [fn(&u8) -> bool; 3] =
            [|byte| !b"\r\n".contains(byte), |byte| *byte == b'\r', |byte| *byte == b'\n'];
        endings.iter().for_each(|is_skipped| *text = &text[usize::from(text.first().is_some_and(is_skipped))..]);
    }
    out
}

pub fn encode_quoted(bytes: &[u8], line_len: usize) -> Vec<u8> {
    let (mut out, mut line_start) = (Vec::new(), 0);
    for &byte in bytes {
        match byte {
            b'\n' => {
                out.extend(if matches!(out.last(), Some(b' ' | b'\t')) { &b"=\n\n"[..] } else { b"\n" });
                line_start = out.len();
            }
            b'\t' | b' '..=b'~' if byte != b'=' => out.push(byte),
            _ => out.extend(format!("={byte:02X}").bytes()),
        }
        if out.len() - line_start > line_len {
            out.extend(b"=\n");
            line_start = out.len();
        }
    }
    if out.len() > line_start {
        out.extend(b"=\n");
    }
    out
}

/// From the first malformed escape on, the text is kept as it is.
pub fn decode_quoted(mut text: &[u8]) -> Vec<u8> {
    let (mut out, hex) = (Vec::new(), |byte: &u8| char::from(*byte).to_digit(16));
    loop {
        text = match text {
            [b'=', b'\n', rest @ ..] | [b'=', b'\r', b'\n', rest @ ..] => rest,
            [b'=', high, low, rest @ ..] if let Some((high, low)) = hex(high).zip(hex(low)) => {
                out.push((high << 4 | low) as u8);
                rest
            }
            [] | [b'=', ..] => return [&out, text].concat(),
            [byte, rest @ ..] => {
                out.push(*byte);
                rest
            }
        }
    }
}
