//! Azure Pipelines: the log of a job or a step, and a run's archive.

pub mod archive;
pub mod names;
mod reader;

use super::head::{Mark, Marks};
use super::reader::Provider;

pub const PROVIDER: Provider = Provider {
    name: "Azure Pipelines",
    detect: |head| head.strength(&MARKS),
    words: reader::WORDS,
    one_job: true,
    reader: |log| Box::new(reader::Azure::new(log)),
};

const MARKS: Marks = Marks {
    opening: &[
        Mark::Start("##[section]Starting: "),
        Mark::Start("Current agent version: "),
    ],
    later: &[],
    supporting: &[Mark::Start("##[section]Finishing: ")],
};
