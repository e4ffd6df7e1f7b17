//! The features of a candidate that bear on whether it is the cause.

use crate::diagnose::extract::Candidate;
use crate::model::Kind;
use crate::rules::{Rule, Scope, Severity, Wraps};

const MOST_DOUBLINGS: u32 = 8;
/// The penalty for the distance from an error to the next stop grows no further past this many lines.
pub const FAR: u64 = 2 << MOST_DOUBLINGS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    /// The points that the rule's errors start with.
    pub prior: u8,
    pub in_passing_run: bool,
    pub position: StepPosition,
    /// The error's tool ended well afterwards, as after a retry.
    pub tool_recovered: bool,
    /// A test or a tool passed after the error, before anything stopped.
    pub passed_before_stop: bool,
    /// How long the build went on after an error that it may have survived.
    pub stop_distance: Option<StopDistance>,
    /// The message says that something failed but not what is wrong, and the build may have survived the error.
    pub is_hollow: bool,
    /// The log says that the error was ignored, or will be retried.
    pub is_excused: bool,
    /// A wrapper reports the error as the reason for its own failure.
    pub is_inner: bool,
    /// A runner says that the test which printed the error failed.
    pub fails_test: bool,
    /// This is a wrapper, and the tool inside it printed its own error.
    pub only_wraps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StepPosition {
    FirstFailingStep,
    LaterFailingStep,
    /// Outside the failing steps, but the rule has `scope = "job"`.
    WholeJob,
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StopDistance {
    /// The base-2 logarithm of the number of lines from the end of the error's burst to the next stop.
    pub doublings: u32,
    pub until_test_runner: bool,
}

/// Where a candidate is in its job, and what came after it.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings {
    /// The index of the failing step that the candidate is in.
    pub step: Option<usize>,
    /// The candidate's tool ended well afterwards: in its failing step, or if it is in none, anywhere in its log.
    pub tool_recovered: bool,
    /// The command that printed the candidate was tried again.
    pub is_retried: bool,
    /// The first pass or stop after the candidate in its step.
    pub next_pass_or_stop: Option<PassOrStop>,
    pub next_stop: Option<Stop>,
    /// The last line of the candidate's burst: the errors and consequences that follow it with hardly a gap.
    pub burst_end: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassOrStop {
    /// A test or a tool ended well.
    Passed,
    /// A tool stopped the build.
    Stopped,
}

/// A line that shows that a tool stopped the build.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub line: u64,
    pub is_test_runner: bool,
}

/// `step_end` is the last line of the candidate's failing step. The result has `in_passing_run` unset.
pub fn features(
    candidate: &Candidate,
    rule: &Rule,
    surroundings: &Surroundings,
    step_end: u64,
) -> Features {
    let tool_recovered = surroundings.tool_recovered;
    let mut features = Features {
        prior: rule.prior,
        in_passing_run: false,
        position: StepPosition::Outside,
        tool_recovered: false,
        passed_before_stop: false,
        stop_distance: None,
        is_hollow: false,
        is_excused: candidate.is_excused || surroundings.is_retried,
        is_inner: candidate.is_inner,
        fails_test: candidate.fails_test && !rule.is_guess(),
        only_wraps: candidate.has_inner || rule.wraps == Some(Wraps::Above),
    };
    let Some(step) = surroundings.step else {
        if rule.scope == Scope::Job && !tool_recovered {
            features.position = StepPosition::WholeJob;
        }
        return features;
    };

    features.position = match step {
        0 => StepPosition::FirstFailingStep,
        _ => StepPosition::LaterFailingStep,
    };
    features.tool_recovered = tool_recovered;
    // Other tests normally go on and pass after a failed one.
    if features.fails_test {
        return features;
    }
    features.passed_before_stop = surroundings.next_pass_or_stop == Some(PassOrStop::Passed);
    if rule.severity != Severity::Fatal {
        // A failed test fails its step, however little is said of it.
        features.is_hollow = candidate.is_hollow && rule.kind != Kind::Test;
        if !rule.stops && !candidate.is_inner {
            features.stop_distance = Some(stop_distance(surroundings, step_end));
        }
    }
    features
}

fn stop_distance(surroundings: &Surroundings, step_end: u64) -> StopDistance {
    let stop = surroundings.next_stop;
    let end = stop.map_or(step_end, |stop| stop.line);
    let lines = end.saturating_sub(surroundings.burst_end);
    StopDistance {
        doublings: (lines / 2 + 1).ilog2().min(MOST_DOUBLINGS),
        until_test_runner: stop.is_some_and(|stop| stop.is_test_runner),
    }
}
