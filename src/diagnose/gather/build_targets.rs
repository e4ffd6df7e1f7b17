//! Gives compile and link errors their targets: what the build tool says has failed, or else the unit.

use super::repeats::Identity;
use crate::diagnose::extract::Candidate;
use crate::line::Stream;
use crate::model::{Kind, Role, Target};
use crate::rules::Rule;
use crate::text::path::file_name;

/// Past this many errors that no consequence has claimed, the earliest keeps its unit.
const MOST_WAITING: usize = 1000;
const OBJECTS: [&str; 4] = [".o", ".obj", ".lo", ".os"];

#[derive(Default)]
pub struct BuildTargets {
    /// The target that the errors which come now belong to.
    leading: Option<(Stream, Target)>,
    waiting: Vec<Waiting>,
    /// What has been decided, and not yet been taken.
    pub decided: Vec<(Identity, Target)>,
}

struct Waiting {
    identity: Identity,
    stream: Stream,
    kind: Kind,
    unit: Option<String>,
}

impl BuildTargets {
    /// `identity` is that of the finding which the candidate became.
    pub fn add(&mut self, facts: BuildFacts, identity: Identity, rule: &Rule) {
        if facts.role == Role::Consequence {
            return self.add_consequence(facts, rule);
        }
        let is_of_build = matches!(rule.kind, Kind::Compile | Kind::Link);
        if facts.role != Role::Error || !is_of_build || facts.target.is_some() {
            return;
        }
        if let Some((stream, target)) = &self.leading
            && *stream == facts.stream
        {
            return self.decided.push((identity, target.clone()));
        }
        if self.waiting.len() == MOST_WAITING {
            self.finish();
        }
        self.waiting.push(Waiting {
            identity,
            stream: facts.stream,
            kind: rule.kind,
            unit: facts.unit,
        });
    }

    fn add_consequence(&mut self, facts: BuildFacts, rule: &Rule) {
        let is_of_build = matches!(rule.kind, Kind::Compile | Kind::Link);
        if rule.stops && !is_of_build {
            self.leading = None;
        }
        let Some(target) = facts.target else {
            return;
        };
        let stream = facts.stream;
        if rule.leads {
            self.leading = Some((stream, target));
            return;
        }
        // Parallel jobs report in any order, so an object file must be named after the error's unit.
        let object = OBJECTS.iter().find_map(|end| target.strip_suffix(end));
        let claims = |error: &mut Waiting| {
            let is_of_target = match (object, &error.unit) {
                (Some(object), Some(unit)) => {
                    error.kind == Kind::Compile && stem(object).ends_with(stem(unit))
                }
                (Some(_), None) => false,
                (None, _) => error.kind == Kind::Link || is_of_build,
            };
            is_of_target && error.stream == stream
        };
        for error in self.waiting.extract_if(.., claims) {
            self.decided.push((error.identity, target.clone()));
        }
    }

    /// Gives the errors that still wait their units.
    pub fn finish(&mut self) {
        for error in self.waiting.drain(..) {
            if let Some(unit) = error.unit
                && error.kind == Kind::Compile
            {
                self.decided.push((error.identity, unit.into()));
            }
        }
    }
}

/// What a candidate's target depends on. It outlives the candidate, which the shortlist takes.
pub struct BuildFacts {
    role: Role,
    stream: Stream,
    target: Option<Target>,
    unit: Option<String>,
}

impl BuildFacts {
    pub fn take_from(candidate: &mut Candidate) -> Self {
        Self {
            role: candidate.finding.role,
            stream: candidate.hit.stream,
            target: candidate.finding.targets.first().cloned(),
            unit: candidate.unit.take(),
        }
    }
}

/// `cart` of `src/cart.c`.
fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split('.').next().unwrap_or(name)
}
