//! GitHub Actions: a job's log, a run's archive, and the output of `gh run view --log`.

pub mod archive;
pub mod gh_cli;
mod marks;
pub mod names;
mod reader;

use super::reader::Provider;

pub const PROVIDER: Provider = Provider {
    name: "GitHub Actions",
    detect: |head| head.strength(&marks::MARKS),
    words: reader::WORDS,
    one_job: true,
    reader: |log| Box::new(reader::GitHub::new(log)),
};
