//! Waiting for what another process does.

use std::time::{Duration, Instant};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether `test` comes to hold.
pub fn eventually(mut test: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !test() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_micros(500));
    }
    true
}
