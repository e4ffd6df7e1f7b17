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
    /// In the log's order.
    ended: Vec<EndedTest>,
}

/// Smaller than a `Work`, since a job may have millions.
#[derive(Clone)]
struct EndedTest {
    name: Box<str>,
    has_full_id: bool,
    start_line: u64,
    result: Position,
    seconds: Option<f64>,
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
        let start = self.starts.remove(&(stream, name.clone()));
        let result = event.at();
        self.ended.push(EndedTest {
            name: name.into(),
            has_full_id: false,
            start_line: start
                .filter(|start| start.log == result.log)
                .unwrap_or(result)
                .line,
            result,
            seconds: event.seconds(),
        });
    }

    /// Gives the test whose result is `at` its full id, which a reader may learn long after that line.
    pub fn note_id(&mut self, id: &str, at: Position) {
        if let Ok(index) = self.ended.binary_search_by_key(&at, |test| test.result)
            && !std::mem::replace(&mut self.ended[index].has_full_id, true)
        {
            self.ended[index].name = id.into();
        }
    }

    pub fn into_work(self) -> impl Iterator<Item = Work> {
        self.ended.into_iter().map(|test| {
            let start = Position {
                line: test.start_line,
                ..test.result
            };
            Work {
                began: Some(start.moment(PlaceInLine::Start)),
                ended: Some(test.result.moment(PlaceInLine::End)),
                seconds: test.seconds,
                ..Work::test(&test.name, test.result.moment(PlaceInLine::Start))
            }
        })
    }
}
