//! The command that shows a finding again. Each tool's templates also carry samples of their own.

use serde_json::json;

use crate::json::cause;
use crate::logs::chatter;
use crate::logs::reproduce::{PYTEST, UNKNOWN_TOOL, command_in, github_script};
use crate::support::{Sandbox, assert_has};

#[test]
fn a_step_s_script_gives_the_launcher_and_the_folder() {
    let log = github_script(
        "pip install pytest\ncd api\nTZ=UTC poetry run pytest \\\n  -q tests | tee out",
        PYTEST,
    );
    assert_eq!(
        command_in(&log),
        "api: TZ=UTC poetry run pytest tests/test_cart.py::test_total"
    );
}

#[test]
fn a_script_s_comments_and_redirections_change_nothing() {
    for script in [
        "# don't run it from the root\ncd api\npytest",
        "cd api # not in web; cd docs\npytest",
        "# first: make \\\ncd api\npytest",
        "cd api 1>/dev/null\npytest 2>&1",
    ] {
        assert_eq!(
            command_in(&github_script(script, PYTEST)),
            "api: pytest tests/test_cart.py::test_total",
            "{script}"
        );
    }
}

#[test]
fn make_keeps_every_variable_that_can_be_typed_again() {
    let output = "ring.c:1:1: error: no such type\nmake: *** [Makefile:3: ring.o] Error 1\n";
    let command_after = |script: &str| command_in(&github_script(script, output));
    assert_eq!(
        command_after("make -j4 WERROR=1 all profile=debug"),
        "make WERROR=1 profile=debug ring.o"
    );
    assert_eq!(
        command_after("make PREFIX=$HOME CC=clang API_TOKEN=q8Zr41xLm0Tt VERSION=$(date +%s)"),
        "make CC=clang ring.o"
    );
}

#[test]
fn a_tool_with_no_template_gives_its_step_s_script_or_its_command() {
    let script = "cd shaders\n./check --all";
    assert_eq!(command_in(&github_script(script, UNKNOWN_TOOL)), script);
    let gitlab = format!(
        "Running with gitlab-runner 18.0.0\n\
         $ cd shaders\n\
         $ ./check --all\n\
         {UNKNOWN_TOOL}ERROR: Job failed: exit code 1\n"
    );
    assert_eq!(command_in(&gitlab), "shaders: ./check --all");
    assert_eq!(
        command_in(&format!("+ ./check\n{}{UNKNOWN_TOOL}", chatter(30_000))),
        "./check"
    );
}

#[test]
fn nothing_is_made_up_where_the_log_shows_no_command() {
    let action = format!(
        "##[group]Run acme/check@v1\n\
         with:\n\
         \x20 all: true\n\
         ##[endgroup]\n\
         {UNKNOWN_TOOL}##[error]It failed\n"
    );
    for log in [
        UNKNOWN_TOOL,
        &action,
        &format!("$ docker run \\\n{UNKNOWN_TOOL}"),
        &format!(
            "$ cd api\n$ prepare\n{UNKNOWN_TOOL}The command \"prepare\n./check\n\" exited with 1.\n"
        ),
        &format!("+ ./build\n+ cat build.log\n{UNKNOWN_TOOL}"),
    ] {
        assert_eq!(command_in(log), "none", "{log}");
    }
}

#[test]
fn a_log_s_own_instructions_win() {
    let log = format!(
        "{PYTEST}Reproducer instructions:\n\
         \x20 # Load modules:\n\
         \x20   module load gcc\n\n\
         ./configure --fast\n\n\
         To do it by hand, ask us.\n\
         make\n"
    );
    assert_eq!(command_in(&log), "module load gcc\n./configure --fast");
}

#[test]
fn a_hostile_name_stays_one_argument_and_is_no_option() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/pytest", "#!/bin/sh\nprintf '%s\\n' \"$#\" \"$@\"\n");
    for id in [
        "t.py::test_a[$(touch x) `touch x`; it's \"*\"]",
        "--rootdir=t.py::test_a",
        "@t.py::test_a",
    ] {
        let command = command_in(&PYTEST.replace("tests/test_cart.py::test_total", id));
        let ran = sandbox.shell(&format!("chmod +x bin/pytest; PATH=bin:$PATH; {command}"));
        let path = if id.starts_with('t') { "" } else { "./" };
        assert_eq!(ran.out, format!("1\n{path}{id}\n"));
    }
    assert!(!sandbox.path("x").exists());
}

#[test]
fn a_user_s_rule_can_have_a_template() {
    let config = "\
        [[rule]]\n\
        name = 'asset'\n\
        stops = true\n\
        pattern = '^packer: no asset named (?<asset>.*)'\n\n\
        [[reproduce]]\n\
        command = 'packer --only ${asset:path}'\n";
    let sandbox = Sandbox::new();
    sandbox
        .write(".whyred.toml", config)
        .write("a.log", "packer: no asset named blue sky.png\n");
    assert_eq!(
        cause(&sandbox.json(&["a.log"]))["reproduce"],
        json!({"command": "packer --only 'blue sky.png'", "directory": null})
    );
}

#[test]
fn a_user_s_rule_can_name_an_echoed_command_in_either_syntax() {
    for group in ["(?<command>.+)", "(?P<command>.+)"] {
        let config =
            format!("[[rule]]\nname = 'echo'\nrole = 'clue'\npattern = '^exec> {group}'\n");
        let sandbox = Sandbox::new();
        sandbox
            .write(".whyred.toml", config)
            .write("a.log", format!("exec> ./check --all\n{UNKNOWN_TOOL}"));
        let report = sandbox.json(&["a.log"]);
        assert_eq!(
            cause(&report)["reproduce"]["command"],
            "./check --all",
            "{group}"
        );
    }
}

#[test]
fn the_command_is_in_every_report_and_one_key_copies_it_masked() {
    let sandbox = Sandbox::new();
    let log = github_script("API_TOKEN=hunter2x pytest -o db_password=hunter2x", PYTEST);
    sandbox.write("a.log", log);
    let command = " tests/test_cart.py::test_total";
    for format in ["text", "json", "markdown", "quickfix"] {
        let ran = sandbox.run(&["report", "--format", format, "a.log"]);
        assert!(ran.out.contains(command), "{format}");
    }
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal
        .shows("redo pytest")
        .keys("$")
        .shows("copied the command, with secrets masked");
    assert_eq!(
        terminal.copied(),
        format!("pytest -o db_password=***{command}")
    );
}

#[test]
fn a_path_that_only_a_container_has_is_not_offered() {
    let output =
        "ninja: Entering directory `/opt/build'\nFAILED: a.c.o\na.c:1:1: error: no such type\n";
    assert_eq!(
        command_in(&github_script("docker build .", output)),
        "docker build ."
    );
}

#[test]
fn a_runner_is_started_as_the_log_shows_with_what_it_needs() {
    let test = "tests/test_cart.py::test_total";
    let in_api = format!("rootdir: /home/runner/work/shop/shop/api\n{PYTEST}");
    for (script, wanted) in [
        (
            "uv run --directory api --with pytest python -m pytest -k cart",
            "uv run --directory api --with pytest python -m pytest",
        ),
        (
            "coverage run --source shop -m pytest -n 4 --junitxml=$OUT tests",
            "api: coverage run --source shop -m pytest",
        ),
        (
            "pytest --region 'far north' --runslow tests -m nightly",
            "api: pytest --region 'far north' --runslow -m nightly",
        ),
    ] {
        assert_eq!(
            command_in(&github_script(script, &in_api)),
            format!("{wanted} {test}")
        );
    }
}

#[test]
fn an_option_whose_value_only_the_build_knew_gives_the_whole_script() {
    let script = "pytest --database $DATABASE tests";
    assert_eq!(command_in(&github_script(script, PYTEST)), script);
}

#[test]
fn a_package_s_script_is_not_offered_without_its_path() {
    let log = format!(
        "+ pnpm --filter api check\n$ shade\n{UNKNOWN_TOOL}[ELIFECYCLE] Command failed with exit code 2.\n"
    );
    assert_eq!(command_in(&log), "pnpm --filter api check");
}

#[test]
fn a_time_limit_gives_the_test_that_was_still_out() {
    let log = "+ ctest -j2\n    Start 2: stock\nBuild timed out (after 60 minutes). Marking the build as aborted.\nFinished: ABORTED\n";
    assert_eq!(
        command_in(log),
        "ctest --output-on-failure --no-tests=error -R '^stock$'"
    );
    let sandbox = Sandbox::new();
    sandbox.write("a.log", log);
    assert_has(
        &sandbox.run(&["report", "a.log"]).out,
        &["never ended: stock"],
    );
    sandbox
        .terminal("exec $W a.log", 100, 24)
        .shows("never ended: stock");
}

#[test]
fn the_explorer_has_no_row_for_the_build_s_own_command_and_still_copies_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", github_script("./check --all", UNKNOWN_TOOL));
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal
        .shows("no such uniform")
        .keys("$")
        .shows("copied the command")
        .lacks("redo");
    assert_eq!(terminal.copied(), "./check --all");
}

#[test]
fn a_package_s_runner_is_started_by_its_manager_in_its_folder() {
    let failure = "> jest --projects a b\nFAIL a.test.js\n  ● adds\n\n    Error: no till\n";
    let jest = r"jest --projects a b --runTestsByPath a.test.js -t '^adds\s*$'";
    for (script, start) in [
        ("npm --prefix apps/web test", "apps/web: npx"),
        ("yarn --cwd apps/web test", "apps/web: yarn"),
        ("yarn workspace @shop/web test", "yarn workspace @shop/web"),
        (
            "pnpm --filter @shop/web test",
            "pnpm --filter @shop/web exec",
        ),
    ] {
        assert_eq!(
            command_in(&github_script(script, failure)),
            format!("{start} {jest}")
        );
    }
}
