//! From the arguments to a finished report.

use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::Result;

use super::args::{self, Shared};
use super::config::Config;
use super::inputs;
use crate::engine::{Engine, EngineSettings, Grouping, Report, Update};
use crate::model::Status;
use crate::platform::signals;
use crate::rules::Rules;
use crate::source::checkout::LocalCheckout;
use crate::source::{Catalog, FetchPassing, LogActivity};
use crate::text::sanitized;

/// Without rules, the engine only works out runs and jobs.
pub fn engine(shared: &Shared, rules: Option<Rules>) -> Engine {
    let reading = shared.reading.map(|reading| match reading {
        args::Reading::Runs => Grouping::Runs,
        args::Reading::Jobs => Grouping::Jobs,
    });
    let rules = rules.map(Arc::new);
    let checkout = Some(LocalCheckout::current());
    Engine::new(EngineSettings {
        rules,
        reading,
        checkout,
    })
}

/// The report of all that the inputs hold.
pub fn read(arguments: &[OsString], shared: &Shared) -> Result<Report> {
    let rules = Config::load()?.rules;
    read_with(engine(shared, Some(rules)), arguments, shared)
}

/// A report that need have only the runs and jobs.
pub fn read_undiagnosed(arguments: &[OsString], shared: &Shared) -> Result<Report> {
    // It takes the rules to tell that a followed build has ended.
    if shared.follow {
        return read(arguments, shared);
    }
    read_with(engine(shared, None), arguments, shared)
}

fn read_with(mut engine: Engine, arguments: &[OsString], shared: &Shared) -> Result<Report> {
    let catalog = inputs::open(arguments, shared, FetchPassing::Now)?.catalog;
    if shared.follow {
        follow(&mut engine, &catalog);
    }
    engine.finish(&catalog)
}

/// Reads until the jobs end or whyred is interrupted.
fn follow(engine: &mut Engine, catalog: &Arc<Catalog>) {
    let catalog_to_stop = catalog.clone();
    signals::on_termination(move |_| catalog_to_stop.stop());
    engine.watch(catalog, |update| {
        if is_over(&update) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    catalog.stop();
}

fn is_over(update: &Update) -> bool {
    // A CI or a pipe says when it is over.
    if update.sources.running_sources == 0 || update.sources.fatal.is_some() {
        return true;
    }
    // A file only falls quiet.
    let report = &update.report;
    let any_log_is = |activity| report.logs.iter().any(|log| log.activity == activity);
    let is_quiet = any_log_is(LogActivity::Quiet) && !any_log_is(LogActivity::Writing);
    report.complete
        && is_quiet
        && report
            .runs
            .cells()
            .all(|(_, job)| job.status != Status::Running)
}

/// Says on standard error what could not be read, and returns whether there is any such part.
pub fn warn_of_unread(report: &Report) -> bool {
    let mut is_partly_unread = false;
    for problem in report.problems.iter().filter(|problem| problem.unreadable) {
        let source = sanitized(&problem.source);
        let message = sanitized(&problem.message);
        let _ = writeln!(io::stderr(), "whyred: {source}: {message}");
        is_partly_unread = true;
    }
    is_partly_unread
}
