//! C++ and Rust symbols made readable: demangled, with long template arguments collapsed.

use std::cmp::Reverse;
use std::fmt::{self, Write};
use std::ops::Range;

/// Template arguments up to this long are left alone: they are often the point.
const SHORT_ARGUMENTS: usize = 32;
const SHORTEST_MANGLED: usize = 6;
const LONGEST_MANGLED: usize = 2048;
const LONGEST_DEMANGLED: usize = 8 * LONGEST_MANGLED;
/// How many places in one text are tried for a mangled symbol.
const MOST_SYMBOLS: usize = 64;
/// Paths are shortened in this many words at the start of a diagnostic.
const LEADING_WORDS: usize = 6;

/// A replacement for a part of a text.
pub struct Edit {
    pub bytes: Range<usize>,
    pub replacement: String,
}

impl Edit {
    fn new(bytes: Range<usize>, replacement: &str) -> Self {
        Self {
            bytes,
            replacement: replacement.to_owned(),
        }
    }
}

/// Demangles the symbols in a text, and collapses long template arguments to `<…>`.
pub fn tidy(text: &str) -> String {
    apply(text, &edits(text))
}

pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut edited = String::new();
    let mut done = 0;
    for edit in edits {
        edited.push_str(&text[done..edit.bytes.start]);
        edited.push_str(&edit.replacement);
        done = edit.bytes.end;
    }
    edited.push_str(&text[done..]);
    edited
}

/// The changes that `tidy` makes, in order and without overlap.
pub fn edits(text: &str) -> Vec<Edit> {
    let mut edits = argument_edits(text);
    let starts = text.match_indices("_Z").chain(text.match_indices("_R"));
    for (start, _) in starts.take(MOST_SYMBOLS) {
        edits.extend(symbol_edit(text, start));
    }
    without_overlap(edits)
}

/// Collapses the long template argument lists.
fn argument_edits(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for list in argument_lists(text) {
        if list.len() > SHORT_ARGUMENTS {
            edits.push(Edit::new(list, "<…>"));
        }
    }
    edits
}

/// Demangles the symbol at `start`, if one starts there.
fn symbol_edit(text: &str, start: usize) -> Option<Edit> {
    if text[..start].ends_with(|before: char| before.is_ascii_alphanumeric()) {
        return None;
    }
    let is_in_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
    let end = start + text[start..].bytes().take_while(is_in_symbol).count();
    let name = demangle(&text[start..end])?;
    let collapsed = apply(&name, &argument_edits(&name));
    Some(Edit::new(start..end, &collapsed))
}

/// `edits`, plus those that shorten the folders and the linker section which push a diagnostic's message to the right.
pub fn diagnostic_edits(text: &str) -> Vec<Edit> {
    let mut edits = edits(text);
    edits.extend(section_edit(text));
    edits.extend(folder_edits(text));
    without_overlap(edits)
}

/// Shortens the section in a linker's `a.o:(.text.name+0x1c):`.
fn section_edit(text: &str) -> Option<Edit> {
    let start = text.find(":(.")? + ":(".len();
    let length = text[start..].find("):")?;
    if length <= SHORT_ARGUMENTS {
        return None;
    }
    let section = &text[start..start + length];
    // MinGW puts a dollar sign before the symbol's name, where ELF has a dot.
    let kind = section.split(['.', '$', '+']).nth(1)?;
    Some(Edit::new(start..start + length, &format!(".{kind}…")))
}

/// Shortens the long folders in the first few words.
fn folder_edits(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut offset = 0;
    let mut words_seen = 0;
    for word in text.split(' ') {
        if let Some(folders) = long_folders(word) {
            let bytes = offset + folders.start..offset + folders.end;
            edits.push(Edit::new(bytes, "…"));
        }
        offset += word.len() + 1;
        if !word.is_empty() {
            words_seen += 1;
        }
        if words_seen == LEADING_WORDS {
            break;
        }
    }
    edits
}

/// Where a path's folders are in a word, if they are worth shortening.
fn long_folders(word: &str) -> Option<Range<usize>> {
    let unquoted = word.trim_start_matches(['[', '(', '"', '\'', '`']);
    let start = word.len() - unquoted.len();
    let path = word.split_once(":(").map_or(word, |(path, _)| path);
    let end = path.rfind(['/', '\\'])?;
    if end <= start + SHORT_ARGUMENTS || word.contains("://") {
        return None;
    }
    Some(start..end)
}

/// Sorts edits, and keeps the earlier of any two that overlap.
fn without_overlap(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| (edit.bytes.start, Reverse(edit.bytes.end)));
    edits.dedup_by(|later, earlier| later.bytes.start < earlier.bytes.end);
    edits
}

/// A writer that fails past a limit, since back-references let a short symbol expand without bound.
#[derive(Default)]
struct BoundedName {
    text: String,
}

impl Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        if self.text.len() > LONGEST_DEMANGLED {
            return Err(fmt::Error);
        }
        Ok(())
    }
}

fn demangle(symbol: &str) -> Option<String> {
    if !(SHORTEST_MANGLED..=LONGEST_MANGLED).contains(&symbol.len()) {
        return None;
    }
    let mut name = BoundedName::default();
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        write!(name, "{rust:#}").ok()?;
    } else {
        let cpp = cpp_demangle::Symbol::new(symbol).ok()?;
        cpp.structured_demangle(&mut name, &Default::default())
            .ok()?;
    }
    Some(crate::text::sanitized(&name.text).into_owned())
}

/// The outermost template argument lists of qualified names, with their brackets.
fn argument_lists(text: &str) -> Vec<Range<usize>> {
    if !text.contains("::") {
        return Vec::new();
    }
    let bytes = text.as_bytes();
    let mut lists: Vec<Range<usize>> = Vec::new();
    let mut open_brackets = Vec::new();
    // A page pasted through HTML has lost each `<name`, so a list is only known by its first comma.
    let mut first_comma = None;
    for offset in 1..bytes.len() {
        let previous = bytes[offset - 1];
        let follows_name = previous.is_ascii_alphanumeric() || previous == b'_';
        let is_outside = open_brackets.is_empty();
        match bytes[offset] {
            b'<' if follows_name && !text[..offset].ends_with("operator") => {
                open_brackets.push(offset);
            }
            b',' if is_outside
                && follows_name
                && first_comma.is_none()
                && ends_with_qualified_name(&text[..offset]) =>
            {
                first_comma = Some(offset);
            }
            b'(' if is_outside => first_comma = None,
            b'>' if !matches!(previous, b'-' | b'=') => {
                let Some(start) = open_brackets.pop().or(first_comma) else {
                    continue;
                };
                let before_this = lists.partition_point(|list| list.start < start);
                lists.truncate(before_this);
                lists.push(start..offset + 1);
            }
            _ => {}
        }
    }
    lists
}

fn ends_with_qualified_name(text: &str) -> bool {
    let last_word = text.rsplit([' ', '`', '\'']).next().unwrap_or_default();
    last_word.contains("::")
}

/// A symbol's qualified name alone, such as `pool::Ring::push`, which every linker writes in the same way.
pub fn bare_name(symbol: &str) -> String {
    let demangled = demangle(symbol).unwrap_or_else(|| symbol.to_owned());
    let symbol = demangled.replace("(anonymous namespace)", "");
    let mut removals = Vec::new();
    for list in argument_lists(&symbol) {
        removals.push(Edit::new(list, ""));
    }
    let without_lists = apply(&symbol, &removals);
    let declaration = without_lists
        .split(['(', '<', '['])
        .next()
        .unwrap_or_default();
    // Return types and calling conventions come first; Mach-O adds an underscore.
    let name = declaration.trim().rsplit(' ').next().unwrap_or_default();
    name.trim_start_matches(['_', '*', '&']).to_owned()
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
    fn a_long_section_keeps_its_kind() {
        let cases = [
            (".text._ZN4pool4RingIiE4push_backEi+0x10", ".text…"),
            (".text$_ZN4pool4RingIiE4push_backEi+0x10", ".text…"),
            (".data.rel.ro._ZTVN4pool4RingIiEE+0x10", ".data…"),
        ];
        for (section, wanted) in cases {
            let text = format!("a.o:({section}): no symbol");
            let shortened = apply(&text, &diagnostic_edits(&text));
            assert_eq!(shortened, format!("a.o:({wanted}): no symbol"));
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
