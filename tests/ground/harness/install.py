"""Installs a project's tools from their registries, into a cache that outlives the run."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

from .project import Project

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "whyred-ground"
VERSION = re.compile(r"\d+(?:\.\d+)+")
QUIET_PACKAGE_MANAGERS = {
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
    "pnpm_config_update_notifier": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    # Python takes a file of the same size and second for unchanged.
    "PYTHONDONTWRITEBYTECODE": "1",
}

Environment = dict[str, str]


class SetupError(Exception):
    """A tool is missing, or a project cannot be made ready."""


@dataclass
class Tools:
    environment: Environment
    versions: dict[str, str]


def output_of(words: list[str], environment: Environment, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(
            words, env=environment, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise SetupError(f"{words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise SetupError(f"{' '.join(words)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def install(project: Project, newest: bool) -> Tools:
    tools = Tools(dict(os.environ), {})
    environment = tools.environment
    # Tools print differently on a CI, and a project may ask for that itself.
    for name in ["CI", "GITHUB_ACTIONS", "GITLAB_CI"]:
        environment.pop(name, None)
    environment.pop("PYTHONPATH", None)
    environment |= QUIET_PACKAGE_MANAGERS

    def specs(pins: dict[str, str], between: str, find_newest: Callable[[str, Environment], str]) -> list[str]:
        versions = dict(pins)
        if newest:
            versions |= {name: find_newest(name, environment) for name in pins if name not in project.held}
        tools.versions.update(versions)
        return [f"{name}{between}{version}" for name, version in versions.items()]

    if project.conda:
        prefix = conda_prefix(specs(project.conda, "==", newest_in_conda), environment)
        environment["CONDA_PREFIX"] = str(prefix)
        put_on_path(prefix, environment)
    if project.pypi:
        put_on_path(virtual_environment(specs(project.pypi, "==", newest_in_pypi), environment), environment)
    if project.npm_programs:
        put_on_path(npm_prefix(specs(project.npm_programs, "@", newest_in_npm), environment), environment)
    environment["PYPI_PACKAGES"] = " ".join(specs(project.nested_pypi, "==", newest_in_pypi))
    environment["NPM_PACKAGES"] = " ".join(specs(project.npm, "@", newest_in_npm))
    for package in project.debian:
        tools.versions[package] = install_from_debian(package, environment)
    for program in project.present:
        tools.versions[program] = version_in(output_of([program, "--version"], environment))

    environment["GROUND_CACHE"] = str(CACHE)
    for name, value in project.environment.items():
        environment[name] = Template(value).substitute(environment)
    return tools


def put_on_path(prefix: Path, environment: Environment) -> None:
    environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"


def version_in(text: str) -> str:
    found = VERSION.search(text)
    if not found:
        raise SetupError(f"no version in: {text}")
    return found.group()


def newest_in_conda(name: str, environment: Environment) -> str:
    words = ["micromamba", "create", "--dry-run", "--json", "-p", str(CACHE / "none"), "-c", "conda-forge", name]
    with locked("conda"):
        plan = json.loads(output_of(words, environment))
    return str(next(package["version"] for package in plan["actions"]["LINK"] if package["name"] == name))


def newest_in_pypi(name: str, environment: Environment) -> str:
    listing = output_of(["python3", "-m", "pip", "index", "versions", name], environment)
    return listing.partition("(")[2].partition(")")[0]


def newest_in_npm(name: str, environment: Environment) -> str:
    return output_of(["npm", "view", name, "version"], environment).strip()


@contextmanager
def locked(name: str) -> Iterator[None]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(kind: str, key: list[str], make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills, once for each key."""
    digest = hashlib.sha256(" ".join(sorted(key)).encode()).hexdigest()[:12]
    folder = CACHE / f"{kind}-{digest}"
    sign_of_success = folder / ".installed"
    if sign_of_success.exists():
        return folder
    with locked(kind):
        if not sign_of_success.exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            sign_of_success.touch()
    return folder


def conda_prefix(specs: list[str], environment: Environment) -> Path:
    def make(folder: Path) -> None:
        output_of(["micromamba", "create", "-y", "-q", "-p", str(folder), "-c", "conda-forge", *specs], environment)

    return cached("conda", specs, make)


def virtual_environment(specs: list[str], environment: Environment) -> Path:
    def make(folder: Path) -> None:
        output_of(["python3", "-m", "venv", str(folder)], environment)
        output_of([str(folder / "bin/pip"), "install", "-q", *specs], environment)

    return cached("pypi", [*specs, output_of(["python3", "--version"], environment)], make)


def npm_prefix(specs: list[str], environment: Environment) -> Path:
    def make(folder: Path) -> None:
        allowed = [f"--allow-scripts={spec.rpartition('@')[0]}" for spec in specs]
        output_of(["npm", "install", "--global", "--prefix", str(folder), *allowed, *specs], environment)

    return cached("npm", specs, make)


def install_from_debian(package: str, environment: Environment) -> str:
    """Returns its version. A release of Debian has only one, so there is none to pin."""
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Version}", package]
    state = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    if not state.startswith("installed"):
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=600"]
        with locked("debian"):
            output_of([*apt, "update"], environment)
            output_of([*apt, "install", "-y", "--no-install-recommends", package], environment)
    return version_in(output_of(query, environment))
