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

use super::extract::{Candidate, Extractor};
use super::rank::{Context, Ending, OutputEnd, Pass, Scored, Sign, Stop};
use super::runners::Results;
use crate::line::{LinePart, Position, Stream};
use crate::model::{Kind, LogId, Role, Span, Status};
use crate::rules::scan::{JobHit, JobText, windows_before_stops};
use crate::rules::{Meaning, Rule, Rules, Scope, Wraps};
use build_targets::{BuildFacts, BuildTargets};
use limits::{Admission, Allowance, Headlines, Overflow};
use repeats::{Added, Mistakes, Standing};
use shortlist::Shortlist;
use test_linker::{Confirmed, Link, Linker};

pub use baseline::Baseline;
pub use folders::move_into;
pub use limits::Headline;

pub struct Evidence<'a> {
    /// In order, with repeats merged.
    pub scored: Vec<Scored<'a>>,
    /// Of the errors and warnings that are no guesses, repeats and unlisted ones included.
    pub headlines: Vec<Headline>,
    pub overflow: Overflow,
    /// The tests, each with the signature of its reason.
    pub results: Results,
    /// The output of the failing steps.
    pub steps: Vec<Span>,
    pub ends: StepEnds<'a>,
}

pub fn gather<'a>(
    text: JobText<'a>,
    rules: &'a Rules,
    results: Results,
    baseline: Option<&'a Baseline>,
) -> Evidence<'a> {
    let may_have_failed = matches!(text.job.status, Status::Failed | Status::Unknown);
    let context = Context::new(text.job, rules);
    // The vague rules make only guesses, which no other job shows.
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
        allowance: Allowance::default(),
        shortlist: Shortlist::new(may_have_failed),
        ends: StepEnds::default(),
        linker: Linker::new(results),
        builds: BuildTargets::default(),
        mistakes: Mistakes::default(),
        headlines: Headlines::default(),
        has_error_of_whole_job: false,
    };
    text.visit_hits(rules, &windows, |hit| gatherer.take_scanned(hit));
    gatherer.builds.finish();
    gatherer.give_build_targets();
    let mut scored = gatherer.shortlist.take_scored(&gatherer.context);
    gatherer.add_details(&mut scored);
    folders::resolve(text, rules, &gatherer.context.steps, &mut scored);
    Evidence {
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
    context: Context<'a>,
    extractor: Extractor<'a>,
    allowance: Allowance,
    shortlist: Shortlist,
    ends: StepEnds<'a>,
    linker: Linker,
    builds: BuildTargets,
    mistakes: Mistakes,
    headlines: Headlines,
    /// Only such an error is changed by what passes outside the failing steps.
    has_error_of_whole_job: bool,
}

/// The lines of a wrapper, whose hits have been taken from its own reading of them.
struct Quotation {
    log: LogId,
    end: LinePart,
    stream: Stream,
    is_being_read: bool,
    holds_error: bool,
}

impl<'a> Gatherer<'a> {
    fn take_scanned(&mut self, hit: JobHit) {
        if let Some(quotation) = &self.quotation
            && hit.at.log == quotation.log
            && hit.line_part() <= quotation.end
            && quotation.stream.joins(hit.stream)
        {
            return;
        }
        self.take(hit);
    }

    fn take(&mut self, hit: JobHit) {
        let rule = self.rules.get(hit.rule);
        if rule.role == Meaning::Passed {
            return self.take_pass(hit, rule);
        }
        let Some(role) = rule.role.role() else {
            return;
        };
        if role != Role::Warning && self.linker.is_innocent(hit) {
            return;
        }
        let mut stopper = None;
        if !self.extractor.covers(hit) {
            stopper = self.take_finding(hit, rule, role);
        }
        // A consequence shows a stop even inside another finding.
        if role == Role::Consequence {
            stopper = Some(rule);
        }
        if let Some(stopper) = stopper
            && stopper.stops
            && stopper.role != Meaning::Warning
        {
            self.take_stop(hit, stopper);
        }
    }

    /// Which of the failing steps a line is in. A job that did not fail has none.
    fn failing_step_at(&self, at: Position) -> Option<usize> {
        if !self.may_have_failed {
            return None;
        }
        self.context.step_at(at)
    }

    fn take_pass(&mut self, hit: JobHit, rule: &'a Rule) {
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
        self.shortlist.add_sign(step, hit.stream, Sign::Passed);
        self.ends.add_pass(rule, hit, step);
    }

    fn take_stop(&mut self, hit: JobHit, rule: &'a Rule) {
        let Some(step) = self.failing_step_at(hit.at) else {
            return;
        };
        let stop = Stop {
            line: hit.at.line,
            is_test_runner: rule.kind == Kind::Test,
        };
        self.shortlist.add_stop(step, hit.stream, stop);
        self.ends.ending.add_stop(rule, hit.stream, hit.at);
    }

    /// Returns the rule that made a finding of the hit, if it was read and one did.
    fn take_finding(&mut self, hit: JobHit, rule: &Rule, role: Role) -> Option<&'a Rule> {
        let in_failing_step = self.failing_step_at(hit.at).is_some();
        let tells_of_whole_job = self.may_have_failed && rule.scope == Scope::Job;
        let bears_on_cause = (in_failing_step || tells_of_whole_job)
            && (role != Role::Warning || self.extractor.may_become_error(hit));
        let may_name_test = rule.kind == Kind::Test && role == Role::Error && !rule.guesses();
        if !bears_on_cause && !may_name_test && !self.admit(hit, rule, role) {
            return None;
        }

        let mut candidate = self.extractor.read_in(hit, self.linker.setting(hit))?;
        let maker = self.rules.get(candidate.rule);
        self.mistakes.join(&mut candidate);
        self.take_nesting(hit, &mut candidate);
        match self.linker.link(&mut candidate, maker) {
            Link::Free => {
                if maker.role == Meaning::Error && maker.shows_stop() {
                    self.ends.ending.add_error_of_no_test();
                }
                let added = self.add_candidate(candidate, hit.at);
                if !bears_on_cause {
                    self.allowance.remember(hit, maker, role, added.identity);
                }
            }
            Link::Dropped { has_failed: false } => return None,
            Link::Dropped { has_failed: true } => self.note_ending(&candidate, hit.at),
            Link::Test { test, replaces } => {
                for retraction in replaces {
                    self.shortlist.retract(&retraction);
                    self.headlines.retract(retraction.headline);
                }
                let confirmed = Confirmed::of(&candidate, maker);
                let added = self.add_candidate(candidate, hit.at);
                self.linker.confirm(test, confirmed, &added);
            }
        }
        Some(maker)
    }

    /// Says whether a hit that cannot be the cause is to be read. If not, it is counted.
    fn admit(&mut self, hit: JobHit, rule: &Rule, role: Role) -> bool {
        match self.allowance.admit(hit, rule, role) {
            Admission::Read => return true,
            _ if rule.guesses() => return false,
            Admission::CountOn(identity) => self.shortlist.count_unread(identity),
            Admission::Omit => self.shortlist.overflow.add_unread(),
        }
        if role == Role::Warning && self.failing_step_at(hit.at).is_some() {
            self.extractor.skip_warning(hit);
        }
        self.add_headline(hit.at, role);
        false
    }

    /// Notes that a candidate is inside a wrapper, or takes the errors inside it if it is one.
    fn take_nesting(&mut self, hit: JobHit, candidate: &mut Candidate) {
        let rule = self.rules.get(candidate.rule);
        if let Some(quotation) = &mut self.quotation
            && quotation.is_being_read
        {
            candidate.is_inner = true;
            quotation.holds_error |= rule.is_telling();
        } else if rule.wraps == Some(Wraps::Below) && self.take_quotation(hit, candidate.end) {
            candidate.yield_to_inner();
        }
        if rule.wraps == Some(Wraps::Warnings)
            && let Some(step) = self.failing_step_at(hit.at)
            && self.take_fatal_warnings(hit, candidate, step)
        {
            candidate.yield_to_inner();
        }
    }

    fn give_build_targets(&mut self) {
        for (identity, target) in self.builds.decided.drain(..) {
            self.shortlist.repeats.add_target(identity, target);
        }
    }

    /// Reads again what was too large to keep of every candidate.
    fn add_details(&mut self, scored: &mut [Scored]) {
        for entry in scored {
            if let Some(hit) = entry.hit
                && let Some(again) = self.extractor.read_again(hit, self.linker.setting(hit))
            {
                entry.finding.frames = again.finding.frames;
                entry.finding.values = again.finding.values;
            }
        }
    }

    /// Takes the hits in a wrapper's extent. Says whether they hold an error.
    fn take_quotation(&mut self, wrapper: JobHit, end: LinePart) -> bool {
        self.quotation = Some(Quotation {
            log: wrapper.at.log,
            end,
            stream: wrapper.stream,
            is_being_read: true,
            holds_error: false,
        });
        for hit in self.extractor.quoted_hits(wrapper, end) {
            self.take(hit);
        }
        let Some(quotation) = &mut self.quotation else {
            return false;
        };
        quotation.is_being_read = false;
        quotation.holds_error
    }

    /// Takes the warnings that a strict tool failed on as errors. Says whether there are any.
    fn take_fatal_warnings(&mut self, hit: JobHit, wrapper: &Candidate, step: usize) -> bool {
        let step = self.context.steps[step];
        let errors = fatal_warnings::fatal_warnings(self.text, self.rules, step, hit, wrapper.rule);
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
        let facts = BuildFacts::take_from(&mut candidate);
        let added = self
            .shortlist
            .add(&self.context, candidate, at, in_passing_run);
        self.builds.add(facts, added.identity, rule);
        self.give_build_targets();
        if added.standing != Standing::Joined && !rule.guesses() {
            self.add_headline(headline, role);
        }
        added
    }

    /// Notes what a candidate shows of how its step ended.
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

#[derive(Default)]
pub struct StepEnds<'a> {
    pub ending: Ending<'a>,
    /// The first in the failing steps.
    pub first_consequence: Option<Scored<'a>>,
    /// Of the first failing step.
    pub output_end: Option<OutputEnd>,
    /// The last in the first failing step.
    pub last_pass: Option<Pass>,
}

impl<'a> StepEnds<'a> {
    /// `step` is which of the failing steps the hit is in.
    fn add_pass(&mut self, rule: &'a Rule, hit: JobHit, step: usize) {
        self.ending.add_pass(rule, hit.stream, hit.at);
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
        self.ending.add_finding(rule, candidate);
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
