//! One pass over a job's hits, in memory that does not grow with its lines.
//!
//! Every error of a failing step is read and compared. The limits here only bound what is listed.

mod allowance;
mod baseline;
mod builds;
mod evidence;
mod folders;
mod headlines;
mod linker;
mod mistakes;
mod overflow;
mod repeats;
mod shortlist;
mod step_ends;
mod strict;
mod told;

pub use baseline::Baseline;
pub use evidence::{Evidence, gather};
pub use folders::move_into;
