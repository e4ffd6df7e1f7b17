//! The error record that Windows PowerShell puts around the first line that a program writes to stderr.
//!
//! ```text
//! cargo :    Compiling shop v0.1.0
//! At line:1 char:1
//! + cargo build 2>&1 > build.log
//! + ~~~~~~~~~~~~~~~~~~~~~~~~~~~~
//!     + CategoryInfo          : NotSpecified: (   Compiling shop v0.1.0:String) [], RemoteException
//!     + FullyQualifiedErrorId : NativeCommandError
//! ```
//!
//! The second line is in the user's language. From there on, stderr is broken at the console's width.

use crate::text::pattern;
use crate::text::wrapped::{self, Console};

/// The start of a line that every error record has, however narrow the console is.
pub const CATEGORY: &str = "    + CategoryInfo";
const ID: &str = "    + Fully";
const NATIVE: &str = "NativeCommandError";
/// A record has at most this many lines, on the narrowest console.
pub const LONGEST_RECORD: usize = 60;
/// A record's longest row may be short of the console's width by a word.
const LONGEST_WORD: usize = 20;

/// Whether some lines are an error record.
pub enum ErrorRecord {
    Absent,
    /// The lines may be the start of a record.
    Unfinished,
    /// The lines are a whole record. The program's own text starts at `text_start` in the first line.
    Whole {
        text_start: usize,
    },
}

/// Tests whether `lines`, from first to last, are one record. Lines that the console wrapped must already be joined.
pub fn record_in(lines: &[&str]) -> ErrorRecord {
    let program = lines.first().filter(|first| first.contains(" :"));
    let Some(program) = program.and_then(|first| pattern!(r"^\S+ :(?: |$)").find(first)) else {
        return ErrorRecord::Absent;
    };
    let is_position = |line: &&str| line.ends_with(|last: char| last.is_ascii_digit());
    let is_command = |line: &&str| line.starts_with("+ ");
    let has_form = lines.get(1).is_none_or(is_position) && lines.get(2).is_none_or(is_command);
    if !has_form || lines.len() > LONGEST_RECORD {
        return ErrorRecord::Absent;
    }
    let Some((last, record)) = lines.split_last() else {
        return ErrorRecord::Absent;
    };
    let unbroken: String = record.concat().split_whitespace().collect();
    if last.trim().is_empty() && unbroken.ends_with(NATIVE) {
        let text_start = program.end();
        return ErrorRecord::Whole { text_start };
    }
    ErrorRecord::Unfinished
}

/// Infers the console on which PowerShell wrote `rows`, which start at or just before an error record.
pub fn console_of(rows: &[&str]) -> Console {
    let mut narrowest = 0;
    let mut is_record_broken = false;
    let mut is_in_record = false;
    let mut own_rows = Vec::new();
    for (index, &row) in rows.iter().enumerate() {
        if row.starts_with(CATEGORY) {
            is_record_broken |= rows
                .get(index + 1)
                .is_some_and(|next| !next.starts_with(ID));
            is_in_record = true;
        }
        // A record's last lines are padded differently from other rows, so they are blanked.
        is_in_record &= row != " " && !row.is_empty();
        own_rows.push(if is_in_record { "" } else { row });
        if is_in_record || row.starts_with("+ ~") {
            narrowest = narrowest.max(wrapped::columns(row));
        }
    }
    if is_record_broken {
        let (width, _) = Console::likeliest_width(&own_rows, narrowest..=narrowest + LONGEST_WORD);
        return Console::of_width(&own_rows, width);
    }

    // On a wide console, rows of equal length do not show its width. Rows that end in a blank do.
    let ends_in_blank = |pair: &&[&str]| pair[0].ends_with(' ');
    let pairs = own_rows.windows(2).filter(ends_in_blank);
    let broken: Vec<&str> = pairs.flat_map(|pair| [pair[0], pair[1], ""]).collect();
    let widths = narrowest..=*wrapped::TERMINAL_WIDTHS.end();
    let (width, breaks) = Console::likeliest_width(&broken, widths);
    let unbounded = Console {
        width: usize::MAX,
        keeps_words: true,
    };
    match breaks {
        0 => Console::detect(&own_rows).unwrap_or(unbounded),
        _ => Console { width, ..unbounded },
    }
}
