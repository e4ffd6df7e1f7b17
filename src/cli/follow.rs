//! Without the explorer: waits for a live build to end, or for a signal.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::warn;
use crate::engine::{Engine, Report, Update, stop_if};
use crate::model::Status;
use crate::platform::signals::{self, Signal};
use crate::render::alerts::{self, Alerts};
use crate::source::{Catalog, LogActivity, LogEntry, Writer};

/// How long the sources get to end after a signal. A build that got it too may print its last words meanwhile.
const GRACE_PERIOD: Duration = Duration::from_secs(1);
/// How long a file is quiet before the user is told why whyred still waits.
const PATIENCE: Duration = Duration::from_secs(5);

/// `--bell`, on standard error if that is a terminal.
pub struct Bell(Option<Alerts>);

impl Bell {
    pub fn new(is_wanted: bool) -> Self {
        Self((is_wanted && io::stderr().is_terminal()).then(Alerts::default))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn ring_for(&mut self, report: &Report) {
        if let Some(alert) = self.0.as_mut().and_then(|alerts| alerts.next(report)) {
            let _ = io::stderr().write_all(alerts::escape(&alert).as_bytes());
        }
    }
}

/// Makes a signal end the reading, so that what has come is still reported. A second one ends whyred at once.
///
/// The result is set to the first signal.
pub fn stop_on_signal(catalog: &Arc<Catalog>) -> Arc<OnceLock<Signal>> {
    let first = Arc::new(OnceLock::new());
    let (received, catalog) = (first.clone(), catalog.clone());
    signals::on_termination(move |signal| {
        if received.set(signal).is_err() && catalog.read(|contents| contents.is_abandoned) {
            std::process::exit(signal.exit_status().into());
        }
        catalog.note_signal();
        catalog.stop();
        let catalog = catalog.clone();
        std::thread::spawn(move || {
            std::thread::sleep(GRACE_PERIOD);
            catalog.abandon();
        });
    });
    first
}

/// Reads until the jobs end, or with `fail_fast` until one has failed.
pub fn until_over(engine: &mut Engine, catalog: &Arc<Catalog>, fail_fast: bool, bell: &mut Bell) {
    explain_long_wait(catalog.clone());
    let mut told = None;
    engine.watch(catalog, |update| {
        bell.ring_for(&update.report);
        // A rate limit may keep the build from being read for an hour. Each poll meanwhile gives the same notice.
        if let Some(notice) = &update.sources.notice
            && told.replace(notice.clone()).as_ref() != Some(notice)
        {
            warn(notice);
        }
        stop_if(is_over(&update) || (fail_fast && has_failed_job(&update.report)))
    });
    catalog.stop();
}

fn is_over(update: &Update) -> bool {
    let sources = &update.sources;
    // A CI or a pipe says when it is over.
    if sources.running_sources == 0 || sources.fatal.is_some() || sources.is_abandoned {
        return true;
    }
    // A file has no end of its own. Its job is running until something shows otherwise.
    let report = &update.report;
    let mut activities = report.logs.iter().map(|log| log.activity);
    let is_quiet = activities
        .clone()
        .any(|activity| matches!(activity, LogActivity::Quiet(_)))
        && activities.all(|activity| activity != LogActivity::Writing);
    let mut jobs = report.runs.cells();
    let has_ended = jobs.all(|(_, job)| job.status != Status::Running);
    report.complete && is_quiet && has_ended && sources.current_task.is_none()
}

/// Whether a job of the newest run has failed it, and its log is at hand.
fn has_failed_job(report: &Report) -> bool {
    let mut jobs = report
        .runs
        .own()
        .last()
        .into_iter()
        .flat_map(|run| &run.jobs);
    report.complete
        && jobs.any(|job| {
            let log = &report.logs[job.log];
            let is_read = log.buffer.is_closed() || matches!(log.activity, LogActivity::Quiet(_));
            job.status == Status::Failed && !job.may_fail && !job.delegates && is_read
        })
}

/// Says once why whyred still waits for a file that has gone quiet.
fn explain_long_wait(catalog: Arc<Catalog>) {
    std::thread::spawn(move || {
        let mut seen = None;
        while !catalog.is_stopped() {
            std::thread::sleep(PATIENCE);
            let contents = catalog.read(Clone::clone);
            let is_unchanged = seen.replace(contents.version) == Some(contents.version);
            let mut reasons = contents
                .entries
                .iter()
                .filter_map(|entry| why_waiting_for(entry));
            if is_unchanged && let Some(reason) = reasons.next() {
                return warn(&format!("{reason}; Ctrl-C reports now"));
            }
        }
    });
}

fn why_waiting_for(entry: &LogEntry) -> Option<String> {
    let why = match entry.activity {
        LogActivity::Quiet(Writer::Unknown) => {
            "nothing shows that its build is over, as --pid PID would"
        }
        LogActivity::Quiet(Writer::Working) => {
            "the process or the script that writes it still runs"
        }
        _ => return None,
    };
    Some(format!("{} is quiet, but {why}", entry.source))
}
