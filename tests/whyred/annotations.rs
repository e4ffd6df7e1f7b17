//! `--format github`

use crate::support::{Sandbox, assert_has, assert_lacks, project};

fn annotations(sandbox: &Sandbox, log: &str) -> Vec<String> {
    let ran = sandbox
        .write("a.log", log)
        .run(&["report", "--format", "github", "a.log"]);
    ran.out.lines().map(str::to_owned).collect()
}

#[test]
fn each_present_failure_has_one_and_consequences_and_the_past_have_none() {
    let sandbox = Sandbox::new();
    let runs = project("assets/demo/runs");
    let printed = sandbox.run(&["report", "--format", "github", &runs]).out;
    assert_eq!(printed.lines().count(), 1, "{printed}");
    assert_has(
        &printed,
        &[
            "::error file=checks.h,line=5,col=22,title=Cause (compile) in build (gcc%2C debug)::comparison",
            "%0Ain: 2 jobs",
        ],
    );

    let all = sandbox
        .run(&["report", "--format", "github", "--all", &runs])
        .out;
    assert!(
        all.lines().nth(1).unwrap().starts_with("::notice "),
        "{all}"
    );
    assert_eq!(
        sandbox
            .run(&["report", "--format", "github", "--run", "3", &runs])
            .out,
        ""
    );
}

#[test]
fn a_file_is_named_from_the_repository_s_root_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "").write("api/src/net.c", "");
    sandbox.write("api/a.log", "src/net.c:3:1: error: no such type\n/srv/other/x.h:1:1: error: clash\ngen.c:2:1: error: stray\nmake: *** [a.o] Error 1\n");
    let printed = sandbox.shell("cd api; $W report --format github a.log").out;
    assert_eq!(printed.matches("file=").count(), 1, "{printed}");
    assert_has(
        &printed,
        &[
            "::error file=api/src/net.c,line=3,col=1,",
            "::clash%0Aat: /srv/other/x.h:1:1",
            "::stray%0Aat: gen.c:2:1",
        ],
    );
}

#[test]
fn log_text_is_escaped_and_masked() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let log = format!(
        "a,b.c:1:1: error: 100%0A::warning::x ##[error]y {token} \x1b[31m\u{85}z\nmake: *** [a.o] Error 1\n"
    );
    let [annotation] = &annotations(&Sandbox::new(), &log)[..] else {
        panic!("not one line");
    };
    assert_has(
        annotation,
        &["file=a%2Cb.c,", "::100%250A::warning::x ## [error]y "],
    );
    assert_lacks(annotation, &["a1a1", "\x1b", "\u{85}"]);
}

#[test]
fn a_red_job_with_no_cause_still_has_one() {
    let log = "2026-01-01T00:00:00.0000000Z ##[error]Process completed with exit code 2.\n";
    let printed = annotations(&Sandbox::new(), log);
    assert_eq!(
        printed,
        ["::error title=a failed::nothing in this log explains the failure%0Aexit status 2"]
    );
}

#[test]
fn an_annotation_starts_its_line_and_a_subfolder_s_command_is_rooted() {
    let sandbox = Sandbox::new();
    if !sandbox.has_program("git") {
        return;
    }
    sandbox
        .write("a.c", "")
        .write("api/a.c", "")
        .write("api/build", "printf 'a.c:1:1: error: no depth'; exit 1");
    let ran = sandbox.shell("git init -q; cd api; $W run --format github -- sh build");
    assert_has(&ran.out, &["\n::error file=api/a.c,line=1"]);
    let ran = sandbox.shell("$W run -q -- true; $W report --recorded all --format github");
    assert_has(&ran.out, &["::error file=api/a.c,", "sh build (in api)"]);
}

#[test]
fn a_command_that_was_stopped_has_one() {
    let sandbox = Sandbox::new();
    sandbox.write("build", "kill $PPID; sleep 30");
    let ran = sandbox.shell("$W run -q --format github -- sh build");
    assert_eq!(
        ran.out,
        "::error title=sh build cancelled::exit status 143\n"
    );
}
