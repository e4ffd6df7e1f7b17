//! Paths and names as a log prints them, whatever system the log comes from.

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The path before its last `/`. Empty if it has none.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Unlike `file_name`, this splits only at `/`: in an archive or a URL, `\` can be part of a name.
pub fn last_segment(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}

/// A file's name, with as many folders as it takes to tell it from its namesakes: `cart/src/index.ts`.
pub fn telling_end(path: &str) -> &str {
    let is_common = super::pattern!(
        r"^(?:(?:index|mod|lib|main|__init__|conftest|page|layout|route)\.\w+|CMakeLists\.txt|src|lib|tests?)$"
    );
    let mut start = path.len();
    for part in path.rsplit(['/', '\\']) {
        if matches!(part, "" | "." | "..") {
            break;
        }
        start = start.saturating_sub(part.len() + usize::from(start < path.len()));
        if !is_common.is_match(part) {
            break;
        }
    }
    &path[start..]
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || matches!(path.get(1..3), Some(":\\" | ":/"))
}

/// Joins `path` to `folder` and resolves `.` and `..`, with forward slashes. A `..` above the start is dropped.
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

/// Whether a byte can be part of the name of a program, a package or a path.
#[inline]
pub fn is_in_name(byte: u8) -> bool {
    // This runs on the start of nearly every line, and a table needs no branches.
    const IS_NAME: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte: u8 = 0;
        while byte.is_ascii() {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'@');
            byte += 1;
        }
        table
    };
    IS_NAME[usize::from(byte)]
}
