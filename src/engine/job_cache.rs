//! Caches what was read from each job, so that the next report reads only the jobs that have changed.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::log::Log;
use crate::buffer::pool;
use crate::model::{Job, Span, Status, Termination};
use crate::text::redraw::MOST_ROWS;

/// The cache key of a job: everything about it that can change while its logs only grow.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct JobState {
    spans: Vec<Span>,
    /// For each span: the id of its log's scan, and the log's size while new bytes can still change the span.
    logs: Vec<(u64, Option<u64>)>,
    status: Status,
    failed_steps: Vec<Span>,
    delegates: bool,
    termination: Option<Termination>,
}

impl JobState {
    pub fn of(logs: &[Log], job: &Job) -> Self {
        let state_of_log = |span: &Span| {
            let log = &logs[span.log];
            // A progress display can paint over lines this far up.
            let is_near_end = span.last.saturating_add(MOST_ROWS as u64) >= log.lines;
            (
                log.hits.scan_id(),
                is_near_end.then(|| log.buffer.extent().end),
            )
        };
        Self {
            spans: job.spans.clone(),
            logs: job.spans.iter().map(state_of_log).collect(),
            status: job.status,
            failed_steps: job.failed_steps().filter_map(|step| step.span).collect(),
            delegates: job.delegates,
            termination: job.termination.clone(),
        }
    }
}

/// The values are shared, since a report may keep one after the cache drops it.
pub type JobCache<K, V> = HashMap<K, Arc<V>>;

/// Makes `cache` hold exactly the keys of `tasks`. The values of new keys are made by `read`, on all cores.
pub fn refresh<K, T, V>(
    cache: &mut JobCache<K, V>,
    tasks: impl IntoIterator<Item = (K, T)>,
    read: impl Fn(T) -> V + Sync,
) where
    K: Eq + Hash + Send,
    T: Send,
    V: Send + Sync,
{
    let mut earlier = std::mem::take(cache);
    let mut new_tasks = HashMap::new();
    for (key, task) in tasks {
        if let Some(value) = earlier.remove(&key) {
            cache.insert(key, value);
        } else if !cache.contains_key(&key) {
            new_tasks.insert(key, task);
        }
    }
    drop(earlier);
    let make = |(key, task)| (key, Arc::new(read(task)));
    cache.extend(pool::map(new_tasks.into_iter().collect(), make));
}
