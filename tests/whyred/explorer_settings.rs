//! The explorer's keys and theme, as a config file sets them.

use crate::logs::COMPILE_ERROR;
use crate::support::Sandbox;

#[test]
fn the_user_s_config_binds_keys_and_styles_roles() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", COMPILE_ERROR);
    sandbox.write(
        "mine/whyred/config.toml",
        "[keys]\nquit = ['Q', 'F10']\n[theme]\nerror = 'blue'\n",
    );
    let mut terminal = sandbox.terminal("XDG_CONFIG_HOME=$PWD/mine exec $W a.log", 80, 24);
    terminal.shows("✗ compile").shows("Q quit");
    assert_eq!(
        terminal.screen().cell(2, 1).unwrap().fgcolor(),
        vt100::Color::Idx(4)
    );
    assert_eq!(terminal.keys("qg").shows(" 1 / 6 ").keys("Q").status(), 0);
}

#[test]
fn a_mistake_in_keys_or_theme_is_reported_with_its_file_and_line() {
    let mine = "mine/whyred/config.toml";
    for (file, text, wanted) in [
        (
            ".whyred.toml",
            "\n[keys]\nquit = 'x'",
            ".whyred.toml:3: a checkout's file cannot bind keys",
        ),
        (
            mine,
            "[keys]\nnext-eror = 'x'",
            "config.toml:2: there is no action `next-eror`; did you mean `next-error`?",
        ),
        (
            mine,
            "[keys]\nquit = 'x'\nhelp = 'x'",
            "config.toml:3: `x` is already bound to `quit`",
        ),
        (
            mine,
            "[keys]\nquit = 'Hyper-x'",
            "config.toml:2: `Hyper-x` is not a key",
        ),
        (
            mine,
            "[theme]\n\nerror = 'bold redd'",
            "config.toml:3: `redd` is not a colour",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.log", COMPILE_ERROR).write(file, text);
        let mut terminal = sandbox.terminal(
            "XDG_CONFIG_HOME=$PWD/mine $W a.log; echo status $?",
            200,
            24,
        );
        terminal.shows(wanted).shows("status 2");
    }
}
