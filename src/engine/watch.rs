//! Runs the engine in a loop and publishes updates, for as long as the sources change.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Engine;
use super::report::Report;
use crate::buffer::BLOCK;
use crate::source::{Catalog, CatalogContents, LogActivity};

/// How many bytes are scanned between two updates.
const SLICE: u64 = 32 << 20;
/// A live log is diagnosed no more often than this, and no less often than `SLOWEST` while it is behind.
const FASTEST: Duration = Duration::from_millis(100);
const SLOWEST: Duration = Duration::from_secs(1);
/// The pause after a diagnosis is at least this many times the diagnosis's duration.
const PAUSE_FACTOR: u32 = 4;

#[derive(Clone, Default)]
pub struct Update {
    pub report: Arc<Report>,
    pub sources: CatalogContents,
    /// Set while the scan is behind.
    pub progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done_bytes: u64,
    pub all_bytes: u64,
}

impl Progress {
    pub fn is_done(self) -> bool {
        self.done_bytes >= self.all_bytes
    }

    pub fn percent(self) -> u64 {
        self.done_bytes * 100 / self.all_bytes.max(1)
    }
}

impl Engine {
    /// Calls `publish` whenever more lines can be read or more is known, until it says to stop.
    pub fn watch(&mut self, catalog: &Catalog, mut publish: impl FnMut(Update) -> ControlFlow<()>) {
        self.is_watched = true;
        let mut watcher = Watcher {
            engine: self,
            report: Arc::default(),
            reported_version: None,
            due: Instant::now(),
            timeout: None,
        };
        let mut seen = None;
        loop {
            let sources = catalog.wait_for_change(seen, watcher.timeout);
            seen = Some(sources.version);
            let update = watcher.take(sources);
            if publish(update).is_break() {
                return;
            }
        }
    }
}

/// Decides when a new report is worth its cost.
struct Watcher<'a> {
    engine: &'a mut Engine,
    report: Arc<Report>,
    /// The version of the sources that `report` fully covers, if any.
    reported_version: Option<u64>,
    /// When the next diagnosis may start.
    due: Instant,
    /// How long to wait for the sources to change before going on. `None` is for ever.
    timeout: Option<Duration>,
}

impl Watcher<'_> {
    fn take(&mut self, mut sources: CatalogContents) -> Update {
        // The first screen needs only one block.
        let is_first = self.engine.progress().done_bytes == 0;
        let budget = if is_first { BLOCK } else { SLICE };
        let is_caught_up = self.engine.advance(&sources, budget);
        let is_loading = is_loading(&sources);
        let has_enough = is_caught_up && (!is_loading || self.has_concluded());
        let is_ready = has_enough || self.is_overdue(&sources);
        self.renew_report(&sources, is_ready, is_caught_up);

        let is_stale = self.is_stale(&sources);
        self.timeout = if !is_caught_up {
            Some(Duration::ZERO)
        } else if is_ready && is_stale {
            Some(self.due.saturating_duration_since(Instant::now()))
        } else {
            None
        };
        let progress = (!is_caught_up || is_loading).then(|| self.engine.progress());
        // A pending report counts as a running source.
        if is_stale {
            sources.running_sources = sources.running_sources.max(1);
        }
        let report = self.report.clone();
        Update {
            report,
            sources,
            progress,
        }
    }

    fn has_concluded(&self) -> bool {
        self.report.complete && !self.report.logs.is_empty()
    }

    fn is_stale(&self, sources: &CatalogContents) -> bool {
        self.reported_version != Some(sources.version)
    }

    /// The scan may never catch up with a live log, so that is diagnosed as far as it has got.
    fn is_overdue(&self, sources: &CatalogContents) -> bool {
        let mut entries = sources.entries.iter();
        let is_live = entries.any(|entry| entry.activity == LogActivity::Writing);
        is_live && Instant::now() >= self.due + SLOWEST
    }

    /// `is_ready` says that enough has been scanned for a diagnosis. Until then the logs are only listed.
    fn renew_report(&mut self, sources: &CatalogContents, is_ready: bool, is_caught_up: bool) {
        let started = Instant::now();
        let has_concluded = self.has_concluded();
        let has_other_logs = !lists_logs_of(&self.report, sources);
        let is_due = started >= self.due || !has_concluded || has_other_logs;
        if is_ready && is_due && self.is_stale(sources) {
            let complete = true;
            self.report = self.engine.report(sources, complete).into();
            self.due = Instant::now() + FASTEST.max(PAUSE_FACTOR * started.elapsed());
            self.reported_version = is_caught_up.then_some(sources.version);
        } else if has_other_logs && !has_concluded {
            let complete = false;
            self.report = self.engine.report(sources, complete).into();
        }
    }
}

/// Whether some finished log is still being downloaded or unpacked.
fn is_loading(sources: &CatalogContents) -> bool {
    let mut entries = sources.entries.iter();
    entries.any(|entry| entry.activity == LogActivity::Finished && !entry.buffer.is_closed())
}

fn lists_logs_of(report: &Report, sources: &CatalogContents) -> bool {
    if sources.entries.len() != report.logs.len() {
        return false;
    }
    let mut pairs = sources.entries.iter().zip(&report.logs);
    pairs.all(|(entry, log)| Arc::ptr_eq(&entry.buffer, &log.buffer))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::tests::engine;
    use crate::source::LogEntry;

    #[test]
    fn a_buffer_that_its_source_replaces_is_dropped() {
        let finished = |text: &str| {
            let entry = LogEntry::new(0, "build.log".into());
            entry.buffer.append(text.as_bytes()).unwrap();
            entry.buffer.close();
            entry
        };
        let first = finished("a.c:1:1: error: the first download\n");
        let weak = Arc::downgrade(&first.buffer);
        let catalog = Catalog::default();
        let log = catalog.add(first);

        let mut second = Some(finished("a.c:1:1: error: the second download\n"));
        engine(None).watch(&catalog, |_| match second.take() {
            Some(second) => {
                catalog.update(log, |entry| *entry = second);
                ControlFlow::Continue(())
            }
            None => {
                assert_eq!(weak.strong_count(), 0);
                ControlFlow::Break(())
            }
        });
    }
}
