//! Replacing the prefix that a package was built in with the one it is installed in.

use anyhow::{Result, ensure};
use memchr::{memchr, memmem};

pub fn text(content: &[u8], placeholder: &[u8], prefix: &[u8]) -> Vec<u8> {
    let (mut result, mut rest) = (Vec::with_capacity(content.len()), content);
    while let Some(at) = memmem::find(rest, placeholder) {
        result.extend_from_slice(&rest[..at]);
        result.extend_from_slice(prefix);
        rest = &rest[at + placeholder.len()..];
    }
    result.extend_from_slice(rest);
    result
}

/// Rewrites each C string in place and pads it with zeros, so that no offset in the file moves.
pub fn binary(mut content: Vec<u8>, placeholder: &[u8], prefix: &[u8]) -> Result<Vec<u8>> {
    ensure!(prefix.len() <= placeholder.len(), "the folder's path is longer than {} bytes", placeholder.len());
    let mut rest = &mut content[..];
    while let Some(start) = memmem::find(rest, placeholder) {
        let len = memchr(0, &rest[start..]).unwrap_or(rest.len() - start);
        let (string, after) = rest[start..].split_at_mut(len);
        let mut replaced = text(string, placeholder, prefix);
        replaced.resize(len, 0);
        string.copy_from_slice(&replaced);
        rest = after;
    }
    Ok(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_offsets_of_a_binary() {
        let relocated = binary(b"a\0/build/x:/build/y\0b\0/build".to_vec(), b"/build", b"/to").unwrap();
        assert_eq!(relocated, b"a\0/to/x:/to/y\0\0\0\0\0\0\0b\0/to\0\0\0");
    }

    #[test]
    fn refuses_a_prefix_that_does_not_fit() {
        assert!(binary(b"/build\0".to_vec(), b"/build", b"/longer").is_err());
    }
}
