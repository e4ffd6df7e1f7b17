//! Each CI's log and layout to jobs, steps and verdicts.

use base64::Engine;
use serde_json::Value;

use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, gzip, stamped, zip};
use crate::support::{Sandbox, cause, jobs};

fn read(log: &str) -> Value {
    Sandbox::new().write("job.log", log).json(&["job.log"])
}

/// `NAME STATUS` for each step, with its own steps in brackets.
fn steps(parent: &Value) -> String {
    let step = |step: &Value| {
        let inner = Some(steps(step))
            .filter(|inner| !inner.is_empty())
            .map(|inner| format!(" [{inner}]"));
        format!(
            "{} {}{}",
            step["name"].as_str().unwrap(),
            step["status"].as_str().unwrap(),
            inner.unwrap_or_default()
        )
    };
    parent["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(step)
        .collect::<Vec<_>>()
        .join(", ")
}

/// A harmless error in an earlier step must not be taken for the cause.
const PROBE: &str = "probe.c:1:1: error: no such header\n";

#[track_caller]
fn assert_failed_in(log: &str, wanted: &str) {
    let report = read(log);
    assert_eq!(steps(&report["runs"][0]["jobs"][0]), wanted);
    assert_eq!(cause(&report)["message"], MESSAGE);
}

#[test]
fn github() {
    let log = github_log().replace("starting ./configure", PROBE.trim_end());
    assert_failed_in(
        &log,
        "Set up job passed, Run ./configure passed, Run make failed, Complete job passed",
    );
    let report = read(&log);
    let (run, job) = (&report["runs"][0], &report["runs"][0]["jobs"][0]);
    assert_eq!(
        (
            &run["commit"],
            &job["axes"][1]["value"],
            &job["steps"][1]["seconds"]
        ),
        (&"a".repeat(40).into(), &"c11".into(), &5.0.into())
    );
}

fn github_log() -> String {
    crate::logs::github(
        "build (linux, c11)",
        1,
        'a',
        &[("./configure", ""), ("make", COMPILE_ERROR)],
    )
}

#[test]
fn a_github_verdict_needs_more_than_an_annotation() {
    let status = |middle: &str, end: &str| {
        let log = format!(
            "Current runner version: '2'\n##[group]Run acme/setup@v1\n##[endgroup]\n{middle}\n##[group]Run make all\n##[endgroup]\n{end}"
        );
        read(&stamped(1, &log))["runs"][0]["status"].clone()
    };
    let end = "Cleaning up orphan processes";
    assert_eq!(
        status("##[error]a notice on stderr\nmore\nand more\ndone", end),
        "passed"
    );
    assert_eq!(status("##[error]no such version", end), "failed");
    assert_eq!(
        status("fine", "##[error]The operation was canceled."),
        "cancelled"
    );
    assert_eq!(status("fine", "cut off here"), "unknown");
}

#[test]
fn gh_run_view() {
    let rows = |job: &str, step: &str, text: &str| {
        stamped(1, text)
            .lines()
            .map(|line| format!("{job}\t{step}\t{line}\n"))
            .collect::<String>()
    };
    let failing = format!(
        "{}##[error]Process completed with exit code 2.",
        COMPILE_ERROR.replace("error:", "^[[31merror:^[[0m")
    );
    let log = rows("lint", "Check", "fine")
        + &rows("lint", "Complete job", "Cleaning up orphan processes")
        + &rows("build", "Compile", &failing);
    let report = read(&log);
    assert_eq!(jobs(&report, 0), ["lint passed", "build failed"]);
    assert_eq!(
        (
            steps(&report["runs"][0]["jobs"][1]).as_str(),
            &cause(&report)["line"]
        ),
        ("Compile failed", &5.into())
    );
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
        let mut found = jobs(&report, 0);
        let at = found
            .iter()
            .position(|job| job.starts_with("build"))
            .unwrap();
        found.sort();
        assert_eq!(found, ["build (linux, c11) failed", "deploy skipped"]);
        assert_eq!(
            steps(&report["runs"][0]["jobs"][at]),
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
    assert_eq!(
        jobs(
            &Sandbox::new()
                .write("logs.zip", zip(&members))
                .json(&["logs.zip"]),
            0
        ),
        ["Linux failed"]
    );
}

#[test]
fn gitlab_with_and_without_timestamps() {
    let log = format!(
        "Running with gitlab-runner 18.7.0\nsection_start:100:step_script\r\x1b[0KExecuting\n\x1b[32;1m$ ./configure\x1b[0;m\n{PROBE}\
         \x1b[32;1m$ make\x1b[0;m\n{COMPILE_ERROR}section_end:160:step_script\r\x1b[0Ksection_start:160:after_script\r\x1b[0KAfter\n\
         section_end:161:after_script\r\x1b[0K\x1b[31;1mERROR: Job failed: exit code 2\n"
    );
    let timed: String = log
        .split_inclusive('\n')
        .map(|line| format!("2026-03-01T10:00:00.123456Z 01O {line}"))
        .collect();
    for log in [&log, &timed] {
        assert_failed_in(
            log,
            "step_script failed [./configure passed, make failed], after_script passed",
        );
    }
    assert_eq!(
        read(&log)["runs"][0]["jobs"][0]["steps"][0]["seconds"],
        60.0
    );
}

#[test]
fn travis() {
    let step = |command: &str, text: &str, code| {
        format!(
            "travis_time:start:1\r\x1b[0K$ {command}\n{text}travis_time:end:1:start=1000000000,finish=3000000000,duration=2\r\x1b[0K\nThe command \"{command}\" exited with {code}.\n"
        )
    };
    assert_failed_in(
        &(step("./configure", PROBE, 0)
            + &step("make", COMPILE_ERROR, 2)
            + "Done. Your build exited with 1.\n"),
        "./configure passed, make failed",
    );
}

#[test]
fn buildkite_and_buildbot() {
    let log = format!(
        "~~~ Preparing working directory\n{PROBE}--- Compile\n--- a/ring.c\n{COMPILE_ERROR}🚨 Error: The command exited with status 2\n"
    );
    let log: String = log
        .lines()
        .map(|line| format!("\x1b_bk;t=1772359200000\x07{line}\r\n"))
        .collect();
    assert_failed_in(&log, "Preparing working directory passed, Compile failed");
    let log = format!(
        "@@@BUILD_STEP probe@@@\n{PROBE}@@@BUILD_STEP compile@@@\n{COMPILE_ERROR}@@@STEP_FAILURE@@@\n"
    );
    assert_failed_in(&log, "probe passed, compile failed");
}

#[test]
fn jenkins_stages() {
    let stage = |name: &str, text: &str| {
        format!(
            "[Pipeline] stage\n\x1b[8mha:AAAA\x1b[0m[Pipeline] {{ ({name})\n{text}[Pipeline] }}\n[Pipeline] // stage\n"
        )
    };
    let skipped = "Stage \"Test\" skipped due to earlier failure(s)\n";
    let log = stage("Probe", PROBE)
        + &stage("Build", COMPILE_ERROR)
        + &stage("Test", skipped)
        + "ERROR: script returned exit code 2\nFinished: FAILURE\n";
    assert_failed_in(&log, "Probe passed, Build failed, Test skipped");
    let checkouts = "Loading library tools@main\nChecking out Revision aaaaaaa (main)\nChecking out Revision bbbbbbb (main)\n";
    assert_eq!(
        read(&(checkouts.to_owned() + &log))["runs"][0]["commit"],
        "bbbbbbb"
    );
}

/// A `[Pipeline]` line with the hidden note that gives its place in the flow.
fn node(enclosing: &str, id: &str, text: &str) -> String {
    let string = |text: &str| [&[0x74, 0, text.len() as u8], text.as_bytes()].concat();
    let object = gzip(
        &[
            b"\xac\xedNewNodeConsoleNote\x78\x70".to_vec(),
            string(enclosing),
            string(id),
            vec![0x70],
        ]
        .concat(),
    );
    let note =
        base64::engine::general_purpose::STANDARD.encode([&[0xff; 40][..], &object].concat());
    format!("\x1b[8mha:{note}\x1b[0m[Pipeline] {text}\n")
}

#[test]
fn jenkins_branches_get_their_lines_only_where_the_index_tells() {
    let (linux, mac) = ("Matrix - OS = 'linux'", "Matrix - OS = 'mac'");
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
    let (mut log, mut index) = (head, String::new());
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
    let own = &report["runs"][0]["jobs"][1]["findings"][0];
    assert_eq!(
        (
            &own["message"],
            &own["last_line"],
            report["failures"].as_array().unwrap().len()
        ),
        (&MESSAGE.into(), &11.into(), 1)
    );

    let cell = &read(&log)["runs"][0]["jobs"][1];
    assert!(
        cell["findings"].as_array().unwrap().is_empty()
            && cell["note"].as_str().unwrap().contains("does not tell")
    );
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
    assert_eq!(
        sandbox
            .write("notes.log", "a log of its own\n")
            .json(&["."])["runs"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    let report = sandbox.json(&["app"]);
    assert_eq!(
        [jobs(&report, 0), jobs(&report, 1)],
        [
            ["app failed", "os=a/b failed"],
            ["app passed", "os=a/b passed"]
        ]
    );
    assert_eq!(report["failures"].as_array().unwrap().len(), 1);
}

#[test]
fn a_jenkins_check_page_in_markdown() {
    let page = format!(
        "### `Build / Matrix - OS = 'linux' / Compile / Shell Script`\nError in `sh` step, with arguments `make`.\n<details>\n<summary>Build log</summary>\n\n```\n{COMPILE_ERROR}```\n</details>\n\n  \
         * Build *(1 min 2 sec)*\n    * Matrix - OS = 'linux' *(40 sec)*\n      * Compile *(38 sec)*\n        **Error**: *script returned exit code 2*\n    * Matrix - OS = 'mac' *(9 sec)*\n"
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
        "Pipelines / app failed Mar 1, 2026 in 1m 5s\nCheck failure on line 9 in Build log\nBash exited with code '2'.\nCheck failure on line 1 in ring.c\n{COMPILE_ERROR}View more details on Pipelines\n"
    );
    assert_failed_in(&page, "Build log failed, ring.c failed");
    let mail = format!(
        "{PROBE}The Buildbot has detected a new failure on builder `linux` while building app.\n```\nStep 3 (compile) failure: make\n{COMPILE_ERROR}```\n"
    );
    assert_failed_in(&mail, "compile failed");
    assert_eq!(read(&mail)["unattributed"][0]["line"], 1);

    let comment = format!(
        "# :penguin: Linux Test Results\n* 12 tests passed\n* 1 test skipped\n<details>\n<summary>ring.o</summary>\n```\n{COMPILE_ERROR}```\n</details>\n\
         # Mac Test Results\n* 13 tests passed\nThe build succeeded and all tests passed.\n"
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
            text += &format!(
                "Test Name: {job}\n  • Status: {}\nAPP_SOURCE_SHA {commit}\n",
                if console.is_empty() {
                    "PASSED"
                } else {
                    "FAILED"
                }
            );
        }
        for (job, console) in consoles.iter().filter(|(_, console)| !console.is_empty()) {
            text += &format!(
                "Console Output (last 100 lines) : {job} # 7 (click to expand)\n{console}Finished: FAILURE\n"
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
    assert_eq!(
        [jobs(&report, 0), jobs(&report, 1)],
        [
            ["gcc failed", "clang failed"],
            ["gcc passed", "clang passed"]
        ]
    );
    let clang = &report["runs"][0]["jobs"][1];
    assert_eq!(
        (
            &clang["cause_missing"],
            &clang["sibling_index"],
            &report["failures"][0]["history"]
        ),
        (&true.into(), &0.into(), &"fixed".into())
    );

    let sandbox = Sandbox::new();
    sandbox
        .write("a.txt", thread)
        .terminal("exec $W a.txt", 100, 30)
        .shows("maybe 1 more")
        .keys("}")
        .shows("the cause is not in this log; guess: ‘lenght’")
        .keys("g")
        .shows("▸ table · 8 lines");
}
