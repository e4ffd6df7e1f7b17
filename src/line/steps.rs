//! Finds the step that a line is in, among thousands.

use super::job_lines::Position;
use crate::model::{Job, Span, Step};

pub struct StepMap {
    /// Sorted by first line, with a parent before its children.
    steps: Vec<MappedStep>,
}

struct MappedStep {
    span: Span,
    output: Span,
    /// The index of the enclosing step.
    parent: Option<usize>,
}

impl StepMap {
    pub fn new(job: &Job) -> Self {
        let mut steps = Vec::new();
        for step in Step::walk(&job.steps) {
            if let Some(span) = step.span
                && let Some(output) = step.output()
            {
                steps.push(MappedStep {
                    span,
                    output,
                    parent: None,
                });
            }
        }
        steps.sort_by_key(|step| Position::start_of(step.span));

        let mut map = Self { steps };
        for index in 1..map.steps.len() {
            let start = Position::start_of(map.steps[index].span);
            map.steps[index].parent = map.around(start, index - 1);
        }
        map
    }

    /// The index of the innermost step that holds `position`, among the step at `index` and its ancestors.
    fn around(&self, position: Position, mut index: usize) -> Option<usize> {
        while !position.is_in(self.steps[index].span) {
            index = self.steps[index].parent?;
        }
        Some(index)
    }

    /// The output of the innermost step that holds `position`. Outside all steps, the whole log.
    pub fn output_around(&self, position: Position) -> Span {
        let started = self
            .steps
            .partition_point(|step| Position::start_of(step.span) <= position);
        let nearest = started.checked_sub(1);
        match nearest.and_then(|index| self.around(position, index)) {
            Some(index) => self.steps[index].output,
            None => Span {
                log: position.log,
                first: 1,
                last: u64::MAX,
            },
        }
    }
}

/// Finds the steps' headers: the lines that echo their scripts, and so are source text and not output.
pub struct StepHeaders {
    /// Sorted.
    headers: Vec<Span>,
}

impl StepHeaders {
    pub fn new(job: &Job) -> Self {
        let mut headers = Vec::new();
        for step in Step::walk(&job.steps) {
            if let Some(span) = step.span
                && step.header > 0
            {
                let last = span.first + step.header - 1;
                headers.push(Span { last, ..span });
            }
        }
        headers.sort_unstable();
        Self { headers }
    }

    /// A cursor for the positions from `start` on.
    pub fn from(&self, start: Position) -> SpanCursor<'_> {
        SpanCursor::new(&self.headers, start)
    }
}

/// Walks along sorted spans.
pub struct SpanCursor<'a> {
    ahead: &'a [Span],
}

impl<'a> SpanCursor<'a> {
    pub fn new(spans: &'a [Span], start: Position) -> Self {
        let passed = spans.partition_point(|&span| Position::end_of(span) < start);
        let ahead = &spans[passed..];
        Self { ahead }
    }

    /// Whether `position` is in one of the spans. Positions must be given in ascending order.
    #[inline]
    pub fn holds(&mut self, position: Position) -> bool {
        while let [span, later @ ..] = self.ahead {
            if position <= Position::end_of(*span) {
                return position.is_in(*span);
            }
            self.ahead = later;
        }
        false
    }
}
