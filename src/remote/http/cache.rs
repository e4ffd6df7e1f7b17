//! A private disk cache of finished logs, bounded in size. Its own failures only cost time, so they are not reported.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use etcetera::BaseStrategy;

use super::settings::variable;
use crate::buffer::Buffer;
use crate::platform::files::create_private_folder;

const DEFAULT_LIMIT: u64 = 1 << 30;
/// Files of another format may hold truncated logs, so they are fetched again.
const FORMAT: &str = "v2";

pub struct LogCache {
    folder: PathBuf,
    limit: u64,
}

impl LogCache {
    pub fn new() -> Option<Self> {
        let strategy = etcetera::choose_base_strategy().ok()?;
        let folder = strategy.cache_dir().join("whyred/logs");
        let limit = variable("WHYRED_CACHE_BYTES")
            .and_then(|bytes| bytes.parse().ok())
            .unwrap_or(DEFAULT_LIMIT);
        if limit == 0 {
            return None;
        }
        Some(Self { folder, limit })
    }

    fn path(&self, key: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        hasher.write(key.as_bytes());
        self.folder.join(format!("{:016x}", hasher.finish()))
    }

    /// The file, positioned at the log's first byte.
    pub fn get(&self, key: &str) -> Option<File> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut stored_heading = vec![0; heading(key, 0).len()];
        file.read_exact(&mut stored_heading).ok()?;
        let file_length = file.metadata().ok()?.len();
        let log_length = file_length.checked_sub(stored_heading.len() as u64)?;
        // Eviction uses the modification time.
        let _ = file.set_modified(SystemTime::now());
        if stored_heading != heading(key, log_length).as_bytes() {
            return None;
        }
        Some(file)
    }

    pub fn put(&self, key: &str, log: &Buffer) -> io::Result<()> {
        let heading = heading(key, log.len());
        let Some(room) = self.limit.checked_sub(log.len() + heading.len() as u64) else {
            return Ok(());
        };
        create_private_folder(&self.folder)?;
        self.shrink_to(room)?;
        // A temporary file has mode 0600.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(heading.as_bytes())?;
        io::copy(&mut log.reader(), &mut file)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// Removes the least recently used files.
    fn shrink_to(&self, room: u64) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten();
        let mut files: Vec<CachedFile> = entries.filter_map(CachedFile::from_entry).collect();
        files.sort();
        let mut total = 0;
        for file in files.iter().rev() {
            total += file.length;
            if total > room {
                // Another process may have removed the file first.
                let _ = fs::remove_file(&file.path);
            }
        }
        Ok(())
    }
}

/// The derived order sorts by `last_used` first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CachedFile {
    last_used: SystemTime,
    length: u64,
    path: PathBuf,
}

impl CachedFile {
    fn from_entry(entry: fs::DirEntry) -> Option<Self> {
        let metadata = entry.metadata().ok()?;
        Some(Self {
            last_used: metadata.modified().ok()?,
            length: metadata.len(),
            path: entry.path(),
        })
    }
}

/// The first line of each file, which detects a hash collision or a truncated file.
fn heading(key: &str, length: u64) -> String {
    format!("{FORMAT} {length:020} {key}\n")
}
