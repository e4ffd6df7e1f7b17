//! Lays out the triage table in a given width, for the text report and the explorer alike.

use super::TriageRow;
use crate::engine::Report;
use crate::model::{Failure, Kind, Recurrence};
use crate::render::paint::{StyledRow, TextStyle};
use crate::render::timeline::Sparkline;
use crate::render::{attribution, words};
use crate::text::width::{fit, pad, width};
use crate::text::{count, duration, sanitized};

/// In a narrower table, each failure takes two rows.
const WIDE: usize = 128;
const SPARKLINE_WIDTH: usize = 20;
const NARROW_SPARKLINE_WIDTH: usize = 12;
const WIDEST_SUSPECT: usize = 44;
const GAP: &str = "  ";

const COUNT_HEADING: &str = "red jobs";
const SPARKLINE_HEADING: &str = "old → new";
const SUSPECT_HEADING: &str = "shared by its jobs";

/// The width of each column. One that no failure has anything in is 0 wide, and is left out.
#[derive(Clone, Default)]
pub struct Table {
    columns: usize,
    count: usize,
    sparkline: usize,
    history: usize,
    seen: usize,
    cost: usize,
    suspect: usize,
    /// The height of the fullest bar in any row.
    peak: f64,
}

impl Table {
    pub fn new(report: &Report, rows: &[TriageRow], columns: usize) -> Self {
        let mut table = Self {
            columns,
            ..Self::default()
        };
        let has_history = report.runs.own().len() > 1;
        if has_history {
            let most = if table.is_wide() {
                SPARKLINE_WIDTH
            } else {
                NARROW_SPARKLINE_WIDTH
            };
            table.sparkline = most.min(report.runs.own_positions().len());
        }
        let widest = |heading: &str, text_of: &dyn Fn(&TriageRow) -> String| match rows
            .iter()
            .map(|row| width(&text_of(row)))
            .max()
        {
            None | Some(0) => 0,
            Some(widest) => widest.max(width(heading)),
        };
        table.count = widest(COUNT_HEADING, &|row| red_jobs(row.failure(report)));
        table.history = widest("history", &|row| history(row.failure(report)).to_owned());
        table.seen = widest("runs", &|row| seen(report, row.failure(report)));
        table.cost = widest("cost", &cost);
        let most = WIDEST_SUSPECT.min(columns / if table.is_wide() { 4 } else { 2 });
        table.suspect = widest(SUSPECT_HEADING, &|row| suspect(row.failure(report), most));
        table.suspect = table.suspect.min(most);
        table.peak = peak(report, rows, table.sparkline);
        table
    }

    fn is_wide(&self) -> bool {
        self.columns >= WIDE
    }

    fn sparkline_column(&self) -> usize {
        match self.sparkline {
            0 => 0,
            columns => columns.max(width(SPARKLINE_HEADING)),
        }
    }

    /// How many rows of text a failure takes.
    pub fn height(&self, failure: &Failure) -> usize {
        let has_second_row = !self.is_wide() && self.history + self.cost + self.suspect > 0;
        1 + usize::from(has_second_row) + usize::from(failure.known.is_some())
    }

    pub fn heading(&self) -> StyledRow {
        let dim = |text: &str| (TextStyle::Dim, text.to_owned());
        self.first_row(Cells {
            mark: dim(" "),
            count: dim(COUNT_HEADING),
            sparkline: dim(SPARKLINE_HEADING),
            history: dim("history"),
            seen: dim("runs"),
            cost: dim("cost"),
            message: dim("failure"),
            remarks: Vec::new(),
            suspect: dim(SUSPECT_HEADING),
        })
    }

    /// As many as `height` says.
    pub fn rows(&self, report: &Report, row: &TriageRow) -> Vec<StyledRow> {
        let failure = row.failure(report);
        let (mark, message_style) = match failure.claims.is_current {
            true => ((TextStyle::Red, "✗".into()), TextStyle::Bold),
            false => ((TextStyle::Plain, " ".into()), TextStyle::Plain),
        };
        let bars = sparkline(report, failure, self.sparkline).drawn(self.peak);
        let cells = Cells {
            mark,
            count: (TextStyle::Plain, red_jobs(failure)),
            sparkline: (style_of_bars(failure), bars),
            history: (style_of_history(failure), history(failure).to_owned()),
            seen: (TextStyle::Dim, seen(report, failure)),
            cost: (TextStyle::Plain, cost(row)),
            message: (message_style, failure.message.clone()),
            remarks: remarks(report, failure),
            suspect: (TextStyle::Cyan, suspect(failure, self.suspect)),
        };
        let mut rows = vec![self.first_row(cells.clone())];
        if self.height(failure) > 1 + usize::from(failure.known.is_some()) {
            rows.push(self.second_row(cells));
        }
        if let Some(known) = attribution::known(failure) {
            let label = format!("{}known: ", self.indent());
            let note = fit(&known, self.columns.saturating_sub(width(&label)));
            rows.push(vec![(TextStyle::Dim, label), (TextStyle::Plain, note)]);
        }
        rows
    }

    fn indent(&self) -> String {
        " ".repeat(2 + self.count + GAP.len())
    }

    fn first_row(&self, cells: Cells) -> StyledRow {
        let (style, count) = cells.count;
        let mut row = vec![cells.mark, (style, format!(" {count:>0$}", self.count))];
        push_column(&mut row, cells.sparkline, self.sparkline_column());
        let mut suspect_column = 0;
        if self.is_wide() {
            let (style, cost) = cells.cost;
            push_column(&mut row, cells.history, self.history);
            push_column(&mut row, cells.seen, self.seen);
            push_column(
                &mut row,
                (style, format!("{cost:>0$}", self.cost)),
                self.cost,
            );
            // A message runs on where its failure has no suspect.
            if !cells.suspect.1.is_empty() {
                suspect_column = self.suspect;
            }
        }
        let beside = if suspect_column > 0 {
            GAP.len() + suspect_column
        } else {
            0
        };
        let room = self
            .columns
            .saturating_sub(width_of(&row) + GAP.len() + beside);
        let (style, message) = cells.message;
        // A long message keeps at least two thirds of its column.
        let remarks = in_brackets(
            &cells.remarks,
            room.saturating_sub(width(&message)).max(room / 3),
        );
        let message = fit(&message, room - width(&remarks));
        let remarks = pad(&remarks, room - width(&message));
        row.extend([
            (TextStyle::Plain, GAP.into()),
            (style, message),
            (TextStyle::Dim, remarks),
        ]);
        push_column(&mut row, cells.suspect, suspect_column);
        row
    }

    /// What a narrow table has no columns for.
    fn second_row(&self, mut cells: Cells) -> StyledRow {
        if !cells.seen.1.is_empty() {
            let noun = if cells.seen.1.contains('–') {
                "runs"
            } else {
                "run"
            };
            cells.seen.1.insert_str(0, &format!("{noun} "));
        }
        let mut row = vec![(TextStyle::Plain, self.indent())];
        for (style, text) in [cells.history, cells.seen, cells.cost, cells.suspect] {
            let separator = if row.len() > 1 { " · " } else { "" };
            let room = self
                .columns
                .saturating_sub(width_of(&row) + width(separator));
            if !text.is_empty() && room > 0 {
                row.extend([
                    (TextStyle::Dim, separator.into()),
                    (style, fit(&text, room)),
                ]);
            }
        }
        row
    }
}

type StyledText = (TextStyle, String);

#[derive(Clone)]
struct Cells {
    mark: StyledText,
    count: StyledText,
    sparkline: StyledText,
    history: StyledText,
    seen: StyledText,
    cost: StyledText,
    message: StyledText,
    /// Follows the message.
    remarks: Vec<String>,
    suspect: StyledText,
}

fn push_column(row: &mut StyledRow, (style, text): StyledText, columns: usize) {
    if columns > 0 {
        let text = pad(&fit(&text, columns), columns);
        row.extend([(TextStyle::Plain, GAP.into()), (style, text)]);
    }
}

fn width_of(row: &StyledRow) -> usize {
    row.iter().map(|(_, text)| width(text)).sum()
}

/// A failure's red jobs over the runs, in at most `columns` columns.
pub fn sparkline(report: &Report, failure: &Failure, columns: usize) -> Sparkline {
    let counts = failure.seen.iter().map(|seen| (seen.run, 1));
    Sparkline::new(counts, report.runs.own_positions(), columns)
}

/// The height of the fullest bar in the sparklines of `rows`.
pub fn peak(report: &Report, rows: &[TriageRow], columns: usize) -> f64 {
    let lines = rows
        .iter()
        .map(|row| sparkline(report, row.failure(report), columns));
    lines.map(|line| line.peak()).fold(0.0, f64::max)
}

/// Such as `44  11%`.
pub fn red_jobs(failure: &Failure) -> String {
    format!(
        "{} {:>4}",
        failure.rate.failed,
        words::percent(failure.rate)
    )
}

fn history(failure: &Failure) -> &'static str {
    words::history_of(failure).unwrap_or_default()
}

/// The first and the last run with the failure, such as `3–98`. Empty if there is only one run.
pub fn seen(report: &Report, failure: &Failure) -> String {
    if report.runs.own().len() < 2 {
        return String::new();
    }
    let mut ends = vec![failure.first_run(), failure.last_run()];
    ends.dedup();
    let headings = ends.into_iter().map(|run| words::run_heading(report, run));
    Vec::from_iter(headings).join("–")
}

/// Empty for less than a second, which is all that a log with one time on every line shows.
pub fn cost(row: &TriageRow) -> String {
    let seconds = row.seconds.filter(|&seconds| seconds >= 1.0);
    seconds.map(duration).unwrap_or_default()
}

/// The strongest suspect. For a failure of the only run, or one that stays, the axes that set its jobs apart stand in.
pub fn suspect(failure: &Failure, columns: usize) -> String {
    match failure.suspects.first() {
        Some(strongest) => attribution::suspect_in_brief(strongest, columns),
        None if matches!(failure.claims.history, None | Some(Recurrence::Persistent)) => {
            failure.only_on.clone().unwrap_or_default()
        }
        None => String::new(),
    }
}

/// The most important first.
pub fn remarks(report: &Report, failure: &Failure) -> Vec<String> {
    let newest = report.runs.newest_finding(failure);
    let mut remarks = Vec::new();
    if newest.is_some_and(|finding| finding.guess) {
        remarks.push("guess".to_owned());
    }
    remarks.extend(attribution::on_base(report, failure));
    if failure.targets.len() > 1 {
        remarks.push(words::targets(failure.kind, failure.targets.len()));
    }
    // A compiler's message does not say where it is.
    if matches!(failure.kind, Kind::Compile | Kind::Lint) {
        remarks.extend(newest.and_then(|finding| Some(finding.location.as_ref()?.short())));
    }
    if failure.kind == Kind::Infrastructure {
        remarks.push(failure.kind.word().to_owned());
    }
    remarks
}

/// Such as ` (also on main, 6 tests)`, with as many `remarks` as fit in `room` columns.
fn in_brackets(remarks: &[String], room: usize) -> String {
    let with = |count: usize| format!(" ({})", sanitized(&remarks[..count].join(", ")));
    let mut texts = (1..=remarks.len()).map(with);
    texts.rfind(|text| width(text) <= room).unwrap_or_default()
}

fn style_of_bars(failure: &Failure) -> TextStyle {
    match failure.claims.history {
        _ if failure.claims.is_current => TextStyle::Red,
        Some(Recurrence::Fixed) => TextStyle::Dim,
        _ => TextStyle::Yellow,
    }
}

fn style_of_history(failure: &Failure) -> TextStyle {
    match failure.claims.history {
        Some(Recurrence::Fixed) => TextStyle::Green,
        Some(Recurrence::Flaky | Recurrence::Intermittent | Recurrence::Recurring) => {
            TextStyle::Yellow
        }
        _ => TextStyle::Plain,
    }
}

/// Such as `100 runs of 4 jobs: 7 failures, 2 failing now`.
pub fn summary(report: &Report) -> String {
    let runs = report.runs.own_positions();
    let jobs = count(report.runs.rows().len(), "job");
    let mut summary = format!("{} of {jobs}", count(runs.len(), "run"));
    if report.runs.shown_numbers().is_some() && runs.len() > 1 {
        let [first, last] = [runs.start, runs.end - 1].map(|run| words::run_name(report, run));
        summary += &format!(", {first} to {last}");
    }
    let (now, past) = report.history.failures_to_show(false);
    summary += &format!(": {}", count(now.len() + past.len(), "failure"));
    if !past.is_empty() {
        summary += &format!(", {} failing now", now.len());
    }
    summary
}
