//! Jenkins: a console, the folders of builds on disk, and the flow nodes that tell branches apart.

mod branches;
pub mod builds;
pub mod names;
pub mod nodes;
mod note;
mod reader;
pub mod verdict;

use super::head::{Mark, Marks};
use super::reader::Provider;
use crate::line::envelope::jenkins;

pub const PROVIDER: Provider = Provider {
    name: "Jenkins",
    detect: |head| head.strength(&MARKS),
    words: reader::WORDS,
    one_job: false,
    reader: |log| Box::new(reader::Jenkins::new(log)),
};

const MARKS: Marks = Marks {
    opening: &[
        Mark::Anywhere(jenkins::NOTE_START),
        Mark::Start("Started by "),
        Mark::Start("Running as SYSTEM"),
        Mark::Start("Building remotely on "),
        Mark::Start("Building in workspace "),
        Mark::Start("Obtained Jenkinsfile from "),
        Mark::Start("[Pipeline] "),
    ],
    later: &[
        Mark::Start("Build step '"),
        Mark::Verdict("Finished: ", |text| verdict::of_last_line(text).is_some()),
    ],
    supporting: &[
        Mark::Start("Checking out Revision "),
        Mark::Start("Commit message: \""),
    ],
};
