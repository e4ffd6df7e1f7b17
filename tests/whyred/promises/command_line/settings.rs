//! The `[keys]`, `[theme]` and `[explorer]` tables of version 0.2.

use vt100::{Cell, Color};

use super::with_failed_log;
use crate::logs::MESSAGE;
use crate::support::{Sandbox, Terminal, assert_has, assert_lacks};

const CONFIG: &str = include_str!("../../../fixtures/settings-0.2/config.toml");

pub(super) const USER_S_CONFIG: &str = "../home/.config/whyred/config.toml";

const ALT_Q: &str = "\x1bq";
const F1: &str = "\x1bOP";
const F8: &str = "\x1b[19~";

fn configured() -> Sandbox {
    let sandbox = with_failed_log();
    sandbox.write(USER_S_CONFIG, CONFIG);
    sandbox
}

fn explore(sandbox: &Sandbox) -> Terminal {
    let script = "COLORTERM=truecolor $W a.log; echo status $?";
    sandbox.terminal(script, 100, 30)
}

fn has_cell(terminal: &Terminal, test: impl Fn(&Cell) -> bool) -> bool {
    let screen = terminal.screen();
    let mut places = (0..30).flat_map(|row| (0..100).map(move |column| (row, column)));
    places.any(|(row, column)| screen.cell(row, column).is_some_and(&test))
}

#[test]
fn keys_replace_an_action_s_own_and_win_over_any_other_s() {
    let sandbox = configured();
    let log = "a.c:1:1: error: no such type\nbetween\nb.c:2:1: error: no such member\nafter\n";
    sandbox.write("a.log", log);
    let mut terminal = explore(&sandbox);
    // `q`, `j` and Ctrl-Z are bound to nothing, and `M` copies.
    terminal.shows("✗ compile").keys(&format!("qj\x1a{F1}vM"));
    terminal.until("a copy", |terminal| terminal.copied().trim() == "between");
    terminal.keys(&format!("{F8}vM"));
    terminal.until("a copy", |terminal| terminal.copied().starts_with("b.c:2"));
    terminal.keys(ALT_Q).shows("status 0");
}

#[test]
fn a_checkout_s_file_cannot_bind_keys() {
    let sandbox = with_failed_log();
    sandbox.write(".whyred.toml", CONFIG);
    explore(&sandbox).shows(".whyred.toml:").shows("status 2");
}

#[test]
fn theme_styles_roles_and_the_user_s_file_wins() {
    let sandbox = configured();
    sandbox.write(
        ".whyred.toml",
        "[theme]\nerror = 'green'\nplace = 'plain'\n",
    );
    let mut terminal = explore(&sandbox);
    terminal.until("the style of an error", |terminal| {
        has_cell(terminal, |cell| {
            cell.bold() && cell.fgcolor() == Color::Idx(9)
        })
    });
    terminal.until("the style of a place", |terminal| {
        has_cell(terminal, |cell| {
            cell.underline() && cell.fgcolor() == Color::Idx(6)
        })
    });
    terminal.until("the style of the selected row", |terminal| {
        has_cell(terminal, |cell| cell.bgcolor() == Color::Rgb(0xff, 0xd7, 0))
    });
    terminal
        .keys("/lenght\r")
        .until("the style of a match", |terminal| {
            has_cell(terminal, |cell| cell.bgcolor() == Color::Idx(202))
        });
}

#[test]
fn summary_sets_whether_the_cause_stays_on_quitting() {
    let left_by = |sandbox: Sandbox, quit| {
        let mut terminal = explore(&sandbox);
        terminal
            .shows("✗ compile")
            .keys(quit)
            .shows("status 0")
            .text()
    };
    assert_has(&left_by(with_failed_log(), "q"), &[MESSAGE]);
    assert_lacks(&left_by(configured(), ALT_Q), &["lenght", "ring.c"]);
}
