# The set-up copies the scripts here from Bazel's installation.
load(":default_test_toolchain.bzl", "empty_toolchain")

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "default_test_toolchain_type")

empty_toolchain(name = "empty")

toolchain(
    name = "default_test_toolchain",
    toolchain = ":empty",
    toolchain_type = ":default_test_toolchain_type",
)

[filegroup(
    name = name,
    srcs = [script],
) for name, script in {
    "collect_coverage": "dummy.sh",
    "coverage_report_generator": "dummy.sh",
    "coverage_support": "dummy.sh",
    "runtime": "test-setup.sh",
    "test_setup": "test-setup.sh",
    "test_wrapper": "dummy.sh",
    "test_xml_generator": "generate-xml.sh",
    "xml_writer": "dummy.sh",
}.items()]
