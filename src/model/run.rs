use serde::Serialize;

use super::{Finding, LogId, Span, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
/// In the order in which jobs are listed.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StatusFrom {
    Ci,
    Exit,
    #[default]
    Inferred,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Axis {
    pub name: Option<String>,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub name: String,
    pub status: Status,
    pub started: Option<Time>,
    pub seconds: Option<f64>,
    /// `None` for a step that is known only by name.
    pub span: Option<Span>,
    /// How many lines at the start echo the step's script. They are source text, not output.
    pub header: u64,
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

    /// Every step in `steps` and below, parents first, with its depth.
    pub fn walk(steps: &[Step]) -> impl Iterator<Item = (usize, &Step)> {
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
                return Some((depth, step));
            }
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    /// Empty until something names the job.
    pub name: String,
    pub axes: Vec<Axis>,
    pub status: Status,
    pub status_from: StatusFrom,
    pub started: Option<Time>,
    pub seconds: Option<f64>,
    /// The log that tells of the job, even if none of its lines are the job's own.
    pub log: LogId,
    /// The job's lines, in order.
    pub spans: Vec<Span>,
    pub steps: Vec<Step>,
    /// What a reader should know about the limits of this job's log.
    pub note: Option<String>,
    /// The CI cut the log off before the job ended.
    pub truncated: bool,
    /// It failed because a job that it started did, so the cause is that job's.
    pub delegates: bool,
    /// Ranked: the cause, other errors, consequences, warnings.
    pub findings: Vec<Finding>,
    pub cause_missing: bool,
    /// For a job whose cause is missing: another job of the run that failed on the same target. A guess.
    pub sibling: Option<usize>,
    pub omitted: u64,
}

impl Job {
    pub fn cause(&self) -> Option<&Finding> {
        self.findings
            .first()
            .filter(|finding| finding.role == super::Role::Cause)
    }

    /// Whether an error had, or while the job runs may yet have, a part in its failure.
    pub fn is_troubled_by(&self, finding: &Finding) -> bool {
        let is_survived = || {
            self.steps_at(finding.extent.log, finding.line)
                .last()
                .is_some_and(|step| step.status == Status::Passed)
        };
        finding.role <= super::Role::Error
            && match self.status {
                Status::Failed => !finding.is_incidental(),
                Status::Running => !finding.guess && !is_survived(),
                _ => false,
            }
    }

    pub fn holds(&self, log: LogId, line: u64) -> bool {
        let after = self
            .spans
            .partition_point(|span| (span.log, span.first) <= (log, line));
        after > 0 && self.spans[after - 1].holds(log, line)
    }

    /// The steps around a line, outermost first.
    pub fn steps_at(&self, log: LogId, line: u64) -> Vec<&Step> {
        let (mut path, mut level) = (Vec::new(), &self.steps);
        while let Some(step) = level
            .iter()
            .find(|step| step.span.is_some_and(|span| span.holds(log, line)))
        {
            path.push(step);
            level = &step.steps;
        }
        path
    }

    /// The innermost failed steps.
    pub fn failed_steps(&self) -> impl Iterator<Item = &Step> {
        let failed = |step: &Step| step.status == Status::Failed;
        Step::walk(&self.steps)
            .map(|(_, step)| step)
            .filter(move |step| failed(step) && !step.steps.iter().any(failed))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub name: String,
    /// The CI's own numbers, the most significant first.
    pub numbers: Vec<u64>,
    pub started: Option<Time>,
    pub commit: Option<String>,
    /// A checksum of what differed from the commit, in a local build.
    pub changes: Option<String>,
    pub jobs: Vec<Job>,
}

impl Run {
    pub fn status(&self) -> Status {
        self.jobs
            .iter()
            .map(|job| job.status)
            .min()
            .unwrap_or_default()
    }

    /// The job that lines up with job `index` of `other`: the same name, and the same place among its namesakes.
    pub fn counterpart(&self, other: &Run, index: usize) -> Option<usize> {
        let name = &other.jobs.get(index)?.name;
        let namesakes = other.jobs[..index]
            .iter()
            .filter(|job| job.name == *name)
            .count();
        self.jobs
            .iter()
            .enumerate()
            .filter(|(_, job)| job.name == *name)
            .nth(namesakes)
            .map(|(at, _)| at)
    }
}
