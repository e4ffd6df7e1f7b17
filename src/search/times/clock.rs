//! The time at which a place in a log was printed: by its line's stamp, or else by its arrival.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::buffer::Lines;
use crate::engine::{Log, Report};
use crate::model::{Job, LogId, Moment, PlaceInLine, Time};

pub struct Clock<'a> {
    report: &'a Report,
    /// A local build's lines may quote any times, so only their arrival counts.
    pub trusts_stamps: bool,
    readers: FxHashMap<LogId, Lines>,
}

impl<'a> Clock<'a> {
    pub fn new(report: &'a Report, job: &Job) -> Self {
        let was_watched = report.logs[job.log].buffer.arrivals().is_some();
        Self {
            report,
            trusts_stamps: job.local.is_none() || !was_watched,
            readers: FxHashMap::default(),
        }
    }

    /// `None` if the two were not timed in the same way.
    pub fn seconds_between(&mut self, from: Moment, to: Moment) -> Option<f64> {
        let times = match [self.stamp(from), self.stamp(to)] {
            [Some(from), Some(to)] => [from, to],
            _ => [self.arrival(from)?, self.arrival(to)?],
        };
        Some(times[1] - times[0])
    }

    pub fn stamp(&mut self, moment: Moment) -> Option<Time> {
        if !self.trusts_stamps {
            return None;
        }
        let (log, lines) = self.reader(moment.log);
        log.envelope.time(lines.get(moment.line))
    }

    pub fn arrival(&mut self, moment: Moment) -> Option<Time> {
        let (log, lines) = self.reader(moment.log);
        let arrivals = log.buffer.arrivals()?;
        let line = lines.range(moment.line);
        // An offset is in the text that rules read, and a repaired copy has only the log's line numbers.
        let is_copy = !Arc::ptr_eq(&log.buffer, &log.repaired);
        arrivals.time_of(match moment.place {
            PlaceInLine::Offset(offset) if !is_copy => offset,
            PlaceInLine::Start | PlaceInLine::Offset(_) => line.start,
            PlaceInLine::End => line.end.saturating_sub(1).max(line.start),
        })
    }

    pub fn reader(&mut self, id: LogId) -> (&'a Log, &mut Lines) {
        let log = &self.report.logs[id];
        let new = || Lines::new(log.buffer.clone());
        (log, self.readers.entry(id).or_insert_with(new))
    }
}
