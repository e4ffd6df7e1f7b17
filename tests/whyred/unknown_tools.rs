//! Errors that are found by their structure, and how sure whyred is of a cause.

use crate::json::{cause_in, job_in, string};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, failed_trace};
use crate::support::{Sandbox, assert_has};

const CLOSING: &str = "Writing the report\nSome steps have failed\nDone in 4 s\n";

#[test]
fn an_error_is_found_by_its_structure() {
    for (output, message) in [
        (
            "adds an item ==> FAILED\n    the total is 2\n",
            "adds an item: the total is 2",
        ),
        (
            "1) adds an item\nassertion does not hold\n",
            "adds an item: assertion does not hold",
        ),
        ("cart.shop:12:3 no such price\n", "no such price"),
        (
            "adds an item\n  Expected: 3\n  Got: 2\n",
            "expected 3, got 2",
        ),
        (
            "--- a/cart.shop\n+++ b/cart.shop\n@@ -1 +1 @@\n-a\n+b\n",
            "cart.shop differs",
        ),
        (
            "TillError no key\n    at open (till.shop:4)\n",
            "TillError no key",
        ),
    ] {
        let finding = cause_in(&failed_trace(&format!("Starting\n\n{output}\n{CLOSING}")));
        assert_eq!(finding["message"], message, "{finding}");
    }
}

#[test]
fn a_compiler_is_read_in_any_language() {
    let snippet = "    3 |   return fee;\n      |          ^~~\n";
    let warning = format!("a.c:2:7: Warnung: nicht verwendet [-Wunused-variable]\n{snippet}");
    for (word, is_guess) in [("Fehler", false), ("ошибка", false), ("kesalahan", true)] {
        let finding = cause_in(&format!(
            "{warning}b.c:3:10: {word}: »fee«\n{snippet}make: *** [b.o] {word} 1\n"
        ));
        assert_eq!(finding["message"], "»fee«", "{finding}");
        assert_eq!(finding["location"]["file"], "b.c");
        assert_eq!(finding["guess"], is_guess);
    }
}

#[test]
fn a_guess_comes_with_the_next_best_candidates() {
    let chatter = "staged a file\n".repeat(40);
    let job = job_in(&failed_trace(&format!(
        "The key is invalid\n{chatter}The till is closed\n"
    )));
    assert_eq!(job["findings"][0]["message"], "The till is closed");
    assert_eq!(job["findings"][1]["message"], "The key is invalid");
}

#[test]
fn a_close_rival_makes_the_cause_a_guess_and_is_shown() {
    let log = failed_trace(
        "fatal: no tag names this commit\ncurl: (22) The requested URL returned error: 404\n",
    );
    let job = job_in(&log);
    let cause = &job["findings"][0];
    assert_eq!(cause["guess"], true, "{job:#}");
    let rival = &job["findings"][cause["rival"].as_u64().unwrap() as usize];
    assert_ne!(rival["tool"], cause["tool"]);

    let message = string(&rival["message"]);
    let sandbox = Sandbox::new();
    let text = sandbox.write("a.log", log).run(&["report", "a.log"]).out;
    assert_has(&text, &[&format!("  or   {message}")]);
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal.shows(&format!("or line {}: {message}", rival["line"]));
}

#[test]
fn what_goes_wrong_after_a_fatal_error_is_no_rival() {
    let finding = cause_in(&format!("{COMPILE_ERROR}{LINK_ERROR}"));
    assert_eq!(finding["guess"], false);
    assert!(finding["rival"].is_null());
}

#[test]
fn an_error_that_the_build_outlived_is_a_guess() {
    let crash = "run.sh: line 1: 4021 Segmentation fault      ./probe\n";
    assert_eq!(cause_in(&failed_trace(crash))["guess"], false);
    let outlived = failed_trace(&format!("{crash}ok 1 - adds an item\n"));
    assert_eq!(cause_in(&outlived)["guess"], true);
}

#[test]
fn a_local_build_that_ends_on_a_complaint_failed() {
    let complaint = "Checking links\nREADME.md:12: no such page\n";
    let cleanup = "Post job cleanup.\ngit version 2.49.0\n";
    assert_eq!(job_in(complaint)["status"], "failed");
    assert_eq!(job_in(&format!("{complaint}{cleanup}"))["status"], "failed");
    assert_eq!(
        job_in(&format!("{complaint}All done\n"))["status"],
        "unknown"
    );
}
