//! Checks rules and wording against the samples that they carry, through the real scan.

use super::{diagnose, unranked_findings};
use crate::model::{Finding, Span, Status};
use crate::rules::recipes::Recipe;
use crate::rules::{Definitions, JobText, Phrase, Rule, RuleClass, Rules, SampleLog};

/// Returns a message for each sample that `definitions` disagree with. `rules` must include the definitions.
pub fn check(rules: &Rules, definitions: &Definitions) -> Vec<String> {
    let mut faults = Vec::new();
    for written in &definitions.rules {
        let rule = Rule::from(written.clone());
        faults.extend(check_rule(rules, &rule));
    }
    for phrase in &definitions.phrases {
        faults.extend(check_phrase(&phrase.guarded()));
    }
    for recipe in &definitions.recipes.reproduce {
        faults.extend(check_recipe(rules, recipe));
    }
    for sample in definitions.prefixes.iter().flat_map(|words| &words.samples) {
        let line = format!("{sample}text");
        if rules.wording().prefixes.content(&line) != "text" {
            faults.push(format!("prefix: {sample:?} does not come off"));
        }
    }
    faults
}

fn check_rule(rules: &Rules, rule: &Rule) -> Vec<String> {
    let id = rule.id();
    let mut faults = Vec::new();
    for (index, sample) in rule.samples.texts.iter().enumerate() {
        let sample = sample.trim_end();
        let outcome = match rule.role.finding_role() {
            Some(_) => check_finding(rules, &id, sample, rule.samples.gives.get(index)),
            None => check_line(rules, rule, sample),
        };
        if let Err(fault) = outcome {
            faults.push(format!("{id}: sample {}: {fault}", index + 1));
        }
    }
    for text in &rule.samples.ignores {
        if rule.role.class() != RuleClass::Findings && rule.pattern.matches(text) {
            faults.push(format!("{id}: it does not ignore {text:?}"));
        }
        match findings_in(rules, text) {
            Ok(findings) if findings.iter().all(|finding| finding.rule != id) => {}
            Ok(_) => faults.push(format!("{id}: it does not ignore {text:?}")),
            Err(fault) => faults.push(format!("{id}: {fault}")),
        }
    }
    faults
}

/// Checks a rule that makes no findings: it must win the sample's line.
fn check_line(rules: &Rules, rule: &Rule, sample: &str) -> Result<(), String> {
    let mut matches = rules.matches_in_all_classes(sample);
    let winner = match matches.find(|matched| rules.class(matched.rule) == rule.role.class()) {
        Some(best) => rules.get(best.rule).id(),
        None => "no rule".to_owned(),
    };
    if winner != rule.id() {
        return Err(format!("matched by {winner}"));
    }
    Ok(())
}

fn check_finding(
    rules: &Rules,
    id: &str,
    sample: &str,
    gives: Option<&String>,
) -> Result<(), String> {
    let findings = findings_in(rules, sample)?;
    let Some(finding) = findings.iter().find(|finding| finding.rule == id) else {
        let winner = findings.first().map_or("no rule", |finding| &finding.rule);
        return Err(format!("matched by {winner}"));
    };
    let lines = sample.lines().count() as u64;
    let Span { first, last, .. } = finding.extent;
    if first != 1 || last != lines {
        return Err(format!(
            "the finding covers lines {first} to {last} of {lines}"
        ));
    }
    if gives.is_some_and(|wanted| *wanted != finding.message) {
        return Err(format!("the message is {:?}", finding.message));
    }
    Ok(())
}

/// All the findings in the log of a failed job, before a ranking hides any.
pub(super) fn findings_in(rules: &Rules, text: &str) -> Result<Vec<Finding>, String> {
    let log = SampleLog::scan(text.as_bytes(), rules).map_err(|error| error.to_string())?;
    let job = log.job(Status::Failed);
    let text = JobText {
        job: &job,
        logs: &log,
    };
    let scored = unranked_findings(text, rules);
    Ok(scored.into_iter().map(|entry| entry.finding).collect())
}

fn check_phrase(phrase: &Phrase) -> Vec<String> {
    let name = format!("wording {:?}", phrase.pattern.source);
    let mut faults = Vec::new();
    for sample in &phrase.samples {
        if !phrase.matches(&phrase.as_seen(sample)) {
            faults.push(format!("{name}: it does not match {sample:?}"));
        }
    }
    for text in &phrase.ignores {
        if phrase.matches(&phrase.as_seen(text)) {
            faults.push(format!("{name}: it does not ignore {text:?}"));
        }
    }
    faults
}

fn check_recipe(rules: &Rules, recipe: &Recipe) -> Vec<String> {
    let name = format!("reproduce {:?}", recipe.command);
    let mut faults = Vec::new();
    if let Some(program) = &recipe.program
        && rules.recipes().program(program).is_none()
    {
        faults.push(format!("{name}: no program is called {program:?}"));
    }
    for (sample, wanted) in recipe.samples.iter().zip(&recipe.gives) {
        let command = command_for(rules, sample).unwrap_or_default();
        if command != *wanted {
            faults.push(format!("{name}: it gives {command:?}, not {wanted:?}"));
        }
    }
    faults
}

/// The command that reproduces the cause in the log of a failed job.
fn command_for(rules: &Rules, text: &str) -> Option<String> {
    let log = SampleLog::scan(text.as_bytes(), rules).ok()?;
    let job = log.job(Status::Failed);
    let text = JobText {
        job: &job,
        logs: &log,
    };
    let diagnosis = diagnose(text, rules, None);
    let cause = diagnosis.findings.first()?;
    Some(cause.reproduce.as_ref()?.to_string())
}
