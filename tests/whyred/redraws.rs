//! What moves the cursor up hides stale frames, and nothing else.

use serde_json::json;

use crate::json::{cause, cause_in, job_in};
use crate::logs::redraws::{ERROR, STOP, assert_fails_in_net_c, frame};
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, failed_trace, stamped};
use crate::support::{Sandbox, assert_has, assert_lacks};

/// Two ways to erase that many rows.
fn erasures(rows: usize) -> [String; 2] {
    [format!("\x1b[{rows}A\x1b[J"), "\x1b[1A\x1b[2K".repeat(rows)]
}

#[test]
fn a_movement_that_repaints_nothing_hides_no_error() {
    for movement in ["^[[A^[[A", "^[[F^[[F", "\x1b[A\x1b[A", "\x1b[2A", "^[[2A"] {
        for rest in ["", "\n", "$ exit\nlogout\n", "\ncleaning\nleaving\n"] {
            let log = format!("cc -c net.c\n{ERROR}{STOP}{movement}{rest}");
            assert_fails_in_net_c(&log);
        }
    }
}

#[test]
fn an_echoed_key_paints_over_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "one\ntwo\n^[[A^[[A\x1b[1m\x1b[Kthree\n^[[Afour\n");
    let printed = sandbox.run(&["grep", ".", "a.log"]).out;
    assert_eq!(printed, "1:one\n2:two\n3:three\n4:four\n");
}

#[test]
fn an_error_between_two_frames_is_found() {
    for rows in [1, 2, 5] {
        for erase in erasures(rows) {
            let first = frame(rows, 1);
            let later = format!("{first}{erase}{}", frame(rows, 2));
            let next = format!("{erase}{}", frame(rows, 3));
            for before in [first, later] {
                assert_fails_in_net_c(&format!("{before}{ERROR}{next}{STOP}"));
                assert_fails_in_net_c(&format!("{before}{ERROR}{STOP}{next}"));
                assert_fails_in_net_c(&failed_trace(&format!("{before}{ERROR}{next}")));
                let with_another = format!("{before}{ERROR}{next}error: build failed\n{STOP}");
                assert_fails_in_net_c(&stamped(1, &with_another));
                let unfinished = job_in(&format!("{before}{ERROR}{next}"));
                assert_eq!(unfinished["findings"][0]["location"]["file"], "net.c");
            }
        }
    }
}

#[test]
fn an_error_is_found_between_frames_that_differ_in_words() {
    for [first, second] in [
        ["[1/3] a\n", "[2/3] b\n"],
        ["[1/3] a\n[    ] 10%\n", "[2/3] b\n[==  ] 50%\n"],
        ["⠋ Resolving\n", "⠙ Linking\n"],
        ["cart 10%\n", "stock 50%\n"],
        ["Fetching (1 of 3)\n  a\n", "Linking (2 of 3)\n  b\n  c\n"],
    ] {
        for erase in erasures(first.lines().count()) {
            assert_fails_in_net_c(&format!("Building\n{first}{ERROR}{erase}{second}"));
        }
    }
    for erase in erasures(1) {
        assert_fails_in_net_c(&format!(
            "Resolving\n{ERROR}{erase}Compiling\n{erase}Linking\n"
        ));
    }
}

#[test]
fn an_erased_error_keeps_its_quoted_source() {
    let log = format!("{}{COMPILE_ERROR}\x1b[6A\x1b[J{}", frame(6, 1), frame(6, 2));
    let finding = cause_in(&log);
    assert_eq!(finding["message"], MESSAGE);
    assert_eq!(finding["last_line"], 11);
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
fn an_error_that_its_display_took_back_is_not_the_cause_of_a_later_failure() {
    let log = format!("$ watch\nchecking\n{ERROR}\x1b[2A\x1b[Jchecking\nall good\n");
    assert_eq!(job_in(&log)["findings"], json!([]));
    let job = job_in(&format!("{log}{COMPILE_ERROR}"));
    assert_eq!(job["findings"][0]["message"], MESSAGE);
    assert_lacks(&job.to_string(), &["net.c"]);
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
