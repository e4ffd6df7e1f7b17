//! Coverage-guided fuzzing of the parsers. `run` builds and starts it; `TARGET` picks the layer.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the parsers are used")]

#[path = "../../src/source/remote/address.rs"]
mod address;
#[path = "../../src/buffer/mod.rs"]
mod buffer;
#[path = "../../src/diagnose/mod.rs"]
mod diagnose;
#[path = "../../src/model/mod.rs"]
mod model;
#[path = "../../src/provider/mod.rs"]
mod provider;
#[path = "../../src/text/mod.rs"]
mod text;

use std::sync::{Arc, LazyLock};

use buffer::{Buffer, Mark};
use diagnose::{Evidence, Hits, Rules, Scanned, folds, symbols};
use model::{Job, Span, Status};
use provider::{End, Envelope, Line, jenkins_nodes, layout, names};

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("TARGET").as_deref() {
    Ok("text") => text,
    Ok("providers") => providers,
    Ok("rules") => rules,
    _ => panic!("TARGET is text, providers or rules"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n')
}

/// Escapes, encodings, widths, prefixes, symbols, masks, folds and patterns' literals.
fn text(bytes: &[u8]) {
    let _ = (
        text::encoding::utf16(bytes),
        text::encoding::is_cr_only(bytes),
        text::encoding::is_binary(bytes),
    );
    for raw in lines(bytes) {
        let line = text::visible(raw);
        assert_eq!(line, text::styled(raw).text);
        assert!(!line.contains(|character| character != '\t' && text::is_hidden(character)));
        let _ = (
            text::escaped(raw),
            text::width::wrap(&line, raw.len() % 40, 3),
            text::width::clip_middle(&line, raw.len() % 23),
        );
        let _ = (
            symbols::apply(&line, &symbols::diagnostic_edits(&line)),
            symbols::bare_name(&line),
            text::literals::required(&line),
        );
        diagnose::volatile::mask(diagnose::content(&line), &mut Vec::new());
        folds::summary(folds::classify(&line, &line, &line), 1, &[line]);
    }
}

/// Envelopes, every CI's log, archive layouts, job names, Jenkins's notes and URLs.
fn providers(bytes: &[u8]) {
    let (provider, envelope) = provider::detect(bytes);
    let (mut reader, mut text, mut last) = ((provider.reader)(0), String::new(), 0);
    for (number, raw) in (1..).zip(lines(bytes)) {
        envelope.tagged_text(raw, &mut text);
        reader.read(&Line {
            number,
            raw,
            text: &text,
            envelope,
        });
        let _ = (envelope.time(raw), names::axes(&text));
        last = number;
    }
    for job in reader
        .outline(End {
            line: last,
            time: None,
        })
        .runs
        .iter()
        .flat_map(|run| &run.jobs)
    {
        assert!(
            model::Step::walk(&job.steps)
                .filter_map(|(_, step)| step.span)
                .all(|span| span.first >= 1 && span.last <= last)
        );
    }

    let whole = String::from_utf8_lossy(bytes);
    let paths: Vec<_> = whole.lines().take(8).collect();
    layout::place(
        &paths
            .iter()
            .map(|path| layout::Member { path, head: bytes })
            .collect::<Vec<_>>(),
    );
    names::series(&paths);
    for url in paths
        .iter()
        .filter_map(|path| url::Url::parse(&format!("https://example.com/{path}")).ok())
    {
        let _ = (address::recognise(&url, Some(&url)), address::label(&url));
    }
    jenkins_nodes::from_disk(lines(bytes).map(<[u8]>::to_vec), &whole);
    jenkins_nodes::from_html(whole.lines().map(str::to_owned));
}

/// Rules, extents, traces, signatures and ranking.
fn rules(bytes: &[u8]) {
    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::new(Vec::new()));
    static FILE: LazyLock<tempfile::NamedTempFile> =
        LazyLock::new(|| tempfile::NamedTempFile::new().expect("a temporary file"));
    std::fs::write(FILE.path(), bytes).expect("room for it");
    let (buffer, hits) = (
        Arc::new(Buffer::of_file(FILE.path()).expect("it exists")),
        Hits::default(),
    );
    buffer.advance(Mark::START, u64::MAX, || (), |(), _| (), |_, ()| ());
    let whole = Span {
        log: 0,
        first: 1,
        last: buffer.extent().lines(),
    };
    let status = if bytes.len().is_multiple_of(2) {
        Status::Failed
    } else {
        Status::Unknown
    };
    let mut job = Job {
        status,
        spans: vec![whole],
        ..Job::default()
    };
    let evidence = Evidence::gather(
        &RULES,
        &|_| Scanned {
            buffer: &buffer,
            envelope: Envelope::default(),
            hits: &hits,
        },
        &job,
        1,
    );
    diagnose::rank(&RULES, &evidence, &Default::default(), &mut job);
    assert!(
        job.findings
            .iter()
            .all(|finding| finding.extent.holds(0, finding.line)
                && finding.extent.last <= whole.last)
    );
}
