//! A job's tests: one pass over its runners' events, before any finding is made.
//!
//! Each runner, in each stream, has a `Reader`. They all fill the same `Results`.

mod ctest;
mod dispatch;
mod early;
mod event;
mod go;
mod ids;
mod nested;
mod outputs;
mod packages;
mod plain;
mod reader;
mod results;
mod retries;
mod runs;
mod tally;
mod test_lines;
mod wanted;

pub use dispatch::{ANY_RUNNER, find_fates, find_sequel, read_tests, shows_commands};
pub use ids::tidy_id;
pub use outputs::Owner;
pub use results::{Results, State, TestIndex};
pub use retries::Sequel;
pub use wanted::{Account, Fates, RunnerId, Said};
