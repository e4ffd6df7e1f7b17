//! `whyred grep` takes its flags and patterns as grep does.

use serde_json::json;

use crate::logs::{LINK_ERROR, github};
use crate::support::Sandbox;

#[test]
fn flags_and_patterns_combine_as_in_grep() {
    let sandbox = Sandbox::new();
    sandbox
        .write("linux.log", "alpha\nBeta\ngamma\ndelta\nGamma\n")
        .write("mac.log", "omega\n");
    for (arguments, printed) in [
        (&["-lh", "omega", "mac.log"][..], "mac.log\n"),
        (&["-lc", "alpha"], "linux.log\n"),
        (&["-C0", "alpha|gamma"], "1:alpha\n--\n3:gamma\n"),
        (&["-i", "-i", "beta"], "2:Beta\n"),
        (&["-A2", "-A1", "alpha"], "1:alpha\n2-Beta\n"),
        (&["-e", "(?i)gamma", "-e", "beta"], "3:gamma\n5:Gamma\n"),
        (&["-F", "alpha\ndelta"], "1:alpha\n4:delta\n"),
    ] {
        let ran = sandbox.run(&[&["grep"], arguments, &["linux.log"]].concat());
        assert_eq!(ran.out, printed, "{arguments:?} {}", ran.err);
    }
}

#[test]
fn grep_has_grep_s_flags_and_statuses() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.log",
        "one\n\
         2026-03-01T10:00:00.0000000Z ##[error]\x1b[31mdisk\x1b[0m full\n\
         three\n\
         four\n\
         five\n\
         Disk (a) disks\n",
    );
    let cases: [(&[&str], &str); 10] = [
        (&["^disk full$"], "2:disk full\n"),
        (&["-i", "-c", "disk"], "2\n"),
        (&["-F", "(a)"], "6:Disk (a) disks\n"),
        (&["-w", "disk"], "2:disk full\n"),
        (&["-x", "-e", "one", "-e", "f.*r"], "1:one\n4:four\n"),
        (&["-vn", "-m", "2", "i"], "1:one\n3:three\n"),
        (&["-o", "d.sk."], "2:disk \n6:disks\n"),
        (
            &["-C", "1", "one|Disk"],
            "1:one\n2-disk full\n--\n5-five\n6:Disk (a) disks\n",
        ),
        (&["-q", "one"], ""),
        (
            &["--color", "always", "hre"],
            "\x1b[32m3\x1b[0m:t\x1b[1;31mhre\x1b[0me\n",
        ),
    ];
    for (args, wanted) in cases {
        let ran = sandbox.run(&[&["grep"], args, &["a.log"]].concat());
        assert_eq!(ran.status, 0, "{args:?}");
        assert_eq!(ran.out, wanted, "{args:?}");
    }
    assert_eq!(sandbox.run(&["grep", "2026", "a.log"]).status, 1);
    assert_eq!(sandbox.run(&["grep", "(", "a.log"]).status, 2);
}

#[test]
fn grep_names_the_run_and_the_job() {
    let sandbox = Sandbox::new();
    for (day, job, output) in [
        (1, "a", ""),
        (1, "b", ""),
        (2, "a", ""),
        (2, "b", LINK_ERROR),
    ] {
        let log = github(job, day, 'a', &[("make", output)]);
        sandbox.write(&format!("r{day}/0_{job}.txt"), log);
    }
    assert_eq!(
        sandbox.run(&["grep", "collect2", "r2", "r1"]).out,
        "r2:b:12:collect2: error: ld returned 1 exit status\n"
    );
    assert_eq!(
        sandbox.run(&["grep", "-c", "collect2", "r2"]).out,
        "a:0\nb:1\n"
    );
    let hit = sandbox
        .run(&["grep", "--json", "collect2", "r2", "r1"])
        .json();
    let text = "collect2: error: ld returned 1 exit status";
    assert_eq!(
        hit,
        json!({"run": 1, "job_index": 1, "job": "b", "source": "r2/0_b.txt", "line": 12, "text": text})
    );
}
