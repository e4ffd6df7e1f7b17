//! The wrappers around the cause.

use super::scored::Scored;
use crate::model::{Finding, Kind, Role, Score, Via};

/// Makes the wrappers of the cause, which is the first of `scored`, its consequences, and lists them in it.
pub fn wrap_cause(scored: &mut [Scored]) {
    let Some((cause, others)) = scored.split_first_mut() else {
        return;
    };
    // The recipe that ran a command is the place of an error that the command ended with.
    let extent = cause.finding.extent;
    let is_next = |other: &&Scored| {
        let finding = &other.finding;
        finding.role == Role::Consequence
            && finding.extent.log == extent.log
            && finding.extent.first == extent.last + 1
    };
    if cause.finding.kind == Kind::Other
        && let Some(next) = others.iter().find(is_next)
    {
        lend_place(&next.finding, &mut cause.finding);
    }

    let mut wrappers: Vec<&mut Scored> = others
        .iter_mut()
        .filter(|other| wraps(other, cause))
        .collect();
    // A wrapper ends after all that is inside it.
    wrappers.sort_by_key(|wrapper| wrapper.finding.extent.last);
    for wrapper in wrappers {
        let finding = &mut wrapper.finding;
        finding.role = Role::Consequence;
        finding.score = Score::default();
        lend_place(finding, &mut cause.finding);
        if cause.finding.via.iter().all(|via| via.tool != finding.tool) {
            cause.finding.via.push(Via {
                tool: finding.tool.clone(),
                line: finding.line,
            });
        }
    }
}

/// Gives a cause that names no place that of the tool which ran it, such as a line of a Dockerfile.
fn lend_place(outer: &Finding, cause: &mut Finding) {
    if cause.location.is_some() {
        return;
    }
    if let Some(frame) = outer.frames.iter().find(|frame| frame.is_own) {
        cause.location = Some(frame.location.clone());
        cause.frames.push(frame.clone());
    }
}

fn wraps(wrapper: &Scored, cause: &Scored) -> bool {
    if wrapper.rule.wraps.is_none() {
        return false;
    }
    // A warning that a strict tool failed on has that tool's rule too.
    let is_wrapper_s_line = wrapper.finding.rule == wrapper.rule.id();
    let extent = wrapper.finding.extent;
    let is_near = wrapper.step == cause.step
        && extent.log == cause.finding.extent.log
        && !wrapper.stream.is_apart_from(cause.stream);
    is_wrapper_s_line && is_near && extent.last >= cause.finding.line
}
