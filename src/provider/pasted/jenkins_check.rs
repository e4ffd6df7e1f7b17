//! The summary that Jenkins posts to a GitHub check: the tail of each failed step's log, then the tree of stages.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::sections::ReportSection::{Excerpt, Prose};
use super::sections::Shape::{Any, Is, Starts, Test};
use super::sections::{
    MOST_ITEMS, Marker, MarkerLine, PastedReport, ReportFormat, enter, excerpt_step, on, read_prose,
};
use super::{CHECK_PAGE_FOOTER, duration, is_only_markup, only_says_it_ended};
use crate::model::{Job, LogId, Span, Status, Step};
use crate::provider::head::{LogHead, LogMark, LogMarks, Strength};
use crate::provider::jenkins::branches::MATRIX_CELL;
use crate::provider::reader::{LineAndTime, Outline, Provider, ProviderLine};
use crate::provider::steps::{any_has, set_verdict, tidy_name};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "Jenkins check page",
    detect,
    trigger_words: &[],
    one_job: false,
    reader: |log| PastedReport::reader(log, JenkinsCheck::default()),
};

const MOST_DEPTH: usize = 32;

const STAGE: LogMark = LogMark::Text(" sec)", |text| parse_stage(text).is_some());

const NOTICE_MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Text("Error in ", is_failure_notice),
        LogMark::Text("Warning in ", is_failure_notice),
    ],
    later: &[],
    supporting: &[STAGE, LogMark::Text("Build log", is_log_heading)],
};

const TREE_MARKS: LogMarks = LogMarks {
    later: &[STAGE],
    ..NOTICE_MARKS
};

#[derive(Default)]
struct JenkinsCheck {
    failures: Vec<FailedStep>,
    stages: VecDeque<Stage>,
}

impl ReportFormat for JenkinsCheck {
    const MARKERS: &[Marker<Self>] = &[
        on(Test(is_failure_notice), start_excerpt)
            .when(|report, _| report.format.failures.len() < MOST_ITEMS),
        on(Any, add_stage).when(is_new_stage),
        enter(Is("Details"), Prose),
        enter(Is("</details>"), Prose),
        enter(Starts(CHECK_PAGE_FOOTER), Prose),
        on(Test(|text| !text.is_empty()), read_excerpt).within(&[Excerpt]),
        on(Test(is_stage_failure), read_stage_failure),
        on(Any, read_prose),
    ];

    fn text(line: &str) -> Cow<'_, str> {
        line.trim().into()
    }

    fn outline(report: &PastedReport<Self>, _: LineAndTime) -> Outline {
        let check = &report.format;
        let mut steps = take_nested(&mut check.stages.clone(), 0, 0);
        for failed in &check.failures {
            attach(&mut steps, &failed.path, failed.step());
        }
        let mut cells = Vec::new();
        take_cells(&mut steps, &mut cells);
        if !steps.is_empty() {
            cells.push(Step {
                name: "pipeline".into(),
                steps,
                ..Step::default()
            });
        }
        let jobs = cells.into_iter().map(|cell| check.job(cell, report.log));
        report.outline_of_jobs(jobs.collect())
    }
}

impl JenkinsCheck {
    fn job(&self, cell: Step, log: LogId) -> Job {
        let mut spans = Vec::new();
        for step in Step::walk(&cell.steps) {
            if is_excerpt(step) {
                spans.extend(step.span);
            }
        }
        spans.sort();
        let mut job = Job {
            name: cell.name,
            status: cell.status,
            seconds: cell.seconds,
            log,
            spans,
            steps: cell.steps,
            ..Job::default()
        };
        // The page gives a stage no status unless it failed.
        if job.status == Status::Failed || any_has(&job.steps, Status::Failed) {
            set_verdict(&mut job, Status::Failed);
        }
        let lacks_messages = job.failed_steps().all(|step| self.lacks_message(step));
        job.excerpt = lacks_messages;
        job
    }

    /// Whether the page says no more of a failed step than its exit code.
    fn lacks_message(&self, step: &Step) -> bool {
        let Some(span) = step.span else {
            return true;
        };
        let failed = self.failures.iter().find(|failed| failed.span == span);
        failed.is_some_and(|failed| !failed.has_message())
    }
}

fn start_excerpt(report: &mut PastedReport<JenkinsCheck>, line: &MarkerLine) {
    // The line above a notice is the step's path, so it does not belong to the excerpt above.
    if report.section == Excerpt
        && let Some(above) = report.format.failures.last_mut()
    {
        above.span.last = (above.span.last - 1).max(above.span.first);
    }
    let path = report.previous_text.trim_matches(['#', ' ', '`']);
    let failed = FailedStep::new(path, line.text, line.span);
    report.format.failures.push(failed);
    report.section = Excerpt;
}

fn read_excerpt(report: &mut PastedReport<JenkinsCheck>, line: &MarkerLine) {
    if let Some(failed) = report.format.failures.last_mut() {
        failed.extend(line.text, line.source);
    }
}

/// A stage is parsed from the untrimmed line, whose indentation gives its depth.
fn is_new_stage(report: &PastedReport<JenkinsCheck>, line: &ProviderLine) -> bool {
    report.format.stages.len() < MOST_ITEMS && parse_stage(line.text).is_some()
}

fn add_stage(report: &mut PastedReport<JenkinsCheck>, line: &MarkerLine) {
    report.format.stages.extend(parse_stage(line.source.text));
    report.section = Prose;
}

fn read_stage_failure(report: &mut PastedReport<JenkinsCheck>, line: &MarkerLine) {
    let Some(stage) = report.format.stages.back_mut() else {
        return;
    };
    let step = &mut stage.step;
    let is_warning = line.text.trim_start_matches('*').starts_with("Unstable");
    if step.status == Status::Failed && is_warning {
        return;
    }
    step.status = Status::Failed;
    step.yields = is_warning;
    // If the notices were not pasted, this line is all that the page says of the failure.
    let message = line.text.trim_end_matches(" - logs");
    if report.format.failures.is_empty() && !only_says_it_ended(message) {
        step.span = Some(line.span);
    }
}

/// Other tools print lists with durations too, so the tree alone counts only if the page also names Jenkins.
fn detect(head: &LogHead) -> Option<Strength> {
    if head.has(LogMark::Anywhere("Jenkins")) {
        head.report_strength(&TREE_MARKS)
    } else {
        head.report_strength(&NOTICE_MARKS)
    }
}

/// Matches: "Error in `sh` step, with arguments `make`."
fn is_failure_notice(text: &str) -> bool {
    (text.starts_with("Error in ") || text.starts_with("Warning in "))
        && pattern!(r"^\w+ in `?\w+`? step(, with arguments |\.\s*$)").is_match(text)
}

/// The argument of the `error` step is the pipeline's own message. Other steps' arguments are scripts and settings.
fn is_error_step(notice: &str) -> bool {
    pattern!(r"^Error in `?error`? step, with arguments ").is_match(notice)
}

fn is_log_heading(text: &str) -> bool {
    text.trim_end_matches("</summary>").ends_with("Build log")
}

/// Whether a line of an excerpt holds more than markup or an exit code.
fn is_message(text: &str) -> bool {
    !is_only_markup(text) && !only_says_it_ended(text)
}

/// Whether the line says that the stage above it failed: "Error: ..." or "Unstable: ...".
fn is_stage_failure(text: &str) -> bool {
    let text = text.trim_start_matches('*');
    text.starts_with("Error") || text.starts_with("Unstable")
}

/// A failure's notice and the tail of its step's log.
struct FailedStep {
    /// The stages down to the step, with ` / ` between them.
    path: String,
    span: Span,
    /// How many lines at the start are the page's own words.
    header: u64,
    /// The step only made the build unstable.
    is_warning: bool,
    has_log_heading: bool,
    /// The first line that holds more than an exit code.
    first_message: Option<u64>,
}

impl FailedStep {
    /// `span` is the line of the `notice`.
    fn new(path: &str, notice: &str, span: Span) -> Self {
        let mut failed = Self {
            path: path.to_owned(),
            span,
            header: 1,
            is_warning: notice.starts_with("Warning"),
            has_log_heading: false,
            first_message: None,
        };
        if is_error_step(notice) {
            failed.header = 0;
            failed.first_message = Some(span.first);
        }
        failed
    }

    fn extend(&mut self, text: &str, line: &ProviderLine) {
        self.span.last = line.number;
        if !self.has_log_heading && is_log_heading(text) {
            self.has_log_heading = true;
            self.header = self.span.lines();
        } else if self.first_message.is_none() && is_message(text) {
            self.first_message = Some(line.number);
        }
    }

    fn step(&self) -> Step {
        let name = self.path.split(" / ").last().unwrap_or_default();
        Step {
            header: self.header,
            yields: self.is_warning,
            ..excerpt_step(name, Status::Failed, self.span)
        }
    }

    fn has_message(&self) -> bool {
        self.first_message
            .is_some_and(|line| line <= self.span.last)
    }
}

/// A line of the tree of stages.
#[derive(Clone)]
struct Stage {
    depth: usize,
    step: Step,
}

/// Parses a line of the tree, rendered or in Markdown: "* Build *(9 min 2 sec)*"
fn parse_stage(text: &str) -> Option<Stage> {
    let unindented = text.trim_start();
    let item = unindented.strip_prefix(['•', '*', '◦', '▪'])?;
    let name_and_time = pattern!(
        r"^ (?<name>.+?) \*?\((?<time>running|(?:[\d.]+ (?:ms|sec|min|hr|days?) ?)+)\)\*?\s*$"
    );
    let captures = name_and_time.captures(item)?;
    let status = if &captures["time"] == "running" {
        Status::Running
    } else {
        Status::Unknown
    };
    let step = Step {
        name: tidy_name(&captures["name"]),
        status,
        seconds: duration(&captures["time"]),
        ..Step::default()
    };
    let depth = (text.len() - unindented.len()) / 2;
    Some(Stage { depth, step })
}

/// Whether a step has lines of its own. A stage only covers those of its steps.
fn is_excerpt(step: &Step) -> bool {
    step.span.is_some() && step.steps.is_empty()
}

/// Nests the leading stages of at least `least_depth`: each takes the deeper stages after it as its steps. `level`
/// counts the enclosing stages.
fn take_nested(stages: &mut VecDeque<Stage>, least_depth: usize, level: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    while let Some(stage) = stages.pop_front_if(|stage| stage.depth >= least_depth) {
        let mut step = stage.step;
        if level < MOST_DEPTH {
            step.steps = take_nested(stages, stage.depth + 1, level + 1);
        }
        if any_has(&step.steps, Status::Failed) {
            step.status = Status::Failed;
        }
        steps.push(step);
    }
    steps
}

/// Puts a failed step under the stages that `path` names, which then cover its lines.
fn attach(steps: &mut Vec<Step>, path: &str, failed: Step) {
    if let Some((name, rest)) = path.split_once(" / ")
        && let Some(stage) = steps
            .iter_mut()
            .find(|step| step.name == name && !is_excerpt(step))
    {
        if let Some(span) = failed.span {
            let first = stage.span.unwrap_or(span).first;
            stage.span = Some(Span { first, ..span });
        }
        stage.status = Status::Failed;
        attach(&mut stage.steps, rest, failed);
        return;
    }
    steps.push(failed);
}

/// Moves the matrix cells out of the tree, and drops the stages that held nothing else.
fn take_cells(steps: &mut Vec<Step>, cells: &mut Vec<Step>) {
    for mut step in std::mem::take(steps) {
        if step.name.starts_with(MATRIX_CELL) {
            // The branch holds a stage of the same name, which has the cell's true duration.
            if step.steps.len() == 1 && step.steps[0].name == step.name {
                step = step.steps.remove(0);
            }
            cells.push(step);
            continue;
        }
        let cells_before = cells.len();
        take_cells(&mut step.steps, cells);
        let held_cells = cells.len() > cells_before;
        if held_cells && step.steps.is_empty() {
            continue;
        }
        if held_cells && !any_has(&step.steps, Status::Failed) {
            step.status = Status::Unknown;
            step.span = None;
        }
        steps.push(step);
    }
}
