//! A start that many lines share, though its clocks, counters and names vary.

mod candidate;
mod evidence;
mod learn;
mod names;
mod pattern;
mod sample;
mod token;
mod words;

pub use learn::{common_indentation, of_stretch, of_whole_log};
pub use pattern::Prefix;
pub use token::{FirstTokens, may_hold_time_of_day};
pub use words::{level_mark, level_of_initial};
