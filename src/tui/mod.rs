//! The explorer. `update` changes the state and returns effects, `layout` places the panes, and `draw` shows them.

mod actions;
mod colours;
mod content;
mod draw;
mod editor;
mod event_loop;
mod keymap;
mod layout;
mod log;
mod state;
mod styled_text;
mod syntax;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod waker;
mod workers;

pub use colours::Capabilities;
pub use event_loop::{ExplorerExit, ExplorerOptions, explore};
pub use keymap::Keymap;
pub use state::{ExplorerSettings, RequestedLine};
pub use terminal::is_available;
pub use theme::Theme;

/// A name with a lower Jaro similarity (0 to 1) is not suggested.
const LEAST_SIMILARITY: f64 = 0.8;

/// The error for an unknown name in a config file, with the nearest valid name if one is close.
fn unknown_name_message<'a>(
    noun: &str,
    given: &str,
    names: impl Iterator<Item = &'a str>,
) -> String {
    let names: Vec<&str> = names.collect();
    let similarity = |name: &str| strsim::jaro(given, name);
    let nearest = names
        .iter()
        .max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    match nearest {
        Some(name) if similarity(name) >= LEAST_SIMILARITY => {
            format!("there is no {noun} `{given}`; did you mean `{name}`?")
        }
        _ => format!(
            "there is no {noun} `{given}`; there are: {}",
            names.join(", ")
        ),
    }
}
