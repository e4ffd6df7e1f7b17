//! The command context of a line: the commands that ran before it, and the folders that they ran in.

use std::cell::OnceCell;
use std::sync::Arc;

use super::folder::{Folder, PathMapper};
use super::hints::{CommandHint, Words, commands_in};
use super::invocation::{Invocation, ScriptCall, is_bare};
use crate::line::{JobLines, LinePart, Position};
use crate::model::{LocalCommand, Occurrence, Reproduce, Span};
use crate::rules::recipes::{Program, Recipes};
use crate::rules::{JobText, Rules, Scope};
use crate::text::path::resolved;
use crate::text::shell;

/// A template sees at most this many lines on each side of a headline.
const REPORT_REACH: u64 = 200;

pub struct CommandContext<'a> {
    pub paths: PathMapper<'a>,
    recipes: &'a Recipes,
    local: Option<&'a LocalCommand>,
    /// The innermost step around the finding, or else its whole log.
    step: Span,
    /// The hints above the line, in order, without those of other streams. `below` has the rest.
    above: Vec<&'a CommandHint<'a>>,
    below: Vec<&'a CommandHint<'a>>,
    /// Worked out on first use. Each recipe that is tried asks for these.
    latest_first: OnceCell<Vec<ExecutedCommand>>,
    entered_folder: OnceCell<Folder>,
}

/// A simple command, and where it ran.
struct ExecutedCommand {
    words: Words,
    folder: Folder,
    is_in_step: bool,
}

impl<'a> CommandContext<'a> {
    pub fn new(
        text: JobText<'a>,
        rules: &'a Rules,
        hints: &'a [CommandHint],
        lines: &mut JobLines,
        at: Position,
    ) -> Self {
        let wording = rules.wording();
        let headline = LinePart::start_of(at.line);

        let stream = lines.stream_at(at);
        let name = lines.stream_name(at.log, headline);
        let is_of_other_stream = |hint: &CommandHint| match (&name, hint.group("stream")) {
            (Some(own), Some(named)) => **own != *named,
            _ => hint.stream.is_apart_from(stream),
        };
        let in_stream = hints.iter().filter(|hint| !is_of_other_stream(hint));
        let (above, below): (Vec<&CommandHint>, Vec<&CommandHint>) =
            in_stream.partition(|hint| hint.at <= at);

        let local = text.job.local.as_deref();
        let root = match local {
            Some(local) => Some(local.directory.as_str().into()),
            None => above.iter().find_map(|hint| hint.group("root")),
        };
        let innermost = text.job.steps_at(at.log, at.line).pop();
        let step = innermost.and_then(|step| step.span);
        Self {
            paths: PathMapper { root, wording },
            recipes: rules.recipes(),
            local,
            step: step.unwrap_or(Span::all_of(at.log)),
            above,
            below,
            latest_first: OnceCell::new(),
            entered_folder: OnceCell::new(),
        }
    }

    /// The group `name` of the nearest hint that has it.
    pub fn hint(&self, name: &str) -> Option<Arc<str>> {
        self.hint_with(name)?.group(name)
    }

    /// The tool that ran the command in an environment of its own, such as tox.
    pub fn environment_tool(&self) -> Option<&str> {
        Some(&self.hint_with("environment")?.rule.tool)
    }

    /// A hint applies only to its own command, unless its scope is the job.
    fn hint_with(&self, name: &str) -> Option<&'a CommandHint<'a>> {
        let upwards = self.above.iter().rev().copied();
        let of_command = upwards
            .clone()
            .take_while(|hint| self.is_of_same_command(hint))
            .filter(|hint| !hint.rule.summary);
        let of_job = upwards.filter(|hint| hint.rule.scope == Scope::Job);
        let mut best_first = self.summaries_below().chain(of_command).chain(of_job);
        best_first.find(|hint| hint.group(name).is_some())
    }

    /// The hints below the line that summarise its command's output, nearest first.
    fn summaries_below(&self) -> impl Iterator<Item = &'a CommandHint<'a>> {
        let downwards = self.below.iter().copied();
        let of_command = downwards.take_while(|hint| self.is_of_same_command(hint));
        of_command.filter(|hint| hint.rule.summary)
    }

    fn is_of_same_command(&self, hint: &CommandHint) -> bool {
        hint.at.is_in(self.step) && !hint.starts_command
    }

    /// The tool's working directory according to the log, relative to the root or absolute.
    pub fn tool_folder(&self) -> Option<String> {
        let mut stated = self.hint("tool_folder").or_else(|| self.hint("directory"));
        stated = stated.or_else(|| self.script_folder().map(Arc::from));
        let folder = resolved(self.entered_folder().path(), &stated.unwrap_or_default());
        (!folder.is_empty()).then_some(folder)
    }

    /// The instructions that the log itself gives for reproducing its failure.
    pub fn instructions(&self) -> Option<Arc<str>> {
        let mut nearest_first = self.below.iter().chain(self.above.iter().rev());
        nearest_first.find_map(|hint| hint.group("instructions"))
    }

    /// The step's own script, or else the command that was echoed last.
    pub fn script(&self) -> Option<Reproduce> {
        if let Some(command) = self.step_script() {
            return Some(Folder::Root.with_command(&command));
        }
        if self.hint("unfinished").is_some() {
            return None;
        }
        // pnpm and Yarn echo a script's command as a shell would, but that command works only with their `PATH`.
        let is_in_script = self.hint("in_script").is_some();
        let is_build_command = |hint: &&CommandHint| {
            let can_be_typed = !is_in_script || self.calls_script(hint);
            hint.starts_command && hint.at.is_in(self.step) && can_be_typed
        };
        let last = self.above.iter().rposition(is_build_command)?;
        let command = self.above[last].group("command")?;
        let before = self.echoed(&self.above[..last]);
        Some(folder_after(&before).with_command(&command))
    }

    /// Whether an echoed command runs a package script, and would work if typed in a plain shell.
    fn calls_script(&self, hint: &CommandHint) -> bool {
        hint.commands.iter().any(|words| {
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
            .filter(|hint| hint.at.is_in(self.step));
        in_step.find_map(|hint| hint.group("script"))
    }

    /// How a program was last started in the step.
    pub fn invocation_of(&self, program: &Program) -> Option<Invocation> {
        self.latest_first().iter().find_map(|executed| {
            let mut invocation = Invocation::read(&executed.words, program, self.recipes)?;
            invocation.folder = Some(executed.folder.clone());
            Some(invocation)
        })
    }

    /// The step's commands that run a package's scripts, the innermost first.
    pub fn script_calls(&self) -> impl Iterator<Item = ScriptCall<'a>> {
        let commands = self.latest_first().iter();
        commands.filter_map(|executed| ScriptCall::read(&executed.words, self.recipes))
    }

    /// The folder given to the innermost of `script_calls`, as by `npm --prefix`.
    pub fn script_folder(&self) -> Option<String> {
        self.script_calls().next()?.folder
    }

    /// The simple commands of each echo above, in order. Hooks such as npm's `pretest` are left out.
    pub fn echoed_scripts(&self) -> Vec<&'a [Words]> {
        let mut scripts = Vec::new();
        let mut is_in_hook = false;
        for hint in &self.above {
            if !hint.commands.is_empty() && !is_in_hook {
                scripts.push(&hint.commands[..]);
            }
            is_in_hook = hint.group("hook").is_some();
        }
        scripts
    }

    /// The step's commands, latest first. Echoed ones come before the script's, since their variables are expanded.
    fn latest_first(&self) -> &[ExecutedCommand] {
        self.latest_first.get_or_init(|| self.list_latest_first())
    }

    fn list_latest_first(&self) -> Vec<ExecutedCommand> {
        // ninja echoes a command that writes to the terminal only once it has failed.
        let summary = self
            .summaries_below()
            .find(|hint| !hint.commands.is_empty());
        let hints = Vec::from_iter(self.above.iter().copied().chain(summary));
        let mut all = self.scripted();
        all.append(&mut self.echoed(&hints));
        all.retain(|executed| executed.is_in_step);
        all.reverse();
        all
    }

    /// Where the `cd` commands before the finding lead.
    pub fn entered_folder(&self) -> Folder {
        self.entered_folder
            .get_or_init(|| self.find_entered_folder())
            .clone()
    }

    fn find_entered_folder(&self) -> Folder {
        let echoed = self.echoed(&self.above);
        let has_left_root =
            |executed: &ExecutedCommand| executed.is_in_step && executed.folder != Folder::Root;
        if echoed.iter().any(has_left_root) {
            return folder_after(&echoed);
        }
        // The log does not show which of the script's commands failed, so all must run in the same folder.
        let scripted = self.scripted();
        let mut folders = scripted.iter().map(|executed| &executed.folder);
        match folders.next() {
            Some(first) if folders.all(|other| other == first) => first.clone(),
            _ => folder_after(&echoed),
        }
    }

    /// The commands in the text of the step's script.
    fn scripted(&self) -> Vec<ExecutedCommand> {
        let mut all = Vec::new();
        if let Some(script) = self.step_script() {
            self.append_commands(&mut all, &commands_in(&script), true);
        }
        all
    }

    /// The commands echoed in the step, and those echoed by a shell that lasts for the whole job.
    fn echoed(&self, hints: &[&CommandHint]) -> Vec<ExecutedCommand> {
        let mut all = Vec::new();
        for hint in hints {
            let is_in_step = hint.at.is_in(self.step);
            if is_in_step || hint.rule.scope == Scope::Job {
                self.append_commands(&mut all, &hint.commands, is_in_step);
            }
        }
        all
    }

    /// Appends `commands`, following each `cd`. A `cd` is listed with the folder that it leads to.
    fn append_commands(
        &self,
        all: &mut Vec<ExecutedCommand>,
        commands: &[Words],
        is_in_step: bool,
    ) {
        for words in commands {
            let folder = self.folder_of(words, all);
            all.push(ExecutedCommand {
                words: words.clone(),
                folder,
                is_in_step,
            });
        }
    }

    /// The folder that the shell is in once it has run `words`, after the `earlier` commands.
    fn folder_of(&self, words: &[String], earlier: &[ExecutedCommand]) -> Folder {
        let folder = folder_after(earlier);
        match words {
            [command, path] if command == "cd" || command == "pushd" => {
                let enters_checkout = earlier
                    .last()
                    .is_some_and(|last| is_clone_into(&last.words, path));
                if enters_checkout {
                    return folder;
                }
                self.paths.enter(&folder, path)
            }
            [command, ..] if command == "popd" => Folder::Root,
            _ => folder,
        }
    }
}

/// The lines of a report, without their prefixes.
pub fn report_lines(lines: &mut JobLines, rules: &Rules, report: Occurrence) -> Vec<String> {
    let near = report.extent.within_reach(report.line, REPORT_REACH);
    let prefixes = &rules.wording().prefixes;

    let mut contents = Vec::new();
    for own_line in lines.own_lines(near, report.line) {
        contents.push(prefixes.content(&own_line.text).to_owned());
    }
    contents
}

fn folder_after(all: &[ExecutedCommand]) -> Folder {
    all.last().map_or(Folder::Root, |last| last.folder.clone())
}

/// Whether `words` is a `git clone` into `path`. A `cd` right after it enters the checkout's root, not a subfolder.
fn is_clone_into(words: &[String], path: &str) -> bool {
    words.iter().any(|word| word == "clone") && words.last().is_some_and(|last| last == path)
}
