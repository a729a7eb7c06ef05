//! A compiled script as a file. It is a build product: only the version that wrote it reads it.
//!
//! The file is [`MAGIC`], the version and a newline, the length and CRC-32 of the rest, and then the
//! script's instructions, names and units, all as the image stores them.

use super::stored::{Decoder, Encoder, Source, Stored};
use super::writer::Output;
use crate::{Insn, Name, Unit};
use alloc::{collections::BTreeMap, string::String, vec::Vec};
use core::fmt;

/// No Ruby source starts with its first byte.
const MAGIC: &[u8] = b"\x89Balas bytecode ";

/// The text of a name, and the name of its encoding.
pub type Spelling = (Vec<u8>, Vec<u8>);

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    NotBytecode,
    Version { found: String, wanted: String },
    Truncated,
    Damaged,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Refusal::NotBytecode => out.write_str("not Balas bytecode"),
            Refusal::Version { found, wanted } => {
                write!(out, "bytecode is from Balas {found}, and this is {wanted}: compile it again")
            }
            Refusal::Truncated => out.write_str("bytecode is truncated"),
            Refusal::Damaged => out.write_str("bytecode is damaged: its checksum does not match"),
        }
    }
}

/// Whether this is meant as bytecode, even if it is damaged, rather than as source.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.split_first().is_some_and(|(&first, rest)| first == MAGIC[0] || rest.starts_with(&MAGIC[1..]))
}

/// `unit` must not be the core library's, whose primitives have other numbers in other builds.
pub fn write(unit: &Unit, version: &str, spell: impl Fn(Name) -> Spelling) -> Vec<u8> {
    let (mut numbers, mut spellings, mut insns) = (BTreeMap::new(), Vec::new(), Vec::new());
    let mut rename = |name| {
        *numbers.entry(name).or_insert_with(|| {
            spellings.push(spell(name));
            Name(spellings.len() as u32 - 1)
        })
    };
    let units = Encoder::encode(unit, &mut insns, &mut rename);
    let mut laid_out = Output(Vec::new());
    laid_out.insns(&insns);
    let tables = Encoder::encode(&(insns.len(), spellings), &mut Vec::new(), &mut |name| name);
    let body = [tables, laid_out.0, units].concat();
    let (len, checksum) = ((body.len() as u32).to_le_bytes(), crc32fast::hash(&body).to_le_bytes());
    [MAGIC, version.as_bytes(), b"\n", &len, &checksum, &body].concat()
}

fn checked_body<'a>(bytes: &'a [u8], version: &str) -> Result<&'a [u8], Refusal> {
    let is_cut_short = !bytes.is_empty() && MAGIC.starts_with(bytes);
    let rest = bytes.strip_prefix(MAGIC).ok_or(if is_cut_short { Refusal::Truncated } else { Refusal::NotBytecode })?;
    let end = rest.iter().position(|&byte| byte == b'\n').ok_or(Refusal::Truncated)?;
    if rest[..end] != *version.as_bytes() {
        let found = rest[..end.min(40)].escape_ascii().map(char::from).collect();
        return Err(Refusal::Version { found, wanted: version.into() });
    }
    let (&len, rest) = rest[end + 1..].split_first_chunk().ok_or(Refusal::Truncated)?;
    let (&checksum, body) = rest.split_first_chunk().ok_or(Refusal::Truncated)?;
    match (u32::from_le_bytes(len) as usize, u32::from_le_bytes(checksum) == crc32fast::hash(body)) {
        (len, true) if len == body.len() => Ok(body),
        (len, false) if len > body.len() => Err(Refusal::Truncated),
        _ => Err(Refusal::Damaged),
    }
}

/// # Safety
/// If `bytes` pass the checks of version and checksum, [`write`] made them.
pub unsafe fn read(bytes: &[u8], version: &str, intern: impl FnMut(Spelling) -> Name) -> Result<Unit, Refusal> {
    let mut decoder = Decoder { bytes: checked_body(bytes, version)?, source: Source::Image(&[]) };
    let (count, spellings): (usize, Vec<Spelling>) = Stored::take(&mut decoder);
    let (insns, bytes) = decoder.bytes.split_at(count * size_of::<Insn>());
    let names: Vec<Name> = spellings.into_iter().map(intern).collect();
    Ok(Unit::take(&mut Decoder { bytes, source: Source::File { insns: insns.as_chunks().0, names: &names } }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Reg, UnitKind};

    fn sample() -> Vec<u8> {
        let insns = alloc::vec![Insn::LoadSymbol { dst: Reg(1), name: Name(900) }].into();
        write(&Unit { insns, ..Unit::empty(UnitKind::File) }, "1.0", |name| (name.0.to_le_bytes().into(), Vec::new()))
    }

    fn read_back(bytes: &[u8], version: &str) -> Result<Unit, Refusal> {
        // SAFETY: only the sample passes the checks.
        unsafe { read(bytes, version, |(text, _)| Name(u32::from_le_bytes(text.try_into().unwrap()) + 1)) }
    }

    #[test]
    fn names_get_the_numbers_of_the_reader() {
        assert_eq!(*read_back(&sample(), "1.0").unwrap().insns, [Insn::LoadSymbol { dst: Reg(1), name: Name(901) }]);
    }

    #[test]
    fn another_version_is_named() {
        let refusal = Refusal::Version { found: "1.0".into(), wanted: "1.1".into() };
        assert_eq!(read_back(&sample(), "1.1").err(), Some(refusal));
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let whole = sample();
        for len in 1..whole.len() {
            assert_eq!(read_back(&whole[..len], "1.0").err(), Some(Refusal::Truncated), "{len}");
        }
        for bit in 0..whole.len() * 8 {
            let mut damaged = whole.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(is_bytecode(&damaged) && read_back(&damaged, "1.0").is_err(), "{bit}");
        }
    }
}
