//! The jobs and steps of pasted pages, mails and comments.

use super::read;
use crate::json::jobs;
use crate::logs::COMPILE_ERROR;
use crate::logs::providers::{PROBE, assert_failed_in};
use crate::support::Sandbox;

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
        jobs(&read(&page), 0),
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
    assert_eq!(read(&mail)["unattributed"][0]["line"], 1);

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
    let report = read(&comment);
    assert_eq!(jobs(&report, 0), ["Linux failed", "Mac passed"]);
    assert_eq!(
        report["runs"][0]["jobs"][0]["note"],
        "12 tests passed, 1 test skipped"
    );
}

#[test]
fn an_autotester_thread_is_runs_of_jobs() {
    let round = |commit: &str, consoles: &[(&str, &str)]| {
        let mut text = "Status Flag 'Pull Request AutoTester' - Jenkins Testing: done\n".to_owned();
        for (job, console) in consoles {
            let status = if console.is_empty() {
                "PASSED"
            } else {
                "FAILED"
            };
            text += &format!("Test Name: {job}\n  • Status: {status}\nAPP_SOURCE_SHA {commit}\n");
        }
        for (job, console) in consoles.iter().filter(|(_, console)| !console.is_empty()) {
            text += &format!(
                "Console Output (last 100 lines) : {job} # 7 (click to expand)\n\
                 {console}Finished: FAILURE\n"
            );
        }
        text
    };
    let cut =
        "[ 92%] Built target a\n[ 93%] Built target b\nmake: *** [Makefile:4: ring.o] Error 1\n";
    let table: String = (1..9)
        .map(|row| format!("  {row}00 ms: file{row}.c\n"))
        .collect();
    let thread = format!("Slowest files:\n{table}")
        + &round("aaaaaaa", &[("gcc", COMPILE_ERROR), ("clang", cut)])
        + &round("bbbbbbb", &[("gcc", ""), ("clang", "")]);
    let report = read(&thread);
    assert_eq!(jobs(&report, 0), ["gcc failed", "clang failed"]);
    assert_eq!(jobs(&report, 1), ["gcc passed", "clang passed"]);
    let clang = &report["runs"][0]["jobs"][1];
    assert_eq!(clang["cause_missing"], true);
    assert_eq!(clang["sibling_index"], 0);
    assert_eq!(report["failures"][0]["history"], "fixed");

    let sandbox = Sandbox::new();
    sandbox
        .write("a.txt", thread)
        .terminal("exec $W a.txt", 100, 30)
        .shows("maybe 1 more")
        .keys("}")
        .shows("the cause is not in this log; guess: ‘lenght’")
        .keys("ag")
        .shows("▸ table · 8 lines");
}
