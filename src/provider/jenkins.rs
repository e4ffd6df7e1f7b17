//! A Jenkins console: freestyle build steps, Pipeline stages, and parallel branches or matrix cells as jobs.

use super::names::{commit_after, is_commit};
use super::steps::{Steps, any_has, fail_last, tidy_name};
use super::{End, Head, Line, Next, Outline, Provider, Reader, pattern};
use crate::model::{Job, LogId, Status, StatusFrom, Step};

pub const PROVIDER: Provider = Provider {
    name: "Jenkins",
    detect,
    words: &[
        "[Pipeline] ",
        "Finished: ",
        "] $ ",
        "Build step '",
        "skipped due to",
        "Failed in branch",
        "Checking out Revision",
        "Obtained ",
        "Loading library ",
        "completed with result",
    ],
    one_job: false,
    reader: |log| {
        let steps = Steps::new(log, Status::Unknown);
        Box::new(Jenkins {
            log,
            steps,
            job: Job::default(),
            commit: None,
            blocks: Vec::new(),
            parallel: 0,
            stage_follows: false,
            in_library: false,
            branches: Vec::new(),
        })
    },
};

const MOST_BRANCHES: usize = 4096;
const OWN_LOG: &str = "This cell has a log of its own.";
const UNATTRIBUTED: &str = "Plain text does not tell which parallel branch printed a line; all lines are in the pipeline's log.";

fn detect(head: &Head) -> bool {
    let opening = [
        "[Pipeline] ",
        "Started by ",
        "Building remotely on ",
        "Building in workspace ",
        "Running as SYSTEM",
        "Build step '",
    ];
    head.has("\x1b[8mha:")
        || opening.iter().any(|mark| head.has_line(mark))
        || head.has_line_where("Finished: ", |line| {
            line.strip_prefix("Finished: ").and_then(result).is_some()
        })
}

/// Jenkins's word for a result.
pub(super) fn result(word: &str) -> Option<Status> {
    match word.trim() {
        "SUCCESS" => Some(Status::Passed),
        "FAILURE" | "UNSTABLE" => Some(Status::Failed),
        "ABORTED" => Some(Status::Cancelled),
        "NOT_BUILT" => Some(Status::Skipped),
        _ => None,
    }
}

struct Jenkins {
    log: LogId,
    steps: Steps,
    job: Job,
    commit: Option<String>,
    /// Whether each open brace is a stage.
    blocks: Vec<bool>,
    /// How many `parallel` steps are open. Inside one, closing braces cannot be matched.
    parallel: u32,
    stage_follows: bool,
    in_library: bool,
    branches: Vec<Job>,
}

impl Jenkins {
    fn pipeline(&mut self, node: &str, line: &Line) {
        let label = node
            .strip_prefix("{ (")
            .and_then(|rest| rest.strip_suffix(')'));
        let here = || End {
            line: line.number,
            time: line.time(),
        };
        let is_stage = std::mem::replace(&mut self.stage_follows, node == "stage");
        if let Some(name) = label.and_then(|label| label.strip_prefix("Branch: ")) {
            self.branch(name);
        } else if node == "parallel" {
            self.parallel += 1;
        } else if node == "// parallel" {
            self.parallel = self.parallel.saturating_sub(1);
        } else if self.parallel == 0 && node.starts_with('{') && self.blocks.len() < 1000 {
            self.blocks.push(is_stage && label.is_some());
            if let Some(name) = label.filter(|_| is_stage) {
                self.steps.start_at(self.steps.depth(), name, here()).header = 1;
            }
        } else if self.parallel == 0 && node == "}" && self.blocks.pop() == Some(true) {
            self.steps.end(self.steps.depth().saturating_sub(1), here());
        }
    }

    fn branch(&mut self, name: &str) -> Option<&mut Job> {
        let name = tidy_name(name);
        let at = self
            .branches
            .iter()
            .position(|job| job.name == name)
            .unwrap_or(self.branches.len());
        if at == self.branches.len() && at < MOST_BRANCHES {
            self.branches.push(Job {
                name,
                log: self.log,
                note: Some(UNATTRIBUTED.into()),
                ..Job::default()
            });
        }
        self.branches.get_mut(at)
    }
}

impl Reader for Jenkins {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim_end();
        self.job.started = self.job.started.or_else(|| line.time());
        if let Some(node) = text.strip_prefix("[Pipeline] ") {
            self.pipeline(node, line);
        } else if let Some(status) = text.strip_prefix("Finished: ").and_then(result) {
            (self.job.status, self.job.status_from) = (status, StatusFrom::Ci);
        } else if text.starts_with("Stage \"")
            && text.contains("\" skipped due to ")
            && self.parallel == 0
        {
            self.steps.mark(Status::Skipped);
        } else if let Some(name) = text.strip_prefix("Failed in branch ") {
            // `failFast` reports the branches that it aborted in the same words, after the one that failed.
            let is_first = self.branches.iter().all(|job| job.status != Status::Failed);
            if let Some(job) = self
                .branch(name)
                .filter(|job| job.status == Status::Unknown)
            {
                job.status_from = StatusFrom::Ci;
                if is_first {
                    job.status = Status::Failed;
                } else {
                    job.note = Some(format!(
                        "It failed, or was aborted when another branch did. {UNATTRIBUTED}"
                    ));
                }
            }
            self.steps.mark(Status::Failed);
        } else if let Some(found) =
            pattern!(r"^Build step '(.*)' (marked build as failure|changed build result to)")
                .captures(text)
        {
            // Only a shell step announces its start. Any other has been running since the last thing that did.
            if let Some(step) = self
                .steps
                .current()
                .filter(|step| step.status == Status::Unknown)
            {
                (step.name, step.status) = (tidy_name(&found[1]), Status::Failed);
                self.steps.end(
                    0,
                    End {
                        line: line.number,
                        time: line.time(),
                    },
                );
            }
        } else if let Some(found) = pattern!(r"^\[[^\]]+\] \$ (.*)")
            .captures(text)
            .filter(|_| self.blocks.is_empty())
        {
            self.steps.start(0, &found[1], line).header = 1;
        } else if let Some((name, word)) = text
            .split_once(" completed with result ")
            .filter(|(name, _)| !name.contains(": "))
        {
            if let Some((job, status)) =
                result(word).and_then(|status| Some((self.branch(name)?, status)))
            {
                (job.status, job.status_from, job.note) =
                    (status, StatusFrom::Ci, Some(OWN_LOG.into()));
            }
        } else if text.starts_with("Loading library ") {
            self.in_library = true;
        } else if let Some(commit) = commit_after(text, "Checking out Revision ") {
            // A shared library is checked out before the project is.
            self.commit = self
                .commit
                .take()
                .or((!std::mem::take(&mut self.in_library)).then_some(commit));
        } else if let Some((_, source)) = text
            .strip_prefix("Obtained ")
            .and_then(|rest| rest.split_once(" from "))
        {
            self.commit = self
                .commit
                .take()
                .or(is_commit(source).then(|| source.to_owned()));
        }
        Next::Marked
    }

    fn outline(&self, end: End) -> Outline {
        let mut job = Job {
            steps: self.steps.finish(end, Status::Unknown),
            ..self.job.clone()
        };
        if job.status == Status::Failed && !any_has(&job.steps, Status::Failed) {
            fail_last(&mut job.steps, &|step: &Step| {
                step.status != Status::Skipped && step.name != "Declarative: Post Actions"
            });
        }
        pass_survived(&mut job.steps, job.status == Status::Passed);
        let passed = job.status == Status::Passed;
        job.delegates = self
            .branches
            .iter()
            .any(|cell| cell.status == Status::Failed && cell.note.as_deref() == Some(OWN_LOG));
        let mut outline = Outline::of_job(job, self.log, end, self.commit.clone());
        for run in &mut outline.runs {
            let status = |job: &Job| {
                if passed && job.status == Status::Unknown {
                    Status::Passed
                } else {
                    job.status
                }
            };
            run.jobs.extend(self.branches.iter().map(|job| Job {
                status: status(job),
                ..job.clone()
            }));
        }
        Outline {
            unlisted_steps: self.steps.unlisted,
            ..outline
        }
    }
}

/// A step passed if the build did, or if it came before the one that failed.
fn pass_survived(steps: &mut [Step], all: bool) {
    let failed = steps.iter().position(|step| step.status == Status::Failed);
    for (at, step) in steps.iter_mut().enumerate() {
        let survived = all || failed.is_some_and(|failed| at < failed);
        if survived && step.status == Status::Unknown {
            step.status = Status::Passed;
        }
        pass_survived(&mut step.steps, survived);
    }
}
