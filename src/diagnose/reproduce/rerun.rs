//! Narrows the user's own command to the tests that failed. Only the tests' names are taken from the log.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hash;
use std::path::Path;

use super::context::{CommandContext, report_lines};
use super::hints::{self, CommandHint, Words};
use super::invocation::{
    ScriptCall, end_of_program, may_take_value, start_of_program, without_selection,
};
use super::template::{self, Bindings, Value};
use crate::line::Position;
use crate::model::{DiagnosedJob, Finding, Occurrence, Partial, TestResult, TestStatus};
use crate::rules::recipes::{Program, Recipes, Rerun, Scripts};
use crate::rules::{Groups, JobText, Rules, has_match};

/// Windows allows a command 32,767 characters.
const MOST_BYTES: usize = 30_000;
const MOST_TESTS: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unselectable {
    NoFailedTests,
    UnknownRunner,
    /// The log does not give some test's id in a form that the runner takes.
    UnknownId,
    TooMany,
}

/// The command that reruns only the failed tests of a job that `whyred run` started.
pub fn only_failed_tests(
    job: &DiagnosedJob,
    text: JobText,
    rules: &Rules,
) -> Result<Partial, Unselectable> {
    let command = &job.local.as_ref().ok_or(Unselectable::UnknownRunner)?.words;
    let mut results = Vec::from_iter(job.results());
    results.retain(|result| result.status == TestStatus::Failed);
    if results.is_empty() {
        return Err(Unselectable::NoFailedTests);
    }
    if results.len() > MOST_TESTS {
        return Err(Unselectable::TooMany);
    }
    let hints = hints::collect(text, rules, job.findings(), job.tests());
    let with_report = |&result| FailedTest::new(result, job.findings(), text, rules, &hints);
    let failed: Vec<FailedTest> = results.iter().map(with_report).collect();

    let mut reason = Unselectable::UnknownRunner;
    for rerun in &rules.recipes().reruns {
        let Some(chain) = CallChain::find(command, rerun, &failed[0].context, rules.recipes())
        else {
            continue;
        };
        if has_match(&rerun.unless, &command.join(" ")) {
            continue;
        }
        reason = Unselectable::UnknownId;
        let Some(arguments) = arguments(rerun, &failed, chain.own_arguments(rerun)) else {
            continue;
        };
        if arguments.iter().map(String::len).sum::<usize>() > MOST_BYTES {
            return Err(Unselectable::TooMany);
        }
        return Ok(Partial {
            command: chain.command(arguments, &failed),
            tests: results.iter().map(|result| result.id.to_string()).collect(),
            needs_count: !rerun.fails_if_none,
        });
    }
    Err(reason)
}

/// All the runner's arguments. `own` are those kept from the user's command.
fn arguments(rerun: &Rerun, failed: &[FailedTest], own: Vec<String>) -> Option<Vec<String>> {
    let mut selectors: BTreeMap<Vec<String>, Vec<Vec<String>>> = BTreeMap::new();
    let mut files = Vec::new();
    for test in failed {
        let leading_words = test.fill(rerun.under.as_deref().unwrap_or_default(), rerun)?;
        selectors
            .entry(leading_words)
            .or_default()
            .push(test.fill(&rerun.each, rerun)?);
        files.extend(test.fill(rerun.each_file.as_deref().unwrap_or_default(), rerun)?);
    }
    let files = without_repeats(files);
    let mut tests = Vec::new();
    for (leading_words, selectors) in selectors {
        tests.extend(leading_words);
        tests.extend(without_repeats(selectors).concat());
    }
    if let Some(between) = &rerun.join {
        tests = vec![tests.join(between)];
    }
    let lookup = |name: &str| {
        let words = match name {
            "own" => &own,
            "files" => &files,
            _ => &tests,
        };
        Some(Value::Words(words.clone()))
    };
    let mut arguments = template::fill(&rerun.arguments, &Bindings::plain(&lookup))?;
    if !rerun.arguments.contains("$own") {
        arguments.splice(..0, own);
    }
    // A second `--` would be taken for an argument.
    let mut has_separator = false;
    arguments.retain(|word| word != "--" || !std::mem::replace(&mut has_separator, true));
    Some(arguments)
}

fn without_repeats<T: Clone + Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}

/// A failed test, with its report and its command context: the values for a rerun's templates.
struct FailedTest<'a> {
    result: &'a TestResult,
    /// The test's runner, or else the tool whose rule matched its report.
    tool: Option<&'a str>,
    lines: Vec<String>,
    context: CommandContext<'a>,
}

impl<'a> FailedTest<'a> {
    fn new(
        result: &'a TestResult,
        findings: &'a [Finding],
        text: JobText<'a>,
        rules: &'a Rules,
        hints: &'a [CommandHint],
    ) -> Self {
        let TestResult { log, line, .. } = *result;
        let mut findings = findings.iter();
        let finding = findings.find(|finding| result.is_explained_by(finding));
        let mut job_lines = text.lines(rules);
        let mut lines = Vec::new();
        if let Some(error) = &result.error {
            let extent = error.extent;
            lines = report_lines(&mut job_lines, rules, Occurrence { line, extent });
        }
        Self {
            result,
            tool: result
                .runner
                .as_deref()
                .or(finding.map(|finding| &*finding.tool)),
            lines,
            context: CommandContext::new(
                text,
                rules,
                hints,
                &mut job_lines,
                Position { log, line },
            ),
        }
    }

    /// Fills a template for this test. `None` if `rerun` does not apply to it.
    fn fill(&self, template: &str, rerun: &Rerun) -> Option<Vec<String>> {
        if !rerun.tools.is_empty() && !rerun.tools.iter().any(|tool| self.tool == Some(tool)) {
            return None;
        }
        if let Some(group) = &rerun.when {
            self.context.hint(group)?;
        }
        let mut groups = Groups::default();
        if let Some(target) = &rerun.target {
            groups = target.groups(&self.result.name)?;
        }
        if let Some(needs) = &rerun.needs {
            groups.append(self.lines.iter().find_map(|line| needs.groups(line))?);
        }
        groups.push("target", &self.result.name);
        let lookup = |name: &str| match groups.get(name) {
            Some(text) => Some(Value::Text(text.to_owned())),
            None => self.variable(name),
        };
        let bindings = Bindings {
            spelling: &rerun.spelling,
            ..Bindings::plain(&lookup)
        };
        template::fill(template, &bindings)
    }

    /// The test's package, or a group of a command hint.
    fn variable(&self, name: &str) -> Option<Value> {
        let text = match name {
            "package" => self.result.package.clone(),
            _ => self.context.hint(name),
        };
        Some(Value::Text(text?.to_string()))
    }
}

/// How arguments get from the user's command to a test runner: directly, or through the package scripts that start it.
struct CallChain<'a> {
    runner: &'a Program,
    /// The command's words before those that are passed to the runner.
    start: &'a [String],
    /// The words that are passed to the runner.
    arguments: &'a [String],
    /// The command itself, if it runs a script.
    outer: Option<ScriptCall<'a>>,
    /// The commands between that script and the runner, the outermost first.
    inner: Vec<InnerCall<'a>>,
}

struct InnerCall<'a> {
    call: ScriptCall<'a>,
    /// The arguments from the user's command that this call consumes.
    options: &'a [String],
}

impl<'a> CallChain<'a> {
    /// `None` unless arguments added to `command` will reach the runner that `rerun` is for.
    fn find(
        command: &'a [String],
        rerun: &Rerun,
        context: &CommandContext,
        recipes: &'a Recipes,
    ) -> Option<Self> {
        let runner = recipes.program(&rerun.program)?;
        if let Some(end) = end_of_program(command, runner, recipes) {
            let (start, arguments) = command.split_at(end);
            return Some(Self {
                runner,
                start,
                arguments,
                outer: None,
                inner: Vec::new(),
            });
        }

        let outer = ScriptCall::read(command, recipes)?;
        let scripts = context.echoed_scripts();
        let starts_runner = |words: &Words| end_of_program(words, runner, recipes).is_some();
        // A shell puts a script's arguments after its last command.
        let ends_with_runner = |script: &&[Words]| script.last().is_some_and(starts_runner);
        let earlier = &scripts[..scripts.iter().rposition(ends_with_runner)?];
        let (start, rest) = command.split_at(outer.length);
        let mut arguments = rest
            .strip_prefix(outer.scripts.separator.as_slice())
            .unwrap_or(rest);
        let mut inner = Vec::new();
        for script in earlier {
            let words = script.last()?;
            let Some(call) = ScriptCall::read(words, recipes).filter(|_| !starts_runner(words))
            else {
                continue;
            };
            // If a script has several commands, the log does not show which started the runner.
            if script.len() > 1 {
                return None;
            }
            let options;
            (options, arguments) = split_at_separator(arguments, call.scripts);
            inner.push(InnerCall { call, options });
        }
        Some(Self {
            runner,
            start,
            arguments,
            outer: Some(outer),
            inner,
        })
    }

    /// The arguments that the command gives the runner, without those that select tests.
    fn own_arguments(&self, rerun: &Rerun) -> Vec<String> {
        let arguments = without_selection(self.arguments, self.runner);
        if rerun.drops_paths_after.is_none() {
            return arguments;
        }
        let mut kept = Vec::new();
        let mut may_be_value = false;
        for word in arguments {
            let is_dropped = names_path(&word) && !may_be_value;
            may_be_value = may_take_value(&word, &rerun.drops_paths_after);
            if !is_dropped {
                kept.push(word);
            }
        }
        kept
    }

    /// The command that passes `arguments` to the runner, limited to the packages of `tests` where possible.
    fn command(&self, mut arguments: Vec<String>, tests: &[FailedTest]) -> Vec<String> {
        for InnerCall { call, options } in self.inner.iter().rev() {
            let mut own = options.to_vec();
            if !call.scripts.options_lead
                && let Some(packages) = package_options(call.scripts, tests)
            {
                own = [without_selection(options, call.program), packages].concat();
            }
            own.extend(call.scripts.separator.clone());
            arguments.splice(..0, own);
        }
        let mut words = self.start.to_vec();
        if let Some(call) = &self.outer {
            if let Some(options) = package_options(call.scripts, tests) {
                words = without_selection(&words, call.program);
                let mut position = words.len();
                if call.scripts.options_lead {
                    position = start_of_program(&words) + 1;
                }
                words.splice(position..position, options);
            }
            words.extend(call.scripts.separator.clone());
        }
        words.append(&mut arguments);
        words
    }
}

/// Splits arguments into those that a script runner consumes, and those that it passes on.
fn split_at_separator<'a>(
    arguments: &'a [String],
    scripts: &Scripts,
) -> (&'a [String], &'a [String]) {
    let Some(separator) = &scripts.separator else {
        return (&[], arguments);
    };
    match arguments.iter().position(|word| word == separator) {
        Some(position) => (&arguments[..position], &arguments[position + 1..]),
        None => (arguments, &[]),
    }
}

/// The options that limit a script to the packages of `tests`. `None` unless every package can be named.
fn package_options(scripts: &Scripts, tests: &[FailedTest]) -> Option<Vec<String>> {
    let template = scripts.only_in.as_ref()?;
    let mut options = BTreeSet::new();
    for test in tests {
        let package = test.result.package.as_deref().unwrap_or_default();
        if scripts.package.is_some() && !has_match(&scripts.package, package) {
            return None;
        }
        let lookup = |name: &str| test.variable(name);
        options.insert(template::fill(template, &Bindings::plain(&lookup))?);
    }
    Some(options.into_iter().flatten().collect())
}

/// Whether a word is an existing file or folder, perhaps followed by a test's name or line: `cart.test.ts:12`.
fn names_path(word: &str) -> bool {
    let before_test = word.split([':', '[']).next().unwrap_or(word);
    Path::new(before_test).exists()
}
