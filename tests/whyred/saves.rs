//! Which writes `whyred run --watch` takes for saves, and which for the build's own.

use std::time::Duration;

use crate::support::waiting::eventually;
use crate::support::{Sandbox, Terminal};

/// Counts itself, notes what it read of `main.c`, and waits while there is a file `hold` above the checkout.
const BUILD: &str = "
cat main.c > ../read; echo >> ../runs
while [ -e ../hold ]; do sleep 0.02; done
";
/// Long enough for a run that should not start to have started.
const QUIET: Duration = Duration::from_millis(1200);
/// Nobody saves in the very instant in which the build reads the file.
const REACTION: Duration = Duration::from_millis(50);

struct Watched {
    _terminal: Terminal,
    sandbox: Sandbox,
}

impl Watched {
    /// Runs `before` in a new checkout, and then watches a build that ends with `last_step`.
    fn start(before: &str, last_step: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("../build", format!("{BUILD}{last_step}"));
        for name in ["main.c", "notes.txt", "tool.sh", "src/lib/deep/queue.c"] {
            sandbox.write(name, "first\n");
        }
        let ran = sandbox.shell(&format!(
            "set -e; git init -q; git config user.name t; git config user.email t@example.com
             git add .; git commit -qm first; {before}"
        ));
        assert_eq!(ran.status, 0, "{}", ran.err);
        let command = "exec $W run --watch -- sh ../build > ../report";
        let terminal = sandbox.terminal(command, 120, 30);
        let watched = Self {
            _terminal: terminal,
            sandbox,
        };
        watched.reaches_run(1);
        watched
    }

    fn text_of(&self, name: &str) -> String {
        std::fs::read_to_string(self.sandbox.path(name)).unwrap_or_default()
    }

    fn runs(&self) -> usize {
        self.text_of("../runs").len()
    }

    #[track_caller]
    fn reaches_run(&self, number: usize) {
        assert!(eventually(|| self.runs() >= number), "no run {number}");
    }

    #[track_caller]
    fn shell(&self, script: &str) {
        let ran = self.sandbox.shell(script);
        assert_eq!(ran.status, 0, "{}", ran.err);
    }

    #[track_caller]
    fn starts_a_run(&self, script: &str) {
        let before = self.runs();
        std::thread::sleep(REACTION);
        self.shell(script);
        assert!(eventually(|| self.runs() > before), "no run after {script}");
    }

    #[track_caller]
    fn names_as_output(&self, name: &str) {
        let line = format!("No new run: {name} taken for output");
        let is_named = eventually(|| self.text_of("../report").contains(&line));
        assert!(is_named, "{}", self.text_of("../report"));
    }

    /// How many runs there have been, once no more follow.
    #[track_caller]
    fn runs_at_rest(&self) -> usize {
        let is_at_rest = eventually(|| {
            let before = self.runs();
            let report = self.text_of("../report");
            std::thread::sleep(QUIET);
            let mut lines = report.lines().rev();
            let last = lines.find(|line| !line.is_empty() && !line.starts_with("No new run"));
            last.is_some_and(|line| line.starts_with("Waiting")) && self.runs() == before
        });
        assert!(is_at_rest, "{} runs, and no end", self.runs());
        self.runs()
    }
}

/// Tries each last step at once, and checks that it comes to rest within its number of runs.
fn assert_rest_within(before: &str, cases: &[(&str, usize)]) {
    let start = |(last_step, _): &(&str, usize)| Watched::start(before, last_step);
    let all: Vec<_> = cases.iter().map(start).collect();
    for (watched, (last_step, most)) in all.iter().zip(cases) {
        let runs = watched.runs_at_rest();
        assert!(runs <= *most, "{runs} runs of {last_step}");
    }
}

#[test]
fn a_build_that_changes_no_source_s_contents_does_not_loop() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let before =
        "touch -t 200101010000 notes.txt; mkdir dist; tar cf ../all.tar main.c notes.txt src";
    let cases = [
        ("chmod +x tool.sh", 2),
        ("cp -p notes.txt dist/", 1),
        (
            "rm -f dist/*; echo $$ > dist/index-$$.js; echo $$ > dist/index.html",
            1,
        ),
        ("tar xf ../all.tar", 1),
        ("rm -r dist; mkdir dist; tar xf ../all.tar -C dist", 1),
        ("ln -sf notes.txt latest", 1),
        ("touch -t 209901010000 main.c stamp", 1),
        (
            "echo $$ > a.o; echo $$ > junit.xml; touch probe.c; rm probe.c",
            1,
        ),
        ("(sleep 0.5; touch main.c; echo $$ > late.log) &", 1),
    ];
    assert_rest_within(before, &cases);
}

#[test]
fn a_build_that_generates_sources_comes_to_rest() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let cases = [
        ("echo generated > parser.c", 2),
        ("echo \"int built = $$;\" > version.c; cat version.c", 3),
        ("(sleep 0.5; echo first) > tool.sh", 3),
        ("rm -f bundle-*.js; echo code > bundle-$$.js", 4),
    ];
    assert_rest_within("", &cases);
}

#[test]
fn a_build_that_stamps_tracked_files_comes_to_rest() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    // Where reads are not reported, every stamp is like one that the build reads first.
    let most = if cfg!(target_os = "linux") { 5 } else { 14 };
    let cases = [
        ("echo $$ >> notes.txt; cat notes.txt", most),
        (
            "sleep 0.$(($$ % 7)); echo $$ | tr 0-9 a-j > notes.txt",
            most,
        ),
        ("echo $$ > notes.txt; sleep 0.6; echo $$ > tool.sh", most),
        ("sleep 0.1; echo $$ >> main.c", 13),
    ];
    assert_rest_within("", &cases);
}

#[test]
fn a_background_child_that_writes_comes_to_rest() {
    if !Sandbox::new().has_program("git") || !Sandbox::new().has_program("perl") {
        return;
    }
    let most = if cfg!(target_os = "linux") { 5 } else { 14 };
    let daemon = "perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' sh -c";
    let cases = [
        (
            "(for n in $(seq 40); do echo $$ >> server.log; sleep 0.5; done) >/dev/null 2>&1 &",
            1,
        ),
        (
            &format!("{daemon} 'sleep 0.5; echo $$ > out.log' >/dev/null 2>&1"),
            4,
        ),
        (
            &format!("{daemon} 'sleep 0.5; echo > out.$$.log' >/dev/null 2>&1"),
            4,
        ),
        ("(sleep 0.5; echo $$ > notes.txt) >/dev/null 2>&1 &", most),
        ("(sleep 0.3; echo $$ > main.c) >/dev/null 2>&1 &", 13),
    ];
    let late = Watched::start("", "(sleep 2.5; echo $$ > out.log) >/dev/null 2>&1 &");
    assert_rest_within("", &cases);
    late.names_as_output("out.log");
    assert!(late.runs_at_rest() <= 4);
}

#[test]
fn a_file_that_the_build_stamps_is_named_and_an_edit_of_it_is_still_built() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let watched = Watched::start("", "sleep 0.1; echo $$ >> main.c");
    watched.names_as_output("main.c");
    let runs = watched.runs_at_rest();
    watched.starts_a_run("echo first edit >> main.c");
    assert_eq!(watched.runs_at_rest(), runs + 1);
    if cfg!(target_os = "linux") {
        watched.starts_a_run("touch ../hold; echo second > notes.txt");
        watched.starts_a_run("echo second edit >> main.c; rm ../hold");
        assert!(watched.text_of("../read").contains("second edit"));
        watched.runs_at_rest();
    }
}

#[test]
fn a_save_in_each_of_many_runs_is_built() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let numbers = (1..=10).map(|number| number.to_string()).collect();
    let words: Vec<_> = ('a'..='j').map(String::from).collect();
    for values in [numbers, words] {
        let watched = Watched::start("touch ../hold", "");
        for value in values {
            watched.starts_a_run(&format!("echo return {value} > main.c"));
            assert_eq!(watched.text_of("../read"), format!("return {value}\n"));
        }
        watched.starts_a_run("echo last > main.c; rm ../hold");
        assert_eq!(watched.runs_at_rest(), 12);
        assert_eq!(watched.text_of("../read"), "last\n");
    }
}

#[test]
fn a_save_after_each_of_many_runs_is_built_though_they_leave_a_process() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let watched = Watched::start("", "cat new.txt; sleep 20 >/dev/null 2>&1 &");
    for number in 1..=6 {
        assert_eq!(watched.runs_at_rest(), number);
        watched.starts_a_run(&format!("echo {number} > new.txt"));
    }
}

#[test]
fn untracked_data_that_is_saved_during_the_first_run_is_built_and_so_is_its_next_save() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    for name in ["cases.json", "fixture.json", "x.inc"] {
        let watched = Watched::start("echo 1 > cases.json; touch ../hold", "");
        watched.starts_a_run(&format!("echo 2 > {name}; rm ../hold"));
        assert_eq!(watched.runs_at_rest(), 2, "{name}");
        watched.starts_a_run(&format!("echo 3 > {name}"));
    }
}

#[test]
fn a_change_that_git_makes_or_is_told_of_restarts_the_run() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let before =
        "git checkout -qb other; echo other > main.c; git commit -qam other; touch ../hold";
    let watched = Watched::start(before, "");
    watched.starts_a_run("git checkout -q -");
    watched.starts_a_run("echo second > tool.sh; git add tool.sh");
    watched.starts_a_run("echo first > table.dat; git add table.dat; rm notes.txt");
    watched.starts_a_run("echo third > main.c; git commit -qam third");
    watched.shell("rm ../hold");
    watched.runs_at_rest();
}

#[test]
fn an_untracked_file_that_is_saved_during_a_run_is_built_after_it() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let watched = Watched::start(
        "echo 1 > cases.json",
        "echo $$ > a.o; echo $$ > report.json",
    );
    let mut runs = watched.runs_at_rest();
    assert_eq!(runs, 1);
    for save in [
        "echo 'assert False' > test_new.py",
        "echo 'assert True' > test_new.py",
        "mkdir -p new/deep; echo all: > new/deep/Makefile",
        "echo 2 > cases.json",
    ] {
        watched.starts_a_run("touch ../hold; echo >> main.c");
        watched.starts_a_run(&format!("{save}; rm ../hold"));
        runs += 2;
        assert_eq!(watched.runs_at_rest(), runs, "{save}");
    }
}

#[test]
fn a_moved_folder_is_still_watched() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let watched = Watched::start("", "");
    for step in [
        "git mv src/lib src/core",
        "echo a > src/core/deep/queue.c",
        "git mv src/core src/lib",
        "echo b > src/lib/deep/queue.c",
        "mv src/lib src/core; mv src/core src/lib",
        "echo c > src/lib/deep/queue.c",
        "mv src ..",
        "cp -R ../src .",
        "echo d > src/lib/deep/queue.c",
    ] {
        watched.runs_at_rest();
        watched.starts_a_run(step);
    }
}
