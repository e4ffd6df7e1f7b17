//! Builds the command that opens a source location in the user's editor.

use std::path::Path;
use std::process::Command;

use crate::model::Location;
use crate::platform::{programs, terminal};
use crate::source::checkout::LocalCheckout;

pub struct EditorLaunch {
    pub command: Command,
    /// A message to show after the editor exits.
    pub note: Option<String>,
}

/// The command that opens `location` in the user's editor. An error is a message for the user.
pub fn prepare(location: &Location, function: Option<&str>) -> Result<EditorLaunch, String> {
    let mut command = editor_command()?;
    let checkout = LocalCheckout::current();
    let Some(file) = checkout.file_of(location, function, true) else {
        return Err(format!("{} is not in this checkout", location.file));
    };
    let mut note = None;
    if file.is_guess {
        let shown = checkout.display_path(&file.path).display();
        note = Some(format!(
            "{shown} was a guess: the log names {}",
            location.file
        ));
    }
    add_location(&mut command, &file.path, location);
    // The editor must not inherit standard input, which may be the log.
    if let Ok(keyboard) = terminal::keyboard() {
        command.stdin(keyboard);
    }
    Ok(EditorLaunch { command, note })
}

fn editor_command() -> Result<Command, &'static str> {
    let mut settings = ["VISUAL", "EDITOR"].into_iter().flat_map(std::env::var);
    let setting = settings.find(|value| !value.trim().is_empty());
    let setting = setting.ok_or("set VISUAL or EDITOR to open source files")?;
    let words = programs::split_words(&setting).unwrap_or_default();
    let (program, options) = words
        .split_first()
        .ok_or("VISUAL or EDITOR has an unclosed quote")?;
    let mut command = programs::command(program);
    command.args(options);
    Ok(command)
}

/// `path` is absolute, so it cannot be taken for an option.
fn add_location(command: &mut Command, path: &Path, location: &Location) {
    let line = location.line.unwrap_or(1);
    let column = location.column.unwrap_or(1);
    let mut place = path.as_os_str().to_owned();
    place.push(format!(":{line}:{column}"));
    let program = Path::new(command.get_program())
        .file_stem()
        .unwrap_or_default();
    match program.to_string_lossy().into_owned().as_str() {
        "code" | "codium" | "code-insiders" | "cursor" => command.arg("--goto").arg(place),
        "subl" | "zed" | "hx" | "helix" => command.arg(place),
        "idea" | "clion" | "pycharm" | "rustrover" | "kate" => {
            command.arg("--line").arg(line.to_string()).arg(path)
        }
        _ => command.arg(format!("+{line}")).arg(path),
    };
}
