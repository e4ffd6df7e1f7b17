//! The cost of earlier runs and of a base.

use std::ops::Range;

use crate::generate::FAILURE;
use crate::measure::compare_commands;
use crate::size::{MIB, in_words, shrunk};
use crate::support::{BINARY, Sandbox, assert_has};
use crate::{ROUNDS, ROUNDS_IF_SLOW, generate_tests, generate_varied};

/// Earlier runs that cost nothing would give a ratio of 1.
pub fn recorded(sandbox: &Sandbox) {
    let bytes = shrunk(10 * MIB);
    generate_varied::local(&sandbox.path("a.log"), bytes);
    // Each script has a history of its own.
    let (few, many) = ("cat a.log; exit 1", "cat ./a.log; exit 1");
    for (script, runs) in [(few, 1), (many, 20)] {
        for _ in 0..runs {
            sandbox.run(&[
                "run",
                "--keep",
                "20",
                "--keep-size",
                "1G",
                "--",
                "sh",
                "-c",
                script,
            ]);
        }
    }
    let run = |script| [BINARY, "run", "--no-record", "--", "sh", "-c", script];
    let label = format!(
        "run, {}: after 20 recorded runs against after 1",
        in_words(bytes)
    );
    compare_commands(sandbox, &label, ROUNDS, &run(many), &run(few));
}

/// A base that costs what an earlier run does would give a ratio of 1.
pub fn against(sandbox: &Sandbox) {
    let tests = shrunk(32_000);
    generate_tests::pytest(&sandbox.path("main.log"), 0..tests, 1);
    let with_base = [BINARY, "report", "--against", "main.log", "topic.log"];
    let as_runs = [BINARY, "report", "--as", "runs", "main.log", "topic.log"];
    for (which, first) in [("the same", 0), ("others", tests)] {
        generate_tests::pytest(&sandbox.path("topic.log"), first..first + tests, 1);
        let label = format!("{tests} failed tests, {which} in the base: --against against reruns");
        compare_commands(sandbox, &label, ROUNDS_IF_SLOW, &with_base, &as_runs);
    }
    many_objects(sandbox, tests);
}

/// One header's error stops other objects than in the base. Time in proportion to them would give a ratio of 8.
fn many_objects(sandbox: &Sandbox, many: u64) {
    let failure_of = |number| FAILURE.replace("clock.cpp.o", &format!("part{number}.cpp.o"));
    let failures = |numbers: Range<u64>| String::from_iter(numbers.map(failure_of));
    let few = many / 8;
    sandbox.write("few-main.log", failures(0..few));
    sandbox.write("few.log", failures(few..2 * few));
    sandbox.write("many-main.log", failures(0..many));
    sandbox.write("many.log", failures(many..2 * many));
    let of_few = [BINARY, "report", "--against", "few-main.log", "few.log"];
    let of_many = [BINARY, "report", "--against", "many-main.log", "many.log"];
    let label = format!("--against, other objects fail in the base: {many} against {few}");
    compare_commands(sandbox, &label, ROUNDS_IF_SLOW, &of_many, &of_few);
}

/// Time in proportion to the runs would give a ratio of 8.
pub fn many_runs(sandbox: &Sandbox) {
    const TESTS: u64 = 20;
    let few = shrunk(150);
    let many = 8 * few;
    for (folder, runs) in [("few", few), ("many", many)] {
        for run in 0..runs {
            let path = sandbox.path(&format!("{folder}/run-{run}/tests.log"));
            generate_tests::pytest(&path, run * TESTS..(run + 1) * TESTS, 1);
        }
    }
    assert_has(&sandbox.run(&["few"]).out, &["20 of 20 tests failed"]);
    let report = |folder| [BINARY, "report", folder];
    let label = format!("report, other tests fail in each run: {many} runs against {few}");
    compare_commands(
        sandbox,
        &label,
        ROUNDS_IF_SLOW,
        &report("many"),
        &report("few"),
    );
}
