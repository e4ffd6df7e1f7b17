//! One error or warning, with all that is known of it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use super::reproduce::Reproduce;
use super::run::Span;
use super::stored::interned;
use super::tests::Target;
use crate::text::path::{file_name, telling_end};

/// In the order in which findings are ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Cause,
    Error,
    Consequence,
    Warning,
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Error => "error",
            Self::Consequence => "consequence",
            Self::Warning => "warning",
        }
    }

    /// How many findings of this role a job lists.
    pub fn most_listed(self) -> usize {
        match self {
            Self::Cause | Self::Error => 200,
            Self::Consequence => 50,
            Self::Warning => 100,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Compile,
    Link,
    Configure,
    Dependency,
    Test,
    Lint,
    Crash,
    Timeout,
    Infrastructure,
    #[default]
    Other,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Compile => "compile",
            Self::Link => "link",
            Self::Configure => "configure",
            Self::Dependency => "dependency",
            Self::Test => "test",
            Self::Lint => "lint",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Infrastructure => "infrastructure",
            Self::Other => "other",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// As the log names it.
    pub file: String,
    /// From the checkout's root, where the log or the checkout shows it.
    pub path: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl Location {
    pub fn file_name(&self) -> &str {
        file_name(&self.file)
    }

    /// The file's name and the line. A name that many files share keeps the folders that tell them apart.
    pub fn short(&self) -> String {
        Self {
            file: telling_end(self.path.as_ref().unwrap_or(&self.file)).to_owned(),
            path: None,
            line: self.line,
            column: None,
        }
        .to_string()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.path.as_ref().unwrap_or(&self.file))?;
        if let Some(line) = self.line {
            write!(out, ":{line}")?;
            if let Some(column) = self.column {
                write!(out, ":{column}")?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub role: Role,
    pub kind: Kind,
    pub tool: String,
    pub rule: String,
    /// Only a general rule found the error, or it is a cause that is not sure.
    pub guess: bool,
    /// The reason with what varies removed. It is loose, and only groups errors that are alike.
    pub signature: u64,
    /// A strict hash over all occurrences. Findings with equal fingerprints are the same error.
    pub fingerprint: u64,
    pub message: String,
    /// For a test's failure: the message without the test's name.
    pub reason: Option<String>,
    /// The first of `frames` that is the project's own, or else the first.
    pub location: Option<Location>,
    /// Innermost first, starting with the error's own place.
    pub frames: Vec<Frame>,
    /// The tests and build targets that failed for this reason, or that a consequence says have failed.
    pub targets: Vec<Target>,
    /// The things that the error lists, such as a link's symbols.
    pub items: Vec<String>,
    pub values: Option<Box<Values>>,
    /// The headline.
    pub line: u64,
    pub extent: Span,
    /// The producer's name, where several producers share the log.
    pub stream: Option<String>,
    /// The folder of the workspace's package that printed the finding, as the log names it.
    pub package_folder: Option<String>,
    /// The tool's working directory, if the log gives it. Relative paths may start there.
    pub tool_folder: Option<String>,
    pub reproduce: Option<Box<Reproduce>>,
    /// The wrappers that report this error as their own failure, innermost first.
    pub via: Vec<Via>,
    /// For a cause with a close runner-up: that one's place among the job's findings.
    pub rival: Option<usize>,
    pub count: u64,
    /// Some of the other occurrences, in order.
    pub repeats: Vec<Occurrence>,
    pub score: Score,
}

/// One place in a stack trace, or in a chain of instantiations, includes or calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub location: Location,
    pub function: Option<String>,
    /// The frame is in the project's own code, and not in a library.
    pub is_own: bool,
    /// The line of the log that names the frame.
    pub line: u64,
    /// Set on the first frame of a chained cause, a thread or another part of the trace.
    pub heading: Option<String>,
}

/// The two sides of a failed assertion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Values {
    pub expected: String,
    pub actual: String,
    /// `expected` is in FileCheck's notation, and need only match a part of `actual`.
    pub is_pattern: bool,
}

/// A wrapper of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Via {
    pub tool: String,
    pub line: u64,
}

/// One place where a finding is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrence {
    /// The headline.
    pub line: u64,
    pub extent: Span,
}

/// An error ranks above all those of a lower tier, whatever their points. The lowest comes first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Tier {
    /// The error has no points, and so had no part in the failure.
    Incidental,
    /// The error has so few points that the last output is the better guess.
    Faint,
    /// The log says that the error was ignored, or tried again.
    Excused,
    /// The error is a wrapper, and the tool inside it printed its own error.
    Wrapper,
    LastOutput,
    /// The message says that something failed, and not what is wrong.
    Hollow,
    #[default]
    Reason,
}

/// Why a finding ranks where it does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    /// The tier that the finding is in if it has enough points.
    pub highest_tier: Tier,
    pub reasons: Vec<Reason>,
}

impl Score {
    pub fn points(&self) -> i32 {
        self.reasons.iter().map(|reason| reason.points).sum()
    }

    pub fn tier(&self) -> Tier {
        const MOST_FOR_FAINT: i32 = 18;
        match self.points() {
            ..=0 => Tier::Incidental,
            1..=MOST_FOR_FAINT => Tier::Faint,
            _ => self.highest_tier,
        }
    }

    /// Greater for the finding that ranks higher.
    pub fn rank_key(&self) -> (Tier, i32) {
        (self.tier(), self.points())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    pub points: i32,
    pub text: &'static str,
}

impl<'de> Deserialize<'de> for Reason {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct OwnedReason {
            points: i32,
            text: String,
        }
        let OwnedReason { points, text } = OwnedReason::deserialize(deserializer)?;
        Ok(Self::new(points, interned(text)))
    }
}

impl Reason {
    pub const fn new(points: i32, text: &'static str) -> Self {
        Self { points, text }
    }

    /// Such as ` +80`. A reason with no points lowers the tier instead.
    pub fn effect(&self) -> String {
        match self.points {
            0 => "tier".to_owned(),
            points => format!("{points:+4}"),
        }
    }
}

impl Finding {
    /// Stands for the rule of a guess at the last line before a failure.
    pub const LAST_OUTPUT_RULE: &str = "unknown/last-output";
    /// Stands for the rule of a job's `Termination`.
    pub const TERMINATION_RULE: &str = "ci/termination";

    /// An error on the last line of `extent`, of which nothing more is known.
    pub fn new(message: String, signature: u64, extent: Span) -> Self {
        Self {
            role: Role::Error,
            kind: Kind::Other,
            tool: String::new(),
            rule: String::new(),
            guess: false,
            signature,
            fingerprint: 0,
            message,
            reason: None,
            location: None,
            frames: Vec::new(),
            targets: Vec::new(),
            items: Vec::new(),
            values: None,
            line: extent.last,
            extent,
            stream: None,
            package_folder: None,
            tool_folder: None,
            reproduce: None,
            via: Vec::new(),
            rival: None,
            count: 1,
            repeats: Vec::new(),
            score: Score::default(),
        }
    }

    pub fn occurrence(&self) -> Occurrence {
        Occurrence {
            line: self.line,
            extent: self.extent,
        }
    }

    /// Whether the finding comes from a CI's API. Its line is then only where the job stopped.
    pub fn is_termination(&self) -> bool {
        self.rule == Self::TERMINATION_RULE
    }

    pub fn source_line(&self) -> Option<u32> {
        self.location.as_ref()?.line
    }

    /// Gives each frame, and the finding's location with it, the path that `path_of` finds for it.
    pub fn add_paths(&mut self, mut path_of: impl FnMut(&Frame) -> Option<String>) {
        for frame in &mut self.frames {
            if frame.location.path.is_some() {
                continue;
            }
            let path = path_of(frame);
            if let Some(location) = &mut self.location
                && *location == frame.location
            {
                location.path.clone_from(&path);
            }
            frame.location.path = path;
        }
    }

    /// Whether the targets are tests.
    pub fn is_of_tests(&self) -> bool {
        let is_of_build = matches!(self.kind, Kind::Compile | Kind::Link);
        self.role <= Role::Error && !is_of_build && !self.targets.is_empty()
    }

    /// The extents of the repeats, and then the finding's own.
    pub fn extents(&self) -> impl Iterator<Item = Span> {
        let repeats = self.repeats.iter().map(|repeat| repeat.extent);
        repeats.chain([self.extent])
    }

    /// An error of a failed job that had no part in its failure, or that is only a guess beside its cause.
    pub fn is_incidental(&self) -> bool {
        self.role == Role::Error && (self.guess || self.score.tier() == Tier::Incidental)
    }
}
