//! What build tools put in front of another tool's lines: who is speaking, and at what level.

/// Where a line's parts end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layers {
    /// The end of the CI's tag, such as `##[error]`.
    pub tag: usize,
    /// The end of what says who printed the line and when: `#12 3.4 `, `web-1  | `, `app:build: `, `[12:00:01] `.
    pub speaker: usize,
    /// The end of the log level: `[ERROR] `.
    pub level: usize,
    /// The same for all lines of one speaker, where several are interleaved. Zero without a speaker.
    pub stream: u64,
}

impl Layers {
    /// Where a rule may start to match, barest first.
    pub fn starts(self) -> impl Iterator<Item = usize> {
        let starts = [self.level, self.speaker, self.tag, 0];
        (0..4)
            .filter(move |&at| at == 0 || starts[at] != starts[at - 1])
            .map(move |at| starts[at])
    }

    /// Where in this line to start, to leave off as much as `start` does in a line with the layers `other`.
    pub fn like(self, other: Self, start: usize) -> usize {
        if start == other.level {
            self.level
        } else {
            self.speaker
        }
    }
}

/// A line without who printed it and when.
pub fn spoken(text: &str) -> &str {
    &text[peel(text).speaker..]
}

/// A line without any prefix.
pub fn content(text: &str) -> &str {
    &text[peel(text).level..]
}

pub fn peel(text: &str) -> Layers {
    let tag = text
        .strip_prefix("##[")
        .and_then(|rest| rest.bytes().take(9).position(|byte| byte == b']'))
        .map_or(0, |at| at + 4);
    let (mut speaker, mut stream) = (tag, 0);
    for _ in 0..4 {
        let Some((length, name)) = one_speaker(&text[speaker..]) else {
            break;
        };
        stream = name.bytes().fold(stream, |hash: u64, byte| {
            hash.wrapping_mul(31).wrapping_add(byte.into())
        });
        speaker += length;
        // MSBuild's node has no space after it.
        let is_node = matches!(text.as_bytes()[..speaker], [.., b'0'..=b'9', b'>']);
        speaker += usize::from(text[speaker..].starts_with(' ') && !is_node);
    }
    Layers {
        tag,
        speaker,
        level: speaker + level(&text[speaker..]).unwrap_or(0),
        stream,
    }
}

fn count(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().take(80).take_while(|&byte| test(byte)).count()
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'@')
}

fn is_day(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b' ', b' ' | b'0'..=b'3', b'0'..=b'9', b' ']
    )
}

/// The length of one prefix, without the space after it, and the part that names the speaker.
fn one_speaker(text: &str) -> Option<(usize, &str)> {
    let ends_word = |at: usize| matches!(text.as_bytes().get(at), None | Some(b' '));
    let digits = |from: usize| from + count(&text[from..], |byte| byte.is_ascii_digit());
    let clock = |from: usize| {
        let end = from
            + count(&text[from..], |byte| {
                byte.is_ascii_digit() || b":.,-TZ".contains(&byte)
            });
        (end - from >= 8 && text[from..end].matches(':').count() == 2).then_some(end)
    };
    let seconds = |from: usize| {
        let point =
            Some(digits(from)).filter(|&point| point > from && text[point..].starts_with('.'))?;
        Some(digits(point + 1)).filter(|&end| end > point + 1 && ends_word(end))
    };
    match *text.as_bytes().first()? {
        // lit, quoting a command's output
        b'#' if text.starts_with("# |") && ends_word(3) => Some((3, "")),
        // BuildKit
        b'#' if digits(1) > 1 && text[digits(1)..].starts_with(' ') => {
            Some((seconds(digits(1) + 1)?, &text[..digits(1)]))
        }
        b'[' => Some((
            clock(1).filter(|&end| text[end..].starts_with(']'))? + 1,
            "",
        )),
        // rattler-build and other tools that draw a box around a step
        b' ' | 0xe2 => [" │", "│"]
            .iter()
            .find(|bar| text.starts_with(**bar))
            .map(|bar| (bar.len(), "")),
        b'0'..=b'9' => {
            let (number, after) = text.split_at(digits(0));
            if after.starts_with('>') {
                // MSBuild's node
                Some((number.len() + 1, number))
            } else {
                // A clock, or the seconds in BuildKit's reprint of a failed step
                let reprint = || seconds(0).filter(|&end| end == 5 && end < text.len());
                Some((clock(0).filter(|&end| ends_word(end)).or_else(reprint)?, ""))
            }
        }
        // syslog's `Jun 02 10:00:00`
        b'A'..=b'S' if text.get(3..7).is_some_and(is_day) && clock(7).is_some_and(ends_word) => {
            Some((clock(7)?, ""))
        }
        _ => {
            let (name, rest) = text.split_at(count(text, is_name));
            let padding = count(rest, |byte| byte == b' ');
            let is_service = || {
                name.rsplit_once(['-', '_'])
                    .is_some_and(|(_, number)| number.parse::<u8>().is_ok())
            };
            if padding > 0 && rest[padding..].starts_with('|') && is_service() {
                // Docker Compose
                return Some((name.len() + padding + 1, name));
            }
            if padding > 1
                && !name.is_empty()
                && rest[padding..].starts_with('>')
                && ends_word(name.len() + padding + 1)
            {
                // Stack
                return Some((name.len() + padding + 1, name));
            }
            // Turborepo and pnpm workspaces
            let script = rest
                .strip_prefix(':')
                .or_else(|| rest.strip_prefix(' ').filter(|_| name.contains('/')))?;
            let known = ["build", "test", "lint", "typecheck", "check"]
                .iter()
                .any(|known| script.starts_with(known));
            let end = name.len() + 1 + count(script, |byte| is_name(byte) || byte == b':');
            (known
                && !name.is_empty()
                && !name.contains('.')
                && text[..end].ends_with(':')
                && ends_word(end))
            .then(|| (end, &text[..end]))
        }
    }
}

/// Maven's and sbt's levels, and Ant's task.
fn level(text: &str) -> Option<usize> {
    let indent = count(text, |byte| byte == b' ');
    let inner = text[indent..].strip_prefix('[')?;
    let word = &inner[..count(inner, |byte| byte.is_ascii_alphabetic())];
    let known = [
        "ERROR", "WARNING", "WARN", "INFO", "error", "warn", "info", "javac", "junit", "exec",
        "java",
    ]
    .contains(&word);
    let end = indent + word.len() + 2;
    (known && inner[word.len()..].starts_with(']'))
        .then(|| end + usize::from(text[end..].starts_with(' ')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_come_off() {
        let prefixes = [
            "##[error]",
            "#12 3.456 ",
            "12.34 ",
            "web-1   | ",
            "@acme/ui:build: ",
            "packages/ui test:unit: ",
            "[ERROR] ",
            "    [javac] ",
            "[12:00:01] ",
            " │ │ ",
            "3>",
            "ledger     > ",
            "# | ",
            "Jun 02 10:00:00 ",
            "##[error]#7 0.512 [error] ",
        ];
        for prefix in prefixes {
            assert_eq!(
                content(&format!("{prefix}  a.c:1: text")),
                "  a.c:1: text",
                "{prefix}"
            );
        }
    }

    #[test]
    fn a_tool_s_own_text_stays() {
        for text in [
            "  12 | int x;",
            "#0 0x55 in main",
            "#3 main () at a.c:1",
            "a.c:12: error",
            "make: test: no",
            "[3/9] Linking",
        ] {
            assert_eq!(content(text), text);
        }
    }
}
