//! Text with styles laid over it, and one row cut from that.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::width::{Glyph, glyphs, width};

#[derive(Default)]
pub struct Painted {
    pub text: String,
    /// Later ones are laid over earlier ones.
    pub strokes: Vec<Stroke>,
}

pub struct Stroke {
    pub bytes: Range<usize>,
    pub style: Style,
}

/// Which part of a text a row shows.
pub struct Cut {
    pub bytes: Range<usize>,
    /// How many columns of those bytes are off to the left.
    pub left: usize,
    /// What the row starts with.
    pub lead: &'static str,
    pub columns: usize,
}

impl Painted {
    pub fn plain(text: String) -> Self {
        let strokes = Vec::new();
        Self { text, strokes }
    }

    pub fn paint(&mut self, bytes: Range<usize>, style: Style) {
        self.strokes.push(Stroke { bytes, style });
    }

    /// All of the text that fits in `columns`.
    pub fn start(&self, columns: usize) -> Cut {
        Cut {
            bytes: 0..self.text.len(),
            left: 0,
            lead: "",
            columns,
        }
    }

    /// An ellipsis marks a cut at the right. It and the lead have the style `faint`.
    pub fn row(&self, cut: Cut, faint: Style) -> Line<'static> {
        let offset = cut.bytes.start;
        let text = self.text[cut.bytes].trim_end();
        let room = cut.columns.saturating_sub(width(cut.lead));
        let (visible, is_cut) = visible_glyphs(text, cut.left, room);

        let first = offset + visible.first().map_or(0, |glyph| glyph.at);
        let last = offset + visible.last().map_or(0, |glyph| glyph.at);
        let is_visible = |stroke: &&Stroke| stroke.bytes.start <= last && first < stroke.bytes.end;
        let strokes: Vec<&Stroke> = self.strokes.iter().filter(is_visible).collect();

        let mut spans = vec![Span::styled(cut.lead, faint)];
        for glyph in visible {
            let style = style_at(&strokes, offset + glyph.at);
            push_glyph(glyph, style, &mut spans);
        }
        if is_cut {
            spans.push(Span::styled("…", faint));
        }
        Line::from(spans)
    }
}

fn style_at(strokes: &[&Stroke], byte: usize) -> Style {
    let mut style = Style::new();
    for stroke in strokes {
        if stroke.bytes.contains(&byte) {
            style = style.patch(stroke.style);
        }
    }
    style
}

fn push_glyph(glyph: Glyph, style: Style, spans: &mut Vec<Span<'static>>) {
    let span = match spans.last_mut() {
        Some(last) if last.style == style => last,
        _ => spans.push_mut(Span::styled(String::new(), style)),
    };
    match glyph.text {
        "\t" => span.content.to_mut().push_str(&" ".repeat(glyph.width)),
        text => span.content.to_mut().push_str(text),
    }
}

/// The glyphs that fit in `room` columns after `left` are scrolled off, and whether more follow. If more follow, a
/// column is left free for the ellipsis.
fn visible_glyphs(text: &str, left: usize, mut room: usize) -> (Vec<Glyph<'_>>, bool) {
    let mut visible = Vec::new();
    let mut end_column = 0;
    for mut glyph in glyphs(text) {
        end_column += glyph.width;
        if end_column <= left {
            continue;
        }
        // A wide glyph that straddles the left edge is shown as blank.
        if end_column - glyph.width < left {
            glyph.text = "\t";
            glyph.width = end_column - left;
        }
        if glyph.width > room {
            if room == 0 {
                visible.pop();
            }
            return (visible, true);
        }
        room -= glyph.width;
        visible.push(glyph);
    }
    (visible, false)
}
