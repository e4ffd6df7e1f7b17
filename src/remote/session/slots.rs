//! All listed jobs: keeps them in step with the catalog, and picks the log to fetch next.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::slot::{FetchState, ListedBy, Slot};
use crate::model::{LogId, Status};
use crate::remote::service::CiJob;
use crate::source::{Catalog, FetchPassing};

pub struct Slots {
    pub catalog: Arc<Catalog>,
    /// The input's position on the command line.
    pub input_index: usize,
    passing: FetchPassing,
    /// Sorted by `LogId`.
    pub all: Vec<Slot>,
    by_key: HashMap<String, usize>,
}

impl Slots {
    pub fn new(catalog: Arc<Catalog>, input_index: usize, passing: FetchPassing) -> Self {
        Self {
            catalog,
            input_index,
            passing,
            all: Vec::new(),
            by_key: HashMap::new(),
        }
    }

    pub fn add_or_update(&mut self, mut jobs: Vec<CiJob>, listed_by: ListedBy, follow: bool) {
        let mut keys = HashSet::new();
        jobs.retain(|job| keys.insert(job.key.clone()));
        jobs.sort_by_key(|job| !job.facts.is_named);
        let mut changed = Vec::new();
        let first_new = self.all.len();
        for job in jobs {
            let Some(&position) = self.by_key.get(&job.key) else {
                self.by_key.insert(job.key.clone(), self.all.len());
                self.all.push(Slot::new(job, listed_by, follow));
                continue;
            };
            let slot = &mut self.all[position];
            if slot.listed_by == listed_by && (slot.job != job || slot.is_withdrawn) {
                slot.update(job, follow);
                changed.push(position);
            }
        }
        changed.extend(self.withdraw_unlisted(listed_by, &keys));
        if !changed.is_empty() || self.all.len() > first_new {
            self.publish_listing(&changed, first_new);
        }
        self.mark_needed();
    }

    /// Adds the jobs of the history or the base, which are never followed.
    pub fn add_past(&mut self, jobs: Vec<CiJob>) {
        let follow = false;
        self.add_or_update(jobs, ListedBy::Past, follow);
    }

    /// Withdraws jobs that were replaced: a waiting check by its build, a job by its steps, a build by its rerun.
    /// Returns their positions.
    fn withdraw_unlisted(
        &mut self,
        listed_by: ListedBy,
        listed_keys: &HashSet<String>,
    ) -> Vec<usize> {
        let mut withdrawn = Vec::new();
        for (position, slot) in self.all.iter_mut().enumerate() {
            if slot.listed_by != listed_by || slot.is_withdrawn {
                continue;
            }
            let may_be_replaced = match listed_by {
                ListedBy::Checks => true,
                ListedBy::Primary => slot.job.log.is_none(),
                ListedBy::Past => false,
            };
            if may_be_replaced && !listed_keys.contains(&slot.job.key) {
                slot.is_withdrawn = true;
                slot.state = FetchState::Done;
                withdrawn.push(position);
            }
        }
        withdrawn
    }

    /// Publishes in one change, so that no report sees half a listing.
    fn publish_listing(&mut self, changed: &[usize], first_new: usize) {
        self.catalog.change(|contents| {
            for &position in changed {
                let slot = &self.all[position];
                contents.entries[slot.log] = slot.entry(self.input_index).into();
            }
            for slot in &mut self.all[first_new..] {
                slot.log = contents.entries.len();
                contents.entries.push(slot.entry(self.input_index).into());
            }
        });
    }

    /// Marks the logs to fetch unasked: those that did not pass, and the passing run that each failure is ranked
    /// against. The cause must not depend on which logs were viewed.
    fn mark_needed(&mut self) {
        let mut by_name: HashMap<String, Vec<&mut Slot>> = HashMap::new();
        for slot in &mut self.all {
            slot.is_needed |= self.passing == FetchPassing::Now
                || slot.job.facts.is_named
                || slot.job.job_status() != Status::Passed;
            let name = slot.job.name().to_owned();
            by_name.entry(name).or_default().push(slot);
        }
        for of_one_job in by_name.into_values() {
            need_passing_runs(of_one_job);
        }
    }

    /// Marks the logs of all the job's steps as needed.
    pub fn need_whole_job(&mut self, position: usize) {
        let job = self.all[position].job.clone();
        for slot in self.all.iter_mut().filter(|slot| slot.is_of_job(&job)) {
            slot.is_needed = true;
        }
    }

    /// The next log to fetch: failed jobs first, then the newest run first.
    pub fn next_due(&self) -> Option<usize> {
        if self.catalog.is_stopped() {
            return None;
        }
        let slots = self.all.iter().enumerate();
        let due = slots.filter(|(_, slot)| slot.state == FetchState::Due && slot.is_needed);
        let (position, _) = due.min_by_key(|&(_, slot)| {
            let job = &slot.job;
            (job.job_status(), Reverse(&job.run.numbers), job.status())
        })?;
        Some(position)
    }

    /// Waits up to `timeout` for one of these logs to be requested.
    pub fn next_wanted(&self, timeout: Duration) -> Option<usize> {
        let is_listed = |log| self.position_of(log).is_some();
        let log = self.catalog.next_wanted(timeout, is_listed)?;
        self.position_of(log)
    }

    fn position_of(&self, log: LogId) -> Option<usize> {
        self.all.binary_search_by_key(&log, |slot| slot.log).ok()
    }

    pub fn has_text(&self) -> bool {
        self.all.iter().any(|slot| slot.buffer.len() > 0)
    }

    pub fn publish(&self, position: usize) {
        let slot = &self.all[position];
        self.catalog
            .update(slot.log, |entry| *entry = slot.entry(self.input_index));
    }

    pub fn stop_following(&mut self) {
        for position in 0..self.all.len() {
            if matches!(
                self.all[position].state,
                FetchState::Live | FetchState::Late
            ) {
                self.all[position].state = FetchState::Done;
                self.publish(position);
            }
        }
    }
}

/// For each failed run of one job, marks the nearest earlier run that passed, or else the nearest later one.
fn need_passing_runs(mut slots: Vec<&mut Slot>) {
    slots.sort_by(|a, b| a.job.run.numbers.cmp(&b.job.run.numbers));
    let mut runs: Vec<&mut [&mut Slot]> = slots.chunk_by_mut(|a, b| a.is_of_job(&b.job)).collect();
    let statuses: Vec<Status> = runs.iter().map(|run| run[0].job.job_status()).collect();
    for failed in (0..runs.len()).filter(|&run| statuses[run] == Status::Failed) {
        let mut earlier_then_later = (0..failed).rev().chain(failed..runs.len());
        let Some(passed) = earlier_then_later.find(|&run| statuses[run] == Status::Passed) else {
            continue;
        };
        for slot in runs[passed].iter_mut() {
            slot.is_needed = true;
        }
    }
}
