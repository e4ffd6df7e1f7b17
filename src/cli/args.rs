//! The command line.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, Parser, Subcommand, ValueEnum, ValueHint};

use crate::engine::{Choices, Grouping};
use crate::model::Span;
use crate::render::Format;
use crate::source::Limits;
use crate::source::record::CommandId;

pub const EXAMPLES: &str = "\
Examples:
  whyred build.log                  open a log on its cause
  whyred build.log:412              open it at a line
  whyred logs.zip                   open a whole run as a matrix
  whyred try1.log try2.log          compare reruns
  whyred @                          this branch's runs on its forge, against its base
  whyred https://github.com/OWNER/REPO/pull/12
  make 2>&1 | whyred                watch a build
  whyred run -- cargo test          run a build, watch it and keep its history
  whyred run --watch -- pytest      the same, again on each save
  whyred run --quiet -- pytest      only what fails now, for a script or a coding agent
  whyred show --test test_total     one test's output, from that run
  whyred report --format json build.log
  whyred report --triage runs/      what to fix first in a long history
  whyred grep -i timeout runs/

Exit status: 0 when the input was read, 2 when it could not be.";

/// Opens the log of a failed build on the line that explains why
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 110, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub inputs: InputArgs,
    #[command(flatten)]
    pub global: GlobalArgs,
}

#[derive(Args, Clone, Default)]
pub struct InputArgs {
    /// A file, folder, archive, URL, `-`, or `@`, `@BRANCH`, `@COMMIT` or `@NUMBER` for this checkout's CI runs. With
    /// none: piped input, else the runs recorded in this directory, else in the explorer `@`
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<OsString>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for all commands")]
pub struct GlobalArgs {
    /// Follow a growing file or folder
    #[arg(short, long, global = true)]
    pub follow: bool,
    /// With -f: the build is over when this process is
    #[arg(long, global = true, value_name = "PID", value_parser = clap::value_parser!(u32).range(1..))]
    pub pid: Option<u32>,
    /// Take several files as reruns of one job, or as jobs of one run
    #[arg(long = "as", global = true, value_name = "READING")]
    pub grouping: Option<Grouping>,
    /// Add the N earlier runs of the same workflow and branch to a CI URL
    #[arg(
        long,
        global = true,
        value_name = "N",
        default_value_t = 0,
        hide_default_value = true
    )]
    pub history: usize,
    /// Also load the run of the branch that a CI's run will be merged into, and say of each failure whether that has it
    #[arg(long, global = true, conflicts_with = "against")]
    pub base: bool,
    /// The same, with any input as the base: a file, a URL, @main
    #[arg(long, global = true, value_name = "OTHER", value_hint = ValueHint::AnyPath)]
    pub against: Option<OsString>,
    /// Open the recorded runs of this command, by its number in `whyred runs` or its id in a report; `all` is the latest run of each, as a job
    #[arg(long, global = true, value_name = "N", value_parser = recorded)]
    pub recorded: Option<Recorded>,
    /// Ring the terminal's bell and send its notification at a live build's first error, and at its end
    #[arg(long, global = true)]
    pub bell: bool,
    /// Draw with ASCII only. This is the default where the locale is not UTF-8
    #[arg(long, global = true)]
    pub ascii: bool,
    /// When to use colour. NO_COLOR is honoured
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        alias = "colour"
    )]
    pub color: ColorChoice,
    /// Refuse an input that expands to more than this (K, M, G or T)
    #[arg(long, global = true, value_name = "SIZE", default_value = "16G", value_parser = size, hide_short_help = true)]
    pub max_expanded: u64,
    /// Refuse a folder or archive with more files than this
    #[arg(long, global = true, value_name = "N", default_value_t = Limits::default().members, hide_short_help = true)]
    pub max_members: usize,
    /// Refuse more layers of archive and compression than this
    #[arg(long, global = true, value_name = "N", default_value_t = Limits::default().nesting, hide_short_help = true)]
    pub max_nesting: usize,
}

#[derive(Clone, Copy)]
pub enum Recorded {
    /// Counts from 1.
    Number(usize),
    Id(CommandId),
    All,
}

impl std::fmt::Display for Recorded {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Id(id) => id.fmt(out),
            Self::All => out.write_str("all"),
        }
    }
}

/// The jobs and the run to keep.
#[derive(Args, Default)]
pub struct OnlyArgs {
    /// Only the jobs of this name, or else those whose names hold this text or regular expression; may be repeated
    #[arg(long, value_name = "PATTERN")]
    pub job: Vec<String>,
    /// Only this run: its number as reports show it, its name, or `last`
    #[arg(long, value_name = "N")]
    pub run: Option<String>,
}

impl OnlyArgs {
    pub fn choices(&self) -> Choices {
        Choices {
            jobs: self.job.clone(),
            run: self.run.clone(),
            exit_status: None,
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a build, watch it, and keep its log for comparison with the next
    Run(RunArgs),
    /// Print the causes, jobs and failures
    Report(ReportArgs),
    /// Print a range of lines, a step or a test's output: numbered, as the explorer shows them, with secrets masked
    Show(ShowArgs),
    /// Search the visible text of every job and run
    #[command(disable_help_flag = true, args_override_self = true)]
    Grep(GrepArgs),
    /// Print how the set-up differs and what is new in AFTER, ignoring what always varies. Exits with 1 if anything is new
    Diff(DiffArgs),
    /// List the commands recorded in this directory, or clear them
    Runs(RunsArgs),
    /// List the rules, try them on a line, or check them against their samples
    Rules(RulesArgs),
    /// Print shell completions, or the man page
    Completions(CompletionsArgs),
}

#[derive(Args)]
pub struct RunArgs {
    /// Do not show the command's output: print only what fails now, or one line if it passed
    #[arg(short, long)]
    pub quiet: bool,
    /// The form of the report [default: text]
    #[arg(long)]
    pub format: Option<Format>,
    /// The most bytes that a text or Markdown report may take [default with --quiet: 2000 for text]
    #[arg(long, value_name = "BYTES", value_parser = size)]
    pub budget: Option<u64>,
    /// Write the report to this file, anew after each run
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Run the command again whenever a source file is saved
    #[arg(short, long)]
    pub watch: bool,
    /// Like --watch, for saves in this folder only; may be repeated
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub watch_path: Vec<PathBuf>,
    /// Keep no record of this run
    #[arg(long)]
    pub no_record: bool,
    /// How many runs of this command to keep
    #[arg(long, value_name = "N", default_value_t = 20, env = "WHYRED_KEEP")]
    pub keep: usize,
    /// How much this directory's recorded logs may take (K, M, G or T)
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = size, env = "WHYRED_KEEP_SIZE")]
    pub keep_size: u64,
    /// The program and its arguments. No shell reads them
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

#[derive(Args, Default)]
pub struct ReportArgs {
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Exit with 1 if any job's latest run failed, else with 2 if any part was unreadable
    #[arg(long)]
    pub check: bool,
    /// Print tests by runs: those that failed or were flaky in any of them
    #[arg(long, group = "table")]
    pub tests: bool,
    /// Print one row for each failure over all runs, the costliest first
    #[arg(long, group = "table")]
    pub triage: bool,
    /// Print the warnings by flag or rule and by file, the new ones first
    #[arg(long, group = "table")]
    pub warnings: bool,
    /// Print the slowest steps, tests and targets, the longest silences, and what got slower
    #[arg(long, group = "table")]
    pub times: bool,
    /// With -f: report at the first failed job, without waiting for the others
    #[arg(long)]
    pub fail_fast: bool,
    /// The most bytes that a text or Markdown report may take. What is worth least is left out
    #[arg(long, value_name = "BYTES", value_parser = size, conflicts_with = "table")]
    pub budget: Option<u64>,
    /// Also show in full the failures that no job's latest run has, and cut no table short
    #[arg(long)]
    pub all: bool,
    /// Show the evidence for each claim, which rule matched each error, and why it ranks where it does
    #[arg(long)]
    pub explain: bool,
    /// The exit status of the command whose log this is. It decides whether the job failed
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub exit_status: Option<i64>,
    #[command(flatten)]
    pub only: OnlyArgs,
    #[command(flatten)]
    pub inputs: InputArgs,
}

#[derive(Args)]
pub struct ShowArgs {
    /// Only these lines: A-B, A- or one number
    #[arg(long, group = "part", value_name = "A-B", value_parser = lines)]
    pub lines: Option<RangeInclusive<u64>>,
    /// The steps of this name, or else those whose names hold this text or regular expression
    #[arg(long, group = "part", value_name = "PATTERN")]
    pub step: Option<String>,
    /// The output of the test with this id, or else of those whose ids hold this text or regular expression
    #[arg(long, group = "part", value_name = "ID")]
    pub test: Option<String>,
    #[command(flatten)]
    pub only: OnlyArgs,
    #[command(flatten)]
    pub inputs: InputArgs,
}

#[derive(Args)]
pub struct GrepArgs {
    /// A regular expression
    #[arg(required_unless_present = "regexp")]
    pub pattern: Option<OsString>,
    #[command(flatten)]
    pub inputs: InputArgs,
    /// Use this pattern, which may start with a dash; may be repeated
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub regexp: Vec<String>,
    /// Ignore case
    #[arg(short, long)]
    pub ignore_case: bool,
    /// Take the pattern as plain text
    #[arg(short = 'F', long)]
    pub fixed_strings: bool,
    /// Match whole words
    #[arg(short, long)]
    pub word_regexp: bool,
    /// Match whole lines
    #[arg(short = 'x', long)]
    pub line_regexp: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    pub invert_match: bool,
    /// Print a count for each job
    #[arg(short, long)]
    pub count: bool,
    /// Print the name of each job with a match, or with -h its log's
    #[arg(short = 'l', long)]
    pub files_with_matches: bool,
    /// Print only the part of a line that matches
    #[arg(short, long)]
    pub only_matching: bool,
    /// Print nothing; the exit status tells
    #[arg(short, long)]
    pub quiet: bool,
    /// Stop after N matches in each job
    #[arg(short, long, value_name = "N")]
    pub max_count: Option<u64>,
    /// Print N lines before and after each match
    #[arg(short = 'C', long, value_name = "N")]
    pub context: Option<u64>,
    /// Print N lines after each match
    #[arg(short = 'A', long, value_name = "N")]
    pub after_context: Option<u64>,
    /// Print N lines before each match
    #[arg(short = 'B', long, value_name = "N")]
    pub before_context: Option<u64>,
    /// Print one JSON object a match
    #[arg(long)]
    pub json: bool,
    /// Leave out the run and the job
    #[arg(short = 'h', long)]
    pub no_filename: bool,
    #[command(flatten)]
    pub only: OnlyArgs,
    /// Accepted for grep's sake: line numbers are always printed
    #[arg(short = 'n', long, short_aliases = ['E', 'r'], hide = true, action = ArgAction::Count)]
    line_number: u8,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

#[derive(Args)]
pub struct DiffArgs {
    /// The input to compare with, such as the last passing run
    #[arg(value_hint = ValueHint::AnyPath)]
    pub before: OsString,
    /// The input whose new lines are printed
    #[arg(value_hint = ValueHint::AnyPath)]
    pub after: OsString,
}

#[derive(Args)]
pub struct RunsArgs {
    /// Delete the runs recorded in this directory
    #[arg(long)]
    pub clear: bool,
    /// Act on the runs of every directory
    #[arg(long)]
    pub all: bool,
}

#[derive(Args)]
pub struct RulesArgs {
    /// List only the rules whose tool/name holds this text
    pub filter: Option<String>,
    /// Show the rules that match this line, best first
    #[arg(long = "try", value_name = "LINE", allow_hyphen_values = true)]
    pub line: Option<String>,
    /// Check your own rules, or those in FILE, against their samples
    #[arg(long, value_name = "FILE", num_args = 0..)]
    pub check: Option<Vec<PathBuf>>,
}

#[derive(Args)]
pub struct CompletionsArgs {
    pub shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
    Elvish,
    Powershell,
    /// The man page
    Man,
}

fn recorded(text: &str) -> Result<Recorded, &'static str> {
    if text == "all" {
        return Ok(Recorded::All);
    }
    if let Some(id) = CommandId::parse(text) {
        return Ok(Recorded::Id(id));
    }
    let number = text
        .parse()
        .map_err(|_| "give a number from `whyred runs`, an id from a report, or `all`")?;
    Ok(Recorded::Number(number))
}

fn lines(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() {
        Ok(Span::FAR)
    } else {
        last.parse()
    };
    match (first.parse(), last) {
        (Ok(first), Ok(last)) if (1..=last).contains(&first) => Ok(first..=last),
        _ => Err("a range is such as 10-20, 10- or 10, and lines count from 1"),
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    bytes_of(text).ok_or("a size is a whole number with K, M, G or T, such as 64G")
}

fn bytes_of(size: &str) -> Option<u64> {
    let unit = size.trim_start_matches(|character: char| character.is_ascii_digit());
    let number: u64 = size.strip_suffix(unit)?.parse().ok()?;
    let unit_bytes = match unit.to_ascii_uppercase().trim_end_matches(['B', 'I']) {
        "" => 1,
        "K" => 1 << 10,
        "M" => 1 << 20,
        "G" => 1 << 30,
        "T" => 1 << 40,
        _ => return None,
    };
    number.checked_mul(unit_bytes)
}
