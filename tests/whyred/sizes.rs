//! One answer at any size: among many jobs and runs, with a user's rules, and in `diff`.

use serde_json::Value;

use crate::json::{all_jobs, cause, first_job, list, string};
use crate::logs::sizes::{FAR, QUIET_FAILURES, distinct_errors, failing_job, message};
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, failed_trace, passed_trace};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn histories(report: &Value) -> Vec<&str> {
    let failures = list(&report["failures"]).iter();
    failures
        .map(|failure| string(&failure["history"]))
        .collect()
}

#[test]
fn a_job_reads_the_same_alone_and_among_many_jobs_and_runs() {
    let (output, wanted) = QUIET_FAILURES[0];
    let output = format!("{output}{}Unable to tidy up\n", chatter(7000));
    let sandbox = Sandbox::new();
    for number in 0..17 {
        let name = format!("check{number}");
        sandbox.write(&format!("all/{name}.log"), failing_job(&name, &output));
    }
    let alone = sandbox.json(&["all/check0.log"]);
    assert_eq!(message(cause(&alone)), wanted);

    let without_source = |job: &Value| {
        let mut findings = list(&job["findings"]).to_vec();
        for finding in &mut findings {
            finding["source"] = Value::Null;
        }
        findings
    };
    for reading in ["jobs", "runs"] {
        let report = sandbox.json(&["--as", reading, "all"]);
        let jobs = all_jobs(&report);
        assert_eq!(jobs.len(), 17);
        for job in jobs {
            assert_eq!(without_source(job), without_source(first_job(&alone)));
        }
    }
}

#[test]
fn an_unrelated_rule_of_the_user_s_changes_nothing() {
    let log = failing_job("check", &format!("Cannot find it\n{}", chatter(FAR)));
    let sandbox = Sandbox::new();
    let without = sandbox.write("a.log", log).json(&["a.log"]);
    let rules =
        "[[rule]]\nname = 'a'\npattern = '(?i)gizmo'\n[[rule]]\nname = 'b'\npattern = '^\\d{9}'\n";
    assert_eq!(
        sandbox.write(".whyred.toml", rules).json(&["a.log"]),
        without
    );
}

#[test]
fn any_number_of_harmless_errors_yield_to_the_new_one() {
    let before = distinct_errors(0..5000);
    let after = distinct_errors(5000..10_000);
    let sandbox = Sandbox::new();
    sandbox.write("try1.log", passed_trace(&format!("{before}{after}")));
    let log = failed_trace(&format!("{before}{COMPILE_ERROR}{after}"));
    sandbox.write("try2.log", log);

    let report = sandbox.json(&["try1.log", "try2.log"]);
    assert_eq!(message(cause(&report)), MESSAGE);
    assert_eq!(histories(&report), ["new"]);

    let diff = sandbox.run(&["diff", "try1.log", "try2.log"]).out;
    assert_has(&diff, &[MESSAGE]);
    assert_lacks(&diff, &["is unknown"]);
}

#[test]
fn errors_past_the_limit_keep_their_history() {
    let sandbox = Sandbox::new();
    sandbox.write("many.log", failed_trace(&distinct_errors(0..6000)));
    sandbox.write("few.log", failed_trace(&distinct_errors(5900..6000)));

    let shrunk = sandbox.json(&["--as", "runs", "many.log", "few.log"]);
    let persistent = histories(&shrunk)
        .into_iter()
        .filter(|&history| history == "persistent");
    assert_eq!(persistent.count(), 100);
    assert!(!histories(&shrunk).contains(&"new"));
    assert_eq!(first_job(&shrunk)["omitted"], 6000 - 1 - 200);
    assert_eq!(sandbox.run(&["diff", "many.log", "few.log"]).out, "");

    let grown = sandbox.json(&["--as", "runs", "few.log", "many.log"]);
    let is_still_there = |history: &&str| ["persistent", "new"].contains(history);
    assert!(histories(&grown).iter().all(is_still_there));
}

#[test]
fn a_line_that_is_no_warning_after_all_is_an_error_past_any_number_of_warnings() {
    let rules = "[[rule]]\nname = 'mild'\nrole = 'warning'\npattern = '^LEDGER (?<message>.*)'\n\
                 unless = 'lost'\nprecedence = 90\n\
                 [[rule]]\nname = 'grave'\npattern = '^LEDGER (?<message>.*)'\n";
    let warnings: String = (0..500).map(|n| format!("LEDGER v{n} is late\n")).collect();
    let log = failed_trace(&format!("{warnings}LEDGER page lost\nClosing up\n"));
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", rules).write("a.log", log);
    assert_eq!(message(cause(&sandbox.json(&["a.log"]))), "page lost");
}
