//! The user's own command, narrowed to the tests that failed. Only their names come from the log.

use std::collections::HashSet;
use std::hash::Hash;

use super::case::lines_of;
use super::clues::Clues;
use super::route::Route;
use super::scene::Scene;
use super::template::{self, Value, Values};
use crate::diagnose::lines::Position;
use crate::diagnose::rules::recipes::Rerun;
use crate::diagnose::rules::{Groups, Rules, has_match};
use crate::diagnose::scan::JobText;
use crate::model::{Occurrence, Partial, TestResult, TestStatus};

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

/// A failed test, with its report and the clues around that.
struct Failed<'a> {
    result: &'a TestResult,
    /// Its runner, or else the tool whose rule read its report.
    tool: Option<&'a str>,
    lines: Vec<String>,
    scene: Scene<'a>,
}

impl<'a> Failed<'a> {
    fn of(result: &'a TestResult, text: JobText<'a>, rules: &'a Rules, clues: &'a Clues) -> Self {
        let TestResult { log, line, .. } = *result;
        let mut findings = text.job.findings.iter();
        let finding = findings.find(|finding| result.is_explained_by(finding));
        let mut lines = Vec::new();
        if let Some(error) = &result.error {
            let extent = error.extent;
            lines = lines_of(text, rules, Occurrence { line, extent });
        }
        Self {
            result,
            tool: result
                .runner
                .as_deref()
                .or(finding.map(|finding| &*finding.tool)),
            lines,
            scene: Scene::of(text, rules, clues, Position { log, line }),
        }
    }

    /// What a template gives for it. `None` if the table is not for it.
    fn fill(&self, template: &str, rerun: &Rerun) -> Option<Vec<String>> {
        if !rerun.tools.is_empty() && !rerun.tools.iter().any(|tool| self.tool == Some(tool)) {
            return None;
        }
        if let Some(group) = &rerun.when {
            self.scene.clue(group)?;
        }
        let mut groups = Groups::default();
        if let Some(target) = &rerun.target {
            groups = target.groups(&self.result.name)?;
        }
        if let Some(needs) = &rerun.needs {
            groups.append(self.lines.iter().find_map(|line| needs.groups(line))?);
        }
        groups.push("target", &self.result.name);
        let lookup = |name: &str| {
            let own = groups.get(name).map(str::to_owned);
            let text = own.or_else(|| Some(self.scene.clue(name)?.to_string()))?;
            Some(Value::Text(text))
        };
        fill(template, rerun, &lookup)
    }
}

/// For a job of `whyred run`.
pub fn only_failed_tests(text: JobText, rules: &Rules) -> Result<Partial, Unselectable> {
    let job = text.job;
    let command = &job.local.as_ref().ok_or(Unselectable::UnknownRunner)?.words;
    let mut results = Vec::from_iter(job.results());
    results.retain(|result| result.status == TestStatus::Failed);
    if results.is_empty() {
        return Err(Unselectable::NoFailedTests);
    }
    if results.len() > MOST_TESTS {
        return Err(Unselectable::TooMany);
    }
    let clues = Clues::around(text, rules, &job.findings);
    let with_report = |&result| Failed::of(result, text, rules, &clues);
    let failed: Vec<Failed> = results.iter().map(with_report).collect();

    let mut why_not = Unselectable::UnknownRunner;
    for rerun in &rules.recipes().reruns {
        let Some(route) = Route::find(command, rerun, &failed[0].scene, rules.recipes()) else {
            continue;
        };
        if has_match(&rerun.unless, &command.join(" ")) {
            continue;
        }
        why_not = Unselectable::UnknownId;
        let Some(arguments) = arguments(rerun, &failed, route.own_arguments(rerun)) else {
            continue;
        };
        if arguments.iter().map(String::len).sum::<usize>() > MOST_BYTES {
            return Err(Unselectable::TooMany);
        }
        return Ok(Partial {
            command: route.command(arguments, &results),
            tests: results.iter().map(|result| result.id.to_string()).collect(),
            needs_count: !rerun.fails_if_none,
        });
    }
    Err(why_not)
}

/// All the runner's arguments. `own` are those of the command that stay.
fn arguments(rerun: &Rerun, failed: &[Failed], own: Vec<String>) -> Option<Vec<String>> {
    let mut selectors = Vec::new();
    let mut files = Vec::new();
    for test in failed {
        selectors.push(test.fill(&rerun.each, rerun)?);
        files.extend(test.fill(rerun.each_file.as_deref().unwrap_or_default(), rerun)?);
    }
    let files = without_repeats(files);
    let mut tests = without_repeats(selectors).concat();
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
    let mut arguments = fill(&rerun.arguments, rerun, &lookup)?;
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

fn fill(
    template: &str,
    rerun: &Rerun,
    lookup: &dyn Fn(&str) -> Option<Value>,
) -> Option<Vec<String>> {
    let values = Values {
        spelling: &rerun.spelling,
        ..Values::plain(lookup)
    };
    template::fill(template, &values)
}
