//! A finding's place is the user's own line, however deep in a library the error is.

use serde_json::{Value, json};

use crate::json::{cause_in, errors, job_in, list, place, reasons, string};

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
