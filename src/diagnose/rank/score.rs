//! The points that each feature gives. `--explain` prints these terms.

use super::features::{Features, Place};
use crate::model::{Reason, Score};

pub const IN_PASSING_RUN: Reason = Reason::new(-100, "it is also in a passing run");
const OUTSIDE: Reason = Reason::new(-100, "outside the failing step");
const WHOLE_JOB: Reason = Reason::new(-20, "outside the failing step");
pub const LATER_STEP: Reason = Reason::new(-30, "an earlier step failed too");
const RECOVERED: Reason = Reason::new(-25, "its tool ended well afterwards");
const PASSED_BEFORE_STOP: Reason =
    Reason::new(-25, "something passed after it, before anything stopped");
/// An error with this prior needs no help from its wrapper, and must not pass an earlier one of its own kind.
const CONVINCING_PRIOR: i32 = 75;
const LEAST_FOR_FAILED_TEST: i32 = 74;
const INNER: Reason = Reason::new(10, "the tool around it failed with it");
/// The most that a wrapper can score, so that even the last output of the tool inside it beats it.
const MOST_FOR_WRAPPER: i32 = 17;
/// The same for an error that was ignored or tried again. It is the cause only if the build said nothing after it.
const MOST_FOR_EXCUSED: i32 = 16;
const EACH_DOUBLING: i32 = -4;
/// A test runner goes on after a failure as a matter of course.
const EACH_DOUBLING_IN_TESTS: i32 = -2;
/// The most that "command failed" can score, so that a plain `error:` line beats it.
const MOST_FOR_BLAME: i32 = 34;

pub fn score(features: &Features) -> Score {
    let prior = i32::from(features.prior);
    let mut reasons = vec![Reason::new(prior, "the rule's prior")];
    if features.in_passing_run {
        reasons.push(IN_PASSING_RUN);
    }
    match features.place {
        Place::FirstFailingStep => {}
        Place::LaterFailingStep => reasons.push(LATER_STEP),
        Place::WholeJob => reasons.push(WHOLE_JOB),
        Place::Outside => reasons.push(OUTSIDE),
    }
    if features.tool_recovered {
        reasons.push(RECOVERED);
    }
    if features.passed_before_stop {
        reasons.push(PASSED_BEFORE_STOP);
    }
    if features.fails_test && prior < LEAST_FOR_FAILED_TEST {
        let lift = LEAST_FOR_FAILED_TEST - prior;
        reasons.push(Reason::new(lift, "a test failed with it"));
    } else if features.is_inner && prior < CONVINCING_PRIOR {
        reasons.push(INNER);
    }

    let distance = points_for_distance(features);
    if distance != 0 {
        reasons.push(Reason::new(distance, "the build went on after it"));
    }
    reasons.extend(ceiling(features, prior + distance));
    Score { reasons }
}

/// The term that takes `points` down to the most that such an error can score, if they are more.
fn ceiling(features: &Features, points: i32) -> Option<Reason> {
    let down_to = |most: i32, text| Some(Reason::new(most - points, text));
    if features.is_excused && points > MOST_FOR_EXCUSED {
        down_to(MOST_FOR_EXCUSED, "it was ignored, or tried again")
    } else if features.only_wraps && points > MOST_FOR_WRAPPER {
        down_to(MOST_FOR_WRAPPER, "it only wraps another tool's failure")
    } else if features.only_blames && points > MOST_FOR_BLAME {
        down_to(MOST_FOR_BLAME, "it says only that a command failed")
    } else {
        None
    }
}

fn points_for_distance(features: &Features) -> i32 {
    let Some(went_on) = features.went_on else {
        return 0;
    };
    let each = if went_on.until_test_runner {
        EACH_DOUBLING_IN_TESTS
    } else {
        EACH_DOUBLING
    };
    each * went_on.doublings as i32
}
