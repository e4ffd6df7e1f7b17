//! Adds the files of an archive or a folder to the catalog, grouped into runs and jobs by their layout.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, BufRead};
use std::sync::Arc;

use anyhow::{Result, anyhow};

use crate::buffer::Buffer;
use crate::model::BranchStart;
use crate::provider::jenkins_nodes;
use crate::provider::layout::{self, FileRole};
use crate::source::catalog::{Catalog, LogEntry};
use crate::source::junit::XmlLine;
use crate::text::path::last_segment;

/// How much of a Jenkins `log-index` is read.
const LARGEST_INDEX: usize = 64 << 20;

pub struct MemberFile {
    pub name: String,
    pub buffer: Arc<Buffer>,
    pub xml_lines: Arc<[XmlLine]>,
}

pub fn list(catalog: &Catalog, input: &LogEntry, mut members: Vec<MemberFile>) -> Result<()> {
    members.sort_by_cached_key(|member| natural_sort_key(&member.name));
    let roles = roles_of(&members);

    let mut index_of_log = HashMap::new();
    for (member, role) in members.iter().zip(&roles) {
        if let FileRole::IndexOf(log) = role {
            index_of_log.entry(*log).or_insert(member);
        }
    }

    let mut entries = Vec::new();
    let mut run_facts = HashMap::new();
    let mut job_facts = HashMap::new();
    for (position, (member, role)) in members.iter().zip(roles).enumerate() {
        let stub = matches!(role, FileRole::Stub(..));
        let (mut run, mut job) = match role {
            FileRole::Log(run, job) | FileRole::Stub(run, job) => (run, job),
            FileRole::Skipped(why) => {
                catalog.remark(&member.name, why);
                continue;
            }
            FileRole::IndexOf(_) | FileRole::Redundant => continue,
        };
        if let Some(index) = index_of_log.get(&position) {
            job.branch_starts = branch_starts(&member.buffer, &index.buffer);
        }
        if run.key.is_empty() {
            run.key = input.source.clone();
            run.name = last_segment(&input.source).to_owned();
        }
        entries.push(Arc::new(LogEntry {
            buffer: member.buffer.clone(),
            xml_lines: member.xml_lines.clone(),
            run: Some(shared(&mut run_facts, run.key.clone(), run)),
            job: shared(&mut job_facts, job.fallback_name.clone(), job),
            stub,
            ..LogEntry::new(input.input_index, member.name.clone())
        }));
    }
    if entries.is_empty() {
        return Err(no_log_error(catalog, &input.source));
    }
    catalog.change(|contents| contents.entries.extend(entries));
    Ok(())
}

/// Shares `facts` with the latest ones of the same `key`, if they are equal.
fn shared<K: Eq + Hash, F: PartialEq>(latest: &mut HashMap<K, Arc<F>>, key: K, facts: F) -> Arc<F> {
    if let Some(known) = latest.get(&key)
        && **known == facts
    {
        return Arc::clone(known);
    }
    let facts = Arc::new(facts);
    latest.insert(key, Arc::clone(&facts));
    facts
}

fn roles_of(members: &[MemberFile]) -> Vec<FileRole> {
    let mut peeked = Vec::with_capacity(members.len());
    for member in members {
        let head = member.buffer.read(0, layout::PEEK);
        peeked.push(layout::ListedFile::new(&member.name, &head));
    }
    layout::assign_roles(&peeked)
}

fn branch_starts(log: &Buffer, index: &Buffer) -> Vec<BranchStart> {
    let lines = io::BufReader::new(log.reader()).split(b'\n');
    let index = index.read(0, LARGEST_INDEX);
    let index = String::from_utf8_lossy(&index);
    jenkins_nodes::from_disk(lines.map_while(Result::ok), &index)
}

/// The error for an input with no log. It gives the latest read problem as the likely reason.
fn no_log_error(catalog: &Catalog, source: &str) -> anyhow::Error {
    catalog.read(|contents| {
        let damage = contents.problems.iter().rfind(|problem| problem.unreadable);
        match damage {
            Some(damage) => anyhow!("{source}: holds no log: {}", damage.message),
            None => anyhow!("{source}: holds no log"),
        }
    })
}

/// A run of digits or of other bytes in a name. Numbers sort before text, and short numbers before long ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum NamePart {
    Number { length: usize, digits: Vec<u8> },
    Text(Vec<u8>),
}

/// A sort key that puts `2_b` before `10_a`.
fn natural_sort_key(name: &str) -> Vec<NamePart> {
    let is_same_kind = |one: &u8, next: &u8| one.is_ascii_digit() == next.is_ascii_digit();
    let mut parts = Vec::new();
    for bytes in name.as_bytes().chunk_by(is_same_kind) {
        if bytes[0].is_ascii_digit() {
            parts.push(NamePart::Number {
                length: bytes.len(),
                digits: bytes.to_vec(),
            });
        } else {
            parts.push(NamePart::Text(bytes.to_vec()));
        }
    }
    parts
}
