//! The one thread pool, for CPU-bound work only. Anything that waits for input has a thread of its own.

use std::sync::LazyLock;
use std::thread;

use parking_lot::RwLock;
use rayon::prelude::*;

const MOST_THREADS: usize = 16;

/// Starts the pool when first read, so that a short log never pays for it.
static THREADS: LazyLock<usize> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let builder = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS));
    // This fails only if the pool is running already.
    let _ = builder.build_global();
    rayon::current_num_threads()
});

/// Held by each thread outside the pool while it has work in the pool. Such work waits for a free thread, which may
/// take long, so `share` hands out tasks only if nobody else holds this lock.
static IN_USE: RwLock<()> = RwLock::new(());

pub fn threads() -> usize {
    *THREADS
}

fn is_pool_thread() -> bool {
    rayon::current_thread_index().is_some()
}

/// Runs `work` on the items in parallel, and returns the results in order. A single item runs on this thread. `work`
/// may scan blocks, but a scan must not call this function.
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
    // A pool thread runs its own unstarted tasks itself, so it never waits for a busy pool.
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
