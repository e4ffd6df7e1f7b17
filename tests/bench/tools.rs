//! What many tools print, as templates. `generate_varied::Writer::value_of` lists the placeholders.

/// One command of a build.
pub struct Tool {
    pub command: &'static str,
    pub start: &'static str,
    /// The usual output of one unit of work, such as a file or a test.
    pub usual: &'static [&'static str],
    /// What about one unit in forty prints instead. None of it fails the build.
    pub rare: &'static [&'static str],
    pub end: &'static str,
    /// What it prints in place of `end` if it fails.
    pub failure: &'static str,
}

pub const TOOLS: [Tool; 12] = [
    NINJA, MAKE, CARGO, CARGO_TEST, PIP, PYTEST, NPM, JEST, MAVEN, GO_TEST, CTEST, APT,
];

/// Stops that a second try gets past.
pub const RETRIED_STOPS: [&str; 3] = [
    "+ make fetch\ncurl: (56) Recv failure: Connection reset by peer\n\
        make: *** [Makefile:<number>: <word>.tar.gz] Error 56\n",
    "+ git fetch\nfatal: unable to access 'https://git.example.com/<word>.git/': Could not resolve host\n",
    "+ npm ci\nnpm error code ECONNRESET\nnpm error network aborted\n",
];

const NINJA: Tool = Tool {
    command: "cmake --build build",
    start: "-- The CXX compiler identification is GNU <version>\n\
        -- Looking for <word>.h - not found\n\
        -- Performing Test HAVE_ERROR_<number> - Failed\n\
        -- Configuring done (<seconds>s)\n",
    usual: &[
        "[<unit>/<units>] Building CXX object <folder>/CMakeFiles/<word>.dir/<name>.cpp.o\n",
        "[<unit>/<units>] Building C object <folder>/CMakeFiles/<word>.dir/<name>.c.o\n",
        "[<unit>/<units>] Linking CXX static library lib/lib<name>.a\n",
    ],
    rare: &[
        "<bold>/src/<folder>/<name>.cpp:<number>:9:<plain> <yellow>warning: <plain>unused variable ‘<name>’ \
            [-Wunused-variable]\n   41 |   int <name> = 0;\n      |       ^~~~~\n",
        "In file included from /src/<folder>/<name>.cpp:3:\n/src/<folder>/<word>.h:<number>:12: warning: comparison \
            of integer expressions of different signedness [-Wsign-compare]\n",
    ],
    end: "-- Installing: /opt/stage/lib/lib<name>.a\n",
    failure: "FAILED: <folder>/<name>.cpp.o\n\
        /src/<folder>/<name>.cpp:<number>:5: error: no member named '<name>' in '<Name>'\n\
        1 error generated.\nninja: build stopped: subcommand failed.\n",
};

const MAKE: Tool = Tool {
    command: "make -j8",
    start: "checking for <word>... yes\nchecking whether gcc accepts -Werror... yes\n\
        make[1]: Entering directory '/src/<folder>'\n",
    usual: &[
        "gcc -DHAVE_CONFIG_H -I. -I../<folder> -I/opt/<word>/include -O2 -g -Wall -Werror=format-security \
            -fexceptions -MT <name>.o -MD -MP -c -o <name>.o <name>.c\n",
        "  CC       <folder>/<name>.lo\n",
        "libtool: link: ar cr .libs/lib<word>.a <name>.o <name>.o <name>.o\n",
    ],
    rare: &[
        "rm: cannot remove '<name>.tmp': No such file or directory\n\
            make[1]: [Makefile:<number>: clean-<word>] Error 1 (ignored)\n",
        "<name>.c:<number>:3: warning: '<name>' is deprecated [-Wdeprecated-declarations]\n",
    ],
    end: "make[1]: Leaving directory '/src/<folder>'\n",
    failure: "/usr/bin/ld: <name>.o: in function `<name>':\n<name>.c:(.text+0x1f): undefined reference to `<name>'\n\
        collect2: error: ld returned 1 exit status\nmake: *** [Makefile:<number>: <word>] Error 1\n",
};

const CARGO: Tool = Tool {
    command: "cargo build --workspace",
    start: "<green>    Updating<plain> crates.io index\n",
    usual: &[
        "<green>  Downloaded<plain> <word>-<word> v<version>\n",
        "<green>   Compiling<plain> <name> v<version>\n",
    ],
    rare: &[
        "<yellow>warning<plain><bold>: function `<name>` is never used<plain>\n  \
        --> src/<folder>/<name>.rs:<number>:4\n   \
            |\n12 | fn <name>() {}\n   |    ^^^^^^\n   |\n   = note: `#[warn(dead_code)]` on by default\n\n",
        "warning: spurious network error (2 tries remaining): [28] Timeout was reached\n",
    ],
    end: "<green>    Finished<plain> `dev` profile [unoptimized + debuginfo] target(s) in <seconds>s\n",
    failure: "<red>error[E0425]<plain>: cannot find value `<name>` in this scope\n  \
        --> src/<folder>/<name>.rs:<number>:9\n\n\
        <red>error<plain>: could not compile `<word>` (lib) due to 1 previous error\n",
};

const CARGO_TEST: Tool = Tool {
    command: "cargo test",
    start: "     Running unittests src/lib.rs (target/debug/deps/<word>-<hash>)\n\nrunning <units> tests\n",
    usual: &["test <word>::tests::<name>_<name> ... <green>ok<plain>\n"],
    rare: &["test <word>::tests::<name>_is_an_error - should panic ... ok\n"],
    end: "\ntest result: ok. <units> passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 1.20s\n\n",
    failure: "test <subject>::works ... FAILED\n\nfailures:\n\n---- <subject>::works stdout ----\n\
        thread '<subject>::works' panicked at src/<subject>.rs:<number>:5:\n\
        assertion `left == right` failed\n  left: <number>\n right: <number>\n\n\
        test result: FAILED. <units> passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 1.20s\n\n\
        error: test failed, to rerun pass `--lib`\n",
};

const PIP: Tool = Tool {
    command: "pip install -r requirements.txt",
    start: "Looking in indexes: https://packages.example.com/simple\n",
    usual: &[
        "Collecting <word>-<word>==<version>\n  Downloading <name>-<version>-py3-none-any.whl (<number> kB)\n",
        "     <green>━━━━━━━━━━━━━━━━━━━━━━━━<plain> <number>/<number> kB <red><seconds> MB/s<plain> eta 0:00:00\n",
        "Requirement already satisfied: <word> in /opt/venv/lib/python3.12/site-packages (<version>)\n",
    ],
    rare: &[
        "WARNING: Retrying (Retry(total=4, connect=None)) after connection broken by \
        'ReadTimeoutError(\"Read timed out.\")': /simple/<word>/\n",
    ],
    end: "Successfully installed <word>-<version> <word>-<version>\n",
    failure: "ERROR: Could not find a version that satisfies the requirement <subject>==9.1\n\
        ERROR: No matching distribution found for <subject>==9.1\n",
};

const PYTEST: Tool = Tool {
    command: "pytest -v",
    start: "<bold>========== test session starts ==========<plain>\ncollecting ... collected <units> items\n\n",
    usual: &[
        "tests/test_<subject>.py::test_<name>_<word> <green>PASSED<plain> [<percent>%]\n",
        "tests/test_<subject>.py::Test<Name>::test_<name>[<word>-<number>] <green>PASSED<plain> [<percent>%]\n",
    ],
    rare: &[
        "tests/test_<subject>.py::test_<name>_fails \n---------- live log call ----------\n\
        ERROR    <word>.<word>:<word>.py:<number> could not <word> the <word>\n\
        Traceback (most recent call last):\n  File \"/src/<folder>/<name>.py\", line <number>, in <name>\n    \
        return <name>(<word>)\n  File \"/src/<folder>/<name>.py\", line <number>, in <name>\n    \
        raise ValueError(<word>)\nValueError: <word> is not a <word>\nPASSED [<percent>%]\n",
    ],
    end: "\n<green>========== <units> passed in <seconds>s ==========<plain>\n",
    failure: "tests/test_<subject>.py::test_<subject> FAILED [100%]\n\n========== FAILURES ==========\n\
        __________ test_<subject> __________\n\n>       assert <name>() == 4\nE       assert <number> == 4\n\n\
        tests/test_<subject>.py:<number>: AssertionError\n========== 1 failed, <units> passed in 3.10s ==========\n",
};

const NPM: Tool = Tool {
    command: "npm ci && npm run build",
    start: "\n> <subject>@<version> build\n> vite build\n\n",
    usual: &[
        "npm http fetch GET 200 https://packages.example.com/<word>/-/<word>-<version>.tgz <number>ms (cache miss)\n",
        "<dim>dist/assets/<plain><green><Name>-<hash>.js<plain>  <bold><seconds> kB<plain><dim> │ gzip: 2 kB<plain>\n",
    ],
    rare: &[
        "npm <yellow>warn<plain> deprecated <word>@<version>: This module is not supported, and leaks memory.\n",
        "transforming (1) <name>.ts\r\x1b[Ktransforming (2) <name>.ts\r\x1b[Ktransforming (3) <name>.ts\n",
    ],
    end: "<green>✓ built in <seconds>s<plain>\n",
    failure: "src/<folder>/<name>.ts(<number>,7): error TS2339: Property '<word>' does not exist on type '<Name>'.\n\
        npm error Lifecycle script `build` failed with error:\nnpm error code 2\n",
};

const JEST: Tool = Tool {
    command: "npx jest --verbose",
    start: "<green>PASS<plain> src/<folder>/<subject>.test.ts\n  <Name>\n",
    usual: &[
        "    <green>✓<plain> <dim><word> the <word> when <word> is <word> (<number> ms)<plain>\n",
        "    <green>✓<plain> <dim>throws an error if the <word> has no <word><plain>\n",
    ],
    rare: &[
        "  console.error\n    Error: could not load <word>\n        \
        at <Name>.<word> (/src/<folder>/<name>.ts:<number>:11)\n        \
        at processTicksAndRejections (node:internal/process/task_queues:95:5)\n\n    ✓ reports a missing <word>\n",
    ],
    end: "\nTest Suites: 1 passed, 1 total\nTests:       <units> passed, <units> total\nTime:        <seconds> s\n",
    failure: "FAIL src/<subject>.test.ts\n  ● <Name> › <word> the <word>\n\n    \
        expect(received).toBe(expected)\n\n    Expected: <number>\n    Received: <number>\n\n      \
        at Object.<anonymous> (src/<subject>.test.ts:<number>:20)\n\nTests:       1 failed, 1 total\n",
};

const MAVEN: Tool = Tool {
    command: "mvn -B verify",
    start: "[INFO] Scanning for projects...\n[INFO] --- surefire:<version>:test (default-test) @ <subject> ---\n",
    usual: &[
        "[INFO] Downloaded from central: https://packages.example.com/<folder>/<word>-<version>.jar (<number> kB)\n",
        "[INFO] Running com.<subject>.<Name>Test\n\
            [INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: <seconds> s\n",
        "<clock>.<number> [main] DEBUG com.<subject>.<Name> - <word> <word> for id=<hash>\n",
    ],
    rare: &[
        "<clock>.<number> [main] WARN  com.<subject>.<Name> - could not <word>\n\
            java.io.IOException: <word> is closed\n\tat com.<subject>.<Name>.<word>(<Name>.java:<number>)\n\
            \tat com.<subject>.<Name>.<word>(<Name>.java:<number>)\n\
            \tat org.junit.platform.commons.util.ReflectionUtils.invokeMethod(ReflectionUtils.java:728)\n\
            Caused by: java.net.ConnectException: Connection refused\n\t... 31 more\n",
        "[WARNING] /src/<folder>/<Name>.java:[<number>,17] <word>() in <Name> has been deprecated\n",
    ],
    end: "[INFO] BUILD SUCCESS\n[INFO] Total time:  <seconds> s\n",
    failure: "[ERROR] /src/<folder>/<Name>.java:[<number>,9] cannot find symbol\n  symbol:   class <Name>\n\
        [INFO] BUILD FAILURE\n[ERROR] Failed to execute goal compile on project <subject>: Compilation failure\n",
};

const GO_TEST: Tool = Tool {
    command: "go test -v ./...",
    start: "go: downloading example.com/<folder> v<version>\n",
    usual: &["=== RUN   Test<Subject><unit>\n--- PASS: Test<Subject><unit> (<seconds>s)\n"],
    rare: &[
        "=== RUN   Test<Subject><unit>\n    <name>_test.go:<number>: got the expected error: <word> not found\n\
        --- PASS: Test<Subject><unit> (0.00s)\n",
    ],
    end: "PASS\nok  \texample.com/<subject>\t<seconds>s\n",
    failure: "=== RUN   Test<Subject>\n    <subject>_test.go:<number>: <Name>() = <number>, want <number>\n\
        --- FAIL: Test<Subject> (0.00s)\nFAIL\nFAIL\texample.com/<subject>\t<seconds>s\n",
};

const CTEST: Tool = Tool {
    command: "ctest --output-on-failure",
    start: "Test project /src/build\n",
    usual: &["        Start <unit>: <subject>.case<unit>\n\
        <unit>/<units> Test #<unit>: <subject>.case<unit> ..............   Passed    <seconds> sec\n"],
    rare: &["<unit>/<units> Test #<unit>: <subject>.error_<name> ........   Passed    0.01 sec\n"],
    end: "\n100% tests passed, 0 tests failed out of <units>\n",
    failure: "<subject>: /src/<folder>/<name>.c:<number>: <name>: Assertion `<word> != NULL' failed.\n\
        The following tests FAILED:\n\t  1 - <subject>.case1 (Subprocess aborted)\nErrors while running CTest\n",
};

const APT: Tool = Tool {
    command: "apt-get install -y build-essential",
    start: "Reading package lists...\n(Reading database ... 5%\r(Reading database ... 55%\r(Reading database \
        ... 100%\n",
    usual: &[
        "Get:<unit> http://packages.example.com/debian stable/main amd64 lib<word> amd64 <version> [<number> kB]\n",
        "Unpacking lib<word>-dev:amd64 (<version>) ...\r\n",
        "Setting up <word>-<word> (<version>) ...\r\n",
    ],
    rare: &["update-alternatives: warning: skip creation of /usr/share/man/man1/<word>.1.gz\n"],
    end: "Processing triggers for libc-bin (<version>) ...\n",
    failure: "E: Failed to fetch http://packages.example.com/debian/<word>.deb  503  Service Unavailable\n\
        E: Unable to fetch some archives, maybe run apt-get update or try with --fix-missing?\n",
};
