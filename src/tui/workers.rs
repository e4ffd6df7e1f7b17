//! Slow effects. Each runs on another thread, and its result comes back as an event.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use super::content::failures;
use super::state::SilenceKey;
use super::state::panes::PreviewState;
use super::state::views::ComparedJobs;
use super::update::Event;
use super::{export, syntax};
use crate::buffer::arrivals;
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Partial, Since};
use crate::render::{attribution, markdown};
use crate::search::export::Export;
use crate::search::times::Times;
use crate::search::warnings::Warnings;
use crate::source::build::LocalBuild;
use crate::source::checkout::LocalCheckout;
use crate::source::preview::{self, PreviewRequest};
use crate::text::sanitized;

const TAB: &str = "    ";

type Deliver = Arc<dyn Fn(Event) + Send + Sync>;

pub struct Workers {
    deliver: Deliver,
    source_requests: OnceCell<mpsc::Sender<PreviewRequest>>,
    times: Turns,
    comparisons: Turns,
    rerun: Option<JoinHandle<()>>,
    saves: Vec<JoinHandle<()>>,
}

/// Counts the requests of one kind, so that a worker can stop when a newer one arrives.
#[derive(Default)]
struct Turns(Arc<AtomicU64>);

impl Turns {
    /// Begins a turn, and returns a test of whether it is over.
    fn begin(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let asked = self.0.clone();
        let turn = asked.fetch_add(1, Ordering::Relaxed) + 1;
        move || asked.load(Ordering::Relaxed) != turn
    }
}

impl Workers {
    pub fn new(deliver: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self {
            deliver: Arc::new(deliver),
            source_requests: OnceCell::new(),
            times: Turns::default(),
            comparisons: Turns::default(),
            rerun: None,
            saves: Vec::new(),
        }
    }

    /// If several requests are waiting, only the latest is served.
    pub fn read_source(&self, request: PreviewRequest) {
        let requests = self
            .source_requests
            .get_or_init(|| start_source_reader(self.deliver.clone()));
        let _ = requests.send(request);
    }

    pub fn find_times(&self, report: Arc<Report>, cell: Cell) {
        let is_cancelled = self.times.begin();
        self.spawn(move || {
            let times = Times::of(&report, vec![cell], arrivals::now(), &is_cancelled);
            (!is_cancelled()).then_some(Event::Times {
                report,
                cell,
                times,
            })
        });
    }

    pub fn find_unfinished(&self, report: Arc<Report>, silence: SilenceKey) {
        self.spawn(move || {
            let list = report.unfinished_in(silence.cell);
            Some(Event::Unfinished { silence, list })
        });
    }

    pub fn save(&mut self, report: Arc<Report>, export: Export, path: PathBuf, may_replace: bool) {
        let thread = self.spawn(move || Some(export::save(&report, export, path, may_replace)));
        self.saves.push(thread);
    }

    pub fn compare_jobs(&self, report: Arc<Report>, cells: [Cell; 2]) {
        let is_cancelled = self.comparisons.begin();
        self.spawn(move || {
            let compared = ComparedJobs::new(report, cells, &is_cancelled);
            (!is_cancelled()).then_some(Event::Compared(compared))
        });
    }

    pub fn find_warnings(&self, report: Arc<Report>, run: Option<usize>, cells: Vec<Cell>) {
        self.spawn(move || {
            let list = Warnings::of(&report, cells);
            Some(Event::Warnings { report, run, list })
        });
    }

    pub fn find_commits(&self, report: Arc<Report>, since: Since) {
        self.spawn(move || {
            let commits = attribution::commits(&report, since);
            Some(Event::Commits { since, commits })
        });
    }

    /// Writing a report is slow when it asks git for commits.
    pub fn write_report(&self, report: Arc<Report>, signature: u64, cell: Cell) {
        self.spawn(move || {
            let failure = &report.history.failures[failures::index_of(&report, signature)?];
            markdown::of_failure(&report, failure, cell, &LocalCheckout::current())
                .map(Event::ReportWritten)
        });
    }

    /// The current run may take seconds to stop. Further requests are ignored meanwhile.
    pub fn rerun(&mut self, build: Arc<LocalBuild>, partial: Option<Partial>) {
        if let Some(thread) = &self.rerun
            && !thread.is_finished()
        {
            return;
        }
        self.rerun = Some(self.spawn(move || {
            let failure = build.start(partial).err()?;
            let message = format!("cannot run the command: {}", failure.message);
            Some(Event::Message(message))
        }));
    }

    /// Runs `work` on a new thread, and delivers the event that it returns.
    fn spawn(&self, work: impl FnOnce() -> Option<Event> + Send + 'static) -> JoinHandle<()> {
        let deliver = self.deliver.clone();
        std::thread::spawn(move || {
            if let Some(event) = work() {
                deliver(event);
            }
        })
    }
}

impl Drop for Workers {
    /// Waits for files to be whole, and for a rerun to start: one that started later would never be stopped.
    fn drop(&mut self) {
        for thread in self.saves.drain(..).chain(self.rerun.take()) {
            let _ = thread.join();
        }
    }
}

fn start_source_reader(deliver: Deliver) -> mpsc::Sender<PreviewRequest> {
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        let checkout = LocalCheckout::current();
        while let Ok(first) = requests.recv() {
            let latest = requests.try_iter().last().unwrap_or(first);
            read_source(&checkout, latest, &*deliver);
        }
    });
    sender
}

/// Delivers the plain text first, and then the text with its syntax tokens.
pub fn read_source(checkout: &LocalCheckout, request: PreviewRequest, deliver: &dyn Fn(Event)) {
    let answer = |source: PreviewState| {
        let request = request.clone();
        deliver(Event::Source { request, source });
    };
    let Some(mut preview) = preview::read(checkout, &request) else {
        return answer(PreviewState::Missing);
    };
    for line in &mut preview.lines {
        *line = sanitized(&line.replace('\t', TAB)).into_owned();
    }
    let preview = Arc::new(preview);
    answer(PreviewState::Found {
        preview: preview.clone(),
        tokens: Vec::new(),
    });
    let tokens = syntax::tokens(&preview.path, &preview.lines);
    answer(PreviewState::Found { preview, tokens });
}
