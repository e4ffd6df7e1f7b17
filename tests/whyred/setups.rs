//! The checksum of a local run's environment and ignored settings files.

use serde_json::Value;

use crate::support::{RECORDED_RUNS, Sandbox, assert_lacks};

/// The `run.json` of each recorded run, oldest first.
fn records(sandbox: &Sandbox) -> Vec<String> {
    let mut folders = sandbox.entries(RECORDED_RUNS);
    folders.sort();
    let read = |folder: &std::path::PathBuf| std::fs::read_to_string(folder.join("run.json"));
    folders.iter().map(|folder| read(folder).unwrap()).collect()
}

/// Runs each of `steps` and then the script `build`, in a checkout that ignores everything outside `src`.
/// Returns the steps after which the set-up was not that of the run before.
fn steps_that_change_it<'a>(build: &str, steps: &[&'a str]) -> Vec<&'a str> {
    let sandbox = Sandbox::new();
    sandbox
        .write("../build", build)
        .write(".gitignore", "*\n!/src/\n")
        .write("src/main.c", "");
    let mut script = String::from("set -e; git init -q; git add -f .gitignore src\n");
    for step in ["true"].iter().chain(steps) {
        script += &format!("{step}\n$W run --keep 99 -- sh \"$HOME/../build\"\n");
    }
    let ran = sandbox.shell(&format!("mkdir ../home; {script}"));
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);

    let mut setups = Vec::new();
    for record in records(&sandbox) {
        let record: Value = serde_json::from_str(&record).unwrap();
        setups.push(record["setup"].as_str().unwrap().to_owned());
    }
    assert_eq!(setups.len(), steps.len() + 1);
    let pairs = steps.iter().zip(setups.windows(2));
    let changed = pairs.filter(|(_, pair)| pair[0] != pair[1]);
    changed.map(|(step, _)| *step).collect()
}

#[test]
fn a_variable_or_an_ignored_settings_file_changes_it() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let steps = [
        "export CFLAGS=-DX",
        "export CFLAGS=-DY",
        "unset CFLAGS",
        "export PATH=$PATH:/opt/bin",
        "echo A=1 > .env",
        "echo A=2 > .env",
        "rm .env",
        "echo 1 > ../shared; ln -s ../shared .env.local",
        "echo 2 > ../shared",
        "mkfifo ../pipe; ln -s ../pipe .env.test",
        "echo 1 > src/local_settings.py",
        "echo 1 > config.local.toml",
        "echo 1 > .npmrc",
        "echo 1 > config.mk",
        "echo 1 > appsettings.Development.json",
        "echo 1 > Cargo.lock",
        "mkdir .cargo; echo 1 > .cargo/config.toml",
        "mkdir config; echo 1 > config/database.json",
        "git init -q src/lib; echo .env > src/lib/.gitignore; echo 1 > src/lib/.env; \
         git config -f .gitmodules submodule.lib.path src/lib",
    ];
    assert_eq!(steps_that_change_it("", &steps), steps);
}

#[test]
fn another_terminal_or_a_build_s_output_does_not_change_it() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let build = "mkdir -p target .pytest_cache; touch .env; echo 1 > Cargo.lock
        for file in a.o config.log config.o junit.xml results.yaml config.h .coverage .eslintcache \
            target/config.toml target/.env .pytest_cache/local.json; do echo $$ > $file; done";
    let steps = [
        "true",
        "export OLDPWD=/ SHLVL=7 TERM=screen COLUMNS=9 TMUX=a TMUX_PANE=%1 SSH_TTY=b SSH_CONNECTION=c",
        "export WINDOWID=1 KITTY_PID=2 TERM_SESSION_ID=3 XDG_SESSION_ID=4 WHYRED_KEEP=50",
        "echo 1 > failures.json; echo 1 > .env.swp; echo 1 > config_test; echo 1 > src/settings.pyc",
        "mkdir node_modules; echo 1 > node_modules/.npmrc",
    ];
    assert_eq!(steps_that_change_it(build, &steps), [""; 0]);
}

#[test]
fn settings_that_are_edited_during_a_run_are_not_those_of_the_next() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let build = "if test -e ../edit; then sh ../edit; rm ../edit; fi";
    let steps = [
        "echo 'echo 1 > .env' > ../edit",
        "true",
        "echo 'sleep 1; rm .env' > ../edit",
        "true",
    ];
    assert_eq!(steps_that_change_it(build, &steps), steps);
}

#[test]
fn no_name_or_value_of_a_variable_is_recorded() {
    let sandbox = Sandbox::new().with("DEPLOY_TOKEN", "hunter2");
    sandbox.run(&["run", "--", "true"]);
    assert_lacks(&records(&sandbox)[0], &["DEPLOY_TOKEN", "hunter2"]);
}
