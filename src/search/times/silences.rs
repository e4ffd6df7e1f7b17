//! Where a job printed nothing for a long time.

use super::clock::Clock;
use crate::buffer::arrivals::Arrival;
use crate::buffer::blocks::Block;
use crate::engine::{Log, Report, stop_if};
use crate::line::Position;
use crate::model::{Job, Time};

const MOST_SILENCES: usize = 100;
const SHORTEST_SECONDS: f64 = 1.0;
/// Stamps that are a week apart are of two clocks, or one of them has no date.
const LONGEST_SECONDS: f64 = 7.0 * 86_400.0;

pub struct Silence {
    /// The last line before the silence, and as much of it as was printed by then.
    pub after: Position,
    pub text: String,
    /// That line was not yet whole.
    pub is_within_line: bool,
    pub from: Time,
    pub to: Time,
}

impl Silence {
    pub fn seconds(&self) -> f64 {
        self.to - self.from
    }
}

/// A job's longest silences, longest first. `None` if its lines have no times. `now` is given for a running job.
pub fn longest(
    report: &Report,
    job: &Job,
    clock: &mut Clock,
    now: Option<Time>,
    is_cancelled: &dyn Fn() -> bool,
) -> Option<Vec<Silence>> {
    if clock.goes_by_stamps {
        return Some(between_stamps(report, job, is_cancelled));
    }
    let (log, lines) = clock.reader(job.log);
    let mut arrivals = log.buffer.arrivals()?.all();
    let offset = log.buffer.len();
    arrivals.extend(now.map(|time| Arrival { offset, time }));
    let mut gaps = Vec::from_iter(arrivals.array_windows());
    gaps.retain(|[before, after]| after.time - before.time >= SHORTEST_SECONDS);
    gaps.sort_by(|[a, b], [c, d]| (d.time - c.time).total_cmp(&(b.time - a.time)));
    let silence_of = |[before, after]: &[Arrival; 2]| {
        let line = lines.line_at(after.offset.saturating_sub(1));
        let bytes = lines.range(line);
        let printed = bytes.start..bytes.end.min(after.offset);
        let text = log.envelope.text_of_end(&log.buffer, printed);
        Silence {
            after: Position { log: job.log, line },
            text,
            is_within_line: after.offset <= bytes.end,
            from: before.time,
            to: after.time,
        }
    };
    let is_of_job =
        |silence: &Silence| log.lines == 0 || job.holds(job.log, silence.after.line.min(log.lines));
    let silences = gaps.into_iter().map(silence_of).filter(is_of_job);
    Some(silences.take(MOST_SILENCES).collect())
}

/// A line that has a time.
#[derive(Clone, Copy)]
struct Stamped {
    /// How many lines of its block come before it.
    index: u32,
    time: Time,
}

fn between_stamps(report: &Report, job: &Job, is_cancelled: &dyn Fn() -> bool) -> Vec<Silence> {
    let mut silences = Vec::new();
    let mut latest: Option<(Position, Time)> = None;
    for &span in &job.spans {
        let log = &report.logs[span.log];
        let take = |first_line: u64, stamped: Vec<Stamped>| {
            for Stamped { index, time } in stamped {
                if let Some((after, from)) = latest
                    && (SHORTEST_SECONDS..LONGEST_SECONDS).contains(&(time - from))
                {
                    silences.push(Silence {
                        after,
                        text: String::new(),
                        is_within_line: false,
                        from,
                        to: time,
                    });
                }
                let position = Position {
                    log: span.log,
                    line: first_line + u64::from(index),
                };
                latest = Some((position, time));
            }
            silences.sort_by(|a: &Silence, b| b.seconds().total_cmp(&a.seconds()));
            silences.truncate(MOST_SILENCES);
            stop_if(is_cancelled())
        };
        log.scan(span, |block| stamped_lines(log, block), take);
    }
    for silence in &mut silences {
        silence.text = report.logs[silence.after.log].text(silence.after.line);
    }
    silences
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
