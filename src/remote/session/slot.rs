//! One listed job, and how far its log has been fetched.

use std::sync::Arc;

use crate::buffer::Buffer;
use crate::model::{Commit, JobFacts, LogId, Owner, RunFacts, Status};
use crate::remote::http::TRIES;
use crate::remote::job::Job;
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
