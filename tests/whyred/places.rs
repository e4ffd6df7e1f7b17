//! A cause's place is found wherever its lines give it, and is a real one.

use crate::json::{cause_in, string};
use crate::logs::failed_trace;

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
