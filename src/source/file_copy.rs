//! The copy of one followed file, and the checks that tell an append from a rotation, truncation or rewrite.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use encoding_rs::{Decoder, Encoding};
use flate2::{Crc, CrcReader};

use super::catalog::{Catalog, LogActivity, Writer};
use super::writers::{FileWriters, ProcessTable};
use crate::buffer::Buffer;
use crate::buffer::arrivals::{self, Arrival};
use crate::model::LogId;
use crate::platform::files::FileId;
use crate::text::encoding;

/// A file that has not changed for this long may be finished.
const QUIET_AFTER: Duration = Duration::from_millis(1500);
/// A file that was last modified this long ago is quiet at once. The margin allows for another machine's clock.
const LONG_FINISHED: Duration = Duration::from_secs(30);
/// A file that is found this old, and that nobody has open, is the log of a finished build.
const LONG_ABANDONED: Duration = Duration::from_secs(600);
/// This many bytes at each end of the copy are compared with the file on every change, to catch most rewrites at once.
const SAMPLE: usize = 512;
/// How much of one file is copied before the other files get a turn.
const BATCH_BYTES: u64 = 64 << 20;
const CHUNK: usize = 128 * 1024;

/// The pause after a CRC check, as a multiple of the time it took. So a large, growing file is seldom read whole.
const CRC_PAUSE_FACTOR: u32 = 20;

/// The copy of a file's current contents. A rewrite starts a new copy.
pub struct FileCopy {
    pub log: LogId,
    /// The number of the run that the log belongs to.
    pub run: u64,
    buffer: Arc<Buffer>,
    file_id: FileId,
    /// Kept open, so that it can be read to its end after a rotation. `None` for a file in a followed folder.
    pub open_file: Option<File>,
    /// How many of the file's bytes have been copied.
    offset: u64,
    /// The first and the last `SAMPLE` of those bytes.
    head: Vec<u8>,
    tail: Vec<u8>,
    /// The checksum of all copied bytes. It shows a rewrite in the middle, which `head` and `tail` miss.
    crc: Crc,
    /// The file has changed since it was last compared with `crc`.
    needs_crc_check: bool,
    next_crc_check: Instant,
    /// Set for a file in UTF-16.
    decoder: Option<Decoder>,
    modified: Option<SystemTime>,
    /// When the file will be quiet, unless it grows.
    quiet_from: Instant,
    /// As the catalog has it.
    activity: LogActivity,
    age: ContentAge,
    pub writers: FileWriters,
}

/// Whether a file's bytes were written while it was followed, so that the times of their arrival are known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ContentAge {
    /// The bytes that were there from the start are being copied.
    CopyingOld,
    /// Those are copied, and none has come since.
    OnlyOld,
    Fresh,
}

impl FileCopy {
    pub fn new(
        log: LogId,
        buffer: Arc<Buffer>,
        run: u64,
        file_id: FileId,
        age: ContentAge,
        writers: FileWriters,
    ) -> Self {
        Self {
            log,
            run,
            buffer,
            file_id,
            open_file: None,
            offset: 0,
            head: Vec::new(),
            tail: Vec::new(),
            crc: Crc::new(),
            needs_crc_check: false,
            next_crc_check: Instant::now(),
            decoder: None,
            modified: None,
            quiet_from: Instant::now() + QUIET_AFTER,
            activity: LogActivity::Writing,
            age,
            writers,
        }
    }

    pub fn fingerprint(&self) -> FileFingerprint {
        FileFingerprint::new(self.file_id, &self.head)
    }

    /// Whether the file has changed, or a postponed CRC check is due.
    pub fn needs_poll(&mut self, metadata: &Metadata) -> bool {
        let is_unchanged = self.file_id == FileId::from_metadata(metadata)
            && self.offset == metadata.len()
            && self.modified == metadata.modified().ok();
        if is_unchanged {
            return self.is_crc_check_due();
        }
        self.needs_crc_check = true;
        true
    }

    fn is_crc_check_due(&self) -> bool {
        self.needs_crc_check && Instant::now() >= self.next_crc_check
    }

    /// How the file has changed, as a word for the user. `None` if it has only grown.
    pub fn detect_change(
        &mut self,
        file: &mut File,
        metadata: &Metadata,
    ) -> io::Result<Option<&'static str>> {
        let change = if self.offset == 0 {
            None
        } else if FileId::from_metadata(metadata) != self.file_id {
            Some("replaced")
        } else if metadata.len() < self.offset {
            Some("truncated")
        } else if self.is_rewritten(file)? {
            Some("rewritten")
        } else {
            None
        };
        Ok(change)
    }

    fn is_rewritten(&mut self, file: &mut File) -> io::Result<bool> {
        let tail_start = self.offset - self.tail.len() as u64;
        if !has_bytes_at(file, 0, &self.head)? || !has_bytes_at(file, tail_start, &self.tail)? {
            return Ok(true);
        }
        if !self.is_crc_check_due() {
            return Ok(false);
        }
        let start = Instant::now();
        file.rewind()?;
        let copied = io::BufReader::with_capacity(CHUNK, file.take(self.offset));
        let mut reader = CrcReader::new(copied);
        io::copy(&mut reader, &mut io::sink())?;
        self.needs_crc_check = false;
        self.next_crc_check = Instant::now() + start.elapsed() * CRC_PAUSE_FACTOR;
        Ok(reader.crc().sum() != self.crc.sum())
    }

    /// Copies the rest of a file that was rotated away. `successor` is the file that is now at its path.
    pub fn read_rest_if_replaced(
        &mut self,
        successor: &Metadata,
        catalog: &Catalog,
    ) -> io::Result<()> {
        if let Some(mut rotated) = self.open_file.take()
            && self.file_id != FileId::from_metadata(successor)
        {
            while self.copy_batch(&mut rotated, catalog)? {}
        }
        Ok(())
    }

    /// Copies a batch of new bytes. Returns whether there may be more.
    pub fn catch_up(
        &mut self,
        file: &mut File,
        metadata: &Metadata,
        catalog: &Catalog,
    ) -> io::Result<bool> {
        self.file_id = FileId::from_metadata(metadata);
        self.modified = metadata.modified().ok();
        let has_more = self.copy_batch(file, catalog)?;
        if !has_more && self.age == ContentAge::CopyingOld {
            self.age = ContentAge::OnlyOld;
            self.note_end_of_old_bytes();
        }
        if !has_more && self.time_since_write() >= LONG_FINISHED {
            self.quiet_from = Instant::now();
        }
        Ok(has_more)
    }

    /// The file has been silent since it was last modified.
    fn note_end_of_old_bytes(&self) {
        if let Some(modified) = self.modified {
            self.buffer.add_arrival(Arrival {
                offset: self.buffer.len(),
                time: arrivals::seconds_since_1970(modified).min(arrivals::now()),
            });
        }
    }

    /// How long ago the file was last modified. Zero if that is not known.
    fn time_since_write(&self) -> Duration {
        let age = self.modified.and_then(|modified| modified.elapsed().ok());
        age.unwrap_or_default()
    }

    pub fn observe_writers(&mut self, table: &ProcessTable, is_only_log: bool) {
        let age = self.time_since_write().as_secs_f64();
        self.writers.observe(table, age, is_only_log);
    }

    /// Whether the file has gone quiet, and the catalog does not know yet.
    pub fn is_turning_quiet(&self) -> bool {
        self.activity == LogActivity::Writing && Instant::now() >= self.quiet_from
    }

    pub fn is_over(&self) -> bool {
        self.activity == LogActivity::Quiet(Writer::Gone)
    }

    /// What the system's processes have shown.
    pub fn observed_writer(&self) -> Writer {
        let is_untouched = self.age == ContentAge::OnlyOld && self.writers.is_unseen();
        if is_untouched && self.time_since_write() >= LONG_ABANDONED {
            return Writer::Gone;
        }
        self.writers.writer
    }

    pub fn finish(&self, catalog: &Catalog) {
        if !self.is_over() {
            self.buffer.note_arrival();
        }
        catalog.finish(self.log);
    }

    pub fn report_if_quiet(&mut self, writer: Writer, catalog: &Catalog) {
        if Instant::now() >= self.quiet_from {
            self.report(LogActivity::Quiet(writer), catalog);
        }
    }

    pub fn report(&mut self, activity: LogActivity, catalog: &Catalog) {
        if std::mem::replace(&mut self.activity, activity) != activity {
            catalog.update(self.log, |entry| entry.activity = activity);
        }
    }

    /// Returns whether there may be more to copy.
    fn copy_batch(&mut self, file: &mut File, catalog: &Catalog) -> io::Result<bool> {
        let start = self.offset;
        let mut chunk = vec![0; CHUNK];
        file.seek(SeekFrom::Start(start))?;
        while self.offset - start < BATCH_BYTES {
            let count = file.read(&mut chunk)?;
            if count == 0 {
                return Ok(false);
            }
            if self.age != ContentAge::CopyingOld {
                self.age = ContentAge::Fresh;
                self.buffer.note_arrival();
            }
            self.append(&chunk[..count])?;
            self.remember(&chunk[..count]);
            self.report_growth(catalog);
        }
        Ok(true)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.offset == 0 {
            self.decoder = encoding::utf16(bytes).map(Encoding::new_decoder_with_bom_removal);
        }
        let Some(decoder) = &mut self.decoder else {
            return self.buffer.append(bytes);
        };
        // The decoder does not grow the string. This capacity is enough for any UTF-16 input.
        let mut text = String::with_capacity(2 * bytes.len() + 16);
        let is_last = false;
        let _ = decoder.decode_to_string(bytes, &mut text, is_last);
        self.buffer.append(text.as_bytes())
    }

    /// Updates the offset, the checksum and the samples with `bytes`, which were just copied.
    fn remember(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.crc.update(bytes);
        let room_in_head = SAMPLE - self.head.len();
        self.head.extend(bytes.iter().take(room_in_head));
        self.tail
            .extend(&bytes[bytes.len().saturating_sub(SAMPLE)..]);
        let excess = self.tail.len().saturating_sub(SAMPLE);
        self.tail.drain(..excess);
    }

    fn report_growth(&mut self, catalog: &Catalog) {
        self.quiet_from = Instant::now() + QUIET_AFTER;
        self.report(LogActivity::Writing, catalog);
        catalog.notify();
    }
}

/// Recognises a file after it has been renamed.
#[derive(PartialEq, Eq, Hash)]
pub struct FileFingerprint {
    file_id: FileId,
    head: Vec<u8>,
}

impl FileFingerprint {
    pub fn new(file_id: FileId, head: &[u8]) -> Self {
        let head = head[..head.len().min(SAMPLE)].to_vec();
        Self { file_id, head }
    }
}

fn has_bytes_at(file: &mut File, offset: u64, wanted: &[u8]) -> io::Result<bool> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(wanted.len() as u64).read_to_end(&mut bytes)?;
    Ok(bytes == wanted)
}
