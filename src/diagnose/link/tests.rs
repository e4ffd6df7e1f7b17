//! Which errors are merged, which are listed, and that the cause survives every limit on the list.

use serde_json::json;

use crate::render::Format;
use crate::testing::diagnosed;
use crate::testing::json::{cause, cause_in, each, errors, first_job, job_in, list, report_on};
use crate::testing::logs::redraws::TYPE_ERROR;
use crate::testing::logs::sizes::{FAR, QUIET_FAILURES, distinct_errors, failing_job, message};
use crate::testing::logs::targets::{Failed, locked, pytest};
use crate::testing::logs::{COMPILE_ERROR, MESSAGE, chatter, failed_trace, github, passed_trace};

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
fn a_passing_run_s_errors_are_harmless_wherever_they_are_in_it() {
    let harmless = "src/old.py:1:1: F401 'os' imported but unused\nUnable to reach the cache\n";
    let passed = passed_trace(&format!("{harmless}{}", chatter(FAR)));
    let failed = failed_trace(&format!("{harmless}The parcel is too heavy\n"));
    let report = diagnosed(&[("try1.log", passed), ("try2.log", failed)]).json();
    assert_eq!(message(cause(&report)), "The parcel is too heavy");
}

#[test]
fn a_harmless_link_error_does_not_take_in_a_new_one() {
    let harmless = "probe.c:(.text+0x1): undefined reference to `optional'\n";
    let new = "main.c:(.text+0x1): undefined reference to `peak'\n";
    let passed = passed_trace(harmless);
    let failed = failed_trace(&format!("{harmless}{new}"));
    let report = diagnosed(&[("try1.log", passed), ("try2.log", failed)]).json();
    assert_eq!(message(cause(&report)), "undefined reference to `peak'");
}

#[test]
fn a_new_error_past_the_limit_is_pointed_out() {
    let first = failed_trace(&distinct_errors(0..300));
    let second = failed_trace(&distinct_errors(0..301));
    let text = diagnosed(&[("try1.log", first), ("try2.log", second)]).printed(Format::Text);
    let note = "try2.log: 1 new error past the limit of the list, from line 302";
    assert!(text.contains(note), "{text}");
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
fn tests_whose_reports_are_cut_off_are_listed_from_the_first() {
    // Names that differ only in a long number would make one finding.
    let name = |number| format!("cart::part_{}::case_{}", number / 100, number % 100);
    let progress = (0..6000)
        .map(name)
        .map(|name| format!("test {name} ... FAILED\n"));
    let details = (0..1500).map(name).map(|name| {
        format!(
            "---- {name} stdout ----\n\
             thread 'main' panicked at src/cart.rs:9:5:\n\
             no till\n\n"
        )
    });
    let (progress, details): (String, String) = (progress.collect(), details.collect());
    let job = job_in(&format!("{progress}\nfailures:\n\n{details}"));
    let errors = errors(&job);
    assert_eq!(errors.len(), 201);
    assert_eq!(errors[0]["count"], 1500);
    assert_eq!(errors[1]["targets"], json!([name(1500)]));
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
fn tests_with_one_error_are_one_finding_and_namesakes_are_two_tests() {
    let own_bug = Failed {
        id: "b.py::test_sum",
        frame: "b.py:9: in test_sum",
        error: "assert 2 == 3",
    };
    let log = pytest(
        &[locked("a.py::test_sum"), own_bug, locked("c.py::test_x")],
        &["d.py::test_y"],
    );
    let job = job_in(&log);
    let targets: Vec<_> = errors(&job).iter().map(|error| &error["targets"]).collect();
    assert_eq!(
        json!(targets),
        json!([["a.py::test_sum", "c.py::test_x"], ["b.py::test_sum"]])
    );

    for format in [Format::Text, Format::Markdown] {
        let report = diagnosed(&[("a.log", &log)]).printed(format);
        let lead: String = report.lines().take(3).collect();
        assert!(
            lead.contains("3 of 4 tests failed, for 2 reasons"),
            "{report}"
        );
    }
}

#[test]
fn assertions_merge_only_at_one_line_whatever_their_values() {
    let failed = |id, frame, error| Failed { id, frame, error };
    let log = pytest(
        &[
            failed(
                "a.py::test_name[x]",
                "a.py:4: in test_name",
                "assert 'x' == 'ex'",
            ),
            failed(
                "a.py::test_name[y]",
                "a.py:4: in test_name",
                "assert 'y' == 'why'",
            ),
            failed(
                "a.py::test_name[z]",
                "a.py:5: in test_name",
                "assert 'z' == 'zed'",
            ),
        ],
        &[],
    );
    let job = job_in(&log);
    let sizes: Vec<_> = errors(&job).iter().map(|error| &error["count"]).collect();
    assert_eq!(sizes, [2, 1]);
}

#[test]
fn a_link_has_one_finding_for_each_kind_of_fault() {
    let job = job_in(
        "a.c:(.text+0x0): multiple definition of `limit'; b.o:b.c:(.text+0x0): first defined here\n\
         a.c:(.text+0x1): undefined reference to `_Z5drainRi'\n\
         a.c:(.text+0x2): undefined reference to `push'\n\
         a.c:(.text+0x3): undefined reference to `push'\n\
         collect2: error: ld returned 1 exit status\n\
         make: *** [Makefile:7: app] Error 1\n",
    );
    let lists: Vec<_> = errors(&job)
        .iter()
        .map(|error| json!([error["items"], error["targets"]]))
        .collect();
    assert_eq!(
        json!(lists),
        json!([[["limit"], ["app"]], [["drain(int&)", "push"], ["app"]]])
    );
}

#[test]
fn make_s_built_in_rules_name_the_object_file() {
    let job = job_in("a.c:1:1: error: no till\nmake: *** [<builtin>: a.o] Error 1\n");
    assert_eq!(errors(&job)[0]["targets"], json!(["a.o"]));
}

#[test]
fn one_crash_under_many_tests_is_one_reason() {
    for (above, result, below) in [
        (
            "Unable to find executable: /src/build/unit\n",
            "Not Run",
            "",
        ),
        (
            "",
            "Exception: SegFault",
            "opening the ledger at /srv/books\n",
        ),
        (
            "",
            "Failed",
            "unit: error while loading shared libraries: libtill.so: cannot open shared object file\n",
        ),
    ] {
        let mut log = String::from("Test project /src/build\n");
        for test in 1..4 {
            log += &format!(
                "    Start {test}: unit.case{test}\n{above}{test}/3 Test #{test}: unit.case{test} ........***{result}   0.01 sec\n{below}"
            );
        }
        log += "\n0% tests passed, 3 tests failed out of 3\n";
        let job = job_in(&log);
        assert_eq!(
            job["findings"][0]["targets"].as_array().unwrap().len(),
            3,
            "{job:#}"
        );
        assert_eq!(errors(&job).len(), 1, "{job:#}");
    }
}

#[test]
fn the_warnings_that_a_strict_tool_fails_on_are_the_cause() {
    let warning = "Cart.java:3: warning: [unchecked] unchecked conversion\n";
    let job = job_in(&format!(
        "{warning}error: warnings found and -Werror specified\n"
    ));
    let roles = each(&job["findings"], "role");
    assert_eq!(roles, ["cause", "consequence"]);
    assert_eq!(
        job["findings"][0]["message"],
        "[unchecked] unchecked conversion"
    );
    assert_eq!(job_in(warning)["findings"][0]["role"], "warning");
}

#[test]
fn a_strict_tool_does_not_fail_on_another_compiler_s_warning() {
    let log = "old.c:3:7: warning: unused variable 'a' [-Wunused-variable]\n\
               A.java:3: warning: [rawtypes] found raw type: List\n\
               error: warnings found and -Werror specified\n";
    assert_eq!(cause_in(log)["location"]["file"], "A.java");
}

#[test]
fn a_location_is_in_the_folder_that_the_log_shows_for_its_stream() {
    let file = |output: &str| {
        let finding = cause_in(&format!("Building 2 packages\n{output}"));
        finding["location"]["file"].clone()
    };
    let pnpm = format!("packages/api build: {TYPE_ERROR}\n");
    assert_eq!(file(&pnpm), "packages/api/src/cart.ts");

    let script = |package: &str| format!("@shop/api:build: > {package}@1.0.0 build /src/api\n");
    let error = format!("@shop/api:build: {TYPE_ERROR}\n");
    assert_eq!(
        file(&(script("@shop/api") + &error)),
        "/src/api/src/cart.ts"
    );
    assert_eq!(file(&(script("ledger") + &error)), "src/cart.ts");
    assert_eq!(file(&error), "src/cart.ts");
}

#[test]
fn a_ci_s_root_gives_the_path_with_no_checkout() {
    let error = "/home/runner/work/shop/shop/build/../src/net.c:5:3: error: no such type\n";
    let location = &cause_in(&github("build", 1, 'a', &[("make", error)]))["location"];
    assert_eq!(location["path"], "src/net.c");
    assert_eq!(
        location["file"],
        "/home/runner/work/shop/shop/build/../src/net.c"
    );
}
