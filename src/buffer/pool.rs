//! The one thread pool. It is for work that only computes: whatever waits for input keeps a thread of its own.

use std::sync::LazyLock;
use std::thread;

use parking_lot::RwLock;
use rayon::prelude::*;

const MOST_THREADS: usize = 16;

/// Starts the pool when first read, so that a short log never pays for it.
static THREADS: LazyLock<usize> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let builder = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS));
    // If the pool is running already, it will do.
    let _ = builder.build_global();
    rayon::current_num_threads()
});

/// Held by every thread outside the pool that has work in it. A task from outside waits until a thread is free,
/// which may take long, so `share` hands out tasks only if nobody else holds this.
static IN_USE: RwLock<()> = RwLock::new(());

pub fn threads() -> usize {
    *THREADS
}

fn is_pool_thread() -> bool {
    rayon::current_thread_index().is_some()
}

/// The results of `work` on each item, in order. A single item is done on this thread.
/// `work` may scan blocks, but a scan must not call this.
pub fn map<I: Send, T: Send>(items: Vec<I>, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    if items.len() <= 1 || threads() == 1 {
        return items.into_iter().map(work).collect();
    }
    let _in_use = IN_USE.read();
    // With `par_iter`, a thread that waits inside one item would start on another, and hold the memory of both.
    let queue = items.into_iter().enumerate().par_bridge();
    let mut results: Vec<_> = queue.map(|(index, item)| (index, work(item))).collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `lead` on this thread while the pool runs `help` on each of `helpers`. If the pool is busy, `help` is run
/// late or not at all, so `lead` must be able to do all the work by itself.
pub(super) fn share<H: Send>(helpers: &mut [H], help: impl Fn(&mut H) + Sync, lead: impl FnOnce()) {
    if helpers.is_empty() {
        return lead();
    }
    // A thread of the pool takes back the tasks that nobody has started, so it never waits for them.
    let in_use = IN_USE.try_write();
    if in_use.is_none() && !is_pool_thread() {
        return lead();
    }
    rayon::in_place_scope(|scope| {
        for helper in helpers {
            scope.spawn(|_| help(helper));
        }
        lead();
    });
}
