//! A GitHub check page with annotations, as Azure Pipelines posts it: one job, with a step for each annotation.

use std::borrow::Cow;

use super::sections::ReportSection::{AboveExcerpt, Excerpt, Prose};
use super::sections::Shape::{self, Any, Holds, Is, Starts, Test, Wordings};
use super::sections::{
    IN_EXCERPT, Marker, MarkerLine, PastedReport, ReportFormat, ignore, on, read_prose,
};
use super::{CHECK_PAGE_FOOTER, duration, only_says_it_ended};
use crate::model::{Job, LogId, Span, Status, Step};
use crate::provider::head::{LogMark, LogMarks};
use crate::provider::reader::{LineAndTime, Outline, Provider};
use crate::provider::steps::{StepTree, end_header, fail_if_any_step_did, set_verdict, tidy_name};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "check page",
    detect: |head| head.report_strength(&MARKS),
    trigger_words: &[],
    one_job: false,
    reader: |log| PastedReport::reader(log, CheckPage::new(log)),
};

const MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Text("Check failure on line ", |text| HEADING.fits(text.trim())),
        LogMark::Text("Check warning on line ", |text| HEADING.fits(text.trim())),
        LogMark::Text("Azure Pipelines / ", |text| TITLE.fits(text.trim())),
    ],
    later: &[],
    supporting: &[
        LogMark::Text("Annotations", |text| text == "Annotations"),
        LogMark::Start("Build log #L"),
        LogMark::Start(CHECK_PAGE_FOOTER),
    ],
};

// Matches: "Check failure on line 9 in Build log"
const HEADING: Shape = Wordings(&[(Starts("Check "), || {
    pattern!(r"^Check (?<kind>failure|warning|notice) on line \d+ in (?<file>.*)")
})]);

// Matches: "Azure Pipelines / app failed May 1, 2026 in 1m 5s"
const TITLE: Shape = Wordings(&[(Holds(" / "), || {
    pattern!(r"^(?<name>.+ / .+) (?<result>failed|succeeded|cancelled) .* in (?<time>\d.*)$")
})]);

struct CheckPage {
    job: Job,
    steps: StepTree,
}

impl CheckPage {
    fn new(log: LogId) -> Self {
        Self {
            job: Job::default(),
            steps: StepTree::new(log, Status::Unknown),
        }
    }
}

impl ReportFormat for CheckPage {
    const MARKERS: &[Marker<Self>] = &[
        on(HEADING, start_annotation),
        on(Starts(CHECK_PAGE_FOOTER), end_annotation),
        on(TITLE, read_title).within(&[Prose]),
        on(Any, read_prose).within(&[Prose]),
        on(Is(""), ignore),
        on(Test(is_caption), read_caption).within(&[AboveExcerpt]),
        on(Any, read_message).within(IN_EXCERPT),
    ];

    fn text(line: &str) -> Cow<'_, str> {
        line.trim().into()
    }

    fn outline(report: &PastedReport<Self>, end: LineAndTime) -> Outline {
        let page = &report.format;
        let mut job = page.job.clone();
        job.log = report.log;
        job.steps = page.steps.finish(end, Status::Unknown);
        job.spans.extend(span_of_steps(&job.steps));
        fail_if_any_step_did(&mut job);
        let has_message = job.failed_steps().any(|step| !step.yields);
        job.truncated = !has_message;
        let mut outline = report.outline_of_jobs(vec![job]);
        outline.unlisted_steps = page.steps.unlisted;
        outline
    }
}

fn start_annotation(report: &mut PastedReport<CheckPage>, line: &MarkerLine) {
    let steps = &mut report.format.steps;
    let step = steps.start_with_header(0, line.group("file"), line.source);
    if line.group("kind") == "failure" {
        step.status = Status::Failed;
    }
    // The step yields until its message shows more than an exit code.
    step.yields = true;
    report.section = AboveExcerpt;
}

fn end_annotation(report: &mut PastedReport<CheckPage>, line: &MarkerLine) {
    let line_before = LineAndTime::untimed(line.source.number - 1);
    report.format.steps.end(0, line_before);
    report.section = Prose;
}

fn read_title(report: &mut PastedReport<CheckPage>, line: &MarkerLine) {
    let status = match line.group("result") {
        "failed" => Status::Failed,
        "succeeded" => Status::Passed,
        _ => Status::Cancelled,
    };
    let job = &mut report.format.job;
    set_verdict(job, status);
    job.name = tidy_name(line.group("name"));
    job.seconds = duration(line.group("time"));
    read_prose(report, line);
}

fn read_caption(report: &mut PastedReport<CheckPage>, line: &MarkerLine) {
    if let Some(step) = report.format.steps.current() {
        end_header(step, line.source.number);
    }
}

fn read_message(report: &mut PastedReport<CheckPage>, line: &MarkerLine) {
    report.section = Excerpt;
    if let Some(step) = report.format.steps.current()
        && step.yields
        && line.text != "Raw output"
        && !only_says_it_ended(line.text)
    {
        step.yields = false;
    }
}

/// Whether the line is a caption above an annotation's message: who posted it, or where it points.
fn is_caption(text: &str) -> bool {
    if text.starts_with("See this annotation in ")
        || text.starts_with("View workflow job for this annotation")
    {
        return true;
    }
    let poster_or_place =
        pattern!(r"^@?[\w -]+ / \S|^/ \S|^@[\w-]+ [\w -]+$|^GitHub Actions$|#L\d+(-L?\d+)?$");
    poster_or_place.is_match(text)
}

/// The span from the first step's first line to the last step's last line.
fn span_of_steps(steps: &[Step]) -> Option<Span> {
    let mut span = steps.first()?.span?;
    span.last = steps.last()?.span?.last;
    Some(span)
}
