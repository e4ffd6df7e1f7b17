//! Keeps each log's scan up with its buffer, and makes a report of what the scans know.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::arrange::{self, Piece, Reading};
use super::scan::Scan;
use super::{Cell, Log, Report, assemble, failures, outline, parallel};
use crate::diagnose::{self, Evidence, Rules};
use crate::model::{Job, LogId, Problem, Span, Status, StatusFrom};
use crate::source::{Activity, Catalog, Contents};

#[derive(Clone, Default)]
pub struct Settings {
    /// Without rules, only the runs and jobs are worked out.
    pub rules: Option<Arc<Rules>>,
    pub reading: Option<Reading>,
}

/// All that a job's evidence depends on: its lines, its status, its failed steps, its log's length and the thrift.
type EvidenceKey = (Vec<Span>, Status, Vec<Span>, u64, usize);

pub struct Engine {
    settings: Settings,
    /// Reports are of a moment in a build that goes on.
    pub(super) is_watched: bool,
    scans: Vec<Scan>,
    evidence: HashMap<EvidenceKey, Arc<Evidence>>,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            is_watched: false,
            scans: Vec::new(),
            evidence: HashMap::new(),
        }
    }

    /// Scans until no source has more to give, and reports.
    pub fn finish(&mut self, catalog: &Catalog) -> Result<Report> {
        self.is_watched = false;
        let mut version = u64::MAX;
        loop {
            let contents = catalog.after(version, None);
            version = contents.version;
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
        for (log, entry) in contents.entries.iter().enumerate() {
            if log == self.scans.len() {
                self.scans.push(Scan::new(log, entry.buffer.clone()));
            } else if !Arc::ptr_eq(&self.scans[log].buffer, &entry.buffer) {
                self.scans[log] = Scan::new(log, entry.buffer.clone());
                self.evidence.clear();
            }
        }
        let mut left = budget;
        let behind = self
            .scans
            .iter_mut()
            .filter(|scan| scan.is_behind())
            .map_while(|scan| {
                let share = Some(left).filter(|&left| left > 0)?;
                left = left.saturating_sub(scan.buffer.len() - scan.scanned_bytes());
                Some((scan, share))
            });
        let rules = self.settings.rules.as_deref();
        parallel::map(behind.collect(), |(scan, share)| scan.advance(rules, share));
        // A live log is always a little behind.
        left > 0
    }

    /// The bytes scanned, and the bytes at hand.
    pub fn progress(&self) -> (u64, u64) {
        self.scans.iter().fold((0, 0), |(done, all), scan| {
            (done + scan.scanned_bytes(), all + scan.buffer.len())
        })
    }

    /// Without `complete`, the logs are listed but nothing is concluded from a part of them.
    pub fn report(&mut self, contents: &Contents, complete: bool) -> Report {
        let named = contents.entries.iter().position(|entry| entry.job.is_named);
        let mut report = Report {
            problems: contents.problems.clone(),
            named,
            complete,
            ..Report::default()
        };
        let mut pieces = Vec::new();
        let open_ended = self.settings.rules.is_none() || !complete;
        let outlines = parallel::map(self.scans.iter_mut().collect(), |scan| {
            scan.outline(open_ended)
        });
        for (log, ((entry, scan), outline)) in contents
            .entries
            .iter()
            .zip(&self.scans)
            .zip(outlines)
            .enumerate()
        {
            let mut problem = |message, unreadable| {
                report.problems.push(Problem {
                    source: entry.source.clone(),
                    message,
                    unreadable,
                })
            };
            scan.buffer
                .fault()
                .into_iter()
                .for_each(|fault| problem(fault.to_owned(), true));
            if outline.unlisted_steps > 0 {
                problem(
                    format!(
                        "{} more steps, none of them failed, are not listed",
                        outline.unlisted_steps
                    ),
                    false,
                );
            }
            pieces.push(Piece {
                entry,
                runs: assemble::runs(log, entry, outline.runs, scan.buffer.extent().lines()),
            });
            let (source, buffer, provider) = (
                entry.source.clone(),
                scan.buffer.clone(),
                scan.provider.name,
            );
            report.logs.push(Log {
                source,
                buffer,
                envelope: scan.envelope,
                provider,
                activity: entry.activity,
                lines: scan.buffer.extent().lines(),
                folds: vec![outline.folds],
                extents: Vec::new(),
                marks: Vec::new(),
            });
        }
        (report.runs, report.reading) = arrange::arrange(pieces, self.settings.reading);
        if let Some(rules) = self.settings.rules.clone().filter(|_| complete) {
            self.diagnose(&rules, &mut report);
        }
        report
    }

    fn diagnose(&mut self, rules: &Rules, report: &mut Report) {
        // Text that belongs to no job is read as if it were one.
        let stand_in = |log| Job {
            log,
            spans: report.outside_jobs(log),
            status: Status::Skipped,
            ..Job::default()
        };
        let mut outside: Vec<_> = (0..report.logs.len())
            .map(stand_in)
            .filter(|job| !job.spans.is_empty())
            .collect();
        let cells: Vec<Cell> = report.cells().map(|(cell, _)| cell).collect();
        let evidence = self.gather(
            rules,
            report.cells().map(|(_, job)| job).chain(&outside).collect(),
        );
        for (cell, evidence) in cells.iter().zip(&evidence) {
            let job = &mut report.runs[cell.run].jobs[cell.job];
            if job.status == Status::Unknown && evidence.stopped {
                (job.status, job.status_from) = (Status::Failed, StatusFrom::Inferred);
            } else if job.status == Status::Unknown
                && report.logs[job.log].activity == Activity::Quiet
            {
                assemble::set_running(job);
            }
        }
        for (&cell, own) in cells.iter().zip(&evidence) {
            let passing = report
                .passing_run_of(cell)
                .and_then(|passing| cells.binary_search(&passing).ok());
            let harmless = passing
                .iter()
                .flat_map(|&at| evidence[at].errors())
                .collect();
            diagnose::rank(
                rules,
                own,
                &harmless,
                &mut report.runs[cell.run].jobs[cell.job],
            );
        }
        for (job, own) in outside.iter_mut().zip(&evidence[cells.len()..]) {
            diagnose::rank(rules, own, &Default::default(), job);
            report.unattributed.append(&mut job.findings);
        }

        report.runs.iter_mut().for_each(failures::find_siblings);
        report.failures = failures::group(report, self.is_watched);
        outline::complete(
            report,
            evidence
                .iter()
                .flat_map(|evidence| evidence.marks.iter().copied()),
        );
    }

    /// Each job's evidence, read anew only where the job has changed.
    fn gather(&mut self, rules: &Rules, jobs: Vec<&Job>) -> Vec<Arc<Evidence>> {
        let scanned: Vec<_> = self.scans.iter().map(Scan::scanned).collect();
        let (logs, known) = (|log: LogId| scanned[log], &self.evidence);
        let thrift = Evidence::thrift(&logs, &jobs);
        let gathered = parallel::map(jobs, |job| {
            let failed = job.failed_steps().filter_map(|step| step.span).collect();
            let key = (
                job.spans.clone(),
                job.status,
                failed,
                scanned[job.log].buffer.extent().end,
                thrift,
            );
            let evidence = known
                .get(&key)
                .cloned()
                .unwrap_or_else(|| Evidence::gather(rules, &logs, job, thrift).into());
            (key, evidence)
        });
        let evidence = gathered
            .iter()
            .map(|(_, evidence)| evidence.clone())
            .collect();
        self.evidence = gathered.into_iter().collect();
        evidence
    }
}
