//! A CI system's envelope and layout: names and bytes in, jobs and steps out.
//!
//! What only one CI does is in that CI's folder. The other files hold what is common.

mod azure;
mod buildbot;
mod buildkite;
mod github;
mod gitlab;
mod jenkins;
pub mod junit;
mod pasted;
mod plain;
pub mod powershell;
mod travis;

mod commit;
mod envelope;
mod groups;
mod head;
pub mod layout;
mod member;
pub mod names;
mod reader;
mod registry;
mod series;
mod stamp;
mod status;
mod steps;
mod tag;

pub use commit::merged_with;
pub use envelope::{Envelope, StreamId, VOID_LINE, Wrapping, learn_from_stretches};
pub use head::HEAD;
pub use jenkins::nodes as jenkins_nodes;
pub use jenkins::verdict as jenkins_verdict;
pub use reader::{Edge, Line, Next, Outline, Provider, Reader};
pub use registry::{Detected, detect, detect_in, is_only_mentioned};
pub use tag::Tag;
