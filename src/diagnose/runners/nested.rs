//! Reads a runner whose suites nest by indentation and have results of their own: TAP and `node --test`.

use super::EventReader;
use super::event::{EventText, RunnerEvent};
use super::outputs::LineOwner;
use super::results::{RunnerResults, TestIndex, TestState};
use super::sequential::Sequential;
use crate::line::Stream;
use crate::rules::EventKind;

const DEEPEST: usize = 100;

#[derive(Clone)]
pub struct Nested {
    stream: Stream,
    /// Reads the tests that have no subtests.
    leaves: Sequential,
    /// The open suites, outermost first.
    open: Vec<OpenSuite>,
    /// The failures are being printed again, without their suites.
    is_recapping: bool,
}

/// A suite, or a test that may yet turn out to have subtests.
#[derive(Clone)]
struct OpenSuite {
    indent: usize,
    name: String,
    has_subtests: bool,
    last_failed: Option<TestIndex>,
}

impl EventReader for Nested {
    fn read(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        match event.spec.kind {
            EventKind::Begun if event.spec.recaps => self.is_recapping = true,
            EventKind::Scope => {
                self.is_recapping = false;
                self.open_suite(event);
            }
            EventKind::Passed | EventKind::Failed | EventKind::Skipped => {
                self.handle_result(event, results)
            }
            _ => {
                self.open.clear();
                self.leaves.read(event, results);
            }
        }
    }

    fn finish(&mut self, last_line: u64, text: &mut EventText, results: &mut RunnerResults) {
        self.leaves.finish(last_line, text, results);
    }

    fn is_running(&self) -> bool {
        self.leaves.is_running()
    }

    fn is_quoting(&self) -> bool {
        self.leaves.is_quoting()
    }
}

impl Nested {
    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            leaves: Sequential::new(stream),
            open: Vec::new(),
            is_recapping: false,
        }
    }

    fn open_suite(&mut self, event: &mut RunnerEvent) {
        let indent = event.indent();
        self.open.retain(|suite| suite.indent < indent);
        if self.open.len() == DEEPEST {
            return;
        }
        self.open.push(OpenSuite {
            indent,
            name: event.groups().get("scope").unwrap_or_default().to_owned(),
            has_subtests: false,
            last_failed: None,
        });
    }

    /// Closes the suites that cannot contain a result at `indent`. Returns the suite whose own result this is, if any.
    fn close_suites(&mut self, event: &mut RunnerEvent, indent: usize) -> Option<OpenSuite> {
        self.open.retain(|suite| suite.indent <= indent);
        let suite = self.open.pop_if(|suite| suite.indent == indent)?;
        if event.groups().get("test") != Some(&suite.name) {
            return None;
        }
        Some(suite)
    }

    fn handle_result(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        if self.is_recapping && is_known_failure(event, results) {
            return;
        }
        self.is_recapping = false;
        let indent = event.indent();
        let closed_suite = self.close_suites(event, indent);
        if indent > 0 && self.open.is_empty() {
            return;
        }
        let names: Vec<&str> = self.open.iter().map(|suite| &*suite.name).collect();
        let scope = names.join(" › ");
        let has_failed = event.spec.kind == EventKind::Failed;
        if let Some(suite) = closed_suite
            && suite.has_subtests
        {
            if !has_failed {
                return;
            }
            if let Some(subtest) = suite.last_failed {
                return self.list_parent(event, &scope, subtest, results);
            }
        }

        self.leaves.set_scope(&scope);
        self.leaves.read(event, results);
        let mut failed = None;
        if has_failed {
            failed = event.id(Some(&scope)).and_then(|id| results.by_id(&id));
        }
        for suite in &mut self.open {
            suite.has_subtests = true;
            suite.last_failed = failed.or(suite.last_failed);
        }
    }

    fn list_parent(
        &self,
        event: &mut RunnerEvent,
        scope: &str,
        subtest: TestIndex,
        results: &mut RunnerResults,
    ) {
        let id = event.id(Some(scope));
        let Some(test) = id.and_then(|id| results.list(&id, TestState::Parent, event.at())) else {
            return;
        };
        results.tests[test].last_subtest = Some(subtest);
        results
            .outputs
            .add(event.at().as_span(), self.stream, LineOwner::Test(test));
    }
}

fn is_known_failure(event: &mut RunnerEvent, results: &RunnerResults) -> bool {
    let groups = event.groups();
    let name = groups.get("test").unwrap_or_default();
    event.spec.kind == EventKind::Failed && !results.announced_as(name).is_empty()
}
