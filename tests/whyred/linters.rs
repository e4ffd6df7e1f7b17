//! Each error of a linter is a finding.

use crate::json::string;
use crate::support::{Sandbox, assert_has};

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
