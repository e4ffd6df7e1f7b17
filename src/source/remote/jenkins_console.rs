//! A Jenkins console beyond its plain text: its tail, and which branch printed what.

use std::io::{BufRead, BufReader};
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;
use url::Url;

use super::ci::Job;
use super::download::piece;
use super::fault::{Kind, Result};
use super::logs::Logs;
use crate::buffer::Buffer;
use crate::model::Owner;
use crate::provider::jenkins_nodes;

const LARGEST_PIECE: u64 = 16 << 20;

/// From this version on, the offset in a reply can lie beyond the reply's text.
const SKIPS_FROM: [u64; 2] = [2, 509];

/// Follows `progressiveText`, and falls back on the whole `consoleText` whenever that may have left something out.
pub struct Tail {
    /// In the server's own file, which has notes and other line ends than the reply.
    offset: u64,
    /// The buffer ends exactly at `offset`.
    in_step: bool,
    may_skip: bool,
}

impl Tail {
    pub fn new(version: Option<&str>) -> Self {
        let version = version.and_then(|text| {
            text.split('.')
                .take(2)
                .map(|part| part.parse().ok())
                .collect()
        });
        let may_skip = version.is_none_or(|version: Vec<u64>| version[..] >= SKIPS_FROM[..]);
        Self {
            offset: 0,
            in_step: true,
            may_skip,
        }
    }

    pub fn advance(
        &mut self,
        logs: &Logs,
        job: &Job,
        console: &Url,
        buffer: &mut Arc<Buffer>,
    ) -> Result<()> {
        let (text, end) = match self.next(logs, console) {
            Err(fault) if matches!(fault.kind, Kind::Missing | Kind::Strange) => (Vec::new(), None),
            next => next?,
        };
        if self.in_step && end == Some(self.offset) {
            return Ok(());
        }
        let length = end.and_then(|end| end.checked_sub(self.offset));
        // Jenkins stops a reply at about 10,000 lines.
        let is_short =
            bytecount::count(&text, b'\n') < 9000 && (text.len() as u64) < LARGEST_PIECE / 2;
        let is_whole =
            length.is_some_and(|length| length == text.len() as u64 || !self.may_skip && is_short);
        if self.in_step && is_whole {
            static NOTE: LazyLock<Regex> = LazyLock::new(|| {
                Regex::new(r"\x1b\[8mha:[A-Za-z0-9+/=]*\x1b\[0m").expect("tests cover the pattern")
            });
            logs.append(buffer, &NOTE.replace_all(&text, &b""[..]))?;
            self.offset = end.unwrap_or_default();
            return Ok(());
        }
        (self.offset, self.in_step) = (end.unwrap_or_default(), false);
        logs.load(job, console, buffer)?;
        // If nothing was printed meanwhile, the two ways of reading have met.
        let ends_a_line = buffer.read(buffer.len().saturating_sub(1), 1) == b"\n";
        self.in_step = end.is_some() && ends_a_line && self.next(logs, console)?.1 == end;
        Ok(())
    }

    /// The text from the offset on, with its own line ends, and the next offset.
    fn next(&self, logs: &Logs, console: &Url) -> Result<(Vec<u8>, Option<u64>)> {
        let url = sibling(
            console,
            &format!("logText/progressiveText?start={}", self.offset),
        );
        let (headers, body) = piece(logs.http, &url, LARGEST_PIECE)?;
        let end = headers
            .get("x-text-size")
            .and_then(|size| size.to_str().ok()?.parse().ok());
        let is_added = |at: usize| body[at..].starts_with(b"\r\n");
        Ok((
            (0..body.len())
                .filter(|&at| !is_added(at))
                .map(|at| body[at])
                .collect(),
            end,
        ))
    }
}

fn sibling(console: &Url, path: &str) -> Url {
    console.join(path).unwrap_or_else(|_| console.clone())
}

fn lines(buffer: &Buffer) -> impl Iterator<Item = Vec<u8>> {
    BufReader::new(buffer.reader())
        .split(b'\n')
        .map_while(std::io::Result::ok)
}

/// `None` if the build has no branches or the server cannot tell, which the branches' own notes then say.
pub fn owners(logs: &Logs, job: &Job, console: &Url, log: &Buffer) -> Option<Vec<Owner>> {
    let branch = memchr::memmem::Finder::new("[Pipeline] { (Branch: ");
    lines(log).find(|line| branch.find(line).is_some())?;
    let mut html = Buffer::spool().into();
    logs.load_html(
        job,
        &sibling(console, "logText/progressiveHtml?start=0"),
        &mut html,
    )
    .ok()?;
    // Lines are matched by number, so a reply that was cut, or is some other page, would mislead.
    let (own, told) = (lines(log).count(), lines(&html).count());
    (own..=own + 1).contains(&told).then(|| {
        jenkins_nodes::from_html(
            lines(&html).map(|line| String::from_utf8_lossy(&line).into_owned()),
        )
    })
}
