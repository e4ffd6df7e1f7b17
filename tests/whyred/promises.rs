//! What versions 0.1 and 0.2 released, and scripts, config files and recorded runs now rely on.
//!
//! A failure here means that a change breaks a user. Mend the change, and leave the test and its fixtures as they are.

mod command_line;
mod environment;
mod json_fields;
mod network;
mod recorded_runs;
mod rule_format;
mod statuses;
