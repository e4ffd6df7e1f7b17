//! Makes a report with the real engine, and checks what must hold of any.

use std::sync::{Arc, LazyLock};

use whyred::internals::engine::{Engine, EngineSettings, Report};
use whyred::internals::history::test_table;
use whyred::internals::render::{self, Format, ReportOptions};
use whyred::internals::rules::Rules;
use whyred::internals::source::{Catalog, LogEntry};

pub static RULES: LazyLock<Arc<Rules>> = LazyLock::new(Arc::default);

/// A finished log.
pub fn entry(order: usize, log: &[u8]) -> LogEntry {
    let entry = LogEntry::new(order, format!("build-{order}.log"));
    entry.buffer.append(log).expect("room in the spool");
    entry.buffer.close();
    entry
}

/// `None` if an input could not be read at all.
pub fn checked(catalog: &Catalog) -> Option<Report> {
    let mut engine = Engine::new(EngineSettings {
        rules: Some(RULES.clone()),
        ..EngineSettings::default()
    });
    let report = engine.finish(catalog).ok()?;
    check_lines(&report);
    test_table::rows(&report.runs, &report.history);
    for (format, is_brief) in [
        (Format::Markdown, false),
        (Format::Github, false),
        (Format::Text, true),
    ] {
        let options = ReportOptions {
            format,
            is_brief,
            all: !is_brief,
            ..ReportOptions::default()
        };
        render::write(&report, &options, &mut std::io::sink()).unwrap();
    }
    Some(report)
}

/// No job or finding has a line that its log does not have.
fn check_lines(report: &Report) {
    for (_, job) in report.runs.cells() {
        for span in &job.spans {
            assert!(span.last <= report.logs[span.log].lines, "{span:?}");
        }
        for finding in job.findings() {
            let extent = finding.extent;
            assert!(extent.holds(extent.log, finding.line), "{finding:?}");
            assert!(extent.last <= report.logs[extent.log].lines, "{finding:?}");
        }
    }
}
