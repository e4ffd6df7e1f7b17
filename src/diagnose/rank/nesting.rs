//! The wrappers around the cause.

use super::scored::Scored;
use crate::model::{Role, Score, Via};

/// Makes the wrappers of the cause, which is the first of `scored`, its consequences, and lists them in it.
pub fn wrap_cause(scored: &mut [Scored]) {
    let Some((cause, others)) = scored.split_first_mut() else {
        return;
    };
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
        if cause.finding.via.iter().all(|via| via.tool != finding.tool) {
            cause.finding.via.push(Via {
                tool: finding.tool.clone(),
                line: finding.line,
            });
        }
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
        && !wrapper.voice.is_apart_from(cause.voice);
    is_wrapper_s_line && is_near && extent.last >= cause.finding.line
}
