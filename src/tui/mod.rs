//! The explorer. `update` changes the state and returns effects, `layout` places the panes, and `draw` shows them.

mod actions;
mod colours;
mod content;
mod draw;
mod editor;
mod event_loop;
mod export;
mod keymap;
mod layout;
mod log;
mod state;
mod styled_text;
mod suggest;
mod syntax;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod waker;
mod workers;

pub use colours::Capabilities;
pub use event_loop::{ExplorerExit, ExplorerOptions, ReportHook, explore};
pub use keymap::Keymap;
pub use state::{ExplorerSettings, RequestedLine};
pub use terminal::is_available;
pub use theme::Theme;
