//! The lines in which a diagnostic quotes source.

pub fn has_gutter(text: &str) -> bool {
    let is_in_gutter = |character: char| character.is_ascii_digit() || " >+".contains(character);
    text.trim_start_matches(is_in_gutter)
        .starts_with(['|', '│'])
}

pub fn is_underline(text: &str) -> bool {
    text.bytes().all(|byte| b"^~- \t".contains(&byte)) && text.contains(['^', '~'])
}
