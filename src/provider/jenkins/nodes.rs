//! Finds which parallel branch printed each line of a Pipeline's log, from `log-index` or from the HTML console.

use std::collections::HashMap;
use std::io::Read;

use base64::Engine;
use memchr::memmem;

use super::branches::branch_name;
use crate::line::Envelope;
use crate::model::BranchStart;
use crate::provider::steps::tidy_name;
use crate::text::pattern;

pub const NOTE_START: &str = "\x1b[8mha:";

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
struct FlowNode {
    id: String,
    enclosing: Option<String>,
    /// The first node of the block that this node opens or ends.
    start: Option<String>,
}

impl FlowNode {
    /// The end of a block belongs with its start, and any other node with the block around it.
    fn parent(&self) -> Option<&str> {
        match &self.start {
            Some(start) if *start != self.id => Some(start),
            _ => self.enclosing.as_deref(),
        }
    }
}

/// The flow nodes seen so far, each with the branch that it is in.
#[derive(Default)]
struct FlowGraph {
    branches: HashMap<String, Option<String>>,
    branch_starts: Vec<BranchStart>,
}

impl FlowGraph {
    /// Adds a node, and returns the branch that it is in.
    fn add(&mut self, node: FlowNode, label: Option<&str>) -> Option<String> {
        let branch = match label.and_then(branch_name) {
            Some(name) => Some(tidy_name(name)),
            None => node.parent().and_then(|parent| self.branch_of(parent)),
        };
        self.branches.insert(node.id, branch.clone());
        branch
    }

    fn branch_of(&self, id: &str) -> Option<String> {
        self.branches.get(id)?.clone()
    }

    fn set_branch(&mut self, line: u64, branch: Option<String>) {
        let latest = self.branch_starts.last();
        let current = latest.and_then(|start| start.branch.as_ref());
        if current != branch.as_ref() {
            self.branch_starts.push(BranchStart { line, branch });
        }
    }
}

/// A line of `log-index`: the node that printed the log from this offset on, if any did.
struct IndexEntry<'a> {
    offset: u64,
    node: Option<&'a str>,
}

fn index_entry(line: &str) -> Option<IndexEntry<'_>> {
    let mut words = line.split(' ');
    let offset = words.next()?.parse().ok()?;
    let node = words.next();
    Some(IndexEntry { offset, node })
}

/// Finds where each branch's lines start in a build folder, from the raw lines of `log` and the text of `log-index`.
pub fn from_disk(lines: impl Iterator<Item = Vec<u8>>, index: &str) -> Vec<BranchStart> {
    let mut entries = index.lines().filter_map(index_entry).peekable();
    let mut flow = FlowGraph::default();
    let mut printing_node = None;
    let mut text = String::new();
    let mut offset = 0;
    for (number, raw) in (1..).zip(lines) {
        while let Some(entry) = entries.next_if(|entry| entry.offset <= offset) {
            printing_node = entry.node;
        }
        let branch = if let Some(node) = node_in_note(&raw) {
            Envelope::default().text(&raw, &mut text);
            flow.add(node, block_label(&text))
        } else {
            printing_node.and_then(|id| flow.branch_of(id))
        };
        flow.set_branch(number, branch);
        offset += raw.len() as u64 + 1;
    }
    flow.branch_starts
}

/// The label in `[Pipeline] { (LABEL)`.
fn block_label(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("{ (")?;
    rest.trim_end().strip_suffix(')')
}

/// Finds where each branch's lines start in `logText/progressiveHtml`, whose lines match the console's one for one.
pub fn from_html(lines: impl Iterator<Item = String>) -> Vec<BranchStart> {
    let node_tag = pattern!(r#"<span [^>]*class="pipeline-new-node"[^>]*>"#);
    let output_tag = pattern!(r#"<span class="pipeline-node-([^"]+)">"#);
    let mut flow = FlowGraph::default();
    let mut branch = None;
    for (number, line) in (1..).zip(lines) {
        // A span's end comes after the newline of its last line.
        if line.starts_with("</span>") {
            branch = None;
        }
        if let Some(tag) = node_tag.find(&line) {
            let tag = tag.as_str();
            let node = FlowNode {
                id: attribute(tag, "nodeId").unwrap_or_default(),
                enclosing: attribute(tag, "enclosingId"),
                start: attribute(tag, "startId"),
            };
            branch = flow.add(node, attribute(tag, "label").as_deref());
        } else if let Some(captures) = output_tag.captures(&line) {
            branch = flow.branch_of(&captures[1]);
        }
        flow.set_branch(number, branch.clone());
    }
    flow.branch_starts
}

fn attribute(tag: &str, name: &str) -> Option<String> {
    let (_, rest) = tag.split_once(&format!(" {name}=\""))?;
    let value = rest.split('"').next()?;
    Some(html_escape::decode_html_entities(value).into_owned())
}

/// The note of a `[Pipeline]` line is a serialised Java object, whose fields are the node's ids.
fn node_in_note(raw: &[u8]) -> Option<FlowNode> {
    let object = unpack_note(first_note(raw)?)?;
    let class_start = memmem::find(&object, b"NewNodeConsoleNote")?;
    let class = &object[class_start..];
    let fields_start = memmem::rfind(class, END_OF_CLASS)? + END_OF_CLASS.len();
    let mut fields = &class[fields_start..];
    let enclosing = take_string(&mut fields, None);
    let id = take_string(&mut fields, enclosing.as_deref())?;
    let start = take_string(&mut fields, Some(&id));
    Some(FlowNode {
        id,
        enclosing,
        start,
    })
}

/// The base64 text of the line's first note.
fn first_note(raw: &[u8]) -> Option<&[u8]> {
    let start = memmem::find(raw, NOTE_START.as_bytes())?;
    let rest = &raw[start + NOTE_START.len()..];
    let end = memchr::memchr(b'\x1b', rest)?;
    Some(&rest[..end])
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
