//! Going to a line, a finding, a job or a run.

use super::App;
use crate::analysis::Cell;
use crate::model::{Finding, Job, LogId, Role, Span, Status};
use crate::tui::keys::Way;

/// What best explains a job, and the line in it to put the cursor on.
pub fn target(job: &Job) -> Option<(Span, u64)> {
    let first = |role| job.findings.iter().find(|finding| finding.role == role);
    let finding = match job.status {
        Status::Failed => job.cause().or_else(|| first(Role::Consequence)),
        Status::Unknown | Status::Running => first(Role::Error),
        _ => None,
    };
    let end = job
        .failed_steps()
        .find_map(|step| step.span)
        .or(job.spans.last().copied());
    let end = end
        .filter(|_| matches!(job.status, Status::Failed | Status::Cancelled))
        .map(|span| (span, span.last));
    finding
        .map(|finding| (finding.extent, finding.line))
        .or(end)
}

impl App {
    /// Shows `line`, with as much up to `last` as fits.
    pub(super) fn go(&mut self, log: LogId, line: u64, last: u64) {
        self.place(log, line, last, false);
    }

    pub(super) fn place(&mut self, log: LogId, line: u64, last: u64, stay: bool) {
        self.open_log(log);
        (self.following, self.blank) = (false, false);
        self.drop_filter_that_hides(log, line);
        self.with_view(|view, lens| view.show(lens, line, last, stay));
        self.follow_cursor();
    }

    /// Selects the job that the cursor is in.
    pub(super) fn follow_cursor(&mut self) {
        self.blank = false;
        if let Some((log, line)) = self.here()
            && !self.job().is_some_and(|job| job.holds(log, line))
            && let Some(cell) = self.update.report.cell_at(log, line)
        {
            self.cell = cell;
        }
    }

    pub(super) fn select(&mut self, cell: Cell) {
        let report = self.report();
        let Some(job) = report.job(cell) else { return };
        (self.cell, self.matrix.step, self.following) = (cell, None, false);
        match (target(job), job.spans.first()) {
            (_, Some(span)) if job.status == Status::Running => {
                self.open_log(span.log);
                self.following = true;
            }
            (Some((span, line)), _) => self.go(span.log, line, span.last),
            (None, span) => {
                self.open_log(span.map_or(job.log, |span| span.log));
                self.filter.take_if(|filter| filter.pattern.is_none());
                if let Some(span) = span {
                    self.view
                        .iter_mut()
                        .for_each(|view| view.show_from(span.first));
                }
            }
        }
        (self.cell, self.blank) = (cell, job.spans.is_empty());
    }

    pub(super) fn go_to_cause(&mut self) {
        let report = self.report();
        if let Some(finding) = self.pinned().cloned() {
            return self.go(finding.extent.log, finding.line, finding.extent.last);
        }
        match self.job().map(|job| job.status) {
            _ if !report.complete => {
                self.automatic = true;
                self.message =
                    Some("still scanning: the view moves to the cause when it is known".into());
            }
            Some(Status::Failed) => self.select(self.cell),
            _ => {
                match report
                    .runs
                    .iter()
                    .rposition(|run| run.status() == Status::Failed)
                    .and_then(|run| report.opening_in(run))
                {
                    Some(cell) => self.select(cell),
                    None => self.message = Some("nothing has failed, so there is no cause".into()),
                }
            }
        }
    }

    pub(super) fn go_to_first_error(&mut self) {
        let report = self.report();
        let spans = report.job(self.cell).map_or(&[][..], |job| &job.spans);
        let first = |span: &Span| {
            let marks = &report.logs[span.log].marks;
            let own = marks[marks.partition_point(|(line, _)| *line < span.first)..]
                .iter()
                .take_while(|(line, _)| *line <= span.last);
            own.filter(|(_, role)| *role <= Role::Error)
                .map(|(line, _)| (span.log, *line))
                .next()
        };
        match spans.iter().find_map(first) {
            Some((log, line)) => self.go_to_mark(log, line, false),
            None => self.message = Some("no errors in this job".into()),
        }
    }

    fn go_to_mark(&mut self, log: LogId, line: u64, stay: bool) {
        let last = self.update.report.logs[log]
            .extent_at(line)
            .map_or(line, |extent| extent.last);
        self.place(log, line, last, stay);
    }

    /// The next error or warning in this log, or else in the run's other logs.
    pub(super) fn go_to_next_mark(&mut self, way: Way, warning: bool) {
        let (report, Some((here, cursor))) = (self.report(), self.here()) else {
            return;
        };
        let mut logs: Vec<_> = report
            .runs
            .get(self.cell.run)
            .iter()
            .flat_map(|run| &run.jobs)
            .flat_map(|job| &job.spans)
            .map(|span| span.log)
            .collect();
        logs.push(here);
        logs.sort_unstable();
        logs.dedup();
        let find = |log: LogId| {
            let marks = &report.logs[log].marks;
            // Consequences are errors enough where there is nothing better.
            let has_errors = marks.iter().any(|(_, role)| *role <= Role::Error);
            let wanted = |(_, role): &&(u64, Role)| {
                if warning {
                    *role == Role::Warning
                } else {
                    *role <= Role::Error || !has_errors && *role == Role::Consequence
                }
            };
            let found = match way {
                Way::Forward => marks
                    [marks.partition_point(|(line, _)| log == here && *line <= cursor)..]
                    .iter()
                    .find(wanted),
                Way::Back => marks
                    [..marks.partition_point(|(line, _)| log != here || *line < cursor)]
                    .iter()
                    .rfind(wanted),
            };
            found.map(|(line, _)| (log, *line))
        };
        let found = match way {
            Way::Forward => logs.into_iter().filter(|&log| log >= here).find_map(find),
            Way::Back => logs
                .into_iter()
                .rev()
                .filter(|&log| log <= here)
                .find_map(find),
        };
        match found {
            Some((log, line)) => self.go_to_mark(log, line, true),
            None => {
                let (noun, side) = (
                    if warning { "warnings" } else { "errors" },
                    if way == Way::Forward {
                        "below"
                    } else {
                        "above"
                    },
                );
                self.message = Some(if report.complete {
                    format!("no more {noun} {side}")
                } else {
                    "still scanning".into()
                });
            }
        }
    }

    pub(super) fn go_to_job(&mut self, way: Way) {
        let report = self.report();
        let cells: Vec<_> = self
            .matrix
            .order(&report, self.cell)
            .into_iter()
            .filter_map(|cell| report.counterpart(cell, self.cell.run))
            .collect();
        let next = cells
            .iter()
            .position(|&cell| cell == self.cell)
            .map_or(Some(0), |at| way.step(at, cells.len()));
        match next.and_then(|at| cells.get(at)) {
            Some(&cell) => self.select(cell),
            None => {
                self.message = Some(format!(
                    "this is the {} job",
                    if way == Way::Forward { "last" } else { "first" }
                ))
            }
        }
    }

    /// The same job in the nearest run that has it, at the same step.
    pub(super) fn go_to_run(&mut self, way: Way) {
        let report = self.report();
        let runs = std::iter::successors(way.step(self.cell.run, report.runs.len()), |&run| {
            way.step(run, report.runs.len())
        });
        let Some((cell, job)) = runs
            .filter_map(|run| report.counterpart(self.cell, run))
            .find_map(|cell| Some((cell, report.job(cell)?)))
        else {
            self.message = Some(format!(
                "this job has no {} run",
                if way == Way::Forward {
                    "later"
                } else {
                    "earlier"
                }
            ));
            return;
        };
        let path = self
            .here()
            .zip(report.job(self.cell))
            .map(|((log, line), own)| own.steps_at(log, line))
            .unwrap_or_default();
        let (mut level, mut same) = (&job.steps, None);
        for own in path {
            let Some(step) = level
                .iter()
                .find(|step| step.name == own.name && step.span.is_some())
            else {
                break;
            };
            (level, same) = (&step.steps, step.span);
        }
        if cell.run.abs_diff(self.cell.run) > 1 {
            self.message = Some("the job was not run in between".into());
        }
        self.select(cell);
        if let Some(span) = same.filter(|span| {
            !job.cause()
                .is_some_and(|cause| span.holds(cause.extent.log, cause.line))
        }) {
            self.go(span.log, span.first, span.last);
        }
    }

    /// Shows a failure where it is nearest: in this job, in this run, or in the newest run that has it.
    pub(super) fn go_to_failure(&mut self, index: usize) {
        let report = self.report();
        let nearness = |seen: &&crate::model::Sighting| {
            (
                seen.run != self.cell.run,
                std::cmp::Reverse(seen.run),
                seen.job != self.cell.job,
            )
        };
        let Some(seen) = report
            .failures
            .get(index)
            .and_then(|failure| failure.seen.iter().min_by_key(nearness))
        else {
            return;
        };
        (self.failure, self.cell) = (
            index,
            Cell {
                run: seen.run,
                job: seen.job,
            },
        );
        self.go_to_mark(seen.log, seen.line, false);
    }

    /// The innermost finding that the cursor is in.
    pub fn finding_here(&self) -> Option<(&Finding, Span)> {
        let (log, line) = self.here().filter(|_| !self.blank)?;
        let all = self
            .job()
            .into_iter()
            .flat_map(|job| &job.findings)
            .chain(&self.update.report.unattributed);
        let places = all.flat_map(|finding| {
            finding
                .repeats
                .iter()
                .map(|(_, span)| *span)
                .chain([finding.extent])
                .map(move |span| (finding, span))
        });
        let around = places.filter(|(_, span)| span.holds(log, line));
        // One link's further symbols are repeats within its extent.
        around.min_by_key(|(finding, span)| (*span != finding.extent, span.lines()))
    }
}
