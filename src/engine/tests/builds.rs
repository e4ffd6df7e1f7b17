//! Simulated builds whose truth is known, and their logs.

use proptest::prelude::*;

use super::engine;
use crate::engine::report::Report;
use crate::source::{BaseInput, Catalog, LogEntry};
use crate::testing::logs::build_at;

pub const TESTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    PytestVerbose,
    PytestDots,
    PytestQuiet,
    Cargo,
    GoVerbose,
    Unittest,
}

/// A test in one commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Works,
    /// The test gets this value in place of 200.
    Broken(u32),
    Skipped,
    Deleted,
}

/// How a build goes, apart from the results of its tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Whole,
    FailsToCompile,
    /// The step passes without starting the runner.
    RunsNoTests,
    /// Interrupted after this many tests.
    Interrupted(usize),
    /// As after `|| true`.
    IgnoresFailures,
}

#[derive(Clone, Debug)]
pub struct Build {
    pub commit: usize,
    pub code: [Code; TESTS],
    /// This test fails by chance, with the value 503.
    pub unlucky: Option<usize>,
    pub course: Course,
}

/// What a test really did in a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    Passed,
    Failed(u32),
    Skipped,
    NotRun,
}

#[derive(Clone, Copy, Debug)]
pub struct Project {
    pub runner: Runner,
    /// Like `pytest -x`.
    pub stops_at_failure: bool,
}

impl Build {
    pub fn whole(commit: usize, code: [Code; TESTS]) -> Self {
        Self {
            commit,
            code,
            unlucky: None,
            course: Course::Whole,
        }
    }
}

impl Project {
    pub fn truth(self, build: &Build) -> [Truth; TESTS] {
        let reached = match build.course {
            Course::FailsToCompile | Course::RunsNoTests => 0,
            Course::Interrupted(tests) => tests,
            Course::Whole | Course::IgnoresFailures => TESTS,
        };
        let mut truth = [Truth::NotRun; TESTS];
        for (test, code) in build.code.into_iter().enumerate().take(reached) {
            truth[test] = match code {
                Code::Works if build.unlucky == Some(test) => Truth::Failed(503),
                Code::Works => Truth::Passed,
                Code::Broken(value) => Truth::Failed(value),
                Code::Skipped => Truth::Skipped,
                Code::Deleted => Truth::NotRun,
            };
            if self.stops_at_failure && matches!(truth[test], Truth::Failed(_)) {
                break;
            }
        }
        truth
    }

    /// The runs of one job, oldest first, and that of its base.
    pub fn report(self, base: Option<&Build>, builds: &[Build]) -> Report {
        let catalog = Catalog::default();
        for (input_index, build) in builds.iter().chain(base).enumerate() {
            let entry = LogEntry::new(input_index, format!("build-{input_index}.log"));
            entry.buffer.append(self.log(build).as_bytes()).unwrap();
            catalog.finish(catalog.add(entry));
        }
        if base.is_some() {
            let base_input = BaseInput {
                input_index: builds.len(),
                name: "main".into(),
            };
            catalog.change(|contents| contents.base_input = Some(base_input));
        }
        engine(None).finish(&catalog).unwrap()
    }

    pub fn log(self, build: &Build) -> String {
        let truth = self.truth(build);
        let has_failed = truth.iter().any(|test| matches!(test, Truth::Failed(_)));
        let (output, verdict) = match build.course {
            Course::FailsToCompile => ("gen.c:1:1: error: no such type\n".into(), "FAILURE"),
            Course::RunsNoTests => ("only the manual changed\n".into(), "SUCCESS"),
            Course::Interrupted(_) => (self.output(build, &truth).0, "ABORTED"),
            Course::Whole | Course::IgnoresFailures => {
                let (results, reports) = self.output(build, &truth);
                let fails = has_failed && build.course == Course::Whole;
                (
                    results + &reports,
                    if fails { "FAILURE" } else { "SUCCESS" },
                )
            }
        };
        let commit = format!("{:08x}", 0xc0ff_ee00 + build.commit * 0x1000).repeat(5);
        build_at(&commit, &output, verdict)
    }

    /// What the runner prints as it goes, and what it prints at its end. Each commit moves the tests' lines.
    fn output(self, build: &Build, truth: &[Truth]) -> (String, String) {
        let run = TestRun {
            truth,
            code: &build.code,
            line: 7 + build.commit,
            stops_at_failure: self.stops_at_failure,
        };
        match self.runner {
            Runner::Cargo => run.cargo(),
            Runner::GoVerbose => run.go(),
            Runner::Unittest => run.unittest(),
            pytest => run.pytest(pytest),
        }
    }
}

/// The test that an id names.
pub fn test_of(id: &str) -> Option<usize> {
    let (_, number) = id.rsplit_once("case")?;
    number.parse().ok()
}

struct TestRun<'a> {
    truth: &'a [Truth],
    code: &'a [Code],
    line: usize,
    stops_at_failure: bool,
}

impl TestRun<'_> {
    /// Each test that has a result, with the one of three words that says it.
    fn results<'a>(&'a self, [passed, failed, skipped]: [&'a str; 3]) -> Vec<(usize, &'a str)> {
        let word = |(test, truth): (usize, &Truth)| match truth {
            Truth::Passed => Some((test, passed)),
            Truth::Failed(_) => Some((test, failed)),
            Truth::Skipped => Some((test, skipped)),
            Truth::NotRun => None,
        };
        self.truth.iter().enumerate().filter_map(word).collect()
    }

    fn failures(&self) -> Vec<(usize, u32)> {
        let value = |(test, truth): (usize, &Truth)| match *truth {
            Truth::Failed(value) => Some((test, value)),
            _ => None,
        };
        self.truth.iter().enumerate().filter_map(value).collect()
    }

    fn found(&self) -> usize {
        self.code
            .iter()
            .filter(|&&code| code != Code::Deleted)
            .count()
    }

    fn count(&self, wanted: Truth) -> usize {
        self.truth.iter().filter(|&&truth| truth == wanted).count()
    }

    /// All tests fail in one helper, so they share a signature.
    fn pytest(&self, form: Runner) -> (String, String) {
        let file = |test: usize| format!("test_part{}.py", test / 2);
        let mut results = String::new();
        if form != Runner::PytestQuiet {
            results += &format!(
                "=== test session starts ===\ncollected {} items\n\n",
                self.found()
            );
        }
        let marks = self.results([".", "F", "s"]);
        match form {
            Runner::PytestVerbose => {
                for (test, word) in self.results(["PASSED", "FAILED", "SKIPPED"]) {
                    results += &format!("{}::test_case{test} {word} [ 50%]\n", file(test));
                }
            }
            Runner::PytestDots => {
                for in_file in marks.chunk_by(|a, b| file(a.0) == file(b.0)) {
                    let dots: String = in_file.iter().map(|(_, mark)| *mark).collect();
                    // An interrupted file gets no percentage.
                    let last = in_file[0].0 | 1;
                    let is_whole =
                        self.truth[last] != Truth::NotRun || self.code[last] == Code::Deleted;
                    let end = if is_whole { "  [ 50%]" } else { "" };
                    results += &format!("{} {dots}{end}\n", file(in_file[0].0));
                }
            }
            _ => results.extend(marks.iter().map(|(_, mark)| *mark).chain(["\n"])),
        }

        let mut reports = String::new();
        let failures = self.failures();
        for (test, value) in &failures {
            reports += &format!(
                "_____ test_case{test} _____\n\n    def check(reply):\n>       assert reply == 200\n\
                 E       assert {value} == 200\n\nhelp.py:{}: AssertionError\n",
                self.line
            );
        }
        reports += "=== short test summary info ===\n";
        for &(test, value) in &failures {
            reports += &format!(
                "FAILED {}::test_case{test} - assert {value} == 200\n",
                file(test)
            );
        }
        if self.stops_at_failure && !failures.is_empty() {
            reports += "!!!!! stopping after 1 failures !!!!!\n";
        }
        let counts = [
            (failures.len(), "failed"),
            (self.count(Truth::Passed), "passed"),
            (self.count(Truth::Skipped), "skipped"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<String> = counts
            .map(|(count, word)| format!("{count} {word}"))
            .collect();
        reports += &format!("=== {} in 0.{}s ===\n", counts.join(", "), self.line);
        (results, reports)
    }

    fn cargo(&self) -> (String, String) {
        let mut results = format!("running {} tests\n", self.found());
        for (test, word) in self.results(["ok", "FAILED", "ignored"]) {
            results += &format!("test cart::case{test} ... {word}\n");
        }
        let mut reports = String::new();
        let failures = self.failures();
        for (test, value) in &failures {
            reports += &format!(
                "\n---- cart::case{test} stdout ----\n\n\
                 thread 'cart::case{test}' ({}) panicked at src/cart.rs:{}:9:\n\
                 assertion `left == right` failed\n  left: {value}\n right: 200\n",
                100 * self.line,
                self.line
            );
        }
        if !failures.is_empty() {
            let advice =
                "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace";
            reports = reports.replacen(" right: 200\n", &format!(" right: 200\n{advice}\n"), 1);
            reports += "\nfailures:\n";
        }
        reports += &format!(
            "\ntest result: {}. {} passed; {} failed; {} ignored; 0 measured; 0 filtered out\n",
            if failures.is_empty() { "ok" } else { "FAILED" },
            self.count(Truth::Passed),
            failures.len(),
            self.count(Truth::Skipped)
        );
        (results, reports)
    }

    fn go(&self) -> (String, String) {
        let mut results = String::new();
        for (test, word) in self.results(["PASS", "FAIL", "SKIP"]) {
            results += &format!("=== RUN   Test_case{test}\n");
            if let Truth::Failed(value) = self.truth[test] {
                results += &format!("    cart_test.go:{}: got {value}, want 200\n", self.line);
            }
            results += &format!("--- {word}: Test_case{test} (0.0{}s)\n", self.line);
        }
        let end = match self.failures().len() {
            0 => "PASS\nok  \tshop\t0.1s\n",
            _ => "FAIL\nFAIL\tshop\t0.1s\n",
        };
        (results, end.into())
    }

    fn unittest(&self) -> (String, String) {
        let marks = self.results([".", "F", "s"]);
        let results = marks.iter().map(|(_, mark)| *mark).chain(["\n"]).collect();
        let (thick, thin) = ("=".repeat(70), "-".repeat(70));
        let mut reports = String::new();
        let failures = self.failures();
        for (test, value) in &failures {
            reports += &format!(
                "{thick}\nFAIL: test_case{test} (cart.Cart.test_case{test})\n{thin}\n\
                 Traceback (most recent call last):\n  File \"cart.py\", line {}, in test_case{test}\n    \
                 self.assertEqual(reply, 200)\nAssertionError: {value} != 200\n\n",
                self.line
            );
        }
        let skipped = self.count(Truth::Skipped);
        let verdict = match (failures.len(), skipped) {
            (0, 0) => "OK".to_owned(),
            (0, _) => format!("OK (skipped={skipped})"),
            (failed, 0) => format!("FAILED (failures={failed})"),
            (failed, _) => format!("FAILED (failures={failed}, skipped={skipped})"),
        };
        reports += &format!("{thin}\nRan {} tests in 0.001s\n\n{verdict}\n", marks.len());
        (results, reports)
    }
}

pub fn any_runner() -> impl Strategy<Value = Runner> {
    prop::sample::select(vec![
        Runner::PytestVerbose,
        Runner::PytestDots,
        Runner::PytestQuiet,
        Runner::Cargo,
        Runner::GoVerbose,
        Runner::Unittest,
    ])
}

prop_compose! {
    pub fn any_project()(runner in any_runner(), stops in prop::bool::weighted(0.3)) -> Project {
        // Without its header, nothing in a log that ends at its first failure says how many tests there are.
        let tells_its_size = !matches!(runner, Runner::PytestQuiet | Runner::Unittest);
        Project { runner, stops_at_failure: stops && tells_its_size }
    }
}

fn any_code() -> impl Strategy<Value = Code> {
    prop_oneof![
        4 => Just(Code::Works),
        3 => Just(Code::Broken(404)),
        2 => Just(Code::Broken(500)),
        1 => Just(Code::Skipped),
        1 => Just(Code::Deleted),
    ]
}

fn any_course() -> impl Strategy<Value = Course> {
    prop_oneof![
        10 => Just(Course::Whole),
        1 => Just(Course::FailsToCompile),
        1 => Just(Course::RunsNoTests),
        1 => (0..TESTS).prop_map(Course::Interrupted),
        1 => Just(Course::IgnoresFailures),
    ]
}

/// Each build has the code of the one before, or a commit that changes one test.
pub fn any_builds(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Build>> {
    let edit = prop::option::weighted(0.75, (0..TESTS, any_code()));
    let unlucky = prop::option::weighted(0.2, 0..2usize);
    let steps = prop::collection::vec((edit, unlucky, any_course()), count);
    (steps, 0..TESTS).prop_map(|(steps, may_be_left_out)| {
        let mut builds = Vec::new();
        let mut code = [Code::Works; TESTS];
        let mut commit = 0;
        for (edit, unlucky, course) in steps {
            // One test leaving as another returns is beyond any count, so only one is ever left out.
            if let Some((test, edited)) = edit {
                let is_omission = matches!(edited, Code::Skipped | Code::Deleted);
                code[if is_omission { may_be_left_out } else { test }] = edited;
                commit += 1;
            }
            builds.push(Build {
                commit,
                code,
                unlucky,
                course,
            });
        }
        builds
    })
}
