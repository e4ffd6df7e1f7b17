# The set-up copies local.bzl here from Bazel's installation.
