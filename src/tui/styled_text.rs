//! Text with overlapping styles, and the clipping of it to one screen row.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::width::{Glyph, glyphs, width};

#[derive(Default)]
pub struct StyledText {
    pub text: String,
    /// Where ranges overlap, later styles are applied over earlier ones.
    pub styles: Vec<StyledRange>,
}

pub struct StyledRange {
    pub bytes: Range<usize>,
    pub style: Style,
}

/// Which part of a text a row shows.
pub struct Clip {
    pub bytes: Range<usize>,
    /// How many columns of those bytes are off to the left.
    pub left: usize,
    /// The text before the clipped part, such as "…".
    pub prefix: &'static str,
    pub columns: usize,
}

impl StyledText {
    pub fn plain(text: String) -> Self {
        let styles = Vec::new();
        Self { text, styles }
    }

    pub fn paint(&mut self, bytes: Range<usize>, style: Style) {
        self.styles.push(StyledRange { bytes, style });
    }

    /// A clip of the whole text to `columns`.
    pub fn clip_to(&self, columns: usize) -> Clip {
        Clip {
            bytes: 0..self.text.len(),
            left: 0,
            prefix: "",
            columns,
        }
    }

    /// An ellipsis marks text clipped at the right. The ellipsis and the prefix get the style `faint`.
    pub fn row(&self, clip: Clip, faint: Style) -> Line<'static> {
        let offset = clip.bytes.start;
        let text = self.text[clip.bytes].trim_end();
        let room = clip.columns.saturating_sub(width(clip.prefix));
        let (visible, is_cut) = visible_glyphs(text, clip.left, room);

        let first = offset + visible.first().map_or(0, |glyph| glyph.at);
        let last = offset + visible.last().map_or(0, |glyph| glyph.at);
        let is_visible =
            |range: &&StyledRange| range.bytes.start <= last && first < range.bytes.end;
        let styles: Vec<&StyledRange> = self.styles.iter().filter(is_visible).collect();

        let mut spans = vec![Span::styled(clip.prefix, faint)];
        for glyph in visible {
            let style = style_at(&styles, offset + glyph.at);
            push_glyph(glyph, style, &mut spans);
        }
        if is_cut {
            spans.push(Span::styled("…", faint));
        }
        Line::from(spans)
    }
}

fn style_at(styles: &[&StyledRange], byte: usize) -> Style {
    let mut style = Style::new();
    for range in styles {
        if range.bytes.contains(&byte) {
            style = style.patch(range.style);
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
