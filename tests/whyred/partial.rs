//! What Ctrl-R makes of a command. `tests/ground` runs such commands with the real tools.

use crate::support::{Sandbox, Terminal};

const CTRL_R: &str = "\x12";

/// Stands in for any program. It fails with `first.log`, and on any later call notes its arguments and prints `next.log`.
const PROGRAM: &str = "#!/bin/sh\n\
    [ -e called ] || { touch called; cat first.log; exit 1; }\n\
    echo \"$*\" > arguments; cat next.log\n";

const JEST: &str =
    "FAIL a.test.js\n  ● cart › adds\n\n    Error: no till\n\nTests: 1 failed, 1 total\n";
const JEST_SELECTION: &str =
    "--passWithNoTests --runTestsByPath a.test.js -t ^(?:cart\\W+adds)\\s*$";
const PYTEST: &str = "FAILED a.py::test_adds - KeyError: 1\n=== 1 failed in 0.1s ===\n";
const GO: &str = "--- FAIL: TestAdds (0.00s)\n    a_test.go:3: got 2, want 3\nFAIL\nFAIL\texample.com/shop/cart\t0.1s\n";

fn press_ctrl_r(sandbox: &Sandbox, command: &str, first: &str, next: &str) -> Terminal {
    let program = command.split(' ').next().unwrap();
    sandbox
        .write(&format!("bin/{program}"), PROGRAM)
        .write("first.log", first)
        .write("next.log", next);
    let script = format!("chmod +x bin/*; PATH=$PWD/bin:$PATH exec $W run -- {command}");
    let mut terminal = sandbox.terminal(&script, 160, 30);
    terminal.shows("Ctrl-r").keys(CTRL_R);
    terminal
}

#[track_caller]
fn rerun_of(command: &str, log: &str) -> String {
    let sandbox = Sandbox::new();
    press_ctrl_r(&sandbox, command, log, "the end\n").shows("the end");
    let arguments = std::fs::read_to_string(sandbox.path("arguments")).unwrap();
    arguments.trim_end().to_owned()
}

#[test]
fn the_selection_is_replaced_where_the_runner_wants_it() {
    let django = "FAIL: test_adds (shop.tests.Cart.test_adds)\n".to_owned()
        + &"-".repeat(70)
        + "\nKeyError: 1\n";
    let dotnet = "  Failed Adds [1 ms]\n  Error Message:\n   no till\n";
    let gradle = "> Task :cart:test FAILED\nReceipt > begins() FAILED\n    java.lang.Error at ReceiptTest.java:3\n";
    let failsafe = "[INFO] --- failsafe:2.22.2:integration-test (default) @ cart ---\n\
                    [ERROR] shop.CartIT.adds -- Time elapsed: 0.01 s <<< FAILURE!\njava.lang.Error: no till\n";
    for (command, log, wanted) in [
        (
            "uv --directory api run pytest -k a --region north tests",
            PYTEST,
            "--directory api run pytest --region north a.py::test_adds",
        ),
        (
            "python -Wa manage.py test shop --parallel",
            &django,
            "-Wa manage.py test shop.tests.Cart.test_adds --parallel",
        ),
        (
            "dotnet test --filter A=b tests -- C=d",
            dotnet,
            "test --filter FullyQualifiedName~Adds tests -- C=d",
        ),
        (
            "gradle -Dx=y test --tests Old javadoc",
            gradle,
            "-Dx=y :cart:test --tests ReceiptTest.begins",
        ),
        (
            "go test -tags x -run Old ./...",
            GO,
            "test -v -run ^TestAdds$ example.com/shop/cart -tags x",
        ),
    ] {
        assert_eq!(rerun_of(command, log), wanted);
    }
    assert!(
        rerun_of("mvn verify -Dit.test=Old", failsafe)
            .starts_with("verify -Dit.test=shop.CartIT#adds+adds[*] -Dtest=none")
    );
}

#[test]
fn the_selection_is_passed_on_through_scripts() {
    let in_package: String = format!("$ jest\n{JEST}")
        .lines()
        .map(|line| format!("@shop/web:test: {line}\n"))
        .collect();
    for (command, log, start) in [
        (
            "npm test -- -t old",
            format!(
                "> shop@1.0.0 test\n> npm run build && jest\n> shop@1.0.0 build\n> tsc\n{JEST}"
            ),
            "test --",
        ),
        (
            "npm test",
            format!("> shop@1.0.0 pretest\n> npm run build\n> shop@1.0.0 test\n> jest\n{JEST}"),
            "test --",
        ),
        (
            "npm test",
            format!("> shop@1.0.0 test\n> npm run unit\n> shop@1.0.0 unit\n> jest\n{JEST}"),
            "test -- --",
        ),
        (
            "pnpm test --continue",
            format!("$ turbo run test --continue\n{in_package}"),
            "test --continue --filter=@shop/web --",
        ),
    ] {
        assert_eq!(
            rerun_of(command, &log),
            format!("{start} {JEST_SELECTION}"),
            "{log}"
        );
    }
}

#[test]
fn a_script_whose_arguments_go_elsewhere_gets_none() {
    let sandbox = Sandbox::new();
    let log = format!("> shop@1.0.0 test\n> jest && eslint .\n{JEST}");
    press_ctrl_r(&sandbox, "npm test", &log, "").shows("no test runner that whyred knows");
    assert!(!sandbox.path("arguments").exists());
}

#[test]
fn a_rerun_that_missed_one_of_its_tests_is_no_pass() {
    let sandbox = Sandbox::new();
    let first = JEST.replace(
        "Tests: 1 failed, 1",
        "  ● pays\n\n    Error: no card\n\nTests: 2 failed, 2",
    );
    let next = "PASS a.test.js\nTests: 1 skipped, 1 passed, 2 total\n";
    let mut terminal = press_ctrl_r(&sandbox, "jest", &first, next);
    terminal.shows("only 2 tests, and 1 ran").keys("q").status();
    assert_eq!(sandbox.json(&[])["runs"][1]["status"], "unknown");
}

#[test]
fn a_rerun_in_which_no_test_ran_is_no_pass() {
    for (command, first, next) in [
        ("jest", JEST, "PASS a.test.js\nTests: 1 skipped, 1 total\n"),
        (
            "go test ./...",
            GO,
            "PASS\nok  \texample.com/shop/cart\t0.1s\n",
        ),
    ] {
        let sandbox = Sandbox::new();
        let mut terminal = press_ctrl_r(&sandbox, command, first, next);
        terminal.shows("none ran").lacks("passed").lacks("1 fixed");
        terminal.keys("q").status();
        let report = sandbox.json(&[]);
        assert_eq!(report["runs"][1]["status"], "unknown");
        assert_eq!(report["failures"][0]["history"], "unknown");
        assert_eq!(sandbox.run(&["report", "--check"]).status, 1);
    }
}
