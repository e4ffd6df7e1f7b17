//! Measures, clips and wraps text in terminal columns.

use std::collections::{HashMap, HashSet};

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::printable::sanitized;

const TAB_STOP: usize = 8;
/// Below this width, `clip_middle` keeps only the start, since two ends would be too short to read.
const NARROWEST_WITH_TWO_ENDS: usize = 8;
/// The indentation of each wrapped row after the first.
pub const CONTINUATION: &str = "  ";
/// Separates several lines of text that are held in one log line. Wrapping starts a new row after it.
pub const PART_BREAK: &str = "⏎";

/// A character with its combining marks, or a tab.
#[derive(Clone, Copy)]
pub struct Glyph<'a> {
    /// The byte offset in the text.
    pub at: usize,
    pub text: &'a str,
    pub width: usize,
}

pub fn glyphs(text: &str) -> impl Iterator<Item = Glyph<'_>> {
    let mut column = 0;
    text.grapheme_indices(true).map(move |(at, text)| {
        let width = if text == "\t" {
            TAB_STOP - column % TAB_STOP
        } else {
            text.width()
        };
        column += width;
        Glyph { at, text, width }
    })
}

pub fn width(text: &str) -> usize {
    glyphs(text).map(|glyph| glyph.width).sum()
}

/// Clips `text` to `columns`, with an ellipsis in place of its end.
pub fn clip(text: &str, columns: usize) -> String {
    // Only a tab is wider than its bytes.
    if text.len() <= columns && !text.contains('\t') {
        return text.to_owned();
    }
    let mut used = 0;
    let mut keep = 0;
    for glyph in glyphs(text) {
        if used < columns {
            keep = glyph.at;
        }
        used += glyph.width;
        if used > columns {
            let ellipsis = if columns == 0 { "" } else { "…" };
            return format!("{}{ellipsis}", &text[..keep]);
        }
    }
    text.to_owned()
}

/// Makes untrusted text safe to print, and clips it to `columns`.
pub fn fit(text: &str, columns: usize) -> String {
    clip(&sanitized(text), columns)
}

/// Clips `text` to `columns`, with an ellipsis in place of its middle, since names often differ at either end.
pub fn clip_middle(text: &str, columns: usize) -> String {
    let total = width(text);
    if total <= columns || columns < NARROWEST_WITH_TWO_ENDS {
        return clip(text, columns);
    }
    let tail_columns = columns / 2;
    let mut tail = "";
    let mut remaining = total;
    for glyph in glyphs(text) {
        if remaining <= tail_columns {
            tail = &text[glyph.at..];
            break;
        }
        remaining -= glyph.width;
    }
    clip(text, columns - tail_columns) + tail
}

/// Clips a path or a test's id to `columns` by dropping whole parts from its start, since its end says the most.
pub fn end_within(name: &str, columns: usize) -> String {
    if width(name) <= columns {
        return name.to_owned();
    }
    let separators = name.match_indices(['/', '\\', ':', '#', '›', '.', ' ']);
    let mut ends = separators.map(|(at, _)| &name[at..]);
    let last_part = name
        .rsplit(['/', '\\', ':', '#', '›'])
        .next()
        .unwrap_or(name);
    match ends.find(|end| width(end) < columns) {
        // A file's extension or a title's last word alone is no name.
        Some(end) if end.len() >= last_part.len().min(columns / 2) => {
            format!("…{}", end.trim_start_matches(": ").trim_start())
        }
        _ => clip_middle(last_part, columns),
    }
}

/// Where a wrapped row may end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Breaking {
    /// After a space, `(` or `::` if one is near the row's end, so that rows are full.
    NearEnd,
    /// After a space, unless one word is longer than a row.
    BetweenWords,
}

/// The start offsets of at most `most` wrapped rows.
pub fn breaks(text: &str, columns: usize, most: usize) -> Vec<usize> {
    breaks_by(Breaking::NearEnd, text, columns, most)
}

fn breaks_by(breaking: Breaking, text: &str, columns: usize, most: usize) -> Vec<usize> {
    let mut starts = vec![0];
    let mut used = 0;
    let mut break_point: Option<BreakPoint> = None;
    for glyph in glyphs(text.trim_end()) {
        let indent = if starts.len() == 1 {
            0
        } else {
            CONTINUATION.len()
        };
        let room = columns.saturating_sub(indent).max(2);
        let starts_part = text[..glyph.at].ends_with(PART_BREAK);
        if used > 0 && (starts_part || used + glyph.width > room) {
            if starts.len() == most {
                break;
            }
            let is_good = |point: &BreakPoint| {
                let next_word = text[point.at..].split(' ').next().unwrap_or_default();
                let keeps_word = || {
                    width(next_word) + CONTINUATION.len() <= columns
                        && !text[..point.at].trim().is_empty()
                };
                let is_near_end = point.used * 3 >= room * 2;
                !starts_part
                    && (is_near_end || (breaking == Breaking::BetweenWords && keeps_word()))
            };
            let here = BreakPoint { at: glyph.at, used };
            let end = break_point.take().filter(is_good).unwrap_or(here);
            starts.push(end.at);
            used -= end.used;
        }
        used += glyph.width;
        let after = glyph.at + glyph.text.len();
        let splits_name = glyph.text == "(" || text[..after].ends_with("::");
        if glyph.text == " " || (splits_name && breaking == Breaking::NearEnd) {
            break_point = Some(BreakPoint { at: after, used });
        }
    }
    starts
}

/// A place where a row may end.
struct BreakPoint {
    at: usize,
    /// The row's width up to this point.
    used: usize,
}

/// Wraps `text` into at most `most` rows, and clips the last if necessary.
pub fn wrap(text: &str, columns: usize, most: usize) -> Vec<String> {
    rows_from(&breaks(text, columns, most), text, columns)
}

/// Like `wrap`, but keeps each word whole that fits in a row.
pub fn wrap_words(text: &str, columns: usize, most: usize) -> Vec<String> {
    rows_from(
        &breaks_by(Breaking::BetweenWords, text, columns, most),
        text,
        columns,
    )
}

fn rows_from(starts: &[usize], text: &str, columns: usize) -> Vec<String> {
    let mut rows = Vec::with_capacity(starts.len());
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).copied().unwrap_or(text.len());
        let indent = if index == 0 { "" } else { CONTINUATION };
        let row = format!("{indent}{}", text[start..end].trim_end());
        rows.push(clip(&row, columns));
    }
    rows
}

/// `text` followed by enough spaces to fill `columns`.
pub fn pad(text: &str, columns: usize) -> String {
    let spaces = " ".repeat(columns.saturating_sub(width(text)));
    format!("{text}{spaces}")
}

/// Clips each name to `columns`. If several would become equal, the words that they share are dropped first.
pub fn clip_distinct(names: &[String], columns: usize) -> Vec<String> {
    let mut clipped: Vec<String> = names
        .iter()
        .map(|name| clip_middle(name, columns))
        .collect();
    let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, name) in clipped.iter().enumerate() {
        alike.entry(name.clone()).or_default().push(index);
    }
    for indexes in alike.into_values() {
        let group: Vec<&str> = indexes.iter().map(|&index| names[index].as_str()).collect();
        if group.iter().all(|name| *name == group[0]) {
            continue;
        }
        let shared = shared_words(&group);
        for index in indexes {
            clipped[index] = without_shared(&names[index], &shared, columns);
        }
    }
    clipped
}

/// Each word with the separator after it.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split_inclusive(|character: char| !character.is_alphanumeric())
}

fn shared_words<'a>(names: &[&'a str]) -> HashSet<&'a str> {
    let mut shared: HashSet<&str> = words(names[0]).collect();
    for name in names {
        let in_name: HashSet<&str> = words(name).collect();
        shared.retain(|word| in_name.contains(word));
    }
    shared
}

/// Drops shared words from the start of `name` until the rest fits.
fn without_shared(name: &str, shared: &HashSet<&str>, columns: usize) -> String {
    let mut kept = String::new();
    let mut rest = name;
    for word in words(name) {
        if width(&kept) + width(rest) <= columns {
            break;
        }
        rest = &rest[word.len()..];
        if !shared.contains(word) {
            kept += word;
        } else if !kept.ends_with('…') {
            kept.push('…');
        }
    }
    clip_middle(&(kept + rest), columns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tabs_wide_and_combining_characters_are_measured() {
        assert_eq!([width("a\tb"), width("漢字"), width("e\u{301}")], [9, 4, 1]);
        assert_eq!(
            [clip("漢字漢字", 6), clip("abc", 3), clip("abcd", 3)],
            ["漢字…", "abc", "ab…"]
        );
        assert_eq!(clip_middle("build-linux-x86-release", 12), "build…elease");
    }

    #[test]
    fn names_that_differ_only_in_the_middle_keep_it() {
        let names = [
            "tests (ubuntu, 3.11, slow suite)",
            "tests (ubuntu, 3.12, slow suite)",
            "lint",
        ];
        let clipped = super::clip_distinct(&names.map(String::from), 12);
        assert_eq!(clipped, ["…11,…suite)", "…12,…suite)", "lint"]);
    }
}
