//! Which of a program's arguments choose its tests, and which are worth keeping.

use std::iter::Peekable;
use std::slice::Iter;

use crate::rules::has_match;
use crate::rules::recipes::Program;
use crate::text::secrets::mask;

/// A program's arguments, but for those that choose its tests.
pub fn without_selection(arguments: &[String], program: &Program) -> Vec<String> {
    let is_selector = |name: &str| program.selectors.iter().any(|selector| selector == name);
    let mut kept = Vec::new();
    let mut words = arguments.iter().peekable();
    while let Some(word) = words.next() {
        if is_selector(word) {
            words.next();
        } else if !is_selector(option_name(word))
            && !program.selector_flags.contains(word)
            && !has_match(&program.labels, word)
        {
            kept.push(word.clone());
            kept.extend(take_values(&mut words, word, program));
        }
    }
    kept
}

fn take_values(
    words: &mut Peekable<Iter<String>>,
    option: &String,
    program: &Program,
) -> Vec<String> {
    let most = if program.lists.contains(option) {
        usize::MAX
    } else {
        1
    };
    let values = std::iter::from_fn(|| words.next_if(|next| may_be_value(next, option, program)));
    values.take(most).cloned().collect()
}

/// An unknown option is taken to have a value. If that is wrong, a label stays, and only more tests run.
fn may_be_value(word: &str, option: &str, program: &Program) -> bool {
    let may_take_value = option.starts_with('-') && !option.contains('=') && option != "--";
    may_take_value && !word.starts_with('-') && !has_match(&program.switches, option)
}

pub fn kept_options(arguments: &[String], program: &Program) -> Vec<String> {
    let is_option = |name: &str| program.options.iter().any(|option| option == name);
    let mut kept = Vec::new();
    let mut words = arguments.iter().peekable();
    while let Some(word) = words.next() {
        let is_variable = program.variables && is_repeatable_assignment(word);
        if has_match(&program.omits, option_name(word)) {
            take_values(&mut words, word, program);
        } else if is_option(word) {
            kept.push(word.clone());
            kept.extend(words.next().cloned());
            if program.lists.contains(word) {
                kept.extend(take_values(&mut words, word, program));
            }
        } else if is_option(option_name(word)) || is_variable || is_kept_flag(word, program) {
            kept.push(word.clone());
        }
    }
    kept
}

/// The value of an option, given after it or after its `=`.
pub fn value_of<'a>(option: &str, words: &'a [String]) -> Option<&'a str> {
    let position = words.iter().position(|word| option_name(word) == option)?;
    let attached = words[position].split_once('=').map(|(_, value)| value);
    attached.or(words.get(position + 1).map(String::as_str))
}

/// `--config` of `--config=ci`.
fn option_name(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

fn is_kept_flag(word: &str, program: &Program) -> bool {
    let stands_for_word = |flag: &String| match flag.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == flag,
    };
    program.flags.iter().any(stands_for_word) && !(word.starts_with('-') && is_secret(word))
}

pub fn is_assignment(word: &str) -> bool {
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
    word.split_once('=')
        .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(is_in_name))
}

pub fn is_repeatable_assignment(word: &str) -> bool {
    is_assignment(word) && !is_unexpanded(word) && !is_secret(word)
}

pub fn is_unexpanded(word: &str) -> bool {
    word.contains(['$', '`'])
}

/// Whoever runs the command has their own.
fn is_secret(assignment: &str) -> bool {
    assignment.ends_with("***") || mask(assignment) != assignment
}
