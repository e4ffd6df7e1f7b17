//! The user's own command, narrowed to the tests that failed. Only their ids come from the log.

use std::path::Path;

use super::folder::not_an_option;
use super::invocation::end_of_program;
use super::template::{self, Value, Values};
use crate::diagnose::rules::recipes::Rerun;
use crate::diagnose::rules::{Groups, Pattern, Rules, has_match};
use crate::model::{Job, Partial, TestResult, TestStatus};

/// Windows allows a command 32,767 characters.
const MOST_BYTES: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unselectable {
    NoFailedTests,
    UnknownRunner,
    /// The log does not give some test's id in a form that the runner takes.
    UnknownId,
    TooMany,
}

/// `job` is a run of `command`.
pub fn only_failed_tests(
    command: &[String],
    job: &Job,
    rules: &Rules,
) -> Result<Partial, Unselectable> {
    let results = job.results().iter();
    let failed: Vec<&TestResult> = results
        .filter(|result| result.status == TestStatus::Failed)
        .collect();
    if failed.is_empty() {
        return Err(Unselectable::NoFailedTests);
    }

    let mut why_not = Unselectable::UnknownRunner;
    for rerun in &rules.recipes().reruns {
        let program = rules.recipes().program(&rerun.program);
        let Some(first_argument) = program.and_then(|program| end_of_program(command, program))
        else {
            continue;
        };
        if has_match(&rerun.unless, &command.join(" ")) {
            continue;
        }
        why_not = Unselectable::UnknownId;
        if !failed.iter().all(|result| can_select(rerun, result)) {
            continue;
        }
        let Some(arguments) = arguments(rerun, &failed) else {
            continue;
        };
        if arguments.iter().map(String::len).sum::<usize>() > MOST_BYTES {
            return Err(Unselectable::TooMany);
        }
        return Ok(Partial {
            command: extended(command, first_argument, rerun, arguments),
            tests: failed.iter().map(|result| result.id.to_string()).collect(),
        });
    }
    Err(why_not)
}

/// Whether the table is for the runner that reported a test.
fn can_select(rerun: &Rerun, result: &TestResult) -> bool {
    let runner = result.runner.as_deref();
    rerun.tools.is_empty() || rerun.tools.iter().any(|tool| runner == Some(tool))
}

fn arguments(rerun: &Rerun, failed: &[&TestResult]) -> Option<Vec<String>> {
    let mut selectors: Vec<Vec<String>> = Vec::new();
    for result in failed {
        let mut groups = Groups::default();
        if let Some(target) = &rerun.target {
            groups = target.groups(&result.id)?;
        }
        groups.push("target", &result.id);
        let lookup = |name: &str| Some(Value::Text(groups.get(name)?.to_owned()));
        selectors.push(fill(&rerun.each, rerun, &lookup)?);
    }
    selectors.dedup();
    let mut tests = selectors.concat();
    if let Some(between) = &rerun.join {
        tests = vec![tests.join(between)];
    }
    let lookup = |_: &str| Some(Value::Words(tests.clone()));
    fill(&rerun.arguments, rerun, &lookup)
}

fn fill(
    template: &str,
    rerun: &Rerun,
    lookup: &dyn Fn(&str) -> Option<Value>,
) -> Option<Vec<String>> {
    let values = Values {
        lookup,
        spelling: &rerun.spelling,
        path: &not_an_option,
        lines: &[],
    };
    template::fill(template, &values)
}

fn extended(
    command: &[String],
    first_argument: usize,
    rerun: &Rerun,
    mut arguments: Vec<String>,
) -> Vec<String> {
    let mut words = command[..first_argument].to_vec();
    for position in first_argument..command.len() {
        let before = &command[position - 1];
        let may_take_value = before.starts_with('-') && !before.contains('=');
        let is_dropped = |flags: &Pattern| {
            names_path(&command[position]) && (!may_take_value || flags.matches(before))
        };
        if !rerun.drops_paths_after.as_ref().is_some_and(is_dropped) {
            words.push(command[position].clone());
        }
    }
    // A second `--` would be taken for an argument.
    let has_separator = words.iter().any(|word| word == "--");
    if has_separator && arguments.first().is_some_and(|first| first == "--") {
        arguments.remove(0);
    }
    words.append(&mut arguments);
    words
}

/// A file or a folder, perhaps with a test's name or line after it.
fn names_path(word: &str) -> bool {
    let before_test = word.split([':', '[']).next().unwrap_or(word);
    Path::new(before_test).exists()
}
