//! Append-only bytes, a sparse line index and block reads. Nothing here knows what a line means.

pub mod arrivals;
pub mod blocks;
mod index;
mod lines;
mod newlines;
pub mod pool;
mod storage;

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

use arrivals::{Arrival, Arrivals};
use index::{Index, IndexedExtent};
use storage::Storage;

pub use index::{LineStart, ScanProgress};
pub use lines::Lines;

/// The unit of scanning and of the index. Small enough to stay in a core's cache between passes.
pub const BLOCK: u64 = 128 * 1024;

/// How many bytes of one line are analysed. The rest can still be viewed and searched.
pub const LINE_CAP: usize = 64 * 1024;

const SHRANK: &str = "the file shrank while it was open; -f follows a file that changes";

pub struct Buffer {
    storage: Storage,
    len: AtomicU64,
    closed: AtomicBool,
    index: RwLock<Index>,
    read_error: OnceLock<String>,
    /// Boxed, since a long history has many buffers and none was watched.
    arrivals: OnceLock<Box<Arrivals>>,
}

impl Buffer {
    /// Opens a file at its current length. It is read in place and never mapped, since it may shrink.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let (storage, len) = Storage::of_file(path)?;
        let buffer = Self::new(storage, len);
        buffer.close();
        Ok(buffer)
    }

    /// An empty buffer in the spool, for one writer to append to.
    pub fn spool() -> Self {
        Self::new(Storage::spool(), 0)
    }

    /// The lines of `whole` that start in `bytes`, as a closed buffer with an index of its own. Nothing is copied.
    pub fn part(whole: &Arc<Self>, bytes: Range<u64>) -> Self {
        let start = match bytes.start.checked_sub(1) {
            Some(before) => whole.next_line_start(before, bytes.end),
            None => 0,
        };
        let part = Self::new(Storage::Part(whole.clone(), start), bytes.end - start);
        part.close();
        part
    }

    fn new(storage: Storage, len: u64) -> Self {
        Self {
            storage,
            len: len.into(),
            closed: AtomicBool::new(false),
            index: RwLock::default(),
            read_error: OnceLock::new(),
            arrivals: OnceLock::new(),
        }
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        if let Err(error) = self.storage.write_at(self.len(), bytes) {
            let folder = std::env::temp_dir();
            let message = format!("cannot keep a copy in {}: {error}", folder.display());
            return Err(io::Error::new(error.kind(), message));
        }
        self.len.fetch_add(bytes.len() as u64, Ordering::Release);
        Ok(())
    }

    /// Notes that the next bytes, if any, arrive now.
    pub fn note_arrival(&self) {
        self.add_arrival(Arrival {
            offset: self.len(),
            time: arrivals::now(),
        });
    }

    pub fn add_arrival(&self, arrival: Arrival) {
        self.arrivals.get_or_init(Box::default).note(arrival);
    }

    /// `None` unless the log was watched as it was written.
    pub fn arrivals(&self) -> Option<&Arrivals> {
        let arrivals = self.arrivals.get()?;
        arrivals.last().is_some().then_some(arrivals)
    }

    /// Marks the buffer as complete.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Release);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    pub fn len(&self) -> u64 {
        self.len.load(Ordering::Acquire)
    }

    /// The error of the first read that came back short.
    pub fn read_error(&self) -> Option<&str> {
        self.read_error.get().map(String::as_str)
    }

    /// Reads from `offset` until `into` is full or the buffer ends. Returns the number of bytes read.
    pub fn read_at(&self, offset: u64, into: &mut [u8]) -> usize {
        let wanted = self.available(offset, into.len());
        let mut filled = 0;
        while filled < wanted {
            let rest = &mut into[filled..wanted];
            match self.storage.read_at(offset + filled as u64, rest) {
                Ok(0) => {
                    self.read_error.get_or_init(|| SHRANK.to_owned());
                    break;
                }
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.read_error.get_or_init(|| error.to_string());
                    break;
                }
            }
        }
        filled
    }

    /// How many bytes there are from `offset` on, up to `most`.
    fn available(&self, offset: u64, most: usize) -> usize {
        self.len().saturating_sub(offset).min(most as u64) as usize
    }

    pub fn read(&self, offset: u64, most: usize) -> Vec<u8> {
        let mut bytes = vec![0; self.available(offset, most)];
        let count = self.read_at(offset, &mut bytes);
        bytes.truncate(count);
        bytes
    }

    /// The offset after the first newline from `offset` on, or `limit` if none comes before it.
    fn next_line_start(&self, mut offset: u64, limit: u64) -> u64 {
        // Most lines are short, so the first read is small.
        let mut size = 4096;
        while offset < limit {
            let bytes = self.read(offset, (limit - offset).min(size) as usize);
            match memchr::memchr(b'\n', &bytes) {
                Some(newline) => return offset + newline as u64 + 1,
                None if bytes.is_empty() => break,
                None => offset += bytes.len() as u64,
            }
            size = BLOCK;
        }
        limit
    }

    /// How far the index reaches.
    pub fn extent(&self) -> IndexedExtent {
        self.index.read().extent
    }

    /// The buffer from its first byte, as a stream.
    pub fn reader(&self) -> BufferReader<'_> {
        BufferReader {
            buffer: self,
            offset: 0,
        }
    }
}

impl io::Write for &Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct BufferReader<'a> {
    buffer: &'a Buffer,
    offset: u64,
}

impl io::Read for BufferReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.buffer.read_at(self.offset, into);
        self.offset += count as u64;
        Ok(count)
    }
}

impl io::Seek for BufferReader<'_> {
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
