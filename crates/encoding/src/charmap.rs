//! The legacy encodings' characters in Unicode, from the tables that web browsers and DOS use.

use encoding_rs as web;
use yore::{CodePage, code_pages as dos};

use crate::{Encoding, family::big_endian};

#[derive(Clone, Copy)]
pub(crate) enum Charmap {
    Web(&'static web::Encoding),
    /// An ISO page: 0x80 to 0x9F are controls, whatever the table has there.
    Iso(&'static web::Encoding),
    /// JIS X 0208 proper, without the changes and additions that Windows made.
    Jis(&'static web::Encoding),
    /// A page that has since been revised: these bytes keep their older meaning.
    Revised(&'static web::Encoding, &'static [(u32, char)]),
    Dos(&'static dyn CodePage),
}

/// How Windows and JIS read the same codes.
const JIS_READINGS: [(char, char); 7] =
    [('\u{ff5e}', '〜'), ('∥', '‖'), ('－', '−'), ('￠', '¢'), ('￡', '£'), ('￢', '¬'), ('\u{2015}', '\u{2014}')];

const CONTROLS: core::ops::Range<u32> = 0x80..0xa0;

impl Charmap {
    pub fn of(encoding: Encoding) -> Option<Self> {
        let name = encoding.name();
        let labelled = || web::Encoding::for_label(name.as_bytes());
        Some(match name {
            "EUC-JP" => Self::Jis(web::EUC_JP),
            "Shift_JIS" => Self::Jis(web::SHIFT_JIS),
            "eucJP-ms" | "CP51932" => Self::Web(web::EUC_JP),
            "Windows-31J" => Self::Web(web::SHIFT_JIS),
            "EUC-KR" | "CP949" => Self::Web(web::EUC_KR),
            "Big5" | "Big5-HKSCS" | "CP950" => Self::Web(web::BIG5),
            "GBK" | "GB2312" => Self::Web(web::GBK),
            "GB18030" => Self::Web(web::GB18030),
            "macRoman" => Self::Revised(web::MACINTOSH, &[(0xbd, '\u{2126}'), (0xdb, '¤')]),
            "macCyrillic" => Self::Revised(web::X_MAC_CYRILLIC, &[(0xa2, '¢'), (0xb6, '∂'), (0xff, '¤')]),
            "macUkraine" => Self::Revised(web::X_MAC_CYRILLIC, &[(0xff, '¤')]),
            "KOI8-U" => Self::Revised(web::KOI8_U, &[(0xae, '╝'), (0xbe, '╬')]),
            "KOI8-R" | "IBM866" => Self::Web(labelled()?),
            "IBM437" => Self::Dos(&dos::CP437),
            "IBM737" => Self::Dos(&dos::CP737),
            "CP850" => Self::Dos(&dos::CP850),
            "IBM852" | "CP852" => Self::Dos(&dos::CP852),
            "IBM855" | "CP855" => Self::Dos(&dos::CP855),
            "IBM857" => Self::Dos(&dos::CP857),
            "IBM860" => Self::Dos(&dos::CP860),
            "IBM861" => Self::Dos(&dos::CP861),
            "IBM862" => Self::Dos(&dos::CP862),
            "IBM863" => Self::Dos(&dos::CP863),
            "IBM865" => Self::Dos(&dos::CP865),
            "IBM869" => Self::Dos(&dos::CP869),
            _ if name.starts_with("ISO-8859") || name == "TIS-620" => Self::Iso(labelled()?),
            _ if name.starts_with("Windows") && name != "Windows-1258" => Self::Web(labelled()?),
            _ => return None,
        })
    }

    pub fn decode(self, code: u32) -> Option<char> {
        let bytes = code.to_be_bytes();
        let bytes = &bytes[code.leading_zeros() as usize / 8..];
        let look_up = |table: &'static web::Encoding| {
            let text = table.decode_without_bom_handling_and_without_replacement(bytes)?;
            // The web's tables fill their holes with controls.
            text.parse::<char>().ok().filter(|&char| bytes.len() > 1 || !CONTROLS.contains(&char.into()))
        };
        match self {
            Self::Iso(_) if CONTROLS.contains(&code) => char::from_u32(code),
            Self::Web(table) | Self::Iso(table) => look_up(table),
            Self::Jis(table) => {
                let added = if table == web::EUC_JP { [0xad..=0xad, 0xf5..=0xff] } else { [0x87..=0x87, 0xed..=0xff] };
                let char = look_up(table).filter(|_| !added.iter().any(|leads| leads.contains(&bytes[0])))?;
                Some(JIS_READINGS.iter().find(|pair| pair.0 == char).map_or(char, |pair| pair.1))
            }
            Self::Revised(table, older) => {
                older.iter().find(|pair| pair.0 == code).map(|pair| pair.1).or_else(|| look_up(table))
            }
            Self::Dos(page) => page.decode(bytes).ok()?.parse().ok(),
        }
    }

    /// JIS X 0212, which browsers read but never write.
    fn find_supplementary(self, char: char) -> Option<u32> {
        let rows = match char {
            '¡'..='\u{2122}' => 0xa2..=0xab,
            '\u{4e00}'..='\u{9fa5}' => 0xb0..=0xed,
            _ => return None,
        };
        rows.flat_map(|row| (0xa1..=0xfe).map(move |cell| 0x8f_0000 | row << 8 | cell))
            .find(|&code| self.decode(code) == Some(char))
    }

    pub fn encode(self, char: char) -> Option<u32> {
        let look_up = |table: &'static web::Encoding, char: char| {
            let mut buffer = [0; 4];
            let (bytes, _, is_unmapped) = table.encode(char.encode_utf8(&mut buffer));
            (!is_unmapped).then(|| big_endian(&bytes))
        };
        let code = match self {
            Self::Iso(_) if CONTROLS.contains(&char.into()) => char.into(),
            Self::Web(table) | Self::Iso(table) => look_up(table, char)?,
            Self::Jis(table) => {
                let as_windows = JIS_READINGS.iter().find(|pair| pair.1 == char).map_or(char, |pair| pair.0);
                let code = look_up(table, as_windows).filter(|&code| self.decode(code) == Some(char));
                code.or_else(|| (table == web::EUC_JP).then(|| self.find_supplementary(char))?)?
            }
            Self::Revised(table, older) => {
                older.iter().find(|pair| pair.1 == char).map(|pair| pair.0).or_else(|| look_up(table, char))?
            }
            Self::Dos(page) => big_endian(&page.encode(char.encode_utf8(&mut [0; 4])).ok()?),
        };
        // Encoders also accept look-alikes, which would lose text.
        (code >= 0x80 && self.decode(code) == Some(char)).then_some(code)
    }
}
