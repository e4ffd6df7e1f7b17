//! One failure's section of a report.

use super::escape::{self, DETAIL_WIDTH, MESSAGE_WIDTH, NAME_WIDTH, PHRASE_WIDTH, code};
use super::page::{Form, Matter, Page};
use super::quote::Quoter;
use super::{linked, rank};
use crate::engine::{Cell, Example, Report};
use crate::model::{Failure, Finding, Job, Step};
use crate::render::{attribution, words};

const MOST_LISTED: usize = 30;
const STREAM_WIDTH: usize = 80;
const STEPS_WIDTH: usize = 160;

pub struct Section<'a> {
    pub report: &'a Report,
    pub failure: &'a Failure,
    pub example: Example,
    /// Added to each of its ranks.
    pub delay: u32,
    /// No section above is of the same job and step.
    pub is_first_of_step: bool,
}

impl Section<'_> {
    pub fn add_to(&self, page: &mut Page, quoter: &mut Quoter) {
        let finding = &self.example.finding;
        let Some(job) = self.report.job(self.example.cell) else {
            return;
        };
        let label = if finding.guess {
            "guess"
        } else {
            self.failure.kind.word()
        };
        let message = quoter.masker.mask(&self.failure.message);
        let heading = format!("### {label}: {}", code(&message, MESSAGE_WIDTH));
        page.start_section(heading, Matter::Failure, rank::ESSENTIAL + self.delay);

        page.start_block("", Form::Plain);
        self.add_location_and_values(page, quoter);
        self.add_place(page, job);
        self.add_past(page);
        self.add_lists(page);
        quoter.add_finding(page, job, finding, self.delay);
        if let Some(reproduce) = &finding.reproduce {
            self.add_command(page, quoter, job, &reproduce.to_string());
        }
        if self.is_first_of_step {
            add_script(page, job, finding, self.delay);
        }
        if rank::is_of_first_failure(self.delay) {
            quoter.add_ending(page, job, finding);
        }
        page.end_section();
    }

    fn add_fact(&self, page: &mut Page, text: String, rank: u32) {
        page.add(format!("- {text}"), Matter::Detail, rank + self.delay);
    }

    fn add_command(&self, page: &mut Page, quoter: &mut Quoter, job: &Job, command: &str) {
        let is_new = quoter.is_first_of(command);
        let is_shown_as_script = self.is_first_of_step && job.script.as_deref() == Some(command);
        if is_new && !is_shown_as_script {
            let rank = rank::of_command(command) + self.delay;
            page.start_block("To see it again:\n\n", Form::Plain);
            page.add(escape::command(command), Matter::Command, rank);
        }
    }

    fn add_location_and_values(&self, page: &mut Page, quoter: &mut Quoter) {
        let finding = &self.example.finding;
        if let Some(location) = &finding.location {
            let location = code(&location.to_string(), DETAIL_WIDTH);
            self.add_fact(page, format!("At {location}"), rank::ESSENTIAL);
        }
        if let Some(values) = &finding.values
            && !values.expected.contains('\n')
            && !values.actual.contains('\n')
        {
            let expected = code(&quoter.masker.mask(&values.expected), DETAIL_WIDTH);
            let actual = code(&quoter.masker.mask(&values.actual), DETAIL_WIDTH);
            let text = format!("Expected {expected}, got {actual}");
            self.add_fact(page, text, rank::LISTS);
        }
    }

    /// Where in the log it is, and where the finding is that may be the cause instead.
    fn add_place(&self, page: &mut Page, job: &Job) {
        let finding = &self.example.finding;
        let line = finding.line;
        let mut place = format!("Line {line} of the log");
        let mut rank = rank::FOLDED;
        if self.is_first_of_step {
            let steps = job.steps_at(finding.extent.log, line);
            let setting = job_and_step(self.report, job, &steps);
            place = format!("{setting}, line {line} of the log");
            rank = rank::SETTING;
        }
        if let Some(stream) = &finding.stream {
            place += &format!(", from {}", code(stream, STREAM_WIDTH));
        }
        if !finding.via.is_empty() {
            place += &format!(", via {}", code(&words::via(finding), DETAIL_WIDTH));
        }
        self.add_fact(page, place, rank);
        if let Some(rival) = job.rival_of(finding) {
            let message = code(&rival.message, DETAIL_WIDTH);
            let text = format!("Or else, at line {}: {message}", rival.line);
            self.add_fact(page, text, rank::SETTING);
        }
    }

    /// Where else it was seen, and since when.
    fn add_past(&self, page: &mut Page) {
        let report = self.report;
        let failure = self.failure;
        let mut facts = Vec::new();
        if let Some(history) = words::history_of(failure) {
            // Outside a code span, a forge would link `#41` to an issue.
            let runs = code(&words::runs_with(report, failure), PHRASE_WIDTH);
            facts.push(format!("**{history}** ({runs})"));
        }
        if let Some(on_base) = attribution::on_base(report, failure) {
            facts.push(code(&on_base, PHRASE_WIDTH));
        }
        if report.has_several_cells() {
            facts.push(format!("in {}", words::jobs_with(report, failure)));
        }
        if let Some(only_on) = &failure.only_on {
            facts.push(code(only_on, PHRASE_WIDTH));
        }
        if !facts.is_empty() {
            self.add_fact(page, facts.join(" · "), rank::SETTING);
        }
        if let Some(since) = attribution::since(report, failure) {
            let text = format!("Since {}", code(&since, PHRASE_WIDTH));
            self.add_fact(page, text, rank::LISTS);
        }
    }

    fn add_lists(&self, page: &mut Page) {
        let finding = &self.example.finding;
        self.add_list(page, "For", &self.failure.targets, Matter::Target);
        if finding.items.len() > 1 {
            self.add_list(page, "Lists", &finding.items, Matter::Detail);
        }
        if let Some(since) = self.failure.claims.since
            && self.failure.leads()
        {
            let commits = attribution::commits(self.report, since);
            let lines: Vec<String> = commits.iter().map(attribution::commit_line).collect();
            self.add_list(page, "Commit", &lines, Matter::Detail);
        }
        if self.is_first_of_step
            && let Some(moved) = attribution::moved(self.report, self.example.cell)
        {
            let lines: Vec<String> = moved.changes.iter().map(attribution::change_line).collect();
            self.add_list(page, "Version", &lines, Matter::Detail);
        }
    }

    fn add_list(&self, page: &mut Page, label: &str, entries: &[impl AsRef<str>], matter: Matter) {
        for (position, entry) in (0..).zip(entries.iter().take(MOST_LISTED)) {
            let text = format!("- {label} {}", code(entry.as_ref(), MESSAGE_WIDTH));
            page.add(text, matter, rank::LISTS + 3 * position + self.delay);
        }
        page.leave_out(matter, entries.len().saturating_sub(MOST_LISTED));
    }
}

fn job_and_step(report: &Report, job: &Job, steps: &[&Step]) -> String {
    let mut text = format!(
        "Job {}",
        linked(report, Some(job), code(&job.name, NAME_WIDTH))
    );
    if !steps.is_empty() {
        let names: Vec<&str> = steps.iter().map(|step| step.name.as_str()).collect();
        text += &format!(", step {}", code(&names.join(" › "), STEPS_WIDTH));
    }
    if let Some(status) = words::exit_status(job) {
        text += &format!(", exit status {status}");
    }
    text
}

fn add_script(page: &mut Page, job: &Job, finding: &Finding, delay: u32) {
    let Some(script) = &job.script else {
        return;
    };
    let is_to_reproduce = finding
        .reproduce
        .as_ref()
        .is_some_and(|reproduce| reproduce.to_string() == **script);
    let lead = if is_to_reproduce {
        "It ran this, which shows it again:\n\n"
    } else {
        "It ran:\n\n"
    };
    let rank = rank::of_command(script);
    page.start_block(lead, Form::Plain);
    page.add(escape::command(script), Matter::Command, rank + delay);
}

/// For a failed job that has no cause.
pub fn add_unexplained(
    page: &mut Page,
    quoter: &mut Quoter,
    report: &Report,
    cell: Cell,
    delay: u32,
) {
    let Some(job) = report.job(cell) else {
        return;
    };
    let why = words::explanation(&report.runs[cell.run], job).unwrap_or("it failed".into());
    let heading = format!("### {}", code(&why, MESSAGE_WIDTH));
    page.start_section(heading, Matter::Job, rank::ESSENTIAL + delay);
    page.start_block("", Form::Plain);
    let steps: Vec<&Step> = job.failed_steps().take(1).collect();
    let setting = format!("- {}", job_and_step(report, job, &steps));
    page.add(setting, Matter::Detail, rank::SETTING + delay);
    if let Some(stop) = job.findings.first() {
        quoter.add_finding(page, job, stop, delay);
        add_script(page, job, stop, delay);
    }
    page.end_section();
}
