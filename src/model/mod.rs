//! Runs, jobs, steps, findings and folds: plain data.

mod diagnosis;
mod facts;
mod failure;
mod finding;
mod reproduce;
mod run;
pub(crate) mod stored;
mod tests;
mod work;

pub use diagnosis::{DiagnosedJob, Diagnosis, Headline, Muted, Unlisted};
pub(crate) use facts::is_commit;
pub use facts::{
    BranchStart, Checkout, CheckoutPlace, Commit, Fact, FactChange, FactKind, JobFacts,
    KnownStatus, RunFacts, StepFacts, StepLog, is_same_commit, short_commit,
};
pub use failure::{
    Claim, Claims, Evidence, Failure, Known, Rate, Recurrence, Sighting, Since, Suspect,
};
pub use finding::{
    Finding, Frame, Kind, Location, Occurrence, Reason, Role, Score, Tier, Values, Via,
};
pub use reproduce::{LocalCommand, Partial, Process, Reproduce};
pub use run::{
    Axis, Fold, Job, JobFamily, LogId, NestedStep, Run, Span, Status, StatusFrom, Step,
    Termination, TerminationKind,
};
pub use tests::{Counts, Target, TestError, TestResult, TestStatus, Tests};
pub use work::{Moment, PlaceInLine, Work};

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
