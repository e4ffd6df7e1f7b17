//! A GitHub check page with annotations, as Azure Pipelines posts it: one job, with a step for each annotation.

use super::sections::{Tables, duration, only_says_it_ended};
use crate::model::{Job, LogId, Span, Status, Step};
use crate::provider::head::{Mark, Marks};
use crate::provider::reader::{Edge, Line, Next, Outline, Provider, Reader};
use crate::provider::steps::{Steps, any_has, end_header, set_verdict, tidy_name};
use crate::text::pattern;

pub const PROVIDER: Provider = Provider {
    name: "check page",
    detect: |head| head.report_strength(&MARKS),
    words: &[],
    one_job: false,
    reader: |log| Box::new(Page::new(log)),
};

const FOOTER: &str = "View more details on ";

const MARKS: Marks = Marks {
    opening: &[
        Mark::Text("Check failure on line ", is_heading),
        Mark::Text("Check warning on line ", is_heading),
        Mark::Text("Azure Pipelines / ", is_title),
    ],
    later: &[],
    supporting: &[
        Mark::Text("Annotations", |text| text == "Annotations"),
        Mark::Start("Build log #L"),
        Mark::Start(FOOTER),
    ],
};

/// The first line of an annotation.
struct Heading<'a> {
    file: &'a str,
    is_failure: bool,
}

fn heading(text: &str) -> Option<Heading<'_>> {
    if !text.starts_with("Check ") {
        return None;
    }
    let form = pattern!(r"^Check (?<kind>failure|warning|notice) on line \d+ in (?<file>.*)");
    let captures = form.captures(text)?;
    Some(Heading {
        file: captures.name("file")?.as_str(),
        is_failure: &captures["kind"] == "failure",
    })
}

fn is_heading(text: &str) -> bool {
    heading(text.trim()).is_some()
}

/// A line such as `Azure Pipelines / app failed May 1, 2026 in 1m 5s`.
struct Title<'a> {
    name: &'a str,
    status: Status,
    seconds: Option<f64>,
}

fn title(text: &str) -> Option<Title<'_>> {
    let form =
        pattern!(r"^(?<name>.+ / .+) (?<result>failed|succeeded|cancelled) .* in (?<time>\d.*)$");
    let captures = form.captures(text)?;
    let status = match &captures["result"] {
        "failed" => Status::Failed,
        "succeeded" => Status::Passed,
        _ => Status::Cancelled,
    };
    Some(Title {
        name: captures.name("name")?.as_str(),
        status,
        seconds: duration(&captures["time"]),
    })
}

fn is_title(text: &str) -> bool {
    title(text.trim()).is_some()
}

/// The page's own words between a heading and its message: who posted the annotation, and where it points.
fn is_caption(text: &str) -> bool {
    if text.starts_with("See this annotation in ")
        || text.starts_with("View workflow job for this annotation")
    {
        return true;
    }
    let poster_or_place =
        pattern!(r"^@?[\w -]+ / \S|^/ \S|^@[\w-]+ [\w -]+$|^GitHub Actions$|#L\d+(-L?\d+)?$");
    poster_or_place.is_match(text)
}

struct Page {
    log: LogId,
    job: Job,
    steps: Steps,
    /// The open annotation's message has begun.
    in_message: bool,
    tables: Tables,
}

impl Page {
    fn new(log: LogId) -> Self {
        Self {
            log,
            job: Job::default(),
            steps: Steps::new(log, Status::Unknown),
            in_message: false,
            tables: Tables::default(),
        }
    }

    fn start_annotation(&mut self, heading: &Heading, line: &Line) {
        let step = self.steps.start_with_header(0, heading.file, line);
        if heading.is_failure {
            step.status = Status::Failed;
        }
        // Until it shows a message with more than an exit code.
        step.yields = true;
        self.in_message = false;
    }

    fn read_annotation(&mut self, text: &str, line: &Line) {
        let Some(step) = self.steps.current() else {
            return;
        };
        if text.is_empty() {
            return;
        }
        if !self.in_message && is_caption(text) {
            end_header(step, line.number);
            return;
        }
        self.in_message = true;
        if step.yields && text != "Raw output" && !only_says_it_ended(text) {
            step.yields = false;
        }
    }

    fn read_title(&mut self, text: &str) {
        if let Some(title) = title(text) {
            set_verdict(&mut self.job, title.status);
            self.job.name = tidy_name(title.name);
            self.job.seconds = title.seconds;
        }
    }
}

/// From the first step's first line to the last step's last.
fn lines_of(steps: &[Step]) -> Option<Span> {
    let mut span = steps.first()?.span?;
    span.last = steps.last()?.span?.last;
    Some(span)
}

impl Reader for Page {
    fn read(&mut self, line: &Line) -> Next {
        let text = line.text.trim();
        if let Some(heading) = heading(text) {
            self.start_annotation(&heading, line);
        } else if text.starts_with(FOOTER) {
            self.steps.end(0, Edge::untimed(line.number - 1));
        } else if self.steps.depth() == 0 {
            self.read_title(text);
            self.tables.read(line);
        } else {
            self.read_annotation(text, line);
        }
        Next::Any
    }

    fn outline(&self, end: Edge) -> Outline {
        let mut job = self.job.clone();
        job.log = self.log;
        job.steps = self.steps.finish(end, Status::Unknown);
        job.spans.extend(lines_of(&job.steps));
        if job.status == Status::Unknown && any_has(&job.steps, Status::Failed) {
            job.status = Status::Failed;
        }
        let has_message = job.failed_steps().any(|step| !step.yields);
        job.truncated = !has_message;
        let mut outline = self.tables.outline(vec![job]);
        outline.unlisted_steps = self.steps.unlisted;
        outline
    }
}
