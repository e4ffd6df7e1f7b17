//! A failure as a list of labelled fields, which the text report, the Markdown report and the explorer lay out.
//!
//! To show a new field in all three, add a `FieldKind::Detail` in `add_details`. Each other kind has a place of its own
//! in each view.

use super::{attribution, words};
use crate::engine::{Report, ShownFinding};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Failure, Finding, Kind, Target};

/// No view lists more values of a `List` or of `Targets`, and there may be a million.
pub const MOST_LISTED: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// Any short field about a finding: a row of the text report and of the detail pane, and a clause in Markdown.
    Detail,
    /// A detail that is not worth opening the detail pane for.
    MinorDetail,
    /// The location in the source. The explorer shows it in its banner.
    Location,
    /// One side of a failed assertion. The explorer lines the two up.
    AssertionValue,
    /// Many values, of which a report shows the first few.
    List,
    /// The tests or build targets that failed, as a list.
    Targets,
    /// The finding that may be the cause instead.
    Rival,
    /// The jobs and runs that have the failure.
    Spread,
    /// Whether the base has the failure. `is_own` says that it fails now, and not on the base.
    Base { is_own: bool },
    /// Where in the history the failure began.
    Since,
    /// The note or the link of a known failure.
    Known,
    /// Introduces the list that follows.
    Heading,
}

pub struct Field {
    pub kind: FieldKind,
    /// The label in the terminal, of at most five letters.
    pub label: &'static str,
    /// The label in Markdown.
    pub title: &'static str,
    /// Never empty. A value is text from a log, and has not been masked, cut or sanitized.
    pub values: Vec<FieldValue>,
    /// How many values there are, with those past `MOST_LISTED`.
    pub count: usize,
}

pub struct FieldValue {
    pub text: String,
    /// The line of the finding's log that the value comes from.
    pub line: Option<u64>,
}

impl Field {
    /// All values in one row, such as `pip (line 1), docker (line 12)`.
    pub fn joined(&self) -> String {
        self.first(usize::MAX)
    }

    /// The first `most` values in one row, and how many more there are.
    pub fn first(&self, most: usize) -> String {
        let with_line = |value: &FieldValue| match value.line {
            Some(line) => format!("{} (line {line})", value.text),
            None => value.text.clone(),
        };
        let mut parts = Vec::from_iter(self.values.iter().take(most).map(with_line));
        if self.count > parts.len() {
            parts.push(format!("and {} more", self.count - parts.len()));
        }
        parts.join(", ")
    }
}

impl<T: ToString> From<T> for FieldValue {
    fn from(text: T) -> Self {
        let text = text.to_string();
        Self { text, line: None }
    }
}

/// Whether to include the fields that are slow to find, or that a report gives only once.
#[derive(Clone, Copy, Default)]
pub struct OptionalFields {
    pub commits: bool,
    pub versions: bool,
}

/// All fields about a failure, in the order of the text report.
pub fn of_failure(
    report: &Report,
    failure: &Failure,
    example: &ShownFinding,
    optional: OptionalFields,
) -> Vec<Field> {
    let ShownFinding { cell, finding } = example;
    let job = report.runs.at(*cell);
    let mut fields = FieldList::default();
    fields.add_known(failure);
    fields.add_places(job, finding);
    fields.add_contents(finding, &failure.targets);
    fields.add_details(finding);
    fields.add_history(report, failure, *cell, optional);
    fields.add_rival(job, finding);
    fields.0
}

/// The fields that the explorer's detail pane lists as they are.
pub fn details(job: &DiagnosedJob, finding: &Finding, failure: Option<&Failure>) -> Vec<Field> {
    let mut fields = FieldList::default();
    if let Some(failure) = failure {
        fields.add_known(failure);
    }
    fields.add_details(finding);
    fields.add_rival(job, finding);
    fields.0
}

#[derive(Default)]
struct FieldList(Vec<Field>);

impl FieldList {
    /// A field with no values is left out.
    fn add(
        &mut self,
        kind: FieldKind,
        label: &'static str,
        title: &'static str,
        values: impl IntoIterator<Item: Into<FieldValue>>,
    ) {
        let most = match kind {
            FieldKind::List | FieldKind::Targets => MOST_LISTED,
            _ => usize::MAX,
        };
        let mut rest = values.into_iter().fuse();
        let values = Vec::from_iter(rest.by_ref().take(most).map(Into::into));
        if !values.is_empty() {
            self.0.push(Field {
                kind,
                label,
                title,
                count: values.len() + rest.count(),
                values,
            });
        }
    }

    fn add_known(&mut self, failure: &Failure) {
        if let Some(known) = &failure.known {
            let values = known.note.iter().chain(&known.link);
            let values = values.filter(|value| !value.is_empty());
            self.add(FieldKind::Known, "known", "Known", values);
        }
    }

    /// Adds the finding's location, and the others at which a compiler or a linter reports the same error.
    fn add_places(&mut self, job: &DiagnosedJob, finding: &Finding) {
        let Some(location) = &finding.location else {
            return;
        };
        self.add(FieldKind::Location, "at", "At", [location]);
        let is_alike = |other: &&Finding| {
            matches!(other.kind, Kind::Compile | Kind::Lint) && other.signature == finding.signature
        };
        let alike = job.findings().iter().filter(is_alike);
        let places = alike.filter_map(|other| other.location.as_ref());
        let others = places.filter(|&place| place != location);
        self.add(FieldKind::List, "also", "Also at", others);
    }

    fn add_contents(&mut self, finding: &Finding, targets: &[Target]) {
        if let Some(values) = &finding.values {
            // A value of several lines reads better in the quoted log.
            let if_one_line = |value| Some(value).filter(|value: &&String| !value.contains('\n'));
            let kind = FieldKind::AssertionValue;
            self.add(kind, "want", "Expected", if_one_line(&values.expected));
            self.add(kind, "got", "got", if_one_line(&values.actual));
        }
        if finding.items.len() > 1 {
            self.add(FieldKind::List, "all", "Lists", &finding.items);
        }
        let file = finding.location.as_ref().map(|location| &*location.file);
        if targets.iter().any(|target| Some(&**target) != file) {
            self.add(FieldKind::Targets, "for", "For", targets);
        }
    }

    fn add_details(&mut self, finding: &Finding) {
        if finding.is_termination() {
            let source = "the CI's API; the log shows only where the job stopped";
            self.add(FieldKind::Detail, "from", "from", [source]);
        }
        self.add(FieldKind::MinorDetail, "from", "from", &finding.stream);
        let wrappers = finding.via.iter().map(|via| FieldValue {
            text: via.tool.clone(),
            line: Some(via.line),
        });
        self.add(FieldKind::Detail, "via", "via", wrappers);
    }

    /// `cell` is the job that the failure is shown in.
    fn add_history(
        &mut self,
        report: &Report,
        failure: &Failure,
        cell: Cell,
        optional: OptionalFields,
    ) {
        if report.runs.has_several_cells() {
            let spread = spread(report, failure, cell);
            self.add(FieldKind::Spread, "in", "in", [spread]);
        }
        let suspects = failure.suspects.iter().map(attribution::suspect);
        self.add(FieldKind::List, "with", "Shared:", suspects);
        let is_own = failure.claims.is_current && failure.is_own();
        let on_base = attribution::on_base(report, failure);
        self.add(FieldKind::Base { is_own }, "base", "Base", on_base);
        let since = attribution::since(report, failure);
        self.add(FieldKind::Since, "since", "Since", since);
        if optional.commits
            && let Some(since) = failure.claims.since
        {
            let commits = attribution::commits(report, since);
            let lines = commits.iter().map(attribution::commit_line);
            self.add(FieldKind::List, "", "Commit", lines);
        }
        if optional.versions
            && let Some(changes) = &report.history.of_job(cell).changes
        {
            let against = words::run_name(report, changes.against.run);
            let heading = format!("versions that differ from {against}");
            self.add(FieldKind::Heading, "", "", [heading]);
            let lines = changes.list.iter().map(attribution::change_line);
            self.add(FieldKind::List, "", "Version", lines);
        }
    }

    fn add_rival(&mut self, job: &DiagnosedJob, finding: &Finding) {
        let rival = job.rival_of(finding).map(|rival| FieldValue {
            text: rival.message.clone(),
            line: Some(rival.line),
        });
        self.add(FieldKind::Rival, "or", "Or else", rival);
    }
}

/// Such as `2 jobs; only on gcc; runs 3–4, persistent`.
fn spread(report: &Report, failure: &Failure, cell: Cell) -> String {
    let jobs = if words::is_of_one_job(report, failure) {
        report.runs.at(cell).name.clone()
    } else {
        words::jobs_with(report, failure)
    };
    let mut parts = vec![jobs];
    parts.extend(failure.only_on.clone());
    if let Some(history) = words::history_of(failure) {
        let runs = words::runs_with(report, failure);
        parts.push(format!("{runs}, {history}"));
    }
    parts.join("; ")
}
