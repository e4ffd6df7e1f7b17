//! Reports as people paste them: web pages, mails and bot comments that quote parts of logs.

pub mod annotations;
pub mod autotester;
pub mod buildbot_mail;
pub mod jenkins_check;
pub mod premerge;
mod sections;

use crate::text::pattern;

/// A line's words, without tags and without the marks of headings, lists and tables around them.
pub fn plain_text(text: &str) -> String {
    let words = without_tags(text);
    words
        .trim_matches([' ', '\t', '*', '•', '-', '#', '|'])
        .to_owned()
}

/// Whether a line holds nothing but tags, a code fence or space.
pub fn is_only_markup(text: &str) -> bool {
    text.starts_with("```") || without_tags(text).trim().is_empty()
}

/// Only the tags that bots write are known, since a log has its own angle brackets.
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
