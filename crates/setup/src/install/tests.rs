//! Installing a small package that each test makes for itself.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use rattler_conda_types::compression_level::CompressionLevel;
use rattler_package_streaming::write::write_conda_package;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::*;

const FILE: &str = "sample-1-0.conda";

/// A channel with one package, and a place to install it.
struct Sample {
    root: TempDir,
    sha256: String,
}

impl Sample {
    fn new() -> Sample {
        let (root, placeholder) = (TempDir::new().unwrap(), "/placeholder".repeat(20));
        let paths = format!(
            r#"{{"paths_version": 1, "paths": [
                {{"_path": "bin/ruby", "path_type": "hardlink"}},
                {{"_path": "lib/plain", "path_type": "hardlink"}},
                {{"_path": "lib/text", "path_type": "hardlink", "file_mode": "text",
                  "prefix_placeholder": "{placeholder}"}}]}}"#
        );
        let files = [
            ("info/paths.json", &paths[..]),
            ("bin/ruby", "CRuby"),
            ("lib/plain", "plain"),
            ("lib/text", &format!("{placeholder}/ssl")),
        ];
        let source = root.path().join("source");
        let files = files.map(|(name, content)| {
            make_parent(&source.join(name)).unwrap();
            fs::write(source.join(name), content).unwrap();
            source.join(name)
        });
        let mut archive = Cursor::new(Vec::new());
        write_conda_package(&mut archive, &source, &files, CompressionLevel::Lowest, None, "sample-1-0", None, None)
            .unwrap();
        fs::write(root.path().join(FILE), archive.get_ref()).unwrap();
        Sample { root, sha256: hex::encode(Sha256::digest(archive.get_ref())) }
    }

    fn package(&self) -> Package<'_> {
        Package { file: FILE, sha256: &self.sha256, without: &["bin/ruby"] }
    }

    fn channel(&self) -> &str {
        self.root.path().to_str().unwrap()
    }

    fn prefix(&self) -> PathBuf {
        self.root.path().join("data/my rubies")
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.prefix().join(name)).unwrap()
    }

    fn folders_in_data(&self) -> usize {
        self.root.path().join("data").read_dir().unwrap().count()
    }
}

#[test]
fn installs_from_a_server() {
    let (sample, server) = (Sample::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (channel, body) = (format!("http://{}", server.local_addr().unwrap()), fs::read(sample.root.path().join(FILE)));
    std::thread::spawn(move || {
        let (body, (mut client, _)) = (body.unwrap(), server.accept().unwrap());
        BufReader::new(&client).lines().map(Result::unwrap).find(String::is_empty);
        write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
        client.write_all(&body).unwrap();
    });
    install(&channel, &[sample.package()], &sample.prefix(), None).unwrap();
    assert_eq!(sample.read("lib/plain"), "plain");
    assert_eq!(sample.read("lib/text"), format!("{}/ssl", sample.prefix().display()));
    assert!(!sample.prefix().join("bin/ruby").exists());
    assert_eq!(sample.folders_in_data(), 1);
}

#[test]
fn leaves_nothing_after_a_wrong_checksum() {
    let sample = Sample::new();
    let packages = [sample.package(), Package { sha256: "00", ..sample.package() }];
    let error = install(sample.channel(), &packages, &sample.prefix(), None).unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error}");
    assert_eq!(sample.folders_in_data(), 0);
}

#[test]
fn refuses_a_folder_of_other_files() {
    let sample = Sample::new();
    fs::create_dir_all(sample.prefix()).unwrap();
    fs::write(sample.prefix().join("mine"), "mine").unwrap();
    assert!(install(sample.channel(), &[sample.package()], &sample.prefix(), None).is_err());
    assert_eq!(sample.read("mine"), "mine");
}

#[test]
fn updates_ruby_and_keeps_gems() {
    let sample = Sample::new();
    let balas = sample.root.path().join("balas");
    fs::write(&balas, "old").unwrap();
    install(sample.channel(), &[sample.package()], &sample.prefix(), Some(&balas)).unwrap();
    fs::write(sample.prefix().join("lib/gem"), "gem").unwrap();
    fs::write(&balas, "new").unwrap();
    install("no channel", &[sample.package()], &sample.prefix(), Some(&balas)).unwrap();
    assert_eq!(["bin/ruby", "bin/balas", "lib/gem"].map(|name| sample.read(name)), ["new", "new", "gem"]);
}
