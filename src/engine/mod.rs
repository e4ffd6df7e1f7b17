//! Opens the inputs, scans each log as it grows, and turns the scans into a `Report`.

mod arrange;
mod diagnoses;
mod job_cache;
pub mod log;
mod observe;
mod outline;
mod places;
pub mod redraws;
mod repair;
pub mod report;
mod scan;
#[cfg(test)]
pub mod tests;
mod watch;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::buffer::pool;
use crate::history::{self, Runs};
use crate::model::{DiagnosedJob, Diagnosis, Fold, Job};
use crate::remote;
use crate::rules::Rules;
use crate::source::checkout::LocalCheckout;
use crate::source::{self, Catalog, CatalogContents, FetchPassing, LogEntry, SourceOptions};
use arrange::LogRuns;
use diagnoses::Diagnoser;
use observe::Observer;
use places::PathResolver;
use scan::Scan;

pub use arrange::Grouping;
pub use log::Log;
pub use report::{Report, ShownFinding, muted_notes};
pub use watch::{Progress, Update};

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
                source::follow_path(catalog, input_index, path, options.limits);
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
}

pub struct Engine {
    settings: EngineSettings,
    /// The build may still be going on, so more reports will follow.
    is_watched: bool,
    scans: Vec<Scan>,
    diagnoser: Diagnoser,
    observer: Observer,
    path_resolver: Option<PathResolver>,
}

impl Engine {
    pub fn new(mut settings: EngineSettings) -> Self {
        Self {
            path_resolver: settings.checkout.take().map(PathResolver::new),
            settings,
            is_watched: false,
            scans: Vec::new(),
            diagnoser: Diagnoser::default(),
            observer: Observer::default(),
        }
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
            if contents.running_sources == 0 {
                return Ok(self.report(&contents, true));
            }
        }
    }

    /// Scans about `budget` more bytes. Returns whether the scans have caught up.
    pub fn advance(&mut self, contents: &CatalogContents, budget: u64) -> bool {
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
        // A live log is always a little behind, so go by the budget instead of asking the scans.
        left > 0
    }

    /// Gives a scan to each log that is new, or whose buffer was replaced.
    fn start_scans(&mut self, contents: &CatalogContents) {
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
        Progress {
            done_bytes: self.scans.iter().map(Scan::scanned_bytes).sum(),
            all_bytes: self.scans.iter().map(|scan| scan.buffer.len()).sum(),
        }
    }

    /// Without `complete`, the logs and jobs are only listed, since a partial scan could give a wrong diagnosis.
    pub fn report(&mut self, contents: &CatalogContents, complete: bool) -> Report {
        let rules = self.settings.rules.clone().unwrap_or_default();
        let concludes = complete && self.settings.rules.is_some();
        let verdict_rules = concludes.then_some(rules.trusted());
        let outlines = pool::map(self.scans.iter_mut().collect(), |scan| {
            scan.outline(verdict_rules)
        });

        let mut report = Report {
            problems: contents.problems.clone(),
            named: contents.entries.iter().position(|entry| entry.job.is_named),
            complete,
            ..Report::default()
        };
        let mut runs_by_log = Vec::new();
        for (id, outline) in outlines.into_iter().enumerate() {
            let entry = &contents.entries[id];
            let log = new_log(entry, &self.scans[id], outline.folds, &rules);
            if !entry.is_withdrawn {
                let runs = arrange::runs_in_log(id, entry, outline.runs, log.lines);
                runs_by_log.push(LogRuns { entry, runs });
            }
            report.add_log(log, outline.unlisted_steps);
        }
        let arranged = arrange::with_base(
            runs_by_log,
            contents.base_input.as_ref(),
            self.settings.grouping,
        );
        report.grouping = arranged.grouping;
        let runs = Runs::new(arranged.runs);
        if concludes {
            self.conclude(&mut report, runs, &rules);
        } else {
            report.runs = runs.diagnosed(|job| DiagnosedJob {
                job,
                diagnosis: Diagnosis::default(),
            });
        }
        report
    }

    /// Diagnoses the jobs, and compares them to get their history.
    fn conclude(&mut self, report: &mut Report, runs: Runs<Job>, rules: &Rules) {
        let logs = &mut report.logs;
        redraws::restore_errors(logs, &runs);
        let (mut runs, outside_jobs) = self.diagnoser.diagnose(logs, runs, rules, self.is_watched);
        if let Some(path_resolver) = &mut self.path_resolver {
            runs.jobs_mut().for_each(|job| path_resolver.add_paths(job));
        }
        let observed = self.observer.observe(logs, &runs, rules, self.is_watched);
        (report.runs, report.history) = history::compare(runs, observed, logs, rules);
        log::annotate(logs, &report.runs, &outside_jobs);
        for diagnosis in outside_jobs {
            report.unattributed.extend(diagnosis.findings);
        }
        report.add_notes_on_diagnoses();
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

fn new_log(entry: &LogEntry, scan: &Scan, groups: Vec<Fold>, rules: &Arc<Rules>) -> Log {
    Log {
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
        folds: vec![groups],
        extents: Vec::new(),
        marks: Vec::new(),
    }
}
