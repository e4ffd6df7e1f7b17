//! Checksums of what a file holds.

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

fn read(path: &Path) -> Option<Vec<u8>> {
    let metadata = fs::symlink_metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > LARGEST_READ {
        return None;
    }
    fs::read(path).ok()
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
