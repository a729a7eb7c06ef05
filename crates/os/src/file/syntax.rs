//! Path names as bytes, taken apart and put together without asking the file system.

/// `path` without the separators that end it, unless that is all it has.
fn trim_end(path: &[u8]) -> &[u8] {
    match path.iter().rposition(|&byte| byte != b'/') {
        Some(last) => &path[..=last],
        None => &path[..path.len().min(1)],
    }
}

/// `path` with at most one separator at its start.
fn single_root(path: &[u8]) -> &[u8] {
    &path[path.iter().take_while(|&&byte| byte == b'/').count().saturating_sub(1)..]
}

pub fn basename(path: &[u8]) -> &[u8] {
    match trim_end(path) {
        b"/" => b"/",
        path => &path[memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)..],
    }
}

/// `name` without `suffix`, where a suffix such as `.*` stands for any extension.
pub fn without_suffix<'a>(name: &'a [u8], suffix: &[u8]) -> &'a [u8] {
    let stem = match *suffix {
        [b'.', b'*'] => Some(&name[..name.len() - extname(name).len()]),
        [mark, b'*'] => memchr::memrchr(mark, name).map(|at| &name[..at]),
        _ => name.strip_suffix(suffix),
    };
    stem.filter(|stem| !stem.is_empty()).unwrap_or(name)
}

pub fn dirname(path: &[u8]) -> &[u8] {
    let path = trim_end(single_root(path));
    memchr::memrchr(b'/', path).map_or(b".", |slash| trim_end(&path[..=slash]))
}

pub fn extname(path: &[u8]) -> &[u8] {
    let name = basename(path);
    let name = &name[name.iter().take_while(|&&byte| byte == b'.').count()..];
    memchr::memrchr(b'.', name).map_or(b"", |dot| &name[dot..])
}

/// How much of `path` to keep and what to add before `part` follows it. Where both sides have
/// separators, the right side's stay.
pub fn joint(path: &[u8], part: &[u8]) -> (usize, &'static [u8]) {
    match part {
        [b'/', ..] => (path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1), b""),
        _ => (path.len(), if path.ends_with(b"/") { b"" } else { b"/" }),
    }
}

/// `path` resolved against the absolute `base`, with `.`, `..` and repeated separators removed.
pub fn resolve(base: &[u8], path: &[u8]) -> Vec<u8> {
    let parts: &[&[u8]] = if path.starts_with(b"/") { &[path] } else { &[base, path] };
    let root = parts[0].iter().take_while(|&&byte| byte == b'/').count().max(1);
    let mut resolved = vec![b'/'; root];
    for name in parts.iter().flat_map(|part| part.split(|&byte| byte == b'/')) {
        match name {
            b"" | b"." => {}
            b".." => resolved.truncate(memchr::memrchr(b'/', &resolved).map_or(root, |slash| slash.max(root))),
            _ => resolved.extend(joint(&resolved, name).1.iter().chain(name)),
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_paths_apart() {
        for (path, dir, base, ext) in [
            ("", ".", "", ""),
            ("///", "/", "/", ""),
            ("//a", "/", "a", ""),
            ("a//b.tar.gz/", "a", "b.tar.gz", ".gz"),
            ("a.d/..rc", "a.d", "..rc", ""),
            ("a.", ".", "a.", "."),
        ] {
            let path = path.as_bytes();
            assert_eq!([dirname(path), basename(path), extname(path)], [dir, base, ext].map(str::as_bytes));
        }
    }

    #[test]
    fn resolves_dots() {
        assert_eq!(resolve(b"/a/b", b"../../../c/./d//"), b"/c/d");
        assert_eq!(resolve(b"/a", b"//b/.."), b"//");
    }
}
