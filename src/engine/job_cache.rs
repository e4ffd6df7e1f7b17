//! Caches what was read from each job, so that the next report reads only the jobs that have changed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::log::Log;
use crate::buffer::pool;
use crate::model::Job;
use crate::text::redraw::MOST_ROWS;

/// The cache key of a job: a digest of everything about it that can change while its logs only grow.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct JobState(u64);

impl JobState {
    pub fn of(logs: &[Log], job: &Job) -> Self {
        let mut hasher = DefaultHasher::new();
        job.spans.hash(&mut hasher);
        for span in &job.spans {
            let log = &logs[span.log];
            // A progress display can paint over lines this far up.
            let is_near_end = span.last.saturating_add(MOST_ROWS as u64) >= log.lines;
            // The log's size counts only while new bytes can still change the span.
            let size = is_near_end.then(|| log.buffer.extent().end);
            (log.hits.scan_id(), size).hash(&mut hasher);
        }
        (job.status, job.delegates, job.was_stopped, &job.termination).hash(&mut hasher);
        for span in job.failed_steps().filter_map(|step| step.span) {
            span.hash(&mut hasher);
        }
        Self(hasher.finish())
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
