//! One log's runs, and the names that it could go by.

use std::collections::HashSet;

use crate::model::Run;
use crate::provider::layout;
use crate::source::Entry;

/// One log's runs.
pub struct Piece<'a> {
    pub entry: &'a Entry,
    pub runs: Vec<Run>,
}

impl Piece<'_> {
    pub(super) fn file_name(&self) -> &str {
        if let Some(name) = &self.entry.job.fallback_name {
            return name;
        }
        let file = layout::last_part(&self.entry.source);
        layout::job_name(file)
    }

    /// Empty if neither the log nor its source names its first job.
    pub(super) fn job_name(&self) -> &str {
        let job = self.runs.first().and_then(|run| run.jobs.first());
        job.map_or("", |job| &job.name)
    }

    /// The only run, with `job_name` for each job that has no name.
    pub(super) fn into_run(mut self, job_name: &str) -> Run {
        let mut run = self.runs.pop().unwrap_or_default();
        for job in &mut run.jobs {
            if job.name.is_empty() {
                job.name = job_name.to_owned();
            }
        }
        run
    }
}

/// Names that tell the pieces apart: their files' names, or else their paths.
pub fn distinct_names(pieces: &[Piece]) -> Vec<String> {
    let files: HashSet<_> = pieces.iter().map(Piece::file_name).collect();
    let name = |piece: &Piece| {
        if files.len() == pieces.len() || piece.entry.run.is_some() {
            piece.file_name().into()
        } else {
            layout::job_name(&piece.entry.source).into()
        }
    };
    pieces.iter().map(name).collect()
}
