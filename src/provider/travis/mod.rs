//! Travis CI: a job's log.

pub mod envelope;
mod reader;

use super::head::{Mark, Marks};
use super::reader::Provider;

pub const PROVIDER: Provider = Provider {
    name: "Travis CI",
    detect: |head| head.strength(&MARKS),
    words: reader::WORDS,
    one_job: true,
    reader: |log| Box::new(reader::Travis::new(log)),
};

const MARKS: Marks = Marks {
    opening: &[
        Mark::Anywhere("travis_fold:start:"),
        Mark::Anywhere(envelope::TIMER_START),
    ],
    later: &[Mark::Start("Done. Your build exited")],
    supporting: &[Mark::Anywhere(envelope::TIMER_END)],
};
