//! Keeps the catalog up to date with one input's runs: decides what to fetch next, and when to poll.

pub mod connections;
mod slot;
mod slots;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::http::Client;
use super::http::fault::{Fault, Kind, Result};
use super::service::client::{BaseHint, CHECKS, Listing};
use crate::model::{Commit, RunFacts, Status};
use crate::provider::merged_with;
use crate::source::{BaseWanted, Options};
use connections::Connections;
use slot::{Origin, Slot, State};
use slots::Slots;

const FIRST_POLL: Duration = Duration::from_millis(250);
const USUAL_POLL: Duration = Duration::from_secs(5);
const SLOWEST_POLL: Duration = Duration::from_secs(60);
const MOST_FAILED_POLLS: u32 = 12;
/// How long to wait at a time for a log to be wanted, with nothing else to do.
const IDLE: Duration = Duration::from_secs(3600);

pub struct Session {
    http: Rc<Client>,
    connections: Connections,
    options: Options,
    slots: Slots,
    /// The first fault in reading a log of the primary CI.
    first_fault: Option<Fault>,
}

/// When a running build is next asked after.
struct Polling {
    due: Instant,
    interval: Duration,
    failures: u32,
}

impl Polling {
    fn starting_now() -> Self {
        Self {
            due: Instant::now(),
            interval: FIRST_POLL,
            failures: 0,
        }
    }
}

impl Session {
    pub fn new(connections: Connections, order: usize, options: Options) -> Self {
        let http = connections.primary.logs.http.clone();
        Self {
            slots: Slots::new(http.catalog.clone(), order, options.passing),
            http,
            connections,
            options,
            first_fault: None,
        }
    }

    pub fn run(mut self, listing: Listing) -> Result<()> {
        let is_live = self.show(listing)?;
        if self.options.base != BaseWanted::No {
            add_base(&mut self.slots, &mut self.connections, self.options.base);
        }
        if self.options.history > 0 {
            add_history(&mut self.slots, &mut self.connections, self.options.history);
            add_commits(&mut self.slots, &mut self.connections);
        }
        if self.slots.all.is_empty() {
            self.http.doing(Some("waiting for the first job".into()));
        }
        let served = self.serve(is_live);
        self.slots.stop_following();
        served?;
        match self.first_fault {
            Some(fault) if !self.slots.has_text() => Err(fault),
            _ => Ok(()),
        }
    }

    /// Lists the run, with the logs of its failed jobs: a cause waits for nothing else. Says whether to follow it.
    fn show(&mut self, listing: Listing) -> Result<bool> {
        let mut is_live = listing.is_live && self.options.follow;
        self.slots.take(listing.jobs, Origin::Primary, is_live);
        self.fetch_failed()?;
        if listing.is_rough
            && let Ok(thorough) = self.connections.primary.ci.list()
        {
            self.slots.take(thorough.jobs, Origin::Primary, is_live);
        }
        match self.list_checks(&listing.run) {
            Ok(are_live) => is_live |= are_live,
            Err(fault) if self.slots.all.is_empty() => return Err(fault),
            Err(fault) => self.http.report(CHECKS, fault),
        }
        self.fetch_failed()?;
        if self.slots.all.is_empty() && !is_live {
            let usual = "the run has no jobs: it has not started, or its configuration is invalid";
            return Err(Kind::Other.because(listing.why_empty.unwrap_or(usual.into())));
        }
        Ok(is_live)
    }

    /// Says whether any is to be followed.
    fn list_checks(&mut self, run: &RunFacts) -> Result<bool> {
        let listing = self.connections.list_checks(run)?;
        let is_live = listing.is_live && self.options.follow;
        self.slots.take(listing.jobs, Origin::Checks, is_live);
        Ok(is_live)
    }

    fn fetch_failed(&mut self) -> Result<()> {
        while let Some(position) = self.slots.next_due()
            && self.slots.all[position].job.whole_status() == Status::Failed
        {
            self.fetch(position)?;
        }
        self.fetch_test_reports();
        Ok(())
    }

    fn serve(&mut self, is_live: bool) -> Result<()> {
        let mut polling = None;
        if is_live {
            polling = Some(Polling::starting_now());
        }
        while !self.http.catalog.is_stopped() {
            if let Some(due) = polling.take_if(|polling| polling.due <= Instant::now()) {
                polling = self.poll_again(due);
            }
            let due = self.slots.next_due();
            let mut patience = Duration::ZERO;
            if due.is_none() {
                self.fetch_test_reports();
                patience = match &polling {
                    Some(polling) => polling.due.saturating_duration_since(Instant::now()),
                    None if self.slots.all.iter().all(|slot| slot.state == State::Done) => break,
                    None => IDLE,
                };
            }
            let wanted = self.slots.next_wanted(patience);
            if let Some(position) = wanted {
                self.slots.need_whole_job(position);
            }
            if let Some(position) = wanted.or(due)
                && self.slots.all[position].state == State::Due
            {
                self.fetch(position)?;
            }
        }
        Ok(())
    }

    /// `None` once the run is not worth polling any more.
    fn poll_again(&mut self, polling: Polling) -> Option<Polling> {
        let start = Instant::now();
        let mut failures = 0;
        let goes_on = match self.poll() {
            Ok(goes_on) => goes_on,
            Err(fault) => {
                failures = polling.failures + 1;
                self.survives(&fault, failures)
            }
        };
        if !goes_on {
            self.slots.stop_following();
            return None;
        }
        // A slow server, or a log that must be read whole each time, is asked less often.
        let wait = polling.interval.max(start.elapsed() * 2).min(SLOWEST_POLL);
        let longest = if failures == 0 {
            USUAL_POLL
        } else {
            SLOWEST_POLL
        };
        Some(Polling {
            due: Instant::now() + wait,
            interval: (polling.interval * 2).min(longest),
            failures,
        })
    }

    /// Says whether the run goes on.
    fn poll(&mut self) -> Result<bool> {
        let listing = self.connections.primary.ci.list()?;
        self.slots
            .take(listing.jobs, Origin::Primary, self.options.follow);
        let are_checks_live = self.list_checks(&listing.run);
        self.update_logs()?;
        let are_checks_live = match are_checks_live {
            Ok(are_live) => are_live,
            // The next poll asks again.
            Err(_) if listing.is_live => true,
            Err(fault) if fault.is_temporary() => return Err(fault),
            Err(fault) => {
                self.http.report(CHECKS, fault);
                false
            }
        };
        let is_log_late = self.slots.all.iter().any(|slot| slot.state == State::Late);
        Ok(listing.is_live || is_log_late || are_checks_live)
    }

    /// Tails the running jobs' logs, and fetches those of jobs that have just ended. One fault stops no other log.
    fn update_logs(&mut self) -> Result<()> {
        let mut first_result = Ok(());
        for position in 0..self.slots.all.len() {
            let slot = &mut self.slots.all[position];
            if slot.state == State::Live {
                let connection = self.connections.of_job(&slot.job);
                if slot::tail(slot, connection) {
                    self.http.doing(None);
                    self.slots.publish(position);
                }
            } else if slot.has_just_ended() {
                let result = self.fetch(position);
                first_result = first_result.and(result);
            }
        }
        first_result
    }

    /// Reports a failed poll, and says whether to make another.
    fn survives(&self, fault: &Fault, failures: u32) -> bool {
        if failures < MOST_FAILED_POLLS || fault.kind == Kind::Limited {
            let notice = format!("cannot update the run: {fault}");
            self.http.catalog.notice(notice);
            return true;
        }
        let message = format!("no longer followed: {fault}");
        self.http.report("the running build", message);
        false
    }

    /// It is an error only if no other log can fare better.
    fn fetch(&mut self, position: usize) -> Result<()> {
        let slot = &mut self.slots.all[position];
        let fetched = slot::fetch(slot, self.connections.of_job(&slot.job));
        let job = slot.job.clone();
        self.slots.publish(position);
        let Err(fault) = fetched else {
            return Ok(());
        };
        let is_of_base = job.run.base.is_some();
        if is_of_base {
            self.http.catalog.remark(&job.source, &fault);
        } else {
            self.http.catalog.unreadable(&job.source, &fault);
        }
        if is_of_base || job.connection > 0 {
            return Ok(());
        }
        self.first_fault.get_or_insert(fault.clone());
        if fault.kind == Kind::Anonymous && !self.slots.has_text() {
            return Err(fault);
        }
        Ok(())
    }

    /// Of the jobs whose logs have been fetched.
    fn fetch_test_reports(&mut self) {
        for slot in &mut self.slots.all {
            if !slot.are_test_reports_due() {
                continue;
            }
            if self.http.catalog.is_stopped() {
                return;
            }
            let connection = self.connections.of_job(&slot.job);
            slot::add_test_reports(slot, connection, self.slots.order);
        }
    }
}

/// A checkout is within this many bytes of a log's start.
const START_OF_LOG: usize = 4 << 20;

pub fn add_base(slots: &mut Slots, connections: &mut Connections, wanted: BaseWanted) {
    let http = connections.primary.logs.http.clone();
    http.doing(Some("looking for the base".into()));
    let hint = slots.all.iter().find_map(hint_in).unwrap_or_default();
    match connections.base(&hint) {
        Ok(jobs) => slots.take_past(jobs),
        Err(fault) if fault.is_absence() && wanted != BaseWanted::Yes => {}
        Err(fault) => http.remark("no base", fault),
    }
    http.doing(None);
}

/// A pull request's build may have merged a later base than the one that it left.
fn hint_in(slot: &Slot) -> Option<BaseHint> {
    let start = slot.buffer.read(0, START_OF_LOG);
    let merged = merged_with(&String::from_utf8_lossy(&start))?;
    Some(BaseHint {
        branch: merged.branch,
        commit: Some(merged.commit),
    })
}

pub fn add_history(slots: &mut Slots, connections: &mut Connections, count: usize) {
    let http = connections.primary.logs.http.clone();
    http.doing(Some("listing earlier runs".into()));
    let has_primary_jobs = slots.all.iter().any(|slot| slot.origin == Origin::Primary);
    match connections.earlier(count, has_primary_jobs) {
        Ok(jobs) => slots.take_past(jobs),
        Err(fault) => http.report("earlier runs", fault),
    }
    http.doing(None);
}

/// Gives each run that did not pass the commits since the run before. Without them, git is asked later.
pub fn add_commits(slots: &mut Slots, connections: &mut Connections) {
    let mut runs: Vec<RunFacts> = slots.all.iter().map(|slot| slot.job.run.clone()).collect();
    runs.retain(|run| run.base.is_none());
    runs.sort_by(|a, b| a.numbers.cmp(&b.numbers));
    runs.dedup_by(|a, b| a.key == b.key);
    for [before, run] in runs.array_windows() {
        let is_of_run = |slot: &Slot| slot.job.run.key == run.key;
        let mut of_run = slots.all.iter().filter(|slot| is_of_run(slot));
        let has_passed =
            of_run.all(|slot| matches!(slot.job.whole_status(), Status::Passed | Status::Skipped));
        let is_same_commit = run.commit.is_some() && run.commit == before.commit;
        if has_passed || is_same_commit || slots.catalog.is_stopped() {
            continue;
        }
        let Ok(commits) = connections.primary.ci.commits(before, run) else {
            continue;
        };
        let commits: Arc<[Commit]> = commits.into();
        for position in 0..slots.all.len() {
            if is_of_run(&slots.all[position]) {
                slots.all[position].commits = Some(commits.clone());
                slots.publish(position);
            }
        }
    }
}
