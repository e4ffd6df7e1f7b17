"""Runs a command as people do: in a shell to a saved log, and in whyred's explorer on a terminal."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from pathlib import Path

from .install import Environment

MOST_SECONDS = 300
POLL_SECONDS = 0.02
# How long a test must go on, with nothing else finished, to count as hanging.
HANG_SECONDS = 2
# How long the explorer may take to start a command after a key.
START_SECONDS = 5
# How long its screen must stay the same to count as showing the end of a run.
SETTLE_SECONDS = 0.3
ROWS, COLUMNS = 40, 160
CTRL_C, CTRL_R = b"\x03", b"\x12"


class Marks:
    """The file to which each test adds its name when it starts. It shows what ran, whatever a log says."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.clear()

    def clear(self) -> None:
        self.path.write_text("")

    def read(self) -> set[str]:
        return set(self.path.read_text().splitlines())

    def show_hang_in(self, test: str | None) -> bool:
        return test in self.read() and time.time() - self.path.stat().st_mtime > HANG_SECONDS


def run_to_log(script: str, folder: Path, environment: Environment, log: Path, hangs: Callable[[], bool]) -> int | None:
    """Returns the exit status, or None if the script hung and was killed, as by a CI's time limit."""
    with log.open("wb") as out:
        shell = subprocess.Popen(
            # bash reports a signal only if the program is not its last command.
            ["bash", "-c", f"{script}\nexit"],
            cwd=folder,
            env=environment | {"PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    deadline = time.monotonic() + MOST_SECONDS
    while shell.poll() is None:
        if hangs() or time.monotonic() > deadline:
            kill_tree(shell.pid)
            shell.wait()
            return None
        time.sleep(POLL_SECONDS)
    return shell.returncode


def children_of(pid: int) -> list[int]:
    children: list[int] = []
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return children


def kill_tree(pid: int) -> None:
    """A parent goes before its children, so that it cannot report their end."""
    children = children_of(pid)
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    for child in children:
        kill_tree(child)


class Explorer:
    """`whyred run` on a pseudo-terminal. A run has ended when its record is there."""

    def __init__(self, words: list[str], folder: Path, environment: Environment) -> None:
        self.records = Path(environment["XDG_STATE_HOME"]) / "whyred/runs"
        self.terminal, follower = pty.openpty()
        fcntl.ioctl(follower, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *words],
            cwd=folder,
            env=environment | {"TERM": "xterm-256color", "PWD": str(folder)},
            stdin=follower,
            stdout=follower,
            stderr=follower,
        )
        os.close(follower)
        self.runs = 0

    def recorded(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.records.glob("[!.]*/run.json"), key=lambda path: path.stat().st_mtime)

    def has_drawn(self, seconds: float) -> bool:
        ready, _, _ = select.select([self.terminal], [], [], seconds)
        if not ready:
            return False
        try:
            os.read(self.terminal, 1 << 16)
        except OSError as error:
            raise ChildProcessError(f"the explorer ended with status {self.process.wait()}") from error
        return True

    def wait_for(self, is_reached: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not is_reached():
            if time.monotonic() > deadline:
                return False
            self.has_drawn(POLL_SECONDS)
        return True

    def has_new_record(self) -> bool:
        return len(self.recorded()) > self.runs

    def finish_run(self, hangs: Callable[[], bool]) -> Path:
        """Presses Ctrl-C if the command hangs. Returns the folder of the run's record."""
        self.wait_for(lambda: self.has_new_record() or hangs(), MOST_SECONDS)
        # The second press kills what the first did not end.
        for _ in range(2):
            if not self.has_new_record():
                os.write(self.terminal, CTRL_C)
                self.wait_for(self.has_new_record, START_SECONDS)
        if not self.has_new_record():
            raise ChildProcessError("the explorer recorded no run")
        self.runs += 1
        self.wait_for(lambda: not self.has_drawn(SETTLE_SECONDS), START_SECONDS)
        return self.recorded()[-1].parent

    def rerun_failed_tests(self) -> bool:
        """Presses Ctrl-R, and returns whether that started a run."""
        os.write(self.terminal, CTRL_R)
        return self.wait_for(lambda: self.has_new_record() or bool(children_of(self.process.pid)), START_SECONDS)

    def close(self) -> None:
        kill_tree(self.process.pid)
        self.process.wait()
        os.close(self.terminal)
