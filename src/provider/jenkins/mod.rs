//! A Jenkins console: freestyle build steps, Pipeline stages, and parallel branches or matrix cells as jobs.

pub mod branches;
pub mod nodes;
pub mod verdict;

use super::commit::{add_checkout, as_commit, commit_after};
use super::head::{LogMark, LogMarks};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::steps::{StepTree, any_has, fail_last, set_verdict, tidy_name};
use crate::model::{Checkout, CheckoutPlace, Job, LogId, Span, Status, Step};
use crate::text::pattern;
use branches::{Branches, branch_name};
use verdict::Interruption;

pub const PROVIDER: Provider = Provider {
    name: "Jenkins",
    detect: |head| head.strength(&MARKS),
    trigger_words: &[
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
        "Aborted by ",
        "Superseded by ",
        "Cancelling nested",
        "Timeout has been",
        "Timeout waiting for",
        "timed out (after",
        "Agent was removed",
    ],
    one_job: false,
    reader: |log| Box::new(JenkinsReader::new(log)),
};

const MARKS: LogMarks = LogMarks {
    opening: &[
        LogMark::Anywhere(nodes::NOTE_START),
        LogMark::Start("Started by "),
        LogMark::Start("Running as SYSTEM"),
        LogMark::Start("Building remotely on "),
        LogMark::Start("Building in workspace "),
        LogMark::Start("Obtained Jenkinsfile from "),
        LogMark::Start("[Pipeline] "),
    ],
    later: &[
        LogMark::Start("Build step '"),
        LogMark::Verdict("Finished: ", |text| verdict::of_last_line(text).is_some()),
    ],
    supporting: &[
        LogMark::Start("Checking out Revision "),
        LogMark::Start("Commit message: \""),
    ],
};

const MOST_OPEN_BLOCKS: usize = 1000;

/// The kind of block that a `[Pipeline] {` line opened.
#[derive(PartialEq)]
enum BlockKind {
    Stage,
    Other,
}

#[derive(Default)]
struct JenkinsReader {
    log: LogId,
    steps: StepTree,
    job: Job,
    closing: Option<Span>,
    interruption: Option<Interruption>,
    blocks: Vec<BlockKind>,
    /// How many `parallel` steps are open. Inside one, closing braces cannot be matched.
    open_parallels: u32,
    stage_follows: bool,
    library_checkout_follows: bool,
    branches: Branches,
}

impl JenkinsReader {
    fn new(log: LogId) -> Self {
        Self {
            log,
            steps: StepTree::new(log, Status::Unknown),
            branches: Branches::new(log),
            ..Self::default()
        }
    }

    /// Reads the text after `[Pipeline] `, such as `stage`, `{ (Build)` or `}`.
    fn read_node(&mut self, node: &str, line: &ProviderLine) {
        let label = node
            .strip_prefix("{ (")
            .and_then(|rest| rest.strip_suffix(')'));
        if let Some(name) = label.and_then(branch_name) {
            self.branches.find_or_add(name);
        } else if node == "parallel" {
            self.open_parallels = self.open_parallels.saturating_add(1);
        } else if node == "// parallel" {
            self.open_parallels = self.open_parallels.saturating_sub(1);
        } else if self.open_parallels == 0 && node.starts_with('{') {
            self.open_block(label, line);
        } else if self.open_parallels == 0 && node == "}" {
            self.close_block(line);
        }
        self.stage_follows = node == "stage";
    }

    fn open_block(&mut self, label: Option<&str>, line: &ProviderLine) {
        if self.blocks.len() >= MOST_OPEN_BLOCKS {
            return;
        }
        if self.stage_follows
            && let Some(name) = label
        {
            self.blocks.push(BlockKind::Stage);
            self.steps.start_with_header(self.steps.depth(), name, line);
        } else {
            self.blocks.push(BlockKind::Other);
        }
    }

    fn close_block(&mut self, line: &ProviderLine) {
        if self.blocks.pop() == Some(BlockKind::Stage) {
            self.steps.end_innermost(line.line_and_time());
        }
    }

    fn skip_stage(&mut self, name: &str) {
        if self.open_parallels == 0 {
            self.steps.mark(Status::Skipped);
        } else {
            self.branches.skip(name);
        }
    }

    /// A branch that was skipped for an earlier failure is reported as failed too.
    fn fail_branch(&mut self, name: &str) {
        if !self.branches.is_skipped(name) {
            self.branches.fail(name);
            self.steps.mark(Status::Failed);
        }
    }

    /// Fails the open step and gives it `name`. Only a shell step announces its start, so the open step's lines may
    /// really be those of a later build step.
    fn fail_build_step(&mut self, name: &str, line: &ProviderLine) {
        if let Some(step) = self.steps.current()
            && step.status == Status::Unknown
        {
            step.name = tidy_name(name);
            step.status = Status::Failed;
            self.steps.end(0, line.line_and_time());
        }
    }

    fn read_checkout(&mut self, text: &str) {
        if text.starts_with("Loading library ") {
            self.library_checkout_follows = true;
        } else if let Some(commit) = commit_after(text, "Checking out Revision ") {
            let place = if self.library_checkout_follows {
                CheckoutPlace::Library
            } else {
                CheckoutPlace::Folder
            };
            add_checkout(&mut self.job.checkouts, commit, place);
            self.library_checkout_follows = false;
        } else if let Some(rest) = text.strip_prefix("Obtained ")
            && let Some((_, source)) = rest.split_once(" from ")
            && let Some(commit) = as_commit(source)
        {
            add_checkout(&mut self.job.checkouts, commit, CheckoutPlace::Root);
        }
    }
}

impl OutlineReader for JenkinsReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let text = line.text.trim_end();
        self.job.started = self.job.started.or_else(|| line.time());
        if let Some(node) = text.strip_prefix("[Pipeline] ") {
            self.read_node(node, line);
        } else if let Some(status) = verdict::of_last_line(text) {
            set_verdict(&mut self.job, status);
            self.closing = Some(line.span(self.log));
        } else if let Some(name) = skipped_stage(text) {
            self.skip_stage(name);
        } else if let Some(name) = text.strip_prefix("Failed in branch ") {
            self.fail_branch(name);
        } else if let Some(name) = failed_build_step(text) {
            self.fail_build_step(name, line);
        } else if self.blocks.is_empty()
            && let Some(command) = shell_command(text)
        {
            self.steps.start_with_header(0, command, line);
        } else if let Some((name, result)) = text.split_once(" completed with result ")
            && !name.contains(": ")
        {
            self.branches.complete_cell(name, result);
        } else if let Some(interruption) = verdict::interruption(text) {
            self.interruption = self.interruption.max(Some(interruption));
        } else {
            self.read_checkout(text);
        }
        NextLine::Marked
    }

    fn closing(&self) -> Option<Span> {
        self.closing
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let mut job = self.job.clone();
        job.was_cut_off = self.interruption == Some(Interruption::CutOff);
        if job.status == Status::Cancelled && job.was_cut_off {
            job.status = Status::Failed;
        }
        let build_passed = job.status == Status::Passed;
        job.steps = self.steps.finish(end, Status::Unknown);
        if job.status == Status::Failed && !any_has(&job.steps, Status::Failed) {
            fail_last(&mut job.steps, can_fail_build);
        }
        pass_survived(&mut job.steps, build_passed);
        job.delegates = self.branches.any_failed_in_own_log();

        let branches = self.branches.jobs(&job);
        let commit = Checkout::own_commit(&job.checkouts);
        let mut outline = self.steps.outline(job, end, commit);
        if let Some(run) = outline.runs.first_mut() {
            run.jobs.extend(branches);
        }
        outline
    }
}

/// The name in `Stage "NAME" skipped due to earlier failure(s)`.
fn skipped_stage(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("Stage \"")?;
    let (name, _) = rest.split_once("\" skipped due to ")?;
    Some(name)
}

/// The name in `Build step 'NAME' marked build as failure`.
fn failed_build_step(text: &str) -> Option<&str> {
    let notice = pattern!(r"^Build step '(.*)' (marked build as failure|changed build result to)");
    let captures = notice.captures(text)?;
    Some(captures.get(1)?.as_str())
}

/// The command in a freestyle job's `[workspace] $ COMMAND`.
fn shell_command(text: &str) -> Option<&str> {
    let captures = pattern!(r"^\[[^\]]+\] \$ (.*)").captures(text)?;
    Some(captures.get(1)?.as_str())
}

fn can_fail_build(step: &Step) -> bool {
    step.status != Status::Skipped && step.name != "Declarative: Post Actions"
}

/// A step passed if its parent did, or if it came before the one that failed.
fn pass_survived(steps: &mut [Step], parent_passed: bool) {
    let failed = steps.iter().position(|step| step.status == Status::Failed);
    for (index, step) in steps.iter_mut().enumerate() {
        let survived = parent_passed || failed.is_some_and(|failed| index < failed);
        if survived && step.status == Status::Unknown {
            step.status = Status::Passed;
        }
        pass_survived(&mut step.steps, survived);
    }
}
