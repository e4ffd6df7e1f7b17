//! A pre-merge bot's comment: a job for each "Test Results" heading, with its counts and a block for each failure.

use super::is_only_markup;
use super::sections::{MOST_ITEMS, PreviousLine, Tables, excerpt_step, extend_excerpt};
use crate::model::{Job, LogId, Span, Status};
use crate::provider::head::{Head, Mark, Marks, Strength};
use crate::provider::reader::{Edge, Line, Next, Outline, Provider, Reader};
use crate::provider::steps::{end_header, set_verdict, tidy_name};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "pre-merge comment",
    detect,
    words: &[],
    one_job: false,
    reader: |log| Box::new(Comment::new(log)),
};

const HEADING_END: &str = " Test Results";
const COUNT: Mark = Mark::Text(" test", |text| test_count(text).is_some());
const OUTCOME: Mark = Mark::Text("The build ", |text| outcome(text).is_some());
const ALREADY_FAILING: &str = "(Likely Already Failing)";
const FOOTER: &str = "If these failures are unrelated";

const MARKS: Marks = Marks {
    opening: &[Mark::Text(HEADING_END, |text| heading(text).is_some())],
    later: &[],
    supporting: &[COUNT, OUTCOME],
};

/// Many tools print such a heading, so it counts only with a count of tests or the build's outcome.
fn detect(head: &Head) -> Option<Strength> {
    let strength = head.report_strength(&MARKS)?;
    if head.has(COUNT) || head.has(OUTCOME) {
        Some(strength)
    } else {
        None
    }
}

/// The job's name in `# :penguin: Linux Test Results`, or in `🐧 Linux Test Results` as a browser shows it.
fn heading(text: &str) -> Option<&str> {
    let title = text.trim_end().strip_suffix(HEADING_END)?;
    let captures = pattern!(r"^(?:#+ *(?::\w+: |[^ -~]+ )?|[🐧🪟🍎] )(.+)").captures(title)?;
    Some(captures.get(1)?.as_str())
}

/// The text of an item such as `* 12 tests passed`.
fn test_count(text: &str) -> Option<&str> {
    let item = text.trim_start_matches([' ', '*', '•']);
    let is_count = pattern!(r"^\d+ tests? (passed|skipped|failed)\s*$").is_match(item);
    if is_count { Some(item) } else { None }
}

fn outcome(text: &str) -> Option<Status> {
    if text.contains("another part of the build") || text.starts_with("The build failed") {
        Some(Status::Failed)
    } else if text.contains("The build succeeded and ") {
        Some(Status::Passed)
    } else {
        None
    }
}

fn block_summary(text: &str) -> Option<&str> {
    let text = text.trim_start_matches("<details>");
    text.strip_prefix("<summary>")?.strip_suffix("</summary>")
}

/// Whether a line is the first that lit or ninja prints of a failure.
fn starts_output(text: &str) -> bool {
    text.starts_with("Exit Code: ") || text.starts_with("FAILED: ")
}

/// Reads a line of a job's text outside the blocks.
fn read_results(job: &mut Job, text: &str) {
    if let Some(count) = test_count(text) {
        let note = match &job.note {
            Some(earlier) => tidy_name(&format!("{earlier}, {count}")),
            None => count.to_owned(),
        };
        job.note = Some(note);
        if count.ends_with("failed") {
            set_verdict(job, Status::Failed);
        }
    } else if let Some(status) = outcome(text) {
        set_verdict(job, status);
    }
}

/// Which part of a job's text the reader is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Results,
    /// Between a failure's name and its output.
    AboveOutput,
    Output,
}

struct Comment {
    log: LogId,
    jobs: Vec<Job>,
    part: Part,
    in_fence: bool,
    /// The job's text was copied from a browser, so no tags mark its blocks.
    is_rendered: bool,
    /// Above a failure's output, this is its name.
    previous: PreviousLine,
    tables: Tables,
}

impl Comment {
    fn new(log: LogId) -> Self {
        Self {
            log,
            jobs: Vec::new(),
            part: Part::Results,
            in_fence: false,
            is_rendered: false,
            previous: PreviousLine::default(),
            tables: Tables::default(),
        }
    }

    fn start_job(&mut self, name: &str, line: &Line) {
        self.jobs.push(Job {
            name: tidy_name(name),
            log: self.log,
            // Until it shows a failure's output.
            excerpt: true,
            ..Job::default()
        });
        self.part = Part::Results;
        self.is_rendered = !line.text.starts_with('#');
    }

    fn start_block(&mut self, name: &str, line: u64) {
        let Some(job) = self.jobs.last_mut() else {
            return;
        };
        let is_taken = job.spans.last().is_some_and(|above| above.first >= line);
        if is_taken || job.steps.len() >= MOST_ITEMS {
            return;
        }
        // In rendered text a name is recognised only at the next line, when the block above already holds it.
        if job.spans.last().is_some_and(|above| above.last >= line) {
            extend_excerpt(job, line - 1);
        }
        let span = Span {
            log: self.log,
            first: line,
            last: line,
        };
        let mut step = excerpt_step(name, Status::Failed, span);
        step.yields = name.ends_with(ALREADY_FAILING);
        job.steps.push(step);
        job.spans.push(span);
        set_verdict(job, Status::Failed);
        self.part = Part::AboveOutput;
    }

    fn read_block(&mut self, text: &str, line: &Line) {
        let Some(job) = self.jobs.last_mut() else {
            return;
        };
        if is_only_markup(text) {
            return;
        }
        extend_excerpt(job, line.number);
        // The bot's reason for calling a failure old is no part of the output.
        if self.part == Part::AboveOutput
            && text.starts_with("This test is ")
            && let Some(step) = job.steps.last_mut()
        {
            end_header(step, line.number);
            return;
        }
        job.excerpt = false;
        self.part = Part::Output;
    }

    fn read_job_text(&mut self, text: &str, line: &Line) {
        if self.in_fence && self.part != Part::Results {
            self.read_block(text, line);
        } else if let Some(name) = block_summary(text) {
            self.start_block(name, line.number);
        } else if self.is_rendered && text.ends_with(ALREADY_FAILING) {
            self.start_block(text, line.number);
        } else if self.is_rendered && self.part != Part::AboveOutput && starts_output(text) {
            let name = self.previous.text.clone();
            self.start_block(&name, self.previous.number);
            self.read_block(text, line);
        } else if text == "</details>" || text.starts_with(FOOTER) {
            self.part = Part::Results;
        } else if self.part != Part::Results {
            self.read_block(text, line);
        } else if let Some(job) = self.jobs.last_mut() {
            read_results(job, text);
        }
    }
}

impl Reader for Comment {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim_end();
        if text.starts_with("```") {
            self.in_fence = !self.in_fence;
        }
        if !self.in_fence
            && self.jobs.len() < MOST_ITEMS
            && let Some(name) = heading(text)
        {
            self.start_job(name, line);
        } else if self.jobs.is_empty() {
            self.tables.read(line);
        } else {
            self.read_job_text(text, line);
        }
        self.previous.remember(text, line.number);
        Next::Any
    }

    fn outline(&self, _: Edge) -> Outline {
        self.tables.outline(self.jobs.clone())
    }
}
