//! Which finding is meant: the pinned one, the one under the cursor, or that of the detail pane.

use super::State;
use super::detail::FindingKey;
use crate::engine::Report;
use crate::model::{Failure, Finding, Span, Status};

/// A finding, and the one of its occurrences that the cursor is in.
#[derive(Clone, Copy)]
pub struct FindingHere<'a> {
    pub finding: &'a Finding,
    pub extent: Span,
}

impl State {
    /// The job's cause, or while it runs its first error.
    pub fn pinned(&self) -> Option<&Finding> {
        let job = self.job()?;
        if job.status != Status::Running || job.cause().is_some() {
            return job.cause();
        }
        let errors = job
            .findings()
            .iter()
            .filter(|finding| job.is_failed_by(finding));
        errors.min_by_key(|finding| finding.line)
    }

    /// Those of the selected job, and those of no job.
    fn findings<'a>(&self, report: &'a Report) -> impl Iterator<Item = &'a Finding> + use<'a> {
        let job = report.runs.job(self.cell);
        let of_job = job.into_iter().flat_map(|job| job.findings());
        of_job.chain(&report.unattributed)
    }

    /// The innermost marked finding that the cursor is in. The result borrows `report` and not the state, so the
    /// caller can change the state while it holds it.
    pub fn finding_here<'a>(&self, report: &'a Report) -> Option<FindingHere<'a>> {
        if self.is_blank {
            return None;
        }
        let here = self.here()?;
        let log = self.log()?;
        let mut around = Vec::new();
        for finding in self.findings(report) {
            let is_marked = !finding.guess || log.mark_at(finding.line).is_some();
            for extent in finding.extents() {
                if is_marked && here.is_in(extent) {
                    around.push(FindingHere { finding, extent });
                }
            }
        }
        around.into_iter().min_by_key(|candidate| {
            let is_off_headline = candidate.finding.line != here.line;
            // One link's further symbols are repeats within its extent.
            let is_repeat = candidate.extent != candidate.finding.extent;
            (is_off_headline, is_repeat, candidate.extent.lines())
        })
    }

    /// The finding that the detail pane is about.
    pub fn detailed(&self) -> Option<&Finding> {
        let key = self.detail.finding?;
        self.findings(self.report())
            .find(|finding| FindingKey::of(finding) == key)
    }

    /// The failure of the finding under the cursor, or else of the job's cause.
    pub fn failure_here(&self) -> Option<&Failure> {
        let mut findings = self.detailed().into_iter().chain(self.pinned());
        findings.find_map(|finding| self.report().history.failure_of(self.cell, finding))
    }
}
