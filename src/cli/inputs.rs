//! From the arguments to opened inputs, and from those to a finished report.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::args::{self, Shared};
use super::config;
use crate::analysis::{Engine, Reading, Report, Settings};
use crate::model::Status;
use crate::source::record::{Store, this_directory};
use crate::source::{self, Activity, Catalog, Input, Limits, Passing};

pub struct Opened {
    pub catalog: Arc<Catalog>,
    /// The line in `LOG:LINE`.
    pub line: Option<u64>,
}

pub fn open(arguments: &[OsString], shared: &Shared, passing: Passing) -> Result<Opened> {
    let (catalog, mut line) = (Arc::new(Catalog::default()), None);
    let mut inputs = Vec::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        let at_line = text
            .rsplit_once(':')
            .and_then(|(path, number)| Some((path, number.parse().ok()?)));
        inputs.push(
            match at_line
                .filter(|(path, _)| !Path::new(argument).exists() && Path::new(path).exists())
            {
                _ if text == "-" => Input::Stdin,
                _ if text.starts_with("http://") || text.starts_with("https://") => {
                    Input::Url(text.into())
                }
                Some((path, number)) => {
                    line = Some(number);
                    Input::Path(path.into())
                }
                None => Input::Path(argument.into()),
            },
        );
    }
    if inputs.is_empty() && shared.recorded.is_none() && is_piped() {
        inputs.push(Input::Stdin);
    }
    if inputs.is_empty() {
        open_recorded(&catalog, shared.recorded)?;
    }
    let limits = Limits {
        expanded: shared.max_expanded,
        members: shared.max_members,
        nesting: shared.max_nesting,
    };
    source::open(
        &catalog,
        &inputs,
        source::Options {
            follow: shared.follow,
            history: shared.history,
            limits,
            passing,
        },
    )?;
    Ok(Opened { catalog, line })
}

/// `/dev/null` is not a terminal, but nobody means it as input.
fn is_piped() -> bool {
    #[cfg(unix)]
    if rustix::fs::fstat(io::stdin()).map_or(true, |stat| {
        rustix::fs::FileType::from_raw_mode(stat.st_mode).is_char_device()
    }) {
        return false;
    }
    !io::stdin().is_terminal()
}

fn open_recorded(catalog: &Catalog, number: Option<usize>) -> Result<()> {
    let commands = Store::open()
        .map(|store| store.commands(Some(&this_directory())))
        .unwrap_or_default();
    match (commands.get(number.unwrap_or(1).wrapping_sub(1)), number) {
        (Some(runs), _) => runs.iter().for_each(|run| run.open(catalog)),
        (None, Some(number)) => {
            bail!("no command {number} is recorded in this directory; `whyred runs` lists them")
        }
        (None, None) => {
            bail!(
                "no input: try `whyred LOG`, `make 2>&1 | whyred`, `whyred run -- make` or `whyred --help`"
            )
        }
    }
    Ok(())
}

/// Without `diagnose`, the engine only works out runs and jobs.
pub fn engine(shared: &Shared, diagnose: bool) -> Result<Engine> {
    let reading = shared.reading.map(|reading| match reading {
        args::Reading::Runs => Reading::Runs,
        args::Reading::Jobs => Reading::Jobs,
    });
    Ok(Engine::new(Settings {
        rules: diagnose.then(config::rules).transpose()?.map(Arc::new),
        reading,
    }))
}

/// The report of all that the inputs hold. What is followed is read until its jobs end or whyred is interrupted.
pub fn read(arguments: &[OsString], shared: &Shared, diagnose: bool) -> Result<Report> {
    let mut engine = engine(shared, diagnose || shared.follow)?;
    let catalog = open(arguments, shared, Passing::Now)?.catalog;
    if shared.follow {
        let own = catalog.clone();
        crate::source::on_termination(move |_| own.stop());
        engine.watch(&catalog, |update| {
            let report = &update.report;
            // A CI or a pipe says when it is over. A file only falls quiet.
            let has_ended = report.complete
                && report
                    .logs
                    .iter()
                    .any(|log| log.activity == Activity::Quiet)
                && report
                    .logs
                    .iter()
                    .all(|log| log.activity != Activity::Writing)
                && report.cells().all(|(_, job)| job.status != Status::Running);
            if has_ended || update.sources.working == 0 || update.sources.fatal.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        catalog.stop();
    }
    engine.finish(&catalog)
}
