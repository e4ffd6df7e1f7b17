//! The sentences that sum up some jobs' tests.

use std::collections::HashSet;

use super::amounts::count;
use crate::model::{Counts, Job, Status, Tests};

/// Such as `41 of 436 tests failed, for 2 reasons`, for some jobs together. `None` if none of them shows tests.
pub fn tests<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Option<String> {
    let all: Vec<&Tests> = jobs
        .into_iter()
        .filter_map(|job| job.tests.as_deref())
        .collect();
    if all.is_empty() {
        return None;
    }
    let mut counts = Counts::default();
    for tests in &all {
        counts.add(tests.counts);
    }
    let is_total_known = all.iter().all(|tests| tests.counts.passed.is_some());
    let mut sentence = if counts.failed == 0 {
        format!("{} passed", count(counts.passed.unwrap_or(0), "test"))
    } else if is_total_known && let Some(total) = counts.total() {
        format!("{} of {} failed", counts.failed, count(total, "test"))
    } else {
        format!("{} failed", count(counts.failed, "test"))
    };
    if let Some(reasons) = reasons(&all, counts.failed) {
        sentence += &format!(", for {reasons}");
    }
    if counts.flaky > 0 {
        sentence += &format!("; {} passed only on a retry", counts.flaky);
    }
    Some(sentence)
}

/// Such as `never ended: unit.pool`, for the jobs that are over.
pub fn unfinished<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Option<String> {
    const MOST_NAMED: usize = 3;
    let ended = jobs.into_iter().filter(|job| job.status != Status::Running);
    let ids: Vec<&str> = ended.flat_map(Job::unfinished).map(|id| &**id).collect();
    let (named, rest) = ids.split_at(ids.len().min(MOST_NAMED));
    if named.is_empty() {
        return None;
    }
    let mut sentence = format!("never ended: {}", named.join(", "));
    if !rest.is_empty() {
        sentence += &format!(" and {} more", rest.len());
    }
    Some(sentence)
}

/// Such as `at least 2 reasons`, where several tests `failed`.
fn reasons(all: &[&Tests], failed: u64) -> Option<String> {
    let results = all.iter().flat_map(|tests| &tests.results);
    let mut signatures = HashSet::new();
    let mut explained = 0;
    for signature in results.filter_map(|result| result.split_from.or(result.signature)) {
        signatures.insert(signature);
        explained += 1;
    }
    let reasons = signatures.len() as u64;
    // There may be more reasons than tests: some runners do not count a file that did not load.
    if failed < 2 || reasons == 0 || reasons > failed {
        return None;
    }
    let at_least = if explained < failed { "at least " } else { "" };
    Some(format!("{at_least}{}", count(reasons, "reason")))
}
