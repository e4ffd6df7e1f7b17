//! Reads a job's hits in order and keeps what the ranking needs, in memory that does not grow with the job's lines.
//!
//! Every error of a failing step is read and compared. The limits here only bound what is listed.

mod baseline;
mod build_targets;
mod fatal_warnings;
mod folders;
mod limits;
mod repeats;
mod shortlist;
mod test_linker;
#[cfg(test)]
mod tests;

use super::extract::{Candidate, Extractor};
use super::rank::{JobContext, OutputEnd, Pass, PassOrStop, Scored, Stop, StopTracker};
use super::runners::RunnerResults;
use crate::line::{LinePart, Position, Stream};
use crate::model::{Headline, Kind, LogId, Role, Span, Status};
use crate::rules::scan::{JobHit, windows_before_stops};
use crate::rules::{JobText, Rule, RuleRole, Rules, Scope, Wraps};
use build_targets::{BuildTargets, TargetInputs};
use limits::{Admission, Headlines, Overflow, ReadBudget};
use repeats::{Added, OccurrenceKind, TemplateCascades};
use shortlist::Shortlist;
use test_linker::{LinkedError, TestLink, TestLinker};

pub use baseline::Baseline;
pub use folders::assign_package_folder;

pub struct JobEvidence<'a> {
    /// The findings in order of first occurrence, with repeats merged.
    pub scored: Vec<Scored<'a>>,
    /// The headlines of the findings that are not guesses, with their repeats, whether listed or not.
    pub headlines: Vec<Headline>,
    pub overflow: Overflow,
    /// The tests, each with the signature of its reason.
    pub results: RunnerResults,
    /// The output of the failing steps.
    pub steps: Vec<Span>,
    pub ends: StepEnds<'a>,
}

pub fn gather<'a>(
    text: JobText<'a>,
    rules: &'a Rules,
    results: RunnerResults,
    baseline: Option<&'a Baseline>,
) -> JobEvidence<'a> {
    let may_have_failed = matches!(text.job.status, Status::Failed | Status::Unknown);
    let context = JobContext::new(text.job, rules);
    // The rules with a window make only guesses, and a job that has not failed lists none.
    let mut windows = Vec::new();
    if may_have_failed {
        windows = windows_before_stops(text, rules, &context.steps);
    }
    let mut gatherer = Gatherer {
        text,
        quotation: None,
        rules,
        baseline,
        may_have_failed,
        context,
        extractor: Extractor::new(text, rules),
        budget: ReadBudget::default(),
        shortlist: Shortlist::new(may_have_failed),
        ends: StepEnds::default(),
        linker: TestLinker::new(results),
        builds: BuildTargets::default(),
        cascades: TemplateCascades::default(),
        headlines: Headlines::default(),
        has_error_of_whole_job: false,
    };
    text.visit_hits(
        rules,
        &windows,
        |_| true,
        |hit| gatherer.add_scanned_hit(hit),
    );
    gatherer.builds.finish();
    gatherer.assign_build_targets();
    let mut scored = gatherer.shortlist.take_scored(&gatherer.context);
    gatherer.restore_frames_and_values(&mut scored);
    folders::resolve(text, rules, &gatherer.context.steps, &mut scored);
    JobEvidence {
        scored,
        headlines: gatherer.headlines.into_list(),
        results: gatherer.linker.results,
        overflow: gatherer.shortlist.overflow,
        steps: gatherer.context.steps,
        ends: gatherer.ends,
    }
}

struct Gatherer<'a> {
    text: JobText<'a>,
    quotation: Option<Quotation>,
    rules: &'a Rules,
    baseline: Option<&'a Baseline>,
    may_have_failed: bool,
    context: JobContext<'a>,
    extractor: Extractor<'a>,
    budget: ReadBudget,
    shortlist: Shortlist,
    ends: StepEnds<'a>,
    linker: TestLinker,
    builds: BuildTargets,
    cascades: TemplateCascades,
    headlines: Headlines,
    /// An error with `scope = "job"` was seen. Passes outside the failing steps matter only to such errors.
    has_error_of_whole_job: bool,
}

/// The lines that a wrapper quotes. `Extractor::quoted_hits` reads them anew, so the scan's hits in them are skipped.
struct Quotation {
    log: LogId,
    end: LinePart,
    stream: Stream,
    is_being_read: bool,
    holds_error: bool,
}

impl<'a> Gatherer<'a> {
    fn add_scanned_hit(&mut self, hit: JobHit) {
        if let Some(quotation) = &self.quotation
            && hit.at.log == quotation.log
            && hit.line_part() <= quotation.end
            && quotation.stream.joins(hit.stream)
        {
            return;
        }
        self.add_hit(hit);
    }

    fn add_hit(&mut self, hit: JobHit) {
        let rule = self.rules.get(hit.rule);
        if rule.role == RuleRole::Passed {
            return self.add_pass(hit, rule);
        }
        let Some(role) = rule.role.finding_role() else {
            return;
        };
        if role != Role::Warning && self.linker.is_from_passed_test(hit) {
            return;
        }
        let mut stopping_rule = None;
        if !self.extractor.covers(hit) {
            stopping_rule = self.read_finding(hit, rule, role);
        }
        // A consequence shows a stop even inside another finding.
        if role == Role::Consequence {
            stopping_rule = Some(rule);
        }
        if let Some(stopping_rule) = stopping_rule
            && stopping_rule.stops
            && stopping_rule.role != RuleRole::Warning
        {
            self.add_stop(hit, stopping_rule);
        }
    }

    /// Which of the failing steps a line is in. A job that did not fail has none.
    fn failing_step_at(&self, at: Position) -> Option<usize> {
        if !self.may_have_failed {
            return None;
        }
        self.context.step_at(at)
    }

    fn add_pass(&mut self, hit: JobHit, rule: &'a Rule) {
        let step = self.failing_step_at(hit.at);
        let matters = step.is_some() || self.has_error_of_whole_job;
        if !matters || self.extractor.covers(hit) {
            return;
        }
        if self.has_error_of_whole_job {
            self.context.add_pass(&rule.tool, None, hit.stream, hit.at);
        }
        let Some(step) = step else {
            return;
        };
        self.context
            .add_pass(&rule.tool, Some(step), hit.stream, hit.at);
        self.shortlist
            .add_pass_or_stop(step, hit.stream, PassOrStop::Passed);
        self.ends.add_pass(rule, hit, step);
    }

    fn add_stop(&mut self, hit: JobHit, rule: &'a Rule) {
        let Some(step) = self.failing_step_at(hit.at) else {
            return;
        };
        let stop = Stop {
            line: hit.at.line,
            is_test_runner: rule.kind == Kind::Test,
        };
        self.shortlist.add_stop(step, hit.stream, stop);
        self.ends.stops.add_stop(rule, hit.stream, hit.at);
    }

    /// Reads and adds a hit's finding. Returns the rule that made it, unless the hit was skipped or its test passed.
    fn read_finding(&mut self, hit: JobHit, rule: &Rule, role: Role) -> Option<&'a Rule> {
        let in_failing_step = self.failing_step_at(hit.at).is_some();
        let is_of_whole_job = self.may_have_failed && rule.scope == Scope::Job;
        let bears_on_cause = (in_failing_step || is_of_whole_job)
            && (role != Role::Warning || self.extractor.may_become_error(hit));
        let may_name_test = rule.kind == Kind::Test && role == Role::Error && !rule.is_guess();
        if !bears_on_cause && !may_name_test && !self.admit(hit, rule, role) {
            return None;
        }

        let mut candidate = self.extractor.read_in(hit, self.linker.test_context(hit))?;
        let finding_rule = self.rules.get(candidate.rule);
        self.cascades.join(&mut candidate);
        self.unwrap_errors(hit, &mut candidate);
        match self.linker.link(&mut candidate, finding_rule) {
            TestLink::NoTest => {
                if finding_rule.role == RuleRole::Error && finding_rule.shows_stop() {
                    self.ends.stops.add_error_of_no_test();
                }
                let added = self.add_candidate(candidate, hit.at);
                if !bears_on_cause {
                    self.budget
                        .remember(hit, finding_rule, role, added.finding_id);
                }
            }
            TestLink::Dropped { has_failed: false } => return None,
            TestLink::Dropped { has_failed: true } => self.note_ending(&candidate, hit.at),
            TestLink::Test { test, replaces } => {
                for retraction in replaces {
                    self.shortlist.retract(&retraction);
                    self.headlines.retract(retraction.headline);
                }
                let linked = LinkedError::of(&candidate, finding_rule);
                let added = self.add_candidate(candidate, hit.at);
                self.linker.confirm(test, linked, &added);
            }
        }
        Some(finding_rule)
    }

    /// Whether to read a hit that cannot be the cause. A hit that is not read is counted, unless it is a guess.
    fn admit(&mut self, hit: JobHit, rule: &Rule, role: Role) -> bool {
        match self.budget.admit(hit, rule, role) {
            Admission::Read => return true,
            _ if rule.is_guess() => return false,
            Admission::CountOn(finding_id) => self.shortlist.count_unread(finding_id),
            Admission::Omit => self.shortlist.overflow.add_unread(),
        }
        if role == Role::Warning && self.failing_step_at(hit.at).is_some() {
            self.extractor.skip_warning(hit);
        }
        self.add_headline(hit.at, role);
        false
    }

    /// Marks a candidate that is inside a wrapper. If the candidate is a wrapper, adds the errors inside it.
    fn unwrap_errors(&mut self, hit: JobHit, candidate: &mut Candidate) {
        let rule = self.rules.get(candidate.rule);
        if let Some(quotation) = &mut self.quotation
            && quotation.is_being_read
        {
            candidate.is_inner = true;
            quotation.holds_error |= rule.looks_like_error();
        } else if rule.wraps == Some(Wraps::Below) && self.add_quoted_hits(hit, candidate.end) {
            candidate.yield_to_inner();
        }
        if rule.wraps == Some(Wraps::Warnings)
            && let Some(step) = self.failing_step_at(hit.at)
            && self.add_fatal_warnings(hit, candidate, step)
        {
            candidate.yield_to_inner();
        }
    }

    fn assign_build_targets(&mut self) {
        for (finding_id, target) in self.builds.decided.drain(..) {
            self.shortlist.repeats.add_target(finding_id, target);
        }
    }

    /// Reads the frames and values again, which are too large for the shortlist to keep for every candidate.
    fn restore_frames_and_values(&mut self, scored: &mut [Scored]) {
        for entry in scored {
            if let Some(hit) = entry.hit
                && let Some(again) = self
                    .extractor
                    .read_again(hit, self.linker.test_context(hit))
            {
                entry.finding.frames = again.finding.frames;
                entry.finding.values = again.finding.values;
            }
        }
    }

    /// Adds the hits in a wrapper's extent. Returns whether they hold an error.
    fn add_quoted_hits(&mut self, wrapper: JobHit, end: LinePart) -> bool {
        self.quotation = Some(Quotation {
            log: wrapper.at.log,
            end,
            stream: wrapper.stream,
            is_being_read: true,
            holds_error: false,
        });
        for hit in self.extractor.quoted_hits(wrapper, end) {
            self.add_hit(hit);
        }
        let Some(quotation) = &mut self.quotation else {
            return false;
        };
        quotation.is_being_read = false;
        quotation.holds_error
    }

    /// Adds the warnings that a tool failed on, as errors. Returns whether there are any.
    fn add_fatal_warnings(&mut self, hit: JobHit, wrapper: &Candidate, step: usize) -> bool {
        let step = self.context.steps[step];
        let errors = fatal_warnings::as_errors(self.text, self.rules, step, hit, wrapper.rule);
        let has_any = !errors.is_empty();
        for error in errors {
            let at = Position::start_of(error.finding.extent);
            self.add_candidate(error, at);
        }
        has_any
    }

    fn add_candidate(&mut self, mut candidate: Candidate, at: Position) -> Added {
        let rule = self.rules.get(candidate.rule);
        let role = candidate.finding.role;
        let headline = Position::of_headline(&candidate.finding);
        self.has_error_of_whole_job |= rule.scope == Scope::Job;
        self.note_ending(&candidate, at);

        let in_passing_run = self
            .baseline
            .is_some_and(|baseline| baseline.excuses(&candidate));
        let inputs = TargetInputs::take_from(&mut candidate);
        let added = self
            .shortlist
            .add(&self.context, candidate, at, in_passing_run);
        self.builds.add(inputs, added.finding_id, rule);
        self.assign_build_targets();
        if added.kind != OccurrenceKind::Joined && !rule.is_guess() {
            self.add_headline(headline, role);
        }
        added
    }

    /// Records what a candidate shows about how its step ended.
    fn note_ending(&mut self, candidate: &Candidate, at: Position) {
        if let Some(step) = self.failing_step_at(at) {
            let rule = self.rules.get(candidate.rule);
            self.ends.add_candidate(rule, candidate, step);
        }
    }

    fn add_headline(&mut self, at: Position, role: Role) {
        let in_failing_step = self.failing_step_at(at).is_some();
        self.headlines.add(at, role, in_failing_step);
    }
}

/// How the failing steps ended, as their passes and findings show.
#[derive(Default)]
pub struct StepEnds<'a> {
    pub stops: StopTracker<'a>,
    /// The first consequence in any failing step.
    pub first_consequence: Option<Scored<'a>>,
    /// Where the first failing step's own output ends.
    pub output_end: Option<OutputEnd>,
    /// The last pass in the first failing step.
    pub last_pass: Option<Pass>,
}

impl<'a> StepEnds<'a> {
    /// `step` is the index of the failing step that the hit is in.
    fn add_pass(&mut self, rule: &'a Rule, hit: JobHit, step: usize) {
        self.stops.add_pass(rule, hit.stream, hit.at);
        if step != 0 {
            return;
        }
        self.last_pass = Some(Pass {
            at: hit.at,
            stream: hit.stream,
        });
        if let Some(end) = self.output_end
            && !end.stream.is_apart_from(hit.stream)
        {
            self.output_end = None;
        }
    }

    fn add_candidate(&mut self, rule: &'a Rule, candidate: &Candidate, step: usize) {
        self.stops.add_finding(rule, candidate);
        let is_consequence = candidate.finding.role == Role::Consequence;
        if is_consequence && self.first_consequence.is_none() {
            self.first_consequence = Some(Scored::new(candidate.clone(), rule, Some(step)));
        }
        let ends_output = is_consequence || rule.wraps == Some(Wraps::Above);
        if ends_output && step == 0 && self.output_end.is_none() {
            self.output_end = Some(OutputEnd {
                line: candidate.finding.extent.first,
                stream: candidate.hit.stream,
            });
        }
    }
}
