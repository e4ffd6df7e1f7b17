//! The bookkeeping that providers share: a tree of steps, and groups, both of bounded size.

use super::{End, Line};
use crate::model::{Fold, LogId, Span, Status, Step, Time};
use crate::text::width::clip;

/// Past this many, only failed steps are listed.
const MOST_STEPS: u64 = 10_000;
const MOST_DEPTH: usize = 12;
const MOST_GROUPS: usize = 50_000;
const LONGEST_NAME: usize = 200;

pub fn between(start: Option<Time>, end: Option<Time>) -> Option<f64> {
    Some(((end? - start?) * 1000.0).round() / 1000.0).filter(|seconds| *seconds >= 0.0)
}

pub fn tidy_name(name: &str) -> String {
    let name = name.trim();
    if name.len() <= LONGEST_NAME {
        name.to_owned()
    } else {
        clip(name, LONGEST_NAME)
    }
}

#[derive(Clone)]
pub struct Steps {
    log: LogId,
    done: Vec<Step>,
    /// Outermost first.
    open: Vec<Step>,
    /// The status of a step that ends without having been given one.
    ended: Status,
    listed: u64,
    pub unlisted: u64,
}

impl Steps {
    pub fn new(log: LogId, ended: Status) -> Self {
        Self {
            log,
            done: Vec::new(),
            open: Vec::new(),
            ended,
            listed: 0,
            unlisted: 0,
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn current(&mut self) -> Option<&mut Step> {
        self.open.last_mut()
    }

    /// Ends the open steps from `depth` down on the line before `line`, and starts one on it.
    pub fn start(&mut self, depth: usize, name: &str, line: &Line) -> &mut Step {
        self.start_at(
            depth,
            name,
            End {
                line: line.number,
                time: line.time(),
            },
        )
    }

    pub fn start_at(&mut self, depth: usize, name: &str, at: End) -> &mut Step {
        self.end(
            depth.min(MOST_DEPTH),
            End {
                line: at.line.saturating_sub(1),
                ..at
            },
        );
        let span = Some(Span {
            log: self.log,
            first: at.line,
            last: at.line,
        });
        self.open.push_mut(Step {
            name: tidy_name(name),
            started: at.time,
            span,
            ..Step::default()
        })
    }

    /// Ends the open steps from `depth` down.
    pub fn end(&mut self, depth: usize, at: End) {
        while self.open.len() > depth
            && let Some(mut step) = self.open.pop()
        {
            step.span = step.span.map(|span| Span {
                last: at.line.max(span.first),
                ..span
            });
            step.seconds = step.seconds.or_else(|| between(step.started, at.time));
            if step.status == Status::Unknown {
                step.status = self.ended;
            }
            if self.listed < MOST_STEPS
                || (step.status == Status::Failed && self.listed < 2 * MOST_STEPS)
            {
                self.listed += 1;
                self.open
                    .last_mut()
                    .map_or(&mut self.done, |parent| &mut parent.steps)
                    .push(step);
            } else {
                self.unlisted += 1;
            }
        }
    }

    /// Gives the innermost open step a status, and those around it if that is bad news.
    pub fn mark(&mut self, status: Status) {
        let reach = if matches!(status, Status::Failed | Status::Cancelled) {
            self.open.len()
        } else {
            1
        };
        self.open
            .iter_mut()
            .rev()
            .take(reach)
            .for_each(|step| step.status = status);
    }

    /// All steps so far. Those still open end at `end`, with the status `open` unless they have one.
    pub fn finish(&self, end: End, open: Status) -> Vec<Step> {
        self.clone().into_finished(end, open)
    }

    pub fn into_finished(self, end: End, open: Status) -> Vec<Step> {
        let mut steps = Self {
            ended: open,
            listed: 0,
            ..self
        };
        steps.end(0, end);
        steps.done
    }
}

/// Marks as failed the last step that `ran`, and the last of its own in turn. For CIs that only say that a job failed.
pub fn fail_last(steps: &mut [Step], ran: &impl Fn(&Step) -> bool) {
    if let Some(step) = steps.iter_mut().rev().find(|step| ran(step)) {
        step.status = Status::Failed;
        fail_last(&mut step.steps, ran);
    }
}

pub fn any_has(steps: &[Step], status: Status) -> bool {
    steps.iter().any(|step| step.status == status)
}

/// Groups do not nest, and one that is never closed is no group.
#[derive(Clone, Default)]
pub struct Groups {
    pub done: Vec<Fold>,
    open: Option<(u64, String)>,
}

impl Groups {
    pub fn open(&mut self, line: u64, title: &str) {
        self.open = (self.done.len() < MOST_GROUPS).then(|| (line, tidy_name(title)));
    }

    pub fn close(&mut self, last: u64) {
        if let Some((first, summary)) = self.open.take().filter(|(first, _)| last > *first) {
            self.done.push(Fold {
                first,
                last,
                summary,
            });
        }
    }

    pub fn abandon(&mut self) {
        self.open = None;
    }
}
