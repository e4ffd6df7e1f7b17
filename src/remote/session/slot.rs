//! One listed job, with the fetching of its log and its test reports.

use std::sync::Arc;

use super::connections::Connection;
use crate::buffer::Buffer;
use crate::model::{Commit, JobFacts, LogId, Owner, RunFacts, Status};
use crate::remote::http::TRIES;
use crate::remote::http::fault::{Fault, Kind, Result};
use crate::remote::service::job::Job;
use crate::source::{Activity, Entry};

/// How far back from a log's end the CI's last words are looked for.
const END_OF_LOG: usize = 256 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// The job runs, and is being followed.
    Live,
    /// Its log is yet to be fetched.
    Due,
    /// It has just ended, and its log is not all there yet.
    Late,
    Done,
}

/// Which question a job was the answer to.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The primary CI's listing.
    Primary,
    /// The checks of other CIs.
    Checks,
    /// The history or the base.
    Past,
}

pub struct Slot {
    pub job: Job,
    pub origin: Origin,
    pub log: LogId,
    pub state: State,
    pub buffer: Arc<Buffer>,
    pub owners: Vec<Owner>,
    pub commits: Option<Arc<[Commit]>>,
    /// Why the log is missing or incomplete.
    pub trouble: Option<String>,
    /// Fetched without being asked for.
    pub is_needed: bool,
    /// How many more polls a missing log is waited for.
    pub grace: u32,
    /// Its CI has been asked for its test reports.
    pub has_asked_for_tests: bool,
    pub is_withdrawn: bool,
}

fn first_state(job: &Job, follow: bool) -> State {
    if job.is_running() && follow {
        State::Live
    } else if job.log.is_some() || job.last_words.is_some() {
        State::Due
    } else {
        State::Done
    }
}

impl Slot {
    pub fn new(job: Job, origin: Origin, follow: bool) -> Self {
        Self {
            state: first_state(&job, follow),
            job,
            origin,
            log: 0,
            buffer: Buffer::spool().into(),
            owners: Vec::new(),
            commits: None,
            trouble: None,
            is_needed: false,
            grace: 0,
            has_asked_for_tests: false,
            is_withdrawn: false,
        }
    }

    /// Takes what a later listing says of its job.
    pub fn update(&mut self, job: Job, follow: bool) {
        if self.state == State::Live || self.job.log.is_none() {
            self.state = first_state(&job, follow);
            // A skipped job can yet be started by hand.
            if self.buffer.is_closed() {
                self.buffer = Buffer::spool().into();
            }
            // What was tailed is completed; a job that passed unseen can wait.
            let has_passed_unseen = job.status() == Status::Passed && self.buffer.len() == 0;
            self.grace = if has_passed_unseen { 0 } else { TRIES };
        }
        self.job = job;
        self.is_withdrawn = false;
    }

    /// Whether both are of one job: its steps may have logs of their own.
    pub fn is_of_job(&self, other: &Job) -> bool {
        self.job.run.key == other.run.key && self.job.name() == other.name()
    }

    /// Whether its job was seen to end, and its log is still awaited.
    pub fn has_just_ended(&self) -> bool {
        self.state == State::Late || (self.state == State::Due && self.grace > 0)
    }

    pub fn are_test_reports_due(&self) -> bool {
        let has_ended = self.job.status().is_passed_or_failed();
        let is_fetched = self.state == State::Done && self.job.log.is_some();
        has_ended && is_fetched && !self.has_asked_for_tests
    }

    pub fn add_last_words(&self, words: &str) -> std::io::Result<()> {
        let offset = self.buffer.len().saturating_sub(END_OF_LOG as u64);
        let end = self.buffer.read(offset, END_OF_LOG);
        if memchr::memmem::find(&end, words.as_bytes()).is_some() {
            return Ok(());
        }
        let newline = if end.is_empty() || end.ends_with(b"\n") {
            ""
        } else {
            "\n"
        };
        self.buffer.append(format!("{newline}{words}\n").as_bytes())
    }

    /// For the input at `order`.
    pub fn entry(&self, order: usize) -> Entry {
        let is_empty = self.buffer.len() == 0;
        let activity = match self.state {
            State::Live | State::Late => Activity::Writing,
            State::Due if is_empty => Activity::Deferred,
            State::Due => Activity::Writing,
            State::Done => Activity::Finished,
        };
        if self.state == State::Done {
            self.buffer.close();
        }
        let job = &self.job;
        let is_cut = self.state == State::Done && self.trouble.is_some() && !is_empty;
        Entry {
            order,
            source: job.source.clone(),
            buffer: self.buffer.clone(),
            run: Some(RunFacts {
                // The same run given twice is two runs, not one with every job doubled.
                key: format!("{order} {}", job.run.key),
                commits: self.commits.clone(),
                ..job.run.clone()
            }),
            job: JobFacts {
                note: self.trouble.clone().or_else(|| job.facts.note.clone()),
                owners: self.owners.clone(),
                is_excerpt: job.is_check || is_cut,
                ..job.facts.clone()
            },
            activity,
            stub: is_empty && (self.state == State::Done || job.log.is_none()),
            is_withdrawn: self.is_withdrawn,
        }
    }
}

/// Returns the fault, if the log should be there and is not.
pub fn fetch(slot: &mut Slot, connection: &mut Connection) -> Result<()> {
    slot.state = State::Done;
    slot.trouble = None;
    let http = connection.logs.http.clone();
    http.doing(Some(format!("downloading {}", slot.job.name())));
    // The analysis is shown nothing of a finished log until all of it is there.
    if slot.buffer.len() == 0 {
        slot.buffer = Buffer::spool().into();
    }
    let mut loaded = load(slot, connection);
    if loaded.is_ok() && !slot.job.is_running() && slot.job.ending.is_missing_from(&slot.buffer) {
        slot.trouble = Some("The log may be cut: it lacks its closing line.".into());
    }
    let is_absent = loaded.as_ref().is_err_and(Fault::is_absence);
    if is_absent && slot.job.is_check {
        // A check's own words are all that it has.
        loaded = Ok(());
    }
    let mut last_words = slot.job.last_words.clone();
    if last_words.is_none() && is_absent && slot.job.status() == Status::Failed {
        last_words = connection.ci.last_words(&slot.job);
    }
    if let Some(words) = last_words
        && (loaded.is_ok() || is_absent)
    {
        loaded = slot.add_last_words(&words).map_err(Fault::from);
    }
    http.doing(None);

    let Err(fault) = loaded else {
        return Ok(());
    };
    let ran_to_its_end = slot.job.status().is_passed_or_failed();
    if fault.kind == Kind::Missing && !ran_to_its_end {
        slot.trouble = Some("This job has no log.".into());
    } else if matches!(fault.kind, Kind::Missing | Kind::Cut) && slot.grace > 0 {
        slot.state = State::Late;
        slot.grace -= 1;
    } else if !http.catalog.is_stopped() {
        slot.trouble = Some(fault.to_string());
        return Err(fault);
    }
    Ok(())
}

fn load(slot: &mut Slot, connection: &mut Connection) -> Result<()> {
    let Some(url) = &slot.job.log else {
        return Ok(());
    };
    let Connection { ci, logs } = connection;
    ci.load(logs, &slot.job, url, &mut slot.buffer)?;
    if slot.buffer.len() == 0 {
        let message = "the log is empty: it was erased, has expired or was never sent";
        return Err(Kind::Missing.because(message));
    }
    slot.owners = ci.owners(logs, &slot.job, url, &slot.buffer);
    Ok(())
}

/// Says whether there is anything new to show.
pub fn tail(slot: &mut Slot, connection: &mut Connection) -> bool {
    let Some(url) = &slot.job.log else {
        return false;
    };
    let buffer_before = slot.buffer.clone();
    let length_before = slot.buffer.len();
    let trouble_before = slot.trouble.take();
    let Connection { ci, logs } = connection;
    let tailed = ci.tail(logs, &slot.job, url, &mut slot.buffer);
    slot.trouble = tailed.err().map(|fault| fault.to_string());
    !Arc::ptr_eq(&buffer_before, &slot.buffer)
        || length_before != slot.buffer.len()
        || trouble_before != slot.trouble
}

/// Lists a finished job's test reports beside its log, for the input at `order`.
pub fn add_test_reports(slot: &mut Slot, connection: &mut Connection, order: usize) {
    slot.has_asked_for_tests = true;
    let http = &connection.logs.http;
    let reports = match connection.ci.test_reports(&slot.job) {
        Ok(reports) => reports,
        Err(fault) => {
            // A token is worth asking for only where the job failed.
            if fault.kind != Kind::Anonymous || slot.job.status() == Status::Failed {
                http.remark("the CI's test reports", fault);
            }
            return;
        }
    };
    for report in reports {
        report.text.close();
        http.catalog.add(Entry {
            buffer: report.text.into(),
            run: slot.entry(order).run,
            job: JobFacts {
                report_of: Some(slot.job.source.clone()),
                ..JobFacts::default()
            },
            ..Entry::new(order, report.source)
        });
    }
}
