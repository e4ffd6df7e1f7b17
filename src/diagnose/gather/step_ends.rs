//! What the passes and findings in the failing steps show of how those ended.

use crate::diagnose::extract::Candidate;
use crate::diagnose::rank::{Ending, OutputEnd, Pass, Scored};
use crate::model::Role;
use crate::rules::scan::JobHit;
use crate::rules::{Rule, Wraps};

#[derive(Default)]
pub struct StepEnds<'a> {
    pub ending: Ending<'a>,
    /// The first in the failing steps.
    pub first_consequence: Option<Scored<'a>>,
    /// Of the first failing step.
    pub output_end: Option<OutputEnd>,
    /// The last in the first failing step.
    pub last_pass: Option<Pass>,
}

impl<'a> StepEnds<'a> {
    /// `step` is which of the failing steps the hit is in.
    pub fn add_pass(&mut self, rule: &'a Rule, hit: JobHit, step: usize) {
        self.ending.add_pass(rule, hit.stream, hit.at);
        if step != 0 {
            return;
        }
        self.last_pass = Some(Pass {
            at: hit.at,
            stream: hit.stream,
        });
        if let Some(end) = self.output_end
            && !end.stream.is_apart_from(hit.stream)
        {
            self.output_end = None;
        }
    }

    pub fn add_candidate(&mut self, rule: &'a Rule, candidate: &Candidate, step: usize) {
        self.ending.add_finding(rule, candidate);
        let is_consequence = candidate.finding.role == Role::Consequence;
        if is_consequence && self.first_consequence.is_none() {
            self.first_consequence = Some(Scored {
                finding: candidate.finding.clone(),
                rule,
                hit: Some(candidate.hit),
                stream: candidate.stream,
                is_hollow: candidate.is_hollow,
                step: Some(step),
            });
        }
        let ends_output = is_consequence || rule.wraps == Some(Wraps::Above);
        if ends_output && step == 0 && self.output_end.is_none() {
            self.output_end = Some(OutputEnd {
                line: candidate.finding.extent.first,
                stream: candidate.stream,
            });
        }
    }
}
