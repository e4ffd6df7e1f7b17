//! A buffer's storage: an input file, or pages of the spool. The number of open files is bounded, however many buffers
//! exist.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};

use super::Buffer;
use crate::platform::files::{punch_hole, read_at, write_at};

/// At most this many files stay open. Any others are reopened for each read.
const KEPT_OPEN: usize = 32;

const PAGE: u64 = 256 * 1024;

/// The number of `Storage::Open` values alive.
static OPEN: AtomicUsize = AtomicUsize::new(0);

static SPOOL: Spool = Spool::new();

pub enum Storage {
    Open(File),
    /// A file that is opened for each read.
    Named(PathBuf),
    /// The bytes of another buffer, from an offset on.
    Part(Arc<Buffer>, u64),
    Pages {
        spool: &'static Spool,
        /// The offset in the spool of each page of the buffer.
        pages: RwLock<Vec<u64>>,
    },
}

impl Storage {
    /// Also returns the file's length.
    pub fn of_file(path: &Path) -> io::Result<(Self, u64)> {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        if OPEN.fetch_add(1, Ordering::Relaxed) < KEPT_OPEN {
            return Ok((Self::Open(file), len));
        }
        OPEN.fetch_sub(1, Ordering::Relaxed);
        Ok((Self::Named(path.to_owned()), len))
    }

    pub fn spool() -> Self {
        Self::in_spool(&SPOOL)
    }

    fn in_spool(spool: &'static Spool) -> Self {
        Self::Pages {
            spool,
            pages: RwLock::default(),
        }
    }

    pub fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Open(file) => read_at(file, offset, into),
            Self::Named(path) => read_at(&File::open(path)?, offset, into),
            Self::Part(whole, start) => whole.storage.read_at(start + offset, into),
            Self::Pages { spool, pages } => {
                let Some(page) = pages.read().get((offset / PAGE) as usize).copied() else {
                    return Ok(0);
                };
                let count = into.len().min((PAGE - offset % PAGE) as usize);
                read_at(spool.file()?, page + offset % PAGE, &mut into[..count])
            }
        }
    }

    pub fn write_at(&self, mut offset: u64, mut bytes: &[u8]) -> io::Result<()> {
        let Self::Pages { spool, pages } = self else {
            return Err(io::Error::other("an input is never written to"));
        };
        while !bytes.is_empty() {
            let wanted = (offset / PAGE) as usize;
            let page = {
                let mut pages = pages.write();
                while pages.len() <= wanted {
                    pages.push(spool.allocate_page());
                }
                pages[wanted]
            };
            let room = bytes.len().min((PAGE - offset % PAGE) as usize);
            let count = write_at(spool.file()?, page + offset % PAGE, &bytes[..room])?;
            if count == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            offset += count as u64;
            bytes = &bytes[count..];
        }
        Ok(())
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        match self {
            Self::Open(_) => {
                OPEN.fetch_sub(1, Ordering::Relaxed);
            }
            Self::Named(_) | Self::Part(..) => {}
            Self::Pages { spool, pages } => spool.free_pages(pages.get_mut()),
        }
    }
}

/// The unlinked temporary file whose pages hold every buffer that is not an input file.
pub struct Spool {
    file: OnceLock<io::Result<File>>,
    space: Mutex<PageList>,
}

struct PageList {
    /// The offset of the first page that was never used.
    end: u64,
    /// The offsets of freed pages. The last is reused first.
    free: Vec<u64>,
}

impl Spool {
    const fn new() -> Self {
        Self {
            file: OnceLock::new(),
            space: Mutex::new(PageList {
                end: 0,
                free: Vec::new(),
            }),
        }
    }

    fn file(&self) -> io::Result<&File> {
        match self.file.get_or_init(tempfile::tempfile) {
            Ok(file) => Ok(file),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }

    /// Returns the offset of an unused page.
    fn allocate_page(&self) -> u64 {
        let mut space = self.space.lock();
        if let Some(page) = space.free.pop() {
            return page;
        }
        let page = space.end;
        space.end += PAGE;
        page
    }

    fn free_pages(&self, pages: &[u64]) {
        // Punch the holes first: once a page is listed as free, another buffer may write to it.
        for adjacent in pages.chunk_by(|page, next| page + PAGE == *next) {
            if let Ok(file) = self.file() {
                punch_hole(file, adjacent[0], adjacent.len() as u64 * PAGE);
            }
        }
        self.space.lock().free.extend(pages.iter().rev());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(spool: &'static Spool, byte: u8, pages: u64) -> Storage {
        let storage = Storage::in_spool(spool);
        let bytes = vec![byte; (pages * PAGE) as usize];
        storage.write_at(0, &bytes).unwrap();
        storage
    }

    fn holds(storage: &Storage, byte: u8, pages: u64) -> bool {
        (0..pages).all(|page| {
            let mut bytes = vec![0; PAGE as usize];
            storage.read_at(page * PAGE, &mut bytes).unwrap();
            bytes == vec![byte; PAGE as usize]
        })
    }

    #[test]
    fn the_pages_of_a_dropped_buffer_are_used_again() {
        static PRIVATE: Spool = Spool::new();
        let before = filled(&PRIVATE, b'a', 1);
        let dropped = filled(&PRIVATE, b'b', 3);
        let after = filled(&PRIVATE, b'c', 1);
        drop(dropped);
        let later = filled(&PRIVATE, b'd', 4);

        assert_eq!(PRIVATE.file().unwrap().metadata().unwrap().len(), 6 * PAGE);
        assert!(holds(&before, b'a', 1));
        assert!(holds(&after, b'c', 1));
        assert!(holds(&later, b'd', 4));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_disk_space_of_a_dropped_buffer_is_given_back() {
        use rustix::fs::{FallocateFlags, fallocate};
        use std::os::unix::fs::MetadataExt;

        static PRIVATE: Spool = Spool::new();
        let file = PRIVATE.file().unwrap();
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        if fallocate(file, flags, 0, PAGE).is_err() {
            // This file system has no holes.
            return;
        }
        drop(filled(&PRIVATE, b'a', 4));
        assert!(file.metadata().unwrap().blocks() * 512 < PAGE);
    }

    #[test]
    fn a_dropped_file_makes_room_for_another_to_stay_open() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for _ in 0..2 * KEPT_OPEN {
            let (storage, _) = Storage::of_file(file.path()).unwrap();
            assert!(matches!(storage, Storage::Open(_)));
        }
    }
}
