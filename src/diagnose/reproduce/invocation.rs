//! Which program a command starts, and what is worth keeping of it.

use super::arguments::{
    is_assignment, is_repeatable_assignment, is_unexpanded, kept_options, value_of,
    without_selection,
};
use super::folder::Folder;
use crate::rules::has_match;
use crate::rules::recipes::{Program, Recipes, Scripts};
use crate::text::path::{file_name, is_absolute};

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

    /// Whether a word that matters has a value that only the build knew.
    pub fn needs_variables(&self) -> bool {
        let mut kept = self.program.iter().chain(&self.options);
        kept.any(|word| is_unexpanded(word))
    }

    /// Whether its launcher goes to the folder in which the program works.
    pub fn enters_folder(&self, recipes: &Recipes) -> bool {
        let line = self.program.join(" ");
        let mut launchers = recipes.launchers.iter();
        launchers.any(|launcher| has_match(&launcher.enters, &line))
    }
}

/// A command such as `npm test`.
pub struct ScriptCall<'a> {
    pub program: &'a Program,
    pub scripts: &'a Scripts,
    /// How many of its words come before the script's arguments, and before their separator.
    pub length: usize,
    /// Those of them that are worth keeping.
    pub options: Vec<String>,
    /// Where it is told to run the script.
    pub folder: Option<String>,
}

impl<'a> ScriptCall<'a> {
    /// `pnpm turbo test` also reads as pnpm's script `turbo`, so the longest reading wins, and of those the first.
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
        |word: &&String| is_assignment(word) || PASSERS.contains(&word.as_str());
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

/// Each space in it is the end of a word.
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
