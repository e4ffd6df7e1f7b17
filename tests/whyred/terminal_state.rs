//! What the explorer writes to its terminal, and the state in which it leaves it.

use std::io::Read;

use crate::logs::COMPILE_ERROR;
use crate::support::waiting::eventually;
use crate::support::{BINARY, Sandbox, Terminal};

#[test]
fn no_escape_of_a_log_or_a_name_reaches_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "\x1b]0;owned\x07.log",
        format!("\x1b]0;owned\x07\x1bPowned\x1b\\\u{9d}0;x\n{COMPILE_ERROR}"),
    );
    let bytes = sandbox
        .terminal("exec $W *.log", 80, 24)
        .shows("c cause")
        .keys("Ri")
        .shows("Notes")
        .bytes();
    let written = String::from_utf8(bytes).unwrap();
    assert!(!written.replace("\x1b[", "").contains(char::is_control));
}

fn is_restored(terminal: &Terminal) -> bool {
    let screen = terminal.screen();
    !screen.alternate_screen()
        && !screen.hide_cursor()
        && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
}

#[test]
fn the_terminal_is_restored_on_quit_error_and_sigterm() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", COMPILE_ERROR).shell("mkdir hollow");
    let start = |input: &str| {
        sandbox.terminal(
            &format!(
                "sh -c 'echo $$ > pid; exec $W {input}'; echo status $?; \
                 stty -a | grep -o ' icanon'"
            ),
            80,
            24,
        )
    };
    assert!(is_restored(
        start("a.log")
            .shows("c cause")
            .keys("q")
            .shows("status 0")
            .shows("icanon")
    ));
    assert!(is_restored(
        start("hollow")
            .shows("holds no log")
            .shows("status 2")
            .shows("icanon")
    ));
    let mut terminal = start("a.log");
    terminal.shows("c cause");
    sandbox.shell("kill $(cat pid)");
    assert!(is_restored(terminal.shows("status 143").shows("icanon")));
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_fg() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.write("a.log", COMPILE_ERROR).terminal(
        "set -m; $W a.log; echo suspended; read line; fg; echo status $?",
        80,
        24,
    );
    assert!(is_restored(
        terminal.shows("c cause").keys("\x1a").shows("suspended")
    ));
    terminal
        .keys("\n")
        .shows("c cause")
        .keys("q")
        .shows("status 0");
}

#[test]
fn it_ends_when_its_terminal_goes_away() {
    let sandbox = Sandbox::new();
    // It is not the controlling terminal, so no hang-up signal comes.
    sandbox.write("a.log", COMPILE_ERROR);
    let pair = portable_pty::native_pty_system()
        .openpty(portable_pty::PtySize::default())
        .unwrap();
    let side = || {
        std::fs::File::options()
            .read(true)
            .write(true)
            .open(pair.master.tty_name().unwrap())
            .unwrap()
    };
    let mut child = sandbox
        .program(BINARY, &["a.log"])
        .stdin(side())
        .stdout(side())
        .stderr(side())
        .spawn()
        .unwrap();
    let mut reader = pair.master.try_clone_reader().unwrap();
    reader.read_exact(&mut [0; 200]).unwrap();
    drop(reader);
    drop(pair);
    assert!(eventually(|| child.try_wait().unwrap().is_some()));
    assert!(matches!(child.wait().unwrap().code(), Some(2 | 129)));
}

#[test]
fn colours_are_those_that_the_terminal_has() {
    let written = |name: &str, value: &str| {
        let sandbox = Sandbox::new().with(name, value);
        sandbox.write(
            "a.log",
            format!("\x1b[38;2;250;10;10mred\x1b[0m\n{COMPILE_ERROR}"),
        );
        let mut terminal = sandbox.terminal("exec $W a.log", 80, 24);
        String::from_utf8(terminal.shows("c cause").bytes()).unwrap()
    };
    assert!(written("COLORTERM", "truecolor").contains("38;2;250;10;10"));
    assert!(!written("TERM", "xterm").contains("38;"));
    let colour = regex::Regex::new(r"\x1b\[(38|[39][0-7])[;m]").unwrap();
    assert!(!colour.is_match(&written("NO_COLOR", "1")));
    assert!(written("LANG", "C").is_ascii());
}
