//! Keeps the catalog up with one CI run: which log is fetched next, and when the run is polled.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ci::{Ci, Job, Listing};
use super::fault::{Fault, Kind, Result};
use super::http::{Client, TRIES};
use super::logs::Logs;
use crate::buffer::Buffer;
use crate::model::{JobFacts, LogId, Owner, RunFacts, Status};
use crate::source::{Activity, Catalog, Entry, Options, Passing};

const FIRST_POLL: Duration = Duration::from_millis(250);
const USUAL_POLL: Duration = Duration::from_secs(5);
const SLOWEST_POLL: Duration = Duration::from_secs(60);
const MOST_FAILED_POLLS: u32 = 12;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The job runs, and is being followed.
    Live,
    /// Its log is yet to be fetched.
    Due,
    /// It has just ended, and its log is not there yet.
    Late,
    Done,
}

struct Slot {
    job: Job,
    log: LogId,
    state: State,
    buffer: Arc<Buffer>,
    owners: Vec<Owner>,
    /// Why the log is missing or incomplete.
    trouble: Option<String>,
    /// Fetched without being asked for.
    is_needed: bool,
    /// How many more polls a missing log is waited for.
    grace: u32,
}

pub struct Session<'a> {
    catalog: &'a Catalog,
    logs: Logs<'a>,
    ci: Box<dyn Ci + 'a>,
    order: usize,
    options: Options,
    slots: Vec<Slot>,
    by_source: HashMap<String, usize>,
    first_fault: Option<Fault>,
}

impl<'a> Session<'a> {
    pub fn new(http: &'a Client<'a>, ci: Box<dyn Ci + 'a>, order: usize, options: Options) -> Self {
        let (logs, slots, by_source) = (
            Logs::new(http, options.limits.expanded),
            Vec::new(),
            HashMap::new(),
        );
        Self {
            catalog: http.catalog,
            logs,
            ci,
            order,
            options,
            slots,
            by_source,
            first_fault: None,
        }
    }

    pub fn run(mut self, listing: Listing) -> Result<()> {
        let is_live = listing.is_live && self.options.follow;
        if listing.jobs.is_empty() && !is_live {
            return Err(Kind::Other.because(
                "the run has no jobs: it has not started, or its configuration is invalid",
            ));
        }
        self.take(listing.jobs, is_live);
        // The cause should not wait for the history.
        while let Some(at) = self
            .next_due()
            .filter(|&at| self.slots[at].job.status() == Status::Failed)
        {
            self.fetch(at)?;
        }
        if self.options.history > 0 {
            self.logs.http.doing(Some("listing earlier runs".into()));
            match self.ci.earlier(self.options.history) {
                Ok(jobs) => self.take(jobs, false),
                Err(fault) => self.catalog.problem("earlier runs", fault, true),
            }
        }
        self.logs.http.doing(
            self.slots
                .is_empty()
                .then(|| "waiting for the first job".into()),
        );
        let result = self.serve(is_live);
        self.stop_following();
        result?;
        self.first_fault
            .take()
            .filter(|_| !self.has_text())
            .map_or(Ok(()), Err)
    }

    fn has_text(&self) -> bool {
        self.slots.iter().any(|slot| slot.buffer.len() > 0)
    }

    fn serve(&mut self, is_live: bool) -> Result<()> {
        let (mut poll_at, mut interval, mut failures) = (is_live.then(Instant::now), FIRST_POLL, 0);
        while !self.catalog.is_stopped() {
            if let Some(start) = poll_at
                .filter(|&at| at <= Instant::now())
                .map(|_| Instant::now())
            {
                let polled = self.poll();
                failures = if polled.is_ok() { 0 } else { failures + 1 };
                let go_on = polled.unwrap_or_else(|fault| self.survives(&fault, failures));
                // A slow server, or a log that must be read whole each time, is asked less often.
                poll_at = go_on
                    .then(|| Instant::now() + interval.max(start.elapsed() * 2).min(SLOWEST_POLL));
                interval = (interval * 2).min(if failures == 0 {
                    USUAL_POLL
                } else {
                    SLOWEST_POLL
                });
                if !go_on {
                    self.stop_following();
                }
            }
            let due = self.next_due();
            if due.is_none()
                && poll_at.is_none()
                && self.slots.iter().all(|slot| slot.state == State::Done)
            {
                break;
            }
            let idle = poll_at.map_or(Duration::from_secs(3600), |at| {
                at.saturating_duration_since(Instant::now())
            });
            let position = |log| self.slots.binary_search_by_key(&log, |slot| slot.log).ok();
            let patience = if due.is_some() { Duration::ZERO } else { idle };
            let wanted = self
                .catalog
                .next_wanted(patience, |log| position(log).is_some())
                .and_then(position);
            if let Some(at) = wanted
                .or(due)
                .filter(|&at| self.slots[at].state == State::Due)
            {
                self.fetch(at)?;
            }
        }
        Ok(())
    }

    /// Says whether the run is worth polling again.
    fn poll(&mut self) -> Result<bool> {
        let listing = self.ci.list()?;
        self.take(listing.jobs, true);
        let mut result = Ok(());
        for at in 0..self.slots.len() {
            let slot = &mut self.slots[at];
            if let Some(url) = slot.job.log.as_ref().filter(|_| slot.state == State::Live) {
                let before = (
                    Arc::as_ptr(&slot.buffer),
                    slot.buffer.len(),
                    slot.trouble.take(),
                );
                let tailed = self.ci.tail(&self.logs, &slot.job, url, &mut slot.buffer);
                slot.trouble = tailed.err().map(|fault| fault.to_string());
                if before
                    != (
                        Arc::as_ptr(&slot.buffer),
                        slot.buffer.len(),
                        slot.trouble.clone(),
                    )
                {
                    self.logs.http.doing(None);
                    self.publish(at);
                }
            } else if slot.state == State::Late || slot.state == State::Due && slot.grace > 0 {
                result = result.and(self.fetch(at));
            }
        }
        result.map(|()| listing.is_live || self.slots.iter().any(|slot| slot.state == State::Late))
    }

    fn survives(&self, fault: &Fault, failures: u32) -> bool {
        let survives = failures < MOST_FAILED_POLLS || fault.kind == Kind::Limited;
        if survives {
            self.catalog
                .notice(format!("cannot update the run: {fault}"));
        } else {
            self.catalog.problem(
                "the running build",
                format!("no longer followed: {fault}"),
                true,
            );
        }
        survives
    }

    fn stop_following(&mut self) {
        for at in 0..self.slots.len() {
            if matches!(self.slots[at].state, State::Live | State::Late) {
                self.slots[at].state = State::Done;
                self.publish(at);
            }
        }
    }

    /// Lists new jobs and updates known ones.
    fn take(&mut self, mut jobs: Vec<Job>, follow: bool) {
        jobs.sort_by_key(|job| !job.is_named);
        let (known, mut added) = (self.slots.len(), Vec::new());
        for job in jobs {
            let state = match job.log {
                _ if job.is_running() && follow => State::Live,
                Some(_) => State::Due,
                None => State::Done,
            };
            match self.by_source.get(&job.source).copied() {
                Some(at) if at >= known || self.slots[at].job == job => {}
                Some(at) => {
                    let slot = &mut self.slots[at];
                    if slot.state == State::Live || slot.job.log.is_none() {
                        (slot.state, slot.grace) = (state, TRIES);
                        // A skipped job can yet be started by hand.
                        if slot.buffer.is_closed() {
                            slot.buffer = Buffer::spool().into();
                        }
                        // What was tailed is completed; a job that passed unseen can wait.
                        if state == State::Due
                            && job.status() == Status::Passed
                            && slot.buffer.len() == 0
                        {
                            slot.grace = 0;
                        }
                    }
                    slot.job = job;
                    self.publish(at);
                }
                None => {
                    self.by_source
                        .insert(job.source.clone(), known + added.len());
                    let (buffer, owners) = (Buffer::spool().into(), Vec::new());
                    added.push(Slot {
                        job,
                        log: 0,
                        state,
                        buffer,
                        owners,
                        trouble: None,
                        is_needed: false,
                        grace: 0,
                    });
                }
            }
        }
        if !added.is_empty() {
            self.catalog.change(|contents| {
                for slot in &mut added {
                    slot.log = contents.entries.len();
                    contents.entries.push(slot.entry(self.order).into());
                }
            });
            self.slots.append(&mut added);
        }
        self.mark_needed();
    }

    /// Besides what did not pass, the passing run that each failure is ranked against: a cause must not depend on
    /// what was viewed.
    fn mark_needed(&mut self) {
        let mut rows: HashMap<_, Vec<&mut Slot>> = HashMap::new();
        for slot in &mut self.slots {
            slot.is_needed = self.options.passing == Passing::Now
                || slot.job.is_named
                || slot.job.status() != Status::Passed;
            rows.entry(slot.job.facts.name.clone())
                .or_default()
                .push(slot);
        }
        for mut row in rows.into_values() {
            row.sort_by(|a, b| a.job.run.numbers.cmp(&b.job.run.numbers));
            let statuses: Vec<_> = row.iter().map(|slot| slot.job.status()).collect();
            for failed in (0..row.len()).filter(|&at| statuses[at] == Status::Failed) {
                if let Some(at) = (0..failed)
                    .rev()
                    .chain(failed..row.len())
                    .find(|&at| statuses[at] == Status::Passed)
                {
                    row[at].is_needed = true;
                }
            }
        }
    }

    /// Failed jobs first, and the newest run first.
    fn next_due(&self) -> Option<usize> {
        let due = self
            .slots
            .iter()
            .enumerate()
            .filter(|(_, slot)| slot.state == State::Due && slot.is_needed);
        let next = due.min_by_key(|(_, Slot { job, .. })| {
            (job.status(), std::cmp::Reverse(&job.run.numbers))
        });
        next.map(|(at, _)| at)
            .filter(|_| !self.catalog.is_stopped())
    }

    /// It is an error only if no other log can fare better.
    fn fetch(&mut self, at: usize) -> Result<()> {
        let slot = &mut self.slots[at];
        (slot.state, slot.trouble) = (State::Done, None);
        let Some(url) = &slot.job.log else {
            return Ok(());
        };
        self.logs.http.doing(
            slot.job
                .facts
                .name
                .as_ref()
                .map(|name| format!("downloading {name}")),
        );
        // The analysis is shown nothing of a finished log until all of it is there.
        if slot.buffer.len() == 0 {
            slot.buffer = Buffer::spool().into();
        }
        let mut loaded = self.ci.load(&self.logs, &slot.job, url, &mut slot.buffer);
        if loaded.is_ok() && slot.buffer.len() == 0 {
            loaded = Err(Kind::Missing
                .because("the log is empty: it was erased, has expired or was never sent"));
        }
        let ran_to_its_end = matches!(slot.job.status(), Status::Failed | Status::Passed);
        let mut fatal = None;
        match loaded {
            Ok(()) => slot.owners = self.ci.owners(&self.logs, &slot.job, url, &slot.buffer),
            Err(fault) if fault.kind == Kind::Missing && !ran_to_its_end => {
                slot.trouble = Some("This job has no log.".into());
            }
            Err(fault) if fault.kind == Kind::Missing && slot.grace > 0 => {
                (slot.state, slot.grace) = (State::Late, slot.grace - 1);
            }
            Err(_) if self.catalog.is_stopped() => {}
            Err(fault) => {
                self.catalog.problem(&slot.job.source, &fault, true);
                slot.trouble = Some(fault.to_string());
                fatal = Some(fault.clone()).filter(|fault| fault.kind == Kind::Anonymous);
                self.first_fault.get_or_insert(fault);
            }
        }
        self.publish(at);
        self.logs.http.doing(None);
        fatal.filter(|_| !self.has_text()).map_or(Ok(()), Err)
    }

    fn publish(&self, at: usize) {
        let slot = &self.slots[at];
        self.catalog
            .update(slot.log, |entry| *entry = slot.entry(self.order));
    }
}

impl Slot {
    fn entry(&self, order: usize) -> Entry {
        let Self { job, buffer, .. } = self;
        let activity = match self.state {
            State::Live | State::Late => Activity::Writing,
            State::Due if buffer.len() > 0 => Activity::Writing,
            State::Due => Activity::Deferred,
            State::Done => Activity::Finished,
        };
        if self.state == State::Done {
            buffer.close();
        }
        let note = self.trouble.clone().or_else(|| job.facts.note.clone());
        Entry {
            order,
            source: job.source.clone(),
            buffer: buffer.clone(),
            // The same run given twice is two runs, not one with every job doubled.
            run: Some(RunFacts {
                key: format!("{order} {}", job.run.key),
                ..job.run.clone()
            }),
            job: JobFacts {
                note,
                is_named: job.is_named,
                owners: self.owners.clone(),
                ..job.facts.clone()
            },
            activity,
            stub: buffer.len() == 0 && (self.state == State::Done || job.log.is_none()),
        }
    }
}

#[cfg(test)]
mod tests;
