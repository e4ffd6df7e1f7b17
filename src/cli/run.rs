//! `whyred run`

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;

use super::args::{GlobalArgs, RunArgs};
use super::config::Config;
use super::explore::{ExplorerInput, explore};
use super::follow::{self, Bell};
use super::run_report::{RunReporter, newest_ended_log};
use super::{analyse, warn};
use crate::engine::{Choices, Engine, Report, stop_if};
use crate::platform::signals::{self, Signal};
use crate::render::paint::Paint;
use crate::source::build::{BuildSettings, Echo, LocalBuild, Watch};
use crate::source::record::{Retention, RunRecord, RunStore, this_directory};
use crate::source::{Catalog, FetchPassing};
use crate::tui;

const USUAL_COLUMNS: u16 = 120;
const FEWEST_COLUMNS: u16 = 60;
const MARGIN_COLUMNS: u16 = 8;
/// `timeout` sends its signal twice: to whyred, and to its process group.
const SAME_SIGNAL_WITHIN: Duration = Duration::from_millis(200);
/// The position of `--against` among the inputs. The command's own runs have 0.
const BASE_ORDER: usize = 1;

pub fn run(args: RunArgs, global: &GlobalArgs, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let catalog = Arc::new(Catalog::default());
    let config = Config::load()?;
    let record = RunRecord::new(&args.command, None);
    open_earlier_runs(&record, &catalog);
    analyse::open_against(&catalog, BASE_ORDER, global, FetchPassing::Now)?;

    let mut reporter = RunReporter::new(&args, global, paint)?;
    let is_interactive = !reporter.wants_standard_output() && tui::is_available();
    let reruns_on_save = args.watch || !args.watch_path.is_empty();
    let watch = reruns_on_save
        .then(|| Watch::new(&args.watch_path, args.output.as_deref()))
        .transpose()?;
    let echo = if is_interactive {
        Echo::None
    } else {
        reporter.echo()
    };
    let build = LocalBuild::new(catalog.clone(), settings(args, is_interactive, echo));
    if !is_interactive {
        pass_on_signals(build.clone(), catalog.clone(), reruns_on_save);
    }
    let started = build.start(None);
    if let Err(failure) = &started {
        warn(&failure.message);
    } else if let Some(watch) = watch {
        watch.spawn(build.clone());
    }

    if is_interactive && started.is_ok() {
        let input = ExplorerInput {
            on_report: keep_file_fresh(reporter, catalog.clone()),
            catalog,
            line: None,
            build: Some(build.clone()),
            reruns_on_save,
        };
        let explored = explore(input, config, global, paint, out);
        if build.is_running() {
            warn("stopping the build, which was still running");
        }
        let status = build.end();
        explored?;
        return Ok(status);
    }
    let mut engine = analyse::engine(global, Some(config.rules), Choices::default())
        .with_run_cache(config.cache_key);
    let mut bell = Bell::new(global.bell);
    if reruns_on_save && started.is_ok() {
        report_each_run(&mut engine, &catalog, &mut bell, &mut reporter, out);
        return Ok(build.end());
    }
    if bell.is_on() {
        let fail_fast = false;
        follow::until_over(&mut engine, &catalog, fail_fast, &mut bell);
    }
    let finished = engine.finish(&catalog)?;
    // The command's status stands even if nobody reads the report.
    let written = reporter.write_file(&finished, &catalog);
    if started.is_ok() || reporter.wants_standard_output() {
        let _ = reporter.print(&finished, &catalog, out);
    }
    match (build.status(), written) {
        (0, written) => written.map(|()| 0),
        (status, written) => {
            written.unwrap_or_else(|error| warn(&format!("{error:#}")));
            Ok(status)
        }
    }
}

fn keep_file_fresh(mut reporter: RunReporter, catalog: Arc<Catalog>) -> tui::ReportHook {
    Box::new(move |report| {
        if reporter.has_new_run(report)
            && let Err(error) = reporter.write_file(report, &catalog)
        {
            catalog.notice(format!("{error:#}"));
        }
    })
}

fn open_earlier_runs(record: &RunRecord, catalog: &Catalog) {
    let Ok(store) = RunStore::open() else {
        return;
    };
    store.note_damaged(catalog);
    for run in store.commands(Some(&this_directory())).iter().flatten() {
        if run.record.is_of_same_command(record) {
            run.open(catalog);
        }
    }
}

fn settings(args: RunArgs, is_interactive: bool, echo: Echo) -> BuildSettings {
    let shows_on_terminal = !args.quiet && io::stdout().is_terminal();
    let mut settings = BuildSettings {
        command: args.command,
        retention: None,
        echo,
        columns: shows_on_terminal.then_some(USUAL_COLUMNS),
    };
    if !args.no_record {
        settings.retention = Some(Retention {
            runs: args.keep,
            bytes: args.keep_size,
        });
    }
    // Tools cut their progress lines to fit, and the explorer's margins take some columns.
    if is_interactive && let Ok((columns, _)) = crossterm::terminal::size() {
        settings.columns = Some(columns.saturating_sub(MARGIN_COLUMNS).max(FEWEST_COLUMNS));
    }
    settings
}

/// A signal stops the build. A later one, while its log is still being read, ends whyred.
fn pass_on_signals(build: Arc<LocalBuild>, catalog: Arc<Catalog>, reruns_on_save: bool) {
    let last_handled = Mutex::new(None::<Instant>);
    signals::on_termination(move |signal| {
        let mut last_handled = last_handled.lock();
        let is_repeat = last_handled.is_some_and(|time| time.elapsed() > SAME_SIGNAL_WITHIN);
        if is_repeat && !build.is_running() {
            std::process::exit(signal.exit_status().into());
        }
        if signal == Signal::Interrupt && !reruns_on_save {
            build.interrupt();
        } else {
            build.end();
            catalog.stop();
            catalog.notify();
        }
        *last_handled = Some(Instant::now());
    });
}

/// Prints a report after each run, until whyred is interrupted or its output is closed.
fn report_each_run(
    engine: &mut Engine,
    catalog: &Catalog,
    bell: &mut Bell,
    reporter: &mut RunReporter,
    out: &mut dyn Write,
) {
    let mut named = None;
    let mut notices = 0;
    engine.watch(catalog, |update| {
        if catalog.is_stopped() {
            return ControlFlow::Break(());
        }
        bell.ring_for(&update.report);
        if let Some(notice) = &update.sources.notice
            && notices != update.sources.notice_count
        {
            notices = update.sources.notice_count;
            warn(notice);
        }
        if newest_ended_log(&update.report).is_none() {
            return ControlFlow::Continue(());
        }
        let mut written = Ok(());
        if reporter.has_new_run(&update.report) {
            named = None;
            written = report_and_prompt(&update.report, catalog, reporter, out);
        }
        if let Some(ignored) = &update.sources.ignored_changes
            && named.as_ref() != Some(ignored)
        {
            named = Some(ignored.clone());
            written = reporter.remark(&format!("No new run: {ignored}."), out);
        }
        stop_if(written.is_err())
    });
}

fn report_and_prompt(
    report: &Report,
    catalog: &Catalog,
    reporter: &RunReporter,
    out: &mut dyn Write,
) -> io::Result<()> {
    if let Err(error) = reporter.write_file(report, catalog) {
        warn(&format!("{error:#}"));
    }
    reporter.print(report, catalog, out)?;
    reporter.remark("Waiting for a save; Ctrl-C ends this.", out)
}
