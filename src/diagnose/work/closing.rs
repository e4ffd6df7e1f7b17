//! Whether a log ends with the closing line of its outermost tool.

use super::pieces;
use crate::buffer::Lines;
use crate::line::LogText;
use crate::model::Span;
use crate::rules::{Phrase, PhraseRole, Wording, has_match};

/// The most lines that may follow a closing line as its `body`.
const LONGEST_BODY: u64 = 2000;

pub fn has_closed(log: LogText, wording: &Wording) -> bool {
    ends_with_closing_line(log, wording) && open_tools(log, wording).is_empty()
}

fn closing_of<'a>(text: &str, wording: &'a Wording) -> Option<&'a Phrase> {
    let phrase = wording.find(PhraseRole::Closing, text)?;
    let groups = phrase.pattern.groups(text)?;
    (groups.get("finished") == groups.get("all")).then_some(phrase)
}

fn ends_with_closing_line(log: LogText, wording: &Wording) -> bool {
    let last = log.buffer.extent().lines();
    let mut lines = Lines::new(log.buffer.clone());
    let mut below: Vec<String> = Vec::new();
    for line in (last.saturating_sub(LONGEST_BODY) + 1..=last).rev() {
        let text = log.envelope.text_of_end(log.buffer, lines.range(line));
        let content = wording.prefixes.content(&text).trim_end();
        if let Some(closing) = closing_of(content, wording) {
            return below.iter().all(|text| has_match(&closing.body, text));
        }
        if !content.is_empty() {
            below.push(text);
        }
    }
    false
}

/// The tools that have opened and not closed, outermost first.
fn open_tools<'a>(log: LogText, wording: &'a Wording) -> Vec<&'a str> {
    let read = |text: &str| {
        let opening = wording.find(PhraseRole::Opening, text);
        let closing = closing_of(text, wording);
        (opening.is_some() || closing.is_some()).then_some((opening, closing))
    };
    let mut open = Vec::new();
    pieces::scan(
        log,
        Span::all_of(0),
        wording,
        read,
        |_, (opening, closing)| {
            if let Some(tool) = opening.and_then(|phrase| phrase.name.as_deref())
                && !open.contains(&tool)
            {
                open.push(tool);
            }
            match closing.map(|phrase| phrase.name.as_deref()) {
                Some(Some(tool)) => open.truncate(
                    open.iter()
                        .position(|&other| other == tool)
                        .unwrap_or(open.len()),
                ),
                Some(None) => open.clear(),
                None => {}
            }
        },
    );
    open
}
