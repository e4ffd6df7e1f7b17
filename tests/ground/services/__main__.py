"""Starts a real Gitea and a real Buildbot on loopback, runs the manual's workflows, and checks what whyred says."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from harness.install import SetupError
from harness.project import GROUND

from . import buildbot, gitea, workflows
from .bench import Bench

CHECKS = {
    "gitea": gitea.check,
    "buildbot": buildbot.check,
    "act": workflows.check_act,
    "gitlab-ci-local": workflows.check_gitlab_ci_local,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/ground/run-services", description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"only these of: {', '.join(CHECKS)}")
    parser.add_argument("--binary", type=Path, default=GROUND.parent.parent / "target/release/whyred")
    options = parser.parse_args()
    if unknown := set(options.programs) - set(CHECKS):
        parser.error(f"no such program: {', '.join(unknown)}")
    if not options.binary.is_file():
        parser.error(f"{options.binary} is not built")

    has_failed = False
    for name in options.programs or CHECKS:
        with tempfile.TemporaryDirectory(prefix="whyred-services-") as folder:
            # Gitea runs as another user.
            os.chmod(folder, 0o755)
            bench = Bench(Path(folder).resolve(), options.binary.resolve())
            try:
                CHECKS[name](bench)
            except SetupError as error:
                bench.complaints.append(str(error))
        print(f"FAILED  {name}" if bench.complaints else f"ok      {name}: {bench.checked} checks", flush=True)
        for complaint in bench.complaints:
            print(f"        {complaint}")
        has_failed |= bool(bench.complaints)
    return int(has_failed)


sys.exit(main())
