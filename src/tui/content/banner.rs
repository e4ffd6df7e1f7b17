//! The banner above the log. It shows the finding under the cursor, or else the cause, or why there is no cause.

use ratatui::text::{Line, Span};

use crate::model::{DiagnosedJob, Finding, Role, Status};
use crate::render::{StatusIcon, attribution, words};
use crate::text::sanitized;
use crate::text::width::{clip, clip_middle, fit, width, wrap};
use crate::tui::state::State;
use crate::tui::theme::sign_of;

const MOST_EXPLANATION_ROWS: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct BannerSpace {
    pub columns: usize,
    /// The most rows that a message may take.
    pub message_rows: usize,
    /// Whether to name the runner-up for the cause. Set when the detail pane, which would name it, does not fit.
    pub has_rival: bool,
}

/// The banner's height is constant within a job, so that the log does not jump as the cursor moves.
pub fn lines(state: &State, room: BannerSpace) -> Vec<Line<'static>> {
    let Some(job) = state.job() else {
        return Vec::new();
    };
    if room.message_rows == 0 {
        return Vec::new();
    }
    if let Some(cause) = state.provisional_cause() {
        return provisional(state, cause, room);
    }
    let Some(primary) = state.primary_finding() else {
        return without_cause(state, room);
    };
    let primary_label = || label_of_primary(state, job, primary, "");
    let room = BannerSpace {
        message_rows: message(state, primary, primary_label(), room).len(),
        ..room
    };
    let mut rival = None;
    if room.has_rival {
        rival = job.rival_of(primary);
    }
    let height = room.message_rows + usize::from(rival.is_some());

    let mut lines = match state.detail_finding() {
        Some(finding) if std::ptr::eq(finding, primary) => {
            message(state, primary, primary_label(), room)
        }
        Some(finding) => {
            rival = None;
            let room = BannerSpace {
                message_rows: height,
                ..room
            };
            message(state, finding, label_of_other(state, finding), room)
        }
        None => {
            let place = format!(" on line {}", primary.line);
            let label = label_of_primary(state, job, primary, &place);
            message(state, primary, label, room)
        }
    };
    if let Some(rival) = rival {
        let text = format!("   or line {}: {}", rival.line, rival.message);
        let text = fit(&text, room.columns);
        lines.push(Line::styled(text, state.settings.theme.warning));
    }
    lines.resize(height, Line::default());
    lines
}

fn provisional(state: &State, cause: &Finding, room: BannerSpace) -> Vec<Line<'static>> {
    let theme = &state.settings.theme;
    let style = theme.warning.patch(theme.strong);
    let label = format!(" ? provisional cause on line {}:", cause.line);
    message(state, cause, Span::styled(label, style), room)
}

fn without_cause(state: &State, room: BannerSpace) -> Vec<Line<'static>> {
    let report = state.report();
    if !report.complete || state.job_has_no_lines {
        return Vec::new();
    }
    let Some(why) = words::explanation(report, state.cell) else {
        return Vec::new();
    };
    let rows = wrap(
        &format!(" {}", sanitized(&why)),
        room.columns,
        MOST_EXPLANATION_ROWS,
    );
    let style = state.settings.theme.warning;
    rows.into_iter()
        .map(|row| Line::styled(row, style))
        .collect()
}

/// `place` is " on line 12" when the cursor is not on the finding, and otherwise empty.
fn label_of_primary(
    state: &State,
    job: &DiagnosedJob,
    primary: &Finding,
    place: &str,
) -> Span<'static> {
    let theme = state.job_theme();
    if job.status == Status::Running {
        let text = format!(" {} first error:", sign_of(Role::Error));
        return Span::styled(text, theme.error);
    }
    if primary.guess {
        let text = format!(" {} guess{place}:", sign_of(Role::Error));
        return Span::styled(text, theme.warning.patch(theme.strong));
    }
    let icon = StatusIcon::of(state.report(), Some(state.cell));
    let word = if place.is_empty() {
        primary.kind.word()
    } else {
        Role::Cause.word()
    };
    let text = format!(" {} {word}{place}:", icon.sign());
    Span::styled(text, theme.of_icon(icon))
}

fn label_of_other(state: &State, finding: &Finding) -> Span<'static> {
    let word = match finding.role {
        Role::Error if state.is_in_passed_step(finding) => "error that failed nothing",
        Role::Error if state.is_running() => "later error",
        Role::Error => "other error",
        role => role.word(),
    };
    let text = format!(" {} {word}:", sign_of(finding.role));
    Span::styled(text, state.finding_theme(finding).of_role(finding.role))
}

/// Wraps a finding's message after its label. The message is clipped if need be, so that the location fits.
fn message(
    state: &State,
    finding: &Finding,
    label: Span<'static>,
    room: BannerSpace,
) -> Vec<Line<'static>> {
    let theme = &state.settings.theme;
    let text = format!("{} {}", label.content, sanitized(&finding.message));
    let mut rows = wrap(&text, room.columns.saturating_sub(1), room.message_rows);
    for row in &mut rows[1..] {
        row.insert(0, ' ');
    }
    let place = place_of(state, finding, room.columns);
    let beside_place = room.columns - width(&place);
    let last = rows.len() - 1;
    if width(&rows[last]) > beside_place && rows.len() < room.message_rows {
        rows.push(" ".into());
    } else {
        rows[last] = clip(&rows[last], beside_place);
    }

    let mut lines = Vec::new();
    for row in rows {
        let spans = match row.strip_prefix(label.content.as_ref()) {
            Some(rest) => vec![label.clone(), Span::styled(rest.to_owned(), theme.strong)],
            None => vec![Span::styled(row, theme.strong)],
        };
        lines.push(Line::from(spans));
    }
    if let Some(last) = lines.last_mut() {
        last.push_span(Span::styled(place, theme.place));
    }
    lines
}

/// The text after the message: the finding's location, and whether the base has the failure.
fn place_of(state: &State, finding: &Finding, columns: usize) -> String {
    let mut place = String::new();
    if let Some(location) = &finding.location {
        let location = format!("  {}", sanitized(&location.short()));
        place = clip_middle(&location, columns / 2);
    }
    let report = state.report();
    if let Some(failure) = report.history.failure_of(state.cell, finding)
        && failure.claims.on_base.is_some()
        && let Some(on_base) = attribution::finding_on_base(report, failure, finding)
    {
        place += &fit(&format!("  {on_base}"), columns / 3);
    }
    place
}
