"""The lessons as the tests read them: cells, and the solution that is folded under each exercise."""

import re
from pathlib import Path
from typing import NamedTuple

import nbformat

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
LESSONS = NOTEBOOKS[1:]


class Exercise(NamedTuple):
    lesson: Path
    blank: str
    solution: str


def cells_of(path):
    return nbformat.read(path, as_version=4).cells


def prose_of(path):
    return "\n".join(cell.source for cell in cells_of(path) if cell.cell_type == "markdown")


def exercises_of(path):
    cells, found = cells_of(path), {}
    for cell, below in zip(cells, [*cells[1:], None], strict=True):
        if "exercise" in cell.metadata.get("tags", ()):
            name = re.search(r'grade\(\s*"(\w+)"', cell.source)[1]
            folded = re.match(
                r"<details>\n<summary>Solution</summary>\s+```python\n(.*?)```", below.source, re.S
            )
            found[name] = Exercise(path, cell.source, folded[1])
    return found


EXERCISES = {name: exercise for path in LESSONS for name, exercise in exercises_of(path).items()}
