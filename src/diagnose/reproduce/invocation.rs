//! Parses a command line: which program it starts, which arguments select tests, and which are worth keeping.

use std::iter::Peekable;
use std::slice::Iter;

use super::folder::Folder;
use crate::rules::recipes::{Program, Recipes, Scripts};
use crate::rules::{Pattern, has_match};
use crate::text::path::{file_name, is_absolute};
use crate::text::secrets::mask;

/// Commands that run the rest of their line unchanged.
const WRAPPER_COMMANDS: [&str; 5] = ["env", "exec", "nice", "sudo", "time"];

/// The parts of a command that are worth repeating.
#[derive(Default)]
pub struct Invocation {
    /// Environment assignments, such as `TZ=UTC`.
    pub assignments: Vec<String>,
    /// The program with its launcher, such as `uv run pytest`.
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

    /// `None` if the words start another program.
    pub fn read(words: &[String], program: &Program, recipes: &Recipes) -> Option<Self> {
        let start = start_of_program(words);
        let end = end_of_program(words, program, recipes)?;
        let mut invocation = Self {
            assignments: words[..start].to_vec(),
            program: words[start..end].to_vec(),
            options: kept_options(&without_selection(&words[end..], program), program),
            folder: None,
        };
        invocation
            .assignments
            .retain(|word| is_repeatable_assignment(word));
        if is_absolute(&invocation.program[0]) {
            invocation.program[0] = program_name(&words[start]).to_owned();
        }
        Some(invocation)
    }

    /// Whether a kept word has an unexpanded variable, whose value only the build knew.
    pub fn needs_variables(&self) -> bool {
        let mut kept = self.program.iter().chain(&self.options);
        kept.any(|word| is_unexpanded(word))
    }

    /// Whether the launcher itself changes to the program's folder.
    pub fn enters_folder(&self, recipes: &Recipes) -> bool {
        let line = self.program.join(" ");
        let mut launchers = recipes.launchers.iter();
        launchers.any(|launcher| has_match(&launcher.enters, &line))
    }
}

/// A command that runs a package script, such as `npm test`.
pub struct ScriptCall<'a> {
    pub program: &'a Program,
    pub scripts: &'a Scripts,
    /// The number of words before the script's arguments and their separator.
    pub length: usize,
    /// The options among those words that are worth keeping.
    pub options: Vec<String>,
    /// The folder that the command is told to run the script in.
    pub folder: Option<String>,
}

impl<'a> ScriptCall<'a> {
    /// `pnpm turbo test` also parses as pnpm's script `turbo`, so the longest parse wins, and among equals the first.
    pub fn read(words: &[String], recipes: &'a Recipes) -> Option<Self> {
        let calls = recipes.programs.iter().filter_map(|program| {
            let scripts = program.scripts.as_ref()?;
            let length = end_of_program(words, program, recipes)?;
            let folder = scripts
                .folder
                .as_ref()
                .and_then(|option| value_of(option, &words[..length]));
            Some(Self {
                folder: folder.map(str::to_owned),
                program,
                scripts,
                length,
                options: kept_options(&words[..length], program),
            })
        });
        calls.rev().max_by_key(|call| call.length)
    }
}

/// Whether a command starts with the program's own name, to be looked for on the `PATH`.
pub fn is_bare(words: &[String], program: &Program) -> bool {
    program.pattern.position(&words.join(" ")) == Some(0)
}

pub fn start_of_program(words: &[String]) -> usize {
    let is_before_program =
        |word: &&String| is_assignment(word) || WRAPPER_COMMANDS.contains(&word.as_str());
    words.iter().take_while(is_before_program).count()
}

/// How many of a command's words come before the arguments of `program`, if that is what it starts.
pub fn end_of_program(words: &[String], program: &Program, recipes: &Recipes) -> Option<usize> {
    let start = start_of_program(words);
    let (first, rest) = words[start..].split_first()?;
    let mut spellings = vec![program_name(first)];
    if !is_absolute(first) && first != program_name(first) {
        spellings.push(first);
    }
    let mut lines = spellings.into_iter().map(|first| one_line(first, rest));
    let first_words = lines.find_map(|line| recipes.first_words(program, &line))?;
    Some((start + first_words.split(' ').count()).min(words.len()))
}

/// Joins words with spaces. Spaces inside a word become `_`, so that the words can be counted again.
fn one_line(first: &str, rest: &[String]) -> String {
    let mut line = first.replace(' ', "_");
    for word in rest {
        line.push(' ');
        line.push_str(&word.replace(' ', "_"));
    }
    line
}

fn program_name(path: &str) -> &str {
    file_name(path).trim_end_matches(".exe")
}

/// A program's arguments, without those that select tests.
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
    let takes_value = option != "--" && may_take_value(option, &program.switches);
    let values = std::iter::from_fn(|| words.next_if(|next| takes_value && !next.starts_with('-')));
    values.take(most).cloned().collect()
}

/// Whether the word after `option` may be its value. `switches` matches the options known to take none.
///
/// An unknown option is assumed to take one. If that is wrong, a test's name or path stays, and only more tests run.
pub fn may_take_value(option: &str, switches: &Option<Pattern>) -> bool {
    option.starts_with('-') && !option.contains('=') && !has_match(switches, option)
}

fn kept_options(arguments: &[String], program: &Program) -> Vec<String> {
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
fn value_of<'a>(option: &str, words: &'a [String]) -> Option<&'a str> {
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

/// Secrets are left out of commands: whoever runs one has their own.
fn is_secret(assignment: &str) -> bool {
    assignment.ends_with("***") || mask(assignment) != assignment
}
