"""The manual's workflows, as they stand there, under the programs that run such files locally."""

import os
from pathlib import Path

from harness.install import Environment, conda_prefix, npm_prefix
from harness.project import GROUND

from .bench import BROKEN_CART, Bench, failure_with

MANUAL = GROUND.parent.parent / "docs/ci.md"
ACT = ["act==0.2.87"]
GITLAB_CI_LOCAL = ["gitlab-ci-local@4.75.1"]
ITS_NEEDS = ["nodejs=22", "rsync"]


def start_project(bench: Bench, file: str) -> None:
    """The manual's workflow is the block of code whose first line names `file`."""
    workflow = MANUAL.read_text().partition(f"```yaml\n# {file}\n")[2].partition("```")[0]
    bench.start_project({file: workflow})
    bench.git("remote", "add", "origin", "https://forge.invalid/dev/shop.git")


def with_programs(bench: Bench, prefixes: list[Path]) -> Environment:
    folders = [bench.whyred.parent, *(prefix / "bin" for prefix in prefixes)]
    return {"PATH": os.pathsep.join([*map(str, folders), bench.environment["PATH"]])}


def check_act(bench: Bench) -> None:
    start_project(bench, ".github/workflows/build.yml")
    environment = with_programs(bench, [conda_prefix(ACT, dict(os.environ))]) | {"ACT_DISABLE_VERSION_CHECK": "1"}
    # Without these options, act wants Docker and listens on the machine's outer address.
    act = ["act", "push", "-P", "ubuntu-latest=-self-hosted", "--no-cache-server", "--action-offline-mode"]
    bench.expect("the status of a good build", bench.run(act, environment).returncode, 0)

    bench.commit("Rename the price", {"cart.c": BROKEN_CART})
    done = bench.run(act, environment)
    bench.expect("the status of a broken build", done.returncode, 1)
    bench.expect("the number of annotations", done.stdout.count("::error "), 1)
    bench.expect_in("the annotation", done.stdout, "::error file=cart.c,line=2,col=12,title=Cause (compile) in make::")
    bench.expect_in("the job's summary", done.stdout.partition("Summary - ")[2], "At `cart.c:2:12`")
    check_own_log(bench, done.stdout)


def check_gitlab_ci_local(bench: Bench) -> None:
    start_project(bench, ".gitlab-ci.yml")
    node = conda_prefix(ITS_NEEDS, dict(os.environ))
    environment = with_programs(bench, [node, npm_prefix(GITLAB_CI_LOCAL, dict(os.environ))])
    words = ["gitlab-ci-local", "--force-shell-executor", "--shell-isolation", "--no-color"]
    bench.expect("the status of a good build", bench.run(words, environment).returncode, 0)

    bench.commit("Rename the price", {"cart.c": BROKEN_CART})
    done = bench.run(words, environment)
    bench.expect("the status of a broken build", done.returncode, 1)
    bench.expect_in(
        "the end of the job's log", done.stdout.partition("after_script")[2] or done.stdout, "at   cart.c:2:12"
    )
    artifact = bench.checkout / ".gitlab-ci-local/artifacts/build/whyred.md"
    bench.expect_in("the artifact", artifact.read_text() if artifact.is_file() else "", "At `cart.c:2:12`")
    check_own_log(bench, done.stdout + done.stderr)


def check_own_log(bench: Bench, printed: str) -> None:
    """The program puts a prefix of its own before each line."""
    log = bench.folder / "local.log"
    log.write_text(printed)
    report = bench.report([str(log)], {})
    cause = report["runs"][0]["jobs"][0]["findings"][0]
    bench.expect("the place in its log", (cause["location"] or {}).get("file"), "cart.c")
    bench.expect("the failure in its log", bool(failure_with(report, "undeclared")), True)
