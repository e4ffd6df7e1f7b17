//! The files of a folder or archive to runs and jobs, by their names and first bytes.

mod folder_matcher;
mod loose_files;
mod run_archive;

pub use super::member::{Member, Place, job_name, last_part, parent};
use super::{azure, jenkins, junit};
use crate::text::encoding;
use loose_files::LooseFiles;

/// How much of each file `place` looks at.
pub const PEEK: usize = 4096;

const OTHER_EXTENSIONS: &str = "json xml yaml yml toml html htm css js ts map csv md svg png jpg \
    gif pdf lock c cc cpp h hpp rs py go java rb sh o a so d rlib rmeta class jar whl pyc exe dll";

/// What each member is, in the same order.
pub fn place(members: &[Member]) -> Vec<Place> {
    let mut places: Vec<Option<Place>> = members.iter().map(skip_unless_log).collect();
    jenkins::builds::place(members, &mut places);
    run_archive::place(members, &mut places);

    let mut loose_paths = Vec::new();
    for (member, place) in members.iter().zip(&places) {
        if place.is_none() {
            loose_paths.push(member.path);
        }
    }
    let loose = LooseFiles::new(&loose_paths);
    members
        .iter()
        .zip(places)
        .map(|(member, place)| place.unwrap_or_else(|| loose.place(member.path)))
        .collect()
}

/// Whether a name alone shows that a file is no log.
pub fn has_other_extension(path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else {
        return false;
    };
    OTHER_EXTENSIONS
        .split(' ')
        .any(|other| extension.eq_ignore_ascii_case(other))
}

fn skip_unless_log(member: &Member) -> Option<Place> {
    if member.head.starts_with(junit::BANNER.as_bytes()) {
        None
    } else if encoding::is_binary(member.head) {
        Some(Place::Skipped("skipped: not text"))
    } else if has_other_extension(member.file_name()) || azure::archive::is_diagnostic(member) {
        Some(Place::Skipped("skipped: not a log"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests;
