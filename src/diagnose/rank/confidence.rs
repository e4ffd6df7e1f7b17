//! How sure a cause is. The thresholds were chosen on labelled logs: see `docs/accuracy.md`.

use std::cmp::Reverse;

use crate::diagnose::link::Pass;
use crate::diagnose::score::{IN_PASSING_RUN, LATER_STEP, Scored};
use crate::line::Position;
use crate::model::{Kind, Role, Tier};
use crate::rules::Severity;

/// A cause with fewer points is a guess, unless its line stopped the build. A guess with fewer points cannot rival a
/// cause that a tool's own rule found.
const CONVINCING: i32 = 40;
/// Another error is a rival if it has at most this many points less than the cause.
const CLOSE_TO_A_GUESS: i32 = 5;
const CLOSE_TO_A_FATAL_ERROR: i32 = 5;
const CLOSE_TO_A_SURVIVABLE_ERROR: i32 = 35;
/// A failure within this many lines of an error in a step that passed may still be that error's result.
const SWALLOWED_WITHIN: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confidence {
    Sure,
    /// Another error would explain the failure about as well.
    Contested,
    /// A tool's own rule found the cause, but it has few points or a hollow message, or the build outlived it.
    Thin,
    /// Only a general rule found the cause, or none did.
    Unrecognised,
}

/// How sure it is that `ranked[0]` is the cause. `last_pass` is the last pass in the first failing step.
pub fn confidence(ranked: &[Scored], last_pass: Option<Pass>) -> Confidence {
    let cause = &ranked[0];
    let score = &cause.finding.score;
    let has_few_points = !cause.rule.stops && score.points() < CONVINCING;
    let is_weak = has_few_points || cause.is_hollow || score.highest_tier < Tier::Reason;
    if cause.finding.guess {
        Confidence::Unrecognised
    } else if is_weak || last_pass.is_some_and(|pass| is_outlived(cause, pass)) {
        Confidence::Thin
    } else if rival(ranked).is_some() {
        Confidence::Contested
    } else {
        Confidence::Sure
    }
}

/// Whether something passed after an error that a build may survive. Passes after a failed test are normal.
fn is_outlived(cause: &Scored, pass: Pass) -> bool {
    let is_of_test = cause.finding.kind == Kind::Test || cause.finding.is_of_tests();
    // A script may go on without what it failed to install.
    let is_final = cause.rule.severity == Severity::Fatal && cause.finding.kind != Kind::Dependency;
    let may_survive = !is_final && !is_of_test;
    may_survive
        && cause.step == Some(0)
        && !cause.stream.is_apart_from(pass.stream)
        && pass.at > Position::end_of(cause.finding.extent)
}

/// The best error that is close to `ranked[0]` in points, and is a different explanation of the failure.
pub fn rival<'a>(ranked: &'a [Scored<'a>]) -> Option<&'a Scored<'a>> {
    let (cause, others) = ranked.split_first()?;
    let margin = if cause.finding.guess {
        CLOSE_TO_A_GUESS
    } else if cause.rule.severity == Severity::Fatal {
        CLOSE_TO_A_FATAL_ERROR
    } else {
        CLOSE_TO_A_SURVIVABLE_ERROR
    };
    let least = points_in_own_step(cause) - margin;
    let close = others
        .iter()
        .filter(|other| may_rival(other, cause) && points_in_own_step(other) >= least);
    let best = close.min_by_key(|other| Reverse(points_in_own_step(other)));
    best.or_else(|| others.iter().find(|other| was_swallowed(other, cause)))
}

/// Whether a step passed despite an error just before the cause, as under `make | tee`. The cause may then only say
/// that the output of that step is missing.
fn was_swallowed(other: &Scored, cause: &Scored) -> bool {
    let (error, next) = (&other.finding, &cause.finding);
    let is_just_before = error.extent.log == next.extent.log
        && (error.extent.last..error.extent.last + SWALLOWED_WITHIN).contains(&next.line);
    let is_known =
        error.role == Role::Error && !error.guess && error.score.highest_tier == Tier::Reason;
    let is_new = !error.score.reasons.contains(&IN_PASSING_RUN);
    let may_follow = next.kind == Kind::Other && cause.rule.severity != Severity::Fatal;
    other.step.is_none() && is_just_before && is_known && is_new && may_follow
}

/// An error's points without the penalty for a later step, since that step would have failed the job by itself.
fn points_in_own_step(error: &Scored) -> i32 {
    let points = error.finding.score.points();
    match error.step {
        Some(1..) => points - LATER_STEP.points,
        _ => points,
    }
}

fn may_rival(other: &Scored, cause: &Scored) -> bool {
    let finding = &other.finding;
    let is_inside = cause.finding.extent.holds(finding.extent.log, finding.line);
    if finding.role != Role::Error || finding.score.tier() == Tier::Incidental || is_inside {
        return false;
    }
    if finding.score.highest_tier < cause.finding.score.highest_tier {
        return false;
    }
    if cause.finding.guess {
        return finding.rule != cause.finding.rule;
    }
    // A fatal error has failed its step, whatever else then goes wrong there.
    let comes_later = Position::start_of(finding.extent) > Position::start_of(cause.finding.extent);
    if cause.rule.severity == Severity::Fatal && other.step == cause.step && comes_later {
        return false;
    }
    // A tool's further errors are no rivals to its first.
    let is_convincing = !finding.guess || finding.score.points() >= CONVINCING;
    is_convincing && finding.tool != cause.finding.tool
}
