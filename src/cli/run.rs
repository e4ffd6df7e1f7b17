//! `whyred run`

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;

use super::args::{Run, Shared};
use super::paint::Paint;
use super::{inputs, report};
use crate::source::build::Build;
use crate::source::record::{Keep, Record, Store, this_directory};
use crate::source::{self, Catalog};
use crate::text::inert;
use crate::tui;

pub fn run(args: Run, shared: &Shared, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let (catalog, mut engine) = (Arc::new(Catalog::default()), inputs::engine(shared, true)?);
    let this = Record::new(&args.command);
    let commands = Store::open()
        .map(|store| store.commands(Some(&this_directory())))
        .unwrap_or_default();
    commands
        .iter()
        .flatten()
        .filter(|run| run.record.is_of_same_command(&this))
        .for_each(|run| run.open(&catalog));

    let interactive = tui::is_possible();
    // Tools cut their progress lines to fit, and the explorer's margins take some columns.
    let columns = interactive
        .then(|| crossterm::terminal::size().ok())
        .flatten()
        .map_or(120, |(columns, _)| columns.saturating_sub(8).max(60));
    let keep = (!args.no_record).then_some(Keep {
        runs: args.keep,
        bytes: args.keep_size,
    });
    let build = Arc::new(Build {
        catalog: catalog.clone(),
        command: args.command,
        keep,
        echo: !interactive,
        columns,
        state: Arc::default(),
    });
    if !interactive {
        let own = build.clone();
        source::on_termination(move |is_interrupt| {
            if is_interrupt {
                own.interrupt();
            } else {
                own.end();
            }
        });
    }
    if let Err(error) = build.start() {
        let (why, status) = if error.kind() == io::ErrorKind::NotFound {
            ("command not found".into(), 127)
        } else {
            (source::reason(&error), 126)
        };
        let _ = writeln!(io::stderr(), "whyred: {}: {why}", inert(&this.command[0]));
        return Ok(status);
    }

    if interactive {
        let explored = tui::explore(
            engine,
            catalog,
            tui::Options {
                build: Some(build.clone()),
                ..super::explorer_options(shared, paint)
            },
        );
        if build.is_running() {
            let _ = writeln!(
                io::stderr(),
                "whyred: stopping the build, which was still running"
            );
        }
        let status = build.end();
        return explored.map(|_| status);
    }
    let finished = engine.finish(&catalog)?;
    // The command's status stands even if nobody reads the report.
    let _ = report::write_latest(&finished, paint, out);
    Ok(build.status())
}
