//! Detects a file's format from its first bytes, and converts unusual line ends to newlines.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use crate::buffer::{Buffer, LINE_CAP};
use crate::text::{encoding, padding};

/// How many bytes are needed to detect a format.
pub const HEAD: usize = 512;

const SAMPLE: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub enum FileFormat {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Zip,
    Tar,
    Utf16(&'static encoding_rs::Encoding),
    Text,
}

impl FileFormat {
    pub fn detect(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72, ..] => Self::Bzip2,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            _ if is_tar(head) => Self::Tar,
            _ => encoding::utf16(head).map_or(Self::Text, Self::Utf16),
        }
    }
}

/// A text file may have "ustar" at the same offset, but no NUL before it.
fn is_tar(head: &[u8]) -> bool {
    const MAGIC_OFFSET: usize = 257;
    let Some((fields, rest)) = head.split_at_checked(MAGIC_OFFSET) else {
        return false;
    };
    rest.starts_with(b"ustar") && fields.contains(&0)
}

pub fn is_packed(head: &[u8]) -> bool {
    !matches!(
        FileFormat::detect(head),
        FileFormat::Text | FileFormat::Utf16(_)
    )
}

fn is_plainly_text(head: &[u8]) -> bool {
    let is_utf8 = !head.is_empty() && str::from_utf8(head).is_ok();
    is_utf8 && !head.contains(&0) && FileFormat::detect(head) == FileFormat::Text
}

/// A stream whose first bytes were read to detect its format. Reading it still gives those bytes first.
pub struct PeekedReader<'a> {
    head: io::Cursor<Vec<u8>>,
    /// An error met while reading `head`. It is returned once `head` is consumed.
    read_error: Option<io::Error>,
    rest: &'a mut dyn Read,
}

impl<'a> PeekedReader<'a> {
    /// With `may_be_live`, stops as soon as the bytes are plainly text, so that a slow pipe does not block.
    pub fn new(reader: &'a mut dyn Read, may_be_live: bool) -> Self {
        let mut head = vec![0; HEAD];
        let mut filled = 0;
        let mut read_error = None;
        while filled < HEAD {
            if may_be_live && is_plainly_text(&head[..filled]) {
                break;
            }
            match reader.read(&mut head[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    read_error = Some(error);
                    break;
                }
            }
        }
        head.truncate(filled);
        Self {
            head: io::Cursor::new(head),
            read_error,
            rest: reader,
        }
    }

    pub fn format(&self) -> FileFormat {
        FileFormat::detect(self.head.get_ref())
    }
}

impl Read for PeekedReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if !self.head.fill_buf()?.is_empty() {
            return self.head.read(into);
        }
        match self.read_error.take() {
            Some(error) => Err(error),
            None => self.rest.read(into),
        }
    }
}

/// Whether the lines of `text` end in a bare carriage return, judging by its start and its end.
pub fn has_bare_carriage_returns(text: &Buffer) -> bool {
    if !encoding::is_cr_only(&text.read(0, SAMPLE)) {
        return false;
    }
    let tail = text.read(text.len().saturating_sub(SAMPLE as u64), SAMPLE);
    !tail.trim_ascii_end().contains(&b'\n')
}

/// Turns each carriage return into a newline.
pub struct WithNewlines<R>(pub R);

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

/// Reads a log that has no newlines, because its lines are padded to a terminal's width. `None` for any other log.
pub fn unpadded(text: &Buffer) -> Option<impl Read> {
    let sample = text.read(0, SAMPLE);
    if sample.trim_ascii_end().contains(&b'\n') {
        return None;
    }
    Some(Unpadded {
        width: padding::width_shown_by(&sample)?,
        reader: text.reader(),
        unfinished: Vec::new(),
        ready: VecDeque::new(),
    })
}

/// Replaces each run of padding with a newline.
struct Unpadded<R> {
    reader: R,
    width: usize,
    /// The start of a line whose end has not been read yet.
    unfinished: Vec<u8>,
    ready: VecDeque<u8>,
}

impl<R: Read> Unpadded<R> {
    /// Returns whether there was more to read.
    fn convert_more(&mut self) -> io::Result<bool> {
        let mut bytes = std::mem::take(&mut self.unfinished);
        let mut more = self.reader.by_ref().take(LINE_CAP as u64);
        let has_more = more.read_to_end(&mut bytes)? > 0;
        let mut rows = Vec::new();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let rest = padding::push_rows(line, self.width, &mut rows);
            if has_more && !rest.ends_with(b"\n") && rest.len() < LINE_CAP {
                self.unfinished = rest.to_vec();
            } else {
                rows.extend_from_slice(rest);
            }
        }
        self.ready = rows.into();
        Ok(has_more)
    }
}

impl<R: Read> Read for Unpadded<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() && self.convert_more()? {}
        self.ready.read(into)
    }
}
