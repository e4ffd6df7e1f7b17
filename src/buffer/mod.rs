//! Append-only bytes, a sparse line index and block reads. Nothing here knows what a line means.

pub mod blocks;
mod index;
mod lines;
mod store;

use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::RwLock;

pub use index::{Extent, Mark};
pub use lines::Lines;

use index::Index;
use store::Store;

/// The unit of scanning and of the index. Small enough to stay in a core's cache between passes.
pub const BLOCK: u64 = 128 * 1024;

/// How much of one line is analysed. The rest can still be viewed and searched.
pub const LINE_CAP: usize = 64 * 1024;

pub struct Buffer {
    store: Store,
    len: AtomicU64,
    closed: AtomicBool,
    index: RwLock<Index>,
    fault: OnceLock<String>,
}

impl Buffer {
    /// A file as long as it is now. It is read in place, and never mapped: it may shrink under us.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let (store, len) = Store::of_file(path)?;
        Ok(Self::new(store, len, true))
    }

    /// An empty buffer in the unlinked temporary file, for one writer to append to.
    pub fn spool() -> Self {
        Self::new(Store::spool(), 0, false)
    }

    fn new(store: Store, len: u64, closed: bool) -> Self {
        Self {
            store,
            len: len.into(),
            closed: closed.into(),
            index: RwLock::default(),
            fault: OnceLock::new(),
        }
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        self.store.write_at(self.len(), bytes).map_err(|error| {
            let folder = std::env::temp_dir();
            io::Error::new(
                error.kind(),
                format!("cannot keep a copy in {}: {error}", folder.display()),
            )
        })?;
        self.len.fetch_add(bytes.len() as u64, Ordering::Release);
        Ok(())
    }

    /// Says that no more bytes will come.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Release);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    pub fn len(&self) -> u64 {
        self.len.load(Ordering::Acquire)
    }

    /// Why a read came back short, if one did.
    pub fn fault(&self) -> Option<&str> {
        self.fault.get().map(String::as_str)
    }

    /// Fills as much of `into` as there are bytes from `offset` on, and returns how much that is.
    pub fn read_at(&self, offset: u64, into: &mut [u8]) -> usize {
        let wanted = self.len().saturating_sub(offset).min(into.len() as u64) as usize;
        let mut filled = 0;
        while filled < wanted {
            let fault = match self
                .store
                .read_at(offset + filled as u64, &mut into[filled..wanted])
            {
                Ok(0) => {
                    "the file shrank while it was open; -f follows a file that changes".to_owned()
                }
                Ok(count) => {
                    filled += count;
                    continue;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => error.to_string(),
            };
            self.fault.get_or_init(|| fault);
            break;
        }
        filled
    }

    pub fn read(&self, offset: u64, most: usize) -> Vec<u8> {
        let mut bytes = vec![0; self.len().saturating_sub(offset).min(most as u64) as usize];
        let count = self.read_at(offset, &mut bytes);
        bytes.truncate(count);
        bytes
    }

    /// How far the index reaches.
    pub fn extent(&self) -> Extent {
        self.index.read().extent
    }

    /// The buffer from its first byte, as a stream.
    pub fn reader(&self) -> Reader<'_> {
        Reader {
            buffer: self,
            offset: 0,
        }
    }
}

pub struct Reader<'a> {
    buffer: &'a Buffer,
    offset: u64,
}

impl io::Read for Reader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.buffer.read_at(self.offset, into);
        self.offset += count as u64;
        Ok(count)
    }
}

impl io::Seek for Reader<'_> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let offset = match to {
            io::SeekFrom::Start(offset) => Some(offset),
            io::SeekFrom::End(by) => self.buffer.len().checked_add_signed(by),
            io::SeekFrom::Current(by) => self.offset.checked_add_signed(by),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}
