//! The specs that are never run, as spec/skipped.txt lists them.

use std::path::Path;

/// Each line's path, and its example if it names one.
fn rules() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let lines = include_str!("../../../../spec/skipped.txt").lines();
    let rules = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    rules.map(|line| line.split_once('\t').map_or((line, None), |(file, example)| (file, Some(example))))
}

pub fn has_file(file: &str) -> bool {
    rules().any(|(path, example)| example.is_none() && Path::new(file).starts_with(path))
}

/// Parts of the descriptions of the examples to leave out of `file`.
pub fn examples(file: &str) -> impl Iterator<Item = &'static str> {
    rules().filter_map(move |(path, example)| example.filter(|_| path == file))
}

#[cfg(test)]
mod tests {
    #[test]
    fn tells_folders_files_and_examples_apart() {
        assert!(super::has_file("library/syslog/log_spec.rb") && super::has_file("library/socket/socket/tcp_spec.rb"));
        assert!(!super::has_file("optional/capi/object_spec.rb"));
        assert_eq!(super::examples("optional/capi/object_spec.rb").count(), 1);
    }
}
