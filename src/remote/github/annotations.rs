//! Whether a time limit or a lost runner ended a job. Its conclusion does not tell, but its annotations do.

use std::collections::HashMap;

use super::api::{self, Api};
use crate::remote::json::{self, Value};
use crate::remote::replies::WHOLE_REPLY;

const CUT_OFF: [&str; 3] = [
    "exceeded the maximum execution time",
    "lost communication with the server",
    "received a shutdown signal",
];

#[derive(Default)]
pub struct Annotations {
    /// What ended the jobs whose annotations have been read, by their check runs' ids.
    endings: HashMap<u64, Option<String>>,
}

impl Annotations {
    /// As a line of a log, if a time limit or a lost runner ended the job.
    pub fn ending(&mut self, api: &Api, job: &Value) -> Option<String> {
        let check = api::check_run_of(job);
        let ending = self.endings.entry(check);
        ending.or_insert_with(|| read_ending(api, check)).clone()
    }
}

fn read_ending(api: &Api, check: u64) -> Option<String> {
    let path = format!("check-runs/{check}/annotations?per_page=100");
    let annotations = match api.all(&path, WHOLE_REPLY) {
        Ok(annotations) => annotations,
        Err(fault) if fault.is_absence() => return None,
        Err(fault) => {
            let message = format!(
                "a cancelled job may have run out of time, but they cannot be read: {fault}"
            );
            api.http.remark("the jobs' annotations", message);
            return None;
        }
    };
    for annotation in annotations {
        if let Some(message) = json::text(&annotation["message"])
            && CUT_OFF.iter().any(|words| message.contains(words))
        {
            return Some(format!("##[error]{message}"));
        }
    }
    None
}
