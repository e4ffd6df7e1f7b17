//! Stack traces of any language: which lines are frames, whose code a frame is in, and the root cause.

use std::sync::LazyLock;

use super::extent::{Neighbours, Row, indent};
use super::rule::Pattern;
use crate::model::Location;

const MOST_PYTHON_LINES: usize = 2000;
const MOST_STRAY_LINES: usize = 100;

fn pattern(source: &str) -> Pattern {
    source.to_owned().into()
}

/// Whether a line is a stack frame, or the second line of one that can be told by itself.
pub fn is_frame(text: &str) -> bool {
    let bare = text.trim_start();
    let indented = bare.len() < text.len();
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let has_line_number = || {
        bare.match_indices(':')
            .any(|(at, _)| digits(&bare[at + 1..]) > 0)
    };
    match bare.as_bytes().first() {
        // Java, Node, .NET, Rust
        Some(b'a') if bare.starts_with("at ") => {
            indented && (bare.contains('(') || has_line_number() || bare.contains(".<"))
        }
        Some(b'.') if bare.starts_with("... ") => {
            digits(&bare[4..]) > 0 && (bare.contains(" more") || bare.contains("omitted"))
        }
        Some(b'F') if bare.starts_with("File \"") => bare.contains("\", line "),
        // Sanitizers, gdb, LLVM, PHP
        Some(b'#') if digits(&bare[1..]) > 0 => {
            let rest = bare[1 + digits(&bare[1..])..].trim_start();
            rest.starts_with("0x")
                || rest.starts_with("{main}")
                || rest.contains(") at ")
                || rest.contains("+0x")
                || rest.contains(".php(")
        }
        // Rust's backtrace, and LLVM's without a symbolizer
        Some(b'0'..=b'9') => {
            let rest = &bare[digits(bare)..];
            let symbol = rest.strip_prefix(": ").filter(|_| indented);
            symbol.is_some_and(|name| {
                name.contains("::") || name.contains("0x") || !name.contains(' ')
            }) || (rest.starts_with(' ') && rest.contains(" 0x0000"))
        }
        // Ruby, Go, Elixir
        _ => {
            bare.contains(":in `") && (indented || bare.ends_with('\''))
                || bare.contains(":in '") && (indented || bare.ends_with('\''))
                || text.starts_with('\t') && bare.contains(".go:") && !bare.contains(": ")
                || indented
                    && bare.starts_with('(')
                    && (bare.contains(".ex:") || bare.contains(".erl:"))
        }
    }
}

/// Whether a line is part of a frame only because of its neighbour: Python's source line, or Go's function.
pub fn is_half_frame(before: &str, text: &str, after: &str) -> bool {
    let quotes_source = before.trim_start().starts_with("File \"") && indent(text) > indent(before);
    let underlines = !text.trim().is_empty()
        && text.trim().bytes().all(|byte| matches!(byte, b'^' | b'~'))
        && is_frame(after);
    quotes_source
        || underlines
        || (after.starts_with('\t')
            && after.contains(".go:")
            && is_frame(after)
            && !text.starts_with("goroutine "))
}

fn cause_in(text: &str) -> Option<&str> {
    let bare = text.trim_start();
    ["Caused by: ", "Caused: ", "---> ", "[cause]: "]
        .iter()
        .find_map(|start| bare.strip_prefix(start))
}

/// Whether a line goes on with the trace under an error.
pub fn continues(text: &str) -> bool {
    let bare = text.trim_start();
    is_frame(text)
        || cause_in(text).is_some()
        || bare.starts_with("Suppressed: ")
        || bare.starts_with("--- End of ")
}

/// The innermost error of a chain whose headline is `rows[headline]`.
pub fn root_cause(rows: &[Row], headline: usize) -> Option<&str> {
    let python = rows
        .iter()
        .position(|row| is_python_link(&row.text))
        .filter(|&link| link < headline);
    match python {
        Some(link) => rows[..link]
            .iter()
            .map(|row| row.text.trim())
            .rfind(|text| !text.is_empty()),
        None => rows[headline + 1..]
            .iter()
            .rev()
            .find_map(|row| cause_in(&row.text)),
    }
}

fn is_python_link(text: &str) -> bool {
    let bare = text.trim_start();
    bare.starts_with("During handling of the above exception")
        || bare.starts_with("The above exception was the direct cause")
}

fn names_exception(text: &str) -> bool {
    let name = text.trim().split(':').next().unwrap_or_default();
    let is_dotted = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_.<>".contains(&byte));
    is_dotted && name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Reads on from `Traceback (most recent call last):` through every chained one. Returns the row of the last exception.
pub fn python(neighbours: &mut Neighbours, rows: &mut Vec<Row>) -> Option<usize> {
    let depth = indent(&rows.last()?.text);
    let mut exception = None;
    let mut in_frames = true;
    let (mut blanks, mut strays) = (0, 0);
    while rows.len() < MOST_PYTHON_LINES
        && let Some(row) = neighbours.after(rows.last()?.number)
    {
        blanks = if row.text.is_empty() { blanks + 1 } else { 0 };
        if is_python_link(&row.text)
            || row.text.trim_start().starts_with("Traceback (most") && in_frames
        {
            in_frames = true;
        } else if blanks == 0 && in_frames && indent(&row.text) <= depth && !is_frame(&row.text) {
            // The program's standard output can land in the middle of a traceback.
            if names_exception(&row.text) {
                (exception, in_frames) = (Some(rows.len()), false);
            } else if strays == MOST_STRAY_LINES {
                break;
            } else {
                strays += 1;
            }
        } else if blanks > 1 || (blanks == 0 && !in_frames) {
            break;
        }
        rows.push(row);
    }
    let last = exception.or_else(|| rows.iter().rposition(|row| indent(&row.text) > depth))?;
    rows.truncate(last + 1);
    Some(last)
}

/// Whether a frame is in a runtime, a framework or an installed package.
pub fn is_foreign(frame: &str) -> bool {
    const PLACES: &[&str] = &[
        "libc-start",
        "site-packages",
        "dist-packages",
        "/lib/python",
        "\\Lib\\",
        "<frozen ",
        "node_modules",
        "node:",
        "(internal/",
        "<anonymous>)",
        "/gems/",
        "/lib/ruby/",
        "<internal:",
        "/rustc/",
        "/.cargo/",
        "/usr/lib",
        "/usr/include",
        "/usr/local/go",
        "/go/src/runtime",
        "/src/testing/",
        "/pkg/mod/",
        "/vendor/",
        "libsanitizer/",
        "compiler-rt/",
        "sysdeps/",
        "libc.so",
        "Signals.",
    ];
    const PACKAGES: &[&str] = &[
        "hudson.",
        "jenkins.",
        "java.",
        "javax.",
        "jdk.",
        "sun.",
        "com.sun.",
        "kotlin.",
        "scala.",
        "groovy.",
        "junit.",
        "org.junit.",
        "org.testng.",
        "org.opentest4j.",
        "org.hamcrest.",
        "org.assertj.",
        "org.mockito.",
        "org.apache.maven.",
        "org.gradle.",
        "org.codehaus.",
        "org.springframework.",
        "System.",
        "Microsoft.",
        "Xunit.",
        "NUnit.",
        "clojure.",
    ];
    let name = frame
        .trim_start()
        .trim_start_matches("at ")
        .trim_start_matches("app//");
    PLACES.iter().any(|place| frame.contains(place))
        || PACKAGES.iter().any(|package| name.starts_with(package))
}

/// The innermost frame in the user's own code, with its place if it names one.
pub fn own_frame<'a>(lines: impl Iterator<Item = &'a str>) -> Option<(&'a str, Option<Location>)> {
    static PLACE: LazyLock<Pattern> = LazyLock::new(|| {
        pattern(
            r#"(?<file>(?:\b[A-Za-z]:\\)?[^\s:"()]+\.[A-Za-z]\w*)(?:", line |:line |:|\()(?<line>\d+)(?::(?<column>\d+))?"#,
        )
    });
    let mut own = lines.filter(|text| is_frame(text) && !is_foreign(text) && PLACE.matches(text));
    let first = own.next()?;
    // Python lists the innermost frame last.
    let frame = if first.trim_start().starts_with("File \"") {
        own.last().unwrap_or(first)
    } else {
        first
    };
    let groups = PLACE.groups(frame).unwrap_or_default();
    let group = |name| {
        groups
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, text)| text)
    };
    let number = |name| group(name).and_then(|digits| digits.parse().ok());
    Some((
        frame.trim(),
        group("file").map(|file| Location {
            file: file.clone(),
            line: number("line"),
            column: number("column"),
        }),
    ))
}
