//! Says which test a line belongs to, once all of a job's events have been read.

use super::outputs::{LineOwner, Outputs};
use crate::diagnose::checkpoints::Landmarks;
use crate::line::{Position, Stream};
use crate::model::Span;
use crate::rules::scan::JobHit;

/// How many of the scopes above a line are searched for one in its stream.
const NEAREST_SCOPES: usize = 100;

/// The part of the runners' results that extraction reads. Linking does not change it.
#[derive(Default)]
pub struct TestOwners {
    pub(super) outputs: Outputs,
    pub(super) scopes: Vec<ScopeLine>,
    /// By `TestIndex`.
    pub(super) tests: Vec<TestOutput>,
}

#[derive(Clone)]
pub(super) struct ScopeLine {
    pub at: Position,
    pub stream: Stream,
    pub name: String,
}

#[derive(Clone, Copy, Hash)]
pub(super) struct TestOutput {
    pub is_flaky: bool,
    pub span: Option<Span>,
    pub is_whole: bool,
}

/// The test that a line belongs to, as far as the runner's reader knows.
#[derive(Clone, Copy, Default)]
pub struct TestContext<'a> {
    /// The file or class that the runner named last.
    pub scope: Option<&'a str>,
    /// The lines that the test printed.
    pub output: Option<Span>,
    /// `output` is complete: the lines under the headline belong to other tests.
    pub is_output_whole: bool,
}

impl TestOwners {
    /// The inner runner's test comes before that of a runner around it.
    pub fn of(&self, hit: JobHit) -> impl Iterator<Item = LineOwner> + use<> {
        let inner = self.outputs.inner_owner(hit.at, hit.stream);
        inner.into_iter().chain(self.outer(hit))
    }

    pub fn outer(&self, hit: JobHit) -> Option<LineOwner> {
        self.outputs.outer_owner(hit.at, hit.stream)
    }

    /// Whether a line was printed by a test that passed, at once or on a retry.
    pub fn is_from_passed_test(&self, hit: JobHit) -> bool {
        self.of(hit).any(|owner| match owner {
            LineOwner::Harmless => true,
            LineOwner::Test(test) | LineOwner::Wrapper(test) => self.tests[test].is_flaky,
            LineOwner::CrashOnly(_) => false,
        })
    }

    pub fn context_of(&self, hit: JobHit) -> TestContext<'_> {
        let mut context = TestContext {
            scope: self.scope_at(hit.at, hit.stream),
            ..TestContext::default()
        };
        if let Some(LineOwner::Test(test) | LineOwner::Wrapper(test)) = self.of(hit).next() {
            let output = self.tests[test];
            context.output = output.span.filter(|span| span.log == hit.at.log);
            context.is_output_whole = output.is_whole;
        }
        context
    }

    /// The file, class or package that a runner named last above a line.
    fn scope_at(&self, at: Position, stream: Stream) -> Option<&str> {
        let above = self.scopes.partition_point(|scope| scope.at <= at);
        let mut nearest = self.scopes[..above].iter().rev().take(NEAREST_SCOPES);
        Some(&nearest.find(|scope| scope.stream == stream)?.name)
    }

    pub fn add_landmarks(&self, landmarks: &mut Landmarks) {
        self.outputs.each(|span, layer, owner| {
            let output = match owner {
                LineOwner::Test(test) | LineOwner::Wrapper(test) => Some(self.tests[test]),
                LineOwner::Harmless | LineOwner::CrashOnly(_) => None,
            };
            landmarks.add_span(span, (layer, owner, output));
        });
        for scope in &self.scopes {
            landmarks.add(scope.at, (scope.stream, &scope.name));
        }
    }
}
