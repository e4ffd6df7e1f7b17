//! When the bytes of a live log arrived.

use std::time::SystemTime;

use parking_lot::RwLock;

/// Bytes that come within this many seconds of a noted arrival share its time.
const RESOLUTION: f64 = 0.02;

/// The bytes from `offset` up to the next arrival's came at `time`, in seconds since 1970.
///
/// An arrival with no bytes marks a moment at which the log was known to be this long, such as its start or its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    pub offset: u64,
    pub time: f64,
}

/// In order of both offset and time.
#[derive(Default)]
pub struct Arrivals(RwLock<Vec<Arrival>>);

impl Arrivals {
    /// An arrival that is out of order is dropped, as when the clock is set back.
    pub fn note(&self, arrival: Arrival) {
        let mut list = self.0.write();
        let is_new = |last: &Arrival| {
            arrival.offset >= last.offset && arrival.time >= last.time + RESOLUTION
        };
        if list.last().is_none_or(is_new) {
            list.push(arrival);
        }
    }

    pub fn clear(&self) {
        self.0.write().clear();
    }

    pub fn all(&self) -> Vec<Arrival> {
        self.0.read().clone()
    }

    pub fn last(&self) -> Option<Arrival> {
        self.0.read().last().copied()
    }

    /// `None` for a byte that was there before the log was watched.
    pub fn time_of(&self, offset: u64) -> Option<f64> {
        let list = self.0.read();
        let after = list.partition_point(|arrival| arrival.offset <= offset);
        Some(list[..after].last()?.time)
    }
}

pub fn now() -> f64 {
    seconds_since_1970(SystemTime::now())
}

pub fn seconds_since_1970(time: SystemTime) -> f64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    since.unwrap_or_default().as_secs_f64()
}
