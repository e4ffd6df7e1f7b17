//! Ties a job's candidates to its tests, its build targets and each other. No text is read here.
//!
//! The linker only adds. A candidate that a later one replaces is noted as superseded, and left out at the end.

mod attempts;
mod baseline;
mod build_targets;
mod ends;
mod overflow;
mod repeats;
#[cfg(test)]
mod retry_tests;
mod shortlist;
mod test_linker;
#[cfg(test)]
mod tests;
mod timeline;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnose::extract::{Candidate, Evidence, HeadlineKey};
use crate::diagnose::failing_steps::FailingSteps;
use crate::diagnose::runners::{RunnerResults, TestOwners};
use crate::diagnose::score::{Scored, Stop};
use crate::line::Position;
use crate::model::{Finding, Headline, Kind, Role};
use crate::rules::scan::JobHit;
use crate::rules::{RuleRole, Rules};
use attempts::{Attempts, RetriedAttempt};
use build_targets::BuildTargets;
use ends::StepEnds;
use overflow::{Headlines, Omitted, Overflow};
use repeats::{Added, FindingId, Newcomer, OccurrenceKind, Repeats, TemplateCascades};
use shortlist::{Shortlist, Shortlisted, Standing};
use test_linker::{ReasonId, Superseded, TestLink, TestLinker};
use timeline::Timeline;

pub use baseline::Baseline;
pub use ends::{OutputEnd, Pass};

/// What linking knows of a job besides its evidence.
#[derive(Clone, Copy)]
pub struct LinkContext<'a> {
    pub rules: &'a Rules,
    pub steps: &'a FailingSteps,
    pub owners: &'a TestOwners,
    /// The errors of a passing run of the job.
    pub baseline: Option<&'a Baseline>,
}

/// Takes a job's evidence in order, in memory that grows only with the number of distinct errors.
#[derive(Clone)]
pub struct Linker {
    pub tests: TestLinker,
    cascades: TemplateCascades,
    repeats: Repeats,
    builds: BuildTargets,
    timeline: Timeline,
    attempts: Attempts,
    shortlist: Shortlist,
    overflow: Overflow,
    headlines: Headlines,
    ends: StepEnds,
    /// The finding that each headline became, for the repeats that are only counted.
    by_headline: FxHashMap<HeadlineKey, FindingId>,
}

/// A job's findings, ready to be ranked.
pub struct Linked<'a> {
    /// The findings in order of first occurrence, with repeats merged.
    pub scored: Vec<Scored<'a>>,
    /// The headlines of the findings that are not guesses, with their repeats, whether listed or not.
    pub headlines: Vec<Headline>,
    /// The tests, each with the signature of its reason.
    pub results: RunnerResults,
    pub ends: StepEnds,
    pub limits: ListLimits,
}

/// Cuts a ranked list to its limits, and counts all that is not in it.
pub struct ListLimits {
    overflow: Overflow,
    superseded: Superseded,
}

impl ListLimits {
    pub fn trim(self, findings: &mut Vec<Finding>) -> Omitted {
        self.overflow.trim(findings, &self.superseded)
    }
}

impl Linker {
    pub fn new(results: RunnerResults) -> Self {
        Self {
            tests: TestLinker::new(results),
            cascades: TemplateCascades::default(),
            repeats: Repeats::default(),
            builds: BuildTargets::default(),
            timeline: Timeline::default(),
            attempts: Attempts::default(),
            shortlist: Shortlist::default(),
            overflow: Overflow::default(),
            headlines: Headlines::default(),
            ends: StepEnds::default(),
            by_headline: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, context: LinkContext, evidence: Evidence) {
        match evidence {
            Evidence::Candidate {
                candidate,
                repeat_key,
            } => self.link_candidate(context, candidate, repeat_key),
            Evidence::FatalWarning(candidate) => {
                self.add_occurrence(context, candidate, None);
            }
            Evidence::Unread { at, role, repeats } => self.add_unread(context, at, role, repeats),
            Evidence::Pass(hit) => self.add_pass(context, hit),
            Evidence::Stop(hit) => self.add_stop(context, hit),
        }
    }

    fn link_candidate(
        &mut self,
        context: LinkContext,
        mut shared: Arc<Candidate>,
        repeat_key: Option<HeadlineKey>,
    ) {
        let candidate = Arc::make_mut(&mut shared);
        let rule = context.rules.get(candidate.rule);
        let hit = candidate.hit;
        let stops = candidate.stops;
        let retried_attempt = self.retried_attempt(context, candidate);
        self.cascades.join(candidate);
        match self.tests.link(candidate, rule, context.owners) {
            TestLink::NoTest => {
                if rule.role == RuleRole::Error && rule.shows_stop() {
                    self.ends.stops.add_error_of_no_test();
                }
                let added = self.add_occurrence(context, shared, None);
                if let Some(key) = repeat_key {
                    self.by_headline.insert(key, added.finding_id);
                }
            }
            TestLink::Dropped { has_failed: false } => return,
            TestLink::Dropped { has_failed: true } => self.note_ending(context, &shared),
            TestLink::Test(test) => {
                let reason = self.tests.confirm(test, candidate, rule);
                let added = self.add_occurrence(context, shared, reason);
                if reason.is_some() {
                    self.tests.sign(test, added.signature);
                }
            }
        }
        if stops {
            self.add_stop(context, hit);
        }
        if let Some(attempt) = retried_attempt {
            self.add_retry(context, hit, attempt);
        }
    }

    /// The attempt that a candidate is part of, if its command is tried again.
    fn retried_attempt(
        &mut self,
        context: LinkContext,
        candidate: &Candidate,
    ) -> Option<RetriedAttempt> {
        if candidate.finding.role == Role::Warning {
            return None;
        }
        let step = context.steps.index_at(candidate.hit.at)?;
        let rule = context.rules.get(candidate.rule);
        self.attempts.add(rule, candidate, step)
    }

    fn add_retry(&mut self, context: LinkContext, hit: JobHit, attempt: RetriedAttempt) {
        let Some(step) = context.steps.index_at(hit.at) else {
            return;
        };
        self.timeline.add_retry(attempt.stream, step, attempt.lines);
        self.ends.add_retried_attempt(attempt, step);
        self.tests.add_retry(Position::end_of(attempt.lines));
    }

    /// Adds a candidate to its finding. `reason` is that of the test which it fails.
    fn add_occurrence(
        &mut self,
        context: LinkContext,
        candidate: Arc<Candidate>,
        reason: Option<ReasonId>,
    ) -> Added {
        let at = candidate.hit.at;
        if self.shortlist.is_full() {
            self.thin(context, at);
        }
        self.note_ending(context, &candidate);
        let rule = context.rules.get(candidate.rule);
        let step = context.steps.index_at(at);
        let in_passing_run = context.baseline.is_some_and(|run| run.excuses(&candidate));
        let newcomer = Newcomer {
            candidate: &candidate,
            reason,
            in_passing_run,
        };
        let added = self
            .repeats
            .add(context.rules, newcomer, &self.tests.superseded);
        self.builds
            .add(&candidate, added.finding_id, rule, &mut self.repeats);
        if added.kind != OccurrenceKind::Joined && !rule.is_guess() {
            let headline = Position::of_headline(&candidate.finding);
            let role = candidate.finding.role;
            self.headlines.add(headline, role, step.is_some(), reason);
        }
        let is_own = added.kind == OccurrenceKind::Own;
        let moment = self.timeline.add_candidate(&candidate, is_own);
        if is_own {
            self.shortlist.add(Shortlisted {
                candidate,
                finding_id: added.finding_id,
                reason,
                moment,
                step,
                in_passing_run,
            });
        }
        added
    }

    fn thin(&mut self, context: LinkContext, at: Position) {
        let standing = Standing {
            rules: context.rules,
            steps: context.steps,
            timeline: &self.timeline,
            superseded: &self.tests.superseded,
        };
        let (repeats, overflow) = (&mut self.repeats, &mut self.overflow);
        let moments = self.shortlist.thin(standing, at, repeats, overflow);
        self.timeline.keep_for(&moments);
    }

    /// Records what a candidate shows about how its step ended.
    fn note_ending(&mut self, context: LinkContext, candidate: &Arc<Candidate>) {
        if let Some(step) = context.steps.index_at(candidate.hit.at) {
            let rule = context.rules.get(candidate.rule);
            self.ends.add_candidate(rule, candidate, step);
        }
    }

    fn add_unread(
        &mut self,
        context: LinkContext,
        at: Position,
        role: Role,
        repeats: Option<HeadlineKey>,
    ) {
        let finding_id = repeats.and_then(|key| self.by_headline.get(&key));
        if !finding_id.is_some_and(|&finding_id| self.repeats.count_unread(finding_id)) {
            self.overflow.add_unread();
        }
        let in_failing_step = context.steps.index_at(at).is_some();
        self.headlines.add(at, role, in_failing_step, None);
    }

    fn add_pass(&mut self, context: LinkContext, hit: JobHit) {
        let tool = context.rules.get(hit.rule).tool_id;
        let step = context.steps.index_at(hit.at);
        self.timeline.add_pass(tool, hit, step);
        if let Some(step) = step {
            self.ends.add_pass(tool, hit, step);
        }
    }

    fn add_stop(&mut self, context: LinkContext, hit: JobHit) {
        let Some(step) = context.steps.index_at(hit.at) else {
            return;
        };
        let rule = context.rules.get(hit.rule);
        let stop = Stop {
            line: hit.at.line,
            is_test_runner: rule.kind == Kind::Test,
        };
        self.timeline.add_stop(hit.stream, step, stop);
        self.ends.stops.add_stop(rule, hit.stream, hit.at);
    }

    /// Scores each finding, now that all that followed it is known.
    pub fn finish<'a>(mut self, rules: &'a Rules, steps: &FailingSteps) -> Linked<'a> {
        self.builds.finish(&mut self.repeats);
        let superseded = self.tests.superseded;
        let standing = Standing {
            rules,
            steps,
            timeline: &self.timeline,
            superseded: &superseded,
        };
        let mut overflow = self.overflow;
        Linked {
            scored: self
                .shortlist
                .into_scored(standing, rules, self.repeats, &mut overflow),
            headlines: self.headlines.standing(&superseded),
            results: self.tests.results,
            ends: self.ends,
            limits: ListLimits {
                overflow,
                superseded,
            },
        }
    }
}
