//! A JUnit file, as the text that `source/junit` makes of it: one job, whose verdict follows from its totals.

use super::head::{LogMark, LogMarks};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use crate::model::{Job, LogId, Status};

pub use crate::line::envelope::REPORT_BANNER as BANNER;

/// The start of the text's last line.
pub const TOTALS: &str = "<totals> ";

/// The end of the totals line, if the file is damaged.
pub const INCOMPLETE: &str = " before the damage";

pub const PROVIDER: Provider = Provider {
    name: "JUnit XML",
    detect: |head| head.top().strength(&MARKS),
    trigger_words: &[TOTALS],
    one_job: true,
    reader: |log| {
        let status = Status::Unknown;
        Box::new(JUnitReader { log, status })
    },
};

const MARKS: LogMarks = LogMarks {
    opening: &[LogMark::Start(BANNER)],
    later: &[],
    supporting: &[],
};

struct JUnitReader {
    log: LogId,
    status: Status,
}

fn status_of_totals(totals: &str) -> Status {
    if !totals.starts_with("0 failed") {
        Status::Failed
    } else if totals.ends_with(INCOMPLETE) {
        Status::Unknown
    } else {
        Status::Passed
    }
}

impl OutlineReader for JUnitReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        if let Some(totals) = line.text.strip_prefix(TOTALS) {
            self.status = status_of_totals(totals);
        }
        NextLine::Marked
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let job = Job {
            status: self.status,
            ..Job::default()
        };
        let mut outline = Outline::of_job(job, self.log, end, None);
        let job = &mut outline.runs[0].jobs[0];
        job.test_reports.clone_from(&job.spans);
        outline
    }
}
