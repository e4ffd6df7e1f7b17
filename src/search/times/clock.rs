//! The time at which a place in a log was printed: by its line's stamp, or else by its arrival.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::buffer::Lines;
use crate::engine::{Log, Report};
use crate::model::{Job, LogId, Moment, PlaceInLine, Time};

/// This many of a job's lines show whether it has stamps.
const SAMPLED_LINES: u64 = 32;

pub struct Clock<'a> {
    report: &'a Report,
    /// Times are taken from the lines' stamps, and not from their arrival.
    pub goes_by_stamps: bool,
    readers: FxHashMap<LogId, Lines>,
}

impl<'a> Clock<'a> {
    /// A local build goes by arrival, since its lines may quote any times. So does a job with stamps on few of its lines.
    pub fn new(report: &'a Report, job: &Job) -> Self {
        let mut clock = Self {
            report,
            goes_by_stamps: false,
            readers: FxHashMap::default(),
        };
        let was_watched = report.logs[job.log].buffer.arrivals().is_some();
        clock.goes_by_stamps =
            !(job.local.is_some() && was_watched) && clock.is_mostly_stamped(job);
        clock
    }

    fn is_mostly_stamped(&mut self, job: &Job) -> bool {
        let Some(span) = job.log_spans().max_by_key(|span| span.lines()) else {
            return false;
        };
        let (log, lines) = self.reader(span.log);
        let step = span.lines().div_ceil(SAMPLED_LINES).max(1) as usize;
        let sample = (span.first..=span.last).step_by(step);
        let is_stamped =
            Vec::from_iter(sample.map(|line| log.envelope.time(lines.get(line)).is_some()));
        2 * is_stamped.iter().filter(|&&is_stamped| is_stamped).count() > is_stamped.len()
    }

    pub fn time(&mut self, moment: Moment) -> Option<Time> {
        if !self.goes_by_stamps {
            return self.arrival(moment);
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
