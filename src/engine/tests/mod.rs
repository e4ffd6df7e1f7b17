//! Properties of the whole analysis, on seeded random input.

mod appends;
mod builds;
#[cfg(test)]
mod claims;
mod long_history;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use proptest::prelude::*;
use proptest::sample::Index;

use super::log::Log;
use super::report::Report;
use super::{Engine, EngineSettings};
use crate::buffer::BLOCK;
use crate::buffer::blocks::Block;
use crate::diagnose::{TargetIndex, WantedTargets, outcomes_of};
use crate::model::{Span, Status, Step, Target};
use crate::search::{LineFilter, Query, SearchPattern};
use crate::source::{Catalog, LogEntry};
use crate::testing::RULES;

/// Lines of many providers and tools, to be shuffled.
const LINES: &str = include_str!("../../../tests/fixtures/assorted.txt");
const FILLER: &[u8] = b"[1/9] Building a.o\n";

/// Real lines, damaged lines, noise, and now and then enough filler to move what follows across a block's edge.
pub fn any_log() -> impl Strategy<Value = Vec<u8>> {
    let lines: Vec<_> = LINES
        .lines()
        .map(|line| {
            line.replace("<ESC>", "\x1b")
                .replace("<CR>", "\r")
                .into_bytes()
        })
        .collect();
    let line = prop::sample::select(lines);
    let noise = |most| prop::collection::vec(any::<u8>(), 0..most);
    let damaged = (line.clone(), any::<Index>(), noise(4)).prop_map(|(mut line, index, bytes)| {
        let start = index.index(line.len() + 1);
        let end = (start + 1).min(line.len());
        line.splice(start..end, bytes);
        line
    });
    let filler =
        (0..400usize).prop_map(|less| FILLER.repeat((BLOCK as usize - less) / FILLER.len()));
    let piece = prop_oneof![120 => line, 20 => damaged, 6 => noise(60), 1 => filler];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.join(&b'\n'))
}

pub fn engine(grouping: Option<super::Grouping>) -> Engine {
    Engine::new(EngineSettings {
        rules: Some(RULES.clone()),
        grouping,
        checkout: None,
        ..EngineSettings::default()
    })
}

/// Appends `log` in pieces of the given sizes, with a scan of at most `budget` bytes and a report after each.
fn read(log: &[u8], sizes: &[usize], budget: u64) -> Report {
    let catalog = Catalog::default();
    let mut engine = engine(None);
    engine.is_watched = true;
    let entry = LogEntry::new(0, "build.log".into());
    let buffer = entry.buffer.clone();
    let id = catalog.add(entry);
    let mut rest = log;
    for &size in sizes {
        let piece = rest.split_off(..size.min(rest.len())).unwrap();
        buffer.append(piece).unwrap();
        let contents = catalog.read(Clone::clone);
        engine.advance(&contents, budget);
        engine.report(&contents, true);
    }
    buffer.append(rest).unwrap();
    catalog.finish(id);
    engine.finish(&catalog).unwrap()
}

#[test]
fn a_log_can_be_shown_before_its_scan_ends_even_if_it_is_opened_late() {
    let catalog = Catalog::default();
    let mut first = None;
    engine(None).watch(&catalog, |update| {
        if update.sources.entries.is_empty() {
            let entry = LogEntry::new(0, "build.log".into());
            entry
                .buffer
                .append(&b"some text\n".repeat(BLOCK as usize))
                .unwrap();
            catalog.finish(catalog.add(entry));
            return ControlFlow::Continue(());
        }
        first = Some(update);
        ControlFlow::Break(())
    });
    let first = first.unwrap();
    assert_eq!(first.report.logs.len(), 1);
    assert!(!first.report.complete);
    assert!(first.progress.is_some());
}

/// The lines of a report's only log that a search finds.
fn found_lines(log: &Log, pattern: &SearchPattern) -> Vec<u64> {
    let find = |block: &Block| {
        let mut indexes = Vec::new();
        pattern.filter_block(log, block, &mut |index, _| indexes.push(u64::from(index)));
        indexes
    };
    let whole = Span {
        log: 0,
        first: 1,
        last: log.lines,
    };
    let mut lines = Vec::new();
    log.scan(whole, find, |first_line, indexes| {
        lines.extend(indexes.into_iter().map(|index| first_line + index));
        ControlFlow::Continue(())
    });
    lines
}

/// The lines that match, found by trying every line of the log's `bytes`.
fn matching_lines(log: &Log, bytes: &[u8], pattern: &SearchPattern) -> Vec<u64> {
    let mut lines = Vec::new();
    let mut text = String::new();
    for (line, raw) in (1..=log.lines).zip(bytes.split(|&byte| byte == b'\n')) {
        log.envelope.text(raw, &mut text);
        if pattern.regex.is_match(&text) {
            lines.push(line);
        }
    }
    lines
}

fn any_pattern() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec![
        "error: .",
        "^Run",
        "(?i)FAILED$",
        "no .uch",
        r"a\.o|é",
        "x*",
    ])
}

proptest! {
    #![proptest_config(crate::seeded(120))]

    #[test]
    fn any_split_into_appends_and_blocks_gives_the_same_result(
        log in any_log(),
        sizes in prop::collection::vec(prop_oneof![1..40usize, 1..2000usize, 1..200_000usize], 1..10),
        budget in prop_oneof![1..300u64, 1..400_000u64],
    ) {
        let whole = read(&log, &[], 0);
        let pieces = read(&log, &sizes, budget);
        prop_assert_eq!(&whole.runs[..], &pieces.runs[..]);
        prop_assert_eq!(&whole.history.failures, &pieces.history.failures);
        prop_assert_eq!(&whole.unattributed, &pieces.unattributed);
        prop_assert_eq!(&whole.logs[0].marks, &pieces.logs[0].marks);
        prop_assert_eq!(&whole.logs[0].folds, &pieces.logs[0].folds);
    }

    #[test]
    fn any_bytes_give_findings_and_steps_that_lie_within_the_log(log in any_log()) {
        let report = read(&log, &[], 0);
        let is_inside = |span: Span| span.first >= 1 && span.last <= report.logs[0].lines;
        prop_assert!(report.runs.cells().next().is_some());
        for (_, job) in report.runs.cells() {
            prop_assert!(Step::walk(&job.steps).filter_map(|step| step.span).all(is_inside));
            for finding in job.findings() {
                prop_assert!(is_inside(finding.extent) && finding.extent.holds(0, finding.line), "{finding:?}");
                prop_assert!(!finding.message.contains(crate::text::is_hidden), "{finding:?}");
            }
        }
    }

    #[test]
    fn an_index_of_all_targets_gives_the_outcomes_that_a_search_for_them_does(log in any_log()) {
        let report = read(&log, &[], 0);
        let words = Vec::from_iter(BTreeSet::from_iter(LINES.split_whitespace().map(Target::from)));
        for (_, job) in report.runs.cells() {
            let builds = if job.status == Status::Passed { Vec::new() } else { words.clone() };
            let wanted = WantedTargets { tests: words.clone().into(), builds };
            let sought = outcomes_of(report.text_of(job), &RULES, &wanted);
            let indexed = TargetIndex::read(report.text_of(job), &RULES).into_outcomes(&wanted);
            prop_assert_eq!(sought.by_target, indexed.by_target);
            prop_assert_eq!(sought.with_passed_title, indexed.with_passed_title);
        }
    }

    #[test]
    fn the_search_s_prefilter_loses_no_line(bytes in any_log(), pattern in any_pattern()) {
        let report = read(&bytes, &[], 0);
        let log = &report.logs[0];
        let query = Query { patterns: vec![pattern.into()], ..Query::default() };
        let pattern = SearchPattern::new(&query).unwrap();
        prop_assert_eq!(found_lines(log, &pattern), matching_lines(log, &bytes, &pattern));
    }
}
