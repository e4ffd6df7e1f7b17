//! A rule with its defaults applied. `docs/rules.md` describes the fields, and `docs/tests.md` the runner events.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::Deserialize;

use super::digest::{RuleClass, RuleOrder};
use super::pattern::Pattern;
use crate::model::{Kind, Role};

/// A rule's place in the order in which rules are tried.
pub type RuleId = u16;

/// A hash of a tool's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ToolId(u64);

impl ToolId {
    pub fn of(tool: &str) -> Self {
        Self(FxBuildHasher.hash_one(tool))
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub tool: String,
    pub tool_id: ToolId,
    pub name: String,
    /// The rule is from a user's file, and does not replace a built-in rule.
    pub is_users: bool,
    /// The rule is from a user's file, whether or not it replaces a built-in rule.
    pub is_custom: bool,
    /// The rule's file, if that came with the checkout and so is not trusted.
    pub checkout_file: Option<String>,
    pub pattern: Pattern,
    pub event: Option<EventSpec>,
    /// The rule sees only this many lines before each stop in a failing step.
    pub window: Option<u64>,
    pub role: RuleRole,
    pub kind: Kind,

    /// Of the rules that match a line, the one with the highest precedence wins.
    pub precedence: u8,
    pub specificity: Specificity,
    pub severity: Severity,
    pub scope: Scope,
    /// The score that the rule's errors start with in the ranking.
    pub prior: u8,
    pub stops: bool,
    pub diagnosed: bool,
    pub summary: bool,
    pub wraps: Option<Wraps>,
    pub once: Option<Once>,
    /// `once` rules merge their matches only if they have the same series.
    pub series: Option<String>,
    /// For a consequence: the errors below it take its target.
    pub leads: bool,

    pub extent: ExtentSpec,
    pub needs: Option<Pattern>,
    pub unless: Option<Pattern>,
    pub headline: Option<Pattern>,
    pub details: Vec<Pattern>,
    pub message: Option<String>,
    /// The line after a match of this pattern is the group `detail`.
    pub after_line: Option<Pattern>,
    /// Consecutive headlines share the report that is below the last of them.
    pub shared: bool,
    /// A template for the test's full id.
    pub id: Option<String>,
    /// Each matching line of the finding lists one item, such as an undefined symbol.
    pub items: Option<Pattern>,
    /// For a command hint: the name of the group made from the neighbouring lines.
    pub gathers: Option<String>,
    pub samples: Samples,
}

impl Rule {
    pub fn id(&self) -> String {
        format!("{}/{}", self.tool, self.name)
    }

    pub fn order(&self) -> RuleOrder {
        RuleOrder {
            class: self.role.class(),
            is_noise: self.role == RuleRole::Noise,
            precedence: self.precedence,
            window: self.window,
        }
    }

    /// Whether the rule is general, so that its findings are only guesses.
    pub fn is_guess(&self) -> bool {
        self.role == RuleRole::Error && self.specificity == Specificity::General
    }

    /// Whether a match has the form of an error, and is more than a suspicious word.
    pub fn looks_like_error(&self) -> bool {
        const LEAST_PRIOR: u8 = 40;
        self.role == RuleRole::Error && self.prior >= LEAST_PRIOR
    }

    /// Whether one match is enough to show that the build stopped.
    pub fn shows_stop(&self) -> bool {
        let is_fatal = self.role == RuleRole::Error && self.severity == Severity::Fatal;
        let stops = self.stops && matches!(self.role, RuleRole::Error | RuleRole::Consequence);
        self.specificity == Specificity::Specific && (stops || is_fatal)
    }

    /// Whether the lines around a match can show that the rule does not apply.
    pub fn may_decline(&self) -> bool {
        self.needs.is_some() || self.unless.is_some()
    }

    /// Whether this rule only summarises what `other` reports in full.
    pub fn sums_up(&self, other: &Self) -> bool {
        self.summary && self.precedence < other.precedence
    }
}

/// Which lines around the headline belong to a finding.
#[derive(Clone, Debug)]
pub struct ExtentSpec {
    /// The heading of the list that the headline is an item of.
    pub under: Option<Pattern>,
    pub from: Option<Pattern>,
    pub before: Option<Pattern>,
    pub body: Option<Pattern>,
    pub indented: bool,
    pub snippet: bool,
    /// Lines belong whatever their indentation, if a stack trace follows them.
    pub to_stack: bool,
    pub gap: usize,
    pub until: Option<Pattern>,
    pub through: Option<Pattern>,
    /// Matches the first line of each command in the finding. Only the last command failed.
    pub each_command: Option<Pattern>,
    pub limit: usize,
    pub grammar: Option<Grammar>,
    /// The finding's lines are the failed test's output, if the runner's reader found that.
    pub test_output: bool,
}

impl ExtentSpec {
    /// Whether the finding runs to a line that ends it, whatever lies between.
    pub fn takes_all(&self) -> bool {
        let has_end = self.until.is_some() || self.through.is_some();
        has_end && self.body.is_none() && !self.indented
    }

    /// Whether any field lets a line below the headline belong.
    pub fn goes_below(&self) -> bool {
        self.takes_all()
            || self.body.is_some()
            || self.indented
            || self.snippet
            || self.grammar.is_some()
    }
}

#[derive(Clone, Debug)]
pub struct Samples {
    pub texts: Vec<String>,
    /// The expected message for each of `texts`.
    pub gives: Vec<String>,
    pub ignores: Vec<String>,
}

/// A rule's `role`: what a matching line means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleRole {
    #[default]
    Error,
    Warning,
    Consequence,
    /// The tool ended well, so what it printed before did not fail the build.
    Passed,
    /// The line is never a finding, whatever other rules match it.
    Noise,
    /// The line gives its stream's working directory.
    Folder,
    /// A command hint: the line helps to reproduce the findings near it. Another rule may match the line too.
    #[serde(rename = "clue")]
    CommandHint,
    /// A test runner's event, such as a result. Another rule may match the line too.
    #[serde(skip)]
    Event,
}

impl RuleRole {
    /// The role of the rule's findings, if it makes any.
    pub fn finding_role(self) -> Option<Role> {
        match self {
            Self::Error => Some(Role::Error),
            Self::Warning => Some(Role::Warning),
            Self::Consequence => Some(Role::Consequence),
            Self::Passed | Self::Noise | Self::Folder | Self::CommandHint | Self::Event => None,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Consequence => "consequence",
            Self::Passed => "passed",
            Self::Noise => "noise",
            Self::Folder => "folder",
            Self::CommandHint => "clue",
            Self::Event => "event",
        }
    }

    pub fn class(self) -> RuleClass {
        match self {
            Self::Event => RuleClass::Events,
            Self::CommandHint => RuleClass::CommandHints,
            _ => RuleClass::Findings,
        }
    }
}

/// How much a match says about the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Specificity {
    /// The pattern is one tool's format, or has only one meaning.
    Specific,
    /// The pattern is a word or a shape that any tool may print.
    General,
}

/// How likely a build is to survive the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The error fails the build however much output follows.
    Fatal,
    /// The error fails the build unless something catches it.
    Serious,
    /// Scripts often continue after the error, as when `rm` finds no file.
    Minor,
    /// The error shows a failure only if it is the build's last output.
    Hint,
}

/// For an error: whether it can fail only its step, or the whole job. For a command hint: how long it stays in effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// An error can fail only the step that it is in.
    Step,
    /// An error fails the job wherever it is printed, as when the runner is lost.
    Job,
}

/// The range within which all of a rule's matches merge into one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Once {
    /// Until the next consequence.
    Command,
    Job,
}

/// Where a wrapper's inner error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wraps {
    /// Above the wrapper's line: the inner tool printed its own output.
    Above,
    /// In the wrapper's extent, which quotes the inner tool.
    Below,
    /// The warnings above, which the tool treats as errors.
    Warnings,
}

/// A multi-line format that patterns cannot describe, and that has its own parser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grammar {
    Python,
    /// A word-wrapped message that continues across blank lines.
    Prose,
    /// A test title that continues below the headline. The continuation is the group `case`.
    Title,
    /// A test name wrapped under the finding's first line. The joined name is the group `test`.
    Banner,
}

/// The fields of a rule that has an `event`.
#[derive(Clone, Copy, Debug)]
pub struct EventSpec {
    pub kind: EventKind,
    /// The lines below, up to the runner's next event, are the test's output.
    pub output_follows: bool,
    /// A failed test that then passes was retried.
    pub may_retry: bool,
    /// The results below only repeat earlier ones.
    pub recaps: bool,
}

/// The kind of line that a test runner printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    /// The group `command` starts the runner. With the group `last_failed`, it runs only the tests that failed before.
    Command,
    /// The runner started, or began another part of its output.
    Begun,
    /// The group `scope` is the file, class or package of the nearby tests.
    Scope,
    /// All tests passed in the file, class or package in the group `scope`.
    ScopePassed,
    /// A test starts or resumes, and its output follows.
    Started,
    /// A test is still running beside others. Runners say this of slow tests.
    Running,
    Passed,
    /// A test passed, but the group `test` is only the end of its id, which other tests may share.
    TitlePassed,
    /// A row of marks, one for each test. They are counted only while the job runs.
    Marks,
    Failed,
    Skipped,
    /// A test that was not reported as started crashed the runner.
    Crashed,
    /// An attempt failed, and another is made.
    Retried,
    /// A list names a test that failed.
    Listed,
    /// A list names a test that passed on a retry.
    Flaky,
    /// A test's output follows. If the group `test` names the test, its result comes later.
    Printed,
    /// The runner ended before its last test, as with fail-fast, or a failed set-up kept tests from running.
    Stopped,
    /// The counts of one suite, which a later total includes.
    Subtotal,
    Total,
}
