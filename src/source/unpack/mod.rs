//! Unpacks an input into logs. Compression, archives and encodings are all detected by content.
//!
//! Archive members go to the spool, so a member's name is never used as a path on disk.

mod format;
mod limits;
mod members;

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::catalog::{Catalog, LogActivity, LogEntry};
use super::junit::{self, XmlLine};
use super::reason;
use crate::buffer::Buffer;
use crate::provider::layout;
use crate::text::encoding;
use format::{FileFormat, PeekedReader, WithNewlines};
use limits::UnpackBudget;
use members::MemberFile;

pub use format::is_packed;
pub use limits::Limits;

const CHUNK: usize = 128 * 1024;
/// A stream that ends sooner is a saved log, as from `cat`, so the times of its arrival say nothing of the build.
const SHORTEST_LIVE_STREAM: Duration = Duration::from_secs(1);
/// The base-two logarithm of the largest window that `zstd --long` makes. Memory is used only as the window fills.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS > 32 { 31 } else { 30 };

/// A log's text after `Unpacker::normalize`.
struct NormalText {
    buffer: Arc<Buffer>,
    xml_lines: Arc<[XmlLine]>,
}

impl From<Arc<Buffer>> for NormalText {
    fn from(buffer: Arc<Buffer>) -> Self {
        let xml_lines = Arc::default();
        Self { buffer, xml_lines }
    }
}

/// Unpacks one input.
pub struct Unpacker<'a> {
    catalog: &'a Catalog,
    budget: UnpackBudget,
    members: Vec<MemberFile>,
    /// The input's own entry, until it is added to the catalog. An input that is a single log is added at once, and
    /// fills as it is read.
    pending_input: Option<LogEntry>,
    is_in_archive: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(catalog: &'a Catalog, limits: Limits) -> Self {
        Self {
            catalog,
            budget: UnpackBudget::new(limits),
            members: Vec::new(),
            pending_input: None,
            is_in_archive: false,
        }
    }

    pub fn read_file(&mut self, entry: LogEntry, buffer: Arc<Buffer>) -> Result<()> {
        self.pending_input = Some(entry.clone());
        self.read_buffer(&entry.source, buffer)?;
        self.finish()
    }

    pub fn stream(&mut self, entry: LogEntry, reader: &mut dyn Read) -> Result<()> {
        self.pending_input = Some(entry.clone());
        self.read(&entry.source, reader, 0)?;
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        match self.pending_input.take() {
            Some(archive) => self.list_members(&archive),
            None => Ok(()),
        }
    }

    /// Reads one file of a folder. Call `list_members` after the last.
    pub fn read_folder_file(&mut self, name: String, buffer: Arc<Buffer>) -> Result<()> {
        self.budget.spend_members(&name, 1)?;
        let may_be_junit = junit::has_report_name(name.as_bytes());
        if layout::has_other_extension(&name) && !may_be_junit {
            self.add_member(&name, buffer.into());
            return Ok(());
        }
        self.read_buffer(&name, buffer)
    }

    /// Adds the members read so far to the catalog, as the logs of `input`.
    pub fn list_members(&mut self, input: &LogEntry) -> Result<()> {
        let members = std::mem::take(&mut self.members);
        members::list(self.catalog, input, members)
    }

    fn add_member(&mut self, name: &str, text: NormalText) {
        let NormalText { buffer, xml_lines } = text;
        let name = name.to_owned();
        self.members.push(MemberFile {
            name,
            buffer,
            xml_lines,
        });
    }

    /// The input's entry, if the input is a single log and not an archive or a folder.
    fn take_single_log_entry(&mut self) -> Option<LogEntry> {
        if self.is_in_archive {
            return None;
        }
        self.pending_input.take()
    }

    /// Like `read`, but text and zip archives are not copied first.
    fn read_buffer(&mut self, name: &str, buffer: Arc<Buffer>) -> Result<()> {
        match FileFormat::detect(&buffer.read(0, format::HEAD)) {
            FileFormat::Zip => self.read_zip(name, &buffer, 0),
            FileFormat::Text => self.add_text(name, buffer),
            _ => self.read(name, &mut buffer.reader(), 0),
        }
    }

    fn add_text(&mut self, name: &str, text: Arc<Buffer>) -> Result<()> {
        let text = self.normalize(name, text)?;
        let Some(entry) = self.take_single_log_entry() else {
            self.add_member(name, text);
            return Ok(());
        };
        let NormalText { buffer, xml_lines } = text;
        if encoding::is_binary(&buffer.read(0, layout::PEEK)) {
            let message = "this looks like binary data, not a log";
            self.catalog.remark(name, message);
        }
        self.catalog.add(LogEntry {
            buffer,
            xml_lines,
            ..entry
        });
        Ok(())
    }

    /// Reads a stream that is inside `depth` layers of archive and compression.
    fn read(&mut self, name: &str, reader: &mut dyn Read, depth: usize) -> Result<()> {
        self.budget.check_depth(name, depth)?;
        let may_be_live = depth == 0;
        let mut reader = PeekedReader::new(reader, may_be_live);
        let mut decoder: Box<dyn Read> = match reader.format() {
            FileFormat::Gzip => Box::new(flate2::read::MultiGzDecoder::new(reader)),
            FileFormat::Xz => Box::new(liblzma::read::XzDecoder::new_multi_decoder(reader)),
            FileFormat::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(reader)),
            FileFormat::Zstd => {
                let mut decoder = zstd::Decoder::new(reader)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
            FileFormat::Tar => return self.read_tar(name, &mut reader, depth),
            FileFormat::Zip => {
                let zip = self.copy_to_spool(name, &mut reader)?;
                return self.read_zip(name, &zip, depth);
            }
            FileFormat::Utf16(utf16) => {
                return self.read_text(name, &mut encoding::utf8_reader(reader, utf16));
            }
            FileFormat::Text => return self.read_text(name, &mut reader),
        };
        self.read(name, &mut decoder, depth + 1)
    }

    fn read_text(&mut self, name: &str, reader: &mut dyn Read) -> Result<()> {
        let Some(entry) = self.take_single_log_entry() else {
            let text = self.copy_to_spool(name, reader)?;
            let text = self.normalize(name, text)?;
            self.add_member(name, text);
            return Ok(());
        };
        let text = entry.buffer.clone();
        let is_live = entry.activity == LogActivity::Writing;
        let log = self.catalog.add(entry);
        let copied = match is_live {
            true => self.copy_live(name, reader, &text),
            false => self.copy(name, reader, &text, || ()),
        };
        let result = copied.and_then(|()| self.normalize(name, text));
        if let Ok(text) = &result {
            self.catalog.update(log, |entry| {
                entry.buffer = text.buffer.clone();
                entry.xml_lines = text.xml_lines.clone();
            });
        }
        self.catalog.finish(log);
        result.map(drop)
    }

    fn copy_to_spool(&mut self, name: &str, reader: &mut dyn Read) -> Result<Arc<Buffer>> {
        let copy = Buffer::spool();
        self.copy(name, reader, &copy, || ())?;
        Ok(copy.into())
    }

    /// Like `copy`, and notes when the bytes arrive.
    fn copy_live(&mut self, name: &str, reader: &mut dyn Read, buffer: &Buffer) -> Result<()> {
        let started = Instant::now();
        self.copy(name, reader, buffer, || buffer.note_arrival())?;
        if started.elapsed() < SHORTEST_LIVE_STREAM
            && let Some(arrivals) = buffer.arrivals()
        {
            arrivals.clear();
        }
        Ok(())
    }

    /// Copies all of `reader` into `buffer`, and closes that. A read error is reported, and the bytes before it are
    /// kept. `on_read` is called after each read, the last and empty one too.
    fn copy(
        &mut self,
        name: &str,
        reader: &mut dyn Read,
        buffer: &Buffer,
        on_read: impl Fn(),
    ) -> Result<()> {
        let mut chunk = vec![0; CHUNK];
        loop {
            let read = reader.read(&mut chunk);
            // The catalog closes the buffer of a stream that is no longer waited for.
            if buffer.is_closed() {
                break;
            }
            on_read();
            let count = match read {
                Ok(0) => break,
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => {
                    let outcome = format!("showing the first {} bytes", buffer.len());
                    self.report_damage(name, &error, &outcome);
                    break;
                }
            };
            self.budget.spend_bytes(name, count as u64)?;
            if let Err(error) = buffer.append(&chunk[..count]) {
                bail!("{name}: {}; TMPDIR names another folder", reason(&error));
            }
            self.catalog.notify();
        }
        buffer.close();
        Ok(())
    }

    fn report_damage(&self, name: &str, error: &io::Error, outcome: &str) {
        let damage = if error.kind() == io::ErrorKind::UnexpectedEof {
            "cut short"
        } else {
            "damaged"
        };
        let message = format!("{damage} ({}); {outcome}", reason(error));
        self.catalog.unreadable(name, message);
    }

    /// Returns `text`, or a converted copy if it is a test report or has unusual line ends.
    fn normalize(&mut self, name: &str, mut text: Arc<Buffer>) -> Result<NormalText> {
        if format::has_bare_carriage_returns(&text) {
            let copy = self.copy_to_spool(name, &mut WithNewlines(text.reader()))?;
            text = copy;
        }
        let may_be_markup = text.read(0, format::HEAD).contains(&b'<');
        if may_be_markup {
            let head = text.read(0, junit::HEAD);
            if junit::is_junit(&head) {
                return self.convert_junit(name, &head, &text);
            }
        }
        if let Some(mut lines) = format::unpadded(&text) {
            return Ok(self.copy_to_spool(name, &mut lines)?.into());
        }
        Ok(text.into())
    }

    fn convert_junit(&self, name: &str, head: &[u8], xml: &Buffer) -> Result<NormalText> {
        let text = Buffer::spool();
        let converted = match junit::convert(head, xml.reader(), &text) {
            Ok(converted) => converted,
            Err(error) => bail!("{name}: {}", reason(&error)),
        };
        if let Some(damage) = converted.damage {
            let message = format!("damaged JUnit XML ({damage}); showing the tests before that");
            self.catalog.unreadable(name, message);
        }
        text.close();
        Ok(NormalText {
            buffer: text.into(),
            xml_lines: converted.xml_lines.into(),
        })
    }
}

impl Unpacker<'_> {
    fn read_zip(&mut self, name: &str, zip: &Buffer, depth: usize) -> Result<()> {
        self.is_in_archive = true;
        let Ok(mut archive) = zip::ZipArchive::new(io::BufReader::new(zip.reader())) else {
            return self.read_zip_without_directory(name, zip, depth);
        };
        self.budget.spend_members(name, archive.len())?;

        // The `zip` crate keeps only one member of each name.
        let counted = counted_members(zip).unwrap_or(0);
        let hidden = counted.saturating_sub(archive.len());
        if hidden > 0 {
            let message = format!(
                "members share a name, and only the last of each is read: {hidden} left out"
            );
            self.catalog.unreadable(name, message);
        }

        let size = archive.decompressed_size().unwrap_or(0);
        let size = u64::try_from(size).unwrap_or(u64::MAX);
        self.budget.check_room_for(name, size)?;

        for index in 0..archive.len() {
            let member = match archive.by_index_raw(index) {
                Ok(file) => member_name(name, file.name_raw()),
                Err(_) => format!("{name}/member {}", index + 1),
            };
            match archive.by_index(index) {
                Ok(file) if file.is_dir() || member.contains("/__MACOSX/") => {}
                Ok(mut file) => self.read(&member, &mut file, depth + 1)?,
                Err(error) => {
                    let message = format!("damaged archive member ({error})");
                    self.catalog.unreadable(&member, message);
                }
            }
        }
        Ok(())
    }

    /// Reads a truncated zip by its members' own headers. The central directory is at the end, so it is lost first.
    fn read_zip_without_directory(&mut self, name: &str, zip: &Buffer, depth: usize) -> Result<()> {
        let message = "damaged or cut short: the archive's directory is missing";
        self.catalog.unreadable(name, message);
        let mut reader = zip.reader();
        while let Ok(Some(mut file)) = zip::read::read_zipfile_from_stream(&mut reader) {
            self.budget.spend_members(name, 1)?;
            let member = member_name(name, file.name_raw());
            self.read(&member, &mut file, depth + 1)?;
        }
        Ok(())
    }

    fn read_tar(&mut self, name: &str, tar: &mut dyn Read, depth: usize) -> Result<()> {
        self.is_in_archive = true;
        for entry in tar::Archive::new(tar).entries()? {
            self.budget.spend_members(name, 1)?;
            match entry {
                Ok(mut entry) if entry.header().entry_type().is_file() => {
                    let member = member_name(name, &entry.path_bytes());
                    self.budget.check_room_for(&member, entry.size())?;
                    self.read(&member, &mut entry, depth + 1)?;
                }
                Ok(_) => {}
                Err(error) => {
                    self.report_damage(name, &error, "showing the members before the damage");
                    break;
                }
            }
        }
        Ok(())
    }
}

/// The number of members that a zip's end record declares.
fn counted_members(zip: &Buffer) -> Option<usize> {
    const SIGNATURE: &[u8] = b"PK\x05\x06";
    const COUNT_OFFSET: usize = 10;
    /// The record's fixed fields, plus the longest comment.
    const LONGEST_RECORD: usize = 22 + u16::MAX as usize;

    let tail_start = zip.len().saturating_sub(LONGEST_RECORD as u64);
    let tail = zip.read(tail_start, LONGEST_RECORD);
    let record_start = memchr::memmem::rfind(&tail, SIGNATURE)?;
    let count_bytes = tail.get(record_start + COUNT_OFFSET..)?.first_chunk()?;
    let count = u16::from_le_bytes(*count_bytes);
    // This value means that the real count is in a zip64 record.
    if count == u16::MAX {
        return None;
    }
    Some(count.into())
}

fn member_name(archive: &str, raw: &[u8]) -> String {
    let path = encoding::decode(raw).replace('\\', "/");
    let relative = path.trim_start_matches("./").trim_start_matches('/');
    format!("{archive}/{relative}")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn an_archive_is_dropped_once_it_is_unpacked() {
        let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file("build.log", options).unwrap();
        zip.write_all(b"some text\n").unwrap();
        let archive = Arc::new(Buffer::spool());
        archive.append(zip.finish().unwrap().get_ref()).unwrap();
        let weak = Arc::downgrade(&archive);

        let catalog = Catalog::default();
        let mut unpacker = Unpacker::new(&catalog, Limits::default());
        unpacker
            .read_file(LogEntry::new(0, "logs.zip".into()), archive)
            .unwrap();
        assert_eq!(catalog.read(Clone::clone).entries.len(), 1);
        assert_eq!(weak.strong_count(), 0);
    }
}
