//! What leaves the explorer: text for the clipboard, and a place for the editor.

use std::process::Command;

use crossterm::Command as _;
use crossterm::clipboard::CopyToClipboard;

use crate::model::Location;
use crate::source::checkout;

/// The escape that asks the terminal itself to copy `text`, which works over SSH too.
pub fn clipboard(text: &str) -> Vec<u8> {
    let mut escape = String::new();
    let _ = CopyToClipboard::to_clipboard_from(text).write_ansi(&mut escape);
    escape.into_bytes()
}

/// The user's editor on `location`. The error says why there is nothing to run.
pub fn editor(location: &Location) -> Result<Command, String> {
    let setting = ["VISUAL", "EDITOR"].iter().find_map(|name| {
        std::env::var(name)
            .ok()
            .filter(|value| !value.trim().is_empty())
    });
    let words = shlex::split(&setting.ok_or("set VISUAL or EDITOR to open source files")?)
        .unwrap_or_default();
    let (program, options) = words
        .split_first()
        .ok_or("VISUAL or EDITOR has an unclosed quote")?;
    // An absolute path cannot be taken for an option.
    let path = checkout::search(&location.file).and_then(|path| std::path::absolute(path).ok());
    let path = path.ok_or_else(|| format!("{} is not in this checkout", location.file))?;

    let mut command = Command::new(program);
    command.args(options);
    let (line, column) = (location.line.unwrap_or(1), location.column.unwrap_or(1));
    let mut place = path.clone().into_os_string();
    place.push(format!(":{line}:{column}"));
    match std::path::Path::new(program)
        .file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
    {
        "code" | "codium" | "code-insiders" | "cursor" => command.arg("--goto").arg(place),
        "subl" | "zed" | "hx" | "helix" => command.arg(place),
        "idea" | "clion" | "pycharm" | "rustrover" | "kate" => {
            command.args(["--line", &line.to_string()]).arg(path)
        }
        _ => command.arg(format!("+{line}")).arg(path),
    };
    // Our own standard input may be the log.
    if let Ok(terminal) = std::fs::File::open("/dev/tty") {
        command.stdin(terminal);
    }
    Ok(command)
}
