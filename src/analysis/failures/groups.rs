//! Gathers jobs' errors into one failure for each signature.

use std::collections::HashMap;

use crate::analysis::{Cell, sightings};
use crate::model::{Failure, Finding, Job, Role, Sighting};

#[derive(Default)]
pub struct Groups {
    failures: Vec<Failure>,
    /// Where in `failures` each signature is.
    positions: HashMap<u64, usize>,
}

impl Groups {
    pub fn add_listed(&mut self, cell: Cell, job: &Job) {
        for (index, finding) in job.findings.iter().enumerate() {
            if !job.is_troubled_by(finding) {
                continue;
            }
            let failure = self.failure_of(finding);
            // The newest run words the message.
            if failure.seen.last().is_some_and(|last| last.run < cell.run) {
                failure.message.clone_from(&finding.message);
            }
            failure.is_cause |= finding.role == Role::Cause;
            failure.seen.push(Sighting {
                run: cell.run,
                job: cell.job,
                finding: Some(index),
                log: finding.extent.log,
                line: finding.line,
            });
        }
    }

    /// An error that no job lists has no message, so it makes no failure.
    pub fn add_unlisted(&mut self, cell: Cell, job: &Job) {
        for unlisted in job.unlisted.iter() {
            let Some(&position) = self.positions.get(&unlisted.signature) else {
                continue;
            };
            self.failures[position].seen.push(Sighting {
                run: cell.run,
                job: cell.job,
                finding: None,
                log: unlisted.log,
                line: unlisted.line,
            });
        }
    }

    fn failure_of(&mut self, finding: &Finding) -> &mut Failure {
        let next = self.failures.len();
        let position = *self.positions.entry(finding.signature).or_insert(next);
        if position == next {
            self.failures.push(Failure {
                signature: finding.signature,
                split_from: None,
                kind: finding.kind,
                message: finding.message.clone(),
                targets: Vec::new(),
                is_cause: false,
                history: None,
                on_base: None,
                since: None,
                only_on: None,
                seen: Vec::new(),
            });
        }
        &mut self.failures[position]
    }

    /// Keeps one sighting for each job: the first that was added.
    pub fn finish(mut self) -> Vec<Failure> {
        for failure in &mut self.failures {
            sightings::put_in_order(&mut failure.seen);
        }
        self.failures
    }
}
