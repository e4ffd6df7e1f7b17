//! Tests of the real binary: log text in, a report or a screen out.

mod remote;
mod support;
