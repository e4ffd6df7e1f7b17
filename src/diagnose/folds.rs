//! Classifies and summarises runs of lines that fold to one row: stack frames, asides, progress, repeats and commands.
//!
//! An aside is a block of secondary detail that a `[[wording]]` table matches, such as an overload candidate or an idle
//! thread.

use super::extract::{best_frame, symbols};
use crate::line::is_command;
use crate::model::Frame;
use crate::rules::{Phrase, PhraseRole, Wording, has_match};
use crate::text::path::file_name;

const SHORTEST_ASIDE: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldClass {
    Other,
    Frame,
    Progress,
    Command,
    /// A copy of the line before.
    Repeat,
    Aside {
        /// The aside's index among those of the wording.
        kind: u16,
        is_first_line: bool,
    },
}

impl FoldClass {
    fn first_of_aside(kind: u16) -> Self {
        Self::Aside {
            kind,
            is_first_line: true,
        }
    }

    fn rest_of_aside(kind: u16) -> Self {
        Self::Aside {
            kind,
            is_first_line: false,
        }
    }

    /// How many lines in a row make a fold.
    pub fn shortest_fold(self, wording: &Wording) -> u64 {
        match self {
            Self::Other => u64::MAX,
            Self::Command => 1,
            Self::Frame | Self::Repeat => 3,
            Self::Progress => 4,
            Self::Aside { kind, .. } => aside(wording, kind)
                .and_then(|aside| aside.shortest)
                .unwrap_or(SHORTEST_ASIDE),
        }
    }

    pub fn joins(self, other: Self) -> bool {
        match (self, other) {
            (Self::Other, _) => false,
            // Build tools print each command between their progress lines.
            (Self::Progress | Self::Command, Self::Progress | Self::Command) => true,
            (Self::Aside { kind, .. }, Self::Aside { kind: other, .. }) => kind == other,
            _ => self == other,
        }
    }

    pub fn starts_aside(self) -> bool {
        matches!(self, Self::Aside { is_first_line, .. } if is_first_line)
    }
}

/// The start of a line and of its neighbours, all without prefixes.
#[derive(Clone, Copy)]
pub struct LineWithNeighbours<'a> {
    pub before: &'a str,
    pub text: &'a str,
    pub after: &'a str,
}

/// The class of a line that follows one of the class `above`.
pub fn classify(wording: &Wording, above: FoldClass, line: LineWithNeighbours) -> FoldClass {
    if let Some(aside) = aside_class(wording, above, line) {
        aside
    } else if wording.is_progress(line.text) {
        FoldClass::Progress
    } else if is_command(line.text) {
        FoldClass::Command
    } else if is_in_frame(wording, line) {
        FoldClass::Frame
    } else if line.text == line.before && !line.text.is_empty() {
        FoldClass::Repeat
    } else {
        FoldClass::Other
    }
}

pub fn is_long_command(wording: &Wording, text: &str) -> bool {
    !wording.is_progress(text) && is_command(text)
}

fn aside(wording: &Wording, kind: u16) -> Option<&Phrase> {
    wording.with_role(PhraseRole::Aside).nth(kind.into())
}

fn aside_class(wording: &Wording, above: FoldClass, line: LineWithNeighbours) -> Option<FoldClass> {
    if let FoldClass::Aside { kind, .. } = above
        && let Some(open) = aside(wording, kind)
    {
        if open.matches(line.text) {
            return Some(FoldClass::first_of_aside(kind));
        }
        if has_match(&open.body, line.text) || (open.snippet && is_in_snippet(line)) {
            return Some(FoldClass::rest_of_aside(kind));
        }
    }
    for (kind, aside) in (0..).zip(wording.with_role(PhraseRole::Aside)) {
        if aside.matches(line.text) {
            return Some(FoldClass::first_of_aside(kind));
        }
        if let Some(before) = &aside.before
            && aside.matches(line.after)
            && before.matches(line.text)
        {
            return Some(FoldClass::rest_of_aside(kind));
        }
    }
    None
}

fn is_in_snippet(line: LineWithNeighbours) -> bool {
    let after_number = line
        .text
        .trim_start_matches(|next: char| next == ' ' || next.is_ascii_digit());
    after_number.starts_with('|') || is_underline(line.text) || is_underline(line.after)
}

fn is_underline(text: &str) -> bool {
    let marks = text.trim();
    !marks.is_empty() && marks.bytes().all(|byte| matches!(byte, b'^' | b'~' | b' '))
}

fn is_in_frame(wording: &Wording, line: LineWithNeighbours) -> bool {
    wording.is_frame(line.text)
        || wording.ends_frame(line.before, line.text)
        || wording.starts_frame(line.text, line.after)
        || (is_underline(line.text) && wording.is_frame(line.after))
}

/// Lines that are folded together.
pub struct FoldedRun {
    pub class: FoldClass,
    pub lines: u64,
    /// How many asides start in them.
    pub asides: u64,
    /// The text of the first few lines, followed by that of the last few.
    pub ends: Vec<String>,
}

/// The one row that stands for a run.
pub fn summary(wording: &Wording, run: &FoldedRun) -> String {
    let contents: Vec<&str> = run
        .ends
        .iter()
        .map(|line| wording.prefixes.content(line))
        .collect();
    let count = run.lines;
    match run.class {
        FoldClass::Frame => stack_summary(wording, count, &contents),
        FoldClass::Aside { kind, .. } => aside_summary(wording, kind, run, &contents),
        FoldClass::Command if count == 1 => command_summary(contents.last().unwrap_or(&"")),
        FoldClass::Command | FoldClass::Progress => progress_summary(wording, count, &contents),
        FoldClass::Repeat | FoldClass::Other => format!("the same line {count} more times"),
    }
}

fn aside_summary(wording: &Wording, kind: u16, run: &FoldedRun, lines: &[&str]) -> String {
    let aside = aside(wording, kind);
    let name = aside
        .and_then(|aside| aside.name.as_deref())
        .unwrap_or("aside");
    let mut summary = match run.asides {
        0 | 1 => name.to_owned(),
        several => format!("{several} {name}s"),
    };
    if run.lines > run.asides {
        summary += &format!(" · {} lines", run.lines);
    }
    if aside.is_some_and(|aside| aside.has_frames)
        && let Some(frame) = best_frame(lines, wording)
        && frame.is_own
    {
        summary += &format!(" · {}", frame_summary(&frame));
    }
    summary
}

fn stack_summary(wording: &Wording, count: u64, lines: &[&str]) -> String {
    if let Some(frame) = best_frame(lines, wording) {
        return format!("{count} lines of stack · {}", frame_summary(&frame));
    }
    let first = lines.first().unwrap_or(&"").split_whitespace();
    let is_address = |word: &&str| word.starts_with("0x") || word.starts_with('#');
    let words: Vec<&str> = first.skip_while(is_address).collect();
    let frame = symbols::tidy(&words.join(" "));
    format!("{count} lines of stack · {frame}")
}

fn frame_summary(frame: &Frame) -> String {
    let place = frame.location.short();
    match &frame.function {
        Some(function) => format!("{function} at {place}"),
        None => place,
    }
}

fn progress_summary(wording: &Wording, count: u64, lines: &[&str]) -> String {
    let last = lines.last().unwrap_or(&"");
    match lines.iter().rev().find_map(|line| wording.reached(line)) {
        Some(reached) => format!("{count} progress lines, to {reached}"),
        None if is_command(last) => format!("{count} progress and command lines"),
        None => format!("{count} progress lines · {}", last.trim()),
    }
}

/// The program, with its source file or else its output: `gcc … -c cart.c · a command of 40 words`.
fn command_summary(command: &str) -> String {
    let words: Vec<&str> = command
        .split_whitespace()
        .map(|word| word.trim_matches('"'))
        .collect();
    let program = program(&words).unwrap_or_default();
    let subject = subject(&words, "-c")
        .or_else(|| subject(&words, "-o"))
        .unwrap_or_default();
    format!("{program} …{subject} · a command of {} words", words.len())
}

/// The name of the program that does the work, after any change of folder and any compiler cache.
fn program<'a>(words: &[&'a str]) -> Option<&'a str> {
    let mut start = 0;
    if matches!(words.first(), Some(&("cd" | ":")))
        && let Some(and) = words.iter().position(|word| *word == "&&")
    {
        start = and + 1;
    }
    let mut names = words[start..].iter().map(|word| file_name(word));
    names.find(|name| !name.ends_with("ccache"))
}

/// The last `flag`, and the name of the file after it.
fn subject(words: &[&str], flag: &str) -> Option<String> {
    let position = words.iter().rposition(|word| *word == flag)?;
    let path = words.get(position + 1)?;
    if path.starts_with('-') {
        return None;
    }
    Some(format!(" {flag} {}", file_name(path)))
}
