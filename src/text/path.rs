//! Paths as a log prints them, whatever system it comes from.

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || matches!(path.get(1..3), Some(":\\" | ":/"))
}

/// Where `path` leads from `folder`, with slashes. A `..` above the start of `folder` is left out.
pub fn resolved(folder: &str, path: &str) -> String {
    let mut start = folder;
    let mut rest = path;
    if is_absolute(path) {
        (start, rest) = (path, "");
    }
    let mut names = Vec::new();
    for name in start.split(['/', '\\']).chain(rest.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    let root = if start.starts_with('/') { "/" } else { "" };
    format!("{root}{}", names.join("/"))
}
