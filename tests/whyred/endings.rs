//! How a live build ends without the explorer: `-f`, a signal, and what a stopped run keeps.

use std::process::{Child, Stdio};

use crate::json::{first_job, list};
use crate::logs::COMPILE_ERROR;
use crate::support::waiting::eventually;
use crate::support::{BINARY, RECORDED_RUNS, Ran, Sandbox, assert_has, assert_lacks};

/// Longer than a followed file takes to be quiet.
const LONG_SILENCE: &str = "sleep 3";

fn signal(sandbox: &Sandbox, name: &str, child: &Child) {
    assert_eq!(
        sandbox
            .shell(&format!("kill -{name} {}", child.id()))
            .status,
        0
    );
}

#[test]
fn a_silence_after_an_error_does_not_end_following_but_the_closing_line_does() {
    let ran = Sandbox::new().shell(&format!(
        "(printf '[1/3] CC a.o\\nFAILED: a.o\\na.c:1:1: error: no such type\\n' >> log; {LONG_SILENCE}
          printf 'b.c:1:1: error: came late\\nninja: build stopped: subcommand failed.\\n' >> log) &
         $W report -f --check log"
    ));
    assert_has(&ran.out, &["no such type", "came late"]);
    assert_eq!(ran.status, 1);
}

#[test]
fn following_ends_with_the_named_process() {
    let sandbox = Sandbox::new();
    let ran = sandbox.shell(
        "(sleep 0.3; echo fine > log; sleep 0.3; echo last >> log) & $W grep -f --pid $! last log",
    );
    assert_eq!((ran.status, &*ran.out), (0, "2:last\n"));
    let ran = sandbox.shell("true & $W report -f --pid $! never.log");
    assert_has(&ran.err, &["never.log: the process has ended"]);
    assert_has(&sandbox.run(&["report", "--pid", "1", "log"]).err, &["-f"]);
}

#[cfg(target_os = "linux")]
#[test]
fn following_a_green_log_ends_after_the_last_step_of_its_script() {
    let script = format!(
        "sh -c 'echo one; echo \"=== 3 passed in 0.1s ===\"; sleep 2' >> log; {LONG_SILENCE}
         sh -c 'echo last' >> log; true"
    );
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("steps", script)
        .shell("sh steps & $W grep -f last log");
    assert_eq!((ran.status, &*ran.out), (0, "3:last\n"));
    let ran = sandbox.shell("touch -t 202001010000 log; $W report -f log");
    assert_has(&ran.out, &["no verdict, and nothing shows"]);
}

#[test]
fn a_signal_reports_what_a_pipe_was_waiting_for() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.program(BINARY, &["report", "--check"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    // More than a pipe holds, so whyred is reading by the time that this is written.
    let log = "note\n".repeat(100_000) + "[ RUN      ] Pool.Drains\n";
    std::io::Write::write_all(&mut pipe, log.as_bytes()).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(200));
    signal(&sandbox, "INT", &child);
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_has(
        &ran.out,
        &["no verdict when whyred was stopped\n  still out: Pool.Drains"],
    );
    assert_eq!(ran.status, 130);
}

#[test]
fn a_stopped_run_leads_with_its_tests_and_processes_and_keeps_them() {
    let sandbox = Sandbox::new();
    let script = "echo '[ RUN      ] Pool.Drains'; sh -c 'read -r word < fifo' helper --password=hunter22x; true";
    sandbox.write("build", script).shell("mkfifo fifo");
    let mut command = sandbox.program(BINARY, &["run", "--", "sh", "build"]);
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    // This returns once the helper has opened the other end.
    let _fifo = std::fs::File::options()
        .write(true)
        .open(sandbox.path("fifo"))
        .unwrap();
    signal(&sandbox, "TERM", &child);
    let ran = Ran::from(child.wait_with_output().unwrap());
    for report in [ran.out, sandbox.run(&["report"]).out] {
        let mut rows = report
            .lines()
            .skip_while(|row| !row.contains("cancelled"))
            .skip(1);
        assert_has(rows.next().unwrap(), &["never ended: Pool.Drains"]);
        assert_has(&report, &["was running for ", "read -r word < fifo"]);
        assert_lacks(&report, &["hunter22x"]);
    }
    assert_eq!(list(&first_job(&sandbox.json(&[]))["processes"]).len(), 1);
}

#[test]
fn a_recorded_run_keeps_its_times_and_opens_without_them() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "--", "printf", "cc -c a.c\\ncc -c b.c\\n"]);
    assert_has(
        &sandbox.run(&["report", "--times"]).out,
        &["Longest silences"],
    );
    assert_lacks(&sandbox.run(&["report", "--times"]).out, &["no timestamps"]);

    let file = sandbox.entries(RECORDED_RUNS)[0].join("times");
    let numbers: [u64; 6] = [0, 0, 10, 2_000_000, 20, 42_000_000];
    std::fs::write(&file, numbers.map(u64::to_le_bytes).concat()).unwrap();
    let times = sandbox.json(&["--times"]);
    let silence = &times["silences"][0];
    assert_eq!(
        (&silence["name"], &silence["seconds"], &silence["line"]),
        (&"b.c".into(), &40.0.into(), &2.into())
    );
    assert_eq!(times["targets"][0]["estimated"], true);
    assert_has(
        &sandbox
            .run(&["report", "--times", "--format", "markdown"])
            .out,
        &["- **\\~40s** `b.c`"],
    );

    std::fs::write(&file, "damaged").unwrap();
    assert_has(&sandbox.run(&["report", "--times"]).out, &["no timestamps"]);
    std::fs::remove_file(&file).unwrap();
    assert_eq!(first_job(&sandbox.json(&[]))["status"], "passed");
}

#[test]
fn a_saved_log_that_is_piped_in_gets_no_times() {
    let ran = Sandbox::new()
        .write("log", COMPILE_ERROR)
        .shell("cat log | $W report --times");
    assert_has(&ran.out, &["no timestamps"]);
}

#[test]
fn the_bell_and_a_notification_come_at_the_end_without_the_explorer_too() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "build",
        "echo 'a.c:1:1: error: no such type'; until [ -e go ]; do sleep 0.02; done; exit 2",
    );
    let terminal = sandbox.terminal("$W run --bell -- sh build > out", 80, 24);
    let has_sent =
        |text: &str| eventually(|| String::from_utf8_lossy(&terminal.bytes()).contains(text));
    assert!(has_sent(
        "\x1b]9;whyred: error in sh build: no such type\x1b\\\x07"
    ));
    sandbox.write("go", "");
    assert!(has_sent(
        "\x1b]9;whyred: sh build failed: no such type\x1b\\\x07"
    ));
}
