"""The form that all lessons share."""

import re

import nbformat
import pytest

from tests.course.lessons import FOLDER, LESSONS, NOTEBOOKS, exercises_of, prose_of
from tests.course.quotes import QUOTES


def links_in(text):
    return re.findall(r"\]\((\w+\.\w+)\)", text)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_holds_no_outputs_and_no_widget_state(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_it_has_the_parts_of_a_lesson(path):
    parts = ["Predict", "Watch", "Change something", "Exercises", "Recap"]
    prose = prose_of(path)
    assert "**Goal:**" in prose
    assert [heading for heading in re.findall(r"^## (.*)", prose, re.M) if heading in parts] == parts
    assert len(exercises_of(path)) == prose.count("### Exercise ") in (2, 3, 4)


def test_the_start_page_lists_the_lessons_and_each_leads_to_the_next():
    assert links_in(prose_of(NOTEBOOKS[0]))[:-1] == [path.name for path in LESSONS]
    for path, following in zip(NOTEBOOKS, [*LESSONS, NOTEBOOKS[0]], strict=True):
        links = links_in(prose_of(path))
        assert links[-1] == following.name
        assert all((FOLDER / link).is_file() for link in links)


@pytest.mark.parametrize("number", QUOTES)
def test_the_words_that_are_looked_for_on_screen_are_in_the_lesson(number):
    prose = prose_of(NOTEBOOKS[number])
    assert [word for quote in QUOTES[number] for word in quote.words if word not in prose] == []


def test_the_teachers_guide_gives_each_lessons_own_time():
    guide = (FOLDER.parent / "docs" / "guides" / "teaching.md").read_text(encoding="utf-8")
    own = [re.search(r"about (\d+) minutes", prose_of(path))[1] for path in LESSONS]
    assert re.findall(r"^\| \d+\. .*? \| (\d+) \|", guide, re.M) == own


def test_the_recordings_name_no_folder_of_the_machine_that_made_them():
    for file in [FOLDER / "recordings" / "matmul.log", *(FOLDER / "recordings").glob("*/module_*")]:
        assert not re.search(r'"(/|[A-Z]:)', file.read_text()), file
