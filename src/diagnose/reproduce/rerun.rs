//! The user's own command, narrowed to the tests that failed. Only their names come from the log.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

use super::clues::Clues;
use super::failed::Failed;
use super::route::Route;
use super::template::{self, Value, Values};
use crate::model::{DiagnosedJob, Partial, TestStatus};
use crate::rules::recipes::Rerun;
use crate::rules::{JobText, Rules, has_match};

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

/// For a job of `whyred run`.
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
    let clues = Clues::around(text, rules, job.findings(), job.tests());
    let with_report = |&result| Failed::of(result, job.findings(), text, rules, &clues);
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
            command: route.command(arguments, &failed),
            tests: results.iter().map(|result| result.id.to_string()).collect(),
            needs_count: !rerun.fails_if_none,
        });
    }
    Err(why_not)
}

/// All the runner's arguments. `own` are those of the command that stay.
fn arguments(rerun: &Rerun, failed: &[Failed], own: Vec<String>) -> Option<Vec<String>> {
    let mut selectors: BTreeMap<Vec<String>, Vec<Vec<String>>> = BTreeMap::new();
    let mut files = Vec::new();
    for test in failed {
        let head = test.fill(rerun.under.as_deref().unwrap_or_default(), rerun)?;
        selectors
            .entry(head)
            .or_default()
            .push(test.fill(&rerun.each, rerun)?);
        files.extend(test.fill(rerun.each_file.as_deref().unwrap_or_default(), rerun)?);
    }
    let files = without_repeats(files);
    let mut tests = Vec::new();
    for (head, selectors) in selectors {
        tests.extend(head);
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
    let mut arguments = template::fill(&rerun.arguments, &Values::plain(&lookup))?;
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
