//! The text of an overlay that is prose.

use ratatui::style::Style;
use ratatui::text::Line;

use crate::text::sanitized;
use crate::text::width::wrap;

/// Texts, each wrapped to rows of its own.
pub struct Paragraphs {
    pub lines: Vec<Line<'static>>,
    columns: usize,
    most_rows_each: usize,
}

impl Paragraphs {
    pub fn new(columns: usize, most_rows_each: usize) -> Self {
        Self {
            lines: Vec::new(),
            columns,
            most_rows_each,
        }
    }

    pub fn add(&mut self, text: &str, style: Style) {
        let indented = format!(" {}", sanitized(text));
        for row in wrap(&indented, self.columns, self.most_rows_each) {
            self.lines.push(Line::styled(row, style));
        }
    }
}
