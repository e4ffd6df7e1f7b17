//! The detail pane: a finding's values, frames and targets, the selected frame's source, and the command to reproduce.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Canvas, Title, row};
use crate::diagnose::symbols;
use crate::model::{Finding, Frame, Kind, Role};
use crate::render::comparison::{ComparedLine, Side};
use crate::render::fields::{Field, FieldKind, FieldValue};
use crate::render::words;
use crate::source::preview::{Preview, PreviewRequest, Version};
use crate::text::width::{clip_middle, end_within, fit, pad, width};
use crate::text::{count, sanitized};
use crate::tui::actions::{Action, Pane};
use crate::tui::content::detail;
use crate::tui::layout::parts::{DetailParts, TitledArea};
use crate::tui::state::State;
use crate::tui::state::panes::{DetailRow, PreviewState};
use crate::tui::styled_text::StyledText;
use crate::tui::syntax::Token;
use crate::tui::theme::{PLAIN, Theme};

/// How much of the values' common prefix stays visible when they scroll to their first difference.
const CONTEXT_COLUMNS: usize = 8;
const COMMAND_LABEL: &str = " redo ";

pub fn draw(state: &State, parts: &DetailParts, canvas: &mut Canvas) {
    let Some(finding) = state.detail_finding() else {
        return;
    };
    let area = parts.list.rows;
    let has_focus = state.panes.focus == Pane::Detail;
    let rows = detail::rows(state);
    let shown = state
        .panes
        .shown_rows(Pane::Detail, rows.len(), area.height.into());
    let name = if finding.frames.len() > 1 {
        "Trace"
    } else {
        "Detail"
    };
    let title = Title {
        name,
        right: canvas.position(&shown, rows.len()),
        has_focus,
    };
    canvas.rule(title, parts.list.title);
    draw_divider(parts.divider, canvas);

    let mut painter = DetailPainter {
        state,
        theme: canvas.theme,
        finding,
        fields: detail::fields_of(state),
        room: usize::from(area.width).saturating_sub(2),
        functions_width: 0,
    };
    painter.functions_width = painter.functions_width(&rows[shown.clone()]);
    let selected = detail::selected_row(&state.detail, &rows);
    for (index, position) in shown.enumerate() {
        let is_selected = selected == Some(position);
        let sign = if is_selected { "›" } else { " " };
        let mut line = Line::from(Span::styled(sign, canvas.theme.key));
        let emphasis = canvas.row_style(is_selected, has_focus);
        line.extend(painter.spans(rows[position], emphasis));
        canvas.put(line, row(area, index));
    }
}

struct DetailPainter<'a> {
    state: &'a State,
    theme: &'a Theme,
    finding: &'a Finding,
    fields: Vec<Field>,
    /// The width of a row, without the pointer.
    room: usize,
    /// The width of the column of function names, which aligns the frames' locations.
    functions_width: usize,
}

fn draw_divider(area: Rect, canvas: &mut Canvas) {
    for index in 0..usize::from(area.height) {
        let sign = if index == 0 { "┬" } else { "│" };
        canvas.put(Span::styled(sign, canvas.theme.faint), row(area, index));
    }
}

impl DetailPainter<'_> {
    /// `emphasis` is the style that shows whether the row is selected.
    fn spans(&self, row: DetailRow, emphasis: Style) -> Vec<Span<'static>> {
        let finding = self.finding;
        let theme = self.theme;
        let whole = |text: &str, style: Style| {
            vec![Span::styled(fit(text, self.room), style.patch(emphasis))]
        };
        match row {
            DetailRow::Rival => match self.rival() {
                Some(text) => whole(&text, theme.warning),
                None => Vec::new(),
            },
            DetailRow::Legend => vec![
                Span::styled("- expected", theme.good.patch(emphasis)),
                Span::styled("  + actual", theme.of_role(Role::Error).patch(emphasis)),
            ],
            DetailRow::Compared(index) => {
                self.compared(&self.state.detail.comparison[index], emphasis)
            }
            DetailRow::Section(first) => {
                let heading = finding.frames[first].heading.as_deref();
                whole(heading.unwrap_or_default(), theme.warning)
            }
            DetailRow::Frame(index) => self.frame(&finding.frames[index], emphasis),
            DetailRow::Library { first, count } => whole(&self.library(first, count), theme.fold),
            DetailRow::ItemsHeading => whole(&items_heading(finding), theme.faint),
            DetailRow::Item(index) => {
                let item = self.shortened(&finding.items[index]);
                whole(&format!("  {item}"), PLAIN)
            }
            DetailRow::Field { field, value } => {
                let field = &self.fields[field];
                let style = match field.kind {
                    FieldKind::Known => theme.place,
                    _ => theme.faint,
                };
                whole(&field_row(field, value), style)
            }
            DetailRow::TargetsHeading => {
                let targets = words::targets(finding.kind, finding.targets.len());
                whole(&format!("{targets} with this reason"), theme.faint)
            }
            DetailRow::Target(index) => self.target(index, emphasis),
        }
    }

    fn rival(&self) -> Option<String> {
        let rival = self
            .fields
            .iter()
            .find(|field| field.kind == FieldKind::Rival)?;
        let FieldValue { text, line } = &rival.values[0];
        Some(format!("{} line {}: {text}", rival.label, (*line)?))
    }

    fn library(&self, first: usize, count: usize) -> String {
        let is_open = self.state.detail.opened.contains(&first);
        let sign = if is_open { "▾" } else { "▸" };
        let summary = library_summary(&self.finding.frames[first..first + count]);
        format!("{sign} {summary}")
    }

    fn target(&self, index: usize, emphasis: Style) -> Vec<Span<'static>> {
        let targets = &self.finding.targets;
        let prefix = if targets.len() == 1 { "for " } else { "  " };
        let room = self.room.saturating_sub(prefix.len());
        let name = clip_middle(&sanitized(&targets[index]), room);
        vec![
            Span::styled(prefix, self.theme.faint),
            Span::styled(name, emphasis),
        ]
    }

    fn compared(&self, line: &ComparedLine, emphasis: Style) -> Vec<Span<'static>> {
        let theme = self.theme;
        let has_one_line_each = self.state.detail.has_one_line_each();
        let label = match line.side {
            Side::Expected if has_one_line_each => "expected",
            Side::Actual if has_one_line_each => "actual  ",
            Side::Expected => "-",
            Side::Actual => "+",
            Side::Both => " ",
            Side::Gap => "…",
        };
        let style = match line.side {
            Side::Expected => theme.good,
            Side::Actual => theme.of_role(Role::Error),
            Side::Both => PLAIN,
            Side::Gap => theme.faint,
        };
        let columns = self.room.saturating_sub(width(label) + 1);
        let mut styled = StyledText::plain(line.text.clone());
        styled.paint(0..line.text.len(), style);
        for bytes in &line.differences {
            styled.paint(bytes.clone(), theme.difference);
        }
        let mut clip = styled.clip_to(columns);
        // Both values scroll by the same amount, so they stay aligned.
        let common = width(&line.text[..line.common_start]);
        if common + CONTEXT_COLUMNS > columns {
            clip.left = common.saturating_sub(CONTEXT_COLUMNS);
        }
        clip.left += self.state.detail.scrolled;
        if clip.left > 0 {
            clip.prefix = "…";
        }
        let mut spans = vec![Span::styled(label, style.patch(emphasis)), " ".into()];
        spans.extend(styled.row(clip, theme.faint).spans);
        spans
    }

    fn shortened(&self, symbol: &str) -> String {
        if self.state.display.unshortened {
            return sanitized(symbol).into_owned();
        }
        let edits = symbols::diagnostic_edits(symbol);
        sanitized(&symbols::apply(symbol, &edits)).into_owned()
    }

    fn function_of(&self, frame: &Frame) -> String {
        self.shortened(frame.function.as_deref().unwrap_or_default())
    }

    /// Function names are clipped first, to leave room for each frame's `file:line`.
    fn functions_width(&self, rows: &[DetailRow]) -> usize {
        let mut widest_function = 0;
        let mut widest_place = 0;
        for row in rows {
            if let DetailRow::Frame(index) = *row {
                let frame = &self.finding.frames[index];
                widest_function = widest_function.max(width(&self.function_of(frame)));
                widest_place = widest_place.max(width(&frame.location.short()));
            }
        }
        widest_function.min(self.room.saturating_sub(widest_place + 2))
    }

    fn frame(&self, frame: &Frame, emphasis: Style) -> Vec<Span<'static>> {
        let theme = self.theme;
        let mut spans = Vec::new();
        let mut room = self.room;
        if self.functions_width > 0 {
            let function = clip_middle(&self.function_of(frame), self.functions_width);
            let style = if frame.is_own { PLAIN } else { theme.faint };
            let gap = pad("", self.functions_width + 2 - width(&function));
            spans.extend([Span::styled(function, style.patch(emphasis)), gap.into()]);
            room -= self.functions_width + 2;
        }
        let mut place = frame.location.clone();
        place.column = None;
        if self.state.display.unshortened {
            place.path = None;
        } else {
            place.file = end_of_path(&place.file, frame.is_own);
        }
        let mut text = place.to_string();
        if width(&text) > room {
            text = place.short();
        }
        let style = if frame.is_own {
            theme.place
        } else {
            theme.faint
        };
        let text = clip_middle(&sanitized(&text), room);
        spans.push(Span::styled(text, style.patch(emphasis)));
        spans
    }
}

/// For example: "via pip, line 12".
fn field_row(field: &Field, value: usize) -> String {
    let FieldValue { text, line } = &field.values[value];
    match line {
        Some(line) => format!("{} {text}, line {line}", field.label),
        None => format!("{} {text}", field.label),
    }
}

/// Shortens a library's path or an absolute one: "/usr/lib/python3/json/decoder.py" to "…/json/decoder.py".
fn end_of_path(path: &str, is_own: bool) -> String {
    let parts: Vec<&str> = path.split(['/', '\\']).collect();
    let is_absolute = parts[0].is_empty() || parts[0].ends_with(':');
    if parts.len() <= 3 || (is_own && !is_absolute) {
        return path.to_owned();
    }
    format!("…/{}", parts[parts.len() - 2..].join("/"))
}

fn library_summary(frames: &[Frame]) -> String {
    let mut files: Vec<&str> = Vec::new();
    for frame in frames {
        if !files.contains(&frame.location.file_name()) {
            files.push(frame.location.file_name());
        }
    }
    let frames = count(frames.len(), "library frame");
    format!("{frames} in {}", files.join(", "))
}

fn items_heading(finding: &Finding) -> String {
    let noun = match finding.kind {
        Kind::Link => "symbol",
        _ => "item",
    };
    count(finding.items.len(), noun)
}

pub fn draw_source(state: &State, area: TitledArea, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let Some(frame) = detail::selected_frame(state) else {
        return;
    };
    let location = &frame.location;
    let mut path = location.path.as_ref().unwrap_or(&location.file);
    let mut title = Title {
        name: "",
        right: Line::default(),
        has_focus: state.panes.focus == Pane::Detail && detail::rows(state).is_empty(),
    };
    let mut note = "";
    if let Some(request) = detail::source_request(state) {
        match state.previews.cache.get(&request) {
            Some(PreviewState::Found { preview, tokens }) => {
                title.right = version_note(&preview.version, theme);
                path = &preview.path;
                match position_of_line(preview, &request) {
                    Some(wanted) => draw_source_lines(preview, tokens, wanted, area.rows, canvas),
                    None => note = "The file has no such line.",
                }
            }
            Some(PreviewState::Missing) => note = "This file is not in the checkout.",
            Some(PreviewState::Pending) | None => {}
        }
    } else {
        note = "The log gives no line.";
    }
    let name = end_within(
        &sanitized(path),
        title.room_for_name(area.title.width.into()),
    );
    canvas.rule(
        Title {
            name: &name,
            ..title
        },
        area.title,
    );
    if !note.is_empty() {
        let note = fit(&format!(" {note}"), area.rows.width.into());
        canvas.put(Span::styled(note, theme.faint), area.rows);
    }
}

fn version_note(version: &Version, theme: &Theme) -> Line<'static> {
    let note = match version {
        Version::Commit(commit) => Span::styled(format!(" at {commit} "), theme.faint),
        Version::AsBuilt => Span::default(),
        Version::MayDiffer => Span::styled(" may differ ", theme.warning),
        Version::Guess => Span::styled(" a guess, by its name ", theme.warning),
    };
    Line::from(note)
}

/// The index of the frame's line in the preview. `None` if the file is too short.
fn position_of_line(preview: &Preview, request: &PreviewRequest) -> Option<usize> {
    let position = request.line.checked_sub(preview.first_line)? as usize;
    if position >= preview.lines.len() {
        return None;
    }
    Some(position)
}

/// Marks the line with the index `wanted`, and centres it where possible.
fn draw_source_lines(
    preview: &Preview,
    tokens: &[Vec<Token>],
    wanted: usize,
    area: Rect,
    canvas: &mut Canvas,
) {
    let theme = canvas.theme;
    let height = usize::from(area.height);
    let end = (wanted.saturating_sub(height / 2) + height).min(preview.lines.len());
    let shown = end.saturating_sub(height)..end;
    let indent = common_indent(&preview.lines[shown.clone()]);
    let number_of = |position: usize| preview.first_line as usize + position;
    let digits = number_of(end).to_string().len();

    for (index, position) in shown.enumerate() {
        let number = number_of(position);
        let gutter = if position == wanted {
            Span::styled(format!(" {number:>digits$} › "), theme.error)
        } else {
            Span::styled(format!(" {number:>digits$} │ "), theme.faint)
        };
        let mut styled = StyledText::plain(preview.lines[position].clone());
        for token in tokens.get(position).into_iter().flatten() {
            styled.paint(token.bytes.clone(), token.style(theme));
        }
        if position == wanted {
            styled.paint(0..styled.text.len(), theme.strong);
        }
        let mut clip = styled.clip_to(usize::from(area.width).saturating_sub(gutter.width()));
        clip.left = indent;
        let mut line = Line::from(gutter);
        line.extend(styled.row(clip, theme.faint).spans);
        canvas.put(line, row(area, index));
    }
}

fn common_indent(lines: &[String]) -> usize {
    let indents = lines
        .iter()
        .filter_map(|line| line.find(|character| character != ' '));
    indents.min().unwrap_or(0)
}

/// Draws the command that reproduces the finding, on the row below the pane.
pub fn draw_command(state: &State, area: Rect, canvas: &mut Canvas) {
    let finding = state.detail_finding();
    let Some(reproduce) = finding.and_then(|finding| finding.reproduce.as_ref()) else {
        return;
    };
    let theme = canvas.theme;
    let command = reproduce.to_string();
    let mut lines = command.lines();
    let first = lines.next().unwrap_or_default();
    let mut note = String::new();
    let more = lines.count();
    if more > 0 {
        note = format!(" and {}", count(more, "more line"));
    }
    let key = state.settings.keymap.label(&[Action::CopyCommand]);
    if !key.is_empty() {
        note += &format!("  {key} copies ");
    }
    let room = usize::from(area.width).saturating_sub(width(&note) + COMMAND_LABEL.len());
    let left = Line::from(vec![
        Span::styled(COMMAND_LABEL, theme.faint),
        Span::styled(fit(first, room), theme.strong),
    ]);
    canvas.both_ends(left, Line::styled(note, theme.faint), area);
}
