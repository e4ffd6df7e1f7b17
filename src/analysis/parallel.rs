//! Independent pieces of work on all cores.

use parking_lot::Mutex;

use crate::buffer::blocks::CORES;

pub fn map<I: Send, T: Send>(items: Vec<I>, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    let count = items.len();
    let (queue, results) = (
        Mutex::new(items.into_iter().enumerate()),
        Mutex::new(Vec::with_capacity(count)),
    );
    let next = || queue.lock().next();
    let run = || {
        while let Some((at, item)) = next() {
            let result = work(item);
            results.lock().push((at, result));
        }
    };
    std::thread::scope(|scope| {
        (1..count.min(*CORES)).for_each(|_| drop(scope.spawn(run)));
        run();
    });
    let mut results = results.into_inner();
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
