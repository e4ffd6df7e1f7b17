platform(
    name = "host_platform",
    visibility = ["//visibility:public"],
)
