//! Jobs' facts, failures' rates, and the facts that are named as suspects.

use serde_json::{Value, json};

use crate::json::{first_job, list, string};
use crate::logs::stamped;
use crate::report_on;
use crate::support::Sandbox;

/// What one job of one run prints before its tests, and whether `test_pays` fails.
struct Build {
    setup: String,
    fails: bool,
}

fn on(machine: usize, fails: bool) -> Build {
    let setup = format!("Runner name: 'worker-{machine}'\n");
    Build { setup, fails }
}

fn with_python(minor: usize, fails: bool) -> Build {
    let setup = format!("Python 3.{minor}.0\n");
    Build { setup, fails }
}

/// The job `lint` runs no tests, and `unit` runs others.
fn log(run: usize, job: &str, build: Build) -> String {
    let mut text = format!("Current runner version: '2.0'\n{}", build.setup);
    text += &format!("Complete job name: {job}\n[command]git log -1 --format=%H\n{run:040x}\n");
    text += "##[group]Run make check\nmake check\n##[endgroup]\n";
    let test = if job == "unit" {
        "test_adds"
    } else {
        "test_pays"
    };
    if build.fails {
        text += &format!("=== test session starts ===\ntest_cart.py::{test} FAILED [100%]\n");
        text += &format!(
            "=== short test summary info ===\nFAILED test_cart.py::{test} - assert 3 == 4\n"
        );
        text += "=== 1 failed in 0.10s ===\n##[error]Process completed with exit code 1.\n";
    } else if job != "lint" {
        text += &format!(
            "=== test session starts ===\ntest_cart.py::{test} PASSED [100%]\n=== 1 passed in 0.10s ===\n"
        );
    }
    stamped(1, &(text + "Cleaning up orphan processes\n"))
}

/// The one failure of a history. `build` gets the run and the job's index.
fn failure_in(runs: usize, jobs: &[&str], build: impl Fn(usize, usize) -> Build) -> Value {
    let sandbox = Sandbox::new();
    for run in 0..runs {
        for (index, job) in jobs.iter().enumerate() {
            let text = log(run + 1, job, build(run, index));
            sandbox.write(&format!("all/run-{}/{index}_{job}.txt", run + 1), text);
        }
    }
    let report = sandbox.json(&["all"]);
    assert_eq!(list(&report["failures"]).len(), 1);
    report["failures"][0].clone()
}

fn suspects(failure: &Value) -> Vec<String> {
    let words =
        |suspect: &Value| format!("{} {}", string(&suspect["name"]), string(&suspect["value"]));
    list(&failure["suspects"]).iter().map(words).collect()
}

/// Stands for a random number.
fn draw(run: usize, job: usize, salt: usize) -> usize {
    let mixed = (run * 7919 + job * 104_729 + salt * 31 + 1) as u64;
    (mixed
        .wrapping_mul(mixed)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        >> 40) as usize
}

const JOBS: [&str; 3] = ["linux", "mac", "bsd"];

#[test]
fn a_machine_that_a_failure_keeps_to_is_named_with_its_counts() {
    let failure = failure_in(30, &JOBS, |run, job| {
        let machine = (run + job) % 5;
        on(machine, machine == 3 && run % 4 != 3)
    });
    let wanted = json!({
        "name": "machine", "value": "worker-3",
        "with": {"failed": 13, "of": 18}, "without": {"failed": 0, "of": 66},
    });
    assert_eq!(failure["suspects"], json!([wanted]));
    assert_eq!(failure["rate"], json!({"failed": 13, "of": 90}));
}

#[test]
fn each_of_two_bad_machines_is_named_and_so_is_that_of_a_lone_job() {
    let two = failure_in(40, &JOBS, |run, job| {
        let machine = draw(run, job, 0) % 6;
        on(machine, machine < 2)
    });
    let mut named = suspects(&two);
    named.sort();
    assert_eq!(named, ["machine worker-0", "machine worker-1"]);

    let lone = failure_in(40, &["linux"], |run, _| on(run % 4, run % 4 == 2));
    assert_eq!(suspects(&lone), ["machine worker-2"]);
}

#[test]
fn a_failure_that_strikes_at_random_has_no_suspect_and_is_not_only_on_anything() {
    let jobs = ["test (gcc)", "test (clang)", "test (tcc)"];
    let failure = failure_in(40, &jobs, |run, job| {
        on(draw(run, job, 0) % 5, draw(run, job, 1).is_multiple_of(6))
    });
    assert!(failure["rate"]["failed"].as_u64() > Some(10));
    assert_eq!(failure["suspects"], json!([]));
    assert_eq!(failure["only_on"], Value::Null);
}

#[test]
fn the_jobs_of_one_run_do_not_count_as_separate_proofs() {
    // Three outages each fail a whole run, and all of a run's jobs share a machine.
    let jobs = ["a", "b", "c", "d", "e", "f"];
    let failure = failure_in(30, &jobs, |run, _| on(run % 2, [4, 14, 24].contains(&run)));
    assert_eq!(failure["suspects"], json!([]));
}

#[test]
fn an_axis_is_named_and_not_the_machines_that_go_with_it() {
    let jobs = [
        "test (gcc, debug)",
        "test (gcc, release)",
        "test (clang, debug)",
        "test (clang, release)",
    ];
    let failure = failure_in(20, &jobs, |run, job| {
        let is_debug = job % 2 == 0;
        on(usize::from(is_debug && run % 5 != 0), is_debug && run >= 10)
    });
    assert_eq!(suspects(&failure), ["axis 2 debug"]);
    assert_eq!(
        failure["suspects"][0]["with"],
        json!({"failed": 20, "of": 20})
    );
}

#[test]
fn a_version_is_a_suspect_only_if_the_failure_came_with_it_and_versions_seldom_move() {
    let moved_at = |minor: fn(usize) -> usize| {
        suspects(&failure_in(40, &JOBS, |run, _| {
            with_python(minor(run), run >= 32)
        }))
    };
    assert_eq!(
        moved_at(|run| 12 + usize::from(run >= 32)),
        ["python 3.13.0"]
    );
    assert_eq!(moved_at(|run| 12 + usize::from(run >= 26)), [""; 0]);
    assert_eq!(moved_at(|run| run.min(32) / 4), [""; 0]);
}

#[test]
fn a_version_that_only_red_jobs_print_is_no_suspect() {
    let failure = failure_in(30, &JOBS, |run, job| match (run + job) % 4 {
        0 => with_python(12, true),
        _ => on(1, false),
    });
    assert_eq!(failure["suspects"], json!([]));
}

#[test]
fn what_a_failure_itself_brings_about_is_no_suspect() {
    let commands = |flag: &str, count| format!("cc -O2 {flag} -c a.c\n").repeat(count);
    let setups = [
        // A red job stops before the files that would outnumber its own.
        [
            commands("-DLIB", 5),
            commands("-DLIB", 5) + &commands("-DAPP", 20),
        ],
        // A step that runs only after a failure upgrades a package, or runs on a machine of its own.
        [
            "Successfully installed requests-2.31\nSuccessfully installed requests-2.32\n",
            "Successfully installed requests-2.31\n",
        ]
        .map(String::from),
        [
            "Running on main in /ci\nRunning on mailer in /ci\n",
            "Running on main in /ci\nRunning on deployer in /ci\n",
        ]
        .map(String::from),
    ];
    for [red, green] in setups {
        let failure = failure_in(30, &JOBS, |run, job| {
            let fails = draw(run, job, 1).is_multiple_of(4);
            let setup = if fails { &red } else { &green }.clone();
            Build { setup, fails }
        });
        assert_eq!(failure["suspects"], json!([]), "{red}");
    }
}

#[test]
fn a_version_that_the_error_names_is_a_suspect_however_often_others_move() {
    let failure = failure_in(40, &JOBS, |run, _| {
        let fails = run >= 32;
        let (named, other) = (1 + usize::from(fails), run / 4);
        let setup = format!("Successfully installed test_pays-{named}.0 other-{other}.0\n");
        Build { setup, fails }
    });
    assert_eq!(suspects(&failure), ["test_pays 2.0"]);
}

#[test]
fn a_rate_is_of_the_jobs_that_ran_the_test() {
    let failure = failure_in(10, &["linux", "mac", "unit", "lint"], |run, job| {
        on(1, job == 0 && run >= 7)
    });
    assert_eq!(failure["rate"], json!({"failed": 3, "of": 20}));
}

fn facts_in(log: &str) -> Vec<String> {
    let words = |fact: &Value| format!("{}={}", string(&fact["name"]), string(&fact["value"]));
    list(&first_job(&report_on(log))["facts"])
        .iter()
        .map(words)
        .collect()
}

#[test]
fn each_ci_s_machine_and_image_are_facts() {
    let github = "Current runner version: '2.0'\nRunner name: 'worker-3'\nMachine name: 'rack-4'\n\
                  Image: ubuntu-24.04\nComplete job name: test (gcc, 3.12)\n";
    assert_eq!(
        facts_in(&stamped(1, github)),
        [
            "axis 1=gcc",
            "axis 2=3.12",
            "machine=worker-3",
            "host=rack-4",
            "runner image=ubuntu-24.04"
        ]
    );
    let gitlab = "\x1b[0KRunning with gitlab-runner 17.0.0 (44feccdf)\x1b[0;m\n\
                  \x1b[0K  on shop runner aB3dE5gH, system ID: s_0123456789ab\x1b[0;m\n\
                  \x1b[0KUsing Docker executor with image node:22 ...\x1b[0;m\n";
    assert_eq!(facts_in(gitlab), ["machine=shop runner", "image=node:22"]);
    let jenkins = "Started by timer\nBuilding remotely on bm-4 (linux) in workspace /ci/shop\nFinished: SUCCESS\n";
    assert_eq!(facts_in(jenkins), ["machine=bm-4"]);
    assert_eq!(facts_in("all is well\n"), [""; 0]);
}

#[test]
fn a_job_s_flags_are_those_of_many_of_its_commands() {
    let mut log = String::from("cc -O0 -DSLOW -I/usr/include -c odd.c\n");
    for file in ["a", "b", "c", "d"] {
        log += &format!("cc -O2 -O2 -DNDEBUG -I/usr/include -MF {file}.d -c {file}.c\n");
    }
    assert_eq!(
        facts_in(&log),
        ["compiler flag=-DNDEBUG", "compiler flag=-O2"]
    );
}
