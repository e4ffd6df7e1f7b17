//! A CI system's envelope and layout: names and bytes in, jobs and steps out.
//!
//! What only one CI does is in that CI's folder. The other files hold what is common.

mod azure;
mod buildbot;
mod buildkite;
mod commit;
mod github;
mod gitlab;
mod groups;
mod head;
mod jenkins;
pub mod junit;
pub mod layout;
mod member;
pub mod names;
mod pasted;
mod plain;
mod reader;
mod registry;
mod series;
mod status;
mod steps;
mod travis;

pub use commit::merged_with;
pub use head::HEAD;
pub use jenkins::{nodes as jenkins_nodes, verdict as jenkins_verdict};
pub use reader::{Edge, Line, Next, Outline, Provider, Reader};
pub use registry::{Detected, detect, detect_in, is_only_mentioned};
