//! Pairs the lines on which targets begin with those on which they end.

use super::pieces::Piece;
use crate::model::Work;
use crate::rules::Groups;
use crate::text::width::clip;

const LONGEST_NAME: usize = 1000;
/// No more targets than this are taken to run at once.
const MOST_OPEN: usize = 1000;
/// What a tool puts in place of the text that does not fit on its status line.
const ELISION: &str = "...";

/// What a line of `work` wording says, by the groups of its pattern.
pub enum WorkLine {
    /// A target or a test has ended, and took this long.
    Timed {
        name: String,
        is_test: bool,
        seconds: f64,
    },
    /// A target has ended if the count of finished ones has grown, and else it begins.
    Counted { name: String, finished: u64 },
    /// These targets run now, and no other. The list may be cut short.
    Running(String),
    /// A target begins, and prints nothing until it ends.
    Command(String),
    /// A target has ended, and has printed nothing.
    Ended(String),
    /// A part of the build begins, and lasts until the next.
    Phase(String),
    /// The tool was stopped in this target.
    Unfinished(String),
    /// The tool was stopped, and does not say where.
    Interrupted,
}

impl WorkLine {
    /// `None` for a line that only says how far the build is.
    pub fn of(groups: &Groups) -> Option<Self> {
        let name_in = |group| groups.get(group).map(|name| clip(name, LONGEST_NAME));
        if let Some(list) = groups.get("running") {
            return Some(Self::Running(list.to_owned()));
        }
        if groups.get("idle").is_some() {
            return Some(Self::Running(String::new()));
        }
        if groups.get("interrupted").is_some() {
            return Some(Self::Interrupted);
        }
        if let Some(name) = name_in("ended") {
            return Some(Self::Ended(name));
        }
        if let Some(name) = name_in("phase") {
            return Some(Self::Phase(name));
        }
        if let Some(name) = name_in("unfinished") {
            return Some(Self::Unfinished(name));
        }
        let is_test = groups.get("test").is_some();
        let of_command = || {
            groups
                .get("command")
                .map(|command| clip(output_of(command), LONGEST_NAME))
        };
        let name = name_in("test").or(name_in("target")).or_else(of_command)?;
        Some(match (groups.seconds(), groups.sum("finished")) {
            (Some(seconds), _) => Self::Timed {
                name,
                is_test,
                seconds,
            },
            (None, Some(finished)) => Self::Counted { name, finished },
            (None, None) => Self::Command(name),
        })
    }
}

#[derive(Default)]
pub struct WorkTracker {
    /// What no later line can change. The caller takes it.
    pub settled: Vec<Work>,
    /// The targets that a count of finished ones will end, oldest first.
    counted: Vec<Work>,
    finished: u64,
    /// Set while a target may have the terminal to itself: the others that were open, whose ends are then not shown.
    behind_console: Option<Vec<Work>>,
    /// The targets of the latest list of running ones.
    listed: Vec<Work>,
    is_list_cut: bool,
    phase: Option<Work>,
}

impl WorkTracker {
    pub fn add(&mut self, piece: Piece, line: WorkLine) {
        match line {
            WorkLine::Timed {
                name,
                is_test,
                seconds,
            } => self.settled.push(Work {
                is_test,
                ended: Some(piece.at),
                seconds: Some(seconds),
                ..Work::new(&name, piece.at)
            }),
            WorkLine::Counted { name, finished } => self.add_counted(piece, &name, finished),
            WorkLine::Running(list) => self.add_list(piece, &list),
            WorkLine::Command(name) => self.settled.push(Work {
                ended: piece.after,
                is_estimate: true,
                ..begun(&name, piece)
            }),
            WorkLine::Ended(name) => self.add_ended(piece, &name),
            WorkLine::Interrupted => self.add_interrupt(piece),
            WorkLine::Phase(name) => {
                self.end_phase(piece);
                self.phase = Some(Work {
                    is_estimate: true,
                    ..begun(&name, piece)
                });
            }
            WorkLine::Unfinished(name) => self.settled.push(Work::new(&name, piece.at)),
        }
    }

    pub fn into_open(self) -> impl Iterator<Item = Work> {
        self.counted
            .into_iter()
            .chain(self.listed)
            .chain(self.phase)
    }

    /// On a terminal, ninja draws a target's line when it begins and when it ends. Elsewhere it prints only the second.
    fn add_counted(&mut self, piece: Piece, name: &str, finished: u64) {
        let name = &match name.split_once(ELISION) {
            Some((_, end)) if piece.is_redrawn => format!("…{end}"),
            _ => name.to_owned(),
        };
        let before = std::mem::replace(&mut self.finished, finished);
        let is_next_build = finished < before;
        let has_missed_ends =
            self.behind_console.take().is_some() || finished.saturating_sub(before) > 1;
        if is_next_build || has_missed_ends {
            self.counted.clear();
        }
        let has_grown = finished > before || (is_next_build && finished > 0);
        let open = self
            .counted
            .iter()
            .position(|work| is_same_target(&work.name, name));
        match (has_grown, open, piece.is_redrawn) {
            (true, Some(position), _) => {
                let work = self.counted.remove(position);
                self.end(work, piece);
            }
            (true, None, false) => self.add_ended(piece, name),
            (false, _, true) if self.counted.len() < MOST_OPEN => {
                // Only a target that takes over the terminal has a newline after its start.
                if piece.has_newline {
                    self.behind_console = Some(std::mem::take(&mut self.counted));
                }
                self.counted.push(begun(name, piece));
            }
            _ => {}
        }
    }

    fn add_ended(&mut self, piece: Piece, name: &str) {
        let work = Work {
            began: piece.before,
            is_estimate: true,
            ..Work::new(name, piece.at)
        };
        self.end(work, piece);
    }

    /// A tool that is stopped ends its status line too, so a newline right before its last words shows nothing.
    fn add_interrupt(&mut self, piece: Piece) {
        let is_right_after = |work: &Work| work.named.line + 1 == piece.at.line;
        if self.counted.last().is_some_and(is_right_after)
            && let Some(others) = self.behind_console.take()
        {
            self.counted.splice(..0, others);
        }
    }

    fn add_list(&mut self, piece: Piece, list: &str) {
        self.end_phase(piece);
        let mut names = Vec::from_iter(
            list.split(", ")
                .filter(|name| !name.is_empty())
                .take(MOST_OPEN),
        );
        let is_cut = names
            .pop_if(|last| last.ends_with(ELISION) || last.ends_with('…'))
            .is_some();
        let was_cut = std::mem::replace(&mut self.is_list_cut, is_cut);
        for work in std::mem::take(&mut self.listed) {
            if let Some(position) = names.iter().position(|name| **name == *work.name) {
                names.remove(position);
                self.listed.push(work);
            } else {
                // A list keeps its order, so a target that was on it cannot have moved into the part that is cut.
                self.end(work, piece);
            }
        }
        self.listed.extend(names.into_iter().map(|name| Work {
            // A target that comes into view may have begun in the part that was cut.
            began: Some(piece.at).filter(|_| !was_cut),
            ..Work::new(name, piece.at)
        }));
    }

    fn end_phase(&mut self, piece: Piece) {
        if let Some(phase) = self.phase.take() {
            self.end(phase, piece);
        }
    }

    fn end(&mut self, work: Work, piece: Piece) {
        let ended = Some(piece.at);
        self.settled.push(Work { ended, ..work });
    }
}

/// What a command line makes: the file after `-o`, or else the source after `-c`. Any other text is its own name.
fn output_of(command: &str) -> &str {
    let file_after = |option| {
        let (_, rest) = command.rsplit_once(option)?;
        rest.split(' ').find(|word| !word.starts_with('-'))
    };
    let source = || file_after(" -c ").filter(|file| file.contains('.'));
    file_after(" -o ").or_else(source).unwrap_or(command)
}

fn begun(name: &str, piece: Piece) -> Work {
    Work {
        began: Some(piece.at),
        ..Work::new(name, piece.at)
    }
}

/// A long name loses its start, and more of it once the count before it has another digit.
fn is_same_target(one: &str, other: &str) -> bool {
    let is_end_of = |elided: &str, name: &str| {
        elided
            .strip_prefix('…')
            .is_some_and(|end| name.ends_with(end))
    };
    one == other || is_end_of(one, other) || is_end_of(other, one)
}
