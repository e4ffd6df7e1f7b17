//! Writes one run into the store.

use std::fs::{self, File};
use std::io::{self, Write};

use super::facts::Record;
use super::store::{FACTS_FILE, Keep, LOG_FILE, Store};
use crate::platform::files::{
    create_private_file, create_private_folder, create_private_temporary_folder,
};
use crate::source::naming::reason;

/// A run that is being written. If it is dropped unfinished, nothing of it stays.
pub struct Recorder {
    store: Store,
    keep: Keep,
    log: File,
    written: u64,
    /// Why the log is not kept.
    loss: Option<String>,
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
            loss: None,
            folder,
        })
    }

    /// A log that cannot be kept whole is emptied. Its run is still recorded, or an older one would pass for the latest.
    pub fn write(&mut self, bytes: &[u8]) {
        if self.loss.is_none()
            && let Err(error) = self.append(bytes)
        {
            self.loss = Some(reason(&error));
            let _ = self.log.set_len(0);
        }
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len() as u64;
        if self.written > self.keep.bytes {
            return Err(io::Error::other("it is larger than --keep-size"));
        }
        self.log.write_all(bytes)
    }

    /// Returns the record as it was stored.
    pub fn finish(self, mut record: Record) -> io::Result<Record> {
        record.log_lost = self.loss;
        let mut facts = create_private_file(&self.folder.path().join(FACTS_FILE))?;
        facts.write_all(&serde_json::to_vec_pretty(&record)?)?;
        facts.sync_all()?;
        self.log.sync_all()?;
        let started = record.started.strftime("%Y%m%dT%H%M%S%.6fZ");
        let name = format!("{started}-{}", std::process::id());
        // Windows renames no folder that has an open file.
        drop(facts);
        drop(self.log);
        fs::rename(self.folder.path(), self.store.folder.join(name))?;
        // The run is safe by now, and the next one prunes again.
        let _ = self.store.prune(&record, self.keep);
        Ok(record)
    }
}
