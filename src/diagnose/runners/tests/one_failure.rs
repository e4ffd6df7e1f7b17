//! One small run of each test runner: its counts, its failed test by full id, and the values of the assertion.

use serde_json::json;

use super::{counts, ids};
use crate::testing::json::{errors, job_in};

/// Each log has two tests that pass, and one that fails because it wanted 3 and got 2.
const ONE_FAILURE: [(&str, &str); 17] = [
    ("test_cart.py::Cart::test_adds[a - b]", "\
______ Cart.test_adds[a - b] ______
test_cart.py:8: in test_adds
    assert 3 == total()
E   assert 3 == 2
E    +  where 2 = total()
====== short test summary info ======
FAILED test_cart.py::Cart::test_adds[a - b] - assert 3 == 2
====== 1 failed, 2 passed in 0.07s ======
"),
    ("shop.test_cart.Cart.test_adds", "\
======================================================================
FAIL: test_adds (shop.test_cart.Cart)
----------------------------------------------------------------------
Traceback (most recent call last):
  File \"test_cart.py\", line 8, in test_adds
AssertionError: 2 != 3

----------------------------------------------------------------------
Ran 3 tests in 0.003s

FAILED (failures=1)
"),
    ("shop.CartTest.adds", "\
[INFO] Running shop.CartTest
[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! - in shop.CartTest
[ERROR] adds(shop.CartTest)  Time elapsed: 0.018 s  <<< FAILURE!
java.lang.AssertionError: expected:<3> but was:<2>
\tat shop.CartTest.adds(CartTest.java:3)

[ERROR] Failures:
[ERROR]   CartTest.adds:3 expected:<3> but was:<2>
[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0
"),
    ("CartTest > adds()", "\
CartTest > adds() FAILED
    org.opentest4j.AssertionFailedError: expected: <3> but was: <2>
        at app//shop.CartTest.adds(CartTest.java:3)

3 tests completed, 1 failed
"),
    ("shop.CartTest.testAdds", "\
Buildfile: build.xml
    [junit] Testsuite: shop.CartTest
    [junit] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 sec
    [junit] Testcase: testAdds took 0.01 sec
    [junit] \tFAILED
    [junit] junit.framework.AssertionFailedError: expected:<3> but was:<2>
"),
    ("cart.test.js › cart › adds", "\
FAIL cart.test.js
  ● cart › adds

    expect(received).toBe(expected)

    Expected: 3
    Received: 2

      at Object.toBe (cart.test.js:3:42)

Tests:       1 failed, 2 passed, 3 total
"),
    ("cart.test.ts > cart > adds", "\
RUN  v3.0.0 /src
 FAIL  cart.test.ts > cart > adds
AssertionError: expected 2 to be 3 // Object.is equality
 ❯ cart.test.ts:3:42
⎯⎯⎯⎯⎯⎯[1/1]⎯
      Tests  1 failed | 2 passed (3)
"),
    ("shop cart adds", "\
> mocha
  2 passing (9ms)
  1 failing

  1) shop
       cart
         adds:
     AssertionError: expected 2 to equal 3
      at Context.<anonymous> (test/cart.js:4:31)
"),
    ("shop/cart.TestAdds/one", "\
=== RUN   TestAdds
=== RUN   TestAdds/one
    cart_test.go:9: got 2, want 3
=== RUN   TestAdds/two
    cart_test.go:7: error: only logged
=== RUN   TestAdds/six
--- FAIL: TestAdds (0.00s)
    --- FAIL: TestAdds/one (0.00s)
    --- PASS: TestAdds/two (0.00s)
    --- PASS: TestAdds/six (0.00s)
FAIL
FAIL\tshop/cart\t0.007s
"),
    ("cart::adds", "\
running 3 tests
test cart::adds ... FAILED

---- cart::adds stdout ----
thread 'cart::adds' panicked at src/cart.rs:4:24:
assertion `left == right` failed
  left: 2
 right: 3

failures:
    cart::adds

test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out
"),
    ("./spec/cart_spec.rb:2", "\
Failures:

  1) Cart adds
     Failure/Error: expect(total).to eq(3)

       expected: 3
            got: 2
     # ./spec/cart_spec.rb:3:in `block (2 levels) in <top (required)>'

3 examples, 1 failure

rspec ./spec/cart_spec.rb:2 # Cart adds
"),
    ("CartTest#test_adds", "\
Failure:
CartTest#test_adds [test/cart_test.rb:4]:
Expected: 3
  Actual: 2

3 runs, 3 assertions, 1 failures, 0 errors, 0 skips
"),
    ("CartTest::testAdds", "\
1) CartTest::testAdds
Failed asserting that 2 is identical to 3.

/src/tests/CartTest.php:4

FAILURES!
Tests: 3, Assertions: 3, Failures: 1.
"),
    ("Shop.CartTests.Adds", "\
Starting test execution, please wait...
  Failed Shop.CartTests.Adds [12 ms]
  Error Message:
   Assert.Equal() Failure: Values differ
Expected: 3
Actual:   2
Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3
"),
    ("adds an item", "\
-------------------------------------------------------------------------------
adds an item
-------------------------------------------------------------------------------
cart.cpp:4
...............................................................................

cart.cpp:4: FAILED:
  REQUIRE( 3 == total() )
with expansion:
  3 == 2

test cases: 3 | 2 passed | 1 failed
"),
    ("adds: one item", "\
cart.cpp:6:
TEST CASE:  adds: one item

cart.cpp:7: ERROR: CHECK( total() == 3 ) is NOT correct!
  values: CHECK( 2 == 3 )

[doctest] test cases: 3 | 2 passed | 1 failed | 0 skipped
"),
    ("adds an item", "\
1..3
ok 1 - opens
not ok 2 - adds an item
#   at t/cart.t line 3.
#          got: 2
#     expected: 3
ok 3 - closes
"),
];

#[test]
fn every_runner_gives_its_counts_its_failed_test_and_its_values() {
    for (id, log) in ONE_FAILURE {
        let job = job_in(log);
        assert_eq!(ids(&job, "failed"), [id], "{log}");
        assert_eq!(counts(&job), json!([2, 1, 0]), "{log}");
        let [cause] = errors(&job)[..] else {
            panic!("{log}{:#}", job["findings"]);
        };
        let answer = json!([cause["targets"], cause["expected"], cause["actual"]]);
        assert_eq!(answer, json!([[id], "3", "2"]), "{log}");
        assert_eq!(job["tests"]["results"][0]["signature"], cause["signature"]);
    }
}
