//! Reads the names of jobs, steps and files: matrix axes, and series of reruns.

use std::sync::Arc;

use super::{azure, github, gitlab, jenkins};
use crate::model::Axis;
use crate::text::{is_word_in, pattern};

pub use super::github::is_placeholder_step;

/// A dot this early in a token makes it a version. In a date, dots only come in the time of day.
const SHORTEST_DATE: usize = 8;

/// A number after one of these words is a shard or a version, not a run's number.
const AXIS_WORDS: &str = "job shard part partition chunk split slice group batch worker agent node \
    py python pypy gcc clang llvm jdk java ruby php go net cuda ubuntu debian fedora macos windows";

/// The axes in a job's name.
pub fn axes(name: &str) -> Arc<[Axis]> {
    if let Some(axes) = jenkins::branches::axes(name) {
        return axes.into();
    }
    let mut lists: Vec<&str> = github::workflow_parts(name)
        .filter_map(value_list)
        .collect();
    if lists.is_empty() {
        lists.extend(value_list(name));
    }
    let mut axes = Vec::new();
    for list in lists {
        for value in list.split(", ") {
            axes.push(Axis {
                name: None,
                value: value.to_owned(),
            });
        }
    }
    axes.into()
}

fn value_list(name: &str) -> Option<&str> {
    gitlab::matrix_values(name).or_else(|| github::matrix_values(name))
}

/// Whether a job that has this step ran to its end.
pub fn is_last_step(name: &str) -> bool {
    name == github::LAST_STEP || name == azure::LAST_STEP
}

/// The numbers that order `names`, if the names differ only by one whole number or one date. Reruns are often
/// saved under such names, as `try1.log` and `try2.log`.
pub fn series(names: &[&str]) -> Option<Vec<Vec<u64>>> {
    let (first, others) = names.split_first()?;
    let first = SplitName::new(first);
    let mut all_tokens = vec![first.tokens.clone()];
    for name in others {
        let split = SplitName::new(name);
        if split.between != first.between {
            return None;
        }
        all_tokens.push(split.tokens);
    }

    let mut differing = Vec::new();
    for (index, token) in first.tokens.iter().enumerate() {
        if all_tokens.iter().any(|tokens| tokens[index] != *token) {
            differing.push(index);
        }
    }
    let [index] = differing[..] else { return None };
    let is_one_of_all = first.between[index + 1].trim_matches(['-', '_', ' ']) == "of";
    let is_of_axis =
        first.tokens[index].len() < SHORTEST_DATE && ends_with_axis(first.between[index]);
    if is_one_of_all || is_of_axis {
        return None;
    }
    all_tokens
        .iter()
        .map(|tokens| numbers(tokens[index]))
        .collect()
}

fn ends_with_axis(text: &str) -> bool {
    let mut words = text.rsplit(|character: char| !character.is_alphabetic());
    let last = words.find(|word| !word.is_empty()).unwrap_or_default();
    is_word_in(AXIS_WORDS, last)
}

/// A name split at its dates, numbers and versions.
struct SplitName<'a> {
    tokens: Vec<&'a str>,
    /// The text before, between and after the tokens: always one more than there are tokens.
    between: Vec<&'a str>,
}

impl<'a> SplitName<'a> {
    fn new(name: &'a str) -> Self {
        let token =
            pattern!(r"\d{4}-?\d\d-?\d\d(?:[T_ -]\d\d[:.-]?\d\d(?:[:.-]?\d\d)?)?\b|\d+(?:\.\d+)*");
        let mut tokens = Vec::new();
        let mut between = Vec::new();
        let mut end = 0;
        for token_match in token.find_iter(name) {
            between.push(&name[end..token_match.start()]);
            tokens.push(token_match.as_str());
            end = token_match.end();
        }
        between.push(&name[end..]);
        Self { tokens, between }
    }
}

/// The numbers in a whole number or a date. A version has none.
fn numbers(token: &str) -> Option<Vec<u64>> {
    if token.find('.').is_some_and(|dot| dot < SHORTEST_DATE) {
        return None;
    }
    let parts = token.split(|character: char| !character.is_ascii_digit());
    parts.map(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_read_from_each_ci_s_names() {
        let read = |name| {
            let axes = axes(name);
            let each = axes
                .iter()
                .map(|axis| format!("{}={}", axis.name.as_deref().unwrap_or(""), axis.value));
            each.collect::<Vec<_>>().join(" ")
        };
        assert_eq!(read("test (linux, 3.11)"), "=linux =3.11");
        assert_eq!(read("build (linux) / lint (fast)"), "=linux =fast");
        assert_eq!(read("test: [linux, 1.80]"), "=linux =1.80");
        assert_eq!(read("Matrix - OS = 'linux', JDK = '21'"), "OS=linux JDK=21");
        assert_eq!(read("jdk=21,os=linux"), "jdk=21 os=linux");
        assert_eq!(read("lint"), "");
    }

    #[test]
    fn a_series_differs_by_a_whole_number_or_a_date() {
        assert_eq!(
            series(&["try10.log", "try2.log"]),
            Some(vec![vec![10], vec![2]])
        );
        assert_eq!(
            series(&["py3.9-2026-01-31.log", "py3.9-2026-02-01.log"]),
            Some(vec![vec![2026, 1, 31], vec![2026, 2, 1]])
        );
        assert_eq!(series(&["py3.9.log", "py3.10.log"]), None);
        assert_eq!(series(&["test-shard-1.log", "test-shard-2.log"]), None);
        assert_eq!(series(&["e_1_of_2.log", "e_2_of_2.log"]), None);
        assert_eq!(series(&["gcc12.log", "gcc13.log"]), None);
        assert_eq!(series(&["linux1.log", "mac2.log"]), None);
        assert_eq!(series(&["a1-1.log", "a2-2.log"]), None);
    }
}
