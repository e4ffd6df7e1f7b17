//! Goes through a job's hits in order, and picks those that are evidence: most lie inside another finding, come from a
//! test that passed, or only repeat a warning.

use std::collections::VecDeque;
use std::sync::Arc;

use super::budget::{Admission, HeadlineKey, ReadBudget};
use super::candidate::Candidate;
use super::covering::Covering;
use super::reader::FindingReader;
use crate::diagnose::failing_steps::FailingSteps;
use crate::diagnose::runners::TestOwners;
use crate::line::{LinePart, Position, Stream};
use crate::model::{Kind, LogId, Role};
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleRole, Scope, WindowReach, Wraps};

/// What extraction gives to linking, in the log's order. The errors inside a wrapper come before the wrapper.
#[derive(Debug)]
pub enum Evidence {
    Candidate {
        candidate: Arc<Candidate>,
        /// Set if later hits with the same headline are only counted.
        repeat_key: Option<HeadlineKey>,
    },
    /// A warning that a tool failed on, as an error.
    FatalWarning(Arc<Candidate>),
    /// A hit that cannot be the cause, and that there was no room to read.
    Unread {
        at: Position,
        role: Role,
        repeats: Option<HeadlineKey>,
    },
    /// A test or a tool ended well.  Of a run of passes, only the first and the last are given.
    Pass(JobHit),
    /// A consequence says that a tool stopped the build.
    Stop(JobHit),
}

/// All that the hits so far mean for the later ones.
#[derive(Clone, Default)]
pub struct Selection {
    covering: Covering,
    budget: ReadBudget,
    quotation: Option<Quotation>,
    /// An error with `scope = "job"` was seen. Passes outside the failing steps matter only to such errors.
    has_error_of_whole_job: bool,
    /// The declined hits that a window at the job's end may hold. An append moves that window.
    pub(super) declined: VecDeque<JobHit>,
}

impl Selection {
    /// `widest_window` is in lines.
    pub(super) fn note_declined(&mut self, hits: Vec<JobHit>, widest_window: u64) {
        for hit in hits {
            let is_out_of_reach =
                |earlier: &mut JobHit| earlier.at.line + widest_window < hit.at.line;
            while self.declined.pop_front_if(is_out_of_reach).is_some() {}
            // Every rule applies to a quotation.
            if ![WindowReach::Far, WindowReach::EVERY_RULE].contains(&hit.window_reach) {
                self.declined.push_back(hit);
            }
        }
    }
}

/// The lines that a wrapper quotes. They are searched anew, so the scan's hits in them are skipped.
#[derive(Clone, Copy)]
struct Quotation {
    log: LogId,
    end: LinePart,
    stream: Stream,
    is_being_read: bool,
    holds_error: bool,
}

pub struct Selector<'a> {
    pub reader: FindingReader<'a>,
    pub steps: &'a FailingSteps,
    pub owners: &'a TestOwners,
    pub selection: Selection,
}

impl Selector<'_> {
    /// Appends what one of the scan's hits shows to `evidence`.
    pub fn add(&mut self, hit: JobHit, evidence: &mut Vec<Evidence>) {
        if let Some(quotation) = &self.selection.quotation
            && hit.at.log == quotation.log
            && hit.line_part() <= quotation.end
            && quotation.stream.joins(hit.stream)
        {
            return;
        }
        self.add_hit(hit, evidence);
    }

    fn add_hit(&mut self, hit: JobHit, evidence: &mut Vec<Evidence>) {
        let rule = self.reader.rules.get(hit.rule);
        if rule.role == RuleRole::Passed {
            return self.add_pass(hit, evidence);
        }
        let Some(role) = rule.role.finding_role() else {
            return;
        };
        if role != Role::Warning && self.owners.is_from_passed_test(hit) {
            return;
        }
        if !self.selection.covering.covers(&mut self.reader, hit) {
            self.add_finding(hit, rule, role, evidence);
        }
        // A consequence shows a stop even inside another finding.
        if role == Role::Consequence && rule.stops {
            evidence.push(Evidence::Stop(hit));
        }
    }

    fn add_pass(&mut self, hit: JobHit, evidence: &mut Vec<Evidence>) {
        let matters =
            self.steps.index_at(hit.at).is_some() || self.selection.has_error_of_whole_job;
        if matters && !self.selection.covering.covers(&mut self.reader, hit) {
            evidence.push(Evidence::Pass(hit));
        }
    }

    fn add_finding(&mut self, hit: JobHit, rule: &Rule, role: Role, evidence: &mut Vec<Evidence>) {
        let in_failing_step = self.steps.index_at(hit.at).is_some();
        let is_of_whole_job = self.steps.may_have_failed && rule.scope == Scope::Job;
        let bears_on_cause = (in_failing_step || is_of_whole_job)
            && (role != Role::Warning || self.reader.may_become_error(hit));
        let may_name_test = rule.kind == Kind::Test && role == Role::Error && !rule.is_guess();
        if !bears_on_cause && !may_name_test && !self.admit(hit, rule, role, evidence) {
            return;
        }

        let test_context = self.owners.context_of(hit);
        let Some(mut candidate) = self.reader.candidate(hit, test_context) else {
            return;
        };
        if !self
            .selection
            .covering
            .open(self.reader.rules, hit, &candidate)
        {
            return;
        }
        self.unwrap_errors(hit, &mut candidate, evidence);
        let finding_rule = self.reader.rules.get(candidate.rule);
        self.selection.has_error_of_whole_job |=
            self.steps.may_have_failed && finding_rule.scope == Scope::Job;
        let mut repeat_key = None;
        // Each test has a reason of its own, however alike the headlines are.
        if !bears_on_cause && !candidate.may_fail_test(self.owners) {
            let budget = &mut self.selection.budget;
            repeat_key = budget.remember(hit, finding_rule, role, &candidate);
        }
        evidence.push(Evidence::Candidate {
            candidate,
            repeat_key,
        });
    }

    /// Whether to read a hit that cannot be the cause. A hit that is not read is counted, unless it is a guess.
    fn admit(
        &mut self,
        hit: JobHit,
        rule: &Rule,
        role: Role,
        evidence: &mut Vec<Evidence>,
    ) -> bool {
        let repeats = match self.selection.budget.admit(hit, rule, role) {
            Admission::Read => return true,
            _ if rule.is_guess() => return false,
            Admission::Repeat(key) => Some(key),
            Admission::Omit => None,
        };
        if role == Role::Warning && self.steps.index_at(hit.at).is_some() {
            self.selection.covering.skip_warning(hit, rule);
        }
        let at = hit.at;
        evidence.push(Evidence::Unread { at, role, repeats });
        false
    }

    /// Marks a candidate that is inside a wrapper. If the candidate is a wrapper, adds the errors inside it.
    fn unwrap_errors(
        &mut self,
        hit: JobHit,
        candidate: &mut Arc<Candidate>,
        evidence: &mut Vec<Evidence>,
    ) {
        let rule = self.reader.rules.get(candidate.rule);
        if let Some(quotation) = &mut self.selection.quotation
            && quotation.is_being_read
        {
            Arc::make_mut(candidate).is_inner = true;
            quotation.holds_error |= rule.looks_like_error();
        } else if rule.wraps == Some(Wraps::Below)
            && self.add_quotation(hit, candidate.end, evidence)
        {
            Arc::make_mut(candidate).yield_to_inner();
        }
        if rule.wraps == Some(Wraps::Warnings)
            && let Some(step) = self.steps.index_at(hit.at)
        {
            let step = self.steps.spans[step];
            let errors = self.reader.fatal_warnings(step, hit, candidate.rule);
            if !errors.is_empty() {
                Arc::make_mut(candidate).yield_to_inner();
            }
            evidence.extend(errors.into_iter().map(Evidence::FatalWarning));
        }
    }

    /// Adds the hits in a wrapper's extent. Returns whether they hold an error.
    fn add_quotation(
        &mut self,
        wrapper: JobHit,
        end: LinePart,
        evidence: &mut Vec<Evidence>,
    ) -> bool {
        self.selection.quotation = Some(Quotation {
            log: wrapper.at.log,
            end,
            stream: wrapper.stream,
            is_being_read: true,
            holds_error: false,
        });
        for hit in self.reader.quoted_hits(wrapper, end) {
            self.add_hit(hit, evidence);
        }
        let Some(quotation) = &mut self.selection.quotation else {
            return false;
        };
        quotation.is_being_read = false;
        quotation.holds_error
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::extract::Extractor;
    use crate::diagnose::runners::read_tests;
    use crate::model::Status;
    use crate::rules::{JobText, SampleLog};
    use crate::testing::RULES;

    /// The evidence in a failed job, whose parts before and from the line `cut` are extracted one after the other.
    fn evidence_in(log: &str, cut: u64) -> Vec<String> {
        let log = SampleLog::scan(log.as_bytes(), &RULES).unwrap();
        let job = log.job(Status::Failed);
        let text = JobText {
            job: &job,
            logs: &log,
        };
        let steps = FailingSteps::of(&job);
        let (_, owners) = read_tests(text, &RULES);
        let extractor = Extractor::new(text, &RULES, &steps, &owners);
        let cut = Position { log: 0, line: cut };
        let mut selection = Selection::default();
        let mut all = Vec::new();
        for part in [Position::FIRST..cut, cut..Position::LAST] {
            extractor.extract(part, &mut selection, |evidence| {
                all.push(in_words(&evidence))
            });
        }
        all
    }

    fn in_words(evidence: &Evidence) -> String {
        match evidence {
            Evidence::Candidate { candidate, .. } | Evidence::FatalWarning(candidate) => {
                let extent = candidate.finding.extent;
                format!(
                    "{} {}-{}",
                    candidate.finding.role.word(),
                    extent.first,
                    extent.last
                )
            }
            Evidence::Unread { at, .. } => format!("unread {}", at.line),
            Evidence::Pass(hit) => format!("pass {}", hit.at.line),
            Evidence::Stop(hit) => format!("stop {}", hit.at.line),
        }
    }

    #[test]
    fn a_line_inside_a_finding_starts_no_other_wherever_the_job_is_cut() {
        let log = "a.c:1:1: error: no till\n    1 | fail(\"error: shut\");\n      | ^~~~\nmake: *** [all] Error 1\n";
        for cut in 1..=5 {
            assert_eq!(
                evidence_in(log, cut),
                ["error 1-3", "consequence 4-4", "stop 4"]
            );
        }
    }

    #[test]
    fn a_run_of_passes_is_given_by_its_ends() {
        let passes = "test cart::adds ... ok\n".repeat(5);
        let log = format!("{passes}a.c:1:1: error: no till\n{passes}");
        assert_eq!(
            evidence_in(&log, 1),
            ["pass 1", "pass 5", "error 6-6", "pass 7", "pass 11"]
        );
    }

    #[test]
    fn a_warning_that_repeats_is_soon_only_counted() {
        let evidence = evidence_in(&"a.c:1:1: warning: unused\n".repeat(12), 1);
        assert_eq!(evidence[9..], ["warning 10-10", "unread 11", "unread 12"]);
    }
}
