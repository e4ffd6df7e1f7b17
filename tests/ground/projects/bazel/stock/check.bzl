"""A test that is a shell script, and is told how it was built."""

_LAUNCHER = """#!/bin/sh
echo '{label}' >> "$GROUND_MARKS"
MODE={mode} SEASON={season} PLATFORM={platform} exec sh {script}
"""

def _check_test(ctx):
    launcher = ctx.actions.declare_file(ctx.label.name + ".run")
    ctx.actions.write(launcher, is_executable = True, content = _LAUNCHER.format(
        label = "{}:{}".format(ctx.label.package or "stock", ctx.label.name),
        mode = ctx.var["COMPILATION_MODE"],
        season = ctx.var.get("season", "none"),
        platform = ctx.fragments.platform.platform.name,
        script = ctx.file.script.short_path,
    ))
    return DefaultInfo(executable = launcher, runfiles = ctx.runfiles([ctx.file.script]))

check_test = rule(
    implementation = _check_test,
    attrs = {"script": attr.label(allow_single_file = True)},
    fragments = ["platform"],
    test = True,
)
