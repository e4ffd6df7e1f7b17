//! A pull request's thread with an AutoTester bot: each round is a run, and each Jenkins job that it reports a job.

use super::sections::{MOST_ITEMS, PreviousLine, Tables, extend_excerpt};
use super::{is_only_markup, plain_text};
use crate::model::{Job, LogId, Run, Status};
use crate::provider::commit::as_commit;
use crate::provider::head::{Mark, Marks};
use crate::provider::jenkins;
use crate::provider::reader::{Edge, Line, Next, Outline, Provider, Reader};
use crate::provider::steps::{set_verdict, tidy_name};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "AutoTester thread",
    detect: |head| head.report_strength(&MARKS),
    words: &[],
    one_job: false,
    reader: |log| Box::new(Thread::new(log)),
};

const FLAG: &str = "Status Flag '";
const CONSOLE: &str = "Console Output (";
const CONSOLE_ENDS: [&str; 3] = ["</code>", "</pre>", "</details>"];
const JOB_NAME: &str = "Test Name: ";
/// The end of the name of the parameter that holds the commit under test.
const COMMIT: &str = "SOURCE_SHA";

const MARKS: Marks = Marks {
    opening: &[Mark::Text(FLAG, is_autotester_flag)],
    later: &[],
    supporting: &[
        Mark::Anywhere(CONSOLE),
        Mark::Anywhere(JOB_NAME),
        Mark::Anywhere("Pull Request Auto Testing "),
    ],
};

fn is_autotester_flag(text: &str) -> bool {
    plain_text(text).starts_with(FLAG) && text.contains("AutoTester")
}

/// Which part of a comment the reader is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Prose,
    /// Between a console's heading and its first line.
    AboveConsole,
    Console,
    TestResults,
}

struct Thread {
    log: LogId,
    runs: Vec<Run>,
    /// The latest round has been reported on, so the next report starts another.
    has_results: bool,
    /// The position in the latest round of the job that the text is about.
    selected: Option<usize>,
    part: Part,
    /// In HTML each cell of a table's row has a line, so this may be the cell before.
    previous: PreviousLine,
    tables: Tables,
}

impl Thread {
    fn new(log: LogId) -> Self {
        Self {
            log,
            runs: Vec::new(),
            has_results: true,
            selected: None,
            part: Part::Prose,
            previous: PreviousLine::default(),
            tables: Tables::default(),
        }
    }

    fn select_job(&mut self, name: &str) {
        self.part = Part::Prose;
        let Some(run) = self.runs.last_mut() else {
            return;
        };
        let name = tidy_name(name);
        self.selected = run.jobs.iter().position(|job| job.name == name);
        if self.selected.is_none() && run.jobs.len() < MOST_ITEMS {
            self.selected = Some(run.jobs.len());
            run.jobs.push(Job {
                name,
                log: self.log,
                excerpt: true,
                ..Job::default()
            });
        }
    }

    fn selected_job(&mut self) -> Option<&mut Job> {
        self.runs.last_mut()?.jobs.get_mut(self.selected?)
    }

    fn read_flag(&mut self, text: &str) {
        let announces = text.contains("Testing Jenkins Projects");
        let reports = text.contains("Jenkins Testing:");
        let starts_round = announces || (reports && self.has_results);
        if starts_round && self.runs.len() < MOST_ITEMS {
            let name = format!("round {}", self.runs.len() + 1);
            self.runs.push(Run {
                name,
                ..Run::default()
            });
        }
        if reports {
            self.has_results = true;
        } else if announces {
            self.has_results = false;
        }
        self.selected = None;
        self.part = Part::Prose;
    }

    fn read_status(&mut self, word: &str) {
        if let Some(status) = status(word)
            && let Some(job) = self.selected_job()
        {
            set_verdict(job, status);
        }
    }

    fn start_console(&mut self, heading: &ConsoleHeading) {
        self.tables.end();
        self.select_job(heading.job);
        self.read_status(heading.status);
        self.part = Part::AboveConsole;
    }

    fn read_console(&mut self, text: &str, line: &Line) {
        let is_last = CONSOLE_ENDS
            .iter()
            .any(|tag| line.text.trim_end().ends_with(tag));
        if !is_only_markup(line.text) {
            self.add_console_line(text, line);
        }
        if is_last {
            self.part = Part::Prose;
        }
    }

    fn add_console_line(&mut self, text: &str, line: &Line) {
        let is_first = self.part == Part::AboveConsole;
        let span = line.span(self.log);
        let verdict = jenkins::verdict::of_last_line(text);
        self.part = match verdict {
            Some(_) => Part::Prose,
            None => Part::Console,
        };
        let Some(job) = self.selected_job() else {
            return;
        };
        if is_first {
            job.spans.push(span);
        }
        extend_excerpt(job, line.number);
        if let Some(status) = verdict
            && job.status == Status::Unknown
        {
            set_verdict(job, status);
        }
    }

    /// Gives the job the table's head and the rows of its failed tests.
    fn read_test_result(&mut self, text: &str, line: &Line) {
        let mut span = line.span(self.log);
        let words: Vec<&str> = text
            .split([' ', '\t', '|'])
            .filter(|word| !word.is_empty())
            .collect();
        let row_status = words.last().and_then(|word| status(word));
        let has_failed = row_status == Some(Status::Failed);
        let is_head = words == ["Test", "Name", "Status"];
        if !has_failed && !is_head {
            return;
        }
        // The status stands alone, so the test's name was on the line before.
        if words.len() == 1 {
            span.first = self.previous.number;
        }
        if let Some(job) = self.selected_job()
            && job.spans.len() < MOST_ITEMS
            && job.spans.last().is_none_or(|above| above.last < span.first)
        {
            job.spans.push(span);
        }
    }

    fn read_commit(&mut self, cell: &str) {
        if let Some(commit) = as_commit(cell.trim_matches([' ', '|', '\t']))
            && let Some(run) = self.runs.last_mut()
        {
            run.commit = Some(commit);
        }
    }

    fn read_prose(&mut self, text: &str, line: &Line) {
        if let Some(name) = job_heading(text) {
            self.select_job(name);
        } else if let Some(word) = status_item(text) {
            self.read_status(word);
        } else if text == "Test Results" {
            self.part = Part::TestResults;
        } else if self.part == Part::TestResults {
            self.read_test_result(text, line);
        } else if let Some((_, cell)) = text.split_once(COMMIT) {
            self.read_commit(cell);
        } else if self.previous.text.ends_with(COMMIT) {
            self.read_commit(text);
        } else {
            self.tables.read(line);
        }
        if line.text.contains("</table>") {
            self.part = Part::Prose;
        }
    }
}

fn status(word: &str) -> Option<Status> {
    match word.trim_matches([' ', '*']) {
        "PASSED" => Some(Status::Passed),
        "FAILED" | "ERROR" => Some(Status::Failed),
        other => jenkins::verdict::of_result(other),
    }
}

/// The word in `Status: FAILED` or `Result: FAILED`.
fn status_item(text: &str) -> Option<&str> {
    text.strip_prefix("Status: ")
        .or(text.strip_prefix("Result: "))
}

/// The name in `Test Name: NAME` or `Job: NAME`.
fn job_heading(text: &str) -> Option<&str> {
    if let Some(name) = text.strip_prefix(JOB_NAME) {
        return Some(name);
    }
    // The bot also prints `Job: - Status: FAILURE`, and people's comments may start so too.
    let name = text.strip_prefix("Job: ")?;
    if name.contains(' ') {
        return None;
    }
    Some(name)
}

struct ConsoleHeading<'a> {
    job: &'a str,
    /// Empty if the heading gives none.
    status: &'a str,
}

fn console_heading(text: &str) -> Option<ConsoleHeading<'_>> {
    let form = if text.contains(CONSOLE) {
        pattern!(r"Console Output \(last \d+ lines\) ?: (?<job>.*?) # ?\d+")
    } else if text.contains("console output)") {
        pattern!(r"^(?<job>.*?) # ?\d+ *(?<status>[A-Z_]*)[ *]*\(click to ")
    } else {
        return None;
    };
    let captures = form.captures(text)?;
    Some(ConsoleHeading {
        job: captures.name("job")?.as_str(),
        status: captures.name("status").map_or("", |word| word.as_str()),
    })
}

impl Reader for Thread {
    fn read(&mut self, line: &Line) -> Next {
        let text = plain_text(line.text);
        if text.starts_with(FLAG) {
            self.read_flag(&text);
        } else if let Some(heading) = console_heading(&text) {
            self.start_console(&heading);
        } else if matches!(self.part, Part::AboveConsole | Part::Console) {
            self.read_console(&text, line);
        } else {
            self.read_prose(&text, line);
        }
        self.previous.remember(&text, line.number);
        Next::Any
    }

    fn outline(&self, _: Edge) -> Outline {
        let mut runs = self.runs.clone();
        runs.retain(|run| !run.jobs.is_empty());
        Outline {
            runs,
            folds: self.tables.folds(),
            unlisted_steps: 0,
        }
    }
}
