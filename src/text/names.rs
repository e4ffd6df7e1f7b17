//! Picks jobs, steps or tests by what a user typed.

use regex::RegexBuilder;

use super::secrets::mask;

/// How many names an error lists.
const MOST_LISTED: usize = 12;

/// The `names` that equal `pattern`. If none does: those that hold it, as text or as a regular expression, in any case.
pub fn matching<'a>(names: &[&'a str], pattern: &str) -> Vec<&'a str> {
    let mut names = names.to_vec();
    if names.contains(&pattern) {
        names.retain(|&name| name == pattern);
        return names;
    }
    let text = pattern.to_lowercase();
    let holds_text = |name: &&str| name.to_lowercase().contains(&text);
    if names.iter().any(holds_text) {
        names.retain(holds_text);
        return names;
    }
    let regex = RegexBuilder::new(pattern).case_insensitive(true).build();
    names.retain(|name| regex.as_ref().is_ok_and(|regex| regex.is_match(name)));
    names
}

/// The first few different names with their secrets masked, such as `lint; test (3.9); and 4 more`.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    let mut seen = std::collections::HashSet::new();
    let mut names = Vec::from_iter(names.iter().map(AsRef::as_ref));
    names.retain(|&name| seen.insert(name));
    let masked = names.iter().take(MOST_LISTED).map(|name| mask(name));
    let mut list = Vec::from_iter(masked).join("; ");
    if names.len() > MOST_LISTED {
        list += &format!("; and {} more", names.len() - MOST_LISTED);
    }
    list
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_wins_over_text_and_text_over_a_regular_expression() {
        let names = ["test", "test (3.1)", "test (3x1)", "Lint"];
        assert_eq!(matching(&names, "test"), ["test"]);
        assert_eq!(matching(&names, "(3.1"), ["test (3.1)"]);
        assert_eq!(matching(&names, "3.1"), ["test (3.1)"]);
        assert_eq!(matching(&names, "lint|x1"), ["test (3x1)", "Lint"]);
        assert!(matching(&names, "(docs").is_empty());
    }
}
