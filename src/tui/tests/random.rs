//! Seeded random keys, clicks and sizes, on random logs that grow meanwhile.

use std::slice::Chunks;
use std::sync::Arc;

use crossterm::event::{
    Event as Input, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use proptest::prelude::*;

use super::Driver;
use crate::buffer::Buffer;
use crate::engine::Grouping;
use crate::engine::tests::any_log;
use crate::model::LogId;
use crate::source::{LogActivity, LogEntry};
use crate::tui::update::Event;

#[derive(Clone, Debug)]
enum TestStep {
    Input(Input),
    /// The next chunk of each log arrives.
    Grow,
}

fn key() -> impl Strategy<Value = Input> {
    use KeyCode::*;
    let mut codes: Vec<KeyCode> =
        "jjkk bgGhl:cCeeEwW//nN&*zstxRZ1234566OpDD<>{}[]()dmfFrvyoi?TSa+-.é5HH#M'',,.&|"
            .chars()
            .map(Char)
            .collect();
    codes.extend([
        Enter, Enter, Enter, Tab, Tab, BackTab, BackTab, Esc, Up, Down, Backspace,
    ]);
    prop::sample::select(codes).prop_map(|code| Input::Key(code.into()))
}

fn mouse() -> impl Strategy<Value = Input> {
    use MouseEventKind::*;
    let kinds = vec![
        Down(MouseButton::Left),
        Drag(MouseButton::Left),
        ScrollDown,
        ScrollUp,
    ];
    let modifiers = KeyModifiers::NONE;
    (prop::sample::select(kinds), 0..160u16, 0..40u16).prop_map(move |(kind, column, row)| {
        Input::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers,
        })
    })
}

fn step() -> impl Strategy<Value = TestStep> {
    let size = (
        prop_oneof![0..12u16, 12..200u16],
        prop_oneof![0..8u16, 8..50u16],
    );
    let size = size.prop_map(|(columns, rows)| Input::Resize(columns, rows));
    let input = prop_oneof![20 => key(), 4 => mouse(), 2 => size];
    prop_oneof![26 => input.prop_map(TestStep::Input), 1 => Just(TestStep::Grow)]
}

/// A live log, and its chunks that have yet to arrive.
struct Growing<'a> {
    id: LogId,
    buffer: Arc<Buffer>,
    chunks: Chunks<'a, u8>,
}

impl<'a> Growing<'a> {
    /// The log's name contains an escape, which must not reach the screen.
    fn start(driver: &Driver, input_index: usize, text: &'a [u8]) -> Self {
        let mut entry = LogEntry::new(input_index, format!("\x1b[31m{input_index}.log"));
        entry.activity = LogActivity::Writing;
        let buffer = entry.buffer.clone();
        Self {
            id: driver.catalog.add(entry),
            buffer,
            chunks: text.chunks(text.len() * 2 / 3 + 1),
        }
    }
}

fn grow(driver: &mut Driver, logs: &mut [Growing]) {
    for log in logs {
        match log.chunks.next() {
            Some(chunk) => log.buffer.append(chunk).unwrap(),
            None => driver.catalog.finish(log.id),
        }
    }
    driver.analyse();
}

fn assert_is_sound(driver: &Driver) {
    for cell in driver.picture().content {
        assert!(!cell.symbol().contains(char::is_control));
    }
    if let Some(here) = driver.state.cursor() {
        let lines = driver.state.report().logs[here.log].lines;
        assert!((1..=lines.max(1)).contains(&here.line));
    }
}

fn play(texts: &[Vec<u8>], grouping: Option<Grouping>, steps: Vec<TestStep>) {
    let mut driver = Driver::new(grouping);
    let mut logs = Vec::new();
    for (input_index, text) in texts.iter().enumerate() {
        logs.push(Growing::start(&driver, input_index, text));
    }
    driver.resize(140, 30);
    for step in [TestStep::Grow].into_iter().chain(steps) {
        match step {
            TestStep::Input(input) => {
                driver.send(Event::Input(input));
            }
            TestStep::Grow => grow(&mut driver, &mut logs),
        }
        assert_is_sound(&driver);
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn any_keys_and_sizes_leave_the_cursor_in_the_log_and_no_control_on_screen(
        logs in prop::collection::vec(any_log(), 1..4),
        as_runs in any::<bool>(),
        steps in prop::collection::vec(step(), 1..80),
    ) {
        let grouping = if as_runs { Some(Grouping::Runs) } else { None };
        play(&logs, grouping, steps);
    }
}
