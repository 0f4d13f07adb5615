"""The lessons as the tests read them: cells, and the solution that is folded under each exercise."""

import ast
import re
from functools import cache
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


def run_cell(source, variables):
    """The value of the last line, as a notebook would show it."""
    body = ast.parse(source).body
    last = body.pop().value if isinstance(body[-1], ast.Expr) else ast.Constant(None, lineno=1, col_offset=0)
    exec(compile(ast.Module(body, []), "<cell>", "exec"), variables)
    return eval(compile(ast.Expression(last), "<cell>", "eval"), variables)


@cache
def run_all(path):
    """The variables after Run All, and what each code cell gave, by its source."""
    variables = {}
    sources = [cell.source for cell in cells_of(path) if cell.cell_type == "code"]
    return variables, {source: run_cell(source, variables) for source in sources}


def answer(name, source):
    """The feedback on `source`, typed into an exercise's cell."""
    return run_cell(source, dict(run_all(EXERCISES[name].lesson)[0]))
