//! Files as people save them, archives, limits and bad input.

use std::io::Write;

use crate::json::{cause, jobs, list, string};

use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, chatter, gzip, read_all, zip};

use crate::support::{Sandbox, assert_has};

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

/// `text` in each form in which it may be saved, with the form's name.
fn saved_forms(text: &str) -> [(&'static str, Vec<u8>); 20] {
    let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
        (mark.to_owned() + &text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let each_line = |prefix: &str| {
        text.lines()
            .flat_map(|line| [prefix, line, "\n"])
            .collect::<String>()
            .into_bytes()
    };
    let with_stray = |stray: &[u8]| {
        text.lines()
            .flat_map(|line| [stray, line.as_bytes(), stray, b"\n"].concat())
            .collect()
    };
    [
        ("no-break spaces", text.replace(' ', "\u{a0}").into()),
        ("trailing blanks", text.replace('\n', " \t\n").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("doubled CR", text.replace('\n', "\r\r\n").into()),
        ("CR only", text.replace('\n', "\r").into()),
        ("BOMs", each_line("\u{feff}")),
        ("UTF-16LE", utf16("\u{feff}", u16::to_le_bytes)),
        ("UTF-16BE", utf16("\u{feff}", u16::to_be_bytes)),
        ("UTF-16 without a mark", utf16("", u16::to_le_bytes)),
        (
            "Windows-1252",
            encoding_rs::WINDOWS_1252.encode(text).0.into(),
        ),
        ("NULs", with_stray(b"\0")),
        (
            "caret colour",
            text.replace("error:", "^[[1;31merror:^[[0m").into(),
        ),
        ("clock", each_line("21:51:15  ")),
        ("bracketed clock", each_line("[21:51:15] ")),
        ("no final newline", text.trim_end().into()),
        ("gzip", gzip(text.as_bytes())),
        ("zstd", zstd::encode_all(text.as_bytes(), 1).unwrap()),
        (
            "xz",
            read_all(liblzma::read::XzEncoder::new(text.as_bytes(), 1)),
        ),
        (
            "bzip2",
            read_all(bzip2::read::BzEncoder::new(
                text.as_bytes(),
                bzip2::Compression::fast(),
            )),
        ),
        ("gzipped UTF-16", gzip(&utf16("\u{feff}", u16::to_le_bytes))),
    ]
}

#[test]
fn every_saved_form_gives_the_same_cause() {
    let text = COMPILE_ERROR;
    let sandbox = Sandbox::new();
    for (form, bytes) in saved_forms(text) {
        let from_file = sandbox.write("build.log", bytes).json(&["build.log"]);
        let from_pipe = sandbox
            .shell("cat build.log | $W report --format json")
            .json();
        for finding in [cause(&from_file), cause(&from_pipe)] {
            assert_eq!(finding["message"], MESSAGE, "{form}");
            assert_eq!(finding["line"], 3, "{form}");
            assert_eq!(finding["location"]["file"], "ring.c", "{form}");
        }
    }
    let titled = sandbox
        .write("build.log", format!("Log of Tuesday's build\n\n{text}"))
        .json(&["build.log"]);
    assert_eq!(cause(&titled)["line"], 5);
}

#[test]
fn a_compressed_file_cut_short_shows_what_is_there_and_says_so() {
    let sandbox = Sandbox::new();
    let packed = gzip((COMPILE_ERROR.to_owned() + &chatter(5000)).as_bytes());
    let report = sandbox
        .write("build.gz", &packed[..packed.len() / 2])
        .json(&["build.gz"]);
    assert_eq!(cause(&report)["message"], MESSAGE);
    assert!(
        string(&report["problems"][0]["message"]).starts_with("cut short"),
        "{}",
        report["problems"]
    );
}

#[test]
fn folders_and_archives_read_alike_and_list_what_is_no_log() {
    let members: [(&str, &[u8]); 4] = [
        ("linux.log", COMPILE_ERROR.as_bytes()),
        ("mac.log.gz", &gzip(LINK_ERROR.as_bytes())),
        ("core", &[0, 1, 2, 3, 0, 0, 0, 1]),
        ("meta.json", b"{}"),
    ];
    let sandbox = Sandbox::new();
    for (name, bytes) in members {
        sandbox.write(&format!("folder/{name}"), bytes);
    }
    sandbox
        .write("a.zip", zip(&members))
        .write("a.tgz", gzip(&tar(&members)))
        .write("nested", zip(&[("inner.tar", &tar(&members))]));
    for input in ["folder", "a.zip", "a.tgz", "nested"] {
        let report = sandbox.json(&[input]);
        assert_eq!(jobs(&report, 0), ["linux failed", "mac failed"], "{input}");
        assert_eq!(list(&report["problems"]).len(), 2, "{input}");
    }
    assert_has(&sandbox.shell("cat a.zip | $W").out, &["2 failed"]);
}

#[test]
fn no_member_is_extracted_by_its_name() {
    let sandbox = Sandbox::new();
    let report = sandbox
        .write(
            "a.tar",
            tar(&[("../escaped.log", COMPILE_ERROR.as_bytes())]),
        )
        .json(&["a.tar"]);
    assert_eq!(cause(&report)["message"], MESSAGE);
    assert!(!sandbox.path("../escaped.log").exists());
}

#[test]
fn one_damaged_member_does_not_stop_the_rest() {
    let mut archive = zip(&[
        ("a.log", chatter(3000).as_bytes()),
        ("b.log", b"all good\n"),
    ]);
    archive[200..260].fill(0xff);
    let sandbox = Sandbox::new();
    let report = sandbox.write("a.zip", &archive).json(&["a.zip"]);
    assert_eq!(report["problems"][0]["source"], "a.zip/a.log");
    assert!(jobs(&report, 0).contains(&"b unknown".into()));
    assert_eq!(sandbox.run(&["report", "--check", "a.zip"]).status, 2);
    let search = sandbox.run(&["grep", "absent", "a.zip"]);
    assert_eq!(search.status, 2);
    assert!(search.err.starts_with("whyred: a.zip/a.log: "));

    let whole = zip(&[
        ("a.log", COMPILE_ERROR.as_bytes()),
        ("b.log", chatter(3000).as_bytes()),
    ]);
    sandbox.write("cut.zip", &whole[..whole.len() / 2]);
    assert_eq!(cause(&sandbox.json(&["cut.zip"]))["message"], MESSAGE);
}

#[test]
fn past_a_limit_the_input_is_refused_and_the_limit_named() {
    let sandbox = Sandbox::new();
    sandbox.write("big.gz", gzip(&[b'\n'; 100_000])).write(
        "big.zip",
        zip(&[("a", &[b'\n'; 100_000]), ("b", b"b"), ("c", b"c")]),
    );
    let mut deep = b"text\n".to_vec();
    for _ in 0..8 {
        deep = gzip(&deep);
    }
    sandbox.write("deep.gz", deep);
    let cases: [(&[&str], _); 4] = [
        (&["--max-expanded", "50K", "big.gz"], "--max-expanded"),
        (&["--max-expanded", "50K", "big.zip"], "--max-expanded"),
        (&["--max-members", "2", "big.zip"], "--max-members"),
        (&["deep.gz"], "--max-nesting"),
    ];
    for (args, flag) in cases {
        let ran = sandbox.run(args);
        assert_eq!(ran.status, 2, "{}", ran.err);
        assert!(ran.err.contains(flag), "{}", ran.err);
        assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
    }
    assert_eq!(sandbox.run(&["--max-nesting", "8", "deep.gz"]).status, 0);
}

#[test]
fn bad_input_gets_one_line_with_its_name_and_the_reason() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["missing.log"]);
    assert_eq!(ran.status, 2);
    assert_eq!(ran.err, "whyred: missing.log: No such file or directory\n");
    let ran = sandbox.shell("mkdir hollow; $W hollow");
    assert_eq!(ran.status, 2);
    assert_eq!(ran.err, "whyred: hollow: holds no log\n");
    let ran = sandbox.run(&[]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &["no input: try"]);
    let ran = sandbox.write("empty.log", "").run(&["empty.log"]);
    assert_eq!(ran.status, 0);
    assert_has(&ran.out, &["the log is empty"]);
    let printed = sandbox
        .write("report", COMPILE_ERROR)
        .run(&["./report"])
        .out;
    assert_has(&printed, &[MESSAGE]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("a.log", chatter(200_000))
        .shell("$W grep note a.log | head -n 1");
    assert_eq!(ran.out, "1:note number 1\n");
    assert_eq!(ran.err, "");
}

#[test]
fn link_loops_and_fifos_cause_no_hang() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("run/a.log", COMPILE_ERROR)
        .shell("ln -s . run/again; ln -s self run/self; mkfifo run/pipe; $W ./run");
    assert_has(&ran.out, &[MESSAGE]);
    assert_eq!(ran.out.matches("note: ./run/").count(), 3, "{}", ran.out);
    let printed = sandbox.shell("cat run/a.log > run/pipe & $W run/pipe").out;
    assert_has(&printed, &[MESSAGE]);
    let ran = sandbox.run(&["run/pipe"]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &["nothing is writing"]);
    assert_eq!(sandbox.run(&["run/self"]).status, 2);
}

#[test]
fn a_hidden_link_that_leads_nowhere_is_passed_over() {
    let ran = Sandbox::new()
        .write("run/a.log", "all is well\n")
        .shell("ln -s nowhere 'run/.#a.log'; $W report --check ./run");
    assert_eq!(ran.status, 0, "{}", ran.out);
}

#[test]
fn a_temporary_folder_that_takes_nothing_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", chatter(50_000));
    for script in [
        "cat a.log | TMPDIR=missing $W",
        "trap '' XFSZ; ulimit -f 16; cat a.log | $W",
    ] {
        let ran = sandbox.shell(script);
        assert_eq!(ran.status, 2, "{}", ran.err);
        assert_has(&ran.err, &["cannot keep a copy in"]);
    }
}

#[test]
fn many_jobs_need_few_open_files() {
    let sandbox = Sandbox::new();
    for job in 0..256 {
        let log = if job % 2 == 0 {
            gzip(b"fine\n")
        } else {
            COMPILE_ERROR.into()
        };
        sandbox.write(&format!("run/job{job}.log"), log);
    }
    let ran = sandbox.shell("ulimit -n 64; $W ./run");
    assert!(
        ran.out.contains("128 failed, 128 unknown"),
        "{}{}",
        ran.out,
        ran.err
    );
}

#[test]
fn zstd_with_a_long_window_is_read() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(28).unwrap();
    encoder.write_all(COMPILE_ERROR.as_bytes()).unwrap();
    let report = Sandbox::new()
        .write("a.zst", encoder.finish().unwrap())
        .json(&["a.zst"]);
    assert_eq!(report["failures"][0]["message"], MESSAGE);
}

#[test]
fn a_legacy_encoding_is_decoded_and_no_byte_is_dropped() {
    let message_in = |bytes: &[u8]| {
        let sandbox = Sandbox::new();
        let log = [b"a.c:1:2: error: ", bytes, b"\n"].concat();
        cause(&sandbox.write("build.log", log).json(&["build.log"]))["message"].clone()
    };
    for (encoding, text) in [
        (
            encoding_rs::WINDOWS_1252,
            "la variable 'café' n'est pas déclarée",
        ),
        (encoding_rs::WINDOWS_1252, "ungültige Größe"),
        (encoding_rs::WINDOWS_1251, "переменная не объявлена"),
        (encoding_rs::SHIFT_JIS, "変数が宣言されていません"),
    ] {
        assert_eq!(message_in(&encoding.encode(text).0), text);
    }
    assert_eq!(
        message_in(b"\xe2\x80\x98caf\xe9\xe2\x80\x99 undeclared"),
        "‘café’ undeclared"
    );
    assert_ne!(message_in(b"a stray \xff byte"), "a stray  byte");
}
