//! The facts about a candidate that bear on whether it is the cause.

use super::context::{Aftermath, Context, Setting, Sign};
use crate::diagnose::extract::Candidate;
use crate::line::Position;
use crate::model::{Kind, Span};
use crate::rules::{Scope, Severity, Wraps};

const MOST_DOUBLINGS: u32 = 8;
/// More lines than this between an error and the next stop count no more against it.
pub const FAR: u64 = 2 << MOST_DOUBLINGS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    pub prior: u8,
    pub in_passing_run: bool,
    pub place: Place,
    /// Its tool ended well afterwards, as after a retry.
    pub tool_recovered: bool,
    /// A test or a tool passed after it, before anything stopped.
    pub passed_before_stop: bool,
    /// How long the build went on after an error that it may have survived.
    pub went_on: Option<WentOn>,
    /// Its message says that something failed and not what is wrong, and the build may have survived it.
    pub is_hollow: bool,
    /// The log says that it was ignored, or will be tried again.
    pub is_excused: bool,
    /// A wrapper reports it as the reason for its own failure.
    pub is_inner: bool,
    /// A runner says that the test which printed it failed.
    pub fails_test: bool,
    /// It is a wrapper, and the tool inside it spoke for itself.
    pub only_wraps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    FirstFailingStep,
    LaterFailingStep,
    /// Outside the failing steps, but it tells of the whole job.
    WholeJob,
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WentOn {
    /// The logarithm of the number of lines from the end of its burst to the next stop.
    pub doublings: u32,
    pub until_test_runner: bool,
}

pub fn features(candidate: &Candidate, setting: &Setting, context: &Context) -> Features {
    let rule = context.rules.get(candidate.rule);
    let finding = &candidate.finding;
    let start = Position::start_of(finding.extent);
    let tool_recovered = context.passes_after(&rule.tool, setting.step, candidate.stream, start);
    let mut features = Features {
        prior: rule.prior,
        in_passing_run: setting.in_passing_run,
        place: Place::Outside,
        tool_recovered: false,
        passed_before_stop: false,
        went_on: None,
        is_hollow: false,
        is_excused: candidate.is_excused,
        is_inner: candidate.is_inner,
        fails_test: candidate.fails_test && !rule.guesses(),
        only_wraps: candidate.has_inner || rule.wraps == Some(Wraps::Above),
    };
    let Some(step) = setting.step else {
        if rule.scope == Scope::Job && !tool_recovered {
            features.place = Place::WholeJob;
        }
        return features;
    };

    features.place = match step {
        0 => Place::FirstFailingStep,
        _ => Place::LaterFailingStep,
    };
    features.tool_recovered = tool_recovered;
    // Other tests go on and pass as a matter of course.
    if features.fails_test {
        return features;
    }
    features.passed_before_stop = setting.aftermath.next_sign == Some(Sign::Passed);
    if rule.severity != Severity::Fatal {
        // A failed test fails its step, however little is said of it.
        features.is_hollow = candidate.is_hollow && rule.kind != Kind::Test;
        if !rule.stops && !candidate.is_inner {
            features.went_on = Some(went_on(&setting.aftermath, context.steps[step]));
        }
    }
    features
}

fn went_on(aftermath: &Aftermath, step: Span) -> WentOn {
    let stop = aftermath.next_stop;
    let end = stop.map_or(step.last, |stop| stop.line);
    let lines = end.saturating_sub(aftermath.burst_end);
    WentOn {
        doublings: (lines / 2 + 1).ilog2().min(MOST_DOUBLINGS),
        until_test_runner: stop.is_some_and(|stop| stop.is_test_runner),
    }
}
