//! How soon the explorer answers, measured through a pseudo-terminal.

use std::fs::{self, File};
use std::io::Write;
use std::thread;
use std::time::{Duration, Instant};

use crate::awkward::distinct_error;
use crate::generate::{self, NEEDLE, Outcome, Style};
use crate::measure::{median, percentile};
use crate::process;
use crate::size::{GIB, shrunk};
use crate::support::{Sandbox, Terminal};

/// A label and its keys. Each sequence starts from what the one before left.
const KEYS: [(&str, &str); 10] = [
    ("G", "G"),
    ("b", "b"),
    ("c", "c"),
    ("z", "z"),
    ("z again", "z"),
    ("&, a filter", "&part9\r"),
    ("a page, filtered", " "),
    ("a page, wrapped", "\x1b[27us "),
    ("a line, wrapped", "j"),
    ("g", "sg"),
];

/// A flood is this many pieces of half a megabyte, one every 10 ms.
const FLOOD_PIECES: u32 = 1000;

const LONGEST_SCAN: Duration = Duration::from_secs(300);

/// The cost of an append is the mean of so many, since processor time is told only in hundredths of a second.
const APPENDS: u64 = 20;
/// Longer than the explorer ever puts off a diagnosis.
const SETTLING: Duration = Duration::from_millis(1200);
/// An explorer that takes less processor time than this while settling is idle.
const IDLE_SECONDS: f64 = 0.035;

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Milliseconds until the frame after `keys`. They are followed by `r`, whose message shows that they are drawn.
fn answer_time(terminal: &mut Terminal, keys: &str) -> f64 {
    let start = Instant::now();
    terminal.keys(&format!("{keys}r")).shows("r reruns");
    let elapsed = milliseconds_since(start);
    terminal.keys("~").lacks("r reruns");
    elapsed
}

/// Like `answer_time`, but with the notes in place of `r`, which would leave a view that fills the screen.
fn answer_time_in_any_view(terminal: &mut Terminal, keys: &str) -> f64 {
    let start = Instant::now();
    terminal.keys(&format!("{keys}i")).shows("╭ Notes");
    let elapsed = milliseconds_since(start);
    terminal.keys("~").lacks("╭ Notes");
    elapsed
}

fn open(sandbox: &Sandbox, input: &str) -> Terminal {
    sandbox.terminal(&format!("echo $$ > pid; exec $W {input}"), 160, 48)
}

/// The id of the process that `open` started.
fn pid(sandbox: &Sandbox) -> String {
    let text = fs::read_to_string(sandbox.path("pid")).unwrap();
    text.trim().to_owned()
}

/// The processor time that the explorer takes during `act`.
fn processor_seconds_of(sandbox: &Sandbox, act: impl FnOnce()) -> Option<f64> {
    let before = process::processor_seconds(&pid(sandbox))?;
    act();
    Some(process::processor_seconds(&pid(sandbox))? - before)
}

/// Seconds until the explorer shows the error of `a.log`.
pub fn until_cause(sandbox: &Sandbox) -> f64 {
    let start = Instant::now();
    let terminal = open(sandbox, "a.log");
    // `Terminal::shows` looks so often that it would take a core from the scan.
    while !terminal.text().contains(NEEDLE) {
        assert!(
            start.elapsed() < LONGEST_SCAN,
            "no cause in:\n{}",
            terminal.text()
        );
        thread::sleep(Duration::from_millis(10));
    }
    start.elapsed().as_secs_f64()
}

/// Seconds until `command` shows some rows of text.
pub fn first_screen(sandbox: &Sandbox, command: &str) -> f64 {
    let is_text = |row: &&str| row.matches(char::is_alphanumeric).count() >= 10;
    let has_text = |terminal: &Terminal| terminal.text().lines().filter(is_text).count() >= 8;
    let start = Instant::now();
    let mut terminal = sandbox.terminal(command, 120, 36);
    terminal.until("log text", has_text);
    start.elapsed().as_secs_f64()
}

pub fn keys(sandbox: &Sandbox) {
    for style in Style::ALL {
        let name = style.name();
        generate::log(&sandbox.path("a.log"), style, GIB, Outcome::Fails);
        let mut during = Vec::new();
        let mut after_by_key = vec![Vec::new(); KEYS.len()];
        for round in 0..KEYS.len() {
            during.extend(times_during_the_scan(sandbox, round));
            let mut terminal = open(sandbox, "a.log");
            terminal.shows("c cause");
            for ((_, keys), times) in KEYS.iter().zip(&mut after_by_key) {
                times.push(answer_time(&mut terminal, keys));
            }
        }

        let mut medians = Vec::new();
        for ((label, _), times) in KEYS.iter().zip(&after_by_key) {
            medians.push(format!("{label} {:.1}", median(times)));
        }
        let medians = medians.join("; ");
        println!("  {name}, 1 GiB, median ms after the scan: {medians}");
        for (when, times) in [("after", after_by_key.concat()), ("during", during)] {
            let count = times.len();
            let bounds = bounds(&times);
            println!("  {name}, 1 GiB, {count} keys {when} the scan: 95% {bounds}");
        }
    }
}

/// Goes round `KEYS` from the index `first` for as long as the scan lasts.
fn times_during_the_scan(sandbox: &Sandbox, first: usize) -> Vec<f64> {
    let mut terminal = open(sandbox, "a.log");
    terminal.shows("scanning");
    let mut times = Vec::new();
    for (_, keys) in KEYS.iter().cycle().skip(first) {
        if !terminal.text().contains("scanning") {
            break;
        }
        times.push(answer_time(&mut terminal, keys));
    }
    times
}

/// The 95th percentile and the greatest of some milliseconds, in words.
fn bounds(times: &[f64]) -> String {
    let most = percentile(times, 95);
    let all = percentile(times, 100);
    format!("within {most:.1} ms, all within {all:.1} ms")
}

/// Opens `a.log` and moves all over it.
pub fn tour(sandbox: &Sandbox) -> String {
    let start = Instant::now();
    let mut terminal = open(sandbox, "a.log");
    terminal.until("a verdict", |terminal| {
        let text = terminal.text();
        let header = text.lines().next().unwrap_or_default();
        header.contains("failed") || header.contains("no verdict")
    });
    let opened = start.elapsed().as_secs_f64();
    let times = KEYS.map(|(_, keys)| answer_time(&mut terminal, keys));
    let slowest = percentile(&times, 100);
    let peak = match process::peak_kibibytes(&pid(sandbox)) {
        Some(kibibytes) => (kibibytes / 1024).to_string(),
        None => "?".to_owned(),
    };
    format!("{opened:.2} s, {peak} MiB, slowest key {slowest:.0} ms")
}

/// A label and its keys, for a long history. Each sequence starts from what the one before left.
const HISTORY_KEYS: [(&str, &str); 17] = [
    ("the run before", "["),
    ("the next job", "}"),
    ("the red run before", "<"),
    ("in the matrix", "\th"),
    ("in the failures", "\tj"),
    ("triage", "5"),
    ("a page of it", " "),
    ("its order", "O"),
    ("its filter", "/k\r"),
    ("no filter", "\x1b[27u"),
    ("to the log", "\r"),
    ("side by side", "D"),
    ("back", "D"),
    ("this failure in all runs", "*"),
    ("the next match", "n"),
    ("a page, in that search", " "),
    ("the end of it", "\x1b[27u"),
];

/// Opens a folder of many runs, and goes through its views.
pub fn long_history(sandbox: &Sandbox, folder: &str) {
    let start = Instant::now();
    let mut terminal = open(sandbox, folder);
    while !terminal.text().contains("[5] triage") {
        assert!(
            start.elapsed() < LONGEST_SCAN,
            "no cause in:\n{}",
            terminal.text()
        );
        thread::sleep(Duration::from_millis(20));
    }
    let opened = start.elapsed().as_secs_f64();
    settle(sandbox);
    let mut times_by_key = vec![Vec::new(); HISTORY_KEYS.len()];
    for _ in 0..5 {
        for ((_, keys), times) in HISTORY_KEYS.iter().zip(&mut times_by_key) {
            times.push(answer_time_in_any_view(&mut terminal, keys));
            thread::sleep(Duration::from_millis(300));
        }
    }
    let medians = HISTORY_KEYS.iter().zip(&times_by_key);
    let medians =
        Vec::from_iter(medians.map(|((label, _), times)| format!("{label} {:.1}", median(times))));
    let peak = process::peak_kibibytes(&pid(sandbox)).unwrap_or(0) / 1024;
    println!("  the explorer opens them in {opened:.1} s, and peaks at {peak} MiB");
    println!("  median ms of each key: {}", medians.join("; "));
    println!("  95% of keys {}", bounds(&times_by_key.concat()));
}

pub fn live(sandbox: &Sandbox) {
    sandbox.write("a.log", "start\n");
    let mut terminal = open(sandbox, "-f a.log");
    terminal.shows("start");
    measure_appends(sandbox, &mut terminal);
    measure_idling(sandbox);
    drop(terminal);
    measure_flood(sandbox);
}

fn measure_appends(sandbox: &Sandbox, terminal: &mut Terminal) {
    let mut delays = Vec::new();
    for line in 0..200 {
        // Uneven pauses keep the writes out of step with any timer.
        thread::sleep(Duration::from_millis(line % 7 * 9));
        let start = Instant::now();
        sandbox.append("a.log", format!("written line {line}.\n"));
        terminal.shows(&format!("written line {line}."));
        delays.push(milliseconds_since(start));
    }
    let delay = percentile(&delays, 95);
    println!("  a written line is on screen, 95% of 200, within {delay:.1} ms");
}

fn measure_idling(sandbox: &Sandbox) {
    thread::sleep(Duration::from_secs(3));
    let wait = || thread::sleep(Duration::from_secs(20));
    if let Some(seconds) = processor_seconds_of(sandbox, wait) {
        let percent = 100.0 * seconds / 20.0;
        println!("  idle while following for 20 s: {percent:.2}% of a core");
    }
}

/// Presses keys while a pipe brings a flood.
fn measure_flood(sandbox: &Sandbox) {
    let path = sandbox.path("piece");
    generate::log(&path, Style::Ninja, 500_000, Outcome::Passes);
    let piece = fs::read(path).unwrap();
    let lines = FLOOD_PIECES as usize * bytecount::count(&piece, b'\n');

    sandbox.shell("mkfifo pipe");
    let mut terminal = sandbox.terminal("exec $W < pipe", 160, 48);
    let pipe = File::options().write(true).open(sandbox.path("pipe"));
    let producer = thread::spawn(move || write_flood(pipe.unwrap(), &piece));
    terminal.shows("following");
    let mut times = Vec::new();
    for keys in ["k", "b", "F", "w", "z", "F", "z"].iter().cycle() {
        if producer.is_finished() {
            break;
        }
        times.push(answer_time(&mut terminal, keys));
        thread::sleep(Duration::from_millis(20));
    }
    let rate = producer.join().unwrap();
    terminal.keys("G").shows(&format!(" {lines} / {lines} "));
    let bounds = bounds(&times);
    println!("  {rate:.0} MB/s for 10 s, all {lines} lines kept: 95% of keys {bounds}");
}

/// Returns the megabytes a second that the pipe took.
fn write_flood(mut pipe: File, piece: &[u8]) -> f64 {
    let start = Instant::now();
    for written in 1..=FLOOD_PIECES {
        pipe.write_all(piece).unwrap();
        let next_is_due = start + Duration::from_millis(10) * written;
        thread::sleep(next_is_due.saturating_duration_since(Instant::now()));
    }
    let megabytes = f64::from(FLOOD_PIECES) * piece.len() as f64 / 1e6;
    megabytes / start.elapsed().as_secs_f64()
}

/// The processor time of an append to a followed log of many errors, beside that of opening the log.
pub fn appends(sandbox: &Sandbox) {
    let errors = shrunk(100_000);
    sandbox.write("a.log", String::from_iter((0..errors).map(distinct_error)));
    let mut terminal = open(sandbox, "-f a.log");
    terminal.shows("is unknown");
    settle(sandbox);
    let Some(opening) = process::processor_seconds(&pid(sandbox)) else {
        return;
    };
    let harmless = |number| format!("copying part{number}.h\n");
    let harmless = seconds_of_append(sandbox, &mut terminal, harmless);
    let error = |number| distinct_error(errors + number);
    let error = seconds_of_append(sandbox, &mut terminal, error);

    println!("  {errors} errors, followed: opening takes {opening:.2} s of processor time");
    for (name, seconds) in [("a harmless line", harmless), ("one more error", error)] {
        let milliseconds = 1e3 * seconds;
        let percent = 100.0 * seconds / opening;
        println!(
            "  {errors} errors, followed: {name} takes {milliseconds:.1} ms, {percent:.1}% of that"
        );
    }
}

/// Waits until the explorer is idle.
fn settle(sandbox: &Sandbox) {
    let wait = || thread::sleep(SETTLING);
    while processor_seconds_of(sandbox, wait).is_some_and(|seconds| seconds > IDLE_SECONDS) {}
}

/// The mean processor time of appending one line, less what the explorer takes in as long a time when idle.
fn seconds_of_append(
    sandbox: &Sandbox,
    terminal: &mut Terminal,
    line: impl Fn(u64) -> String,
) -> f64 {
    const IDLING: Duration = Duration::from_secs(10);
    let count = shrunk(APPENDS).max(3);
    let start = Instant::now();
    let append_all = || {
        for number in 0..count {
            sandbox.append("a.log", line(number));
            settle(sandbox);
        }
    };
    let busy = processor_seconds_of(sandbox, append_all).unwrap();
    let elapsed = start.elapsed();
    terminal.keys("G").shows(line(count - 1).trim_end());
    let idle = processor_seconds_of(sandbox, || thread::sleep(IDLING)).unwrap();
    let extra = busy - idle * elapsed.div_duration_f64(IDLING);
    extra.max(0.0) / count as f64
}
