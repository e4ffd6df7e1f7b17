//! A job's log, from the server or the cache, into a buffer.

use std::cell::Cell;
use std::io::Read;
use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::cache::Cache;
use super::download::Download;
use super::ending::{Wholeness, last_bytes};
use super::fault::{Kind, Result};
use super::http::Client;
use super::job::Job;
use crate::buffer::{BLOCK, Buffer};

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
