//! Turns a job's hits into evidence: candidates with their extents, messages and places, and the passes and stops
//! between them.
//!
//! Which hits to read depends on those before, so that is decided in order. The reading is the costly part, and the pool
//! does it ahead: each worker selects from a part of the job as if that were all, and hands on what it has read.

mod budget;
mod candidate;
mod covering;
mod details;
mod extent;
mod fatal_warnings;
mod fingerprint;
mod frames;
mod lines;
mod message;
mod places;
mod python;
mod reader;
mod retry;
mod selection;
mod signature;
pub mod statement;
pub mod symbols;
#[cfg(test)]
mod tests;
mod values;
pub mod volatile;

use std::ops::{ControlFlow, Range};

use crate::buffer::pool::{self, Batching};
use crate::diagnose::checkpoints::Landmarks;
use crate::diagnose::failing_steps::FailingSteps;
use crate::diagnose::runners::TestOwners;
use crate::line::Position;
use crate::rules::scan::{JobHit, JobHits, windows_before_stops};
use crate::rules::{JobText, Rule, RuleRole, Rules};
use reader::{Dependencies, Readings};
use selection::Selector;

pub use budget::HeadlineKey;
pub use candidate::{Candidate, MOST_ITEMS, unmatched_error};
pub use covering::Covering;
pub use frames::best_frame;
pub use lines::LogLine;
pub use reader::FindingReader;
pub use selection::{Evidence, Selection};

/// A part may hold a thousand candidates, so few are read ahead.
const BATCHING: Batching = Batching {
    most_alone: 1,
    per_thread: 2,
};

pub struct Extractor<'a> {
    text: JobText<'a>,
    rules: &'a Rules,
    steps: &'a FailingSteps,
    owners: &'a TestOwners,
    hits: JobHits<'a>,
}

/// A worker's results for one part of a job.
struct ReadAhead {
    hits: Vec<JobHit>,
    readings: Readings,
}

impl<'a> Extractor<'a> {
    pub fn new(
        text: JobText<'a>,
        rules: &'a Rules,
        steps: &'a FailingSteps,
        owners: &'a TestOwners,
    ) -> Self {
        let windows = windows_before_stops(text, rules, &steps.spans);
        Self {
            text,
            rules,
            steps,
            owners,
            hits: JobHits::new(text, rules, windows),
        }
    }

    /// All that the evidence depends on, besides the text of the job's lines.
    pub fn landmarks(&self) -> Landmarks {
        let mut landmarks = Landmarks::of_job(self.text);
        landmarks.add(Position::FIRST, self.steps.may_have_failed);
        for (index, &step) in self.steps.spans.iter().enumerate() {
            landmarks.add_span(step, index);
        }
        self.owners.add_landmarks(&mut landmarks);
        for (at, window_reach) in self.hits.first_windowed_hits() {
            landmarks.add(at, window_reach);
        }
        landmarks
    }

    /// Whether the rules that were tried for a `selection` from a shorter log would be tried now.
    pub fn has_same_windows(&self, selection: &Selection) -> bool {
        let is_same = |hit: &JobHit| self.hits.reach_at(hit.at) == hit.window_reach;
        selection.declined.iter().all(is_same)
    }

    /// Gives `take` the evidence in a part of the job, in order. `selection` is from the part before. Returns the last
    /// line that the evidence depends on.
    pub fn extract(
        &self,
        part: Range<Position>,
        selection: &mut Selection,
        mut take: impl FnMut(Evidence),
    ) -> Option<Position> {
        let new_selector = || Selector {
            reader: FindingReader::new(self.text, self.rules),
            steps: self.steps,
            owners: self.owners,
            selection: selection.clone(),
        };
        let parts = self.hits.split(part);
        let read_ahead = |worker: &mut Selector, index: u64| {
            self.read_ahead(worker, parts[index as usize].clone())
        };
        let mut selector = new_selector();
        let widest_window = self.rules.windows().pop().unwrap_or(0);
        let mut furthest = None;
        let mut evidence = Vec::new();
        let select = |ahead: ReadAhead| {
            selector.reader.replace_readings(ahead.readings);
            for hit in ahead.hits {
                selector.add(hit, &mut evidence);
            }
            // The readings are dropped first, so that `take` has the only handle on each candidate.
            let Dependencies {
                declined,
                last_line,
            } = selector.reader.forget_readings();
            furthest = furthest.max(last_line);
            selector.selection.note_declined(declined, widest_window);
            evidence.drain(..).for_each(&mut take);
            ControlFlow::Continue(())
        };
        pool::map_in_order(
            0..parts.len() as u64,
            BATCHING,
            new_selector,
            read_ahead,
            select,
        );
        *selection = selector.selection;
        furthest
    }

    fn read_ahead(&self, worker: &mut Selector, part: Range<Position>) -> ReadAhead {
        let may_be_evidence = |rule: &Rule| match rule.role {
            RuleRole::Passed => self.steps.may_have_failed,
            role => role.finding_role().is_some(),
        };
        let mut hits = Vec::new();
        self.hits.visit(part, may_be_evidence, |hit| {
            if self.lengthens_run_of_passes(&hits, hit) {
                hits.pop();
            }
            hits.push(hit);
        });
        let mut unused = Vec::new();
        for &hit in &hits {
            worker.add(hit, &mut unused);
            unused.clear();
        }
        let readings = worker.reader.replace_readings(Readings::default());
        ReadAhead { hits, readings }
    }

    /// Whether `hit` and the last two of `hits` are passes of one kind. The middle one then says nothing new.
    fn lengthens_run_of_passes(&self, hits: &[JobHit], hit: JobHit) -> bool {
        let [.., first, last] = hits else {
            return false;
        };
        let is_alike = |other: &JobHit| (other.rule, other.stream) == (hit.rule, hit.stream);
        is_alike(first)
            && is_alike(last)
            && self.rules.get(hit.rule).role == RuleRole::Passed
            && self.steps.index_at(last.at) == self.steps.index_at(hit.at)
    }
}
