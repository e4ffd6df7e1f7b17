//! The state as a picture. Nothing here changes it.

mod canvas;
mod command;
mod detail;
mod failures;
mod footer;
mod header;
mod header_pieces;
mod log;
mod matrix;
mod overlay;
mod results;
mod source;
mod tests_by_runs;

use ratatui::buffer::Buffer;

use super::actions::Pane;
use super::layout::Layout;
use super::state::State;
use super::state::layers::Layer;
use canvas::Canvas;

pub fn draw(state: &State, layout: &Layout, buffer: &mut Buffer) {
    let canvas = &mut Canvas::new(buffer, &state.settings.theme);
    for placed in &layout.panes {
        canvas.theme = match placed.pane {
            Pane::Log | Pane::Detail => state.job_theme(),
            _ => &state.settings.theme,
        };
        match placed.pane {
            Pane::Log => log::draw(state, &layout.log, canvas),
            Pane::Matrix => matrix::draw(state, placed.area, canvas),
            Pane::Failures => failures::draw(state, placed.area, canvas),
            Pane::Tests => tests_by_runs::draw(state, placed.area, canvas),
            Pane::Results => results::draw(state, placed.area, canvas),
            Pane::Detail => {
                detail::draw(state, &layout.detail, canvas);
                source::draw(state, layout.detail.source, canvas);
            }
        }
    }
    canvas.theme = &state.settings.theme;
    command::draw(state, layout.command, canvas);
    header::draw(state, layout, canvas);
    footer::draw(state, layout.footer, canvas);
    if let Some(Layer::Overlay(top)) = state.layers.last() {
        overlay::draw(state, top, layout.body, canvas);
    }
    state.settings.abilities.limit(buffer);
}
