//! Starts the explorer, and leaves the cause in the terminal when it is quit.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::analyse;
use super::args::Shared;
use super::config::Config;
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Status, StatusFrom};
use crate::render::paint::{Ink, Paint};
use crate::render::{StatusIcon, words};
use crate::source::build::LocalBuild;
use crate::source::{Catalog, FetchPassing};
use crate::text::width::clip;
use crate::tui::{self, Abilities, Ending, NamedLine, Settings};

const LONGEST_MESSAGE: usize = 300;

/// What the explorer opens on.
pub struct Subject {
    pub catalog: Arc<Catalog>,
    pub line: Option<NamedLine>,
    pub build: Option<Arc<LocalBuild>>,
    pub reruns_on_save: bool,
}

pub fn run(
    arguments: &[OsString],
    shared: &Shared,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    let config = Config::load()?;
    let (catalog, line) = analyse::open(arguments, shared, FetchPassing::OnDemand)?;
    let subject = Subject {
        catalog,
        line,
        build: None,
        reruns_on_save: false,
    };
    explore(subject, config, shared, paint, out)
}

pub fn explore(
    subject: Subject,
    config: Config,
    shared: &Shared,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    let options = tui::Options {
        settings: Settings {
            keymap: config.keymap,
            theme: config.theme,
            abilities: Abilities::new(paint.colour, paint.ascii),
            bell: shared.bell,
            reruns_on_save: subject.reruns_on_save,
        },
        line: subject.line,
        build: subject.build,
    };
    let engine = analyse::engine(shared, Some(config.rules));
    match tui::explore(engine, subject.catalog, options)? {
        Ending::Signal { status } => Ok(status),
        Ending::Quit { report, cell } => {
            if config.prints_summary {
                write_summary(&report, cell, paint, out)?;
            }
            Ok(0)
        }
    }
}

/// Of the job that was on screen if that failed, or else of one that did in the same run.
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
    let look = StatusIcon::of(report, Some(cell));
    let mut sign = paint.with(look, look.sign());
    if !report.runs.is_current(cell) {
        let run = words::run_name(report, cell.run);
        sign += &paint.with(Ink::Dim, &format!(" earlier, in {run}:"));
    }
    let message = paint.with(Ink::Bold, &clip(&explanation, LONGEST_MESSAGE));
    writeln!(out, "{sign} {message}")?;
    if let Some(cause) = job.cause() {
        if let Some(location) = &cause.location {
            writeln!(out, "  at {}", paint.with(Ink::Cyan, &location.to_string()))?;
        }
        let source = &report.logs[cause.extent.log].source;
        let mut place = format!("{source}:{}", cause.line);
        if job.status_from == StatusFrom::Exit && !Path::new(source).exists() {
            place = format!("line {} of the output of {}", cause.line, job.name);
        }
        if report.runs.has_several_cells() && !place.contains(&job.name) {
            place += &format!(", job {}", job.name);
        }
        writeln!(out, "  in {}", paint.with(Ink::Dim, &place))?;
    }
    out.flush()
}
