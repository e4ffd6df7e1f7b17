//! Finds the line under a failed command that says that the command is tried again.

use super::lines::{FindingLines, LogLine, Neighbours};
use super::statement;
use crate::line::LinePart;
use crate::model::{Kind, Span};
use crate::rules::{PhraseRole, Rule, RuleRole, Rules, Severity, WindowReach, Wording};

/// How many lines are searched for the retry, and then for the work that follows it.
const MOST_LINES_BELOW: usize = 12;
/// How many lines are searched for the start of the attempt.
const MOST_LINES_ABOVE: usize = 2000;
/// A tool may close with this many lines that no rule knows, such as a count of its tasks.
const MOST_UNKNOWN_LINES: usize = 3;

/// What a line says is tried again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    /// It may be something of the line's own, such as an upload.
    Unclear,
    /// The command that has just failed.
    Command,
}

/// What a line near a retry shows.
enum LineKind {
    /// A command or its output.
    Work,
    /// A tool or the CI has stopped.
    Stop,
    /// It only sums up a failure, or belongs to the loop that retries.
    Filler,
    /// An error that may as well be a script's last word.
    Complaint,
    Unknown,
}

/// If the command that printed a finding is tried again: the lines that its attempt can reach over, from the command's
/// echo or the retry before, down to the line that says so.
pub fn retried_lines(
    lines: &FindingLines,
    neighbours: &mut Neighbours,
    rules: &Rules,
) -> Option<Span> {
    let retry = retry_below(lines.last().at, neighbours, rules)?;
    // A shell loop also announces a retry after its last attempt.
    if !is_work_below(retry, neighbours, rules) {
        return None;
    }
    let start = start_above(lines.all[0].at, neighbours, rules.wording());
    Some(Span {
        log: neighbours.within.log,
        first: start.unwrap_or(neighbours.within.first),
        last: retry.line,
    })
}

/// The next line that tells of a retry, unless something else has started before it.
fn retry_below(mut at: LinePart, neighbours: &mut Neighbours, rules: &Rules) -> Option<LinePart> {
    let mut between = Vec::new();
    for _ in 0..MOST_LINES_BELOW {
        let line = neighbours.below(at)?;
        at = line.at;
        if let Some(subject) = subject_of_retry(&line.text, rules.wording()) {
            return only_close_failure(&between, subject, rules).then_some(at);
        }
        between.push(line);
    }
    None
}

fn subject_of_retry(text: &str, wording: &Wording) -> Option<Subject> {
    let excuses = wording.likely(PhraseRole::Excuse, text);
    let matching = excuses.filter(|excuse| excuse.matches(text));
    let subjects = matching.filter_map(|excuse| {
        let groups = excuse.pattern.groups(text)?;
        let command = groups.get("command").map(|_| Subject::Command);
        command.or(groups.get("retry").map(|_| Subject::Unclear))
    });
    subjects.max()
}

/// Whether the lines between a finding and a retry of `subject` hold nothing else that the retry could be about.
fn only_close_failure(between: &[LogLine], subject: Subject, rules: &Rules) -> bool {
    let mut unknown = 0;
    for line in between {
        match kind_of(&line.text, rules) {
            LineKind::Work | LineKind::Complaint => return false,
            LineKind::Stop | LineKind::Filler => {}
            LineKind::Unknown => unknown += 1,
        }
    }
    match subject {
        Subject::Unclear => unknown == 0,
        Subject::Command => unknown <= MOST_UNKNOWN_LINES,
    }
}

/// Whether the build went on below the retry at `at`.
fn is_work_below(mut at: LinePart, neighbours: &mut Neighbours, rules: &Rules) -> bool {
    for _ in 0..MOST_LINES_BELOW {
        let Some(line) = neighbours.below(at) else {
            return false;
        };
        at = line.at;
        match kind_of(&line.text, rules) {
            LineKind::Work | LineKind::Unknown => return true,
            LineKind::Stop => return false,
            LineKind::Filler | LineKind::Complaint => {}
        }
    }
    true
}

/// The line of the nearest echoed command or retry above `at`.
fn start_above(mut at: LinePart, neighbours: &mut Neighbours, wording: &Wording) -> Option<u64> {
    for _ in 0..MOST_LINES_ABOVE {
        let line = neighbours.above(at)?;
        at = line.at;
        let is_command = wording.is_echo(&line.text) && !wording.is_echo_of_loop(&line.text);
        if is_command || subject_of_retry(&line.text, wording).is_some() {
            return Some(at.line);
        }
    }
    None
}

fn kind_of(text: &str, rules: &Rules) -> LineKind {
    let wording = rules.wording();
    if wording.is_echo_of_loop(text) {
        return LineKind::Filler;
    }
    if wording.is_echo(text) || wording.is_progress(text) || wording.is_built(text) {
        return LineKind::Work;
    }
    let is_hollow = wording.is_hollow(Kind::Other, text);
    let rule = statement::matching_rules(text, WindowReach::EVERY_RULE, rules)
        .find(|rule| rule.needs.is_none());
    match rule.map(|rule| (rule, rule.role)) {
        Some((rule, RuleRole::Consequence)) if rule.stops => LineKind::Stop,
        Some((_, RuleRole::Consequence | RuleRole::Noise)) => LineKind::Filler,
        Some((_, RuleRole::Passed)) => LineKind::Work,
        Some((rule, RuleRole::Error)) if is_telling(rule) && !is_hollow => LineKind::Work,
        _ if wording.is_between_attempts(text) => LineKind::Filler,
        _ if !statement::is_statement(text, rules) => LineKind::Filler,
        Some((_, RuleRole::Error)) => LineKind::Complaint,
        _ => LineKind::Unknown,
    }
}

/// Whether a rule's errors come from a tool at work, and not from the script around it.
fn is_telling(rule: &Rule) -> bool {
    !rule.is_guess() && matches!(rule.severity, Severity::Fatal | Severity::Serious)
}
