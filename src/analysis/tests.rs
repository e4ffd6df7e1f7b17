//! Properties of the whole analysis, on seeded random input.

use std::sync::{Arc, LazyLock};

use proptest::prelude::*;

use super::search::{Pattern, Query, Sieve};
use super::{Engine, Report, Settings};
use crate::buffer::BLOCK;
use crate::diagnose::Rules;
use crate::model::{Span, Step};
use crate::source::{Catalog, Entry};

/// Lines of many providers and tools, to be shuffled.
const LINES: &str = include_str!("../../tests/fixtures/assorted.txt");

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
    let damaged = (
        line.clone(),
        any::<prop::sample::Index>(),
        prop::collection::vec(any::<u8>(), 0..4),
    )
        .prop_map(|(mut line, at, bytes)| {
            let at = at.index(line.len() + 1);
            line.splice(at..(at + 1).min(line.len()), bytes);
            line
        });
    let filler =
        (0..400usize).prop_map(|less| b"[1/9] Building a.o\n".repeat((BLOCK as usize - less) / 19));
    let piece = prop_oneof![120 => line, 20 => damaged, 6 => prop::collection::vec(any::<u8>(), 0..60), 1 => filler];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.join(&b'\n'))
}

pub fn engine(reading: Option<super::Reading>) -> Engine {
    static RULES: LazyLock<Arc<Rules>> = LazyLock::new(|| Rules::new(Vec::new()).into());
    Engine::new(Settings {
        rules: Some(RULES.clone()),
        reading,
    })
}

/// Appends `log` in pieces of the given sizes, with a scan of at most `budget` bytes and a report after each.
fn read(log: &[u8], sizes: &[usize], budget: u64) -> Report {
    let (catalog, mut engine, entry) = (
        Catalog::default(),
        engine(None),
        Entry::new(0, "build.log".into()),
    );
    let (buffer, id, mut rest) = (entry.buffer.clone(), catalog.add(entry), log);
    for &size in sizes {
        buffer
            .append(rest.split_off(..size.min(rest.len())).unwrap())
            .unwrap();
        let contents = catalog.after(u64::MAX, None);
        engine.advance(&contents, budget);
        engine.report(&contents, true);
    }
    buffer.append(rest).unwrap();
    catalog.finish(id);
    engine.finish(&catalog).unwrap()
}

#[test]
fn a_log_can_be_shown_before_its_scan_ends_even_if_it_is_opened_late() {
    let (catalog, mut first) = (Catalog::default(), None);
    engine(None).watch(&catalog, |update| {
        if update.sources.entries.is_empty() {
            let entry = Entry::new(0, "build.log".into());
            entry
                .buffer
                .append(&b"some text\n".repeat(BLOCK as usize))
                .unwrap();
            catalog.finish(catalog.add(entry));
            return std::ops::ControlFlow::Continue(());
        }
        first = Some((
            update.report.logs.len(),
            update.report.complete,
            update.progress.is_some(),
        ));
        std::ops::ControlFlow::Break(())
    });
    assert_eq!(first, Some((1, false, true)));
}

proptest! {
    #![proptest_config(crate::seeded(120))]

    #[test]
    fn any_split_into_appends_and_blocks_gives_the_same_result(
        log in any_log(),
        sizes in prop::collection::vec(prop_oneof![1..40usize, 1..2000usize, 1..200_000usize], 1..10),
        budget in prop_oneof![1..300u64, 1..400_000u64],
    ) {
        let (whole, pieces) = (read(&log, &[], 0), read(&log, &sizes, budget));
        prop_assert_eq!(&whole.runs, &pieces.runs);
        prop_assert_eq!(&whole.failures, &pieces.failures);
        prop_assert_eq!(&whole.unattributed, &pieces.unattributed);
        prop_assert_eq!((&whole.logs[0].marks, &whole.logs[0].folds), (&pieces.logs[0].marks, &pieces.logs[0].folds));
    }

    #[test]
    fn any_bytes_give_findings_and_steps_that_lie_within_the_log(log in any_log()) {
        let report = read(&log, &[], 0);
        let is_inside = |span: Span| span.first >= 1 && span.last <= report.logs[0].lines;
        prop_assert!(report.cells().next().is_some());
        for (_, job) in report.cells() {
            prop_assert!(Step::walk(&job.steps).filter_map(|(_, step)| step.span).all(is_inside));
            for finding in &job.findings {
                prop_assert!(is_inside(finding.extent) && finding.extent.holds(0, finding.line), "{finding:?}");
                prop_assert!(!finding.message.contains(crate::text::is_hidden), "{finding:?}");
            }
        }
    }

    #[test]
    fn the_search_s_prefilter_loses_no_line(log in any_log(), pattern in prop::sample::select(vec!["error: .", "^Run", "(?i)FAILED$", "no .uch", r"a\.o|é", "x*"])) {
        let report = read(&log, &[], 0);
        let (own, pattern) = (&report.logs[0], Pattern::new(&Query { patterns: vec![pattern.into()], ..Query::default() }).unwrap());
        let mut found = Vec::new();
        let sift = |block: &crate::buffer::blocks::Block| {
            let mut kept = Vec::new();
            pattern.sift(own, block, &mut |index, _| kept.push(u64::from(index)));
            kept
        };
        super::diff::scan_span(own, Span { log: 0, first: 1, last: own.lines }, sift, |first, kept| {
            found.extend(kept.into_iter().map(|index| first + index));
            std::ops::ControlFlow::Continue(())
        });
        let mut text = String::new();
        let lines = (1..=own.lines).zip(log.split(|&byte| byte == b'\n'));
        let wanted = lines.filter(|(_, raw)| {
            own.envelope.text(raw, &mut text);
            pattern.regex.is_match(&text)
        });
        prop_assert_eq!(found, wanted.map(|(line, _)| line).collect::<Vec<_>>());
    }
}
