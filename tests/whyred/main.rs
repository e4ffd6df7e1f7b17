//! Tests that need the real binary: flags, exit statuses, files, git, servers and terminals.
//!
//! A test that only turns log text into a report belongs beside the logic in `src`; see `src/testing.rs`.
#![cfg(unix)]

mod annotations;
mod architecture;
mod awkward;
mod builds;
mod caches;
mod choices;
mod claims;
mod consoles;
mod differences;
mod endings;
mod envelopes;
mod explorer;
mod explorer_settings;
mod grep;
mod inputs;
mod json;
mod junit;
mod live;
mod logs;
mod losses;
mod manual;
mod partial;
mod present;
mod promises;
mod providers;
mod quiet;
mod remote;
mod reports;
mod reproduce;
mod reruns;
mod rules;
mod saves;
mod setups;
mod show;
mod sizes;
mod support;
mod suspects;
mod svg;
mod targets;
mod terminal_state;
mod triage;
mod verdicts;
mod watch;
mod workspaces;

/// The JSON report on one log.
#[track_caller]
pub fn report_on(log: impl AsRef<[u8]>) -> serde_json::Value {
    let sandbox = support::Sandbox::new();
    sandbox.write("a.log", log).json(&["a.log"])
}
