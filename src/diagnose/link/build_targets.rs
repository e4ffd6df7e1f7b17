//! Gives compile and link errors their targets: the one that the build tool says failed, or else the translation unit.

use super::repeats::{FindingId, Repeats};
use crate::diagnose::extract::Candidate;
use crate::line::Stream;
use crate::model::{Kind, Role, Target};
use crate::rules::Rule;
use crate::text::path::file_name;

/// Once this many errors are unclaimed, they all fall back to their translation units.
const MOST_UNCLAIMED: usize = 1000;
const OBJECTS: [&str; 4] = [".o", ".obj", ".lo", ".os"];

#[derive(Clone, Default)]
pub struct BuildTargets {
    /// The target that was named ahead of its errors, as by Ninja's `FAILED: main.c.o`, and its stream.
    announced: Option<(Stream, Target)>,
    /// The errors that a later consequence may claim, as `make: *** [main.o] Error 1` does.
    unclaimed: Vec<UnclaimedError>,
}

#[derive(Clone)]
struct UnclaimedError {
    finding_id: FindingId,
    stream: Stream,
    kind: Kind,
    unit: Option<String>,
}

impl BuildTargets {
    /// Adds a candidate, which became part of the finding `finding_id`. The targets that this settles go to `repeats`.
    pub fn add(
        &mut self,
        candidate: &Candidate,
        finding_id: FindingId,
        rule: &Rule,
        repeats: &mut Repeats,
    ) {
        let finding = &candidate.finding;
        if finding.role == Role::Consequence {
            return self.add_consequence(candidate, rule, repeats);
        }
        let is_of_build = matches!(rule.kind, Kind::Compile | Kind::Link);
        if finding.role != Role::Error || !is_of_build || !finding.targets.is_empty() {
            return;
        }
        if let Some((stream, target)) = &self.announced
            && *stream == candidate.hit.stream
        {
            return repeats.add_target(finding_id, target.clone());
        }
        if self.unclaimed.len() == MOST_UNCLAIMED {
            self.finish(repeats);
        }
        self.unclaimed.push(UnclaimedError {
            finding_id,
            stream: candidate.hit.stream,
            kind: rule.kind,
            unit: candidate.unit.clone(),
        });
    }

    fn add_consequence(&mut self, candidate: &Candidate, rule: &Rule, repeats: &mut Repeats) {
        let is_of_build = matches!(rule.kind, Kind::Compile | Kind::Link);
        if rule.stops && !is_of_build {
            self.announced = None;
        }
        let Some(target) = candidate.finding.targets.first() else {
            return;
        };
        let stream = candidate.hit.stream;
        if rule.leads {
            self.announced = Some((stream, target.clone()));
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
            repeats.add_target(error.finding_id, target.clone());
        }
    }

    /// Gives each unclaimed compile error its translation unit as its target.
    pub fn finish(&mut self, repeats: &mut Repeats) {
        for error in self.unclaimed.drain(..) {
            if let Some(unit) = error.unit
                && error.kind == Kind::Compile
            {
                repeats.add_target(error.finding_id, unit.into());
            }
        }
    }
}

/// `cart` of `src/cart.c`.
fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split('.').next().unwrap_or(name)
}
