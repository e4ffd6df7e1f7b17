//! Keeps what was read from a recorded run's log in a file beside it, so that later runs need not scan that log.
//!
//! The file is a checksum and a list of parts. The checksum also covers the program, the rules and the log's length, so
//! a file that is stale fails it as a damaged one does.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{LogId, stored};
use crate::platform::files::changed_at;

/// A cache may be as large as its log, or this large if the log is smaller.
const LEAST_ROOM: u64 = 1 << 20;

/// Identifies this build of whyred and the rules in force.
#[derive(Clone, Copy, Hash)]
pub struct CacheKey(u64);

impl CacheKey {
    /// `rule_files` are the files that add to the built-in rules. `None` if the program's own file cannot be found.
    pub fn new(rule_files: impl Hash) -> Option<Self> {
        let program = env::current_exe().ok()?.canonicalize().ok()?;
        let bytes = program.metadata().ok()?.len();
        let changed = changed_at(&program)?;
        Some(Self(hash_of((program, bytes, changed, rule_files))))
    }
}

/// One thing that is read from a log. A cache holds at most one value of each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    Outline,
    Diagnosis,
    Baseline,
    Targets,
    Facts,
    CauseText,
    Warnings,
}

/// A serialized value, with a hash of all besides the log that it depends on.
#[derive(Serialize, Deserialize)]
struct Entry<Bytes> {
    inputs: u64,
    value: Bytes,
}

#[derive(Default)]
struct Contents {
    entries: BTreeMap<Part, Entry<Vec<u8>>>,
    is_changed: bool,
}

pub struct RunCache {
    file: PathBuf,
    key: CacheKey,
    log: LogId,
    log_bytes: u64,
    contents: Mutex<Contents>,
}

impl RunCache {
    /// Reads the whole file now, since the oldest run is deleted when the newest is recorded.
    pub fn open(file: &Path, key: CacheKey, log: LogId, log_bytes: u64) -> Self {
        let cache = Self {
            file: file.to_owned(),
            key,
            log,
            log_bytes,
            contents: Mutex::default(),
        };
        cache.contents.lock().entries = cache.read().unwrap_or_default();
        cache
    }

    fn read(&self) -> Option<BTreeMap<Part, Entry<Vec<u8>>>> {
        if !self.has_room_for(fs::metadata(&self.file).ok()?.len()) {
            return None;
        }
        let bytes = fs::read(&self.file).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        if *checksum != self.checksum(body) {
            return None;
        }
        // A slice is decoded at once, and a `Vec` byte by byte.
        let entries: BTreeMap<Part, Entry<&[u8]>> = postcard::from_bytes(body).ok()?;
        let mut owned = BTreeMap::new();
        for (part, Entry { inputs, value }) in entries {
            let value = value.to_vec();
            owned.insert(part, Entry { inputs, value });
        }
        Some(owned)
    }

    pub fn has(&self, part: Part) -> bool {
        self.contents.lock().entries.contains_key(&part)
    }

    /// `None` unless the value was made from the same `inputs`.
    pub fn get<T: DeserializeOwned>(&self, part: Part, inputs: impl Hash) -> Option<T> {
        let contents = self.contents.lock();
        let entry = contents.entries.get(&part)?;
        if entry.inputs != hash_of(inputs) {
            return None;
        }
        stored::in_log(self.log, || postcard::from_bytes(&entry.value).ok())
    }

    pub fn put(&self, part: Part, inputs: impl Hash, value: &impl Serialize) {
        let Ok(value) = postcard::to_allocvec(value) else {
            return;
        };
        let inputs = hash_of(inputs);
        let mut contents = self.contents.lock();
        contents.entries.insert(part, Entry { inputs, value });
        contents.is_changed = true;
    }

    /// Replaces the file in one step, if anything has changed.
    pub fn save(&self) -> io::Result<()> {
        let mut contents = self.contents.lock();
        if !std::mem::take(&mut contents.is_changed) {
            return Ok(());
        }
        let body = postcard::to_allocvec(&contents.entries).map_err(io::Error::other)?;
        let checksum = self.checksum(&body);
        if !self.has_room_for((checksum.len() + body.len()) as u64) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let folder = self.file.parent().ok_or(io::ErrorKind::NotFound)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&checksum)?;
        file.write_all(&body)?;
        file.persist(&self.file)?;
        Ok(())
    }

    fn has_room_for(&self, bytes: u64) -> bool {
        bytes <= self.log_bytes.max(LEAST_ROOM)
    }

    fn checksum(&self, body: &[u8]) -> [u8; 8] {
        hash_of((self.key, self.log_bytes, body)).to_le_bytes()
    }
}

/// The algorithm may differ between builds of whyred, which share no caches anyway.
fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
