//! Finds the step that a line is in, among thousands.

use super::job_lines::Position;
use crate::model::{Job, Span, Step};

pub struct StepMap {
    /// In order of their first lines, each before those inside it.
    steps: Vec<MappedStep>,
}

struct MappedStep {
    span: Span,
    output: Span,
    /// The position of the step around it.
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

    /// The step at `index`, or the innermost one around that, if it holds `position`.
    fn around(&self, position: Position, mut index: usize) -> Option<usize> {
        while !position.is_in(self.steps[index].span) {
            index = self.steps[index].parent?;
        }
        Some(index)
    }

    /// The output of the innermost step around a line, or else all of its log.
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

/// The lines that echo the steps' scripts. They are source text, not output.
pub struct Headers {
    /// Those that have not been passed, the last first.
    ahead: Vec<Span>,
}

impl Headers {
    pub fn new(job: &Job) -> Self {
        let mut ahead = Vec::new();
        for step in Step::walk(&job.steps) {
            if let Some(span) = step.span
                && step.header > 0
            {
                let last = span.first + step.header - 1;
                ahead.push(Span { last, ..span });
            }
        }
        ahead.sort_unstable();
        ahead.reverse();
        Self { ahead }
    }

    /// Positions must be asked about in order.
    pub fn hold(&mut self, position: Position) -> bool {
        while let Some(&header) = self.ahead.last() {
            if position <= Position::end_of(header) {
                return position.is_in(header);
            }
            self.ahead.pop();
        }
        false
    }
}
