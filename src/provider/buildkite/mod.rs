//! Buildkite: a job's log.

pub mod envelope;
mod reader;

use super::head::{Mark, Marks};
use super::reader::Provider;

pub const PROVIDER: Provider = Provider {
    name: "Buildkite",
    detect: |head| head.strength(&MARKS),
    words: reader::WORDS,
    one_job: true,
    reader: |log| Box::new(reader::Buildkite::new(log)),
};

const MARKS: Marks = Marks {
    opening: &[
        Mark::Anywhere(envelope::TIME_START),
        Mark::Start("~~~ Preparing working directory"),
        Mark::Start("~~~ Running "),
    ],
    later: &[],
    supporting: &[],
};
