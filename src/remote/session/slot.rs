//! A slot: one listed job, with the fetching of its log and its test reports.

use std::sync::Arc;

use super::connections::Connection;
use crate::buffer::Buffer;
use crate::model::{BranchStart, Commit, JobFacts, LogId, RunFacts, Status};
use crate::remote::http::{Fault, FaultKind, Result, TRIES};
use crate::remote::service::{CiJob, LogSource, lacks_closing_line};
use crate::source::{LogActivity, LogEntry};

#[derive(Clone, Copy, PartialEq)]
pub enum FetchState {
    /// The job is running, and its log is being followed.
    Live,
    /// The log has not been fetched yet.
    Due,
    /// The job has just ended, and its log is not complete yet.
    Late,
    Done,
}

/// The listing that a job came from.
#[derive(Clone, Copy, PartialEq)]
pub enum ListedBy {
    Primary,
    Checks,
    /// The history or the base.
    Past,
}

pub struct Slot {
    pub job: CiJob,
    pub listed_by: ListedBy,
    pub log: LogId,
    pub state: FetchState,
    pub buffer: Arc<Buffer>,
    pub branch_starts: Vec<BranchStart>,
    pub commits: Option<Arc<[Commit]>>,
    /// Why the log is missing or incomplete.
    pub problem: Option<String>,
    /// The log is fetched even if the user does not ask for it.
    pub is_needed: bool,
    /// The number of further polls to wait for a missing log.
    pub retries_left: u32,
    pub has_asked_for_tests: bool,
    pub is_withdrawn: bool,
}

impl Slot {
    pub fn new(job: CiJob, listed_by: ListedBy, follow: bool) -> Self {
        Self {
            state: first_state(&job, follow),
            job,
            listed_by,
            log: 0,
            buffer: Buffer::spool().into(),
            branch_starts: Vec::new(),
            commits: None,
            problem: None,
            is_needed: false,
            retries_left: 0,
            has_asked_for_tests: false,
            is_withdrawn: false,
        }
    }

    /// Applies a later listing of the same job.
    pub fn update(&mut self, job: CiJob, follow: bool) {
        if self.state == FetchState::Live || self.job.log.is_none() {
            self.state = first_state(&job, follow);
            // A skipped job can still be started by hand.
            if self.buffer.is_closed() {
                self.buffer = Buffer::spool().into();
            }
            // Complete a log that was being followed. The log of a job that passed unseen can wait.
            let has_passed_unseen = job.status() == Status::Passed && self.buffer.len() == 0;
            self.retries_left = if has_passed_unseen { 0 } else { TRIES };
        }
        // A termination that was asked for when the log turned out to be missing is in no listing.
        let termination = job
            .facts
            .termination
            .clone()
            .or(self.job.facts.termination.take());
        self.job = job;
        self.job.facts.termination = termination;
        self.is_withdrawn = false;
    }

    /// Whether `other` is the same job, or another step of the same job.
    pub fn is_of_job(&self, other: &CiJob) -> bool {
        self.job.run.key == other.run.key && self.job.name() == other.name()
    }

    /// Whether the job ended while it was followed, and its log is still awaited.
    pub fn has_just_ended(&self) -> bool {
        self.state == FetchState::Late || (self.state == FetchState::Due && self.retries_left > 0)
    }

    pub fn are_test_reports_due(&self) -> bool {
        let has_ended = self.job.status().is_passed_or_failed();
        let may_have_tests = self.job.log.is_some() || self.job.facts.step_log.is_some();
        let is_fetched = self.state == FetchState::Done && may_have_tests;
        has_ended && is_fetched && !self.has_asked_for_tests
    }

    /// Fetches the log. Fails if the log should exist and cannot be read.
    pub fn fetch(&mut self, connection: &mut Connection) -> Result<()> {
        self.state = FetchState::Done;
        self.problem = None;
        let http = connection.logs.http.clone();
        http.show_activity(Some(format!("downloading {}", self.job.name())));
        // Load into an unpublished buffer, so that the analysis sees a finished log only when it is complete.
        if self.buffer.len() == 0 {
            self.buffer = Buffer::spool().into();
        }
        let mut loaded = self.load(connection);
        if loaded.is_ok() && !self.job.is_running() && lacks_closing_line(&self.job, &self.buffer) {
            self.problem = Some("The log may be cut: it lacks its closing line.".into());
        }
        let is_absent = loaded.as_ref().is_err_and(Fault::is_absent);
        if is_absent && self.job.is_check {
            // A check needs no log: its text is all that it has.
            loaded = Ok(());
        }
        if is_absent && self.job.stand_in_text().is_none() && self.job.status() == Status::Failed {
            self.job.facts.termination = connection.ci.termination(&self.job);
        }
        if (loaded.is_ok() || is_absent)
            && let Some(text) = self.job.stand_in_text()
        {
            loaded = Ok(());
            if self.buffer.len() == 0 {
                let appended = self.buffer.append(format!("{text}\n").as_bytes());
                loaded = appended.map_err(Fault::from);
            }
        }
        http.show_activity(None);

        let Err(fault) = loaded else {
            return Ok(());
        };
        let ran_to_its_end = self.job.status().is_passed_or_failed();
        if fault.kind == FaultKind::NotFound && !ran_to_its_end {
            self.problem = Some("This job has no log.".into());
        } else if matches!(fault.kind, FaultKind::NotFound | FaultKind::Truncated)
            && self.retries_left > 0
        {
            self.state = FetchState::Late;
            self.retries_left -= 1;
        } else if !http.catalog.is_stopped() {
            self.problem = Some(fault.to_string());
            return Err(fault);
        }
        Ok(())
    }

    fn load(&mut self, connection: &mut Connection) -> Result<()> {
        let Some(url) = &self.job.log else {
            return Ok(());
        };
        let Connection { ci, logs } = connection;
        let job = &self.job;
        let source = LogSource { logs, job, url };
        ci.load(source, &mut self.buffer)?;
        if self.buffer.len() == 0 {
            let message = "the log is empty: it was erased, has expired or was never sent";
            return Err(FaultKind::NotFound.because(message));
        }
        self.branch_starts = ci.branch_starts(source, &self.buffer);
        Ok(())
    }

    /// Reads more of a running job's log. Returns whether there is anything new to show.
    pub fn tail(&mut self, connection: &mut Connection) -> bool {
        let Some(url) = &self.job.log else {
            return false;
        };
        let buffer_before = self.buffer.clone();
        let length_before = self.buffer.len();
        let problem_before = self.problem.take();
        let Connection { ci, logs } = connection;
        let job = &self.job;
        let tailed = ci.tail(LogSource { logs, job, url }, &mut self.buffer);
        self.problem = tailed.err().map(|fault| fault.to_string());
        !Arc::ptr_eq(&buffer_before, &self.buffer)
            || length_before != self.buffer.len()
            || problem_before != self.problem
    }

    /// Lists a finished job's test reports beside its log, for the input at `input_index`.
    pub fn add_test_reports(&mut self, connection: &mut Connection, input_index: usize) {
        self.has_asked_for_tests = true;
        let http = &connection.logs.http;
        let reports = match connection.ci.test_reports(&self.job) {
            Ok(reports) => reports,
            Err(fault) => {
                // Suggest a token only if the job failed.
                if fault.kind != FaultKind::NeedsToken || self.job.status() == Status::Failed {
                    http.remark("the CI's test reports", fault);
                }
                return;
            }
        };
        for report in reports {
            report.text.close();
            http.catalog.add(LogEntry {
                buffer: report.text.into(),
                run: self.entry(input_index).run,
                job: Arc::new(JobFacts {
                    report_of: Some(self.job.source.clone()),
                    ..JobFacts::default()
                }),
                ..LogEntry::new(input_index, report.source)
            });
        }
    }

    /// The job's catalog entry, for the input at `input_index`.
    pub fn entry(&self, input_index: usize) -> LogEntry {
        let is_empty = self.buffer.len() == 0;
        let activity = match self.state {
            FetchState::Live | FetchState::Late => LogActivity::Writing,
            FetchState::Due if is_empty => LogActivity::Deferred,
            FetchState::Due => LogActivity::Writing,
            FetchState::Done => LogActivity::Finished,
        };
        if self.state == FetchState::Done {
            self.buffer.close();
        }
        let job = &self.job;
        let is_cut = self.state == FetchState::Done && self.problem.is_some() && !is_empty;
        LogEntry {
            input_index,
            source: job.source.clone(),
            buffer: self.buffer.clone(),
            run: Some(Arc::new(RunFacts {
                // A run that is given twice becomes two runs, not one with every job doubled.
                key: format!("{input_index} {}", job.run.key),
                commits: self.commits.clone(),
                ..job.run.clone()
            })),
            job: Arc::new(JobFacts {
                note: self.problem.clone().or_else(|| job.facts.note.clone()),
                branch_starts: self.branch_starts.clone(),
                is_excerpt: job.is_check || is_cut,
                ..job.facts.clone()
            }),
            activity,
            stub: is_empty && (self.state == FetchState::Done || job.log.is_none()),
            is_withdrawn: self.is_withdrawn,
            xml_lines: Arc::default(),
            cache_file: None,
        }
    }
}

fn first_state(job: &CiJob, follow: bool) -> FetchState {
    if job.is_running() && follow {
        FetchState::Live
    } else if job.log.is_some() || job.stand_in_text().is_some() {
        FetchState::Due
    } else {
        FetchState::Done
    }
}
