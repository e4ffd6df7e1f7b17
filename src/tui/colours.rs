//! Converts a log's own colours to styles, and reduces colours to those that the terminal supports.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::text::{self, Colour, printable};

const ANSI_COLOURS: [Color; 16] = [
    Color::Black,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
    Color::DarkGray,
    Color::LightRed,
    Color::LightGreen,
    Color::LightYellow,
    Color::LightBlue,
    Color::LightMagenta,
    Color::LightCyan,
    Color::White,
];
/// In the 256-colour palette, 16 to 231 are a 6x6x6 RGB cube, and 232 to 255 are greys.
const FIRST_OF_CUBE: u8 = 16;
const FIRST_GREY: u8 = 232;

/// Black and white text get the terminal's default colour, since the log cannot know the background.
pub fn style_from_log(logged: text::Style) -> Style {
    let mut style = Style::new();
    style.bg = logged.background.map(colour_of_log);
    style.fg = logged.foreground.map(colour_of_log);
    if style.bg.is_none() && matches!(style.fg, Some(Color::Black | Color::Gray | Color::White)) {
        style.fg = None;
    }
    if let Some(background) = logged.background {
        style.fg = Some(colour_of_log(legible_on(background, logged.foreground)));
    }
    style.add_modifier.set(Modifier::BOLD, logged.bold);
    style.add_modifier.set(Modifier::DIM, logged.dim);
    style.add_modifier.set(Modifier::ITALIC, logged.italic);
    style
        .add_modifier
        .set(Modifier::UNDERLINED, logged.underline);
    style.add_modifier.set(Modifier::REVERSED, logged.reverse);
    style
}

/// The log's own foreground if it can be read on `background`, and else black or white. With none, the theme's red
/// could land on the log's.
fn legible_on(background: Colour, foreground: Option<Colour>) -> Colour {
    const LEAST_CONTRAST: f64 = 2.0;
    const BLACK: Colour = Colour::Indexed(0);
    const WHITE: Colour = Colour::Indexed(15);
    // The contrast ratio of the Web Content Accessibility Guidelines.
    let contrast = |text: Colour| {
        let [one, other] = [text, background].map(|colour| luminance(colour) + 0.05);
        one.max(other) / one.min(other)
    };
    match foreground {
        Some(own) if contrast(own) >= LEAST_CONTRAST => own,
        _ if contrast(BLACK) > contrast(WHITE) => BLACK,
        _ => WHITE,
    }
}

/// From 0 to 1. An indexed colour is taken to look about as it does in xterm.
fn luminance(colour: Colour) -> f64 {
    let channels = match colour {
        Colour::Rgb(red, green, blue) => [red, green, blue],
        Colour::Indexed(8) => [127; 3],
        Colour::Indexed(index @ ..FIRST_OF_CUBE) => {
            let full = if index < 8 { 205 } else { 255 };
            [1, 2, 4].map(|bit| if index & bit == 0 { 0 } else { full })
        }
        Colour::Indexed(index @ FIRST_GREY..) => [8 + 10 * (index - FIRST_GREY); 3],
        Colour::Indexed(index) => {
            cube_steps(index).map(|step| if step == 0 { 0 } else { 55 + 40 * step })
        }
    };
    let [red, green, blue] = channels.map(|channel| (f64::from(channel) / 255.0).powf(2.2));
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

fn cube_steps(index: u8) -> [u8; 3] {
    let in_cube = index - FIRST_OF_CUBE;
    [in_cube / 36, in_cube / 6 % 6, in_cube % 6]
}

fn colour_of_log(colour: Colour) -> Color {
    match colour {
        Colour::Indexed(index @ ..FIRST_OF_CUBE) => ANSI_COLOURS[usize::from(index)],
        Colour::Indexed(index) => Color::Indexed(index),
        Colour::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ColourDepth {
    None,
    Sixteen,
    Indexed,
    Full,
}

/// The terminal's colour depth, and whether it is limited to ASCII.
#[derive(Clone, Copy)]
pub struct Capabilities {
    depth: ColourDepth,
    is_ascii: bool,
}

impl Capabilities {
    pub fn new(has_colour: bool, is_ascii: bool) -> Self {
        let env_contains = |name, word| std::env::var(name).is_ok_and(|value| value.contains(word));
        let depth = if !has_colour {
            ColourDepth::None
        } else if env_contains("COLORTERM", "truecolor") || env_contains("COLORTERM", "24bit") {
            ColourDepth::Full
        } else if env_contains("TERM", "256") {
            ColourDepth::Indexed
        } else {
            ColourDepth::Sixteen
        };
        Self { depth, is_ascii }
    }

    /// Replaces the colours and characters in a frame that the terminal cannot show.
    pub fn downgrade(self, frame: &mut Buffer) {
        for cell in &mut frame.content {
            cell.fg = self.nearest(cell.fg);
            cell.bg = self.nearest(cell.bg);
            // Two shades of one hue may have become the same colour.
            if cell.bg == cell.fg {
                cell.bg = Color::Reset;
            }
            if self.is_ascii && !cell.symbol().is_ascii() {
                let first = cell.symbol().chars().next();
                cell.set_char(first.map_or(' ', printable::stand_in));
            }
        }
    }

    fn nearest(self, colour: Color) -> Color {
        match (self.depth, colour) {
            (ColourDepth::None, _) => Color::Reset,
            (ColourDepth::Indexed, Color::Rgb(red, green, blue)) => {
                let [red, green, blue] = [red, green, blue].map(cube_step);
                Color::Indexed(FIRST_OF_CUBE + 36 * red + 6 * green + blue)
            }
            (ColourDepth::Sixteen, Color::Rgb(red, green, blue)) => {
                basic_colour([red, green, blue].map(cube_step))
            }
            (ColourDepth::Sixteen, Color::Indexed(FIRST_GREY..)) => Color::Reset,
            (ColourDepth::Sixteen, Color::Indexed(index @ FIRST_OF_CUBE..)) => {
                basic_colour(cube_steps(index))
            }
            _ => colour,
        }
    }
}

/// Maps an RGB channel (0 to 255) to a step of the colour cube (0 to 5).
fn cube_step(channel: u8) -> u8 {
    channel.saturating_sub(35) / 40
}

/// The ANSI colour of the same hue: a mix of the channels that exceed two thirds of the strongest.
fn basic_colour(steps: [u8; 3]) -> Color {
    let strongest = steps.into_iter().max().unwrap_or(0);
    let mut index = 0;
    for (channel, step) in steps.into_iter().enumerate() {
        if step * 3 > strongest * 2 {
            index |= 1 << channel;
        }
    }
    match ANSI_COLOURS[index] {
        Color::Black | Color::Gray => Color::Reset,
        colour => colour,
    }
}
