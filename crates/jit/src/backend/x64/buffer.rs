//! The bytes of the code so far, with its labels and constants.

use super::Rm;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy)]
enum Binding {
    Unbound,
    At { is_cold: bool, offset: u32 },
    Same(Label),
}

/// Four bytes that are to hold the distance to `target`, from their end or from `origin`.
struct Patch {
    at: Label,
    target: Label,
    origin: Option<Label>,
}

/// Code in two parts: what is expected to run, and after it what is not.
#[derive(Default)]
pub struct Assembler {
    pub(super) code: Vec<u8>,
    other: Vec<u8>,
    is_cold: bool,
    labels: Vec<Binding>,
    patches: Vec<Patch>,
    constants: Vec<(u64, Label)>,
}

impl Assembler {
    pub fn offset(&self) -> u32 {
        self.code.len() as u32
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Binding::Unbound);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Binding::At { is_cold: self.is_cold, offset: self.offset() };
    }

    pub fn alias(&mut self, label: Label, target: Label) {
        self.labels[label.0 as usize] = Binding::Same(target);
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Puts what `write` writes out of line, and returns where it starts.
    pub fn cold(&mut self, write: impl FnOnce(&mut Assembler)) -> Label {
        std::mem::swap(&mut self.code, &mut self.other);
        self.is_cold = true;
        let start = self.here();
        write(self);
        std::mem::swap(&mut self.code, &mut self.other);
        self.is_cold = false;
        start
    }

    /// Eight bytes after the code.
    pub fn constant(&mut self, bits: u64) -> Rm {
        let known = self.constants.iter().find(|constant| constant.0 == bits).map(|constant| constant.1);
        Rm::Code(known.unwrap_or_else(|| {
            let label = self.label();
            self.constants.push((bits, label));
            label
        }))
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (bits, label) in std::mem::take(&mut self.constants) {
            let start = self.cold(|code| code.bytes(&bits.to_le_bytes()));
            self.alias(label, start);
        }
        let hot = self.offset();
        // A logical operation on floats reads sixteen bytes.
        let mut code = [&self.code[..], &self.other, &[0; 8]].concat();
        let place = |mut label: Label| loop {
            match self.labels[label.0 as usize] {
                Binding::At { is_cold, offset } => return offset + if is_cold { hot } else { 0 },
                Binding::Same(other) => label = other,
                Binding::Unbound => unreachable!("a label that is used is bound"),
            }
        };
        for &Patch { at, target, origin } in &self.patches {
            let distance = place(target).wrapping_sub(origin.map_or(place(at) + 4, place));
            code[place(at) as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        code
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.code.extend_from_slice(bytes);
    }

    pub fn distance(&mut self, target: Label, origin: Option<Label>) {
        let at = self.here();
        self.patches.push(Patch { at, target, origin });
        self.bytes(&[0; 4]);
    }
}
