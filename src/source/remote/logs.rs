//! A job's log, from the server or the cache, into a buffer.

use std::cell::Cell;
use std::io::Read;
use std::sync::Arc;

use url::Url;

use super::cache::Cache;
use super::ci::Job;
use super::download::Download;
use super::fault::{Kind, Result};
use super::http::Client;
use crate::buffer::{BLOCK, Buffer};

pub struct Logs<'a> {
    pub http: &'a Client<'a>,
    cache: Option<Cache>,
    /// How many bytes all the logs of one input may come to.
    limit: u64,
    taken: Cell<u64>,
}

impl<'a> Logs<'a> {
    pub fn new(http: &'a Client<'a>, limit: u64) -> Self {
        Self {
            http,
            cache: Cache::new(),
            limit,
            taken: Cell::new(0),
        }
    }

    /// Makes `buffer` the whole text at `url`, which belongs to `job`. What came before a fault is kept.
    pub fn load(&self, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.cached(job, url, buffer, Download::start)
    }

    pub fn load_html(&self, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.cached(job, url, buffer, Download::of_anything)
    }

    fn cached(
        &self,
        job: &Job,
        url: &Url,
        buffer: &mut Arc<Buffer>,
        start: fn(&'a Client<'a>, &Url) -> Result<Download<'a>>,
    ) -> Result<()> {
        let key = job
            .edition
            .as_ref()
            .filter(|_| !job.is_running())
            .map(|edition| format!("{url} {edition}"));
        let cache = self.cache.as_ref().zip(key);
        if let Some(mut file) = cache.as_ref().and_then(|(cache, key)| cache.get(key)) {
            return self.merge(&mut file, buffer);
        }
        let mut download = start(self.http, url)?;
        // A tail that announced every poll would flicker.
        download.title = job
            .facts
            .name
            .clone()
            .filter(|_| !job.is_running() || buffer.len() == 0);
        self.merge(&mut download, buffer)?;
        if let Some((cache, key)) = cache.filter(|_| buffer.len() > 0) {
            let _ = cache.put(&key, buffer);
        }
        Ok(())
    }

    pub fn append(&self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        self.taken.set(self.taken.get() + bytes.len() as u64);
        if self.taken.get() > self.limit {
            let limit = self.limit;
            return Err(Kind::Other.because(format!(
                "more than {limit} bytes of logs; --max-expanded raises the limit"
            )));
        }
        Ok(buffer.append(bytes)?)
    }

    /// Appends what is new in `whole`. The buffer is replaced only if it differs, which spares a second scan.
    fn merge(&self, whole: &mut dyn Read, buffer: &mut Arc<Buffer>) -> Result<()> {
        let (mut chunk, mut offset) = (vec![0; BLOCK as usize], 0);
        loop {
            let count = whole.read(&mut chunk)?;
            if count == 0 {
                // An erased log is empty, and should not take with it what was seen of it.
                if offset > 0 && offset < buffer.len() {
                    *buffer = start_of(buffer, offset)?;
                }
                return Ok(());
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

fn start_of(buffer: &Buffer, length: u64) -> Result<Arc<Buffer>> {
    let copy = Buffer::spool();
    for offset in (0..length).step_by(BLOCK as usize) {
        copy.append(&buffer.read(offset, (length - offset).min(BLOCK) as usize))?;
    }
    Ok(copy.into())
}
