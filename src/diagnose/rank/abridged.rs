//! Reads the frames and values of listed findings again, where a flood left no room to keep them.

use rustc_hash::FxHashMap;

use super::folders::assign_package_folder;
use crate::diagnose::extract::FindingReader;
use crate::diagnose::runners::TestOwners;
use crate::diagnose::score::Scored;
use crate::line::Position;
use crate::model::Finding;
use crate::rules::scan::JobHit;
use crate::rules::{JobText, Rules};

/// The hit of each abridged finding, by its headline and its signature.
pub struct Abridged(FxHashMap<(Position, u64), JobHit>);

impl Abridged {
    pub fn among(scored: &[Scored]) -> Self {
        let abridged = scored.iter().filter(|entry| entry.is_abridged);
        let with_key = |entry: &Scored| Some((key_of(&entry.finding), entry.hit?));
        Self(abridged.filter_map(with_key).collect())
    }

    pub fn restore(
        self,
        findings: &mut [Finding],
        text: JobText,
        rules: &Rules,
        owners: &TestOwners,
    ) {
        let mut reader = FindingReader::new(text, rules);
        for finding in findings {
            if let Some(&hit) = self.0.get(&key_of(finding))
                && let Some(mut again) = reader.read(hit, owners.context_of(hit))
            {
                if let Some(folder) = finding.package_folder.clone() {
                    assign_package_folder(folder, &mut again.finding);
                }
                // A finding with no frames of its own may have got one from its wrapper.
                if !again.finding.frames.is_empty() {
                    finding.frames = again.finding.frames;
                }
                finding.values = again.finding.values;
            }
        }
    }
}

fn key_of(finding: &Finding) -> (Position, u64) {
    (Position::of_headline(finding), finding.signature)
}
