//! `whyred rules`

use std::io::Write;

use anyhow::Result;

use super::args::RulesArgs;
use super::config::Config;
use crate::diagnose::samples;
use crate::line::Envelope;
use crate::rules::{Rule, Rules};
use crate::text::{count, sanitized};

pub fn run(args: &RulesArgs, out: &mut dyn Write) -> Result<u8> {
    let rules = match &args.check {
        Some(files) if !files.is_empty() => Config::from_files(files)?.rules,
        _ => Config::load()?.rules,
    };
    if args.check.is_some() {
        return check(&rules, out);
    }

    let mut listed = match &args.line {
        Some(line) => matching(&rules, line),
        None => by_name(&rules),
    };
    if let Some(filter) = &args.filter {
        listed.retain(|rule| rule.id().contains(filter));
    }
    if listed.is_empty() {
        writeln!(out, "no rule matches")?;
        return Ok(1);
    }
    let with_patterns = args.line.is_some() || args.filter.is_some();
    list(&listed, with_patterns, out)?;
    Ok(0)
}

fn check(rules: &Rules, out: &mut dyn Write) -> Result<u8> {
    let mut faults = Vec::new();
    let mut checked = 0;
    for definitions in rules.overrides().into_iter().chain([rules.users()]) {
        faults.extend(samples::check(rules, definitions));
        checked += definitions.rules.len() + definitions.phrases.len() + definitions.prefixes.len();
        checked += definitions.recipes.reproduce.len();
    }
    for fault in &faults {
        writeln!(out, "{}", sanitized(fault))?;
    }
    let checked = count(checked, "rule");
    writeln!(out, "{checked} checked, {}", count(faults.len(), "fault"))?;
    Ok(u8::from(!faults.is_empty()))
}

/// The rules that match `line`, best first.
fn matching<'a>(rules: &'a Rules, line: &str) -> Vec<&'a Rule> {
    let mut text = String::new();
    Envelope::default().tagged_text(line.as_bytes(), &mut text);
    let matches = rules.matches_in_all_classes(&text);
    matches.map(|matched| rules.get(matched.rule)).collect()
}

fn by_name(rules: &Rules) -> Vec<&Rule> {
    let mut all: Vec<&Rule> = rules.all().collect();
    all.sort_by_key(|rule| rule.id());
    all
}

fn list(rules: &[&Rule], with_patterns: bool, out: &mut dyn Write) -> Result<()> {
    let width = rules.iter().map(|rule| rule.id().len()).max().unwrap_or(0);
    writeln!(
        out,
        "{:width$}  {:11}  {:14}  precedence",
        "rule", "role", "kind"
    )?;
    for rule in rules {
        let remark = if rule.is_users { "  (yours)" } else { "" };
        writeln!(
            out,
            "{:width$}  {:11}  {:14}  {:10}{remark}",
            sanitized(&rule.id()),
            rule.role.word(),
            rule.kind.word(),
            rule.precedence
        )?;
        if with_patterns {
            writeln!(out, "    {}", sanitized(&rule.pattern.source))?;
        }
    }
    Ok(())
}
