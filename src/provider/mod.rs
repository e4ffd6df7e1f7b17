//! A CI system's envelope and layout: names and bytes in, jobs and steps out. One file a provider.

mod azure;
mod buildbot;
mod buildkite;
mod envelope;
mod gh_cli;
mod github;
mod gitlab;
mod jenkins;
pub mod jenkins_nodes;
pub mod layout;
pub mod names;
mod pasted;
mod plain;
mod steps;
mod travis;

pub use envelope::Envelope;

use crate::model::{Fold, Job, LogId, Run, Span, Time};

/// Tried in order. A report that quotes a log comes before that log's provider.
const PROVIDERS: &[&Provider] = &[
    &pasted::autotester::PROVIDER,
    &gh_cli::PROVIDER,
    &github::PROVIDER,
    &azure::PROVIDER,
    &pasted::jenkins_check::PROVIDER,
    &pasted::annotations::PROVIDER,
    &pasted::buildbot_mail::PROVIDER,
    &pasted::premerge::PROVIDER,
    &gitlab::PROVIDER,
    &travis::PROVIDER,
    &jenkins::PROVIDER,
    &buildkite::PROVIDER,
    &buildbot::PROVIDER,
    &github::EXCERPT,
];

/// How much of a log's start tells its provider.
pub const HEAD: usize = 256 * 1024;
/// A longer log than that is told from this much, unless a provider asks for more.
const OPENING: usize = 32 * 1024;

pub struct Provider {
    pub name: &'static str,
    detect: fn(&Head) -> bool,
    /// The reader is given the first line, each line that holds one of these, and the lines that it asks for.
    /// The scan is fastest when each has four bytes or more, and its first four are rare.
    pub words: &'static [&'static str],
    /// A log is one job, which the log's head names if anything does.
    pub one_job: bool,
    pub reader: fn(LogId) -> Box<dyn Reader>,
}

pub fn detect(head: &[u8]) -> (&'static Provider, Envelope) {
    let opening = &head[..head.len().min(OPENING)];
    let head = Head {
        bytes: if head.len() < HEAD { head } else { opening },
        all: head,
        envelope: Envelope::detect(opening),
    };
    (
        PROVIDERS
            .iter()
            .copied()
            .find(|provider| (provider.detect)(&head))
            .unwrap_or(&plain::PROVIDER),
        head.envelope,
    )
}

/// Builds the outline of one log from its lines, in order.
pub trait Reader: Send {
    fn read(&mut self, line: &Line) -> Next;

    /// What the lines so far amount to. Reading may go on afterwards.
    fn outline(&self, end: End) -> Outline;
}

/// Which line a reader wants next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Marked,
    Any,
}

pub struct Line<'a> {
    pub number: u64,
    pub raw: &'a [u8],
    /// The visible text without the envelope, except for a leading tag such as `##[error]`.
    pub text: &'a str,
    pub envelope: Envelope,
}

impl Line<'_> {
    fn time(&self) -> Option<Time> {
        self.envelope.time(self.raw)
    }
}

/// The last line so far.
#[derive(Clone, Copy)]
pub struct End {
    pub line: u64,
    pub time: Option<Time>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub runs: Vec<Run>,
    /// Groups and tables, ordered by first line. They do not overlap.
    pub folds: Vec<Fold>,
    /// Steps past the cap, which are not listed.
    pub unlisted_steps: u64,
}

impl Outline {
    /// The outline of a log that is all one job.
    fn of_job(job: Job, log: LogId, end: End, commit: Option<String>) -> Self {
        let seconds = job
            .seconds
            .or_else(|| steps::between(job.started, end.time));
        let job = Job {
            log,
            seconds,
            spans: vec![Span {
                log,
                first: 1,
                last: end.line,
            }],
            ..job
        };
        Self {
            runs: vec![Run {
                commit,
                started: job.started,
                jobs: vec![job],
                ..Run::default()
            }],
            ..Self::default()
        }
    }
}

struct Head<'a> {
    bytes: &'a [u8],
    all: &'a [u8],
    envelope: Envelope,
}

impl<'a> Head<'a> {
    /// The start of a file in an archive.
    fn of_member(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            all: bytes,
            envelope: Envelope::default(),
        }
    }

    /// For a page on which any amount of other text may come first.
    fn in_full(&self) -> Self {
        Self {
            bytes: self.all,
            ..*self
        }
    }

    fn has(&self, text: &str) -> bool {
        memchr::memmem::find(self.bytes, text.as_bytes()).is_some()
    }

    /// Whether the visible text of some line starts with `text`. A log that only mentions a mark does not count.
    fn has_line(&self, text: &str) -> bool {
        self.has_line_where(text, |line| line.starts_with(text))
    }

    fn has_line_where(&self, word: &str, test: impl Fn(&str) -> bool) -> bool {
        let mut text = String::new();
        memchr::memmem::find_iter(self.bytes, word.as_bytes())
            .take(64)
            .any(|at| {
                let start =
                    memchr::memrchr(b'\n', &self.bytes[..at]).map_or(0, |newline| newline + 1);
                let line = &self.bytes[start
                    ..memchr::memchr(b'\n', &self.bytes[at..])
                        .map_or(self.bytes.len(), |end| at + end)];
                self.envelope.tagged_text(line, &mut text);
                test(&text)
            })
    }
}

/// A regular expression of the source code, compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($pattern).expect("tests cover each pattern")
        });
        &*PATTERN
    }};
}
pub(crate) use pattern;
