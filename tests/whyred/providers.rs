//! Each CI's log and layout to jobs, steps and verdicts.

mod jenkins;
mod pages;

use serde_json::Value;

use crate::json::{cause, jobs};
use crate::logs::providers::{PROBE, assert_failed_in, github_log, steps};
use crate::logs::{COMPILE_ERROR, MESSAGE, stamped, zip};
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
