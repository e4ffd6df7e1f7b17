//! `whyred runs`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::args::RunsArgs;
use crate::render::StatusIcon;
use crate::render::paint::{Paint, TextStyle};
use crate::source::record::{DAMAGED, RunStore, StoredRun, this_directory};
use crate::text::count;

pub fn run(args: &RunsArgs, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let store = RunStore::open()?;
    let here = this_directory();
    let directory = if args.all { None } else { Some(here.as_str()) };
    let commands = store.commands(directory);
    let damaged = store.damaged(directory);
    if args.clear {
        let deleted = clear(&store, &commands, &damaged)?;
        writeln!(out, "Deleted {}.", count(deleted, "recorded run"))?;
        return Ok(0);
    }

    for folder in &damaged {
        let note = format!("note: {}: {DAMAGED}", folder.display());
        writeln!(out, "{}", paint.with(TextStyle::Yellow, &note))?;
    }
    if commands.is_empty() {
        let place = if args.all { "" } else { " in this directory" };
        let hint = "`whyred run -- COMMAND` records one.";
        writeln!(out, "No runs are recorded{place}. {hint}")?;
    } else {
        list(&commands, &here, paint, out)?;
    }
    Ok(0)
}

/// Returns how many runs it deleted.
fn clear(store: &RunStore, commands: &[Vec<StoredRun>], damaged: &[PathBuf]) -> Result<usize> {
    for folder in damaged {
        std::fs::remove_dir_all(folder).context("cannot delete a damaged run")?;
    }
    let mut deleted = damaged.len();
    for run in commands.iter().flatten() {
        run.delete().context("cannot delete a recorded run")?;
        deleted += 1;
    }
    store.sweep();
    Ok(deleted)
}

/// Only the commands of the directory `here` are numbered, since `--recorded` opens no other.
fn list(
    commands: &[Vec<StoredRun>],
    here: &str,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut numbered = 0;
    for runs in commands {
        let Some(last) = runs.last().map(|run| &run.record) else {
            continue;
        };
        let mut number = String::new();
        let mut facts = format!("{}, the last at {}", count(runs.len(), "run"), last.when());
        if last.directory == here {
            numbered += 1;
            number = format!("{numbered}");
        } else {
            facts += &format!("  in {}", last.directory);
        }
        let command = paint.with(TextStyle::Bold, &last.command_line());
        let icons = runs
            .iter()
            .map(|run| StatusIcon::Status(run.record.outcome()));
        let signs: String = icons.map(|icon| paint.with(icon, icon.sign())).collect();
        let facts = paint.with(TextStyle::Dim, &facts);
        writeln!(out, "{number:>2}  {command}  {signs}  {facts}")?;
    }
    let hint = "`whyred` opens the first of this directory, and `whyred --recorded N` another.";
    writeln!(out, "\n{}", paint.with(TextStyle::Dim, hint))
}
