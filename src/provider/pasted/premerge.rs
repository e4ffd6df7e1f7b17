//! A pre-merge bot's comment: a job for each "Test Results" heading, with its counts and an excerpt for each failure.

use super::is_only_markup;
use super::sections::ReportSection::{AboveExcerpt, Excerpt, JobDetails, Prose};
use super::sections::Shape::{Any, Ends, Is, Parse, Starts, Test};
use super::sections::{
    IN_EXCERPT, MOST_ITEMS, Marker, MarkerLine, PastedReport, ReportFormat, enter, excerpt_step,
    extend_excerpt, has_room_for_job, on, read_prose,
};
use crate::model::{Span, Status};
use crate::provider::head::{LogHead, LogMark, LogMarks, Strength};
use crate::provider::reader::Provider;
use crate::provider::steps::{end_header, set_verdict, tidy_name};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "pre-merge comment",
    detect,
    trigger_words: &[],
    one_job: false,
    reader: |log| PastedReport::reader(log, Comment::default()),
};

const HEADING_END: &str = " Test Results";
const COUNT: LogMark = LogMark::Text(" test", |text| test_count(text).is_some());
const OUTCOME: LogMark = LogMark::Text("The build ", |text| outcome(text).is_some());
const ALREADY_FAILING: &str = "(Likely Already Failing)";

const MARKS: LogMarks = LogMarks {
    opening: &[LogMark::Text(HEADING_END, |text| heading(text).is_some())],
    later: &[],
    supporting: &[COUNT, OUTCOME],
};

#[derive(Default)]
struct Comment {
    /// The current job's text was copied from a browser, so no tags mark its failures.
    is_rendered: bool,
}

impl ReportFormat for Comment {
    const MARKERS: &[Marker<Self>] = &[
        on(Parse(heading), start_job)
            .when(|report, line| !report.in_fence && has_room_for_job(report, line)),
        on(Any, read_prose).within(&[Prose]),
        on(Any, read_output)
            .within(IN_EXCERPT)
            .when(|report, _| report.in_fence),
        on(Parse(summary_element), start_named_failure),
        on(Ends(ALREADY_FAILING), start_named_failure).when(|report, _| report.format.is_rendered),
        on(Test(starts_output), start_failure_named_above)
            .within(&[JobDetails, Excerpt])
            .when(|report, _| report.format.is_rendered),
        enter(Is("</details>"), JobDetails),
        enter(Starts("If these failures are unrelated"), JobDetails),
        on(Any, read_output).within(IN_EXCERPT),
        on(Any, read_results),
    ];
}

fn start_job(report: &mut PastedReport<Comment>, line: &MarkerLine) {
    report.add_job(line.value());
    report.section = JobDetails;
    report.format.is_rendered = !line.text.starts_with('#');
}

fn read_results(report: &mut PastedReport<Comment>, line: &MarkerLine) {
    let Some(job) = report.jobs.last_mut() else {
        return;
    };
    if let Some(count) = test_count(line.text) {
        let note = match &job.note {
            Some(earlier) => tidy_name(&format!("{earlier}, {count}")),
            None => count.to_owned(),
        };
        job.note = Some(note);
        if count.ends_with("failed") {
            set_verdict(job, Status::Failed);
        }
    } else if let Some(status) = outcome(line.text) {
        set_verdict(job, status);
    }
}

fn start_named_failure(report: &mut PastedReport<Comment>, line: &MarkerLine) {
    start_failure(report, line.value(), line.source.number);
}

/// In rendered text, a failure's name is recognised only by the output on the next line.
fn start_failure_named_above(report: &mut PastedReport<Comment>, line: &MarkerLine) {
    let name = report.previous_text.clone();
    start_failure(report, &name, report.previous_number);
    read_output(report, line);
}

fn start_failure(report: &mut PastedReport<Comment>, name: &str, line: u64) {
    let Some(job) = report.jobs.last_mut() else {
        return;
    };
    let is_taken = job.spans.last().is_some_and(|above| above.first >= line);
    if is_taken || job.steps.len() >= MOST_ITEMS {
        return;
    }
    // A name that was recognised late is already in the excerpt above.
    if job.spans.last().is_some_and(|above| above.last >= line) {
        extend_excerpt(job, line - 1);
    }
    let span = Span {
        log: report.log,
        first: line,
        last: line,
    };
    let mut step = excerpt_step(name, Status::Failed, span);
    step.yields = name.ends_with(ALREADY_FAILING);
    job.steps.push(step);
    job.spans.push(span);
    set_verdict(job, Status::Failed);
    report.section = AboveExcerpt;
}

fn read_output(report: &mut PastedReport<Comment>, line: &MarkerLine) {
    let Some(job) = report.jobs.last_mut() else {
        return;
    };
    if is_only_markup(line.text) {
        return;
    }
    extend_excerpt(job, line.source.number);
    // The bot's note on why the test was likely failing already is no part of the output.
    if report.section == AboveExcerpt
        && line.text.starts_with("This test is ")
        && let Some(step) = job.steps.last_mut()
    {
        end_header(step, line.source.number);
        return;
    }
    // The bot quotes the failure itself, so the cause is among the job's lines.
    job.excerpt = false;
    report.section = Excerpt;
}

/// Many tools print such a heading, so it counts only with a count of tests or the build's outcome.
fn detect(head: &LogHead) -> Option<Strength> {
    let strength = head.report_strength(&MARKS)?;
    if head.has(COUNT) || head.has(OUTCOME) {
        Some(strength)
    } else {
        None
    }
}

/// The job's name in `# :penguin: Linux Test Results`, or in `🐧 Linux Test Results` as a browser shows it.
fn heading(text: &str) -> Option<&str> {
    let title = text.trim_end().strip_suffix(HEADING_END)?;
    let captures = pattern!(r"^(?:#+ *(?::\w+: |[^ -~]+ )?|[🐧🪟🍎] )(.+)").captures(title)?;
    Some(captures.get(1)?.as_str())
}

/// The text of an item such as `* 12 tests passed`.
fn test_count(text: &str) -> Option<&str> {
    let item = text.trim_start_matches([' ', '*', '•']);
    let is_count = pattern!(r"^\d+ tests? (passed|skipped|failed)\s*$").is_match(item);
    if is_count { Some(item) } else { None }
}

fn outcome(text: &str) -> Option<Status> {
    if text.contains("another part of the build") || text.starts_with("The build failed") {
        Some(Status::Failed)
    } else if text.contains("The build succeeded and ") {
        Some(Status::Passed)
    } else {
        None
    }
}

/// The failure's name in `<summary>NAME</summary>`.
fn summary_element(text: &str) -> Option<&str> {
    let text = text.trim_start_matches("<details>");
    text.strip_prefix("<summary>")?.strip_suffix("</summary>")
}

/// Whether a line is the first that lit or ninja prints of a failure.
fn starts_output(text: &str) -> bool {
    text.starts_with("Exit Code: ") || text.starts_with("FAILED: ")
}
