//! C++ and Rust symbols made readable: demangled, with long template arguments collapsed.

use std::ops::Range;

/// Template arguments up to this long are left alone: they are often the point.
const SHORT_ARGUMENTS: usize = 32;
const LONGEST_MANGLED: usize = 2048;

/// A replacement for a part of a text.
pub type Edit = (Range<usize>, String);

pub fn tidy(text: &str) -> String {
    apply(text, &edits(text))
}

pub fn apply(text: &str, edits: &[Edit]) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (range, with) in edits {
        result.extend([&text[done..range.start], with]);
        done = range.end;
    }
    result + &text[done..]
}

/// What `tidy` changes, in order and without overlap.
pub fn edits(text: &str) -> Vec<Edit> {
    let long = arguments(text)
        .into_iter()
        .filter(|range| range.len() > SHORT_ARGUMENTS);
    let mut edits: Vec<Edit> = long.map(|range| (range, "<…>".into())).collect();
    for (at, _) in text
        .match_indices("_Z")
        .chain(text.match_indices("_R"))
        .take(64)
    {
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
        let end = at + text[at..].bytes().take_while(|&byte| is_name(byte)).count();
        if !text[..at].ends_with(|before: char| before.is_ascii_alphanumeric())
            && let Some(name) = demangle(&text[at..end])
        {
            let long = arguments(&name)
                .into_iter()
                .filter(|range| range.len() > SHORT_ARGUMENTS);
            edits.push((
                at..end,
                apply(
                    &name,
                    &long.map(|range| (range, "<…>".into())).collect::<Vec<_>>(),
                ),
            ));
        }
    }
    without_overlap(edits)
}

/// `edits`, and the shortening of what keeps a diagnostic's message far to the right: its folders and its section.
pub fn diagnostic_edits(text: &str) -> Vec<Edit> {
    let mut edits = edits(text);
    if let Some(start) = text.find(":(.").map(|at| at + 2)
        && let Some(length) = text[start..]
            .find("):")
            .filter(|&length| length > SHORT_ARGUMENTS)
    {
        edits.push((start..start + length, ".text…".into()));
    }
    let words = text.split(' ').scan(0, |at, word| {
        Some((std::mem::replace(at, *at + word.len() + 1), word))
    });
    for (at, word) in words.filter(|(_, word)| !word.is_empty()).take(6) {
        let start = word.len() - word.trim_start_matches(['[', '(', '"', '\'', '`']).len();
        let path = word.split_once(":(").map_or(word, |(path, _)| path);
        let folders = path
            .rfind(['/', '\\'])
            .filter(|&end| end > start + SHORT_ARGUMENTS && !word.contains("://"));
        edits.extend(folders.map(|end| (at + start..at + end, "…".into())));
    }
    without_overlap(edits)
}

/// Sorts edits, and keeps the earlier of any two that overlap.
fn without_overlap(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    edits.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    edits
}

fn demangle(symbol: &str) -> Option<String> {
    /// Back-references let a short symbol expand without bound.
    struct Bounded(String);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            if self.0.len() > 8 * LONGEST_MANGLED {
                Err(std::fmt::Error)
            } else {
                Ok(())
            }
        }
    }
    if !(6..=LONGEST_MANGLED).contains(&symbol.len()) {
        return None;
    }
    let mut name = Bounded(String::new());
    match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => std::fmt::write(&mut name, format_args!("{rust:#}")).ok()?,
        Err(_) => cpp_demangle::Symbol::new(symbol)
            .ok()?
            .structured_demangle(&mut name, &Default::default())
            .ok()?,
    }
    Some(crate::text::inert(&name.0).into_owned())
}

/// The outermost template argument lists of qualified names, with their brackets.
fn arguments(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    if !text.contains("::") {
        return Vec::new();
    }
    let (mut lists, mut open) = (Vec::<Range<usize>>::new(), Vec::new());
    let mut first_comma = None;
    for (at, &byte) in bytes.iter().enumerate().skip(1) {
        let after_name = bytes[at - 1].is_ascii_alphanumeric() || bytes[at - 1] == b'_';
        let start = match byte {
            b'<' if after_name && !text[..at].ends_with("operator") => {
                open.push(at);
                continue;
            }
            b',' if open.is_empty() && after_name && first_comma.is_none() => {
                let name = text[..at]
                    .rsplit([' ', '`', '\''])
                    .next()
                    .unwrap_or_default();
                first_comma = name.contains("::").then_some(at);
                continue;
            }
            b'(' if open.is_empty() => {
                first_comma = None;
                continue;
            }
            // A page pasted through HTML has lost each `<name`, so a list is only known by its first comma.
            b'>' if !matches!(bytes[at - 1], b'-' | b'=') => open.pop().or(first_comma),
            _ => continue,
        };
        if let Some(start) = start {
            while lists.pop_if(|inner| inner.start >= start).is_some() {}
            lists.push(start..at + 1);
        }
    }
    lists
}

/// The qualified name alone, which every linker writes in the same way.
pub fn bare_name(symbol: &str) -> String {
    let symbol = demangle(symbol)
        .unwrap_or_else(|| symbol.to_owned())
        .replace("(anonymous namespace)", "");
    let name = apply(
        &symbol,
        &arguments(&symbol)
            .into_iter()
            .map(|range| (range, String::new()))
            .collect::<Vec<_>>(),
    );
    let name = name
        .split(['(', '<', '['])
        .next()
        .unwrap_or_default()
        .trim();
    // Return types and calling conventions come first; Mach-O adds an underscore.
    name.rsplit(' ')
        .next()
        .unwrap_or_default()
        .trim_start_matches(['_', '*', '&'])
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_collapses_and_the_rest_stays() {
        let cases = [
            (
                "no match for std::map<std::string, std::vector<std::pair<int, int>>>::at(int)",
                "no match for std::map<…>::at(int)",
            ),
            (
                "cannot convert std::vector<int> to int",
                "cannot convert std::vector<int> to int",
            ),
            ("undefined: _ZN5queue4pushEi", "undefined: queue::push"),
            ("undefined: _Z5drainRi", "undefined: drain(int&)"),
            ("if (a < b && c::d > e) p->q", "if (a < b && c::d > e) p->q"),
        ];
        for (text, wanted) in cases {
            assert!(tidy(text).starts_with(wanted), "{}", tidy(text));
        }
    }

    #[test]
    fn linkers_agree_on_a_bare_name() {
        let forms = [
            "pool::Ring<int, std::allocator<int> >::push(int const&)",
            "public: void __cdecl pool::Ring<double,class std::allocator<double> >::push(double const &)",
            "pool::Ring, 8>, pool::Left>::push(pool::View, 8>)",
        ];
        assert_eq!(forms.map(bare_name), ["pool::Ring::push"; 3]);
    }
}
