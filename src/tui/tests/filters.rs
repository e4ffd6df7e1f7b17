use super::{Driver, ESC, chatter};

#[test]
fn a_filter_takes_context_and_can_be_inverted() {
    let mut driver = Driver::on(&chatter(60));
    driver
        .keys("&number 30\r")
        .shows("&number 30: 1 line")
        .lacks("number 29");
    driver
        .keys("++")
        .shows("number 28")
        .shows("number 32")
        .lacks("number 33");
    driver
        .keys("--")
        .lacks("number 29")
        .keys(ESC)
        .is_on_line(30)
        .shows("number 33");

    driver
        .keys("g&number [1-5]\t")
        .shows("lines that do not match")
        .keys("\r");
    driver
        .shows("not number [1-5]: 5 lines")
        .shows("number 60")
        .lacks("number 5");
}

#[test]
fn one_stream_is_shown_alone() {
    let mut log = String::new();
    for turn in 0..20 {
        log += &format!("web-1  | served page {turn}\ndb-1   | ran query {turn}\n");
    }
    let mut driver = Driver::on(&log);
    driver
        .keys("jS")
        .shows("only db-1: 20 lines")
        .lacks("served")
        .keys("S")
        .shows("served");
    Driver::on(&chatter(9))
        .keys("S")
        .shows("this line is of no stream");
}

#[test]
fn the_slowest_steps_and_the_longest_silences_lead_to_their_lines() {
    let log = "\
2026-03-01T10:00:00.0000000Z Current runner version: '2.0'
2026-03-01T10:00:01.0000000Z ##[group]Run make
2026-03-01T10:00:01.0000000Z ##[endgroup]
2026-03-01T10:00:02.0000000Z compiling
2026-03-01T10:00:40.0000000Z ##[group]Run make test
2026-03-01T10:00:40.0000000Z ##[endgroup]
2026-03-01T10:00:41.0000000Z waiting for the database
2026-03-01T10:05:41.0000000Z connected
2026-03-01T10:05:42.0000000Z Cleaning up orphan processes
";
    let mut driver = Driver::on(log);
    insta::assert_snapshot!("times_80x24", driver.keys("T").text());
    driver
        .keys("\r")
        .is_on_line(5)
        .keys("T")
        .click("waiting for the database")
        .is_on_line(7);
    Driver::on(&chatter(3))
        .keys("T")
        .shows("have no timestamps");
}

#[test]
fn the_times_stay_with_their_job_when_an_earlier_run_arrives() {
    let run = |command: &str, day: u32| {
        format!(
            "2026-03-0{day}T10:00:00.0000000Z Current runner version: '2.0'\n\
             2026-03-0{day}T10:00:00.0000000Z Complete job name: build\n\
             2026-03-0{day}T10:00:01.0000000Z ##[group]Run {command}\n\
             2026-03-0{day}T10:00:01.0000000Z ##[endgroup]\n\
             2026-03-0{day}T10:05:00.0000000Z ##[error]Process completed with exit code 2.\n"
        )
    };
    Driver::on(&run("make later", 2))
        .keys("T")
        .open(&[&run("make earlier", 1)])
        .shows("make later")
        .lacks("make earlier");
}

#[test]
fn a_filter_keeps_to_its_job_and_starts_without_context() {
    let job = |name: &str| {
        let lines = [
            "##[group]Run make",
            "##[endgroup]",
            "a word",
            &format!("{name} has a needle"),
            "##[error]Process completed with exit code 2.",
        ];
        lines
            .map(|line| format!("{name}\tBuild\t2026-03-01T10:00:00.0000000Z {line}\n"))
            .concat()
    };
    let mut driver = Driver::on(&(job("linux") + &job("mac")));
    driver
        .keys("Z&needle\r")
        .shows("linux has a needle")
        .shows("1 line")
        .lacks("mac has");
    driver.keys("+++++").shows("a word").lacks("mac has");
    driver
        .keys(ESC)
        .keys("&needle\r")
        .shows("1 line")
        .lacks("a word");
    driver.keys("a").shows("mac has a needle");
}
