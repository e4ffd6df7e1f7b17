//! Orders a job's findings, names the cause among them, and says how sure that is.

mod abridged;
mod confidence;
mod folders;
mod last_output;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::diagnose::link::Pass;
use crate::diagnose::score::{IN_PASSING_RUN, Scored};
use crate::line::Position;
use crate::model::{Finding, Kind, Reason, Role, Score, Span, Tier, Via};
use crate::rules::{Rule, Wraps, WrittenRule};
use confidence::Confidence;
use last_output::LastOutput;

pub use abridged::Abridged;
pub use folders::{assign_package_folder, resolve_folders};
pub use last_output::last_output;

const LAST_OUTPUT: Reason = Reason::new(
    20,
    "no rule did better, and this is the last output before the failure",
);
/// With an unrecognised cause, the first this many findings are listed even if they are weak guesses, as long as they
/// have any points.
const FEWEST_CANDIDATES: usize = 5;

/// Beside a cause that a tool's own rule found, a guess needs more points than this to be listed.
const MOST_FOR_WEAK_GUESS: i32 = 36;
/// Guesses at most this many lines apart are merged.
const GUESS_GAP: u64 = 2;

/// A placeholder rule for the last output, which no rule matched.
static NO_RULE: LazyLock<Rule> = LazyLock::new(|| WrittenRule::with_weight(0).into());

/// How much a ranking may conclude, given the job's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The job failed.
    Cause,
    /// The job has no verdict. There is no cause, but the likeliest error comes first.
    LikeliestError,
    /// Findings are only listed, and guesses are not.
    ListOnly,
}

/// The facts about a job that its ranking needs, besides the findings.
pub struct RankInput<'a> {
    pub goal: Goal,
    /// The CI cut the log off.
    pub truncated: bool,
    /// The log is only an excerpt that a report quotes.
    pub excerpt: bool,
    /// The first consequence in any failing step.
    pub first_consequence: Option<Scored<'a>>,
    pub last_output: Option<LastOutput>,
    /// The last pass in the first failing step.
    pub last_pass: Option<Pass>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The cause is the first finding.
    Named(Confidence),
    /// The log shows that it does not hold the cause.
    Missing,
    /// The goal is no cause, or nothing is good enough to be one.
    Unnamed,
}

pub struct Ranking {
    pub cause: Cause,
    /// The cause, other errors, consequences, warnings. Each role is sorted by tier, then points, then position.
    pub order: Vec<Finding>,
}

pub fn rank<'a>(mut scored: Vec<Scored<'a>>, input: RankInput<'a>) -> Ranking {
    if input.goal == Goal::ListOnly {
        scored.retain(|entry| !entry.finding.guess);
    }
    if let Some(last_output) = &input.last_output {
        restore_last_errors(&mut scored, &last_output.finding);
    }
    scored.sort_by_key(|entry| order_key(&entry.finding));
    drop_warnings_made_errors(&mut scored);

    let mut cause = Cause::Unnamed;
    if input.goal == Goal::Cause {
        cause = name_cause(&mut scored, input);
    }
    let mut rival = None;
    if matches!(cause, Cause::Named(_)) {
        rival = confidence::rival(&scored).map(|rival| Position::of_headline(&rival.finding));
    }

    let mut order: Vec<Finding> = scored.into_iter().map(|entry| entry.finding).collect();
    if cause == Cause::Named(Confidence::Unrecognised) {
        widen_guess(&mut order);
    }
    order.sort_by_key(order_key);
    hide_weak_guesses(&mut order, cause, rival);
    if let Cause::Named(confidence) = cause {
        order[0].guess = confidence != Confidence::Sure;
        // A termination may share its line with the cause.
        let is_rival = |&index: &usize| Some(Position::of_headline(&order[index])) == rival;
        order[0].rival = (1..order.len()).find(is_rival);
    }
    Ranking { cause, order }
}

/// Lifts the penalty for being in a passing run from the errors that the step ended with, if no other error is
/// convincing. A job can pass in spite of its errors, as after `|| true`, and then fail by the same ones.
fn restore_last_errors(scored: &mut [Scored], last_output: &Finding) {
    /// A runner may print this many lines after its counts.
    const AFTER_COUNTS: u64 = 5;
    let is_convincing = |entry: &Scored| entry.finding.score.tier() > Tier::LastOutput;
    if scored.iter().any(is_convincing) {
        return;
    }
    let log = last_output.extent.log;
    let ends_with_tests = scored.iter().any(|Scored { finding, .. }| {
        let is_near = finding.extent.last + AFTER_COUNTS >= last_output.line;
        finding.kind == Kind::Test && finding.extent.log == log && is_near
    });
    for Scored { finding, .. } in scored.iter_mut().filter(|entry| !entry.finding.guess) {
        if finding.extent.holds(log, last_output.line) || (ends_with_tests && finding.is_of_tests())
        {
            finding
                .score
                .reasons
                .retain(|&reason| reason != IN_PASSING_RUN);
        }
    }
}

/// A warning that a tool failed on is listed once, as an error.
fn drop_warnings_made_errors(scored: &mut Vec<Scored>) {
    let mut signatures = FxHashSet::default();
    for entry in scored.iter() {
        if entry.finding.role == Role::Error && entry.rule.wraps == Some(Wraps::Warnings) {
            signatures.insert(entry.finding.signature);
        }
    }
    scored.retain(|entry| {
        entry.finding.role != Role::Warning || !signatures.contains(&entry.finding.signature)
    });
}

fn order_key(finding: &Finding) -> impl Ord + use<> {
    let rank_key = Reverse(finding.score.rank_key());
    (finding.role, rank_key, finding.extent.log, finding.line)
}

/// Makes the best error the cause if it is good enough, or else the last output. The cause is left first.
fn name_cause<'a>(scored: &mut Vec<Scored<'a>>, input: RankInput<'a>) -> Cause {
    let to_beat = match &input.last_output {
        Some(last_output) if !last_output.is_in_warning => Tier::LastOutput,
        _ => Tier::Incidental,
    };
    let best = scored
        .first()
        .filter(|best| best.finding.role == Role::Error && best.finding.score.tier() > to_beat);
    let best_finding = best.map(|best| &best.finding);
    if best_finding.is_none_or(|best| best.guess) && is_log_cut(&input, best_finding) {
        return Cause::Missing;
    }
    if input.excerpt && best.is_none_or(is_keyword_guess) {
        return Cause::Missing;
    }
    if best.is_none() {
        let Some(last_output) = input.last_output else {
            return Cause::Unnamed;
        };
        put_first(last_output, scored);
    }

    scored[0].finding.role = Role::Cause;
    let best_rule = scored[0].rule;
    for other in &mut scored[1..] {
        // A summary line stays an error if it is a failed test's only reason.
        if other.rule.sums_up(best_rule) && !other.finding.is_of_tests() {
            other.finding.role = Role::Consequence;
            other.finding.score = Score::default();
        }
    }
    demote_wrappers(scored);
    Cause::Named(confidence::confidence(scored, input.last_pass))
}

/// Whether an error is only a guess from a word such as "failed", in a line that does not have an error's form.
fn is_keyword_guess(error: &Scored) -> bool {
    error.finding.guess && !error.rule.looks_like_error()
}

/// Whether the log lacks the cause: the CI truncated it, or a tool reports a diagnostic that is not there.
fn is_log_cut(input: &RankInput, guess: Option<&Finding>) -> bool {
    if input.truncated {
        return true;
    }
    let Some(consequence) = &input.first_consequence else {
        return false;
    };
    if guess.is_some_and(|guess| guess.line <= consequence.finding.line) {
        return false;
    }
    let target_printed_nothing =
        !consequence.finding.targets.is_empty() && input.last_output.is_none();
    consequence.rule.diagnosed || target_printed_nothing
}

fn put_first(last_output: LastOutput, scored: &mut Vec<Scored>) {
    let mut finding = last_output.finding;
    scored.retain(|other| Position::of_headline(&other.finding) != Position::of_headline(&finding));
    finding.score = Score {
        highest_tier: Tier::LastOutput,
        reasons: vec![LAST_OUTPUT],
    };
    let entry = Scored {
        finding,
        rule: &NO_RULE,
        hit: None,
        stream: last_output.stream,
        is_hollow: false,
        is_abridged: false,
        step: Some(0),
    };
    scored.insert(0, entry);
}

/// Hides the guesses with a low score. Beside a cause that is itself such a guess, the best few stay.
fn hide_weak_guesses(order: &mut Vec<Finding>, cause: Cause, rival: Option<Position>) {
    let mut room = 0;
    let to_beat = match cause {
        Cause::Named(Confidence::Unrecognised) => {
            room = FEWEST_CANDIDATES;
            (Tier::Hollow, 0)
        }
        // A runner has said what failed, so a suspicious word is no further reason.
        Cause::Named(Confidence::Sure) if order[0].is_of_tests() => (Tier::Reason, i32::MAX),
        Cause::Named(_) | Cause::Unnamed => (Tier::Reason, MOST_FOR_WEAK_GUESS),
        Cause::Missing => (Tier::Reason, i32::MAX),
    };
    order.retain(|finding| {
        let points = finding.score.points();
        let is_among_best =
            (room > 0 && points > 0) || Some(Position::of_headline(finding)) == rival;
        room = room.saturating_sub(1);
        !finding.guess
            || finding.role == Role::Cause
            || finding.score.rank_key() > to_beat
            || is_among_best
    });
}

/// Demotes wrappers of `scored[0]` to consequences and adds them to its `via`.
fn demote_wrappers(scored: &mut [Scored]) {
    let Some((cause, others)) = scored.split_first_mut() else {
        return;
    };
    // An error with no place may get one from a consequence on the next line: `make: *** [Makefile:4: all] Error 1`.
    let extent = cause.finding.extent;
    let is_next = |other: &&Scored| {
        let finding = &other.finding;
        let starts_below = |own: Span| own.log == extent.log && own.first == extent.last + 1;
        finding.role == Role::Consequence && finding.extents().any(starts_below)
    };
    if cause.finding.kind == Kind::Other
        && let Some(next) = others.iter().find(is_next)
    {
        inherit_location(&next.finding, &mut cause.finding);
    }

    let mut wrappers: Vec<&mut Scored> = others
        .iter_mut()
        .filter(|other| wraps(other, cause))
        .collect();
    // Innermost first: a wrapper ends after all that is inside it.
    wrappers.sort_by_key(|wrapper| wrapper.finding.extent.last);
    for wrapper in wrappers {
        let finding = &mut wrapper.finding;
        finding.role = Role::Consequence;
        finding.score = Score::default();
        inherit_location(finding, &mut cause.finding);
        if cause.finding.via.iter().all(|via| via.tool != finding.tool) {
            cause.finding.via.push(Via {
                tool: finding.tool.clone(),
                line: finding.line,
            });
        }
    }
}

/// If the cause has no location, gives it that of the tool which ran it, such as a line of a Dockerfile.
fn inherit_location(outer: &Finding, cause: &mut Finding) {
    if cause.location.is_some() {
        return;
    }
    if let Some(frame) = outer.frames.iter().find(|frame| frame.is_own) {
        cause.location = Some(frame.location.clone());
        cause.frames.push(frame.clone());
    }
}

fn wraps(wrapper: &Scored, cause: &Scored) -> bool {
    if wrapper.rule.wraps.is_none() {
        return false;
    }
    // A warning that was made an error has the wrapper's rule too, but is no wrapper.
    let is_wrapper_itself = wrapper.finding.rule == wrapper.rule.id();
    let extent = wrapper.finding.extent;
    let is_near = wrapper.step == cause.step
        && extent.log == cause.finding.extent.log
        && !wrapper.stream.is_apart_from(cause.stream);
    is_wrapper_itself && is_near && extent.last >= cause.finding.line
}

/// Widens a guessed cause, `findings[0]`, over the guesses next to it, and drops those. No rule gives a guess's extent.
fn widen_guess(findings: &mut Vec<Finding>) {
    let guesses = findings.iter().filter(|finding| finding.guess);
    let runs = join_spans(guesses.flat_map(Finding::extents).collect());
    let Some(cause) = findings.first_mut() else {
        return;
    };
    let start = Position::start_of(cause.extent);
    let Some(whole) = runs.into_iter().find(|&run| start.is_in(run)) else {
        return;
    };
    cause.extent = whole;
    cause
        .repeats
        .retain(|repeat| !whole.holds(repeat.extent.log, repeat.line));
    findings.retain(|other| {
        let is_taken_in = other.guess && whole.holds(other.extent.log, other.line);
        other.role == Role::Cause || !is_taken_in
    });
}

fn join_spans(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable();
    let mut runs: Vec<Span> = Vec::new();
    for span in spans {
        match runs.last_mut() {
            Some(run) if run.log == span.log && span.first <= run.last + GUESS_GAP => {
                run.last = run.last.max(span.last);
            }
            _ => runs.push(span),
        }
    }
    runs
}
