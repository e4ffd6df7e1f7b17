//! The one incremental pass over a log. A finished file is a live log that has stopped.

use std::ops::Range;
use std::sync::Arc;

use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, Lines, Mark};
use crate::diagnose::{Alarm, Hit, Hits, Rules, Scanned, Scratch};
use crate::model::LogId;
use crate::provider::{self, End, Envelope, Line, Next, Outline, Provider, Reader};

pub struct Scan {
    log: LogId,
    pub buffer: Arc<Buffer>,
    pub provider: &'static Provider,
    pub envelope: Envelope,
    /// How many bytes the provider was told from.
    head: usize,
    alarm: Option<Alarm>,
    next: Mark,
    /// The buffer's length and closedness when the scan last caught up with it.
    caught_up: Option<(u64, bool)>,
    reducer: Reducer,
}

/// What a worker found in one block. Lines count from the block's first.
#[derive(Default)]
struct Picked {
    hits: Vec<Hit>,
    marks: Vec<(u32, Range<usize>)>,
    mark_bytes: Vec<u8>,
}

/// Owns the state that must see lines in order.
struct Reducer {
    reader: Box<dyn Reader>,
    hits: Hits,
    /// The next line that the reader has not been offered.
    line: u64,
    wants: Next,
    text: String,
}

impl Reducer {
    fn new(provider: &Provider, log: LogId) -> Self {
        Self {
            reader: (provider.reader)(log),
            hits: Hits::default(),
            line: 1,
            wants: Next::Any,
            text: String::new(),
        }
    }

    fn offer(&mut self, number: u64, raw: &[u8], envelope: Envelope) {
        envelope.tagged_text(raw, &mut self.text);
        self.wants = self.reader.read(&Line {
            number,
            raw,
            text: &self.text,
            envelope,
        });
        self.line = number + 1;
    }

    /// Gives the reader the unmarked lines before `end` for as long as it asks for them.
    fn catch_up(&mut self, end: u64, lines: &mut Lines, envelope: Envelope) {
        while self.wants == Next::Any && self.line < end {
            self.offer(self.line, lines.get(self.line), envelope);
        }
    }

    fn take(&mut self, first: u64, picked: Picked, lines: &mut Lines, envelope: Envelope) {
        let mut hits = picked
            .hits
            .into_iter()
            .map(|hit| hit.moved_by(first))
            .peekable();
        for (index, bytes) in picked.marks {
            let number = first + u64::from(index);
            std::iter::from_fn(|| hits.next_if(|hit| hit.line < number))
                .for_each(|hit| self.hits.push(hit));
            self.hits.mark();
            self.catch_up(number, lines, envelope);
            self.offer(number, &picked.mark_bytes[bytes], envelope);
        }
        hits.for_each(|hit| self.hits.push(hit));
    }
}

impl Scan {
    pub fn new(log: LogId, buffer: Arc<Buffer>) -> Self {
        let (provider, envelope) = provider::detect(b"");
        Self {
            log,
            buffer,
            provider,
            envelope,
            head: 0,
            alarm: None,
            next: Mark::START,
            caught_up: None,
            reducer: Reducer::new(provider, log),
        }
    }

    pub fn is_behind(&self) -> bool {
        self.caught_up != Some((self.buffer.len(), self.buffer.is_closed()))
    }

    pub fn scanned_bytes(&self) -> u64 {
        self.next.offset
    }

    /// Until the head is complete the provider is provisional, and a change of it starts the scan again.
    fn detect(&mut self, len: u64) {
        if self.head as u64 >= len.min(provider::HEAD as u64) {
            return;
        }
        let head = self.buffer.read(0, provider::HEAD);
        let (provider, envelope) = provider::detect(&head);
        if (provider.name, envelope) != (self.provider.name, self.envelope) {
            *self = Self {
                provider,
                envelope,
                reducer: Reducer::new(provider, self.log),
                ..Self::new(self.log, self.buffer.clone())
            };
        }
        self.head = head.len();
    }

    /// Scans up to about `budget` more bytes. Without `rules` only the outline is wanted, and of a log that is
    /// one job only its name.
    pub fn advance(&mut self, rules: Option<&Rules>, budget: u64) {
        let (closed, len) = (self.buffer.is_closed(), self.buffer.len());
        self.detect(len);
        let only_name = rules.is_none() && self.provider.one_job;
        let budget = if only_name {
            provider::HEAD as u64
        } else {
            budget
        };
        if only_name && self.next.offset >= budget {
            self.caught_up = Some((len, closed));
            return;
        }

        let (alarm, envelope) = (
            &*self
                .alarm
                .get_or_insert_with(|| Alarm::new(rules, self.provider.words)),
            self.envelope,
        );
        let pick = |(scratch, text): &mut (Scratch, String), block: &Block| {
            let mut picked = Picked::default();
            alarm.pick(block, |index, raw, why| {
                if let Some(rules) = rules.filter(|_| why.alarm) {
                    envelope.tagged_text(raw, text);
                    picked
                        .hits
                        .extend(Hit::of(rules, index.into(), text, scratch));
                }
                if why.mark {
                    picked.marks.push((
                        index,
                        picked.mark_bytes.len()..picked.mark_bytes.len() + raw.len(),
                    ));
                    picked.mark_bytes.extend_from_slice(raw);
                }
            });
            picked
        };
        let (mut lines, reducer) = (Lines::new(self.buffer.clone()), &mut self.reducer);
        let reduce = |start: Mark, picked| {
            reducer.catch_up(start.line, &mut lines, envelope);
            reducer.take(start.line, picked, &mut lines, envelope);
        };
        let (next, done) = self
            .buffer
            .advance(self.next, budget, Default::default, pick, reduce);
        self.reducer.catch_up(next.line, &mut lines, envelope);
        self.next = next;
        self.caught_up = done.then_some((len, closed));
    }

    /// With `open_ended`, the last job and step also cover the lines that have not been scanned.
    pub fn outline(&self, open_ended: bool) -> Outline {
        let last = self.buffer.extent().lines();
        let mut lines = Lines::new(self.buffer.clone());
        let time = (last.saturating_sub(3)..=last)
            .rev()
            .find_map(|line| self.envelope.time(lines.get(line)));
        self.reducer.reader.outline(End {
            line: if open_ended && self.provider.one_job {
                u64::MAX / 2
            } else {
                last
            },
            time,
        })
    }

    pub fn scanned(&self) -> Scanned<'_> {
        Scanned {
            buffer: &self.buffer,
            envelope: self.envelope,
            hits: &self.reducer.hits,
        }
    }
}
