//! Buildbot's failure mail or comment: a job for each builder named, with an excerpt for each failed step.
//!
//! A mail that quotes no step gets one step, which holds the mail's own summary of the failure.

use super::sections::ReportSection::{Excerpt, JobDetails, Prose, Summary};
use super::sections::Shape::{self, Any, Holds, Is, Starts, Test, Wordings};
use super::sections::{
    MOST_ITEMS, Marker, MarkerLine, PastedReport, ReportFormat, enter, excerpt_step,
    extend_excerpt, has_room_for_job, on, read_prose,
};
use crate::model::Status;
use crate::provider::head::{Grade, LogHead, LogMark, LogMarks, Strength};
use crate::provider::reader::Provider;
use crate::provider::steps::set_verdict;
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "Buildbot mail",
    detect,
    trigger_words: &[],
    one_job: false,
    reader: |log| PastedReport::reader(log, Mail),
};

const NOTICE: &str = "Buildbot has detected a ";
/// The wording of Buildbot's newer templates.
const PASSIVE_NOTICE: &str = " has been detected on builder ";
/// The wording of a comment on a pull request.
const GREETING: &str = "Hi! The buildbot ";
const RESULTS: &str = "Summary of the results of the build";

const BODY: &[LogMark] = &[
    LogMark::Anywhere("Full details are available at"),
    LogMark::Start(RESULTS),
    LogMark::Start("Worker for this Build"),
    LogMark::Text("Step ", |text| STEP_HEADING.fits(text)),
];

const MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Text(NOTICE, starts_with_notice),
        LogMark::Text(PASSIVE_NOTICE, is_other_notice),
        LogMark::Text(GREETING, is_other_notice),
    ],
    later: &[],
    supporting: BODY,
};

const MARKS_WITH_NOTICE_ANYWHERE: LogMarks = LogMarks {
    opening: MARKS.opening,
    later: &[LogMark::Anywhere(NOTICE)],
    supporting: BODY,
};

const BUILDER_NOTICE: Shape = Wordings(&[
    // Matches: "The Buildbot has detected a new failure on builder linux while building app."
    (Holds(NOTICE), || {
        pattern!(
            r"has detected a (?<result>.*?) (?:on builder|of) (?<name>`.*?`|.*?)(?: running on | while building| on \S+\.$|\.?$)"
        )
    }),
    // Matches: "A new failure has been detected on builder linux while building app."
    (Holds(PASSIVE_NOTICE), || {
        pattern!(
            r"^An? (?<result>[\w ]+) has been detected on builder (?<name>.*?)(?: while building|\.?$)"
        )
    }),
    // Matches: "Hi! The buildbot linux (tier-1) has failed when building commit 1a2b3c4."
    (Starts(GREETING), || {
        pattern!(r"The buildbot (?<name>.*?)(?: \([\w -]+\))? has (?<result>failed) when building")
    }),
]);

// Matches: "Step 3 (compile) failure: make"
const STEP_HEADING: Shape = Wordings(&[(Starts("Step "), || {
    pattern!(r"^Step \d+ \((?<name>.*?)\) (?<result>failure|exception|warnings?)\b")
})]);

struct Mail;

impl ReportFormat for Mail {
    const MARKERS: &[Marker<Self>] = &[
        on(BUILDER_NOTICE, start_job).when(has_room_for_job),
        on(STEP_HEADING, start_excerpt),
        enter(Is("```"), Prose).within(&[Excerpt]),
        enter(Is("</details>"), Prose),
        enter(Test(is_signature), Prose),
        on(Starts("BUILD FAILED"), start_summary).within(&[JobDetails]),
        on(Starts(RESULTS), start_summary).within(&[JobDetails]),
        on(Starts("```"), start_summary).within(&[JobDetails]),
        on(Is("<details>"), start_summary).within(&[JobDetails]),
        on(Any, extend_step).within(&[Summary, Excerpt]),
        on(Any, read_prose),
    ];
}

fn start_job(report: &mut PastedReport<Mail>, line: &MarkerLine) {
    let result = line.group("result");
    let status = if result.contains("pass") || result.contains("restored") {
        Status::Passed
    } else if result.contains("cancelled") {
        Status::Cancelled
    } else {
        Status::Failed
    };
    let name = line.group("name").trim_matches(['`', '*']);
    set_verdict(report.add_job(name), status);
    report.section = match status {
        Status::Failed => JobDetails,
        _ => Prose,
    };
}

fn start_summary(report: &mut PastedReport<Mail>, line: &MarkerLine) {
    add_step(report, summary_step_name(line.text), Status::Failed, line);
    report.section = Summary;
}

fn start_excerpt(report: &mut PastedReport<Mail>, line: &MarkerLine) {
    // An excerpt replaces the summary's step. The job keeps the summary's lines only if they report a timeout.
    if report.section == Summary
        && let Some(job) = report.jobs.last_mut()
        && let Some(summary) = job.steps.pop()
        && summary.header > 0
    {
        job.spans.clear();
    }
    let status = if line.group("result").starts_with("warning") {
        Status::Unknown
    } else {
        Status::Failed
    };
    add_step(report, line.group("name"), status, line);
    report.section = Excerpt;
}

fn add_step(report: &mut PastedReport<Mail>, name: &str, status: Status, heading: &MarkerLine) {
    let Some(job) = report.jobs.last_mut() else {
        return;
    };
    if job.steps.len() >= MOST_ITEMS {
        return;
    }
    let mut step = excerpt_step(name, status, heading.span);
    if reports_timeout(heading.text) {
        step.header = 0;
    }
    job.steps.push(step);
    if job.spans.is_empty() {
        job.spans.push(heading.span);
    }
    extend_excerpt(job, heading.source.number);
}

fn extend_step(report: &mut PastedReport<Mail>, line: &MarkerLine) {
    match report.jobs.last_mut() {
        Some(job) => extend_excerpt(job, line.source.number),
        None => read_prose(report, line),
    }
}

/// In the middle of a line, as in a commit message, the notice counts only with the rest of a mail.
fn detect(head: &LogHead) -> Option<Strength> {
    let strength = head.report_strength(&MARKS_WITH_NOTICE_ANYWHERE)?;
    if strength.grade == Grade::Banner || BODY.iter().any(|&mark| head.has(mark)) {
        return Some(strength);
    }
    head.report_strength(&MARKS)
}

/// The notice may follow a reply's `> `, and one word such as `The` or the project's name.
fn starts_with_notice(text: &str) -> bool {
    let text = text.trim_start_matches(['>', ' ']);
    let after_first_word = text.split_once(' ').map_or("", |(_, rest)| rest);
    text.starts_with(NOTICE) || after_first_word.starts_with(NOTICE)
}

fn is_other_notice(text: &str) -> bool {
    !text.contains(NOTICE) && BUILDER_NOTICE.fits(text)
}

/// Whether a step's heading or the summary says that the command timed out, which the excerpt may not show.
fn reports_timeout(text: &str) -> bool {
    text.contains("(timed out)")
        || pattern!(r"\d+ seconds (?:without output|elapsed)").is_match(text)
}

/// The step in `BUILD FAILED: failed compile (failure)`.
fn summary_step_name(text: &str) -> &str {
    let summary = pattern!(r"^BUILD FAILED: (?:failed |exception )?([\w -]+?)(?: \(\w+\))?$");
    let name = summary.captures(text).and_then(|captures| captures.get(1));
    name.map_or("build", |name| name.as_str())
}

fn is_signature(text: &str) -> bool {
    text.eq_ignore_ascii_case("sincerely,")
}
