//! Styles by role. The defaults are made of the terminal's own sixteen colours, so they suit a dark or a light one.

use ratatui::style::{Color, Modifier, Style};

use super::suggest::unknown_name_message;
use crate::history::test_table::TestOutcome;
use crate::model::{Claims, Recurrence, Role, Status};
use crate::render::StatusIcon;
use crate::render::paint::TextStyle;

pub const PLAIN: Style = Style::new();
const BOLD: Style = PLAIN.add_modifier(Modifier::BOLD);
const DIM: Style = PLAIN.add_modifier(Modifier::DIM);
const REVERSED: Style = PLAIN.add_modifier(Modifier::REVERSED);
/// Underlined, so that it differs from a search's match without colour too.
const HIGHLIGHT: Style = REVERSED
    .bg(Color::Reset)
    .add_modifier(Modifier::UNDERLINED)
    .remove_modifier(Modifier::DIM);

macro_rules! roles {
    ($($role:ident: $default:expr,)+) => {
        /// A field's name is its role's name in `[theme]`.
        #[derive(Clone)]
        pub struct Theme {
            $(pub $role: Style,)+
        }

        impl Default for Theme {
            fn default() -> Self {
                Self { $($role: $default,)+ }
            }
        }

        const ROLES: &[&str] = &[$(stringify!($role),)+];

        impl Theme {
            fn role_named(&mut self, name: &str) -> Option<&mut Style> {
                match name {
                    $(stringify!($role) => Some(&mut self.$role),)+
                    _ => None,
                }
            }
        }
    };
}

roles! {
    error: BOLD.fg(Color::Red),
    warning: PLAIN.fg(Color::Yellow),
    good: PLAIN.fg(Color::Green),
    infrastructure: BOLD.fg(Color::Magenta),
    place: PLAIN.fg(Color::Cyan),
    fold: DIM.fg(Color::Cyan),
    key: BOLD.fg(Color::Cyan),
    focus: PLAIN.fg(Color::Cyan),
    strong: BOLD,
    faint: DIM,
    selected: REVERSED,
    matched: REVERSED.fg(Color::Yellow).bg(Color::Reset).remove_modifier(Modifier::DIM),
    highlight1: HIGHLIGHT.fg(Color::Cyan),
    highlight2: HIGHLIGHT.fg(Color::Green),
    highlight3: HIGHLIGHT.fg(Color::Magenta),
    highlight4: HIGHLIGHT.fg(Color::LightBlue),
    highlight5: HIGHLIGHT.fg(Color::Gray),
    difference: REVERSED.add_modifier(Modifier::BOLD),
    comment: DIM,
    string: PLAIN.fg(Color::Green),
    constant: PLAIN.fg(Color::Yellow),
    keyword: PLAIN.fg(Color::Magenta),
    name: PLAIN.fg(Color::Cyan),
}

impl Theme {
    /// Gives a role a style such as `bold red on black`.
    pub fn set(&mut self, role: &str, style: &str) -> Result<(), String> {
        let Some(role_style) = self.role_named(role) else {
            return Err(unknown_name_message("role", role, ROLES.iter().copied()));
        };
        *role_style = parse_style(style)?;
        Ok(())
    }

    /// The theme for a job that a later run has replaced, or for a step that passed. Only current failures are red.
    pub fn without_red(&self) -> Self {
        Self {
            error: self.strong,
            ..self.clone()
        }
    }

    /// The colours come round again after the fifth.
    pub fn of_highlight(&self, colour: usize) -> Style {
        let styles = [
            self.highlight1,
            self.highlight2,
            self.highlight3,
            self.highlight4,
            self.highlight5,
        ];
        styles[colour % styles.len()]
    }

    pub fn of_icon(&self, icon: StatusIcon) -> Style {
        match icon {
            StatusIcon::Status(Status::Failed) => self.error,
            StatusIcon::Status(Status::Passed) => self.good,
            StatusIcon::Status(Status::Running) => self.key,
            StatusIcon::Status(Status::Cancelled) | StatusIcon::Allowed => self.warning,
            StatusIcon::FailedBefore => PLAIN,
            StatusIcon::Infrastructure => self.infrastructure,
            _ => self.faint,
        }
    }

    /// The style that stands for one of the text report's.
    pub fn of_text_style(&self, style: TextStyle) -> Style {
        match style {
            TextStyle::Plain => PLAIN,
            TextStyle::Bold => self.strong,
            TextStyle::Dim => self.faint,
            TextStyle::Red => self.error,
            TextStyle::Green => self.good,
            TextStyle::Yellow => self.warning,
            TextStyle::Magenta => self.infrastructure,
            TextStyle::Cyan => self.place,
        }
    }

    pub fn of_role(&self, role: Role) -> Style {
        match role {
            Role::Cause => self.error,
            Role::Error | Role::Consequence => self.error.remove_modifier(Modifier::BOLD),
            Role::Warning => self.warning,
        }
    }

    pub fn of_history(&self, history: Recurrence) -> Style {
        match history {
            Recurrence::New => self.error,
            Recurrence::Flaky | Recurrence::Intermittent | Recurrence::Recurring => self.warning,
            Recurrence::Fixed => self.good,
            Recurrence::Persistent | Recurrence::Unknown => PLAIN,
        }
    }

    pub fn of_base(&self, claims: &Claims) -> Style {
        match claims.on_base {
            Some(false) if claims.is_current => self.error,
            Some(false) => PLAIN,
            Some(true) => self.warning,
            None => self.faint,
        }
    }

    pub fn of_outcome(&self, outcome: TestOutcome, is_current: bool) -> Style {
        match outcome {
            TestOutcome::Failed if is_current => self.error,
            TestOutcome::Failed => PLAIN,
            TestOutcome::Flaky => self.warning,
            TestOutcome::Passed => self.good,
            _ => self.faint,
        }
    }
}

pub fn sign_of(role: Role) -> &'static str {
    match role {
        Role::Cause | Role::Error => "✗",
        Role::Consequence => "↳",
        Role::Warning => "▲",
    }
}

fn parse_style(text: &str) -> Result<Style, String> {
    let mut style = PLAIN;
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        style = match word {
            "plain" => style,
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => {
                let colour = words.next().ok_or("`on` needs a colour after it")?;
                style.bg(parse_colour(colour)?)
            }
            colour => style.fg(parse_colour(colour)?),
        };
    }
    Ok(style)
}

fn parse_colour(word: &str) -> Result<Color, String> {
    const ADVICE: &str = r#"write a style like "bold red", "208" or "black on #ffd700""#;
    word.parse()
        .map_err(|_| format!("`{word}` is not a colour or an attribute: {ADVICE}"))
}
