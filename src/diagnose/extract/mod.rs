//! From a hit to a candidate: its extent, message, location and signature.

mod body;
mod candidate;
mod details;
mod extent;
mod extractor;
mod fingerprint;
mod frames;
mod lists;
mod message;
mod neighbours;
mod places;
mod python;
mod reading;
mod signature;
mod snippet;
pub mod statement;
pub mod symbols;
mod trace;
mod values;
pub mod volatile;

pub use candidate::Candidate;
pub use extent::TestSetting;
pub use extractor::Extractor;
pub use neighbours::Row;
pub use reading::{MOST_ITEMS, unmatched_error};
pub use trace::best_frame;
