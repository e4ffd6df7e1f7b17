//! Writes one run into the store.

use std::fs::{self, File};
use std::io::{self, Write};

use super::facts::Record;
use super::store::{FACTS_FILE, Keep, LOG_FILE, Store};
use crate::platform::files::{
    create_private_file, create_private_folder, create_private_temporary_folder,
};

/// A run that is being written. If it is dropped unfinished, nothing of it stays.
pub struct Recorder {
    store: Store,
    keep: Keep,
    log: File,
    written: u64,
    folder: tempfile::TempDir,
}

impl Recorder {
    pub fn start(store: Store, keep: Keep) -> io::Result<Self> {
        create_private_folder(&store.folder)?;
        store.sweep();
        let folder = create_private_temporary_folder(&store.folder, ".writing-")?;
        let log = create_private_file(&folder.path().join(LOG_FILE))?;
        log.lock()?;
        Ok(Self {
            store,
            keep,
            log,
            written: 0,
            folder,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len() as u64;
        if self.written > self.keep.bytes {
            return Err(io::Error::other("its log is larger than --keep-size"));
        }
        self.log.write_all(bytes)
    }

    pub fn finish(self, record: &Record) -> io::Result<()> {
        let mut facts = create_private_file(&self.folder.path().join(FACTS_FILE))?;
        facts.write_all(&serde_json::to_vec_pretty(record)?)?;
        facts.sync_all()?;
        self.log.sync_all()?;
        let started = record.started.strftime("%Y%m%dT%H%M%S%.6fZ");
        let name = format!("{started}-{}", std::process::id());
        // Windows renames no folder that has an open file.
        drop(facts);
        drop(self.log);
        fs::rename(self.folder.path(), self.store.folder.join(name))?;
        // The run is safe by now, and the next one prunes again.
        let _ = self.store.prune(record, self.keep);
        Ok(())
    }
}
