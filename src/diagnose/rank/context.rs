//! What is known of the job around a candidate.

use rustc_hash::FxHashMap;

use crate::line::{Position, Stream};
use crate::model::{Job, Span, Status, Step};
use crate::rules::Rules;

/// Where a candidate stands.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Which of the failing steps it is in.
    pub step: Option<usize>,
    pub in_passing_run: bool,
    pub aftermath: Aftermath,
}

/// What came after a candidate in its step.
#[derive(Clone, Copy, Debug)]
pub struct Aftermath {
    pub next_sign: Option<Sign>,
    pub next_stop: Option<Stop>,
    /// The last line of its burst: the errors and consequences that follow it with hardly a gap.
    pub burst_end: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// A test or a tool ended well.
    Passed,
    /// A tool stopped the build.
    Stopped,
}

#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub line: u64,
    pub is_test_runner: bool,
}

pub struct Context<'a> {
    pub rules: &'a Rules,
    /// The output of the failing steps, as they ran. A job that names none is one such step in each of its logs.
    /// Its JUnit files come last.
    pub steps: Vec<Span>,
    /// The positions in `steps`, in order of their lines.
    by_line: Vec<usize>,
    last_passes: FxHashMap<Passer<'a>, Position>,
}

/// A tool, in one failing step or anywhere in the job.
#[derive(PartialEq, Eq, Hash)]
struct Passer<'a> {
    tool: &'a str,
    step: Option<usize>,
    stream: Stream,
}

impl<'a> Context<'a> {
    pub fn new(job: &Job, rules: &'a Rules) -> Self {
        let mut steps = Vec::new();
        if job.status == Status::Failed {
            steps.extend(job.failed_steps().filter_map(Step::output));
        }
        if steps.is_empty() {
            for spans in job.spans.chunk_by(|one, next| one.log == next.log) {
                let last = spans[spans.len() - 1].last;
                steps.push(Span { last, ..spans[0] });
            }
            steps.retain(|step| !job.test_reports.contains(step));
        }
        steps.extend(&job.test_reports);
        let mut by_line: Vec<usize> = (0..steps.len()).collect();
        by_line.retain(|&step| steps[step].lines() > 0);
        by_line.sort_by_key(|&step| steps[step]);
        Self {
            rules,
            steps,
            by_line,
            last_passes: FxHashMap::default(),
        }
    }

    /// Which of the failing steps a line is in.
    pub fn step_at(&self, at: Position) -> Option<usize> {
        let started = self
            .by_line
            .partition_point(|&step| Position::start_of(self.steps[step]) <= at);
        let step = *self.by_line[..started].last()?;
        if !at.is_in(self.steps[step]) {
            return None;
        }
        Some(step)
    }

    /// Notes that `tool` ended well in a failing `step`, or with `None` anywhere.
    pub fn add_pass(&mut self, tool: &'a str, step: Option<usize>, stream: Stream, at: Position) {
        self.last_passes.insert(Passer { tool, step, stream }, at);
    }

    /// Whether `tool` ended well from `at` on, in a failing `step` or with `None` anywhere in the log.
    pub fn passes_after(
        &self,
        tool: &'a str,
        step: Option<usize>,
        stream: Stream,
        at: Position,
    ) -> bool {
        let last = self.last_passes.get(&Passer { tool, step, stream });
        last.is_some_and(|last| last.log == at.log && last.line >= at.line)
    }
}
