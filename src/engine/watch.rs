//! Runs the engine in a loop and publishes updates, for as long as the sources change.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::log::Log;
use super::report::Report;
use super::{Engine, MANY_JOBS};
use crate::buffer::BLOCK;
use crate::model::Finding;
use crate::source::{Catalog, CatalogContents, LogActivity, LogEntry};

/// How many bytes are scanned between two updates.
const SLICE: u64 = 32 << 20;
/// The slice while earlier runs are scanned beside a running build, whose new lines wait for the slice to end.
const SHORT_SLICE: u64 = 2 << 20;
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
    /// The cause that a part of the input shows. Set only while `report` is incomplete.
    pub provisional_cause: Option<Arc<Finding>>,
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

    pub fn bytes_left(self) -> u64 {
        self.all_bytes.saturating_sub(self.done_bytes)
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
            has_looked_ahead: false,
            provisional_cause: None,
            due: Instant::now(),
            timeout: None,
        };
        let mut seen = None;
        loop {
            let sources = catalog.wait_for_change(seen, watcher.timeout);
            seen = Some(sources.version);
            watcher.take_requests(catalog);
            let update = if watcher.should_skip_rules(&sources) {
                watcher.first_screen(sources)
            } else if watcher.should_look_ahead(&sources) {
                watcher.look_ahead(sources)
            } else {
                watcher.take(sources)
            };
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
    has_looked_ahead: bool,
    provisional_cause: Option<Arc<Finding>>,
    /// When the next diagnosis may start.
    due: Instant,
    /// How long to wait for the sources to change before going on. `None` is for ever.
    timeout: Option<Duration>,
}

impl Watcher<'_> {
    /// Starts to scan the deferred recorded runs that have been asked for.
    fn take_requests(&mut self, catalog: &Catalog) {
        let recorded = &mut self.engine.recorded;
        while let Some(log) =
            catalog.next_wanted(Duration::ZERO, |log| recorded.deferred.contains_key(&log))
        {
            recorded.wanted.insert(log);
        }
    }

    /// True for the first screen of a finished log that is too long to be diagnosed in time for it.
    fn should_skip_rules(&self, sources: &CatalogContents) -> bool {
        let is_long = |entry: &Arc<LogEntry>| entry.buffer.len() > BLOCK;
        self.engine.scans.is_empty()
            && self.report.logs.is_empty()
            && !is_live(sources)
            && sources.entries.iter().any(is_long)
    }

    fn first_screen(&mut self, sources: CatalogContents) -> Update {
        let (report, progress) = self.engine.first_screen(&sources);
        self.report = report.into();
        self.timeout = Some(Duration::ZERO);
        self.update(sources, Some(progress))
    }

    /// True once at most: when all logs are whole and on screen, and their scan will take long.
    fn should_look_ahead(&self, sources: &CatalogContents) -> bool {
        if self.has_looked_ahead || self.has_concluded() || !lists_logs_of(&self.report, sources) {
            return false;
        }
        let is_long = self.engine.progress().bytes_left() >= self.engine.look_ahead_from;
        is_long && are_all_whole(sources)
    }

    fn look_ahead(&mut self, sources: CatalogContents) -> Update {
        let (report, cause) = self.engine.look_ahead(&sources);
        self.has_looked_ahead = true;
        self.report = report.into();
        self.provisional_cause = cause.map(Arc::new);
        self.timeout = Some(Duration::ZERO);
        self.update(sources, Some(self.engine.progress()))
    }

    fn budget(&self, sources: &CatalogContents) -> u64 {
        if self.engine.progress().done_bytes == 0 {
            // One block is enough to show a log.
            BLOCK
        } else if is_live(sources) && self.engine.is_reading_earlier_runs(sources) {
            SHORT_SLICE
        } else {
            SLICE
        }
    }

    fn take(&mut self, sources: CatalogContents) -> Update {
        let is_caught_up = self.engine.advance(&sources, self.budget(&sources));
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
        self.update(sources, progress)
    }

    fn update(&self, mut sources: CatalogContents, progress: Option<Progress>) -> Update {
        // A pending report counts as a running source.
        if self.is_stale(&sources) {
            sources.running_sources = sources.running_sources.max(1);
        }
        Update {
            report: self.report.clone(),
            sources,
            progress,
            provisional_cause: self.provisional_cause.clone(),
        }
    }

    fn has_concluded(&self) -> bool {
        self.report.complete && !self.report.logs.is_empty()
    }

    /// Whether the last live log has ended since the report was made. Its verdict should not wait for a pause.
    fn has_build_ended(&self, sources: &CatalogContents) -> bool {
        let was_live = |log: &Log| log.activity == LogActivity::Writing;
        let is_closed = |entry: &Arc<LogEntry>| entry.buffer.is_closed();
        self.report.logs.iter().any(was_live) && sources.entries.iter().all(is_closed)
    }

    fn is_stale(&self, sources: &CatalogContents) -> bool {
        self.reported_version != Some(sources.version)
    }

    /// The scan may never catch up with a live log, so that is diagnosed as far as it has got.
    fn is_overdue(&self, sources: &CatalogContents) -> bool {
        // After a look ahead, jobs hold lines that are not yet scanned, and would keep a diagnosis made without them.
        let is_indexed_ahead = self.has_looked_ahead && !self.has_concluded();
        is_live(sources) && !is_indexed_ahead && Instant::now() >= self.due + SLOWEST
    }

    /// `is_ready` says that enough has been scanned for a diagnosis. Until then the logs are only listed.
    fn renew_report(&mut self, sources: &CatalogContents, is_ready: bool, is_caught_up: bool) {
        let started = Instant::now();
        let has_concluded = self.has_concluded();
        let has_other_logs = !lists_logs_of(&self.report, sources);
        let is_due = started >= self.due
            || !has_concluded
            || has_other_logs
            || self.has_build_ended(sources);
        if is_ready && is_due && self.is_stale(sources) {
            self.report = self.complete_report(sources).into();
            self.provisional_cause = None;
            self.due = Instant::now() + FASTEST.max(PAUSE_FACTOR * started.elapsed());
            self.reported_version = is_caught_up.then_some(sources.version);
        } else if has_other_logs && !has_concluded {
            let complete = false;
            self.report = self.engine.report(sources, complete).into();
            self.provisional_cause = None;
        }
    }

    /// A long history that is whole when it is first diagnosed keeps no scan or cache. Others do, in case the engine
    /// is asked for a report after the watch.
    fn complete_report(&mut self, sources: &CatalogContents) -> Report {
        let is_long = sources.entries.len() > MANY_JOBS;
        if is_long && sources.running_sources == 0 && !self.has_concluded() {
            return self.engine.last_report(sources);
        }
        let complete = true;
        self.engine.report(sources, complete)
    }
}

fn is_live(sources: &CatalogContents) -> bool {
    let mut entries = sources.entries.iter();
    entries.any(|entry| entry.activity == LogActivity::Writing)
}

/// Whether no log will grow or be added, unless it is asked for. A source with deferred logs stays to serve them.
fn are_all_whole(sources: &CatalogContents) -> bool {
    let is_deferred = |entry: &Arc<LogEntry>| entry.activity == LogActivity::Deferred;
    let is_whole = |entry: &Arc<LogEntry>| entry.buffer.is_closed() || is_deferred(entry);
    let has_listed_all = sources.running_sources == 0 || sources.entries.iter().any(is_deferred);
    has_listed_all && sources.entries.iter().all(is_whole)
}

/// Whether some finished log is still being downloaded or unpacked, or has yet to be opened. Half of a history would
/// give wrong claims.
fn is_loading(sources: &CatalogContents) -> bool {
    let has_unopened = sources.file_readers.min(sources.running_sources) > 0;
    let mut entries = sources.entries.iter();
    has_unopened
        || entries.any(|entry| entry.activity == LogActivity::Finished && !entry.buffer.is_closed())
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
