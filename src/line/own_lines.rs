//! The lines of a finding as its producer printed them.

use super::job_lines::{JobLines, LinePart, LogText};
use super::prefix::{Prefixes, tag_length};
use crate::model::Span;

pub struct OwnLine {
    pub line: u64,
    /// Without its envelope and its tag.
    pub text: String,
}

/// The lines of `span` that are in the stream of the line `headline`. A record gives one for each of its parts, and
/// lines that were painted over give none.
pub fn own_lines(text: LogText, prefixes: &Prefixes, span: Span, headline: u64) -> Vec<OwnLine> {
    let spans = [span];
    let mut lines = JobLines::new(move |_| text, &spans);
    let stream = lines.stream(span.log, LinePart::start_of(headline), prefixes);
    let mut in_stream = Vec::new();
    let mut next = Some(LinePart::start_of(span.first));
    while let Some(at) = next {
        if !stream.is_apart_from(lines.stream(span.log, at, prefixes)) {
            let tagged = lines.get(span.log, at);

            in_stream.push(OwnLine {
                line: at.line,
                text: tagged[tag_length(tagged)..].to_owned(),
            });
        }
        next = lines.below(span, at);
    }
    in_stream
}
