//! Seeded random keys, clicks and sizes, on random logs that grow meanwhile.

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;

use super::*;
use crate::analysis::Reading;
use crate::analysis::tests::{any_log, engine};
use crate::source::{Activity, Entry};

#[derive(Clone, Debug)]
enum Act {
    Input(Event),
    Resize(u16, u16),
    /// The next piece of each log arrives.
    Grow,
}

fn act() -> impl Strategy<Value = Act> {
    use KeyCode::*;
    let codes = "jjkk bgGhl:cCeEwW//nN&*zstxRZ12{}[]dmfFrvyoi?.(é5"
        .chars()
        .map(Char)
        .chain([
            Enter, Enter, Enter, Tab, Tab, BackTab, Esc, Up, Down, Backspace,
        ]);
    let key = prop::sample::select(codes.collect::<Vec<_>>())
        .prop_map(|code| Act::Input(Event::Key(code.into())));
    let kinds = vec![
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::Drag(MouseButton::Left),
        MouseEventKind::ScrollDown,
        MouseEventKind::ScrollUp,
    ];
    let mouse =
        (prop::sample::select(kinds), 0..160u16, 0..40u16).prop_map(|(kind, column, row)| {
            Act::Input(Event::Mouse(MouseEvent {
                kind,
                column,
                row,
                modifiers: KeyModifiers::NONE,
            }))
        });
    let size = (
        prop_oneof![0..12u16, 12..200u16],
        prop_oneof![0..8u16, 8..50u16],
    )
        .prop_map(|(columns, rows)| Act::Resize(columns, rows));
    prop_oneof![20 => key, 4 => mouse, 2 => size, 1 => Just(Act::Grow)]
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn any_keys_and_sizes_leave_the_cursor_in_the_log_and_no_control_on_screen(
        logs in prop::collection::vec(any_log(), 1..4),
        as_runs in any::<bool>(),
        acts in prop::collection::vec(act(), 1..80),
    ) {
        let (catalog, mut engine) = (Arc::new(Catalog::default()), engine(as_runs.then_some(Reading::Runs)));
        let mut pieces = Vec::new();
        for (order, log) in logs.iter().enumerate() {
            let entry = Entry { activity: Activity::Writing, ..Entry::new(order, format!("\x1b[31m{order}.log")) };
            pieces.push((entry.buffer.clone(), catalog.add(entry), log.chunks(log.len() * 2 / 3 + 1)));
        }
        let waker = Waker { sender: mpsc::channel().0, pending: Arc::default() };
        let mut app = App::new(catalog.clone(), Options { colour: true, ascii: false, bell: true, line: None, build: None }, waker);
        let mut terminal = Terminal::new(TestBackend::new(100, 30)).unwrap();

        for act in [Act::Resize(140, 30), Act::Grow].into_iter().chain(acts) {
            match act {
                Act::Input(event) => app.input(event),
                Act::Resize(columns, rows) => terminal.backend_mut().resize(columns, rows),
                Act::Grow => {
                    for (buffer, id, rest) in &mut pieces {
                        rest.next().map_or_else(|| catalog.finish(*id), |piece| buffer.append(piece).unwrap());
                    }
                    let sources = catalog.after(u64::MAX, None);
                    engine.advance(&sources, u64::MAX);
                    app.absorb(Update { report: engine.report(&sources, true).into(), sources, progress: None });
                }
            }
            let frame = terminal.draw(|frame| panes::draw(&mut app, frame)).unwrap();
            prop_assert!(frame.buffer.content.iter().all(|cell| !cell.symbol().contains(char::is_control)));
            if let Some((log, line)) = app.here() {
                prop_assert!((1..=app.update.report.logs[log].lines.max(1)).contains(&line));
            }
        }
    }
}
