//! Workflow commands, which GitHub, Gitea and Forgejo show as annotations: one for each failure that is there now.

use std::io::{self, Write};

use super::budget::Quoter;
use super::fields::{self, FieldKind, OptionalFields};
use super::{ReportOptions, words};
use crate::engine::{Report, ShownFinding, muted_notes};
use crate::history::Cell;
use crate::model::{Failure, Location};
use crate::source::checkout::LocalCheckout;
use crate::text::defused;
use crate::text::path::{is_absolute, resolved};
use crate::text::secrets::Masker;
use crate::text::width::fit;

/// The columns of one row of a message. GitHub cuts a whole message at 4,096 characters.
const WIDEST_ROW: usize = 400;
const WIDEST_TITLE: usize = 120;
const MOST_VALUES: usize = 5;

/// All of its texts are untrusted, and not yet masked.
struct Annotation {
    level: Level,
    /// With a path from the checkout's root.
    place: Option<Location>,
    title: String,
    rows: Vec<String>,
}

#[derive(Clone, Copy)]
enum Level {
    Error,
    Warning,
    Notice,
}

/// With `options.all`, the failures that only earlier runs have follow, as notices.
pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let (failures, _) = report.history.failures_to_show(options.all);
    let checkout = options.checkout.as_ref();
    let of_failure = |failure| of_failure(report, failure, checkout);
    let mut annotations = Vec::from_iter(failures.iter().filter_map(of_failure));
    let unexplained = words::unexplained_or_stopped_jobs(&report.runs).into_iter();
    annotations.extend(unexplained.map(|cell| of_unexplained(report, cell)));
    for muting in muted_notes(&report.logs, &report.runs) {
        annotations.push(Annotation {
            level: Level::Warning,
            title: "Muted errors".into(),
            rows: vec![format!("{}: {}", muting.source, muting.message)],
            place: None,
        });
    }
    let mut quoter = Quoter::new(report);
    quoter.learn_secrets_around_failures();
    mask(&mut annotations, quoter.masker);
    for annotation in annotations {
        writeln!(out, "{}", annotation.command())?;
    }
    Ok(())
}

fn of_failure(
    report: &Report,
    failure: &Failure,
    checkout: Option<&LocalCheckout>,
) -> Option<Annotation> {
    let example = ShownFinding::of(report, failure)?;
    let finding = &example.finding;
    let job = report.runs.at(example.cell);
    let place = finding.location.as_ref();
    let place = place.and_then(|place| rooted(place, checkout));

    let optional = OptionalFields::default();
    let mut rows = vec![failure.message.clone()];
    for field in fields::of_failure(report, failure, &example, optional) {
        let is_told = field.kind == FieldKind::Location && place.is_some();
        if !is_told && field.kind != FieldKind::MinorDetail {
            rows.push(format!("{}: {}", field.label, field.first(MOST_VALUES)));
        }
    }
    if let Some(reproduce) = finding.reproduce.as_ref().map(ToString::to_string)
        && reproduce.len() < WIDEST_ROW - "redo: ".len()
        && !reproduce.contains('\n')
    {
        rows.push(format!("redo: {reproduce}"));
    }

    let fails_its_run = |seen| {
        let cell = Cell::of(seen);
        report.runs.is_current(cell) && !report.runs.at(cell).may_fail
    };
    let level = if !failure.claims.is_current {
        Level::Notice
    } else if failure.seen.iter().any(fails_its_run) {
        Level::Error
    } else {
        Level::Warning
    };
    let title = format!("{} in {}", words::failure_label(failure, finding), job.name);
    Some(Annotation {
        level,
        place,
        title,
        rows,
    })
}

fn of_unexplained(report: &Report, cell: Cell) -> Annotation {
    let job = report.runs.at(cell);
    let mut rows = Vec::from_iter(words::explanation(report, cell));
    rows.extend(words::exit_status(job).map(|status| format!("exit status {status}")));
    rows.dedup();
    let outcome = job.status.word();
    if rows.is_empty() {
        rows.push(outcome.into());
    }
    Annotation {
        level: if job.may_fail {
            Level::Warning
        } else {
            Level::Error
        },
        place: None,
        title: format!("{} {outcome}", job.name),
        rows,
    }
}

/// `None` unless the file's path from the root is known. With no repository to look in, a plain relative path is taken as
/// it is.
fn rooted(location: &Location, checkout: Option<&LocalCheckout>) -> Option<Location> {
    if location.path.is_some() {
        return Some(location.clone());
    }
    let file = &location.file;
    if checkout.is_some_and(LocalCheckout::is_repository)
        || is_absolute(file)
        || file.contains("..")
    {
        return None;
    }
    Some(Location {
        path: Some(resolved(".", file)),
        ..location.clone()
    })
}

/// A secret that one annotation shows to be one is masked in all.
fn mask(annotations: &mut [Annotation], mut masker: Masker) {
    let mut texts = Vec::new();
    for Annotation {
        place, title, rows, ..
    } in annotations
    {
        texts.extend(place.as_mut().and_then(|place| place.path.as_mut()));
        texts.push(title);
        texts.extend(rows);
    }
    for text in &mut texts {
        **text = masker.mask(text);
    }
    masker.mask_known(texts.into_iter());
}

impl Annotation {
    /// Such as `::error file=src/net.c,line=12,title=Cause (compile) in build::unknown type name`.
    fn command(&self) -> String {
        let mut properties = Vec::new();
        if let Some(Location {
            path: Some(path),
            line,
            column,
            ..
        }) = &self.place
        {
            properties.push(format!("file={}", property(path, usize::MAX)));
            properties.extend(line.map(|line| format!("line={line}")));
            properties.extend(line.and(*column).map(|column| format!("col={column}")));
        }
        properties.push(format!("title={}", property(&self.title, WIDEST_TITLE)));
        let rows = Vec::from_iter(self.rows.iter().map(|row| data(row, WIDEST_ROW)));
        let (properties, message) = (properties.join(","), rows.join("%0A"));
        let level = match self.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Notice => "notice",
        };
        format!("::{level} {properties}::{message}")
    }
}

/// `fit` leaves no line break to escape.
fn data(text: &str, columns: usize) -> String {
    defused(&fit(text, columns)).replace('%', "%25")
}

fn property(text: &str, columns: usize) -> String {
    data(text, columns).replace(':', "%3A").replace(',', "%2C")
}
