//! What goes into `update`, and what comes out.

use crate::engine::Update;
use crate::history::Cell;
use crate::model::{Commit, Location, LogId, Partial, Since};
use crate::source::preview::PreviewRequest;
use crate::tui::state::detail::Source;
use crate::tui::state::layers::Silences;

pub enum Event {
    Input(crossterm::event::Event),
    News(Update),
    Source {
        request: PreviewRequest,
        source: Source,
    },
    Silences {
        cell: Cell,
        silences: Silences,
    },
    Commits {
        since: Since,
        commits: Vec<Commit>,
    },
    /// A failure's report, to be copied.
    Reported(String),
    /// What came of an effect, for the bottom line.
    Message(String),
    /// A search has got further.
    Wake,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    Bell,
    Copy(String),
    Edit {
        location: Location,
        function: Option<String>,
    },
    /// Of a deferred log.
    Fetch(LogId),
    ReadSource(PreviewRequest),
    FindSilences(Cell),
    /// Copies the report of a failure, as it is seen in a job.
    CopyReport {
        signature: u64,
        cell: Cell,
    },
    FindCommits(Since),
    /// The whole command, or only some of its tests.
    Rerun(Option<Partial>),
    Interrupt,
}
