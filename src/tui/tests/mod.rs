//! The explorer without a terminal: logs and keys in, a screen and effects out.

mod detail;
mod filters;
mod folds;
mod legibility;
mod live;
mod pager;
mod panes;
mod provisional;
mod random;
mod views;

use std::cell::RefCell;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use crate::engine::tests::engine;
use crate::engine::{Engine, Grouping, Update};
use crate::search::times::Times;
use crate::search::warnings::Warnings;
use crate::source::checkout::LocalCheckout;
use crate::source::{Catalog, LogEntry};
use crate::tui::colours::Capabilities;
use crate::tui::draw::draw;
use crate::tui::keymap::Keymap;
use crate::tui::layout::layout;
use crate::tui::state::views::ComparedJobs;
use crate::tui::state::{ExplorerSettings, State};
use crate::tui::update::{Effect, Event, update};
use crate::tui::waker::Waker;
use crate::tui::{Theme, workers};

pub const ESC: &str = "\x1b";
pub const SHIFT_TAB: &str = "\x19";

/// Stands in for the event loop, and performs each slow effect at once.
pub struct Driver {
    pub state: State,
    pub catalog: Arc<Catalog>,
    /// The effects that the driver did not perform, in order.
    pub effects: Vec<Effect>,
    /// Contains the checkout, `app`.
    pub folder: tempfile::TempDir,
    engine: Engine,
    wakes: mpsc::Receiver<()>,
}

impl Driver {
    pub fn new(grouping: Option<Grouping>) -> Self {
        let (sender, wakes) = mpsc::channel();
        let has_colour = true;
        let is_ascii = false;
        let settings = ExplorerSettings {
            keymap: Keymap::default(),
            theme: Theme::default(),
            capabilities: Capabilities::new(has_colour, is_ascii),
            bell: true,
            reruns_on_save: false,
        };
        let waker = Waker::new(move || sender.send(()).unwrap_or_default());
        let mut driver = Self {
            state: State::new(settings, None, waker),
            catalog: Arc::default(),
            effects: Vec::new(),
            folder: tempfile::tempdir().unwrap(),
            engine: engine(grouping),
            wakes,
        };
        driver.file("README", "").resize(80, 24);
        driver
    }

    pub fn on(log: &str) -> Self {
        let mut driver = Self::new(None);
        driver.open(&[log]);
        driver
    }

    /// Writes a file of the checkout.
    pub fn file(&mut self, path: &str, text: &str) -> &mut Self {
        let path = self.folder.path().join("app").join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    pub fn open(&mut self, logs: &[&str]) -> &mut Self {
        for (input_index, text) in logs.iter().enumerate() {
            let entry = LogEntry::new(input_index, format!("build-{}.log", input_index + 1));
            entry.buffer.append(text.as_bytes()).unwrap();
            entry.buffer.close();
            self.catalog.add(entry);
        }
        self.analyse()
    }

    pub fn analyse(&mut self) -> &mut Self {
        let sources = self.catalog.read(Clone::clone);
        self.engine.advance(&sources, u64::MAX);
        let report = self.engine.report(&sources, true).into();
        self.send(Event::Analysis(Update {
            report,
            sources,
            ..Update::default()
        }))
    }

    pub fn send(&mut self, event: Event) -> &mut Self {
        for effect in update(&mut self.state, event) {
            for answer in self.perform(effect) {
                self.send(answer);
            }
        }
        self
    }

    /// Returns the events that a worker would answer with.
    fn perform(&mut self, effect: Effect) -> Vec<Event> {
        match effect {
            Effect::ReadSource(request) => {
                let checkout = LocalCheckout::at(&self.folder.path().join("app"));
                let answers = RefCell::new(Vec::new());
                let deliver = |event| answers.borrow_mut().push(event);
                workers::read_source(&checkout, request, &deliver);
                answers.into_inner()
            }
            Effect::FindTimes(cell) => {
                let report = self.state.analysis.report.clone();
                let times = Times::of(&report, vec![cell], self.state.now, &|| false);
                vec![Event::Times {
                    report,
                    cell,
                    times,
                }]
            }
            Effect::FindUnfinished(silence) => {
                let list = self.state.report().unfinished_in(silence.cell);
                vec![Event::Unfinished { silence, list }]
            }
            Effect::Save {
                export,
                path,
                may_replace,
            } => {
                vec![super::export::save(
                    self.state.report(),
                    export,
                    path,
                    may_replace,
                )]
            }
            Effect::FindWarnings { run, cells } => {
                let report = self.state.analysis.report.clone();
                let list = Warnings::of(&report, cells);
                vec![Event::Warnings { report, run, list }]
            }
            Effect::CompareJobs(cells) => {
                let report = self.state.analysis.report.clone();
                vec![Event::Compared(ComparedJobs::new(report, cells, &|| false))]
            }
            effect => {
                self.effects.push(effect);
                Vec::new()
            }
        }
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.send(Event::Input(Input::Resize(columns, rows)))
    }

    pub fn keys(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '\r' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x19' => KeyCode::BackTab,
                '\x1b' => KeyCode::Esc,
                '\x13' => KeyCode::Char('s'),
                other => KeyCode::Char(other),
            };
            let modifiers = if key == '\x13' {
                KeyModifiers::CONTROL
            } else {
                KeyModifiers::NONE
            };
            self.send(Event::Input(Input::Key(KeyEvent::new(code, modifiers))));
        }
        self
    }

    /// Clicks on the first occurrence of `text` on the screen.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.text();
        let (row, line) = (0..)
            .zip(screen.lines())
            .find(|(_, line)| line.contains(text))
            .unwrap();
        let before = &line[..line.find(text).unwrap()];
        let click = MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column: before.chars().count() as u16,
            row,
            modifiers: KeyModifiers::NONE,
        };
        self.send(Event::Input(Input::Mouse(click)))
    }

    pub fn picture(&self) -> Buffer {
        let mut buffer = Buffer::empty(Rect::from((Position::ORIGIN, self.state.screen)));
        draw(&self.state, &layout(&self.state), &mut buffer);
        buffer
    }

    /// The first cell of the last occurrence of `text` on the screen.
    #[track_caller]
    pub fn last_cell_of(&self, text: &str) -> ratatui::buffer::Cell {
        let screen = self.text();
        let Some(start) = screen.rfind(text) else {
            panic!("{text:?} is not in\n{screen}");
        };
        let row = screen[..start].matches('\n').count();
        let before = screen[..start].rsplit('\n').next().unwrap();
        self.picture()[(before.chars().count() as u16, row as u16)].clone()
    }

    pub fn text(&self) -> String {
        let picture = self.picture();
        let mut text = String::new();
        for row in picture.area.rows() {
            let line: String = row
                .positions()
                .map(|point| picture[point].symbol())
                .collect();
            text.extend([line.trim_end(), "\n"]);
        }
        text
    }

    /// Asserts that the screen shows `wanted`, waiting for a search if need be.
    #[track_caller]
    pub fn shows(&mut self, wanted: &str) -> &mut Self {
        while !self.text().contains(wanted) {
            let wake = self.wakes.recv_timeout(Duration::from_secs(10));
            assert!(wake.is_ok(), "{wanted:?} is not in\n{}", self.text());
            self.send(Event::Wake);
        }
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, unwanted: &str) -> &mut Self {
        assert!(
            !self.text().contains(unwanted),
            "{unwanted:?} is in\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn is_on_line(&mut self, line: u64) -> &mut Self {
        assert_eq!(self.state.cursor().unwrap().line, line, "\n{}", self.text());
        self
    }
}

/// `count` different lines that nothing folds.
pub fn chatter(count: usize) -> String {
    (1..=count)
        .map(|line| format!("note number {line}\n"))
        .collect()
}

/// `text` with GitHub's stamp before each line, on a day from 1 to 9 of one month.
pub fn stamped(text: &str, day: u32) -> String {
    text.lines()
        .map(|line| format!("2026-03-0{day}T10:00:00.0000000Z {line}\n"))
        .collect()
}
