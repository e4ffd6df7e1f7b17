//! Bytes to logs: compression, archives and encodings, all told by content. No member is written out by its name.

mod archives;
mod form;
mod limits;
mod members;
mod padded;

use std::io::{self, Read};
use std::sync::Arc;

use anyhow::{Result, bail};

pub use form::is_packed;
pub use limits::Limits;

use super::catalog::{Catalog, Entry};
use super::junit;
use super::naming::reason;
use crate::buffer::Buffer;
use crate::provider::layout;
use crate::text::encoding;
use form::{Form, Peeked};
use limits::Allowance;
use members::Member;

const CHUNK: usize = 128 * 1024;
/// The base-two logarithm of the largest window that `zstd --long` makes. Memory is used only as the window fills.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS > 32 { 31 } else { 30 };

/// Reads one input.
pub struct Unpacker<'a> {
    catalog: &'a Catalog,
    allowance: Allowance,
    members: Vec<Member>,
    /// The input's own entry, until it is listed. If the input is one log, that is listed at once and fills as it is
    /// read.
    unlisted_input: Option<Entry>,
    is_in_archive: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(catalog: &'a Catalog, limits: Limits) -> Self {
        Self {
            catalog,
            allowance: Allowance::new(limits),
            members: Vec::new(),
            unlisted_input: None,
            is_in_archive: false,
        }
    }

    pub fn file(&mut self, entry: Entry, buffer: Arc<Buffer>) -> Result<()> {
        self.unlisted_input = Some(entry.clone());
        self.read_buffer(&entry.source, buffer)?;
        self.finish()
    }

    pub fn stream(&mut self, entry: Entry, reader: &mut dyn Read) -> Result<()> {
        self.unlisted_input = Some(entry.clone());
        self.read(&entry.source, reader, 0)?;
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        match self.unlisted_input.take() {
            Some(archive) => self.place(&archive),
            None => Ok(()),
        }
    }

    /// Adds a file of a folder. `place` must follow.
    pub fn member(&mut self, name: String, buffer: Arc<Buffer>) -> Result<()> {
        self.allowance.spend_members(&name, 1)?;
        let may_be_junit = junit::has_report_name(name.as_bytes());
        if layout::has_other_extension(&name) && !may_be_junit {
            self.add_member(&name, buffer);
            return Ok(());
        }
        self.read_buffer(&name, buffer)
    }

    /// Lists the members read so far as the logs of `input`.
    pub fn place(&mut self, input: &Entry) -> Result<()> {
        let members = std::mem::take(&mut self.members);
        members::list(self.catalog, input, members)
    }

    fn add_member(&mut self, name: &str, buffer: Arc<Buffer>) {
        let name = name.to_owned();
        self.members.push(Member { name, buffer });
    }

    /// The input's entry, if the text that was just met is all of the input.
    fn take_lone_entry(&mut self) -> Option<Entry> {
        if self.is_in_archive {
            return None;
        }
        self.unlisted_input.take()
    }

    /// Like `read`, but text and zip archives are not copied first.
    fn read_buffer(&mut self, name: &str, buffer: Arc<Buffer>) -> Result<()> {
        match Form::of(&buffer.read(0, form::HEAD)) {
            Form::Zip => self.read_zip(name, &buffer, 0),
            Form::Text => self.add_text(name, buffer),
            _ => self.read(name, &mut buffer.reader(), 0),
        }
    }

    fn add_text(&mut self, name: &str, text: Arc<Buffer>) -> Result<()> {
        let buffer = self.as_log(name, text)?;
        let Some(entry) = self.take_lone_entry() else {
            self.add_member(name, buffer);
            return Ok(());
        };
        if encoding::is_binary(&buffer.read(0, layout::PEEK)) {
            let message = "this looks like binary data, not a log";
            self.catalog.remark(name, message);
        }
        self.catalog.add(Entry { buffer, ..entry });
        Ok(())
    }

    /// Reads a stream that is inside `depth` layers of archive and compression.
    fn read(&mut self, name: &str, reader: &mut dyn Read, depth: usize) -> Result<()> {
        self.allowance.check_depth(name, depth)?;
        let may_be_live = depth == 0;
        let mut reader = Peeked::new(reader, may_be_live);
        match reader.form() {
            Form::Gzip => {
                let mut decoder = flate2::read::MultiGzDecoder::new(reader);
                self.read(name, &mut decoder, depth + 1)
            }
            Form::Zstd => {
                let mut decoder = zstd::Decoder::new(reader)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                self.read(name, &mut decoder, depth + 1)
            }
            Form::Xz => {
                let mut decoder = liblzma::read::XzDecoder::new_multi_decoder(reader);
                self.read(name, &mut decoder, depth + 1)
            }
            Form::Bzip2 => {
                let mut decoder = bzip2::read::MultiBzDecoder::new(reader);
                self.read(name, &mut decoder, depth + 1)
            }
            Form::Tar => self.read_tar(name, &mut reader, depth),
            Form::Zip => {
                let buffer = Buffer::spool();
                self.copy(name, &mut reader, &buffer)?;
                self.read_zip(name, &buffer, depth)
            }
            Form::Utf16(encoding) => {
                let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new()
                    .encoding(Some(encoding))
                    .strip_bom(true)
                    .build(reader);
                self.read_text(name, &mut decoder)
            }
            Form::Text => self.read_text(name, &mut reader),
        }
    }

    fn read_text(&mut self, name: &str, reader: &mut dyn Read) -> Result<()> {
        let Some(entry) = self.take_lone_entry() else {
            let buffer = self.copy_as_log(name, reader, Buffer::spool().into())?;
            self.add_member(name, buffer);
            return Ok(());
        };
        let text = entry.buffer.clone();
        let log = self.catalog.add(entry);
        let result = self.copy_as_log(name, reader, text);
        if let Ok(buffer) = &result {
            self.catalog
                .update(log, |entry| entry.buffer = buffer.clone());
        }
        self.catalog.finish(log);
        result.map(drop)
    }

    fn copy_as_log(
        &mut self,
        name: &str,
        reader: &mut dyn Read,
        text: Arc<Buffer>,
    ) -> Result<Arc<Buffer>> {
        self.copy(name, reader, &text)?;
        self.as_log(name, text)
    }

    /// Copies all of `reader` and closes `buffer`. What came before any damage is kept.
    fn copy(&mut self, name: &str, reader: &mut dyn Read, buffer: &Buffer) -> Result<()> {
        let mut chunk = vec![0; CHUNK];
        loop {
            let count = match reader.read(&mut chunk) {
                Ok(0) => break,
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => {
                    let outcome = format!("showing the first {} bytes", buffer.len());
                    self.report_damage(name, &error, &outcome);
                    break;
                }
            };
            self.allowance.spend_bytes(name, count as u64)?;
            if let Err(error) = buffer.append(&chunk[..count]) {
                bail!("{name}: {}; TMPDIR names another folder", reason(&error));
            }
            self.catalog.touch();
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

    /// Text as it is, or a copy in a log's form.
    fn as_log(&mut self, name: &str, mut text: Arc<Buffer>) -> Result<Arc<Buffer>> {
        if has_bare_carriage_returns(&text) {
            let copy = self.converted(name, &mut WithNewlines(text.reader()))?;
            text = copy;
        }
        let may_be_markup = text.read(0, form::HEAD).contains(&b'<');
        if may_be_markup {
            let head = text.read(0, junit::HEAD);
            if junit::is_junit(&head) {
                return self.convert_junit(name, &head, &text);
            }
        }
        if let Some(mut lines) = padded::unpadded(&text) {
            return self.converted(name, &mut lines);
        }
        Ok(text)
    }

    fn converted(&mut self, name: &str, lines: &mut dyn Read) -> Result<Arc<Buffer>> {
        let copy = Buffer::spool();
        self.copy(name, lines, &copy)?;
        Ok(copy.into())
    }

    fn convert_junit(&self, name: &str, head: &[u8], xml: &Buffer) -> Result<Arc<Buffer>> {
        let text = Buffer::spool();
        match junit::convert(head, xml.reader(), &text) {
            Err(error) => bail!("{name}: {}", reason(&error)),
            Ok(Some(damage)) => {
                let message =
                    format!("damaged JUnit XML ({damage}); showing the tests before that");
                self.catalog.unreadable(name, message);
            }
            Ok(None) => {}
        }
        text.close();
        Ok(text.into())
    }
}

/// Whether the lines of `text` end in carriage returns alone, going by its two ends.
fn has_bare_carriage_returns(text: &Buffer) -> bool {
    const SAMPLE: usize = 8192;
    if !encoding::is_cr_only(&text.read(0, SAMPLE)) {
        return false;
    }
    let tail = text.read(text.len().saturating_sub(SAMPLE as u64), SAMPLE);
    !tail.trim_ascii_end().contains(&b'\n')
}

/// Turns each carriage return into a newline.
struct WithNewlines<R>(R);

impl<R: Read> Read for WithNewlines<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(into)?;
        for byte in &mut into[..count] {
            if *byte == b'\r' {
                *byte = b'\n';
            }
        }
        Ok(count)
    }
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
            .file(Entry::new(0, "logs.zip".into()), archive)
            .unwrap();
        assert_eq!(catalog.read(Clone::clone).entries.len(), 1);
        assert_eq!(weak.strong_count(), 0);
    }
}
