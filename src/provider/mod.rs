//! The CIs' log formats: file names and bytes in, jobs and steps out.
//!
//! A format is one file or folder here, and one row in `registry`. `layout` knows how CIs arrange their files.

mod azure;
mod buildbot;
mod buildkite;
mod commit;
mod gh_cli;
mod github;
mod gitlab;
mod head;
mod jenkins;
pub mod junit;
pub mod layout;
pub mod names;
mod pasted;
mod reader;
mod registry;
mod steps;
#[cfg(test)]
mod tests;
mod travis;

pub use commit::merged_with;
pub use head::HEAD_BYTES;
pub use jenkins::{nodes as jenkins_nodes, verdict as jenkins_verdict};
pub use reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
pub use registry::{Detected, detect, detect_in, is_only_mentioned};
