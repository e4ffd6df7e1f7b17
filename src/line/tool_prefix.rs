//! The shapes of the prefixes that say who printed a line, or when.

use crate::text::is_in_name;

const LONGEST_NAME: usize = 80;

/// One prefix that says who printed a line, or when.
pub struct ToolPrefix<'a> {
    /// With the space after it.
    pub length: usize,
    /// Empty if the prefix does not tell one producer from another.
    pub name: &'a str,
}

impl<'a> ToolPrefix<'a> {
    /// The one that `text` starts with. `scripts` is what the names of a workspace's scripts start with.
    #[inline]
    pub fn leading(text: &'a str, scripts: &[String]) -> Option<Self> {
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
pub fn run_end(text: &str, start: usize, test: impl Fn(u8) -> bool) -> usize {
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
pub fn with_space(text: &str, end: usize) -> usize {
    end + usize::from(text[end..].starts_with(' '))
}
