//! Gives compile and link errors their targets: the one that the build tool says failed, or else the translation unit.

use super::repeats::FindingId;
use crate::diagnose::extract::Candidate;
use crate::line::Stream;
use crate::model::{Kind, Role, Target};
use crate::rules::Rule;
use crate::text::path::file_name;

/// Once this many errors are unclaimed, they all fall back to their translation units.
const MOST_UNCLAIMED: usize = 1000;
const OBJECTS: [&str; 4] = [".o", ".obj", ".lo", ".os"];

#[derive(Default)]
pub struct BuildTargets {
    /// The target that was named ahead of its errors, as by Ninja's `FAILED: main.c.o`, and its stream.
    announced: Option<(Stream, Target)>,
    /// The errors that a later consequence may claim, as `make: *** [main.o] Error 1` does.
    unclaimed: Vec<UnclaimedError>,
    /// The targets that are settled, until the caller drains them.
    pub decided: Vec<(FindingId, Target)>,
}

struct UnclaimedError {
    finding_id: FindingId,
    stream: Stream,
    kind: Kind,
    unit: Option<String>,
}

impl BuildTargets {
    /// Adds a candidate, which became part of the finding `finding_id`.
    pub fn add(&mut self, inputs: TargetInputs, finding_id: FindingId, rule: &Rule) {
        if inputs.role == Role::Consequence {
            return self.add_consequence(inputs, rule);
        }
        let is_of_build = matches!(rule.kind, Kind::Compile | Kind::Link);
        if inputs.role != Role::Error || !is_of_build || inputs.target.is_some() {
            return;
        }
        if let Some((stream, target)) = &self.announced
            && *stream == inputs.stream
        {
            return self.decided.push((finding_id, target.clone()));
        }
        if self.unclaimed.len() == MOST_UNCLAIMED {
            self.finish();
        }
        self.unclaimed.push(UnclaimedError {
            finding_id,
            stream: inputs.stream,
            kind: rule.kind,
            unit: inputs.unit,
        });
    }

    fn add_consequence(&mut self, inputs: TargetInputs, rule: &Rule) {
        let is_of_build = matches!(rule.kind, Kind::Compile | Kind::Link);
        if rule.stops && !is_of_build {
            self.announced = None;
        }
        let Some(target) = inputs.target else {
            return;
        };
        let stream = inputs.stream;
        if rule.leads {
            self.announced = Some((stream, target));
            return;
        }
        // Parallel jobs report in any order, so an object file must be named after the error's unit.
        let object = OBJECTS.iter().find_map(|end| target.strip_suffix(end));
        let claims = |error: &mut UnclaimedError| {
            let is_of_target = match (object, &error.unit) {
                (Some(object), Some(unit)) => {
                    error.kind == Kind::Compile && stem(object).ends_with(stem(unit))
                }
                (Some(_), None) => false,
                (None, _) => error.kind == Kind::Link || is_of_build,
            };
            is_of_target && error.stream == stream
        };
        for error in self.unclaimed.extract_if(.., claims) {
            self.decided.push((error.finding_id, target.clone()));
        }
    }

    /// Gives each unclaimed compile error its translation unit as its target.
    pub fn finish(&mut self) {
        for error in self.unclaimed.drain(..) {
            if let Some(unit) = error.unit
                && error.kind == Kind::Compile
            {
                self.decided.push((error.finding_id, unit.into()));
            }
        }
    }
}

/// The parts of a candidate that decide its target, copied because the shortlist takes the candidate.
pub struct TargetInputs {
    role: Role,
    stream: Stream,
    target: Option<Target>,
    unit: Option<String>,
}

impl TargetInputs {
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
