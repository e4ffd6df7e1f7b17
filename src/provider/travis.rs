//! A Travis CI job's log: each timed command is a step.

use memchr::memmem;

use super::commit::commit_after;
use super::head::{LogMark, LogMarks};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::steps::{StepTree, fail_if_any_step_did, set_verdict, status_of_exit_code};
use crate::line::timestamp::seconds_between;
use crate::model::{Job, LogId, Span, Status, Step, Time};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "Travis CI",
    detect: |head| head.strength(&MARKS),
    trigger_words: &[
        "travis_time:",
        "exited with",
        "Your build has been",
        "No output has been",
        "has been terminated",
        "checkout -qf",
    ],
    one_job: true,
    reader: |log| Box::new(TravisReader::new(log)),
};

const VERDICT: &str = "Done. Your build exited";
const TIMER_START: &str = "travis_time:start:";
const TIMER_END: &str = "travis_time:end:";
/// A timer's times come within this many bytes of the start of its mark.
const TIMER_LENGTH: usize = 120;

const MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Anywhere("travis_fold:start:"),
        LogMark::Anywhere(TIMER_START),
    ],
    later: &[LogMark::Verdict(VERDICT, |text| text.starts_with(VERDICT))],
    supporting: &[LogMark::Anywhere(TIMER_END)],
};

#[derive(Default)]
struct TravisReader {
    log: LogId,
    steps: StepTree,
    job: Job,
    closing: Option<Span>,
    commit: Option<String>,
    ended: Option<Time>,
}

impl TravisReader {
    fn new(log: LogId) -> Self {
        Self {
            log,
            steps: StepTree::new(log, Status::Unknown),
            ..Self::default()
        }
    }

    /// Reads the times in `travis_time:end:ID:start=NS,finish=NS,duration=NS`, if the line has that mark.
    fn read_timer(&mut self, raw: &[u8]) {
        let Some(offset) = memmem::find(raw, TIMER_END.as_bytes()) else {
            return;
        };
        let end = raw.len().min(offset + TIMER_LENGTH);
        let mark = String::from_utf8_lossy(&raw[offset..end]);
        let start = time_after(&mark, "start=");
        let finish = time_after(&mark, "finish=");
        self.job.started = self.job.started.or(start);
        self.ended = finish.or(self.ended);
        if let Some(step) = self.steps.current()
            && step.seconds.is_none()
        {
            step.seconds = seconds_between(start, finish);
        }
    }
}

impl OutlineReader for TravisReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let text = line.text;
        self.read_timer(line.raw);

        if let Some(status) = command_status(text) {
            self.steps.mark(status);
            // End the step here: later output, such as an upload of artifacts, may have no command line of its own.
            self.steps.end(0, LineAndTime::untimed(line.number));
        } else if let Some(command) = text.strip_prefix("$ ")
            && memmem::find(line.raw, TIMER_START.as_bytes()).is_some()
        {
            self.steps.start_with_header(0, command, line);
        } else if let Some((_, code)) = text.split_once("Done. Your build exited with ") {
            let status = if code.starts_with('0') {
                Status::Passed
            } else {
                Status::Failed
            };
            set_verdict(&mut self.job, status);
            self.closing = Some(line.span(self.log));
        } else if text.starts_with("Your build has been stopped") {
            set_verdict(&mut self.job, Status::Failed);
        } else if reports_termination(text) {
            self.steps.mark(Status::Failed);
            set_verdict(&mut self.job, Status::Failed);
        }
        if self.commit.is_none() {
            self.commit = commit_after(text, "$ git checkout -qf ");
        }
        NextLine::Marked
    }

    fn closing(&self) -> Option<Span> {
        self.closing
    }

    fn outline(&self, mut end: LineAndTime) -> Outline {
        let mut job = self.job.clone();
        job.steps = self.steps.finish(end, Status::Unknown);
        pass_steps_before_last_verdict(&mut job.steps);
        fail_if_any_step_did(&mut job);
        end.time = self.ended;
        self.steps.outline(job, end, self.commit.clone())
    }
}

/// The status in `The command "make" exited with 2.`
fn command_status(text: &str) -> Option<Status> {
    if !text.contains("exited with") {
        return None;
    }
    let verdict =
        pattern!(r#"" (?:failed and )?exited with (?<code>\d+)(?: during \S+ ?)?\.?\s*$"#);
    let captures = verdict.captures(text)?;
    Some(status_of_exit_code(&captures["code"]))
}

fn reports_termination(text: &str) -> bool {
    text.starts_with("No output has been received")
        || text.trim_end().ends_with("has been terminated.")
}

/// A setup command prints a verdict only if it fails, so the steps before the last verdict passed.
fn pass_steps_before_last_verdict(steps: &mut [Step]) {
    let has_verdict = |step: &Step| step.status != Status::Unknown;
    let Some(last) = steps.iter().rposition(has_verdict) else {
        return;
    };
    for step in &mut steps[..last] {
        if step.status == Status::Unknown {
            step.status = Status::Passed;
        }
    }
}

fn time_after(mark: &str, field: &str) -> Option<Time> {
    let (_, rest) = mark.split_once(field)?;
    let nanoseconds: u64 = rest.split(',').next()?.parse().ok()?;
    Some(nanoseconds as Time / 1e9)
}
