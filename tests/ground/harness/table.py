"""The manual's table of the tools that were really run."""

from .project import GROUND, Project

MANUAL = GROUND.parent.parent / "docs/reproduce.md"
START = "<!-- Written by tests/ground/run --write-table -->\n"
END = "<!-- End of the table -->\n"


def row(project: Project, versions: dict[str, str]) -> str:
    packages = ", ".join(f"{name} {version}" for name, version in versions.items())
    return f"| {project.covers} | {packages} | {len(project.faults)} |\n"


def write_table(rows: list[str]) -> None:
    before, _, rest = MANUAL.read_text().partition(START)
    _, _, after = rest.partition(END)
    heading = "| Tools | Packages | Faults |\n|---|---|---|\n"
    MANUAL.write_text(f"{before}{START}{heading}{''.join(rows)}{END}{after}")


def is_in_table(project: Project) -> bool:
    """Whether the project's row has its pinned versions and its number of faults."""
    for line in MANUAL.read_text().splitlines():
        cells = line.strip("| ").split(" | ")
        if cells[0] == project.covers:
            pins = {f"{name} {version}" for name, version in project.pins.items()}
            return pins <= set(cells[1].split(", ")) and cells[2] == str(len(project.faults))
    return False
