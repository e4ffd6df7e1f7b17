//! Collects when each test began and ended, and how long its runner says that it took.

use rustc_hash::FxHashMap;

use super::event::RunnerEvent;
use crate::line::{Position, Stream};
use crate::model::{PlaceInLine, Work};
use crate::rules::EventKind;

#[derive(Clone, Default)]
pub struct TestTimes {
    /// The start of each running test, by the name on its line.
    starts: FxHashMap<(Stream, String), Position>,
    /// The latest of those names in each stream, for a result that names no test.
    latest: FxHashMap<Stream, String>,
    ended: Vec<Work>,
    /// The full id of the test whose result is on a line. A reader may learn it long after that line.
    ids: FxHashMap<Position, String>,
}

impl TestTimes {
    pub fn note_event(&mut self, event: &mut RunnerEvent) {
        let stream = event.hit.stream;
        let name = match event.spec.kind {
            EventKind::Started => {
                if let Some(name) = event.id(None) {
                    self.latest.insert(stream, name.clone());
                    self.starts.insert((stream, name), event.at());
                }
                return;
            }
            EventKind::Passed | EventKind::Failed => {
                event.id(None).or_else(|| self.latest.remove(&stream))
            }
            // A runner may name a file, and then add a mark for each of its tests.
            EventKind::Scope | EventKind::ScopePassed => {
                event.groups().get("scope").map(str::to_owned)
            }
            _ => None,
        };
        let Some(name) = name else {
            return;
        };
        let test = Work::test(&name, event.at().moment(PlaceInLine::Start));
        let start = self.starts.remove(&(stream, name)).unwrap_or(event.at());
        self.ended.push(Work {
            began: Some(start.moment(PlaceInLine::Start)),
            ended: Some(event.at().moment(PlaceInLine::End)),
            seconds: event.seconds(),
            ..test
        });
    }

    /// The first id that is noted for a line stays.
    pub fn note_id(&mut self, id: &str, at: Position) {
        self.ids.entry(at).or_insert_with(|| id.to_owned());
    }

    pub fn into_work(mut self) -> Vec<Work> {
        for test in &mut self.ended {
            if let Some(id) = self.ids.get(&Position::of_moment(test.named)) {
                test.name = id.as_str().into();
            }
        }
        self.ended
    }
}
