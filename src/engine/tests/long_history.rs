//! A history of more than `MANY_JOBS` jobs, of which the engine keeps less than of a short one.

use std::ops::Range;
use std::sync::Arc;

use super::engine;
use crate::engine::{Engine, MANY_JOBS, Report, stop_if};
use crate::model::RunFacts;
use crate::source::{Catalog, LogEntry};

const JOBS: usize = 50;
const RUNS: usize = MANY_JOBS / JOBS + 2;

const PASSING: &str = "built\n";
const FAILING: &str = "\
##[group]Run ./configure
shell: bash
##[endgroup]
a.c:1:1: warning: unused variable 'spare'
##[group]Run make
##[endgroup]
a.c:4:2: error: use of undeclared identifier 'tick'
    4 |  tick();
      |  ^
##[error]Process completed with exit code 1.
";

/// The first job of each run fails.
fn catalog_of(runs: Range<usize>) -> Catalog {
    let catalog = Catalog::default();
    for run in runs {
        let facts = Arc::new(RunFacts {
            key: run.to_string(),
            name: run.to_string(),
            numbers: vec![run as u64],
            ..RunFacts::default()
        });
        for job in 0..JOBS {
            let entry = LogEntry {
                run: Some(Arc::clone(&facts)),
                ..LogEntry::new(0, format!("{run}/job{job}.log"))
            };
            let text = if job == 0 { FAILING } else { PASSING };
            entry.buffer.append(text.as_bytes()).unwrap();
            entry.buffer.close();
            catalog.add(entry);
        }
    }
    catalog
}

/// The first complete report that `watch` publishes.
fn watched(engine: &mut Engine, catalog: &Catalog) -> Arc<Report> {
    let mut report = Arc::<Report>::default();
    engine.watch(catalog, |update| {
        report = update.report;
        stop_if(report.complete)
    });
    report
}

#[test]
fn a_listing_has_every_log_and_only_the_newest_runs() {
    let contents = catalog_of(0..RUNS).read(Clone::clone);
    let (listing, _) = engine(None).first_screen(&contents);

    assert_eq!(listing.logs.len(), RUNS * JOBS);
    assert_eq!(listing.runs.cells().count(), MANY_JOBS);
    assert_eq!(listing.runs.last().unwrap().name, (RUNS - 1).to_string());
}

#[test]
fn no_scan_is_kept_and_a_later_run_is_still_reported() {
    let catalog = catalog_of(0..RUNS);
    let mut engine = engine(None);
    assert_eq!(watched(&mut engine, &catalog).runs.len(), RUNS);
    assert!(engine.scans.is_empty());

    let later = catalog_of(RUNS..RUNS + 1).read(Clone::clone);
    catalog.change(|contents| contents.entries.extend(later.entries));
    let report = engine.finish(&catalog).unwrap();
    assert_eq!(report.runs.len(), RUNS + 1);
    assert_eq!(report.history.failures[0].seen.len(), RUNS + 1);
}

#[test]
fn a_log_is_annotated_as_in_a_short_history() {
    let short = engine(None).finish(&catalog_of(0..2)).unwrap();
    let long = engine(None).finish(&catalog_of(0..RUNS)).unwrap();

    let (wanted, log) = (&short.logs[JOBS], &long.logs[JOBS]);
    assert!(log.annotations.get().is_none());
    assert!(!wanted.marks.is_empty() && !wanted.folds[0].is_empty());
    assert_eq!(log.marks, wanted.marks);
    assert_eq!(log.folds, wanted.folds);
    assert_eq!(log.extents.len(), wanted.extents.len());
}
