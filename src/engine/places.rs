//! Finds the files of a job's findings in the local checkout, and gives them their paths from its root.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::model::{DiagnosedJob, Finding, Frame};
use crate::source::checkout::{FoundFile, LocalCheckout, find_in, parts};
use crate::source::label;
use crate::text::path::{is_absolute, resolved};

pub struct PathResolver {
    checkout: LocalCheckout,
    /// A cache, since the same files are named in every job and run.
    known: HashMap<FileQuery, Option<String>>,
}

/// A file as a log names it, with hints that tell it from other files of that name.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FileQuery {
    file: String,
    tool_folder: Option<String>,
    /// The function, or else the test. Either may include the name of the file's package.
    function: Option<String>,
    /// Where the job's command started: the root for a CI's. `None` is taken for the current folder.
    start: Option<PathBuf>,
}

impl PathResolver {
    pub fn new(checkout: LocalCheckout) -> Self {
        let known = HashMap::new();
        Self { checkout, known }
    }

    pub fn add_paths(&mut self, job: &mut DiagnosedJob) {
        let start = match &job.local {
            Some(local) => Some(PathBuf::from(&local.directory)),
            None => job.is_from_ci().then(|| self.checkout.root().to_owned()),
        };
        for finding in &mut job.diagnosis.findings {
            self.add_paths_to(finding, start.as_deref());
        }
    }

    fn add_paths_to(&mut self, finding: &mut Finding, start: Option<&Path>) {
        let tool_folder = finding.tool_folder.clone();
        let mut test = None;
        if finding.is_of_tests() {
            test = finding.targets.first().map(ToString::to_string);
        }
        finding.add_paths(|frame: &Frame| {
            if !frame.is_own {
                return None;
            }
            let query = FileQuery {
                file: frame.location.file.clone(),
                tool_folder: tool_folder.clone(),
                function: frame.function.clone().or(test.clone()),
                start: start.map(Path::to_owned),
            };
            if let Some(known) = self.known.get(&query) {
                return known.clone();
            }
            let path = self.path_of(&query);
            self.known.insert(query, path.clone());
            path
        });
    }

    /// `None` unless the file is surely the one that is meant.
    fn path_of(&self, query: &FileQuery) -> Option<String> {
        let FileQuery { file, function, .. } = query;
        let mut found = self.in_tool_folder(query);
        found = found.or_else(|| self.find(query, file));
        found = found.filter(|found| !found.is_guess && has_whole_name(found, file));
        // Outside a repository this may be a home folder, which is too large to search for each report.
        if self.checkout.is_repository() && !is_absolute(file) {
            let module = query.tool_folder.as_deref().unwrap_or_default();
            found = self
                .checkout
                .best_namesake(found, file, function.as_deref(), module);
        }
        let found = found.filter(|found| !found.is_guess)?;
        Some(label(&self.checkout.path_from_root(&found.path)?))
    }

    fn in_tool_folder(&self, query: &FileQuery) -> Option<FoundFile> {
        let path = resolved(query.tool_folder.as_ref()?, &query.file);
        self.find(query, &path).filter(|found| !found.is_guess)
    }

    fn find(&self, query: &FileQuery, named: &str) -> Option<FoundFile> {
        match &query.start {
            Some(start) => find_in(&[start, self.checkout.root()], named),
            None => self.checkout.find(named),
        }
    }
}

/// A relative path must match in full. Only an absolute one starts with folders that exist just on the build machine.
fn has_whole_name(found: &FoundFile, named: &str) -> bool {
    let end = PathBuf::from_iter(parts(named));
    is_absolute(named) || found.path.ends_with(end)
}
