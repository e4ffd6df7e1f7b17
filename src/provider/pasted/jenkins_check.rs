//! The summary that Jenkins posts to a GitHub check: the tail of each failed step's log, then the tree of stages.

use std::collections::VecDeque;

use super::is_only_markup;
use super::sections::{MOST_ITEMS, PreviousLine, Tables, duration, only_says_it_ended};
use crate::model::{Job, LogId, Span, Status, StatusFrom, Step};
use crate::provider::head::{Head, Mark, Marks, Strength};
use crate::provider::jenkins::branches::MATRIX_CELL;
use crate::provider::reader::{Edge, Line, Next, Outline, Provider, Reader};
use crate::provider::steps::{any_has, set_verdict, tidy_name};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "Jenkins check page",
    detect,
    words: &[],
    one_job: false,
    reader: |log| Box::new(Page::new(log)),
};

const STAGE: Mark = Mark::Text(" sec)", |text| stage(text).is_some());

const NOTICE_MARKS: Marks = Marks {
    opening: &[
        Mark::Text("Error in ", is_failure_notice),
        Mark::Text("Warning in ", is_failure_notice),
    ],
    later: &[],
    supporting: &[STAGE, Mark::Text("Build log", is_log_heading)],
};

const TREE_MARKS: Marks = Marks {
    later: &[STAGE],
    ..NOTICE_MARKS
};

/// Other tools print lists with durations too, so the tree counts alone only beside Jenkins's name.
fn detect(head: &Head) -> Option<Strength> {
    if head.has(Mark::Anywhere("Jenkins")) {
        head.report_strength(&TREE_MARKS)
    } else {
        head.report_strength(&NOTICE_MARKS)
    }
}

fn is_failure_notice(text: &str) -> bool {
    (text.starts_with("Error in ") || text.starts_with("Warning in "))
        && pattern!(r"^\w+ in `?\w+`? step(, with arguments |\.\s*$)").is_match(text)
}

/// The argument of the `error` step is the pipeline's own message. Those of other steps are scripts and settings.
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

fn ends_excerpt(text: &str) -> bool {
    text == "Details" || text == "</details>" || text.starts_with("View more details on ")
}

/// The line under a stage of the tree that says that it failed.
fn is_stage_failure(text: &str) -> bool {
    let text = text.trim_start_matches('*');
    text.starts_with("Error") || text.starts_with("Unstable")
}

/// A failure's notice and the tail of its step's log.
struct Excerpt {
    /// The stages down to the step, with ` / ` between them.
    path: String,
    span: Span,
    /// How many of its first lines are the page's own words.
    header: u64,
    /// The step only made the build unstable.
    is_warning: bool,
    has_log_heading: bool,
    /// The first line that holds more than an exit code.
    first_message: Option<u64>,
}

impl Excerpt {
    /// `span` is the line of the `notice`.
    fn new(path: &str, notice: &str, span: Span) -> Self {
        let mut excerpt = Self {
            path: path.to_owned(),
            span,
            header: 1,
            is_warning: notice.starts_with("Warning"),
            has_log_heading: false,
            first_message: None,
        };
        if is_error_step(notice) {
            excerpt.header = 0;
            excerpt.first_message = Some(span.first);
        }
        excerpt
    }

    fn extend(&mut self, text: &str, line: &Line) {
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
            name: tidy_name(name),
            status: Status::Failed,
            span: Some(self.span),
            header: self.header,
            yields: self.is_warning,
            ..Step::default()
        }
    }

    fn has_message(&self) -> bool {
        self.first_message
            .is_some_and(|line| line <= self.span.last)
    }
}

struct Page {
    log: LogId,
    /// Above a failure's notice, this is its path through the stages.
    previous: PreviousLine,
    excerpts: Vec<Excerpt>,
    in_excerpt: bool,
    stages: VecDeque<Stage>,
    tables: Tables,
}

impl Page {
    fn new(log: LogId) -> Self {
        Self {
            log,
            previous: PreviousLine::default(),
            excerpts: Vec::new(),
            in_excerpt: false,
            stages: VecDeque::new(),
            tables: Tables::default(),
        }
    }

    fn start_excerpt(&mut self, notice: &str, line: &Line) {
        // The last line of the excerpt before was this one's path.
        if self.in_excerpt
            && let Some(before) = self.excerpts.last_mut()
        {
            before.span.last = (before.span.last - 1).max(before.span.first);
        }
        let path = self.previous.text.trim_matches(['#', ' ', '`']);
        let excerpt = Excerpt::new(path, notice, line.span(self.log));
        self.excerpts.push(excerpt);
        self.in_excerpt = true;
    }

    fn read_stage_failure(&mut self, text: &str, line: &Line) {
        let Some(stage) = self.stages.back_mut() else {
            return;
        };
        let step = &mut stage.step;
        let is_warning = text.trim_start_matches('*').starts_with("Unstable");
        if step.status == Status::Failed && is_warning {
            return;
        }
        step.status = Status::Failed;
        step.yields = is_warning;
        // With the notices left out, this line is all that the page says of the failure.
        let message = text.trim_end_matches(" - logs");
        if self.excerpts.is_empty() && !only_says_it_ended(message) {
            step.span = Some(line.span(self.log));
        }
    }

    /// Whether the page says no more of a failed step than its exit code.
    fn is_silent_on(&self, step: &Step) -> bool {
        let Some(span) = step.span else {
            return true;
        };
        let excerpt = self.excerpts.iter().find(|excerpt| excerpt.span == span);
        excerpt.is_some_and(|excerpt| !excerpt.has_message())
    }

    fn job(&self, cell: Step) -> Job {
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
            status_from: StatusFrom::Inferred,
            seconds: cell.seconds,
            log: self.log,
            spans,
            steps: cell.steps,
            ..Job::default()
        };
        // The page gives a stage no status unless it failed.
        if job.status == Status::Failed || any_has(&job.steps, Status::Failed) {
            set_verdict(&mut job, Status::Failed);
        }
        let is_silent = job.failed_steps().all(|step| self.is_silent_on(step));
        job.excerpt = is_silent;
        job
    }
}

impl Reader for Page {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim();
        if is_failure_notice(text) && self.excerpts.len() < MOST_ITEMS {
            self.start_excerpt(text, line);
        } else if self.stages.len() < MOST_ITEMS
            && let Some(stage) = stage(line.text)
        {
            self.stages.push_back(stage);
            self.in_excerpt = false;
        } else if ends_excerpt(text) {
            self.in_excerpt = false;
        } else if self.in_excerpt
            && !text.is_empty()
            && let Some(excerpt) = self.excerpts.last_mut()
        {
            excerpt.extend(text, line);
        } else if is_stage_failure(text) {
            self.read_stage_failure(text, line);
        } else {
            self.tables.read(line);
        }
        self.previous.remember(text, line.number);
        Next::Any
    }

    fn outline(&self, _: Edge) -> Outline {
        let mut steps = nest(self.stages.clone());
        for excerpt in &self.excerpts {
            attach(&mut steps, &excerpt.path, excerpt.step());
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
        let jobs = cells.into_iter().map(|cell| self.job(cell)).collect();
        self.tables.outline(jobs)
    }
}

const MOST_DEPTH: usize = 32;

/// A line of the tree.
#[derive(Clone)]
pub struct Stage {
    depth: usize,
    pub step: Step,
}

/// Reads a line of the tree, rendered or in Markdown.
pub fn stage(text: &str) -> Option<Stage> {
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
pub fn is_excerpt(step: &Step) -> bool {
    step.span.is_some() && step.steps.is_empty()
}

/// The tree that the stages' depths describe.
pub fn nest(mut stages: VecDeque<Stage>) -> Vec<Step> {
    take_nested(&mut stages, 0, 0)
}

/// Takes the leading stages of at least `least_depth`, each with the deeper ones after it as its steps.
/// `level` counts the stages around them.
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
pub fn attach(steps: &mut Vec<Step>, path: &str, failed: Step) {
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
pub fn take_cells(steps: &mut Vec<Step>, cells: &mut Vec<Step>) {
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
