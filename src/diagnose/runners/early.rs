//! What tests print ahead of their results, held until the results say whose it is.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::model::Span;

/// Of the named outputs, and of the unnamed ones.
const MOST_HELD: usize = 10_000;

#[derive(Default)]
pub struct EarlyOutput {
    by_name: FxHashMap<String, Vec<Span>>,
    /// In the log's order.
    unnamed: VecDeque<Unnamed>,
}

/// A report that gives a reason, and names no test.
struct Unnamed {
    reason: String,
    span: Span,
}

impl EarlyOutput {
    pub fn has_named(&self) -> bool {
        !self.by_name.is_empty()
    }

    pub fn add_named(&mut self, name: &str, span: Span) {
        if self.by_name.len() < MOST_HELD {
            self.by_name.entry(name.to_owned()).or_default().push(span);
        }
    }

    pub fn take_named(&mut self, name: &str) -> Vec<Span> {
        self.by_name.remove(name).unwrap_or_default()
    }

    pub fn add_unnamed(&mut self, reason: &str, span: Span) {
        if self.unnamed.len() < MOST_HELD {
            let reason = reason.to_owned();
            self.unnamed.push_back(Unnamed { reason, span });
        }
    }

    /// The first report with this reason, which a list may have cut short.
    pub fn take_unnamed(&mut self, reason: &str) -> Option<Span> {
        let has_reason = |report: &Unnamed| match reason.strip_suffix("...") {
            Some(start) => report.reason.starts_with(start),
            None => report.reason == reason,
        };
        let position = self.unnamed.iter().position(has_reason)?;
        Some(self.unnamed.remove(position)?.span)
    }
}
