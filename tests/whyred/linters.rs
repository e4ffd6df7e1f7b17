//! Each error of a linter is a finding.

use serde_json::Value;

use crate::json::{each, errors, job_in, place, string};
use crate::support::{Sandbox, assert_has};

const ESLINT: &str = "
/src/shop/cart.js
  2:7   error    'spare' is assigned a value but never used  no-unused-vars
  3:1   warning  Unexpected console statement                no-console
  4:12  error    'fee' is not defined                        no-undef

C:\\My Shop\\till.js
  9:1  error  'sum' is not defined  no-undef

✖ 4 problems (3 errors, 1 warning)
";

const PHPCS: &str = "
FILE: /src/Cart.php
----------------------------------------------------------------------
FOUND 2 ERRORS AFFECTING 2 LINES
----------------------------------------------------------------------
 2 | ERROR | [x] Opening brace should be on a
   |       |     new line
 7 | ERROR | [ ] Missing function doc comment
----------------------------------------------------------------------
";

const PHPSTAN: &str = " ------ ---------------------------------
  Line   src/Cart.php
 ------ ---------------------------------
  7      Undefined variable: $total
  12     Undefined variable: $fee
 ------ ---------------------------------

 [ERROR] Found 2 errors
";

const SHELLCHECK: &str = "
In build.sh line 2:
cd $1
^---^ SC2164 (warning): Use 'cd ... || exit' in case cd fails.
   ^-- SC2086 (info): Double quote to prevent globbing and word splitting.
";

const NEXT: &str = "./app/cart/page.tsx
3:7  Error: 'spare' is assigned a value but never used.  no-unused-vars
8:1  Error: 'fee' is not defined.  no-undef
";

/// The places of the cause and the other errors, in order.
fn places(job: &Value) -> Vec<String> {
    errors(job).into_iter().map(place).collect()
}

#[test]
fn each_error_is_a_finding_at_its_own_place() {
    for (log, wanted) in [
        (
            ESLINT,
            &[
                "/src/shop/cart.js:2",
                "/src/shop/cart.js:4",
                "C:\\My Shop\\till.js:9",
            ][..],
        ),
        (PHPCS, &["/src/Cart.php:2", "/src/Cart.php:7"]),
        (PHPSTAN, &["src/Cart.php:7", "src/Cart.php:12"]),
        (SHELLCHECK, &["build.sh:2", "build.sh:2"]),
        (NEXT, &["./app/cart/page.tsx:3", "./app/cart/page.tsx:8"]),
    ] {
        assert_eq!(places(&job_in(log)), wanted, "{log}");
    }
}

#[test]
fn an_error_far_down_a_file_s_list_has_that_file() {
    let errors: String = (1..=20_000)
        .map(|line| format!("  {line}:1  error  Missing semicolon  semi\n"))
        .collect();
    let job = job_in(&format!("/src/shop/cart.js\n{errors}"));
    assert_eq!(places(&job)[199], "/src/shop/cart.js:200");
    assert_eq!(job["omitted"], 20_000 - 201);
}

#[test]
fn a_new_error_under_an_old_one_leads() {
    let eslint = [
        "/src/cart.js\n  2:7  error  'spare' is never used  no-unused-vars\n",
        "  9:1  error  'fee' is not defined  no-undef\n",
        "\n✖ 2 problems (2 errors, 0 warnings)\n",
    ];
    let mypy = [
        "cart.py:2: error: Missing return statement  [return]\ncart.py:2: note: See the manual\n",
        "cart.py:9: error: Name 'fee' is not defined  [name-defined]\n",
        "Found 2 errors in 1 file (checked 3 source files)\n",
    ];
    for [old, new, end] in [eslint, mypy] {
        let sandbox = Sandbox::new();
        sandbox.write("main.log", format!("{old}{end}"));
        sandbox.write("pr.log", format!("{old}{new}{end}"));
        let against = ["--against", "main.log", "pr.log"];
        let failures = &sandbox.json(&against)["failures"];
        assert_has(string(&failures[0]["message"]), &["'fee' is not defined"]);
        assert_eq!(
            [&failures[0]["on_base"], &failures[1]["on_base"]],
            [false, true]
        );

        let text = sandbox.run(&[&["report"], &against[..]].concat()).out;
        let leading = text
            .lines()
            .find(|line| line.contains("'fee'") || line.contains(":2"));
        assert_has(leading.unwrap(), &["'fee'"]);
        assert_has(&text, &["not on the base"]);

        sandbox
            .terminal("exec $W --against main.log pr.log", 100, 30)
            .until("the new error in the banner", |terminal| {
                let screen = terminal.text();
                let banner = screen.lines().find(|line| line.contains("other error: "));
                banner.is_some_and(|banner| banner.contains("'fee'"))
            });
    }
}

#[test]
fn another_package_s_errors_on_the_base_say_nothing_of_this_one_s() {
    let run = |file: &str| {
        format!(
            "{file}\n  2:7  error  'spare' is never used  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)\n"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("main.log", run("/src/api/cart.js"));
    sandbox.write("pr.log", run("/src/api/cart.js") + &run("/src/web/till.js"));
    let report = sandbox.json(&["--against", "main.log", "pr.log"]);
    assert_eq!(
        each(&report["failures"], "on_base"),
        [&Value::Bool(true), &Value::Null]
    );
}

#[test]
fn like_errors_in_like_named_files_are_each_listed() {
    let log = "api/cart.py:1:1: F401 'os' imported but unused\nshop/web/cart.py:1:1: F401 'os' imported but unused\n";
    assert_eq!(
        places(&job_in(log)),
        ["api/cart.py:1", "shop/web/cart.py:1"]
    );
    let sandbox = Sandbox::new();
    sandbox.write("lint.log", log);
    let text = sandbox.run(&["report", "lint.log"]).out;
    assert_has(
        &text,
        &["at   api/cart.py:1:1\n  also shop/web/cart.py:1:1\n"],
    );
}

#[test]
fn a_file_that_did_not_parse_on_the_base_may_have_any_error_there() {
    let run = |error: &str| {
        format!(
            "/src/cart.js\n  1:7  error  {error}\n\n/src/till.js\n  2:7  error  'tip' is never used  no-unused-vars\n\n\
             ✖ 2 problems (2 errors, 0 warnings)\n"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("main.log", run("Parsing error: Unexpected token ;"));
    sandbox.write("pr.log", run("'fee' is never used  no-unused-vars"));
    let failures = &sandbox.json(&["--against", "main.log", "pr.log"])["failures"];
    assert_has(string(&failures[0]["message"]), &["'fee'"]);
    assert_eq!(failures[0]["on_base"], Value::Null);
}

#[test]
fn shellcheck_s_error_comes_before_its_advice() {
    let log = format!(
        "{SHELLCHECK}\n\nIn build.sh line 5:\njobs = 3\n     ^-- SC2283 (error): Remove spaces around = to assign.\n"
    );
    assert_eq!(places(&job_in(&log))[0], "build.sh:5");
}
