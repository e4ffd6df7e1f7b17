//! Which parallel branch printed which lines of a Pipeline's log, from the two places where Jenkins says so.

use std::collections::HashMap;
use std::io::Read;

use base64::Engine;

use super::{Envelope, pattern};
use crate::model::Owner;

/// The flow nodes seen so far, each with the branch that it is in.
#[derive(Default)]
struct Nodes {
    branches: HashMap<String, Option<String>>,
    owners: Vec<Owner>,
}

impl Nodes {
    fn add(&mut self, id: &str, enclosing: Option<&str>, label: Option<&str>) -> Option<String> {
        let own = label
            .and_then(|label| label.strip_prefix("Branch: "))
            .map(super::steps::tidy_name);
        let branch = own.or_else(|| self.branch_of(enclosing?));
        self.branches.insert(id.to_owned(), branch.clone());
        branch
    }

    fn branch_of(&self, id: &str) -> Option<String> {
        self.branches.get(id)?.clone()
    }

    fn own(&mut self, line: u64, branch: Option<String>) {
        if self.owners.last().and_then(|last| last.branch.as_ref()) != branch.as_ref() {
            self.owners.push(Owner { line, branch });
        }
    }
}

/// From a build folder: the raw lines of `log`, and the text of `log-index`.
pub fn from_disk(lines: impl Iterator<Item = Vec<u8>>, index: &str) -> Vec<Owner> {
    let entry = |line: &str| {
        let mut words = line.split(' ');
        Some((
            words.next()?.parse::<u64>().ok()?,
            words.next().map(str::to_owned),
        ))
    };
    let mut entries = index.lines().filter_map(entry).peekable();
    let (mut nodes, mut printer, mut text) = (Nodes::default(), None, String::new());
    let mut offset = 0;
    for (number, raw) in (1..).zip(lines) {
        while let Some((_, node)) = entries.next_if(|(start, _)| *start <= offset) {
            printer = node;
        }
        let branch = if let Some([enclosing, Some(id), start]) = node_note(&raw) {
            Envelope::default().text(&raw, &mut text);
            let label = text
                .split_once("{ (")
                .and_then(|(_, rest)| rest.trim_end().strip_suffix(')'));
            // The end of a block belongs with its start.
            nodes.add(
                &id,
                start.filter(|start| *start != id).or(enclosing).as_deref(),
                label,
            )
        } else {
            printer.as_deref().and_then(|id| nodes.branch_of(id))
        };
        nodes.own(number, branch);
        offset += raw.len() as u64 + 1;
    }
    nodes.owners
}

/// The enclosing, own and start ids in the note of a `[Pipeline]` line, which is a serialised Java object.
fn node_note(raw: &[u8]) -> Option<[Option<String>; 3]> {
    let note = &raw[memchr::memmem::find(raw, b"\x1b[8mha:")? + 7..];
    let signed = base64::engine::general_purpose::STANDARD
        .decode(&note[..memchr::memchr(0x1b, note)?])
        .ok()?;
    let packed = signed.get(if *signed.first()? == 0xff { 40 } else { 4 }..)?;
    let mut object = Vec::new();
    flate2::read::GzDecoder::new(packed)
        .take(4096)
        .read_to_end(&mut object)
        .ok()?;
    let fields = &object[memchr::memmem::find(&object, b"NewNodeConsoleNote")?..];
    let mut rest = &fields[memchr::memmem::rfind(fields, b"\x78\x70")? + 2..];
    let mut previous = None;
    Some([(); 3].map(|()| {
        let (value, length) = match *rest {
            [0x74, high, low, ref tail @ ..] => {
                let length = usize::from(u16::from_be_bytes([high, low]));
                (
                    tail.get(..length)
                        .map(|id| String::from_utf8_lossy(id).into_owned()),
                    3 + length,
                )
            }
            [0x71, ..] => (previous.clone(), 5),
            _ => (None, 1),
        };
        rest = rest.get(length..).unwrap_or_default();
        previous.clone_from(&value);
        value
    }))
}

/// From the lines of `logText/progressiveHtml`, which are those of the console.
pub fn from_html(lines: impl Iterator<Item = String>) -> Vec<Owner> {
    let (mut nodes, mut printer) = (Nodes::default(), None);
    for (number, line) in (1..).zip(lines) {
        // A span's end comes after the newline of its last line.
        if line.starts_with("</span>") {
            printer = None;
        }
        if let Some(tag) = pattern!(r#"<span [^>]*class="pipeline-new-node"[^>]*>"#).find(&line) {
            let attribute = |name: &str| {
                Some(unescape(
                    tag.as_str()
                        .split_once(&format!(" {name}=\""))?
                        .1
                        .split('"')
                        .next()?,
                ))
            };
            let id = attribute("nodeId").unwrap_or_default();
            let parent = attribute("startId")
                .filter(|start| *start != id)
                .or_else(|| attribute("enclosingId"));
            printer = nodes.add(&id, parent.as_deref(), attribute("label").as_deref());
        } else if let Some(found) =
            pattern!(r#"<span class="pipeline-node-([^"]+)">"#).captures(&line)
        {
            printer = nodes.branch_of(&found[1]);
        }
        nodes.own(number, printer.clone());
    }
    nodes.owners
}

fn unescape(html: &str) -> String {
    let entities = [
        ("&#039;", "'"),
        ("&#39;", "'"),
        ("&quot;", "\""),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
    ];
    entities
        .iter()
        .fold(html.to_owned(), |text, (entity, character)| {
            text.replace(entity, character)
        })
}
