//! A run, its jobs and their steps, and the stretches of lines that they cover.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Time;
use super::facts::{Checkout, Commit};
use super::reproduce::{LocalCommand, Partial};

/// In the order in which jobs are listed.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Failed,
    Running,
    Cancelled,
    #[default]
    Unknown,
    Passed,
    Skipped,
}

impl Status {
    pub fn is_passed_or_failed(self) -> bool {
        matches!(self, Self::Passed | Self::Failed)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Running => "running",
            Self::Cancelled => "cancelled",
            Self::Unknown => "unknown",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StatusFrom {
    Ci,
    Exit,
    #[default]
    Inferred,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Axis {
    pub name: Option<String>,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub status: Status,
    pub started: Option<Time>,
    pub seconds: Option<f64>,
    /// `None` for a step that is known only by name.
    pub span: Option<Span>,
    /// How many lines at the start echo the step's script. They are source text, not output.
    pub header: u64,
    /// The step failed, but the cause is sought here only if no other step did. It was failing already, for example.
    pub yields: bool,
    pub steps: Vec<Step>,
}

impl Step {
    /// The lines that the step printed.
    pub fn output(&self) -> Option<Span> {
        self.span.map(|span| Span {
            first: span.first + self.header,
            ..span
        })
    }

    /// Every step in `steps` and below, parents first.
    pub fn walk(steps: &[Step]) -> impl Iterator<Item = &Step> {
        Self::walk_with_depths(steps).map(|nested| nested.step)
    }

    pub fn walk_with_depths(steps: &[Step]) -> impl Iterator<Item = NestedStep<'_>> {
        let mut levels = vec![steps.iter()];
        std::iter::from_fn(move || {
            loop {
                let depth = levels.len().checked_sub(1)?;
                let Some(step) = levels[depth].next() else {
                    levels.pop();
                    continue;
                };
                if !step.steps.is_empty() {
                    levels.push(step.steps.iter());
                }
                return Some(NestedStep { step, depth });
            }
        })
    }
}

pub struct NestedStep<'a> {
    pub step: &'a Step,
    /// How many steps are around it.
    pub depth: usize,
}

/// The reason that a CI's API gives for a failed job's end. The job's log may not show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Termination {
    pub kind: TerminationKind,
    /// In the CI's own words, where it has any.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TerminationKind {
    TimeLimit,
    MachineLost,
    /// Any other error that the CI records for the job as a whole.
    Error,
}

/// A job as its log and its source describe it, before any rule is applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Empty until something names the job.
    pub name: String,
    /// Shared by the jobs of this name in all runs.
    pub axes: Arc<[Axis]>,
    pub status: Status,
    pub status_from: StatusFrom,
    pub started: Option<Time>,
    pub seconds: Option<f64>,
    /// The runner, agent or node, as the CI's API names it.
    pub machine: Option<Arc<str>>,
    /// Set for a job of `whyred run`.
    pub local: Option<Arc<LocalCommand>>,
    /// The log that mentions the job, even if none of its lines are the job's own.
    #[serde(skip, default = "super::stored::log")]
    pub log: LogId,
    /// The job's lines, in order.
    pub spans: Vec<Span>,
    pub steps: Vec<Step>,
    /// The `spans` that are JUnit files.
    pub test_reports: Vec<Span>,
    /// A caution for the reader, such as that the log is incomplete.
    pub note: Option<String>,
    /// The CI cut the log off before the job ended.
    pub truncated: bool,
    /// The job's lines are what a report chose to quote, so the cause need not be among them.
    pub excerpt: bool,
    /// The job failed because a job that it started did, so the cause is that job's.
    pub delegates: bool,
    /// The base has this job a second time, under another name that the change has for it. It is not counted again.
    pub is_copy: bool,
    /// The run passes even if this job fails.
    pub may_fail: bool,
    /// The log shows that a time limit or a lost machine ended the job, which some CIs call a cancellation.
    pub was_cut_off: bool,
    /// An interrupt or a time limit ended the job, or the reading of its log, while whyred watched it.
    pub was_stopped: bool,
    pub termination: Option<Box<Termination>>,
    /// In the log's order.
    pub checkouts: Vec<Checkout>,
    /// The job built a merge of the run's commit with a base. Jobs with the same mark here built the same merge.
    pub merge: Option<String>,
}

impl Job {
    pub fn partial(&self) -> Option<&Partial> {
        self.local.as_ref()?.partial.as_ref()
    }

    /// The logs that hold the job's lines or mention it. One may come more than once.
    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.spans.iter().map(|span| span.log).chain([self.log])
    }

    pub fn family(&self) -> JobFamily<'_> {
        JobFamily {
            name: self.name.split(['(', '[', '=']).next().unwrap_or_default(),
            axes: self.axes.len(),
        }
    }

    /// Whether the job ran on a CI's machine, whose folders are not this one's.
    pub fn is_from_ci(&self) -> bool {
        self.local.is_none() && !self.steps.is_empty()
    }

    /// Whether something other than its own work ended the job.
    pub fn was_cut_short(&self) -> bool {
        let is_cut_off = |termination: &Termination| termination.kind != TerminationKind::Error;
        let was_cut_off = self.was_cut_off || self.termination.as_deref().is_some_and(is_cut_off);
        was_cut_off || self.was_stopped || self.status == Status::Cancelled
    }

    /// A partial run says nothing of what it left out.
    pub fn has_passed_whole(&self) -> bool {
        self.status == Status::Passed && self.partial().is_none()
    }

    pub fn holds(&self, log: LogId, line: u64) -> bool {
        let after = self
            .spans
            .partition_point(|span| (span.log, span.first) <= (log, line));
        after > 0 && self.spans[after - 1].holds(log, line)
    }

    /// The steps around a line, outermost first.
    pub fn steps_at(&self, log: LogId, line: u64) -> Vec<&Step> {
        let holds_line = |step: &&Step| step.span.is_some_and(|span| span.holds(log, line));
        let mut path = Vec::new();
        let mut level = &self.steps;
        while let Some(step) = level.iter().find(holds_line) {
            path.push(step);
            level = &step.steps;
        }
        path
    }

    /// Whether a line of the job is in a step that passed, or the whole job did.
    pub fn has_passed_at(&self, log: LogId, line: u64) -> bool {
        self.holds(log, line)
            && (self.status == Status::Passed || self.is_in_passed_step(log, line))
    }

    pub fn is_in_passed_step(&self, log: LogId, line: u64) -> bool {
        let innermost = self.steps_at(log, line).pop();
        innermost.is_some_and(|step| step.status == Status::Passed)
    }

    /// The job's spans without its test reports.
    pub fn log_spans(&self) -> impl DoubleEndedIterator<Item = Span> {
        let spans = self.spans.iter().copied();
        spans.filter(|span| !self.test_reports.contains(span))
    }

    /// The innermost failed steps, without those that yield to another.
    pub fn failed_steps(&self) -> impl Iterator<Item = &Step> {
        let all_yield = self.innermost_failed_steps().all(|step| step.yields);
        self.innermost_failed_steps()
            .filter(move |step| all_yield || !step.yields)
    }

    fn innermost_failed_steps(&self) -> impl Iterator<Item = &Step> {
        let failed = |step: &Step| step.status == Status::Failed;
        Step::walk(&self.steps).filter(move |step| failed(step) && !step.steps.iter().any(failed))
    }
}

/// Jobs from one CI matrix share a name and a number of axes: "test (linux, 3.9)" and "test (mac, 3.10)".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobFamily<'a> {
    name: &'a str,
    pub axes: usize,
}

/// One execution of a pipeline or a command. `J` is `Job`, or `DiagnosedJob` once the rules have been applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run<J = Job> {
    pub name: String,
    /// The number that the CI shows or that the run's name has, with any attempt after a dot.
    pub shown_number: Option<String>,
    /// The run's sort key, the most significant number first.
    pub numbers: Vec<u64>,
    pub started: Option<Time>,
    pub commit: Option<String>,
    /// A checksum of what differed from the commit, in a local build.
    pub changes: Option<String>,
    /// The CI's verdict on the run as a whole. The run may have failed for a reason that no listed job shows.
    pub verdict: Option<Status>,
    /// For a run of the base: its name.
    pub base: Option<String>,
    /// The commits that are new since the run before, oldest first, if the CI lists them.
    pub commits: Option<Arc<[Commit]>>,
    pub jobs: Vec<J>,
}

impl<J: Borrow<Job>> Run<J> {
    /// This run, with its jobs converted.
    pub fn with_jobs<K>(self, convert: impl FnOnce(Vec<J>) -> Vec<K>) -> Run<K> {
        Run {
            name: self.name,
            shown_number: self.shown_number,
            numbers: self.numbers,
            started: self.started,
            commit: self.commit,
            changes: self.changes,
            verdict: self.verdict,
            base: self.base,
            commits: self.commits,
            jobs: convert(self.jobs),
        }
    }

    pub fn status(&self) -> Status {
        let as_counted = |job: &Job| match job.status {
            Status::Failed | Status::Cancelled | Status::Unknown if job.may_fail => Status::Passed,
            status => status,
        };
        let statuses = self
            .jobs
            .iter()
            .map(J::borrow)
            .map(as_counted)
            .chain(self.verdict);
        statuses.min().unwrap_or_default()
    }

    pub fn is_base(&self) -> bool {
        self.base.is_some()
    }

    pub fn job_keys(&self) -> Vec<JobKey<'_>> {
        let mut counts = HashMap::new();
        let mut keys = Vec::new();
        for job in self.jobs.iter().map(J::borrow) {
            let count = counts.entry(&job.name).or_insert(0);
            keys.push(JobKey {
                name: &job.name,
                earlier_namesakes: *count,
            });
            *count += 1;
        }
        keys
    }

    /// For each job of `other`, the job of this run that lines up with it.
    pub fn counterparts(&self, other: &Self) -> Vec<Option<usize>> {
        let job_of_key: HashMap<JobKey, usize> = self.job_keys().into_iter().zip(0..).collect();
        let other_keys = other.job_keys();
        other_keys
            .iter()
            .map(|key| job_of_key.get(key).copied())
            .collect()
    }
}

/// Identifies a job from one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobKey<'a> {
    name: &'a str,
    earlier_namesakes: usize,
}

/// Which of the opened logs is meant.
pub type LogId = usize;

/// Lines of one log. Both ends are included, and lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    #[serde(skip, default = "super::stored::log")]
    pub log: LogId,
    pub first: u64,
    pub last: u64,
}

impl Span {
    /// A line past the end of any log, to which a count of lines can still be added.
    pub const FAR: u64 = u64::MAX / 2;

    /// All the lines that a log has or will have.
    pub fn all_of(log: LogId) -> Self {
        Self {
            log,
            first: 1,
            last: Self::FAR,
        }
    }

    pub fn holds(&self, log: LogId, line: u64) -> bool {
        self.log == log && (self.first..=self.last).contains(&line)
    }

    /// The part that is at most `reach` lines from `line`.
    pub fn within_reach(self, line: u64, reach: u64) -> Self {
        Self {
            log: self.log,
            first: self.first.max(line.saturating_sub(reach)),
            last: self.last.min(line + reach),
        }
    }

    /// The lines that both spans have, if any.
    pub fn shared_with(self, other: Self) -> Option<Self> {
        let shared = Self {
            log: self.log,
            first: self.first.max(other.first),
            last: self.last.min(other.last),
        };
        (self.log == other.log && shared.lines() > 0).then_some(shared)
    }

    pub fn lines(&self) -> u64 {
        (self.last + 1).saturating_sub(self.first)
    }
}

/// Lines shown as one summary row until opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    pub first: u64,
    pub last: u64,
    pub summary: String,
}
