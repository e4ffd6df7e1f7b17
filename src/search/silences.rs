//! Where a job printed nothing for a long time.

use crate::buffer::blocks::Block;
use crate::engine::{Log, Report, stop_if};
use crate::line::Position;
use crate::model::{Job, Time};

const MOST_SILENCES: usize = 8;
const SHORTEST_SECONDS: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Silence {
    /// The last line before the silence.
    pub after: Position,
    pub seconds: f64,
}

/// A line that has a time.
#[derive(Clone, Copy)]
struct Stamped {
    /// How many lines of its block come before it.
    index: u32,
    time: Time,
}

/// A job's longest silences, longest first. `None` if no line of the job has a time.
pub fn longest(
    report: &Report,
    job: &Job,
    is_cancelled: impl Fn() -> bool,
) -> Option<Vec<Silence>> {
    let mut silences = Vec::new();
    let mut latest: Option<(Position, Time)> = None;
    for &span in &job.spans {
        let log = &report.logs[span.log];
        let take = |first_line: u64, stamped: Vec<Stamped>| {
            for Stamped { index, time } in stamped {
                if let Some((after, earlier)) = latest
                    && time - earlier >= SHORTEST_SECONDS
                {
                    let seconds = time - earlier;
                    silences.push(Silence { after, seconds });
                }
                let position = Position {
                    log: span.log,
                    line: first_line + u64::from(index),
                };
                latest = Some((position, time));
            }
            silences.sort_by(|a: &Silence, b| b.seconds.total_cmp(&a.seconds));
            silences.truncate(MOST_SILENCES);
            stop_if(is_cancelled())
        };
        log.scan(span, |block| stamped_lines(log, block), take);
    }
    latest.is_some().then_some(silences)
}

fn stamped_lines(log: &Log, block: &Block) -> Vec<Stamped> {
    let mut stamped = Vec::new();
    block.each_line(|index, raw| {
        if let Some(time) = log.envelope.time(raw) {
            stamped.push(Stamped { index, time });
        }
    });
    stamped
}
