//! Follows a running build's console, and finds which parallel branch printed each line.

use std::io::{BufRead, BufReader};
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;
use url::Url;

use crate::buffer::Buffer;
use crate::model::BranchStart;
use crate::provider::jenkins_nodes;
use crate::remote::http::{Expected, FaultKind, Result, fetch_small, header};
use crate::remote::service::LogSource;

const LARGEST_CHUNK: u64 = 16 << 20;
/// Jenkins cuts a reply at about 10,000 lines, so a reply with fewer than this is complete.
const SURELY_UNCUT_LINES: usize = 9000;

/// Console notes: the hidden markup that Jenkins keeps in a console's text.
static NOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[8mha:[A-Za-z0-9+/=]*\x1b\[0m").expect("tests cover the pattern")
});

/// From this version on, the offset in a reply can lie beyond the reply's text.
const FIRST_SKIPPING_VERSION: [u64; 2] = [2, 509];

/// Follows `progressiveText`, and falls back on the whole `consoleText` whenever that may have left something out.
pub struct ConsoleTail {
    /// The offset in the server's own file, which differs from the reply in its notes and line endings.
    offset: u64,
    /// The buffer ends exactly at `offset`.
    is_in_sync: bool,
    may_skip: bool,
}

/// A reply of `progressiveText`.
#[derive(Default)]
struct ProgressiveText {
    /// The text, with its original line endings.
    text: Vec<u8>,
    /// The offset to ask from next.
    end: Option<u64>,
}

impl ConsoleTail {
    pub fn new(version: Option<&str>) -> Self {
        let version = version.and_then(major_and_minor);
        let may_skip = version.is_none_or(|version| version[..] >= FIRST_SKIPPING_VERSION[..]);
        Self {
            offset: 0,
            is_in_sync: true,
            may_skip,
        }
    }

    pub fn advance(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        let progress = match self.progress(source) {
            Err(fault) if matches!(fault.kind, FaultKind::NotFound | FaultKind::Unexpected) => {
                ProgressiveText::default()
            }
            progress => progress?,
        };
        let end = progress.end;
        if self.is_in_sync && end == Some(self.offset) {
            return Ok(());
        }
        if self.is_in_sync && self.is_whole(&progress) {
            let text = NOTE.replace_all(&progress.text, b"".as_slice());
            source.logs.append(buffer, &text)?;
            self.offset = end.unwrap_or_default();
            return Ok(());
        }
        self.offset = end.unwrap_or_default();
        self.is_in_sync = false;
        source.logs.load(source.job, source.url, buffer)?;
        let ends_a_line = buffer.read(buffer.len().saturating_sub(1), 1) == b"\n";
        if end.is_some() && ends_a_line {
            // If nothing was printed meanwhile, the buffer ends at the offset again.
            self.is_in_sync = self.progress(source)?.end == end;
        }
        Ok(())
    }

    /// Whether the text is all that lies between the two offsets.
    fn is_whole(&self, progress: &ProgressiveText) -> bool {
        let Some(distance) = progress.end.and_then(|end| end.checked_sub(self.offset)) else {
            return false;
        };
        let length = progress.text.len() as u64;
        let lines = bytecount::count(&progress.text, b'\n');
        let is_short = lines < SURELY_UNCUT_LINES && length < LARGEST_CHUNK / 2;
        distance == length || (is_short && !self.may_skip)
    }

    fn progress(&self, source: LogSource) -> Result<ProgressiveText> {
        let path = format!("logText/progressiveText?start={}", self.offset);
        let reply = fetch_small(
            &source.logs.http,
            &sibling(source.url, &path),
            LARGEST_CHUNK,
        )?;
        let size = header(&reply.headers, "x-text-size");
        Ok(ProgressiveText {
            text: without_added_returns(&reply.bytes),
            end: size.and_then(|size| size.parse().ok()),
        })
    }
}

fn major_and_minor(version: &str) -> Option<Vec<u64>> {
    let parts = version.split('.').take(2);
    parts.map(|part| part.parse().ok()).collect()
}

/// Jenkins sends each line feed as CR LF.
fn without_added_returns(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    for (position, &byte) in bytes.iter().enumerate() {
        if !bytes[position..].starts_with(b"\r\n") {
            text.push(byte);
        }
    }
    text
}

fn sibling(console: &Url, path: &str) -> Url {
    console.join(path).unwrap_or_else(|_| console.clone())
}

fn lines(buffer: &Buffer) -> impl Iterator<Item = Vec<u8>> {
    BufReader::new(buffer.reader())
        .split(b'\n')
        .map_while(std::io::Result::ok)
}

/// `None` if the build has no parallel branches, or the server cannot tell which printed what.
pub fn branch_starts(source: LogSource, log: &Buffer) -> Option<Vec<BranchStart>> {
    let branch = memchr::memmem::Finder::new("[Pipeline] { (Branch: ");
    if !lines(log).any(|line| branch.find(&line).is_some()) {
        return None;
    }
    let LogSource { logs, job, url } = source;
    let url = sibling(url, "logText/progressiveHtml?start=0");
    let mut html = Buffer::spool().into();
    logs.load_as(Expected::Html, job, &url, &mut html).ok()?;
    // Lines are matched by number, so a truncated reply or another page would give wrong branches.
    let log_length = lines(log).count();
    let html_length = lines(&html).count();
    if !(log_length..=log_length + 1).contains(&html_length) {
        return None;
    }
    let html_lines = lines(&html).map(|line| String::from_utf8_lossy(&line).into_owned());
    Some(jenkins_nodes::from_html(html_lines))
}
