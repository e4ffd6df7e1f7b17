//! Lists of the places where a failure was seen.

use crate::model::Sighting;

/// Those of each run in turn. They must be in order.
pub fn by_run(sightings: &[Sighting]) -> impl DoubleEndedIterator<Item = &[Sighting]> {
    sightings.chunk_by(|a, b| a.run == b.run)
}

/// Those of the last run that has any. They must be in order.
pub fn in_newest_run(sightings: &[Sighting]) -> &[Sighting] {
    by_run(sightings).next_back().unwrap_or_default()
}
