//! What is said of how a job ended.

use super::amounts::count;
use crate::model::{Finding, Job, Role, Run, Status};
use crate::text::pattern;

/// It failed, and neither a cause nor a job that it started says why.
pub fn is_unexplained(job: &Job) -> bool {
    job.status == Status::Failed && job.cause().is_none() && !job.delegates
}

/// What there is to say of a job in one line: its cause, or why it has none.
pub fn explanation(run: &Run, job: &Job) -> Option<String> {
    if let Some(cause) = job.cause() {
        let lead = if cause.guess { "guess: " } else { "" };
        return Some(format!("{lead}{}", cause.message));
    }
    if let Some(sibling) = job.sibling.and_then(|index| run.jobs.get(index))
        && let Some(cause) = sibling.cause()
    {
        let guess = format!("guess: {}, as in {}", cause.message, sibling.name);
        return Some(format!("the cause is not in this log; {guess}"));
    }
    if job.excerpt && job.note.is_some() {
        return job.note.clone();
    }
    if job.cause_missing {
        Some("the cause is not in this log".into())
    } else if job.delegates {
        Some("a job that it started failed".into())
    } else if job.status == Status::Failed && !job.spans.is_empty() {
        Some("nothing in this log explains the failure".into())
    } else {
        job.note.clone()
    }
}

/// That of a failed job's command, if it is known or the log states it.
pub fn exit_status(job: &Job) -> Option<String> {
    let statement = pattern!(r"(?i)\bexit(?:ed)?(?: with)?(?: (?:code|status))?:? '?([1-9]\d*)");
    let mut stops: Vec<&Finding> = job.findings.iter().collect();
    stops.retain(|finding| finding.role == Role::Consequence);
    // The outermost command ends last.
    stops.sort_by_key(|stop| std::cmp::Reverse(stop.line));
    let messages = stops.iter().map(|stop| &stop.message);
    let mut texts = job.note.iter().chain(messages);
    texts.find_map(|text| Some(statement.captures(text)?[1].to_owned()))
}

/// Such as `only 2 tests`. A runner that selects by files runs more than the chosen ones.
pub fn partial(job: &Job) -> Option<String> {
    let ran = job.tests.as_ref().map_or(0, |tests| tests.counts.ran());
    let tests = count(job.partial()?.tests.len().max(ran as usize), "test");
    if job.status != Status::Running && job.ran_too_few() {
        let how_many = if ran == 0 {
            "none".to_owned()
        } else {
            ran.to_string()
        };
        return Some(format!("only {tests}, and {how_many} ran"));
    }
    Some(format!("only {tests}"))
}
