//! `whyred runs`

use std::io::Write;

use anyhow::{Context, Result};

use super::args;
use super::paint::{Ink, Paint};
use crate::analysis::words::{Look, count};
use crate::source::record::{Store, this_directory};

pub fn run(args: &args::Runs, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let (store, here) = (Store::open()?, this_directory());
    let commands = store.commands((!args.all).then_some(&here));
    if args.clear {
        commands
            .iter()
            .flatten()
            .try_for_each(|run| run.delete())
            .context("cannot delete a recorded run")?;
        store.sweep();
        writeln!(
            out,
            "Deleted {}.",
            count(commands.iter().flatten().count(), "recorded run")
        )?;
        return Ok(0);
    }
    if commands.is_empty() {
        writeln!(
            out,
            "No runs are recorded{}. `whyred run -- COMMAND` records one.",
            if args.all { "" } else { " in this directory" }
        )?;
        return Ok(0);
    }
    let mut number = 0;
    for runs in &commands {
        let Some(last) = runs.last().map(|run| &run.record) else {
            continue;
        };
        number += usize::from(last.directory == here);
        let (number, place) = if last.directory == here {
            (number.to_string(), String::new())
        } else {
            (String::new(), format!("  in {}", last.directory))
        };
        let looks = runs.iter().map(|run| Look::Status(run.record.outcome()));
        let signs: String = looks.map(|look| paint.with(look, look.sign())).collect();
        let facts = format!(
            "{}, the last at {}{place}",
            count(runs.len(), "run"),
            last.when()
        );
        writeln!(
            out,
            "{number:>2}  {}  {signs}  {}",
            paint.with(Ink::Bold, &last.command_line()),
            paint.with(Ink::Dim, &facts)
        )?;
    }
    writeln!(
        out,
        "\n{}",
        paint.with(
            Ink::Dim,
            "`whyred` opens the first of this directory, and `whyred --recorded N` another."
        )
    )?;
    Ok(0)
}
