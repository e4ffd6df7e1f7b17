//! Lines that are padded to a terminal's width in place of their newlines.

use crate::json::cause_in;
use crate::logs::padding::{assert_finds_the_error, padded};
use crate::logs::{COMPILE_ERROR, chatter};
use crate::support::Sandbox;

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
