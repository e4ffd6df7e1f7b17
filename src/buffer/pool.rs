//! The one thread pool, for CPU-bound work only. Anything that waits for input has a thread of its own.

use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use parking_lot::{Mutex, RwLock};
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
    // Each result is written to its place, since collecting and sorting would hold several copies of them all.
    let mut slots: Vec<Option<T>> = items.iter().map(|_| None).collect();
    // With `par_iter`, a thread that waits inside one item would start on another, and hold the memory of both.
    let queue = items.into_iter().zip(&mut slots).par_bridge();
    queue.for_each(|(item, slot)| *slot = Some(work(item)));
    let filled = |slot: Option<T>| slot.expect("each item has been worked on");
    slots.into_iter().map(filled).collect()
}

/// How `map_in_order` deals out its items.
#[derive(Clone, Copy)]
pub struct Batching {
    /// Up to this many items are mapped on the calling thread, since waking another would cost more.
    pub most_alone: u64,
    /// The threads synchronise after a batch of this many items each. At most two batches of results are held.
    pub per_thread: u64,
}

/// Runs `map` on each of `numbers` on the free cores, each core with its own scratch space from `state`. `reduce` gets
/// the results in order, on this thread.
pub fn map_in_order<S: Send, T: Send>(
    numbers: Range<u64>,
    batching: Batching,
    state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, u64) -> T + Sync,
    mut reduce: impl FnMut(T) -> ControlFlow<()>,
) {
    let mut lead = Worker::new();
    let mut helpers = Vec::new();
    let mut batch_size = 1;
    if numbers.end - numbers.start > batching.most_alone {
        helpers.resize_with(threads() - 1, Worker::new);
        batch_size = batching.per_thread * threads() as u64;
    }
    let mut reduce_all = |waiting: &mut Vec<(u64, T)>| {
        waiting.sort_by_key(|(number, _)| *number);
        waiting.drain(..).try_for_each(|(_, result)| reduce(result))
    };
    let mut waiting = Vec::new();
    for first in numbers.clone().step_by(batch_size as usize) {
        let batch = Batch::new(first..numbers.end.min(first + batch_size));
        let map_batch = |worker: &mut Worker<S, T>| {
            while let Some(number) = batch.take() {
                let state = worker.state.get_or_insert_with(&state);
                worker.mapped.push((number, map(state, number)));
            }
        };
        // The helpers start on this batch while this thread reduces the one before.
        let mut has_stopped = false;
        share(&mut helpers, map_batch, || {
            has_stopped = reduce_all(&mut waiting).is_break();
            if has_stopped {
                batch.close();
            }
            map_batch(&mut lead);
        });
        if has_stopped {
            return;
        }
        for worker in helpers.iter_mut().chain([&mut lead]) {
            waiting.append(&mut worker.mapped);
        }
    }
    let _ = reduce_all(&mut waiting);
}

/// The numbers that are mapped together. Each goes to the first worker that asks.
struct Batch {
    next: AtomicU64,
    end: u64,
}

impl Batch {
    fn new(numbers: Range<u64>) -> Self {
        Self {
            next: AtomicU64::new(numbers.start),
            end: numbers.end,
        }
    }

    fn take(&self) -> Option<u64> {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        (number < self.end).then_some(number)
    }

    fn close(&self) {
        self.next.store(self.end, Ordering::Relaxed);
    }
}

/// A thread's scratch space and results, reused from batch to batch.
struct Worker<S, T> {
    /// `None` until the worker gets an item.
    state: Option<S>,
    mapped: Vec<(u64, T)>,
}

impl<S, T> Worker<S, T> {
    fn new() -> Self {
        Self {
            state: None,
            mapped: Vec::new(),
        }
    }
}

/// Runs `lead` on this thread while the pool runs `help` on each of `helpers`. If the pool is busy, `help` is run
/// late or not at all, so `lead` must be able to do all the work by itself.
fn share<H: Send>(helpers: &mut [H], help: impl Fn(&mut H) + Sync, lead: impl FnOnce()) {
    if helpers.is_empty() {
        return lead();
    }
    if is_pool_thread() {
        // A pool thread runs its own unstarted tasks itself, so it never waits for a busy pool.
        return rayon::in_place_scope(|scope| {
            for helper in helpers {
                scope.spawn(|_| help(helper));
            }
            lead();
        });
    }
    let Some(_in_use) = IN_USE.try_write() else {
        return lead();
    };
    // The same threads help each time, since each thread builds its own caches for the patterns that it runs.
    let helpers = Vec::from_iter(helpers.iter_mut().map(Mutex::new));
    rayon::in_place_scope(|scope| {
        scope.spawn_broadcast(|_, thread| {
            if let Some(helper) = helpers.get(thread.index()) {
                help(&mut helper.lock());
            }
        });
        lead();
    });
}
