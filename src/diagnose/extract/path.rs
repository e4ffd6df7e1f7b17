//! Paths as a log prints them, whatever system it comes from.

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
