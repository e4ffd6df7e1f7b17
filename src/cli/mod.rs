//! The command line: each command opens its inputs and shows what the analysis makes of them.

mod args;
mod config;
mod diff;
mod grep;
mod paint;
mod report;
mod rules;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::Parser;

use crate::analysis::{Engine, Reading, Report, Settings};
use crate::source::{self, Catalog, Input, Limits};
use crate::text::inert;
use args::{Cli, Command, Shared};
use paint::Paint;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = BufWriter::with_capacity(64 * 1024, io::stdout());
    match dispatch(cli, &mut out).and_then(|status| Ok(out.flush().map(|()| status)?)) {
        Ok(status) => status.into(),
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0.into()
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "whyred: {}", inert(&format!("{error:#}")));
            2.into()
        }
    }
}

fn dispatch(Cli { command, inputs, shared }: Cli, out: &mut dyn Write) -> Result<u8> {
    let paint = Paint::new(shared.color, shared.ascii);
    match command {
        Some(Command::Report(args)) => {
            Ok(report::write(&read(&args.inputs.inputs, &shared, true)?, &args, paint, out)?)
        }
        Some(Command::Grep(args)) => {
            let pattern =
                grep::pattern(&args, vec![args.pattern.clone().unwrap_or_default().to_string_lossy().into()])?;
            grep::run(&read(&args.inputs.inputs, &shared, false)?, &args, &pattern, paint, out)
        }
        Some(Command::Diff(args)) => {
            Ok(diff::run(&read(&[args.before], &shared, true)?, &read(&[args.after], &shared, true)?, paint, out)?)
        }
        Some(Command::Rules(args)) => rules::run(&args, out),
        _ => Ok(report::write(&read(&inputs.inputs, &shared, true)?, &Default::default(), paint, out)?),
    }
}

fn read(inputs: &[OsString], shared: &Shared, diagnose: bool) -> Result<Report> {
    let catalog = Arc::new(Catalog::default());
    let inputs: Vec<_> = inputs
        .iter()
        .map(|input| {
            if input == "-" {
                Input::Stdin
            } else if let Some(url) =
                input.to_str().filter(|text| text.starts_with("http://") || text.starts_with("https://"))
            {
                Input::Url(url.into())
            } else {
                Input::Path(input.into())
            }
        })
        .collect();
    let limits = Limits { expanded: shared.max_expanded, members: shared.max_members, nesting: shared.max_nesting };
    source::open(
        &catalog,
        &inputs,
        source::Options { follow: shared.follow, history: shared.history, limits, passing: source::Passing::Now },
    )?;
    let reading = shared.reading.map(|reading| match reading {
        args::Reading::Runs => Reading::Runs,
        args::Reading::Jobs => Reading::Jobs,
    });
    Engine::new(Settings { rules: diagnose.then(config::rules).transpose()?.map(Arc::new), reading }).finish(&catalog)
}
