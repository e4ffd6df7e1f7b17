"""Plants each fault in a copy of its project, runs the real tool, and runs the commands that whyred then gives."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import table
from .install import Environment, SetupError, install, output_of, virtual_environment
from .project import DATA_FILE, GROUND, Fault, Project, project_folders, read_project
from .trial import Printed, Trial

LINTERS = ["mypy==2.5.0", "ruff==0.17.8"]


@dataclass
class Result:
    passed: int = 0
    failed: int = 0
    versions: dict[str, str] = field(default_factory=dict)
    printed: list[Printed] = field(default_factory=list)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/ground/run", description=__doc__)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help="only these folders of tests/ground/projects")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the faults whose name matches")
    parser.add_argument("--quick", action="store_true", help="leave out the faults that are marked slow")
    parser.add_argument("--newest", action="store_true", help="install the newest versions, not the pinned ones")
    parser.add_argument("--jobs", type=int, default=2, help="how many projects run at once (2)")
    parser.add_argument("--binary", type=Path, default=GROUND.parent.parent / "target/release/whyred")
    parser.add_argument("--keep", action="store_true", help="keep the working copies and logs even if all holds")
    parser.add_argument("--write-table", action="store_true", help="if all holds, rewrite the manual's table")
    parser.add_argument("--check-table", action="store_true", help="fail if that table is out of date")
    parser.add_argument("--lint", action="store_true", help="only lint and type-check this harness")
    options = parser.parse_args()
    if options.write_table and (options.projects or options.only or options.quick or options.newest):
        parser.error("--write-table needs every fault, at the pinned versions")
    if not options.binary.is_file() and not options.lint:
        parser.error(f"{options.binary} is not built")
    return options


def chosen_faults(project: Project, options: argparse.Namespace) -> list[Fault]:
    named = [fault for fault in project.faults if re.search(options.only, fault.name)]
    return [fault for fault in named if not (options.quick and fault.slow)]


def make_checkout(project: Project, checkout: Path, environment: Environment) -> None:
    shutil.copytree(project.folder, checkout, ignore=shutil.ignore_patterns(DATA_FILE))
    output_of(["git", "init", "--quiet"], environment, checkout)
    for script in project.setup:
        output_of(["sh", "-ec", script], environment, checkout)


def prove(project: Project, work: Path, options: argparse.Namespace) -> Result:
    result = Result()
    checkout = work / project.name / "shop"
    started = time.monotonic()
    try:
        tools = install(project, options.newest)
        result.versions = tools.versions
        environment = tools.environment | {"GROUND_MARKS": "/dev/null", "XDG_CONFIG_HOME": str(work / "config")}
        try:
            make_checkout(project, checkout, environment)
            say(f"ready   {project.name} ({time.monotonic() - started:.0f}s)")
            for fault in chosen_faults(project, options):
                try_fault(fault, checkout, environment, options.binary.resolve(), result)
        finally:
            for script in project.teardown:
                output_of(["sh", "-ec", script], environment, checkout)
    except SetupError as error:
        say(f"FAILED  {project.name}: {error}")
        result.failed += 1
    return result


def try_fault(fault: Fault, checkout: Path, environment: Environment, whyred: Path, result: Result) -> None:
    scratch = checkout.parent / re.sub(r"\W+", "-", fault.name)
    scratch.mkdir()
    started = time.monotonic()
    trial = Trial(fault, checkout, scratch, environment, whyred)
    try:
        complaints = trial.run()
    except ChildProcessError as error:
        complaints = [*trial.complaints, str(error)]
    if trial.printed:
        result.printed.append(trial.printed)
    title = f"{checkout.parent.name}: {fault.name} ({time.monotonic() - started:.0f}s)"
    if complaints:
        say("\n        ".join([f"FAILED  {title}", *complaints, f"logs in {scratch}"]))
        result.failed += 1
    else:
        say(f"ok      {title}")
        result.passed += 1


def bytes_saved(printed: list[Printed]) -> str:
    def figures(sizes: list[int]) -> str:
        return f"{sum(sizes)} bytes (median {statistics.median(sizes):.0f}, most {max(sizes)})"

    quiet = figures([sizes.quiet for sizes in printed])
    bare = figures([sizes.bare for sizes in printed])
    longer = sum(sizes.quiet > sizes.bare for sizes in printed)
    return f"--quiet on {len(printed)} faults: {quiet}; bare: {bare}; --quiet is longer on {longer}"


def say(text: str) -> None:
    sys.stdout.write(f"{text}\n")
    sys.stdout.flush()


def lint() -> int:
    programs = virtual_environment(LINTERS, dict(os.environ)) / "bin"
    checks = ["ruff format --check --no-cache", "ruff check --no-cache", f"mypy --cache-dir={os.devnull}"]
    for program, *arguments in map(str.split, checks):
        if subprocess.run([programs / program, *arguments], cwd=GROUND, check=False).returncode != 0:
            return 1
    return 0


def main() -> int:
    options = read_options()
    if options.lint:
        return lint()
    folders = [GROUND / "projects" / name for name in options.projects] or project_folders()
    projects = [read_project(folder) for folder in folders]
    stale = [project.name for project in projects if options.check_table and not table.is_in_table(project)]
    if stale:
        say(f"FAILED  the manual's table is out of date for {', '.join(stale)}: run with --write-table")
        return 1

    projects = [project for project in projects if chosen_faults(project, options)]
    work = Path(tempfile.mkdtemp(prefix="whyred-ground-")).resolve()
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda project: prove(project, work, options), projects))
    passed = sum(result.passed for result in results)
    failed = sum(result.failed for result in results)
    rows = [table.row(project, result.versions) for project, result in zip(projects, results, strict=True)]

    if options.newest:
        say("".join(rows))
    if failed or options.keep:
        say(f"The working copies and logs are in {work}")
    else:
        shutil.rmtree(work)
    if printed := [sizes for result in results for sizes in result.printed]:
        say(bytes_saved(printed))
    say(f"ground: {passed} passed, {failed} failed")
    if failed or not passed:
        return 1
    if options.write_table:
        table.write_table(rows)
    return 0


sys.exit(main())
