//! A pull request's thread with an AutoTester bot. Each round of tests is a run, with a job for each Jenkins job.

use std::borrow::Cow;

use super::sections::ReportSection::{AboveExcerpt, Excerpt, JobDetails, Prose};
use super::sections::Shape::{self, Any, Holds, Is, Parse, Starts, Wordings};
use super::sections::{
    IN_EXCERPT, MOST_ITEMS, Marker, MarkerLine, PastedReport, ReportFormat, enter, excerpted_job,
    extend_excerpt, on, read_prose,
};
use super::{is_only_markup, plain_text};
use crate::model::{Job, Run, Status};
use crate::provider::commit::as_commit;
use crate::provider::head::{LogMark, LogMarks};
use crate::provider::jenkins::verdict;
use crate::provider::reader::{LineAndTime, Outline, Provider, ProviderLine};
use crate::provider::steps::set_verdict;
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "AutoTester thread",
    detect: |head| head.report_strength(&MARKS),
    trigger_words: &[],
    one_job: false,
    reader: |log| PastedReport::reader(log, Thread::default()),
};

const FLAG: &str = "Status Flag '";
const CONSOLE: &str = "Console Output (";
const CONSOLE_ENDS: [&str; 3] = ["</code>", "</pre>", "</details>"];
const JOB_NAME: &str = "Test Name: ";
/// The end of the name of the parameter that holds the commit under test.
const COMMIT: &str = "SOURCE_SHA";

const MARKS: LogMarks = LogMarks {
    opening: &[LogMark::Text(FLAG, is_autotester_flag)],
    later: &[],
    supporting: &[
        LogMark::Anywhere(CONSOLE),
        LogMark::Anywhere(JOB_NAME),
        LogMark::Anywhere("Pull Request Auto Testing "),
    ],
};

const CONSOLE_HEADING: Shape = Wordings(&[
    // Matches: "Console Output (last 100 lines) : gcc # 7 (click to expand)"
    (Holds(CONSOLE), || {
        pattern!(r"Console Output \(last \d+ lines\) ?: (?<job>.*?) # ?\d+")
    }),
    // Matches: "gcc # 7 FAILED (click to see last 100 lines of console output)"
    (Holds("console output)"), || {
        pattern!(r"^(?<job>.*?) # ?\d+ *(?<status>[A-Z_]*)[ *]*\(click to ")
    }),
]);

#[derive(Default)]
struct Thread {
    rounds: Vec<Run>,
    /// The latest round was announced but has no results yet, so the next results belong to it.
    awaits_results: bool,
    /// The index, in the latest round, of the job that the text is about.
    selected: Option<usize>,
}

impl ReportFormat for Thread {
    const MARKERS: &[Marker<Self>] = &[
        on(Starts(FLAG), read_flag),
        on(CONSOLE_HEADING, start_console),
        on(Any, read_console).within(IN_EXCERPT),
        on(Parse(job_name), |report, line| {
            select_job(report, line.value())
        }),
        on(Starts("Status: "), read_status),
        on(Starts("Result: "), read_status),
        enter(Is("Test Results"), JobDetails),
        on(Any, read_test_result).within(&[JobDetails]),
        on(Holds(COMMIT), read_commit),
        // In HTML each cell of a table has its own line.
        on(Any, read_commit).when(|report, _| report.previous_text.ends_with(COMMIT)),
        on(Any, read_prose),
    ];

    fn text(line: &str) -> Cow<'_, str> {
        plain_text(line).into()
    }

    fn after_line(report: &mut PastedReport<Self>, line: &ProviderLine) {
        if report.section == JobDetails && line.text.contains("</table>") {
            report.section = Prose;
        }
    }

    fn outline(report: &PastedReport<Self>, _: LineAndTime) -> Outline {
        let mut runs = report.format.rounds.clone();
        runs.retain(|run| !run.jobs.is_empty());
        Outline {
            runs,
            folds: report.tables.folds(),
            unlisted_steps: 0,
        }
    }
}

impl Thread {
    fn selected_job(&mut self) -> Option<&mut Job> {
        self.rounds.last_mut()?.jobs.get_mut(self.selected?)
    }

    fn set_status(&mut self, word: &str) {
        if let Some(status) = parse_status(word)
            && let Some(job) = self.selected_job()
        {
            set_verdict(job, status);
        }
    }
}

// Matches: "Status Flag 'Pull Request AutoTester' - Jenkins Testing: 1 or more Jobs FAILED"
fn read_flag(report: &mut PastedReport<Thread>, line: &MarkerLine) {
    let thread = &mut report.format;
    let announces = line.text.contains("Testing Jenkins Projects");
    let gives_results = line.text.contains("Jenkins Testing:");
    let starts_round = announces || (gives_results && !thread.awaits_results);
    if starts_round && thread.rounds.len() < MOST_ITEMS {
        let name = format!("round {}", thread.rounds.len() + 1);
        thread.rounds.push(Run {
            name,
            ..Run::default()
        });
    }
    if gives_results {
        thread.awaits_results = false;
    } else if announces {
        thread.awaits_results = true;
    }
    thread.selected = None;
    report.section = Prose;
}

/// Adds the job to the latest round if it is new there.
fn select_job(report: &mut PastedReport<Thread>, name: &str) {
    report.section = Prose;
    let thread = &mut report.format;
    let Some(round) = thread.rounds.last_mut() else {
        return;
    };
    let job = excerpted_job(name, report.log);
    thread.selected = round.jobs.iter().position(|known| known.name == job.name);
    if thread.selected.is_none() && round.jobs.len() < MOST_ITEMS {
        thread.selected = Some(round.jobs.len());
        round.jobs.push(job);
    }
}

fn read_status(report: &mut PastedReport<Thread>, line: &MarkerLine) {
    report.format.set_status(line.value());
}

fn start_console(report: &mut PastedReport<Thread>, line: &MarkerLine) {
    report.tables.end();
    select_job(report, line.group("job"));
    report.format.set_status(line.group("status"));
    report.section = AboveExcerpt;
}

fn read_console(report: &mut PastedReport<Thread>, line: &MarkerLine) {
    let with_markup = line.source.text;
    if !is_only_markup(with_markup) {
        add_console_line(report, line);
    }
    let end = with_markup.trim_end();
    if CONSOLE_ENDS.iter().any(|tag| end.ends_with(tag)) {
        report.section = Prose;
    }
}

fn add_console_line(report: &mut PastedReport<Thread>, line: &MarkerLine) {
    let is_first = report.section == AboveExcerpt;
    let verdict = verdict::of_last_line(line.text);
    report.section = if verdict.is_some() { Prose } else { Excerpt };
    let Some(job) = report.format.selected_job() else {
        return;
    };
    if is_first {
        job.spans.push(line.span);
    }
    extend_excerpt(job, line.source.number);
    if let Some(status) = verdict
        && job.status == Status::Unknown
    {
        set_verdict(job, status);
    }
}

/// Gives the job the header of the table of tests, and the rows of the tests that failed.
fn read_test_result(report: &mut PastedReport<Thread>, line: &MarkerLine) {
    let cells = line.text.split([' ', '\t', '|']);
    let words: Vec<&str> = cells.filter(|word| !word.is_empty()).collect();
    let row_status = words.last().and_then(|word| parse_status(word));
    let is_header = words == ["Test", "Name", "Status"];
    if row_status != Some(Status::Failed) && !is_header {
        return;
    }
    let mut span = line.span;
    // The status stands alone, so the test's name was on the line before.
    if words.len() == 1 {
        span.first = report.previous_number;
    }
    if let Some(job) = report.format.selected_job()
        && job.spans.len() < MOST_ITEMS
        && job.spans.last().is_none_or(|above| above.last < span.first)
    {
        job.spans.push(span);
    }
}

// Matches: "APP_SOURCE_SHA | 1a2b3c4d", or the second cell alone
fn read_commit(report: &mut PastedReport<Thread>, line: &MarkerLine) {
    let (_, cell) = line.text.split_once(COMMIT).unwrap_or(("", line.text));
    if let Some(commit) = as_commit(cell.trim_matches([' ', '|', '\t']))
        && let Some(round) = report.format.rounds.last_mut()
    {
        round.commit = Some(commit);
    }
}

fn is_autotester_flag(text: &str) -> bool {
    plain_text(text).starts_with(FLAG) && text.contains("AutoTester")
}

fn parse_status(word: &str) -> Option<Status> {
    match word.trim_matches([' ', '*']) {
        "PASSED" => Some(Status::Passed),
        "FAILED" | "ERROR" => Some(Status::Failed),
        other => verdict::of_result(other),
    }
}

/// The name in `Test Name: NAME` or `Job: NAME`.
fn job_name(text: &str) -> Option<&str> {
    if let Some(name) = text.strip_prefix(JOB_NAME) {
        return Some(name);
    }
    // A name has no spaces. The bot also prints `Job: - Status: FAILURE`, and people's comments may start so too.
    let name = text.strip_prefix("Job: ")?;
    if name.contains(' ') {
        return None;
    }
    Some(name)
}
