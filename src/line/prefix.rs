//! The prefixes that build tools put before another tool's lines: a stream's name, a time, a log level.

use super::envelope::ci::Tag;
use super::stream::StreamId;
use crate::text::is_in_name;

/// How many prefixes can be in front of one line.
const MOST_PREFIXES: usize = 4;
const LONGEST_NAME: usize = 80;

/// The byte offsets at which a line's tag, prefixes and level end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrefixEnds {
    /// The end of the CI's tag.
    pub tag: usize,
    /// The end of the prefixes that name a stream or a time: `#12 3.4 `, `web-1  | `, `app:build: `, `[12:00:01] `.
    pub prefix: usize,
    /// The end of the log level, or of a quotation's mark: `[ERROR] `, `npm error `.
    pub level: usize,
    /// The stream that the prefixes name.
    pub stream: StreamId,
}

impl PrefixEnds {
    /// The distinct offsets at which a rule may start to match, innermost first.
    pub fn starts(self) -> impl Iterator<Item = usize> {
        let mut previous = None;
        [self.level, self.prefix, self.tag, 0]
            .into_iter()
            .filter(move |&start| previous.replace(start) != Some(start))
    }
}

/// The words in prefixes, which come from the rule files. The shapes of prefixes are fixed in this file.
#[derive(Debug, Default)]
pub struct Prefixes {
    /// The starts of workspace scripts' names, such as `build` for `app:build: `.
    pub scripts: Vec<String>,
    /// The words for a level or a task, such as `ERROR` for `[ERROR] `.
    pub levels: Vec<String>,
    /// The prefixes with which one tool relays another's lines, such as `npm error `.
    pub quotes: Vec<String>,
}

impl Prefixes {
    /// The line after its tag and its stream and time prefixes. A level stays.
    pub fn after_prefixes<'a>(&self, text: &'a str) -> &'a str {
        &text[self.split(text).prefix..]
    }

    /// The line after its tag, its prefixes and its level.
    pub fn content<'a>(&self, text: &'a str) -> &'a str {
        &text[self.split(text).level..]
    }

    pub fn split(&self, text: &str) -> PrefixEnds {
        let tag = tag_length(text);
        let mut stream = StreamId::default();
        let prefix = self.walk(text, tag, |name| stream = nested_stream(stream, name));
        let rest = &text[prefix..];
        let level_length = self.level_length(rest).or_else(|| self.quote_length(rest));
        PrefixEnds {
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

    /// Matches: "[ERROR] " and "    [javac] "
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

/// The length of the CI's tag at the start of a line, or 0.
pub fn tag_length(text: &str) -> usize {
    Tag::leading(text.as_bytes()).map_or(0, |leading| leading.length)
}

/// The id of the stream `name` inside `outer`. The order of nesting changes the id.
fn nested_stream(StreamId(outer): StreamId, name: &str) -> StreamId {
    let StreamId(inner) = StreamId::of(name.as_bytes());
    StreamId(outer.rotate_left(7) ^ inner)
}

/// A single prefix that names a stream or a time.
struct ToolPrefix<'a> {
    /// The length in bytes, with the space after the prefix.
    length: usize,
    /// Empty if the prefix names no stream.
    name: &'a str,
}

impl<'a> ToolPrefix<'a> {
    /// The prefix that `text` starts with. `scripts` is `Prefixes::scripts`.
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

/// Matches a workspace's script: "app:build: " and "packages/app build: "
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

/// Matches lit's quotation of a command's output: "# | "
fn quotation(text: &str) -> Option<ToolPrefix<'_>> {
    const MARK: &str = "# |";
    if !text.starts_with(MARK) || !ends_word(text, MARK.len()) {
        return None;
    }
    Some(ToolPrefix::ending_at(text, MARK.len(), ""))
}

/// Matches a BuildKit step and its seconds: "#12 3.456 "
fn numbered_step(text: &str) -> Option<ToolPrefix<'_>> {
    let number_end = digits_end(text, 1);
    if number_end == 1 || !text[number_end..].starts_with(' ') {
        return None;
    }
    let end = seconds_end(text, number_end + 1)?;
    Some(ToolPrefix::ending_at(text, end, &text[..number_end]))
}

/// Matches: "[12:00:01] "
fn bracketed_clock(text: &str) -> Option<ToolPrefix<'_>> {
    let end = clock_end(text, 1)?;
    if !text[end..].starts_with(']') {
        return None;
    }
    Some(ToolPrefix::ending_at(text, end + 1, ""))
}

/// Matches the side of a box that is drawn around a step's output: " │ "
fn box_side(text: &str) -> Option<ToolPrefix<'_>> {
    let after_side = text.strip_prefix(' ').unwrap_or(text).strip_prefix('│')?;
    Some(ToolPrefix::ending_at(
        text,
        text.len() - after_side.len(),
        "",
    ))
}

/// Matches an MSBuild node, with no space after it: "3>". A file logger right-aligns the number.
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

/// Matches a clock, or seconds in four digits: "12:00:01 " and "12.34 "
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

/// Matches: "Jun 02 10:00:00 "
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

/// Matches a container or a package: "web-1  | " and "ledger   > "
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

/// The end of the run of bytes at `start` that pass `test`. A run has at most `LONGEST_NAME` bytes.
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
