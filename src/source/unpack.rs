//! Bytes to logs: compression, archives and encodings, all told by content. No member is written out by its name.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::files::reason;
use super::{Catalog, Entry};
use crate::buffer::Buffer;
use crate::model::RunFacts;
use crate::provider::jenkins_nodes;
use crate::provider::layout::{self, Place};
use crate::text::encoding;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Bytes that one input may expand to.
    pub expanded: u64,
    pub members: usize,
    /// Layers of compression and archive.
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            expanded: 16 << 30,
            members: 50_000,
            nesting: 6,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Zip,
    Tar,
    Utf16(&'static encoding_rs::Encoding),
    Text,
}

fn form(head: &[u8]) -> Form {
    match head {
        [0x1f, 0x8b, ..] => Form::Gzip,
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Form::Zstd,
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Form::Xz,
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72, ..] => Form::Bzip2,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Form::Zip,
        _ if head.get(257..262) == Some(b"ustar") && head[..257].contains(&0) => Form::Tar,
        _ => encoding::utf16(head).map_or(Form::Text, Form::Utf16),
    }
}

pub fn is_packed(head: &[u8]) -> bool {
    !matches!(form(head), Form::Text | Form::Utf16(_))
}

/// Reads one input.
pub struct Unpacker<'a> {
    catalog: &'a Catalog,
    limits: Limits,
    expanded: u64,
    count: usize,
    members: Vec<(String, Arc<Buffer>)>,
    /// The input's own entry. If the input is one log, that is listed at once and fills as it is read.
    own: Option<Entry>,
    in_archive: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(catalog: &'a Catalog, limits: Limits) -> Self {
        Self {
            catalog,
            limits,
            expanded: 0,
            count: 0,
            members: Vec::new(),
            own: None,
            in_archive: false,
        }
    }

    pub fn file(&mut self, entry: Entry, buffer: Arc<Buffer>) -> Result<()> {
        self.own = Some(entry.clone());
        self.stored(&entry.source, buffer, 0)?;
        self.finish(&entry)
    }

    pub fn stream(&mut self, entry: Entry, reader: &mut dyn Read) -> Result<()> {
        self.own = Some(entry.clone());
        self.read(&entry.source, reader, 0)?;
        self.finish(&entry)
    }

    fn finish(&mut self, entry: &Entry) -> Result<()> {
        if self.own.take().is_some() {
            self.place(entry)
        } else {
            Ok(())
        }
    }

    /// Adds a file of a folder. `place` must follow.
    pub fn member(&mut self, name: String, buffer: Arc<Buffer>) -> Result<()> {
        self.count(&name, 1)?;
        if layout::has_other_extension(&name) {
            self.members.push((name, buffer));
            return Ok(());
        }
        self.stored(&name, buffer, 0)
    }

    fn count(&mut self, name: &str, members: usize) -> Result<()> {
        self.count += members;
        if self.count > self.limits.members {
            bail!(
                "{name}: more than {} files; --max-members raises the limit",
                self.limits.members
            );
        }
        Ok(())
    }

    fn check_size(&self, name: &str, more: u64) -> Result<()> {
        if self.expanded.saturating_add(more) > self.limits.expanded {
            bail!(
                "{name}: expands to more than {} bytes; --max-expanded raises the limit",
                self.limits.expanded
            );
        }
        Ok(())
    }

    fn stored(&mut self, name: &str, buffer: Arc<Buffer>, depth: usize) -> Result<()> {
        match form(&buffer.read(0, 512)) {
            Form::Zip => self.zip(name, &buffer, depth),
            Form::Text => {
                let buffer = self.with_newlines(name, buffer)?;
                if self.own.is_some()
                    && !self.in_archive
                    && encoding::is_binary(&buffer.read(0, layout::PEEK))
                {
                    self.catalog
                        .problem(name, "this looks like binary data, not a log", false);
                }
                match self.own.take_if(|_| !self.in_archive) {
                    Some(entry) => drop(self.catalog.add(Entry { buffer, ..entry })),
                    None => self.members.push((name.into(), buffer)),
                }
                Ok(())
            }
            _ => self.read(name, &mut buffer.reader(), depth),
        }
    }

    fn read(&mut self, name: &str, reader: &mut dyn Read, depth: usize) -> Result<()> {
        if depth > self.limits.nesting {
            bail!(
                "{name}: more than {} layers of archive and compression; --max-nesting raises the limit",
                self.limits.nesting
            );
        }
        let (head, fault) = peek(reader, depth == 0);
        let mut reader = io::Cursor::new(&head).chain(Faulty { fault, reader });
        match form(&head) {
            Form::Gzip => self.read(
                name,
                &mut flate2::read::MultiGzDecoder::new(reader),
                depth + 1,
            ),
            Form::Zstd => self.read(name, &mut zstd::Decoder::new(reader)?, depth + 1),
            Form::Xz => self.read(
                name,
                &mut liblzma::read::XzDecoder::new_multi_decoder(reader),
                depth + 1,
            ),
            Form::Bzip2 => self.read(
                name,
                &mut bzip2::read::MultiBzDecoder::new(reader),
                depth + 1,
            ),
            Form::Tar => self.tar(name, &mut reader, depth),
            Form::Zip => {
                let buffer = Buffer::spool();
                self.pump(name, &mut reader, &buffer)?;
                self.zip(name, &buffer, depth)
            }
            Form::Utf16(encoding) => {
                let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
                self.text(
                    name,
                    &mut builder
                        .encoding(Some(encoding))
                        .strip_bom(true)
                        .build(reader),
                )
            }
            Form::Text => self.text(name, &mut reader),
        }
    }

    fn text(&mut self, name: &str, reader: &mut dyn Read) -> Result<()> {
        let own = self.own.take_if(|_| !self.in_archive);
        let buffer = own
            .as_ref()
            .map_or_else(|| Buffer::spool().into(), |entry| entry.buffer.clone());
        let log = own.map(|entry| self.catalog.add(entry));
        let result = self
            .pump(name, reader, &buffer)
            .and_then(|()| self.with_newlines(name, buffer));
        if let Some(log) = log {
            if let Ok(buffer) = &result {
                self.catalog
                    .update(log, |entry| entry.buffer = buffer.clone());
            }
            self.catalog.finish(log);
            return result.map(drop);
        }
        self.members.push((name.into(), result?));
        Ok(())
    }

    /// Copies all of `reader` and closes `buffer`. What came before any damage is kept.
    fn pump(&mut self, name: &str, reader: &mut dyn Read, buffer: &Buffer) -> Result<()> {
        let mut chunk = vec![0; 128 * 1024];
        loop {
            match reader.read(&mut chunk) {
                Ok(0) => break,
                Ok(count) => {
                    self.check_size(name, count as u64)?;
                    self.expanded += count as u64;
                    if let Err(error) = buffer.append(&chunk[..count]) {
                        bail!("{name}: {}; TMPDIR names another folder", reason(&error));
                    }
                    self.catalog.touch();
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.damaged(
                        name,
                        &error,
                        &format!("showing the first {} bytes", buffer.len()),
                    );
                    break;
                }
            }
        }
        buffer.close();
        Ok(())
    }

    fn damaged(&self, name: &str, error: &io::Error, outcome: &str) {
        let what = if error.kind() == io::ErrorKind::UnexpectedEof {
            "cut short"
        } else {
            "damaged"
        };
        self.catalog
            .problem(name, format!("{what} ({}); {outcome}", reason(error)), true);
    }

    /// A copy with newlines, if the lines of `buffer` end in bare carriage returns.
    fn with_newlines(&mut self, name: &str, buffer: Arc<Buffer>) -> Result<Arc<Buffer>> {
        const SAMPLE: usize = 8192;
        let tail = || buffer.read(buffer.len().saturating_sub(SAMPLE as u64), SAMPLE);
        if !encoding::is_cr_only(&buffer.read(0, SAMPLE))
            || tail().trim_ascii_end().contains(&b'\n')
        {
            return Ok(buffer);
        }
        let copy = Buffer::spool();
        self.pump(name, &mut Newlines(buffer.reader()), &copy)?;
        Ok(copy.into())
    }

    fn zip(&mut self, name: &str, buffer: &Buffer, depth: usize) -> Result<()> {
        self.in_archive = true;
        let Ok(mut archive) = zip::ZipArchive::new(io::BufReader::new(buffer.reader())) else {
            // The directory is at the end, so a download that was cut short has only the members' own headers.
            self.catalog.problem(
                name,
                "damaged or cut short: the archive's directory is missing",
                true,
            );
            let mut reader = buffer.reader();
            while let Ok(Some(mut file)) = zip::read::read_zipfile_from_stream(&mut reader) {
                self.count(name, 1)?;
                self.read(&member_name(name, file.name_raw()), &mut file, depth + 1)?;
            }
            return Ok(());
        };
        self.count(name, archive.len())?;
        self.check_size(
            name,
            archive
                .decompressed_size()
                .map_or(0, |size| size.try_into().unwrap_or(u64::MAX)),
        )?;
        for at in 0..archive.len() {
            let member = archive.by_index_raw(at).map_or_else(
                |_| format!("{name}/member {}", at + 1),
                |file| member_name(name, file.name_raw()),
            );
            match archive.by_index(at) {
                Ok(file) if file.is_dir() || member.contains("/__MACOSX/") => {}
                Ok(mut file) => self.read(&member, &mut file, depth + 1)?,
                Err(error) => {
                    self.catalog
                        .problem(&member, format!("damaged archive member ({error})"), true)
                }
            }
        }
        Ok(())
    }

    fn tar(&mut self, name: &str, reader: &mut dyn Read, depth: usize) -> Result<()> {
        self.in_archive = true;
        for entry in tar::Archive::new(reader).entries()? {
            self.count(name, 1)?;
            match entry {
                Ok(mut entry) if entry.header().entry_type().is_file() => {
                    let member = member_name(name, &entry.path_bytes());
                    self.check_size(&member, entry.size())?;
                    self.read(&member, &mut entry, depth + 1)?;
                }
                Ok(_) => {}
                Err(error) => {
                    self.damaged(name, &error, "showing the members before the damage");
                    break;
                }
            }
        }
        Ok(())
    }

    /// Lists the members read so far as the logs of `input`.
    pub fn place(&mut self, input: &Entry) -> Result<()> {
        let mut members = std::mem::take(&mut self.members);
        members.sort_by_cached_key(|(name, _)| natural_order(name));
        let heads: Vec<_> = members
            .iter()
            .map(|(_, buffer)| buffer.read(0, layout::PEEK))
            .collect();
        let places = layout::place(
            &members
                .iter()
                .zip(&heads)
                .map(|((path, _), head)| layout::Member { path, head })
                .collect::<Vec<_>>(),
        );

        let mut entries = Vec::new();
        for (at, ((source, buffer), place)) in members.iter().zip(&places).enumerate() {
            let (run, mut job) = match place {
                Place::Log(run, job) | Place::Stub(run, job) => (run.clone(), job.clone()),
                Place::Skipped(why) => {
                    self.catalog.problem(source, why, false);
                    continue;
                }
                Place::IndexOf(_) | Place::Redundant => continue,
            };
            if let Some(index) = places.iter().position(|place| *place == Place::IndexOf(at)) {
                let lines = io::BufReader::new(buffer.reader())
                    .split(b'\n')
                    .map_while(Result::ok);
                job.owners = jenkins_nodes::from_disk(
                    lines,
                    &String::from_utf8_lossy(&members[index].1.read(0, 64 << 20)),
                );
            }
            let name = input
                .source
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .to_owned();
            let run = Some(if run.key.is_empty() {
                RunFacts {
                    key: input.source.clone(),
                    name,
                    ..run
                }
            } else {
                run
            });
            let stub = matches!(place, Place::Stub(..));
            entries.push(Entry {
                buffer: buffer.clone(),
                run,
                job,
                stub,
                ..Entry::new(input.order, source.clone())
            });
        }
        if entries.is_empty() {
            let damage = self.catalog.change(|contents| {
                contents
                    .problems
                    .iter()
                    .rfind(|problem| problem.unreadable)
                    .cloned()
            });
            bail!(
                "{}: holds no log{}",
                input.source,
                damage
                    .map(|problem| format!(": {}", problem.message))
                    .unwrap_or_default()
            );
        }
        self.catalog
            .change(|contents| contents.entries.extend(entries.into_iter().map(Arc::new)));
        Ok(())
    }
}

/// A key by which `2_b` comes before `10_a`.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        (
            if run[0].is_ascii_digit() {
                run.len()
            } else {
                usize::MAX
            },
            run.to_vec(),
        )
    })
    .collect()
}

fn member_name(archive: &str, raw: &[u8]) -> String {
    let name = encoding::decode(raw).replace('\\', "/");
    format!(
        "{archive}/{}",
        name.trim_start_matches("./").trim_start_matches('/')
    )
}

/// The first bytes, and the error that ended them. A live pipe is not waited on once its bytes are plainly text.
fn peek(reader: &mut dyn Read, may_be_live: bool) -> (Vec<u8>, Option<io::Error>) {
    let (mut head, mut filled, mut fault) = (vec![0; 512], 0, None);
    let is_text = |bytes: &[u8]| {
        !bytes.is_empty()
            && !bytes.contains(&0)
            && str::from_utf8(bytes).is_ok()
            && form(bytes) == Form::Text
    };
    while filled < head.len() && fault.is_none() && !(may_be_live && is_text(&head[..filled])) {
        match reader.read(&mut head[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) => {
                fault = Some(error).filter(|error| error.kind() != io::ErrorKind::Interrupted)
            }
        }
    }
    head.truncate(filled);
    (head, fault)
}

/// Gives again the error that peeking met.
struct Faulty<'a> {
    fault: Option<io::Error>,
    reader: &'a mut dyn Read,
}

impl Read for Faulty<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.fault
            .take()
            .map_or_else(|| self.reader.read(into), Err)
    }
}

struct Newlines<R>(R);

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(into)?;
        into[..count]
            .iter_mut()
            .filter(|byte| **byte == b'\r')
            .for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}
