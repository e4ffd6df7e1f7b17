//! Large logs with the variety of real ones. Tools, names and numbers are drawn from a seed, so no stretch repeats.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use crate::generate::{FAILURE, LogFile, STEP_FAILED};
use crate::random::Random;
use crate::tools::{RETRIED_STOPS, TOOLS, Tool};

const RARE_ONE_IN: u32 = 40;
/// In a local build, one command in so many follows a stop that was tried again.
const RETRIED_ONE_IN: u32 = 50;

const SYLLABLES: [&str; 32] = [
    "ac", "bel", "cor", "den", "ex", "fil", "gra", "hub", "in", "jo", "ker", "lis", "man", "net",
    "or", "par", "qui", "res", "sto", "ter", "un", "val", "wri", "ty", "zo", "con", "de", "ing",
    "ment", "pro", "ser", "tion",
];

/// What a task runner puts before each line of one command.
#[derive(Clone, Copy)]
enum Prefix {
    None,
    BuildKit,
    Compose,
    Workspace,
}

/// What is around each line of one build.
#[derive(Clone, Copy, PartialEq)]
enum Envelope {
    None,
    Actions,
    Jenkins,
    Journal,
    JsonLines,
}

/// About `bytes` of a local build, which has no verdict and ends on its only real error.
pub fn local(path: &Path, bytes: u64) {
    let mut writer = Writer::new(path, 1);
    while writer.file.length < bytes {
        let tool = writer.random.pick(&TOOLS);
        if writer.random.within(0..RETRIED_ONE_IN) == 0 {
            let stop = writer.random.pick(&RETRIED_STOPS);
            writer.print(stop);
            writer.print("The command failed. Retrying in 5 seconds (attempt 2 of 3)\n");
        }
        writer.run(tool, tool.end);
    }
    writer.print("+ ninja -C build\n");
    writer.print(FAILURE);
    writer.file.finish();
}

/// About `bytes` of failed builds, one after another. Each has its own envelope, tools and error.
pub fn failed_builds(path: &Path, bytes: u64) {
    let envelopes = [
        Envelope::None,
        Envelope::None,
        Envelope::Actions,
        Envelope::Actions,
        Envelope::Actions,
        Envelope::Jenkins,
        Envelope::Journal,
        Envelope::JsonLines,
    ];
    let mut writer = Writer::new(path, 2);
    while writer.file.length < bytes {
        writer.envelope = *writer.random.pick(&envelopes);
        for _ in 0..writer.random.within(2..20) {
            let tool = writer.random.pick(&TOOLS);
            writer.run(tool, tool.end);
        }
        let tool = writer.random.pick(&TOOLS);
        writer.run(tool, tool.failure);
        if writer.envelope == Envelope::Actions {
            writer.print(STEP_FAILED);
        }
    }
    writer.file.finish();
}

struct Writer {
    file: LogFile,
    random: Random,
    envelope: Envelope,
    prefix: Prefix,
    milliseconds: u64,
    /// The name of the package that the command works on.
    subject: String,
    /// The number of the command's current unit of work, and how many it has.
    unit: u32,
    units: u32,
}

impl Writer {
    fn new(path: &Path, seed: u64) -> Self {
        Self {
            file: LogFile::create(path, ""),
            random: Random::new(seed),
            envelope: Envelope::None,
            prefix: Prefix::None,
            milliseconds: 0,
            subject: String::new(),
            unit: 0,
            units: 0,
        }
    }

    fn run(&mut self, tool: &Tool, end: &str) {
        let command = tool.command;
        self.print(&match self.envelope {
            Envelope::Actions => format!("##[group]Run {command}\n{command}\n##[endgroup]\n"),
            _ => format!("+ {command}\n"),
        });
        self.prefix = match self.random.within(0..12) {
            0 => Prefix::BuildKit,
            1 => Prefix::Compose,
            2 => Prefix::Workspace,
            _ => Prefix::None,
        };
        self.subject = self.word();
        self.units = self.random.within(20..600);
        self.print(tool.start);
        for unit in 1..=self.units {
            self.unit = unit;
            let is_rare = self.random.within(0..RARE_ONE_IN) == 0;
            let templates = if is_rare { tool.rare } else { tool.usual };
            let template = self.random.pick(templates);
            self.print(template);
        }
        self.print(end);
        self.prefix = Prefix::None;
    }

    fn print(&mut self, template: &str) {
        for line in self.fill(template).split_terminator('\n') {
            self.milliseconds += u64::from(self.random.within(0..20));
            let wrapped = self.with_envelope(&self.with_prefix(line));
            self.file.write(&wrapped);
        }
    }

    fn with_prefix(&self, line: &str) -> String {
        let seconds = f64::from(self.unit) / 8.0;
        match self.prefix {
            Prefix::None => line.to_owned(),
            Prefix::BuildKit => format!("#{} {seconds:.3} {line}", self.units % 30 + 2),
            Prefix::Compose => format!("builder-{}  | {line}", self.units % 3 + 1),
            Prefix::Workspace => format!("@shop/{}:build: {line}", self.subject),
        }
    }

    fn with_envelope(&self, line: &str) -> String {
        let fraction = self.milliseconds % 1000;
        match self.envelope {
            Envelope::None => format!("{line}\n"),
            Envelope::Actions => format!("2026-03-01T{}.{fraction:03}0000Z {line}\n", self.clock()),
            Envelope::Jenkins => format!("[2026-03-01T{}.{fraction:03}Z] {line}\n", self.clock()),
            Envelope::Journal => format!("Mar 01 {} builder-7 task[412]: {line}\n", self.clock()),
            Envelope::JsonLines => format!("{}\n", json!({"time": self.clock(), "log": line})),
        }
    }

    fn clock(&self) -> String {
        let seconds = self.milliseconds / 1000;
        format!(
            "{:02}:{:02}:{:02}",
            seconds / 3600 % 24,
            seconds / 60 % 60,
            seconds % 60
        )
    }

    /// Replaces each placeholder. Anything else in angle brackets is text.
    fn fill(&mut self, template: &str) -> String {
        let mut pieces = template.split('<');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('>').unwrap_or_default();
            match self.value_of(name) {
                Some(value) => write!(text, "{value}{rest}").unwrap(),
                None => write!(text, "<{piece}").unwrap(),
            }
        }
        text
    }

    fn value_of(&mut self, placeholder: &str) -> Option<String> {
        let random = &mut self.random;
        Some(match placeholder {
            "word" => self.word(),
            "name" => format!("{}_{}", self.word(), self.word()),
            "Name" => capitalised(&self.word()) + &capitalised(&self.word()),
            "folder" => format!("{}/{}", self.subject.clone(), self.word()),
            "subject" => self.subject.clone(),
            "Subject" => capitalised(&self.subject),
            "unit" => self.unit.to_string(),
            "units" => self.units.to_string(),
            "percent" => format!("{:3}", 100 * self.unit / self.units),
            "clock" => self.clock(),
            "number" => random.within(1..1000).to_string(),
            "seconds" => format!("{}.{:02}", random.within(0..30), random.within(0..100)),
            "version" => format!(
                "{}.{}.{}",
                random.within(0..5),
                random.within(0..30),
                random.within(0..10)
            ),
            "hash" => format!("{:08x}{:08x}", random.next(), random.next()),
            "plain" => "\x1b[0m".into(),
            "bold" => "\x1b[1m".into(),
            "dim" => "\x1b[2m".into(),
            "red" => "\x1b[31m".into(),
            "green" => "\x1b[32m".into(),
            "yellow" => "\x1b[33m".into(),
            _ => return None,
        })
    }

    fn word(&mut self) -> String {
        let syllables = 0..self.random.within(2..4);
        syllables.map(|_| *self.random.pick(&SYLLABLES)).collect()
    }
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}
