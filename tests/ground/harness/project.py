"""A project's `ground.toml`: its tools and its faults."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

GROUND = Path(__file__).resolve().parent.parent
DATA_FILE = "ground.toml"


@dataclass
class Edit:
    """Plants a fault: `good` must occur once in the file, and `bad` takes its place."""

    file: str
    good: str
    bad: str


@dataclass
class Fault:
    name: str
    command: str
    plant: list[Edit]
    directory: str = "."
    word: str | list[str] = field(default_factory=list)
    place: str | None = None
    tests: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    flaky: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    unfinished_if_killed: list[str] | None = None
    hangs_in: str | None = None
    printed: str = ""
    selects: list[str] = field(default_factory=list)
    reruns: list[str] | None = None
    no_rerun: bool = False
    echo: bool = True
    slow: bool = False

    @property
    def passes(self) -> bool:
        """A fault that a retry hides leaves the build green."""
        return bool(self.flaky) and not self.tests


@dataclass
class Project:
    folder: Path
    covers: str
    faults: list[Fault]
    conda: dict[str, str] = field(default_factory=dict)
    pypi: dict[str, str] = field(default_factory=dict)
    nested_pypi: dict[str, str] = field(default_factory=dict)
    npm: dict[str, str] = field(default_factory=dict)
    npm_programs: dict[str, str] = field(default_factory=dict)
    held: list[str] = field(default_factory=list)
    debian: list[str] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    setup: list[str] = field(default_factory=list)
    teardown: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def pins(self) -> dict[str, str]:
        return self.conda | self.pypi | self.nested_pypi | self.npm | self.npm_programs


def read_project(folder: Path) -> Project:
    data = tomllib.loads((folder / DATA_FILE).read_text())
    faults = []
    for table in data.pop("fault"):
        edits = [Edit(**edit) for edit in table.pop("plant")]
        faults.append(Fault(plant=edits, **table))
    return Project(folder=folder, faults=faults, **data)


def project_folders() -> list[Path]:
    return sorted(path.parent for path in GROUND.glob(f"projects/*/{DATA_FILE}"))
