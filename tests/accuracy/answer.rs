//! What whyred says of a log.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use serde::Deserialize;

/// So much of a message, and so many of its items, are read at a glance.
const CHARACTERS_READ: usize = 300;
const ITEMS_READ: usize = 3;

pub struct Answer {
    pub has_failed: bool,
    /// The cause first.
    pub findings: Vec<Finding>,
}

#[derive(Deserialize)]
pub struct Finding {
    role: String,
    guess: bool,
    pub line: u64,
    pub first_line: u64,
    pub last_line: u64,
    message: String,
    expected: Option<String>,
    actual: Option<String>,
    items: Vec<String>,
    location: Option<Location>,
    frames: Vec<Frame>,
}

#[derive(Deserialize)]
struct Location {
    file: String,
    line: Option<u64>,
}

#[derive(Deserialize)]
struct Frame {
    own: bool,
}

#[derive(Deserialize)]
struct Report {
    runs: Vec<Run>,
    problems: Vec<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    message: String,
}

#[derive(Deserialize)]
struct Run {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
struct Job {
    status: String,
    findings: Vec<Finding>,
}

impl Finding {
    pub fn is_warning(&self) -> bool {
        self.role == "warning"
    }

    pub fn is_sure_cause(&self) -> bool {
        self.role == "cause" && !self.guess
    }

    /// Whether what a person reads first of it holds any of `pieces`.
    pub fn says_any(&self, pieces: &[String]) -> bool {
        let values = self.expected.iter().chain(&self.actual);
        let items = self.items.iter().take(ITEMS_READ);
        let parts = [&self.message].into_iter().chain(values).chain(items);
        let starts: Vec<String> = parts
            .map(|part| part.chars().take(CHARACTERS_READ).collect())
            .collect();
        let read = plain(&starts.join(" "));
        pieces.iter().any(|piece| read.contains(&plain(piece)))
    }

    /// Whether it is at one of `places`. With none, it must claim no place in the project.
    pub fn is_at_any(&self, places: &[String]) -> bool {
        let Some(location) = &self.location else {
            return places.is_empty();
        };
        if places.is_empty() {
            return !self.frames.is_empty() && !self.frames.iter().any(|frame| frame.own);
        }
        let name = location.file.rsplit(['/', '\\']).next().unwrap_or_default();
        let with_line = location.line.map(|line| format!("{name}:{line}"));
        places
            .iter()
            .any(|place| place == name || Some(place) == with_line.as_ref())
    }
}

/// In lower case, without quotes, and with one blank between words.
fn plain(text: &str) -> String {
    let unquoted = text
        .replace(['"', '\'', '`', '‘', '’', '“', '”'], "")
        .to_lowercase();
    let words: Vec<&str> = unquoted.split_whitespace().collect();
    words.join(" ")
}

impl Answer {
    pub fn on(log: &Path) -> Result<Self> {
        // Nobody's own rules may change the figures.
        let empty_folder = tempfile::tempdir()?;
        let output = Command::new(env!("CARGO_BIN_EXE_whyred"))
            .args(["report", "--format", "json"])
            .arg(std::path::absolute(log)?)
            .current_dir(&empty_folder)
            .env("XDG_CONFIG_HOME", empty_folder.path())
            .stdin(Stdio::null())
            .output()?;
        if !output.status.success() {
            bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
        }
        let report: Report = serde_json::from_slice(&output.stdout)?;
        for problem in &report.problems {
            eprintln!("note: {}: {}", log.display(), problem.message);
        }
        let mut jobs: Vec<Job> = report.runs.into_iter().flat_map(|run| run.jobs).collect();
        let has_failed = jobs.iter().any(|job| job.status == "failed");
        if has_failed {
            jobs.retain(|job| job.status == "failed");
        }
        let findings = jobs.into_iter().flat_map(|job| job.findings).collect();
        Ok(Self {
            has_failed,
            findings,
        })
    }
}
