//! Buildbot's failure mail or comment: a job for each builder named, with an excerpt for each failed step.
//! A mail that quotes no step has one step, which is its own account of the failure.

use super::sections::{MOST_ITEMS, Tables, excerpt_step, extend_excerpt};
use crate::model::{Job, LogId, Status, StatusFrom};
use crate::provider::head::{Grade, Head, Mark, Marks, Strength};
use crate::provider::reader::{Edge, Line, Next, Outline, Provider, Reader};
use crate::provider::steps::tidy_name;
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "Buildbot mail",
    detect,
    words: &[],
    one_job: false,
    reader: |log| Box::new(Mail::new(log)),
};

const NOTICE: &str = "Buildbot has detected a ";
/// The wording of Buildbot's newer templates.
const PASSIVE_NOTICE: &str = " has been detected on builder ";
/// The wording of a comment on a pull request.
const GREETING: &str = "Hi! The buildbot ";
const SUMMARY: &str = "BUILD FAILED";
const RESULTS: &str = "Summary of the results of the build";

const BODY: &[Mark] = &[
    Mark::Anywhere("Full details are available at"),
    Mark::Start(RESULTS),
    Mark::Start("Worker for this Build"),
    Mark::Text("Step ", |text| step_heading(text).is_some()),
];

const MARKS: Marks = Marks {
    opening: &[
        Mark::Text(NOTICE, starts_with_notice),
        Mark::Text(PASSIVE_NOTICE, is_other_notice),
        Mark::Text(GREETING, is_other_notice),
    ],
    later: &[],
    supporting: BODY,
};

const MARKS_WITH_NOTICE_ANYWHERE: Marks = Marks {
    opening: MARKS.opening,
    later: &[Mark::Anywhere(NOTICE)],
    supporting: BODY,
};

/// In the middle of a line, as in a commit message, the notice counts only with the rest of a mail.
fn detect(head: &Head) -> Option<Strength> {
    let strength = head.report_strength(&MARKS_WITH_NOTICE_ANYWHERE)?;
    if strength.grade == Grade::Banner || BODY.iter().any(|&mark| head.has(mark)) {
        return Some(strength);
    }
    head.report_strength(&MARKS)
}

/// One word may come first, such as `The` or the project's name, and so may a reply's `> `.
fn starts_with_notice(text: &str) -> bool {
    let text = text.trim_start_matches(['>', ' ']);
    let after_first_word = text.split_once(' ').map_or("", |(_, rest)| rest);
    text.starts_with(NOTICE) || after_first_word.starts_with(NOTICE)
}

fn is_other_notice(text: &str) -> bool {
    !text.contains(NOTICE) && builder_notice(text).is_some()
}

/// A builder or a step, and how it ended.
struct Outcome<'a> {
    name: &'a str,
    status: Status,
}

fn builder_notice(text: &str) -> Option<Outcome<'_>> {
    let form = if text.contains(NOTICE) {
        pattern!(
            r"has detected a (?<result>.*?) (?:on builder|of) (?<name>`.*?`|.*?)(?: running on | while building| on \S+\.$|\.?$)"
        )
    } else if text.contains(PASSIVE_NOTICE) {
        pattern!(
            r"^An? (?<result>[\w ]+) has been detected on builder (?<name>.*?)(?: while building|\.?$)"
        )
    } else if text.starts_with(GREETING) {
        pattern!(r"The buildbot (?<name>.*?)(?: \([\w -]+\))? has (?<result>failed) when building")
    } else {
        return None;
    };
    let captures = form.captures(text)?;
    let result = &captures["result"];
    let status = if result.contains("pass") || result.contains("restored") {
        Status::Passed
    } else if result.contains("cancelled") {
        Status::Cancelled
    } else {
        Status::Failed
    };
    let name = captures.name("name")?.as_str().trim_matches(['`', '*']);
    Some(Outcome { name, status })
}

fn step_heading(text: &str) -> Option<Outcome<'_>> {
    if !text.starts_with("Step ") {
        return None;
    }
    let form = pattern!(r"^Step \d+ \((?<name>.*?)\) (?<result>failure|exception|warnings?)\b");
    let captures = form.captures(text)?;
    let status = if captures["result"].starts_with("warning") {
        Status::Unknown
    } else {
        Status::Failed
    };
    let name = captures.name("name")?.as_str();
    Some(Outcome { name, status })
}

/// Whether a step's heading or the mail's summary says that the command was killed, which no excerpt need show.
fn tells_of_timeout(text: &str) -> bool {
    text.contains("(timed out)")
        || pattern!(r"\d+ seconds (?:without output|elapsed)").is_match(text)
}

fn starts_account(text: &str) -> bool {
    text.starts_with(SUMMARY)
        || text.starts_with(RESULTS)
        || text.starts_with("```")
        || text == "<details>"
}

/// The step in `BUILD FAILED: failed compile (failure)`.
fn account_name(text: &str) -> &str {
    let summary = pattern!(r"^BUILD FAILED: (?:failed |exception )?([\w -]+?)(?: \(\w+\))?$");
    let name = summary.captures(text).and_then(|captures| captures.get(1));
    name.map_or("build", |name| name.as_str())
}

fn is_signature(text: &str) -> bool {
    text.eq_ignore_ascii_case("sincerely,")
}

/// Which part of a mail the reader is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// The notice, the links and the names.
    Preamble,
    /// The mail's own account of the failure.
    Account,
    Excerpt,
    Rest,
}

struct Mail {
    log: LogId,
    jobs: Vec<Job>,
    part: Part,
    tables: Tables,
}

impl Mail {
    fn new(log: LogId) -> Self {
        Self {
            log,
            jobs: Vec::new(),
            part: Part::Rest,
            tables: Tables::default(),
        }
    }

    fn start_job(&mut self, builder: &Outcome) {
        self.jobs.push(Job {
            name: tidy_name(builder.name),
            status: builder.status,
            status_from: StatusFrom::Ci,
            log: self.log,
            excerpt: true,
            ..Job::default()
        });
        self.part = match builder.status {
            Status::Failed => Part::Preamble,
            _ => Part::Rest,
        };
    }

    fn start_step(&mut self, outcome: &Outcome, line: &Line) {
        let Some(job) = self.jobs.last_mut() else {
            return;
        };
        if job.steps.len() >= MOST_ITEMS {
            return;
        }
        let heading = line.span(self.log);
        let mut step = excerpt_step(outcome.name, outcome.status, heading);
        if tells_of_timeout(line.text) {
            step.header = 0;
        }
        job.steps.push(step);
        if job.spans.is_empty() {
            job.spans.push(heading);
        }
        extend_excerpt(job, line.number);
    }

    fn start_account(&mut self, text: &str, line: &Line) {
        let outcome = Outcome {
            name: account_name(text),
            status: Status::Failed,
        };
        self.start_step(&outcome, line);
        self.part = Part::Account;
    }

    fn start_excerpt(&mut self, outcome: &Outcome, line: &Line) {
        if self.part == Part::Account {
            self.drop_account();
        }
        self.start_step(outcome, line);
        self.part = Part::Excerpt;
    }

    /// The steps' headings say all that the account did. Its lines stay the job's only if it told of a timeout.
    fn drop_account(&mut self) {
        if let Some(job) = self.jobs.last_mut()
            && let Some(account) = job.steps.pop()
            && account.header > 0
        {
            job.spans.clear();
        }
    }
}

impl Reader for Mail {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim_end();
        let closes_excerpt = self.part == Part::Excerpt && text == "```";
        if self.jobs.len() < MOST_ITEMS
            && let Some(builder) = builder_notice(text)
        {
            self.start_job(&builder);
        } else if let Some(step) = step_heading(text) {
            self.start_excerpt(&step, line);
        } else if closes_excerpt || text == "</details>" || is_signature(text) {
            self.part = Part::Rest;
        } else if self.part == Part::Preamble && starts_account(text) {
            self.start_account(text, line);
        } else if matches!(self.part, Part::Account | Part::Excerpt)
            && let Some(job) = self.jobs.last_mut()
        {
            extend_excerpt(job, line.number);
        } else {
            self.tables.read(line);
        }
        Next::Any
    }

    fn outline(&self, _: Edge) -> Outline {
        self.tables.outline(self.jobs.clone())
    }
}
