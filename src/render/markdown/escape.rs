//! Outside text in Markdown. It is masked, and stands in code spans or fences, where nothing is live.

use crate::text::sanitized;
use crate::text::secrets::mask;
use crate::text::width::fit;

// The most columns that each kind of outside text may take.
pub const NAME_WIDTH: usize = 100;
pub const PHRASE_WIDTH: usize = 120;
pub const DETAIL_WIDTH: usize = 200;
pub const MESSAGE_WIDTH: usize = 300;

/// Masked before it is cut to `most` columns, since half a token is no longer recognisable.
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

/// A table is split at bars before its code spans are read, and a backslash would undo a bar's escape.
pub fn cell(text: &str, most: usize) -> String {
    code(text, most).replace('|', "¦")
}

/// `lines` are masked and inert.
pub fn fenced(language: &str, lines: &str) -> String {
    let fence = "`".repeat(longest_backticks(lines).max(2) + 1);
    format!("{fence}{language}\n{lines}\n{fence}")
}

/// It is never cut, since half a command is of no use.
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
