//! What the failures are compared with: the base, earlier runs, and the commits between those.

use std::sync::Arc;

use super::slot::{Origin, Slot};
use super::slots::Slots;
use crate::model::{Commit, RunFacts, Status};
use crate::provider::merged_with;
use crate::remote::ci::BaseHint;
use crate::remote::connections::Connections;
use crate::source::BaseWanted;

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
