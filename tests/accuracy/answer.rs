//! What whyred says of a log.

use std::path::Path;

use anyhow::Result;
use whyred::model::{Finding, Role, Status};
use whyred::{Analyzer, Input, Inputs};

/// So much of a message, and so many of its items, are read at a glance.
const CHARACTERS_READ: usize = 300;
const ITEMS_READ: usize = 3;

pub struct Answer {
    pub has_failed: bool,
    /// The cause first.
    pub findings: Vec<Finding>,
}

pub fn is_sure_cause(finding: &Finding) -> bool {
    finding.role == Role::Cause && !finding.guess
}

/// Whether what a person reads first of a finding holds any of `pieces`.
pub fn says_any(finding: &Finding, pieces: &[String]) -> bool {
    let values = finding
        .values
        .iter()
        .flat_map(|values| [&values.expected, &values.actual]);
    let items = finding.items.iter().take(ITEMS_READ);
    let parts = [&finding.message].into_iter().chain(values).chain(items);
    let starts: Vec<String> = parts
        .map(|part| part.chars().take(CHARACTERS_READ).collect())
        .collect();
    let read = plain(&starts.join(" "));
    pieces.iter().any(|piece| read.contains(&plain(piece)))
}

/// Whether a finding is at one of `places`. With none, it must claim no place in the project.
pub fn is_at_any(finding: &Finding, places: &[String]) -> bool {
    let Some(location) = &finding.location else {
        return places.is_empty();
    };
    if places.is_empty() {
        return !finding.frames.is_empty() && !finding.frames.iter().any(|frame| frame.is_own);
    }
    let is_its_place = |place: &String| place == location.file_name() || *place == location.short();
    places.iter().any(is_its_place)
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
    pub fn on(log: &Path, analyzer: &Analyzer) -> Result<Self> {
        let mut inputs = Inputs::default();
        inputs.open(Input::Path(log.into()))?;
        let report = analyzer.diagnose(inputs)?;
        for problem in report.problems() {
            eprintln!("note: {}: {}", log.display(), problem.message);
        }
        let mut jobs = Vec::from_iter(report.runs().iter().flat_map(|run| &run.jobs));
        let has_failed = jobs.iter().any(|job| job.status == Status::Failed);
        if has_failed {
            jobs.retain(|job| job.status == Status::Failed);
        }
        let findings = jobs
            .iter()
            .flat_map(|job| job.findings())
            .cloned()
            .collect();
        Ok(Self {
            has_failed,
            findings,
        })
    }
}
