//! `whyred rules`

use std::io::Write;

use anyhow::Result;

use super::{args, config};
use crate::diagnose::{Scratch, samples};
use crate::provider::Envelope;
use crate::text::inert;

pub fn run(args: &args::Rules, out: &mut dyn Write) -> Result<u8> {
    let rules = match &args.check {
        Some(files) if !files.is_empty() => config::rules_in(files)?,
        _ => config::rules()?,
    };
    if args.check.is_some() {
        let faults: Vec<_> = rules
            .users()
            .iter()
            .flat_map(|rule| samples::check(&rules, rule))
            .collect();
        faults
            .iter()
            .try_for_each(|fault| writeln!(out, "{}", inert(fault)))?;
        writeln!(
            out,
            "{} rules checked, {} faults",
            rules.users().len(),
            faults.len()
        )?;
        return Ok(u8::from(!faults.is_empty()));
    }

    let mut listed: Vec<_> = match &args.line {
        Some(line) => {
            let mut text = String::new();
            Envelope::default().tagged_text(line.as_bytes(), &mut text);
            rules
                .matches(&text, &mut Scratch::default())
                .map(|found| rules.get(found.rule))
                .collect()
        }
        None => rules.all().collect(),
    };
    listed.retain(|rule| {
        args.filter
            .as_ref()
            .is_none_or(|filter| rule.id().contains(filter))
    });
    if args.line.is_none() {
        listed.sort_by_key(|rule| rule.id());
    }
    if listed.is_empty() {
        writeln!(out, "no rule matches")?;
        return Ok(1);
    }
    let width = listed.iter().map(|rule| rule.id().len()).max().unwrap_or(0);
    writeln!(
        out,
        "{:width$}  {:11}  {:14}  weight",
        "rule", "role", "kind"
    )?;
    for rule in listed {
        let own = if rule.is_users { "  (yours)" } else { "" };
        writeln!(
            out,
            "{:width$}  {:11}  {:14}  {:6}{own}",
            inert(&rule.id()),
            rule.role.word(),
            rule.kind.word(),
            rule.weight
        )?;
        if args.line.is_some() || args.filter.is_some() {
            writeln!(out, "    {}", inert(&rule.pattern.source))?;
        }
    }
    Ok(0)
}
