//! How many findings a job lists, and what is kept of the rest.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::repeats::Identity;
use crate::model::{Finding, Role, Unlisted};

pub fn most_listed(role: Role) -> usize {
    match role {
        Role::Cause | Role::Error => 200,
        Role::Consequence => 50,
        Role::Warning => 100,
    }
}

#[derive(Default)]
pub struct Overflow {
    /// The hits that were not read, each of which may be a finding of its own, and the findings cut from the list.
    unread: u64,
    /// A finding that is let go may come again.
    dropped: FxHashSet<u64>,
    /// The first of the errors with each signature that had a part in the failure.
    errors: BTreeMap<u64, Unlisted>,
}

impl Overflow {
    pub fn add_unread(&mut self) {
        self.unread += 1;
    }

    /// Counts a scored finding that will not be listed.
    pub fn add(&mut self, identity: Identity, finding: &Finding) {
        if !finding.guess {
            self.dropped.insert(identity.digest());
            self.keep_signature(finding);
        }
    }

    /// Takes back a finding that was counted, and is listed after all or is no more.
    pub fn remove(&mut self, identity: Identity) {
        self.dropped.remove(&identity.digest());
    }

    pub fn remove_signature(&mut self, signature: u64) {
        self.errors.remove(&signature);
    }

    fn keep_signature(&mut self, finding: &Finding) {
        if finding.role == Role::Error && !finding.is_incidental() {
            self.errors.entry(finding.signature).or_insert(Unlisted {
                signature: finding.signature,
                fingerprint: finding.fingerprint,
                log: finding.extent.log,
                line: finding.line,
            });
        }
    }

    /// Takes the findings that are past the limits out of a ranked list.
    pub fn trim(&mut self, findings: &mut Vec<Finding>) {
        let mut listed: BTreeMap<Role, usize> = BTreeMap::new();
        findings.retain(|finding| {
            let count = listed.entry(finding.role).or_default();
            *count += 1;
            let has_room = *count <= most_listed(finding.role);
            if !has_room && !finding.guess {
                self.unread += 1;
                self.keep_signature(finding);
            }
            has_room
        });
        if let Some(cause) = findings.first_mut() {
            cause
                .rival
                .take_if(|rival| *rival > most_listed(Role::Error));
        }
    }

    /// How many findings there are besides the listed ones.
    pub fn count(&self) -> u64 {
        self.unread + self.dropped.len() as u64
    }

    /// The errors whose signature none of the `listed` ones has, in order of signature.
    pub fn into_unlisted(mut self, listed: &[Finding]) -> Vec<Unlisted> {
        for finding in listed {
            if finding.role <= Role::Error && !finding.is_incidental() {
                self.errors.remove(&finding.signature);
            }
        }
        self.errors.into_values().collect()
    }
}
