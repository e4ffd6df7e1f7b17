//! Test runners' logs in, tests and their results out.

mod counts;
mod ids;
mod one_failure;
mod outcomes;
mod reasons;

use serde_json::{Value, json};

use crate::testing::json::{list, string};

const GTEST_START: &str = "\
[==========] Running 2 tests from 1 test suite.
[ RUN      ] Cart.Opens
cart.cpp:3:1: error: this is only printed
[       OK ] Cart.Opens (0 ms)
[ RUN      ] Cart.Adds
";

fn ids<'a>(job: &'a Value, status: &str) -> Vec<&'a str> {
    let results = list(&job["tests"]["results"]).iter();
    let wanted = results.filter(|result| result["status"] == status);
    wanted.map(|result| string(&result["id"])).collect()
}

fn counts(job: &Value) -> Value {
    let tests = &job["tests"];
    json!([tests["passed"], tests["failed"], tests["skipped"]])
}
