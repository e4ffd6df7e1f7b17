//! A rule with its defaults applied. `docs/rules.md` describes the fields, and `docs/tests.md` the runner events.

use serde::Deserialize;

use super::pattern::Pattern;
use crate::model::{Kind, Role};

/// A rule's place in the order in which rules are tried.
pub type RuleId = u16;

#[derive(Clone, Debug)]
pub struct Rule {
    pub tool: String,
    pub name: String,
    /// From a user's file, and no replacement for a built-in rule.
    pub is_users: bool,
    /// From a user's file, in the place of a built-in rule or not.
    pub is_custom: bool,
    /// The file that it is from, if that came with the checkout.
    pub checkout_file: Option<String>,
    pub pattern: Pattern,
    pub event: Option<EventSpec>,
    /// The rule sees only this many lines before each stop in a failing step.
    pub window: Option<u64>,
    pub role: Meaning,
    pub kind: Kind,

    /// Of the rules that match a line, the one with the most takes it.
    pub precedence: u8,
    pub specificity: Specificity,
    pub severity: Severity,
    pub scope: Scope,
    /// The points that its errors start with.
    pub prior: u8,
    pub stops: bool,
    pub diagnosed: bool,
    pub summary: bool,
    pub wraps: Option<Wraps>,
    pub once: Option<Once>,
    /// Only `once` rules of one series make one finding.
    pub series: Option<String>,
    /// For a consequence: its target is that of the errors below it.
    pub leads: bool,

    pub reach: Reach,
    pub needs: Option<Pattern>,
    pub unless: Option<Pattern>,
    pub headline: Option<Pattern>,
    pub details: Vec<Pattern>,
    pub message: Option<String>,
    /// The line after one that matches is the group `detail`.
    pub after_line: Option<Pattern>,
    /// Headlines right under one another share the report below the last of them.
    pub shared: bool,
    /// A template for the test's full id.
    pub id: Option<String>,
    /// Each line that matches lists something.
    pub items: Option<Pattern>,
    /// For a clue: the group that its lines make.
    pub gathers: Option<String>,
    pub samples: Samples,
}

impl Rule {
    pub fn id(&self) -> String {
        format!("{}/{}", self.tool, self.name)
    }

    /// Whether its findings are only guesses.
    pub fn guesses(&self) -> bool {
        self.role == Meaning::Error && self.specificity == Specificity::General
    }

    /// Whether its lines have the form of an error, and not only a suspicious word.
    pub fn is_telling(&self) -> bool {
        const LEAST_PRIOR: u8 = 40;
        self.role == Meaning::Error && self.prior >= LEAST_PRIOR
    }

    /// Whether one of its lines alone shows that a build was stopped.
    pub fn shows_stop(&self) -> bool {
        let is_fatal = self.role == Meaning::Error && self.severity == Severity::Fatal;
        let stops = self.stops && matches!(self.role, Meaning::Error | Meaning::Consequence);
        self.specificity == Specificity::Specific && (stops || is_fatal)
    }

    /// Whether the lines around a match can show that the rule does not apply.
    pub fn may_decline(&self) -> bool {
        self.needs.is_some() || self.unless.is_some()
    }

    /// Whether the line only sums up what `other` reports in full.
    pub fn sums_up(&self, other: &Self) -> bool {
        self.summary && self.precedence < other.precedence
    }
}

/// Which lines around the headline belong to a finding.
#[derive(Clone, Debug)]
pub struct Reach {
    /// The heading of the list that the headline is an item of.
    pub under: Option<Pattern>,
    pub from: Option<Pattern>,
    pub before: Option<Pattern>,
    pub body: Option<Pattern>,
    pub indented: bool,
    pub snippet: bool,
    /// A message of several lines belongs, however it is indented, if its stack follows.
    pub to_stack: bool,
    pub gap: usize,
    pub until: Option<Pattern>,
    pub through: Option<Pattern>,
    /// The first line of each of several commands, of which only the last has failed.
    pub each_command: Option<Pattern>,
    pub limit: usize,
    pub grammar: Option<Grammar>,
    /// The lines are the failed test's own output, where its runner's reader knows that.
    pub test_output: bool,
}

impl Reach {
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
    /// The message of each text.
    pub gives: Vec<String>,
    pub ignores: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    #[default]
    Error,
    Warning,
    Consequence,
    /// The tool ended well, so what it printed before did not fail the build.
    Passed,
    /// The line is nothing, whatever other rules think.
    Noise,
    /// The line says in which folder its stream works.
    Folder,
    /// The line tells how to reproduce the findings near it. It may be another rule's too.
    Clue,
    /// The line tells a runner's reader something. It may be another rule's too.
    #[serde(skip)]
    Event,
}

impl Meaning {
    /// The role of the rule's findings, if it makes any.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Error => Some(Role::Error),
            Self::Warning => Some(Role::Warning),
            Self::Consequence => Some(Role::Consequence),
            Self::Passed | Self::Noise | Self::Folder | Self::Clue | Self::Event => None,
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
            Self::Clue => "clue",
            Self::Event => "event",
        }
    }

    pub fn track(self) -> Track {
        match self {
            Self::Event => Track::Events,
            Self::Clue => Track::Clues,
            _ => Track::Findings,
        }
    }
}

/// Only rules on one track compete for a line. They are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Track {
    Events,
    Clues,
    Findings,
}

/// How well a rule knows what it has matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Specificity {
    /// It knows the tool, or a form that means one thing.
    Specific,
    /// It knows only a word or a shape that any tool may print.
    General,
}

/// How likely a build is to survive the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It fails the build however much output follows.
    Fatal,
    /// It fails the build unless something catches it.
    Serious,
    /// Scripts often carry on past it, as past a file that `rm` did not find.
    Minor,
    /// It shows that a build failed only as the last thing that the build said.
    Hint,
}

/// What an error can be the cause of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The failure of its own step.
    Step,
    /// The failure of the job, wherever it is printed, as when the runner is lost.
    Job,
}

/// Within what all of a rule's matches are one finding.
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
    /// Before it: the inner tool printed for itself.
    Above,
    /// In its extent, where it quotes the inner tool.
    Below,
    /// The warnings before it, on which its tool fails.
    Warnings,
}

/// A multi-line form that is too rich for patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grammar {
    Python,
    /// A message that is wrapped, and goes on across blank lines.
    Prose,
    /// A test's title that goes on below the headline. That part is the group `case`.
    Title,
    /// A test's name that is wrapped under the finding's first line. It is the group `test`.
    Banner,
}

#[derive(Clone, Copy, Debug)]
pub struct EventSpec {
    pub kind: EventKind,
    /// The lines below are the test's, as far as the runner's next event.
    pub output_follows: bool,
    /// A failed test that then passes was retried.
    pub may_retry: bool,
    /// The results below only repeat earlier ones.
    pub recaps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    /// The group `command` starts the runner. With the group `last_failed`, it runs only the tests that failed before.
    Command,
    /// The runner was started, or goes on to another part of its output.
    Begun,
    /// The group `scope` is the file, class or package of the tests that are near.
    Scope,
    /// The same, and all of its tests passed.
    ScopePassed,
    /// A test starts or resumes, and its output follows.
    Started,
    /// A test goes on beside others, as a runner says of a slow one.
    Running,
    Passed,
    /// A test passed, and the group `test` is only the end of its id. That may be another test's too.
    TitlePassed,
    Failed,
    Skipped,
    /// A test that had not said that it started ends the runner.
    Crashed,
    /// An attempt failed, and another is made.
    Retried,
    /// A list names a test that failed.
    Listed,
    /// A list names a test that passed on a retry.
    Flaky,
    /// What a test printed follows. If the group `test` names it, its result comes later.
    Printed,
    /// The runner ends before its last test, as at its first failure, or a failed set-up keeps tests from running.
    Stopped,
    /// The numbers of one suite, which a later total includes.
    Subtotal,
    Total,
}
