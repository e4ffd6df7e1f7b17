//! The fallback for a tool that no rule knows: the last meaningful output before the failure.

use crate::diagnose::extract::{FindingReader, LogLine, statement, unmatched_error};
use crate::diagnose::link::OutputEnd;
use crate::diagnose::runners::TestContext;
use crate::line::{JobLines, LinePart, Position, Stream, indent};
use crate::model::{Finding, Kind, Role, Span};
use crate::rules::{JobText, Rule, RuleRole, Rules, WindowReach};

/// The most lines that are skipped, because they state nothing or are in other streams.
const MOST_SKIPPED: usize = 200;
/// A shorter line was not wrapped.
const SHORTEST_WRAPPED: usize = 60;
/// A paragraph up to this long is one finding.
const LONGEST_PARAGRAPH: usize = 6;
/// How far above a line the warning that holds it may start.
const LONGEST_WARNING: u64 = 400;

pub struct LastOutput {
    pub finding: Finding,
    pub stream: Stream,
    /// The output is part of a warning, so any error is a better guess.
    pub is_in_warning: bool,
}

/// The last output in `step`, above `end` if it has one. A step that ends on progress or a pass has none.
pub fn last_output(
    text: JobText,
    rules: &Rules,
    step: Span,
    end: Option<OutputEnd>,
) -> Option<LastOutput> {
    let mut lines = text.lines(rules);
    let bottom = LinePart::start_of(end.map_or(step.last + 1, |end| end.line));
    let stream = match end {
        Some(end) => end.stream,
        None => lines.stream_at(Position::end_of(step)),
    };
    let mut output = StepOutput {
        lines,
        rules,
        step,
        stream,
    };
    let last = output.last_statement(bottom)?;
    let paragraph = output.paragraph_to(last.clone());
    let extent = Span {
        log: step.log,
        first: paragraph[0].at.line,
        last: output.lines.last_row(step.log, last.at.line),
    };
    let statements = statement::in_lines(&paragraph[start_of_message(&paragraph)..], rules);
    let message = Vec::from_iter(statements.into_iter().map(str::trim)).join(" ");
    let mut finding = unmatched_error(&message, &paragraph, extent, Kind::Other, rules.wording());
    finding.line = last.at.line;
    finding.stream = output.lines.stream_name(step.log, last.at);
    Some(LastOutput {
        finding,
        stream: output.lines.get(step.log, last.at).stream,
        is_in_warning: is_in_warning(text, rules, Position::end_of(extent)),
    })
}

/// Reads one stream's lines in a step, from the bottom up.
struct StepOutput<'a> {
    lines: JobLines<'a>,
    rules: &'a Rules,
    step: Span,
    stream: Stream,
}

impl StepOutput<'_> {
    /// The previous line in the stream. Unlike `Neighbours::above`, this takes any line that has no stream, and every
    /// line if the stream itself has no name.
    fn above(&mut self, mut at: LinePart) -> Option<LogLine> {
        let log = self.step.log;
        for _ in 0..MOST_SKIPPED {
            at = self.lines.above(self.step, at)?;
            let line = self.lines.get(log, at);
            if !self.stream.is_apart_from(line.stream) {
                let text = line.content().to_owned();
                return Some(LogLine { at, text });
            }
        }
        None
    }

    fn role_at(&mut self, at: LinePart) -> Option<RuleRole> {
        let whole = self.lines.get(self.step.log, at).text;
        let best = statement::matching_rules(whole, WindowReach::Far, self.rules).next()?;
        Some(best.role)
    }

    /// The last line above `at` that states something.
    fn last_statement(&mut self, mut at: LinePart) -> Option<LogLine> {
        let wording = self.rules.wording();
        for _ in 0..MOST_SKIPPED {
            let line = self.above(at)?;
            at = line.at;
            let role = self.role_at(at);
            if role == Some(RuleRole::Noise) {
                continue;
            }
            if role == Some(RuleRole::Passed)
                || wording.is_progress(&line.text)
                || wording.is_good_news(&line.text)
            {
                return None;
            }
            if statement::is_statement(&line.text, self.rules) && !self.is_advised(&line) {
                return Some(line);
            }
        }
        None
    }

    /// Whether a line is the command or link under advice that ends in a colon.
    fn is_advised(&mut self, line: &LogLine) -> bool {
        let above = self.above(line.at);
        above.is_some_and(|above| {
            above.text.ends_with(':') && self.rules.wording().is_advice(&above.text)
        })
    }

    /// The paragraph that ends with `last`. Of a long paragraph, only the message that `last` ends.
    fn paragraph_to(&mut self, last: LogLine) -> Vec<LogLine> {
        let mut lines = vec![last];
        while let Some(line) = self.above(lines[0].at)
            && !line.text.trim().is_empty()
        {
            if lines.len() == LONGEST_PARAGRAPH {
                return lines.split_off(start_of_message(&lines));
            }
            lines.insert(0, line);
        }
        lines
    }
}

/// The index of the first line of the message that ends with the last of `lines`.
fn start_of_message(lines: &[LogLine]) -> usize {
    let goes_on = |pair: &[LogLine]| {
        let (line, next) = (&pair[0].text, &pair[1].text);
        let is_wrapped = line.len() >= SHORTEST_WRAPPED
            && line.ends_with(char::is_alphabetic)
            && line.contains(' ');
        let is_detail = indent(next) > indent(line) || line.ends_with([':', ',']);
        let is_next_sentence =
            line.ends_with(['.', '!']) && !line.ends_with("..") && next.ends_with(['.', '!']);
        is_detail || is_next_sentence || (is_wrapped && next.starts_with(char::is_lowercase))
    };
    let joined = lines.windows(2).rev().take_while(|pair| goes_on(pair));
    lines.len() - 1 - joined.count()
}

fn is_in_warning(text: JobText, rules: &Rules, at: Position) -> bool {
    let above = Span {
        log: at.log,
        first: at.line.saturating_sub(LONGEST_WARNING),
        last: at.line,
    };
    let mut nearest = None;
    let is_warning = |rule: &Rule| rule.role == RuleRole::Warning;
    text.visit_scanned(rules, above, is_warning, |hit| nearest = Some(hit));
    let read = |hit| FindingReader::new(text, rules).read(hit, TestContext::default());
    let Some(candidate) = nearest.and_then(read) else {
        return false;
    };
    candidate.finding.role == Role::Warning && at.is_in(candidate.finding.extent)
}
