//! Styles. All are made of the terminal's own sixteen colours, so they suit a dark or a light one.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::analysis::words::Look;
use crate::model::{History, Role, Status};
use crate::text::{self, Colour, ascii};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = Style::new().add_modifier(Modifier::DIM);
pub const SELECTED: Style = Style::new().add_modifier(Modifier::REVERSED);
pub const ERROR: Style = BOLD.fg(Color::Red);
pub const WARNING: Style = Style::new().fg(Color::Yellow);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const PLACE: Style = Style::new().fg(Color::Cyan);
pub const FOLD: Style = PLACE.add_modifier(Modifier::DIM);
pub const KEY: Style = BOLD.fg(Color::Cyan);
pub const MATCH: Style = SELECTED
    .fg(Color::Yellow)
    .bg(Color::Reset)
    .remove_modifier(Modifier::DIM);

pub fn look(look: Look) -> Style {
    match look {
        Look::Status(Status::Failed) => ERROR,
        Look::Status(Status::Passed) => GOOD,
        Look::Status(Status::Running) => KEY,
        Look::Status(Status::Cancelled) => WARNING,
        Look::Infrastructure => BOLD.fg(Color::Magenta),
        _ => DIM,
    }
}

pub fn role(role: Role) -> (&'static str, Style) {
    match role {
        Role::Cause => ("✗", ERROR),
        Role::Error => ("✗", PLAIN.fg(Color::Red)),
        Role::Consequence => ("↳", PLAIN.fg(Color::Red)),
        Role::Warning => ("▲", WARNING),
    }
}

pub fn history(history: History) -> Style {
    match history {
        History::New => ERROR,
        History::Flaky | History::Recurring => WARNING,
        History::Fixed => GOOD,
        History::Persistent | History::Unknown => PLAIN,
    }
}

const SIXTEEN: [Color; 16] = {
    use Color::*;
    [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ]
};

/// A log's own style. Black and white text take the terminal's colour: the log cannot know its background.
pub fn of_log(style: text::Style) -> Style {
    let colour = |colour| match colour {
        Colour::Indexed(index) => SIXTEEN
            .get(usize::from(index))
            .copied()
            .unwrap_or(Color::Indexed(index)),
        Colour::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    };
    let is_readable = |ink: &Color| {
        style.background.is_some() || !matches!(ink, Color::Black | Color::Gray | Color::White)
    };
    let flags = [
        (style.bold, Modifier::BOLD),
        (style.dim, Modifier::DIM),
        (style.italic, Modifier::ITALIC),
        (style.underline, Modifier::UNDERLINED),
        (style.reverse, Modifier::REVERSED),
    ];
    let mut own = PLAIN.add_modifier(
        flags
            .iter()
            .filter(|(set, _)| *set)
            .fold(Modifier::empty(), |all, (_, flag)| all | *flag),
    );
    (own.fg, own.bg) = (
        style.foreground.map(colour).filter(is_readable),
        style.background.map(colour),
    );
    own
}

/// What a terminal can show.
#[derive(Clone, Copy)]
pub struct Abilities {
    colours: u32,
    ascii: bool,
}

impl Abilities {
    pub fn new(colour: bool, ascii: bool) -> Self {
        let says = |name, word| std::env::var(name).is_ok_and(|value| value.contains(word));
        let colours = match () {
            () if !colour => 0,
            () if says("COLORTERM", "truecolor") || says("COLORTERM", "24bit") => 1 << 24,
            () if says("TERM", "256") => 256,
            () => 16,
        };
        Self { colours, ascii }
    }

    /// Brings a drawn frame down to what the terminal can show.
    pub fn limit(self, frame: &mut Buffer) {
        for cell in &mut frame.content {
            (cell.fg, cell.bg) = (self.nearest(cell.fg), self.nearest(cell.bg));
            if self.ascii && !cell.symbol().is_ascii() {
                cell.set_char(cell.symbol().chars().next().map_or(' ', ascii::stand_in));
            }
        }
    }

    fn nearest(self, colour: Color) -> Color {
        // Each channel from 0 to 5, as in the cube of the 256 colours.
        let cube = match colour {
            _ if self.colours == 0 => return Color::Reset,
            Color::Rgb(red, green, blue) if self.colours <= 256 => {
                [red, green, blue].map(|channel| channel.saturating_sub(35) / 40)
            }
            Color::Indexed(index @ 16..232) if self.colours < 256 => {
                [36, 6, 1].map(|place| (index - 16) / place % 6)
            }
            Color::Indexed(232..) if self.colours < 256 => return Color::Reset,
            _ => return colour,
        };
        if self.colours == 256 {
            return Color::Indexed(16 + 36 * cube[0] + 6 * cube[1] + cube[2]);
        }
        let strongest = cube.into_iter().max().unwrap_or(0);
        match cube
            .iter()
            .zip([1, 2, 4])
            .filter(|(channel, _)| **channel * 3 > strongest * 2)
            .map(|(_, bit)| bit)
            .sum::<usize>()
        {
            0 | 7 => Color::Reset,
            index => SIXTEEN[index],
        }
    }
}
