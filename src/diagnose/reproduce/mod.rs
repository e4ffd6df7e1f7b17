//! Builds the command that reproduces a finding, from the command hints around it and its tool's recipes.

mod context;
mod folder;
mod hints;
mod invocation;
mod rerun;
mod template;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::rank::assign_package_folder;
use crate::line::Position;
use crate::model::{Finding, Reproduce, Role, Target, TestResult, Tests};
use crate::rules::recipes::Recipe;
use crate::rules::{Groups, JobText, Rules};
use crate::text::path::is_absolute;
use crate::text::shell;
use context::{CommandContext, report_lines};
use folder::Folder;
use invocation::{Invocation, ScriptCall, is_bare};
use template::{Bindings, Value};

pub use rerun::{Unselectable, only_failed_tests};

/// Stands for every tool in a recipe's `tools`.
const ANY_TOOL: &str = "*";

/// Gives each finding its command, its tool's folder and its paths from the checkout's root. Returns the script that
/// printed the first finding.
pub fn add_commands(
    text: JobText,
    rules: &Rules,
    tests: Option<&Tests>,
    findings: &mut [Finding],
) -> Option<Arc<str>> {
    if findings.is_empty() {
        return None;
    }
    let hints = hints::collect(text, rules, findings, tests);
    let mut lines = text.lines(rules);
    let mut first_script = None;
    for index in 0..findings.len() {
        let at = Position::of_headline(&findings[index]);
        let context = CommandContext::new(text, rules, &hints, &mut lines, at);
        if index == 0 {
            first_script = context.script().map(|script| script.command);
        }
        add_places(&mut findings[index], &context, text);
        let finding = &findings[index];
        let target = target_of(finding, tests);
        let result = target.and_then(|target| tests?.result_of(target));
        let name = result.map(|result| &result.name).or(target);
        let tools = tools_to_try(finding, result, findings);
        let builder = CommandBuilder {
            text,
            rules,
            finding,
            target: name.map(|name| &**name),
            context: &context,
            lines: report_lines(&mut lines, rules, finding.occurrence()),
        };
        findings[index].reproduce = builder.command(&tools).map(Box::new);
    }
    first_script
}

/// The finding's first target. A cause with none, such as a timeout, takes the only test that never ended.
fn target_of<'a>(finding: &'a Finding, tests: Option<&'a Tests>) -> Option<&'a Target> {
    let unfinished = tests.map_or(&[][..], |tests| &tests.unfinished);
    match (finding.targets.first(), unfinished) {
        (None, [only]) if finding.role == Role::Cause && finding.location.is_none() => {
            Some(&only.name)
        }
        (target, _) => target,
    }
}

fn add_places(finding: &mut Finding, context: &CommandContext, text: JobText) {
    finding.tool_folder = context.tool_folder();
    // Outside a workspace the directory is probably the root, and the locations are already relative to that.
    if finding.package_folder.is_none()
        && context.hint("workspace").is_some()
        && let Some(folder) = context.hint("directory")
    {
        assign_package_folder(folder.to_string(), finding);
    }
    // A local command's root is its working directory, which may be below the checkout's root.
    if text.job.local.is_none() {
        finding.add_paths(|frame| context.paths.path_from_root(&frame.location.file));
    }
}

/// The tools whose recipes are tried, narrowest first: the test's runner, the build tool that names the target, the
/// finding's own tool, and its wrappers.
fn tools_to_try(finding: &Finding, result: Option<&TestResult>, all: &[Finding]) -> Vec<String> {
    let runner = result.and_then(|result| result.runner.as_deref());
    let mut tools = Vec::from_iter(runner.map(str::to_owned));
    if let Some(target) = finding.targets.first() {
        for other in all {
            if other.role == Role::Consequence && other.targets.contains(target) {
                tools.push(other.tool.clone());
            }
        }
    }
    tools.push(finding.tool.clone());
    tools.extend(finding.via.iter().map(|via| via.tool.clone()));
    tools.push(ANY_TOOL.to_owned());
    tools
}

/// Builds one finding's command from the first recipe that fits it.
struct CommandBuilder<'a> {
    text: JobText<'a>,
    rules: &'a Rules,
    finding: &'a Finding,
    /// The finding's first target, under the name that its tool uses.
    target: Option<&'a str>,
    context: &'a CommandContext<'a>,
    /// The finding's lines.
    lines: Vec<String>,
}

/// A recipe's command, and the folder to run it in.
struct FilledRecipe {
    words: Vec<String>,
    folder: Folder,
}

impl CommandBuilder<'_> {
    fn command(&self, tools: &[String]) -> Option<Reproduce> {
        let script = self.context.script();
        let Some(mut narrow) = self.narrow_command(tools) else {
            return script;
        };
        narrow.is_narrower = script.as_ref() != Some(&narrow);
        Some(narrow)
    }

    fn narrow_command(&self, tools: &[String]) -> Option<Reproduce> {
        if let Some(command) = self.context.instructions() {
            return Some(Folder::Root.with_command(&command));
        }
        let filled = match self.context.environment_tool() {
            Some(tool) => self.fill_first_recipe(&[tool.to_owned()])?,
            None => self.fill_first_recipe(tools)?,
        };
        if self.has_foreign_path(&filled.words) {
            return None;
        }
        let command = shell::command_line(&filled.words);
        Some(filled.folder.with_command(&command))
    }

    fn fill_first_recipe(&self, tools: &[String]) -> Option<FilledRecipe> {
        for tool in tools {
            for recipe in &self.rules.recipes().reproduce {
                if recipe.tools.contains(tool)
                    && let Some(filled) = self.fill_recipe(recipe)
                {
                    return Some(filled);
                }
            }
        }
        None
    }

    /// Whether the command has a path that exists only on the CI's machine or in its container.
    fn has_foreign_path(&self, words: &[String]) -> bool {
        // Bazel labels (`//cart:test`) and patterns (`/adds/`) start with a slash too.
        let is_path =
            |word: &String| is_absolute(word) && !word.starts_with("//") && !word.ends_with('/');
        let has_path_in_checkout = |word: &String| {
            let value = word.rsplit_once('=').map(|(_, value)| value);
            value.is_some_and(|value| self.context.paths.path_from_root(value).is_some())
        };
        let is_foreign = |word| is_path(word) || has_path_in_checkout(word);
        self.text.job.is_from_ci() && words.iter().any(is_foreign)
    }

    /// `None` if the recipe is not for this finding, or needs something that the log does not tell.
    fn fill_recipe(&self, recipe: &Recipe) -> Option<FilledRecipe> {
        if recipe.kind.is_some_and(|kind| kind != self.finding.kind) {
            return None;
        }
        if let Some(group) = &recipe.when {
            self.context.hint(group)?;
        }
        let mut groups = Groups::default();
        if let Some(pattern) = &recipe.target {
            groups = pattern.groups(self.target?)?;
        }
        if let Some(pattern) = &recipe.stream {
            groups.append(pattern.groups(self.finding.stream.as_ref()?)?);
        }

        if let Some(needs) = &recipe.needs {
            groups.append(self.lines.iter().find_map(|line| needs.groups(line))?);
        }
        groups.append(self.groups_of_rule());

        let invocation = self.invocation_for(recipe)?;
        let folder = self.folder(&invocation);
        let paths = &self.context.paths;
        let relative_words = |words: &[String]| Value::Words(paths.relative_words(words, &folder));
        let lookup = |name: &str| match name {
            "program" => Some(relative_words(&invocation.program)),
            "options" => Some(relative_words(&invocation.options)),
            _ => match groups.get(name) {
                Some(text) => Some(Value::Text(text.to_owned())),
                None => self.variable(name).map(Value::Text),
            },
        };
        let bindings = Bindings {
            lookup: &lookup,
            spelling: &recipe.spelling,
            path: &|path| paths.path_from(&folder, path),
            lines: &self.lines,
        };
        let mut words = invocation.assignments.clone();
        words.extend(template::fill(&recipe.command, &bindings)?);
        Some(FilledRecipe { words, folder })
    }

    /// How the log shows that the recipe's program was started, or else the program's default command.
    fn invocation_for(&self, recipe: &Recipe) -> Option<Invocation> {
        let Some(name) = &recipe.program else {
            return Some(Invocation::default());
        };
        let program = self.rules.recipes().program(name)?;
        let in_log = self.context.invocation_of(program);
        let mut invocation = in_log.or_else(|| Invocation::by_default(program))?;
        if invocation.needs_variables() {
            return None;
        }
        if let Some(usual) = &program.launcher
            && is_bare(&invocation.program, program)
        {
            invocation.program.splice(..0, self.launcher(usual));
            if let Some(folder) = self.context.script_folder() {
                let entered = self.context.entered_folder();
                invocation.folder = Some(self.context.paths.enter(&entered, &folder));
            }
        }
        Some(invocation)
    }

    /// The launcher for a program that is on the `PATH` only in package scripts: that of the package manager in the
    /// log, or else `usual`.
    fn launcher(&self, usual: &str) -> Vec<String> {
        let of_script = |call: ScriptCall| {
            let lookup = |name: &str| match name {
                "options" => Some(Value::Words(call.options.clone())),
                _ => self.variable(name).map(Value::Text),
            };
            template::fill(call.scripts.launcher.as_ref()?, &Bindings::plain(&lookup))
        };
        let in_log = self.context.script_calls().find_map(of_script);
        in_log.unwrap_or_else(|| usual.split(' ').map(str::to_owned).collect())
    }

    /// The variables that every template can use, besides its own groups.
    fn variable(&self, name: &str) -> Option<String> {
        let location = self.finding.location.as_ref();
        match name {
            "target" => Some(self.target?.to_owned()),
            "file" => Some(location?.file.clone()),
            "line" => Some(location?.line?.to_string()),
            _ => Some(self.context.hint(name)?.to_string()),
        }
    }

    /// The groups of the finding's rule, if that is a user's. Built-in templates never use them.
    fn groups_of_rule(&self) -> Groups<'_> {
        let mut users = self.rules.custom();
        let Some(rule) = users.find(|rule| rule.id() == self.finding.rule) else {
            return Groups::default();
        };
        self.lines
            .iter()
            .find_map(|line| rule.pattern.groups(line))
            .unwrap_or_default()
    }

    fn folder(&self, invocation: &Invocation) -> Folder {
        let paths = &self.context.paths;
        let entered = match &invocation.folder {
            Some(folder) => folder.clone(),
            None => self.context.entered_folder(),
        };
        if invocation.enters_folder(self.rules.recipes()) {
            return entered;
        }
        if let Some(of_stream) = &self.finding.package_folder {
            return paths.folder(of_stream);
        }
        if entered != Folder::Root {
            return entered;
        }
        let Some(stated) = self.context.hint("directory") else {
            return Folder::Root;
        };
        let Folder::Inside(stated) = paths.folder(&stated) else {
            return Folder::Root;
        };
        // A runner started above its project names its tests from there, so the target already includes the folder.
        if self
            .target
            .is_some_and(|target| target.starts_with(&format!("{stated}/")))
        {
            return Folder::Root;
        }
        Folder::Inside(stated)
    }
}
