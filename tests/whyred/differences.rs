//! `whyred diff` on how two jobs were set up, and `whyred report --warnings`.

use serde_json::{Value, json};

use crate::json::{list, string};
use crate::logs::{COMPILE_ERROR, build};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn commands(flags: &str, folder: &str, files: &[&str]) -> String {
    let line = |file: &&str| format!("cc -Wall {flags} -c src/{file}.c -o {folder}/{file}.o\n");
    files.iter().map(line).collect()
}

#[test]
fn a_diff_begins_with_the_facts_and_says_a_repeated_change_once() {
    let sandbox = Sandbox::new();
    let head = |machine, version| format!("Runner name: '{machine}'\ngcc (GCC) {version}\n");
    let green = commands("-O3 -DNDEBUG", "out", &["a", "b", "c", "d"]);
    let red = commands("-g", "out", &["c", "a", "b"]) + &commands("-g -fPIC", "out", &["d"]);
    sandbox
        .write("green.log", head("east", "13.1.0") + &green)
        .write("red.log", head("west", "14.2.0") + &red);
    let ran = sandbox.run(&["diff", "green.log", "red.log"]);
    let wanted = "# machine east → west\n# gcc 13.1.0 → 14.2.0\n# -O3 -DNDEBUG → -g, on 3 command lines\n\
                  1:Runner name: 'west'\n2:gcc (GCC) 14.2.0\n6:cc -Wall -g -fPIC -c src/d.c -o out/d.o\n";
    assert_eq!((ran.status, &*ran.out), (1, wanted));
    let same = sandbox.run(&["diff", "red.log", "red.log"]);
    assert_eq!((same.status, &*same.out), (0, ""));
}

#[test]
fn a_repeated_change_may_be_of_a_digit_a_folder_or_one_more_flag() {
    let files = ["a", "b", "c"];
    for (flags, folder, wanted) in [
        ("-O3", "out", "-O2 → -O3"),
        ("-O2", "debug", "out → debug"),
        ("-O2 -g", "out", "added: -g"),
        ("-O2 -D LEVEL=2", "out", "added: -D LEVEL=2"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("green.log", commands("-O2", "out", &files))
            .write("red.log", commands(flags, folder, &files));
        let ran = sandbox.run(&["diff", "green.log", "red.log"]);
        assert_eq!(ran.out, format!("# {wanted}, on 3 command lines\n"));
        assert_eq!(ran.status, 1);
    }
}

#[test]
fn a_verdict_is_no_change_of_a_command_and_a_build_that_stopped_has_lost_no_flag() {
    let sandbox = Sandbox::new();
    let results = |verdict| {
        ["a", "b", "c"]
            .map(|test| format!("{verdict} tests/{test}.sh --posix --verbose\n"))
            .concat()
    };
    let library = commands("-DLIB", "out", &["a"]);
    sandbox
        .write(
            "green.log",
            results("pass") + &library + &commands("-DAPP", "out", &["b", "c", "d"]),
        )
        .write("red.log", results("fail") + &library);
    let printed = sandbox.run(&["diff", "green.log", "red.log"]).out;
    assert_eq!(printed.matches(":fail tests/").count(), 3);
    assert_lacks(&printed, &["#"]);
}

fn unused(file: &str, line: usize, name: &str) -> String {
    format!("{file}:{line}:9: warning: unused variable ‘{name}’ [-Wunused-variable]\n")
}

const SHADOW: &str =
    "src/a.c:40:2: warning: declaration of 'i' shadows a previous local [-Wshadow]\n";

fn warnings(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox
        .shell(&format!("$W report --warnings --format json {arguments}"))
        .json()["warnings"]
        .clone()
}

fn tallies(warnings: &Value) -> Vec<String> {
    let words = |group: &Value| {
        format!(
            "{} {} {}",
            string(&group["name"]),
            group["count"],
            group["new"]
        )
    };
    list(warnings).iter().map(words).collect()
}

#[test]
fn warnings_that_the_run_before_or_the_base_lacks_come_first() {
    let sandbox = Sandbox::new();
    let before = unused("src/a.c", 3, "spare")
        + &unused("src/a.c", 9, "more")
        + &unused("src/b.c", 2, "spare");
    // The lines have moved, the quotes are another locale's, and one warning is printed twice.
    let moved = unused("src/a.c", 5, "spare")
        + &unused("src/a.c", 11, "more")
        + &unused("src/b.c", 2, "spare");
    let after = moved.replace(['‘', '’'], "'") + SHADOW + SHADOW;
    sandbox.write("try1.log", before).write("try2.log", after);

    let wanted = ["-Wshadow 1 1", "-Wunused-variable 3 0"];
    assert_eq!(tallies(&warnings(&sandbox, "try1.log try2.log")), wanted);
    assert_eq!(
        tallies(&warnings(&sandbox, "--against try1.log try2.log")),
        wanted
    );
    let alone = warnings(&sandbox, "try2.log");
    assert_eq!(
        tallies(&alone),
        ["-Wunused-variable 3 null", "-Wshadow 1 null"]
    );
    let place = &alone[1]["places"][0];
    assert_eq!(
        [&place["file"], &place["line"], &place["times"]],
        [&json!("src/a.c"), &json!(40), &json!(2)]
    );

    insta::assert_snapshot!(
        "warnings",
        sandbox.shell("$W report --warnings try?.log").out
    );
    insta::assert_snapshot!(
        "warnings_markdown",
        sandbox
            .shell("$W report --warnings --format markdown try?.log")
            .out
    );
}

#[test]
fn a_warning_is_not_new_because_the_run_before_stopped_short_of_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("try1.log", build('a', SHADOW, "SUCCESS"))
        .write("try2.log", build('b', COMPILE_ERROR, "FAILURE"))
        .write("try3.log", build('c', SHADOW, "SUCCESS"));
    assert_eq!(tallies(&warnings(&sandbox, "try?.log")), ["-Wshadow 1 0"]);
    assert_eq!(
        tallies(&warnings(&sandbox, "try2.log try3.log")),
        ["-Wshadow 1 null"]
    );
}

#[test]
fn a_warning_is_not_new_because_an_incremental_build_left_its_file_alone() {
    let sandbox = Sandbox::new();
    let header = unused("src/b.h", 1, "spare");
    let in_b = unused("src/b.c", 2, "spare") + &header;
    for step in [
        "cc -Wall -c src/F.c -o F.o\n",
        "[1/9] Building C object CMakeFiles/app.dir/src/F.c.o\n",
        "  CC      src/F.o\n",
    ] {
        let compile = |file: &str| step.replace("F.", &format!("{file}."));
        let incremental = compile("a") + "cc -o app a.o b.o\n";
        let whole = compile("a") + SHADOW + &compile("b") + &in_b;
        sandbox
            .write("try1.log", incremental)
            .write("try2.log", &whole);
        let wanted = ["-Wshadow 1 1", "-Wunused-variable 2 0"];
        assert_eq!(tallies(&warnings(&sandbox, "try?.log")), wanted, "{step}");
        let report = sandbox.shell("$W report --warnings try?.log").out;
        assert_has(&report, &["1 new", "2 unknown: not built there"]);

        // Here b.c was added to a whole build.
        let others: String = (0..9).map(|file| compile(&format!("f{file}"))).collect();
        sandbox
            .write("try1.log", others.clone() + &compile("a"))
            .write("try2.log", others + &whole);
        let wanted = ["-Wunused-variable 2 2", "-Wshadow 1 1"];
        assert_eq!(tallies(&warnings(&sandbox, "try?.log")), wanted, "{step}");
    }
}

#[test]
fn a_file_is_one_in_any_spelling_and_apart_from_its_namesakes() {
    let sandbox = Sandbox::new();
    let header = ["h.h", "../h.h", "./h.h"]
        .map(|file| unused(file, 1, "spare"))
        .concat();
    for (before, after, wanted) in [
        (
            unused("net/util.c", 3, "tmp"),
            unused("disk/util.c", 3, "tmp"),
            "1 1",
        ),
        (
            unused("/ci/shop/a.c", 3, "tmp"),
            unused("/ci/shop@2/a.c", 3, "tmp"),
            "1 0",
        ),
        (unused("h.h", 1, "spare"), header, "1 0"),
    ] {
        sandbox.write("try1.log", before).write("try2.log", after);
        assert_eq!(
            tallies(&warnings(&sandbox, "try?.log")),
            [format!("-Wunused-variable {wanted}")]
        );
    }
}

#[test]
fn every_warning_is_counted_though_a_job_lists_only_a_hundred() {
    let sandbox = Sandbox::new();
    let flood = |count| {
        String::from_iter(
            (1..=count).map(|line| unused(&format!("f{}.c", line % 9), line, "spare")),
        )
    };
    sandbox
        .write("try1.log", flood(700))
        .write("try2.log", flood(701));
    let all = warnings(&sandbox, "try?.log");
    assert_eq!(tallies(&all), ["-Wunused-variable 701 1"]);
    assert_eq!(all[0]["places"][0]["line"], 701);
    let text = sandbox.shell("$W report --warnings try?.log").out;
    assert_has(&text, &["701 warnings, 1 new", "and 4 more files"]);
}

#[test]
fn each_tool_s_flag_or_rule_names_its_warnings() {
    let log = "warning: unused variable: `a`\n --> m.rs:5:17\n  |\n  = note: `#[warn(unused_variables)]` on by default\n\n\
               warning: unused variable: `b`\n --> m.rs:6:17\n  |\n\n\
               warning: `shop` (bin \"shop\") generated 2 warnings\nwarning: 2 warnings emitted\n\
               src\\queue.cpp(7): warning C4101: 'spare': unreferenced local variable\n\
               shop/cart.py:4: DeprecationWarning: total() is going away\n\n\
               /app/src/cart.js\n  1:5  warning  'spare' is never used  no-unused-vars\n\n\
               CMake Warning at CMakeLists.txt:3 (message):\n  This option is going away.\n";
    let sandbox = Sandbox::new();
    let names = tallies(&warnings(sandbox.write("a.log", log), "a.log"))
        .join(", ")
        .replace(" null", "");
    assert_eq!(
        names,
        "unused_variables 2, C4101 1, DeprecationWarning 1, cmake 1, no-unused-vars 1"
    );
    assert_lacks(&sandbox.run(&["report", "a.log"]).out, &["8 warnings"]);
}
