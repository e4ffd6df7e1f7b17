//! What moves the cursor up hides stale frames, and nothing else.

use serde_json::json;

use crate::json::{cause, job_in};
use crate::logs::chatter;
use crate::logs::redraws::{ERROR, STOP, assert_fails_in_net_c, frame};
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn an_echoed_key_paints_over_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "one\ntwo\n^[[A^[[A\x1b[1m\x1b[Kthree\n^[[Afour\n");
    let printed = sandbox.run(&["grep", ".", "a.log"]).out;
    assert_eq!(printed, "1:one\n2:two\n3:three\n4:four\n");
}

#[test]
fn an_error_that_is_erased_with_its_frame_counts_if_the_build_then_fails() {
    let log = format!("{}{ERROR}\x1b[2A\x1b[JFinishing\n", frame(1, 1));
    assert_eq!(job_in(&log)["findings"], json!([]));
    assert_fails_in_net_c(&format!("{log}{STOP}"));

    let sandbox = Sandbox::new();
    sandbox.write("output", log);
    sandbox.run(&["run", "--", "sh", "-c", "cat output; exit 2"]);
    assert_eq!(cause(&sandbox.json(&[]))["location"]["file"], "net.c");
}

#[test]
fn grep_marks_a_line_that_was_painted_over() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "start\nTests 1\n\x1b[1A\x1b[KTests 2\n");
    let grep = |args: &[&str]| sandbox.run(&[&["grep"], args, &["a.log"]].concat());
    assert_eq!(grep(&["Tests"]).out, "2:Tests 1 [redrawn]\n3:Tests 2\n");
    assert_eq!(
        grep(&["-A1", "start"]).out,
        "1:start\n2-Tests 1 [redrawn]\n"
    );
    assert_eq!(grep(&["-o", "Tests ."]).out, "2:Tests 1\n3:Tests 2\n");
    assert_eq!(grep(&["-c", "Tests"]).out, "2\n");
    let stale = grep(&["--json", "Tests 1"]).json();
    assert_eq!(stale["text"], "Tests 1");
    assert_eq!(stale["redrawn"], true);
}

#[test]
fn grep_marks_every_stale_frame_of_a_long_log() {
    let frames = (0..4000).map(|done| frame(9, done));
    let log = chatter(9000) + &frames.collect::<Vec<_>>().join("\x1b[9A\x1b[J");
    let sandbox = Sandbox::new();
    sandbox.write("a.log", log);
    let printed = sandbox.run(&["grep", ".", "a.log"]).out;
    assert_eq!(printed.lines().count(), 9000 + 4000 * 9);
    assert_eq!(printed.matches("[redrawn]").count(), 3999 * 9);
}

#[test]
fn diff_leaves_out_what_was_painted_over() {
    let sandbox = Sandbox::new();
    sandbox
        .write("old.log", "start\ndone\n")
        .write("same.log", "start\nqueued\n\x1b[1A\x1b[Kdone\n")
        .write(
            "new.log",
            format!("start\nqueued\n{ERROR}\x1b[2A\x1b[Jover\n{STOP}"),
        );
    let same = sandbox.run(&["diff", "old.log", "same.log"]);
    assert_eq!((same.status, same.out.as_str()), (0, ""));
    let printed = sandbox.run(&["diff", "old.log", "new.log"]).out;
    assert_has(&printed, &["3:net.c:5:3", "4:over"]);
    assert_lacks(&printed, &["queued"]);
}
