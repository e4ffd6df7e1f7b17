//! The forms of the reports that people paste, and what they leave out.

use serde_json::Value;

use crate::testing::json::{cause, jobs, list, report_on};
use crate::testing::logs::providers::{PROBE, assert_failed_in};
use crate::testing::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE};

const FLAG: &str =
    "Status Flag 'Pull Request AutoTester' - Jenkins Testing: 1 or more Jobs FAILED\n";
const MAIL: &str = "The Buildbot has detected a new failure on builder arm 32 while building ring.\n\
                    Worker for this Build: pi\n\n";
const SIGNATURE: &str = "\nSincerely,\n -The Buildbot\n";

const TRACEBACK: &str = "Traceback (most recent call last):\n  \
                         File \"ring.py\", line 4, in pop\n    \
                         return items[0]\n\
                         IndexError: the ring is empty\n";

fn job(report: &Value, index: usize) -> &Value {
    &report["runs"][0]["jobs"][index]
}

#[track_caller]
fn assert_cause(page: &str, message: &str) {
    assert_eq!(cause(&report_on(page))["message"], message);
}

#[track_caller]
fn assert_cause_missing(page: &str) {
    let report = report_on(page);
    assert_eq!(job(&report, 0)["status"], "failed");
    assert_eq!(job(&report, 0)["cause_missing"], true);
    assert_eq!(cause(&report), &Value::Null);
}

fn html_job(name: &str, status: &str) -> String {
    format!(
        "<h3>Test Name: {name}</h3>\n<ul>\n<li>Status: {status}</li>\n</ul>\n\
         <table>\n<tr>\n<td>RING_SOURCE_SHA</td>\n<td>abc1234</td>\n</tr>\n</table>\n"
    )
}

fn html_console(heading: &str, console: &str) -> String {
    format!(
        "<details>\n\
         <summary>\n\
         {heading}\n\
         </summary>\n\
         <pre>\n\
         <code>\n\
         {console}</code>\n\
         </pre>\n\
         </details>\n"
    )
}

#[test]
fn an_autotester_comment_in_html_gives_each_job_its_own_console() {
    let page = [
        FLAG,
        &html_job("gcc", "FAILED"),
        &html_job("clang", "ERROR"),
        &html_job("icc", "PASSED"),
        &html_console(
            "<b>Console Output (last 100 lines) : gcc # 4</b> (click to expand)",
            COMPILE_ERROR,
        ),
        &html_console(
            "<b>clang # 9 FAILED </b> (click to see last 100 lines of console output)",
            LINK_ERROR,
        ),
        "Someone replied:\nother.c:1:1: error: not from this build\n",
    ];
    let report = report_on(page.concat());
    assert_eq!(
        jobs(&report, 0),
        ["gcc failed", "clang failed", "icc passed"]
    );
    assert_eq!(report["runs"][0]["commit"], "abc1234");
    assert_eq!(job(&report, 0)["findings"][0]["message"], MESSAGE);
    assert_eq!(job(&report, 1)["findings"][0]["kind"], "link");
    assert_eq!(list(&report["failures"]).len(), 2);
}

#[test]
fn an_autotester_s_table_names_the_failed_tests_in_any_form() {
    let cells = "\
        <table>\n\
        <tr>\n\
        <td>wraps</td>\n\
        <td>SKIPPED</td>\n\
        </tr>\n\
        <tr>\n\
        <td>pops</td>\n\
        <td>FAILED</td>\n\
        </tr>\n\
        <tr>\n\
        <td>peeks</td>\n\
        <td>FAILED</td>\n\
        </tr>\n\
        </table>\n";
    let rows = "<tr><td>pops</td><td>FAILED</td></tr>\n<tr><td>peeks</td><td>ERROR</td></tr>\n";
    let rendered = "Test Name\tStatus\nwraps\tSKIPPED\npops\tFAILED\npeeks\tFAILED\n";
    let markdown = "| Test Name | Status |\n|---|---|\n| pops | FAILED |\n| peeks | FAILED |\n";
    for table in [cells, rows, rendered, markdown] {
        let report = report_on(format!(
            "{FLAG}<h2>Job: linux</h2>\n\
             <li>Result: <b>FAILED</b></li>\n\
             <li>Job: - Status: FAILURE</li>\n\
             Test Results\n\
             {table}Job: mac\n\
             \x20• Result: PASSED\n"
        ));
        assert_eq!(jobs(&report, 0), ["linux failed", "mac passed"]);
        let findings = &job(&report, 0)["findings"];
        assert_eq!(findings[0]["message"], "pops failed", "{table}");
        assert_eq!(findings[1]["message"], "peeks failed", "{table}");
    }
}

#[test]
fn an_autotester_job_with_no_console_has_no_cause() {
    assert_cause_missing(&[FLAG, &html_job("gcc", "FAILED")].concat());
}

#[test]
fn a_buildbot_mail_tells_of_a_timeout_outside_its_excerpt() {
    let killed = "90 seconds without output running [b'make'], attempting to kill";
    let message = "command timed out: 90 seconds without output running [b'make']";
    let summary = format!("BUILD FAILED: failed {killed}\n\n");
    let heading = format!("Step 2 (check) failure: {killed}\n");
    let excerpt = "...\nchecked the ring\n";
    assert_cause(&format!("{MAIL}{heading}{excerpt}"), message);
    assert_cause(&format!("{MAIL}{summary}{SIGNATURE}"), message);
    assert_cause(
        &format!("{MAIL}{summary}Step 2 (check) failure: check (failure)\n{excerpt}"),
        message,
    );
    assert_cause(
        &format!("{MAIL}Step 2 (check) failure: 'make' (failure) (timed out)\n{excerpt}"),
        "a step timed out: check",
    );
}

#[test]
fn a_buildbot_mail_with_no_step_is_its_own_account() {
    let notices = [
        MAIL,
        "A failed build has been detected on builder arm 32 while building ring.\n",
        "Hi! The buildbot **arm 32** (tier-2) has failed when building commit abc1234.\n",
    ];
    let accounts = [
        format!("BUILD FAILED: failed test (failure)\n\n{TRACEBACK}{SIGNATURE}"),
        format!("<details>\n\n```python\n{TRACEBACK}```\n</details>\n"),
    ];
    for notice in notices {
        for account in &accounts {
            let report = report_on(format!("{notice}{account}"));
            assert_eq!(jobs(&report, 0), ["arm 32 failed"]);
            assert_eq!(cause(&report)["message"], "IndexError: the ring is empty");
        }
    }
}

#[test]
fn an_excerpt_has_a_cause_only_in_the_form_of_an_error() {
    let mail = |excerpt: &str| {
        format!(
            "{MAIL}BUILD FAILED: build (failure)\n\n\
             Step 2 (build) failure: build (failure)\n\
             ...\n\
             {excerpt}{SIGNATURE}"
        )
    };
    assert_cause_missing(&mail("[3/9] Building ring.o\n"));
    assert_cause_missing(&mail("checking that a bad size fails\npacked the ring\n"));
    assert_cause_missing(&format!("{MAIL}BUILD FAILED: failed compile\n{SIGNATURE}"));
    assert_cause_missing(MAIL);
    assert_cause(&mail("Error: the ring is full\n"), "the ring is full");
}

#[test]
fn a_failure_that_is_already_failing_yields_to_one_that_is_not() {
    let heading = "# :penguin: Linux Test Results\n* 2 tests failed\n";
    let old = format!(
        "<details>\n\
         <summary>a.o (Likely Already Failing)</summary>\n\
         This test is flaky.\n\n\
         ```\n\
         {COMPILE_ERROR}```\n\
         </details>\n"
    );
    let new =
        "<details>\n<summary>b.test</summary>\n\n```\nthe ring came out square\n```\n</details>\n";
    assert_cause(&format!("{heading}{old}{new}"), "the ring came out square");
    assert_cause(&format!("{heading}{new}{old}"), "the ring came out square");
    assert_cause(&format!("{heading}{old}"), MESSAGE);

    let rendered = format!(
        "🐧 Linux Test Results\n\
         2 tests failed\n\
         a.o (Likely Already Failing)\n\
         This test is flaky.\n\
         FAILED: a.o\n\
         {COMPILE_ERROR}b.test\n\
         Exit Code: 1\n\
         {TRACEBACK}"
    );
    assert_eq!(jobs(&report_on(&rendered), 0), ["Linux failed"]);
    assert_cause(&rendered, "IndexError: the ring is empty");
}

#[test]
fn a_pre_merge_comment_may_have_no_details() {
    let heading = "# :window: Windows Test Results\n\n";
    assert_cause_missing(&format!(
        "{heading}The build failed before running any tests.\n"
    ));
    assert_cause_missing(&format!("{heading}* 900 tests failed\n"));
    assert_cause_missing(&format!(
        "{heading}* 9 tests passed\n\
         All executed tests passed, but another part of the build **failed**.\n"
    ));
}

#[test]
fn an_unstable_step_yields_to_one_that_stopped_the_build() {
    let unstable =
        "### `Lint / Scan`\nWarning in `scan` step.\n```\nError: too many notes\n```\n\n";
    let error = "\
        ### `Pack / Error signal`\n\
        Error in `error` step, with arguments `No version was given`.\n\
        ```\n\
        No version was given\n\
        ```\n\n";
    let tree = "  * Lint *(2 sec)*\n    **Unstable**: *too many notes*\n  * Pack *(3 sec)*\n";
    assert_cause(&format!("{unstable}{error}{tree}"), "No version was given");
    assert_cause(&format!("{unstable}{tree}"), "too many notes");
}

#[test]
fn a_jenkins_check_page_may_have_no_log() {
    let notice = "\
        Pack / Shell Script\n\
        Error in sh step, with arguments make.\n\
        script returned exit code 2\n";
    assert_cause_missing(&format!("{notice}\n{notice}Details\n  • Pack (3 sec)\n"));
    let tree = "Jenkins\n  • Lint (2 sec)\n  • Pack (3 sec)\n";
    assert_cause_missing(&format!(
        "{tree}    Error: script returned exit code 2 - logs\n"
    ));
    assert_cause(
        &format!("{tree}    Error: No version was given\n"),
        "No version was given",
    );
}

#[test]
fn a_check_page_has_a_cause_only_in_an_annotation_s_message() {
    let title = "Azure Pipelines / ring failed Mar 1, 2026 in 1m 5s\n";
    let annotation = |level: &str, message: &str| {
        format!(
            "Check {level} on line 7 in Build log\n\n\
             azure-pipelines / ring\n\n\
             Build log #L7\n\n\
             {message}\n\n"
        )
    };
    let warning = annotation("warning", "The cache could not be saved.");
    let exit = annotation(
        "failure",
        "Error: The process 'make' failed with exit code 2",
    );
    let message = annotation("failure", "No package has the name ring.");
    assert_cause_missing(title);
    assert_cause_missing(&format!("{title}{warning}"));
    assert_cause_missing(&format!("{title}{warning}{exit}"));
    assert_cause(
        &format!("{title}{warning}{exit}{message}"),
        "No package has the name ring.",
    );
}

#[test]
fn a_jenkins_check_page_in_markdown() {
    let page = format!(
        "### `Build / Matrix - OS = 'linux' / Compile / Shell Script`\n\
         Error in `sh` step, with arguments `make`.\n\
         <details>\n\
         <summary>Build log</summary>\n\n\
         ```\n\
         {COMPILE_ERROR}```\n\
         </details>\n\n\
         \x20 * Build *(1 min 2 sec)*\n\
         \x20   * Matrix - OS = 'linux' *(40 sec)*\n\
         \x20     * Compile *(38 sec)*\n\
         \x20       **Error**: *script returned exit code 2*\n\
         \x20   * Matrix - OS = 'mac' *(9 sec)*\n"
    );
    assert_eq!(
        jobs(&report_on(&page), 0),
        [
            "Matrix - OS = 'linux' failed",
            "Matrix - OS = 'mac' unknown"
        ]
    );
    assert_failed_in(&page, "Compile failed [Shell Script failed]");
}

#[test]
fn a_check_page_a_mail_and_a_bot_comment() {
    let page = format!(
        "Pipelines / app failed Mar 1, 2026 in 1m 5s\n\
         Check failure on line 9 in Build log\n\
         Bash exited with code '2'.\n\
         Check failure on line 1 in ring.c\n\
         {COMPILE_ERROR}View more details on Pipelines\n"
    );
    assert_failed_in(&page, "Build log failed, ring.c failed");
    let mail = format!(
        "{PROBE}The Buildbot has detected a new failure on builder `linux` while building app.\n\
         ```\n\
         Step 3 (compile) failure: make\n\
         {COMPILE_ERROR}```\n"
    );
    assert_failed_in(&mail, "compile failed");
    assert_eq!(report_on(&mail)["unattributed"][0]["line"], 1);

    let comment = format!(
        "# :penguin: Linux Test Results\n\
         * 12 tests passed\n\
         * 1 test skipped\n\
         <details>\n\
         <summary>ring.o</summary>\n\
         ```\n\
         {COMPILE_ERROR}```\n\
         </details>\n\
         # Mac Test Results\n\
         * 13 tests passed\n\
         The build succeeded and all tests passed.\n"
    );
    let report = report_on(&comment);
    assert_eq!(jobs(&report, 0), ["Linux failed", "Mac passed"]);
    assert_eq!(
        report["runs"][0]["jobs"][0]["note"],
        "12 tests passed, 1 test skipped"
    );
}
