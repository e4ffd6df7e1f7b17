//! What the clues say of one line: the commands that ran before it, and where.

use std::sync::Arc;

use super::folder::{Checkout, Folder};
use super::hints::{Clue, Words, commands_in};
use super::invocation::{Invocation, ScriptCall, is_bare};
use crate::line::{LinePart, Position, own_lines};
use crate::model::{LocalCommand, Occurrence, Reproduce, Span};
use crate::rules::recipes::{Program, Recipes};
use crate::rules::scan::JobText;
use crate::rules::{Rules, Scope};
use crate::text::path::resolved;
use crate::text::shell;

/// How many lines on each side of a headline a template looks at.
const REACH: u64 = 200;

pub struct Scene<'a> {
    pub checkout: Checkout<'a>,
    recipes: &'a Recipes,
    local: Option<&'a LocalCommand>,
    /// The innermost step around the finding, or else its whole log.
    step: Span,
    /// Those in the finding's stream, in order.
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
    pub fn of(text: JobText<'a>, rules: &'a Rules, clues: &'a [Clue], at: Position) -> Self {
        let wording = rules.wording();
        let headline = LinePart::start_of(at.line);
        let mut lines = text.lines();
        let stream = lines.stream(at.log, headline, &wording.prefixes);
        let name = lines.stream_name(at.log, headline, &wording.prefixes);
        let is_of_other_stream = |clue: &Clue| match (&name, clue.group("stream")) {
            (Some(own), Some(named)) => **own != *named,
            _ => clue.stream.is_apart_from(stream),
        };
        let audible = clues.iter().filter(|clue| !is_of_other_stream(clue));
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
            recipes: rules.recipes(),
            local,
            step: step.unwrap_or(Span::all_of(at.log)),
            above,
            below,
        }
    }

    /// A group of the nearest clue that has it.
    pub fn clue(&self, name: &str) -> Option<Arc<str>> {
        self.clue_with(name)?.group(name)
    }

    /// The tool in whose own environment the command ran, such as tox.
    pub fn environment_tool(&self) -> Option<&str> {
        Some(&self.clue_with("environment")?.rule.tool)
    }

    /// A clue holds for its own command, unless its scope is the job.
    fn clue_with(&self, name: &str) -> Option<&'a Clue<'a>> {
        let upwards = self.above.iter().rev().copied();
        let opening = upwards
            .clone()
            .take_while(|clue| self.is_of_same_command(clue))
            .filter(|clue| !clue.rule.summary);
        let lasting = upwards.filter(|clue| clue.rule.scope == Scope::Job);
        let mut best_first = self.closing().chain(opening).chain(lasting);
        best_first.find(|clue| clue.group(name).is_some())
    }

    /// The clues below that sum up the command's output, the nearest first.
    fn closing(&self) -> impl Iterator<Item = &'a Clue<'a>> {
        let downwards = self.below.iter().copied();
        let of_command = downwards.take_while(|clue| self.is_of_same_command(clue));
        of_command.filter(|clue| clue.rule.summary)
    }

    fn is_of_same_command(&self, clue: &Clue) -> bool {
        clue.at.is_in(self.step) && !clue.starts_command
    }

    /// Where the tool is said to work, from the root or as an absolute path.
    pub fn tool_folder(&self) -> Option<String> {
        let mut told = self.clue("tool_folder").or_else(|| self.clue("directory"));
        told = told.or_else(|| self.script_folder().map(Arc::from));
        let folder = resolved(self.entered_folder().path(), &told.unwrap_or_default());
        (!folder.is_empty()).then_some(folder)
    }

    /// The instructions that the log itself gives for reproducing its failure.
    pub fn instructions(&self) -> Option<Arc<str>> {
        let mut nearest_first = self.below.iter().chain(self.above.iter().rev());
        nearest_first.find_map(|clue| clue.group("instructions"))
    }

    /// The step's own script, or else the command that was echoed last.
    pub fn script(&self) -> Option<Reproduce> {
        if let Some(command) = self.step_script() {
            return Some(Folder::Root.with_command(&command));
        }
        if self.clue("unfinished").is_some() {
            return None;
        }
        // pnpm and Yarn echo a script as a shell does a command, but it needs their `PATH`.
        let is_in_script = self.clue("in_script").is_some();
        let is_the_build_s = |clue: &&Clue| {
            let can_be_typed = !is_in_script || self.calls_script(clue);
            clue.starts_command && clue.at.is_in(self.step) && can_be_typed
        };
        let last = self.above.iter().rposition(is_the_build_s)?;
        let command = self.above[last].group("command")?;
        let before = self.echoed(&self.above[..last]);
        Some(folder_after(&before).with_command(&command))
    }

    /// Whether an echo starts a package's script, by a program that is on any `PATH` or has its launcher.
    fn calls_script(&self, clue: &Clue) -> bool {
        clue.commands.iter().any(|words| {
            ScriptCall::read(words, self.recipes).is_some_and(|call| {
                call.program.launcher.is_none() || !is_bare(words, call.program)
            })
        })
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
        self.latest_first().into_iter().find_map(|ran| {
            let mut invocation = Invocation::read(&ran.words, program, self.recipes)?;
            invocation.folder = Some(ran.folder);
            Some(invocation)
        })
    }

    /// The step's commands that run a package's scripts, the innermost first.
    pub fn script_calls(&self) -> impl Iterator<Item = ScriptCall<'a>> {
        let commands = self.latest_first().into_iter();
        commands.filter_map(|ran| ScriptCall::read(&ran.words, self.recipes))
    }

    /// The folder that the innermost of those commands is given, as by `npm --prefix`.
    pub fn script_folder(&self) -> Option<String> {
        self.script_calls().next()?.folder
    }

    /// The simple commands of each echo above, in order. The scripts that run before the one asked for are left out.
    pub fn echoed_scripts(&self) -> Vec<&'a [Words]> {
        let mut scripts = Vec::new();
        let mut is_in_hook = false;
        for clue in &self.above {
            if !clue.commands.is_empty() && !is_in_hook {
                scripts.push(&clue.commands[..]);
            }
            is_in_hook = clue.group("hook").is_some();
        }
        scripts
    }

    /// The step's commands. An echo comes before the script's own text, since it has the variables' values.
    fn latest_first(&self) -> Vec<Ran> {
        // ninja echoes a command that writes to the terminal only once it has failed.
        let closing = self.closing().find(|clue| !clue.commands.is_empty());
        let clues = Vec::from_iter(self.above.iter().copied().chain(closing));
        let mut all = self.scripted();
        all.append(&mut self.echoed(&clues));
        all.retain(|ran| ran.is_in_step);
        all.reverse();
        all
    }

    /// Where the `cd` commands before the finding lead.
    pub fn entered_folder(&self) -> Folder {
        let echoed = self.echoed(&self.above);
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

    /// The commands in the text of the step's script.
    fn scripted(&self) -> Vec<Ran> {
        let mut all = Vec::new();
        if let Some(script) = self.step_script() {
            self.append_commands(&mut all, &commands_in(&script), true);
        }
        all
    }

    /// The commands echoed in the step, and those echoed by a shell that lasts for the whole job.
    fn echoed(&self, clues: &[&Clue]) -> Vec<Ran> {
        let mut all = Vec::new();
        for clue in clues {
            let is_in_step = clue.at.is_in(self.step);
            if is_in_step || clue.rule.scope == Scope::Job {
                self.append_commands(&mut all, &clue.commands, is_in_step);
            }
        }
        all
    }

    /// Appends `commands`, following each `cd`. A `cd` is listed with the folder that it leads to.
    fn append_commands(&self, all: &mut Vec<Ran>, commands: &[Words], is_in_step: bool) {
        for words in commands {
            let folder = self.folder_of(words, all);
            all.push(Ran {
                words: words.clone(),
                folder,
                is_in_step,
            });
        }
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

/// The lines of a report, without their prefixes.
pub fn lines_of(text: JobText, rules: &Rules, report: Occurrence) -> Vec<String> {
    let near = report.extent.within_reach(report.line, REACH);
    let prefixes = &rules.wording().prefixes;
    let log = text.logs.scanned(near.log).text;
    let mut contents = Vec::new();
    for own_line in own_lines(log, prefixes, near, report.line) {
        contents.push(prefixes.content(&own_line.text).to_owned());
    }
    contents
}

fn folder_after(all: &[Ran]) -> Folder {
    all.last().map_or(Folder::Root, |last| last.folder.clone())
}

/// A CI enters the checkout right after making it.
fn is_clone_into(words: &[String], path: &str) -> bool {
    words.iter().any(|word| word == "clone") && words.last().is_some_and(|last| last == path)
}
