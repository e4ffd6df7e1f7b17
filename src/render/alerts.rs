//! `--bell`: when to ring for a live build, and the bytes that ring and send the terminal's notification.

use std::collections::HashMap;

use super::words;
use crate::engine::Report;
use crate::model::{DiagnosedJob, LogId, Status};
use crate::text::secrets::mask;
use crate::text::width::fit;

const LONGEST_TEXT: usize = 200;

#[derive(Default)]
pub struct Alerts {
    /// The logs whose jobs were seen running, and whether their first errors have been told.
    watched: HashMap<LogId, bool>,
}

impl Alerts {
    /// What is new in `report`: the end of a run that was seen running, or else a running job's first error.
    pub fn next(&mut self, report: &Report) -> Option<String> {
        if !report.complete {
            return None;
        }
        let mut alert = None;
        for (index, run) in report.runs.iter().enumerate() {
            if run.jobs.iter().any(|job| job.status == Status::Running) {
                for job in &run.jobs {
                    alert = self.first_error_of(job).or(alert);
                }
                continue;
            }
            let watched = run
                .jobs
                .iter()
                .filter_map(|job| self.watched.remove(&job.log));
            if watched.count() > 0 {
                alert = Some(end_of(report, index));
            }
        }
        alert
    }

    fn first_error_of(&mut self, job: &DiagnosedJob) -> Option<String> {
        if job.status == Status::Running {
            self.watched.entry(job.log).or_default();
        }
        let is_told = self.watched.get_mut(&job.log)?;
        let error = job
            .findings()
            .iter()
            .find(|finding| job.is_failed_by(finding))?;
        let was_told = std::mem::replace(is_told, true);
        (!was_told).then(|| format!("error in {}: {}", job.name, error.message))
    }
}

fn end_of(report: &Report, index: usize) -> String {
    let run = &report.runs[index];
    let mut text = match &run.jobs[..] {
        [job] if job.status == Status::Unknown => format!("{} has ended", job.name),
        [job] => format!("{} {}", job.name, job.status.word()),
        _ => format!("{}: {}", run.name, words::summary(report, index).1),
    };
    let opening = report.opening_in(index);
    if let Some(cause) = opening.and_then(|cell| report.runs.at(cell).cause()) {
        text += &format!(": {}", cause.message);
    }
    text
}

/// A notification and a bell. A terminal that knows both forms of the notification would show it twice.
pub fn escape(alert: &str) -> String {
    let text = fit(&mask(alert), LONGEST_TEXT).replace(';', ",");
    let term = std::env::var("TERM").unwrap_or_default();
    let wants_title = term.starts_with("rxvt") || std::env::var_os("VTE_VERSION").is_some();
    match wants_title {
        true => format!("\x1b]777;notify;whyred;{text}\x1b\\\x07"),
        false => format!("\x1b]9;whyred: {text}\x1b\\\x07"),
    }
}
