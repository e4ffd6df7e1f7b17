//! What build tools put in front of another tool's lines: who is speaking, and at what level.

use super::envelope::StreamId;
use super::tag::Tag;
use super::tool_prefix::{ToolPrefix, run_end, with_space};

/// How many prefixes can be in front of one line.
const MOST_PREFIXES: usize = 4;

/// Where a line's parts end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layers {
    /// The end of the CI's tag.
    pub tag: usize,
    /// The end of what says who printed the line and when: `#12 3.4 `, `web-1  | `, `app:build: `, `[12:00:01] `.
    pub prefix: usize,
    /// The end of the log level, or of a quotation's mark: `[ERROR] `, `npm error `.
    pub level: usize,
    /// The same for all lines of one producer, where several are interleaved.
    pub stream: StreamId,
}

impl Layers {
    /// Where a rule may start to match, barest first.
    pub fn starts(self) -> impl Iterator<Item = usize> {
        let mut previous = None;
        [self.level, self.prefix, self.tag, 0]
            .into_iter()
            .filter(move |&start| previous.replace(start) != Some(start))
    }
}

/// The words of prefixes, which the rule files give. Their shapes are the same for all tools.
#[derive(Debug, Default)]
pub struct Prefixes {
    /// What the names of a workspace's scripts start with, as in `app:build: `.
    pub scripts: Vec<String>,
    /// What stands in the brackets of a level or a task, as in `[ERROR] `.
    pub levels: Vec<String>,
    /// What a tool puts before the lines of another that it relays, as `npm error `.
    pub quotes: Vec<String>,
}

impl Prefixes {
    /// A line without who printed it and when.
    pub fn after_prefixes<'a>(&self, text: &'a str) -> &'a str {
        &text[self.peel(text).prefix..]
    }

    /// A line without any prefix.
    pub fn content<'a>(&self, text: &'a str) -> &'a str {
        &text[self.peel(text).level..]
    }

    pub fn peel(&self, text: &str) -> Layers {
        let tag = tag_length(text);
        let mut prefix_end = tag;
        let mut stream = StreamId::default();
        for _ in 0..MOST_PREFIXES {
            let Some(prefix) = ToolPrefix::leading(&text[prefix_end..], &self.scripts) else {
                break;
            };
            if !prefix.name.is_empty() {
                stream = nested_stream(stream, prefix.name);
            }
            prefix_end += prefix.length;
        }
        let rest = &text[prefix_end..];
        let mark = self.level_length(rest).or_else(|| self.quote_length(rest));
        let level = prefix_end + mark.unwrap_or(0);
        Layers {
            tag,
            prefix: prefix_end,
            level,
            stream,
        }
    }

    pub fn stream_names<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut rest = &text[tag_length(text)..];
        let mut names = Vec::new();
        for _ in 0..MOST_PREFIXES {
            let Some(prefix) = ToolPrefix::leading(rest, &self.scripts) else {
                break;
            };
            if !prefix.name.is_empty() {
                names.push(prefix.name);
            }
            rest = &rest[prefix.length..];
        }
        names
    }

    fn quote_length(&self, text: &str) -> Option<usize> {
        let first = text.as_bytes().first();
        let mut quotes = self
            .quotes
            .iter()
            .filter(|quote| quote.as_bytes().first() == first);
        let quote = quotes.find(|quote| text.starts_with(*quote) || text == quote.trim_end())?;
        Some(quote.len().min(text.len()))
    }

    /// `[ERROR] ` and `    [javac] `
    fn level_length(&self, text: &str) -> Option<usize> {
        let bracket = run_end(text, 0, |byte| byte == b' ');
        if !text[bracket..].starts_with('[') {
            return None;
        }
        let end = run_end(text, bracket + 1, |byte| byte.is_ascii_alphabetic());
        let word = &text[bracket + 1..end];
        if !text[end..].starts_with(']') || !self.levels.iter().any(|level| level == word) {
            return None;
        }
        Some(with_space(text, end + 1))
    }
}

/// Of the CI's tag that a line starts with, or else 0.
pub fn tag_length(text: &str) -> usize {
    Tag::leading(text.as_bytes()).map_or(0, |leading| leading.length)
}

/// The stream of the producer `name` inside `outer`. The order of the names counts.
fn nested_stream(StreamId(outer): StreamId, name: &str) -> StreamId {
    let StreamId(inner) = StreamId::of(name.as_bytes());
    StreamId(outer.rotate_left(7) ^ inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prefixes() -> Prefixes {
        Prefixes {
            scripts: vec!["build".into(), "test".into()],
            levels: vec!["ERROR".into(), "error".into(), "javac".into()],
            quotes: vec!["npm error ".into()],
        }
    }

    #[test]
    fn prefixes_come_off() {
        let forms = [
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
            "npm error ",
            "Jun 02 10:00:00 ",
            "##[error]#7 0.512 [error] ",
        ];
        for form in forms {
            let line = format!("{form}  a.c:1: text");
            assert_eq!(prefixes().content(&line), "  a.c:1: text", "{form}");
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
            assert_eq!(prefixes().content(text), text);
        }
    }
}
