//! Facts about a log besides its errors: its place in an archive, its CI's records, the code that was built.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Time;
use super::reproduce::LocalCommand;
use super::run::{Status, StatusFrom, Termination};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunFacts {
    /// Logs with one key are one run.
    pub key: String,
    pub name: String,
    /// The number that the CI shows, with any attempt after a dot.
    pub shown_number: Option<String>,
    /// The run's sort key, the most significant number first, such as a run's id and its attempt.
    pub numbers: Vec<u64>,
    pub started: Option<Time>,
    pub commit: Option<String>,
    /// A checksum of what differed from the commit, in a local build.
    pub changes: Option<String>,
    /// The CI's verdict on the run as a whole.
    pub verdict: Option<Status>,
    /// For a run of the base: the name of its branch.
    pub base: Option<String>,
    /// The commits that are new since the run before, oldest first, if the CI lists them.
    pub commits: Option<Arc<[Commit]>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobFacts {
    /// Overrides the name in the log.
    pub name: Option<String>,
    /// Used when the log names no job.
    pub fallback_name: Option<String>,
    pub status: Option<KnownStatus>,
    pub termination: Option<Termination>,
    /// See `Job::was_stopped`.
    pub was_stopped: bool,
    pub seconds: Option<f64>,
    pub machine: Option<Arc<str>>,
    pub local: Option<Arc<LocalCommand>>,
    pub steps: Vec<StepFacts>,
    /// The log holds one step only.
    pub step_log: Option<StepLog>,
    /// For a Jenkins console: which parallel branch printed which lines.
    pub branch_starts: Vec<BranchStart>,
    pub note: Option<String>,
    /// The user asked for this job of the run, so it is the one to open on.
    pub is_named: bool,
    /// A job that this one started failed.
    pub delegates: bool,
    /// See `Job::is_copy`.
    pub is_copy: bool,
    /// The run passes even if this job fails.
    pub may_fail: bool,
    /// The job built a merge of the run's commit with a base. Jobs with the same mark here built the same merge.
    pub merge: Option<String>,
    /// The log is not all of the job's output: it is what a check chose to say, or what came before a fault.
    pub is_excerpt: bool,
    /// The log is a test report, of the job whose log has this source.
    pub report_of: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownStatus {
    pub status: Status,
    pub from: StatusFrom,
}

/// Which step of which job a log is.
#[derive(Clone, Debug, PartialEq)]
pub struct StepLog {
    /// Logs of one run with the same key are one job.
    pub job: String,
    /// Orders the job's steps.
    pub number: u64,
    pub step: String,
    /// See `Step::yields`.
    pub yields: bool,
    /// The CI's verdict on the whole job.
    pub verdict: Option<Status>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepFacts {
    pub name: String,
    pub status: Option<Status>,
    pub started: Option<Time>,
    pub seconds: Option<f64>,
}

/// The parallel branch that printed the lines from `line` up to the next branch's start.
#[derive(Clone, Debug, PartialEq)]
pub struct BranchStart {
    pub line: u64,
    pub branch: Option<String>,
}

/// A repository that a job checked out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    pub commit: String,
    pub place: CheckoutPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CheckoutPlace {
    /// The top of the workspace, where the project itself goes.
    Root,
    Folder,
    /// Part of the CI's own machinery, such as a Jenkins shared library.
    Library,
}

impl Checkout {
    /// The project's commit among a job's checkouts. Helpers are usually checked out before what they help to build.
    pub fn own_commit(checkouts: &[Self]) -> Option<String> {
        let in_root = checkouts
            .iter()
            .find(|checkout| checkout.place == CheckoutPlace::Root);
        let in_folder = checkouts
            .iter()
            .rfind(|checkout| checkout.place == CheckoutPlace::Folder);
        Some(in_root.or(in_folder)?.commit.clone())
    }
}

/// Whether a word can be a commit's hash, whole or abbreviated.
pub(crate) fn is_commit(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A hash and its abbreviation are one commit.
pub fn is_same_commit(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

pub fn short_commit(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub commit: String,
    pub subject: String,
}

/// Something true of a job's set-up. A job may have several facts of one name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fact {
    pub kind: FactKind,
    pub name: String,
    pub value: String,
    /// Among the facts of one kind, the highest is listed first.
    pub precedence: u8,
}

/// In the order in which facts are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FactKind {
    Axis,
    /// The job's name, which stands for all that sets it apart from the run's other jobs.
    Job,
    Machine,
    /// The version of an image, a tool or a package.
    Version,
    /// A flag that a compiler was given.
    Flag,
}

/// The facts of one name, where two jobs differ in them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FactChange {
    pub name: String,
    /// The values that only the earlier job has. Empty if flags were only added.
    pub before: String,
    pub after: String,
    /// The job's cause mentions this name.
    pub is_named: bool,
}
