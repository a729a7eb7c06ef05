//! Which packages make the library, and which of their files are kept.

use std::path::Path;

pub const CHANNEL: &str = "https://conda.anaconda.org/conda-forge";

pub struct Package<'a> {
    /// Where it is in the channel.
    pub file: &'a str,
    pub sha256: &'a str,
    /// The beginnings of the paths to leave out.
    pub without: &'a [&'a str],
}

impl Package<'_> {
    pub fn name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or(self.file).trim_end_matches(".conda")
    }

    pub fn keeps(&self, path: &Path) -> bool {
        !self.without.iter().any(|start| path.as_os_str().as_encoded_bytes().starts_with(start.as_bytes()))
    }
}

/// A library's commands would shadow the system's once `bin` is on PATH.
const COMMANDS_AND_MANUALS: &[&str] = &["bin/", "share/info/", "share/man/"];

pub const LIBRARY: &[Package] = &[
    Package {
        file: "linux-64/ruby-4.0.6-h95e6935_0.conda",
        sha256: "f020ac80d3f17a6e0ef14943dac673aaf71ded39aa10184f3536966fcab9e0e4",
        // CRuby itself, and `etc/gemrc`, which would send `gem install` to this prefix over `GEM_HOME`.
        without: &["bin/ruby", "lib/libruby", "lib/pkgconfig/", "share/rubygems/", "etc/"],
    },
    Package {
        file: "linux-64/openssl-3.6.5-h781a0a9_0.conda",
        sha256: "9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c",
        without: COMMANDS_AND_MANUALS,
    },
    Package {
        file: "noarch/ca-certificates-2026.10.18-hbd8a1cb_0.conda",
        sha256: "d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159",
        without: &[],
    },
    Package {
        file: "linux-64/libffi-3.5.2-h3435931_0.conda",
        sha256: "31f19b6a88ce40ebc0d5a992c131f57d919f73c0b92cd1617a5bec83f6e961e6",
        without: COMMANDS_AND_MANUALS,
    },
    Package {
        file: "linux-64/libzlib-1.3.2-h25fd6f3_3.conda",
        sha256: "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736",
        without: COMMANDS_AND_MANUALS,
    },
    Package {
        file: "linux-64/yaml-0.2.5-hebe6cf0_3.conda",
        sha256: "d164dfa75ecd538f6fd68765defcc06aa875bc697b9b215362d79a2a73125dd0",
        without: COMMANDS_AND_MANUALS,
    },
];
