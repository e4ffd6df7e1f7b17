//! What the readers of pasted reports share.

use crate::model::{Fold, Job, Run, Span, Status, Step};
use crate::provider::reader::{Line, Outline};
use crate::provider::steps::{Groups, tidy_name};
use crate::text::pattern;

/// Bounds what a page can make its reader keep.
pub const MOST_ITEMS: usize = 4096;

/// The last line before this one that had text.
#[derive(Default)]
pub struct PreviousLine {
    pub text: String,
    pub number: u64,
}

impl PreviousLine {
    pub fn remember(&mut self, text: &str, number: u64) {
        if !text.is_empty() {
            text.clone_into(&mut self.text);
            self.number = number;
        }
    }
}

/// Seconds in a text such as `1h 11m 1s` or `9 min 2 sec`.
pub fn duration(text: &str) -> Option<f64> {
    let mut total = None;
    for part in pattern!(r"(?<count>[\d.]+) ?(?<unit>ms|d|h|m|s)").captures_iter(text) {
        let Ok(count) = part["count"].parse::<f64>() else {
            continue;
        };
        let unit = match &part["unit"] {
            "d" => 86_400.0,
            "h" => 3600.0,
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        total = Some(total.unwrap_or(0.0) + count * unit);
    }
    total
}

/// Whether a message says no more than that a command ended badly.
pub fn only_says_it_ended(message: &str) -> bool {
    let exit_code =
        pattern!(r"(?i)\b(?:exit|exited|return|returned)\b.*\b(?:code|status):? *'?-?\d+'?\W*$");
    exit_code.is_match(message)
        || message.ends_with("The operation was canceled.")
        || message.ends_with("wrote one or more lines to the standard error stream.")
}

/// A step for a quoted excerpt, which so far has only its heading.
pub fn excerpt_step(name: &str, status: Status, heading: Span) -> Step {
    Step {
        name: tidy_name(name),
        status,
        span: Some(heading),
        header: 1,
        ..Step::default()
    }
}

/// Extends the job's last lines, and its last step if it has one, to `line`.
pub fn extend_excerpt(job: &mut Job, line: u64) {
    if let Some(span) = job.spans.last_mut() {
        span.last = line;
    }
    if let Some(step) = job.steps.last_mut()
        && let Some(span) = &mut step.span
    {
        span.last = line;
    }
}

const SHORTEST_TABLE: u64 = 6;

#[derive(Clone, Default)]
pub struct Tables {
    groups: Groups,
    rows: Option<Rows>,
    under_heading: bool,
}

#[derive(Clone)]
struct Rows {
    first: u64,
    last: u64,
}

impl Tables {
    pub fn read(&mut self, line: &Line) {
        let text = line.text.trim_end();
        let is_row =
            text.starts_with([' ', '|']) || text.starts_with(|first: char| first.is_ascii_digit());
        if is_row && self.under_heading {
            let first = self.rows.as_ref().map_or(line.number, |rows| rows.first);
            self.rows = Some(Rows {
                first,
                last: line.number,
            });
        } else if !text.is_empty() {
            self.end();
            self.under_heading = text.ends_with(':') || text.starts_with(['*', '#']);
        }
    }

    pub fn end(&mut self) {
        self.under_heading = false;
        if let Some(rows) = self.rows.take()
            && rows.last - rows.first >= SHORTEST_TABLE
        {
            self.groups.open(rows.first, "table");
            self.groups.close(rows.last);
        }
    }

    /// The outline of a page that tells of one run.
    pub fn outline(&self, jobs: Vec<Job>) -> Outline {
        let run = Run {
            jobs,
            ..Run::default()
        };
        Outline {
            runs: vec![run],
            folds: self.folds(),
            unlisted_steps: 0,
        }
    }

    pub fn folds(&self) -> Vec<Fold> {
        let mut all = self.clone();
        all.end();
        all.groups.done
    }
}
