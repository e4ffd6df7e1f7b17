//! Loads a job's log from the server or the disk cache, and checks that the log is complete.

use std::cell::Cell;
use std::io::Read;
use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::job::Job;
use crate::buffer::{BLOCK, Buffer};
use crate::remote::http::Client;
use crate::remote::http::cache::Cache;
use crate::remote::http::download::Download;
use crate::remote::http::fault::{Kind, Result};

pub struct Logs {
    pub http: Rc<Client>,
    cache: Option<Cache>,
    allowance: Rc<Allowance>,
}

/// How many bytes all the logs of one input may come to.
pub struct Allowance {
    limit: u64,
    taken: Cell<u64>,
}

impl Allowance {
    pub fn new(limit: u64) -> Self {
        let taken = Cell::new(0);
        Self { limit, taken }
    }
}

type StartDownload = for<'a> fn(&'a Client, &Url) -> Result<Download<'a>>;

impl Logs {
    pub fn new(http: Rc<Client>, allowance: Rc<Allowance>) -> Self {
        let cache = Cache::new();
        Self {
            http,
            cache,
            allowance,
        }
    }

    /// Makes `buffer` the whole text at `url`, which belongs to `job`. What came before a fault is kept.
    pub fn load(&self, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.cached(job, url, buffer, |http, url| Download::start(http, url))
    }

    pub fn load_html(&self, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.cached(job, url, buffer, |http, url| {
            Download::of_anything(http, url)
        })
    }

    fn cached(
        &self,
        job: &Job,
        url: &Url,
        buffer: &mut Arc<Buffer>,
        start: StartDownload,
    ) -> Result<()> {
        let key = cache_key(job, url);
        if let Some(cache) = &self.cache
            && let Some(key) = &key
            && let Some(mut file) = cache.get(key)
        {
            let length = self.merge(&mut file, buffer)?;
            return shorten(buffer, length);
        }
        let mut download = start(&self.http, url)?;
        // A tail that announced every poll would flicker.
        let is_tail = job.is_running() && buffer.len() > 0;
        download.title = if is_tail {
            None
        } else {
            job.facts.name.clone()
        };
        let length = self.merge(&mut download, buffer)?;
        // An erased log is empty, and should not take with it what was seen of it.
        if length == 0 {
            return Ok(());
        }
        if job.is_running() {
            return shorten(buffer, length);
        }

        let end = last_bytes(buffer, length);
        let wholeness = job.ending.wholeness(download.framing(), &end);
        match wholeness {
            Wholeness::Cut => {
                let message =
                    "the log is cut: it breaks off before its closing line; try again later";
                return Err(Kind::Cut.because(message));
            }
            Wholeness::Doubtful => {
                let message = "the log may be cut: it came without its length, and lacks the usual closing line";
                self.http.remark(&job.source, message);
            }
            Wholeness::Whole | Wholeness::Likely => shorten(buffer, length)?,
        }
        if let Some(cache) = &self.cache
            && let Some(key) = &key
            && wholeness == Wholeness::Whole
        {
            let _ = cache.put(key, buffer);
        }
        Ok(())
    }

    pub fn append(&self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        let Allowance { limit, taken } = &*self.allowance;
        taken.set(taken.get() + bytes.len() as u64);
        if taken.get() > *limit {
            return Err(Kind::Other.because(format!(
                "more than {limit} bytes of logs; --max-expanded raises the limit"
            )));
        }
        Ok(buffer.append(bytes)?)
    }

    /// Appends what is new in `whole`, and returns its length. The buffer is replaced only if it differs, which spares
    /// a second scan.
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
                *buffer = start_of(buffer, offset)?;
                known.clear();
            }
            self.append(buffer, &chunk[known.len()..count])?;
            offset += count as u64;
        }
    }
}

/// `None` for a log that may yet change.
fn cache_key(job: &Job, url: &Url) -> Option<String> {
    if job.is_running() {
        return None;
    }
    let edition = job.edition.as_ref()?;
    Some(format!("{url} {edition}"))
}

fn shorten(buffer: &mut Arc<Buffer>, length: u64) -> Result<()> {
    if length < buffer.len() {
        *buffer = start_of(buffer, length)?;
    }
    Ok(())
}

fn start_of(buffer: &Buffer, length: u64) -> Result<Arc<Buffer>> {
    let copy = Buffer::spool();
    for offset in (0..length).step_by(BLOCK as usize) {
        let count = (length - offset).min(BLOCK) as usize;
        copy.append(&buffer.read(offset, count))?;
    }
    Ok(copy.into())
}

/// How many of a log's last bytes are enough to tell.
const LAST_BYTES: u64 = 4096;
/// A plugin or a terminal's reset may come after the closing line.
const LAST_LINES: usize = 3;

/// The words of the line that closes a job's log.
#[derive(Clone, PartialEq)]
pub enum Ending {
    /// The server itself writes them, whatever happens to the job.
    Certain(String),
    /// A worker writes one of these, unless it is lost.
    Usual(&'static [&'static str]),
}

/// How a reply marks the end of its body.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Length,
    /// A proxy may close these properly when its own connection breaks.
    Chunks,
    /// The connection closes, or the reply was compressed and its length is not passed on.
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wholeness {
    Whole,
    /// There is no proof, but nothing to warn of either.
    Likely,
    Doubtful,
    Cut,
}

/// The end of the log that is the first `length` bytes of `buffer`.
pub fn last_bytes(buffer: &Buffer, length: u64) -> Vec<u8> {
    let offset = length.saturating_sub(LAST_BYTES);
    buffer.read(offset, (length - offset) as usize)
}

fn ends_with(end: &[u8], words: &str) -> bool {
    let end = String::from_utf8_lossy(end);
    let mut last_lines = end.trim_end().lines().rev().take(LAST_LINES);
    last_lines.any(|line| line.contains(words))
}

impl Ending {
    /// Whether a log lacks a closing line that it must have. The server's own copy may, so its length proves nothing.
    pub fn is_missing_from(&self, log: &Buffer) -> bool {
        let end = last_bytes(log, log.len());
        matches!(self, Self::Certain(words) if !end.is_empty() && !ends_with(&end, words))
    }

    /// `end` is the log's last bytes.
    pub fn wholeness(&self, framing: Framing, end: &[u8]) -> Wholeness {
        let has = |words: &str| ends_with(end, words);
        match self {
            Self::Certain(words) if has(words) => Wholeness::Whole,
            Self::Certain(_) if framing == Framing::Length => Wholeness::Likely,
            Self::Certain(_) => Wholeness::Cut,
            Self::Usual(_) if framing != Framing::Unknown => Wholeness::Whole,
            Self::Usual(choices) if choices.iter().any(|words| has(words)) => Wholeness::Likely,
            Self::Usual(_) => Wholeness::Doubtful,
        }
    }
}
