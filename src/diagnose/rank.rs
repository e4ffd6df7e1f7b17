//! Which finding is the cause: a pure function of the evidence. Each reason gives points, and the most win.
//! Between equals, the earliest does.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::extent::Found;
use super::rule::{FATAL, Meaning, Rule};
use super::rules::Rules;
use crate::model::{Finding, Job, Kind, Role, Span, Status};

const MOST_ERRORS: usize = 200;
const MOST_CONSEQUENCES: usize = 50;
/// A rule this weighty tells of the whole job, such as that its runner was lost, and belongs to no step.
const ENDS_THE_JOB: u8 = 95;
/// What is left of the weight of an error that passes the blame: less than a line that starts with `error:` gets.
const PASSED_BLAME: i32 = 34;
/// Built-in rules for compilers, linkers and linters weigh more only to take a line from a broader rule. In rank
/// they are equals, so that the first error wins.
const DIAGNOSTIC: u8 = 90;
/// A cause with fewer points is shown as a guess, whichever rule found it.
const CONVINCING: i32 = 40;
/// What a guess must beat to be worth more than the last output before the failure.
const LAST_WORDS: i32 = 18;
/// Errors at most this many lines apart are one burst.
const BURST: u64 = 4;

type Reasons = Vec<(i32, &'static str)>;

/// Fills in a job's findings. `harmless` holds the signatures of the errors in a passing run of the same job.
pub fn rank(rules: &Rules, evidence: &Evidence, harmless: &FxHashSet<u64>, job: &mut Job) {
    let failed = job.status == Status::Failed && !job.delegates;
    let troubles = evidence
        .found
        .iter()
        .map(|found| &found.finding)
        .filter(|finding| finding.role != Role::Warning);
    let judge = Judge {
        rules,
        evidence,
        harmless,
        bursts: join(troubles.flat_map(extents).collect(), BURST),
    };
    let mut ranked: Vec<(Finding, &Rule)> = Vec::new();
    // With no verdict there is no cause, but the likeliest error still comes first.
    let may_have_failed = failed || job.status == Status::Unknown;
    for found in evidence
        .found
        .iter()
        .filter(|found| may_have_failed || !found.finding.guess)
    {
        let is_judged = may_have_failed && found.finding.role == Role::Error;
        ranked.push((
            if is_judged {
                judge.at_its_best(found)
            } else {
                found.finding.clone()
            },
            rules.get(found.rule),
        ));
    }
    let order = |finding: &Finding| {
        (
            finding.role,
            Reverse(finding.points()),
            finding.extent.log,
            finding.line,
        )
    };
    ranked.sort_by_key(|(finding, _)| order(finding));

    job.cause_missing = false;
    if failed {
        job.cause_missing = !name_cause(rules, evidence, job, &mut ranked);
    }
    let is_doubtful = ranked
        .first()
        .is_some_and(|(best, rule)| !rule.stops && best.points() < CONVINCING);
    let mut findings: Vec<_> = ranked.into_iter().map(|(finding, _)| finding).collect();
    if failed
        && !job.cause_missing
        && findings
            .first()
            .is_none_or(|first| first.role != Role::Cause)
    {
        add_last_words(evidence, &mut findings);
    }
    widen_guess(&mut findings);
    // A guess that lost is worth a reader's time only if it had a chance.
    let is_guess = findings
        .first()
        .is_some_and(|cause| cause.guess && cause.role == Role::Cause);
    let bar = if is_guess { LAST_WORDS } else { 2 * LAST_WORDS };
    findings.retain(|finding| {
        !finding.guess
            || finding.role == Role::Cause
            || finding.points() > bar && !job.cause_missing
    });
    findings.sort_by_key(order);
    if let Some(cause) = findings
        .first_mut()
        .filter(|first| first.role == Role::Cause)
    {
        cause.guess |= is_doubtful;
    }

    let (before, mut counts) = (findings.len(), [0; 4]);
    findings.retain(|finding| {
        counts[finding.role as usize] += 1;
        counts[finding.role as usize]
            <= if finding.role == Role::Consequence {
                MOST_CONSEQUENCES
            } else {
                MOST_ERRORS
            }
    });
    job.omitted = evidence.omitted + (before - findings.len()) as u64;
    job.findings = findings;
}

/// Makes the best error the cause, if it is good enough. Returns false if the cause is not in the log.
fn name_cause(
    rules: &Rules,
    evidence: &Evidence,
    job: &Job,
    ranked: &mut [(Finding, &Rule)],
) -> bool {
    let is_warning = |words: &Finding| {
        ranked.iter().any(|(own, _)| {
            own.role == Role::Warning && own.extent.holds(words.extent.log, words.line)
        })
    };
    let bar = if evidence
        .last_words
        .as_ref()
        .is_some_and(|words| !is_warning(words))
    {
        LAST_WORDS
    } else {
        0
    };
    let best = ranked
        .first()
        .filter(|(best, _)| best.role == Role::Error && best.points() > bar);
    if best.is_none_or(|(best, _)| best.guess)
        && is_cut(rules, evidence, job, best.map(|(best, _)| best))
    {
        return false;
    }
    if let Some(weight) = best.map(|(_, rule)| rule.weight) {
        ranked[0].0.role = Role::Cause;
        for (finding, _) in ranked
            .iter_mut()
            .filter(|(_, rule)| rule.summary && rule.weight < weight)
        {
            (finding.role, finding.reasons) = (Role::Consequence, Vec::new());
        }
    }
    true
}

fn add_last_words(evidence: &Evidence, findings: &mut Vec<Finding>) {
    let Some(last_words) = &evidence.last_words else {
        return;
    };
    let reasons = vec![(
        LAST_WORDS,
        "no rule did better, and this is the last output before the failure",
    )];
    findings.retain(|finding| {
        finding.line != last_words.line || finding.extent.log != last_words.extent.log
    });
    findings.insert(
        0,
        Finding {
            role: Role::Cause,
            reasons,
            ..last_words.clone()
        },
    );
}

/// No rule says where a guess ends, so it takes in the other guesses next to it.
fn widen_guess(findings: &mut Vec<Finding>) {
    let is_guessed_cause = |first: &&mut Finding| first.guess && first.role == Role::Cause;
    let Some(mut whole) = findings
        .first_mut()
        .filter(is_guessed_cause)
        .map(|cause| cause.extent)
    else {
        return;
    };
    let guesses = findings
        .iter()
        .filter(|finding| finding.guess)
        .flat_map(extents);
    whole = join(guesses.collect(), 2)
        .into_iter()
        .find(|run| run.holds(whole.log, whole.first))
        .unwrap_or(whole);
    findings[0].extent = whole;
    findings[0]
        .repeats
        .retain(|&(line, extent)| !whole.holds(extent.log, line));
    findings.retain(|other| {
        other.role == Role::Cause || !other.guess || !whole.holds(other.extent.log, other.line)
    });
}

struct Judge<'a> {
    rules: &'a Rules,
    evidence: &'a Evidence,
    harmless: &'a FxHashSet<u64>,
    /// The stretches of the log that are all errors and their consequences, in order.
    bursts: Vec<Span>,
}

impl Judge<'_> {
    /// The finding with its reasons, moved to the one of its occurrences that earns the most.
    fn at_its_best(&self, found: &Found) -> Finding {
        let mut finding = found.finding.clone();
        finding.reasons = self.reasons(found, finding.extent);
        let mut has_moved = false;
        for at in 0..finding.repeats.len() {
            let (line, extent) = finding.repeats[at];
            let reasons = self.reasons(found, extent);
            if reasons.iter().map(|(points, _)| points).sum::<i32>() > finding.points() {
                finding.repeats[at] = (finding.line, finding.extent);
                (finding.line, finding.extent, finding.reasons, has_moved) =
                    (line, extent, reasons, true);
            }
        }
        if has_moved {
            finding.repeats.sort_by_key(|&(_, extent)| extent);
        }
        finding
    }

    fn reasons(&self, found: &Found, extent: Span) -> Reasons {
        let rule = self.rules.get(found.rule);
        let is_static =
            matches!(rule.kind, Kind::Compile | Kind::Link | Kind::Lint) && !rule.is_users;
        let weight = if is_static {
            rule.weight.min(DIAGNOSTIC)
        } else {
            rule.weight
        };
        let mut reasons = vec![(i32::from(weight), "the rule's weight")];
        if self.harmless.contains(&found.finding.signature) {
            reasons.push((-100, "it is also in a passing run"));
        }
        let Some(step) = self.evidence.focus_of(extent.log, extent.last) else {
            let rest = Span {
                last: u64::MAX,
                ..extent
            };
            let ends_the_job =
                rule.weight >= ENDS_THE_JOB && !self.evidence.has_passed(&rule.tool, rest);
            reasons.push((
                if ends_the_job { -20 } else { -100 },
                "outside the failing step",
            ));
            return reasons;
        };
        if step > 0 {
            reasons.push((-30, "an earlier step failed too"));
        }

        let rest = Span {
            first: extent.first,
            ..self.evidence.focus[step]
        };
        let mut later = self
            .evidence
            .signs_within(rest)
            .iter()
            .map(|sign| (sign.line, self.rules.get(sign.rule)));
        if self.evidence.has_passed(&rule.tool, rest) {
            reasons.push((-25, "its tool ended well afterwards"));
        }
        if later
            .clone()
            .next()
            .is_some_and(|(_, next)| next.role == Meaning::Passed)
        {
            reasons.push((-25, "something passed after it, before anything stopped"));
        }
        let mut left = i32::from(rule.weight);
        if rule.weight < FATAL && !rule.stops {
            let stop = later.find(|(_, sign)| sign.stops);
            let distance = stop
                .map_or(rest.last, |(line, _)| line)
                .saturating_sub(self.end_of_burst(extent));
            let doublings = (distance / 2 + 1).ilog2().min(8) as i32;
            // A test runner goes on after a failure as a matter of course.
            let each = if stop.is_some_and(|(_, sign)| sign.kind == Kind::Test) {
                -2
            } else {
                -4
            };
            reasons.extend(
                (doublings > 0).then_some((each * doublings, "the build went on after it")),
            );
            left += each * doublings;
        }
        if rule.weight < FATAL && left > PASSED_BLAME && passes_the_blame(&found.finding) {
            reasons.push((PASSED_BLAME - left, "it says only that a command failed"));
        }
        reasons
    }

    fn end_of_burst(&self, extent: Span) -> u64 {
        let after = self
            .bursts
            .partition_point(|burst| (burst.log, burst.first) <= (extent.log, extent.first));
        self.bursts[..after]
            .last()
            .map_or(extent.last, |burst| burst.last)
    }
}

fn extents(finding: &Finding) -> impl Iterator<Item = Span> {
    finding
        .repeats
        .iter()
        .map(|&(_, extent)| extent)
        .chain([finding.extent])
}

/// Sorts spans, and makes one of those at most `gap` lines apart.
fn join(mut spans: Vec<Span>, gap: u64) -> Vec<Span> {
    spans.sort_unstable();
    spans.dedup_by(|next, run| {
        let joins = next.log == run.log && next.first <= run.last + gap;
        run.last = if joins {
            run.last.max(next.last)
        } else {
            run.last
        };
        joins
    });
    spans
}

/// Whether a message says only that another program failed, which will have said why.
fn passes_the_blame(finding: &Finding) -> bool {
    const PHRASES: &[&str] = &[
        "Command '[",
        "Command failed",
        "non-zero exit",
        "non-zero code",
        "with exit code",
        "with exit status",
        "failed with status",
        "failed with error code",
        "exited with code",
        "did not run successfully",
        "did not complete successfully",
    ];
    let message = finding.message.trim_end_matches(['.', '!']);
    PHRASES.iter().any(|phrase| message.contains(phrase))
        || finding.kind == Kind::Crash
            && message.ends_with(" failed")
            && !message.contains("ssertion")
}

/// Whether a tool says that it printed a diagnostic that the log does not hold.
fn is_cut(rules: &Rules, evidence: &Evidence, job: &Job, guess: Option<&Finding>) -> bool {
    let in_focus = |found: &&Found| {
        evidence
            .focus_of(found.finding.extent.log, found.finding.line)
            .is_some()
    };
    let first = evidence
        .found
        .iter()
        .filter(in_focus)
        .find(|found| found.finding.role == Role::Consequence);
    job.truncated
        || first.is_some_and(|first| {
            let nothing_before = guess.is_none_or(|guess| guess.line > first.finding.line);
            nothing_before
                && (rules.get(first.rule).diagnosed
                    || first.finding.target.is_some() && evidence.last_words.is_none())
        })
}
