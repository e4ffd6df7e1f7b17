//! On simulated builds no claim is false, and the plain cases get theirs.

use proptest::prelude::*;

use super::builds::{
    Build, Code, Course, Project, TESTS, Truth, any_builds, any_project, any_runner, test_of,
};
use crate::engine::report::{Report, ShownFinding};
use crate::history::test_table::{self, TestOutcome};
use crate::model::{Claims, Failure, Recurrence, Since};

/// Each failure with each of its tests.
fn failed_tests(report: &Report) -> Vec<(&Failure, usize)> {
    let mut all = Vec::new();
    for failure in &report.history.failures {
        let tests = failure.targets.iter().filter_map(|id| test_of(id));
        all.extend(tests.map(|test| (failure, test)));
    }
    all
}

fn has_failed(truth: &Truth) -> bool {
    matches!(truth, Truth::Failed(_))
}

/// How often a test began to fail, at the start or after a real pass.
fn episodes(truths: &[Truth]) -> usize {
    let mut telling = truths.to_vec();
    telling.retain(|truth| has_failed(truth) || *truth == Truth::Passed);
    let stretches = telling.chunk_by(|a, b| has_failed(a) == has_failed(b));
    stretches.filter(|same| has_failed(&same[0])).count()
}

fn assert_history_is_true(project: Project, builds: &[Build], test: usize, claims: &Claims) {
    let truths: Vec<Truth> = builds
        .iter()
        .map(|build| project.truth(build)[test])
        .collect();
    let with_truths = || builds.iter().zip(&truths);
    match claims.history.unwrap() {
        Recurrence::Fixed => {
            // A build that is interrupted never prints why its test failed.
            let is_reported = |(build, truth): (&Build, &Truth)| {
                has_failed(truth) && !matches!(build.course, Course::Interrupted(_))
            };
            let last_failure = with_truths().rposition(is_reported).unwrap();
            assert!(truths[last_failure..].contains(&Truth::Passed));
        }
        Recurrence::Flaky => {
            let has_passed_at = |commit| {
                with_truths()
                    .any(|(build, truth)| build.commit == commit && *truth == Truth::Passed)
            };
            let mut failed = with_truths().filter(|(_, truth)| has_failed(truth));
            assert!(failed.any(|(build, _)| has_passed_at(build.commit)));
            // Only the value 503 comes by chance.
            assert!(!claims.is_current || truths.last() == Some(&Truth::Failed(503)));
        }
        Recurrence::Intermittent => assert!(episodes(&truths) >= 3),
        Recurrence::Recurring => assert!(episodes(&truths) >= 2),
        Recurrence::New | Recurrence::Persistent => assert!(has_failed(&truths[truths.len() - 1])),
        Recurrence::Unknown => assert!(!claims.is_current),
    }
    if let Some(last_passed) = claims.since.unwrap().last_passed {
        assert!(!matches!(
            claims.history,
            Some(Recurrence::Flaky | Recurrence::Intermittent)
        ));
        let was_unwritten = builds[last_passed].code[test] == Code::Deleted;
        assert!(truths[last_passed] == Truth::Passed || was_unwritten);
        assert!(truths[last_passed..].iter().any(has_failed));
    }
}

/// The second test has the code of each letter in turn: `p` works, `F` fails and `G` fails with another value. A
/// commit is built once, unless `=` follows it.
fn claims_over(project: Project, letters: &str) -> Claims {
    let mut builds: Vec<Build> = Vec::new();
    let mut commit = 0;
    for letter in letters.chars() {
        let mut code = [Code::Works; TESTS];
        code[1] = match letter {
            '=' => {
                commit -= 1;
                continue;
            }
            'p' => Code::Works,
            'F' => Code::Broken(404),
            _ => Code::Broken(500),
        };
        builds.push(Build::whole(commit, code));
        commit += 1;
    }
    let report = project.report(None, &builds);
    assert_eq!(report.history.failures.len(), 1);
    report.history.failures[0].claims.clone()
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn no_history_is_false(project in any_project(), builds in any_builds(2..12)) {
        let report = project.report(None, &builds);
        prop_assert_eq!(report.runs.len(), builds.len());
        for (failure, test) in failed_tests(&report) {
            assert_history_is_true(project, &builds, test, &failure.claims);
            prop_assert!(!failure.claims.evidence.is_empty());
        }
        for row in test_table::rows(&report.runs, &report.history) {
            let test = test_of(&row.id).unwrap();
            for (run, build) in builds.iter().enumerate() {
                if row.in_run(&report.runs, &report.history, run).outcome == TestOutcome::Passed {
                    prop_assert_eq!(project.truth(build)[test], Truth::Passed);
                }
            }
        }
    }

    #[test]
    fn no_claim_about_the_base_is_false(project in any_project(), builds in any_builds(2..8)) {
        let (base, own) = (&builds[builds.len() / 2 - 1], &builds[builds.len() - 1]);
        let report = project.report(Some(base), std::slice::from_ref(own));
        for (failure, test) in failed_tests(&report) {
            let (in_base, in_own) = (project.truth(base)[test], project.truth(own)[test]);
            match failure.claims.on_base {
                Some(true) => prop_assert_eq!(in_base, in_own),
                Some(false) => {
                    let is_absent = base.code[test] == Code::Deleted || base.course == Course::RunsNoTests;
                    prop_assert!(in_base == Truth::Passed || is_absent);
                }
                None => prop_assert!(in_base != in_own || base.course != Course::Whole),
            }
            let shown = ShownFinding::of(&report, failure).unwrap().finding;
            if test_of(&shown.targets[0]) == Some(test) {
                let actual = shown.values.unwrap().actual.parse().unwrap();
                prop_assert_eq!(Truth::Failed(actual), in_own);
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn the_plain_histories_get_their_claims(runner in any_runner(), before in 1..6usize, length in 2..6usize) {
        let project = Project { runner, stops_at_failure: false };
        let (passes, failures) = ("p".repeat(before), "F".repeat(length));
        let exact = |first_failed| Some(Since { first_failed, last_passed: Some(first_failed - 1) });
        let blameless = Some(Since { first_failed: before, last_passed: None });
        let long_rest = "p".repeat(40);
        for (letters, history, since) in [
            ("F".to_owned(), Recurrence::New, exact(before)),
            (failures.clone(), Recurrence::Persistent, exact(before)),
            (failures.clone() + "p", Recurrence::Fixed, exact(before)),
            ("FpF".into(), Recurrence::Recurring, exact(before + 2)),
            ("F=p".into(), Recurrence::Flaky, blameless),
            ("F=pF".into(), Recurrence::Flaky, blameless),
            ("F=pG".into(), Recurrence::Recurring, exact(before + 2)),
            ("FppFpF".into(), Recurrence::Intermittent, blameless),
            ("FppFpFppp".into(), Recurrence::Intermittent, blameless),
            ("FppFpG".into(), Recurrence::Recurring, exact(before + 5)),
            (format!("FpFpFpF{long_rest}"), Recurrence::Fixed, blameless),
            (format!("FppppFppppFpppp{}", "F".repeat(14)), Recurrence::Persistent, exact(before + 15)),
        ] {
            let claims = claims_over(project, &format!("{passes}{letters}"));
            prop_assert_eq!((claims.history, claims.since), (Some(history), since), "{}", letters);
            prop_assert_eq!(claims.is_current, !letters.ends_with('p'));
        }
    }

    #[test]
    fn the_plain_bases_get_their_claims(runner in any_runner(), test in 0..TESTS) {
        let project = Project { runner, stops_at_failure: false };
        let with = |commit, of_test| {
            let mut code = [Code::Works; TESTS];
            code[test] = of_test;
            Build::whole(commit, code)
        };
        for (in_base, on_base) in [
            (Code::Works, Some(false)),
            (Code::Deleted, Some(false)),
            (Code::Broken(404), Some(true)),
            (Code::Broken(500), None),
            (Code::Skipped, None),
        ] {
            let report = project.report(Some(&with(0, in_base)), &[with(9, Code::Broken(404))]);
            prop_assert_eq!(report.history.failures[0].claims.on_base, on_base, "{:?}", in_base);
        }
    }
}
