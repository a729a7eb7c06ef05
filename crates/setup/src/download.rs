//! Getting a package from a channel, and checking it before anything reads it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::blocking::Client;
use sha2::{Digest, Sha256};

use crate::packages::Package;

/// Far above any package's size. It bounds what a wrong server can make us hold.
const LARGEST: u64 = 256 << 20;

/// `channel` is a URL, or a folder laid out like a channel.
pub fn download(channel: &str, package: &Package) -> Result<Vec<u8>> {
    let place = format!("{}/{}", channel.trim_end_matches('/'), package.file);
    let bytes = read(&place).with_context(|| format!("cannot get {place}"))?;
    let actual = hex::encode(Sha256::digest(&bytes));
    ensure!(actual == package.sha256, "{place} has the checksum {actual}, not {}", package.sha256);
    Ok(bytes)
}

fn read(place: &str) -> Result<Vec<u8>> {
    let (source, size): (Box<dyn Read>, _) = if place.contains("://") {
        // It fails only if that is done already.
        #[expect(deprecated, reason = "packages are public and pinned, and this provider builds in far less time")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().user_agent(concat!("balas-setup/", env!("CARGO_PKG_VERSION"))).build()?;
        let response = client.get(place).send()?.error_for_status()?;
        let size = response.content_length();
        (Box::new(response), size)
    } else {
        (Box::new(File::open(place)?), Some(Path::new(place).metadata()?.len()))
    };
    let style = ProgressStyle::with_template("  {bar:40} {bytes} of {total_bytes}, {bytes_per_sec}")?;
    let progress = ProgressBar::new(size.unwrap_or(0)).with_style(style);
    let mut bytes = Vec::new();
    progress.wrap_read(source).take(LARGEST).read_to_end(&mut bytes)?;
    Ok(bytes)
}
