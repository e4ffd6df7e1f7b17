//! The flow node in the hidden note of a `[Pipeline]` line.

use std::io::Read;

use base64::Engine;
use memchr::memmem;

use crate::line::envelope::jenkins::first_note;

/// Bytes before a note's gzip data: a length, and in a signed note a marker and a MAC before that.
const SIGNED_HEADER: usize = 40;
const UNSIGNED_HEADER: usize = 4;
/// The first byte of a signed note.
const SIGNED: u8 = 0xff;
const LONGEST_NOTE: u64 = 4096;

/// Codes of Java's serialisation format.
const END_OF_CLASS: &[u8] = b"\x78\x70";
const STRING: u8 = 0x74;
const BACK_REFERENCE: u8 = 0x71;
/// The bytes after a `BACK_REFERENCE` that say what it refers to.
const HANDLE_LENGTH: usize = 4;

/// A flow node: one `[Pipeline]` line.
pub struct Node {
    pub id: String,
    pub enclosing: Option<String>,
    /// The node that opened the block which this one opens or ends.
    pub start: Option<String>,
}

impl Node {
    /// The end of a block belongs with its start, and any other node with the block around it.
    pub fn parent(&self) -> Option<&str> {
        match &self.start {
            Some(start) if *start != self.id => Some(start),
            _ => self.enclosing.as_deref(),
        }
    }
}

/// The note of a `[Pipeline]` line is a serialised Java object, whose fields are the node's ids.
pub fn node_in_note(raw: &[u8]) -> Option<Node> {
    let object = unpack_note(first_note(raw)?)?;
    let class_start = memmem::find(&object, b"NewNodeConsoleNote")?;
    let class = &object[class_start..];
    let fields_start = memmem::rfind(class, END_OF_CLASS)? + END_OF_CLASS.len();
    let mut fields = &class[fields_start..];
    let enclosing = take_string(&mut fields, None);
    let id = take_string(&mut fields, enclosing.as_deref())?;
    let start = take_string(&mut fields, Some(&id));
    Some(Node {
        id,
        enclosing,
        start,
    })
}

fn unpack_note(note: &[u8]) -> Option<Vec<u8>> {
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(note)
        .ok()?;
    let header = if bytes.first() == Some(&SIGNED) {
        SIGNED_HEADER
    } else {
        UNSIGNED_HEADER
    };
    let decoder = flate2::read::GzDecoder::new(bytes.get(header..)?);
    let mut object = Vec::new();
    decoder.take(LONGEST_NOTE).read_to_end(&mut object).ok()?;
    Some(object)
}

/// Takes a string, a reference to the `previous` one, or a null off the front of `fields`.
fn take_string(fields: &mut &[u8], previous: Option<&str>) -> Option<String> {
    match *fields {
        [STRING, high, low, rest @ ..] => {
            let length = usize::from(u16::from_be_bytes([*high, *low]));
            *fields = rest.get(length..).unwrap_or_default();
            Some(String::from_utf8_lossy(rest.get(..length)?).into_owned())
        }
        [BACK_REFERENCE, handle_and_rest @ ..] => {
            *fields = handle_and_rest.get(HANDLE_LENGTH..).unwrap_or_default();
            previous.map(str::to_owned)
        }
        [_, rest @ ..] => {
            *fields = rest;
            None
        }
        [] => None,
    }
}
