//! Drives the layers above on worker threads: the scan, search, and comparison across jobs and runs.

mod arrange;
mod diagnoses;
pub mod history;
mod inputs;
mod job_cache;
mod log;
pub mod observe;
mod outline;
mod overlay;
mod places;
mod quoted_verdict;
pub mod redraws;
mod repair;
mod report;
mod scan;
#[cfg(test)]
pub mod tests;
mod watch;

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::buffer::pool;
use crate::model::{Fold, Problem};
use crate::rules::Rules;
use crate::source::checkout::Checkout;
use crate::source::{Against, Catalog, Contents, Entry};
use arrange::{Piece, one_log, test_reports};
use diagnoses::{Diagnoses, HiddenStops};
use history::failures;
use observe::{Changes, Passes};
use places::Places;
use scan::Scan;

pub use arrange::Reading;
pub use history::runs::Cell;
pub use history::split::Example;
pub use inputs::{Input, open};
pub use log::Log;
pub use report::Report;
pub use watch::{Progress, Update};

#[derive(Clone, Default)]
pub struct Settings {
    /// Without rules, only the runs and jobs are worked out.
    pub rules: Option<Arc<Rules>>,
    pub reading: Option<Reading>,
    /// Where the findings' files are looked for.
    pub checkout: Option<Checkout>,
}

pub struct Engine {
    settings: Settings,
    /// Reports are of a moment in a build that goes on.
    pub(super) is_watched: bool,
    scans: Vec<Scan>,
    diagnoses: Diagnoses,
    hidden_stops: HiddenStops,
    passes: Passes,
    changes: Changes,
    places: Option<Places>,
}

impl Engine {
    pub fn new(mut settings: Settings) -> Self {
        Self {
            places: settings.checkout.take().map(Places::new),
            settings,
            is_watched: false,
            scans: Vec::new(),
            diagnoses: Diagnoses::default(),
            hidden_stops: HiddenStops::default(),
            passes: Passes::default(),
            changes: Changes::default(),
        }
    }

    /// Scans until no source has more to give, and reports.
    pub fn finish(&mut self, catalog: &Catalog) -> Result<Report> {
        self.is_watched = false;
        let mut seen = None;
        loop {
            let contents = catalog.after(seen, None);
            seen = Some(contents.version);
            if let Some(fatal) = &contents.fatal {
                bail!("{fatal}");
            }
            while !self.advance(&contents, u64::MAX) {}
            if contents.working == 0 {
                return Ok(self.report(&contents, true));
            }
        }
    }

    /// Scans about `budget` more bytes, and says whether that was all there is.
    pub fn advance(&mut self, contents: &Contents, budget: u64) -> bool {
        self.start_scans(contents);
        let mut left = budget;
        let mut shares = Vec::new();
        for scan in self.scans.iter_mut().filter(|scan| scan.is_behind()) {
            if left == 0 {
                break;
            }
            let unscanned = scan.buffer.len() - scan.scanned_bytes();
            shares.push((scan, left));
            left = left.saturating_sub(unscanned);
        }
        let rules = self.settings.rules.as_deref();
        pool::map(shares, |(scan, share)| scan.advance(rules, share));
        // A live log is always a little behind.
        left > 0
    }

    /// Gives a scan to each log that is new, or whose buffer was replaced.
    fn start_scans(&mut self, contents: &Contents) {
        for (log, entry) in contents.entries.iter().enumerate() {
            if log == self.scans.len() {
                self.scans.push(Scan::new(log, entry.buffer.clone()));
            } else if !Arc::ptr_eq(&self.scans[log].buffer, &entry.buffer) {
                self.scans[log] = Scan::new(log, entry.buffer.clone());
                self.diagnoses = Diagnoses::default();
                self.hidden_stops = HiddenStops::default();
                self.passes = Passes::default();
                self.changes = Changes::default();
            }
        }
    }

    pub fn progress(&self) -> Progress {
        Progress {
            done_bytes: self.scans.iter().map(Scan::scanned_bytes).sum(),
            all_bytes: self.scans.iter().map(|scan| scan.buffer.len()).sum(),
        }
    }

    /// Without `complete`, the logs are listed but nothing is concluded from a part of them.
    pub fn report(&mut self, contents: &Contents, complete: bool) -> Report {
        let mut report = Report {
            problems: contents.problems.clone(),
            named: contents.entries.iter().position(|entry| entry.job.is_named),
            complete,
            ..Report::default()
        };
        let rules = self.settings.rules.clone().unwrap_or_default();
        let concludes = complete && self.settings.rules.is_some();
        let verdict_rules = concludes.then_some(rules.trusted());
        let outlines = pool::map(self.scans.iter_mut().collect(), |scan| {
            scan.outline(verdict_rules)
        });

        let mut pieces = Vec::new();
        for (id, outline) in outlines.into_iter().enumerate() {
            let entry = &contents.entries[id];
            let log = new_log(entry, &self.scans[id], outline.folds, &rules);
            let runs = one_log::runs_in_log(id, entry, outline.runs, log.lines);
            if !entry.is_withdrawn {
                pieces.push(Piece { entry, runs });
            }
            report
                .problems
                .extend(problems(&log, outline.unlisted_steps));
            report.logs.push(log);
        }
        self.add_runs(&mut report, pieces, contents.against.as_ref());
        if concludes {
            self.conclude(&mut report, &rules);
        }
        report
    }

    /// The base's runs come first.
    fn add_runs(&self, report: &mut Report, mut pieces: Vec<Piece>, against: Option<&Against>) {
        let reading = self.settings.reading;
        report.runs = arrange::take_base(&mut pieces, against, reading);
        test_reports::join(&mut pieces);
        let arranged = arrange::arrange(pieces, reading);
        if let Some(newest) = arranged.runs.last() {
            arrange::line_up_base(&mut report.runs, newest);
        }
        report.runs.extend(arranged.runs);
        report.reading = arranged.reading;
    }

    /// Diagnoses the jobs, and compares them.
    fn conclude(&mut self, report: &mut Report, rules: &Rules) {
        redraws::restore_errors(report);
        let headlines = self.diagnoses.complete(report, rules, self.is_watched);
        self.hidden_stops.complete(report, rules);
        for run in &mut report.runs {
            if let Some(places) = &mut self.places {
                places.complete(run);
            }
            history::find_siblings(run);
        }
        self.passes.complete(report, rules);
        self.changes.complete(report, rules);
        history::aliases::unify_signatures(report);
        let subjects = history::make(report, self.is_watched);
        history::note_in_tests(report, &subjects);
        report.failures = failures::group(report, subjects);
        history::split::sign_findings(report);
        history::split::count_unlike_targets(report);
        overlay::complete(report, headlines);

        let mut problems = report.mutings();
        problems.append(&mut report.problems);
        problems.extend(report::notes_of_new_unlisted(report));
        problems.extend(report.logs.iter().filter_map(lost_hits));
        report.problems = problems;
    }
}

fn new_log(entry: &Entry, scan: &Scan, groups: Vec<Fold>, rules: &Arc<Rules>) -> Log {
    Log {
        source: entry.source.clone(),
        buffer: scan.buffer.clone(),
        repaired: scan.repaired().clone(),
        repair_fault: scan.repair_fault.clone(),
        envelope: scan.envelope.clone(),
        overwritten: scan.overwritten(),
        provider: scan.provider.name,
        activity: entry.activity,
        lines: scan.buffer.extent().lines(),
        rules: rules.clone(),
        hits: scan.hits.clone(),
        folds: vec![groups],
        extents: Vec::new(),
        marks: Vec::new(),
    }
}

fn problems(log: &Log, unlisted_steps: u64) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(fault) = log.buffer.fault() {
        problems.push(Problem {
            source: log.source.clone(),
            message: fault.to_owned(),
            unreadable: true,
        });
    }
    if unlisted_steps > 0 {
        problems.push(Problem {
            source: log.source.clone(),
            message: format!("{unlisted_steps} more steps, none of them failed, are not listed"),
            unreadable: false,
        });
    }
    problems
}

fn lost_hits(log: &Log) -> Option<Problem> {
    let fault = log.hits.fault().or(log.repair_fault.as_deref())?;
    Some(Problem {
        source: log.source.clone(),
        message: format!("some of its errors were lost from the temporary file: {fault}"),
        unreadable: true,
    })
}
