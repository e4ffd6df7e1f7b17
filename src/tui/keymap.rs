//! Key bindings: the defaults, and the user's changes.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::actions::{Action, HELP_ENTRIES, all_action_specs};
use super::suggest::unknown_name_message;

const NAMED_KEYS: [(&str, KeyCode); 16] = [
    ("Space", KeyCode::Char(' ')),
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Tab", KeyCode::Tab),
    ("Shift-Tab", KeyCode::BackTab),
    ("Backspace", KeyCode::Backspace),
    ("Delete", KeyCode::Delete),
    ("Insert", KeyCode::Insert),
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PageUp", KeyCode::PageUp),
    ("PageDown", KeyCode::PageDown),
];

const HOW_TO_WRITE_A_KEY: &str =
    r#"write one like "e", "E", "Ctrl-e", "Alt-e", "F5" or "PageDown""#;

/// There is no field for Shift, because a terminal sends the shifted character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct KeyCombination {
    code: KeyCode,
    control: bool,
    alt: bool,
}

impl KeyCombination {
    fn plain(code: KeyCode) -> Self {
        Self {
            code,
            control: false,
            alt: false,
        }
    }

    /// Parses a key as the config file writes it: "e", "E", "Ctrl-e", "Alt-e", "F5", "PageDown".
    fn parse(text: &str) -> Option<Self> {
        if let Some((modifier, rest)) = text.split_once('-') {
            if modifier.eq_ignore_ascii_case("ctrl") {
                // A terminal cannot tell Ctrl-A from Ctrl-a.
                let key = Self::parse(&rest.to_lowercase())?;
                return Some(Self {
                    control: true,
                    ..key
                });
            }
            if modifier.eq_ignore_ascii_case("alt") {
                let key = Self::parse(rest)?;
                return Some(Self { alt: true, ..key });
            }
        }
        if let Ok(character) = text.parse() {
            return Some(Self::plain(KeyCode::Char(character)));
        }
        if let Some(number) = text.strip_prefix(['F', 'f'])
            && let Ok(number @ 1..=12) = number.parse()
        {
            return Some(Self::plain(KeyCode::F(number)));
        }
        let (_, code) = NAMED_KEYS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(text))?;
        Some(Self::plain(*code))
    }
}

impl From<KeyEvent> for KeyCombination {
    fn from(event: KeyEvent) -> Self {
        let control = event.modifiers.contains(KeyModifiers::CONTROL);
        let alt = event.modifiers.contains(KeyModifiers::ALT);
        let code = event.code;
        let is_symbol = matches!(code, KeyCode::Char(typed) if !typed.is_alphanumeric());
        // Windows reports a character typed with AltGr as Ctrl plus Alt.
        if control && alt && is_symbol {
            return Self::plain(code);
        }
        Self { code, control, alt }
    }
}

impl fmt::Display for KeyCombination {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.control {
            out.write_str("Ctrl-")?;
        }
        if self.alt {
            out.write_str("Alt-")?;
        }
        match NAMED_KEYS.iter().find(|(_, code)| *code == self.code) {
            Some((name, _)) => out.write_str(name),
            None => write!(out, "{}", self.code),
        }
    }
}

#[derive(Clone)]
struct Binding {
    key: KeyCombination,
    action: Action,
    /// The action's name, if the binding comes from the user's config.
    bound_by_user_as: Option<&'static str>,
}

#[derive(Clone)]
pub struct Keymap {
    bindings: Vec<Binding>,
}

pub struct HelpLine {
    pub group: &'static str,
    /// The first key of each bound action on this line.
    pub keys: Vec<String>,
    pub help: &'static str,
}

impl Default for Keymap {
    fn default() -> Self {
        let mut bindings = Vec::new();
        for spec in all_action_specs() {
            for key in spec.keys.split(' ').filter_map(KeyCombination::parse) {
                bindings.push(Binding {
                    key,
                    action: spec.action,
                    bound_by_user_as: None,
                });
            }
        }
        Self { bindings }
    }
}

impl Keymap {
    /// Replaces an action's keys. Another action that had one of these keys by default loses that key.
    pub fn bind(&mut self, name: &str, keys: &[String]) -> Result<(), String> {
        let Some(spec) = all_action_specs().find(|spec| spec.name == name) else {
            let names = all_action_specs().map(|spec| spec.name);
            return Err(unknown_name_message("action", name, names));
        };
        self.bindings
            .retain(|binding| binding.action != spec.action);
        for text in keys {
            let Some(key) = KeyCombination::parse(text) else {
                return Err(format!("`{text}` is not a key: {HOW_TO_WRITE_A_KEY}"));
            };
            if let Some(taken) = self.bindings.iter().find(|binding| binding.key == key)
                && let Some(other) = taken.bound_by_user_as
            {
                return Err(format!("`{text}` is already bound to `{other}`"));
            }
            self.bindings.retain(|binding| binding.key != key);
            self.bindings.push(Binding {
                key,
                action: spec.action,
                bound_by_user_as: Some(spec.name),
            });
        }
        if self.label(&[Action::Quit, Action::Interrupt]).is_empty() {
            return Err("this leaves no key to quit with".into());
        }
        Ok(())
    }

    pub fn action(&self, event: KeyEvent) -> Option<Action> {
        let mut key = KeyCombination::from(event);
        // An unbound combination such as Ctrl-Down does what the key alone does.
        if !matches!(key.code, KeyCode::Char(_)) && self.bound_to(key).is_none() {
            key = KeyCombination::plain(key.code);
        }
        self.bound_to(key)
    }

    fn bound_to(&self, key: KeyCombination) -> Option<Action> {
        let binding = self.bindings.iter().find(|binding| binding.key == key)?;
        Some(binding.action)
    }

    /// The key to show for an action, if it has one.
    fn key(&self, action: Action) -> Option<String> {
        let binding = self
            .bindings
            .iter()
            .find(|binding| binding.action == action)?;
        Some(binding.key.to_string())
    }

    /// The first key of each action, separated by spaces: "n N".
    pub fn label(&self, actions: &[Action]) -> String {
        let keys: Vec<String> = actions
            .iter()
            .filter_map(|&action| self.key(action))
            .collect();
        keys.join(" ")
    }

    pub fn help(&self) -> Vec<HelpLine> {
        let mut lines = Vec::new();
        for entry in HELP_ENTRIES {
            let mut keys = Vec::new();
            for spec in entry.actions {
                keys.extend(self.key(spec.action));
            }
            if !keys.is_empty() {
                lines.push(HelpLine {
                    group: entry.group,
                    keys,
                    help: entry.help,
                });
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use crossterm::event::KeyCode::{
        BackTab, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
    };

    use super::*;
    use crate::tui::actions::Direction::{Back, Forward};
    use crate::tui::actions::{HelpEntry, Move, Pane, Switch};

    #[test]
    fn each_default_key_is_a_key_and_has_one_meaning() {
        let mut seen = HashSet::new();
        for spec in all_action_specs() {
            assert!(seen.insert(spec.name), "{}", spec.name);
            for text in spec.keys.split(' ') {
                assert_eq!(KeyCombination::parse(text).unwrap().to_string(), text);
                assert!(seen.insert(text), "{text}");
            }
        }
    }

    fn table_row(entry: &HelpEntry) -> String {
        let mut keys = Vec::new();
        let mut names = Vec::new();
        for spec in entry.actions {
            keys.push(format!("`{}`", spec.keys.replace(' ', "` `")));
            names.push(spec.name);
        }
        let keys = keys.join(", ");
        let names = names.join(", ");
        format!("| {keys} | {} | {names} |\n", entry.help)
    }

    #[test]
    fn the_manual_s_tables_are_made_from_the_actions() {
        let mut tables = String::new();
        for group in HELP_ENTRIES.chunk_by(|a, b| a.group == b.group) {
            tables += &format!("## {}\n\n", group[0].group);
            tables += "| Keys | | Names in `[keys]` |\n|---|---|---|\n";
            for entry in group {
                tables += &table_row(entry);
            }
            tables += "\n";
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
        let page = std::fs::read_to_string(path).unwrap();
        let introduction = &page[..page.find("## ").unwrap()];
        let wanted = format!("{introduction}{}\n", tables.trim_end());
        if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            std::fs::write(path, &wanted).unwrap();
            return;
        }
        assert_eq!(page, wanted, "run the tests with INSTA_UPDATE=always");
    }

    /// The keys of version 0.1.0 that are pressed alone.
    const PLAIN_KEYS: &[(KeyCode, Action)] = &[
        (Char('j'), Action::Move(Move::Line(Forward))),
        (Char('k'), Action::Move(Move::Line(Back))),
        (Down, Action::Move(Move::Line(Forward))),
        (Up, Action::Move(Move::Line(Back))),
        (Char(' '), Action::Move(Move::Page(Forward))),
        (Char('b'), Action::Move(Move::Page(Back))),
        (PageDown, Action::Move(Move::Page(Forward))),
        (PageUp, Action::Move(Move::Page(Back))),
        (Char('g'), Action::Move(Move::Edge(Back))),
        (Char('G'), Action::Move(Move::Edge(Forward))),
        (Home, Action::Move(Move::Edge(Back))),
        (End, Action::Move(Move::Edge(Forward))),
        (Char('h'), Action::Move(Move::Sideways(Back))),
        (Char('l'), Action::Move(Move::Sideways(Forward))),
        (Left, Action::Move(Move::Sideways(Back))),
        (Right, Action::Move(Move::Sideways(Forward))),
        (Char(':'), Action::GoTo),
        (Char('c'), Action::Cause),
        (Char('C'), Action::FirstError),
        (Char('e'), Action::Error(Forward)),
        (Char('E'), Action::Error(Back)),
        (Char('w'), Action::Warning(Forward)),
        (Char('W'), Action::Warning(Back)),
        (Char('/'), Action::Search),
        (Char('n'), Action::Match(Forward)),
        (Char('N'), Action::Match(Back)),
        (Char('&'), Action::Filter),
        (Char('*'), Action::SearchFailure),
        (Esc, Action::Cancel),
        (Enter, Action::Open),
        (Char('z'), Action::Switch(Switch::AllFolds)),
        (Char('s'), Action::Switch(Switch::Wrap)),
        (Char('t'), Action::Switch(Switch::Stamps)),
        (Char('x'), Action::Switch(Switch::Symbols)),
        (Char('R'), Action::Switch(Switch::Raw)),
        (Char('Z'), Action::Zoom),
        (Char('1'), Action::Toggle(Pane::Matrix)),
        (Char('2'), Action::Toggle(Pane::Failures)),
        (Tab, Action::Focus(Forward)),
        (BackTab, Action::Focus(Back)),
        (Char('{'), Action::Job(Back)),
        (Char('}'), Action::Job(Forward)),
        (Char('['), Action::Run(Back)),
        (Char(']'), Action::Run(Forward)),
        (Char('d'), Action::Diff),
        (Char('m'), Action::Grid),
        (Char('f'), Action::OnlyFailed),
        (Char('F'), Action::Follow),
        (Char('r'), Action::Rerun),
        (Char('v'), Action::Select),
        (Char('y'), Action::Copy),
        (Char('o'), Action::Edit),
        (Char('i'), Action::Notes),
        (Char('?'), Action::Help),
        (Char('q'), Action::Quit),
    ];

    /// The keys of version 0.1.0 that are pressed with Ctrl.
    const CONTROL_KEYS: &[(char, Action)] = &[
        ('d', Action::Move(Move::HalfPage(Forward))),
        ('u', Action::Move(Move::HalfPage(Back))),
        ('c', Action::Interrupt),
        ('l', Action::Redraw),
        ('z', Action::Suspend),
    ];

    #[test]
    fn the_keys_of_the_first_release_keep_their_meanings() {
        let keymap = Keymap::default();
        for &(code, action) in PLAIN_KEYS {
            assert_eq!(keymap.action(code.into()), Some(action), "{code}");
        }
        for &(letter, action) in CONTROL_KEYS {
            let key = KeyEvent::new(Char(letter), KeyModifiers::CONTROL);
            assert_eq!(keymap.action(key), Some(action), "Ctrl-{letter}");
        }
    }
}
