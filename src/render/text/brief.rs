//! The text report within a budget, for a script or a coding agent: only what fails now, with secrets masked.

use std::io::{self, Write};

use super::{MESSAGE_WIDTH, WIDTH, failures, heading};
use crate::engine::{Report, ShownFinding, muted_notes};
use crate::history::Cell;
use crate::model::{Failure, Finding, Role, Status};
use crate::render::budget::{BlockStyle, ItemKind, Layout, Quoter, RankedPage, rank};
use crate::render::fields::{self, Field, FieldKind, OptionalFields};
use crate::render::paint::TextStyle;
use crate::render::{ReportOptions, StatusIcon, more, run_delta, waiting, words};
use crate::text::defused;
use crate::text::secrets::mask;
use crate::text::width::fit;

/// About 500 tokens.
const USUAL_BUDGET: u64 = 2000;
const LAYOUT: Layout = Layout {
    between_blocks: "\n",
    quote: str::to_owned,
    row: |line, text| defused(&format!("  {line}| {text}")),
    widest_row: WIDTH,
};
const MOST_FAILURES: usize = 100;
const MOST_UNEXPLAINED: usize = 5;
const MOST_PROCESSES: usize = 4;
const MOST_PROBLEMS: usize = 4;
const NAME_WIDTH: usize = 80;
const HEADING_WIDTH: usize = 300;

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let Some(newest) = report.runs.len().checked_sub(1) else {
        return Ok(());
    };
    let mut brief = Brief {
        report,
        page: RankedPage::new(LAYOUT),
        quoter: Quoter::new(report),
    };
    brief.add_title(newest);
    let sections = brief.add_failures();
    brief.add_unexplained(sections);
    brief.add_notes();
    if let Some(sentence) = more::sentence(report, options) {
        brief.add_row(&sentence, ItemKind::Detail, rank::ESSENTIAL);
    }
    brief.quoter.learn_secrets_around_failures();
    brief.page.mask_everywhere(&brief.quoter.masker);
    let text = brief.page.within(options.budget.unwrap_or(USUAL_BUDGET));
    for line in text.lines() {
        writeln!(out, "{}", options.paint.with(TextStyle::Plain, line))?;
    }
    Ok(())
}

/// The newest run in one line, such as `✗ pytest: failed after 2.2s; exit status 1; 1 of 4 tests failed`.
pub fn title(report: &Report) -> Option<String> {
    let newest = report.runs.len().checked_sub(1)?;
    let run = &report.runs[newest];
    let mut parts = Vec::new();
    if let Some(cell) = only_job(report, newest) {
        let job = report.runs.at(cell);
        let sign = StatusIcon::of(report, Some(cell)).sign();
        let name = masked_row(&job.name, NAME_WIDTH);
        parts.push(format!("{sign} {name}: {}", heading::verdict(report, job)));
        let status = words::exit_status(job).filter(|_| job.status == Status::Failed);
        parts.extend(status.map(|status| format!("exit status {status}")));
        parts.extend(words::partial(job));
        parts.extend(words::tests([job]));
        let delta = run_delta::since_last_run(report, cell);
        parts.extend(delta.map(|delta| format!("since the last run: {delta}")));
    } else {
        let (icon, outcome) = words::summary(report, newest);
        let name = masked_row(&run.name, NAME_WIDTH);
        parts.push(format!("{} {name}: {outcome}", icon.sign()));
        parts.extend(words::tests(&run.jobs));
    }
    Some(masked_row(&parts.join("; "), HEADING_WIDTH))
}

/// The job that stands for the whole of a run.
fn only_job(report: &Report, run: usize) -> Option<Cell> {
    let is_alone = !report.runs.has_several_jobs();
    let speaks_for_run = words::verdict_remark(&report.runs[run]).is_none();
    (is_alone && speaks_for_run).then_some(Cell { run, job: 0 })
}

/// Untrusted text, as part of a row.
fn masked_row(text: &str, columns: usize) -> String {
    defused(&fit(&mask(text), columns))
}

struct Brief<'a> {
    report: &'a Report,
    page: RankedPage,
    quoter: Quoter<'a>,
}

impl Brief<'_> {
    /// The row is not cut, so it may hold a command.
    fn add_row(&mut self, text: &str, kind: ItemKind, rank: u32) {
        let row = masked_row(text, usize::MAX);
        self.page.add_paragraph(row, kind, rank);
    }

    /// Masks with the page's own masker, so that two different secrets do not read as one.
    fn masked(&mut self, text: &str, columns: usize) -> String {
        masked_row(&self.quoter.masker.mask(text), columns)
    }

    fn add_title(&mut self, run: usize) {
        let title = title(self.report).unwrap_or_default();
        self.page
            .add_paragraph(title, ItemKind::Detail, rank::TITLE);
        if self.report.runs[run].status() == Status::Passed {
            return;
        }
        let waiting = waiting::of_run(self.report, run);
        let mut sentences = Vec::from_iter(waiting::unfinished(&waiting));
        sentences.extend(waiting::silence(&waiting));
        sentences.extend(waiting::processes(&waiting, MOST_PROCESSES, MESSAGE_WIDTH));
        for sentence in sentences {
            let row = format!("  {}", masked_row(&sentence, WIDTH));
            self.add_row(&row, ItemKind::Detail, rank::ESSENTIAL);
        }
    }

    /// Returns how many sections it added.
    fn add_failures(&mut self) -> usize {
        let report = self.report;
        let (failures, _) = report.history.failures_to_show(false);
        let mut sections = 0;
        for failure in failures.iter().take(MOST_FAILURES) {
            // A failure that is past its job's limit has only an earlier run's lines to show.
            let example = ShownFinding::of(report, failure);
            if let Some(example) = example.filter(|shown| report.runs.is_current(shown.cell)) {
                self.add_failure(failure, &example, sections);
                sections += 1;
            }
        }
        let jobs = report.runs.current_jobs();
        let unlisted: usize = jobs.map(|(_, job)| job.diagnosis.unlisted.len()).sum();
        let left_out = (failures.len() - sections).max(unlisted);
        self.page.leave_out(ItemKind::Failure, left_out);
        sections
    }

    /// The first few failures' messages and places come before any log lines, since all have to be mended.
    fn add_failure(&mut self, failure: &Failure, example: &ShownFinding, position: usize) {
        let finding = &example.finding;
        let mut label = words::failure_label(failure, finding);
        if let Some(history) = words::history_of(failure) {
            label += &format!(", {history}");
        }
        let heading = format!("{label}: {}", self.masked(&failure.message, HEADING_WIDTH));
        let heading_rank = rank::ESSENTIAL + position as u32;
        self.page
            .start_section(heading, ItemKind::Failure, heading_rank);

        let offset = rank::offset_of_other_failure(position);
        let optional = OptionalFields::default();
        for field in fields::of_failure(self.report, failure, example, optional) {
            self.add_field(&field, failure, offset);
        }
        self.add_command(finding, offset);
        let job = self.report.runs.at(example.cell);
        if finding.guess && position == 0 {
            self.quoter
                .add_finding(&mut self.page, job, finding, offset);
            self.quoter
                .add_ending(&mut self.page, job, finding, "  …\n");
        } else if !is_all_told(finding) {
            self.quoter.add_own_lines(&mut self.page, finding, offset);
        }
        self.page.end_section();
    }

    fn add_field(&mut self, field: &Field, failure: &Failure, offset: u32) {
        let is_in_message = || failure.message.contains(&field.joined());
        let (kind, rank) = match field.kind {
            FieldKind::Location => (ItemKind::Detail, rank::ESSENTIAL),
            FieldKind::Spread if !self.report.runs.has_several_jobs() => return,
            FieldKind::Spread | FieldKind::Base { .. } | FieldKind::Known | FieldKind::Rival => {
                (ItemKind::Detail, rank::CONTEXT + offset)
            }
            FieldKind::AssertionValue if is_in_message() => return,
            FieldKind::AssertionValue | FieldKind::List => (ItemKind::Detail, rank::LISTS + offset),
            FieldKind::Targets => (ItemKind::Target, rank::CONTEXT + offset),
            _ => return,
        };
        let text = self.masked(&field.first(failures::MOST_LISTED), HEADING_WIDTH);
        let row = failures::margin(field.label) + &text;
        self.page.add_paragraph(row, kind, rank);
    }

    fn add_command(&mut self, finding: &Finding, offset: u32) {
        let Some(command) = finding.reproduce.as_ref().map(ToString::to_string) else {
            return;
        };
        if self.quoter.is_first_of(&command) {
            let masked = mask(&command);
            let lines = Vec::from_iter(masked.lines().map(|line| masked_row(line, usize::MAX)));
            let text = failures::margin("redo") + &lines.join("\n     | ");
            let rank = rank::of_command(&command) + offset;
            self.page.add_paragraph(text, ItemKind::Command, rank);
        }
    }

    /// A job that did not pass and has no cause gets the end of its output, which is then the best that there is.
    fn add_unexplained(&mut self, sections: usize) {
        let report = self.report;
        let cells = words::unexplained_or_stopped_jobs(&report.runs);
        let left_out = cells.len().saturating_sub(MOST_UNEXPLAINED);
        self.page.leave_out(ItemKind::Job, left_out);
        for (position, &cell) in (sections..).zip(cells.iter().take(MOST_UNEXPLAINED)) {
            let job = report.runs.at(cell);
            let mut heading = "No cause".to_owned();
            if report.runs.has_several_jobs() {
                heading += &format!(" in {}", masked_row(&job.name, NAME_WIDTH));
            }
            if let Some(why) = words::explanation(report, cell) {
                heading += &format!(": {}", masked_row(&why, HEADING_WIDTH));
            }
            let rank = rank::ESSENTIAL + position as u32;
            self.page.start_section(heading, ItemKind::Job, rank);
            let offset = rank::offset_of_other_failure(position);
            self.quoter.add_last_lines(&mut self.page, job, offset);
            self.page.end_section();
        }
    }

    /// Tells of what was muted or could not be read, which may hide a failure.
    fn add_notes(&mut self) {
        let report = self.report;
        let mutings = muted_notes(&report.logs, &report.runs);
        let unread = report.problems.iter().filter(|problem| problem.unreadable);
        self.page.start_block("", BlockStyle::Plain);
        for note in mutings.iter().chain(unread).take(MOST_PROBLEMS) {
            let text = format!("note: {}: {}", note.source, note.message);
            let row = masked_row(&text, HEADING_WIDTH);
            self.page.add(row, ItemKind::Detail, rank::CONTEXT);
        }
    }
}

/// Whether a finding is one line, whose place and message have been given.
fn is_all_told(finding: &Finding) -> bool {
    finding.extent.lines() == 1 && finding.location.is_some() && finding.role <= Role::Error
}
