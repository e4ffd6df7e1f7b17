//! Notices that a followed file was rewritten in the middle, which its size and its ends do not show.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::Instant;

use flate2::{Crc, CrcReader};

/// After a check, the next waits this many times as long as it took. So a large file that grows is seldom read whole.
const REST_FACTOR: u32 = 20;
const CHUNK: usize = 128 * 1024;

/// The checksum of all that has been copied from a file.
pub struct Checksum {
    crc: Crc,
    /// The file has changed since it was last checked.
    is_in_doubt: bool,
    next_check: Instant,
}

impl Checksum {
    pub fn new() -> Self {
        Self {
            crc: Crc::new(),
            is_in_doubt: false,
            next_check: Instant::now(),
        }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.crc.update(bytes);
    }

    pub fn doubt(&mut self) {
        self.is_in_doubt = true;
    }

    pub fn is_due(&self) -> bool {
        self.is_in_doubt && Instant::now() >= self.next_check
    }

    /// Whether the file's first `length` bytes differ from those that were copied. False if no check is due.
    pub fn shows_rewrite(&mut self, file: &mut File, length: u64) -> io::Result<bool> {
        if !self.is_due() {
            return Ok(false);
        }
        let start = Instant::now();
        file.rewind()?;
        let copied = io::BufReader::with_capacity(CHUNK, file.take(length));
        let mut reader = CrcReader::new(copied);
        io::copy(&mut reader, &mut io::sink())?;
        self.is_in_doubt = false;
        self.next_check = Instant::now() + start.elapsed() * REST_FACTOR;
        Ok(reader.crc().sum() != self.crc.sum())
    }
}
