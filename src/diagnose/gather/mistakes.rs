//! Makes one finding of the errors that one mistake sets off in a library's templates.

use crate::diagnose::extract::Candidate;
use crate::line::Position;
use crate::model::{Kind, Location, Role};

#[derive(Default)]
pub struct Mistakes {
    latest: Option<Mistake>,
}

/// A compile error, which the errors in libraries right below it may follow from.
struct Mistake {
    sameness: u64,
    location: Option<Location>,
    end: Position,
}

impl Mistakes {
    /// Joins a candidate to the mistake above it, or notes it as a new one. A compiler tells how it got into a template
    /// only for the first of the errors there.
    pub fn join(&mut self, candidate: &mut Candidate) {
        let finding = &mut candidate.finding;
        if finding.kind != Kind::Compile || finding.role != Role::Error {
            return;
        }
        let end = Position::end_of(finding.extent);
        if let Some(mistake) = &mut self.latest
            && candidate.is_in_library
            && mistake.end.log == end.log
            && finding.extent.first <= mistake.end.line + 1
        {
            candidate.sameness = mistake.sameness;
            finding.location.clone_from(&mistake.location);
            candidate.source_line = finding.source_line();
            candidate.unit = None;
            mistake.end = end;
        } else if candidate.is_instantiation || !candidate.is_in_library {
            self.latest = Some(Mistake {
                sameness: candidate.sameness,
                location: finding.location.clone(),
                end,
            });
        }
    }
}
