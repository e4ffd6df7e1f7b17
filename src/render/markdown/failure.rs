//! One failure's section of a report.

use super::escape::{self, DETAIL_WIDTH, MESSAGE_WIDTH, NAME_WIDTH, PHRASE_WIDTH, code};
use super::{linked, of_known, source};
use crate::engine::{Report, ShownFinding};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Failure, Finding, Step};
use crate::render::budget::{BlockStyle, ItemKind, Quoter, RankedPage, rank};
use crate::render::fields::{self, Field, FieldKind, FieldValue, OptionalFields};
use crate::render::{attribution, words};
use crate::source::checkout::LocalCheckout;

const STEPS_WIDTH: usize = 160;

pub struct Section<'a> {
    pub report: &'a Report,
    pub checkout: Option<&'a LocalCheckout>,
    pub failure: &'a Failure,
    pub example: ShownFinding,
    /// Added to the rank of each item in the section.
    pub rank_offset: u32,
    /// No earlier section is about the same job and step.
    pub is_first_of_step: bool,
}

impl Section<'_> {
    pub fn add_to(&self, page: &mut RankedPage, quoter: &mut Quoter) {
        let finding = &self.example.finding;
        let job = self.report.runs.at(self.example.cell);
        let label = if finding.guess {
            "guess"
        } else {
            self.failure.kind.word()
        };
        let message = quoter.masker.mask(&self.failure.message);
        let heading = format!("### {label}: {}", code(&message, MESSAGE_WIDTH));
        page.start_section(
            heading,
            ItemKind::Failure,
            rank::ESSENTIAL + self.rank_offset,
        );

        page.start_block("", BlockStyle::Plain);
        self.add_fields(page, quoter, job);
        quoter.add_finding(page, job, finding, self.rank_offset);
        if let Some(checkout) = self.checkout {
            source::add(
                page,
                quoter,
                self.report,
                checkout,
                &self.example,
                self.rank_offset,
            );
        }
        if let Some(reproduce) = &finding.reproduce {
            self.add_command(page, quoter, job, &reproduce.to_string());
        }
        if self.is_first_of_step {
            add_script(page, job, finding, self.rank_offset);
        }
        if rank::is_of_first_failure(self.rank_offset) {
            quoter.add_ending(page, job, finding, "It ended with:\n\n");
        }
        page.end_section();
    }

    fn add_bullet(&self, page: &mut RankedPage, text: String, rank: u32) {
        page.add(
            format!("- {text}"),
            ItemKind::Detail,
            rank + self.rank_offset,
        );
    }

    fn add_command(
        &self,
        page: &mut RankedPage,
        quoter: &mut Quoter,
        job: &DiagnosedJob,
        command: &str,
    ) {
        let is_new = quoter.is_first_of(command);
        let is_shown_as_script =
            self.is_first_of_step && job.diagnosis.script.as_deref() == Some(command);
        if is_new && !is_shown_as_script {
            let rank = rank::of_command(command) + self.rank_offset;
            page.start_block("To see it again:\n\n", BlockStyle::Plain);
            page.add(escape::command(command), ItemKind::Command, rank);
        }
    }

    fn add_fields(&self, page: &mut RankedPage, quoter: &mut Quoter, job: &DiagnosedJob) {
        let optional = OptionalFields {
            commits: self.failure.leads(),
            versions: self.is_first_of_step,
        };
        let fields = fields::of_failure(self.report, self.failure, &self.example, optional);
        let of_kind = |kind| fields.iter().filter(move |field| field.kind == kind);
        let clause =
            |field: &Field| format!("{} {}", field.title, code(&field.joined(), DETAIL_WIDTH));

        for location in of_kind(FieldKind::Location) {
            self.add_bullet(page, clause(location), rank::ESSENTIAL);
        }
        if let Some(known) = &self.failure.known {
            self.add_bullet(page, of_known(known), rank::CONTEXT);
        }
        if let sides @ [_, _] = &Vec::from_iter(of_kind(FieldKind::AssertionValue))[..] {
            let mut clauses = Vec::new();
            for side in sides {
                let masked = quoter.masker.mask(&side.joined());
                clauses.push(format!("{} {}", side.title, code(&masked, DETAIL_WIDTH)));
            }
            self.add_bullet(page, clauses.join(", "), rank::LISTS);
        }
        let (mut place, rank) = self.place(job);
        for detail in of_kind(FieldKind::MinorDetail).chain(of_kind(FieldKind::Detail)) {
            place += &format!(", {}", clause(detail));
        }
        self.add_bullet(page, place, rank);
        for rival in of_kind(FieldKind::Rival) {
            let FieldValue { text, line } = &rival.values[0];
            let line = line.unwrap_or_default();
            let message = code(text, DETAIL_WIDTH);
            let text = format!("{}, at line {line}: {message}", rival.title);
            self.add_bullet(page, text, rank::CONTEXT);
        }
        self.add_claims(page);
        for since in of_kind(FieldKind::Since) {
            self.add_bullet(page, clause(since), rank::LISTS);
        }
        for targets in of_kind(FieldKind::Targets) {
            self.add_list(page, targets, ItemKind::Target);
        }
        for list in of_kind(FieldKind::List) {
            self.add_list(page, list, ItemKind::Detail);
        }
    }

    /// The finding's place in the log, and the rank of that bullet.
    fn place(&self, job: &DiagnosedJob) -> (String, u32) {
        let finding = &self.example.finding;
        let line = finding.line;
        if !self.is_first_of_step {
            return (format!("Line {line} of the log"), rank::FOLDED);
        }
        let steps = job.steps_at(finding.extent.log, line);
        let context = job_and_step(self.report, job, &steps);
        (format!("{context}, line {line} of the log"), rank::CONTEXT)
    }

    /// Adds the history, the base and the jobs on one line: "**new** (`run 4`) · in 2 jobs".
    fn add_claims(&self, page: &mut RankedPage) {
        let report = self.report;
        let failure = self.failure;
        let mut parts = Vec::new();
        if let Some(history) = words::history_of(failure) {
            // Outside a code span, a forge would link `#41` to an issue.
            let runs = code(&words::runs_with(report, failure), PHRASE_WIDTH);
            parts.push(format!("**{history}** ({runs})"));
        }
        if let Some(on_base) = attribution::on_base(report, failure) {
            parts.push(code(&on_base, PHRASE_WIDTH));
        }
        if report.runs.has_several_cells() {
            parts.push(format!("in {}", words::jobs_with(report, failure)));
        }
        if let Some(only_on) = &failure.only_on {
            parts.push(code(only_on, PHRASE_WIDTH));
        }
        if !parts.is_empty() {
            self.add_bullet(page, parts.join(" · "), rank::CONTEXT);
        }
    }

    fn add_list(&self, page: &mut RankedPage, list: &Field, kind: ItemKind) {
        for (position, value) in (0..).zip(&list.values) {
            let text = format!("- {} {}", list.title, code(&value.text, MESSAGE_WIDTH));
            page.add(text, kind, rank::LISTS + 3 * position + self.rank_offset);
        }
        page.leave_out(kind, list.count - list.values.len());
    }
}

fn job_and_step(report: &Report, job: &DiagnosedJob, steps: &[&Step]) -> String {
    let name = linked(report, Some(job), code(&job.name, NAME_WIDTH));
    let mut text = format!("Job {name}");
    if !steps.is_empty() {
        let names: Vec<&str> = steps.iter().map(|step| step.name.as_str()).collect();
        text += &format!(", step {}", code(&names.join(" › "), STEPS_WIDTH));
    }
    if let Some(status) = words::exit_status(job) {
        text += &format!(", exit status {status}");
    }
    text
}

fn add_script(page: &mut RankedPage, job: &DiagnosedJob, finding: &Finding, rank_offset: u32) {
    let Some(script) = &job.diagnosis.script else {
        return;
    };
    let command = finding.reproduce.as_ref().map(ToString::to_string);
    let intro = if command.as_deref() == Some(script) {
        "It ran this, which shows it again:\n\n"
    } else {
        "It ran:\n\n"
    };
    let rank = rank::of_command(script);
    page.start_block(intro, BlockStyle::Plain);
    page.add(
        escape::command(script),
        ItemKind::Command,
        rank + rank_offset,
    );
}

/// Adds a section for a failed job that has no cause.
pub fn add_unexplained(
    page: &mut RankedPage,
    quoter: &mut Quoter,
    report: &Report,
    cell: Cell,
    rank_offset: u32,
) {
    let job = report.runs.at(cell);
    let why = words::explanation(report, cell).unwrap_or("it failed".into());
    let heading = format!("### {}", code(&why, MESSAGE_WIDTH));
    page.start_section(heading, ItemKind::Job, rank::ESSENTIAL + rank_offset);
    let steps: Vec<&Step> = job.failed_steps().take(1).collect();
    let context = format!("- {}", job_and_step(report, job, &steps));
    page.add_paragraph(context, ItemKind::Detail, rank::CONTEXT + rank_offset);
    if let Some(stop) = job.findings().first() {
        quoter.add_finding(page, job, stop, rank_offset);
        add_script(page, job, stop, rank_offset);
    }
    page.end_section();
}
