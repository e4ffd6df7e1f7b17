//! Tests of the real binary: log text in, a report or a screen out.
#![cfg(unix)]

mod awkward;
mod builds;
mod causes;
mod explorer;
mod inputs;
mod live;
mod logs;
mod manual;
mod providers;
mod remote;
mod reports;
mod reruns;
mod support;
