//! The tree of stages on a Jenkins check page.

use std::collections::VecDeque;

use super::page::duration;
use crate::model::{Span, Status, Step};
use crate::provider::jenkins::names::MATRIX_CELL;
use crate::provider::status::any_has;
use crate::provider::steps::tidy_name;
use crate::text::pattern;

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
