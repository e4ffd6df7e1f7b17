use super::*;

#[test]
fn every_envelope_comes_off() {
    let lines = [
        "\u{feff}2026-03-01T10:00:00.1234567Z ##[error]  text",
        "2026-03-01T10:00:00.123456Z 01O   text",
        "2026-03-01T10:00:00.123456Z 01E+  text",
        "[2026-03-01T10:00:00.123Z]   text",
        "job\tstep\t\u{feff}2026-03-01T10:00:00.1234567Z   ^[[31mtext",
        "\x1b_bk;t=1772359200000\x07  te\x1b_bk;t=1772359200001\x07xt",
        "\x1b[8mha:////AAAA\x1b[0m  text",
        "  tesection_end:1:a\r\x1b[0Ksection_start:2:b[collapsed=true]\r\x1b[0Kxt",
        "travis_time:start:0a\r\x1b[0K  text",
        "10:00:00    text\n10:00:00  other",
    ];
    for line in lines {
        let mut text = String::new();
        let envelope = Envelope::detect(line.as_bytes());
        let first = line.lines().next().unwrap();
        envelope.text(first.as_bytes(), &mut text);
        assert_eq!(text, "  text", "{line:?}");
    }
}

#[test]
fn times_are_read() {
    let time = |line: &str| Envelope::detect(line.as_bytes()).time(line.as_bytes());
    assert_eq!(
        time("2026-03-01T10:00:00.5000000Z a"),
        Some(1_772_359_200.5)
    );
    assert_eq!(time("\x1b_bk;t=1772359200500\x07a"), Some(1_772_359_200.5));
    assert_eq!(time("01:00:02 a"), Some(3602.0));
    assert_eq!(time("no time"), None);
}
