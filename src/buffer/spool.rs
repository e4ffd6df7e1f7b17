//! The unlinked temporary file that holds every buffer that is not a file of its own, in pages.

use std::fs::File;
use std::io;
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::platform::files::punch_hole;

pub const PAGE: u64 = 256 * 1024;

pub static SPOOL: Spool = Spool::new();

pub struct Spool {
    file: OnceLock<io::Result<File>>,
    space: Mutex<Space>,
}

struct Space {
    /// The offset of the first page that was never used.
    end: u64,
    /// The offsets of pages that were given back. The last is used first.
    free: Vec<u64>,
}

impl Spool {
    pub const fn new() -> Self {
        Self {
            file: OnceLock::new(),
            space: Mutex::new(Space {
                end: 0,
                free: Vec::new(),
            }),
        }
    }

    pub fn file(&self) -> io::Result<&File> {
        match self.file.get_or_init(tempfile::tempfile) {
            Ok(file) => Ok(file),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }

    /// The offset of a page that nobody else has.
    pub fn take_page(&self) -> u64 {
        let mut space = self.space.lock();
        if let Some(page) = space.free.pop() {
            return page;
        }
        let page = space.end;
        space.end += PAGE;
        page
    }

    pub fn give_back(&self, pages: &[u64]) {
        // This comes first: once a page is listed as free, another buffer may write to it.
        for adjacent in pages.chunk_by(|page, next| page + PAGE == *next) {
            if let Ok(file) = self.file() {
                punch_hole(file, adjacent[0], adjacent.len() as u64 * PAGE);
            }
        }
        self.space.lock().free.extend(pages.iter().rev());
    }
}
