//! The actions that keys are bound to. Each is declared once; the help, the hints and the manual derive from that.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Back,
}

impl Direction {
    pub fn sign(self) -> isize {
        self.pick(1, -1)
    }

    pub fn pick<T>(self, forward: T, back: T) -> T {
        match self {
            Self::Forward => forward,
            Self::Back => back,
        }
    }

    /// The indices in `0..count` that lie in this direction from `from`, nearest first.
    pub fn indices_from(self, from: usize, count: usize) -> impl Iterator<Item = usize> {
        let step = move |position: &usize| position.checked_add_signed(self.sign());
        let positions = std::iter::successors(step(&from), step);
        positions.take_while(move |&position| position < count)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pane {
    #[default]
    Log,
    Matrix,
    Failures,
    Tests,
    Warnings,
    Results,
    Detail,
    Triage,
    SideBySide,
}

impl Pane {
    /// Whether the pane is a view of its own, which is shown alone for as long as it has the focus.
    pub fn fills_screen(self) -> bool {
        matches!(self, Self::Triage | Self::SideBySide)
    }

    /// The panes that share the screen, in the order in which Tab visits them.
    pub const TILED: [Self; 7] = [
        Self::Log,
        Self::Matrix,
        Self::Failures,
        Self::Tests,
        Self::Warnings,
        Self::Results,
        Self::Detail,
    ];
}

/// A move in whichever pane has the focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Line(Direction),
    Page(Direction),
    HalfPage(Direction),
    Edge(Direction),
    Sideways(Direction),
}

impl Move {
    pub fn direction(self) -> Direction {
        let (Self::Line(direction)
        | Self::Page(direction)
        | Self::HalfPage(direction)
        | Self::Edge(direction)
        | Self::Sideways(direction)) = self;
        direction
    }
}

/// A display option that a key turns on and off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    AllFolds,
    Wrap,
    Stamps,
    Symbols,
    Raw,
    WholeFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Move),
    GoTo,
    SetMark,
    ToMark,
    Retrace(Direction),
    Cause,
    FirstError,
    Error(Direction),
    Warning(Direction),
    Frame(Direction),
    Times,
    Attribution,
    Search,
    Match(Direction),
    SearchFailure,
    Filter,
    Context(Direction),
    Stream,
    HideAlike,
    Highlight,
    Diff,
    SideBySide,
    Pick,
    Sort,
    Cancel,
    Open,
    Switch(Switch),
    Focus(Direction),
    Toggle(Pane),
    Zoom,
    Job(Direction),
    Run(Direction),
    RedRun(Direction),
    Grid,
    OnlyFailed,
    Follow,
    Rerun,
    RerunFailed,
    Interrupt,
    Select,
    Copy,
    CopyCommand,
    CopyReport,
    Save,
    Pipe,
    Edit,
    Notes,
    Redraw,
    Suspend,
    Help,
    Quit,
}

pub struct ActionSpec {
    pub action: Action,
    /// The action's name in the `[keys]` table of the config file.
    pub name: &'static str,
    /// The default keys, separated by spaces: "j Down Ctrl-n". The help shows the first.
    pub keys: &'static str,
}

/// Actions that share a line of help.
pub struct HelpEntry {
    pub group: &'static str,
    pub help: &'static str,
    /// The label in the footer's hints.
    pub hint: &'static str,
    pub actions: &'static [ActionSpec],
}

macro_rules! entries {
    ($($group:literal { $($help:literal, $hint:literal { $($name:literal: $action:expr, $keys:literal;)+ })+ })+) => {
        &[$($(HelpEntry {
            group: $group,
            help: $help,
            hint: $hint,
            actions: &[$(ActionSpec { action: $action, name: $name, keys: $keys }),+],
        }),+),+]
    };
}

pub const HELP_ENTRIES: &[HelpEntry] = entries! {
    "Move" {
        "down or up a line", "line" {
            "down": Action::Move(Move::Line(Direction::Forward)), "j Down Ctrl-n";
            "up": Action::Move(Move::Line(Direction::Back)), "k Up Ctrl-p";
        }
        "a page", "page" {
            "page-down": Action::Move(Move::Page(Direction::Forward)), "Space PageDown Ctrl-f";
            "page-up": Action::Move(Move::Page(Direction::Back)), "b PageUp Ctrl-b";
        }
        "half a page", "half a page" {
            "half-page-down": Action::Move(Move::HalfPage(Direction::Forward)), "Ctrl-d";
            "half-page-up": Action::Move(Move::HalfPage(Direction::Back)), "Ctrl-u";
        }
        "the start or the end", "ends" {
            "start": Action::Move(Move::Edge(Direction::Back)), "g Home";
            "end": Action::Move(Move::Edge(Direction::Forward)), "G End";
        }
        "left or right", "sideways" {
            "left": Action::Move(Move::Sideways(Direction::Back)), "h Left";
            "right": Action::Move(Move::Sideways(Direction::Forward)), "l Right";
        }
        "go to a line", "line" { "go-to-line": Action::GoTo, ":"; }
        "set a mark, or go to one", "mark" {
            "set-mark": Action::SetMark, "M";
            "go-to-mark": Action::ToMark, "'";
        }
        "back or forward through jumps", "back" {
            "jump-back": Action::Retrace(Direction::Back), ", Ctrl-o";
            "jump-forward": Action::Retrace(Direction::Forward), ".";
        }
    }
    "Find" {
        "the cause", "cause" { "cause": Action::Cause, "c"; }
        "the first error in the log", "first error" { "first-error": Action::FirstError, "C"; }
        "next or previous error", "next error" {
            "next-error": Action::Error(Direction::Forward), "e";
            "previous-error": Action::Error(Direction::Back), "E";
        }
        "next or previous warning", "warning" {
            "next-warning": Action::Warning(Direction::Forward), "w";
            "previous-warning": Action::Warning(Direction::Back), "W";
        }
        "inner or outer frame", "frame" {
            "inner-frame": Action::Frame(Direction::Back), "(";
            "outer-frame": Action::Frame(Direction::Forward), ")";
        }
        "is it mine: base, commits", "is it mine" { "whose": Action::Attribution, "B"; }
        "where the time went", "time" { "times": Action::Times, "T"; }
    }
    "Jobs and runs" {
        "previous or next job", "job" {
            "previous-job": Action::Job(Direction::Back), "{";
            "next-job": Action::Job(Direction::Forward), "}";
        }
        "this job in another run", "run" {
            "previous-run": Action::Run(Direction::Back), "[";
            "next-run": Action::Run(Direction::Forward), "]";
        }
        "this job's other red runs", "red run" {
            "previous-red-run": Action::RedRun(Direction::Back), "<";
            "next-red-run": Action::RedRun(Direction::Forward), ">";
        }
        "side by side with a green job", "side by side" { "side-by-side": Action::SideBySide, "D"; }
        "pick the job to compare with", "pick" { "pick": Action::Pick, "p"; }
        "the matrix as grid or list", "grid" { "grid": Action::Grid, "m"; }
        "only failed jobs", "failed only" { "only-failed": Action::OnlyFailed, "f"; }
    }
    "Search and filter" {
        "search; Tab sets the scope", "search" { "search": Action::Search, "/"; }
        "next or previous match", "match" {
            "next-match": Action::Match(Direction::Forward), "n";
            "previous-match": Action::Match(Direction::Back), "N";
        }
        "find this failure in all runs", "find again" { "search-failure": Action::SearchFailure, "*"; }
        "add a filter; Tab inverts it", "filter" { "filter": Action::Filter, "&"; }
        "more or less context", "context" {
            "more-context": Action::Context(Direction::Forward), "+ =";
            "less-context": Action::Context(Direction::Back), "-";
        }
        "hide lines like this one", "hide" { "hide-alike": Action::HideAlike, "H"; }
        "only this line's stream", "stream" { "stream": Action::Stream, "S"; }
        "only what is new since a pass", "what's new" { "diff": Action::Diff, "d"; }
        "add or remove a highlight", "highlight" { "highlight": Action::Highlight, "#"; }
        "end the search or last filter", "clear" { "cancel": Action::Cancel, "Esc"; }
    }
    "Show" {
        "open or close this fold", "fold" { "open": Action::Open, "Enter"; }
        "open or close all folds", "folds" { "all-folds": Action::Switch(Switch::AllFolds), "z"; }
        "wrap long lines", "wrap" { "wrap": Action::Switch(Switch::Wrap), "s"; }
        "timestamps", "stamps" { "timestamps": Action::Switch(Switch::Stamps), "t"; }
        "full paths and symbols", "in full" { "symbols": Action::Switch(Switch::Symbols), "x"; }
        "raw text, with its escapes", "raw" { "raw": Action::Switch(Switch::Raw), "R"; }
        "a file's other jobs too", "whole file" { "whole-file": Action::Switch(Switch::WholeFile), "a"; }
    }
    "Live" {
        "follow the end", "follow" { "follow": Action::Follow, "F"; }
        "run the command again", "rerun" { "rerun": Action::Rerun, "r"; }
        "run only its failed tests", "rerun failed" { "rerun-failed": Action::RerunFailed, "Ctrl-r"; }
        "stop the build, or quit", "stop" { "interrupt": Action::Interrupt, "Ctrl-c"; }
    }
    "Panes" {
        "next or previous pane", "pane" {
            "next-pane": Action::Focus(Direction::Forward), "Tab";
            "previous-pane": Action::Focus(Direction::Back), "Shift-Tab";
        }
        "the matrix or failures pane", "pane" {
            "matrix-pane": Action::Toggle(Pane::Matrix), "1";
            "failures-pane": Action::Toggle(Pane::Failures), "2";
        }
        "tests by runs", "tests" { "tests-pane": Action::Toggle(Pane::Tests), "3"; }
        "the detail pane", "detail" { "detail-pane": Action::Toggle(Pane::Detail), "4"; }
        "triage: every run's failures", "triage" { "triage": Action::Toggle(Pane::Triage), "5"; }
        "the order of the triage table", "order" { "order": Action::Sort, "O"; }
        "warnings by flag and file", "warnings" { "warnings-pane": Action::Toggle(Pane::Warnings), "6"; }
        "zoom the log", "zoom" { "zoom": Action::Zoom, "Z"; }
    }
    "Other" {
        "start or end a selection", "select" { "select": Action::Select, "v"; }
        "copy the finding or selection", "copy" { "copy": Action::Copy, "y"; }
        "copy the command to redo it", "copy command" { "copy-command": Action::CopyCommand, "$"; }
        "copy a report of this failure", "copy report" { "copy-report": Action::CopyReport, "Y"; }
        "save or pipe what is shown", "save" {
            "save": Action::Save, "Ctrl-s";
            "pipe": Action::Pipe, "|";
        }
        "open the source in an editor", "edit" { "edit": Action::Edit, "o"; }
        "notes on the input", "notes" { "notes": Action::Notes, "i"; }
        "redraw", "redraw" { "redraw": Action::Redraw, "Ctrl-l"; }
        "suspend", "suspend" { "suspend": Action::Suspend, "Ctrl-z"; }
        "help", "help" { "help": Action::Help, "?"; }
        "quit", "quit" { "quit": Action::Quit, "q"; }
    }
};

pub fn all_action_specs() -> impl Iterator<Item = &'static ActionSpec> {
    HELP_ENTRIES.iter().flat_map(|entry| entry.actions)
}

impl Action {
    pub fn hint(self) -> &'static str {
        for entry in HELP_ENTRIES {
            if entry.actions.iter().any(|spec| spec.action == self) {
                return entry.hint;
            }
        }
        ""
    }
}
