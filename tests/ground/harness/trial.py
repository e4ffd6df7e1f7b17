"""One fault, from planting to mending, with all that must hold on the way."""

import json
import shlex
import subprocess
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .install import Environment, SetupError
from .processes import Explorer, Marks, run_to_log
from .project import Edit, Fault

Json = dict[str, Any]


@dataclass
class Outcome:
    """One run of a command."""

    label: str
    # None if it hung.
    status: int | None
    marks: set[str]
    # What whyred reports of it.
    job: Json


@dataclass
class Printed:
    """The bytes that a failing command prints."""

    bare: int
    # Under `whyred run --quiet`.
    quiet: int


class Trial:
    def __init__(self, fault: Fault, checkout: Path, scratch: Path, environment: Environment, whyred: Path) -> None:
        self.fault = fault
        self.checkout = checkout
        self.folder = checkout / fault.directory
        self.scratch = scratch
        self.environment = environment | {"XDG_STATE_HOME": str(scratch / "state")}
        self.whyred = str(whyred)
        self.explorer_marks = Marks(scratch / "explorer.marks")
        self.logs = 0
        self.complaints: list[str] = []
        self.printed: Printed | None = None

    def expect(self, label: str, what: str, got: object, wanted: object) -> None:
        if got != wanted:
            self.complaints.append(f"{label}: {what} is {got!r}, not {wanted!r}")

    def run(self) -> list[str]:
        """Returns what did not hold."""
        fault = self.fault
        words = [self.whyred, "run", "--", *shlex.split(fault.command)]
        environment = self.environment | {"GROUND_MARKS": str(self.explorer_marks.path)}
        with closing(Planting(self.checkout)) as planting, ExitStack() as stack:
            for edit in fault.plant:
                planting.replace(edit)
            explorer = stack.enter_context(closing(Explorer(words, self.folder, environment)))
            commands = self.check_first_runs(explorer)
            for command in commands:
                self.check_fails(self.run_in_shell(f"printed: {command}", command), fault.selects)
            selected_by_rerun = fault.selects if fault.reruns is None else fault.reruns
            rerun = self.press_ctrl_r(explorer) if fault.tests else None
            if rerun:
                self.check_fails(rerun, selected_by_rerun)
                self.expect(rerun.label, "tests", failed_tests(rerun.job), sorted(fault.tests))

            planting.close()
            for command in commands:
                self.check_passes(self.run_in_shell(f"mended, printed: {command}", command), fault.selects)
            if rerun and (rerun := self.press_ctrl_r(explorer)):
                self.check_passes(rerun, selected_by_rerun)
                self.expect(rerun.label, "status", rerun.job["status"], "passed")
        return self.complaints

    def check_first_runs(self, explorer: Explorer) -> list[str]:
        """Returns the commands that whyred gives for the fault, each to be run from the checkout's root."""
        fault = self.fault
        live = self.finish_in_explorer(explorer, "whyred run")
        self.check_report(live, [], self.folder)
        self.expect(live.label, "unfinished", live.job["unfinished"], fault.unfinished)

        script = fault.command
        if fault.directory != ".":
            script = f"cd {shlex.quote(fault.directory)}; {script}"
        saved = self.run_in_shell("saved log", f"set -x; {script}" if fault.echo else script)
        self.check_report(saved, [str(self.latest_log())], self.checkout)
        unfinished = fault.unfinished if fault.unfinished_if_killed is None else fault.unfinished_if_killed
        self.expect(saved.label, "unfinished", saved.job["unfinished"], unfinished)

        if fault.passes or fault.hangs_in:
            return []
        self.check_quiet_run(self.latest_log())
        commands = {self.printed_command(live, fault.directory), self.printed_command(saved, ".")}
        return sorted(command for command in commands if command)

    def check_quiet_run(self, saved_log: Path) -> None:
        """What a script or an agent reads must still have the fault's word and place."""
        fault = self.fault
        log = self.scratch / "quiet.log"
        environment = self.environment | {"GROUND_MARKS": str(Marks(log.with_suffix(".marks")).path)}
        # With a history of its own, the explorer's runs stay the latest.
        environment["XDG_STATE_HOME"] = str(self.scratch / "quiet")
        script = f"{shlex.quote(self.whyred)} run --quiet -- {fault.command}"
        status = run_to_log(script, self.folder, environment, log, lambda: False)
        report = log.read_text()
        if status in (0, None):
            self.complaints.append(f"--quiet: does not fail, but gives {status}")
        if not any(word in report for word in self.words()):
            self.complaints.append(f"--quiet: the report lacks {fault.word!r}")
        if fault.place and Path(fault.place).name not in report:
            self.complaints.append(f"--quiet: the report lacks {fault.place}")
        saved_lines = saved_log.read_bytes().splitlines(keepends=True)
        without_echo = [line for line in saved_lines if not line.startswith(b"+ ")]
        self.printed = Printed(bare=sum(map(len, without_echo)), quiet=log.stat().st_size)

    def printed_command(self, outcome: Outcome, start: str) -> str | None:
        reproduce = cause_of(outcome.job).get("reproduce")
        if not reproduce:
            self.complaints.append(f"{outcome.label}: no command is printed")
            return None
        command: str = reproduce["command"]
        if self.fault.printed not in command:
            self.complaints.append(f"{outcome.label}: {command!r} lacks {self.fault.printed!r}")
        folder = Path(start, reproduce["directory"] or ".")
        return command if folder == Path() else f"cd {shlex.quote(str(folder))} && {command}"

    def press_ctrl_r(self, explorer: Explorer) -> Outcome | None:
        self.explorer_marks.clear()
        has_started = explorer.rerun_failed_tests()
        self.expect("Ctrl-R", "starting a run", has_started, not self.fault.no_rerun)
        return self.finish_in_explorer(explorer, "Ctrl-R") if has_started else None

    def finish_in_explorer(self, explorer: Explorer, label: str) -> Outcome:
        folder = explorer.finish_run(lambda: self.explorer_marks.show_hang_in(self.fault.hangs_in))
        record = json.loads((folder / "run.json").read_text())
        if partial := record.get("partial"):
            label += f": {shlex.join(partial['command'])}"
        status = None if record["interrupted"] else record["status"]
        return Outcome(label, status, self.explorer_marks.read(), self.latest_job([], self.folder))

    def latest_log(self) -> Path:
        return self.scratch / f"{self.logs}.log"

    def run_in_shell(self, label: str, script: str) -> Outcome:
        self.logs += 1
        log = self.latest_log()
        # A new path each time also keeps a runner from taking a pass out of its cache.
        marks = Marks(log.with_suffix(".marks"))
        environment = self.environment | {"GROUND_MARKS": str(marks.path)}
        status = run_to_log(script, self.checkout, environment, log, lambda: marks.show_hang_in(self.fault.hangs_in))
        return Outcome(f"{label} ({log.name})", status, marks.read(), self.latest_job([str(log)], self.checkout))

    def report(self, form: str, inputs: list[str], folder: Path) -> str:
        words = [self.whyred, "report", "--format", form, *inputs]
        done = subprocess.run(
            words, cwd=folder, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        if done.returncode != 0:
            raise ChildProcessError(f"{shlex.join(words)}: {done.stderr.decode()}")
        return done.stdout.decode()

    def latest_job(self, inputs: list[str], folder: Path) -> Json:
        job: Json = json.loads(self.report("json", inputs, folder))["runs"][-1]["jobs"][0]
        return job

    def check_report(self, outcome: Outcome, inputs: list[str], folder: Path) -> None:
        fault, label, job = self.fault, outcome.label, outcome.job
        if fault.hangs_in:
            self.expect(label, "the exit status", outcome.status, None)
            return
        self.expect(label, "passing", outcome.status == 0, fault.passes)
        self.expect(label, "failed", job["status"] == "failed", not fault.passes)
        self.expect(label, "tests", failed_tests(job), sorted(fault.tests))
        self.expect(label, "flaky", tests_with(job, "flaky"), sorted(fault.flaky))
        counts = job["tests"] or {}
        self.expect(label, "counts", {name: counts.get(name) for name in fault.counts}, fault.counts)
        if fault.passes:
            return
        self.check_word(outcome)
        self.expect(label, "the place", place_of(cause_of(job)), fault.place)
        if fault.place and ":" in fault.place:
            file, line, *_ = self.report("quickfix", inputs, folder).split(":") + [""]
            self.expect(label, "quickfix", f"{(folder / file).resolve()}:{line}", f"{self.checkout}/{fault.place}")

    def words(self) -> list[str]:
        return [self.fault.word] if isinstance(self.fault.word, str) else self.fault.word

    def check_word(self, outcome: Outcome) -> None:
        message = cause_of(outcome.job).get("message", "")
        if not any(word in message for word in self.words()):
            self.complaints.append(f"{outcome.label}: the cause {message!r} lacks {self.fault.word!r}")

    def check_fails(self, outcome: Outcome, selected: list[str]) -> None:
        if outcome.status in (0, None):
            self.complaints.append(f"{outcome.label}: does not fail, but gives {outcome.status}")
            return
        self.check_word(outcome)
        self.expect(outcome.label, "what else ran", sorted(outcome.marks - set(selected)), [])

    def check_passes(self, outcome: Outcome, selected: list[str]) -> None:
        self.expect(outcome.label, "the exit status", outcome.status, 0)
        self.expect(outcome.label, "what ran", sorted(outcome.marks), sorted(selected))
        if self.fault.tests and not outcome.marks:
            self.complaints.append(f"{outcome.label}: ran no test")


class Planting:
    """Edits of the working copy. Closing takes them back."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.originals: dict[Path, str] = {}

    def replace(self, edit: Edit) -> None:
        path = self.checkout / edit.file
        text = path.read_text()
        if text.count(edit.good) != 1:
            raise SetupError(f"{edit.file} has {edit.good!r} {text.count(edit.good)} times")
        self.originals.setdefault(path, text)
        path.write_text(text.replace(edit.good, edit.bad))

    def close(self) -> None:
        while self.originals:
            path, text = self.originals.popitem()
            path.write_text(text)


def cause_of(job: Json) -> Json:
    return next((finding for finding in job["findings"] if finding["role"] == "cause"), {})


def place_of(finding: Json) -> str | None:
    location = finding.get("location")
    if not location:
        return None
    path = location.get("path") or f"{location['file']} (no path)"
    return path if location["line"] is None else f"{path}:{location['line']}"


def tests_with(job: Json, status: str) -> list[str]:
    results = job["tests"]["results"] if job["tests"] else []
    return sorted(result["id"] for result in results if result["status"] == status)


def failed_tests(job: Json) -> list[str]:
    return tests_with(job, "failed")
