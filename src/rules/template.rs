//! Fills a rule's message and id templates, such as `$test: $detail`.

use super::pattern::Groups;

const SEPARATORS: [char; 5] = [' ', ':', ',', ';', '›'];

/// Replaces each `$name`. A group that matched nothing is dropped, with the separator before it.
pub fn fill(template: &str, groups: &Groups) -> String {
    fill_with(template, |name| groups.get(name))
}

pub fn fill_with<'a>(template: &str, mut value_of: impl FnMut(&str) -> Option<&'a str>) -> String {
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let ends_name = |next: char| !next.is_ascii_alphanumeric() && next != '_';
        let (name, rest) = part.split_at(part.find(ends_name).unwrap_or(part.len()));
        match value_of(name) {
            Some(value) => text.push_str(value),
            None => text.truncate(text.trim_end_matches(SEPARATORS).len()),
        }
        if text.is_empty() {
            text.push_str(rest.trim_start_matches(SEPARATORS).trim_start_matches('.'));
        } else {
            text.push_str(rest);
        }
    }
    text
}
