//! A report as text, Markdown, JSON and quickfix, and the words that those share with the explorer.

pub mod attribution;
pub mod comparison;
pub mod excerpt;
pub mod facts;
pub mod json;
mod look;
pub mod markdown;
pub mod paint;
pub mod quickfix;
pub mod run_delta;
pub mod tests_by_runs;
pub mod text;
pub mod words;

use clap::ValueEnum;

pub use look::Look;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// For scripts
    Json,
    /// For a pull request or a job summary
    Markdown,
    /// For an editor's list of errors
    Quickfix,
}
