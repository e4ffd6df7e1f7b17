//! The command line: each command opens its inputs and shows what the analysis makes of them.

mod args;
mod config;
mod diff;
mod grep;
mod inputs;
mod paint;
mod report;
mod rules;
mod run;
mod runs;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};

use crate::analysis::Report;
use crate::source::Passing;
use crate::text::inert;
use crate::tui;
use args::{Cli, Command, Shared, Shell};
use paint::Paint;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = BufWriter::with_capacity(64 * 1024, io::stdout());
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    let result = dispatch(cli, &mut out).and_then(|status| match out.flush() {
        Err(error) if !is_closed_pipe(&error) => Err(error.into()),
        _ => Ok(status),
    });
    match result {
        Ok(status) => status.into(),
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => 0.into(),
        Err(error) => {
            let _ = writeln!(io::stderr(), "whyred: {}", inert(&format!("{error:#}")));
            2.into()
        }
    }
}

fn dispatch(
    Cli {
        command,
        inputs,
        shared,
    }: Cli,
    out: &mut dyn Write,
) -> Result<u8> {
    let paint = Paint::new(shared.color, shared.ascii);
    let read = |arguments: &[OsString]| inputs::read(arguments, &shared, true);
    if let Some(stray) = inputs.inputs.first().filter(|_| command.is_some()) {
        bail!(
            "{}: inputs come after the command; a file named like a command is given as ./NAME",
            stray.display()
        );
    }
    match command {
        None if tui::is_possible() => {
            let engine = inputs::engine(&shared, true)?;
            let opened = inputs::open(&inputs.inputs, &shared, Passing::OnDemand)?;
            tui::explore(
                engine,
                opened.catalog,
                tui::Options {
                    line: opened.line,
                    ..explorer_options(&shared, paint)
                },
            )
        }
        None => Ok(report::write(
            &read(&inputs.inputs)?,
            &Default::default(),
            paint,
            out,
        )?),
        Some(Command::Report(args)) => Ok(report::write(
            &read(&args.inputs.inputs)?,
            &args,
            paint,
            out,
        )?),
        Some(Command::Grep(args)) => {
            let (pattern, arguments) = grep::parse(&args)?;
            let report = inputs::read(&arguments, &shared, false)?;
            let status = grep::run(&report, &args, &pattern, paint, out)?;
            // "No match" is not known of what could not be read.
            Ok(if warn_of_unread(&report) && status == 1 {
                2
            } else {
                status
            })
        }
        Some(Command::Diff(args)) => {
            let (before, after) = (read(&[args.before])?, read(&[args.after])?);
            let status = diff::run(&before, &after, paint, out)?;
            Ok(
                if warn_of_unread(&before) | warn_of_unread(&after) && status == 0 {
                    2
                } else {
                    status
                },
            )
        }
        Some(Command::Run(args)) => run::run(args, &shared, paint, out),
        Some(Command::Runs(args)) => runs::run(&args, paint, out),
        Some(Command::Rules(args)) => rules::run(&args, out),
        Some(Command::Completions(args)) => {
            Ok(out.write_all(&completions(args.shell)?).map(|()| 0)?)
        }
    }
}

/// Says on standard error what could not be read, and returns whether there is any such part.
fn warn_of_unread(report: &Report) -> bool {
    let unread = report.problems.iter().filter(|problem| problem.unreadable);
    unread
        .map(|problem| {
            writeln!(
                io::stderr(),
                "whyred: {}: {}",
                inert(&problem.source),
                inert(&problem.message)
            )
        })
        .count()
        > 0
}

fn explorer_options(shared: &Shared, paint: Paint) -> tui::Options {
    tui::Options {
        colour: paint.colour,
        ascii: paint.ascii,
        bell: shared.bell,
        line: None,
        build: None,
    }
}

fn completions(shell: Shell) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let shell = match shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
        Shell::Elvish => clap_complete::Shell::Elvish,
        Shell::Powershell => clap_complete::Shell::PowerShell,
        Shell::Man => return man_page(),
    };
    clap_complete::generate(shell, &mut Cli::command(), "whyred", &mut text);
    Ok(text)
}

/// One page, with each command's options and the explorer's keys.
fn man_page() -> io::Result<Vec<u8>> {
    let (mut page, command) = (Vec::new(), Cli::command());
    let man = clap_mangen::Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    for command in command.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
        let heading = format!(
            ".SH \"WHYRED {}\"\n{}",
            command.get_name().to_uppercase(),
            command.get_about().unwrap_or_default()
        );
        page.extend(
            String::from_utf8_lossy(&options)
                .replace(".SH OPTIONS", &heading)
                .bytes(),
        );
    }
    writeln!(page, ".SH KEYS")?;
    tui::help_rows().try_for_each(|(_, keys, help)| writeln!(page, ".TP\n\\&{keys}\n{help}"))?;
    writeln!(
        page,
        ".SH EXAMPLES\n.nf\n{}\n.fi",
        args::EXAMPLES.trim_start_matches("Examples:\n")
    )?;
    Ok(page)
}
