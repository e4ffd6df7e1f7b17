//! The command that shows a finding again, from the clues around it and its tool's templates.

mod case;
mod clues;
mod folder;
mod invocation;
mod rerun;
mod scene;
mod template;
mod tools;

use std::sync::Arc;

pub use rerun::{Unselectable, only_failed_tests};

use crate::diagnose::rules::Rules;
use crate::diagnose::scan::JobText;
use crate::model::{Finding, Tests};
use case::Case;
use clues::Clues;
use scene::Scene;

/// Gives each finding its command. Returns the script in which the first of them was printed.
pub fn add_commands(
    text: JobText,
    rules: &Rules,
    tests: Option<&Tests>,
    findings: &mut [Finding],
) -> Option<Arc<str>> {
    if findings.is_empty() {
        return None;
    }
    let clues = Clues::around(text, rules, findings);
    let mut first_script = None;
    for index in 0..findings.len() {
        let finding = &findings[index];
        let scene = Scene::of(text, rules, &clues, finding);
        if index == 0 {
            first_script = scene.script().map(|script| script.command);
        }
        let tools = tools::concerned_with(finding, tests, findings);
        let case = Case {
            text,
            rules,
            finding,
            scene,
        };
        findings[index].reproduce = case.command(&tools);
    }
    first_script
}
