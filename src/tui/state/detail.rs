//! What the detail pane is about, what is selected in it, and the source that has been read for it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::line::Position;
use crate::model::Finding;
use crate::render::comparison::{ComparedLine, Side, compare};
use crate::source::preview::{Preview, PreviewRequest};
use crate::tui::syntax::Token;

const MOST_SOURCES: usize = 200;

/// What a finding is known by from one report to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FindingKey {
    headline: Position,
    signature: u64,
    /// A live log's finding may grow.
    last_line: u64,
}

impl FindingKey {
    pub fn of(finding: &Finding) -> Self {
        Self {
            headline: Position::of_headline(finding),
            signature: finding.signature,
            last_line: finding.extent.last,
        }
    }
}

/// A row of the detail pane. Each number is a place in one of the finding's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DetailRow {
    Rival,
    /// Names the job's tests that never ended, beside a cause that has no test of its own.
    Unfinished,
    /// Says which sign marks which side, for values of several lines.
    Legend,
    Compared(usize),
    /// The heading of the part of a trace that starts at this frame.
    Section(usize),
    Frame(usize),
    /// A run of library frames, which follow it if it is open.
    Library {
        first: usize,
        count: usize,
    },
    ItemsHeading,
    Item(usize),
    /// One value of one of `facts::details`.
    Fact {
        fact: usize,
        value: usize,
    },
    TargetsHeading,
    Target(usize),
}

#[derive(Default)]
pub struct Detail {
    pub finding: Option<FindingKey>,
    pub comparison: Vec<ComparedLine>,
    /// How many columns the comparison has been moved to the left.
    pub scrolled: usize,
    pub selected: Option<DetailRow>,
    /// The frame whose source is shown.
    pub frame: usize,
    /// The runs of library frames that are open, by their first frames.
    pub opened: HashSet<usize>,
    /// Where the log's cursor was when the selection last agreed with it.
    pub cursor: Option<Position>,
    /// The source of one of its frames was found, so room is kept for any other's.
    pub has_source: bool,
}

impl Detail {
    pub fn of(finding: &Finding) -> Self {
        let mut comparison = Vec::new();
        // A runner that shortens long values may leave nothing of their difference.
        if let Some(values) = &finding.values
            && values.expected != values.actual
        {
            comparison = compare(values);
        }
        Self {
            finding: Some(FindingKey::of(finding)),
            comparison,
            frame: own_frame(finding),
            ..Self::default()
        }
    }

    /// Whether each side of the comparison is one line.
    pub fn is_one_pair(&self) -> bool {
        let sides = self.comparison.iter().map(|line| line.side);
        sides.eq([Side::Expected, Side::Actual])
    }
}

/// The frame that is a finding's location.
pub fn own_frame(finding: &Finding) -> usize {
    let first_own = finding.frames.iter().position(|frame| frame.is_own);
    first_own.unwrap_or(0)
}

#[derive(Clone, Debug)]
pub enum Source {
    Pending,
    Missing,
    Found {
        preview: Arc<Preview>,
        /// For each of its lines. Empty until they are parsed.
        tokens: Vec<Vec<Token>>,
    },
}

#[derive(Default)]
pub struct Previews {
    known: HashMap<PreviewRequest, Source>,
    /// The last finding that was looked at had a source.
    pub was_last_found: bool,
}

impl Previews {
    pub fn get(&self, request: &PreviewRequest) -> Option<&Source> {
        self.known.get(request)
    }

    /// Notes that a request is made. The worker drops any earlier one that it has not started on.
    pub fn await_only(&mut self, request: PreviewRequest) {
        if self.known.len() > MOST_SOURCES {
            self.known.clear();
        }
        self.known
            .retain(|_, source| !matches!(source, Source::Pending));
        self.known.insert(request, Source::Pending);
    }

    /// The files may have been edited.
    pub fn forget(&mut self) {
        self.known.clear();
    }

    pub fn insert(&mut self, request: PreviewRequest, source: Source) {
        self.known.insert(request, source);
    }
}
