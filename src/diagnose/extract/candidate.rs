//! One occurrence of a finding, with all that bears on its rank.

use super::signature;
use crate::line::{LinePart, Position, Stream};
use crate::model::Finding;
use crate::rules::RuleId;
use crate::rules::scan::JobHit;

/// One occurrence of a finding, before it is ranked and merged with its repeats.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub finding: Finding,
    /// The rule that gives it its standing.
    pub rule: RuleId,
    /// What it was read from, with the rule that made it.
    pub hit: JobHit,
    pub stream: Stream,
    pub end: LinePart,
    /// Equal for the candidates of one job that are one finding, if they also have one `source_line`.
    pub sameness: u64,
    pub source_line: Option<u32>,
    /// The test that it names.
    pub test: Option<String>,
    /// It gives no telling reason, so its signature is that of its test.
    pub is_known_by_test: bool,
    /// The file that was being compiled.
    pub unit: Option<String>,
    pub is_instantiation: bool,
    /// It is in a library's header, and none of the project's own code is said to have led there.
    pub is_in_library: bool,
    /// The log says that it was ignored, or will be tried again.
    pub is_excused: bool,
    /// Its message says that something failed, and not what is wrong.
    pub is_hollow: bool,
    /// For a wrapper: its own words, where its message is a statement that it quotes.
    pub heading: Option<String>,
    /// It is the error that a wrapper reports.
    pub is_inner: bool,
    /// It is a wrapper whose inner error was found.
    pub has_inner: bool,
    /// A runner says that the test which printed it failed.
    pub fails_test: bool,
}

impl Candidate {
    pub fn headline(&self) -> Position {
        Position::of_headline(&self.finding)
    }

    /// Makes it a wrapper whose inner error is a finding of its own, and so must not be its message too.
    pub fn yield_to_inner(&mut self) {
        self.has_inner = true;
        if let Some(heading) = self.heading.take() {
            self.sameness = signature::of_message(self.finding.kind, &heading, None);
            self.finding.signature = self.sameness;
            self.finding.message = heading;
        }
    }

    /// Keeps it apart from like failures of other packages, which have files and commands of their own.
    pub fn keep_within(&mut self, package: &str) {
        self.sameness = signature::within(self.sameness, package);
    }

    /// Makes a failure with no reason of its own that of the test `id` alone.
    pub fn sign_by_test(&mut self, id: &str) {
        self.finding.signature = signature::of_test(id);
        self.sameness = self.finding.signature;
    }
}
