//! `whyred grep` takes its flags and patterns as grep does.

use serde_json::json;

use crate::logs::{LINK_ERROR, chatter, github, stamped};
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
    assert_eq!(sandbox.run(&["grep", "2027", "a.log"]).status, 1);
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

#[test]
fn a_stamp_can_be_searched_and_is_then_printed() {
    for stamp in [
        "2026-03-01T10:00:0N.1234567Z ",
        "2026-03-01T10:00:0N.123456Z 01O ",
        "[2026-03-01T10:00:0N.123Z] ",
        "10:00:0N  ",
    ] {
        let line = |second: u32| stamp.replace('N', &second.to_string()) + "\x1b[1mbuilt\x1b[0m\n";
        let sandbox = Sandbox::new();
        sandbox.write("a.log", (1..=9).map(line).collect::<String>());
        let grep = |args: &[&str]| sandbox.run(&[&["grep"], args, &["a.log"]].concat()).out;
        let seventh = format!("7:{}built\n", stamp.replace('N', "7"));
        assert_eq!(grep(&["10:00:07"]), seventh);
        assert_eq!(grep(&[":07.*built$"]), seventh);
        assert_eq!(grep(&["-o", r"\d\d:00:07"]), "7:10:00:07\n");
        assert_eq!(grep(&["-vc", "10:00:07"]), "8\n");
        assert_eq!(grep(&["-m1", "built"]), "1:built\n");
    }
}

#[test]
fn a_search_for_text_does_not_stray_into_stamps() {
    let sandbox = Sandbox::new();
    let log = "build\tmake\t2026-03-01T10:00:01.1404567Z   indented\n\
               build\tmake\t2026-03-01T10:00:02.0000000Z \n\
               build\tmake\t2026-03-01T10:00:03.0000000Z ##[error]build got 404\n";
    sandbox.write("a.log", log);
    let grep = |pattern| sandbox.run(&["grep", pattern, "a.log"]).out;
    for pattern in ["404", r"^\S", "build"] {
        assert_eq!(grep(pattern), "3:build got 404\n", "{pattern}");
    }
    assert_eq!(grep("."), "1:  indented\n3:build got 404\n");
    assert_eq!(
        grep(r"##\[error"),
        "3:2026-03-01T10:00:03.0000000Z ##[error]build got 404\n"
    );
}

#[test]
fn the_explorer_finds_a_stamp_and_shows_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", stamped(1, &chatter(200)));
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal.shows("note number").lacks("2026-03-01T");
    terminal
        .keys("/10:01:07\r")
        .shows("2026-03-01T10:01:07.0000000Z note number 68");
}
