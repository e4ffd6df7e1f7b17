//! Rules to findings, folds, ranking and signatures. Nothing here knows a provider by name.

mod alarm;
pub mod config;
mod evidence;
mod extent;
pub mod folds;
mod fragments;
mod guess;
mod hits;
mod job_text;
mod merger;
mod pattern;
mod prefix;
mod rank;
mod rule;
mod rules;
pub mod samples;
mod signature;
pub mod symbols;
mod trace;
mod triggers;
mod verdict;
pub mod volatile;

pub use alarm::Alarm;
pub use evidence::Evidence;
pub use hits::{Hit, Hits};
pub use job_text::Scanned;
pub use prefix::{content, spoken};
pub use rank::rank;
pub use rules::{Rules, Scratch};
