//! Following files, folders and pipes.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use crate::logs::{COMPILE_ERROR, LINK_ERROR, chatter, github};
use crate::support::{BINARY, Ran, Sandbox};

const BELL: u8 = 7;

/// Opens a file at its start, without emptying it.
fn open_to_write(sandbox: &Sandbox, name: &str) -> File {
    let path = sandbox.path(name);
    File::options().write(true).open(path).unwrap()
}

#[test]
fn a_followed_file_is_waited_for_and_keeps_its_first_error_in_sight() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal("exec $W --bell -f build.log", 80, 24);
    terminal.shows("waiting for build.log");
    sandbox.append("build.log", "[1/4] Building a.o\n");
    terminal
        .shows("Building a.o")
        .shows("● running")
        .shows("[1/4]  ");
    assert!(!terminal.bytes().contains(&BELL));

    sandbox.append(
        "build.log",
        format!("ring.c:12:9: error: no such member\n{}", chatter(100)),
    );
    terminal
        .shows("note number 100")
        .shows("first error: no such member")
        .until("the bell", |terminal| terminal.bytes().contains(&BELL));
    terminal.keys("k/late").shows("no matches").keys("\r");
    sandbox.append("build.log", "one\nlate\nthree\n");
    terminal
        .shows("paused, 3 new lines")
        .shows("/late: 1 match")
        .keys("F")
        .shows("following")
        .shows("three");

    sandbox.append("build.log", "make: *** [ring.o] Error 1\n");
    terminal.shows("✗ failed").shows(" 2 / 106 ");
}

#[test]
fn truncation_rewriting_and_rotation_each_start_a_run() {
    let sandbox = Sandbox::new();
    let mut terminal =
        sandbox
            .write("build.log", "the first version\n")
            .terminal("exec $W -f build.log", 100, 24);
    terminal.shows("the first version");
    sandbox.write("build.log", "second\n");
    terminal
        .shows("was truncated")
        .shows("run 2 of 2")
        .shows("1  second");
    let mut file = open_to_write(&sandbox, "build.log");
    file.write_all(b"third, in place\n").unwrap();
    drop(file);
    terminal.shows("was rewritten").shows("run 3 of 3");
    sandbox.shell("mv build.log old; echo last words >> old; echo fourth > build.log");
    terminal
        .shows("was replaced")
        .shows("1  fourth")
        .keys("[")
        .shows("last words")
        .keys("[[")
        .shows("the first version");
}

#[test]
fn changes_that_send_no_event_are_polled_for() {
    let sandbox = Sandbox::new();
    // The link's folder is watched, and hears nothing of its target.
    sandbox
        .write("elsewhere/real.log", "one\n")
        .shell("ln -s elsewhere/real.log build.log");
    let mut terminal = sandbox.terminal("exec $W -f build.log", 80, 24);
    terminal.shows("1  one");
    sandbox.append("elsewhere/real.log", "two\n");
    terminal.shows("2  two");
}

#[test]
fn new_files_in_a_followed_folder_become_jobs() {
    let sandbox = Sandbox::new();
    let mut terminal =
        sandbox
            .write("logs/linux.log", "working\n")
            .terminal("exec $W -f logs", 100, 24);
    terminal.shows("working");
    sandbox.write("logs/sub/mac.log", LINK_ERROR);
    terminal
        .shows("1 failed  1 running")
        .shows("✗ sub/mac")
        .shows("undefined reference");
    sandbox.append(
        "logs/linux.log",
        format!("a.c:1:1: error: no such member\n{}", chatter(40)),
    );
    terminal
        .shows("1 job · compile · a.c:1")
        .shows("1 failed  1 running");
}

#[test]
fn a_pipe_takes_keys_and_half_lines_come_out_right() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal("mkfifo pipe; cat pipe | $W; echo status $?", 80, 24);
    terminal.shows("q quit");
    let mut pipe = open_to_write(&sandbox, "pipe");
    let mut write = |bytes: &[u8]| pipe.write_all(bytes).unwrap();
    for (bytes, shown) in [
        (&b"fetch 10%"[..], "1  fetch 10%"),
        (b"\rfetch 99%\ncaf\xc3", "1  fetch 99%"),
        (b"\xa9 \x1b[3", "2  café"),
        (b"2mgreen\x1b[0m\n", "2  café green"),
    ] {
        write(bytes);
        terminal.shows(shown);
    }
    write((COMPILE_ERROR.to_owned() + &chatter(50)).as_bytes());
    terminal.shows("first error").keys("g").shows(" 1 / 58 ");
    drop(pipe);
    // The user is elsewhere, so the view stays.
    terminal
        .shows("✗ failed")
        .shows(" 1 / 58 ")
        .keys("q")
        .shows("status 0");
}

#[test]
fn a_followed_log_ends_with_the_report_of_the_finished_file() {
    let sandbox = Sandbox::new();
    let log = github(
        "build",
        1,
        'a',
        &[("./configure", ""), ("make", COMPILE_ERROR)],
    );
    let mut command = sandbox.program(BINARY, &["report", "-f", "--format", "json", "build.log"]);
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    for piece in log.as_bytes().chunks(37) {
        sandbox.append("build.log", piece);
    }
    let mut followed = Ran::from(child.wait_with_output().unwrap()).json();
    let finished = sandbox.json(&["build.log"]);
    followed["runs"][0]["name"] = finished["runs"][0]["name"].clone();
    assert_eq!(followed, finished);
}
