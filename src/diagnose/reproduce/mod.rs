//! The command that shows a finding again, from the clues around it and its tool's templates.

mod arguments;
mod case;
mod clues;
mod failed;
mod folder;
mod invocation;
mod rerun;
mod route;
mod scene;
mod template;
mod tools;

use std::sync::Arc;

use crate::diagnose::gather::move_into;
use crate::line::Position;
use crate::model::{Finding, Role, Target, Tests};
use crate::rules::Rules;
use crate::rules::scan::JobText;
use case::Case;
use clues::Clues;
use scene::Scene;

pub use rerun::{Unselectable, only_failed_tests};

/// Gives each finding its command, and what the log shows of its folder and its paths. Returns the script in which
/// the first of them was printed.
pub fn add_commands(
    text: JobText,
    rules: &Rules,
    tests: Option<&Tests>,
    findings: &mut [Finding],
) -> Option<Arc<str>> {
    if findings.is_empty() {
        return None;
    }
    let clues = Clues::around(text, rules, findings, tests);
    let mut first_script = None;
    for index in 0..findings.len() {
        let at = Position::of_headline(&findings[index]);
        let scene = Scene::of(text, rules, &clues, at);
        if index == 0 {
            first_script = scene.script().map(|script| script.command);
        }
        add_places(&mut findings[index], &scene, text);
        let finding = &findings[index];
        let target = target_of(finding, tests);
        let result = target.and_then(|target| tests?.result_of(target));
        let name = result.map(|result| &result.name).or(target);
        let tools = tools::concerned_with(finding, result, findings);
        let case = Case {
            text,
            rules,
            finding,
            target: name.map(|name| &**name),
            scene: &scene,
        };
        findings[index].reproduce = case.command(&tools);
    }
    first_script
}

/// A cause that names none, such as a time limit, is that of the one test which never ended.
fn target_of<'a>(finding: &'a Finding, tests: Option<&'a Tests>) -> Option<&'a Target> {
    let unfinished = tests.map_or(&[][..], |tests| &tests.unfinished);
    match (finding.targets.first(), unfinished) {
        (None, [only]) if finding.role == Role::Cause && finding.location.is_none() => Some(only),
        (target, _) => target,
    }
}

fn add_places(finding: &mut Finding, scene: &Scene, text: JobText) {
    finding.tool_folder = scene.tool_folder();
    // Outside a workspace the folder is likely the root, from which the places are named already.
    if finding.package_folder.is_none()
        && scene.clue("workspace").is_some()
        && let Some(folder) = scene.clue("directory")
    {
        move_into(folder.to_string(), finding);
    }
    // A local command's root is where it ran, which may be below its checkout's.
    if text.job.local.is_none() {
        finding.add_paths(|frame| scene.checkout.path_from_root(&frame.location.file));
    }
}
