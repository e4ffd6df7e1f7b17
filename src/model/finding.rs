use std::fmt;

use serde::{Deserialize, Serialize};

use super::{LogId, Span};

/// In the order in which findings are ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Location {
    pub file: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl Location {
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// The file's name and the line, without the folders.
    pub fn short(&self) -> String {
        Self {
            file: self.file_name().to_owned(),
            line: self.line,
            column: None,
        }
        .to_string()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.file)?;
        [self.line, self.column]
            .into_iter()
            .map_while(|number| number)
            .try_for_each(|number| write!(out, ":{number}"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub role: Role,
    pub kind: Kind,
    pub tool: String,
    pub rule: String,
    /// No rule for a particular tool recognised it.
    pub guess: bool,
    pub signature: u64,
    pub message: String,
    pub location: Option<Location>,
    /// What a consequence says has failed, such as a make target.
    pub target: Option<String>,
    /// The headline.
    pub line: u64,
    pub extent: Span,
    pub count: u64,
    /// The headlines and extents of some later occurrences.
    pub repeats: Vec<(u64, Span)>,
    /// Why it ranks where it does, with the points that each reason gave.
    pub reasons: Vec<(i32, &'static str)>,
}

impl Finding {
    pub fn points(&self) -> i32 {
        self.reasons.iter().map(|(points, _)| points).sum()
    }

    /// An error of a failed job that had no part in its failure, or that is only a guess beside its cause.
    pub fn is_incidental(&self) -> bool {
        self.role == Role::Error && (self.guess || self.points() <= 0)
    }
}

/// Lines shown as one summary row until opened.
#[derive(Clone, Debug, PartialEq)]
pub struct Fold {
    pub first: u64,
    pub last: u64,
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum History {
    Flaky,
    Fixed,
    Unknown,
    New,
    Recurring,
    Persistent,
}

/// One job's finding of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub run: usize,
    pub job: usize,
    pub finding: usize,
    pub log: LogId,
    pub line: u64,
}

/// All errors with one signature, across jobs and runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub signature: u64,
    pub kind: Kind,
    pub message: String,
    /// It is the cause of at least one job.
    pub is_cause: bool,
    pub history: Option<History>,
    /// The axis values that separate the jobs that have it from those that passed.
    pub only_on: Option<String>,
    /// Oldest run first.
    pub seen: Vec<Sighting>,
}
