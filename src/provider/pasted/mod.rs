//! Reports as people paste them: web pages, mails and bot comments that quote parts of logs.
//!
//! Each format is a table of markers for the reader in `sections`. A comment may be pasted as HTML, as Markdown or as a
//! browser shows it, and the helpers here give the same words for each.

pub mod annotations;
pub mod autotester;
pub mod buildbot_mail;
pub mod jenkins_check;
pub mod premerge;
mod sections;
#[cfg(test)]
mod tests;

use crate::text::pattern;

/// Starts the last line of a GitHub check page.
const CHECK_PAGE_FOOTER: &str = "View more details on ";

/// A line's words, without tags and without the marks of headings, lists and tables around them.
fn plain_text(text: &str) -> String {
    let words = without_tags(text);
    words
        .trim_matches([' ', '\t', '*', '•', '-', '#', '|'])
        .to_owned()
}

/// Whether a line holds nothing but tags, a code fence or space.
fn is_only_markup(text: &str) -> bool {
    text.starts_with("```") || without_tags(text).trim().is_empty()
}

/// Removes only the tags that bots write, since a quoted log has its own angle brackets.
fn without_tags(text: &str) -> String {
    if !text.contains('<') {
        return text.to_owned();
    }
    let cell_edge = pattern!(r"</t[dh]>\s*<t[dh]\b[^<>]*>");
    let tag = pattern!(
        r"</?(?:a|b|br|code|details|em|font|h[1-6]|i|li|p|pre|strong|summary|table|tbody|td|th|thead|tr|ul)(?: [^<>]*)?/?>"
    );
    let spaced = cell_edge.replace_all(text, " ");
    tag.replace_all(&spaced, "").into_owned()
}

/// Seconds in a text such as `1h 11m 1s` or `9 min 2 sec`.
fn duration(text: &str) -> Option<f64> {
    let mut total = None;
    for part in pattern!(r"(?<count>[\d.]+) ?(?<unit>ms|d|h|m|s)").captures_iter(text) {
        let Ok(count) = part["count"].parse::<f64>() else {
            continue;
        };
        let unit = match &part["unit"] {
            "d" => 86_400.0,
            "h" => 3600.0,
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        total = Some(total.unwrap_or(0.0) + count * unit);
    }
    total
}

/// Whether a message says only that a command ended badly, as "Bash exited with code '1'." does.
fn only_says_it_ended(message: &str) -> bool {
    let exit_code =
        pattern!(r"(?i)\b(?:exit|exited|return|returned)\b.*\b(?:code|status):? *'?-?\d+'?\W*$");
    exit_code.is_match(message)
        || message.ends_with("The operation was canceled.")
        || message.ends_with("wrote one or more lines to the standard error stream.")
}
