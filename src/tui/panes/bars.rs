//! The top line, which sums up the run, and the bottom line, with the prompt, a message or the keys that apply.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::{both_ends, fit, results};
use crate::analysis::Reading;
use crate::analysis::search::Scope;
use crate::analysis::words::{self, Look, count};
use crate::diagnose::{content, folds};
use crate::model::{Role, Status};
use crate::text::width::{clip_middle, width};
use crate::tui::app::{App, Pane};
use crate::tui::keys::Action::{
    self, Cancel, Cause, Copy, Diff, Edit, Error, Filter, Fold, Follow, GoTo, Grid, Help,
    Interrupt, Job, Match, Notes, OnlyFailed, Quit, Rerun, Run, Search, Warning, Wrap,
};
use crate::tui::keys::Way::{Back, Forward};
use crate::tui::prompt::Purpose;
use crate::tui::{keys, theme};

/// How far back from the end a live build's progress is looked for.
const PROGRESS_LINES: u64 = 200;

pub fn header(app: &mut App, area: Rect, buffer: &mut Buffer) {
    let report = app.report();
    let (mut left, mut right) = (Vec::new(), Vec::new());
    let run = report.runs.get(app.cell.run);
    if let Some(run) = run {
        if report.runs.len() > 1 {
            left.push(Span::raw(format!(
                "  run {} of {}",
                app.cell.run + 1,
                report.runs.len()
            )));
        }
        left.extend(
            words::short_commit(run)
                .map(|commit| Span::styled(format!("  {}", fit(&commit, 20)), theme::DIM)),
        );
        for (status, jobs) in words::tally(run).into_iter().filter(|_| report.complete) {
            let look = Look::Status(status);
            let text = match status {
                _ if run.jobs.len() > 1 => format!("  {jobs} {}", status.word()),
                Status::Unknown => "  no verdict".into(),
                _ => format!("  {} {}", look.sign(), status.word()),
            };
            left.push(Span::styled(text, theme::look(look)));
        }
    }
    if let Some(job) = report.job(app.cell) {
        let running = app
            .live
            .get(&job.log)
            .filter(|_| job.status == Status::Running && !app.blank)
            .map(|(since, _)| since.elapsed().as_secs_f64().floor());
        let seconds = running
            .into_iter()
            .chain(job.seconds)
            .reduce(f64::max)
            .filter(|_| run.is_some_and(|run| run.jobs.len() == 1) || running.is_some());
        left.extend(
            seconds
                .map(|seconds| Span::styled(format!("  {}", words::duration(seconds)), theme::DIM)),
        );
        left.extend(
            running
                .and_then(|_| build_progress(app))
                .map(|progress| Span::styled(format!("  [{progress}]"), theme::KEY)),
        );
    }
    let has_recovered = app.cell.run + 1 < report.runs.len()
        && report
            .runs
            .last()
            .is_some_and(|run| run.status() == Status::Passed);
    left.extend(has_recovered.then(|| Span::styled("  newest run ✓", theme::GOOD)));
    left.extend(report.reading.map(|reading| {
        Span::styled(
            if reading == Reading::Runs {
                "  files as reruns"
            } else {
                "  files as jobs"
            },
            theme::DIM,
        )
    }));

    match (app.update.progress, &app.update.sources.doing) {
        (Some((done, all)), _) => right.push(Span::styled(
            format!(" scanning {}% ", done * 100 / all.max(1)),
            theme::MATCH,
        )),
        (None, Some(doing)) => right.push(Span::styled(
            format!(" {} ", fit(doing, usize::from(area.width) / 3)),
            theme::WARNING,
        )),
        (None, None) => {}
    }
    // It may have happened after the report was made.
    let fault = app
        .here()
        .and_then(|(log, _)| report.logs[log].buffer.fault());
    right.extend(fault.map(|fault| Span::styled(format!(" {} ", fit(fault, 33)), theme::ERROR)));
    if !report.problems.is_empty() {
        let style = if report.problems.iter().any(|problem| problem.unreadable) {
            theme::WARNING
        } else {
            theme::DIM
        };
        right.extend([
            Span::styled(format!(" {}", keys::label(&[Notes])), theme::KEY),
            Span::styled(format!(" {} ", count(report.problems.len(), "note")), style),
        ]);
    }
    right.extend([
        Span::styled(format!(" {}", keys::label(&[Help])), theme::KEY),
        Span::styled(" help ", theme::DIM),
    ]);

    let used: usize = left.iter().chain(&right).map(Span::width).sum();
    let name = fit(run.map_or("whyred", |run| &run.name), 200);
    left.insert(
        0,
        Span::styled(
            format!(
                " {}",
                clip_middle(
                    &name,
                    usize::from(area.width).saturating_sub(used + 2).max(8)
                )
            ),
            theme::BOLD,
        ),
    );
    both_ends(Line::from(left), Line::from(right), area, buffer);
}

/// The latest count that ninja, make or cargo printed.
fn build_progress(app: &mut App) -> Option<String> {
    let latest = app.with_view(|view, lens| {
        let last = lens.log.buffer.extent().lines();
        (last.saturating_sub(PROGRESS_LINES) + 1..=last)
            .rev()
            .find_map(|line| {
                let text = view.latest_text(lens.log, line);
                let cargo = text
                    .trim_start()
                    .strip_prefix("Building [")
                    .and_then(|bar| bar.split_once("] ")?.1.split(':').next());
                cargo
                    .or_else(|| folds::progress(content(&text)))
                    .map(|progress| fit(progress.trim(), 20))
            })
    });
    latest.flatten()
}

fn search_state(app: &App) -> Option<String> {
    let active = app.searching.active.as_ref()?;
    let matches = match results::total(app) {
        0 if app.prompt.is_none() && app.scope() != Scope::All => {
            format!("no matches in {}", app.scope().word())
        }
        0 => "no matches".into(),
        total => count(total, "match"),
    };
    Some(
        active
            .progress(&app.update.report)
            .map_or(matches.clone(), |percent| {
                format!("{matches} so far, {percent}%")
            }),
    )
}

pub fn footer(app: &App, area: Rect, buffer: &mut Buffer) {
    let has_scopes = app.update.report.cells().nth(1).is_some();
    if let Some(prompt) = &app.prompt {
        let mut right = Vec::new();
        match &prompt.fault {
            Some(fault) => right.push(Span::styled(
                format!(" unfinished: {} ", fit(fault, usize::from(area.width) / 2)),
                theme::WARNING,
            )),
            None if prompt.purpose == Purpose::Search => {
                right.extend(search_state(app).map(|state| Span::raw(format!(" {state} "))))
            }
            None => {}
        }
        if has_scopes && prompt.purpose == Purpose::Search && prompt.fault.is_none() {
            right.extend([
                Span::styled(format!(" in {} ", app.scope().word()), theme::BOLD),
                Span::styled("Tab ", theme::KEY),
            ]);
        }
        let sign = keys::label(&[match prompt.purpose {
            Purpose::Search => Search,
            Purpose::Filter => Filter,
            Purpose::Line => GoTo,
        }]);
        let right = Line::from(right);
        let room = Rect {
            x: area.x + 1,
            width: area.width.saturating_sub(1 + right.width() as u16),
            ..area
        }
        .intersection(area);
        both_ends(Line::styled(sign, theme::KEY), right, area, buffer);
        if room.width > 1 {
            prompt.area.render(room, buffer);
        }
        return;
    }
    if let Some(message) = &app.message {
        return Line::styled(
            format!(
                " {}",
                fit(message, usize::from(area.width).saturating_sub(1))
            ),
            theme::WARNING,
        )
        .render(area, buffer);
    }

    let state = app.searching.active.as_ref().zip(search_state(app));
    let state = state
        .map(|(active, state)| format!(" /{}: {state} ", fit(&active.text, 20)))
        .unwrap_or_default();
    let mut room = usize::from(area.width).saturating_sub(width(&state) + " q quit ".len());
    let hint = |(actions, word): (&[Action], &'static str)| {
        [
            Span::styled(format!(" {}", keys::label(actions)), theme::KEY),
            Span::styled(format!(" {word} "), theme::DIM),
        ]
    };
    let fitting = hints(app).into_iter().map(hint).filter(|spans| {
        room.checked_sub(spans[0].width() + spans[1].width())
            .map(|left| room = left)
            .is_some()
    });
    both_ends(
        Line::from_iter(fitting.chain([hint((&[Quit], "quit"))]).flatten()),
        Line::raw(state),
        area,
        buffer,
    );
}

/// The keys that apply now, the most useful first.
fn hints(app: &App) -> Vec<(&'static [Action], &'static str)> {
    let report = &app.update.report;
    let has_mark = |wanted: fn(Role) -> bool| {
        app.here()
            .is_some_and(|(log, _)| report.logs[log].marks.iter().any(|(_, role)| wanted(*role)))
    };
    let (in_log, in_matrix, finding) = (
        app.focus == Pane::Log,
        app.focus == Pane::Matrix,
        app.finding_here().map(|(finding, _)| finding),
    );
    let has_jobs = report
        .runs
        .get(app.cell.run)
        .is_some_and(|run| run.jobs.len() > 1);
    let has_steps = app.job().is_some_and(|job| !job.steps.is_empty());
    let build = app.options.build.as_ref();
    let all: [(bool, &[Action], &str); 21] = [
        (app.anchor.is_some(), &[Copy], "copy"),
        (
            app.searching.active.is_some(),
            &[Match(Forward), Match(Back)],
            "match",
        ),
        (
            app.anchor.is_some() || app.searching.active.is_some() || app.filter.is_some(),
            &[Cancel],
            "clear",
        ),
        (app.is_running() && !app.following, &[Follow], "follow"),
        (
            build.is_some_and(|build| build.is_running()),
            &[Interrupt],
            "stop",
        ),
        (
            build.is_some_and(|build| !build.is_running()),
            &[Rerun],
            "rerun",
        ),
        (in_matrix && has_steps && has_jobs, &[Fold], "steps"),
        (in_matrix && has_jobs, &[OnlyFailed], "failed only"),
        (
            in_matrix
                && report.runs.len() == 1
                && report.cells().any(|(_, job)| job.axes.len() > 1),
            &[Grid],
            "grid",
        ),
        (
            app.pinned().is_some(),
            &[Cause],
            if app.is_running() {
                "first error"
            } else {
                "cause"
            },
        ),
        (
            has_mark(|role| role <= Role::Error),
            &[Error(Forward)],
            "next error",
        ),
        (true, &[Search], "search"),
        (report.runs.len() > 1, &[Run(Back), Run(Forward)], "run"),
        (has_jobs, &[Job(Back), Job(Forward)], "job"),
        (
            has_jobs || has_steps || report.runs.len() > 1 || report.failures.len() > 1,
            &[Action::Pane(Forward)],
            "pane",
        ),
        (
            app.job().is_some_and(|job| job.status == Status::Failed)
                && report.passing_run_of(app.cell).is_some(),
            &[Diff],
            "what's new",
        ),
        (in_log && app.filter.is_none(), &[Fold], "fold"),
        (
            finding.is_some_and(|finding| finding.location.is_some()),
            &[Edit],
            "edit",
        ),
        (finding.is_some() && app.anchor.is_none(), &[Copy], "copy"),
        (
            has_mark(|role| role == Role::Warning),
            &[Warning(Forward)],
            "warning",
        ),
        (in_log, &[Wrap], "wrap"),
    ];
    all.into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, actions, word)| (actions, word))
        .collect()
}
