//! A Buildbot step's log, with or without `@@@` annotations.

use super::head::{LogHead, LogMark, LogMarks, Strength};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::steps::{StepTree, any_has, set_verdict, status_of_exit_code};
use crate::model::{Job, LogId, Span, Status, StatusFrom};

pub const PROVIDER: Provider = Provider {
    name: "Buildbot",
    detect,
    trigger_words: &["@@@", EXIT, HEADER_END, ELAPSED],
    one_job: true,
    reader: |log| Box::new(BuildbotReader::new(log)),
};

/// Starts the last line of the header in which the worker lists the command and its environment.
const HEADER_END: &str = " using PTY: ";
const EXIT: &str = "program finished with exit code";
const ELAPSED: &str = "elapsedTime=";

const FAILURE_ANNOTATIONS: [&str; 4] = [
    "STEP_FAILURE",
    "STEP_EXCEPTION",
    "BUILD_FAILED",
    "BUILD_EXCEPTION",
];

const STEP: LogMark = LogMark::Start("@@@BUILD_STEP");

const MARKS: LogMarks = LogMarks {
    opening: &[STEP],
    later: &[LogMark::Verdict(EXIT, |text| text.starts_with(EXIT))],
    supporting: &[LogMark::Start(ELAPSED)],
};

const MARKS_WITH_HEADER: LogMarks = LogMarks {
    opening: &[LogMark::Start(" argv: "), LogMark::Start(HEADER_END), STEP],
    ..MARKS
};

/// Other programs print ` argv: ` too, so that line counts only with the rest of a worker's header.
fn detect(head: &LogHead) -> Option<Strength> {
    let has_header =
        head.has(LogMark::Start(HEADER_END)) || head.has(LogMark::Start(" watching logfiles "));
    if has_header {
        head.strength(&MARKS_WITH_HEADER)
    } else {
        head.strength(&MARKS)
    }
}

#[derive(Default)]
struct BuildbotReader {
    log: LogId,
    steps: StepTree,
    job: Job,
    closing: Option<Span>,
    header_seen: bool,
}

impl BuildbotReader {
    fn new(log: LogId) -> Self {
        Self {
            log,
            steps: StepTree::new(log, Status::Passed),
            ..Self::default()
        }
    }

    fn read_annotation(&mut self, annotation: &str, line: &ProviderLine) {
        if let Some(name) = annotation.strip_prefix("BUILD_STEP") {
            self.steps
                .start_with_header(0, name.trim_start_matches('@'), line);
        } else if FAILURE_ANNOTATIONS.contains(&annotation) {
            self.steps.mark(Status::Failed);
        }
    }
}

impl OutlineReader for BuildbotReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let text = line.text.trim_end();
        if let Some(annotation) = annotation(text) {
            self.read_annotation(annotation, line);
        } else if text.starts_with(HEADER_END) && !self.header_seen {
            self.header_seen = true;
            let step = self.steps.start_at(0, "command", LineAndTime::untimed(1));
            step.header = line.number;
        } else if let Some(rest) = text.strip_prefix(EXIT)
            && let Some(code) = rest.strip_prefix(' ')
        {
            self.job.status = status_of_exit_code(code);
            self.job.status_from = StatusFrom::Exit;
            self.closing = Some(line.span(self.log));
        } else if let Some(number) = text.strip_prefix(ELAPSED) {
            let seconds = number.parse::<f64>().ok();
            self.job.seconds = seconds.filter(|seconds| seconds.is_finite());
        }
        NextLine::Marked
    }

    fn closing(&self) -> Option<Span> {
        self.closing
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let mut job = self.job.clone();
        job.steps = self.steps.finish(end, Status::Unknown);
        if any_has(&job.steps, Status::Failed) {
            set_verdict(&mut job, Status::Failed);
        } else if let Some(last) = job.steps.last_mut() {
            last.status = job.status;
        }
        self.steps.outline(job, end, None)
    }
}

/// Matches: "@@@BUILD_STEP compile@@@"
fn annotation(text: &str) -> Option<&str> {
    text.strip_prefix("@@@")?.strip_suffix("@@@")
}
