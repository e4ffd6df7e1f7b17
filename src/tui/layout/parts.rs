//! The rectangles within a pane or an overlay.

use std::ops::Range;

use ratatui::layout::{Margin, Rect};

use super::{BORDERS, capped_u16};
use crate::tui::content::overlay::OverlayContent;
use crate::tui::content::{banner, detail, results, strips};
use crate::tui::log::TextSize;
use crate::tui::state::State;
use crate::tui::state::layers::Overlay;

pub const STAMP_WIDTH: usize = "00:00:00 ".len();
/// A narrower detail pane shows either its list or the source.
const WIDTH_FOR_BOTH: u16 = 72;

/// An area cut in two.
pub struct Split {
    pub taken: Rect,
    pub rest: Rect,
}

pub fn take_top(area: Rect, rows: u16) -> Split {
    let height = rows.min(area.height);
    Split {
        taken: Rect { height, ..area },
        rest: Rect {
            y: area.y + height,
            height: area.height - height,
            ..area
        },
    }
}

pub fn take_bottom(area: Rect, rows: u16) -> Split {
    let upper = take_top(area, area.height.saturating_sub(rows));
    Split {
        taken: upper.rest,
        rest: upper.taken,
    }
}

pub fn take_left(area: Rect, columns: u16) -> Split {
    let width = columns.min(area.width);
    Split {
        taken: Rect { width, ..area },
        rest: Rect {
            x: area.x + width,
            width: area.width - width,
            ..area
        },
    }
}

/// The area inside a border.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(1, 1))
}

#[derive(Default)]
pub struct LogParts {
    pub title: Rect,
    pub banner: Rect,
    pub banner_room: banner::BannerSpace,
    /// Lists the filters and the highlights.
    pub filters: Rect,
    /// Tells what a silent job is waiting for.
    pub waiting: Rect,
    /// The most that each of those two may take.
    pub strip_room: TextSize,
    /// Includes the line numbers.
    pub rows: Rect,
    pub scrollbar: Rect,
    pub number_width: usize,
    pub text_size: TextSize,
}

impl LogParts {
    pub fn new(state: &State, area: Rect, banner_room: banner::BannerSpace) -> Self {
        let title_rows = if area.height >= 3 { 1 } else { 0 };
        let title = take_top(area, title_rows);
        let banner_rows = banner::lines(state, banner_room).len();
        let banner = take_top(title.rest, capped_u16(banner_rows));
        let room = strips::room_in(banner.rest);
        let filters = take_top(
            banner.rest,
            capped_u16(strips::filter_lines(state, room).len()),
        );
        let waiting = take_bottom(
            filters.rest,
            capped_u16(strips::waiting_lines(state, room).len()),
        );
        let rows = take_left(waiting.rest, area.width.saturating_sub(1));
        let lines = state.log().map_or(0, |log| log.lines_now());
        let number_width = lines.to_string().len().max(3);
        // After the number come a sign and a space.
        let mut gutter_width = number_width + 2;
        if state.display.stamps {
            gutter_width += STAMP_WIDTH;
        }
        Self {
            title: title.taken,
            banner: banner.taken,
            banner_room,
            filters: filters.taken,
            waiting: waiting.taken,
            strip_room: room,
            rows: rows.taken,
            scrollbar: rows.rest,
            number_width,
            text_size: TextSize {
                columns: usize::from(rows.taken.width).saturating_sub(gutter_width),
                rows: rows.taken.height.into(),
            },
        }
    }
}

/// A title and the rows below it.
#[derive(Clone, Copy, Default)]
pub struct TitledArea {
    pub title: Rect,
    pub rows: Rect,
}

impl TitledArea {
    fn new(area: Rect) -> Self {
        let split = take_top(area, 1);
        Self {
            title: split.taken,
            rows: split.rest,
        }
    }
}

/// A hidden part has an empty area.
#[derive(Default)]
pub struct DetailParts {
    pub list: TitledArea,
    /// The vertical line between the list and the source.
    pub divider: Rect,
    pub source: TitledArea,
}

impl DetailParts {
    pub fn new(state: &State, area: Rect) -> Self {
        let mut parts = Self::default();
        let has_list = !detail::rows(state).is_empty();
        if !detail::shows_source(state) || (has_list && area.width < WIDTH_FOR_BOTH) {
            parts.list = TitledArea::new(area);
        } else if has_list {
            let list = take_left(area, area.width / 2);
            let divider = take_left(list.rest, 1);
            parts.list = TitledArea::new(list.taken);
            parts.divider = divider.taken;
            parts.source = TitledArea::new(divider.rest);
        } else {
            parts.source = TitledArea::new(area);
        }
        parts
    }
}

/// The inside of the results pane.
pub struct ResultsParts {
    pub history: Rect,
    pub rows: Rect,
}

impl ResultsParts {
    pub fn new(state: &State, inner: Rect) -> Self {
        let has_room = inner.height > 3;
        let split = take_top(
            inner,
            if has_room && results::has_history(state) {
                2
            } else {
                0
            },
        );
        Self {
            history: split.taken,
            rows: split.rest,
        }
    }
}

pub struct TriageParts {
    pub title: Rect,
    pub heading: Rect,
    pub rows: Rect,
    /// Describes the selected failure.
    pub detail: TitledArea,
}

impl TriageParts {
    pub fn new(area: Rect) -> Self {
        let title = take_top(area, 1);
        let heading = take_top(title.rest, 1);
        let detail = take_bottom(heading.rest, (area.height / 4).min(9));
        Self {
            title: title.taken,
            heading: heading.taken,
            rows: detail.rest,
            detail: TitledArea::new(detail.taken),
        }
    }
}

pub struct SideBySideParts {
    /// Lists how the two jobs' set-up differs.
    pub setup: Rect,
    pub titles: Rect,
    pub rows: Rect,
}

impl SideBySideParts {
    pub fn new(state: &State, area: Rect) -> Self {
        let compared = state.compared_jobs();
        let changes = compared.map_or(0, |compared| compared.setup.iter().map(Vec::len).sum());
        let setup = take_top(area, capped_u16(changes.max(1)).min(area.height / 4));
        let titles = take_top(setup.rest, 1);
        Self {
            setup: setup.taken,
            titles: titles.taken,
            rows: titles.rest,
        }
    }

    /// The two sides of one of the parts, which are equally wide.
    pub fn halves(&self, part: Rect) -> [Rect; 2] {
        let columns = part.width.saturating_sub(1) / 2;
        let left = take_left(part, columns);
        let right = take_left(take_left(left.rest, 1).rest, columns);
        [left.taken, right.taken]
    }

    pub fn divider(&self, part: Rect) -> Rect {
        let [left, _] = self.halves(part);
        take_left(take_left(part, left.width).rest, 1).taken
    }
}

pub struct OverlayParts {
    pub content: OverlayContent,
    /// Includes the border.
    pub area: Rect,
}

impl OverlayParts {
    pub fn new(state: &State, overlay: &Overlay, body: Rect) -> Self {
        let content = OverlayContent::new(state, &overlay.kind, inside(body).width.into());
        let width =
            capped_u16(content.column_width * content.columns.len() + BORDERS).min(body.width);
        let height = capped_u16(content.height() + BORDERS).min(body.height);
        let area = Rect {
            x: body.x + (body.width - width) / 2,
            y: body.y + (body.height - height) / 2,
            width,
            height,
        };
        Self { content, area }
    }
}

/// The log lines that one row of the scrollbar covers. The whole scrollbar covers `all_lines`.
pub fn lines_of_scrollbar_row(all_lines: &Range<u64>, rows: u16, row: u16) -> Range<u64> {
    let lines = all_lines.end - all_lines.start;
    let start_of = |row: u16| all_lines.start + lines * u64::from(row) / u64::from(rows.max(1));
    let start = start_of(row);
    start..start_of(row + 1).max(start + 1)
}
