//! Lets the caches of earlier recorded runs stand in for their logs, which are then scanned only on demand.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::log::Log;
use super::run_cache::{CacheKey, Part, RunCache};
use super::scan::Scan;
use super::{new_log, redraws};
use crate::buffer::{BLOCK, Buffer};
use crate::model::{Job, LogId, Span, Status};
use crate::provider::Outline;
use crate::rules::JobText;
use crate::source::{CatalogContents, LogActivity, LogEntry};

/// A shorter log is scanned about as fast as a cache is read.
const SHORTEST_CACHED: u64 = BLOCK / 4;

#[derive(Default)]
pub struct RecordedRuns {
    /// Without a key, no cache is read or written.
    pub key: Option<CacheKey>,
    caches: HashMap<LogId, Arc<RunCache>>,
    /// The outlines of the logs that caches stand in for.
    pub deferred: HashMap<LogId, Outline>,
    /// The deferred logs that are being scanned, because they were asked for.
    pub wanted: HashSet<LogId>,
}

impl RecordedRuns {
    /// Opens the cache of each newly recorded run. The newest run is never deferred, since reports quote its lines.
    pub fn open_caches(&mut self, contents: &CatalogContents) {
        let newest = newest_local_run(contents);
        for (log, entry) in contents.entries.iter().enumerate() {
            let bytes = entry.buffer.len();
            let (Some(key), Some(file)) = (self.key, &entry.cache_file) else {
                continue;
            };
            if self.caches.contains_key(&log) || bytes < SHORTEST_CACHED {
                continue;
            }
            let cache = RunCache::open(file, key, log, bytes);
            if Some(log) != newest
                && let Some(outline) = cache.get(Part::Outline, ())
            {
                self.deferred.insert(log, outline);
            }
            self.caches.insert(log, cache.into());
        }
    }

    pub fn is_left_unscanned(&self, log: LogId) -> bool {
        self.deferred.contains_key(&log) && !self.wanted.contains(&log)
    }

    /// Gives a log its cache, if the log is one job and is either deferred or scanned to its end.
    pub fn attach_cache(&self, id: LogId, log: &mut Log, outline: &Outline, is_scanned: bool) {
        let Some(cache) = self.caches.get(&id) else {
            return;
        };
        let Some(span) = only_span(outline) else {
            return;
        };
        if self.deferred.contains_key(&id) {
            log.activity = LogActivity::Deferred;
            log.lines = span.last;
        } else if !is_scanned || span.lines() != log.lines || !log.is_intact() {
            return;
        }
        log.cache = Some(cache.clone());
    }
}

/// The log of the latest run of `whyred run`, be it recorded or still running.
pub fn newest_local_run(contents: &CatalogContents) -> Option<LogId> {
    let mut entries = contents.entries.iter();
    entries.rposition(|entry| entry.job.local.is_some())
}

/// `None` unless the outline has one job, of one span.
fn only_span(outline: &Outline) -> Option<Span> {
    let mut jobs = outline.runs.iter().flat_map(|run| &run.jobs);
    match (&jobs.next()?.spans[..], jobs.next()) {
        (&[span], None) => Some(span),
        _ => None,
    }
}

/// Calls `read` on a job's text, unless its log's cache has the result. `inputs` is all else that it depends on.
pub fn read_job<T: Serialize + DeserializeOwned>(
    logs: &Vec<Log>,
    job: &Job,
    part: Part,
    inputs: impl Hash,
    read: impl FnOnce(JobText) -> T,
) -> T {
    let log = &logs[job.log];
    if log.cache.is_none() {
        return read(JobText { job, logs });
    }
    read_log(log, job, part, inputs, |logs| read(JobText { job, logs }))
}

/// Like `read_job`, for one of the job's logs.
pub fn read_log<T: Serialize + DeserializeOwned>(
    log: &Log,
    job: &Job,
    part: Part,
    inputs: impl Hash,
    read: impl FnOnce(&Log) -> T,
) -> T {
    let Some(cache) = &log.cache else {
        return read(log);
    };
    let inputs = (job.status, inputs);
    if let Some(value) = cache.get(part, &inputs) {
        return value;
    }
    let copy = log.is_only_cached().then(|| scanned_copy(log, job));
    let log = copy.as_ref().unwrap_or(log);
    let value = read(log);
    if log.is_intact() {
        cache.put(part, &inputs, &value);
    }
    value
}

/// Scans a deferred log on the side. The copy has its own index, since the report's logs must not change under it.
fn scanned_copy(log: &Log, job: &Job) -> Log {
    let buffer = Buffer::part(&log.buffer, 0..log.buffer.len());
    let mut scan = Scan::new(job.log, buffer.into());
    scan.advance(Some(&log.rules), u64::MAX);
    let entry = LogEntry::new(0, log.source.clone());
    let mut copy = new_log(&entry, &scan, &log.rules);
    redraws::restore_in(&mut copy, job.status == Status::Failed);
    copy
}
