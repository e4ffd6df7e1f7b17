//! Packages of one checkout: each place is its own package's.

use serde_json::Value;

use crate::json::cause;
use crate::logs::github;
use crate::logs::workspaces::prefixed;
use crate::support::{Sandbox, assert_has};

const TYPE_ERROR: &str = "src/index.ts(1,7): error TS2322: no such type\n";

fn checkout(files: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    for file in files {
        sandbox.write(file, "\n");
    }
    sandbox
}

fn path_in(sandbox: &Sandbox, log: &str) -> Value {
    let report = sandbox.write("a.log", log).json(&["a.log"]);
    cause(&report)["location"]["path"].clone()
}

#[test]
fn a_place_is_in_the_package_that_printed_it() {
    let sandbox = checkout(&[
        "src/index.ts",
        "apps/api/src/index.ts",
        "apps/web/src/index.ts",
    ]);
    let turbo_end =
        "@shop/web#check:  ERROR  command (/ci/apps/web) /bin/pnpm run check exited (2)\n";
    for log in [
        prefixed("apps/web check: ", TYPE_ERROR),
        prefixed("@shop/web:check: ", TYPE_ERROR) + turbo_end,
        format!("> @shop/web@1.0.0 check /ci/apps/web\n> tsc\n{TYPE_ERROR}"),
        format!("> @shop/web@1.0.0 check\n> tsc\n{TYPE_ERROR}npm error location /ci/apps/web\n"),
        format!("+ npm --prefix apps/web run check\n> tsc\n{TYPE_ERROR}"),
        format!("+ yarn workspaces run check\n$ tsc\n{TYPE_ERROR}Directory: /ci/apps/web\n"),
        format!("+ cd apps/web\n+ tsc\n{TYPE_ERROR}"),
        format!(
            "make: Entering directory '/ci/apps/web'\n{TYPE_ERROR}make: Leaving directory '/ci/apps/web'\n"
        ),
    ] {
        assert_eq!(path_in(&sandbox, &log), "apps/web/src/index.ts", "{log}");
        let quickfix = sandbox.run(&["report", "--format", "quickfix", "a.log"]);
        assert!(
            quickfix.out.starts_with("apps/web/src/index.ts:1:7: "),
            "{}",
            quickfix.out
        );
        assert_has(
            &sandbox.run(&["report", "a.log"]).out,
            &["at   apps/web/src/index.ts:1:7"],
        );
    }
}

#[test]
fn a_file_that_may_be_either_package_s_has_no_path() {
    let sandbox = checkout(&["apps/api/src/index.ts", "apps/web/src/index.ts"]);
    assert_eq!(path_in(&sandbox, TYPE_ERROR), Value::Null);
    sandbox.write(
        "ci.log",
        github("check", 1, 'a', &[("./check", TYPE_ERROR)]),
    );
    let report = sandbox
        .shell("cd apps/api; $W report --format json ../../ci.log")
        .json();
    assert_eq!(cause(&report)["location"]["path"], Value::Null);
}

#[test]
fn a_bare_name_is_found_by_its_test_s_package_or_its_module() {
    let sandbox = checkout(&[
        "total_test.go",
        "cart/total_test.go",
        "stock/total_test.go",
        "cart/src/shop/PriceTest.java",
        "stock/src/shop/PriceTest.java",
    ]);
    let go = "--- FAIL: TestTotal (0.00s)\n    total_test.go:17: got 2, want 3\nFAIL\nFAIL\texample.com/shop/stock\t0.1s\n";
    let gradle = "> Task :stock:test FAILED\nPriceTest > rounds() FAILED\n    java.lang.AssertionError at PriceTest.java:12\n";
    for (log, path) in [
        (go, "stock/total_test.go"),
        (gradle, "stock/src/shop/PriceTest.java"),
    ] {
        assert_eq!(path_in(&sandbox, log), path);
        let quickfix = sandbox.run(&["report", "--format", "quickfix", "a.log"]);
        assert!(quickfix.out.starts_with(path), "{}", quickfix.out);
    }
}
