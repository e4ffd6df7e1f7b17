//! The JSON reports. Their shapes are a contract, written out here and nowhere else: see `docs/json.md`.

mod shapes;
mod tests_by_runs;

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::attribution;
use crate::engine::Report;
use crate::model::{self, Target};
use crate::text::is_hidden;
use shapes::{
    Change, Document, Evidence, Failure, Finding, Frame, Job, Problem, Reason, Reproduce, Run,
    Seen, Since, Step, TestResult, Tests,
};

pub use tests_by_runs::write_tests;

pub fn write(report: &Report, explain: bool, out: &mut dyn Write) -> io::Result<()> {
    let shaper = Shaper {
        report,
        commits: &attribution::Commits::of(report),
        explain,
    };
    write_value(&shaper.document(), out)
}

struct Shaper<'a> {
    report: &'a Report,
    commits: &'a attribution::Commits,
    /// Each finding has the reasons for its score, and each failure the evidence for its claims.
    explain: bool,
}

impl<'a> Shaper<'a> {
    fn document(&self) -> Document<'a> {
        let report = self.report;
        let failures = report.failures.iter();
        Document {
            schema: 1,
            runs: report.runs.iter().map(|run| self.run(run)).collect(),
            failures: failures.map(|failure| self.failure(failure)).collect(),
            unattributed: self.findings(&report.unattributed),
            problems: report.problems.iter().map(problem).collect(),
        }
    }

    fn run(&self, run: &'a model::Run) -> Run<'a> {
        Run {
            name: &run.name,
            status: run.status(),
            commit: run.commit.as_deref(),
            base: run.is_base(),
            partial: run.jobs.iter().any(|job| job.partial().is_some()),
            jobs: run.jobs.iter().map(|job| self.job(job)).collect(),
        }
    }

    fn job(&self, job: &'a model::Job) -> Job<'a> {
        let report = self.report;
        Job {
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
            may_fail: job.may_fail,
            tests: job.tests.as_ref().map(|of_job| tests(report, of_job)),
            unfinished: names(job.unfinished()),
            changes: job.changes.iter().map(change).collect(),
            findings: self.findings(&job.findings),
        }
    }

    fn findings(&self, findings: &'a [model::Finding]) -> Vec<Finding<'a>> {
        findings
            .iter()
            .map(|finding| self.finding(finding))
            .collect()
    }

    fn finding(&self, finding: &'a model::Finding) -> Finding<'a> {
        let values = finding.values.as_ref();
        let mut reasons = None;
        if self.explain {
            reasons = Some(finding.score.reasons.iter().map(reason).collect());
        }
        Finding {
            role: finding.role,
            kind: finding.kind,
            tool: &finding.tool,
            rule: &finding.rule,
            guess: finding.guess,
            signature: hex(finding.signature),
            message: &finding.message,
            location: finding.location.as_ref(),
            source: &self.report.logs[finding.extent.log].source,
            line: finding.line,
            first_line: finding.extent.first,
            last_line: finding.extent.last,
            count: finding.count,
            targets: names(&finding.targets),
            items: &finding.items,
            expected: values.map(|values| values.expected.as_str()),
            actual: values.map(|values| values.actual.as_str()),
            frames: finding.frames.iter().map(frame).collect(),
            stream: finding.stream.as_deref(),
            via: &finding.via,
            rival: finding.rival,
            reproduce: finding.reproduce.as_ref().map(reproduce),
            reasons,
        }
    }

    fn failure(&self, failure: &'a model::Failure) -> Failure<'a> {
        let report = self.report;
        let sightings = failure.seen.iter();
        let mut all_evidence = None;
        if self.explain {
            let grounds = failure.claims.evidence.iter();
            all_evidence = Some(grounds.map(|ground| evidence(report, ground)).collect());
        }
        Failure {
            signature: hex(failure.signature),
            kind: failure.kind,
            message: &failure.message,
            targets: names(&failure.targets),
            history: failure.claims.history,
            current: failure.claims.is_current,
            evidence: all_evidence,
            only_on: failure.only_on.as_deref(),
            on_base: failure.claims.on_base,
            since: failure.claims.since.map(|runs| since(report, runs)),
            commits: self.commits.of_failure(failure),
            seen: sightings.map(|sighting| seen(report, sighting)).collect(),
        }
    }
}

fn seen<'a>(report: &'a Report, sighting: &model::Sighting) -> Seen<'a> {
    Seen {
        run: sighting.run,
        job_index: sighting.job,
        job: &report.runs[sighting.run].jobs[sighting.job].name,
        line: sighting.line,
    }
}

fn evidence<'a>(report: &'a Report, evidence: &'a model::Evidence) -> Evidence<'a> {
    Evidence {
        claim: evidence.claim,
        run: evidence.run,
        job_index: evidence.job,
        source: &report.logs[evidence.log].source,
        line: evidence.line,
        shows: &evidence.shows,
    }
}

pub fn problem(problem: &model::Problem) -> Problem<'_> {
    Problem {
        source: &problem.source,
        message: &problem.message,
    }
}

fn names(targets: &[Target]) -> Vec<&str> {
    targets.iter().map(|target| &**target).collect()
}

fn frame(frame: &model::Frame) -> Frame<'_> {
    Frame {
        file: &frame.location.file,
        line: frame.location.line,
        function: frame.function.as_deref(),
        own: frame.is_own,
    }
}

fn tests<'a>(report: &'a Report, tests: &'a model::Tests) -> Tests<'a> {
    let result = |result: &'a model::TestResult| TestResult {
        id: &result.id,
        status: result.status,
        attempts: result.attempts,
        seconds: result.seconds,
        source: &report.logs[result.log].source,
        line: result.line,
        signature: result.signature.map(hex),
    };
    Tests {
        passed: tests.counts.passed,
        failed: tests.counts.failed,
        skipped: tests.counts.skipped,
        flaky: tests.counts.flaky,
        results: tests.results.iter().map(result).collect(),
    }
}

fn change(change: &model::VersionChange) -> Change<'_> {
    Change {
        name: &change.name,
        before: &change.before,
        after: &change.after,
    }
}

fn since(report: &Report, since: model::Since) -> Since<'_> {
    let commit = |run: usize| report.runs[run].commit.as_deref();
    Since {
        first_failed: commit(since.first_failed),
        last_passed: since.last_passed.and_then(commit),
    }
}

fn reproduce(reproduce: &model::Reproduce) -> Reproduce<'_> {
    Reproduce {
        command: &reproduce.command,
        directory: reproduce.directory.as_deref(),
    }
}

fn reason(reason: &model::Reason) -> Reason {
    Reason {
        points: reason.points,
        reason: reason.text,
    }
}

fn step(step: &model::Step) -> Step<'_> {
    Step {
        name: &step.name,
        status: step.status,
        seconds: step.seconds,
        first_line: step.span.map(|span| span.first),
        last_line: step.span.map(|span| span.last),
        steps: step.steps.iter().map(self::step).collect(),
    }
}

pub fn hex(signature: u64) -> String {
    format!("{signature:016x}")
}

/// One line of JSON.
pub fn write_value(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut serializer = Serializer::with_formatter(&mut *out, Inert);
    value.serialize(&mut serializer)?;
    writeln!(out)
}

/// Also escapes the controls that JSON allows in a string, since a terminal would act on them.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if !fragment.contains(is_hidden) {
            return out.write_all(fragment.as_bytes());
        }
        for character in fragment.chars() {
            if is_hidden(character) {
                write!(out, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(out, "{character}")?;
            }
        }
        Ok(())
    }
}
