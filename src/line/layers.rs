//! A line as rules read it, and the layers before its text: a CI's tag, build tools' prefixes and a log level.

use super::envelope::ci::Tag;
use super::shape::{Shape, ShapeMatch, ShapeOpening};
use super::stream::{Stream, StreamId};
use super::token::{OpeningIndex, run_length};

/// How many prefixes can be in front of one line.
const MOST_PREFIXES: usize = 4;

/// One line of text, without its envelope.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The text with all its layers.
    pub text: &'a str,
    pub layers: Layers,
    pub stream: Stream,
}

impl<'a> Line<'a> {
    pub fn untagged(self) -> &'a str {
        &self.text[self.layers.tag..]
    }

    /// The text after the tag and the prefixes. A level stays.
    pub fn after_prefixes(self) -> &'a str {
        &self.text[self.layers.prefix..]
    }

    /// The text after all layers.
    pub fn content(self) -> &'a str {
        &self.text[self.layers.level..]
    }
}

/// The byte offsets at which a line's layers end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layers {
    /// The end of the CI's tag.
    pub tag: usize,
    /// The end of the prefixes that name a stream or a time: `#12 3.4 `, `web-1  | `, `app:build: `, `[12:00:01] `.
    pub prefix: usize,
    /// The end of the log level, or of a quotation's mark: `[ERROR] `, `npm error `.
    pub level: usize,
}

impl Layers {
    /// The distinct offsets at which a rule may start to match, innermost first.
    #[inline]
    pub fn starts(self) -> impl Iterator<Item = usize> {
        let mut next = Some(self.level);
        std::iter::from_fn(move || {
            let start = next?;
            next = [self.prefix, self.tag, 0]
                .into_iter()
                .find(|&end| end < start);
            Some(start)
        })
    }
}

/// The prefixes and levels that the rule files list.
#[derive(Clone, Debug, Default)]
pub struct KnownPrefixes {
    pub shapes: Vec<Shape>,
    /// The starts of workspace scripts' names, such as `build` for `app:build: `.
    pub scripts: Vec<String>,
    /// The words for a level or a task, such as `ERROR` for `[ERROR] `.
    pub levels: Vec<String>,
    /// The prefixes with which one tool relays another's lines, such as `npm error `.
    pub quotes: Vec<String>,
}

/// Finds the layers of lines.
pub struct Prefixes {
    known: KnownPrefixes,
    shapes: OpeningIndex,
    /// Whether a level or a quotation's mark can start with each byte.
    starts_level: [bool; 256],
}

impl Prefixes {
    pub fn new(known: KnownPrefixes) -> Self {
        let mut starts_level = [false; 256];
        let quoting = known.quotes.iter().filter_map(|quote| quote.bytes().next());
        for byte in quoting.chain(*b" [") {
            starts_level[usize::from(byte)] = true;
        }
        let scripts = &known.scripts;
        let openings = Vec::from_iter(
            known
                .shapes
                .iter()
                .map(|shape| ShapeOpening { shape, scripts }),
        );
        Self {
            shapes: OpeningIndex::new(&openings),
            starts_level,
            known,
        }
    }

    /// `text` is a line's tagged text, and `named` the stream that its envelope names.
    #[inline]
    pub fn line_in<'a>(&self, named: StreamId, text: &'a str) -> Line<'a> {
        let tag = tag_length(text);
        let mut stream = Stream::of_envelope(named);
        let prefix = self.walk(text, tag, |name| stream = stream.with_prefix(name));
        let level = prefix + self.level_length(&text[prefix..]).unwrap_or(0);
        let layers = Layers { tag, prefix, level };
        Line {
            text,
            layers,
            stream,
        }
    }

    pub fn line<'a>(&self, text: &'a str) -> Line<'a> {
        self.line_in(StreamId::default(), text)
    }

    pub fn content<'a>(&self, text: &'a str) -> &'a str {
        self.line(text).content()
    }

    pub fn stream_names<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut names = Vec::new();
        self.walk(text, tag_length(text), |name| names.push(name));
        names
    }

    /// Returns the end of the prefixes at `start`, and gives `on_name` each stream name among them.
    #[inline]
    fn walk<'a>(&self, text: &'a str, start: usize, mut on_name: impl FnMut(&'a str)) -> usize {
        let mut end = start;
        for _ in 0..MOST_PREFIXES {
            let rest = &text[end..];
            let Some(prefix) = self.leading_prefix(rest.as_bytes()) else {
                break;
            };
            if !prefix.name.is_empty() {
                on_name(&rest[prefix.name]);
            }
            end += prefix.length;
        }
        end
    }

    #[inline]
    fn leading_prefix(&self, text: &[u8]) -> Option<ShapeMatch> {
        let KnownPrefixes {
            shapes, scripts, ..
        } = &self.known;
        let mut likely = self.shapes.likely(text);
        likely.find_map(|index| shapes[index].find(text, scripts))
    }

    #[inline]
    fn level_length(&self, text: &str) -> Option<usize> {
        let first = *text.as_bytes().first()?;
        if !self.starts_level[usize::from(first)] {
            return None;
        }
        self.bracketed_length(text.as_bytes())
            .or_else(|| self.quote_length(text, first))
    }

    /// Matches: "[ERROR] " and "    [javac] "
    fn bracketed_length(&self, text: &[u8]) -> Option<usize> {
        let inside = text[run_length(text, |byte| byte == b' ')..].strip_prefix(b"[")?;
        let (word, rest) = inside.split_at(run_length(inside, |byte| byte.is_ascii_alphabetic()));
        let rest = rest.strip_prefix(b"]")?;
        let mut levels = self.known.levels.iter();
        levels.find(|level| level.as_bytes() == word)?;
        Some(text.len() - rest.strip_prefix(b" ").unwrap_or(rest).len())
    }

    fn quote_length(&self, text: &str, first: u8) -> Option<usize> {
        let quotes = self.known.quotes.iter();
        let mut alike = quotes.filter(|quote| quote.as_bytes().first() == Some(&first));
        let quote = alike.find(|quote| text.starts_with(*quote) || text == quote.trim_end())?;
        Some(quote.len().min(text.len()))
    }
}

/// The length of the CI's tag at the start of a line, or 0.
#[inline]
pub fn tag_length(text: &str) -> usize {
    Tag::leading(text.as_bytes()).map_or(0, |leading| leading.length)
}

#[cfg(test)]
mod tests {
    use crate::rules::Rules;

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
        let rules = Rules::default();
        for form in forms {
            let line = format!("{form}  a.c:1: text");
            let content = rules.wording().prefixes.content(&line);
            assert_eq!(content, "  a.c:1: text", "{form}");
        }
    }

    #[test]
    fn a_tool_s_own_text_stays() {
        let rules = Rules::default();
        for text in [
            "  12 | int x;",
            "#0 0x55 in main",
            "#3 main () at a.c:1",
            "a.c:12: error",
            "make: test: no",
            "[3/9] Linking",
        ] {
            assert_eq!(rules.wording().prefixes.content(text), text);
        }
    }
}
