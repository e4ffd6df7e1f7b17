//! The known CIs' additions to each line: `gh`'s columns, timestamps, hidden marks and tags.
//!
//! This code runs on every line, so an ordinary line must meet no allocation and no regex.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::line::timestamp;
use crate::model::Time;

const BOM: &[u8] = b"\xef\xbb\xbf";
const ESCAPE: u8 = 0x1b;

/// How many lines at the start of a log are sampled for columns and clocks.
const SAMPLE_LINES: usize = 50;
/// More spaces than this after a clock are the line's own indentation.
const WIDEST_CLOCK_GAP: usize = 2;

/// GitLab's runner writes six digits of fraction.
const GITLAB_STAMP_LENGTH: usize = "2026-03-01T10:00:00.123456Z".len();
const JENKINS_ESCAPE: &[u8] = b"\x1b[8m";
const BUILDKITE_ESCAPE: &[u8] = b"\x1b_";
pub const BUILDKITE_TIME_START: &str = "\x1b_bk;t=";

/// Marks that a CI writes into lines for its own viewer, and that a terminal does not show.
static HIDDEN_MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let jenkins = r"\x1b\[8mha:[^\x1b]*\x1b\[0m";
    let buildkite = r"\x1b_bk;[^\x07\x1b]*(?:\x07|\x1b\\)";
    // With a quote or a backslash, the text is the echo of a command that prints a mark.
    let rest = r#"[^\r\\"']*\r(?:\x1b\[0K)?"#;
    let travis = format!("travis_(?:fold|time):{rest}");
    let gitlab = format!("section_(?:start|end):{rest}");
    let source = format!("(?-u){jenkins}|{buildkite}|{travis}|{gitlab}");
    Regex::new(&source).expect("tests cover the pattern")
});

/// The CI's part of an envelope. Full timestamps and hidden marks are recognised on any line. Columns and bare clocks
/// are removed only if at least half of the sampled lines have them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CiEnvelope {
    /// Lines start with a job and a step, each ended by a tab.
    pub columns: bool,
    /// Lines start with a time of day and this many spaces.
    clock_gap: Option<u8>,
}

struct StampedLine<'a> {
    /// Empty if the line has none.
    stamp: &'a [u8],
    rest: &'a [u8],
}

impl CiEnvelope {
    pub fn detect(head: &[u8]) -> Self {
        let sample: Vec<&[u8]> = head
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| line.len() > 2)
            .take(SAMPLE_LINES)
            .collect();
        let with_columns = sample.iter().filter(|line| has_columns(line)).count();
        Self {
            columns: is_at_least_half(with_columns, sample.len()),
            clock_gap: clock_gap(&sample),
        }
    }

    #[inline]
    fn without_columns(self, raw: &[u8]) -> &[u8] {
        let mut line = raw;
        if self.columns
            && let Some(columns) = split_columns(raw)
        {
            line = columns.rest;
        }
        without_bom(line)
    }

    #[inline]
    fn split_stamp(self, raw: &[u8]) -> StampedLine<'_> {
        let line = self.without_columns(raw);
        if let Some(length) = timestamp::full_length(line) {
            let (stamp, rest) = line.split_at(length);
            let rest = match after_gitlab_stream_id(stamp, rest) {
                Some(text) => text,
                None => skip_spaces(rest, 1),
            };
            return StampedLine { stamp, rest };
        }
        if let Some((stamp, rest)) = split_jenkins_stamp(line) {
            let rest = skip_spaces(rest, 1);
            return StampedLine { stamp, rest };
        }
        if let Some(gap) = self.clock_gap
            && let Some(length) = timestamp::clock_length(line)
        {
            let (stamp, rest) = line.split_at(length);
            let rest = skip_spaces(rest, gap.into());
            return StampedLine { stamp, rest };
        }
        StampedLine {
            stamp: &[],
            rest: line,
        }
    }

    /// The line as the build printed it, with the CI's tag if it has one.
    pub fn body(self, raw: &[u8]) -> Cow<'_, [u8]> {
        let body = self.split_stamp(raw).rest;
        if !may_hold_hidden_mark(body) {
            return Cow::Borrowed(body);
        }
        let bare = HIDDEN_MARKS.replace_all(body, b"");
        // A Jenkins note may stand in front of the timestamp.
        if bare.len() < body.len() && body.starts_with(JENKINS_ESCAPE) {
            let rest = Self::default().split_stamp(&bare).rest;
            return Cow::Owned(rest.to_vec());
        }
        bare
    }

    /// A line's timestamp as written, with the blanks after it. Empty if the line has none.
    pub fn raw_stamp(self, raw: &[u8]) -> &[u8] {
        let line = self.without_columns(raw);
        &line[..line.len() - self.without_stamp(raw).len()]
    }

    /// The line after its columns and timestamp. Unlike `body`, this keeps hidden marks.
    #[inline]
    pub fn without_stamp(self, raw: &[u8]) -> &[u8] {
        self.split_stamp(raw).rest
    }

    pub fn time(self, raw: &[u8]) -> Option<Time> {
        let stamp = self.split_stamp(raw).stamp;
        timestamp::parse(stamp).or_else(|| buildkite_time(raw))
    }
}

/// Whether the line starts with a job, a step and a full stamp.
pub fn has_columns(line: &[u8]) -> bool {
    let Some(columns) = split_columns(line) else {
        return false;
    };
    timestamp::full_length(without_bom(columns.rest)).is_some()
}

/// The number of spaces between the clock and the text, if at least half of the lines start with a clock.
fn clock_gap(lines: &[&[u8]]) -> Option<u8> {
    let mut gaps = Vec::new();
    for line in lines {
        let line = without_bom(line);
        if let Some(length) = timestamp::clock_length(line) {
            let spaces = line[length..].iter().take_while(|&&byte| byte == b' ');
            gaps.push(spaces.count());
        }
    }
    if !is_at_least_half(gaps.len(), lines.len()) {
        return None;
    }
    let narrowest = gaps.into_iter().filter(|&gap| gap > 0).min()?;
    u8::try_from(narrowest.min(WIDEST_CLOCK_GAP)).ok()
}

fn is_at_least_half(count: usize, total: usize) -> bool {
    count > 0 && count * 2 >= total
}

/// A cheap test that keeps ordinary lines, coloured ones included, away from the regex. A hidden mark either starts
/// with its own escape, or ends in a carriage return that more text follows.
fn may_hold_hidden_mark(body: &[u8]) -> bool {
    memchr::memchr2_iter(ESCAPE, b'\r', body).any(|offset| {
        let rest = &body[offset..];
        rest.starts_with(JENKINS_ESCAPE)
            || rest.starts_with(BUILDKITE_ESCAPE)
            || matches!(rest, [b'\r', _, ..])
    })
}

fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line)
}

fn skip_spaces(text: &[u8], most: usize) -> &[u8] {
    let spaces = text.iter().take(most).take_while(|&&byte| byte == b' ');
    &text[spaces.count()..]
}

/// The two columns that `gh run view --log` puts before each line.
pub struct GhColumns<'a> {
    pub job: &'a [u8],
    pub step: &'a [u8],
    /// The line as the job's own log has it.
    pub rest: &'a [u8],
}

pub fn split_columns(line: &[u8]) -> Option<GhColumns<'_>> {
    let mut tabs = memchr::memchr_iter(b'\t', line);
    let job_end = tabs.next()?;
    let step_end = tabs.next()?;
    Some(GhColumns {
        job: &line[..job_end],
        step: &line[job_end + 1..step_end],
        rest: &line[step_end + 1..],
    })
}

/// The text after the ` 01O ` that follows GitLab's timestamp. A continued line has `+` for the last space.
fn after_gitlab_stream_id<'a>(stamp: &[u8], rest: &'a [u8]) -> Option<&'a [u8]> {
    if stamp.len() != GITLAB_STAMP_LENGTH {
        return None;
    }
    match rest {
        [b' ', high, low, b'O' | b'E', b' ' | b'+', text @ ..]
            if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
        {
            Some(text)
        }
        _ => None,
    }
}

/// Splits the Timestamper plugin's `[2026-03-01T10:00:00.123Z] text` into the timestamp and the rest.
#[inline]
fn split_jenkins_stamp(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let inner = line.strip_prefix(b"[")?;
    let (stamp, rest) = inner.split_at(timestamp::full_length(inner)?);
    Some((stamp, rest.strip_prefix(b"]")?))
}

/// Buildkite hides the time in an escape anywhere in a line: "\x1b_bk;t=1772359200000\x07"
fn buildkite_time(raw: &[u8]) -> Option<Time> {
    let mark = memchr::memmem::find(raw, BUILDKITE_TIME_START.as_bytes())?;
    let rest = &raw[mark + BUILDKITE_TIME_START.len()..];
    let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
    let milliseconds: u64 = str::from_utf8(digits).ok()?.parse().ok()?;
    Some(milliseconds as Time / 1e3)
}

/// The `##[name]` with which GitHub Actions and Azure Pipelines say what kind of line follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Error,
    Warning,
    Notice,
    Debug,
    Command,
    Section,
    Group,
    EndGroup,
}

/// A tag, and how many bytes of its line it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeadingTag {
    pub tag: Tag,
    pub length: usize,
}

impl Tag {
    const SPELLINGS: [(Self, &str); 8] = [
        (Self::Error, "##[error]"),
        (Self::Warning, "##[warning]"),
        (Self::Notice, "##[notice]"),
        (Self::Debug, "##[debug]"),
        (Self::Command, "##[command]"),
        (Self::Section, "##[section]"),
        (Self::Group, "##[group]"),
        (Self::EndGroup, "##[endgroup]"),
    ];

    /// The tag that `line` starts with.
    #[inline]
    pub fn leading(line: &[u8]) -> Option<LeadingTag> {
        if !line.starts_with(b"##[") {
            return None;
        }
        let mut spellings = Self::SPELLINGS.into_iter();
        let (tag, spelling) =
            spellings.find(|(_, spelling)| line.starts_with(spelling.as_bytes()))?;
        let length = spelling.len();
        Some(LeadingTag { tag, length })
    }
}
