//! What is worth keeping of a command that started a program.

use super::folder::{Folder, is_absolute};
use crate::diagnose::extract::file_name;
use crate::diagnose::rules::recipes::Program;
use crate::text::secrets::mask;

/// They run the rest of their command as it is.
const PASSERS: [&str; 5] = ["env", "exec", "nice", "sudo", "time"];

#[derive(Default)]
pub struct Invocation {
    /// Such as `TZ=UTC`.
    pub assignments: Vec<String>,
    /// With its launcher, such as `uv run pytest`.
    pub program: Vec<String>,
    pub options: Vec<String>,
    /// `None` if the log does not show the command.
    pub folder: Option<Folder>,
}

impl Invocation {
    pub fn by_default(program: &Program) -> Option<Self> {
        let words = program.default.as_ref()?.split(' ');
        Some(Self {
            program: words.map(str::to_owned).collect(),
            ..Self::default()
        })
    }

    /// `None` if the words start another program, or if one that matters needs the build's own variables.
    pub fn read(words: &[String], program: &Program) -> Option<Self> {
        let start = start_of_program(words);
        let end = end_of_program(words, program)?;
        let mut invocation = Self {
            assignments: words[..start].to_vec(),
            program: words[start..end].to_vec(),
            options: kept_options(&words[end..], program),
            folder: None,
        };
        invocation
            .assignments
            .retain(|word| is_repeatable_assignment(word));
        if is_absolute(&invocation.program[0]) {
            invocation.program[0] = program_name(&words[start]).to_owned();
        }
        let mut kept = invocation.program.iter().chain(&invocation.options);
        if kept.any(|word| is_unexpanded(word)) {
            return None;
        }
        Some(invocation)
    }
}

fn start_of_program(words: &[String]) -> usize {
    let is_before_program =
        |word: &&String| is_assignment(word) || PASSERS.contains(&word.as_str());
    words.iter().take_while(is_before_program).count()
}

/// How many of a command's words come before the arguments of `program`, if that is what it starts.
pub fn end_of_program(words: &[String], program: &Program) -> Option<usize> {
    let start = start_of_program(words);
    let (first, rest) = words[start..].split_first()?;
    let mut spellings = vec![program_name(first)];
    if !is_absolute(first) {
        spellings.push(first);
    }
    let count = spellings
        .into_iter()
        .find_map(|first| words_of_program(first, rest, program))?;
    Some((start + count).min(words.len()))
}

/// How many words of a command the program's pattern takes, if it matches.
fn words_of_program(first: &str, rest: &[String], program: &Program) -> Option<usize> {
    let mut line = first.to_owned();
    for word in rest {
        // Then each space in the line is the end of a word.
        line.push(' ');
        line.push_str(&word.replace(' ', "_"));
    }
    let groups = program.pattern.anchored.groups(&line)?;
    Some(groups.get("words")?.split(' ').count())
}

fn kept_options(arguments: &[String], program: &Program) -> Vec<String> {
    let is_option = |name: &str| program.options.iter().any(|option| option == name);
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let is_option_with_value = word
            .split_once('=')
            .is_some_and(|(name, _)| is_option(name));
        let is_variable = program.variables && is_repeatable_assignment(word);
        if is_option(word) {
            kept.push(word.clone());
            kept.extend(words.next().cloned());
        } else if is_option_with_value || is_variable || is_flag(word, program) {
            kept.push(word.clone());
        }
    }
    kept
}

fn is_flag(word: &str, program: &Program) -> bool {
    let stands_for_word = |flag: &String| match flag.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == flag,
    };
    program.flags.iter().any(stands_for_word)
}

fn program_name(path: &str) -> &str {
    file_name(path).trim_end_matches(".exe")
}

fn is_assignment(word: &str) -> bool {
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
    word.split_once('=')
        .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(is_in_name))
}

fn is_repeatable_assignment(word: &str) -> bool {
    is_assignment(word) && !is_unexpanded(word) && !is_secret(word)
}

fn is_unexpanded(word: &str) -> bool {
    word.contains(['$', '`'])
}

/// Whoever runs the command has their own.
fn is_secret(assignment: &str) -> bool {
    assignment.ends_with("***") || mask(assignment) != assignment
}
