//! What kind of file some bytes are, told from the first of them.

use std::io::{self, BufRead, Read};

use crate::text::encoding;

/// How many bytes are enough to tell.
pub const HEAD: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Zip,
    Tar,
    Utf16(&'static encoding_rs::Encoding),
    Text,
}

impl Form {
    pub fn of(head: &[u8]) -> Self {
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

/// A text may have the word in the same place, but it has no NUL before it.
fn is_tar(head: &[u8]) -> bool {
    const MAGIC_OFFSET: usize = 257;
    let Some((fields, rest)) = head.split_at_checked(MAGIC_OFFSET) else {
        return false;
    };
    rest.starts_with(b"ustar") && fields.contains(&0)
}

pub fn is_packed(head: &[u8]) -> bool {
    !matches!(Form::of(head), Form::Text | Form::Utf16(_))
}

fn is_plainly_text(head: &[u8]) -> bool {
    let is_utf8 = !head.is_empty() && str::from_utf8(head).is_ok();
    is_utf8 && !head.contains(&0) && Form::of(head) == Form::Text
}

/// A stream whose first bytes have been looked at. It still reads from its start.
pub struct Peeked<'a> {
    head: io::Cursor<Vec<u8>>,
    /// The error that came after `head`.
    fault: Option<io::Error>,
    rest: &'a mut dyn Read,
}

impl<'a> Peeked<'a> {
    /// A pipe that `may_be_live` is not waited on once its bytes are plainly text.
    pub fn new(reader: &'a mut dyn Read, may_be_live: bool) -> Self {
        let mut head = vec![0; HEAD];
        let mut filled = 0;
        let mut fault = None;
        while filled < HEAD {
            if may_be_live && is_plainly_text(&head[..filled]) {
                break;
            }
            match reader.read(&mut head[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    fault = Some(error);
                    break;
                }
            }
        }
        head.truncate(filled);
        Self {
            head: io::Cursor::new(head),
            fault,
            rest: reader,
        }
    }

    pub fn form(&self) -> Form {
        Form::of(self.head.get_ref())
    }
}

impl Read for Peeked<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if !self.head.fill_buf()?.is_empty() {
            return self.head.read(into);
        }
        match self.fault.take() {
            Some(error) => Err(error),
            None => self.rest.read(into),
        }
    }
}
