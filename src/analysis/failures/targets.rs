//! A failure's targets. Where their histories differ, the failure is split, so that a flaky test hides no new one.

use std::collections::HashMap;

use super::history::{Histories, earlier_streak};
use super::on_base::Base;
use super::parts::{Excuses, part_signature};
use crate::analysis::sightings::{by_run, put_in_order};
use crate::analysis::{Cell, Report};
use crate::model::{Failure, Role, Sighting, Target};

/// What there is to compare failures with.
pub struct Past<'a> {
    pub histories: Option<&'a Histories<'a>>,
    pub base: Option<&'a Base<'a>>,
}

impl Past<'_> {
    /// A copy of `failure` with the past of one target's sightings, and as yet no targets or sightings.
    fn describe(
        &self,
        failure: &Failure,
        sightings: &[Sighting],
        target: Option<&Target>,
    ) -> Failure {
        let mut described = Failure {
            message: failure.message.clone(),
            targets: Vec::new(),
            history: None,
            since: None,
            on_base: None,
            only_on: None,
            seen: Vec::new(),
            ..*failure
        };
        if let Some(histories) = self.histories {
            described.history = Some(histories.of(sightings, target));
            described.since = histories.since(sightings, target);
        }
        if let Some(base) = self.base {
            described.on_base = base.has(failure.signature, sightings, target);
        }
        described
    }
}

/// The sightings of one target.
struct Seen {
    target: Target,
    sightings: Vec<Sighting>,
}

/// The targets of each job's errors, by signature. Tests have theirs even past the limit of the findings.
pub struct Targets<'a> {
    report: &'a Report,
    by_signature: HashMap<(Cell, u64), Vec<Target>>,
}

impl<'a> Targets<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut by_signature: HashMap<_, Vec<Target>> = HashMap::new();
        for (cell, job) in report.cells() {
            for finding in &job.findings {
                if job.is_troubled_by(finding) && !finding.targets.is_empty() {
                    let targets = by_signature.entry((cell, finding.signature)).or_default();
                    targets.extend(finding.targets.iter().cloned());
                }
            }
            for result in job.tests.iter().flat_map(|tests| &tests.results) {
                if let Some(signature) = result.signature {
                    let targets = by_signature.entry((cell, signature)).or_default();
                    targets.push(result.id.clone());
                }
            }
        }
        Self {
            report,
            by_signature,
        }
    }

    /// In the order of the newest run. A sighting with no target counts for all of them.
    fn of(&self, failure: &Failure) -> Vec<Seen> {
        let mut all: Vec<Seen> = Vec::new();
        let mut positions = HashMap::new();
        let mut untargeted = Vec::new();
        for in_run in by_run(&failure.seen).rev() {
            for &sighting in in_run {
                let key = (Cell::of(&sighting), failure.signature);
                let Some(targets) = self.by_signature.get(&key) else {
                    untargeted.push(sighting);
                    continue;
                };
                for target in targets {
                    let position = *positions.entry(target).or_insert(all.len());
                    if position == all.len() {
                        all.push(Seen {
                            target: target.clone(),
                            sightings: Vec::new(),
                        });
                    }
                    all[position].sightings.push(sighting);
                }
            }
        }
        for seen in &mut all {
            seen.sightings.extend(&untargeted);
            put_in_order(&mut seen.sightings);
        }
        all
    }

    /// The failure with its targets and its past. Targets that differ in their history or on the base are separate parts.
    pub fn split(&self, failure: Failure, past: &Past) -> Vec<Failure> {
        let all = self.of(&failure);
        if all.is_empty() {
            let mut whole = past.describe(&failure, &failure.seen, None);
            whole.seen = failure.seen;
            return vec![whole];
        }

        let mut parts: Vec<Failure> = Vec::new();
        for mut seen in all {
            let of_target = past.describe(&failure, &seen.sightings, Some(&seen.target));
            let since = of_target.since;
            let known = parts.iter().position(|part| {
                part.history == of_target.history && part.on_base == of_target.on_base
            });
            let part = match known {
                Some(position) => &mut parts[position],
                None => parts.push_mut(of_target),
            };
            part.since = part.since.into_iter().chain(since).reduce(earlier_streak);
            part.targets.push(seen.target);
            part.seen.append(&mut seen.sightings);
        }
        parts.sort_by_key(Excuses::of);
        let is_split = parts.len() > 1;
        for (position, part) in parts.iter_mut().enumerate() {
            put_in_order(&mut part.seen);
            if is_split {
                part.split_from = Some(failure.signature);
                self.reword(part);
            }
            if position > 0 {
                part.signature = part_signature(part);
            }
        }
        parts
    }

    /// Gives a part the message and the standing of its own targets.
    fn reword(&self, part: &mut Failure) {
        let signature = part.signature;
        let first = &part.targets[0];
        part.is_cause = false;
        for sighting in &mut part.seen {
            let Some(job) = self.report.job(Cell::of(sighting)) else {
                continue;
            };
            let mut findings = job.findings.iter();
            let with_target = findings.position(|finding| {
                finding.signature == signature && finding.targets.contains(first)
            });
            sighting.finding = with_target.or(sighting.finding);
            let Some(finding) = self.report.finding(sighting) else {
                continue;
            };
            sighting.log = finding.extent.log;
            sighting.line = finding.line;
            part.is_cause |= finding.role == Role::Cause;
            if finding.targets.first() == Some(first) {
                part.message.clone_from(&finding.message);
            } else if let Some(reason) = &finding.reason {
                part.message = format!("{first}: {reason}");
            }
            if let Some(tests) = &job.tests
                && let Some(result) = tests.result_of(first)
            {
                sighting.log = result.log;
                sighting.line = result.line;
            }
        }
    }
}
