//! Turns features into points and a tier. `--explain` prints these terms.

mod features;

use crate::diagnose::extract::Candidate;
use crate::line::Stream;
use crate::model::{Finding, Reason, Score, Tier};
use crate::rules::Rule;
use crate::rules::scan::JobHit;
use features::StepPosition;

pub use features::{FAR, Features, PassOrStop, Stop, Surroundings, features};

pub const IN_PASSING_RUN: Reason = Reason::new(-100, "it is also in a passing run");
const OUTSIDE: Reason = Reason::new(-100, "outside the failing step");
const WHOLE_JOB: Reason = Reason::new(-20, "outside the failing step");
pub const LATER_STEP: Reason = Reason::new(-30, "an earlier step failed too");
const RECOVERED: Reason = Reason::new(-25, "its tool ended well afterwards");
const PASSED_BEFORE_STOP: Reason =
    Reason::new(-25, "something passed after it, before anything stopped");
/// The prior of a serious error. An error that a test failed with is lifted to this, and only an error below it gets
/// the `INNER` bonus.
const SERIOUS: i32 = 80;
const INNER: Reason = Reason::new(10, "the tool around it failed with it");
/// The penalty for each doubling of the distance from an error to the next stop.
const EACH_DOUBLING: i32 = -4;
/// The penalty is smaller since a test runner normally goes on after a failure.
const EACH_DOUBLING_IN_TESTS: i32 = -2;

/// A finding with its score.
pub struct Scored<'a> {
    pub finding: Finding,
    /// The rule used for scoring: see `Candidate::rule`.
    pub rule: &'a Rule,
    /// The hit that the finding was read from. `None` for the last output and for a termination.
    pub hit: Option<JobHit>,
    pub stream: Stream,
    /// The message says that something failed, but not what is wrong.
    pub is_hollow: bool,
    /// See `Candidate::is_abridged`.
    pub is_abridged: bool,
    /// The index of the failing step that the finding is in.
    pub step: Option<usize>,
}

impl<'a> Scored<'a> {
    pub fn new(candidate: Candidate, rule: &'a Rule, step: Option<usize>) -> Self {
        Self {
            finding: candidate.finding,
            rule,
            hit: Some(candidate.hit),
            stream: candidate.hit.stream,
            is_hollow: candidate.is_hollow,
            is_abridged: candidate.is_abridged,
            step,
        }
    }
}

pub fn score(features: &Features) -> Score {
    let prior = i32::from(features.prior);
    let mut reasons = vec![Reason::new(prior, "the rule's prior")];
    if features.in_passing_run {
        reasons.push(IN_PASSING_RUN);
    }
    match features.position {
        StepPosition::FirstFailingStep => {}
        StepPosition::LaterFailingStep => reasons.push(LATER_STEP),
        StepPosition::WholeJob => reasons.push(WHOLE_JOB),
        StepPosition::Outside => reasons.push(OUTSIDE),
    }
    if features.tool_recovered {
        reasons.push(RECOVERED);
    }
    if features.passed_before_stop {
        reasons.push(PASSED_BEFORE_STOP);
    }
    if features.fails_test && prior < SERIOUS {
        let lift = SERIOUS - prior;
        reasons.push(Reason::new(lift, "a test failed with it"));
    } else if features.is_inner && prior < SERIOUS {
        reasons.push(INNER);
    }

    let distance = points_for_distance(features);
    if distance != 0 {
        reasons.push(Reason::new(distance, "the build went on after it"));
    }
    let mut highest_tier = Tier::Reason;
    if let Some((tier, text)) = lower_tier(features) {
        highest_tier = tier;
        reasons.push(Reason::new(0, text));
    }
    Score {
        highest_tier,
        reasons,
    }
}

/// The lower tier that an error is capped at, if any, and the explanation.
fn lower_tier(features: &Features) -> Option<(Tier, &'static str)> {
    if features.is_excused {
        Some((Tier::Excused, "it was ignored, or tried again"))
    } else if features.only_wraps {
        Some((Tier::Wrapper, "it only wraps another tool's failure"))
    } else if features.is_hollow {
        Some((Tier::Hollow, "it says only that something failed"))
    } else {
        None
    }
}

fn points_for_distance(features: &Features) -> i32 {
    let Some(stop_distance) = features.stop_distance else {
        return 0;
    };
    let each = if stop_distance.until_test_runner {
        EACH_DOUBLING_IN_TESTS
    } else {
        EACH_DOUBLING
    };
    each * stop_distance.doublings as i32
}
