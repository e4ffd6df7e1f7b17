//! Opens the inputs that the arguments name, and runs the engine on them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::args::{GlobalArgs, Recorded};
use super::config::Config;
use super::follow::{self, Bell};
use super::warn;
use crate::engine::{self, Choices, Engine, EngineSettings, Input, Report};
use crate::platform::signals::Signal;
use crate::platform::terminal;
use crate::remote;
use crate::rules::Rules;
use crate::source::checkout::LocalCheckout;
use crate::source::git::checkout_root;
use crate::source::record::{DAMAGED, RunStore, StoredRun, this_directory};
use crate::source::{self, BaseInput, BaseWanted, Catalog, FetchPassing, Limits};
use crate::text::secrets::mask;
use crate::text::shell::not_an_option;
use crate::tui::RequestedLine;

/// Without rules, the engine only works out runs and jobs.
pub fn engine(global: &GlobalArgs, rules: Option<Rules>, choices: Choices) -> Engine {
    Engine::new(EngineSettings {
        rules: rules.map(Arc::new),
        grouping: global.grouping,
        checkout: Some(LocalCheckout::current()),
        choices,
    })
}

/// Reads and diagnoses all inputs.
pub fn read(arguments: &[OsString], global: &GlobalArgs, choices: Choices) -> Result<Report> {
    let rules = Config::load()?.rules;
    read_with(engine(global, Some(rules), choices), arguments, global)
}

/// Reads only the runs and jobs where possible, which is faster.
pub fn read_undiagnosed(
    arguments: &[OsString],
    global: &GlobalArgs,
    choices: Choices,
) -> Result<Report> {
    // The rules are needed to tell that a followed build has ended.
    if global.follow {
        return read(arguments, global, choices);
    }
    read_with(engine(global, None, choices), arguments, global)
}

fn read_with(mut engine: Engine, arguments: &[OsString], global: &GlobalArgs) -> Result<Report> {
    let (catalog, _) = open(arguments, global, FetchPassing::Now)?;
    if global.follow {
        follow::stop_on_signal(&catalog);
    }
    read_to_end(&mut engine, &catalog, global, false)
}

/// Like `read`, but a signal ends a pipe too, as it ends `-f`. Also returns that signal.
pub fn read_until_signal(
    arguments: &[OsString],
    global: &GlobalArgs,
    choices: Choices,
    fail_fast: bool,
) -> Result<(Report, Option<Signal>)> {
    let mut engine = engine(global, Some(Config::load()?.rules), choices);
    let (catalog, _) = open(arguments, global, FetchPassing::Now)?;
    let may_be_live = global.follow || catalog.read(|contents| contents.has_stream);
    let signal = may_be_live.then(|| follow::stop_on_signal(&catalog));
    let report = read_to_end(&mut engine, &catalog, global, fail_fast)?;
    Ok((report, signal.and_then(|signal| signal.get().copied())))
}

fn read_to_end(
    engine: &mut Engine,
    catalog: &Arc<Catalog>,
    global: &GlobalArgs,
    fail_fast: bool,
) -> Result<Report> {
    let mut bell = Bell::new(global.bell);
    if global.follow || bell.is_on() {
        follow::until_over(engine, catalog, fail_fast, &mut bell);
    }
    let report = engine.finish(catalog)?;
    bell.ring_for(&report);
    Ok(report)
}

/// Warns on standard error of each part that could not be read. Returns whether there is any.
pub fn warn_of_unread(report: &Report) -> bool {
    let mut is_partly_unread = false;
    for problem in report.problems.iter().filter(|problem| problem.unreadable) {
        warn(&format!("{}: {}", problem.source, problem.message));
        is_partly_unread = true;
    }
    is_partly_unread
}

/// Starts to read the inputs. Also returns the line that an argument such as `build.log:412` names.
pub fn open(
    arguments: &[OsString],
    global: &GlobalArgs,
    passing: FetchPassing,
) -> Result<(Arc<Catalog>, Option<RequestedLine>)> {
    let catalog = Arc::new(Catalog::default());
    let mut named_line = None;
    let mut inputs = Vec::new();
    for (input, line) in arguments.iter().map(parse) {
        if let Some(line) = line {
            let input = inputs.len();
            named_line = Some(RequestedLine { input, line });
        }
        inputs.push(input);
    }
    if inputs.is_empty() {
        inputs.extend(open_default(&catalog, global, passing)?);
    }
    let is_of_ci = |input: &Input| matches!(input, Input::Url(_) | Input::Here(_));
    if global.base && inputs.iter().filter(|input| is_of_ci(input)).count() != 1 {
        bail!(
            "--base needs one input that is `@` or a CI's URL; for any other, --against OTHER names the base"
        );
    }

    let is_path = |input: &Input| matches!(input, Input::Path(_));
    if global.pid.is_some() && !(global.follow && inputs.iter().any(is_path)) {
        bail!("--pid is for a file or a folder that -f follows");
    }
    if global.history > 0 && !inputs.iter().any(is_of_ci) {
        catalog.remark("--history", "it adds runs only to `@` or a CI's URL");
    }

    let mut options = options(global, passing);
    if global.base {
        options.base = BaseWanted::Yes;
    } else if passing == FetchPassing::OnDemand && global.against.is_none() && inputs.len() == 1 {
        options.base = BaseWanted::OfChanges;
    }
    // The base comes after the inputs, or after the recorded runs, which have the position 0.
    let base_order = inputs.len().max(1);
    open_against(&catalog, base_order, global, passing)?;
    engine::open(&catalog, &inputs, 0, options)?;
    Ok((catalog, named_line))
}

/// The arguments with which another command reads the same input. `None` for a pipe, and for a URL with a secret in it.
pub fn reopening(arguments: &[OsString], global: &GlobalArgs) -> Option<Vec<String>> {
    if arguments.is_empty() {
        let which = match global.recorded {
            Some(Recorded::All) => "all".to_owned(),
            None if terminal::is_input_piped() => return None,
            which => {
                let commands = RunStore::open().ok()?.commands(Some(&this_directory()));
                let runs = chosen_command(&commands, which)?;
                runs.first()?.record.command_id().to_string()
            }
        };
        return Some(vec!["--recorded".to_owned(), which]);
    }
    let word_for = |argument: &OsString| {
        let word = argument.to_str()?;
        match parse(argument).0 {
            Input::Stdin => None,
            Input::Path(path) => (path.is_file() || path.is_dir()).then(|| not_an_option(word)),
            Input::Url(url) => (mask(&url) == url).then(|| word.to_owned()),
            Input::Here(_) => Some(word.to_owned()),
        }
    };
    arguments.iter().map(word_for).collect()
}

/// Parses `build.log`, `build.log:412`, `-`, `@main` or a URL. An existing file wins over a line number or an `@`.
fn parse(argument: &OsString) -> (Input, Option<u64>) {
    let text = argument.to_string_lossy();
    let mut line = None;
    let input = if text == "-" {
        Input::Stdin
    } else if text.starts_with("http://") || text.starts_with("https://") {
        Input::Url(text.into())
    } else if Path::new(argument).exists() {
        Input::Path(argument.into())
    } else if let Some((path, number)) = text.rsplit_once(':')
        && let Ok(number) = number.parse()
        && Path::new(path).exists()
    {
        line = Some(number);
        Input::Path(path.into())
    } else if let Some(name) = text.strip_prefix('@') {
        Input::Here(name.to_owned())
    } else {
        Input::Path(argument.into())
    };
    (input, line)
}

fn options(global: &GlobalArgs, passing: FetchPassing) -> source::SourceOptions {
    source::SourceOptions {
        base: BaseWanted::No,
        follow: global.follow,
        writer_id: global.pid,
        history: global.history,
        limits: Limits {
            expanded: global.max_expanded,
            members: global.max_members,
            nesting: global.max_nesting,
        },
        passing,
    }
}

/// Opens the input of `--against`, if there is one, at the position `input_index`.
pub fn open_against(
    catalog: &Arc<Catalog>,
    input_index: usize,
    global: &GlobalArgs,
    passing: FetchPassing,
) -> Result<()> {
    let Some(argument) = &global.against else {
        return Ok(());
    };
    let (input, _) = parse(argument);
    let name = match &input {
        Input::Here(name) if !name.is_empty() => name.clone(),
        _ => "the base".into(),
    };
    catalog.change(|contents| contents.base_input = Some(BaseInput { input_index, name }));
    let options = source::SourceOptions {
        follow: false,
        history: 0,
        ..options(global, passing)
    };
    engine::open(catalog, &[input], input_index, options)
}

/// The input to open when none is named. Returns `None` if it opened the recorded runs instead.
fn open_default(
    catalog: &Catalog,
    global: &GlobalArgs,
    passing: FetchPassing,
) -> Result<Option<Input>> {
    if global.recorded.is_none() && terminal::is_input_piped() {
        return Ok(Some(Input::Stdin));
    }
    let mut commands = recorded_commands(catalog)?;
    if let Some(Recorded::All) = global.recorded {
        let here = PathBuf::from(this_directory());
        commands.extend(commands_in_subfolders(&here));
        if commands.is_empty() {
            bail!("no command is recorded in this directory; `whyred run -- COMMAND` records one");
        }
        StoredRun::open_latest(&commands, &here, catalog);
        return Ok(None);
    }
    if let Some(runs) = chosen_command(&commands, global.recorded) {
        runs.iter().for_each(|run| run.open(catalog));
        return Ok(None);
    }
    if let Some(which) = global.recorded {
        bail!("no command {which} is recorded in this directory; `whyred runs` lists them");
    }
    if passing == FetchPassing::OnDemand && remote::has_remote() {
        return Ok(Some(Input::Here(String::new())));
    }
    bail!(
        "no input: try `whyred LOG`, `make 2>&1 | whyred`, `whyred run -- make` or `whyred --help`"
    )
}

/// The runs of the command that `which` names, or else of the latest.
fn chosen_command(commands: &[Vec<StoredRun>], which: Option<Recorded>) -> Option<&Vec<StoredRun>> {
    match which {
        None => commands.first(),
        Some(Recorded::Number(number)) => commands.get(number.checked_sub(1)?),
        Some(Recorded::Id(id)) => commands
            .iter()
            .find(|runs| runs[0].record.command_id() == id),
        Some(Recorded::All) => None,
    }
}

/// A CI's steps may run in several folders of its checkout. Outside a checkout, the folders below are other projects.
fn commands_in_subfolders(here: &Path) -> Vec<Vec<StoredRun>> {
    let (Ok(store), Some(_)) = (RunStore::open(), checkout_root()) else {
        return Vec::new();
    };
    let mut commands = store.commands(None);
    commands.retain(|runs| {
        let folder = Path::new(&runs[0].record.directory);
        folder != here && folder.starts_with(here) && folder.exists()
    });
    commands
}

/// The runs of each command that was recorded in this directory. Fails if there are only damaged ones.
fn recorded_commands(catalog: &Catalog) -> Result<Vec<Vec<StoredRun>>> {
    let Ok(store) = RunStore::open() else {
        return Ok(Vec::new());
    };
    let here = this_directory();
    let commands = store.commands(Some(&here));
    store.note_damaged(catalog);
    if commands.is_empty()
        && let Some(folder) = store.damaged(Some(&here)).first()
    {
        bail!("{}: {DAMAGED}", folder.display());
    }
    Ok(commands)
}
