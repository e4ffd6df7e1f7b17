//! How soon the explorer answers, measured through a pseudo-terminal.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::generate::{self, GIB, Style};
use crate::percentile;
use crate::support::{Sandbox, Terminal};

/// Each sequence starts from what the one before left.
const KEYS: [(&str, &str); 10] = [
    ("G", "G"),
    ("b", "b"),
    ("c", "c"),
    ("z", "z"),
    ("z again", "z"),
    ("&, a filter", "&part9"),
    ("a page, filtered", " "),
    ("a page, wrapped", "\x1b[27us "),
    ("a line, wrapped", "j"),
    ("g", "sg"),
];

/// Milliseconds until the frame after `keys`, which a message that a later key asks for gives away.
fn answer(terminal: &mut Terminal, keys: &str) -> f64 {
    let start = Instant::now();
    terminal
        .keys(&format!(
            "{keys}{}r",
            if keys.starts_with(['&', '/']) {
                "\r"
            } else {
                ""
            }
        ))
        .shows("r reruns");
    let elapsed = start.elapsed().as_secs_f64() * 1e3;
    terminal.keys("~").lacks("r reruns");
    elapsed
}

fn open(sandbox: &Sandbox, input: &str) -> Terminal {
    sandbox.terminal(&format!("echo $$ > pid; exec $W {input}"), 160, 48)
}

/// A file that Linux keeps on the explorer's process.
fn process(sandbox: &Sandbox, file: &str) -> Option<String> {
    std::fs::read_to_string(format!(
        "/proc/{}/{file}",
        std::fs::read_to_string(sandbox.path("pid")).ok()?.trim()
    ))
    .ok()
}

pub fn first_screen(sandbox: &Sandbox, command: &str) -> f64 {
    let start = Instant::now();
    let has_text = |terminal: &Terminal| {
        terminal
            .text()
            .lines()
            .filter(|row| row.matches(char::is_alphanumeric).count() >= 10)
            .count()
            >= 8
    };
    let mut terminal = sandbox.terminal(command, 120, 36);
    terminal.until("log text", has_text);
    start.elapsed().as_secs_f64()
}

pub fn keys(sandbox: &Sandbox) {
    for (name, style) in [("ninja", Style::Ninja), ("actions", Style::Actions)] {
        generate::log(&sandbox.path("a.log"), style, GIB, true);
        let (mut during, mut after) = (Vec::new(), vec![Vec::new(); KEYS.len()]);
        for round in 0..KEYS.len() {
            let mut terminal = open(sandbox, "a.log");
            terminal.shows("scanning");
            for (_, keys) in KEYS.iter().cycle().skip(round) {
                if !terminal.text().contains("scanning") {
                    break;
                }
                during.push(answer(&mut terminal, keys));
            }
            let mut terminal = open(sandbox, "a.log");
            terminal.shows("c cause");
            KEYS.iter()
                .zip(&mut after)
                .for_each(|((_, keys), times)| times.push(answer(&mut terminal, keys)));
        }
        let medians: Vec<_> = KEYS
            .iter()
            .zip(&after)
            .map(|((label, _), times)| format!("{label} {:.1}", percentile(times.clone(), 50)))
            .collect();
        println!(
            "  {name}, 1 GiB, median ms after the scan: {}",
            medians.join("; ")
        );
        for (when, times) in [("after", after.concat()), ("during", during)] {
            println!(
                "  {name}, 1 GiB, {} keys {when} the scan: 95% within {:.1} ms, all within {:.1} ms",
                times.len(),
                percentile(times.clone(), 95),
                percentile(times, 100)
            );
        }
    }
}

/// Opens `a.log` and moves all over it.
pub fn tour(sandbox: &Sandbox) -> String {
    let (start, mut terminal) = (Instant::now(), open(sandbox, "a.log"));
    terminal.until("a verdict", |terminal| {
        ["failed", "no verdict"].iter().any(|word| {
            terminal
                .text()
                .lines()
                .next()
                .is_some_and(|row| row.contains(word))
        })
    });
    let opened = start.elapsed().as_secs_f64();
    let slowest = KEYS
        .iter()
        .map(|(_, keys)| answer(&mut terminal, keys))
        .fold(0.0, f64::max);
    let peak = process(sandbox, "status").and_then(|status| {
        status
            .split_once("VmHWM:")?
            .1
            .split_whitespace()
            .next()?
            .parse::<u64>()
            .ok()
    });
    format!(
        "{opened:.2} s, {} MiB, slowest key {slowest:.0} ms",
        peak.map_or("?".into(), |peak| (peak / 1024).to_string())
    )
}

pub fn live(sandbox: &Sandbox) {
    let mut terminal = open(sandbox.write("a.log", "start\n"), "-f a.log");
    terminal.shows("start");
    let delay = |line: u64| {
        std::thread::sleep(Duration::from_millis(line % 7 * 9));
        let start = Instant::now();
        sandbox.append("a.log", format!("written line {line}.\n"));
        terminal.shows(&format!("written line {line}."));
        start.elapsed().as_secs_f64() * 1e3
    };
    println!(
        "  a written line is on screen, 95% of 200, within {:.1} ms",
        percentile((0..200).map(delay).collect(), 95)
    );

    std::thread::sleep(Duration::from_secs(3));
    let ticks = || {
        Some(
            process(sandbox, "stat")?
                .split(' ')
                .skip(13)
                .take(2)
                .filter_map(|field| field.parse::<u64>().ok())
                .sum::<u64>(),
        )
    };
    let before = ticks();
    std::thread::sleep(Duration::from_secs(20));
    if let Some((before, after)) = before.zip(ticks()) {
        println!(
            "  idle while following for 20 s: {:.2}% of a core",
            (after - before) as f64 / 20.0
        );
    }
    drop(terminal);

    generate::log(&sandbox.path("piece"), Style::Ninja, 500_000, false);
    let (piece, poured) = (
        std::fs::read(sandbox.path("piece")).unwrap(),
        Arc::new(AtomicBool::new(false)),
    );
    let lines = 1000 * piece.iter().filter(|&&byte| byte == b'\n').count();
    sandbox.shell("mkfifo pipe");
    let mut terminal = sandbox.terminal("exec $W < pipe", 160, 48);
    let (mut pipe, done) = (
        std::fs::File::options()
            .write(true)
            .open(sandbox.path("pipe"))
            .unwrap(),
        poured.clone(),
    );
    let producer = std::thread::spawn(move || {
        let start = Instant::now();
        for tick in 1..=1000 {
            pipe.write_all(&piece).unwrap();
            std::thread::sleep(
                (start + Duration::from_millis(10 * tick))
                    .saturating_duration_since(Instant::now()),
            );
        }
        done.store(true, Ordering::Release);
        1000.0 * piece.len() as f64 / 1e6 / start.elapsed().as_secs_f64()
    });
    terminal.shows("following");
    let keys = ["k", "b", "F", "w", "z", "F", "z"]
        .iter()
        .cycle()
        .take_while(|_| !poured.load(Ordering::Acquire));
    let times: Vec<_> = keys
        .map(|keys| {
            (
                answer(&mut terminal, keys),
                std::thread::sleep(Duration::from_millis(20)),
            )
                .0
        })
        .collect();
    let rate = producer.join().unwrap();
    terminal.keys("G").shows(&format!(" {lines} / {lines} "));
    println!(
        "  {rate:.0} MB/s for 10 s, all {lines} lines kept: 95% of keys within {:.1} ms, all within {:.1} ms",
        percentile(times.clone(), 95),
        percentile(times, 100)
    );
}
