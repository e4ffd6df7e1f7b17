//! Learned prefixes, records, HTML and every provider, through the real scan.
//!
//! Chance would seldom change every line in the same way. So if the first line has `TEXT`, it is a template for the
//! others, in which `NN` counts the lines.

use crate::{reports, seeds};
use whyred::internals::provider::jenkins_nodes;
use whyred::internals::provider::layout::{self, ListedFile};
use whyred::internals::search::times::Times;
use whyred::internals::source::Catalog;
use whyred::model::Step;

const TEMPLATES: [&str; 18] = [
    "2026-03-02T10:00:NN.1234567Z TEXT",
    "2026-03-02T10:00:NN.123456Z 01O TEXT",
    "2026-03-02T10:00:NN.123456789Z stdout F TEXT",
    "build\tCompile\t2026-03-02T10:00:NN.1234567Z TEXT",
    "[2026-03-02T10:00:NN.123Z] TEXT",
    "\x1b_bk;t=17723592NN000\x07TEXT",
    "Mar 02 10:00:NN builder-7 task[412]: TEXT",
    "03-02 10:00:NN.123  1234  1234 E Runner: TEXT",
    "[10:00:NN] :\t [Step 2/3] TEXT",
    "[INFO] 2026-03-02 10:00:NN [构建] TEXT",
    "[pod/web-NN/app] widget> TEXT",
    "#7 NN.25 TEXT",
    r#"{"log":"TEXT\n","stream":"stdout","time":"2026-03-02T10:00:NNZ"}"#,
    r#"{"level":50,"msg":"caf\u00e9","err":{"stack":"TEXT\n    at a.js:3:9"}}"#,
    r#"{"Action":"output","Package":"shop/tax","Output":"TEXT\n"}"#,
    r#"time=10:00:NN level=info msg="TEXT""#,
    r"b'TEXT\n\xc3\xa9\n'",
    r#"<html><pre><span class="pipeline-node-NN">&lsquo;TEXT&#8217;</span><br>"#,
];

const PATHS: &str = "\
0_build (gcc, debug).txt
build (gcc, debug)/2_Run make.txt
build (gcc, debug)/system.txt
app/builds/3/log
app/builds/3/log-index
app/configurations/axis-os/linux/builds/3/log
";

pub fn seeds() -> Vec<String> {
    let logs = seeds::literals_in(&[
        "src/line/envelope/tests.rs",
        "src/line/tests.rs",
        "src/provider/pasted/tests.rs",
        "src/provider/registry/tests.rs",
        "src/provider/tests.rs",
        "tests/whyred/envelopes.rs",
        "tests/whyred/logs.rs",
        "tests/whyred/providers.rs",
    ]);
    let mut seeds = seeds::assorted();
    seeds.push(PATHS.into());
    for (log, template) in logs.iter().zip(TEMPLATES.iter().cycle()) {
        seeds.push(log.clone());
        seeds.push(format!("{template}\n{log}\n{log}"));
    }
    seeds
}

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    match text.split_once('\n') {
        Some((template, lines)) if template.contains("TEXT") => {
            scan(wrapped(template, lines).as_bytes());
        }
        _ => scan(input),
    }
    read_as_layout(&text);
}

fn wrapped(template: &str, lines: &str) -> String {
    let mut log = String::new();
    for (number, line) in lines.lines().enumerate() {
        let numbered = template.replace("NN", &format!("{number:02}"));
        log += &numbered.replacen("TEXT", line, 1);
        log.push('\n');
    }
    log
}

fn scan(log: &[u8]) {
    let catalog = Catalog::default();
    catalog.add(reports::entry(0, log));
    let report = reports::checked(&catalog).expect("a log in the spool can be read");
    let lines = report.logs[0].lines;
    for (cell, job) in report.runs.cells() {
        Times::of(&report, vec![cell], 0.0, &|| false);
        for span in Step::walk(&job.steps).filter_map(|step| step.span) {
            assert!(span.first >= 1 && span.last <= lines, "{span:?}");
        }
    }
}

/// The same text as the paths in an archive, and as Jenkins's notes of its branches.
fn read_as_layout(text: &str) {
    let head = text.as_bytes();
    let paths = text.lines().take(8);
    let files: Vec<ListedFile> = paths.map(|path| ListedFile::new(path, head)).collect();
    layout::assign_roles(&files);
    jenkins_nodes::from_disk(text.lines().map(Vec::from), text);
    jenkins_nodes::from_html(text.lines().map(String::from));
}
