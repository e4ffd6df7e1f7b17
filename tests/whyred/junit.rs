//! JUnit XML as an input, alone or beside a log.

use serde_json::json;

use crate::json::{cause, errors, first_job, job_in, list, place, reasons, string};
use crate::logs::{github, gzip};
use crate::support::{Sandbox, assert_has};

const REPORT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE testsuites [<!ENTITY secret "expanded">]>
<testsuites><testsuite name="all"><testsuite name="cart">
  <testcase classname="tests.test_cart" name="test_opens" time="0.1">
    <system-out>a.c:1:1: error: only printed
&lt;failed&gt; not.a.test</system-out>
  </testcase>
  <testcase classname="tests.test_cart" name="test_adds" time="0.25">
    <failure message="KeyError: &apos;caf&#233;&#x27; &secret;"><![CDATA[tests/test_cart.py:8: in test_adds
    prices["<tea>"]
E   KeyError: 'café' &secret;]]></failure>
    <rerunFailure message="again"/>
  </testcase>
  <testcase classname="tests.test_cart" name="test_locks"><flakyFailure message="slow"/></testcase>
  <testcase classname="tests.test_cart" name="test_prints"><skipped/></testcase>
</testsuite></testsuite></testsuites>
"#;

#[test]
fn a_file_is_a_job_with_its_tests_and_its_cause() {
    let sandbox = Sandbox::new();
    sandbox
        .write("unit.xml", REPORT)
        .write("unit.xml.gz", gzip(REPORT.as_bytes()));
    for input in ["unit.xml", "unit.xml.gz"] {
        let report = sandbox.json(&[input]);
        let job = first_job(&report);
        assert_eq!(job["name"], "unit");
        assert_eq!(job["status"], "failed");
        let tests = &job["tests"];
        assert_eq!(tests["passed"], 2);
        assert_eq!(tests["failed"], 1);
        assert_eq!(tests["skipped"], 1);
        assert_eq!(tests["flaky"], 1);
        let failed = &tests["results"][0];
        assert_eq!(failed["id"], "tests.test_cart.test_adds");
        assert_eq!(failed["attempts"], 2);
        assert_eq!(failed["seconds"], 0.25);
        assert_eq!(tests["results"][1]["status"], "flaky");
        assert_eq!(errors(job).len(), 1);
        assert_eq!(place(cause(&report)), "tests/test_cart.py:8");
    }
    let printed = sandbox.run(&["grep", "^KeyError|<tea>", "unit.xml"]).out;
    assert_has(
        &printed,
        &[":KeyError: 'café' &secret;\n", "prices[\"<tea>\"]"],
    );
}

#[test]
fn it_joins_the_one_job_in_its_folder_whose_verdict_stands() {
    let sandbox = Sandbox::new();
    let output = "FAILED tests/test_cart.py::test_adds\n1 failed, 2 passed, 1 skipped in 0.1s\n";
    let log = github("test", 1, 'a', &[("pytest", output)]);
    sandbox.write("red/test.log", log);
    sandbox.write("green/test.log", github("test", 1, 'a', &[("pytest", "")]));
    sandbox
        .write("red/unit.xml", REPORT)
        .write("green/unit.xml", REPORT);

    let report = sandbox.json(&["red"]);
    let [job] = list(&report["runs"][0]["jobs"]) else {
        panic!("{report}");
    };
    assert_eq!(job["tests"]["passed"], 2);
    assert_eq!(job["tests"]["failed"], 1);
    assert_eq!(errors(job).len(), 1);
    assert_eq!(
        cause(&report)["targets"],
        json!(["tests/test_cart.py::test_adds"])
    );
    assert_eq!(cause(&report)["source"], "red/unit.xml");
    assert_eq!(sandbox.json(&["green"])["runs"][0]["status"], "passed");

    sandbox.write("red/lint.log", github("lint", 1, 'a', &[("ruff", "")]));
    assert_eq!(list(&sandbox.json(&["red"])["runs"][0]["jobs"]).len(), 3);
}

#[test]
fn a_damaged_file_is_a_named_problem_and_never_passes() {
    let sandbox = Sandbox::new();
    let first_failure = REPORT.find("<failure").unwrap();
    for (text, status) in [
        (&REPORT[..first_failure], "unknown"),
        (&REPORT[..REPORT.find("prices").unwrap()], "failed"),
        (
            &REPORT.replace("</testcase>\n</testsuite>", "</oops>"),
            "failed",
        ),
    ] {
        let report = sandbox.write("unit.xml", text).json(&["unit.xml"]);
        assert_eq!(report["runs"][0]["status"], status, "{text}");
        assert_eq!(report["problems"][0]["source"], "unit.xml");
        assert!(string(&report["problems"][0]["message"]).contains("damaged JUnit XML"));
    }
}

#[test]
fn its_declared_encoding_is_read() {
    let sandbox = Sandbox::new();
    let text = b"<?xml version='1.0' encoding='ISO-8859-1'?>\
                 <testsuite><testcase name='caf\xe9'><error/></testcase></testsuite>";
    let report = sandbox.write("a.xml", text).json(&["a.xml"]);
    assert_eq!(cause(&report)["targets"], json!(["café"]));
}

#[test]
fn a_test_that_only_a_report_in_the_log_names_is_listed_once() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "ci/a.log",
        "FAIL cart.test.js\n  ● cart › adds\n\n    Error: no till\n\n      at cart.test.js:3:42\n",
    );
    let case = r#"<testcase name="cart adds"><failure message="no till"/></testcase>"#;
    sandbox.write("ci/b.xml", format!("<testsuite>{case}</testsuite>"));
    let report = sandbox.json(&["ci"]);
    let job = first_job(&report);
    assert_eq!(list(&job["tests"]["results"]).len(), 1);
    assert_eq!(
        reasons(job),
        ["cart › adds: Error: no till at cart.test.js:3 for cart.test.js › cart › adds"]
    );
}

#[test]
fn google_test_s_message_starts_with_its_place() {
    let job = job_in(
        r#"<testsuite name="Cart"><testcase name="Adds" time="0,25"><failure>cart.cc:8
Failed
db is down</failure></testcase></testsuite>"#,
    );
    assert_eq!(
        reasons(&job),
        ["Cart.Adds: db is down at cart.cc:8 for Cart.Adds"]
    );
    assert_eq!(job["tests"]["results"][0]["seconds"], 0.25);
}

#[test]
fn a_suite_with_errors_and_no_cases_has_failed() {
    let job = job_in(r#"<testsuite name="cart" tests="3" errors="1"></testsuite>"#);
    assert_eq!(job["status"], "failed");
    assert_eq!(job["tests"]["results"][0]["id"], "cart");
}

#[test]
fn a_suite_that_counts_failures_and_lists_none_has_failed() {
    let case = r#"<testcase classname="cart" name="adds"/>"#;
    for file in [
        format!(r#"<testsuite name="cart" tests="2" errors="1">{case}</testsuite>"#),
        format!(r#"<testsuite name="cart" tests="2" failures="1">{case}</testsuite>"#),
        format!(r#"<testsuites errors="1"><testsuite>{case}</testsuite></testsuites>"#),
        format!(r#"<testsuites errors="1"><testsuite errors="1">{case}</testsuite></testsuites>"#),
    ] {
        let job = job_in(&file);
        assert_eq!(job["status"], "failed", "{file}");
        assert_eq!(job["tests"]["failed"], 1, "{file}");
        assert_eq!(job["tests"]["passed"], 1, "{file}");
    }
    let retried =
        r#"<testsuite failures="1"><testcase name="adds"><flakyFailure/></testcase></testsuite>"#;
    assert_eq!(job_in(retried)["status"], "passed");
}

#[test]
fn a_test_whose_status_is_failed_has_failed() {
    for status in ["failed", "FAILED", "fail", "failure", "error"] {
        for body in ["", "<system-out>hello</system-out>", "<failure/>"] {
            let file = format!(
                r#"<testsuite><testcase name="adds" status="{status}">{body}</testcase><testcase name="opens" status="run"/></testsuite>"#
            );
            let job = job_in(&file);
            assert_eq!(job["status"], "failed", "{file}");
            assert_eq!(job["tests"]["failed"], 1, "{file}");
            assert_eq!(job["tests"]["passed"], 1, "{file}");
        }
    }
}

#[test]
fn node_s_namesakes_are_told_apart_by_their_suites() {
    let case = r#"<testcase name="adds" classname="test"><failure/></testcase>"#;
    let suite = |name| format!(r#"<testsuite name="{name}">{case}</testsuite>"#);
    let suites = suite("cart") + &suite("till");
    let job = job_in(&format!("<testsuites>{suites}</testsuites>"));
    assert_eq!(job["tests"]["results"][1]["id"], "till.adds");
}

#[test]
fn a_failure_s_message_is_shown_once_whatever_its_text_starts_with() {
    let shown = |text: &str| {
        let failure = format!(r#"<failure message="got &lt;3&gt; apples">{text}</failure>"#);
        let report = format!(r#"<testsuite><testcase name="a">{failure}</testcase></testsuite>"#);
        let sandbox = Sandbox::new();
        sandbox.write("a.xml", report);
        sandbox.run(&["grep", "^got", "a.xml"]).out
    };
    assert_eq!(shown("got"), "4:got <3> apples\n");
    assert_eq!(shown("got<br/> one"), "4:got <3> apples\n5:got one\n");
    assert_eq!(
        shown("got &lt;3&gt; apples, not 4"),
        "4:got <3> apples, not 4\n"
    );
    assert_eq!(
        shown("got &lt;5&gt; pears"),
        "4:got <3> apples\n5:got <5> pears\n"
    );
}

/// The job's status, its listed tests and its counts.
fn summary(xml: &str) -> String {
    let job = job_in(xml);
    let tests = &job["tests"];
    let ids: Vec<&str> = list(&tests["results"])
        .iter()
        .map(|result| string(&result["id"]))
        .collect();
    let status = string(&job["status"]);
    format!(
        "{status} {ids:?} {}/{}/{}",
        tests["passed"], tests["failed"], tests["skipped"]
    )
}

const TRX: &str = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
  <UnitTestResult testId="1" testName="Adds" outcome="Passed" />
  <UnitTestResult testId="2" testName="Adds" duration="00:01:02.5000000" outcome="Failed"><Output>
    <StdOut>opening the till</StdOut>
    <ErrorInfo><Message>Assert.AreEqual failed. Expected:&lt;3&gt;. Actual:&lt;2&gt;.</Message>
    <StackTrace>   at Shop.StockTests.Adds() in /src/StockTests.cs:line 31</StackTrace></ErrorInfo>
  </Output></UnitTestResult>
  <UnitTestResult testId="3" testName="Prints" outcome="NotExecuted"><Output>
    <ErrorInfo><Message>error: no printer</Message></ErrorInfo>
  </Output></UnitTestResult>
</Results><TestDefinitions>
  <UnitTest id="1"><TestMethod className="Shop.CartTests" /></UnitTest>
  <UnitTest id="2"><TestMethod className="Shop.StockTests, Shop, Version=1.0" /></UnitTest>
</TestDefinitions><ResultSummary outcome="Failed"><RunInfos>
  <RunInfo outcome="Error"><Text>Shop.StockTests.Adds [FAIL]</Text></RunInfo>
</RunInfos></ResultSummary></TestRun>"#;

#[test]
fn a_trx_file_is_a_test_report() {
    assert_eq!(summary(TRX), r#"failed ["Shop.StockTests.Adds"] 1/1/1"#);
    let summary_first = TRX.replacen(
        "<Results>",
        r#"<ResultSummary outcome="Failed"/><Results>"#,
        1,
    );
    assert_eq!(summary(&summary_first), summary(TRX));
    let sandbox = Sandbox::new();
    let report = sandbox.write("results/unit.trx", TRX).json(&["results"]);
    assert_eq!(first_job(&report)["tests"]["results"][0]["seconds"], 62.5);
    assert_eq!(place(cause(&report)), "/src/StockTests.cs:31");
    assert_eq!(cause(&report)["expected"], "3");
}

#[test]
fn a_trx_run_can_fail_with_no_failed_test() {
    let crashed = r#"<TestRun><Results><UnitTestResult testName="Opens" outcome="Passed"/></Results>
        <ResultSummary outcome="Failed"><RunInfos>
        <RunInfo outcome="Error"><Text>Test host process crashed</Text></RunInfo>
        </RunInfos></ResultSummary></TestRun>"#;
    assert_eq!(
        reasons(&job_in(crashed)),
        ["test run: Test host process crashed for test run"]
    );
    let passed = crashed.replace("\"Failed\"", "\"Completed\"");
    assert_eq!(summary(&passed), "passed [] 1/0/0");
}

#[test]
fn nunit_s_files_are_test_reports() {
    let version_3 = r#"<test-run result="Failed" failed="1">
      <test-suite type="TestFixture" fullname="Shop.CartTests" result="Failed" site="Child" total="3">
        <failure><message>One or more child tests had errors</message></failure>
        <test-case name="Opens" fullname="Shop.CartTests.Opens" result="Passed"/>
        <test-case name="Adds" fullname="Shop.CartTests.Adds" result="Failed" label="Error">
          <failure><message><![CDATA[System.Exception : no till]]></message>
          <stack-trace><![CDATA[   at Shop.CartTests.Adds() in /src/CartTests.cs:line 9]]></stack-trace></failure>
          <assertions><assertion result="Failed"><message>again</message></assertion></assertions>
        </test-case>
        <test-case fullname="Shop.CartTests.Prints" result="Skipped"><reason><message>later</message></reason></test-case>
      </test-suite></test-run>"#;
    let version_2 = version_3
        .replace("test-run", "test-results")
        .replace(r#"name="Adds" full"#, "")
        .replace("\"Passed\"", "\"Success\"")
        .replace("\"Failed\"", "\"Error\"")
        .replace("\"Skipped\"", "\"Ignored\"");
    for xml in [version_3, &version_2] {
        assert_eq!(summary(xml), r#"failed ["Shop.CartTests.Adds"] 1/1/1"#);
        assert_eq!(
            reasons(&job_in(xml)),
            [
                "Shop.CartTests.Adds: System.Exception : no till at /src/CartTests.cs:9 for Shop.CartTests.Adds"
            ]
        );
    }
    let not_loaded = r#"<test-run><test-suite fullname="Shop.dll" result="Failed" label="Invalid" total="0">
        <failure><message>Could not load file or assembly</message></failure></test-suite></test-run>"#;
    assert_eq!(summary(not_loaded), r#"failed ["Shop.dll"] 0/1/0"#);
}

#[test]
fn a_suite_that_lists_no_pass_is_believed_on_its_counts() {
    let xml = r#"<testsuites tests="9"><testsuite name="cart" tests="9" failures="1" skipped="2">
        <testcase name="adds"><failure message="no till"/></testcase></testsuite></testsuites>"#;
    assert_eq!(summary(xml), r#"failed ["cart.adds"] 6/1/2"#);
}

#[test]
fn carriage_returns_alone_end_a_report_s_lines() {
    assert_eq!(
        reasons(&job_in(&REPORT.replace('\n', "\r"))),
        reasons(&job_in(REPORT))
    );
}

#[test]
fn quickfix_points_at_a_failure_s_line_in_the_xml() {
    let sandbox = Sandbox::new();
    sandbox.write("unit.xml", REPORT).write("unit.trx", TRX);
    let units = "\u{feff}".encode_utf16().chain(REPORT.encode_utf16());
    sandbox.write("wide.xml", Vec::from_iter(units.flat_map(u16::to_le_bytes)));
    sandbox.write("reports/unit.xml", REPORT);
    for (file, place) in [
        ("wide.xml", "wide.xml:9:1: "),
        ("reports", "reports/unit.xml:9:1: "),
        ("unit.xml", "unit.xml:9:1: "),
        ("unit.trx", "unit.trx:5:1: "),
    ] {
        let ran = sandbox.run(&["report", "--format", "quickfix", file]);
        assert!(ran.out.starts_with(place), "{}", ran.out);
    }
}

#[test]
fn the_marks_of_a_report_s_text_are_no_envelope() {
    let xml = r#"<testsuite name="Shop.dll"><testsuite name="b"><testsuite name="c">
        <testcase name="a.z"><skipped/></testcase>
        <testcase name="x"><skipped>not in this season</skipped></testcase><testcase name="y"/>
        </testsuite></testsuite></testsuite>"#;
    assert_eq!(summary(xml), "passed [] 1/0/2");
}

#[test]
fn a_short_message_is_the_reason_and_not_the_first_frame_in_any_language() {
    for frame in [
        "at Shop.Cart.Add() in /src/Cart.cs:line 9",
        "bei Shop.Cart.Add() in /src/Cart.cs:Zeile 9.",
    ] {
        let failure = format!(r#"<failure message="empty">   {frame}</failure>"#);
        let report = format!(r#"<testsuite><testcase name="a">{failure}</testcase></testsuite>"#);
        let cause = &job_in(&report)["findings"][0];
        assert_eq!(cause["message"], "a: empty");
        assert_eq!(cause["location"]["line"], 9);
    }
}
