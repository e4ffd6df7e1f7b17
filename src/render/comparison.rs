//! The two sides of a failed assertion, or any two lines, lined up, with the words that differ.

use std::ops::Range;

use regex_lite::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::model::Values;
use crate::text::{pattern, sanitized};

/// How many equal lines are kept on each side of one that differs.
const CONTEXT: usize = 1;
/// Lines with more words are compared only by their common start and end, since a diff takes quadratic time.
const MOST_WORDS: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Expected,
    Actual,
    Both,
    /// Stands for equal lines that are left out.
    Gap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComparedLine {
    pub side: Side,
    /// Already sanitized.
    pub text: String,
    /// The bytes that the other side lacks, in order.
    pub differences: Vec<Range<usize>>,
    /// How many leading bytes are the same as on the other side.
    pub common_start: usize,
}

impl ComparedLine {
    fn plain(side: Side, text: &str) -> Self {
        Self {
            side,
            text: text.to_owned(),
            differences: Vec::new(),
            common_start: 0,
        }
    }
}

/// Each expected line that differs comes directly above the actual one that took its place.
pub fn compare(values: &Values) -> Vec<ComparedLine> {
    let expected = shown_lines(&values.expected);
    let actual = shown_lines(&values.actual);
    let mut compared = Vec::new();
    if let ([expected], [actual]) = (&expected[..], &actual[..]) {
        if values.is_pattern
            && let Some(pair) = first_mismatch(expected, actual)
        {
            return pair.into();
        }
        return compare_lines(expected, actual).into();
    }
    let changes = capture_diff_slices(Algorithm::Myers, &expected, &actual);
    for change in &changes {
        let old = &expected[change.old_range()];
        let new = &actual[change.new_range()];
        if change.tag() == DiffTag::Equal {
            push_equal(old, &mut compared);
            continue;
        }
        for index in 0..old.len().max(new.len()) {
            match (old.get(index), new.get(index)) {
                (Some(old), Some(new)) => compared.extend(compare_lines(old, new)),
                (Some(old), None) => compared.push(ComparedLine::plain(Side::Expected, old)),
                (None, Some(new)) => compared.push(ComparedLine::plain(Side::Actual, new)),
                (None, None) => {}
            }
        }
    }
    compared
}

fn shown_lines(value: &str) -> Vec<String> {
    let lines = value.split('\n');
    lines.map(|line| sanitized(line).into_owned()).collect()
}

fn push_equal(lines: &[String], compared: &mut Vec<ComparedLine>) {
    let above = if compared.is_empty() { 0 } else { CONTEXT };
    let left_out = above..lines.len().saturating_sub(CONTEXT);
    for (index, line) in lines.iter().enumerate() {
        if left_out.len() < 2 || !left_out.contains(&index) {
            compared.push(ComparedLine::plain(Side::Both, line));
        } else if index == left_out.start {
            let text = format!("{} equal lines", left_out.len());
            compared.push(ComparedLine::plain(Side::Gap, &text));
        }
    }
}

/// Both lines are already sanitized.
pub fn compare_lines(expected: &str, actual: &str) -> [ComparedLine; 2] {
    let old_words = words(expected);
    let new_words = words(actual);
    let mut old = ComparedLine::plain(Side::Expected, expected);
    let mut new = ComparedLine::plain(Side::Actual, actual);
    let pairs = old_words.iter().zip(&new_words);
    let same_at_start = pairs.take_while(|(old, new)| old == new).count();
    old.common_start = bytes_of(&old_words, 0..same_at_start).end;
    new.common_start = old.common_start;

    let old_rest = &old_words[same_at_start..];
    let new_rest = &new_words[same_at_start..];
    if old_rest.len() + new_rest.len() > MOST_WORDS {
        let pairs = old_rest.iter().rev().zip(new_rest.iter().rev());
        let same_at_end = pairs.take_while(|(old, new)| old == new).count();
        let old_end = old_words.len() - same_at_end;
        let new_end = new_words.len() - same_at_end;
        mark(&mut old, &old_words, same_at_start..old_end);
        mark(&mut new, &new_words, same_at_start..new_end);
    } else {
        for change in capture_diff_slices(Algorithm::Myers, &old_words, &new_words) {
            if change.tag() != DiffTag::Equal {
                mark(&mut old, &old_words, change.old_range());
                mark(&mut new, &new_words, change.new_range());
            }
        }
    }
    [old, new]
}

/// Marks where a FileCheck pattern and a line first differ. `None` if the pattern seems to match, or no part of it
/// does.
fn first_mismatch(expected: &str, actual: &str) -> Option<[ComparedLine; 2]> {
    let tokens = pattern!(r"\{\{.*?\}\}+|\[\[.*?\]\]+|\s+|\w+|.").find_iter(expected);
    let tokens: Vec<&str> = tokens
        .take(MOST_WORDS)
        .map(|token| token.as_str())
        .collect();
    let end_of_match = |count: usize| {
        let source: String = tokens[..count]
            .iter()
            .copied()
            .map(regex_of_token)
            .collect();
        Some(Regex::new(&source).ok()?.find(actual)?.end())
    };
    let counts = Vec::from_iter(1..=tokens.len());
    let matching = counts.partition_point(|&count| end_of_match(count).is_some());
    if matching == 0 || matching == tokens.len() {
        return None;
    }
    let old = marked_from(Side::Expected, expected, bytes_of(&tokens, 0..matching).end);
    let new = marked_from(Side::Actual, actual, end_of_match(matching)?);
    Some([old, new])
}

/// Translates `{{regex}}`, `[[NAME:regex]]`, `[[NAME]]` or plain text. Any blanks match any others.
fn regex_of_token(token: &str) -> String {
    if let Some(parts) = pattern!(r"^(?:\{\{|\[\[\$?\w+:)(.+)(?:\}\}|\]\])$").captures(token) {
        format!("(?:{})", &parts[1])
    } else if token.starts_with("[[") {
        r"[\w.$@%-]+".to_owned()
    } else if token.trim().is_empty() {
        r"\s+".to_owned()
    } else {
        regex_lite::escape(token)
    }
}

/// A line with the word at `start` marked, and any blanks before that word.
fn marked_from(side: Side, text: &str, start: usize) -> ComparedLine {
    let mut line = ComparedLine::plain(side, text);
    line.common_start = start;
    if let Some(word) = pattern!(r"^\s*(?:\{\{.*?\}\}|\w+|.)").find(&text[start..]) {
        line.differences.push(start..start + word.end());
    }
    line
}

fn mark(line: &mut ComparedLine, words: &[&str], differing: Range<usize>) {
    if !differing.is_empty() {
        line.differences.push(bytes_of(words, differing));
    }
}

fn bytes_of(words: &[&str], range: Range<usize>) -> Range<usize> {
    let length = |words: &[&str]| words.iter().map(|word| word.len()).sum();
    length(&words[..range.start])..length(&words[..range.end])
}

/// Splits text into runs of letters and digits, and single other characters.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let run = rest.find(|next: char| !next.is_alphanumeric());
        let length = run.unwrap_or(rest.len()).max(first.len_utf8());
        words.push(&rest[..length]);
        rest = &rest[length..];
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line with its side, and its differences in angle brackets.
    fn shown(expected: &str, actual: &str) -> Vec<String> {
        let values = Values {
            expected: expected.into(),
            actual: actual.into(),
            is_pattern: expected.contains("{{"),
        };
        let mut lines = Vec::new();
        for mut line in compare(&values) {
            for range in line.differences.iter().rev() {
                line.text.insert(range.end, '>');
                line.text.insert(range.start, '<');
            }
            lines.push(format!("{:?} {}", line.side, line.text));
        }
        lines
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        assert_eq!(
            shown("{'tea': 2, 'jam': 10}", "{'tea': 3, 'jam': 10, 'é': 1}"),
            [
                "Expected {'tea': <2>, 'jam': 10}",
                "Actual {'tea': <3>, 'jam': 10<, 'é': 1>}"
            ]
        );
    }

    #[test]
    fn a_pattern_is_marked_only_where_it_stops_matching() {
        assert_eq!(
            shown(
                "add  %{{[^ ]+}}, %[[SUM]], [[N:[0-9]+]], i32 0 )",
                "%4 = add %x.1, %3, 12, i32 0), !dbg"
            ),
            [
                "Expected add  %{{[^ ]+}}, %[[SUM]], [[N:[0-9]+]], i32 0< )>",
                "Actual %4 = add %x.1, %3, 12, i32 0<)>, !dbg"
            ]
        );
        assert_eq!(
            shown("total {{[0-9]+}} eur", "total none eur"),
            ["Expected total <{{[0-9]+}}> eur", "Actual total <none> eur"]
        );
    }

    #[test]
    fn equal_lines_far_from_a_difference_are_left_out() {
        assert_eq!(
            shown("a\nb\nc\nprice 1\nd", "a\nb\nc\nprice 2\nd\ne"),
            [
                "Gap 2 equal lines",
                "Both c",
                "Expected price <1>",
                "Actual price <2>",
                "Both d",
                "Actual e"
            ]
        );
    }
}
