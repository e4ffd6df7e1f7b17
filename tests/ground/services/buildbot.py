"""A real Buildbot master and worker, whose build is also reached as a check of a commit on Gitea."""

import os
from contextlib import ExitStack

from harness.install import output_of, virtual_environment

from . import gitea
from .bench import BRANCH, BROKEN_CART, Bench, Json, call, failure_with, free_port, serving, statuses, wait_for

PACKAGES = ["buildbot==4.3.0", "buildbot-worker==4.3.0", "buildbot-www==4.3.0"]
# Without `buildbotNetUsageData` and the interfaces, Buildbot reports to its makers and listens on every address.
MASTER = """
from buildbot.plugins import schedulers, steps, util, worker
from twisted.internet import defer

class Tests(steps.BuildStep):
    category, unit, results_of_tests = None, None, {{}}

    @defer.inlineCallbacks
    def run(self):
        result_set = yield self.addTestResultSet("tests", self.category, self.unit)
        for name, value in self.results_of_tests.items():
            self.addTestResult(result_set, value, test_name=name)
        return util.FAILURE

class AllTests(Tests):
    category, unit, results_of_tests = "pass_fail", "boolean", {{"adds": "1", "rounds": "0", "taxes": "1"}}

class FailedTests(Tests):
    category, unit, results_of_tests = "fail_only", "message", {{"ships": "expected 3 parcels, got 2"}}

def builder(name, *its_steps):
    return util.BuilderConfig(name=name, workernames=["one"], factory=util.BuildFactory(its_steps))

builders = [
    builder(
        "linux",
        steps.Git(repourl="{repository}", mode="full"),
        steps.ShellCommand(name="lint", command=["make", "lint"], flunkOnFailure=False),
        steps.ShellCommand(name="compile", command=["make"]),
    ),
    builder("all", steps.Trigger(schedulerNames=["children"], waitForFinish=True)),
    builder("tests", AllTests(name="unit", flunkOnFailure=True)),
    builder("failures", FailedTests(name="unit", flunkOnFailure=True)),
]
BuildmasterConfig = dict(
    buildbotNetUsageData=None,
    buildbotURL="{root}/",
    www=dict(port="tcp:{web_port}:interface=127.0.0.1"),
    protocols=dict(pb=dict(port="tcp:{worker_port}:interface=127.0.0.1")),
    workers=[worker.Worker("one", "made-up")],
    schedulers=[
        schedulers.ForceScheduler(name="force", builderNames=[each.name for each in builders]),
        schedulers.Triggerable(name="children", builderNames=["linux"]),
    ],
    builders=builders,
)
"""


def start(bench: Bench, servers: ExitStack) -> str:
    """Returns the master's address."""
    programs = virtual_environment(PACKAGES, dict(os.environ)) / "bin"
    web_port, worker_port = free_port(), free_port()
    root = f"http://127.0.0.1:{web_port}"
    master, worker = bench.folder / "master", bench.folder / "worker"
    output_of([str(programs / "buildbot"), "create-master", str(master)], bench.environment)
    settings = MASTER.format(repository=bench.checkout, root=root, web_port=web_port, worker_port=worker_port)
    (master / "master.cfg").write_text(settings)
    login = [f"127.0.0.1:{worker_port}", "one", "made-up"]
    output_of([str(programs / "buildbot-worker"), "create-worker", str(worker), *login], bench.environment)
    servers.enter_context(serving([str(programs / "buildbot"), "start", "--nodaemon"], master, bench.environment))
    wait_for("Buildbot", lambda: call(f"{root}/api/v2/forceschedulers")["forceschedulers"])
    servers.enter_context(
        serving([str(programs / "buildbot-worker"), "start", "--nodaemon"], worker, bench.environment)
    )
    return root


def build(root: str, builder: str, branch: str) -> str:
    """Returns the page of a new build, once that has ended."""
    builder_id = call(f"{root}/api/v2/builders/{builder}")["builders"][0]["builderid"]
    order = {"jsonrpc": "2.0", "id": 1, "method": "force", "params": {"builderid": str(builder_id), "branch": branch}}
    _, requests = call(f"{root}/api/v2/forceschedulers/force", order)["result"]
    ended = f"{root}/api/v2/buildrequests/{requests[str(builder_id)]}/builds?complete=true"
    number = wait_for(f"a build of {builder}", lambda: call(ended)["builds"])[0]["number"]
    return f"{root}/#/builders/{builder_id}/builds/{number}"


def causes(report: Json) -> list[str]:
    findings = [finding for job in report["runs"][-1]["jobs"] for finding in job["findings"]]
    return [finding["location"]["path"] for finding in findings if finding["role"] == "cause" and finding["location"]]


def check(bench: Bench) -> None:
    on_main = bench.start_project({})
    bench.git("switch", "--quiet", "-c", BRANCH)
    broken = bench.commit("Rename the price", {"cart.c": BROKEN_CART})
    with ExitStack() as servers:
        root = start(bench, servers)
        build(root, "all", "main")
        page = build(root, "linux", BRANCH)
        report = bench.report(["--base", page], {})
        bench.expect("the base", report["runs"][0]["commit"], on_main)
        bench.expect("the failure on main", failure_with(report, "undeclared").get("on_base"), False)
        bench.expect("the cause, after a step that may fail", causes(bench.report([page], {})), ["cart.c"])

        report = bench.report(["--base", build(root, "all", BRANCH)], {})
        bench.expect("a trigger's jobs", statuses(report["runs"][-1]), {"all": "failed", "linux": "failed"})
        bench.expect("a trigger's failures", [one["on_base"] for one in report["failures"]], [False])
        bench.expect("a trigger's cause", causes(report), ["cart.c"])

        check_test_results(bench, root)

        forge = servers.enter_context(gitea.started(bench))
        forge.create_repository("shop", is_private=False)
        for branch in ["main", BRANCH]:
            forge.push("shop", branch)
        bench.git("remote", "add", "origin", f"{forge.root}/dev/shop.git")
        wait_for("the branch", lambda: forge.api(f"repos/dev/shop/branches/{BRANCH}"))
        forge.api(f"repos/dev/shop/statuses/{broken}", {"context": "buildbot", "state": "failure", "target_url": page})
        report = bench.report(["--base", "@"], forge.login)
        bench.expect("the jobs of @", statuses(report["runs"][-1]), {"buildbot": "failed"})
        bench.expect("the failure of @ on main", failure_with(report, "undeclared").get("on_base"), False)


def check_test_results(bench: Bench, root: str) -> None:
    for builder, failed, passed, word in [("tests", "rounds", 2, "rounds"), ("failures", "ships", None, "3 parcels")]:
        report = bench.report([build(root, builder, "main")], {})
        tests = report["runs"][0]["jobs"][0]["tests"] or {"results": []}
        bench.expect(f"{builder}: the failed tests", [result["id"] for result in tests["results"]], [failed])
        bench.expect(f"{builder}: the counts", [tests.get("failed"), tests.get("passed")], [1, passed])
        bench.expect(f"{builder}: a failure with {word!r}", bool(failure_with(report, word)), True)
