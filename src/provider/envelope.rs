//! What CI systems wrap around each line: stamps, columns, hidden marks and tags.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::Time;
use crate::text::{self, Styled};

const BOM: &[u8] = b"\xef\xbb\xbf";
const TAGS: [&str; 8] = [
    "error", "warning", "notice", "debug", "command", "section", "group", "endgroup",
];

/// Jenkins's notes, Buildkite's times, and GitLab's and Travis's section marks.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"(?:travis_(?:fold|time)|section_(?:start|end)):[^\r]*\r(?:\x1b\[0K)?";
    Regex::new(&format!(
        r"(?-u)\x1b\[8mha:[^\x1b]*\x1b\[0m|\x1b_bk;[^\x07\x1b]*(?:\x07|\x1b\\)|{marks}"
    ))
    .expect("valid")
});

/// Full stamps and hidden marks are known on any line. The rest must be told from the log as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Envelope {
    /// Lines start with a job and a step, each ended by a tab.
    pub(super) columns: bool,
    /// Lines start with a time of day and this many spaces.
    clock_gap: Option<usize>,
}

impl Envelope {
    pub(super) fn detect(head: &[u8]) -> Self {
        let lines = || {
            head.split_inclusive(|&byte| byte == b'\n')
                .filter(|line| line.len() > 2)
                .take(50)
        };
        let most = |count: usize| count > 0 && count * 2 >= lines().count();
        let columns = lines()
            .filter_map(after_columns)
            .filter(|rest| stamp_length(without_bom(rest)).is_some());
        let gaps: Vec<_> = lines()
            .map(without_bom)
            .filter_map(|line| {
                Some(
                    line[clock_length(line)?..]
                        .iter()
                        .take_while(|&&byte| byte == b' ')
                        .count(),
                )
            })
            .collect();
        let gap = gaps.iter().copied().filter(|&gap| gap > 0).min();
        Self {
            columns: most(columns.count()),
            clock_gap: gap.filter(|_| most(gaps.len())).map(|gap| gap.min(2)),
        }
    }

    /// The stamp, which may be empty, and what follows it.
    fn split(self, raw: &[u8]) -> (&[u8], &[u8]) {
        let line = without_bom(if self.columns {
            after_columns(raw).unwrap_or(raw)
        } else {
            raw
        });
        let (stamp, rest, gap) = if let Some(length) = stamp_length(line) {
            let stream = match line[length..] {
                [b' ', a, b, b'O' | b'E', b' ' | b'+', ..] if length == 27 => {
                    a.is_ascii_hexdigit() && b.is_ascii_hexdigit()
                }
                _ => false,
            };
            (
                &line[..length],
                &line[length + if stream { 5 } else { 0 }..],
                usize::from(!stream),
            )
        } else if let Some(inner) = line.strip_prefix(b"[")
            && let Some(length) =
                stamp_length(inner).filter(|&length| inner.get(length) == Some(&b']'))
        {
            (&inner[..length], &inner[length + 1..], 1)
        } else if let Some((gap, length)) = self.clock_gap.zip(clock_length(line)) {
            (&line[..length], &line[length..], gap)
        } else {
            return (&[], line);
        };
        (
            stamp,
            &rest[rest
                .iter()
                .take(gap)
                .take_while(|&&byte| byte == b' ')
                .count()..],
        )
    }

    /// The line as the build printed it, with the CI's tag if it has one.
    pub fn body(self, raw: &[u8]) -> Cow<'_, [u8]> {
        let (_, body) = self.split(raw);
        // Each hidden mark has one of these, and colours alone have none.
        let suspect = memchr::memchr2_iter(0x1b, b'\r', body).any(|at| {
            matches!(
                body[at..],
                [0x1b, b'_', ..] | [0x1b, b'[', b'8', b'm', ..] | [b'\r', _, ..]
            )
        });
        if !suspect {
            return body.into();
        }
        let bare = HIDDEN.replace_all(body, b"");
        // A note may stand in front of a stamp.
        if bare.len() < body.len() && body.starts_with(b"\x1b[8m") {
            return Self::default().split(&bare).1.to_vec().into();
        }
        bare
    }

    /// Replaces `into` with the visible text, a leading tag such as `##[error]` included and trailing
    /// blanks left off: what providers and rules read.
    pub fn tagged_text(self, raw: &[u8], into: &mut String) {
        into.clear();
        text::push_visible(&self.body(raw), into);
        into.truncate(into.trim_ascii_end().len());
    }

    /// Replaces `into` with the visible text without the envelope: what is shown and searched.
    pub fn text(self, raw: &[u8], into: &mut String) {
        into.clear();
        text::push_visible(split_tag(&self.body(raw)).1, into);
    }

    /// The same text with its styles, and the name of the tag that the line had.
    pub fn styled(self, raw: &[u8]) -> (Styled, Option<&'static str>) {
        let body = self.body(raw);
        let (tag, rest) = split_tag(&body);
        (text::styled(rest), tag)
    }

    pub fn time(self, raw: &[u8]) -> Option<Time> {
        let stamp = str::from_utf8(self.split(raw).0).ok()?;
        if let Ok(time) = stamp.parse::<jiff::Timestamp>() {
            return Some(time.as_microsecond() as Time / 1e6);
        }
        if let Ok(clock) = stamp.trim_matches(['[', ']']).parse::<jiff::civil::Time>() {
            return Some(
                clock
                    .duration_since(jiff::civil::Time::midnight())
                    .as_secs_f64(),
            );
        }
        let digits = &raw[memchr::memmem::find(raw, b"\x1b_bk;t=")? + 7..];
        let digits = digits.split(|byte| !byte.is_ascii_digit()).next()?;
        Some(str::from_utf8(digits).ok()?.parse::<u64>().ok()? as Time / 1e3)
    }
}

fn split_tag(body: &[u8]) -> (Option<&'static str>, &[u8]) {
    let Some(inner) = body.strip_prefix(b"##[") else {
        return (None, body);
    };
    let rest = |tag: &'static str| {
        Some((
            Some(tag),
            inner.strip_prefix(tag.as_bytes())?.strip_prefix(b"]")?,
        ))
    };
    TAGS.into_iter().find_map(rest).unwrap_or((None, body))
}

fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line)
}

fn after_columns(line: &[u8]) -> Option<&[u8]> {
    memchr::memchr_iter(b'\t', line)
        .nth(1)
        .map(|tab| &line[tab + 1..])
}

/// Whether `bytes` start like `shape`, in which `0` stands for any digit.
fn has_shape(bytes: &[u8], shape: &[u8]) -> bool {
    let fits = |(byte, wanted): (&u8, &u8)| {
        if *wanted == b'0' {
            byte.is_ascii_digit()
        } else {
            byte == wanted
        }
    };
    bytes.len() >= shape.len() && bytes.iter().zip(shape).all(fits)
}

fn fraction_length(bytes: &[u8]) -> usize {
    bytes.strip_prefix(b".").map_or(0, |digits| {
        1 + digits
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()
    })
}

fn stamp_length(line: &[u8]) -> Option<usize> {
    let seconds = has_shape(line, b"0000-00-00T00:00:00").then_some(19)?;
    let zone = seconds + fraction_length(&line[seconds..]);
    (line.get(zone) == Some(&b'Z')).then_some(zone + 1)
}

fn clock_length(line: &[u8]) -> Option<usize> {
    let bracket = usize::from(line.starts_with(b"["));
    let seconds = has_shape(&line[bracket..], b"00:00:00").then_some(bracket + 8)?;
    let end = seconds + fraction_length(&line[seconds..]);
    (bracket == 0 || line.get(end) == Some(&b']')).then_some(end + bracket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_envelope_comes_off() {
        let lines = [
            "\u{feff}2026-03-01T10:00:00.1234567Z ##[error]  text",
            "2026-03-01T10:00:00.123456Z 01O   text",
            "2026-03-01T10:00:00.123456Z 01E+  text",
            "[2026-03-01T10:00:00.123Z]   text",
            "job\tstep\t\u{feff}2026-03-01T10:00:00.1234567Z   ^[[31mtext",
            "\x1b_bk;t=1772359200000\x07  te\x1b_bk;t=1772359200001\x07xt",
            "\x1b[8mha:////AAAA\x1b[0m  text",
            "  tesection_end:1:a\r\x1b[0Ksection_start:2:b[collapsed=true]\r\x1b[0Kxt",
            "travis_time:start:0a\r\x1b[0K  text",
            "10:00:00    text\n10:00:00  other",
        ];
        for line in lines {
            let mut text = String::new();
            Envelope::detect(line.as_bytes())
                .text(line.lines().next().unwrap().as_bytes(), &mut text);
            assert_eq!(text, "  text", "{line:?}");
        }
    }

    #[test]
    fn times_are_read() {
        let time = |line: &str| Envelope::detect(line.as_bytes()).time(line.as_bytes());
        assert_eq!(
            time("2026-03-01T10:00:00.5000000Z a"),
            Some(1_772_359_200.5)
        );
        assert_eq!(time("\x1b_bk;t=1772359200500\x07a"), Some(1_772_359_200.5));
        assert_eq!(time("01:00:02 a"), Some(3602.0));
        assert_eq!(time("no time"), None);
    }
}
