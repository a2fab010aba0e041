//! Paths as text. Nothing here looks at the disk.
//!
//! A normal path uses `/`, has no `.` or `..` parts, and starts with `/`, a drive letter, or `~`
//! where the home folder is unknown.

/// Whether `path` means the same from any working directory.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path == "~" || path.starts_with("~/") || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// The normal form of `path`, as seen from the folder `base`.
pub fn resolve(base: &str, path: &str) -> String {
    let (base, path) = if is_absolute(path) { (path, "") } else { (base, path) };
    let is_windows = has_drive(base)
        || matches!(base.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
    let is_separator = |c| c == '/' || (is_windows && c == '\\');
    let mut parts = base.split(is_separator).chain(path.split(is_separator));
    let mut normal = String::with_capacity(base.len() + path.len() + 1);
    normal += parts.next().unwrap_or_default();
    for part in parts {
        match part {
            "" | "." => {}
            ".." => normal.truncate(normal.rfind('/').unwrap_or(normal.len())),
            _ => {
                normal.push('/');
                normal += part;
            }
        }
    }
    if normal.is_empty() { "/".to_owned() } else { normal }
}

/// `path` relative to `folder`, if it is that folder or lies below it.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether `path` is `folder` or lies below it.
pub fn within(folder: &str, path: &str) -> bool {
    below(folder, path).is_some()
}

/// The way to show `path` to someone who works in `root`.
pub fn display<'a>(root: &str, path: &'a str) -> &'a str {
    match below(root, path) {
        Some("") => ".",
        Some(relative) => relative,
        None => path,
    }
}

/// Whether `tail` is `path` or its last parts, as tools and people abbreviate paths.
pub fn ends_with(path: &str, tail: &str) -> bool {
    let tail = tail.trim_start_matches("../").trim_start_matches("./");
    !tail.is_empty()
        && path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}

/// The folder that holds `path`.
pub fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) => "/",
        Some(end) => &path[..end],
        None => path,
    }
}

/// `path`, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        Some(parent(path)).filter(|above| above.len() < path.len())
    })
}

/// Whether removing `target`, which may hold wildcards, would take `path` with it.
pub fn covers(target: &str, path: &str) -> bool {
    if !has_wildcard(target) {
        return within(target, path);
    }
    // The shell's `*` passes over hidden names. `**` stands for `find`, which does not.
    let skips_hidden = name(target).starts_with('*') && !target.contains("**");
    ancestors(path).any(|above| {
        fast_glob::glob_match(target, above) && !(skips_hidden && name(above).starts_with('.'))
    })
}

/// The last part.
pub fn name(path: &str) -> &str {
    let separator = path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\'));
    separator.map_or(path, |at| &path[at + 1..])
}

/// The last part, up to its first dot.
pub fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// What follows the last dot of the last part.
pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Whether `path` holds shell wildcards.
pub fn has_wildcard(path: &str) -> bool {
    path.contains(['*', '?'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolving_removes_dots_and_stops_at_the_root() {
        assert_eq!(resolve("/a/b", "../c/./d//e/"), "/a/c/d/e");
        assert_eq!(resolve("/a", "../../.."), "/");
        assert_eq!(resolve("/", "etc"), "/etc");
        assert_eq!(resolve("/a", "~/x"), "~/x");
        assert_eq!(resolve(r"C:\work", r"src\..\a.rs"), "C:/work/a.rs");
    }

    #[test]
    fn containment_respects_part_boundaries() {
        assert!(within("/a/b", "/a/b/c") && within("/a/b", "/a/b") && within("/", "/a"));
        assert!(!within("/a/b", "/a/bc"));
        assert!(ends_with("/a/src/x.py", "./src/x.py"));
        assert!(!ends_with("/a/src/max.py", "x.py"));
    }
}
