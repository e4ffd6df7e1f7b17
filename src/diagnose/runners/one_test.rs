//! Finds the lines of a job that belong to one test.

use rustc_hash::FxHashMap;

use super::results::Appendix;
use super::{RunnerResults, read_into, read_test_times};
use crate::line::{JobLines, LinePart, Position, Stream};
use crate::model::{Span, Target, TestResult, Work};
use crate::rules::{JobText, Rules};
use crate::text::names;

pub struct FoundTest {
    pub id: Target,
    /// In no order. They may overlap.
    pub spans: Vec<Span>,
}

/// The tests whose ids match `pattern`. `results` are the job's failed and flaky tests.
pub fn find_tests(
    text: JobText,
    rules: &Rules,
    results: &[TestResult],
    pattern: &str,
) -> Vec<FoundTest> {
    let ended = Vec::from_iter(read_test_times(text, rules));
    let mut ids = Vec::from_iter(results.iter().map(|result| &*result.id));
    ids.extend(ended.iter().map(|test| &*test.name));
    let mut matching = names::matching(&ids, pattern);
    matching.sort_unstable();
    matching.dedup();

    let mut wanted = RunnerResults::default();
    wanted.appendices = Some(FxHashMap::default());
    let (mut records, owners) = read_into(wanted, text, rules);
    let appendices = records.appendices.take().unwrap_or_default();
    let mut lines = text.lines(rules);
    let mut found = Vec::new();
    for id in matching {
        let mut ranges = Vec::new();
        let mut spans = Vec::new();
        if let Some(result) = results.iter().find(|result| &*result.id == id) {
            let at = Position::of_result(result);
            spans.push(at.as_span());
            if let Some(error) = &result.error {
                ranges.push(with_last_stream(&mut lines, error.extent));
            }
            for test in records_of(&records, id, at) {
                ranges.extend(owners.outputs.of_test(test));
            }
            for (span, _) in &mut ranges {
                *span = with_appendices(*span, &appendices);
            }
        } else {
            let runs = ended.iter().filter(|test| &*test.name == id);
            ranges.extend(runs.map(|test| with_last_stream(&mut lines, span_of(test))));
        }
        let named = appendices
            .values()
            .filter(|appendix| appendix.test.as_deref() == Some(id));
        spans.extend(named.map(|appendix| appendix.span));
        for (span, stream) in ranges {
            add_lines_in_stream(&mut lines, span, stream, &mut spans);
        }
        found.push(FoundTest {
            id: id.into(),
            spans,
        });
    }
    found
}

/// Linking may have changed a test's id, but not its line.
fn records_of(records: &RunnerResults, id: &str, at: Position) -> Vec<usize> {
    let indexes = 0..records.tests.len();
    let is_it = |&index: &usize| &*records.tests[index].id == id || records.tests[index].at == at;
    indexes.filter(is_it).collect()
}

fn with_appendices(mut report: Span, appendices: &FxHashMap<Position, Appendix>) -> Span {
    while let Some(Appendix { span, test: None }) =
        appendices.get(&Position::end_of(report).after())
        && span.last > report.last
    {
        report.last = span.last;
    }
    report
}

/// From a test's start to its result.
fn span_of(test: &Work) -> Span {
    Span {
        log: test.named.log,
        first: test.began.unwrap_or(test.named).line,
        last: test.named.line,
    }
}

fn with_last_stream(lines: &mut JobLines, span: Span) -> (Span, Stream) {
    let last = lines.get(span.log, LinePart::start_of(span.last));
    (span, last.stream)
}

fn add_lines_in_stream(lines: &mut JobLines, span: Span, stream: Stream, spans: &mut Vec<Span>) {
    let log = span.log;
    let mut next = Some(LinePart::start_of(span.first));
    while let Some(at) = next {
        if !stream.is_apart_from(lines.get(log, at).stream) {
            match spans.last_mut() {
                Some(last) if last.log == log && last.last + 1 == at.line => last.last = at.line,
                _ => spans.push(Position { log, line: at.line }.as_span()),
            }
        }
        next = lines.below(span, at);
    }
}
