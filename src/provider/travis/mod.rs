//! Travis CI: a job's log.

mod reader;

use super::head::{Mark, Marks};
use super::reader::Provider;
use crate::line::envelope::travis;

pub const PROVIDER: Provider = Provider {
    name: "Travis CI",
    detect: |head| head.strength(&MARKS),
    words: reader::WORDS,
    one_job: true,
    reader: |log| Box::new(reader::Travis::new(log)),
};

const VERDICT: &str = "Done. Your build exited";

const MARKS: Marks = Marks {
    opening: &[
        Mark::Anywhere("travis_fold:start:"),
        Mark::Anywhere(travis::TIMER_START),
    ],
    later: &[Mark::Verdict(VERDICT, |text| text.starts_with(VERDICT))],
    supporting: &[Mark::Anywhere(travis::TIMER_END)],
};
