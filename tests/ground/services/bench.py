"""What the checks share: a small project with a broken branch, servers on loopback, and running whyred."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.install import Environment, SetupError, output_of

Json = Any

MOST_SECONDS = 90
POLL_SECONDS = 0.2
KEPT_VARIABLES = ["PATH", "LC_ALL", "TMPDIR"]

# `make lint` fails on main already. The branch breaks the build in its second commit.
PROJECT = {
    "Makefile": "cart.o: cart.c\n.PHONY: lint\nlint:\n\t$(CC) -fsyntax-only -Werror=unused-variable lint/old.c\ntest:\n\ttrue\n",
    "cart.c": "int total(int cents) {\n    return cents * 2;\n}\n",
    "lint/old.c": "void old(void) { int spare; }\n",
}
BROKEN_CART = "int total(int cents) {\n    return cent * 2;\n}\n"
BREAKING_SUBJECT = "Rename the price"
BRANCH = "feature/price"


class Bench:
    def __init__(self, folder: Path, whyred: Path) -> None:
        self.folder = folder
        self.whyred = whyred
        self.checkout = folder / "shop"
        self.complaints: list[str] = []
        self.checked = 0
        # No token and no proxy of the user's reaches the programs.
        self.environment: Environment = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        self.environment["HOME"] = str(folder / "home")
        (folder / "home").mkdir()

    def expect(self, what: str, got: object, wanted: object) -> None:
        self.checked += 1
        if got != wanted:
            self.complaints.append(f"{what} is {got!r}, not {wanted!r}")

    def expect_in(self, what: str, text: str, part: str) -> None:
        self.checked += 1
        if part not in text:
            self.complaints.append(f"{what} lacks {part!r}:\n{text}")

    def git(self, *arguments: str) -> str:
        who = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        return output_of(["git", *who, *arguments], self.environment, self.checkout).strip()

    def commit(self, subject: str, files: dict[str, str]) -> str:
        for name, text in files.items():
            (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
            (self.checkout / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "--quiet", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def start_project(self, more_files: dict[str, str]) -> str:
        self.checkout.mkdir()
        self.git("init", "--quiet", "-b", "main")
        return self.commit("Start the shop", PROJECT | more_files)

    def run(self, words: list[str], environment: Environment) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            words,
            cwd=self.checkout,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            timeout=MOST_SECONDS,
        )

    def report(self, arguments: list[str], environment: Environment, notes: int = 0) -> Json:
        done = self.run([str(self.whyred), "report", "--format", "json", *arguments], environment)
        if done.returncode != 0:
            raise SetupError(f"whyred report {' '.join(arguments)}: {done.stderr}")
        report = json.loads(done.stdout)
        self.expect(f"the number of the notes {report['problems']} on {arguments}", len(report["problems"]), notes)
        return report


def failure_with(report: Json, word: str) -> Json:
    return next((failure for failure in report["failures"] if word in failure["message"]), {})


def statuses(run: Json) -> dict[str, str]:
    return {job["name"]: job["status"] for job in run["jobs"]}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def call(url: str, body: Json = None, headers: dict[str, str] | None = None) -> Json:
    """A GET, or a POST of `body`, through no proxy."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"} | (headers or {}))
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=MOST_SECONDS) as reply:
        return json.load(reply)


def wait_for(what: str, ask: Callable[[], Json]) -> Json:
    """The first true value of `ask`. A server that is not up yet gives none."""
    deadline = time.monotonic() + MOST_SECONDS
    while time.monotonic() < deadline:
        try:
            if value := ask():
                return value
        except OSError:
            pass
        time.sleep(POLL_SECONDS)
    raise SetupError(f"waited in vain for {what}")


@contextmanager
def serving(words: list[str], folder: Path, environment: Environment) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    server = subprocess.Popen(words, cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        yield
    finally:
        server.kill()
        server.wait()
