//! Tells from the processes that write a followed file whether its build is over.
//!
//! A script may append step by step, and have the file closed in between. So the script that started a writer is
//! watched too.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::catalog::Writer;
use crate::platform::processes::{self, Holder, ProcessInfo, Script};

/// How long the writers and their scripts must have been idle before the build is taken to be over.
const IDLE_MOMENT: Duration = Duration::from_millis(1500);
/// A script starts its next command within this many seconds of the last write of the one before.
const NEXT_STEP_DELAY: Range<f64> = -0.05..1.0;

/// The processes at one moment, without the zombies.
pub struct ProcessTable {
    by_id: HashMap<i32, ProcessInfo>,
    holders: Vec<Holder>,
    /// whyred and its ancestors.
    own_lineage: HashSet<i32>,
    taken: Instant,
    /// `processes::script_of`, or a stand-in.
    script_of: fn(&ProcessInfo) -> Option<Script>,
}

impl ProcessTable {
    /// `None` where the system does not tell who writes a file. `files` are canonical paths.
    pub fn take(files: &HashSet<&Path>) -> Option<Self> {
        let mut processes = cfg!(target_os = "linux").then(processes::list)??;
        processes.retain(|process| !process.is_zombie);
        let holders = processes::holders(&processes, files);
        let own_id = std::process::id().try_into().ok()?;
        Some(Self::new(processes, holders, own_id, Instant::now()))
    }

    fn new(processes: Vec<ProcessInfo>, holders: Vec<Holder>, own_id: i32, taken: Instant) -> Self {
        let with_id = |process: ProcessInfo| (process.id, process);
        let mut table = Self {
            by_id: processes.into_iter().map(with_id).collect(),
            holders,
            own_lineage: HashSet::new(),
            taken,
            script_of: processes::script_of,
        };
        table.own_lineage = table.lineage(own_id).map(|process| process.id).collect();
        table
    }

    /// A process, and then its ancestors.
    fn lineage(&self, id: i32) -> impl Iterator<Item = &ProcessInfo> {
        let parent = |process: &&ProcessInfo| self.by_id.get(&process.parent);
        // The list is not taken in one instant, so a reused id could make a cycle.
        std::iter::successors(self.by_id.get(&id), parent).take(self.by_id.len())
    }

    fn has_child(&self, id: i32) -> bool {
        self.children(id).next().is_some()
    }

    /// Whether a process's parent has exited, so that one of another session has adopted it.
    fn is_orphan(&self, id: i32) -> bool {
        let mut lineage = self.lineage(id);
        match (lineage.next(), lineage.next()) {
            (Some(process), Some(parent)) => process.session != parent.session || parent.id == 1,
            _ => true,
        }
    }

    /// Leaves out the child that whyred runs in.
    fn children(&self, parent: i32) -> impl Iterator<Item = i32> {
        let children = self
            .by_id
            .values()
            .filter(move |other| other.parent == parent);
        let ids = children.map(|child| child.id);
        ids.filter(|id| !self.own_lineage.contains(id))
    }
}

/// What has been seen of the processes that write one file.
#[derive(Default)]
pub struct FileWriters {
    /// The file's canonical path.
    pub file: PathBuf,
    /// The writers that were no orphans when they were first seen. The build is theirs, and an orphan is a leftover.
    builders: HashSet<i32>,
    /// The writers that run other programs or pass on their output, so that no tool's closing line is their own.
    drivers: HashSet<i32>,
    /// The scripts that started writers, each with those of its children that are no steps of the build.
    scripts: HashMap<i32, HashSet<i32>>,
    /// The programs that have appended to the file, and may open it again.
    appenders: HashSet<i32>,
    was_appended_to: bool,
    /// When a writer or one of its scripts was last at work.
    last_active: Option<Instant>,
    pub writer: Writer,
    /// A script that started a writer is still running commands.
    pub is_script_busy: bool,
}

impl FileWriters {
    pub fn of(file: &Path) -> Self {
        Self {
            file: file.canonicalize().unwrap_or(file.to_owned()),
            ..Self::default()
        }
    }

    /// Whether no writer has ever been seen.
    pub fn is_unseen(&self) -> bool {
        self.last_active.is_none()
    }

    /// `age` is the seconds since the file was last written. `is_only_log` is false for a file of a folder, whose script
    /// may have gone on to the next file.
    pub fn observe(&mut self, table: &ProcessTable, age: f64, is_only_log: bool) {
        let holders = self.note_holders(table);
        if holders.is_empty() && self.scripts.is_empty() {
            self.find_script_by_name(table, age);
        }
        self.scripts.retain(|id, _| table.by_id.contains_key(id));
        self.appenders.retain(|id| table.by_id.contains_key(id));

        self.is_script_busy = self.scripts.iter().any(|(&script, bystanders)| {
            let mut children = table.children(script);
            children.any(|child| !bystanders.contains(&child) && !holders.contains(&child))
        });
        let is_between_appends =
            |id: &i32| !holders.contains(id) && !table.own_lineage.contains(id);
        let has_more_steps = self.is_script_busy || self.appenders.iter().any(is_between_appends);
        let is_still_in_use = is_only_log || self.was_appended_to;
        let is_working = (has_more_steps && is_still_in_use) || !self.drivers.is_disjoint(&holders);
        if is_working || !holders.is_empty() || !self.appenders.is_empty() {
            self.last_active = Some(table.taken);
        }
        self.writer = match self.last_active {
            _ if is_working => Writer::Working,
            Some(last) if table.taken - last >= IDLE_MOMENT => Writer::Gone,
            // A script has no child for an instant between two steps.
            Some(last) if last < table.taken => self.writer,
            _ => Writer::Unknown,
        };
    }

    /// Returns the processes that hold the file, without the idle ones that a build has left behind.
    fn note_holders(&mut self, table: &ProcessTable) -> HashSet<i32> {
        let all = Vec::from_iter(
            table
                .holders
                .iter()
                .filter(|holder| holder.file == self.file),
        );
        let ids = all.iter().map(|holder| holder.process);
        self.builders
            .extend(ids.filter(|&id| !table.is_orphan(id) && !has_parent_among(id, &all, table)));
        let mut holders = HashSet::new();
        for holder in all {
            let id = holder.process;
            let is_leftover =
                !self.builders.is_empty() && !self.builders.contains(&id) && table.is_orphan(id);
            if is_leftover && !table.has_child(id) {
                continue;
            }
            holders.insert(id);
            self.was_appended_to |= holder.appends;
            self.note_scripts_of(holder, table);
            let is_tee = table
                .by_id
                .get(&id)
                .is_some_and(|writer| writer.name == "tee");
            if (is_tee || table.has_child(id)) && !table.own_lineage.contains(&id) {
                self.drivers.insert(id);
            }
        }
        self.drivers.retain(|id| holders.contains(id));
        holders
    }

    fn note_scripts_of(&mut self, holder: &Holder, table: &ProcessTable) {
        let group = table.by_id.get(&holder.process).map(|writer| writer.group);
        let leads_to_writer = |id| table.lineage(holder.process).any(|other| other.id == id);
        for process in table.lineage(holder.process) {
            let is_writer = process.id == holder.process;
            let runs_whyred = table.own_lineage.contains(&process.id);
            // An interactive shell puts each command in a process group of its own, but so does `timeout`.
            let is_in_group = Some(process.group) == group;
            if process.is_shell() && (is_in_group || (table.script_of)(process).is_some()) {
                // A script that runs whyred too may have started servers, or the rest of whyred's pipeline.
                let children = table.children(process.id);
                let bystanders = children.filter(|&id| runs_whyred && !leads_to_writer(id));
                self.scripts
                    .entry(process.id)
                    .or_insert_with(|| bystanders.collect());
            } else if is_in_group && holder.appends && (is_writer || !runs_whyred) {
                self.appenders.insert(process.id);
            } else if !is_writer {
                break;
            }
            if runs_whyred {
                break;
            }
        }
    }

    /// A step may be over before it can be seen. Its script then names the file, and has just begun its next command.
    fn find_script_by_name(&mut self, table: &ProcessTable, age: f64) {
        let is_next_step = |process: &&ProcessInfo| {
            process.name != "whyred" && NEXT_STEP_DELAY.contains(&(age - process.seconds))
        };
        for step in table.by_id.values().filter(is_next_step) {
            if let Some(script) = table.by_id.get(&step.parent)
                && script.is_shell()
                && script.seconds > age
                && !table.own_lineage.contains(&script.id)
                && (table.script_of)(script).is_some_and(|script| script.names(&self.file))
            {
                self.scripts.entry(script.id).or_default();
            }
        }
    }
}

fn has_parent_among(id: i32, holders: &[&Holder], table: &ProcessTable) -> bool {
    let parent = table.by_id.get(&id).map(|process| process.parent);
    holders.iter().any(|holder| Some(holder.process) == parent)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "/no/such/build.log";
    const LOGIN: i32 = 2;
    const WHYRED: i32 = 3;
    /// A script that runs in another folder.
    const OTHER_PROJECT: i32 = 4;

    /// A process's id, its parent, its group, and its name. `>` or `>>` after the name says that it holds the file.
    type Listed = (i32, i32, i32, &'static str);

    /// The state after each moment, which are two seconds apart. whyred's parent is `whyred_s_parent`.
    fn states(whyred_s_parent: i32, moments: &[&[Listed]]) -> Vec<Writer> {
        let start = Instant::now();
        let mut writers = FileWriters::of(Path::new(FILE));
        let mut states = Vec::new();
        for (seconds, listed) in (0..).step_by(2).zip(moments) {
            let always = [
                (LOGIN, 1, LOGIN, "bash"),
                (WHYRED, whyred_s_parent, WHYRED, "whyred"),
            ];
            let (mut processes, mut holders) = (Vec::new(), Vec::new());
            for &(id, parent, group, name) in always.iter().chain(*listed) {
                if name.ends_with('>') {
                    let appends = name.ends_with(">>");
                    holders.push(Holder {
                        file: FILE.into(),
                        process: id,
                        appends,
                    });
                }
                let is_sleep = name == "sleep";
                let name = name.trim_end_matches('>').to_owned();
                processes.push(ProcessInfo {
                    id,
                    parent,
                    group,
                    name,
                    // `sleep` began when the file was last written, and all else before.
                    seconds: seconds as f64 + if is_sleep { 5.0 } else { 60.0 },
                    ..ProcessInfo::default()
                });
            }
            let mut table = ProcessTable::new(
                processes,
                holders,
                WHYRED,
                start + Duration::from_secs(seconds),
            );
            table.script_of = |shell| {
                let folder = if shell.id == OTHER_PROJECT {
                    "/other"
                } else {
                    "/no/such"
                };
                (shell.id != LOGIN).then(|| Script {
                    text: "make >> build.log".to_owned(),
                    folder: folder.into(),
                })
            };
            let is_only_log = true;
            writers.observe(&table, 5.0 + seconds as f64, is_only_log);
            states.push(writers.writer);
        }
        states
    }

    use Writer::{Gone, Unknown, Working};

    #[test]
    fn a_build_is_over_when_its_writer_has_gone() {
        let make = (10, LOGIN, 10, "make>");
        let other_command = (20, LOGIN, 20, "vim");
        let moments: [&[Listed]; 4] =
            [&[], &[make, (11, 10, 10, "cc>")], &[make], &[other_command]];
        assert_eq!(states(LOGIN, &moments), [Unknown, Working, Working, Gone]);
    }

    #[test]
    fn a_script_is_waited_for_between_its_steps() {
        let script = (10, LOGIN, 10, "sh");
        let moments: [&[Listed]; 4] = [
            &[script, (11, 10, 10, "make>")],
            &[script, (12, 10, 10, "sleep")],
            &[script, (13, 10, 10, "ctest>>")],
            &[],
        ];
        assert_eq!(states(LOGIN, &moments), [Unknown, Working, Unknown, Gone]);
    }

    #[test]
    fn a_program_that_appends_may_do_so_again() {
        let [holding, between] = ["python>>", "python"].map(|name| [(10, LOGIN, 10, name)]);
        assert_eq!(
            states(LOGIN, &[&holding, &between, &between, &[]]),
            [Unknown, Working, Working, Gone]
        );
    }

    #[test]
    fn a_script_that_runs_whyred_too_is_waited_for_only_while_it_starts_more() {
        let (script, server) = ((10, LOGIN, 10, "sh"), (11, 10, 10, "postgres"));
        let moments: [&[Listed]; 3] = [
            &[script, server, (12, 10, 10, "make>>")],
            &[script, server, (13, 10, 10, "sleep")],
            &[script, server],
        ];
        assert_eq!(states(10, &moments), [Unknown, Working, Gone]);
    }

    #[test]
    fn a_step_in_a_group_of_its_own_still_has_its_script() {
        let script = (10, LOGIN, 10, "sh");
        let moments: [&[Listed]; 3] = [
            &[script, (11, 10, 11, "timeout>>")],
            &[script, (12, 10, 10, "curl")],
            &[],
        ];
        assert_eq!(states(LOGIN, &moments), [Unknown, Working, Gone]);
    }

    #[test]
    fn a_script_whose_step_was_never_seen_is_known_by_the_file_s_name_and_its_next_step() {
        let script = (10, LOGIN, 10, "sh");
        assert_eq!(
            states(LOGIN, &[&[script, (11, 10, 10, "sleep")], &[]]),
            [Working, Gone]
        );
        assert_eq!(
            states(LOGIN, &[&[script, (11, 10, 10, "tail")], &[]]),
            [Unknown, Unknown]
        );
    }

    #[test]
    fn a_script_that_writes_a_file_of_the_same_name_elsewhere_is_not_waited_for() {
        let script = (OTHER_PROJECT, LOGIN, 10, "sh");
        let step = (11, OTHER_PROJECT, 10, "sleep");
        assert_eq!(states(LOGIN, &[&[script, step]]), [Unknown]);
    }

    #[test]
    fn a_daemon_that_the_build_leaves_is_not_waited_for() {
        let daemon = (11, 1, 10, "sccache>");
        assert_eq!(
            states(LOGIN, &[&[(10, LOGIN, 10, "make>"), daemon], &[daemon]]),
            [Unknown, Gone]
        );
        assert_eq!(states(LOGIN, &[&[daemon], &[daemon]]), [Unknown, Unknown]);
    }

    #[test]
    fn tee_runs_for_as_long_as_the_build_does() {
        assert_eq!(
            states(LOGIN, &[&[(10, LOGIN, 9, "tee>")], &[]]),
            [Working, Gone]
        );
    }
}
