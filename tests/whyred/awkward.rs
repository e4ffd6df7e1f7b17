//! Input of awkward shapes, scaled down from the benchmark's but past every cap. The cause must survive each.

use serde_json::Value;

use crate::json::{cause, first_job, list};
use crate::logs::{COMPILE_ERROR, MESSAGE, stamped};
use crate::support::{Sandbox, assert_has};

/// The report, after the explorer has also opened the log on `shown` and moved through it.
fn read(log: impl AsRef<[u8]>, shown: &str) -> Value {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox
        .write("a.log", log)
        .terminal("exec $W a.log", 100, 30);
    assert_eq!(terminal.shows(shown).keys("gjjsjj zGkkbcq").status(), 0);
    sandbox.json(&["a.log"])
}

#[test]
fn a_very_long_line_is_searched_to_its_end() {
    let log = format!("{}needle\n{COMPILE_ERROR}", "word ".repeat(1 << 20));
    assert_eq!(cause(&read(&log, "lenght"))["line"], 4);
    let sandbox = Sandbox::new();
    sandbox.write("a.log", &log);
    let printed = sandbox.run(&["grep", "needle$", "a.log"]).out;
    assert_eq!(printed.len(), "1:".len() + log.find('\n').unwrap() + 1);
    assert_eq!(
        sandbox.run(&["grep", "-c", "^ord|word$", "a.log"]).out,
        "0\n"
    );
    sandbox
        .terminal("exec $W a.log", 100, 30)
        .shows("lenght")
        .keys("/needle\r")
        .shows("word needle");
}

#[test]
fn empty_lines_are_counted() {
    assert_eq!(
        cause(&read("\n".repeat(3_000_000) + COMPILE_ERROR, "lenght"))["line"],
        3_000_003
    );
}

#[test]
fn a_flood_of_errors_is_counted_and_does_not_push_out_the_cause() {
    let flood: String = (0..160_000)
        .map(|number| format!("f.c:{number}:1: error: v{number} is unknown\n"))
        .collect();
    let log = format!(
        "##[group]Run probe\n\
         ##[endgroup]\n\
         {flood}##[group]Run make\n\
         ##[endgroup]\n\
         {COMPILE_ERROR}##[error]Process completed with exit code 2.\n"
    );
    let report = read(log, "lenght");
    let job = first_job(&report);
    assert_eq!(cause(&report)["message"], MESSAGE);
    let errors = list(&job["findings"])
        .iter()
        .filter(|finding| finding["role"] == "error");
    assert_eq!(
        errors.count() as u64 + job["omitted"].as_u64().unwrap(),
        160_000
    );
}

#[test]
fn a_very_deep_trace_is_one_finding() {
    let frames = "\tat com.acme.Tree.walk(Tree.java:9)\n".repeat(100_000);
    let report = read(
        format!(
            "Exception in thread \"main\" java.lang.StackOverflowError\n\
             {frames}make: *** [run] Error 1\n"
        ),
        "lines of stack",
    );
    assert_eq!(cause(&report)["line"], 1);
    assert_eq!(cause(&report)["location"]["file"], "Tree.java");
}

#[test]
fn unclosed_groups_are_capped_and_said() {
    let ending = stamped(
        1,
        &format!(
            "##[group]Run make\n\
             ##[endgroup]\n\
             {COMPILE_ERROR}##[error]Process completed with exit code 2."
        ),
    );
    let report = read("##[group]Run part\n".repeat(30_000) + &ending, "lenght");
    assert_eq!(cause(&report)["message"], MESSAGE);
    assert_eq!(
        report["problems"][0]["message"],
        "20000 more steps, none of them failed, are not listed"
    );
}

#[test]
fn random_bytes_are_a_log_with_no_verdict() {
    // A linear congruential generator gives the same bytes each time.
    const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
    let mut state: u64 = 1;
    let mut bytes = Vec::new();
    for _ in 0..1 << 20 {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(1);
        bytes.push((state >> 56) as u8);
    }
    let report = read(bytes, "no verdict");
    assert_eq!(report["runs"][0]["status"], "unknown");
}

#[test]
fn a_pattern_that_is_too_large_is_refused() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("a.log", "text\n")
        .run(&["grep", r"(\w{1000}){1000}", "a.log"]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &["too large"]);
    sandbox
        .terminal("exec $W a.log", 80, 24)
        .shows("text")
        .keys(r"/(\w{1000}){1000}")
        .shows("too large");
}
