//! Restores what a serialized model leaves out: the id of its log, and its static texts.

use std::cell::Cell;
use std::collections::BTreeSet;

use parking_lot::Mutex;

use super::run::LogId;

thread_local! {
    static LOG: Cell<LogId> = const { Cell::new(0) };
}

/// Runs `deserialize`, and makes all lines in its result those of `log`. A log's id depends on what else was opened, so
/// it is not stored.
pub(crate) fn in_log<T>(log: LogId, deserialize: impl FnOnce() -> T) -> T {
    LOG.set(log);
    deserialize()
}

/// The `default` of each skipped `LogId` field.
pub(crate) fn log() -> LogId {
    LOG.get()
}

/// A static copy of one of the program's own texts. Each is leaked once.
pub(super) fn interned(text: String) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock();
    if let Some(known) = texts.get(text.as_str()) {
        return known;
    }
    let text = text.leak();
    texts.insert(text);
    text
}
