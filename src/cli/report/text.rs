//! The report for people.

use std::io::{self, Write};

use super::{example, excerpt};
use crate::analysis::words::{self, Look, count};
use crate::analysis::{Cell, Reading, Report};
use crate::cli::paint::{Ink, Paint};
use crate::model::{Failure, Finding, Job, Role, Status};
use crate::text::width::{clip, clip_middle, pad, width};

const MOST_CAUSES: usize = 10;
const MOST_OTHERS: usize = 8;
const MOST_PROBLEMS: usize = 12;
const EXCERPT_ROWS: usize = 18;
const WIDTH: usize = 160;

struct Printer<'a> {
    report: &'a Report,
    paint: Paint,
    out: &'a mut dyn Write,
}

pub fn write(report: &Report, explain: bool, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let mut printer = Printer { report, paint, out };
    match (&report.runs[..], report.cells().count()) {
        ([run], 1) => printer.one_job(&run.jobs[0])?,
        ([_], _) => printer.one_run()?,
        _ => printer.runs()?,
    }
    printer.failures(&report.failures.iter().collect::<Vec<_>>())?;
    if explain {
        printer.explain()?;
    }
    printer.problems()
}

/// The report of a command that has just ended: that run, with the earlier ones only as its history.
pub fn write_latest(report: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let (mut printer, newest) = (
        Printer { report, paint, out },
        report.runs.len().saturating_sub(1),
    );
    let Some(job) = report.job(Cell {
        run: newest,
        job: 0,
    }) else {
        return Ok(());
    };
    printer.row(&[])?;
    printer.one_job(job)?;
    if newest > 0 {
        let looks = report.runs.iter().map(|run| Look::of(run.jobs.first()));
        printer.row(
            &[(Ink::Dim, "  · history ")]
                .into_iter()
                .chain(looks.map(|look| (look.into(), look.sign())))
                .collect::<Vec<_>>(),
        )?;
    }
    let last_seen_in = |run: usize| {
        report
            .failures
            .iter()
            .filter(move |failure| failure.seen.last().is_some_and(|seen| seen.run == run))
    };
    for failure in last_seen_in(newest.wrapping_sub(1))
        .filter(|failure| failure.is_cause && job.status == Status::Passed)
    {
        let history = failure.history.map_or("", words::history);
        printer.row(&[
            (Ink::Green, &format!("  · {history}: ")),
            (Ink::Plain, &clip(&failure.message, 110)),
        ])?;
    }
    printer.failures(&last_seen_in(newest).collect::<Vec<_>>())?;
    printer.problems()
}

impl Printer<'_> {
    /// No row starts with log text, so none can be taken for a CI's command.
    fn row(&mut self, parts: &[(Ink, &str)]) -> io::Result<()> {
        // Azure Pipelines and older runners act on these anywhere in a line.
        let defuse = |text: &str| text.replace("##[", "## [").replace("##vso[", "## vso[");
        let row: String = parts
            .iter()
            .map(|&(ink, text)| self.paint.with(ink, &defuse(text)))
            .collect();
        writeln!(self.out, "{}", row.trim_end())
    }

    fn one_job(&mut self, job: &Job) -> io::Result<()> {
        let look = Look::of(Some(job));
        let step = job
            .cause()
            .and_then(|cause| job.steps_at(cause.extent.log, cause.line).pop())
            .or_else(|| job.failed_steps().next());
        let step = step
            .filter(|_| job.status == Status::Failed)
            .map(|step| format!(" in “{}”", clip(&step.name, 60)))
            .unwrap_or_default();
        let time = job
            .seconds
            .map(|seconds| format!(" after {}", words::duration(seconds)))
            .unwrap_or_default();
        let log = &self.report.logs[job.log];
        let verdict = match job.status {
            Status::Unknown if log.buffer.len() == 0 => "the log is empty".into(),
            Status::Unknown => "no verdict, and nothing shows that the build was stopped".into(),
            status => format!("{}{step}{time}", status.word()),
        };
        self.row(&[
            (look.into(), look.sign()),
            (Ink::Bold, &format!(" {}", job.name)),
            (Ink::Plain, &format!(": {verdict}")),
        ])?;
        if let Some(why) =
            words::explanation(&self.report.runs[0], job).filter(|_| job.cause().is_none())
        {
            self.row(&[(Ink::Dim, "  · "), (Ink::Yellow, &why)])?;
            let stop = job
                .findings
                .iter()
                .find(|finding| finding.role == Role::Consequence)
                .filter(|_| job.status == Status::Failed);
            stop.into_iter().try_for_each(|stop| self.excerpt(stop))?;
        } else if let Some(note) = &job.note {
            self.row(&[(Ink::Dim, &format!("  · {note}"))])?;
        }
        if job.status != Status::Failed {
            let errors: Vec<_> = job
                .findings
                .iter()
                .filter(|finding| finding.role == Role::Error)
                .collect();
            errors
                .iter()
                .take(MOST_OTHERS)
                .try_for_each(|finding| self.brief(finding, ""))?;
        }
        Ok(())
    }

    fn heading(&mut self, run: usize, lead: &str) -> io::Result<()> {
        let run = &self.report.runs[run];
        let tally: Vec<_> = words::tally(run)
            .into_iter()
            .map(|(status, jobs)| format!("{jobs} {}", status.word()))
            .collect();
        let (look, commit) = (
            Look::Status(run.status()),
            words::short_commit(run)
                .map(|commit| format!(" ({commit})"))
                .unwrap_or_default(),
        );
        self.row(&[
            (Ink::Dim, lead),
            (look.into(), look.sign()),
            (Ink::Bold, &format!(" {}", run.name)),
            (Ink::Dim, &commit),
            (Ink::Plain, &format!(": {}", tally.join(", "))),
        ])
    }

    fn reading(&mut self) -> io::Result<()> {
        match self.report.reading {
            Some(Reading::Runs) => self.row(&[(
                Ink::Dim,
                "The files are taken as reruns of one job; --as jobs takes them as one run.",
            )]),
            Some(Reading::Jobs) => self.row(&[(
                Ink::Dim,
                "The files are taken as jobs of one run; --as runs takes them as reruns.",
            )]),
            None => Ok(()),
        }
    }

    fn names(&self, cells: &[Cell]) -> Vec<String> {
        let names = words::short_names(self.report, cells);
        let columns = names
            .iter()
            .map(|name| width(name))
            .max()
            .unwrap_or(0)
            .min(48);
        names
            .iter()
            .map(|name| pad(&clip_middle(name, columns), columns))
            .collect()
    }

    fn one_run(&mut self) -> io::Result<()> {
        self.heading(0, "")?;
        self.reading()?;
        let (run, mut cells) = (&self.report.runs[0], self.report.rows());
        cells.sort_by_key(|cell| run.jobs[cell.job].status);
        self.row(&[])?;
        for (cell, name) in cells.iter().zip(self.names(&cells)) {
            let job = &run.jobs[cell.job];
            let (look, time) = (
                Look::of(Some(job)),
                job.seconds.map(words::duration).unwrap_or_default(),
            );
            let why = words::explanation(run, job)
                .or_else(|| (job.status != Status::Passed).then(|| job.status.word().into()))
                .unwrap_or_default();
            self.row(&[
                (look.into(), &format!("  {} ", look.sign())),
                (Ink::Plain, &name),
                (Ink::Dim, &format!("  {time:>6}  ")),
                (Ink::Plain, &clip(&why, 100)),
            ])?;
        }
        Ok(())
    }

    fn runs(&mut self) -> io::Result<()> {
        let report = self.report;
        (0..report.runs.len())
            .try_for_each(|run| self.heading(run, &format!("run {:<3}", run + 1)))?;
        self.reading()?;
        let cells = report.rows();
        let (names, columns) = (self.names(&cells), report.runs.len().to_string().len());
        let numbers: String = (1..=report.runs.len())
            .map(|run| format!(" {run:>columns$}"))
            .collect();
        self.row(&[])?;
        self.row(&[(
            Ink::Dim,
            &format!(
                "  {}{numbers}",
                " ".repeat(names.first().map_or(0, |name| width(name)) + 2)
            ),
        )])?;
        let mut used = Vec::new();
        for (&cell, name) in cells.iter().zip(names) {
            let looks: Vec<_> = (0..report.runs.len())
                .map(|run| {
                    Look::of(
                        report
                            .counterpart(cell, run)
                            .and_then(|cell| report.job(cell)),
                    )
                })
                .collect();
            let signs: Vec<_> = looks
                .iter()
                .map(|look| (Ink::from(*look), format!(" {:>columns$}", look.sign())))
                .collect();
            let name = format!("  · {name}");
            self.row(
                &[(Ink::Plain, name.as_str())]
                    .into_iter()
                    .chain(signs.iter().map(|(ink, sign)| (*ink, sign.as_str())))
                    .collect::<Vec<_>>(),
            )?;
            used.extend(
                looks
                    .into_iter()
                    .map(|look| format!("{} {}", look.sign(), look.word())),
            );
        }
        used.sort();
        used.dedup();
        self.row(&[(Ink::Dim, &format!("    {}", used.join("   ")))])?;

        let run = &report.runs[report.opening().map_or(0, |cell| cell.run)];
        let missing: Vec<_> = run.jobs.iter().filter(|job| job.cause_missing).collect();
        if !missing.is_empty() {
            self.row(&[])?;
        }
        for job in missing {
            let why = words::explanation(run, job).unwrap_or_default();
            self.row(&[
                (Ink::Red, "✗ "),
                (Ink::Plain, &format!("{} in {}: ", job.name, run.name)),
                (Ink::Yellow, &why),
            ])?;
        }
        Ok(())
    }

    fn failures(&mut self, failures: &[&Failure]) -> io::Result<()> {
        let report = self.report;
        let causes = failures
            .iter()
            .filter(|failure| failure.is_cause)
            .count()
            .min(MOST_CAUSES);
        let (shown, others) = failures.split_at(causes);
        shown.iter().try_for_each(|failure| self.failure(failure))?;
        if !others.is_empty() {
            self.row(&[])?;
            self.row(&[(Ink::Bold, &count(others.len(), "other error"))])?;
        }
        for failure in others.iter().take(MOST_OTHERS) {
            let Some((_, finding)) = example(report, failure) else {
                continue;
            };
            self.brief(
                finding,
                &failure
                    .history
                    .map(|history| format!("  ({})", words::history(history)))
                    .unwrap_or_default(),
            )?;
        }

        let jobs = || {
            report
                .rows()
                .into_iter()
                .filter_map(|cell| report.job(cell))
        };
        let warnings: u64 = jobs()
            .flat_map(|job| &job.findings)
            .filter(|finding| finding.role == Role::Warning)
            .map(|finding| finding.count)
            .sum();
        let outside = report
            .unattributed
            .iter()
            .filter(|finding| finding.role == Role::Error)
            .count();
        let totals = [
            (
                others.len().saturating_sub(MOST_OTHERS) as u64,
                "more error",
                "",
            ),
            (warnings, "warning", ""),
            (outside as u64, "error", " outside any job"),
            (
                jobs().map(|job| job.omitted).sum(),
                "more finding",
                " counted but not kept",
            ),
        ];
        let totals: Vec<_> = totals
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, rest)| count(*number, noun) + rest)
            .collect();
        if totals.is_empty() {
            return Ok(());
        }
        self.row(&[])?;
        self.row(&[(Ink::Dim, &totals.join(", "))])
    }

    fn failure(&mut self, failure: &Failure) -> io::Result<()> {
        let report = self.report;
        let Some((cell, finding)) = example(report, failure) else {
            return Ok(());
        };
        self.row(&[])?;
        let label = if finding.guess {
            "Best guess".into()
        } else {
            format!("Cause ({})", failure.kind.word())
        };
        self.row(&[
            (if finding.guess { Ink::Yellow } else { Ink::Red }, &label),
            (Ink::Bold, &format!(": {}", finding.message)),
        ])?;
        if let Some(location) = &finding.location {
            self.row(&[(Ink::Dim, "  at   "), (Ink::Cyan, &location.to_string())])?;
        }
        if report.cells().nth(1).is_some() {
            let jobs = match words::jobs_with(report, failure) {
                jobs if jobs == "1 job" => report.runs[cell.run].jobs[cell.job].name.clone(),
                jobs => jobs,
            };
            let history = failure.history.map(|history| {
                format!("{}, {}", words::runs_with(failure), words::history(history))
            });
            let facts: Vec<_> = [Some(jobs), failure.only_on.clone(), history]
                .into_iter()
                .flatten()
                .collect();
            self.row(&[(Ink::Dim, "  in   "), (Ink::Plain, &facts.join("; "))])?;
        }
        let times = if finding.count > 1 {
            format!("  ({} times)", finding.count)
        } else {
            String::new()
        };
        self.row(&[
            (Ink::Dim, "  log  "),
            (
                Ink::Plain,
                &format!(
                    "{}:{}",
                    report.logs[finding.extent.log].source, finding.line
                ),
            ),
            (Ink::Dim, &times),
        ])?;
        self.row(&[])?;
        self.excerpt(finding)
    }

    fn excerpt(&mut self, finding: &Finding) -> io::Result<()> {
        let columns = finding.extent.last.to_string().len() + 2;
        for (line, text) in excerpt(self.report, finding, EXCERPT_ROWS) {
            let number = format!(
                "{:>columns$} │ ",
                line.map(|line| line.to_string()).unwrap_or_default()
            );
            let (ink, room) = match line {
                Some(line) if line == finding.line => (Ink::Bold, 3 * WIDTH),
                Some(_) => (Ink::Plain, WIDTH),
                None => (Ink::Dim, WIDTH),
            };
            self.row(&[(Ink::Dim, &number), (ink, &clip(&text, room))])?;
        }
        Ok(())
    }

    fn brief(&mut self, finding: &Finding, after: &str) -> io::Result<()> {
        let place = finding
            .location
            .as_ref()
            .map(|location| format!("  {}", location.short()))
            .unwrap_or_default();
        let lead = format!("  line {:<6} {:8} ", finding.line, finding.kind.word());
        self.row(&[
            (Ink::Dim, &lead),
            (Ink::Plain, &clip(&finding.message, 110)),
            (Ink::Cyan, &place),
            (Ink::Dim, after),
        ])
    }

    fn explain(&mut self) -> io::Result<()> {
        for (_, job) in self
            .report
            .cells()
            .filter(|(_, job)| job.status == Status::Failed)
        {
            self.row(&[])?;
            self.row(&[
                (Ink::Bold, &format!("Ranking of {}", job.name)),
                (
                    Ink::Dim,
                    &format!(" (read as a {} log)", self.report.logs[job.log].provider),
                ),
            ])?;
            for finding in job
                .findings
                .iter()
                .filter(|finding| finding.role != Role::Warning)
                .take(20)
            {
                let lead = format!(
                    "  {:11} line {:<6} {}  ",
                    finding.role.word(),
                    finding.line,
                    finding.rule
                );
                self.row(&[(Ink::Plain, &lead), (Ink::Dim, &clip(&finding.message, 90))])?;
                finding.reasons.iter().try_for_each(|(points, reason)| {
                    self.row(&[(Ink::Dim, &format!("      {points:+4}  {reason}"))])
                })?;
            }
        }
        Ok(())
    }

    fn problems(&mut self) -> io::Result<()> {
        let mut problems: Vec<_> = self.report.problems.iter().collect();
        problems.sort_by_key(|problem| !problem.unreadable);
        if !problems.is_empty() {
            self.row(&[])?;
        }
        for problem in problems.iter().take(MOST_PROBLEMS) {
            self.row(&[(
                if problem.unreadable {
                    Ink::Yellow
                } else {
                    Ink::Dim
                },
                &format!("note: {}: {}", problem.source, problem.message),
            )])?;
        }
        match problems.len().saturating_sub(MOST_PROBLEMS) {
            0 => Ok(()),
            more => self.row(&[(
                Ink::Dim,
                &format!("note: {more} more are listed by --format json"),
            )]),
        }
    }
}
