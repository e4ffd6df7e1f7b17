//! The `[[wording]]` table: a pattern for text that is no finding by itself, and the role that the text plays.

use serde::Deserialize;

use super::pattern::{Pattern, has_match};
use super::pattern_source;
use crate::model::Kind;
use crate::text::literals::Required;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PhraseRole {
    /// A line that only reports progress, such as `[12/340] Building`. The group `reached` says how far.
    Progress,
    /// A line that says that something went well, such as a count of no failures.
    GoodNews,
    /// A line of the cleanup that follows a build, whether it passed or failed.
    Cleanup,
    /// A stack frame.
    Frame,
    /// A line that names a place that led to a diagnostic, such as a template's instantiation.
    Origin,
    /// A line that names the place from which the file of a diagnostic was included.
    Include,
    /// A line that starts another part of a trace, such as a thread.
    Section,
    /// The lines in which an assertion gives its two sides.
    Values,
    /// A line that says that a target is built.
    Built,
    /// A line that says when a target or a test begins or ends, or how long it took. Its groups say which.
    Work,
    /// A line that shows that the tool `name` has begun.
    Opening,
    /// The last line of the tool `name`, except for its `body`. With no name, it is the last line of the whole build.
    Closing,
    /// A line of a trace whose group `message` is the underlying error, as in `Caused by: ...`.
    CausedBy,
    /// The line between two chained tracebacks, of which the first is the underlying error.
    TraceLink,
    /// Any other line that continues a trace.
    TraceNote,
    /// A frame or a path in a runtime, a framework or an installed package.
    Library,
    /// A message that says only that another program failed.
    Blame,
    /// A message that says that something failed, and not what is wrong.
    Heading,
    /// A quoted source line whose group `message` is an assertion.
    Assertion,
    /// One way to write a place, with the groups `file`, `line` and `column`.
    Place,
    /// A name that is recognised as a file wherever it is mentioned.
    FileName,
    /// A name that stands where a file would, but that nobody can open, such as a CI's temporary script.
    Nowhere,
    /// A line that suggests a fix or further reading. It is never the reason, and is ignored when errors are compared.
    Advice,
    /// A message that says that a module, a library or a program is not installed.
    Missing,
    /// A line that says that the error on it, or just above it, was ignored or will be tried again.
    Excuse,
    /// A command as a shell's trace or a CI echoes it. The group `loop` marks what a loop does between two attempts.
    Echo,
    /// A line that may stand between two attempts at a command, and is neither work nor an error.
    BetweenAttempts,
    /// A stream name whose group `folder` is the stream's working directory.
    StreamFolder,
    /// A stream name whose group `package` is the workspace package that the stream runs in.
    StreamPackage,
    /// The first line of a block that is seldom worth reading and so is folded, such as an overload candidate.
    Aside,
    /// A line that gives the version of a tool, an image or a package, in its groups `name` and `version`.
    Version,
    /// A line whose group `machine` names what the job ran on.
    Machine,
    /// A line that shows a compiler's flags.
    Flags,
    /// A line of a warning whose group `name` is the flag or the rule that asked for it.
    WarningName,
    /// The start of a path that is a checkout's root on some CI, as its group `root`.
    Checkout,
}

impl PhraseRole {
    pub(super) const COUNT: usize = Self::Checkout as usize + 1;
}

/// A `[[wording]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phrase {
    pub role: PhraseRole,
    pub pattern: Pattern,
    pub unless: Option<Pattern>,
    /// For blame or a heading: the phrase applies only to errors of this kind.
    kind: Option<Kind>,
    /// For a frame or an aside: the line above belongs to it if this matches. For a version or a machine: it must.
    pub before: Option<Pattern>,
    /// For an assertion: the generic messages that the assertion's source replaces.
    pub explains: Option<Pattern>,
    /// For a frame: the line below is part of it if it is indented further.
    #[serde(default)]
    pub(super) indented: bool,
    /// For a frame: its trace lists the innermost frame last.
    #[serde(default)]
    pub innermost_last: bool,
    /// For a frame: a pattern whose group `function` is the function, on the frame's line or the nearest match above.
    pub function: Option<Pattern>,
    /// For a section, values or a version: the highest comes first.
    #[serde(default)]
    pub precedence: u8,
    /// For an aside: its label in the fold. For a version, a machine or a warning: a template for its name. For an opening or a closing: the tool.
    pub name: Option<String>,
    /// For a version: matches each entry on a line that lists several. For flags: matches a flag worth keeping.
    pub items: Option<Pattern>,
    /// For an aside or a closing: matches the lines that continue it.
    pub body: Option<Pattern>,
    /// For an aside: quoted source lines and their carets continue it too.
    #[serde(default)]
    pub snippet: bool,
    /// For an aside: the fewest lines that are worth a fold.
    pub shortest: Option<u64>,
    /// For an aside: the fold shows the project's own location among its frames.
    #[serde(default)]
    pub has_frames: bool,
    #[serde(default)]
    pub samples: Vec<String>,
    #[serde(default)]
    pub ignores: Vec<String>,
}

impl Phrase {
    pub fn matches(&self, text: &str) -> bool {
        self.pattern.matches(text) && !has_match(&self.unless, text)
    }

    /// Whether the phrase applies to an error of this kind.
    pub(super) fn is_for(&self, kind: Kind) -> bool {
        self.kind.is_none() || self.kind == Some(kind)
    }

    /// A copy whose pattern rejects lines that lack its literals, without being compiled.
    pub fn guarded(&self) -> Self {
        let mut phrase = self.clone();
        phrase.guard_with(pattern_source::required_by(&self.pattern.source));
        phrase
    }

    pub(super) fn guard_with(&mut self, mut required: Required) {
        // `Values` patterns search several lines at once, so a line's start or end may be anywhere in their text.
        if self.role == PhraseRole::Values {
            for literal in required.conditions.iter_mut().flatten() {
                literal.drop_anchors();
            }
        }
        self.pattern.required = required;
    }

    /// A sample in the form that the pattern is matched against.
    pub fn as_seen(&self, sample: &str) -> String {
        match self.role {
            PhraseRole::Values => format!("\n{sample}\n"),
            _ => sample.to_owned(),
        }
    }
}
