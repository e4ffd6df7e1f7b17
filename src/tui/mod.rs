//! The explorer. `update` changes the state and returns effects, `layout` places the panes, and `draw` shows them.

mod actions;
mod colours;
mod content;
mod draw;
mod event_loop;
mod frames;
mod keymap;
mod layout;
mod log;
mod outside;
mod painted;
mod spelling;
mod state;
mod syntax;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod waker;
mod workers;

pub use colours::Abilities;
pub use event_loop::{Ending, Options, explore};
pub use keymap::Keymap;
pub use state::Settings;
pub use state::placement::NamedLine;
pub use terminal::is_possible;
pub use theme::Theme;
