//! The search, the filter and the diff: each a sieve that runs in the background while the user goes on.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{App, Pane};
use crate::analysis::diff::Novelty;
use crate::analysis::search::{
    Case, Lookup, Pattern, Query, Region, Scope, Search, Sieve, pattern_for,
};
use crate::analysis::{Cell, Report};
use crate::model::{LogId, Span};
use crate::source::Activity;
use crate::tui::keys::Way;
use crate::tui::prompt::{Outcome, Prompt, Purpose};

#[derive(Default)]
pub struct Searching {
    pub active: Option<Active>,
    /// `None` until the user chooses one.
    scope: Option<Scope>,
    pub history: Vec<String>,
    /// A jump that waits for the search: from where, which way, and whether that line itself counts.
    pub(super) pending: Option<(LogId, u64, Way, bool)>,
    /// The jumps that were typed ahead of that one.
    queued: VecDeque<Way>,
    /// Where the prompt was opened.
    origin: Option<(Cell, LogId, u64)>,
}

pub struct Active {
    pub text: String,
    pub search: Search,
    pattern: Arc<Pattern>,
    pub regions: Vec<Region>,
}

impl Searching {
    pub fn pattern(&self) -> Option<&Pattern> {
        self.active.as_ref().map(|active| &*active.pattern)
    }
}

impl Active {
    /// How much of the search is done, in percent, unless it all is.
    pub fn progress(&self, report: &Report) -> Option<u64> {
        let logs = self
            .regions
            .chunk_by(|a, b| a.1.log == b.1.log)
            .map(|regions| regions[0].1.log);
        let (done, all) = logs
            .map(|log| self.search.progress(log, &report.logs[log]))
            .fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        (done < all).then(|| done * 100 / all)
    }
}

pub struct Filter {
    pub label: String,
    pub search: Search,
    /// `None` for the diff.
    pub pattern: Option<Arc<Pattern>>,
    /// The diff is of one job.
    within: Option<Span>,
}

impl Filter {
    pub fn span(&self, log: LogId) -> Span {
        self.within.filter(|span| span.log == log).unwrap_or(Span {
            log,
            first: 1,
            last: u64::MAX / 2,
        })
    }
}

impl App {
    /// One file is searched whole, as in a pager. Among many, the search starts with the job at hand.
    pub fn scope(&self) -> Scope {
        self.searching
            .scope
            .unwrap_or(if self.update.report.logs.len() == 1 {
                Scope::All
            } else {
                Scope::Job
            })
    }

    fn start(
        &self,
        prepare: impl FnOnce(&dyn Fn() -> bool) -> Arc<dyn Sieve> + Send + 'static,
    ) -> Search {
        let waker = self.waker.clone();
        Search::start(prepare, move || waker.wake())
    }

    fn compile(&self, text: &str) -> Result<(Search, Arc<Pattern>), String> {
        let pattern = Arc::new(Pattern::new(&Query {
            patterns: vec![text.into()],
            case: Case::Smart,
            ..Query::default()
        })?);
        let sieve = pattern.clone();
        Ok((self.start(move |_| sieve), pattern))
    }

    /// Has the searches take in new lines, new logs and a new scope.
    pub(super) fn extend_searches(&mut self) {
        let (report, scope, here) = (self.report(), self.scope(), self.here().map(|(log, _)| log));
        if let Some(active) = &mut self.searching.active {
            active.regions = scope.regions(&report, self.cell);
            let mut logs: Vec<_> = here
                .into_iter()
                .chain(active.regions.iter().map(|(_, span)| span.log))
                .collect();
            logs.dedup();
            self.catalog.want(
                logs.iter()
                    .copied()
                    .filter(|&log| report.logs[log].activity == Activity::Deferred),
            );
            active.search.cover(&report, logs);
        }
        self.filter
            .take_if(|filter| filter.within.is_some_and(|span| Some(span.log) != here));
        if let Some(filter) = &self.filter {
            filter.search.cover(&report, here.into_iter().collect());
        }
    }

    pub(super) fn drop_filter_that_hides(&mut self, log: LogId, line: u64) {
        let hides = |filter: &mut Filter| {
            let found = filter.search.find(
                &self.update.report,
                Span {
                    log,
                    first: line,
                    last: line,
                },
                true,
            );
            found == Lookup::Nothing || !filter.span(log).holds(log, line)
        };
        if self.filter.take_if(hides).is_some() {
            self.message = Some("the filter hid this line, so it is off".into());
        }
    }

    pub(super) fn open_prompt(&mut self, purpose: Purpose) {
        self.searching.origin = self.here().map(|(log, line)| (self.cell, log, line));
        self.prompt = Some(Prompt::new(purpose));
    }

    pub(super) fn prompted(&mut self, outcome: Outcome) {
        let Some(mut prompt) = self.prompt.take() else {
            return;
        };
        let text = prompt.text().to_owned();
        match (outcome, prompt.purpose) {
            (Outcome::Accepted, Purpose::Line) => {
                match (text.trim().replace([',', '_'], "").parse(), self.here()) {
                    (Ok(line), Some((log, _))) => {
                        self.moved();
                        self.go(log, line, line);
                    }
                    _ if text.trim() == "q" => self.effects.push(super::Effect::Quit),
                    _ => {
                        self.message =
                            (!text.is_empty()).then(|| format!("{text} is not a line number"))
                    }
                }
                return;
            }
            (Outcome::Accepted, _) if prompt.fault.is_none() => {
                return self.accept(prompt.purpose, text);
            }
            (Outcome::Cancelled, purpose) => {
                if purpose != Purpose::Line {
                    let _ = self.apply(purpose, "");
                }
                return;
            }
            (Outcome::NextScope, Purpose::Search) => {
                self.searching.scope = Some(self.scope().next());
                prompt.fault = self.apply(Purpose::Search, &text).err();
            }
            (Outcome::Edited, Purpose::Search | Purpose::Filter) => {
                prompt.fault = self.apply(prompt.purpose, &text).err()
            }
            _ => {}
        }
        self.prompt = Some(prompt);
    }

    fn accept(&mut self, purpose: Purpose, text: String) {
        match self.searching.history.last().cloned() {
            // As in a pager, an empty search repeats the last one.
            Some(last) if text.is_empty() && purpose == Purpose::Search => {
                drop(self.apply(purpose, &last))
            }
            _ if text.is_empty() => drop(self.apply(purpose, "")),
            _ => {
                self.searching.history.retain(|earlier| *earlier != text);
                self.searching.history.push(text);
            }
        }
    }

    /// Replaces the search or the filter, which cancels the one under way. An empty text only removes it.
    fn apply(&mut self, purpose: Purpose, text: &str) -> Result<(), String> {
        let compiled = (!text.is_empty()).then(|| self.compile(text)).transpose()?;
        if let Some((cell, log, line)) = self
            .searching
            .origin
            .filter(|&(_, log, line)| !self.following && self.here() != Some((log, line)))
        {
            self.cell = cell;
            self.open_log(log);
            self.with_view(|view, lens| view.show(lens, line, line, true));
        }
        if purpose == Purpose::Filter {
            self.filter = compiled.map(|(search, pattern)| Filter {
                label: format!("&{text}"),
                search,
                pattern: Some(pattern),
                within: None,
            });
            self.blank = false;
        } else {
            self.searching.active = compiled.map(|(search, pattern)| Active {
                text: text.into(),
                search,
                pattern,
                regions: Vec::new(),
            });
            self.searching.pending = self
                .searching
                .origin
                .filter(|_| !text.is_empty())
                .map(|(_, log, line)| (log, line, Way::Forward, true));
            self.result = 0;
            self.searching.queued.clear();
        }
        self.extend_searches();
        self.resume_jump();
        Ok(())
    }

    pub(super) fn go_to_match(&mut self, way: Way) {
        if self.searching.pending.is_some()
            && self.searching.active.is_some()
            && self.searching.queued.len() < 100
        {
            return self.searching.queued.push_back(way);
        }
        self.searching.queued.clear();
        self.next_match(way);
    }

    fn next_match(&mut self, way: Way) {
        if self.searching.active.is_none() {
            self.searching.origin = None;
            match self.searching.history.last().cloned() {
                Some(last) => drop(self.apply(Purpose::Search, &last)),
                None => self.message = Some("no search yet: / starts one".into()),
            }
        }
        self.extend_searches();
        self.searching.pending = self.here().map(|(log, line)| (log, line, way, false));
        self.resume_jump();
    }

    /// Makes the pending jump, if the search has got far enough to tell where to.
    pub(super) fn resume_jump(&mut self) {
        let (report, Some((log, line, way, inclusive)), Some(active)) = (
            self.report(),
            self.searching.pending,
            &self.searching.active,
        ) else {
            return;
        };
        let (forward, skip) = (way == Way::Forward, u64::from(!inclusive));
        let spans = || active.regions.iter().map(|(_, span)| *span);
        let at = spans()
            .position(|span| span.log == log && span.last >= line)
            .or_else(|| spans().rposition(|span| span.log == log).map(|at| at + 1))
            .unwrap_or(0);
        let own = spans().nth(at).filter(|span| span.log == log);
        let mut ahead: Vec<Span> = match way {
            Way::Forward => own
                .map(|span| Span {
                    first: span.first.max(line + skip),
                    ..span
                })
                .into_iter()
                .chain(spans().skip(at + usize::from(own.is_some())))
                .collect(),
            Way::Back => own
                .map(|span| Span {
                    last: line - skip,
                    ..span
                })
                .into_iter()
                .chain(spans().take(at).rev())
                .collect(),
        };
        let before_wrapping = ahead.len();
        ahead.extend(if forward {
            spans().collect::<Vec<_>>()
        } else {
            spans().rev().collect()
        });

        let mut lookups = ahead
            .iter()
            .enumerate()
            .map(|(at, &span)| (at, span.log, active.search.find(&report, span, forward)));
        match lookups.find(|(.., found)| *found != Lookup::Nothing) {
            Some((_, _, Lookup::Pending)) => {}
            Some((at, log, Lookup::Line(line))) => {
                self.moved();
                self.place(log, line, line, true);
                if at >= before_wrapping && !inclusive {
                    self.message = Some(format!(
                        "went round to the {} match",
                        if forward { "first" } else { "last" }
                    ));
                }
                self.searching
                    .queued
                    .pop_front()
                    .into_iter()
                    .for_each(|way| self.next_match(way));
            }
            // More may come.
            _ if self.update.progress.is_some()
                || active
                    .regions
                    .iter()
                    .any(|(_, span)| report.logs[span.log].activity == Activity::Deferred) => {}
            _ => self.searching.pending = None,
        }
    }

    pub(super) fn search_for_failure(&mut self) {
        let (report, Some(finding)) = (
            self.report(),
            self.finding_here()
                .map(|(finding, _)| finding)
                .or(self.pinned())
                .cloned(),
        ) else {
            self.message = Some("the cursor is not on a failure".into());
            return;
        };
        let (log, mut headline) = (&report.logs[finding.extent.log], String::new());
        log.envelope.text(
            crate::buffer::Lines::new(log.buffer.clone()).get(finding.line),
            &mut headline,
        );
        let text = pattern_for(&finding, &headline);
        (self.searching.scope, self.searching.origin) = (Some(Scope::All), None);
        self.message = self.apply(Purpose::Search, &text).err();
        self.accept(Purpose::Search, text);
    }

    pub(super) fn toggle_diff(&mut self) {
        if self
            .filter
            .take_if(|filter| filter.pattern.is_none())
            .is_some()
        {
            self.with_view(|view, lens| view.show(lens, view.cursor, view.cursor, true));
            return;
        }
        let (report, cell) = (self.report(), self.cell);
        let spans = |cell: Cell| report.job(cell).map_or(&[][..], |job| &job.spans);
        let Some((before, (log, _))) = report.passing_run_of(cell).zip(self.here()) else {
            self.message = Some("there is no passing run of this job to compare with".into());
            return;
        };
        let (run, own) = (before.run + 1, || {
            spans(cell).iter().filter(|span| span.log == log)
        });
        if let Some(span) = spans(before)
            .iter()
            .find(|span| report.logs[span.log].activity != Activity::Finished)
        {
            self.catalog.want([span.log]);
            self.message = Some(format!(
                "fetching the log of run {run}: press d again when it is here"
            ));
        } else if spans(before).iter().all(|span| span.lines() == 0) {
            self.message = Some(format!("run {run} passed, but its log is not in the input"));
        } else if let Some((first, last)) = own().next().zip(own().next_back()) {
            let within = Some(Span {
                last: if last.last >= report.logs[log].lines {
                    u64::MAX / 2
                } else {
                    last.last
                },
                ..*first
            });
            let shared = report.clone();
            let search = self.start(move |cancelled| {
                let side = |cell: Cell| (&*shared, &shared.runs[cell.run].jobs[cell.job]);
                Arc::new(Novelty::new(side(before), side(cell), cancelled))
            });
            self.filter = Some(Filter {
                label: format!("new against run {run}"),
                search,
                pattern: None,
                within,
            });
            self.focus = Pane::Log;
            self.extend_searches();
        }
    }
}
