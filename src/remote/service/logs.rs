//! Loads a job's log from the server or the disk cache, and checks that the log is complete.

use std::cell::Cell;
use std::io::Read;
use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::job::{CiJob, ClosingLine};
use crate::buffer::{BLOCK, Buffer};
use crate::remote::http::{Download, Expected, FaultKind, Framing, HttpClient, LogCache, Result};

/// Enough of a log's end to find its closing line.
const LAST_BYTES: u64 = 4096;
/// A plugin or a terminal's reset may come after the closing line.
const LAST_LINES: usize = 3;

pub struct LogLoader {
    pub http: Rc<HttpClient>,
    cache: Option<LogCache>,
    pub budget: ByteBudget,
}

/// A job's log at `url`, with the loader that can fetch it.
#[derive(Clone, Copy)]
pub struct LogSource<'a> {
    pub logs: &'a LogLoader,
    pub job: &'a CiJob,
    pub url: &'a Url,
}

/// The limit on the total bytes of one input's logs. Clones share the count.
#[derive(Clone)]
pub struct ByteBudget {
    limit: u64,
    taken: Rc<Cell<u64>>,
}

impl ByteBudget {
    pub fn new(limit: u64) -> Self {
        let taken = Rc::default();
        Self { limit, taken }
    }
}

impl LogLoader {
    pub fn new(http: Rc<HttpClient>, budget: ByteBudget) -> Self {
        let cache = LogCache::new();
        Self {
            http,
            cache,
            budget,
        }
    }

    /// Loads the whole text at `url` into `buffer`. The bytes read before a fault are kept.
    pub fn load(&self, job: &CiJob, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.load_as(Expected::Log, job, url, buffer)
    }

    pub fn load_as(
        &self,
        expected: Expected,
        job: &CiJob,
        url: &Url,
        buffer: &mut Arc<Buffer>,
    ) -> Result<()> {
        let key = cache_key(job, url);
        if let Some(cache) = &self.cache
            && let Some(key) = &key
            && let Some(mut file) = cache.get(key)
        {
            let length = self.merge(&mut file, buffer)?;
            return truncate(buffer, length);
        }
        let mut download = Download::start(&self.http, url, expected)?;
        // Showing progress on every poll of a running job would flicker.
        let is_tail = job.is_running() && buffer.len() > 0;
        download.title = if is_tail {
            None
        } else {
            job.facts.name.clone()
        };
        let length = self.merge(&mut download, buffer)?;
        // An erased log comes back empty. Keep the text that was already read.
        if length == 0 {
            return Ok(());
        }
        if job.is_running() {
            return truncate(buffer, length);
        }

        let end = last_bytes(buffer, length);
        let completeness = completeness(&job.closing_line, download.framing(), &end);
        match completeness {
            Completeness::Truncated => {
                let message =
                    "the log is cut: it breaks off before its closing line; try again later";
                return Err(FaultKind::Truncated.because(message));
            }
            Completeness::Doubtful => {
                let message = "the log may be cut: it came without its length, and lacks the usual closing line";
                self.http.remark(&job.source, message);
            }
            Completeness::Complete | Completeness::Likely => truncate(buffer, length)?,
        }
        if let Some(cache) = &self.cache
            && let Some(key) = &key
            && completeness == Completeness::Complete
        {
            let _ = cache.put(key, buffer);
        }
        Ok(())
    }

    pub fn append(&self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        let ByteBudget { limit, taken } = &self.budget;
        taken.set(taken.get() + bytes.len() as u64);
        if taken.get() > *limit {
            return Err(FaultKind::Other.because(format!(
                "more than {limit} bytes of logs; --max-expanded raises the limit"
            )));
        }
        Ok(buffer.append(bytes)?)
    }

    /// Appends the new part of `whole`, and returns the length of `whole`. The buffer is replaced only if its text
    /// differs, which saves a second scan.
    fn merge(&self, whole: &mut dyn Read, buffer: &mut Arc<Buffer>) -> Result<u64> {
        let mut chunk = vec![0; BLOCK as usize];
        let mut offset = 0;
        loop {
            let count = whole.read(&mut chunk)?;
            if count == 0 {
                return Ok(offset);
            }
            let mut known = buffer.read(offset, count);
            if !chunk.starts_with(&known) {
                *buffer = copy_prefix(buffer, offset)?;
                known.clear();
            }
            self.append(buffer, &chunk[known.len()..count])?;
            offset += count as u64;
        }
    }
}

/// `None` for a log that may still change.
fn cache_key(job: &CiJob, url: &Url) -> Option<String> {
    if job.is_running() {
        return None;
    }
    let log_version = job.log_version.as_ref()?;
    Some(format!("{url} {log_version}"))
}

fn truncate(buffer: &mut Arc<Buffer>, length: u64) -> Result<()> {
    if length < buffer.len() {
        *buffer = copy_prefix(buffer, length)?;
    }
    Ok(())
}

fn copy_prefix(buffer: &Buffer, length: u64) -> Result<Arc<Buffer>> {
    let copy = Buffer::spool();
    for offset in (0..length).step_by(BLOCK as usize) {
        let count = (length - offset).min(BLOCK) as usize;
        copy.append(&buffer.read(offset, count))?;
    }
    Ok(copy.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Completeness {
    Complete,
    /// Not proven complete, so not cached, but not worth a warning.
    Likely,
    Doubtful,
    Truncated,
}

/// Judges a finished log by its last bytes, `end`. A reply that gives no length can break off without an error.
fn completeness(closing_line: &ClosingLine, framing: Framing, end: &[u8]) -> Completeness {
    let has = |words: &str| ends_with(end, words);
    match closing_line {
        ClosingLine::Always(words) if has(words) => Completeness::Complete,
        ClosingLine::Always(_) if framing == Framing::Length => Completeness::Likely,
        ClosingLine::Always(_) => Completeness::Truncated,
        ClosingLine::Usually(_) if framing != Framing::Unknown => Completeness::Complete,
        ClosingLine::Usually(choices) if choices.iter().any(|words| has(words)) => {
            Completeness::Likely
        }
        ClosingLine::Usually(_) => Completeness::Doubtful,
    }
}

/// Whether a log lacks a closing line that it must have. Its length is no proof: the server's own copy may be cut.
pub fn lacks_closing_line(job: &CiJob, log: &Buffer) -> bool {
    let end = last_bytes(log, log.len());
    matches!(&job.closing_line, ClosingLine::Always(words) if !end.is_empty() && !ends_with(&end, words))
}

/// The last bytes before offset `length`.
fn last_bytes(buffer: &Buffer, length: u64) -> Vec<u8> {
    let offset = length.saturating_sub(LAST_BYTES);
    buffer.read(offset, (length - offset) as usize)
}

fn ends_with(end: &[u8], words: &str) -> bool {
    let end = String::from_utf8_lossy(end);
    let mut last_lines = end.trim_end().lines().rev().take(LAST_LINES);
    last_lines.any(|line| line.contains(words))
}
