//! The JSON of `whyred report`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Hex, Names, ProblemJson, Streamed, problems, write_document};
use crate::buffer::pool;
use crate::diagnose::Facts;
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{
    Axis, Claim, Commit, Evidence, FactChange, FactKind, Failure, Finding, Frame, Kind, Known,
    Location, Process, Rate, Reason, Recurrence, Reproduce, Role, Sighting, Since, Status,
    StatusFrom, Step, Suspect, Target, TestResult, TestStatus, Tests, Via,
};
use crate::render::attribution;

/// The facts of a job that is compared with no other are listed from this many lines, where a build is set up. All of
/// its log would have to be read a second time.
const FACT_LINES: u64 = 20_000;
/// Each range of commits may cost a call of git.
const MOST_RANGES: usize = 100;

pub fn write(report: &Report, explain: bool, out: &mut dyn Write) -> io::Result<()> {
    let commits = commits_by_range(report);
    let builder = JsonBuilder {
        report,
        commits: &commits,
        explain,
    };
    let document = DocumentJson {
        schema: 1,
        runs: Streamed((0..report.runs.len()).map(|run| builder.run(run))),
        failures: Vec::from_iter(
            report
                .history
                .failures
                .iter()
                .map(|failure| builder.failure(failure)),
        ),
        unattributed: builder.findings(&report.unattributed),
        problems: problems(report),
    };
    write_document(&document, out)
}

pub(super) fn commits_by_range(report: &Report) -> HashMap<Since, Vec<Commit>> {
    let mut commits = HashMap::new();
    for failure in &report.history.failures {
        if let Some(since) = failure.claims.since
            && commits.len() < MOST_RANGES
        {
            let find = || attribution::commits(report, since);
            commits.entry(since).or_insert_with(find);
        }
    }
    commits
}

#[derive(Serialize)]
struct DocumentJson<'a, T> {
    schema: u32,
    runs: T,
    failures: Vec<FailureJson<'a>>,
    unattributed: Vec<FindingJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    name: &'a str,
    status: Status,
    commit: Option<&'a str>,
    base: bool,
    partial: bool,
    jobs: Vec<JobJson<'a>>,
}

#[derive(Serialize)]
struct JobJson<'a> {
    name: &'a str,
    status: Status,
    status_from: StatusFrom,
    seconds: Option<f64>,
    source: &'a str,
    axes: &'a [Axis],
    facts: FactsJson,
    steps: Vec<StepJson<'a>>,
    note: Option<&'a str>,
    cause_missing: bool,
    sibling_index: Option<usize>,
    omitted: u64,
    may_fail: bool,
    tests: Option<TestsJson<'a>>,
    unfinished: Vec<Target>,
    processes: &'a [Process],
    changes: Vec<ChangeJson<'a>>,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    role: Role,
    kind: Kind,
    tool: &'a str,
    rule: &'a str,
    guess: bool,
    signature: Hex,
    message: &'a str,
    location: Option<&'a Location>,
    source: &'a str,
    line: u64,
    first_line: u64,
    last_line: u64,
    count: u64,
    targets: Names<'a>,
    items: &'a [String],
    expected: Option<&'a str>,
    actual: Option<&'a str>,
    frames: Vec<FrameJson<'a>>,
    stream: Option<&'a str>,
    via: &'a [Via],
    rival: Option<usize>,
    reproduce: Option<ReproduceJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasons: Option<Vec<ReasonJson>>,
}

#[derive(Serialize)]
pub(super) struct FailureJson<'a> {
    signature: Hex,
    kind: Kind,
    message: &'a str,
    targets: Names<'a>,
    history: Option<Recurrence>,
    current: bool,
    rate: Rate,
    suspects: Vec<SuspectJson<'a>>,
    known: Option<&'a Known>,
    only_on: Option<&'a str>,
    on_base: Option<bool>,
    since: Option<SinceJson<'a>>,
    commits: &'a [Commit],
    seen: Vec<SeenJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Vec<EvidenceJson<'a>>>,
}

pub(super) struct JsonBuilder<'a> {
    pub report: &'a Report,
    pub commits: &'a HashMap<Since, Vec<Commit>>,
    /// Adds the reasons for each finding's score, and the evidence for each failure's claims.
    pub explain: bool,
}

impl<'a> JsonBuilder<'a> {
    fn run(&self, position: usize) -> RunJson<'a> {
        let run = &self.report.runs[position];
        let cells = (0..run.jobs.len()).map(|job| Cell { run: position, job });
        let report = self.report;
        let facts = pool::map(cells.clone().collect(), |cell| {
            report.facts_of(cell, FACT_LINES)
        });
        RunJson {
            name: &run.name,
            status: run.status(),
            commit: run.commit.as_deref(),
            base: run.is_base(),
            partial: run.jobs.iter().any(|job| job.partial().is_some()),
            jobs: cells
                .zip(facts)
                .map(|(cell, facts)| self.job(cell, facts))
                .collect(),
        }
    }

    fn job(&self, cell: Cell, facts: Arc<Facts>) -> JobJson<'a> {
        let report = self.report;
        let job = report.runs.at(cell);
        let history = report.history.of_job(cell);
        let changes = history.changes.iter().flat_map(|changes| &changes.list);
        let unfinished = report
            .unfinished_in(cell)
            .into_iter()
            .filter(|work| !work.is_estimate);
        JobJson {
            name: &job.name,
            status: job.status,
            status_from: job.status_from,
            seconds: job.seconds,
            source: &report.logs[job.log].source,
            axes: &job.axes,
            facts: FactsJson(facts),
            steps: job.steps.iter().map(step).collect(),
            note: job.note.as_deref(),
            cause_missing: job.diagnosis.cause_missing,
            sibling_index: history.sibling,
            omitted: job.diagnosis.omitted,
            may_fail: job.may_fail,
            tests: job.tests().map(|of_job| tests(report, of_job)),
            unfinished: unfinished.map(|work| work.name).collect(),
            processes: job.local.as_ref().map_or(&[], |local| &local.processes),
            changes: changes.map(change).collect(),
            findings: self.findings(job.findings()),
        }
    }

    fn findings(&self, findings: &'a [Finding]) -> Vec<FindingJson<'a>> {
        findings
            .iter()
            .map(|finding| self.finding(finding))
            .collect()
    }

    fn finding(&self, finding: &'a Finding) -> FindingJson<'a> {
        let values = finding.values.as_ref();
        let reasons = finding.score.reasons.iter().map(reason);
        FindingJson {
            role: finding.role,
            kind: finding.kind,
            tool: &finding.tool,
            rule: &finding.rule,
            guess: finding.guess,
            signature: Hex(finding.signature),
            message: &finding.message,
            location: finding.location.as_ref(),
            source: &self.report.logs[finding.extent.log].source,
            line: finding.line,
            first_line: finding.extent.first,
            last_line: finding.extent.last,
            count: finding.count,
            targets: Names(&finding.targets),
            items: &finding.items,
            expected: values.map(|values| values.expected.as_str()),
            actual: values.map(|values| values.actual.as_str()),
            frames: finding.frames.iter().map(frame).collect(),
            stream: finding.stream.as_deref(),
            via: &finding.via,
            rival: finding.rival,
            reproduce: finding.reproduce.as_deref().map(reproduce),
            reasons: self.explain.then(|| reasons.collect()),
        }
    }

    pub fn failure(&self, failure: &'a Failure) -> FailureJson<'a> {
        let report = self.report;
        let sightings = failure.seen.iter();
        let claims = &failure.claims;
        let all_evidence = claims.evidence.iter().map(|item| evidence(report, item));
        let commits = claims.since.and_then(|since| self.commits.get(&since));
        FailureJson {
            signature: Hex(failure.signature),
            kind: failure.kind,
            message: &failure.message,
            targets: Names(&failure.targets),
            history: claims.history,
            current: claims.is_current,
            evidence: self.explain.then(|| all_evidence.collect()),
            rate: failure.rate,
            suspects: failure.suspects.iter().map(suspect).collect(),
            known: failure.known.as_ref(),
            only_on: failure.only_on.as_deref(),
            on_base: claims.on_base,
            since: claims.since.map(|runs| since(report, runs)),
            commits: commits.map_or(&[], Vec::as_slice),
            seen: sightings.map(|sighting| seen(report, sighting)).collect(),
        }
    }
}

struct FactsJson(Arc<Facts>);

#[derive(Serialize)]
struct FactJson<'a> {
    name: &'a str,
    value: &'a str,
}

impl Serialize for FactsJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let facts = self
            .0
            .all()
            .iter()
            .filter(|fact| fact.kind != FactKind::Job);
        serializer.collect_seq(facts.map(|fact| FactJson {
            name: &fact.name,
            value: &fact.value,
        }))
    }
}

#[derive(Serialize)]
struct SuspectJson<'a> {
    name: &'a str,
    value: &'a str,
    with: Rate,
    without: Rate,
}

fn suspect(suspect: &Suspect) -> SuspectJson<'_> {
    SuspectJson {
        name: &suspect.fact.name,
        value: &suspect.fact.value,
        with: suspect.with,
        without: suspect.without,
    }
}

#[derive(Serialize)]
struct SeenJson<'a> {
    run: usize,
    job_index: usize,
    job: &'a str,
    line: u64,
}

fn seen<'a>(report: &'a Report, sighting: &Sighting) -> SeenJson<'a> {
    SeenJson {
        run: sighting.run,
        job_index: sighting.job,
        job: &report.runs[sighting.run].jobs[sighting.job].name,
        line: sighting.line,
    }
}

#[derive(Serialize)]
struct EvidenceJson<'a> {
    claim: Claim,
    run: usize,
    job_index: usize,
    source: &'a str,
    line: Option<u64>,
    shows: &'a str,
}

fn evidence<'a>(report: &'a Report, evidence: &'a Evidence) -> EvidenceJson<'a> {
    EvidenceJson {
        claim: evidence.claim,
        run: evidence.run,
        job_index: evidence.job,
        source: &report.logs[evidence.log].source,
        line: evidence.line,
        shows: &evidence.shows,
    }
}

#[derive(Serialize)]
struct FrameJson<'a> {
    file: &'a str,
    line: Option<u32>,
    function: Option<&'a str>,
    own: bool,
}

fn frame(frame: &Frame) -> FrameJson<'_> {
    FrameJson {
        file: &frame.location.file,
        line: frame.location.line,
        function: frame.function.as_deref(),
        own: frame.is_own,
    }
}

#[derive(Serialize)]
struct TestsJson<'a> {
    passed: Option<u64>,
    failed: u64,
    skipped: u64,
    flaky: u64,
    results: TestResultsJson<'a>,
}

#[derive(Serialize)]
struct TestResultJson<'a> {
    id: &'a str,
    status: TestStatus,
    attempts: u32,
    seconds: Option<f64>,
    source: &'a str,
    line: u64,
    signature: Option<Hex>,
}

struct TestResultsJson<'a> {
    report: &'a Report,
    results: &'a [TestResult],
}

impl Serialize for TestResultsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.results.iter().map(|result| TestResultJson {
            id: &result.id,
            status: result.status,
            attempts: result.attempts,
            seconds: result.seconds,
            source: &self.report.logs[result.log].source,
            line: result.line,
            signature: result.signature.map(Hex),
        }))
    }
}

fn tests<'a>(report: &'a Report, tests: &'a Tests) -> TestsJson<'a> {
    let results = &tests.results;
    TestsJson {
        passed: tests.counts.passed,
        failed: tests.counts.failed,
        skipped: tests.counts.skipped,
        flaky: tests.counts.flaky,
        results: TestResultsJson { report, results },
    }
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    name: &'a str,
    before: &'a str,
    after: &'a str,
}

fn change(change: &FactChange) -> ChangeJson<'_> {
    ChangeJson {
        name: &change.name,
        before: &change.before,
        after: &change.after,
    }
}

#[derive(Serialize)]
struct SinceJson<'a> {
    first_failed: Option<&'a str>,
    last_passed: Option<&'a str>,
}

fn since(report: &Report, since: Since) -> SinceJson<'_> {
    let commit = |run: usize| report.runs[run].commit.as_deref();
    SinceJson {
        first_failed: commit(since.first_failed),
        last_passed: since.last_passed.and_then(commit),
    }
}

#[derive(Serialize)]
struct ReproduceJson<'a> {
    command: &'a str,
    directory: Option<&'a str>,
}

fn reproduce(reproduce: &Reproduce) -> ReproduceJson<'_> {
    ReproduceJson {
        command: &reproduce.command,
        directory: reproduce.directory.as_deref(),
    }
}

#[derive(Serialize)]
struct ReasonJson {
    points: i32,
    reason: &'static str,
}

fn reason(reason: &Reason) -> ReasonJson {
    ReasonJson {
        points: reason.points,
        reason: reason.text,
    }
}

#[derive(Serialize)]
struct StepJson<'a> {
    name: &'a str,
    status: Status,
    seconds: Option<f64>,
    first_line: Option<u64>,
    last_line: Option<u64>,
    steps: Vec<StepJson<'a>>,
}

fn step(step: &Step) -> StepJson<'_> {
    StepJson {
        name: &step.name,
        status: step.status,
        seconds: step.seconds,
        first_line: step.span.map(|span| span.first),
        last_line: step.span.map(|span| span.last),
        steps: step.steps.iter().map(self::step).collect(),
    }
}
