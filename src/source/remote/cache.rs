//! Finished logs on disk, private and bounded. It is only a saving, so its own failures are not reported.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use etcetera::BaseStrategy;

use super::tokens::variable;
use crate::buffer::Buffer;

const DEFAULT_LIMIT: u64 = 1 << 30;

pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

/// Starts each file, so that neither a colliding name nor a cut file passes for the log.
fn heading(key: &str, length: u64) -> String {
    format!("{length:020} {key}\n")
}

impl Cache {
    pub fn new() -> Option<Self> {
        let folder = etcetera::choose_base_strategy()
            .ok()?
            .cache_dir()
            .join("whyred/logs");
        let limit = variable("WHYRED_CACHE_BYTES")
            .and_then(|bytes| bytes.parse().ok())
            .unwrap_or(DEFAULT_LIMIT);
        (limit > 0).then_some(Self { folder, limit })
    }

    fn path(&self, key: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        hasher.write(key.as_bytes());
        self.folder.join(format!("{:016x}", hasher.finish()))
    }

    /// The file, positioned at the log's first byte.
    pub fn get(&self, key: &str) -> Option<File> {
        let (mut file, mut start) = (
            File::open(self.path(key)).ok()?,
            heading(key, 0).into_bytes(),
        );
        file.read_exact(&mut start).ok()?;
        let length = file
            .metadata()
            .ok()?
            .len()
            .checked_sub(start.len() as u64)?;
        // Eviction goes by this time.
        let _ = file.set_modified(SystemTime::now());
        (start == heading(key, length).as_bytes()).then_some(file)
    }

    pub fn put(&self, key: &str, log: &Buffer) -> io::Result<()> {
        let heading = heading(key, log.len());
        let Some(room) = self.limit.checked_sub(log.len() + heading.len() as u64) else {
            return Ok(());
        };
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        self.shrink_to(room)?;
        // A temporary file has mode 0600.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(heading.as_bytes())?;
        io::copy(&mut log.reader(), &mut file)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// Removes the files that were used longest ago.
    fn shrink_to(&self, room: u64) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter_map(describe)
            .collect();
        files.sort();
        let mut kept = 0;
        for (_, length, path) in files.iter().rev() {
            kept += length;
            if kept > room {
                // Another process may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
