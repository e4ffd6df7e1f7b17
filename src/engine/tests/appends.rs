//! A diagnosis that resumes after an append gives what a new one does, and reads little of what came before.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use proptest::prelude::*;

use super::LINES;
use crate::buffer::Buffer;
use crate::diagnose::{Resumption, diagnose, diagnose_from};
use crate::engine::scan::Scan;
use crate::model::{Diagnosis, Job, LogId, Span, Status};
use crate::rules::{JobText, ScannedLog, ScannedLogs};
use crate::testing::logs::chatter;
use crate::testing::logs::sizes::{FAR, distinct_errors};
use crate::testing::{RULE_FILES, RULES};

struct GrowingLog {
    scan: Scan,
    /// How often the log was opened. Each part of a job that is read opens it.
    openings: AtomicUsize,
}

impl ScannedLogs for GrowingLog {
    fn scanned(&self, _: LogId) -> ScannedLog<'_> {
        self.openings.fetch_add(1, Ordering::Relaxed);
        self.scan.scanned()
    }
}

impl GrowingLog {
    fn new() -> Self {
        Self {
            scan: Scan::new(0, Arc::new(Buffer::spool())),
            openings: AtomicUsize::new(0),
        }
    }

    /// Returns the log's first job, or else all of the log as one.
    fn append(&mut self, bytes: &[u8]) -> Job {
        self.scan.buffer.append(bytes).unwrap();
        self.scan.advance(Some(&RULES), u64::MAX);
        let runs = self.scan.outline(Some(&RULES)).runs;
        let first = runs.into_iter().flat_map(|run| run.jobs).next();
        let last = self.scan.buffer.extent().lines();
        first.unwrap_or(Job {
            status: Status::Unknown,
            spans: vec![Span {
                log: 0,
                first: 1,
                last,
            }],
            ..Job::default()
        })
    }

    fn resume(&self, resumption: &mut Resumption, job: &Job) -> Diagnosis {
        diagnose_from(resumption, JobText { job, logs: self }, &RULES, None)
    }
}

/// The samples of each tool's rules. Those of one tool make something like its output, with events and reports.
static SAMPLES: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let by_tool = RULE_FILES.rules.chunk_by(|one, next| one.tool == next.tool);
    let samples_of = |rules: &[_]| {
        let rules = rules.iter().cloned().map(crate::rules::Rule::from);
        let texts = rules.flat_map(|rule| rule.samples.texts);
        Vec::from_iter(texts.map(|text| format!("{}\n", text.trim_end())))
    };
    by_tool.map(samples_of).collect()
});

fn any_output() -> impl Strategy<Value = String> {
    let of_tool = prop::sample::select(SAMPLES.clone())
        .prop_flat_map(|samples| prop::collection::vec(prop::sample::select(samples), 1..12));
    let other = prop::sample::select(Vec::from_iter(LINES.lines()));
    let piece = prop_oneof![
        4 => of_tool.prop_map(|samples| samples.concat()),
        2 => other.prop_map(|line| line.replace("<ESC>", "\x1b").replace("<CR>", "\r") + "\n"),
        1 => (1..40usize).prop_map(chatter),
    ];
    prop::collection::vec(piece, 1..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn a_resumed_diagnosis_equals_a_new_one_after_every_append(output in any_output(), size in 100..1500usize) {
        let mut log = GrowingLog::new();
        let mut resumption = Resumption::new(true);
        for piece in output.as_bytes().chunks(size) {
            let job = &log.append(piece);
            let anew = diagnose(JobText { job, logs: &log }, &RULES, None);
            prop_assert_eq!(log.resume(&mut resumption, job), anew);
        }
    }
}

#[test]
fn a_retry_that_is_appended_line_by_line_gives_what_a_new_diagnosis_does() {
    let output = format!(
        "a.c:1:1: error: no till\n{}make: *** [a.o] Error 1\n{}Retrying in 5 seconds\n{}\
         b.c:1:1: error: no cart\n{}",
        chatter(20),
        "\n".repeat(10),
        "\n".repeat(10),
        chatter(20)
    );
    let mut log = GrowingLog::new();
    let mut resumption = Resumption::new(true);
    let mut findings = Vec::new();
    for line in output.split_inclusive('\n') {
        let job = &log.append(line.as_bytes());
        let anew = diagnose(JobText { job, logs: &log }, &RULES, None);
        assert_eq!(log.resume(&mut resumption, job), anew);
        findings = anew.findings;
    }
    assert_eq!(findings[0].message, "no cart");
}

#[test]
fn an_append_reads_as_little_of_a_long_log_as_of_a_short_one() {
    let [short, long] = [1024, 24 * 1024].map(|errors| {
        let mut log = GrowingLog::new();
        let mut resumption = Resumption::new(true);
        let job = log.append(distinct_errors(0..errors).as_bytes());
        log.resume(&mut resumption, &job);
        let job = log.append(distinct_errors(errors..errors + 1).as_bytes());
        log.openings = AtomicUsize::new(0);
        let diagnosis = log.resume(&mut resumption, &job);
        assert_eq!(
            diagnosis.findings.len() + diagnosis.omitted as usize,
            errors + 1
        );
        log.openings.into_inner()
    });
    // The last lines may lie in one more part. All of the long log has at least 24.
    assert!(long <= short + 4, "{long} against {short}");
}

#[test]
fn a_vague_line_stops_counting_when_appends_move_it_out_of_its_window() {
    // The first is a vague rule's hit. The second becomes one when Go's rule for compile errors declines it.
    for vague in [
        "Unable to open the ledger\n",
        "cart.go:3: [debug] cannot open the till\n",
    ] {
        let mut log = GrowingLog::new();
        let mut resumption = Resumption::new(true);
        let is_listed = [vague.to_owned() + &chatter(100), chatter(FAR)].map(|piece| {
            let mut job = log.append(piece.as_bytes());
            job.status = Status::Failed;
            let findings = log.resume(&mut resumption, &job).findings;
            findings.iter().any(|finding| finding.line == 1)
        });
        assert_eq!(is_listed, [true, false], "{vague}");
    }
}
