//! Puts untrusted text into Markdown. Its secrets are masked, and it goes in code spans or fences, where no markup
//! works.

use crate::text::sanitized;
use crate::text::secrets::mask;
use crate::text::width::fit;

// The most columns that each kind of untrusted text may take.
pub const NAME_WIDTH: usize = 100;
pub const PHRASE_WIDTH: usize = 120;
pub const DETAIL_WIDTH: usize = 200;
pub const MESSAGE_WIDTH: usize = 300;

/// A code span of at most `most` columns. The text is masked before it is cut, since half a token cannot be recognised.
pub fn code(text: &str, most: usize) -> String {
    let text = fit(&mask(text), most);
    if text.trim().is_empty() {
        return String::new();
    }
    let backticks = longest_backticks(&text);
    let ticks = "`".repeat(backticks + 1);
    let padding = if backticks > 0 { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// A code span for a table. Bars are replaced and not escaped, since a backslash in the text would undo the escape.
pub fn cell(text: &str, most: usize) -> String {
    code(text, most).replace('|', "¦")
}

/// `lines` must already be masked and sanitized.
pub fn fenced(language: &str, lines: &str) -> String {
    let fence = "`".repeat(longest_backticks(lines).max(2) + 1);
    format!("{fence}{language}\n{lines}\n{fence}")
}

/// A fenced command. It is never cut, since half a command is of no use.
pub fn command(text: &str) -> String {
    let masked = mask(text);
    let lines: Vec<_> = masked.lines().map(sanitized).collect();
    fenced("sh", &lines.join("\n"))
}

/// `None` unless `source` is a page's address that holds no secret.
pub fn link(label: &str, source: &str) -> Option<String> {
    let is_safe = |character: char| character.is_ascii_graphic() && !"<>`\\|".contains(character);
    let is_page = source.starts_with("https://") || source.starts_with("http://");
    if !is_page || !source.chars().all(is_safe) || mask(source) != source {
        return None;
    }
    Some(format!("[{label}](<{source}>)"))
}

fn longest_backticks(text: &str) -> usize {
    let runs = text.split(|character| character != '`');
    runs.map(str::len).max().unwrap_or(0)
}
