//! The key map. The help, the hint line and the man page are made from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Forward,
    Back,
}

impl Way {
    pub fn sign(self) -> isize {
        if self == Self::Forward { 1 } else { -1 }
    }

    /// The position next to `at` among `count`.
    pub fn step(self, at: usize, count: usize) -> Option<usize> {
        at.checked_add_signed(self.sign())
            .filter(|&next| next < count)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Line(Way),
    Page(Way),
    HalfPage(Way),
    Edge(Way),
    Sideways(Way),
    GoTo,
    Cause,
    FirstError,
    Error(Way),
    Warning(Way),
    Search,
    Match(Way),
    Filter,
    SearchFailure,
    Fold,
    AllFolds,
    Wrap,
    Stamps,
    Symbols,
    Raw,
    Pane(Way),
    Job(Way),
    Run(Way),
    Diff,
    Grid,
    OnlyFailed,
    Zoom,
    ToggleMatrix,
    ToggleFailures,
    Follow,
    Rerun,
    Interrupt,
    Select,
    Copy,
    Edit,
    Notes,
    Help,
    Cancel,
    Redraw,
    Suspend,
    Quit,
}

use Action::*;
use Way::*;

/// Actions that share a line of help, each with its keys. An action's first key is the one that hints show.
type Binding = (&'static [(Action, &'static str)], &'static str);

const GROUPS: [(&str, &[Binding]); 6] = [
    (
        "Move",
        &[
            (
                &[
                    (Line(Forward), "j Down Ctrl-n"),
                    (Line(Back), "k Up Ctrl-p"),
                ],
                "down or up a line",
            ),
            (
                &[
                    (Page(Forward), "Space PageDown Ctrl-f"),
                    (Page(Back), "b PageUp Ctrl-b"),
                ],
                "a page",
            ),
            (
                &[(HalfPage(Forward), "Ctrl-d"), (HalfPage(Back), "Ctrl-u")],
                "half a page",
            ),
            (
                &[(Edge(Back), "g Home"), (Edge(Forward), "G End")],
                "the start or the end",
            ),
            (
                &[(Sideways(Back), "h Left"), (Sideways(Forward), "l Right")],
                "left or right",
            ),
            (&[(GoTo, ":")], "go to a line"),
        ],
    ),
    (
        "Find",
        &[
            (&[(Cause, "c")], "the cause"),
            (&[(FirstError, "C")], "the first error in the log"),
            (
                &[(Error(Forward), "e"), (Error(Back), "E")],
                "next or previous error",
            ),
            (
                &[(Warning(Forward), "w"), (Warning(Back), "W")],
                "next or previous warning",
            ),
            (&[(Search, "/")], "search; Tab sets the scope"),
            (
                &[(Match(Forward), "n"), (Match(Back), "N")],
                "next or previous match",
            ),
            (&[(Filter, "&")], "show only matching lines"),
            (&[(SearchFailure, "*")], "find this failure in all runs"),
            (&[(Cancel, "Esc")], "end the search or filter"),
        ],
    ),
    (
        "Show",
        &[
            (&[(Fold, "Enter")], "open or close this fold"),
            (&[(AllFolds, "z")], "open or close all folds"),
            (&[(Wrap, "s")], "wrap long lines"),
            (&[(Stamps, "t")], "timestamps"),
            (&[(Symbols, "x")], "full paths and symbols"),
            (&[(Raw, "R")], "raw text, with its escapes"),
            (&[(Zoom, "Z")], "zoom the log"),
            (
                &[(ToggleMatrix, "1"), (ToggleFailures, "2")],
                "the matrix or failures pane",
            ),
        ],
    ),
    (
        "Jobs and runs",
        &[
            (
                &[(Pane(Forward), "Tab"), (Pane(Back), "Shift-Tab")],
                "next or previous pane",
            ),
            (
                &[(Job(Back), "{"), (Job(Forward), "}")],
                "previous or next job",
            ),
            (
                &[(Run(Back), "["), (Run(Forward), "]")],
                "this job in another run",
            ),
            (&[(Diff, "d")], "only what is new since a pass"),
            (&[(Grid, "m")], "the matrix as grid or list"),
            (&[(OnlyFailed, "f")], "only failed jobs"),
        ],
    ),
    (
        "Live",
        &[
            (&[(Follow, "F")], "follow the end"),
            (&[(Rerun, "r")], "run the command again"),
            (&[(Interrupt, "Ctrl-c")], "stop the build, or quit"),
        ],
    ),
    (
        "Other",
        &[
            (&[(Select, "v")], "start or end a selection"),
            (&[(Copy, "y")], "copy the finding or selection"),
            (&[(Edit, "o")], "open the source in an editor"),
            (&[(Notes, "i")], "notes on the input"),
            (&[(Redraw, "Ctrl-l")], "redraw"),
            (&[(Suspend, "Ctrl-z")], "suspend"),
            (&[(Help, "?")], "help"),
            (&[(Quit, "q")], "quit"),
        ],
    ),
];

fn bindings() -> impl Iterator<Item = (Action, &'static str)> {
    GROUPS
        .iter()
        .flat_map(|(_, bindings)| *bindings)
        .flat_map(|(actions, _)| actions.iter().copied())
}

fn first_key(keys: &str) -> &str {
    keys.split(' ').next().unwrap_or(keys)
}

pub fn action(key: KeyEvent) -> Option<Action> {
    let name = match key.code {
        KeyCode::Char(' ') => "Space".into(),
        KeyCode::Char(character) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            format!("Ctrl-{character}")
        }
        KeyCode::Char(character) => character.into(),
        KeyCode::BackTab => "Shift-Tab".into(),
        other => format!("{other:?}"),
    };
    bindings()
        .find(|(_, keys)| keys.split(' ').any(|own| own == name))
        .map(|(action, _)| action)
}

/// The keys to show for `actions`.
pub fn label(actions: &[Action]) -> String {
    let keys = actions
        .iter()
        .filter_map(|action| bindings().find(|(own, _)| own == action));
    keys.map(|(_, keys)| first_key(keys))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each line of help: its group, its keys and what they do.
pub fn help_rows() -> impl Iterator<Item = (&'static str, String, &'static str)> {
    GROUPS.iter().flat_map(|(group, bindings)| {
        bindings.iter().map(|(actions, help)| {
            (
                *group,
                actions
                    .iter()
                    .map(|(_, keys)| first_key(keys))
                    .collect::<Vec<_>>()
                    .join(" "),
                *help,
            )
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_key_has_two_meanings_and_the_manual_lists_each() {
        let mut keys: Vec<_> = super::bindings()
            .flat_map(|(_, keys)| keys.split(' '))
            .collect();
        keys.sort_unstable();
        assert!(keys.windows(2).all(|pair| pair[0] != pair[1]));
        let manual = include_str!("../../docs/keys.md");
        for (_, keys, help) in super::help_rows() {
            assert!(
                manual.contains(&format!("| `{}` | {help} |", keys.replace(' ', "` `"))),
                "{keys}: {help}"
            );
        }
    }
}
