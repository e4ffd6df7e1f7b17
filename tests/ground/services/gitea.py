"""A real Gitea. It plans the runs and serves the API. No runner for it is packaged, so one is played here."""

import datetime
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.install import conda_prefix, output_of

from .bench import (
    BRANCH,
    BREAKING_SUBJECT,
    BROKEN_CART,
    Bench,
    Json,
    call,
    failure_with,
    free_port,
    serving,
    statuses,
    wait_for,
)

PACKAGE = "gitea==1.25.5"
NOBODY = 65534
PASSWORD = "made-up-password"
# Without these, Gitea listens on every address and asks its makers for updates. Short pages make the lists take several.
SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {root}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 1
"""
JOBS = {"build": "make", "lint": "make lint"}
WORKFLOW = "name: CI\non: [push, pull_request]\njobs:\n" + "".join(
    f"  {job}:\n    runs-on: host\n    steps: [run: {command}]\n" for job, command in JOBS.items()
)


@dataclass
class Gitea:
    bench: Bench
    root: str
    token: str
    runner_token: str

    @property
    def login(self) -> dict[str, str]:
        return {"GITEA_HOST": self.root, "GITEA_TOKEN": self.token}

    def api(self, path: str, body: Json = None) -> Json:
        return call(f"{self.root}/api/v1/{path}", body, {"Authorization": f"token {self.token}"})

    def create_repository(self, name: str, is_private: bool) -> None:
        self.api("user/repos", {"name": name, "private": is_private, "default_branch": "main"})

    def push(self, repository: str, branch: str) -> None:
        address = self.root.replace("://", f"://dev:{PASSWORD}@")
        self.bench.git("push", "--quiet", f"{address}/dev/{repository}.git", branch)

    def run_jobs(self, count: int) -> None:
        """Takes jobs by the runner's protocol, which accepts JSON, and runs each in a clone at its commit."""
        service = f"{self.root}/api/actions/runner.v1.RunnerService"
        registration = {"name": "host-1", "token": self.runner_token, "labels": ["host"]}
        runner = call(f"{service}/Register", registration)["runner"]
        headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
        for _ in range(count):
            task = wait_for("a job", lambda: call(f"{service}/FetchTask", {}, headers).get("task"))
            clone = self.bench.folder / f"task-{task['id']}"
            self.bench.git("worktree", "add", "--quiet", "--detach", str(clone), task["context"]["sha"])
            status, text = subprocess.getstatusoutput(f"cd {clone} && {JOBS[task['context']['job']]}")
            now = datetime.datetime.now(datetime.UTC).isoformat()
            rows = [{"time": now, "content": line} for line in text.splitlines()]
            call(f"{service}/UpdateLog", {"taskId": task["id"], "rows": rows, "noMore": True}, headers)
            state = {"id": task["id"], "stoppedAt": now, "result": "RESULT_FAILURE" if status else "RESULT_SUCCESS"}
            call(f"{service}/UpdateTask", {"state": state}, headers)


@contextmanager
def started(bench: Bench) -> Iterator[Gitea]:
    home = bench.folder / "gitea"
    (home / "custom/conf").mkdir(parents=True)
    port = free_port()
    root = f"http://127.0.0.1:{port}"
    (home / "custom/conf/app.ini").write_text(SETTINGS.format(port=port, root=root))
    program = [shutil.copy(conda_prefix([PACKAGE], dict(os.environ)) / "bin/gitea", str(home))]
    # Gitea refuses to run as root.
    if os.geteuid() == 0:
        for path in [home, *home.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
        program = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *program]
    environment = bench.environment | {"GITEA_WORK_DIR": str(home), "HOME": str(home), "USER": "gitea"}

    def gitea(command: str) -> str:
        return output_of([*program, *command.split()], environment, home).strip()

    gitea("migrate")
    gitea(
        f"admin user create --username dev --password {PASSWORD} --email dev@example.com --must-change-password=false"
    )
    token = gitea("admin user generate-access-token --username dev --raw --scopes write:repository,write:user")
    with serving([*program, "web"], home, environment):
        wait_for("Gitea", lambda: call(f"{root}/api/v1/version"))
        yield Gitea(bench, root, token, gitea("actions generate-runner-token"))


def check(bench: Bench) -> None:
    with started(bench) as gitea:
        gitea.create_repository("shop", is_private=False)
        forked_at = bench.start_project({".gitea/workflows/ci.yml": WORKFLOW})
        bench.git("remote", "add", "origin", f"{gitea.root}/dev/shop.git")
        gitea.push("shop", "main")
        gitea.run_jobs(2)
        # The base is where the branch left main, and not main's tip.
        bench.commit("Mend the lint", {"lint/old.c": "void old(void) {}\n"})
        gitea.push("shop", "main")
        gitea.run_jobs(2)
        bench.git("switch", "--quiet", "-c", BRANCH, forked_at)
        bench.commit("Add notes", {"NOTES": "prices\n"})
        gitea.push("shop", BRANCH)
        gitea.run_jobs(2)
        bench.commit(BREAKING_SUBJECT, {"cart.c": BROKEN_CART})
        gitea.push("shop", BRANCH)
        gitea.run_jobs(2)

        # With no variable set, whyred has to ask what the server is, and gets no list of runs.
        for login in [gitea.login, {}]:
            check_branch(bench, "@", login, forked_at)
        check_pages(bench, gitea)
        check_request(bench, gitea, forked_at)
        check_private(bench, gitea)


def check_branch(bench: Bench, name: str, login: dict[str, str], forked_at: str) -> None:
    label = f"{name} {'with' if login else 'without'} a token"
    report = bench.report(["--base", "--history", "3", name], login)
    bench.expect(f"{label}: the base", report["runs"][0]["commit"], forked_at)
    bench.expect(f"{label}: the newest jobs", statuses(report["runs"][-1]).get("build"), "failed")
    own, old = failure_with(report, "undeclared"), failure_with(report, "spare")
    bench.expect(f"{label}: on main", [own.get("on_base"), old.get("on_base")], [False, True])
    bench.expect(f"{label}: the commits", [one["subject"] for one in own.get("commits", [])], [BREAKING_SUBJECT])


def check_pages(bench: Bench, gitea: Gitea) -> None:
    # The runs of another repository come between, so that a page's number is no longer its run's id.
    gitea.create_repository("secret", is_private=True)
    gitea.push("secret", BRANCH)
    gitea.run_jobs(2)
    bench.commit("Add more notes", {"NOTES": "more\n"})
    gitea.push("shop", BRANCH)
    gitea.run_jobs(2)
    gitea.push("secret", BRANCH)
    gitea.run_jobs(2)

    shop = f"{gitea.root}/dev/shop"
    for number, build in [(3, "passed"), (5, "failed")]:
        run = bench.report([f"{shop}/actions/runs/{number}"], gitea.login)["runs"][0]
        bench.expect(
            f"run {number}", [run["name"], statuses(run)], [f"ci.yml #{number}", {"build": build, "lint": "failed"}]
        )
    report = bench.report(["--base", "--history", "2", f"{shop}/actions/runs/5/jobs/0"], gitea.login)
    bench.expect(
        "a run's history", [run["name"] for run in report["runs"]], ["main", "ci.yml #3", "ci.yml #4", "ci.yml #5"]
    )
    bench.expect("a run's failure on main", failure_with(report, "undeclared").get("on_base"), False)
    report = bench.report([f"{shop}/commit/{bench.git('rev-parse', '--short', 'main')}"], {})
    bench.expect("a commit's jobs", statuses(report["runs"][0]), {"build": "passed", "lint": "passed"})
    report = bench.report([f"{shop}/actions/runs/5/jobs/0"], {}, notes=1)
    bench.expect("a public job's failure", bool(failure_with(report, "undeclared")), True)
    done = bench.run([str(bench.whyred), "report", f"{shop}/actions/runs/5"], {})
    bench.expect_in("the refusal of a run", done.stderr, f"GITEA_HOST={gitea.root}")


def check_request(bench: Bench, gitea: Gitea, forked_at: str) -> None:
    gitea.api("repos/dev/shop/pulls", {"base": "main", "head": BRANCH, "title": "Prices"})
    wait_for("the request's run", lambda: gitea.api("repos/dev/shop/actions/runs?event=pull_request")["total_count"])
    waiting = bench.report(["@"], gitea.login)["runs"][-1]
    bench.expect("a waiting request", [waiting["name"], statuses(waiting).get("build")], ["PR 1", "running"])

    words = [str(bench.whyred), "report", "--follow", "--check", "@1"]
    environment = bench.environment | gitea.login
    with subprocess.Popen(words, cwd=bench.checkout, env=environment, stdout=subprocess.PIPE, text=True) as following:
        try:
            gitea.run_jobs(2)
            printed, _ = following.communicate(timeout=60)
        finally:
            following.kill()
    bench.expect("the status of -f", following.returncode, 1)
    bench.expect_in("the report of -f", printed, "PR 1")

    for login in [gitea.login, {}]:
        report = bench.report(["--base", f"{gitea.root}/dev/shop/pulls/1"], login)
        bench.expect("a request's base", report["runs"][0]["commit"], forked_at)
        bench.expect("a request's jobs", list(statuses(report["runs"][-1]).values()), ["failed"] * 4)
        claims = [failure_with(report, word).get("on_base") for word in ["undeclared", "spare"]]
        bench.expect("a request's failures on main", claims, [False, True])


def check_private(bench: Bench, gitea: Gitea) -> None:
    bench.git("remote", "set-url", "origin", f"{gitea.root}/dev/secret.git")
    bench.expect("a private failure", bool(failure_with(bench.report(["@"], gitea.login), "undeclared")), True)
    elsewhere = {"GITEA_HOST": "other.invalid", "GITEA_TOKEN": gitea.token}
    done = bench.run([str(bench.whyred), "report", "@"], elsewhere)
    bench.expect("the status with another server's token", done.returncode, 2)
    bench.expect_in("the refusal of a private repository", done.stderr, f"GITEA_HOST={gitea.root}")
