//! One phrase of a tool's wording, and the roles that it can have.

use serde::Deserialize;

use super::pattern::{Pattern, has_match};
use super::pattern_source;
use crate::model::Kind;
use crate::text::literals::{Literal, Required};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PhraseRole {
    /// A line that only says that work goes on. Its group `reached` says how far.
    Progress,
    /// A line that says that something went well, such as a count of no failures.
    GoodNews,
    /// A line of the tidying up that follows a build, however that ended.
    Cleanup,
    /// A stack frame.
    Frame,
    /// A line of a diagnostic that names a place on the way to it, such as an instantiation.
    Origin,
    /// A line that names the place from which the file of a diagnostic was included.
    Include,
    /// A line that starts another part of a trace, such as a thread.
    Section,
    /// The lines in which an assertion gives its two sides.
    Values,
    /// A line that says that a target is built.
    Built,
    /// A line of a trace that names the error behind the one above, in its group `message`.
    CausedBy,
    /// The line between two traces of a chain, in which the error behind the other comes first.
    TraceLink,
    /// Any other line that goes on with a trace.
    TraceNote,
    /// A frame or a path in a runtime, a framework or an installed package.
    Library,
    /// A message that says only that another program failed.
    Blame,
    /// A message that says that something failed, and not what is wrong.
    Heading,
    /// A line of source that asserts something, as its group `message`.
    Assertion,
    /// One way to write a place, with the groups `file`, `line` and `column`.
    Place,
    /// A name that is a file's wherever it is mentioned.
    FileName,
    /// What a tool writes in the place of a file, and is none that anybody can open.
    Nowhere,
    /// A line that says what to try or where to read on. It is no reason, and makes no error another one.
    Advice,
    /// A message that says that a module, a library or a program is not installed.
    Missing,
    /// A line that says that the error on it, or just above it, was ignored or will be tried again.
    Excuse,
    /// A stream's name whose group `folder` is where it works.
    StreamFolder,
    /// A stream's name whose group `package` is the part of a workspace that it runs in.
    StreamPackage,
    /// The first line of something that is seldom worth reading, such as an overload's candidate. It is folded.
    Aside,
    /// A line that gives the version of a tool, an image or a package, in its groups `name` and `version`.
    Version,
    /// The start of a path that is a checkout's root on some CI, as its group `root`.
    Checkout,
}

/// A `[[wording]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phrase {
    pub role: PhraseRole,
    pub pattern: Pattern,
    pub unless: Option<Pattern>,
    /// For blame or a heading: only in an error of this kind.
    kind: Option<Kind>,
    /// For a frame or an aside: the line above is part of it if it matches. For a version: the line above must match.
    pub before: Option<Pattern>,
    /// For an assertion: the messages that it explains.
    pub explains: Option<Pattern>,
    /// For a frame: the line below is part of it if it is indented further.
    #[serde(default)]
    pub(super) indented: bool,
    /// For a frame: its trace lists the innermost frame last.
    #[serde(default)]
    pub innermost_last: bool,
    /// For a frame: its group `function` names the function, on the frame's line or else on the nearest above.
    pub function: Option<Pattern>,
    /// For a section, values or a version: those with more come first.
    #[serde(default)]
    pub precedence: u8,
    /// For an aside: what one is called. For a version: what it is of, as a template.
    pub name: Option<String>,
    /// For a version: the line lists several, and each match of this is one.
    pub items: Option<Pattern>,
    /// For an aside: the lines that go on with it.
    pub body: Option<Pattern>,
    /// For an aside: source lines and their carets go on with it too.
    #[serde(default)]
    pub snippet: bool,
    /// For an aside: how many lines in a row are worth a fold.
    pub shortest: Option<u64>,
    /// For an aside: its fold names the project's own place in it.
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

    /// Whether it applies in an error of this kind.
    pub(super) fn is_for(&self, kind: Kind) -> bool {
        self.kind.is_none() || self.kind == Some(kind)
    }

    /// A copy whose pattern is guarded by its literals.
    pub fn guarded(&self) -> Self {
        let mut phrase = self.clone();
        phrase.guard_with(pattern_source::required_by(&self.pattern.source));
        phrase
    }

    pub(super) fn guard_with(&mut self, mut required: Required) {
        // Values are matched in several lines at once, and a guard knows the edges of only one.
        if self.role == PhraseRole::Values {
            required
                .conditions
                .retain(|any_of| any_of.iter().all(is_inside_line));
        }
        self.pattern.required = required;
    }

    /// A sample as the pattern would meet it.
    pub fn as_seen(&self, sample: &str) -> String {
        match self.role {
            PhraseRole::Values => format!("\n{sample}\n"),
            _ => sample.to_owned(),
        }
    }
}

fn is_inside_line(literal: &Literal) -> bool {
    !literal.is_at_start() && !literal.is_at_end() && !literal.text().contains('\n')
}
