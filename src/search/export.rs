//! Writes out the lines that the explorer shows of a log.

use std::io::{self, Write};
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;

use super::LineFilter;
use crate::buffer::Lines;
use crate::engine::{Log, Report};
use crate::model::{LogId, Span};
use crate::text::secrets::Masker;
use crate::text::{defused, sanitized};

/// Secrets are sought in this many lines at once.
const BATCH_LINES: usize = 10_000;
/// A private key takes many lines, so a batch is masked together with this many on each side.
const OVERLAP_LINES: usize = 200;

pub struct Export {
    pub log: LogId,
    /// The lines to choose from, in order.
    pub spans: Vec<Span>,
    pub selection: Option<RangeInclusive<u64>>,
    pub filter: Option<Arc<dyn LineFilter>>,
    pub context_lines: u64,
    pub form: ExportForm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExportForm {
    /// Byte for byte.
    Raw,
    /// The visible text, with its secrets masked.
    Clean,
    /// Clean, each line after its number, and without the lines that later output painted over.
    Numbered,
}

#[derive(Default)]
pub struct Exported {
    pub lines: u64,
    pub has_masked: bool,
}

impl Export {
    pub fn write(&self, report: &Report, out: &mut dyn Write) -> io::Result<Exported> {
        let log = &report.logs[self.log];
        let chosen = self.chosen(log);
        let mut numbers = chosen
            .iter()
            .flat_map(|span| span.first..=span.last)
            .peekable();
        let mut lines = Lines::new(log.buffer.clone());
        let mut exported = Exported::default();
        let mut masker = Masker::default();
        while let Some(&first) = numbers.peek() {
            let end = first + BATCH_LINES as u64;
            let batch = Vec::from_iter(std::iter::from_fn(|| numbers.next_if(|&line| line < end)));
            exported.lines += batch.len() as u64;
            if self.form == ExportForm::Raw {
                for line in batch {
                    out.write_all(&whole_line(log, &mut lines, line))?;
                    out.write_all(b"\n")?;
                }
            } else {
                exported.has_masked |=
                    write_masked(log, &mut lines, &batch, self.form, &mut masker, out)?;
            }
        }
        out.flush()?;
        Ok(exported)
    }

    /// In order, and disjoint.
    fn chosen(&self, log: &Log) -> Vec<Span> {
        let mut chosen = match &self.filter {
            Some(filter) => self
                .spans
                .iter()
                .flat_map(|&span| self.kept(filter.as_ref(), log, span))
                .collect(),
            None => self.spans.clone(),
        };
        if let Some(selection) = &self.selection {
            for span in &mut chosen {
                span.first = span.first.max(*selection.start());
                span.last = span.last.min(*selection.end());
            }
        }
        chosen
    }

    fn kept(&self, filter: &dyn LineFilter, log: &Log, within: Span) -> Vec<Span> {
        let mut kept: Vec<Span> = Vec::new();
        let take = |first_line: u64, indexes: Vec<u32>| {
            for index in indexes {
                let around = within.within_reach(first_line + u64::from(index), self.context_lines);
                match kept.last_mut() {
                    Some(last) if around.first <= last.last + 1 => last.last = around.last,
                    _ => kept.push(around),
                }
            }
            ControlFlow::Continue(())
        };
        log.scan(within, |block| filter.kept_in(log, block), take);
        kept
    }
}

fn whole_line(log: &Log, lines: &mut Lines, line: u64) -> Vec<u8> {
    let bytes = lines.range(line);
    let length = (bytes.end - bytes.start) as usize;
    match lines.get(line) {
        start if start.len() == length => start.to_vec(),
        _ => log.buffer.read(bytes.start, length),
    }
}

/// Writes the `chosen` lines, and returns whether any had a secret. The lines between them are read too, since a filter
/// may hide the line that shows the next ones to be a key.
fn write_masked(
    log: &Log,
    lines: &mut Lines,
    chosen: &[u64],
    form: ExportForm,
    masker: &mut Masker,
    out: &mut dyn Write,
) -> io::Result<bool> {
    let mut has_masked = false;
    for near in chosen.chunk_by(|one, next| next - one <= 2 * OVERLAP_LINES as u64) {
        let first = near[0].saturating_sub(OVERLAP_LINES as u64).max(1);
        let text_of = |line| {
            let mut text = String::new();
            log.envelope.text(&whole_line(log, lines, line), &mut text);
            text
        };
        let texts =
            Vec::from_iter((first..=near[near.len() - 1] + OVERLAP_LINES as u64).map(text_of));
        let mut masked = masker.mask_lines(&Vec::from_iter(texts.iter().map(String::as_str)));
        masker.mask_known(masked.iter_mut());
        for &line in near {
            let index = (line - first) as usize;
            has_masked |= masked[index] != texts[index];
            let text = Vec::from_iter(masked[index].split('\t').map(sanitized)).join("\t");
            if form == ExportForm::Clean {
                writeln!(out, "{text}")?;
            } else if log.overwritten.around(line).is_none() {
                writeln!(out, "{}", defused(&format!("{line}| {text}")).trim_end())?;
            }
        }
    }
    Ok(has_masked)
}
