//! What whyred says of a log.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use serde::Deserialize;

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
