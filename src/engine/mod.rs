//! Opens the inputs, scans each log as it grows, and turns the scans into a `Report`.

mod annotate;
mod arrange;
mod choices;
mod diagnoses;
mod job_cache;
pub mod log;
mod observe;
mod outline;
mod places;
mod provisional;
mod recorded;
pub mod redraws;
mod repair;
pub mod report;
mod run_cache;
mod scan;
#[cfg(test)]
pub mod tests;
mod watch;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};

use crate::buffer::{BLOCK, pool};
use crate::history::{self, Runs};
use crate::model::{DiagnosedJob, Diagnosis, Job, LogId, Run};
use crate::provider::Outline;
use crate::remote;
use crate::rules::Rules;
use crate::source::checkout::LocalCheckout;
use crate::source::{
    self, Catalog, CatalogContents, FetchPassing, LogActivity, LogEntry, SourceOptions, Writer,
};
use arrange::LogRuns;
use diagnoses::Diagnoser;
use observe::Observer;
use places::PathResolver;
use recorded::{RecordedRuns, newest_local_run};
use run_cache::Part;
use scan::Scan;

pub use arrange::Grouping;
pub use choices::Choices;
pub use log::Log;
pub use report::{Report, ShownFinding, muted_notes};
pub use run_cache::CacheKey;
pub use watch::{Progress, Update};

/// A history of more jobs than this is long: the memory that each job takes matters.
const MANY_JOBS: usize = 2000;

#[derive(Clone, Debug)]
pub enum Input {
    Path(PathBuf),
    Url(String),
    /// The text after an `@`: a branch, a commit or a number on the checkout's forge.
    Here(String),
    Stdin,
}

/// Starts reading `inputs` into `catalog`. An input that is plainly unreadable fails at once, and other errors are
/// reported through the catalog. `first_index` is the position of the first of them among all inputs.
pub fn open(
    catalog: &Arc<Catalog>,
    inputs: &[Input],
    first_index: usize,
    options: SourceOptions,
) -> Result<()> {
    // The explorer follows a running CI build without `--follow`.
    let follow = options.follow || options.passing == FetchPassing::OnDemand;
    let remote_options = SourceOptions { follow, ..options };
    let mut files = Vec::new();
    for (input_index, input) in (first_index..).zip(inputs.iter().cloned()) {
        match input {
            Input::Stdin => source::read_stdin(catalog, input_index, options),
            Input::Url(url) => remote::open_url(catalog, input_index, &url, remote_options)?,
            Input::Here(name) => remote::open_here(catalog, input_index, name, remote_options),
            Input::Path(path) if options.follow && source::can_be_followed(&path)? => {
                source::follow_path(catalog, input_index, path, options);
            }
            Input::Path(path) if source::is_stream(&path)? => {
                source::read_stream(catalog, input_index, path, options);
            }
            Input::Path(path) => files.push((input_index, path)),
        }
    }
    source::read_files(catalog, files, options.limits);
    Ok(())
}

#[derive(Clone, Default)]
pub struct EngineSettings {
    /// Without rules, only the runs and jobs are worked out.
    pub rules: Option<Arc<Rules>>,
    pub grouping: Option<Grouping>,
    /// Where the findings' files are looked for.
    pub checkout: Option<LocalCheckout>,
    pub choices: Choices,
}

pub struct Engine {
    settings: EngineSettings,
    /// The build may still be going on, so more reports will follow.
    is_watched: bool,
    /// With this many bytes left to scan, `watch` first looks for a provisional cause.
    look_ahead_from: u64,
    scans: Vec<Scan>,
    recorded: RecordedRuns,
    diagnoser: Diagnoser,
    observer: Observer,
    path_resolver: Option<PathResolver>,
    /// Why the `Choices` do not fit the latest report. Logs that are still to come may change that.
    misfit: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ReportKind {
    /// The logs and jobs, with no diagnosis.
    Listing,
    Complete,
    /// A complete report that no other is expected to follow.
    Last,
}

impl ReportKind {
    fn of(complete: bool) -> Self {
        if complete {
            Self::Complete
        } else {
            Self::Listing
        }
    }
}

impl Engine {
    pub fn new(mut settings: EngineSettings) -> Self {
        Self {
            path_resolver: settings.checkout.take().map(PathResolver::new),
            settings,
            is_watched: false,
            look_ahead_from: u64::MAX,
            scans: Vec::new(),
            recorded: RecordedRuns::default(),
            diagnoser: Diagnoser::default(),
            observer: Observer::default(),
            misfit: None,
        }
    }

    /// Makes `watch` publish a provisional cause, if at least `bytes` are left to scan.
    pub fn with_look_ahead(mut self, bytes: u64) -> Self {
        self.look_ahead_from = bytes;
        self
    }

    /// Caches what is read from recorded runs. The lines of a cached earlier run are then missing from reports, until
    /// `watch` is asked for them with `Catalog::want`.
    pub fn with_run_cache(mut self, key: Option<CacheKey>) -> Self {
        self.recorded.key = key;
        self
    }

    /// Scans until no source has more to give, and reports.
    pub fn finish(&mut self, catalog: &Catalog) -> Result<Report> {
        self.is_watched = false;
        let mut seen = None;
        loop {
            let contents = catalog.wait_for_change(seen, None);
            seen = Some(contents.version);
            if let Some(fatal) = &contents.fatal {
                bail!("{fatal}");
            }
            while !self.advance(&contents, u64::MAX) {}
            if contents.running_sources == 0 || contents.is_abandoned {
                let report = self.last_report(&contents);
                if let Some(misfit) = &self.misfit {
                    bail!("{misfit}");
                }
                return Ok(report);
            }
        }
    }

    /// Scans about `budget` more bytes. Returns whether the scans have caught up.
    pub fn advance(&mut self, contents: &CatalogContents, budget: u64) -> bool {
        let rules = self.settings.rules.clone();
        self.advance_with(rules.as_deref(), contents, budget)
    }

    /// Lists the logs, with enough lines for a screen. No rule has to be loaded for that.
    fn first_screen(&mut self, contents: &CatalogContents) -> (Report, Progress) {
        self.advance_with(None, contents, BLOCK);
        let complete = false;
        let listed = (self.report(contents, complete), self.progress());
        // These scans lack the hits of their first lines.
        self.scans.clear();
        listed
    }

    fn advance_with(
        &mut self,
        rules: Option<&Rules>,
        contents: &CatalogContents,
        budget: u64,
    ) -> bool {
        self.start_scans(contents);
        self.recorded.open_caches(contents);
        let mut behind = Vec::from_iter(self.scans.iter_mut().enumerate());
        behind.retain(|(log, scan)| scan.is_behind() && !self.recorded.is_left_unscanned(*log));
        // A long history lists only its newest runs at first, and their logs are most often the last.
        if contents.entries.len() > MANY_JOBS {
            behind.reverse();
        }
        // The newest run is the one on screen.
        let newest = newest_local_run(contents);
        behind.sort_by_key(|(log, _)| Some(*log) != newest);

        let mut left = budget;
        let mut shares = Vec::new();
        for (_, scan) in behind {
            if left == 0 {
                break;
            }
            let unscanned = scan.buffer.len() - scan.scanned_bytes();
            shares.push((scan, left));
            left = left.saturating_sub(unscanned);
        }
        pool::map(shares, |(scan, share)| {
            scan.advance(rules, share);
            if let Some(rules) = rules {
                scan.settle_outline(rules.trusted());
            }
        });
        let deferred = &mut self.recorded.deferred;
        deferred.retain(|&log, _| self.scans[log].is_behind());
        // A live log is always a little behind, so go by the budget instead of asking the scans.
        left > 0
    }

    /// Gives a scan to each log that is new, or whose buffer was replaced.
    fn start_scans(&mut self, contents: &CatalogContents) {
        let new_logs = contents.entries.len().saturating_sub(self.scans.len());
        self.scans.reserve(new_logs);
        for (log, entry) in contents.entries.iter().enumerate() {
            if log == self.scans.len() {
                self.scans.push(Scan::new(log, entry.buffer.clone()));
            } else if !Arc::ptr_eq(&self.scans[log].buffer, &entry.buffer) {
                self.scans[log] = Scan::new(log, entry.buffer.clone());
                self.diagnoser = Diagnoser::default();
                self.observer = Observer::default();
            }
        }
    }

    pub fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        for (log, scan) in self.scans.iter().enumerate() {
            if !self.recorded.is_left_unscanned(log) {
                progress.done_bytes += scan.scanned_bytes();
                progress.all_bytes += scan.buffer.len();
            }
        }
        progress
    }

    /// Whether some earlier recorded run has no cache to stand in for it, and is not yet scanned.
    fn is_reading_earlier_runs(&self, contents: &CatalogContents) -> bool {
        let newest = newest_local_run(contents).unwrap_or(0);
        self.scans
            .iter()
            .enumerate()
            .take(newest)
            .any(|(log, scan)| {
                let is_recorded = contents.entries[log].cache_file.is_some();
                is_recorded && scan.is_behind() && !self.recorded.deferred.contains_key(&log)
            })
    }

    /// Without `complete`, the logs and jobs are only listed, since a partial scan could give a wrong diagnosis.
    pub fn report(&mut self, contents: &CatalogContents, complete: bool) -> Report {
        let rules = self.settings.rules.clone().unwrap_or_default();
        let concludes = complete && self.settings.rules.is_some();
        let verdict_rules = concludes.then_some(rules.trusted());
        let outlines = self.outlines(|_, scan| scan.outline(verdict_rules));
        let logs = self.logs(contents);
        self.report_on(contents, logs, outlines, ReportKind::of(complete))
    }

    /// A complete report that frees the scans as it goes, and caches nothing. Any later one must scan all logs again.
    fn last_report(&mut self, contents: &CatalogContents) -> Report {
        // A local build may be run again, and the cache of a recorded run is written from its scan.
        let has_local_run = newest_local_run(contents).is_some();
        if has_local_run || !self.scans.iter().all(Scan::is_finished) {
            let complete = true;
            return self.report(contents, complete);
        }
        let logs = self.logs(contents);
        let verdict_rules = self.settings.rules.as_deref().map(Rules::trusted);
        let scans = std::mem::take(&mut self.scans);
        let outlines = pool::map(scans, |scan| scan.into_outline(verdict_rules));
        self.report_on(contents, logs, outlines, ReportKind::Last)
    }

    /// Each log as far as it is scanned, without its groups.
    fn logs(&self, contents: &CatalogContents) -> Vec<Log> {
        let rules = self.settings.rules.clone().unwrap_or_default();
        let as_log = |(entry, scan): (&Arc<LogEntry>, &Scan)| new_log(entry, scan, &rules);
        contents
            .entries
            .iter()
            .zip(&self.scans)
            .map(as_log)
            .collect()
    }

    /// Each log's outline: from its cache if the log is deferred, and else from `read`.
    fn outlines(&mut self, read: impl Fn(LogId, &Scan) -> Outline + Sync) -> Vec<Outline> {
        let scans = self.scans.iter_mut().enumerate().collect();
        pool::map(scans, |(log, scan)| {
            match self.recorded.deferred.get(&log) {
                Some(outline) => outline.clone(),
                None => read(log, scan),
            }
        })
    }

    fn report_on(
        &mut self,
        contents: &CatalogContents,
        logs: Vec<Log>,
        outlines: Vec<Outline>,
        kind: ReportKind,
    ) -> Report {
        let complete = kind != ReportKind::Listing;
        let rules = self.settings.rules.clone().unwrap_or_default();
        let concludes = complete && self.settings.rules.is_some();
        // A running build does not wait for its history, and half of a history would give wrong claims.
        let omits_earlier_runs = concludes && self.is_reading_earlier_runs(contents);
        let newest = newest_local_run(contents);
        let mut report = Report {
            logs,
            problems: contents.problems.clone(),
            named: contents.entries.iter().position(|entry| entry.job.is_named),
            complete,
            ..Report::default()
        };
        let mut runs_by_log = Vec::with_capacity(outlines.len());
        for (id, outline) in outlines.into_iter().enumerate() {
            let entry = &contents.entries[id];
            let log = &mut report.logs[id];
            let is_scanned = kind == ReportKind::Last || self.scans[id].is_finished();
            self.recorded.attach_cache(id, log, &outline, is_scanned);
            log.groups = outline.folds;
            let is_earlier_run = entry.job.local.is_some() && Some(id) != newest;
            let is_omitted = entry.is_withdrawn || (omits_earlier_runs && is_earlier_run);
            if !is_omitted {
                let goes_on = match entry.activity {
                    LogActivity::Quiet(Writer::Unknown) if concludes => {
                        !self.scans[id].has_closed(&rules)
                    }
                    LogActivity::Quiet(Writer::Gone) => false,
                    activity => activity.is_live(),
                };
                let runs = arrange::runs_in_log(id, entry, outline.runs, log.lines, goes_on);
                runs_by_log.push(LogRuns { entry, runs });
            }
            report.add_notes_on_log(id, outline.unlisted_steps);
        }
        let mut arranged = arrange::with_base(
            runs_by_log,
            contents.base_input.as_ref(),
            self.settings.grouping,
        );
        report.grouping = arranged.grouping;
        if kind == ReportKind::Listing && report.named.is_none() {
            leave_out_old_runs(&mut arranged.runs, &mut report.logs);
        }
        self.misfit = self
            .settings
            .choices
            .apply_exit_status(&mut arranged.runs)
            .err();
        let runs = Runs::new(arranged.runs);
        if concludes {
            self.conclude(&mut report, runs, &rules, kind);
        } else {
            report.runs = self.narrowed(runs.diagnosed(|job| DiagnosedJob {
                job,
                diagnosis: Diagnosis::default(),
            }));
        }
        report
    }

    fn narrowed(&mut self, runs: Runs) -> Runs {
        self.settings.choices.narrow(runs).unwrap_or_else(|misfit| {
            self.misfit = Some(misfit);
            Runs::default()
        })
    }

    /// Diagnoses the jobs, and compares them to get their history.
    fn conclude(&mut self, report: &mut Report, runs: Runs<Job>, rules: &Rules, kind: ReportKind) {
        let logs = &mut report.logs;
        redraws::restore_errors(logs, &runs);
        let is_cached = self.is_watched && kind != ReportKind::Last;
        let (runs, mut outside_jobs) = self.diagnoser.diagnose(logs, runs, rules, is_cached);
        let mut runs = self.narrowed(runs);
        if self.settings.choices.narrows() {
            outside_jobs.clear();
        }
        if let Some(path_resolver) = &mut self.path_resolver {
            runs.jobs_mut().for_each(|job| path_resolver.add_paths(job));
        }
        let observed = self.observer.observe(logs, &runs, rules, self.is_watched);
        if kind == ReportKind::Last {
            self.diagnoser = Diagnoser::default();
            self.observer = Observer::default();
        }
        (report.runs, report.history) = history::compare(runs, observed, logs, rules);
        annotate::annotate(logs, &report.runs, &outside_jobs);
        for diagnosis in outside_jobs {
            report.unattributed.extend(diagnosis.findings);
        }
        report.add_notes_on_diagnoses();
        self.save_caches(report, rules);
    }

    /// Completes the cache of each recorded run. The outline goes in last: with it, the cache stands in for the log.
    fn save_caches(&self, report: &Report, rules: &Rules) {
        let mut tasks = Vec::new();
        for (_, job) in report.runs.cells() {
            if let Some(cache) = &report.logs[job.log].cache {
                let read_outline = || self.scans[job.log].outline(Some(rules.trusted()));
                let new_outline = (!cache.has(Part::Outline)).then(read_outline);
                tasks.push((job, cache, new_outline));
            }
        }
        pool::map(tasks, |(job, cache, new_outline)| {
            if let Some(outline) = new_outline {
                observe::cache_for_later_runs(job, &report.logs, rules);
                cache.put(Part::Outline, (), &outline);
            }
            // A run that has no cache is only slower to read.
            let _ = cache.save();
        });
    }
}

/// For the callbacks of `Engine::watch` and `Log::scan`.
pub fn stop_if(condition: bool) -> ControlFlow<()> {
    if condition {
        ControlFlow::Break(())
    } else {
        ControlFlow::Continue(())
    }
}

/// Keeps the base's runs, and the newest runs up to `MANY_JOBS` jobs. A listing stays on screen while the complete
/// report is made, so a long history would otherwise be held twice.
fn leave_out_old_runs(runs: &mut Vec<Run>, logs: &mut [Log]) {
    let base_runs = runs.partition_point(Run::is_base);
    let mut first_kept = runs.len();
    let mut kept_jobs = 0;
    while first_kept > base_runs && kept_jobs < MANY_JOBS {
        first_kept -= 1;
        kept_jobs += runs[first_kept].jobs.len();
    }
    for job in runs.drain(base_runs..first_kept).flat_map(|run| run.jobs) {
        logs[job.log].groups = Vec::new();
    }
}

fn new_log(entry: &LogEntry, scan: &Scan, rules: &Arc<Rules>) -> Log {
    Log {
        id: scan.log,
        source: entry.source.clone(),
        buffer: scan.buffer.clone(),
        repaired: scan.repaired().clone(),
        repair_error: scan.repair_error.clone(),
        xml_lines: entry.xml_lines.clone(),
        envelope: scan.envelope.clone(),
        overwritten: scan.overwritten(),
        provider: scan.provider.name,
        activity: entry.activity,
        lines: scan.buffer.extent().lines(),
        rules: rules.clone(),
        hits: scan.hits.clone(),
        cache: None,
        groups: Vec::new(),
        annotator: None,
        annotations: OnceLock::new(),
    }
}
