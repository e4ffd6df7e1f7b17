use crossterm::event::KeyCode::{
    BackTab, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::tui::actions::Direction::{Back, Forward};
use crate::tui::actions::{Action, Move, Pane, Switch};
use crate::tui::keymap::Keymap;

/// The keys of version 0.1.0 that are pressed alone.
const PLAIN_KEYS: &[(KeyCode, Action)] = &[
    (Char('j'), Action::Move(Move::Line(Forward))),
    (Char('k'), Action::Move(Move::Line(Back))),
    (Down, Action::Move(Move::Line(Forward))),
    (Up, Action::Move(Move::Line(Back))),
    (Char(' '), Action::Move(Move::Page(Forward))),
    (Char('b'), Action::Move(Move::Page(Back))),
    (PageDown, Action::Move(Move::Page(Forward))),
    (PageUp, Action::Move(Move::Page(Back))),
    (Char('g'), Action::Move(Move::Edge(Back))),
    (Char('G'), Action::Move(Move::Edge(Forward))),
    (Home, Action::Move(Move::Edge(Back))),
    (End, Action::Move(Move::Edge(Forward))),
    (Char('h'), Action::Move(Move::Sideways(Back))),
    (Char('l'), Action::Move(Move::Sideways(Forward))),
    (Left, Action::Move(Move::Sideways(Back))),
    (Right, Action::Move(Move::Sideways(Forward))),
    (Char(':'), Action::GoTo),
    (Char('c'), Action::Cause),
    (Char('C'), Action::FirstError),
    (Char('e'), Action::Error(Forward)),
    (Char('E'), Action::Error(Back)),
    (Char('w'), Action::Warning(Forward)),
    (Char('W'), Action::Warning(Back)),
    (Char('/'), Action::Search),
    (Char('n'), Action::Match(Forward)),
    (Char('N'), Action::Match(Back)),
    (Char('&'), Action::Filter),
    (Char('*'), Action::SearchFailure),
    (Esc, Action::Cancel),
    (Enter, Action::Open),
    (Char('z'), Action::Switch(Switch::AllFolds)),
    (Char('s'), Action::Switch(Switch::Wrap)),
    (Char('t'), Action::Switch(Switch::Stamps)),
    (Char('x'), Action::Switch(Switch::Symbols)),
    (Char('R'), Action::Switch(Switch::Raw)),
    (Char('Z'), Action::Zoom),
    (Char('1'), Action::Toggle(Pane::Matrix)),
    (Char('2'), Action::Toggle(Pane::Failures)),
    (Tab, Action::Focus(Forward)),
    (BackTab, Action::Focus(Back)),
    (Char('{'), Action::Job(Back)),
    (Char('}'), Action::Job(Forward)),
    (Char('['), Action::Run(Back)),
    (Char(']'), Action::Run(Forward)),
    (Char('d'), Action::Diff),
    (Char('m'), Action::Grid),
    (Char('f'), Action::OnlyFailed),
    (Char('F'), Action::Follow),
    (Char('r'), Action::Rerun),
    (Char('v'), Action::Select),
    (Char('y'), Action::Copy),
    (Char('o'), Action::Edit),
    (Char('i'), Action::Notes),
    (Char('?'), Action::Help),
    (Char('q'), Action::Quit),
];

/// The keys of version 0.1.0 that are pressed with Ctrl.
const CONTROL_KEYS: &[(char, Action)] = &[
    ('d', Action::Move(Move::HalfPage(Forward))),
    ('u', Action::Move(Move::HalfPage(Back))),
    ('c', Action::Interrupt),
    ('l', Action::Redraw),
    ('z', Action::Suspend),
];

#[test]
fn the_keys_of_the_first_release_keep_their_meanings() {
    let keymap = Keymap::default();
    for &(code, action) in PLAIN_KEYS {
        assert_eq!(keymap.action(code.into()), Some(action), "{code}");
    }
    for &(letter, action) in CONTROL_KEYS {
        let key = KeyEvent::new(Char(letter), KeyModifiers::CONTROL);
        assert_eq!(keymap.action(key), Some(action), "Ctrl-{letter}");
    }
}
