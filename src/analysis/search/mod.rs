//! Picking lines out of logs: by a pattern, or by being new.

mod candidates;
mod clues;
mod failure_pattern;
mod pattern;
mod running;
mod scope;
mod sieve;
mod stream;
mod tally;

pub use failure_pattern::pattern_for;
pub use pattern::{Case, Pattern, Query};
pub use running::{Lookup, Search};
pub use scope::{Region, Scope};
pub use sieve::Sieve;
pub use stream::StreamFilter;
