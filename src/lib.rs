//! whyred reads the logs of a failed build and finds the line that explains why.
//!
//! This is the library behind the `whyred` command. **Its API may still change in any release.** The command line
//! and the JSON report are the stable ways in.
//!
//! ```
//! use whyred::{Analyzer, Format, Inputs};
//!
//! let log = "cc -c net.c\n\
//!            net.c:12:5: error: unknown type name 'sock'\n\
//!            make: *** [Makefile:4: net.o] Error 1\n";
//! let mut inputs = Inputs::default();
//! inputs.add_text("build.log", log)?;
//! let report = Analyzer::new()?.diagnose(inputs)?;
//!
//! let cause = report.cause().expect("the build failed");
//! assert_eq!((cause.line, &*cause.message), (2, "unknown type name 'sock'"));
//!
//! let matches = report.search(r"net\.o")?;
//! assert_eq!(matches[0].line, 3);
//!
//! let mut markdown = Vec::new();
//! report.write(Format::Markdown, &mut markdown)?;
//! assert!(String::from_utf8(markdown)?.contains("At `net.c:12:5`"));
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! `docs/architecture.md` maps the modules.

mod buffer;
mod cli;
mod diagnose;
mod engine;
mod history;
mod line;
pub mod model;
mod platform;
mod provider;
mod remote;
mod render;
mod rules;
mod search;
mod source;
#[cfg(test)]
mod testing;
mod text;
mod tui;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use buffer::blocks::Block;
use model::{DiagnosedJob, Failure, Finding, Problem, Run};
use search::{LineFilter, Query, SearchPattern};
use source::Catalog;

#[doc(hidden)]
pub use cli::main as command_line;
pub use engine::Input;
pub use render::Format;

/// The logs to diagnose together: the jobs of one run, or the runs of one job.
#[derive(Default)]
pub struct Inputs {
    catalog: Arc<Catalog>,
    count: usize,
}

impl Inputs {
    /// Starts to read a file, a folder, an archive or a URL in the background.
    pub fn open(&mut self, input: Input) -> Result<()> {
        engine::open(
            &self.catalog,
            &[input],
            self.count,
            source::SourceOptions::default(),
        )?;
        self.count += 1;
        Ok(())
    }

    /// Adds a log that is in memory. It is read as a file of that name would be.
    pub fn add_text(&mut self, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
        source::read_bytes(&self.catalog, self.count, name, text.as_ref())?;
        self.count += 1;
        Ok(())
    }
}

/// A set of rules. Keep one for many logs, since it compiles each pattern only once.
pub struct Analyzer {
    rules: Arc<rules::Rules>,
}

impl Analyzer {
    /// With the built-in rules, or those that `WHYRED_RULES` names. No config file is read.
    pub fn new() -> Result<Self> {
        Self::with_configs(&[])
    }

    /// Also with the rules in some config files.
    pub fn with_configs(paths: &[PathBuf]) -> Result<Self> {
        let rules = cli::Config::from_files(paths)?.rules.into();
        Ok(Self { rules })
    }

    /// Waits until all inputs are read. Fails if one cannot be read at all.
    pub fn diagnose(&self, inputs: Inputs) -> Result<Report> {
        let mut engine = engine::Engine::new(engine::EngineSettings {
            rules: Some(self.rules.clone()),
            ..Default::default()
        });
        engine.finish(&inputs.catalog).map(Report)
    }
}

/// All that was found in the inputs.
pub struct Report(engine::Report);

/// A line that a search found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatchedLine {
    /// The name of its log.
    pub source: String,
    pub line: u64,
    /// As a terminal would show it, without its envelope.
    pub text: String,
}

impl Report {
    /// Oldest first.
    pub fn runs(&self) -> &[Run<DiagnosedJob>] {
        &self.0.runs
    }

    /// The errors of all jobs and runs, grouped, with the most pressing first.
    pub fn failures(&self) -> &[Failure] {
        &self.0.history.failures
    }

    /// Notes on the parts of the inputs that were skipped, damaged or capped.
    pub fn problems(&self) -> &[Problem] {
        &self.0.problems
    }

    /// The error that the explorer opens on: the cause in the failed job that explains the most.
    pub fn cause(&self) -> Option<&Finding> {
        self.0.leading_error(self.0.opening()?)
    }

    /// The lines of all logs that a regular expression matches, in order.
    pub fn search(&self, pattern: &str) -> Result<Vec<MatchedLine>> {
        let query = Query {
            patterns: vec![pattern.to_owned()],
            ..Query::default()
        };
        let pattern = SearchPattern::new(&query).map_err(|reason| anyhow!(reason))?;
        let mut matches = Vec::new();
        for log in &self.0.logs {
            let find = |block: &Block| {
                let mut found = Vec::new();
                pattern.filter_block(log, block, &mut |index, text| {
                    found.push((index, text.to_owned()))
                });
                found
            };
            log.scan(log.all_lines(), find, |first_line, found| {
                for (index, text) in found {
                    let source = log.source.clone();
                    let line = first_line + u64::from(index);
                    matches.push(MatchedLine { source, line, text });
                }
                ControlFlow::Continue(())
            });
        }
        Ok(matches)
    }

    /// As `whyred report` prints it, without colour.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let options = render::ReportOptions {
            format,
            ..Default::default()
        };
        render::write(&self.0, &options, out)
    }
}

/// The parsers that `tests/fuzz` feeds directly.
#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub mod internals {
    pub mod diagnose {
        pub use crate::diagnose::*;
    }
    pub mod engine {
        pub use crate::engine::*;
    }
    pub mod history {
        pub use crate::history::*;
    }
    pub mod provider {
        pub use crate::provider::*;
    }
    pub mod render {
        pub use crate::render::*;
    }
    pub mod rules {
        pub use crate::rules::*;
    }
    pub mod search {
        pub use crate::search::*;
    }
    pub mod source {
        pub use crate::source::*;
    }
    pub mod text {
        pub use crate::text::*;
    }
}

/// Property tests run the same cases every time, unless `PROPTEST_RNG_SEED` asks for others.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
