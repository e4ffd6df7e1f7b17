//! The JSON report. Its shape is a contract, written out here and nowhere else: see `docs/json.md`.

use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::Report;
use crate::model::{self, Axis, History, Kind, Location, Role, Status, StatusFrom};

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    runs: Vec<Run<'a>>,
    failures: Vec<Failure<'a>>,
    unattributed: Vec<Finding<'a>>,
    problems: Vec<Problem<'a>>,
}

#[derive(Serialize)]
struct Run<'a> {
    name: &'a str,
    status: Status,
    commit: Option<&'a str>,
    jobs: Vec<Job<'a>>,
}

#[derive(Serialize)]
struct Job<'a> {
    name: &'a str,
    status: Status,
    status_from: StatusFrom,
    seconds: Option<f64>,
    source: &'a str,
    axes: &'a [Axis],
    steps: Vec<Step<'a>>,
    note: Option<&'a str>,
    cause_missing: bool,
    sibling_index: Option<usize>,
    omitted: u64,
    findings: Vec<Finding<'a>>,
}

#[derive(Serialize)]
struct Step<'a> {
    name: &'a str,
    status: Status,
    seconds: Option<f64>,
    first_line: Option<u64>,
    last_line: Option<u64>,
    steps: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    role: Role,
    kind: Kind,
    tool: &'a str,
    rule: &'a str,
    guess: bool,
    signature: String,
    message: &'a str,
    location: Option<&'a Location>,
    source: &'a str,
    line: u64,
    first_line: u64,
    last_line: u64,
    count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasons: Option<Vec<Reason>>,
}

#[derive(Serialize)]
struct Reason {
    points: i32,
    reason: &'static str,
}

#[derive(Serialize)]
struct Failure<'a> {
    signature: String,
    kind: Kind,
    message: &'a str,
    history: Option<History>,
    only_on: Option<&'a str>,
    seen: Vec<Seen<'a>>,
}

#[derive(Serialize)]
struct Seen<'a> {
    run: usize,
    job_index: usize,
    job: &'a str,
    line: u64,
}

#[derive(Serialize)]
struct Problem<'a> {
    source: &'a str,
    message: &'a str,
}

fn step(step: &model::Step) -> Step<'_> {
    let (first_line, last_line) = step.span.map(|span| (span.first, span.last)).unzip();
    let steps = step.steps.iter().map(self::step).collect();
    Step {
        name: &step.name,
        status: step.status,
        seconds: step.seconds,
        first_line,
        last_line,
        steps,
    }
}

pub fn write<'a>(report: &'a Report, explain: bool, out: &mut dyn Write) -> io::Result<()> {
    let finding = |finding: &'a model::Finding| Finding {
        role: finding.role,
        kind: finding.kind,
        tool: &finding.tool,
        rule: &finding.rule,
        guess: finding.guess,
        signature: format!("{:016x}", finding.signature),
        message: &finding.message,
        location: finding.location.as_ref(),
        source: &report.logs[finding.extent.log].source,
        line: finding.line,
        first_line: finding.extent.first,
        last_line: finding.extent.last,
        count: finding.count,
        reasons: explain.then(|| {
            finding
                .reasons
                .iter()
                .map(|&(points, reason)| Reason { points, reason })
                .collect()
        }),
    };
    let job = |job: &'a model::Job| Job {
        name: &job.name,
        status: job.status,
        status_from: job.status_from,
        seconds: job.seconds,
        source: &report.logs[job.log].source,
        axes: &job.axes,
        steps: job.steps.iter().map(step).collect(),
        note: job.note.as_deref(),
        cause_missing: job.cause_missing,
        sibling_index: job.sibling,
        omitted: job.omitted,
        findings: job.findings.iter().map(finding).collect(),
    };
    let run = |run: &'a model::Run| Run {
        name: &run.name,
        status: run.status(),
        commit: run.commit.as_deref(),
        jobs: run.jobs.iter().map(job).collect(),
    };
    let seen = |seen: &model::Sighting| Seen {
        run: seen.run,
        job_index: seen.job,
        job: &report.runs[seen.run].jobs[seen.job].name,
        line: seen.line,
    };
    let failure = |failure: &'a model::Failure| Failure {
        signature: format!("{:016x}", failure.signature),
        kind: failure.kind,
        message: &failure.message,
        history: failure.history,
        only_on: failure.only_on.as_deref(),
        seen: failure.seen.iter().map(seen).collect(),
    };
    let document = Document {
        schema: 1,
        runs: report.runs.iter().map(run).collect(),
        failures: report.failures.iter().map(failure).collect(),
        unattributed: report.unattributed.iter().map(finding).collect(),
        problems: report
            .problems
            .iter()
            .map(|problem| Problem {
                source: &problem.source,
                message: &problem.message,
            })
            .collect(),
    };
    write_value(&document, out)
}

/// One line of JSON. The controls that JSON allows in a string are escaped too: a terminal would act on them.
pub fn write_value(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    struct Inert;
    impl serde_json::ser::Formatter for Inert {
        fn write_string_fragment<W: Write + ?Sized>(
            &mut self,
            out: &mut W,
            fragment: &str,
        ) -> io::Result<()> {
            if !fragment.contains(crate::text::is_hidden) {
                return out.write_all(fragment.as_bytes());
            }
            fragment.chars().try_for_each(|character| match character {
                _ if crate::text::is_hidden(character) => {
                    write!(out, "\\u{:04x}", u32::from(character))
                }
                _ => write!(out, "{character}"),
            })
        }
    }
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut *out, Inert,
    ))?;
    writeln!(out)
}
