//! Buildkite: a job's log.

mod reader;

use super::head::{Mark, Marks};
use super::reader::Provider;
use crate::line::envelope::buildkite;

pub const PROVIDER: Provider = Provider {
    name: "Buildkite",
    detect: |head| head.strength(&MARKS),
    words: reader::WORDS,
    one_job: true,
    reader: |log| Box::new(reader::Buildkite::new(log)),
};

const MARKS: Marks = Marks {
    opening: &[
        Mark::Anywhere(buildkite::TIME_START),
        Mark::Start("~~~ Preparing working directory"),
        Mark::Start("~~~ Running "),
    ],
    later: &[],
    supporting: &[],
};
