//! Recorded runs: a folder each in the user's state folder. `docs/live.md` gives the format.
//!
//! A run is written under a hidden name and renamed when it is whole, and is renamed again before it is deleted, so
//! no reader ever sees half of one.

mod facts;
mod recorder;
mod store;

pub use facts::{Record, this_directory};
pub use recorder::Recorder;
pub use store::{DAMAGED, Keep, Store, Stored};
