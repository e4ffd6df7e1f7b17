//! Tests of the real binary: log text in, a report or a screen out.
#![cfg(unix)]

mod architecture;
mod awkward;
mod builds;
mod claims;
mod consoles;
mod envelopes;
mod explorer;
mod explorer_settings;
mod grep;
mod handoff;
mod inputs;
mod json;
mod junit;
mod linters;
mod live;
mod logs;
mod losses;
mod manual;
mod padding;
mod partial;
mod present;
mod promises;
mod providers;
mod redraws;
mod remote;
mod reports;
mod reproduce;
mod reruns;
mod rules;
mod saves;
mod setups;
mod sizes;
mod streams;
mod support;
mod svg;
mod targets;
mod terminal_state;
mod unknown_tools;
mod verdicts;
mod watch;
mod whose;
mod workspaces;

/// The JSON report on one log.
#[track_caller]
pub fn report_on(log: impl AsRef<[u8]>) -> serde_json::Value {
    let sandbox = support::Sandbox::new();
    sandbox.write("a.log", log).json(&["a.log"])
}
