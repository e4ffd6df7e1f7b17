//! `whyred completions`: shell completion scripts and the man page.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::args::{Cli, CompletionsArgs, EXAMPLES, Shell};
use crate::tui::Keymap;

pub fn run(args: &CompletionsArgs, out: &mut dyn Write) -> Result<u8> {
    let text = match args.shell {
        Shell::Bash => script(clap_complete::Shell::Bash),
        Shell::Zsh => script(clap_complete::Shell::Zsh),
        Shell::Fish => script(clap_complete::Shell::Fish),
        Shell::Elvish => script(clap_complete::Shell::Elvish),
        Shell::Powershell => script(clap_complete::Shell::PowerShell),
        Shell::Man => man_page()?,
    };
    out.write_all(&text)?;
    Ok(0)
}

/// The script is built in memory, since the generator panics if a write fails.
fn script(shell: clap_complete::Shell) -> Vec<u8> {
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "whyred", &mut text);
    text
}

fn man_page() -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let program = Cli::command();
    let man = Man::new(program.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    for command in program.get_subcommands() {
        page.extend(section_of(command)?.bytes());
    }
    writeln!(page, ".SH KEYS")?;
    for line in Keymap::default().help() {
        writeln!(page, ".TP\n\\&{}\n{}", line.keys.join(" "), line.help)?;
    }
    let examples = EXAMPLES.trim_start_matches("Examples:\n");
    writeln!(page, ".SH EXAMPLES\n.nf\n{examples}\n.fi")?;
    Ok(page)
}

/// A command's options, under its name.
fn section_of(command: &Command) -> io::Result<String> {
    let mut options = Vec::new();
    Man::new(command.clone()).render_options_section(&mut options)?;
    let name = command.get_name().to_uppercase();
    let about = command.get_about().unwrap_or_default();
    let heading = format!(".SH \"WHYRED {name}\"\n{about}");
    Ok(String::from_utf8_lossy(&options).replace(".SH OPTIONS", &heading))
}
