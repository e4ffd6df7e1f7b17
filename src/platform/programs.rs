//! Finds a program by name, and splits a setting such as `EDITOR` into words.

use std::ffi::OsStr;
use std::process::Command;

/// Like `Command::new`, but on Windows also finds `.cmd` files, such as `npm` and `code`.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    #[cfg(windows)]
    if let Ok(path) = which::which(&program) {
        return Command::new(path);
    }
    Command::new(program)
}

/// The user's shell, set to run `line`.
pub fn shell_command(line: &str) -> Command {
    let (variable, usual, flag) = match cfg!(windows) {
        true => ("COMSPEC", "cmd", "/C"),
        false => ("SHELL", "sh", "-c"),
    };
    let shell = std::env::var_os(variable).filter(|shell| !shell.is_empty());
    let mut command = Command::new(shell.unwrap_or(usual.into()));
    command.args([flag, line]);
    command
}

/// Splits a setting such as `code --wait` into words. `None` if a quote is not closed.
pub fn split_words(setting: &str) -> Option<Vec<String>> {
    if cfg!(windows) {
        return split_as_on_windows(setting);
    }
    shlex::split(setting)
}

/// Only double quotes group words, and a backslash is part of a path.
fn split_as_on_windows(setting: &str) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    let mut is_quoted = false;
    for character in setting.chars() {
        if character == '"' {
            is_quoted = !is_quoted;
        } else if character.is_whitespace() && !is_quoted {
            words.push(String::new());
        } else {
            words.last_mut()?.push(character);
        }
    }
    words.retain(|word| !word.is_empty());
    if is_quoted { None } else { Some(words) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        assert_eq!(
            split_as_on_windows(r"C:\Tools\vim.exe").unwrap(),
            [r"C:\Tools\vim.exe"]
        );
        let words = split_as_on_windows(r#""C:\Program Files\It's\code.cmd"  --wait"#).unwrap();
        assert_eq!(words, [r"C:\Program Files\It's\code.cmd", "--wait"]);
        assert_eq!(split_as_on_windows("\"code"), None);
    }
}
