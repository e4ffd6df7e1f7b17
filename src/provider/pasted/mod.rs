//! Reports as people paste them: web pages, mails and bot comments that quote parts of logs.

pub mod annotations;
pub mod autotester;
pub mod buildbot_mail;
pub mod jenkins_check;
pub mod premerge;

use super::steps::Groups;
use super::{Line, Outline, pattern};
use crate::model::{Fold, Job, Run};

/// Bounds what a page can make its reader keep.
const MOST_ITEMS: usize = 4096;
const SHORTEST_TABLE: u64 = 6;

/// Seconds in a text such as `1h 11m 1s` or `9 min 2 sec`.
fn duration(text: &str) -> Option<f64> {
    let parts = pattern!(r"([\d.]+) ?(ms|d|h|m|s)")
        .captures_iter(text)
        .filter_map(|part| {
            let unit = match &part[2] {
                "d" => 86_400.0,
                "h" => 3600.0,
                "m" => 60.0,
                "s" => 1.0,
                _ => 0.001,
            };
            Some(part[1].parse::<f64>().ok()? * unit)
        });
    parts.reduce(|sum, part| sum + part)
}

/// Folds the rows under each heading of the text around the logs, such as a build-time profile.
#[derive(Clone, Default)]
struct Tables {
    groups: Groups,
    /// The first and the last row so far.
    rows: Option<(u64, u64)>,
    under_heading: bool,
}

impl Tables {
    fn read(&mut self, line: &Line) {
        let text = line.text.trim_end();
        let is_row =
            text.starts_with([' ', '|']) || text.starts_with(|first: char| first.is_ascii_digit());
        if is_row && self.under_heading {
            self.rows = Some((
                self.rows.map_or(line.number, |(first, _)| first),
                line.number,
            ));
        } else if !text.is_empty() {
            self.end();
            self.under_heading = text.ends_with(':') || text.starts_with(['*', '#']);
        }
    }

    fn end(&mut self) {
        self.under_heading = false;
        if let Some((first, last)) = self
            .rows
            .take()
            .filter(|(first, last)| last - first >= SHORTEST_TABLE)
        {
            self.groups.open(first, "table");
            self.groups.close(last);
        }
    }

    /// The outline of a page that tells of one run.
    fn outline(&self, jobs: Vec<Job>) -> Outline {
        Outline {
            runs: vec![Run {
                jobs,
                ..Run::default()
            }],
            folds: self.folds(),
            unlisted_steps: 0,
        }
    }

    fn folds(&self) -> Vec<Fold> {
        let mut all = self.clone();
        all.end();
        all.groups.done
    }
}
