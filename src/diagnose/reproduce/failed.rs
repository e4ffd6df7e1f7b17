//! What a log says of one failed test, as values for the templates of a partial rerun.

use super::case::lines_of;
use super::clues::Clues;
use super::scene::Scene;
use super::template::{self, Value, Values};
use crate::line::Position;
use crate::model::{Finding, Occurrence, TestResult};
use crate::rules::recipes::Rerun;
use crate::rules::{Groups, JobText, Rules};

/// A failed test, with its report and the clues around that.
pub struct Failed<'a> {
    pub result: &'a TestResult,
    /// Its runner, or else the tool whose rule read its report.
    tool: Option<&'a str>,
    lines: Vec<String>,
    pub scene: Scene<'a>,
}

impl<'a> Failed<'a> {
    pub fn of(
        result: &'a TestResult,
        findings: &'a [Finding],
        text: JobText<'a>,
        rules: &'a Rules,
        clues: &'a Clues,
    ) -> Self {
        let TestResult { log, line, .. } = *result;
        let mut findings = findings.iter();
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
    pub fn fill(&self, template: &str, rerun: &Rerun) -> Option<Vec<String>> {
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
        let lookup = |name: &str| match groups.get(name) {
            Some(text) => Some(Value::Text(text.to_owned())),
            None => self.fact(name),
        };
        let values = Values {
            spelling: &rerun.spelling,
            ..Values::plain(&lookup)
        };
        template::fill(template, &values)
    }

    /// Its package, or a group of a clue.
    pub fn fact(&self, name: &str) -> Option<Value> {
        let text = match name {
            "package" => self.result.package.clone(),
            _ => self.scene.clue(name),
        };
        Some(Value::Text(text?.to_string()))
    }
}
