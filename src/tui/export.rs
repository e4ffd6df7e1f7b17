//! Saves lines to a file, or gives them to a command that the user typed.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use super::update::Event;
use crate::engine::Report;
use crate::platform::files::FileId;
use crate::platform::{child, programs, terminal};
use crate::search::export::{Export, Exported};
use crate::source::reason;
use crate::text::{count, sanitized};

pub fn save(report: &Report, export: Export, path: PathBuf, may_replace: bool) -> Event {
    let name = path.display().to_string();
    if is_input(report, &path) {
        return Event::Message(format!("{name} is an input, and whyred never changes one"));
    }
    let opened = if may_replace {
        File::create(&path)
    } else {
        File::create_new(&path)
    };
    let written = match opened {
        Err(_) if path.is_dir() => {
            return Event::Message(format!("{name} is a folder; give a file's name"));
        }
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            return Event::FileExists { export, path };
        }
        opened => opened.and_then(|file| export.write(report, &mut BufWriter::new(file))),
    };
    Event::Message(match written {
        Ok(exported) => format!(
            "saved {} to {name}{}",
            count(exported.lines, "line"),
            remark_on(&exported)
        ),
        Err(error) => format!("cannot save to {name}: {}", reason(&error)),
    })
}

/// Whether `path` is the file of a log, of the archive that holds one, or of standard input.
fn is_input(report: &Report, path: &Path) -> bool {
    let id_of = |path: &Path| {
        fs::metadata(path)
            .ok()
            .filter(fs::Metadata::is_file)
            .map(|file| FileId::from_metadata(&file))
    };
    let Some(id) = id_of(path) else {
        return false;
    };
    let sources = report.logs.iter().map(|log| Path::new(&log.source));
    let mut inputs = sources
        .flat_map(Path::ancestors)
        .chain([Path::new("/dev/stdin")]);
    inputs.any(|input| id_of(input) == Some(id))
}

fn remark_on(exported: &Exported) -> &'static str {
    if exported.has_masked {
        ", with secrets masked"
    } else {
        ""
    }
}

/// Runs the command on the terminal, and waits for Enter so that its output can be read. Returns what to say then.
pub fn pipe(report: &Report, export: &Export, command: &str) -> String {
    let _ = writeln!(io::stdout(), "| {}", sanitized(command));
    let outcome = match run_with_input(report, export, command) {
        Ok((status, _)) if !status.success() => format!(
            "the command ended with status {}",
            child::shell_status(status)
        ),
        Ok((_, Some(exported))) => format!(
            "piped {}{}",
            count(exported.lines, "line"),
            remark_on(&exported)
        ),
        Ok((_, None)) => "the command did not read all lines".to_owned(),
        Err(error) => format!("cannot run the command: {}", reason(&error)),
    };
    let _ = write!(io::stdout(), "\n[{outcome}; Enter goes back] ");
    let _ = io::stdout().flush();
    if let Ok(keyboard) = terminal::keyboard() {
        let _ = BufReader::new(keyboard).read_line(&mut String::new());
    }
    outcome
}

fn run_with_input(
    report: &Report,
    export: &Export,
    command: &str,
) -> io::Result<(ExitStatus, Option<Exported>)> {
    let mut child = programs::shell_command(command)
        .stdin(Stdio::piped())
        .spawn()?;
    // A command such as `head` may stop reading.
    let exported = child
        .stdin
        .take()
        .and_then(|input| export.write(report, &mut BufWriter::new(input)).ok());
    Ok((child.wait()?, exported))
}
