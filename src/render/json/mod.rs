//! Reports as JSON. The shapes are a contract: see `docs/json.md`.

mod report;
mod tables;

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::engine::Report;
use crate::model::Target;
use crate::text::is_hidden;

pub use report::write;
pub use tables::{write_tests, write_times, write_triage, write_warnings};

/// The serializer writes a few bytes at a time, which is cheap only into a buffer of a known type.
fn write_document(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut buffered = BufWriter::new(out);
    write_value(document, &mut buffered)?;
    buffered.into_inner()?;
    Ok(())
}

/// Writes one line of JSON.
pub fn write_value(value: &impl Serialize, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::with_formatter(&mut *out, EscapeControls);
    value.serialize(&mut serializer)?;
    writeln!(out)
}

#[derive(Serialize)]
struct ProblemJson<'a> {
    source: &'a str,
    message: &'a str,
}

fn problems(report: &Report) -> Vec<ProblemJson<'_>> {
    let problems = report.problems.iter().map(|problem| ProblemJson {
        source: &problem.source,
        message: &problem.message,
    });
    problems.collect()
}

/// A list that is made while it is written, since it may have a million items.
struct Streamed<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

struct Names<'a>(&'a [Target]);

impl Serialize for Names<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|target| &**target))
    }
}

/// A signature.
struct Hex(u64);

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:016x}", self.0))
    }
}

/// Escapes even the control characters that JSON allows in a string, since a terminal would act on them.
struct EscapeControls;

impl Formatter for EscapeControls {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        // A fold has no early exit, so it tests many bytes at once.
        let is_plain = fragment
            .bytes()
            .fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
        if is_plain || !fragment.contains(is_hidden) {
            return out.write_all(fragment.as_bytes());
        }
        for character in fragment.chars() {
            if is_hidden(character) {
                write!(out, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(out, "{character}")?;
            }
        }
        Ok(())
    }
}
