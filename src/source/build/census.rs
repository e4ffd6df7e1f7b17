//! Which processes a local build is waiting for.

use std::time::{Duration, Instant};

use crate::buffer::arrivals;
use crate::model::Process;
use crate::platform::child::{LiveProcess, ProcessTree};
use crate::text::path::file_name;
use crate::text::secrets::mask;
use crate::text::width::clip;

const INTERVAL: Duration = Duration::from_secs(1);
const MOST_PROCESSES: usize = 100;
const LONGEST_COMMAND: usize = 4000;

#[derive(Default)]
pub struct Census {
    /// The oldest first.
    pub processes: Vec<Process>,
    taken: Option<Instant>,
}

impl Census {
    pub fn is_due(&self) -> bool {
        self.taken.is_none_or(|taken| taken.elapsed() >= INTERVAL)
    }

    /// Whether the processes were still there a moment ago.
    pub fn is_recent(&self) -> bool {
        self.taken
            .is_some_and(|taken| taken.elapsed() < 2 * INTERVAL)
    }

    /// Returns whether the processes are others than before.
    pub fn take(&mut self, tree: &mut ProcessTree) -> bool {
        let innermost = tree.innermost().into_iter().take(MOST_PROCESSES);
        let processes = Vec::from_iter(innermost.map(describe));
        let is_same =
            |(one, other): (&Process, &Process)| one.id == other.id && one.command == other.command;
        let is_changed = processes.len() != self.processes.len()
            || !processes.iter().zip(&self.processes).all(is_same);
        self.processes = processes;
        self.taken = Some(Instant::now());
        is_changed
    }
}

fn describe(mut process: LiveProcess) -> Process {
    if let Some(program) = process.words.first_mut().filter(|word| !word.contains(' ')) {
        *program = file_name(program).to_owned();
    }
    let command = masked_line(&process.words);
    Process {
        id: process.id,
        command: clip(&command, LONGEST_COMMAND),
        under: process.under,
        started: arrivals::now() - process.seconds,
    }
}

/// A word may be one secret with spaces or quotes in it, or a script with secrets of its own. So the line is masked
/// once with those characters out of sight, and once with them back.
fn masked_line(words: &[String]) -> String {
    /// Each character, and one for private use that stands in for it.
    const STAND_INS: [(char, char); 6] = [
        (' ', '\u{e000}'),
        ('\'', '\u{e001}'),
        ('"', '\u{e002}'),
        ('`', '\u{e003}'),
        (';', '\u{e004}'),
        (',', '\u{e005}'),
    ];
    let swapped = |text: &str, pairs: [(char, char); 6]| -> String {
        let swap = |character| {
            pairs
                .iter()
                .find(|pair| pair.0 == character)
                .map_or(character, |pair| pair.1)
        };
        text.chars().map(swap).collect()
    };
    let whole_words = Vec::from_iter(words.iter().map(|word| swapped(word, STAND_INS)));
    let masked = mask(&whole_words.join(" "));
    mask(&swapped(
        &masked,
        STAND_INS.map(|(own, stand_in)| (stand_in, own)),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_secret_in_a_command_is_kept() {
        for words in [
            &["tool", "--password", "S3cr'3t Pw9xQz"][..],
            &["env", "DB_PASSWORD=S3cr\"3t;Pw9xQz", "tool"],
            &["tool", "postgres://u:S3cr'Pw9xQz@db/x"],
            &["./mysql", "-pS3crPw9xQz"],
            &[
                "sh",
                "-c",
                "curl -H 'Authorization: Bearer S3crPw9xQz0123456789' x",
            ],
        ] {
            let process = LiveProcess {
                id: 1,
                words: words.iter().map(|&word| word.to_owned()).collect(),
                under: None,
                seconds: 0.0,
            };
            let command = describe(process).command;
            assert!(
                !command.contains("S3cr") && !command.contains("Pw9x"),
                "{command}"
            );
        }
    }
}
