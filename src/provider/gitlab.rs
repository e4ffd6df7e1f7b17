//! A GitLab job's log: sections, with the script's commands as steps inside them.

use super::head::{LogMark, LogMarks};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::steps::{StepTree, fail_last, set_verdict};
use crate::model::{Job, LogId, Span, Status, Step, Time};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "GitLab CI",
    detect: |head| head.strength(&MARKS),
    trigger_words: &[
        "section_start:",
        "section_end:",
        ";1m$ ",
        "Job succeeded",
        "Job failed",
        "Checking out ",
        "log exceeded limit",
    ],
    one_job: true,
    reader: |log| Box::new(GitLabReader::new(log)),
};

const MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Start("Running with gitlab-"),
        // A real mark is hidden, so a visible one is only the text of a script.
        LogMark::Text("section_start:", |text| !text.contains("section_start:")),
    ],
    later: &[],
    supporting: &[
        LogMark::Anywhere("section_end:"),
        LogMark::Start("Job succeeded"),
    ],
};

/// Sections that run whether or not the script failed.
const CLEANUP_SECTIONS: [&str; 5] = [
    "after_script",
    "archive_cache_on_failure",
    "upload_artifacts_on_failure",
    "cleanup_file_variables",
    "clear_working_directory",
];

#[derive(Default)]
struct GitLabReader {
    log: LogId,
    steps: StepTree,
    open_sections: usize,
    job: Job,
    closing: Option<Span>,
    commit: Option<String>,
    last_section_end: Option<Time>,
}

impl GitLabReader {
    fn new(log: LogId) -> Self {
        Self {
            log,
            steps: StepTree::new(log, Status::Passed),
            ..Self::default()
        }
    }

    /// Matches: "section_start:100:step_script\r". An editor may have turned the carriage return into a line break.
    fn read_section_marks(&mut self, line: &ProviderLine) {
        let raw = String::from_utf8_lossy(line.raw);
        let section_mark = pattern!(
            r"section_(?<edge>start|end):(?<time>\d+):(?<name>[\w.-]+)(\[[^\]]*\])?(\r|\n|$)"
        );
        for mark in section_mark.captures_iter(&raw) {
            let time = mark["time"].parse().ok();
            if &mark["edge"] == "start" {
                self.start_section(&mark["name"], line.number, time);
            } else {
                // A mark has no line of its own, so the text after it belongs to what comes next.
                self.end_section(line.number - 1, time);
            }
        }
    }

    fn start_section(&mut self, name: &str, line: u64, time: Option<Time>) {
        self.job.started = self.job.started.or(time);
        self.steps
            .start_at(self.open_sections, name, LineAndTime { line, time });
        self.open_sections = self.steps.depth();
    }

    fn end_section(&mut self, line: u64, time: Option<Time>) {
        self.last_section_end = time;
        self.open_sections = self.open_sections.saturating_sub(1);
        self.steps
            .end(self.open_sections, LineAndTime { line, time });
    }
}

impl OutlineReader for GitLabReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let text = line.text;
        if memchr::memmem::find(line.raw, b"section_").is_some() {
            self.read_section_marks(line);
        }
        if let Some(command) = text.strip_prefix("$ ") {
            self.steps
                .start_with_header(self.open_sections, command, line);
        } else if let Some(status) = verdict(text) {
            set_verdict(&mut self.job, status);
            self.closing = Some(line.span(self.log));
        } else if text.starts_with("Job's log exceeded limit") {
            self.job.truncated = true;
        } else if self.commit.is_none() {
            self.commit = checked_out_commit(text);
        }
        NextLine::Marked
    }

    fn closing(&self) -> Option<Span> {
        self.closing
    }

    fn outline(&self, mut end: LineAndTime) -> Outline {
        let mut job = self.job.clone();
        if job.status == Status::Failed {
            job.steps = self.steps.finish(end, Status::Unknown);
            fail_last(&mut job.steps, can_fail_job);
        } else {
            job.steps = self.steps.finish(end, job.status);
        }
        // Without stamps, only the section marks tell the time.
        if end.time.is_none() && self.open_sections == 0 {
            end.time = self.last_section_end;
        }
        self.steps.outline(job, end, self.commit.clone())
    }
}

/// Matches: "Job succeeded" and "ERROR: Job failed: exit code 1"
fn verdict(text: &str) -> Option<Status> {
    if text == "Job succeeded" {
        return Some(Status::Passed);
    }
    let message = text
        .strip_prefix("ERROR: ")
        .or(text.strip_prefix("WARNING: "))
        .unwrap_or(text);
    if !message.starts_with("Job failed") {
        None
    } else if message.ends_with("canceled") {
        Some(Status::Cancelled)
    } else {
        Some(Status::Failed)
    }
}

/// Matches: "Checking out 1a2b3c4d as detached HEAD (ref is main)..."
fn checked_out_commit(text: &str) -> Option<String> {
    let captures = pattern!(r"^Checking out ([0-9a-f]{7,40}) as ").captures(text)?;
    Some(captures[1].to_owned())
}

fn can_fail_job(step: &Step) -> bool {
    !CLEANUP_SECTIONS.contains(&step.name.as_str())
}

/// The list in `test: [linux, 1.80]`.
pub fn matrix_values(name: &str) -> Option<&str> {
    let (_, rest) = name.split_once(": [")?;
    rest.strip_suffix(']')
}
