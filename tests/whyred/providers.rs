//! Each CI's archives and build folders, and a pasted thread in the explorer.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::json::{cause, jobs, list, string};
use crate::logs::providers::{PROBE, assert_failed_in, github_log, steps};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, gzip, stamped, zip};
use crate::support::Sandbox;

fn read(log: &str) -> Value {
    Sandbox::new().write("job.log", log).json(&["job.log"])
}

#[test]
fn a_github_archive_reads_the_same_in_each_layout() {
    let whole = github_log();
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let parts = [
        ("1_Set up job", 0..4),
        ("2_Configure", 4..9),
        ("4_Compile", 9..21),
        ("10_Complete job", 21..22),
    ];
    let parts = parts.map(|(name, range)| {
        (
            format!("build (linux, c11)/{name}.txt"),
            lines[range].concat(),
        )
    });
    let parts: Vec<_> = parts
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_bytes()))
        .collect();
    let skipped = stamped(1, "Evaluating deploy.if\nResult: false");
    let rest = [
        ("0_build (linux, c11).txt", whole.as_bytes()),
        ("deploy/system.txt", skipped.as_bytes()),
    ];

    let sandbox = Sandbox::new();
    for members in [
        [&parts[..], &rest[..]].concat(),
        [&parts[..], &rest[1..]].concat(),
    ] {
        let report = sandbox.write("logs.zip", zip(&members)).json(&["logs.zip"]);
        let mut listed = jobs(&report, 0);
        let index_of_build = listed
            .iter()
            .position(|job| job.starts_with("build"))
            .unwrap();
        listed.sort();
        assert_eq!(listed, ["build (linux, c11) failed", "deploy skipped"]);
        assert_eq!(
            steps(&report["runs"][0]["jobs"][index_of_build]),
            "Set up job passed, Configure passed, Compile failed, Complete job passed"
        );
        assert_eq!(cause(&report)["message"], MESSAGE);
    }
}

#[test]
fn azure() {
    let step = |name: &str, text: &str| {
        format!("##[section]Starting: {name}\n{text}##[section]Finishing: {name}\n")
    };
    let inner = step("Initialize job", PROBE)
        + &step(
            "Compile",
            &format!("{COMPILE_ERROR}##[error]Bash exited with code '2'.\n"),
        );
    let log = stamped(1, &step("Linux", &inner));
    assert_failed_in(&log, "Initialize job passed, Compile failed");

    let twin = stamped(1, "##[section]Starting: Prepare job Linux");
    let members = [
        ("1_Linux.txt", log.as_bytes()),
        ("1_Linux (1).txt", twin.as_bytes()),
        ("Linux/1_Initialize job.txt", log.as_bytes()),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("logs.zip", zip(&members));
    assert_eq!(jobs(&sandbox.json(&["logs.zip"]), 0), ["Linux failed"]);
}

/// A `[Pipeline]` line with the hidden note that gives its place in the flow.
fn node(enclosing: &str, id: &str, text: &str) -> String {
    // The note holds a serialised Java object, in which 0x74 starts a string and 0x70 is null.
    let java_string = |text: &str| [&[0x74, 0, text.len() as u8], text.as_bytes()].concat();
    let mut object = b"\xac\xedNewNodeConsoleNote\x78\x70".to_vec();
    object.extend(java_string(enclosing));
    object.extend(java_string(id));
    object.push(0x70);
    let object = gzip(&object);
    let note = BASE64_STANDARD.encode([&[0xff; 40][..], &object].concat());
    format!("\x1b[8mha:{note}\x1b[0m[Pipeline] {text}\n")
}

#[test]
fn jenkins_branches_get_their_lines_only_where_the_index_tells() {
    let linux = "Matrix - OS = 'linux'";
    let mac = "Matrix - OS = 'mac'";
    let head = [
        node("2", "3", "parallel"),
        node("3", "4", &format!("{{ (Branch: {linux})")),
        node("3", "5", &format!("{{ (Branch: {mac})")),
        node("4", "6", "sh"),
        node("5", "7", "sh"),
    ]
    .concat();
    let (first, rest) = COMPILE_ERROR.split_at(COMPILE_ERROR.find("   12 |").unwrap());
    let outputs = [
        (" 6", first),
        (" 7", "linking\n"),
        (" 6", rest),
        (
            "",
            &format!("Failed in branch {linux}\nFinished: FAILURE\n"),
        ),
    ];
    let mut log = head;
    let mut index = String::new();
    for (id, text) in outputs {
        index += &format!("{}{id}\n", log.len());
        log += text;
    }

    let sandbox = Sandbox::new();
    let report = sandbox
        .write("app/builds/7/log", &log)
        .write("app/builds/7/log-index", index)
        .json(&["app"]);
    assert_eq!(
        jobs(&report, 0),
        [
            "app failed".into(),
            format!("{linux} failed"),
            format!("{mac} unknown")
        ]
    );
    let finding = &report["runs"][0]["jobs"][1]["findings"][0];
    assert_eq!(finding["message"], MESSAGE);
    assert_eq!(finding["last_line"], 11);
    assert_eq!(list(&report["failures"]).len(), 1);

    let cell = &read(&log)["runs"][0]["jobs"][1];
    assert!(list(&cell["findings"]).is_empty());
    assert!(string(&cell["note"]).contains("does not tell"));
}

#[test]
fn jenkins_matrix_build_folders() {
    let sandbox = Sandbox::new();
    for (build, text, result) in [(9, LINK_ERROR, "FAILURE"), (10, "", "SUCCESS")] {
        sandbox.write(
            &format!("app/builds/{build}/log"),
            format!(
                "Started by timer\napp » a/b completed with result {result}\nFinished: {result}\n"
            ),
        );
        sandbox.write(
            &format!("app/configurations/axis-os/a%2Fb/builds/{build}/log"),
            format!("Started by upstream\n{text}Finished: {result}\n"),
        );
    }
    sandbox.write("notes.log", "a log of its own\n");
    assert_eq!(list(&sandbox.json(&["."])["runs"]).len(), 3);
    let report = sandbox.json(&["app"]);
    assert_eq!(jobs(&report, 0), ["app failed", "os=a/b failed"]);
    assert_eq!(jobs(&report, 1), ["app passed", "os=a/b passed"]);
    assert_eq!(list(&report["failures"]).len(), 1);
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
