//! Checks a rule against the samples that it carries.

use std::sync::Arc;

use super::evidence::Evidence;
use super::hits::Hits;
use super::job_text::Scanned;
use super::rule::Rule;
use super::rules::{Rules, Scratch};
use crate::buffer::{Buffer, Mark};
use crate::model::{Job, Span, Status};
use crate::provider::Envelope;

/// Each way in which `rule`, as one of `rules`, disagrees with its samples.
pub fn check(rules: &Rules, rule: &Rule) -> Vec<String> {
    let mut faults = Vec::new();
    for (at, sample) in rule.samples.iter().enumerate() {
        let fault = check_one(rules, rule, sample.trim_end(), rule.gives.get(at)).err();
        faults.extend(fault.map(|fault| format!("{}: sample {}: {fault}", rule.id(), at + 1)));
    }
    for text in &rule.ignores {
        if read(rules, text).is_ok_and(|evidence| {
            evidence
                .found
                .iter()
                .any(|found| found.finding.rule == rule.id())
        }) {
            faults.push(format!("{}: it does not ignore {text:?}", rule.id()));
        }
    }
    faults
}

fn read(rules: &Rules, sample: &str) -> Result<Evidence, String> {
    let (buffer, hits) = (Arc::new(Buffer::spool()), Hits::default());
    buffer
        .append(sample.as_bytes())
        .map_err(|error| error.to_string())?;
    buffer.close();
    buffer.advance(Mark::START, u64::MAX, || (), |(), _| (), |_, ()| ());
    let spans = vec![Span {
        log: 0,
        first: 1,
        last: buffer.extent().lines(),
    }];
    let job = Job {
        status: Status::Failed,
        spans,
        ..Job::default()
    };
    Ok(Evidence::gather(
        rules,
        &|_| Scanned {
            buffer: &buffer,
            envelope: Envelope::default(),
            hits: &hits,
        },
        &job,
        1,
    ))
}

fn check_one(
    rules: &Rules,
    rule: &Rule,
    sample: &str,
    gives: Option<&String>,
) -> Result<(), String> {
    if rule.role.role().is_none() {
        let best = rules
            .matches(sample, &mut Scratch::default())
            .next()
            .map(|found| rules.get(found.rule).id());
        return if best == Some(rule.id()) {
            Ok(())
        } else {
            Err(format!("matched by {}", best.unwrap_or("no rule".into())))
        };
    }
    let findings: Vec<_> = read(rules, sample)?
        .found
        .into_iter()
        .map(|found| found.finding)
        .collect();
    let Some(finding) = findings.iter().find(|finding| finding.rule == rule.id()) else {
        return Err(format!(
            "matched by {}",
            findings.first().map_or("no rule", |finding| &finding.rule)
        ));
    };
    let (lines, Span { first, last, .. }) = (sample.lines().count() as u64, finding.extent);
    if (first, last) != (1, lines) {
        return Err(format!(
            "the finding covers lines {first} to {last} of {lines}"
        ));
    }
    match gives {
        Some(wanted) if *wanted != finding.message => {
            Err(format!("the message is {:?}", finding.message))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_agrees_with_its_samples() {
        let (rules, mut faults, mut count) = (Rules::new(Vec::new()), Vec::new(), 0);
        for entry in
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/rules")).unwrap()
        {
            let path = entry.unwrap().path();
            let (tool, text) = (
                path.file_stem().unwrap().to_str().unwrap(),
                std::fs::read_to_string(&path).unwrap(),
            );
            for rule in crate::diagnose::config::parse(tool, tool, &text).unwrap() {
                faults.extend(
                    rule.samples
                        .is_empty()
                        .then(|| format!("{}: no sample", rule.id())),
                );
                faults.extend(check(&rules, &rule));
                count += 1;
            }
        }
        assert_eq!(count, rules.all().count());
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
