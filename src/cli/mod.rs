//! The command line: each command opens its inputs and shows what the analysis makes of them.

mod analyse;
mod args;
mod completions;
mod config;
mod diff;
mod explore;
mod follow;
mod grep;
mod report;
mod rules;
mod run;
mod run_report;
mod runs;
mod show;

use std::ffi::OsStr;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};

use crate::platform::signals;
use crate::render::paint::Paint;
use crate::text::sanitized;
use crate::tui;
use args::{Cli, Command, GlobalArgs, InputArgs, ReportArgs};

pub use config::Config;

const OUTPUT_BUFFER: usize = 64 * 1024;

pub fn main() -> ExitCode {
    signals::survive_file_size_limit();
    let cli = Cli::parse();
    let mut out = BufWriter::with_capacity(OUTPUT_BUFFER, io::stdout());
    match run_and_flush(cli, &mut out) {
        Ok(status) => status.into(),
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => 0.into(),
        Err(error) => {
            warn(&format!("{error:#}"));
            2.into()
        }
    }
}

/// Prints a line on standard error. A failure to print it is ignored.
fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "whyred: {}", sanitized(message));
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Returns the exit status. A closed pipe on flushing does not change it.
fn run_and_flush(cli: Cli, out: &mut dyn Write) -> Result<u8> {
    let status = dispatch(cli, out)?;
    match out.flush() {
        Err(error) if !is_closed_pipe(&error) => Err(error.into()),
        _ => Ok(status),
    }
}

fn dispatch(cli: Cli, out: &mut dyn Write) -> Result<u8> {
    let global = &cli.global;
    let paint = Paint::new(global.color, global.ascii);
    let Some(command) = cli.command else {
        return explore_or_report(cli.inputs, global, paint, out);
    };
    if let Some(stray) = cli.inputs.inputs.first() {
        bail!(
            "{}: inputs come after the command; a file named like a command is given as ./NAME",
            stray.display()
        );
    }
    match command {
        Command::Report(args) => report::run(&args, global, paint, out),
        Command::Show(args) => show::run(&args, global, paint, out),
        Command::Grep(args) => grep::run(&args, global, paint, out),
        Command::Diff(args) => diff::run(&args, global, paint, out),
        Command::Run(args) => run::run(args, global, paint, out),
        Command::Runs(args) => runs::run(&args, paint, out),
        Command::Rules(args) => rules::run(&args, out),
        Command::Completions(args) => completions::run(&args, out),
    }
}

/// Handles a command line that has no subcommand.
fn explore_or_report(
    inputs: InputArgs,
    global: &GlobalArgs,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    // A file that is to be followed need not exist yet.
    if !global.follow
        && let Some(first) = inputs.inputs.first()
    {
        refuse_mistyped_command(first)?;
    }
    if tui::is_available() {
        return explore::run(&inputs.inputs, global, paint, out);
    }
    let args = ReportArgs {
        inputs,
        ..Default::default()
    };
    report::run(&args, global, paint, out)
}

fn refuse_mistyped_command(word: &OsStr) -> Result<()> {
    const MOST_EDITS: usize = 2;
    let text = word.to_string_lossy();
    if Path::new(word).exists() || !text.chars().all(char::is_alphabetic) {
        return Ok(());
    }
    let program = Cli::command();
    let names = program.get_subcommands().map(clap::Command::get_name);
    let edits = |name: &&str| strsim::damerau_levenshtein(&text, name);
    if let Some(name) = names.min_by_key(edits)
        && edits(&name) <= MOST_EDITS.min(name.len() / 2)
    {
        bail!("{text}: no such file or command; did you mean `whyred {name}`?");
    }
    if text == "help" {
        bail!("help: no such file or command; did you mean `whyred --help`?");
    }
    Ok(())
}
