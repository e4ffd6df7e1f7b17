//! The jobs and steps of pasted pages, mails and comments.

use super::read;
use crate::json::jobs;
use crate::logs::COMPILE_ERROR;
use crate::support::Sandbox;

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
