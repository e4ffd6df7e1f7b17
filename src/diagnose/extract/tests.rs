//! A finding's frames, place and message, as its own lines give them.

use serde_json::{Value, json};

use crate::testing::json::{cause_in, errors, job_in, list, place, reasons, string};
use crate::testing::logs::failed_trace;
use crate::testing::{assert_has, text_on};

/// Each frame as `function file:line whose`.
fn frames(finding: &Value) -> Vec<String> {
    let mut frames = Vec::new();
    for frame in list(&finding["frames"]) {
        let function = frame["function"].as_str().unwrap_or("-");
        let file = string(&frame["file"]).rsplit('/').next().unwrap();
        let whose = if frame["own"] == true {
            "own"
        } else {
            "library"
        };
        frames.push(format!("{function} {file}:{} {whose}", frame["line"]));
    }
    frames
}

fn instantiation(file: &str, message: &str) -> String {
    format!(
        "In file included from /usr/include/c++/12/algorithm:60,\n\
         \x20                from {file}:1:\n\
         /usr/include/c++/12/bits/ops.h: In instantiation of ‘bool less(T) [with T = Order]’:\n\
         /usr/include/c++/12/bits/algo.h:18:14:   required from ‘void std::sort(I, I)’\n\
         {file}:16:12:   required from here\n\
         \x20  16 |   std::sort(begin, end);\n\
         \x20     |   ~~~~~~~~~^~~~~~~~~~~~\n\
         /usr/include/c++/12/bits/ops.h:45:23: error: {message}\n\
         \x20  45 |   return a < b;\n"
    )
}

#[test]
fn one_template_mistake_is_one_finding_at_the_user_s_line() {
    let log = instantiation("cart.cpp", "no match for ‘operator<’")
        + "/usr/include/c++/12/bits/ops.h:47:2: error: with no chain of its own\n"
        + &instantiation("cart.cpp", "static assertion failed")
        + &instantiation("tax.cpp", "no match for ‘operator<’");
    let job = job_in(&log);
    let errors = errors(&job);
    assert_eq!(
        errors.iter().map(|error| place(error)).collect::<Vec<_>>(),
        ["cart.cpp:16", "tax.cpp:16"]
    );
    assert_ne!(errors[0]["signature"], errors[1]["signature"]);
    assert_eq!(errors[0]["targets"], json!(["cart.cpp"]));
    let wanted = [
        "- ops.h:45 library",
        "std::sort algo.h:18 library",
        "- cart.cpp:16 own",
        "- algorithm:60 library",
        "- cart.cpp:1 own",
    ];
    assert_eq!(frames(errors[0]), wanted);
}

#[test]
fn a_trace_is_innermost_first_in_any_language() {
    let python = "\
        Traceback (most recent call last):\n\
        \x20 File \"cart.py\", line 9, in total\n\
        \x20   load()\n\
        \x20 File \"/usr/lib/python3.12/json.py\", line 3, in load\n\
        KeyError: 'tea'\n";
    assert_eq!(
        frames(&cause_in(python)),
        ["load json.py:3 library", "total cart.py:9 own"]
    );

    let java = "\
        Exception in thread \"main\" java.lang.IllegalStateException: no till\n\
        \tat shop.Main.main(Main.java:2)\n\
        Caused by: java.io.IOException: shut\n\
        \tat java.base/java.io.File.open(File.java:6)\n\
        \tat shop.Till.open(Till.java:4)\n";
    let wanted = [
        "java.io.File.open File.java:6 library",
        "shop.Till.open Till.java:4 own",
        "shop.Main.main Main.java:2 own",
    ];
    assert_eq!(frames(&cause_in(java)), wanted);

    let go = "\
        panic: no till\n\n\
        goroutine 1 [running]:\n\
        example.com/shop/cart.(*Cart).Add(0x1)\n\
        \t/src/cart.go:4 +0x61\n";
    assert_eq!(frames(&cause_in(go)), ["cart.(*Cart).Add cart.go:4 own"]);

    let asan = "\
        ==4==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\n\
        \x20   #0 0x55 in std::max(int) /usr/include/c++/12/algo.h:259\n\
        \x20   #1 0x56 in Cart::add() /src/cart.cpp:7:3\n\
        SUMMARY: AddressSanitizer: heap-use-after-free\n";
    assert_eq!(
        frames(&cause_in(asan)),
        [
            "std::max(int) algo.h:259 library",
            "Cart::add() cart.cpp:7 own"
        ]
    );
}

#[test]
fn the_thread_that_crashed_comes_first() {
    let log = "\
        Fatal Python error: Aborted\n\n\
        Thread 0x01 (most recent call first):\n\
        \x20 File \"idle.py\", line 2 in wait\n\n\
        Current thread 0x02 (most recent call first):\n\
        \x20 File \"cart.py\", line 5 in total\n";
    assert_eq!(place(&cause_in(log)), "cart.py:5");
}

#[test]
fn a_cmake_error_is_whole_and_at_the_user_s_call() {
    let cause = cause_in(
        "CMake Error at /usr/share/cmake-3.25/Modules/Check.cmake:70 (message):\n\
         \x20 The compiler\n\n\
         \x20   \"/bin/cc\"\n\n\
         \x20 is not able to\n\
         \x20 compile.\n\n\
         \x20 More advice.\n\
         Call Stack (most recent call first):\n\
         \x20 src/CMakeLists.txt:2 (project)\n",
    );
    assert_eq!(
        cause["message"],
        "The compiler \"/bin/cc\" is not able to compile."
    );
    assert_eq!(place(&cause), "src/CMakeLists.txt:2");
}

#[test]
fn errors_in_library_headers_follow_from_the_one_above_them() {
    let log = "\
cart.cpp:4:29: error: use of deleted function ‘std::map<K>::map()’
/usr/include/c++/12/bits/map.h:141:7: error: use of deleted function ‘std::table<K>::table()’
/usr/include/c++/12/bits/table.h: In instantiation of ‘std::table<K>::~table()’:
/usr/include/c++/12/bits/map.h:102:11:   required from here
/usr/include/c++/12/bits/table.h:15:21: error: static assertion failed
/usr/include/c++/12/bits/ops.h: In instantiation of ‘bool less(T)’:
cart.cpp:7:12:   required from here
/usr/include/c++/12/bits/ops.h:45:23: error: no match for ‘operator<’
";
    let job = job_in(log);
    assert_eq!(
        reasons(&job),
        [
            "use of deleted function ‘std::map<K>::map()’ at cart.cpp:4 for cart.cpp",
            "no match for ‘operator<’ at cart.cpp:7 for cart.cpp"
        ]
    );
}

/// `file:line`, `file`, or nothing.
fn place_in(log: &str) -> String {
    let location = &cause_in(&failed_trace(log))["location"];
    match (location.is_null(), location["line"].as_u64()) {
        (true, _) => String::new(),
        (_, Some(line)) => format!("{}:{line}", string(&location["file"])),
        (_, None) => string(&location["file"]).to_owned(),
    }
}

#[test]
fn a_place_is_found_above_or_below_in_any_common_spelling() {
    for (log, place) in [
        (
            "src/Cart.svelte:30:5\nError: no such export\n",
            "src/Cart.svelte:30",
        ),
        (
            "File \"lib/cart.ml\", line 18, characters 4-7:\n18 |   fee\n       ^^^\nError: Unbound value fee\n",
            "lib/cart.ml:18",
        ),
        (
            "Error: no such export\n   ╭─[ src/cart.ts:3:21 ]\n",
            "src/cart.ts:3",
        ),
        (
            "Error: a key is given twice in conf/shop.yml (Line 25)\n",
            "conf/shop.yml:25",
        ),
        (
            "SyntaxError: /src/cart.js: Unexpected token (12:5)\n",
            "/src/cart.js:12",
        ),
        (
            "res/strings.xml: error: a name is given twice\n",
            "res/strings.xml",
        ),
        (
            "* Where:\nBuild file '/src/build.gradle' line: 27\n\n* What went wrong:\nNo key was given\n",
            "/src/build.gradle:27",
        ),
        (
            "[ERROR] /C:/Users/Shop/Cart.java:[19,13] incompatible types\n",
            "C:/Users/Shop/Cart.java:19",
        ),
        (
            "TypeError: no fee\n    at add (C:\\My Shop\\src\\cart.js:4:9)\n",
            "C:\\My Shop\\src\\cart.js:4",
        ),
        (
            "     1>C:\\shop\\Cart.cs(3,9): error CS0103: no such name [C:\\shop\\Shop.csproj]\n",
            "C:\\shop\\Cart.cs:3",
        ),
        (
            "make: nasm: No such file or directory\nmake: *** [Makefile:32: boot.o] Error 127\n",
            "Makefile:32",
        ),
    ] {
        assert_eq!(place_in(log), place, "{log}");
    }
}

#[test]
fn the_project_s_own_file_comes_before_a_library_s() {
    for (log, place) in [
        (
            "CMake Error at /usr/share/cmake/Modules/FindTill.cmake:23 (message):\n  Could NOT find Till\n\
             Call Stack (most recent call first):\n  CMakeLists.txt:9 (find_package)\n",
            "CMakeLists.txt:9",
        ),
        (
            "com.acme.CartTest.adds -- Time elapsed: 0.1 s <<< ERROR!\njava.io.IOException: locked\n\
             \tat io.example.till.Till.open(Till.java:43)\n\tat com.acme.Cart.add(Cart.java:7)\n",
            "Cart.java:7",
        ),
        (
            "1) CartTest::testAdds\nno fee\n\nD:\\My Shop\\vendor\\till\\Till.php:94\nD:\\My Shop\\tests\\CartTest.php:30\n",
            "D:\\My Shop\\tests\\CartTest.php:30",
        ),
        (
            "FAIL src/cart.test.ts\n  ● Test suite failed to run\n\n    no such plugin\n\n      at load (node_modules/babel/load.js:5:2)\n",
            "src/cart.test.ts",
        ),
        (
            "______ ERROR collecting test_cart.py ______\n/usr/lib/python3.11/ast.py:50: in parse\n    return compile(source)\n\
             E     File \"/src/test_cart.py\", line 4\nE       def test_adds(:\nE                     ^\nE   SyntaxError: invalid syntax\n",
            "/src/test_cart.py:4",
        ),
    ] {
        assert_eq!(place_in(log), place, "{log}");
    }
}

#[test]
fn what_is_no_file_is_no_place() {
    for log in [
        "/home/runner/work/_temp/0a1b-2c3d.sh: line 1: cmkae: command not found\n",
        "/bin/bash: line 1: cd: shop: No such file or directory\n",
        "72:9: error: Undefined variable 'fee'\n",
        "Error: nothing listens on db.example.com:5432\n",
        "Error: nothing listens on redis.default.svc:6379\n",
        "Error: cart.total(3) is negative\n",
        "Error: no canvas\n    at draw (http://localhost:3000/bundle.js:29:13)\n",
    ] {
        assert_eq!(place_in(log), "", "{log}");
    }
}

#[test]
fn a_path_keeps_its_blanks_and_brackets() {
    let gcc = "C:\\Program Files (x86)\\my shop\\a.c:1:19: error: 'fee' undeclared\n";
    assert_eq!(place_in(gcc), "C:\\Program Files (x86)\\my shop\\a.c:1");
    let node = "Error: no till\n    at total (/src/my shop/cart.js:4:7)\n";
    assert_eq!(place_in(node), "/src/my shop/cart.js:4");
}

#[test]
fn a_heading_yields_to_the_statement_under_it() {
    for (log, message) in [
        (
            "Error: Compilation failed:\n\nthe ledger has no page 3\n",
            "the ledger has no page 3",
        ),
        (
            "error: ledger could not be loaded\n  For more information, see the manual.\n  page 3 is torn\n",
            "page 3 is torn",
        ),
        (
            "error during build:\nBuild failed with 1 error:\n\n[MISSING_EXPORT] \"fee\" is not exported by \"money.ts\".\n    at build (/src/node_modules/vite/cli.js:1:2)\n",
            "[MISSING_EXPORT] \"fee\" is not exported by \"money.ts\".",
        ),
        (
            "Cart.java:3: error: cannot find symbol\n\n    fee();\n    ^\n  symbol:   method fee()\n",
            "cannot find symbol: method fee()",
        ),
        (
            "Traceback (most recent call last):\n  File \"till.py\", line 3, in <module>\n    assert till.is_open\nAssertionError\n",
            "assert till.is_open (AssertionError)",
        ),
        (
            "  ● adds\n\n    expect(received).toBe(expected)\n\n    Expected: 3\n    Received: 2\n",
            "adds: expected 3, got 2 (expect(received).toBe(expected))",
        ),
        (
            "error: failed to run custom build command for `shop v0.1.0`\n\nCaused by:\n  process didn't exit successfully: `build` (exit code: 1)\n  --- stdout\n  reading icons\n  `icon.ico` not found\n",
            "`icon.ico` not found (failed to run custom build command for `shop v0.1.0`)",
        ),
    ] {
        assert_eq!(cause_in(&failed_trace(log))["message"], message, "{log}");
    }
}

#[test]
fn a_message_that_ends_in_a_colon_goes_on() {
    let log =
        failed_trace("error: no ledger is in any of these folders:\n    /srv/books, /opt/books\n");
    let message = "no ledger is in any of these folders: /srv/books, /opt/books";
    assert_eq!(cause_in(&log)["message"], message);
}

fn traceback(line: u32, exception: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"till.py\", line {line}, in <module>\n    open()\n{exception}\n"
    )
}

const HANDLING: &str = "\nDuring handling of the above exception, another exception occurred:\n\n";

#[test]
fn a_python_exception_that_was_caught_is_no_cause_of_the_handler_s() {
    let caught = traceback(2, "KeyError: 'tea'") + HANDLING;
    let cause = cause_in(&(caught.clone() + &traceback(4, "ValueError: tea has no price")));
    assert_eq!(
        cause["message"],
        "ValueError: tea has no price (while handling KeyError: 'tea')"
    );
    assert_eq!(cause["location"]["line"], 4);

    let cause = cause_in(&(caught + &traceback(4, "RuntimeError: Build failed")));
    assert_eq!(
        cause["message"],
        "KeyError: 'tea' (RuntimeError: Build failed)"
    );

    let under_pytest = format!(
        "____ test_tea ____\nE   KeyError: 'tea'\n\ntill.py:2: KeyError\n{HANDLING}\
         E   ValueError: tea has no price\n\ntill.py:4: ValueError\n"
    );
    let cause = cause_in(&under_pytest);
    assert_eq!(cause["message"], "test_tea: ValueError: tea has no price");
    assert_eq!(cause["location"]["line"], 4);
}

#[test]
fn a_cause_that_is_only_a_class_s_name_follows_the_sentence_that_wraps_it() {
    let log = "Exception in thread \"main\" java.lang.IllegalStateException: TILL is not set\n\
               \tat shop.Till.open(Till.java:4)\n\
               Caused by: java.lang.NullPointerException\n\
               \tat shop.Till.read(Till.java:9)\n";
    let message = "java.lang.IllegalStateException: TILL is not set; caused by java.lang.NullPointerException";
    assert_eq!(cause_in(log)["message"], message);
}

#[test]
fn values_of_several_lines_are_told_by_their_first_difference() {
    for (changes, reason) in [
        (
            "    -   \"fee\": 3,\n    +   \"fee\": 2,\n",
            "expected \"fee\": 3, got \"fee\": 2",
        ),
        ("    -   \"fee\": 3,\n", "missing \"fee\": 3"),
        ("    +   \"tip\": 1,\n", "unexpected \"tip\": 1"),
    ] {
        let log = format!(
            "  ● adds\n\n    expect(received).toEqual(expected)\n\n    - Expected  - 1\n    + Received  + 1\n\n      \
             Object {{\n        \"count\": 1,\n{changes}      }}\n"
        );
        let message = format!("adds: {reason} (expect(received).toEqual(expected))");
        assert_eq!(cause_in(&log)["message"], message);
    }
}

#[test]
fn node_s_dump_of_an_error_s_fields_gives_a_reason_only_if_it_lists_errors() {
    let died = |error: &str, fields: &str| {
        format!("{error}\n    at total (/src/cart.js:1:19) {{\n{fields}}}\n\nNode.js v22.1.0\n")
    };
    let assertion = "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:";
    let log = died(
        &format!("{assertion}\n\n1 !== 2\n"),
        "  generatedMessage: true,\n",
    );
    assert_eq!(
        cause_in(&log)["message"],
        format!("{assertion} expected 2, got 1")
    );

    let log = died(
        "AggregateError: 2 errors",
        "  [errors]: [\n    Error: cart.svg is empty\n  ]\n",
    );
    assert_eq!(
        cause_in(&log)["message"],
        "Error: cart.svg is empty (AggregateError: 2 errors)"
    );
}

#[test]
fn a_frame_that_a_runner_quotes_is_no_reason() {
    let log = "____ test_pays ____\n\
               E   pool.WorkerError:\n\
               E   Traceback (most recent call last):\n\
               E     File \"/usr/lib/python3/pool.py\", line 6, in run\n\
               E       work()\n";
    let cause = cause_in(log);
    assert_eq!(cause["message"], "test_pays: pool.WorkerError:");
    assert_eq!(cause["guess"], true);
}

#[test]
fn the_deepest_reason_of_a_chain_is_the_message() {
    let finding = cause_in(
        "* What went wrong:\n\
         Execution failed for task ':sign'.\n\
         > A failure occurred\n\
         \x20  > No key was given\n",
    );
    assert_eq!(
        finding["message"],
        "No key was given (Execution failed for task ':sign')"
    );
}

const CLOSING: &str = "Writing the report\nSome steps have failed\nDone in 4 s\n";

#[test]
fn an_error_is_found_by_its_structure() {
    for (output, message) in [
        (
            "adds an item ==> FAILED\n    the total is 2\n",
            "adds an item: the total is 2",
        ),
        (
            "1) adds an item\nassertion does not hold\n",
            "adds an item: assertion does not hold",
        ),
        ("cart.shop:12:3 no such price\n", "no such price"),
        (
            "adds an item\n  Expected: 3\n  Got: 2\n",
            "expected 3, got 2",
        ),
        (
            "--- a/cart.shop\n+++ b/cart.shop\n@@ -1 +1 @@\n-a\n+b\n",
            "cart.shop differs",
        ),
        (
            "TillError no key\n    at open (till.shop:4)\n",
            "TillError no key",
        ),
    ] {
        let finding = cause_in(&failed_trace(&format!("Starting\n\n{output}\n{CLOSING}")));
        assert_eq!(finding["message"], message, "{finding}");
    }
}

#[test]
fn a_compiler_is_read_in_any_language() {
    let snippet = "    3 |   return fee;\n      |          ^~~\n";
    let warning = format!("a.c:2:7: Warnung: nicht verwendet [-Wunused-variable]\n{snippet}");
    for (word, is_guess) in [("Fehler", false), ("ошибка", false), ("kesalahan", true)] {
        let finding = cause_in(&format!(
            "{warning}b.c:3:10: {word}: »fee«\n{snippet}make: *** [b.o] {word} 1\n"
        ));
        assert_eq!(finding["message"], "»fee«", "{finding}");
        assert_eq!(finding["location"]["file"], "b.c");
        assert_eq!(finding["guess"], is_guess);
    }
}

const ESLINT: &str = "
/src/shop/cart.js
  2:7   error    'spare' is assigned a value but never used  no-unused-vars
  3:1   warning  Unexpected console statement                no-console
  4:12  error    'fee' is not defined                        no-undef

C:\\My Shop\\till.js
  9:1  error  'sum' is not defined  no-undef

✖ 4 problems (3 errors, 1 warning)
";

const PHPCS: &str = "
FILE: /src/Cart.php
----------------------------------------------------------------------
FOUND 2 ERRORS AFFECTING 2 LINES
----------------------------------------------------------------------
 2 | ERROR | [x] Opening brace should be on a
   |       |     new line
 7 | ERROR | [ ] Missing function doc comment
----------------------------------------------------------------------
";

const PHPSTAN: &str = " ------ ---------------------------------
  Line   src/Cart.php
 ------ ---------------------------------
  7      Undefined variable: $total
  12     Undefined variable: $fee
 ------ ---------------------------------

 [ERROR] Found 2 errors
";

const SHELLCHECK: &str = "
In build.sh line 2:
cd $1
^---^ SC2164 (warning): Use 'cd ... || exit' in case cd fails.
   ^-- SC2086 (info): Double quote to prevent globbing and word splitting.
";

const NEXT: &str = "./app/cart/page.tsx
3:7  Error: 'spare' is assigned a value but never used.  no-unused-vars
8:1  Error: 'fee' is not defined.  no-undef
";

/// The places of the cause and the other errors, in order.
fn places(job: &Value) -> Vec<String> {
    errors(job).into_iter().map(place).collect()
}

#[test]
fn each_error_is_a_finding_at_its_own_place() {
    for (log, wanted) in [
        (
            ESLINT,
            &[
                "/src/shop/cart.js:2",
                "/src/shop/cart.js:4",
                "C:\\My Shop\\till.js:9",
            ][..],
        ),
        (PHPCS, &["/src/Cart.php:2", "/src/Cart.php:7"]),
        (PHPSTAN, &["src/Cart.php:7", "src/Cart.php:12"]),
        (SHELLCHECK, &["build.sh:2", "build.sh:2"]),
        (NEXT, &["./app/cart/page.tsx:3", "./app/cart/page.tsx:8"]),
    ] {
        assert_eq!(places(&job_in(log)), wanted, "{log}");
    }
}

#[test]
fn an_error_far_down_a_file_s_list_has_that_file() {
    let errors: String = (1..=20_000)
        .map(|line| format!("  {line}:1  error  Missing semicolon  semi\n"))
        .collect();
    let job = job_in(&format!("/src/shop/cart.js\n{errors}"));
    assert_eq!(places(&job)[199], "/src/shop/cart.js:200");
    assert_eq!(job["omitted"], 20_000 - 201);
}

#[test]
fn an_error_under_warnings_that_are_not_read_has_their_file_and_only_its_own_line() {
    let warning = |line| format!("  {line}:1  warning  Unexpected console statement  no-console\n");
    for count in [3, 2500] {
        let unread: String = (1..=30_000).map(warning).collect();
        let above: String = (1..=count).map(warning).collect();
        let error = "  9999:1  error  Missing semicolon  semi\n";
        let job = job_in(&format!(
            "/src/till.js\n{unread}\n/src/cart.js\n{above}{error}"
        ));
        let error = errors(&job)[0];
        assert_eq!(place(error), "/src/cart.js:9999");
        assert_eq!(error["first_line"], error["line"]);
    }
}

#[test]
fn like_errors_in_like_named_files_are_each_listed() {
    let log = "api/cart.py:1:1: F401 'os' imported but unused\nshop/web/cart.py:1:1: F401 'os' imported but unused\n";
    assert_eq!(
        places(&job_in(log)),
        ["api/cart.py:1", "shop/web/cart.py:1"]
    );
    let text = text_on(log);
    assert_has(
        &text,
        &["at   api/cart.py:1:1\n  also shop/web/cart.py:1:1\n"],
    );
}

#[test]
fn shellcheck_s_error_comes_before_its_advice() {
    let log = format!(
        "{SHELLCHECK}\n\nIn build.sh line 5:\njobs = 3\n     ^-- SC2283 (error): Remove spaces around = to assign.\n"
    );
    assert_eq!(places(&job_in(&log))[0], "build.sh:5");
}
