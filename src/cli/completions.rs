//! `whyred completions`

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use super::args::{Cli, Completions, Shell};
use super::man_page;

pub fn run(args: &Completions, out: &mut dyn Write) -> Result<u8> {
    let text = match args.shell {
        Shell::Bash => script(clap_complete::Shell::Bash),
        Shell::Zsh => script(clap_complete::Shell::Zsh),
        Shell::Fish => script(clap_complete::Shell::Fish),
        Shell::Elvish => script(clap_complete::Shell::Elvish),
        Shell::Powershell => script(clap_complete::Shell::PowerShell),
        Shell::Man => man_page::render()?,
    };
    out.write_all(&text)?;
    Ok(0)
}

/// It is made in memory, since the generator panics if a write fails.
fn script(shell: clap_complete::Shell) -> Vec<u8> {
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "whyred", &mut text);
    text
}
