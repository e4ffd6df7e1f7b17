//! The engine as a loop, for as long as sources change.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Engine, Report};
use crate::buffer::BLOCK;
use crate::source::{Activity, Catalog, Contents};

/// Scanned between two updates.
const SLICE: u64 = 32 << 20;
/// A live log is diagnosed no more often than this, and no less often than `SLOWEST` while it is behind.
const FASTEST: Duration = Duration::from_millis(100);
const SLOWEST: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Update {
    pub report: Arc<Report>,
    pub sources: Contents,
    /// While the scan is behind: the bytes scanned, and the bytes at hand.
    pub progress: Option<(u64, u64)>,
}

impl Engine {
    /// Calls `publish` whenever more lines can be read or more is known, until it says to stop.
    pub fn watch(&mut self, catalog: &Catalog, mut publish: impl FnMut(Update) -> ControlFlow<()>) {
        self.is_watched = true;
        let mut report = Arc::new(Report::default());
        let (mut version, mut reported, mut patience) = (u64::MAX, u64::MAX, None);
        let mut due = Instant::now();
        loop {
            let sources = catalog.after(version, patience);
            version = sources.version;
            // The first screen needs one block.
            let caught_up =
                self.advance(&sources, if self.progress().0 == 0 { BLOCK } else { SLICE });
            let is_loading = sources
                .entries
                .iter()
                .any(|entry| entry.activity == Activity::Finished && !entry.buffer.is_closed());
            let is_live = sources
                .entries
                .iter()
                .any(|entry| entry.activity == Activity::Writing);
            let same_logs = sources.entries.len() == report.logs.len()
                && sources
                    .entries
                    .iter()
                    .zip(&report.logs)
                    .all(|(entry, log)| Arc::ptr_eq(&entry.buffer, &log.buffer));

            let (now, has_concluded) = (Instant::now(), report.complete && !report.logs.is_empty());
            let is_ready =
                caught_up && (!is_loading || has_concluded) || is_live && now >= due + SLOWEST;
            if is_ready && reported != version && (now >= due || !has_concluded || !same_logs) {
                report = self.report(&sources, true).into();
                due = Instant::now() + FASTEST.max(4 * now.elapsed());
                reported = if caught_up { version } else { u64::MAX };
            } else if !same_logs && !has_concluded {
                report = self.report(&sources, false).into();
            }

            patience = match (caught_up, reported == version || !is_ready) {
                (false, _) => Some(Duration::ZERO),
                (true, false) => Some(due.saturating_duration_since(Instant::now())),
                (true, true) => None,
            };
            let progress = (!caught_up || is_loading).then(|| self.progress());
            let sources = Contents {
                working: sources.working.max(usize::from(reported != version)),
                ..sources
            };
            if publish(Update {
                report: report.clone(),
                sources,
                progress,
            })
            .is_break()
            {
                return;
            }
        }
    }
}
