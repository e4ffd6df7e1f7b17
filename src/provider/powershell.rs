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
use crate::text::rows::{self, Console};

/// Every error record has this, however narrow the console is.
pub const CATEGORY: &str = "    + CategoryInfo";
const ID: &str = "    + Fully";
const NATIVE: &str = "NativeCommandError";
/// A record has at most this many lines, on the narrowest console.
const LONGEST_RECORD: usize = 60;
/// The width of a console that broke no line.
const UNBOUNDED: usize = usize::MAX;

/// How some lines stand to a program's record.
pub enum Record {
    Absent,
    /// They may be the start of one.
    Unfinished,
    /// They are one. The program's own text starts at this offset in the first.
    Whole { text_start: usize },
}

/// `lines` start where a record may, and end where one may. None of them is broken into rows.
pub fn record_in(lines: &[&str]) -> Record {
    let program = lines.first().filter(|first| first.contains(" :"));
    let Some(program) = program.and_then(|first| pattern!(r"^\S+ :(?: |$)").find(first)) else {
        return Record::Absent;
    };
    let is_position = |line: &&str| line.ends_with(|last: char| last.is_ascii_digit());
    let is_command = |line: &&str| line.starts_with("+ ");
    let has_form = lines.get(1).is_none_or(is_position) && lines.get(2).is_none_or(is_command);
    if !has_form || lines.len() > LONGEST_RECORD {
        return Record::Absent;
    }
    let Some((last, record)) = lines.split_last() else {
        return Record::Absent;
    };
    let unbroken: String = record.concat().split_whitespace().collect();
    if last.trim().is_empty() && unbroken.ends_with(NATIVE) {
        let text_start = program.end();
        return Record::Whole { text_start };
    }
    Record::Unfinished
}

/// The console on which PowerShell wrote `rows`, which hold an error record.
pub fn console_of(rows: &[&str]) -> Console {
    let mut narrowest = 0;
    let mut own_rows = Vec::new();
    let mut record_width = None;
    let mut is_in_record = false;
    for (index, &row) in rows.iter().enumerate() {
        if row.starts_with(CATEGORY) {
            narrowest = narrowest.max(rows::columns(row));
            let is_broken = rows.get(index + 1).is_some_and(|next| !next.starts_with(ID));
            if is_broken {
                record_width.get_or_insert(rows::columns(row));
            }
            is_in_record = true;
        }
        // A record's last lines are padded in a way of their own.
        is_in_record &= row != " " && !row.is_empty();
        own_rows.push(if is_in_record { "" } else { row });
    }
    if let Some(width) = record_width {
        return Console::of_width(&own_rows, width);
    }
    Console::likeliest(&own_rows, narrowest).unwrap_or(Console {
        width: UNBOUNDED,
        keeps_words: true,
    })
}
