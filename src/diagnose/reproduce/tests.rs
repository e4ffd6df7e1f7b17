//! The command that shows a finding again. Each tool's templates also carry samples of their own.

use crate::testing::logs::chatter;
use crate::testing::logs::reproduce::{PYTEST, UNKNOWN_TOOL, command_in, github_script};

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
        "cat > notes <<'END'\ncd docs\nit's done\nEND\ncd api\npytest",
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
