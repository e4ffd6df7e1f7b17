//! Wrapped, padded and repainted lines, as `grep`, `diff`, pipes and the explorer see them.

use serde_json::json;

use crate::json::{cause, cause_in, job_in};
use crate::logs::consoles::{GCC, answer, by_words, saved_by_powershell};
use crate::logs::padding::{assert_finds_the_error, padded};
use crate::logs::redraws::{ERROR, STOP, TYPE_ERROR, assert_fails_in_net_c, frame};
use crate::logs::{COMPILE_ERROR, chatter};
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn line_numbers_stay_the_file_s_own() {
    let log = saved_by_powershell(GCC, 37, by_words);
    let rows: Vec<&str> = log.lines().collect();
    let finding = cause_in(&log);
    let row_at = |field: &str| rows[finding[field].as_u64().unwrap() as usize - 1];
    assert_eq!(row_at("line"), "/home/dev/projects/shop/src/checkout/");
    assert_eq!(row_at("last_line"), "      |            ^~~~~~");

    let sandbox = Sandbox::new();
    let printed = sandbox
        .write("build.log", &log)
        .run(&["grep", "Error 1", "build.log"]);
    assert_has(&printed.out, &[&format!("{}:", rows.len())]);
}

#[test]
fn a_record_far_down_a_piped_log_is_taken_off() {
    let log = "staged a file\n".repeat(200_000) + &saved_by_powershell(GCC, 37, by_words);
    let sandbox = Sandbox::new();
    sandbox.write("build.log", log);
    let report = sandbox
        .shell("cat build.log | $W report --format json")
        .json();
    assert_eq!(answer(cause(&report)), answer(&cause_in(GCC)));
}

#[test]
fn the_console_is_learned_from_the_whole_record_however_the_log_arrives() {
    // The last but one line happens to be as wide as the console.
    let stderr = "t.ts(3,7): error TS2322: Type '{ name: string; address: { zip: string; }; }' is not assignable to type 'U'.\n\
                  t.ts(5,3): error TS2769: No overload matches this call.\n    \
                  Argument of type 'boolean' is not assignable to parameter of type 'string'.\n  \
                  Overload 2 of 2 gave the same error.\n";
    let saved = saved_by_powershell(stderr, 79, by_words);
    let sandbox = Sandbox::new();
    sandbox.write("build.log", &saved);
    let script =
        "(head -n 2 build.log; sleep 0.5; tail -n +3 build.log) | $W report --format json -";
    let report = sandbox.shell(script).json();
    assert_eq!(answer(cause(&report)), answer(&cause_in(stderr)));
}

#[test]
fn a_padded_log_reads_as_its_lines_at_any_width() {
    let text = format!("\n{COMPILE_ERROR}\n{}\n", "long ".repeat(70).trim());
    for width in [60, 80, 100, 120, 132, 157, 160, 240] {
        let log = padded(width, &text);
        assert_finds_the_error(&log);
        let sandbox = Sandbox::new();
        sandbox.write("padded.log", log).write("plain.log", &text);
        let lines = |name| sandbox.run(&["grep", "^", name]).out;
        assert_eq!(lines("padded.log"), lines("plain.log"), "{width}");
    }
}

#[test]
fn a_long_padded_log_is_read_to_its_end() {
    let finding = cause_in(&padded(120, &(chatter(3000) + COMPILE_ERROR)));
    assert_eq!(finding["location"]["file"], "ring.c");
    assert_eq!(finding["line"], 3003);
}

#[test]
fn colours_take_no_room_and_wide_characters_take_two_columns() {
    let first = format!("\x1b[32m编译\x1b[0m{}", " ".repeat(96));
    assert_finds_the_error(&(first + &padded(100, COMPILE_ERROR)));
}

#[test]
fn a_table_is_left_as_it_is() {
    let rows = [
        format!("{:80}no-unused-vars", "  3:1  error  'a' is not used"),
        format!("{:120}[ 50%]", "tests/test_cart.py .."),
        format!("{:20}{:60}{:30}{:50}up", "db", "postgres", "today", "5432"),
    ];
    for row in rows {
        let sandbox = Sandbox::new();
        sandbox.write("a.log", format!("start\n{row}\n"));
        let printed = sandbox.run(&["grep", "  ", "a.log"]).out;
        assert_eq!(printed, format!("2:{row}\n"));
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

#[test]
fn a_frame_that_was_painted_over_is_a_fold_and_no_finding() {
    let frame = format!("checking\n{TYPE_ERROR}\n1 of 2 done\n");
    let repaint = "\x1b[3A\x1b[J";
    let log = format!("{frame}{repaint}{frame}{repaint}checked\n2 of 2 done\n");
    assert_eq!(job_in(&log)["findings"], serde_json::json!([]));

    let sandbox = Sandbox::new();
    let mut terminal = sandbox
        .write("a.log", log)
        .terminal("exec $W a.log", 100, 24);
    terminal
        .shows("2 of 2 done")
        .shows("redrawn")
        .lacks("TS2322");
    let ran = sandbox.run(&["grep", "TS2322", "a.log"]);
    assert!(ran.out.starts_with("2:"));
}
