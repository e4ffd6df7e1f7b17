//! Keeps the catalog up to date with one input's runs: decides what to fetch next, and when to poll.

pub mod connections;
mod slot;
mod slots;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::http::{Fault, FaultKind, HttpClient, Result};
use super::service::{BaseHint, CHECKS_SOURCE, Listing};
use crate::model::{Commit, RunFacts, Status};
use crate::provider::merged_with;
use crate::source::{BaseWanted, SourceOptions};
use connections::Connections;
use slot::{FetchState, ListedBy, Slot};
use slots::Slots;

const FIRST_POLL: Duration = Duration::from_millis(250);
const USUAL_POLL: Duration = Duration::from_secs(5);
const SLOWEST_POLL: Duration = Duration::from_secs(60);
const MOST_FAILED_POLLS: u32 = 12;
/// The length of each wait for a log to be requested, when there is nothing else to do.
const IDLE: Duration = Duration::from_secs(3600);

/// The checkout step is expected within this many bytes of a log's start.
const START_OF_LOG: usize = 4 << 20;

pub struct RemoteSession {
    http: Rc<HttpClient>,
    connections: Connections,
    options: SourceOptions,
    slots: Slots,
    /// The first fault in reading a log of the primary CI.
    first_fault: Option<Fault>,
}

/// The schedule for polling a running build.
struct Polling {
    due: Instant,
    interval: Duration,
    failures: u32,
}

impl RemoteSession {
    pub fn new(connections: Connections, input_index: usize, options: SourceOptions) -> Self {
        let http = connections.primary.logs.http.clone();
        Self {
            slots: Slots::new(http.catalog.clone(), input_index, options.passing),
            http,
            connections,
            options,
            first_fault: None,
        }
    }

    pub fn run(mut self, listing: Listing) -> Result<()> {
        let is_live = self.show(listing)?;
        if self.options.base != BaseWanted::No {
            self.add_base();
        }
        if self.options.history > 0 {
            self.add_history();
            self.add_commits();
        }
        if self.slots.all.is_empty() {
            self.http
                .show_activity(Some("waiting for the first job".into()));
        }
        let served = self.serve(is_live);
        self.slots.stop_following();
        served?;
        match self.first_fault {
            Some(fault) if !self.slots.has_text() => Err(fault),
            _ => Ok(()),
        }
    }

    /// Lists the run and fetches its failed jobs' logs first, so that the cause comes early. Returns whether to follow
    /// it.
    fn show(&mut self, listing: Listing) -> Result<bool> {
        let mut is_live = listing.is_live && self.options.follow;
        self.slots
            .add_or_update(listing.jobs, ListedBy::Primary, is_live);
        self.fetch_failed()?;
        if listing.is_provisional
            && let Ok(thorough) = self.connections.primary.ci.list()
        {
            self.slots
                .add_or_update(thorough.jobs, ListedBy::Primary, is_live);
        }
        match self.list_checks(&listing.run) {
            Ok(are_live) => is_live |= are_live,
            Err(fault) if self.slots.all.is_empty() => return Err(fault),
            Err(fault) => self.http.report(CHECKS_SOURCE, fault),
        }
        self.fetch_failed()?;
        if self.slots.all.is_empty() && !is_live {
            let usual = "the run has no jobs: it has not started, or its configuration is invalid";
            return Err(FaultKind::Other.because(listing.why_empty.unwrap_or(usual.into())));
        }
        Ok(is_live)
    }

    /// Returns whether any check is still to be followed.
    fn list_checks(&mut self, run: &RunFacts) -> Result<bool> {
        let listing = self.connections.list_checks(run)?;
        let is_live = listing.is_live && self.options.follow;
        self.slots
            .add_or_update(listing.jobs, ListedBy::Checks, is_live);
        Ok(is_live)
    }

    fn fetch_failed(&mut self) -> Result<()> {
        while let Some(position) = self.slots.next_due()
            && self.slots.all[position].job.job_status() == Status::Failed
        {
            self.fetch(position)?;
        }
        self.fetch_test_reports();
        Ok(())
    }

    fn add_base(&mut self) {
        self.http.show_activity(Some("looking for the base".into()));
        let hint = self
            .slots
            .all
            .iter()
            .find_map(base_hint_in)
            .unwrap_or_default();
        match self.connections.base(&hint) {
            Ok(jobs) => self.slots.add_past(jobs),
            Err(fault) if fault.is_absent() && self.options.base != BaseWanted::Yes => {}
            Err(fault) => self.http.remark("no base", fault),
        }
        self.http.show_activity(None);
    }

    fn add_history(&mut self) {
        self.http.show_activity(Some("listing earlier runs".into()));
        let has_primary_jobs = self
            .slots
            .all
            .iter()
            .any(|slot| slot.listed_by == ListedBy::Primary);
        match self
            .connections
            .earlier(self.options.history, has_primary_jobs)
        {
            Ok(jobs) => self.slots.add_past(jobs),
            Err(fault) => self.http.report("earlier runs", fault),
        }
        self.http.show_activity(None);
    }

    /// Lists the new commits of each run that did not pass. Where the CI cannot list them, git is asked later.
    fn add_commits(&mut self) {
        let mut runs: Vec<RunFacts> = self
            .slots
            .all
            .iter()
            .map(|slot| slot.job.run.clone())
            .collect();
        runs.retain(|run| run.base.is_none());
        runs.sort_by(|a, b| a.numbers.cmp(&b.numbers));
        runs.dedup_by(|a, b| a.key == b.key);
        for [before, run] in runs.array_windows() {
            let is_of_run = |slot: &Slot| slot.job.run.key == run.key;
            let mut of_run = self.slots.all.iter().filter(|slot| is_of_run(slot));
            let has_passed = of_run.all(|slot| slot.job.is_passed_or_skipped());
            let is_same_commit = run.commit.is_some() && run.commit == before.commit;
            if has_passed || is_same_commit || self.slots.catalog.is_stopped() {
                continue;
            }
            let Ok(commits) = self.connections.primary.ci.commits(before, run) else {
                continue;
            };
            let commits: Arc<[Commit]> = commits.into();
            for position in 0..self.slots.all.len() {
                if is_of_run(&self.slots.all[position]) {
                    self.slots.all[position].commits = Some(commits.clone());
                    self.slots.publish(position);
                }
            }
        }
    }

    fn serve(&mut self, is_live: bool) -> Result<()> {
        let mut polling = is_live.then(|| Polling {
            due: Instant::now(),
            interval: FIRST_POLL,
            failures: 0,
        });
        while !self.http.catalog.is_stopped() {
            if let Some(due) = polling.take_if(|polling| polling.due <= Instant::now()) {
                polling = self.poll_again(due);
            }
            let due = self.slots.next_due();
            let mut timeout = Duration::ZERO;
            if due.is_none() {
                self.fetch_test_reports();
                timeout = match &polling {
                    Some(polling) => polling.due.saturating_duration_since(Instant::now()),
                    None if self
                        .slots
                        .all
                        .iter()
                        .all(|slot| slot.state == FetchState::Done) =>
                    {
                        break;
                    }
                    None => IDLE,
                };
            }
            let wanted = self.slots.next_wanted(timeout);
            if let Some(position) = wanted {
                self.slots.need_whole_job(position);
            }
            if let Some(position) = wanted.or(due)
                && self.slots.all[position].state == FetchState::Due
            {
                self.fetch(position)?;
            }
        }
        Ok(())
    }

    /// Returns the next schedule, or `None` when polling should stop.
    fn poll_again(&mut self, polling: Polling) -> Option<Polling> {
        let start = Instant::now();
        let mut failures = 0;
        let goes_on = match self.poll() {
            Ok(goes_on) => goes_on,
            Err(fault) => {
                failures = polling.failures + 1;
                self.keeps_polling_after(&fault, failures)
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

    /// Returns whether to poll again.
    fn poll(&mut self) -> Result<bool> {
        let listing = self.connections.primary.ci.list()?;
        self.slots
            .add_or_update(listing.jobs, ListedBy::Primary, self.options.follow);
        let are_checks_live = self.list_checks(&listing.run);
        self.update_logs()?;
        let are_checks_live = match are_checks_live {
            Ok(are_live) => are_live,
            // The next poll asks again.
            Err(fault) if listing.is_live => {
                self.http
                    .catalog
                    .notice(format!("cannot update {CHECKS_SOURCE}: {fault}"));
                true
            }
            Err(fault) if fault.is_temporary() => return Err(fault),
            Err(fault) => {
                self.http.report(CHECKS_SOURCE, fault);
                false
            }
        };
        let is_log_late = self
            .slots
            .all
            .iter()
            .any(|slot| slot.state == FetchState::Late);
        Ok(listing.is_live || is_log_late || are_checks_live)
    }

    /// Tails the running jobs' logs, and fetches those of jobs that have just ended. One fault stops no other log.
    fn update_logs(&mut self) -> Result<()> {
        let mut first_result = Ok(());
        for position in 0..self.slots.all.len() {
            let slot = &mut self.slots.all[position];
            if slot.state == FetchState::Live {
                let connection = self.connections.for_job(&slot.job);
                if slot.tail(connection) {
                    self.http.show_activity(None);
                    self.slots.publish(position);
                }
            } else if slot.has_just_ended() {
                let result = self.fetch(position);
                first_result = first_result.and(result);
            }
        }
        first_result
    }

    /// Reports a failed poll, and returns whether to poll again.
    fn keeps_polling_after(&self, fault: &Fault, failures: u32) -> bool {
        if failures < MOST_FAILED_POLLS || fault.kind == FaultKind::RateLimited {
            let notice = format!("cannot update the run: {fault}");
            self.http.catalog.notice(notice);
            return true;
        }
        let message = format!("no longer followed: {fault}");
        self.http.report("the running build", message);
        false
    }

    /// Fails only if no other log is likely to be readable either.
    fn fetch(&mut self, position: usize) -> Result<()> {
        let slot = &mut self.slots.all[position];
        let fetched = slot.fetch(self.connections.for_job(&slot.job));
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
        if fault.kind == FaultKind::NeedsToken && !self.slots.has_text() {
            return Err(fault);
        }
        Ok(())
    }

    /// Fetches the test reports of the jobs whose logs have been fetched.
    fn fetch_test_reports(&mut self) {
        for slot in &mut self.slots.all {
            if !slot.are_test_reports_due() {
                continue;
            }
            if self.http.catalog.is_stopped() {
                return;
            }
            let connection = self.connections.for_job(&slot.job);
            slot.add_test_reports(connection, self.slots.input_index);
        }
    }
}

/// Reads the base from the log's checkout step, because a pull request's build may have merged a later base commit.
fn base_hint_in(slot: &Slot) -> Option<BaseHint> {
    let start = slot.buffer.read(0, START_OF_LOG);
    let merged = merged_with(&String::from_utf8_lossy(&start))?;
    Some(BaseHint {
        branch: merged.branch,
        commit: Some(merged.commit),
    })
}
