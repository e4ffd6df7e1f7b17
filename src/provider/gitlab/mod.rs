//! GitLab CI: a job's trace, with or without timestamps.

pub mod names;
mod reader;

use super::head::{Mark, Marks};
use super::reader::Provider;

pub const PROVIDER: Provider = Provider {
    name: "GitLab CI",
    detect: |head| head.strength(&MARKS),
    words: reader::WORDS,
    one_job: true,
    reader: |log| Box::new(reader::GitLab::new(log)),
};

const MARKS: Marks = Marks {
    opening: &[
        Mark::Start("Running with gitlab-"),
        // A real mark is hidden. One that shows is the text of a script.
        Mark::Text("section_start:", |text| !text.contains("section_start:")),
    ],
    later: &[],
    supporting: &[Mark::Anywhere("section_end:"), Mark::Start("Job succeeded")],
};
