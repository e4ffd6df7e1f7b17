//! Checksums of what a file holds.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;

/// A larger file's size and time stand for its contents.
const LARGEST_READ: u64 = 16 << 20;

/// It stays the same when a file or a link is only written again as it was.
pub fn checksum(path: &Path) -> u64 {
    let Ok(metadata) = fs::symlink_metadata(path) else {
        return 0;
    };
    if metadata.is_symlink() {
        return hash(fs::read_link(path).ok());
    }
    let permissions = format!("{:?}", metadata.permissions());
    match read(path) {
        Some(bytes) => hash((permissions, bytes)),
        None => hash((permissions, metadata.len(), metadata.modified().ok())),
    }
}

/// It stays the same when only stamps and counters change, or lines like the others are added.
pub fn wording(path: &Path) -> u64 {
    let text = read(path).filter(|bytes| !bytes.contains(&0));
    let text = text.unwrap_or_default();
    let mut lines = BTreeSet::new();
    for line in text.split(|&byte| byte == b'\n') {
        let words = line.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric());
        let without_numbers = words.filter(|word| !word.iter().any(u8::is_ascii_digit));
        lines.insert(hash(without_numbers.collect::<Vec<_>>()));
    }
    hash(lines)
}

/// Whether it is missing or empty, as a file is while a generator works on it.
pub fn is_blank(path: &Path) -> bool {
    !fs::symlink_metadata(path).is_ok_and(|file| file.len() > 0)
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let metadata = fs::symlink_metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > LARGEST_READ {
        return None;
    }
    fs::read(path).ok()
}

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
