//! What the clues say of one finding: the commands that ran before it, and where.

use std::sync::Arc;

use super::clues::{Clue, Clues, Words, commands_in};
use super::folder::{Checkout, Folder};
use super::invocation::Invocation;
use crate::diagnose::lines::{LinePart, Position};
use crate::diagnose::rules::recipes::Program;
use crate::diagnose::rules::{Rules, Scope};
use crate::diagnose::scan::JobText;
use crate::model::{Finding, LocalCommand, Reproduce, Span};
use crate::text::shell;

pub struct Scene<'a> {
    pub checkout: Checkout<'a>,
    local: Option<&'a LocalCommand>,
    /// The innermost step around the finding, or else its whole log.
    step: Span,
    /// Those in the finding's voice, in order.
    above: Vec<&'a Clue<'a>>,
    below: Vec<&'a Clue<'a>>,
}

/// A simple command, and where it ran.
struct Ran {
    words: Words,
    folder: Folder,
    is_in_step: bool,
}

impl<'a> Scene<'a> {
    pub fn of(text: JobText<'a>, rules: &'a Rules, clues: &'a Clues, finding: &Finding) -> Self {
        let at = Position::of_headline(finding);
        let wording = rules.wording();
        let headline = LinePart::start_of(at.line);
        let voice = text.lines().voice(at.log, headline, &wording.prefixes);
        let audible = clues
            .all
            .iter()
            .filter(|clue| !clue.voice.is_apart_from(voice));
        let (above, below): (Vec<&Clue>, Vec<&Clue>) = audible.partition(|clue| clue.at <= at);

        let local = text.job.local.as_deref();
        let root = match local {
            Some(local) => Some(local.directory.as_str().into()),
            None => above.iter().find_map(|clue| clue.group("root")),
        };
        let innermost = text.job.steps_at(at.log, at.line).pop();
        let step = innermost.and_then(|step| step.span);
        Self {
            checkout: Checkout { root, wording },
            local,
            step: step.unwrap_or(Span::all_of(at.log)),
            above,
            below,
        }
    }

    /// A group of the nearest clue that has it. A clue holds for its own command, unless its scope is the job.
    pub fn clue(&self, name: &str) -> Option<Arc<str>> {
        let is_of_same_command = |clue: &&Clue| clue.at.is_in(self.step) && !clue.starts_command;
        let upwards = self.above.iter().rev().copied();
        let downwards = self.below.iter().copied();
        let closing = downwards
            .take_while(is_of_same_command)
            .filter(|clue| clue.rule.summary);
        let opening = upwards
            .clone()
            .take_while(is_of_same_command)
            .filter(|clue| !clue.rule.summary);
        let lasting = upwards.filter(|clue| clue.rule.scope == Scope::Job);
        let mut best_first = closing.chain(opening).chain(lasting);
        best_first.find_map(|clue| clue.group(name))
    }

    /// The instructions that the log itself gives for reproducing its failure.
    pub fn instructions(&self) -> Option<Arc<str>> {
        let mut nearest_first = self.below.iter().chain(self.above.iter().rev());
        nearest_first.find_map(|clue| clue.group("instructions"))
    }

    /// The step's own script, or else the command that was echoed last.
    pub fn script(&self) -> Option<Reproduce> {
        if let Some(command) = self.step_script() {
            return Some(Reproduce {
                command,
                directory: None,
            });
        }
        if self.clue("unfinished").is_some() {
            return None;
        }
        let last = self
            .above
            .iter()
            .rposition(|clue| clue.starts_command && clue.at.is_in(self.step))?;
        let command = self.above[last].group("command")?;
        let before = self.walk(echoes(&self.above[..last], self.step));
        Some(folder_after(&before).with_command(&command))
    }

    fn step_script(&self) -> Option<Arc<str>> {
        if let Some(local) = self.local {
            return Some(shell::command_line(&local.words).into());
        }
        let mut in_step = self
            .above
            .iter()
            .rev()
            .filter(|clue| clue.at.is_in(self.step));
        in_step.find_map(|clue| clue.group("script"))
    }

    /// How a program was last started in the step.
    pub fn invocation_of(&self, program: &Program) -> Option<Invocation> {
        let echoed = self.walk(echoes(&self.above, self.step));
        let scripted = self.scripted();
        let latest_first = echoed.iter().rev().chain(scripted.iter().rev());
        for ran in latest_first {
            if ran.is_in_step
                && let Some(mut invocation) = Invocation::read(&ran.words, program)
            {
                invocation.folder = Some(ran.folder.clone());
                return Some(invocation);
            }
        }
        None
    }

    /// Where the `cd` commands before the finding lead.
    pub fn entered_folder(&self) -> Folder {
        let echoed = self.walk(echoes(&self.above, self.step));
        let has_left_root = |ran: &Ran| ran.is_in_step && ran.folder != Folder::Root;
        if echoed.iter().any(has_left_root) {
            return folder_after(&echoed);
        }
        // Which of a script's commands failed is not known, so they must agree.
        let scripted = self.scripted();
        let mut folders = scripted.iter().map(|ran| &ran.folder);
        match folders.next() {
            Some(first) if folders.all(|other| other == first) => first.clone(),
            _ => folder_after(&echoed),
        }
    }

    fn scripted(&self) -> Vec<Ran> {
        let Some(script) = self.step_script() else {
            return Vec::new();
        };
        self.walk(vec![Echo {
            commands: &commands_in(&script),
            is_in_step: true,
        }])
    }

    /// Follows the `cd` commands, each of which is listed with the folder that it leads to.
    fn walk(&self, echoes: Vec<Echo>) -> Vec<Ran> {
        let mut all: Vec<Ran> = Vec::new();
        for echo in echoes {
            for words in echo.commands {
                let folder = self.folder_of(words, &all);
                all.push(Ran {
                    words: words.clone(),
                    folder,
                    is_in_step: echo.is_in_step,
                });
            }
        }
        all
    }

    /// The folder that the shell is in once it has run `words`, after the `earlier` commands.
    fn folder_of(&self, words: &[String], earlier: &[Ran]) -> Folder {
        let folder = folder_after(earlier);
        match words {
            [command, path] if command == "cd" || command == "pushd" => {
                let enters_checkout = earlier
                    .last()
                    .is_some_and(|last| is_clone_into(&last.words, path));
                if enters_checkout {
                    return folder;
                }
                self.checkout.enter(&folder, path)
            }
            [command, ..] if command == "popd" => Folder::Root,
            _ => folder,
        }
    }
}

/// A command as the log shows it.
struct Echo<'a> {
    commands: &'a [Words],
    is_in_step: bool,
}

/// Those of the step, and those of a shell that lasts for the whole job.
fn echoes<'a>(clues: &[&'a Clue], step: Span) -> Vec<Echo<'a>> {
    let mut echoes = Vec::new();
    for clue in clues {
        let is_in_step = clue.at.is_in(step);
        if is_in_step || clue.rule.scope == Scope::Job {
            echoes.push(Echo {
                commands: &clue.commands,
                is_in_step,
            });
        }
    }
    echoes
}

fn folder_after(all: &[Ran]) -> Folder {
    all.last().map_or(Folder::Root, |last| last.folder.clone())
}

/// A CI enters the checkout right after making it.
fn is_clone_into(words: &[String], path: &str) -> bool {
    words.iter().any(|word| word == "clone") && words.last().is_some_and(|last| last == path)
}
