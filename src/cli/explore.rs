//! Starts the explorer, and leaves the cause in the terminal when it is quit.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::analyse;
use super::args::GlobalArgs;
use super::config::Config;
use crate::buffer::arrivals;
use crate::engine::{Choices, Report};
use crate::history::Cell;
use crate::model::{Status, StatusFrom};
use crate::render::paint::{Paint, TextStyle};
use crate::render::{StatusIcon, waiting, words};
use crate::search::times::waiting::silent_seconds;
use crate::source::build::LocalBuild;
use crate::source::{Catalog, FetchPassing};
use crate::text::width::clip;
use crate::tui::{self, Capabilities, ExplorerExit, ExplorerSettings, RequestedLine};

const LONGEST_MESSAGE: usize = 300;
const MOST_WAITING_ROWS: usize = 6;
/// Fewer bytes are scanned before anyone could read a provisional cause.
const LONG_SCAN: u64 = 32 << 20;

/// The logs, and the build if there is one, that the explorer opens on.
pub struct ExplorerInput {
    pub catalog: Arc<Catalog>,
    pub line: Option<RequestedLine>,
    pub build: Option<Arc<LocalBuild>>,
    pub reruns_on_save: bool,
    pub on_report: tui::ReportHook,
}

pub fn run(
    arguments: &[OsString],
    global: &GlobalArgs,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    let config = Config::load()?;
    let (catalog, line) = analyse::open(arguments, global, FetchPassing::OnDemand)?;
    let input = ExplorerInput {
        catalog,
        line,
        build: None,
        reruns_on_save: false,
        on_report: Box::new(|_| ()),
    };
    explore(input, config, global, paint, out)
}

pub fn explore(
    input: ExplorerInput,
    config: Config,
    global: &GlobalArgs,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    let options = tui::ExplorerOptions {
        settings: ExplorerSettings {
            keymap: config.keymap,
            theme: config.theme,
            capabilities: Capabilities::new(paint.colour, paint.ascii),
            bell: global.bell,
            reruns_on_save: input.reruns_on_save,
        },
        line: input.line,
        build: input.build,
        on_report: input.on_report,
    };
    let engine = analyse::engine(global, Some(config.rules), Choices::default())
        .with_run_cache(config.cache_key)
        .with_look_ahead(LONG_SCAN);
    match tui::explore(engine, input.catalog, options)? {
        ExplorerExit::Signal { status } => Ok(status),
        ExplorerExit::Quit { report, cell } => {
            if config.prints_summary && report.complete {
                write_waiting(&report, cell, paint, out)?;
                write_summary(&report, cell, paint, out)?;
            }
            Ok(0)
        }
    }
}

/// Prints what the job on screen was waiting for, if it was stopped or has gone silent.
fn write_waiting(report: &Report, cell: Cell, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let Some(job) = report.runs.job(cell) else {
        return Ok(());
    };
    if !job.was_stopped && silent_seconds(report, job, arrivals::now()).is_none() {
        return Ok(());
    }
    let columns = paint
        .columns
        .unwrap_or(LONGEST_MESSAGE)
        .saturating_sub("  ".len());
    let rows = waiting::rows(&waiting::of_job(report, cell), MOST_WAITING_ROWS, columns);
    for (index, row) in rows.iter().enumerate() {
        let icon = StatusIcon::Status(job.status);
        let sign = if index == 0 { icon.sign() } else { " " };
        writeln!(
            out,
            "{} {}",
            paint.with(icon, sign),
            paint.with(TextStyle::Yellow, row)
        )?;
    }
    out.flush()
}

/// Prints the cause of the job that was on screen if that failed, or else of a failed job in the same run.
fn write_summary(
    report: &Report,
    on_screen: Cell,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<()> {
    let cells = [Some(on_screen), report.opening_in(on_screen.run)];
    let with_job = |cell| Some((cell, report.runs.job(cell)?));
    let mut jobs = cells.into_iter().flatten().filter_map(with_job);
    let Some((cell, job)) = jobs.find(|(_, job)| job.status == Status::Failed) else {
        return Ok(());
    };
    let Some(explanation) = words::explanation(report, cell) else {
        return Ok(());
    };
    let icon = StatusIcon::of(report, Some(cell));
    let mut sign = paint.with(icon, icon.sign());
    if !report.runs.is_current(cell) {
        let run = words::run_name(report, cell.run);
        sign += &paint.with(TextStyle::Dim, &format!(" earlier, in {run}:"));
    }
    let message = paint.with(TextStyle::Bold, &clip(&explanation, LONGEST_MESSAGE));
    writeln!(out, "{sign} {message}")?;
    if let Some(cause) = job.cause() {
        if let Some(location) = &cause.location {
            writeln!(
                out,
                "  at {}",
                paint.with(TextStyle::Cyan, &location.to_string())
            )?;
        }
        let source = &report.logs[cause.extent.log].source;
        let mut place = format!("{source}:{}", cause.line);
        if job.status_from == StatusFrom::Exit && !Path::new(source).exists() {
            place = format!("line {} of the output of {}", cause.line, job.name);
        }
        if report.runs.has_several_cells() && !place.contains(&job.name) {
            place += &format!(", job {}", job.name);
        }
        writeln!(out, "  in {}", paint.with(TextStyle::Dim, &place))?;
    }
    out.flush()
}
