//! Where a buffer's bytes are, with a bounded number of open files however many buffers exist.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use parking_lot::RwLock;

/// Files past this many are opened anew for each read.
const KEPT_OPEN: usize = 32;
const PAGE: u64 = 256 * 1024;

static OPEN: AtomicUsize = AtomicUsize::new(0);
static NEXT_PAGE: AtomicU64 = AtomicU64::new(0);

pub enum Store {
    Open(File),
    Named(PathBuf),
    /// The offsets of this buffer's pages in the one spool file that all buffers share.
    Pages(RwLock<Vec<u64>>),
}

impl Store {
    pub fn of_file(path: &Path) -> io::Result<(Self, u64)> {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        let keep = OPEN.fetch_add(1, Ordering::Relaxed) < KEPT_OPEN;
        Ok((
            if keep {
                Self::Open(file)
            } else {
                Self::Named(path.to_owned())
            },
            len,
        ))
    }

    pub fn spool() -> Self {
        Self::Pages(RwLock::default())
    }

    pub fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Open(file) => read_at(file, offset, into),
            Self::Named(path) => read_at(&File::open(path)?, offset, into),
            Self::Pages(pages) => {
                let Some(page) = pages.read().get((offset / PAGE) as usize).copied() else {
                    return Ok(0);
                };
                let count = into.len().min((PAGE - offset % PAGE) as usize);
                read_at(spool_file()?, page + offset % PAGE, &mut into[..count])
            }
        }
    }

    pub fn write_at(&self, mut offset: u64, mut bytes: &[u8]) -> io::Result<()> {
        let Self::Pages(pages) = self else {
            return Err(io::Error::other("an input is never written to"));
        };
        while !bytes.is_empty() {
            let page = {
                let (mut pages, wanted) = (pages.write(), (offset / PAGE) as usize);
                while pages.len() <= wanted {
                    pages.push(NEXT_PAGE.fetch_add(PAGE, Ordering::Relaxed));
                }
                pages[wanted]
            };
            let room = bytes.len().min((PAGE - offset % PAGE) as usize);
            let count = write_at(spool_file()?, page + offset % PAGE, &bytes[..room])?;
            if count == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            offset += count as u64;
            bytes = &bytes[count..];
        }
        Ok(())
    }
}

fn spool_file() -> io::Result<&'static File> {
    static SPOOL: OnceLock<io::Result<File>> = OnceLock::new();
    SPOOL
        .get_or_init(tempfile::tempfile)
        .as_ref()
        .map_err(|error| io::Error::new(error.kind(), error.to_string()))
}

#[cfg(unix)]
fn read_at(file: &File, offset: u64, into: &mut [u8]) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, into, offset)
}

#[cfg(unix)]
fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<usize> {
    std::os::unix::fs::FileExt::write_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_at(file: &File, offset: u64, into: &mut [u8]) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, into, offset)
}

#[cfg(windows)]
fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_write(file, bytes, offset)
}
