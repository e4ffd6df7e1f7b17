load(":check.bzl", "check_test")

check_test(
    name = "total_test",
    script = "total.sh",
)
