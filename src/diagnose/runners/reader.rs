//! What a runner's reader is.

use super::event::{Event, EventText};
use super::results::Results;

pub trait Reader {
    fn read(&mut self, event: &mut Event, results: &mut Results);

    /// The runner's output ends with `last_line`, perhaps in the middle of a test. It may start again later.
    fn finish(&mut self, last_line: u64, text: &mut EventText, results: &mut Results);

    /// Whether a test has started, and awaits its result.
    fn is_running(&self) -> bool;

    /// Whether the next lines are a test's output, in which other runners' events are only quoted.
    fn is_quoting(&self) -> bool;

    /// Whether its tests are other runners, which end when they do.
    fn wraps_runners(&self) -> bool {
        false
    }
}
