//! The list of keys.

use ratatui::text::{Line, Span};

use crate::tui::keymap::HelpLine;
use crate::tui::state::State;

const KEYS_COLUMN: usize = 7;

/// The groups of keys, dealt in order into columns of about one length.
pub fn columns(state: &State, column_count: usize) -> Vec<Vec<Line<'static>>> {
    let lines = state.settings.keymap.help();
    let groups: Vec<&[HelpLine]> = lines.chunk_by(|a, b| a.group == b.group).collect();
    let even_height = (lines.len() + groups.len()).div_ceil(column_count);
    let mut columns = vec![Vec::new(); column_count];
    let mut dealt = 0;
    for group in groups {
        let middle = dealt + group.len() / 2;
        let column = &mut columns[(middle / even_height).min(column_count - 1)];
        let heading = format!(" {}", group[0].group);
        column.push(Line::styled(heading, state.settings.theme.strong));
        column.extend(group.iter().map(|line| help_line(state, line)));
        dealt += group.len() + 1;
    }
    columns
}

fn help_line(state: &State, line: &HelpLine) -> Line<'static> {
    let mut keys = line.keys.join(" ");
    if keys.len() > KEYS_COLUMN {
        keys = keys.replace("Ctrl-", "^").replace(" Shift-Tab", "");
    }
    let keys = Span::styled(format!(" {keys:KEYS_COLUMN$} "), state.settings.theme.key);
    Line::from(vec![keys, Span::raw(line.help)])
}
