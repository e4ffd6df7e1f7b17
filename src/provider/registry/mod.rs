//! The list of providers, and the choice of one for a log.

#[cfg(test)]
mod tests;

use super::head::{Grade, LogHead, Strength};
use super::reader::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};
use super::{azure, buildbot, buildkite, gh_cli, github, gitlab, jenkins, junit, pasted, travis};
use crate::line::Envelope;
use crate::model::{Job, LogId, Time};

/// The order only breaks ties: the same grade of evidence on the same line. The first two providers wrap every line,
/// including lines that look like another provider's.
const PROVIDERS: &[&Provider] = &[
    &gh_cli::PROVIDER,
    &buildkite::PROVIDER,
    &pasted::autotester::PROVIDER,
    &pasted::jenkins_check::PROVIDER,
    &pasted::annotations::PROVIDER,
    &pasted::buildbot_mail::PROVIDER,
    &pasted::premerge::PROVIDER,
    &github::PROVIDER,
    &azure::PROVIDER,
    &gitlab::PROVIDER,
    &travis::PROVIDER,
    &jenkins::PROVIDER,
    &buildbot::PROVIDER,
    &junit::PROVIDER,
];

/// The fallback, for a log with no CI's marks: one job, with no steps and no verdict.
const PLAIN: Provider = Provider {
    name: "plain",
    detect: |_| None,
    trigger_words: &[],
    one_job: true,
    reader: |log| Box::new(PlainReader { log, started: None }),
};

/// The provider and the envelope that a log's head shows.
pub struct Detected {
    pub provider: &'static Provider,
    pub envelope: Envelope,
}

/// `bytes` is the start of a log. Only the first `HEAD_BYTES` are read.
pub fn detect(bytes: &[u8]) -> Detected {
    let head = LogHead::of_log(bytes);
    Detected {
        provider: provider_of(&head),
        envelope: head.envelope,
    }
}

/// The provider of a log whose envelope is known.
pub fn detect_in(bytes: &[u8], envelope: &Envelope) -> &'static Provider {
    provider_of(&LogHead::new(bytes, envelope.clone()))
}

/// Whether the best evidence for any provider in `bytes`, the start of a log, is a single line.
pub fn is_only_mentioned(bytes: &[u8], envelope: &Envelope) -> bool {
    let best = strongest(&LogHead::new(bytes, envelope.clone()));
    best.is_some_and(|best| best.strength.grade == Grade::Mention)
}

fn provider_of(head: &LogHead) -> &'static Provider {
    // Nothing further down beats a banner, so most logs are identified from their top lines.
    if let Some(best) = strongest(&head.top())
        && best.strength.grade == Grade::Banner
    {
        return best.provider;
    }
    match strongest(head) {
        Some(best) => best.provider,
        None => &PLAIN,
    }
}

struct ProviderMatch {
    provider: &'static Provider,
    strength: Strength,
}

fn strongest(head: &LogHead) -> Option<ProviderMatch> {
    let mut best: Option<ProviderMatch> = None;
    for &provider in PROVIDERS {
        let Some(strength) = (provider.detect)(head) else {
            continue;
        };
        if let Some(best) = &best
            && !strength.beats(best.strength)
        {
            continue;
        }
        best = Some(ProviderMatch { provider, strength });
    }
    best
}

struct PlainReader {
    log: LogId,
    started: Option<Time>,
}

impl OutlineReader for PlainReader {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        self.started = line.time();
        NextLine::Marked
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        let job = Job {
            started: self.started,
            ..Job::default()
        };
        Outline::of_job(job, self.log, end, None)
    }
}
