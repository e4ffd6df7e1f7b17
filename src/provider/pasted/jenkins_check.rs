//! The summary that Jenkins posts to a GitHub check: the tail of each failed step's log, then the tree of stages.

use super::{MOST_ITEMS, Tables, duration};
use crate::model::{Job, LogId, Span, Status, StatusFrom, Step};
use crate::provider::steps::{any_has, tidy_name};
use crate::provider::{End, Line, Next, Outline, Provider, Reader, pattern};

pub const PROVIDER: Provider = Provider {
    name: "Jenkins check page",
    detect: |head| {
        head.has_line_where(" step", is_failure_notice)
            || head.has_line_where(" sec)", |line| stage(line).is_some()) && head.has("Jenkins")
    },
    words: &[],
    one_job: false,
    reader: |log| {
        Box::new(Page {
            log,
            heading: String::new(),
            excerpts: Vec::new(),
            in_excerpt: false,
            stages: Vec::new(),
            tables: Tables::default(),
        })
    },
};

const MOST_DEPTH: usize = 32;

fn is_failure_notice(text: &str) -> bool {
    (text.starts_with("Error in ") || text.starts_with("Warning in "))
        && pattern!(r"^\w+ in `?\w+`? step(, with arguments |\.\s*$)").is_match(text)
}

/// The depth, name and duration of a line of the tree, rendered or in Markdown.
fn stage(text: &str) -> Option<(usize, Step)> {
    let item = text.trim_start().strip_prefix(['•', '*', '◦', '▪'])?;
    let found = pattern!(r"^ (.+?) \*?\((running|(?:[\d.]+ (?:ms|sec|min|hr|days?) ?)+)\)\*?\s*$")
        .captures(item)?;
    let status = if &found[2] == "running" {
        Status::Running
    } else {
        Status::Unknown
    };
    let step = Step {
        name: tidy_name(&found[1]),
        status,
        seconds: duration(&found[2]),
        ..Step::default()
    };
    Some(((text.len() - text.trim_start().len()) / 2, step))
}

struct Page {
    log: LogId,
    /// The last line with text: above a failure's notice, that is its path through the stages.
    heading: String,
    excerpts: Vec<(String, Span, u64)>,
    in_excerpt: bool,
    stages: Vec<(usize, Step)>,
    tables: Tables,
}

impl Reader for Page {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim();
        if is_failure_notice(text) && self.excerpts.len() < MOST_ITEMS {
            if let Some((_, before, _)) = self.excerpts.last_mut().filter(|_| self.in_excerpt) {
                before.last = (before.last - 1).max(before.first);
            }
            let path = self.heading.trim_matches(['#', ' ', '`']).to_owned();
            self.excerpts.push((
                path,
                Span {
                    log: self.log,
                    first: line.number,
                    last: line.number,
                },
                1,
            ));
            self.in_excerpt = true;
        } else if let Some(stage) = stage(line.text).filter(|_| self.stages.len() < MOST_ITEMS) {
            self.stages.push(stage);
            self.in_excerpt = false;
        } else if text == "Details"
            || text == "</details>"
            || text.starts_with("View more details on ")
        {
            self.in_excerpt = false;
        } else if let Some((_, span, header)) = self
            .excerpts
            .last_mut()
            .filter(|_| self.in_excerpt && !text.is_empty())
        {
            span.last = line.number;
            if *header == 1 && text.trim_end_matches("</summary>").ends_with("Build log") {
                *header = span.lines();
            }
        } else if ["Error", "Unstable"]
            .iter()
            .any(|word| text.trim_start_matches('*').starts_with(word))
        {
            self.stages
                .last_mut()
                .into_iter()
                .for_each(|(_, step)| step.status = Status::Failed);
        } else {
            self.tables.read(line);
        }
        if !text.is_empty() {
            text.clone_into(&mut self.heading);
        }
        Next::Any
    }

    fn outline(&self, _: End) -> Outline {
        let mut steps = nest(&mut self.stages.iter().cloned().peekable(), 0, 0);
        for (path, span, header) in &self.excerpts {
            let path: Vec<_> = path.split(" / ").collect();
            let leaf = Step {
                name: tidy_name(path.last().unwrap_or(&"")),
                status: Status::Failed,
                span: Some(*span),
                header: *header,
                ..Step::default()
            };
            attach(&mut steps, &path, leaf);
        }
        let mut jobs = Vec::new();
        take_cells(&mut steps, &mut jobs);
        if !steps.is_empty() {
            jobs.push(Step {
                name: "pipeline".into(),
                steps,
                ..Step::default()
            });
        }
        let job = |cell: Step| {
            let mut spans: Vec<_> = Step::walk(&cell.steps)
                .filter(|(_, step)| step.header > 0)
                .filter_map(|(_, step)| step.span)
                .collect();
            spans.sort();
            // The page gives a stage no status unless it failed.
            let failed = cell.status == Status::Failed || any_has(&cell.steps, Status::Failed);
            let (status, status_from) = if failed {
                (Status::Failed, StatusFrom::Ci)
            } else {
                (cell.status, StatusFrom::Inferred)
            };
            Job {
                name: cell.name,
                status,
                status_from,
                seconds: cell.seconds,
                log: self.log,
                spans,
                steps: cell.steps,
                ..Job::default()
            }
        };
        self.tables.outline(jobs.into_iter().map(job).collect())
    }
}

fn nest(
    stages: &mut std::iter::Peekable<impl Iterator<Item = (usize, Step)>>,
    least: usize,
    level: usize,
) -> Vec<Step> {
    let mut steps = Vec::new();
    while let Some((depth, mut step)) = stages.next_if(|(depth, _)| *depth >= least) {
        if level < MOST_DEPTH {
            step.steps = nest(stages, depth + 1, level + 1);
        }
        if any_has(&step.steps, Status::Failed) {
            step.status = Status::Failed;
        }
        steps.push(step);
    }
    steps
}

/// Puts a failed step under the stages that its path names, which then cover its lines.
fn attach(steps: &mut Vec<Step>, path: &[&str], leaf: Step) {
    let named = path.split_first().filter(|(_, rest)| !rest.is_empty());
    match named.and_then(|(name, rest)| {
        Some((
            steps
                .iter()
                .position(|step| step.name == *name && step.header == 0)?,
            rest,
        ))
    }) {
        Some((at, rest)) => {
            let stage = &mut steps[at];
            stage.status = Status::Failed;
            stage.span = leaf.span.map(|span| Span {
                first: stage.span.map_or(span.first, |own| own.first),
                ..span
            });
            attach(&mut stage.steps, rest, leaf);
        }
        None => steps.push(leaf),
    }
}

/// Moves the matrix cells out of the tree, with the stages that hold nothing else.
fn take_cells(steps: &mut Vec<Step>, cells: &mut Vec<Step>) {
    steps.retain_mut(|step| {
        if step.name.starts_with("Matrix - ") {
            let mut cell = std::mem::take(step);
            // The branch holds a stage of the same name, which has the cell's true duration.
            if matches!(&cell.steps[..], [only] if only.name == cell.name) {
                cell = cell.steps.remove(0);
            }
            cells.push(cell);
            return false;
        }
        let before = cells.len();
        take_cells(&mut step.steps, cells);
        if cells.len() > before && !any_has(&step.steps, Status::Failed) {
            (step.status, step.span) = (Status::Unknown, None);
        }
        cells.len() == before || !step.steps.is_empty()
    });
}
