//! `--profile=FILE`.

use crate::Refusal;
use balas_os::profile::Profile;
use balas_vm::Vm;
use std::fs::File;
use std::io::{self, Write};

pub struct Recording {
    profile: &'static Profile,
    file: File,
    path: String,
}

/// The file is opened first, so that a bad path does not cost a whole run.
pub fn start(vm: &mut Vm, path: String) -> Result<Recording, Refusal> {
    let started = File::create(&path).and_then(|file| Ok((file, Profile::start(vm)?)));
    let (file, profile) = started.map_err(|error| Refusal::on_path(error, path.as_bytes(), "IOError"))?;
    Ok(Recording { profile, file, path })
}

impl Recording {
    pub fn write(mut self, vm: &Vm) -> Result<(), Refusal> {
        let Some((samples, table)) = self.profile.finish(vm) else { return Ok(()) };
        _ = io::stderr().write_all(table.as_bytes());
        self.file
            .write_all(samples.as_bytes())
            .map_err(|error| Refusal::on_path(error, self.path.as_bytes(), "IOError"))
    }
}
