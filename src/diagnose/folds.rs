//! Runs of lines that are worth one row: stack frames, progress, repeats and long commands.

use super::{prefix, symbols, trace};

/// A compiler's command line is folded from this many bytes on.
pub const LONG_COMMAND: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Other,
    Frame,
    Progress,
    Command,
    /// The same text as the line before.
    Repeat,
}

impl Class {
    /// How many lines in a row make a fold.
    pub fn shortest_fold(self) -> u64 {
        match self {
            Self::Other => u64::MAX,
            Self::Command => 1,
            Self::Frame | Self::Repeat => 3,
            Self::Progress => 4,
        }
    }

    /// Build tools print each command between their progress lines, so the two fold together.
    pub fn joins(self, other: Self) -> bool {
        let is_work = |class| matches!(class, Self::Progress | Self::Command);
        self != Self::Other && (self == other || is_work(self) && is_work(other))
    }
}

/// The class of a line, given its start and those of its neighbours, all without prefixes.
pub fn classify(before: &str, text: &str, after: &str) -> Class {
    if is_progress(text) {
        Class::Progress
    } else if is_command(text) {
        Class::Command
    } else if trace::is_frame(text) || trace::is_half_frame(before, text, after) {
        Class::Frame
    } else if text == before && !text.is_empty() {
        Class::Repeat
    } else {
        Class::Other
    }
}

/// How far a build tool says that it is: `[12/340]` or `[ 42%]`.
pub fn progress(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('[')?;
    let inner = inner[..inner.bytes().take(20).position(|byte| byte == b']')?].trim();
    let is_number = |text: &str| {
        !text.is_empty()
            && text
                .trim()
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b',')
    };
    let fits = inner.strip_suffix('%').is_some_and(is_number)
        || inner
            .split_once('/')
            .is_some_and(|(done, all)| is_number(done) && is_number(all));
    fits.then_some(inner)
}

pub fn is_progress(text: &str) -> bool {
    const STARTS: [&str; 34] = [
        "Compiling ",
        "Checking ",
        "Downloading",
        "Downloaded",
        "Download ",
        "Fresh ",
        "Installing ",
        "Collecting ",
        "Fetching ",
        "Unpacking ",
        "Preparing to unpack",
        "Selecting previously",
        "Setting up ",
        "Get:",
        "Progress (",
        "Receiving objects",
        "Resolving deltas",
        "remote: Co",
        "Updating files",
        "Requirement already",
        "Using cached",
        "Scanning dependencies",
        "Consolidate compiler",
        "-- Looking for",
        "-- Performing Test",
        "-- Installing",
        "-- Up-to-date",
        "-- Detecting",
        "-- Check",
        "checking ",
        "PASS: ",
        "go: downloading",
        "=== RUN",
        "--- PASS",
    ];
    let bare = text.trim_start();
    let Some(&first) = bare.as_bytes().first() else {
        return false;
    };
    progress(bare).is_some()
        || STARTS
            .iter()
            .any(|start| start.as_bytes()[0] == first && bare.starts_with(start))
        || (bare.starts_with("test ") && bare.ends_with("... ok"))
}

pub(super) fn is_command(text: &str) -> bool {
    let text = text.as_bytes();
    let flags = || {
        memchr::memchr_iter(b'-', text)
            .filter(|&at| at > 0 && text[at - 1] == b' ')
            .take(4)
            .count()
    };
    let switches = || {
        text.windows(3)
            .filter(|three| three.starts_with(b" /") && three[2].is_ascii_alphabetic())
            .count()
    };
    let is_diagnostic = || {
        ["error", "warning", "note"]
            .iter()
            .any(|word| memchr::memmem::find(text, format!(" {word}: ").as_bytes()).is_some())
    };
    text.len() >= LONG_COMMAND && (flags() >= 4 || flags() + switches() >= 4) && !is_diagnostic()
}

/// The one row for `count` lines. `lines` holds the text of the first ones and, at its end, of the last one.
pub fn summary(class: Class, count: u64, lines: &[String]) -> String {
    let contents = || lines.iter().map(|line| prefix::content(line));
    let last = contents().next_back().unwrap_or_default();
    match class {
        Class::Frame => {
            let own = trace::own_frame(contents()).map(|(frame, _)| frame);
            let frame = own
                .or_else(|| contents().next().map(str::trim))
                .unwrap_or_default();
            format!("{count} lines of stack · {}", symbols::tidy(frame))
        }
        Class::Command if count == 1 => command_summary(last),
        Class::Command | Class::Progress => match contents()
            .rev()
            .find_map(|line| progress(line.trim_start()))
        {
            Some(reached) => format!("{count} progress lines, to {reached}"),
            None if is_command(last) => format!("{count} progress and command lines"),
            None => format!("{count} progress lines · {}", last.trim()),
        },
        Class::Repeat | Class::Other => format!("the same line {count} more times"),
    }
}

/// The program, and the source or else the output that it is run for.
fn command_summary(command: &str) -> String {
    let words: Vec<_> = command
        .split_whitespace()
        .map(|word| word.trim_matches('"'))
        .collect();
    let name = |word: &str| {
        word.rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let after = |flag: &str| {
        words
            .iter()
            .rposition(|word| *word == flag)
            .and_then(|at| words.get(at + 1))
            .filter(|word| !word.starts_with('-'))
    };
    let start = if matches!(words.first(), Some(&("cd" | ":"))) {
        words
            .iter()
            .position(|word| *word == "&&")
            .map_or(0, |at| at + 1)
    } else {
        0
    };
    let program = words
        .iter()
        .skip(start)
        .map(|word| name(word))
        .find(|name| !name.ends_with("ccache"))
        .unwrap_or_default();
    let subject = ["-c", "-o"]
        .iter()
        .find_map(|flag| Some(format!(" {flag} {}", name(after(flag)?))))
        .unwrap_or_default();
    format!("{program} …{subject} · a command of {} words", words.len())
}
