//! A folder of logs with its `labels.jsonl`. `docs/accuracy.md` gives the format.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// A cause counts as marked this many lines outside a range.
const SLACK: u64 = 3;

#[derive(Deserialize)]
pub struct Label {
    pub set: String,
    pub log: PathBuf,
    #[serde(rename = "label")]
    pub extent: Extent,
    pub ranges: Vec<Range>,
    /// The lines of the run's other errors.
    #[serde(default)]
    pub peers: Vec<Range>,
    /// Pieces of the log, any one of which tells what is wrong.
    pub says: Option<Vec<String>>,
    /// The right places, as `name:line` or `name`. Empty if the log names none of the project's.
    #[serde(default)]
    pub place: Vec<String>,
    /// A passing log of the same job.
    pub green: Option<PathBuf>,
}

/// The log of a build that passed.
#[derive(Deserialize)]
pub struct Passing {
    pub log: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    /// The lines that explain the failure.
    Lines,
    /// The whole step that failed.
    Step,
}

/// Lines count from 1, and both ends are included.
#[derive(Clone, Copy, Deserialize)]
pub struct Range {
    pub first: u64,
    pub last: u64,
}

impl Range {
    fn lines(self) -> u64 {
        (self.last + 1).saturating_sub(self.first)
    }

    fn is_near(self, line: u64) -> bool {
        line + SLACK >= self.first && line <= self.last + SLACK
    }

    pub fn f1_against(self, other: Self) -> f64 {
        let shared = Self {
            first: self.first.max(other.first),
            last: self.last.min(other.last),
        };
        2.0 * shared.lines() as f64 / (self.lines() + other.lines()) as f64
    }
}

impl Label {
    pub fn marks(&self, line: u64) -> bool {
        self.ranges.iter().any(|range| range.is_near(line))
    }

    /// Whether a line is that of any of the run's errors.
    pub fn has_error_on(&self, line: u64) -> bool {
        self.marks(line) || self.peers.iter().any(|range| range.is_near(line))
    }
}

/// The rows of a file of JSON lines.
pub fn read<Row: DeserializeOwned>(path: &Path) -> Result<Vec<Row>> {
    let text = std::fs::read_to_string(path).context(path.display().to_string())?;
    let mut labels = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if !line.trim().is_empty() {
            let label = serde_json::from_str(line);
            labels.push(label.with_context(|| format!("{}:{number}", path.display()))?);
        }
    }
    Ok(labels)
}
