"""The example assignment, through nbgrader. `make test-homework` runs it."""

import os
import shutil
import sysconfig
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

EXAMPLE = Path(__file__).parents[2] / "examples" / "homework"
NOTEBOOK = "cheaper_ops.ipynb"
# Right in the first exercise, wrong in the second, and a pattern that does nothing in the third.
SLIPS = {
    "multiply %square, %square": "multiply %square, %x",
    "    x, factor =": "    return\n    x, factor =",
}


def hand_in(course, student, slips=None):
    """The released assignment, with the teacher's answers filled in and then changed. With None, blank."""
    folder = shutil.copytree(course / "release" / "homework", course / "submitted" / student / "homework")
    notebook, solved = (nbformat.read(place / NOTEBOOK, as_version=4) for place in (folder, EXAMPLE))
    for cell, solution in zip(notebook.cells, solved.cells, strict=True):
        if slips is not None and "BEGIN SOLUTION" in solution.source:
            cell.source = solution.source
            for old, new in slips.items():
                cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, folder / NOTEBOOK)
    return folder


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    shutil.copytree(EXAMPLE, course / "source" / "homework")
    folders = CourseDirectory(root=str(course), assignment_id="homework")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # nbgrader starts alembic.
        patch.setenv("IPYTHONDIR", str(course / ".ipython"))
        GenerateAssignment(coursedir=folders).start()
        hand_in(course, "right", {})
        hand_in(course, "blank")
        # nbgrader puts the teacher's file back, or this student would have no marks at all.
        (hand_in(course, "wrong", SLIPS) / "exercises.py").write_text("")
        # A busy machine must not cost marks.
        Autograde(coursedir=folders, config=Config(Execute={"timeout": 600})).start()
    return course


def errors_of(course, student):
    cells = nbformat.read(course / "autograded" / student / "homework" / NOTEBOOK, as_version=4).cells
    return [out.evalue for cell in cells for out in cell.get("outputs", ()) if out.output_type == "error"]


def test_students_get_no_solution(course):
    released = (course / "release" / "homework" / NOTEBOOK).read_text()
    assert released.count("raise NotImplementedError") == 3 and "SOLUTION" not in released


def test_right_wrong_and_blank_answers_get_their_marks(course):
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        marks = {student.id: student.score for student in gradebook.students}
    assert marks == {"right": 7, "wrong": 1, "blank": 0}


def test_the_marked_notebook_says_why(course):
    program, pattern = errors_of(course, "wrong")
    assert "first differ at index" in program and "misses a multiply" in pattern
    assert sum("Your turn" in error for error in errors_of(course, "blank")) == 2
