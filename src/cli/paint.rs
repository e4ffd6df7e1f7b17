//! Colour for printed output. Whatever is painted is made inert first.

use std::io::IsTerminal;

use clap::ColorChoice;

use crate::analysis::words::Look;
use crate::model::Status;
use crate::text::{ascii, inert};

#[derive(Clone, Copy)]
pub enum Ink {
    Plain,
    Bold,
    Dim,
    Red,
    Green,
    Yellow,
    Magenta,
    Cyan,
}

impl From<Look> for Ink {
    fn from(look: Look) -> Self {
        match look {
            Look::Status(Status::Failed) => Self::Red,
            Look::Status(Status::Passed) => Self::Green,
            Look::Status(Status::Running) => Self::Cyan,
            Look::Infrastructure => Self::Magenta,
            _ => Self::Dim,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Paint {
    pub colour: bool,
    pub ascii: bool,
}

impl Paint {
    pub fn new(choice: ColorChoice, ascii: bool) -> Self {
        let set = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_terminal = std::io::stdout().is_terminal();
        let colour = match choice {
            ColorChoice::Auto => {
                is_terminal && set("NO_COLOR").is_none() && set("TERM").as_deref() != Some("dumb")
            }
            choice => choice == ColorChoice::Always,
        };
        // With no locale at all, as in a container, the terminal is more likely than not to speak UTF-8.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set);
        Self {
            colour,
            ascii: ascii
                || is_terminal
                    && locale.is_some_and(|locale| !locale.to_lowercase().contains("utf")),
        }
    }

    pub fn with(self, ink: impl Into<Ink>, text: &str) -> String {
        // Tabs are safe, and scripts that read grep's output expect them.
        let mut text = text.split('\t').map(inert).collect::<Vec<_>>().join("\t");
        if self.ascii {
            text = text.chars().map(ascii::stand_in).collect();
        }
        let code = match ink.into() {
            Ink::Plain => return text,
            Ink::Bold => "1",
            Ink::Dim => "2",
            Ink::Red => "1;31",
            Ink::Green => "32",
            Ink::Yellow => "33",
            Ink::Magenta => "35",
            Ink::Cyan => "36",
        };
        if self.colour && !text.is_empty() {
            format!("\x1b[{code}m{text}\x1b[0m")
        } else {
            text
        }
    }
}
