//! Quotes the source around a failure from the checkout, where the log does not.

use super::escape::{NAME_WIDTH, code, fenced};
use crate::engine::{Report, ShownFinding};
use crate::model::Span;
use crate::render::budget::{BlockStyle, ItemKind, Quoter, RankedPage, rank};
use crate::render::excerpt::{Traces, rows_in};
use crate::source::checkout::LocalCheckout;
use crate::source::preview::{self, Preview, Version};
use crate::text::width::fit;

const LINES_AROUND: usize = 2;
const WIDEST: usize = 200;
/// How many lines on each side of the headline are searched for the source.
const REACH: u64 = 300;
/// A snippet under a finding is not always part of it.
const LINES_BELOW_FINDING: u64 = 3;

pub fn add(
    page: &mut RankedPage,
    quoter: &mut Quoter,
    report: &Report,
    checkout: &LocalCheckout,
    example: &ShownFinding,
    rank_offset: u32,
) -> Option<()> {
    let finding = &example.finding;
    let location = finding.location.as_ref()?;
    let mut frames = finding.frames.iter();
    let frame = frames.find(|frame| frame.is_own && frame.location == *location)?;
    // Without a path, the file would be searched for by its name.
    location.path.as_ref()?;
    let request = report.preview_request(example.cell, frame)?;
    let preview = preview::read(checkout, &request)?;
    let index = request.line.checked_sub(preview.first_line)? as usize;
    let line = preview.lines.get(index)?.trim();

    let extent = finding.extent;
    let last = report.logs[extent.log]
        .lines
        .min(extent.last + LINES_BELOW_FINDING);
    let near = Span { last, ..extent }.within_reach(finding.line, REACH);
    let in_log = rows_in(report, near, finding.line, Traces::Whole);
    if in_log.iter().any(|row| row.text.contains(line)) || !checkout.may_quote(&preview.path) {
        return None;
    }
    let path = code(&preview.path, NAME_WIDTH);
    let intro = match &preview.version {
        Version::Commit(commit) => format!("{path} at {}:\n\n", code(commit, NAME_WIDTH)),
        Version::AsBuilt => format!("{path}:\n\n"),
        Version::MayDiffer => {
            format!("{path} in the checkout, which may differ from what was built:\n\n")
        }
        Version::Guess => return None,
    };
    page.start_block(&intro, BlockStyle::Plain);
    let rows = numbered_rows(quoter, &preview, index);
    page.add(
        fenced("text", &rows),
        ItemKind::Detail,
        rank::SOURCE + rank_offset,
    );
    Some(())
}

/// The lines around `preview.lines[index]`. All lines above are masked with them, since a key may begin there.
fn numbered_rows(quoter: &mut Quoter, preview: &Preview, index: usize) -> String {
    let lines = Vec::from_iter(preview.lines.iter().map(String::as_str));
    let end = lines.len().min(index + LINES_AROUND + 1);
    let masked = quoter.masker.mask_lines(&lines[..end]);
    let columns = (preview.first_line as usize + end - 1).to_string().len();
    let row = |position: usize| {
        let mark = if position == index { '>' } else { ' ' };
        let number = preview.first_line as usize + position;
        let text = fit(&masked[position].replace('\t', "    "), WIDEST);
        format!("{mark} {number:>columns$} | {text}")
            .trim_end()
            .to_owned()
    };
    Vec::from_iter((index.saturating_sub(LINES_AROUND)..end).map(row)).join("\n")
}
