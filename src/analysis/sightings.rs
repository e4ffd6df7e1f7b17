//! Lists of the places where a failure was seen.

use super::cell::Cell;
use crate::model::Sighting;

/// Sorts them by run and job, and keeps the first of each job.
pub fn put_in_order(sightings: &mut Vec<Sighting>) {
    sightings.sort_by_key(Cell::of);
    sightings.dedup_by_key(|sighting| Cell::of(sighting));
}

/// Those of each run in turn. They must be in order.
pub fn by_run(sightings: &[Sighting]) -> impl DoubleEndedIterator<Item = &[Sighting]> {
    sightings.chunk_by(|a, b| a.run == b.run)
}

/// Those of the last run that has any. They must be in order.
pub fn in_newest_run(sightings: &[Sighting]) -> &[Sighting] {
    by_run(sightings).next_back().unwrap_or_default()
}
