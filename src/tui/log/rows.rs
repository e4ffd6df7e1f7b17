//! One line to rows of the screen: cut or wrapped, and read in windows if it is very long.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::highlight::{self, Painted};
use super::{Lens, View};
use crate::buffer::LINE_CAP;
use crate::diagnose::folds::{self, Class};
use crate::model::Role;
use crate::text::width::{self, Glyph, breaks, glyphs};
use crate::tui::theme;

/// The most rows for a headline, and for another line of an error, when lines are not wrapped.
const HEADLINE_ROWS: usize = 6;
const BODY_ROWS: usize = 3;

impl View {
    /// How many rows a line may take.
    fn most_rows(&mut self, lens: &Lens, line: u64) -> usize {
        if lens.display.wrap {
            return usize::MAX;
        }
        if self.left > 0 || lens.display.raw {
            return 1;
        }
        let room = (lens.height / 2).max(1);
        let in_error = lens
            .log
            .extent_at(line)
            .is_some_and(|extent| extent.role <= Role::Error);
        match lens.log.mark_at(line) {
            Some(Role::Cause) if lens.display.original => lens.height,
            Some(Role::Cause | Role::Error) => HEADLINE_ROWS.min(room),
            Some(_) => 2.min(room),
            // A command that was unfolded is wanted in full.
            None if line == self.cursor
                && lens.filter.is_none()
                && !lens.display.unfolded
                && folds::classify("", &self.text(lens.log, line), "") == Class::Command =>
            {
                room
            }
            None if in_error
                && highlight::caret_for(
                    &self.text(lens.log, line),
                    &self.text(lens.log, line + 1),
                )
                .is_none() =>
            {
                BODY_ROWS.min(room)
            }
            None => 1,
        }
    }

    /// The bytes of a line that is too long to handle as a whole. A line that is redrawn for ever shows its end.
    fn long_line(&mut self, lens: &Lens, line: u64) -> Option<Range<u64>> {
        let range = Some(self.lines.range(line))
            .filter(|range| range.end - range.start > LINE_CAP as u64)?;
        let tail = lens.log.buffer.read(range.end - 4096, 4096);
        let redraw = tail
            .trim_ascii_end()
            .iter()
            .rposition(|&byte| byte == b'\r')
            .filter(|_| !lens.display.raw);
        Some(redraw.map_or(range.start, |at| range.end - 4096 + at as u64)..range.end)
    }

    pub(super) fn line_height(&mut self, lens: &Lens, line: u64) -> usize {
        match (self.most_rows(lens, line), self.long_line(lens, line)) {
            (usize::MAX, Some(range)) => {
                (range.end - range.start).div_ceil(lens.width as u64) as usize
            }
            (1, _) | (_, Some(_)) => 1,
            (most, None) => breaks(
                &highlight::text(lens, self.lines.get(line), line).text,
                lens.width,
                most,
            )
            .len(),
        }
    }

    pub(super) fn line_rows(
        &mut self,
        lens: &Lens,
        line: u64,
        wanted: Range<usize>,
    ) -> Vec<Line<'static>> {
        if let Some(range) = self.long_line(lens, line) {
            return self.windows(lens, line, range, wanted);
        }
        let most = self.most_rows(lens, line);
        let next = if lens.log.extent_at(line).is_some() {
            self.text(lens.log, line + 1)
        } else {
            String::new()
        };
        let raw = self.lines.get(line);
        // Only what can be seen is worth styling, unless a match or an overwrite may lie beyond it.
        let seen = 8 * (self.left + lens.width) + 512;
        let is_plain = most == 1
            && raw.len() > seen
            && lens.pattern.is_none()
            && memchr::memchr(b'\r', &raw[..raw.len() - 1]).is_none();
        let mut painted = highlight::text(lens, if is_plain { &raw[..seen] } else { raw }, line);
        let first_match = highlight::decorate(lens, &mut painted, line, &next);

        if most > 1 {
            let starts = breaks(&painted.text, lens.width, most);
            let hides_match = first_match
                .is_some_and(|at| starts.len() == most && at >= starts[most - 1] + lens.width);
            let row = |at: usize| {
                let is_last = at + 1 == starts.len();
                let start = first_match
                    .filter(|_| is_last && hides_match)
                    .unwrap_or(starts[at]);
                let lead = if start > starts[at] {
                    " …"
                } else if at > 0 {
                    width::CONTINUATION
                } else {
                    ""
                };
                cut(
                    &painted,
                    start..if is_last {
                        painted.text.len()
                    } else {
                        starts[at + 1]
                    },
                    lead,
                    0,
                    lens.width,
                )
            };
            return (wanted.start..wanted.end.min(starts.len()))
                .map(row)
                .collect();
        }
        // A match, a caret or a text that starts beyond the edge brings its line along.
        let interest = first_match
            .map(|at| width::width(&painted.text[..at]))
            .or_else(|| highlight::caret_for(&painted.text, &next).flatten())
            .or_else(|| painted.text.find(|character| character != ' '));
        let shift = interest
            .filter(|&column| self.left == 0 && column + 12 > lens.width)
            .map(|column| column.saturating_sub(lens.width / 3));
        vec![cut(
            &painted,
            0..painted.text.len(),
            if shift.is_some() { "…" } else { "" },
            shift.unwrap_or(self.left),
            lens.width,
        )]
    }

    /// Rows of a very long line, in which a byte stands for a column.
    fn windows(
        &mut self,
        lens: &Lens,
        line: u64,
        range: Range<u64>,
        wanted: Range<usize>,
    ) -> Vec<Line<'static>> {
        let window = |start: u64, length: usize| {
            let bytes = lens.log.buffer.read(
                start,
                (range.end.saturating_sub(start)).min(length as u64 + 3) as usize,
            );
            // A character belongs to the window in which it starts.
            let inside = |bytes: &[u8]| {
                bytes
                    .iter()
                    .take(3)
                    .take_while(|byte| (0x80..0xc0).contains(*byte))
                    .count()
            };
            let end = length.min(bytes.len());
            let mut painted = highlight::text(
                lens,
                &bytes[inside(&bytes).min(end)..end + inside(&bytes[end..])],
                0,
            );
            highlight::decorate(lens, &mut painted, 0, "");
            cut(&painted, 0..painted.text.len(), "", 0, lens.width)
        };
        if lens.display.wrap {
            let starts = (range.start..range.end)
                .step_by(lens.width)
                .skip(wanted.start)
                .take(wanted.len());
            return starts.map(|start| window(start, lens.width)).collect();
        }
        let found = lens
            .pattern
            .filter(|_| line == self.cursor && self.left == 0)
            .and_then(|pattern| pattern.find_in_long_line(lens.log, range.clone()));
        let start = found.map_or(range.start + self.left as u64, |at| {
            at.saturating_sub(lens.width as u64 / 3).max(range.start)
        });
        vec![window(start, 8 * lens.width + 512)]
    }
}

/// One row: `lead`, then the bytes `part` from column `left` on. An ellipsis marks a cut at the right.
fn cut(
    painted: &Painted,
    part: Range<usize>,
    lead: &'static str,
    left: usize,
    columns: usize,
) -> Line<'static> {
    let (mut column, mut shown): (usize, Vec<Glyph>) = (0, Vec::new());
    let (mut room, mut is_cut) = (columns.saturating_sub(width::width(lead)), false);
    for glyph in glyphs(painted.text[part.clone()].trim_end()) {
        column += glyph.width;
        if column <= left {
            continue;
        }
        // What straddles the left edge is shown as blank.
        let own = if column - glyph.width < left {
            Glyph {
                text: "\t",
                width: column - left,
                ..glyph
            }
        } else {
            glyph
        };
        is_cut = own.width > room;
        if is_cut {
            shown.truncate(shown.len().saturating_sub(usize::from(room == 0)));
            break;
        }
        room -= own.width;
        shown.push(own);
    }

    let seen = part.start + shown.first().map_or(0, |glyph| glyph.at)
        ..part.start + shown.last().map_or(0, |glyph| glyph.at + 1);
    let styles: Vec<_> = painted
        .styles
        .iter()
        .filter(|(range, _)| range.start < seen.end && seen.start < range.end)
        .collect();
    let mut spans = vec![Span::styled(lead, theme::DIM)];
    for glyph in shown {
        let around = styles
            .iter()
            .filter(|(range, _)| range.contains(&(part.start + glyph.at)));
        let style = around.fold(Style::new(), |style, (_, own)| style.patch(*own));
        let span = match spans.last_mut() {
            Some(last) if last.style == style => last,
            _ => spans.push_mut(Span::styled(String::new(), style)),
        };
        match glyph.text {
            "\t" => span
                .content
                .to_mut()
                .extend(std::iter::repeat_n(' ', glyph.width)),
            text => span.content.to_mut().push_str(text),
        }
    }
    spans.extend(is_cut.then(|| Span::styled("…", theme::DIM)));
    Line::from(spans)
}
