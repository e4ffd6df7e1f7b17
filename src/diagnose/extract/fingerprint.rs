//! An error's strict identity. A signature groups errors that are alike; equal fingerprints mean the same error.
//!
//! A fingerprint covers the full path, the message, the quoted source and the values. It leaves out only what varies
//! each time that one error is printed: line numbers, times, ids and addresses.

use std::hash::{DefaultHasher, Hasher};

use super::lines::{FindingLines, LogLine};
use super::volatile;
use crate::model::{Finding, Frame, Kind};
use crate::rules::Wording;
use crate::text::is_word_in;

const TEMPORARY_FOLDERS: [&str; 5] = ["tmp", "temp", "Temp", "_temp", "T"];
/// A number after one of these words counts or identifies something, and is no value.
const LABELS: &str = "line lines column col pid tid process thread goroutine worker port seed attempt id ok \
    ms duration elapsed time timestamp";
/// A number before one of these words is a duration.
const TIME_UNITS: &str = "ns us ms s m h sec secs second seconds min mins minutes millis";
/// A number before one of these words is a process or a thread, as in `line 3: 4711 Aborted`.
const ENDINGS: &str = "segmentation aborted killed terminated bus illegal floating panicked";
/// A duration near one of these words is compared with a limit, and so is part of the fault.
const COMPARISONS: [&str; 5] = [" exceed", " than ", " budget", " limit", " threshold"];
/// How many bytes on each side of a number are looked at, so that a long line takes linear time.
const LONGEST_CONTEXT: usize = 80;

pub fn of_finding(finding: &Finding, lines: &FindingLines, wording: &Wording) -> u64 {
    let gives_location = |frame: &&Frame| Some(&frame.location) == finding.location.as_ref();
    let frame = finding.frames.iter().find(gives_location);
    let mut fingerprint = FingerprintHasher::new(wording);
    fingerprint.add_text(&finding.message);
    if let Some(stream) = &finding.stream {
        fingerprint.add_without_digits(stream);
    }
    if let Some(frame) = frame {
        fingerprint.add_value(&frame.location.file);
    }
    // Only the first trace counts. Those of other threads and chained errors start with a heading.
    let in_one_trace = finding.frames.chunk_by(|_, outer| outer.heading.is_none());
    let is_hashed = |frame: &&Frame| frame.is_own || gives_location(frame);
    for caller in in_one_trace.take(1).flatten().filter(is_hashed) {
        fingerprint.add_without_digits(caller.function.as_deref().unwrap_or_default());
        fingerprint.add_text(source_under(caller, lines).unwrap_or_default());
    }
    if let Some(values) = &finding.values {
        fingerprint.add_value(&values.expected);
        fingerprint.add_value(&values.actual);
    }
    for line in identifying_lines(finding, lines) {
        if matches!(line.text.trim(), "" | "|" | "│") || wording.is_advice(&line.text) {
            continue;
        }
        match split_gutter(&line.text) {
            Some((line, source)) if has_frame_at(finding, line) => fingerprint.add_value(source),
            // The source around the faulty line changes with any edit nearby.
            Some(_) if !is_marked(line) => {}
            _ => fingerprint.add_text(&line.text),
        }
    }
    fingerprint.hasher.finish()
}

pub fn of_line(text: &str, wording: &Wording) -> u64 {
    let mut fingerprint = FingerprintHasher::new(wording);
    fingerprint.add_text(text);
    fingerprint.hasher.finish()
}

/// The lines to hash: the source quoted above the headline, and those from the headline to the stack trace.
fn identifying_lines<'a>(finding: &Finding, lines: &'a FindingLines) -> Vec<&'a LogLine> {
    let shown = lines.shown();
    let (above, from_headline) =
        shown.split_at(shown.partition_point(|line| line.at.line < finding.line));
    let mut kept = Vec::new();
    if let Some(marked) = above.iter().rposition(is_marked) {
        // Earlier marked lines are the callers'.
        kept.extend(above[..marked].iter().filter(|line| is_marked(line)));
        kept.extend(&above[marked..]);
    }

    // The line above a compile error may give its context: `a.c: In function 'f':`.
    if let Some(context) = above.last().filter(|_| finding.kind == Kind::Compile)
        && finding
            .frames
            .iter()
            .all(|frame| frame.line != context.at.line)
    {
        kept.push(context);
    }

    let is_in_stack = |frame: &&Frame| frame.function.is_some() || !frame.is_own;
    let stack_lines = finding.frames.iter().filter(is_in_stack);
    let stack_start = stack_lines
        .map(|frame| frame.line)
        .filter(|&line| line > finding.line)
        .min();
    let is_above_stack = |line: &&LogLine| stack_start.is_none_or(|start| line.at.line < start);
    // A suggested fix quotes the lines around the error, with other numbers.
    let is_diagnostic = matches!(finding.kind, Kind::Compile | Kind::Lint);
    let is_above_fix = |line: &&LogLine| !(is_diagnostic && line.text.starts_with("help: "));
    let below = from_headline.iter().take_while(is_above_stack);
    kept.extend(below.take_while(is_above_fix));
    kept
}

/// The line of source that a traceback indents under a frame.
fn source_under<'a>(frame: &Frame, lines: &'a FindingLines) -> Option<&'a str> {
    let at_frame = lines.all.partition_point(|line| line.at.line < frame.line);
    let [own, next, ..] = &lines.all[at_frame..] else {
        return None;
    };
    let indentation = |line: &LogLine| line.text.len() - line.text.trim_start().len();
    let is_source = frame.function.is_some() && indentation(next) > indentation(own);
    is_source.then_some(&next.text)
}

/// Whether a line is marked as the faulty one: `>       assert total == 3`.
fn is_marked(line: &LogLine) -> bool {
    line.text.trim_start().starts_with("> ")
}

/// The number and the source of `  12 | return total;`.
fn split_gutter(text: &str) -> Option<(u32, &str)> {
    let (gutter, source) = text.split_once(['|', '│'])?;
    let line = gutter.trim_matches([' ', '>']).parse().ok()?;
    Some((line, source))
}

fn has_frame_at(finding: &Finding, line: u32) -> bool {
    let mut frames = finding.frames.iter();
    frames.any(|frame| frame.location.line == Some(line))
}

struct FingerprintHasher<'a> {
    hasher: DefaultHasher,
    wording: &'a Wording,
}

impl<'a> FingerprintHasher<'a> {
    fn new(wording: &'a Wording) -> Self {
        let hasher = DefaultHasher::new();
        Self { hasher, wording }
    }

    /// Adds a tool's own words, in which a number may be a line, a time or a process id.
    fn add_text(&mut self, text: &str) {
        self.add(text, |number| number.is_id() || number.is_incidental());
    }

    /// Adds a value or a piece of source, in which every number but an object's address or id is part of the fault.
    fn add_value(&mut self, text: &str) {
        self.add(text, |number| number.is_object());
    }

    fn add_without_digits(&mut self, text: &str) {
        self.add(text, |_| true);
    }

    /// Hashes a text without the numbers for which `varies` holds.
    fn add(&mut self, text: &str, varies: impl Fn(&Number) -> bool) {
        let text = self.with_portable_paths(text);
        let mut done = 0;
        while let Some(number) = Number::first_in(&text, done) {
            let start = text.len() - number.after.len() - number.text.len();
            self.hasher.write(&text.as_bytes()[done..start]);
            if !varies(&number) {
                self.hasher.write(number.text.as_bytes());
            }
            done = text.len() - number.after.len();
        }
        self.hasher.write(&text.as_bytes()[done..]);
        self.hasher.write_u8(b'\n');
    }

    /// The words of a text, one space apart, without the start of a path that depends on where the build ran.
    fn with_portable_paths(&self, text: &str) -> String {
        let mut portable = String::with_capacity(text.len());
        for word in text.split_whitespace() {
            if word.contains(['/', '\\']) {
                portable += &self.portable_path(word);
            } else if !is_ruler(word) {
                portable += word;
            }
            portable.push(' ');
        }
        portable
    }

    fn portable_path(&self, word: &str) -> String {
        let word = word.replace('\\', "/");
        let path = word.trim_start_matches(['\'', '"', '`', '‘', '(', '[']);
        if let Some(root) = self.wording.checkout_of(path) {
            return word.replacen(&root, "", 1);
        }
        let mut names = path.split('/');
        let is_absolute = path.starts_with('/') || path.contains(":/");
        if !is_absolute || !names.any(|name| TEMPORARY_FOLDERS.contains(&name)) {
            return word;
        }
        // The first name in a temporary folder is often random, and those below it are numbered.
        let first = names.next().unwrap_or_default();
        let mut below: String = names.collect();
        let is_random = |next: char| next.is_ascii_digit() || next.is_ascii_uppercase();
        let (file, _) = first.split_once(':').unwrap_or((first, ""));
        if below.is_empty() && !file.starts_with("tmp") && !file.contains(is_random) {
            below += file;
        }
        below.retain(|character| !character.is_ascii_digit());
        below
    }
}

/// Whether a word is like `^~~~~` or `-----`, whose length depends on the layout.
fn is_ruler(word: &str) -> bool {
    word.len() > 2 && word.bytes().all(|byte| b"^~-_=".contains(&byte))
}

/// A word with a digit in it, such as `404`, `1.2`, `10:00:07` or `0x7ffd12`, and the text around it.
struct Number<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl<'a> Number<'a> {
    fn first_in(text: &'a str, from: usize) -> Option<Self> {
        let digit = from + text[from..].find(|next: char| next.is_ascii_digit())?;
        let unlettered =
            text[from..digit].trim_end_matches(|last: char| last.is_ascii_alphabetic());
        let (before, rest) = text.split_at(from + unlettered.len());
        let (text, after) = rest.split_at(number_length(rest.as_bytes()));
        let context = before.ceil_char_boundary(before.len().saturating_sub(LONGEST_CONTEXT));
        Some(Self {
            before: &before[context..],
            text,
            after,
        })
    }

    /// An address, a hash or a random name.
    fn is_id(&self) -> bool {
        const SHORTEST_ADDRESS: usize = "0x401000".len();
        if self.text.starts_with("0x") {
            let is_address = self.text.len() >= SHORTEST_ADDRESS || self.before.ends_with('+');
            return is_address && !is_word_in("code status", self.word_before());
        }
        let word = self.text.as_bytes();
        let is_hash = word.iter().any(u8::is_ascii_alphabetic)
            && word.iter().all(u8::is_ascii_alphanumeric)
            && volatile::is_id(word);
        is_hash || self.is_object()
    }

    /// As in `<Cart at 0x7ffd12>`, `Cart@1b6d3586`, `<Mock id='1396879748'>` or a UUID, but not `left-pad@1.3.0`.
    fn is_object(&self) -> bool {
        const SHORTEST_ID: usize = 10;
        (self.text.starts_with("0x") && self.before.ends_with(" at "))
            || (self.before.ends_with('@') && self.text.len() > 4 && !self.text.contains('.'))
            || (self.word_before() == "id" && self.text.len() >= SHORTEST_ID)
            || volatile::starts_with_uuid(self.text.as_bytes())
    }

    /// Whether the number says where or when the error was printed, and not what is wrong.
    fn is_incidental(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
            && (self.is_place() || self.is_time() || self.is_process() || self.is_counter())
    }

    /// As in `cart.c:12`, `Makefile:4:`, `cart.ts(12,5)`, `Cart.java:[12,5]`, `localhost:4711` or `10.0.0.7`.
    fn is_place(&self) -> bool {
        let word = self.before.rsplit(' ').next().unwrap_or_default();
        let is_of_file = word.contains(['.', '/']) || word.ends_with("localhost:");
        if word.ends_with(':') || word.ends_with(":[") {
            return is_of_file || self.after.starts_with(':');
        }
        let is_in_brackets = word.ends_with('(') && self.after.starts_with("):");
        let is_ip_address = self.text.matches('.').count() == 3 && !word.ends_with(['=', '-', '@']);
        (is_of_file && is_in_brackets) || is_ip_address
    }

    /// As in `10:00:07`, the date of `2026-03-01 10:00`, `1.2s` or `300 ms`.
    fn is_time(&self) -> bool {
        let digits = self.text.trim_end_matches(char::is_alphabetic);
        let unit = match &self.text[digits.len()..] {
            "" if self.after.starts_with(' ') => self.word_after(),
            attached => attached,
        };
        let precedes_clock = matches!(self.after.as_bytes(), [b' ', b'0'..=b'2', _, b':', ..]);
        let is_duration = is_word_in(TIME_UNITS, unit) && !self.is_compared();
        self.text.contains(':') || precedes_clock || is_duration
    }

    /// As in `latency 101 ms exceeds 100 ms`.
    fn is_compared(&self) -> bool {
        let after = &self.after[..self.after.floor_char_boundary(LONGEST_CONTEXT)];
        let is_near = |word: &&str| self.before.contains(word) || after.contains(word);
        COMPARISONS.iter().any(is_near)
    }

    /// As in `4711 Aborted`, `==4711==`, `sshd[4711]:` or `(node:4711)`.
    fn is_process(&self) -> bool {
        let is_enclosed = |start, end| self.before.ends_with(start) && self.after.starts_with(end);
        is_word_in(ENDINGS, self.word_after())
            || is_enclosed("==", "==")
            || is_enclosed("[", "]:")
            || (is_enclosed(":", ")") && self.text.len() > 3)
    }

    /// As in `pid 4711`, `#12`, `[ 50%]`, `(3 of 9)`, or `3) ` and `3/9` at the start of a line.
    fn is_counter(&self) -> bool {
        let starts_line = !self.before.contains(char::is_alphabetic);
        let is_ordinal = self.text.contains('/') || self.after.starts_with([')', ']', ':', '.']);
        let is_progress = self.after.starts_with("%]")
            || (self.before.ends_with('(') && self.after.starts_with(" of "))
            || (self.before.ends_with(" of ") && self.after.starts_with(')'));
        is_word_in(LABELS, self.word_before())
            || self.before.ends_with('#')
            || is_progress
            || (starts_line && is_ordinal)
    }

    fn word_before(&self) -> &str {
        let start = self
            .before
            .trim_end_matches([' ', '=', ':', '-', '(', '\'', '"']);
        let mut words = start.rsplit(|last: char| !last.is_alphabetic());
        words.next().unwrap_or_default()
    }

    fn word_after(&self) -> &str {
        let rest = self.after.trim_start_matches([' ', ')']);
        let mut words = rest.split(|next: char| !next.is_alphabetic());
        words.next().unwrap_or_default()
    }
}

/// The length of the leading letters and digits, with any punctuation between two digits.
fn number_length(bytes: &[u8]) -> usize {
    if volatile::starts_with_uuid(bytes) {
        return volatile::UUID_LENGTH;
    }
    let is_digit = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_digit);
    let joins_digits = |index: usize| {
        b".,:/-".contains(&bytes[index]) && index > 0 && is_digit(index - 1) && is_digit(index + 1)
    };
    let is_part = |&index: &usize| bytes[index].is_ascii_alphanumeric() || joins_digits(index);
    (0..bytes.len()).take_while(is_part).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Rules;

    fn assert_pairs(are_same: bool, pairs: &[[&str; 2]]) {
        let rules = Rules::default();
        for pair in pairs {
            let [one, other] = pair.map(|text| of_line(text, rules.wording()));
            assert_eq!(one == other, are_same, "{pair:?}");
        }
    }

    #[test]
    fn what_always_varies_is_the_same_error() {
        let pairs = [
            ["a.c:5:3: error: x", "a.c:17:9: error: x"],
            ["a.ts(5,3): error TS2304", "a.ts(17,9): error TS2304"],
            ["A.java:[5,3] no symbol", "A.java:[17,9] no symbol"],
            ["[Makefile:4: all] Error 2", "[Makefile:11: all] Error 2"],
            ["t.sh: line 3: 87 Aborted", "t.sh: line 12: 4711 Aborted"],
            ["==87==ERROR at 0x7ffd1200", "==4711==ERROR at 0x55aa0100"],
            [
                "thread 'main' (87) panicked",
                "thread 'main' (4711) panicked",
            ],
            ["2026-03-01 10:00:07 lost", "2026-04-17 23:59:59 lost"],
            ["duration_ms: 2.99", "duration_ms: 14.5"],
            ["<Mock id='139687974879312'>", "<Mock id='139688000169936'>"],
            ["gave up after 1.25s", "gave up after 300ms"],
            ["refused: 127.0.0.1:40112", "refused: 127.0.0.1:5008"],
            ["Cart@1b6d3586 is shut", "Cart@7402811 is shut"],
            ["a.c:(.text+0x1a): no `x'", "a.c:(.text+0x2f0): no `x'"],
            ["no /tmp/xKq/run-1/a.txt", "no /tmp/Zpw/run-12/a.txt"],
            ["FAIL: calc :: a (3 of 9)", "FAIL: calc :: a (8 of 10)"],
            [
                "no /var/lib/jenkins/workspace/shop_main/a.txt",
                "no /var/lib/jenkins/workspace/shop_PR-12/a.txt",
            ],
            [
                "request 123e4567-e89b-12d3-a456-426614174000",
                "request abcdefa0-aaaa-bbbb-cccc-dddddddddddd",
            ],
        ];
        assert_pairs(true, &pairs);
    }

    #[test]
    fn paths_and_numbers_that_are_part_of_the_fault_make_another_error() {
        let pairs = [
            ["cart/__init__.py:3: error", "stock/__init__.py:3: error"],
            ["/tmp/x/cart/a.py:3: error", "/tmp/x/stock/a.py:3: error"],
            ["returned error: 503", "returned error: 404"],
            ["curl: (22) failed", "curl: (6) failed"],
            ["total of 79 is less than 80", "total of 12 is less than 80"],
            ["assert 101 < 100", "assert 9000000 < 100"],
            ["101 ms exceeds 100 ms", "90000 ms exceeds 100 ms"],
            ["slower than 1s: took 2s", "slower than 1s: took 90s"],
            ["no walrus==1.2", "no walrus==9.9"],
            ["no left-pad@1.3.0", "no left-pad@2.0.0"],
            ["{Status:404}", "{Status:500}"],
            ["bundle is 510 kB", "bundle is 9000 kB"],
            ["3 vulnerabilities", "12 vulnerabilities"],
            ["exit code 0xc0000005", "exit code 0xc0000409"],
            ["flags 0x1f", "flags 0x20"],
            ["assert 1000000001 < 100", "assert 1999999999 < 100"],
            ["no /tmp/a.txt", "no /tmp/b.csv"],
            ["bad date 2026-02-30", "bad date 2026-13-01"],
        ];
        assert_pairs(false, &pairs);
    }
}
