use super::{has_closed, read_work};
use crate::model::Status;
use crate::rules::{JobText, SampleLog, ScannedLogs};
use crate::testing::{RULES, report_on};

/// Each target as `NAME FIRST..LAST` in lines, with `~` for an estimate and any stated seconds.
fn work_in(text: &str) -> Vec<String> {
    let log = SampleLog::scan(text.as_bytes(), &RULES).unwrap();
    let job = &log.job(Status::Unknown);
    let mut described = Vec::new();
    read_work(JobText { job, logs: &log }, &RULES, |work| {
        let [began, ended] = [work.began, work.ended]
            .map(|end| end.map_or(String::new(), |end| end.line.to_string()));
        let sign = if work.is_estimate { "~" } else { "" };
        let seconds = work
            .seconds
            .map_or(String::new(), |seconds| format!(" {seconds}s"));
        described.push(format!("{} {sign}{began}..{ended}{seconds}", work.name));
    });
    described
}

fn is_closed(text: &str) -> bool {
    let log = SampleLog::scan(text.as_bytes(), &RULES).unwrap();
    has_closed(log.scanned(0).text, RULES.wording())
}

/// The statuses as ninja draws them on a terminal. A newline at the end of one is kept.
fn drawn(statuses: &[&str]) -> String {
    let draw = |status: &&str| format!("\r{status}\x1b[K").replace("\n\x1b[K", "\x1b[K\n");
    statuses.iter().map(draw).collect()
}

#[test]
fn ninja_on_a_terminal_tells_both_ends_of_each_target() {
    let log = drawn(&[
        "[0/3] CC a.o",
        "[0/3] CC b.o",
        "[1/3] CC b.o\n",
        "[1/3] CC c.o",
        "[2/3] CC c.o\n",
    ]);
    assert_eq!(work_in(&log), ["CC b.o 1..1", "CC c.o 2..2", "CC a.o 1.."]);
}

#[test]
fn a_name_that_ninja_cuts_in_two_ways_is_one_target() {
    let log = drawn(&[
        "[0/2] Building C object CMakeF...deep/cart.c.o",
        "[1/2] Building C object CMake...eep/cart.c.o",
    ]);
    assert_eq!(work_in(&log), ["…deep/cart.c.o 1..1"]);
}

#[test]
fn nothing_is_claimed_of_the_targets_whose_ends_a_console_job_hides() {
    let mut statuses = vec!["[0/4] CC a.o", "[0/4] CC b.o", "[0/4] run the tests\n"];
    assert_eq!(work_in(&drawn(&statuses)), ["run the tests 1.."]);
    statuses.push("[2/4] CC a.o\n");
    assert_eq!(work_in(&drawn(&statuses)), [""; 0]);
}

#[test]
fn one_end_gives_only_an_estimate() {
    assert_eq!(
        work_in("start\n[1/2] Linking C executable shop\n"),
        ["shop ~1..2"]
    );
    assert_eq!(
        work_in("cc -c -o a.o a.c\ncc -O2 -c b.c\n"),
        ["a.o ~1..2", "b.c ~2.."]
    );
    assert_eq!(
        work_in("start\n[1/2] /usr/bin/c++ -O2 -o a.o -c a.cc\n"),
        ["a.o ~1..2"]
    );
    assert_eq!(
        work_in("> Task :quick\nnote\n> Task :slow\n"),
        [":quick ~..1", ":slow ~2..3"]
    );
    let maven = "[INFO] --- jar:3:jar @ shop ---\nnote\n[INFO] BUILD SUCCESS\n";
    assert_eq!(work_in(maven), ["jar:3:jar @ shop ~1..3"]);
}

#[test]
fn cargo_s_bar_lists_what_runs() {
    let bar = |list: &str| format!("    Building [==>   ] 1/4: {list}\r\n");
    let log = bar("serde, libc(build)") + &bar("serde, shop(bin)") + &bar("serde, sh...");
    assert_eq!(
        work_in(&log),
        ["libc(build) 1..2", "shop(bin) 2..3", "serde 1.."]
    );
}

#[test]
fn a_tool_s_own_times_are_taken() {
    let log = "[INFO] till ....... SUCCESS [01:05 min]\nok  \texample.com/shop\t0.25s\n    ✔ adds (120ms)\n";
    assert_eq!(
        work_in(log),
        [
            "till ..1 65s",
            "example.com/shop ..2 0.25s",
            "adds ..3 0.12s"
        ]
    );
}

#[test]
fn a_build_that_was_stopped_names_its_unfinished_targets() {
    let unfinished = |log: &str| report_on(log)["runs"][0]["jobs"][0]["unfinished"].to_string();
    let ninja = drawn(&[
        "[0/2] CC a.o",
        "[0/2] CC b.o",
        "[1/2] CC a.o",
        "[1/2] CC c.o\n",
    ]);
    assert_eq!(
        unfinished(&format!(
            "{ninja}ninja: build stopped: interrupted by user.\n"
        )),
        r#"["CC b.o","CC c.o"]"#
    );
    assert_eq!(unfinished(&ninja), "[]");
    assert_eq!(
        unfinished("cc -c -o b.o b.c\nmake: *** [Makefile:2: a.o] Interrupt\n"),
        r#"["a.o"]"#
    );
}

#[test]
fn parallel_go_tests_are_all_unfinished_until_their_results() {
    let mut log = String::new();
    for step in ["RUN  ", "PAUSE", "CONT "] {
        log += &format!("=== {step} TestA\n=== {step} TestB\n=== {step} TestC\n");
    }
    let report = report_on(log + "--- PASS: TestC (0.10s)\n");
    assert_eq!(
        report["runs"][0]["jobs"][0]["unfinished"].to_string(),
        r#"["TestA","TestB"]"#
    );
}

#[test]
fn only_the_outermost_tool_s_closing_line_at_the_end_closes_a_log() {
    let pytest = "=== test session starts ===\n=== 3 passed in 0.1s ===\n";
    let maven = "[INFO] Scanning for projects...\n";
    for closed in [
        pytest,
        "[1/2] CC a.o\n[2/2] LINK app\n\n",
        "[1/2] CC a.o\nFAILED: a.o\nninja: build stopped: subcommand failed.\n",
        "=== test session starts ===\nSegmentation fault\nmake: *** [Makefile:2: test] Error 139\n",
        &format!("{maven}{pytest}[INFO] BUILD SUCCESS\n[INFO] Total time:  1.2 s\n"),
        &format!("[1/1] LINK app\n{pytest}"),
        "\r[0/1] CC a.o\x1b[K\r[1/1] CC a.o\x1b[K\n",
    ] {
        assert!(is_closed(closed), "{closed}");
    }
    for open in [
        "",
        "[1/3] CC a.o\nFAILED: a.o\na.c:1:1: error: no such type\n",
        "make[1]: *** [Makefile:2: a.o] Error 1\n",
        "make: *** [Makefile:2: a.o] Error 1\nmake: *** Waiting for unfinished jobs....\n",
        &format!("{maven}{pytest}"),
        &format!("make[1]: Entering directory '/src'\n{pytest}"),
        &format!("{pytest}deploying\n"),
        "[4/4] Building fresh packages...\n",
    ] {
        assert!(!is_closed(open), "{open}");
    }
}

#[test]
fn a_go_subtest_s_result_waits_for_its_parent_so_only_that_is_known_to_be_unfinished() {
    let log = "=== RUN   TestSeq\n=== RUN   TestSeq/quick\n=== RUN   TestB\n=== PAUSE TestB\n=== CONT  TestB\n\
               === CONT  TestSeq/quick\n";
    let unfinished = |log: &str| report_on(log)["runs"][0]["jobs"][0]["unfinished"].to_string();
    assert_eq!(unfinished(log), r#"["TestB","TestSeq"]"#);
    let interrupted = format!("{log}signal: interrupt\nFAIL\tshop\t9.001s\n");
    assert_eq!(unfinished(&interrupted), r#"["shop.TestB","shop.TestSeq"]"#);
}

#[test]
fn the_test_that_pytest_was_interrupted_in_outlasts_the_report_of_earlier_failures() {
    let log = "=== test session starts ===\nt.py::test_bad FAILED [ 50%]\nt.py::test_hang \n\n\
               === short test summary info ===\nFAILED t.py::test_bad - assert 1 == 2\n\
               !!!!!!!!!! KeyboardInterrupt !!!!!!!!!!\n=== 1 failed in 9.00s ===\n";
    assert_eq!(
        report_on(log)["runs"][0]["jobs"][0]["unfinished"].to_string(),
        r#"["t.py::test_hang"]"#
    );
}
