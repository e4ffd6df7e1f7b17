load("@stock//:check.bzl", "check_test")

check_test(
    name = "total_test",
    script = "total.sh",
)

check_test(
    name = "total_test_abroad",
    script = "abroad.sh",
)
