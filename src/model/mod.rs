//! Runs, jobs, steps, findings and folds: plain data.

mod claims;
mod code;
mod diagnosis;
mod facts;
mod failure;
mod finding;
mod reproduce;
mod run;
mod span;
mod tests;

pub use claims::{Claim, Claims, Evidence, Recurrence, Since};
pub use code::{Checkout, CheckoutPlace, Commit, VersionChange, is_same_commit, short_commit};
pub use diagnosis::{DiagnosedJob, Diagnosis, Headline, Muted, Unlisted};
pub use facts::{BranchStart, JobFacts, KnownStatus, RunFacts, StepFacts, StepLog};
pub use failure::{Failure, Sighting};
pub use finding::{
    Finding, Frame, Kind, Location, Occurrence, Reason, Role, Score, Tier, Values, Via,
};
pub use reproduce::{LocalCommand, Partial, Reproduce};
pub use run::{Axis, Job, NestedStep, Run, Status, StatusFrom, Step};
pub use span::{Fold, LogId, Span};
pub use tests::{Counts, Target, TestError, TestResult, TestStatus, Tests};

/// Seconds since 1970.
pub type Time = f64;

/// Something that was skipped, damaged or capped.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub source: String,
    pub message: String,
    /// Part of the input could not be read, as opposed to being left out by design.
    pub unreadable: bool,
}
