//! One answer at any size: alone, padded, among many jobs and runs, and past every limit on what is listed.

use serde_json::Value;

use crate::json::{all_jobs, cause, first_job, list, report_on, string};
use crate::logs::sizes::{FAR, QUIET_FAILURES, distinct_errors, failing_job, message};
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, failed_trace, passed_trace};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn histories(report: &Value) -> Vec<&str> {
    let failures = list(&report["failures"]).iter();
    failures
        .map(|failure| string(&failure["history"]))
        .collect()
}

#[test]
fn a_cause_is_found_however_much_comes_before_or_after_it() {
    let padding = chatter(FAR);
    for (output, wanted) in QUIET_FAILURES {
        for log in [
            failing_job("check", output),
            failing_job("check", &format!("{padding}{output}{padding}")),
            format!("{output}{padding}"),
        ] {
            let report = report_on(log);
            let finding = cause(&report);
            assert!(message(finding).starts_with(wanted), "{finding}");
            assert_eq!(finding["guess"], false, "{finding}");
        }
    }
}

#[test]
fn a_job_reads_the_same_alone_and_among_many_jobs_and_runs() {
    let (output, wanted) = QUIET_FAILURES[0];
    let output = format!("{output}{}Unable to tidy up\n", chatter(7000));
    let sandbox = Sandbox::new();
    for number in 0..17 {
        let name = format!("check{number}");
        sandbox.write(&format!("all/{name}.log"), failing_job(&name, &output));
    }
    let alone = sandbox.json(&["all/check0.log"]);
    assert_eq!(message(cause(&alone)), wanted);

    let without_source = |job: &Value| {
        let mut findings = list(&job["findings"]).to_vec();
        for finding in &mut findings {
            finding["source"] = Value::Null;
        }
        findings
    };
    for reading in ["jobs", "runs"] {
        let report = sandbox.json(&["--as", reading, "all"]);
        let jobs = all_jobs(&report);
        assert_eq!(jobs.len(), 17);
        for job in jobs {
            assert_eq!(without_source(job), without_source(first_job(&alone)));
        }
    }
}

#[test]
fn a_rule_sees_all_of_a_wide_line() {
    let objects = "part.o ".repeat(3000);
    let log = failing_job(
        "link",
        &format!("{objects}: undefined reference to `peak'\n"),
    );
    let report = report_on(log);
    assert_eq!(message(cause(&report)), "undefined reference to `peak'");
}

#[test]
fn an_unrelated_rule_of_the_user_s_changes_nothing() {
    let log = failing_job("check", &format!("Cannot find it\n{}", chatter(FAR)));
    let sandbox = Sandbox::new();
    let without = sandbox.write("a.log", log).json(&["a.log"]);
    let rules =
        "[[rule]]\nname = 'a'\npattern = '(?i)gizmo'\n[[rule]]\nname = 'b'\npattern = '^\\d{9}'\n";
    assert_eq!(
        sandbox.write(".whyred.toml", rules).json(&["a.log"]),
        without
    );
}

#[test]
fn a_vague_line_counts_before_a_stop_that_is_far_from_the_end() {
    let output = format!(
        "Unable to open the ledger\nClosing up\nnpm ERR! code ELIFECYCLE\n{}",
        chatter(FAR)
    );
    let log = failing_job("check", &output);
    let report = report_on(log);
    assert_eq!(message(cause(&report)), "Unable to open the ledger");
}

#[test]
fn any_number_of_harmless_errors_yield_to_the_new_one() {
    let before = distinct_errors(0..5000);
    let after = distinct_errors(5000..10_000);
    let sandbox = Sandbox::new();
    sandbox.write("try1.log", passed_trace(&format!("{before}{after}")));
    let log = failed_trace(&format!("{before}{COMPILE_ERROR}{after}"));
    sandbox.write("try2.log", log);

    let report = sandbox.json(&["try1.log", "try2.log"]);
    assert_eq!(message(cause(&report)), MESSAGE);
    assert_eq!(histories(&report), ["new"]);

    let diff = sandbox.run(&["diff", "try1.log", "try2.log"]).out;
    assert_has(&diff, &[MESSAGE]);
    assert_lacks(&diff, &["is unknown"]);
}

#[test]
fn a_passing_run_s_errors_are_harmless_wherever_they_are_in_it() {
    let harmless = "src/old.py:1:1: F401 'os' imported but unused\nUnable to reach the cache\n";
    let sandbox = Sandbox::new();
    sandbox.write(
        "try1.log",
        passed_trace(&format!("{harmless}{}", chatter(FAR))),
    );
    let log = failed_trace(&format!("{harmless}The parcel is too heavy\n"));
    sandbox.write("try2.log", log);
    let report = sandbox.json(&["try1.log", "try2.log"]);
    assert_eq!(message(cause(&report)), "The parcel is too heavy");
}

#[test]
fn a_harmless_link_error_does_not_take_in_a_new_one() {
    let harmless = "probe.c:(.text+0x1): undefined reference to `optional'\n";
    let new = "main.c:(.text+0x1): undefined reference to `peak'\n";
    let sandbox = Sandbox::new();
    sandbox.write("try1.log", passed_trace(harmless));
    sandbox.write("try2.log", failed_trace(&format!("{harmless}{new}")));
    let report = sandbox.json(&["try1.log", "try2.log"]);
    assert_eq!(message(cause(&report)), "undefined reference to `peak'");
}

#[test]
fn errors_past_the_limit_keep_their_history() {
    let sandbox = Sandbox::new();
    sandbox.write("many.log", failed_trace(&distinct_errors(0..6000)));
    sandbox.write("few.log", failed_trace(&distinct_errors(5900..6000)));

    let shrunk = sandbox.json(&["--as", "runs", "many.log", "few.log"]);
    let persistent = histories(&shrunk)
        .into_iter()
        .filter(|&history| history == "persistent");
    assert_eq!(persistent.count(), 100);
    assert!(!histories(&shrunk).contains(&"new"));
    assert_eq!(first_job(&shrunk)["omitted"], 6000 - 1 - 200);
    assert_eq!(sandbox.run(&["diff", "many.log", "few.log"]).out, "");

    let grown = sandbox.json(&["--as", "runs", "few.log", "many.log"]);
    let is_still_there = |history: &&str| ["persistent", "new"].contains(history);
    assert!(histories(&grown).iter().all(is_still_there));
}

#[test]
fn the_first_of_very_many_failed_tests_is_the_cause() {
    let mut progress = String::new();
    let mut details = String::new();
    for number in 0..6000 {
        progress += &format!("test cart::case_{number} ... FAILED\n");
        details += &format!(
            "---- cart::case_{number} stdout ----\n\
             thread 'main' panicked at src/cart.rs:9:5:\n\
             no till\n\n"
        );
    }
    let log =
        format!("{progress}\nfailures:\n\n{details}\nfailures:\ntest result: FAILED. 0 passed\n");
    let report = report_on(log);
    let finding = cause(&report);
    assert_eq!(finding["rule"], "cargo/test");
    assert!(message(finding).starts_with("cart::case_0"), "{finding}");
}

#[test]
fn the_best_error_is_found_in_the_middle_of_a_flood_from_its_own_rule() {
    let flood = |numbers: std::ops::Range<usize>| -> String {
        let line = |number| format!("fatal: no ref v{number}\n\n\n\n\n\n");
        numbers.map(line).collect()
    };
    let output = format!(
        "{}fatal: the real one\nmake: *** [all] Error 1\n{}{}",
        flood(0..5000) + &chatter(600),
        flood(5000..10_000),
        chatter(600)
    );
    let report = report_on(failed_trace(&output));
    assert_eq!(message(cause(&report)), "the real one");
}

#[test]
fn a_cause_is_found_in_the_last_of_many_failed_steps() {
    let step = |output: &str| {
        format!(
            "##[group]Run ./check\n##[endgroup]\n{output}##[error]Process completed with exit code 1.\n"
        )
    };
    let log = step("").repeat(20) + &step(COMPILE_ERROR);
    let report = report_on(log);
    assert_eq!(message(cause(&report)), MESSAGE);
}

#[test]
fn the_lines_of_a_warning_past_the_limit_are_no_errors() {
    let warning = |number| {
        format!(
            "a.c:1:1: warning: v{number} is unused\n\
             \x20   1 | if (failed) return;\n\
             a.c:2:1: note: it could not be used\n"
        )
    };
    let warnings: String = (0..300).map(warning).collect();
    let log = failed_trace(&format!("{warnings}The parcel is too heavy\n"));
    let report = report_on(log);
    assert_eq!(message(cause(&report)), "The parcel is too heavy");
}

#[test]
fn a_test_s_report_gives_its_message_and_place_however_long_it_is() {
    for lines in [10, FAR] {
        let output = format!(
            "______ test_total ______\n\n{locals}>   assert total() == 3\nE   assert 2 == 3\n{locals}\n\
             test_cart.py:8: AssertionError\n===== 1 failed in 0.07s =====\n",
            locals = chatter(lines)
        );
        let report = report_on(output);
        let finding = cause(&report);
        assert_eq!(message(finding), "test_total: assert 2 == 3");
        assert_eq!(finding["location"]["file"], "test_cart.py");
        assert_eq!(finding["last_line"], 2 * lines + 6);
    }
}

#[test]
fn a_report_with_no_closing_line_gives_its_message_however_long_it_is() {
    for lines in [1400, 3000] {
        let output = format!(
            "______ test_total ______\n{}E   assert 2 == 3\n",
            chatter(lines)
        );
        let report = report_on(output);
        assert_eq!(message(cause(&report)), "test_total: assert 2 == 3");
    }
}

#[test]
fn reports_with_no_closing_lines_stay_apart() {
    let heading = |number| {
        let stars = "*".repeat(20);
        format!("{stars} TEST 'shop :: v{number}.test' FAILED {stars}\nExit Code: 1\n")
    };
    let log = failed_trace(&(0..300).map(heading).collect::<String>());
    let report = report_on(log);
    assert_eq!(first_job(&report)["omitted"], 300 - 1 - 200);
}

#[test]
fn a_banner_does_not_make_a_test_of_what_follows_it() {
    let output = format!(
        "________ Building ________\n{COMPILE_ERROR}Traceback (most recent call last):\n  \
         File \"pack.py\", line 3, in run\nKeyError: 'app'\n===== done =====\n"
    );
    let report = report_on(failed_trace(&output));
    assert_eq!(message(cause(&report)), MESSAGE);
}

#[test]
fn a_line_that_is_no_warning_after_all_is_an_error_past_any_number_of_warnings() {
    let rules = "[[rule]]\nname = 'mild'\nrole = 'warning'\npattern = '^LEDGER (?<message>.*)'\n\
                 unless = 'lost'\nprecedence = 90\n\
                 [[rule]]\nname = 'grave'\npattern = '^LEDGER (?<message>.*)'\n";
    let warnings: String = (0..500).map(|n| format!("LEDGER v{n} is late\n")).collect();
    let log = failed_trace(&format!("{warnings}LEDGER page lost\nClosing up\n"));
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", rules).write("a.log", log);
    assert_eq!(message(cause(&sandbox.json(&["a.log"]))), "page lost");
}

#[test]
fn many_repeats_of_one_warning_do_not_hide_another() {
    let repeat = |number| format!("a.c:1:1: warning: waited {number} ms\n");
    let repeats: String = (0..300).map(repeat).collect();
    let log = passed_trace(&format!("{repeats}b.c:2:1: warning: spare is unused\n"));
    let report = report_on(log);
    let findings = list(&first_job(&report)["findings"]);
    assert_eq!(message(&findings[1]), "spare is unused");
}

#[test]
fn an_error_past_the_limit_is_counted_once_however_often_it_comes() {
    let log = failed_trace(&distinct_errors(0..5000).repeat(3));
    let report = report_on(log);
    assert_eq!(first_job(&report)["omitted"], 5000 - 1 - 200);
}

#[test]
fn a_new_error_past_the_limit_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("try1.log", failed_trace(&distinct_errors(0..300)));
    sandbox.write("try2.log", failed_trace(&distinct_errors(0..301)));
    let text = sandbox.run(&["report", "try1.log", "try2.log"]).out;
    let note = "try2.log: 1 new error past the limit of the list, from line 302";
    assert!(text.contains(note), "{text}");
}
