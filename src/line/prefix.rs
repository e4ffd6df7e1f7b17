//! The prefixes that build tools put before another tool's lines: a stream's name, a time, a log level.

use super::envelope::ci::Tag;
use super::stream::StreamId;
use crate::text::is_in_name;

/// How many prefixes can be in front of one line.
const MOST_PREFIXES: usize = 4;
const LONGEST_NAME: usize = 80;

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
        let mut stream = StreamId::default();
        let prefix = self.walk(text, tag, |name| stream = nested_stream(stream, name));
        let rest = &text[prefix..];
        let level_length = self.level_length(rest).or_else(|| self.quote_length(rest));
        Layers {
            tag,
            prefix,
            level: prefix + level_length.unwrap_or(0),
            stream,
        }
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
            let Some(prefix) = ToolPrefix::leading(&text[end..], &self.scripts) else {
                break;
            };
            if !prefix.name.is_empty() {
                on_name(prefix.name);
            }
            end += prefix.length;
        }
        end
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

/// One prefix that says who printed a line, or when.
struct ToolPrefix<'a> {
    /// With the space after it.
    length: usize,
    /// Empty if the prefix does not tell one producer from another.
    name: &'a str,
}

impl<'a> ToolPrefix<'a> {
    /// The one that `text` starts with. `scripts` is what the names of a workspace's scripts start with.
    #[inline]
    fn leading(text: &'a str, scripts: &[String]) -> Option<Self> {
        match *text.as_bytes().first()? {
            b'#' => quotation(text).or_else(|| numbered_step(text)),
            b'[' => bracketed_clock(text),
            b' ' => box_side(text).or_else(|| numbered_node(text)),
            0x80.. => box_side(text),
            b'0'..=b'9' => numbered_node(text).or_else(|| bare_time(text)),
            _ => dated_clock(text).or_else(|| named(text, scripts)),
        }
    }

    fn ending_at(text: &str, end: usize, name: &'a str) -> Self {
        let length = with_space(text, end);
        Self { length, name }
    }
}

fn named<'a>(text: &'a str, scripts: &[String]) -> Option<ToolPrefix<'a>> {
    let name = &text[..run_end(text, 0, is_in_name)];
    if name.is_empty() {
        return None;
    }
    padded_name(text, name).or_else(|| package_script(text, name, scripts))
}

/// `app:build: ` and `packages/app build: `
fn package_script<'a>(text: &'a str, package: &str, scripts: &[String]) -> Option<ToolPrefix<'a>> {
    let script = match text.as_bytes().get(package.len())? {
        b':' => &text[package.len() + 1..],
        b' ' if package.contains('/') => &text[package.len() + 1..],
        _ => return None,
    };
    let is_known = scripts.iter().any(|known| script.starts_with(known));
    if !is_known || package.contains('.') {
        return None;
    }
    let end = run_end(text, package.len() + 1, |byte| {
        is_in_name(byte) || byte == b':'
    });
    if !text[..end].ends_with(':') || !ends_word(text, end) {
        return None;
    }
    Some(ToolPrefix::ending_at(text, end, &text[..end - 1]))
}

/// `# | `
fn quotation(text: &str) -> Option<ToolPrefix<'_>> {
    const MARK: &str = "# |";
    if !text.starts_with(MARK) || !ends_word(text, MARK.len()) {
        return None;
    }
    Some(ToolPrefix::ending_at(text, MARK.len(), ""))
}

/// `#12 3.456 `
fn numbered_step(text: &str) -> Option<ToolPrefix<'_>> {
    let number_end = digits_end(text, 1);
    if number_end == 1 || !text[number_end..].starts_with(' ') {
        return None;
    }
    let end = seconds_end(text, number_end + 1)?;
    Some(ToolPrefix::ending_at(text, end, &text[..number_end]))
}

/// `[12:00:01] `
fn bracketed_clock(text: &str) -> Option<ToolPrefix<'_>> {
    let end = clock_end(text, 1)?;
    if !text[end..].starts_with(']') {
        return None;
    }
    Some(ToolPrefix::ending_at(text, end + 1, ""))
}

/// The side of a box that is drawn around a step's output.
fn box_side(text: &str) -> Option<ToolPrefix<'_>> {
    let after_side = text.strip_prefix(' ').unwrap_or(text).strip_prefix('│')?;
    Some(ToolPrefix::ending_at(
        text,
        text.len() - after_side.len(),
        "",
    ))
}

/// `3>`, with no space after it. A file logger aligns the numbers at their right.
fn numbered_node(text: &str) -> Option<ToolPrefix<'_>> {
    const WIDEST_MARGIN: usize = 6;
    let blanks = text
        .bytes()
        .take(WIDEST_MARGIN)
        .take_while(|&byte| byte == b' ');
    let start = blanks.count();
    let end = digits_end(text, start);
    if end == start || !text[end..].starts_with('>') {
        return None;
    }
    Some(ToolPrefix {
        length: end + 1,
        name: &text[start..end],
    })
}

/// `12:00:01 `, or seconds in four digits: `12.34 `.
fn bare_time(text: &str) -> Option<ToolPrefix<'_>> {
    const SECONDS_LENGTH: usize = 5;
    if let Some(end) = clock_end(text, 0)
        && ends_word(text, end)
    {
        return Some(ToolPrefix::ending_at(text, end, ""));
    }
    let end = seconds_end(text, 0)?;
    if end != SECONDS_LENGTH {
        return None;
    }
    Some(ToolPrefix::ending_at(text, end, ""))
}

/// `Jun 02 10:00:00 `
fn dated_clock(text: &str) -> Option<ToolPrefix<'_>> {
    const DATE_LENGTH: usize = 7;
    let date = text.as_bytes().get(..DATE_LENGTH)?;
    let has_month = matches!(date, [b'A'..=b'S', _, _, b' ', ..]);
    let has_day = matches!(date, [.., b' ' | b'0'..=b'3', b'0'..=b'9', b' ']);
    if !has_month || !has_day {
        return None;
    }
    let end = clock_end(text, DATE_LENGTH)?;
    if !ends_word(text, end) {
        return None;
    }
    Some(ToolPrefix::ending_at(text, end, ""))
}

/// A container's `web-1  | `, and a package's `ledger   > `.
fn padded_name<'a>(text: &str, name: &'a str) -> Option<ToolPrefix<'a>> {
    let mark = run_end(text, name.len(), |byte| byte == b' ');
    let padding = mark - name.len();
    let is_prefix = match text.as_bytes().get(mark)? {
        b'|' => padding > 0 && is_numbered(name),
        b'>' => padding > 1 && ends_word(text, mark + 1),
        _ => false,
    };
    if !is_prefix {
        return None;
    }
    Some(ToolPrefix::ending_at(text, mark + 1, name))
}

fn is_numbered(name: &str) -> bool {
    name.rsplit_once(['-', '_'])
        .is_some_and(|(_, number)| number.parse::<u8>().is_ok())
}

/// The end of the bytes from `start` on that pass `test`.
fn run_end(text: &str, start: usize, test: impl Fn(u8) -> bool) -> usize {
    let bytes = text.as_bytes()[start..].iter().take(LONGEST_NAME);
    start + bytes.take_while(|&&byte| test(byte)).count()
}

fn digits_end(text: &str, start: usize) -> usize {
    run_end(text, start, |byte| byte.is_ascii_digit())
}

fn clock_end(text: &str, start: usize) -> Option<usize> {
    let end = run_end(text, start, |byte| {
        matches!(byte, b'0'..=b'9' | b':' | b'.' | b',' | b'-' | b'T' | b'Z')
    });
    let clock = &text.as_bytes()[start..end];
    let colons = clock.iter().filter(|&&byte| byte == b':');
    if clock.len() < "00:00:00".len() || colons.count() != 2 {
        return None;
    }
    Some(end)
}

/// The end of a word such as `3.456`.
fn seconds_end(text: &str, start: usize) -> Option<usize> {
    let point = digits_end(text, start);
    if point == start || !text[point..].starts_with('.') {
        return None;
    }
    let end = digits_end(text, point + 1);
    if end == point + 1 || !ends_word(text, end) {
        return None;
    }
    Some(end)
}

fn ends_word(text: &str, end: usize) -> bool {
    matches!(text.as_bytes().get(end), None | Some(b' '))
}

/// `end`, or one more if a space is there.
fn with_space(text: &str, end: usize) -> usize {
    end + usize::from(text[end..].starts_with(' '))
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
