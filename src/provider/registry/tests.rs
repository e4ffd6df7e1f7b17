//! Every provider against every other.

use super::detect;
use crate::provider::head::HEAD_BYTES;

struct SampleLog {
    provider: &'static str,
    text: &'static str,
}

const LOGS: [SampleLog; 7] = [
    SampleLog {
        provider: "GitHub Actions",
        text: "Current runner version: '2.0'\n\
               Complete job name: build\n\
               ##[group]Run make\n\
               ##[error]Process completed with exit code 2.\n",
    },
    SampleLog {
        provider: "Azure Pipelines",
        text: "##[section]Starting: Linux\n\
               Current agent version: '4.0'\n\
               ##[section]Starting: Compile\n\
               ##[section]Finishing: Compile\n",
    },
    SampleLog {
        provider: "GitLab CI",
        text: "Running with gitlab-runner 18.7.0\n\
               section_start:100:step_script\r\x1b[0KExecuting\n\
               section_end:160:step_script\r\x1b[0K\n\
               Job succeeded\n",
    },
    SampleLog {
        provider: "Travis CI",
        text: "travis_fold:start:worker_info\r\x1b[0KWorker information\n\
               travis_time:start:1\r\x1b[0K$ make\n\
               Done. Your build exited with 0.\n",
    },
    SampleLog {
        provider: "Jenkins",
        text: "Started by timer\n\
               \x1b[8mha:AAAA\x1b[0m[Pipeline] stage\n\
               Build step 'Execute shell' marked build as failure\n\
               Finished: FAILURE\n",
    },
    SampleLog {
        provider: "Buildkite",
        text: "~~~ Preparing working directory\n\
               \x1b_bk;t=1772359200000\x07$ make\n\
               ~~~ Running global pre-exit hook\n",
    },
    SampleLog {
        provider: "Buildbot",
        text: " argv: [b'make']\n using PTY: False\n\
               @@@BUILD_STEP compile@@@\n\
               program finished with exit code 0\n",
    },
];

/// Each sample ends where the report would quote a log.
const REPORTS: [SampleLog; 5] = [
    SampleLog {
        provider: "AutoTester thread",
        text: "Status Flag 'Pull Request AutoTester' - Jenkins Testing: 1 or more Jobs FAILED\n\
               Console Output (last 100 lines) : gcc # 7 (click to expand)\n",
    },
    SampleLog {
        provider: "Jenkins check page",
        text: "Error in `sh` step, with arguments `make`.\n<summary>Build log</summary>\n",
    },
    SampleLog {
        provider: "check page",
        text: "Check failure on line 9 in Build log\nBuild log #L9\n",
    },
    SampleLog {
        provider: "Buildbot mail",
        text: "The Buildbot has detected a new failure on builder x while building app.\n\
               Step 3 (compile) failure: make\n",
    },
    SampleLog {
        provider: "pre-merge comment",
        text: "# Linux Test Results\n* 1 test failed\n",
    },
];

fn filler(lines: usize) -> String {
    "nothing of note\n".repeat(lines)
}

#[track_caller]
fn assert_read_as(provider: &str, text: &str) {
    let shown: Vec<_> = text
        .lines()
        .filter(|line| *line != "nothing of note")
        .take(30)
        .collect();
    let detected = detect(text.as_bytes()).provider;
    assert_eq!(detected.name, provider, "{shown:#?}");
}

#[test]
fn a_log_may_print_all_of_any_other_log_or_report() {
    for log in &LOGS {
        for quoted in LOGS.iter().chain(&REPORTS) {
            for gap in [0, 50] {
                assert_read_as(
                    log.provider,
                    &[log.text, &filler(gap), quoted.text].concat(),
                );
            }
        }
    }
}

#[test]
fn a_line_right_under_the_banner_does_not_take_the_log() {
    for log in &LOGS {
        let (banner, rest) = log.text.split_once('\n').unwrap();
        for quoted in LOGS.iter().chain(&REPORTS) {
            for line in quoted.text.lines() {
                assert_read_as(log.provider, &format!("{banner}\n{line}\n{rest}"));
            }
        }
    }
}

#[test]
fn a_log_without_its_top_may_print_one_line_of_any_other() {
    for log in &LOGS {
        let (_, rest) = log.text.split_once('\n').unwrap();
        for quoted in LOGS.iter().chain(&REPORTS) {
            for line in quoted.text.split_inclusive('\n') {
                assert_read_as(log.provider, &[&filler(50), line, rest].concat());
                assert_read_as(log.provider, &[&filler(50), rest, line].concat());
            }
        }
    }
}

#[test]
fn a_report_wins_over_the_log_that_it_quotes() {
    for report in &REPORTS {
        for log in &LOGS {
            for gap in [0, 5, 9, 50, 10_000] {
                assert_read_as(
                    report.provider,
                    &[&filler(gap), report.text, log.text].concat(),
                );
            }
            // Someone quoted the log before the bot did.
            assert_read_as(
                report.provider,
                &[&filler(50), log.text, report.text].concat(),
            );
        }
    }
}

#[test]
fn columns_and_hidden_times_win_over_the_lines_inside_them() {
    for quoted in LOGS.iter().chain(&REPORTS) {
        let wrap = |prefix: &str| -> String {
            let lines = quoted.text.split_inclusive('\n');
            lines.map(|line| format!("{prefix}{line}")).collect()
        };
        assert_read_as(
            "gh run view",
            &wrap("job\tstep\t2026-03-01T10:00:00.0000000Z "),
        );
        assert_read_as("Buildkite", &wrap("\x1b_bk;t=1772359200000\x07"));
    }
}

#[test]
fn the_window_is_the_same_for_any_length() {
    let lines_in_head = HEAD_BYTES / filler(1).len();
    for sample in LOGS.iter().chain(&REPORTS) {
        for after in [0, 2 * lines_in_head] {
            let inside = [&filler(lines_in_head - 20), sample.text, &filler(after)];
            assert_read_as(sample.provider, &inside.concat());
            let outside = [&filler(lines_in_head), sample.text, &filler(after)];
            assert_read_as("plain", &outside.concat());
        }
    }
}

#[test]
fn words_in_the_middle_of_lines_hide_no_mark() {
    let talk = "it said [Pipeline] and Finished: and Started by \n".repeat(1000);
    assert_read_as("plain", &talk);
    assert_read_as("Jenkins", &(talk + "Finished: SUCCESS\n"));
}

#[test]
fn a_buildbot_notice_in_the_middle_of_a_line_needs_the_rest_of_a_mail() {
    let line = "he wrote: \"The Buildbot has detected a new failure on builder x\"\n";
    assert_read_as("plain", &line.repeat(2));
    assert_read_as(
        "Buildbot mail",
        &format!("{line}Step 3 (compile) failure: make\n"),
    );
}
