//! Colour and width for printed output. All painted text is sanitized first.

use std::io::IsTerminal;

use clap::ColorChoice;

use super::StatusIcon;
use crate::model::Status;
use crate::text::{printable, sanitized};

#[derive(Clone, Copy)]
pub enum TextStyle {
    Plain,
    Bold,
    Dim,
    Red,
    Green,
    Yellow,
    Magenta,
    Cyan,
}

/// The parts of one row of text.
pub type StyledRow = Vec<(TextStyle, String)>;

impl From<StatusIcon> for TextStyle {
    fn from(icon: StatusIcon) -> Self {
        match icon {
            StatusIcon::Status(Status::Failed) => Self::Red,
            StatusIcon::Status(Status::Passed) => Self::Green,
            StatusIcon::Status(Status::Running) => Self::Cyan,
            StatusIcon::Infrastructure => Self::Magenta,
            StatusIcon::FailedBefore => Self::Plain,
            StatusIcon::Allowed => Self::Yellow,
            _ => Self::Dim,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Paint {
    pub colour: bool,
    pub ascii: bool,
    /// The terminal's width, if it is known.
    pub columns: Option<usize>,
}

impl Paint {
    pub fn new(choice: ColorChoice, ascii: bool) -> Self {
        let is_terminal = std::io::stdout().is_terminal();
        let colour = match choice {
            ColorChoice::Auto => is_terminal && is_colour_welcome(),
            ColorChoice::Always => true,
            ColorChoice::Never => false,
        };
        let ascii = ascii || (is_terminal && !is_locale_utf8());
        let size = is_terminal.then(crossterm::terminal::size);
        let of_terminal = size
            .and_then(Result::ok)
            .map(|(columns, _)| usize::from(columns));
        let columns = of_terminal.or_else(|| variable("COLUMNS")?.parse().ok());
        Self {
            colour,
            ascii,
            columns: columns.filter(|&columns| columns > 0),
        }
    }

    pub fn with(self, style: impl Into<TextStyle>, text: &str) -> String {
        // Tabs are safe, and scripts that read grep's output expect them.
        let mut text = text
            .split('\t')
            .map(sanitized)
            .collect::<Vec<_>>()
            .join("\t");
        if self.ascii {
            text = text.chars().map(printable::stand_in).collect();
        }
        let code = match style.into() {
            TextStyle::Plain => return text,
            TextStyle::Bold => "1",
            TextStyle::Dim => "2",
            TextStyle::Red => "1;31",
            TextStyle::Green => "32",
            TextStyle::Yellow => "33",
            TextStyle::Magenta => "35",
            TextStyle::Cyan => "36",
        };
        if self.colour && !text.is_empty() {
            format!("\x1b[{code}m{text}\x1b[0m")
        } else {
            text
        }
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_colour_welcome() -> bool {
    variable("NO_COLOR").is_none() && variable("TERM").as_deref() != Some("dumb")
}

fn is_locale_utf8() -> bool {
    match ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(variable)
    {
        Some(locale) => locale.to_lowercase().contains("utf"),
        // With no locale at all, as in a container, the terminal is more likely than not to speak UTF-8.
        None => true,
    }
}
