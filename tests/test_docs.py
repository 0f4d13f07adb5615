"""Runs the examples of the README and docs/, and follows their links."""

import os
import re
import subprocess
import sysconfig

import pytest

from tests.support.forked import in_a_process, run_cells, run_command
from tests.support.manual import CHECKOUT, PAGES, blocks, links_of, outside_blocks, pictures_of


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run(page, tmp_path):
    status, shown = in_a_process(run_cells, blocks(page, "python"), tmp_path)
    assert status == 0, shown[-4000:]
    # When a value fails to display, IPython prints the traceback and still counts the cell a success.
    assert "Traceback (most recent call last)" not in shown, shown[-4000:]
    if page.name != "README.md":
        exports = [picture.name for picture in pictures_of(page) if picture.suffix == ".svg"]
        assert [name for name in exports if not (tmp_path / name).exists()] == []


def run_as_typed(command, folder):
    """Only a command that pipes or redirects needs a shell, and so a start of its own."""
    if command.startswith("hlo-viz ") and not set(command) & set("|<>&;*$"):
        return in_a_process(run_command, command, folder)
    environment = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    result = subprocess.run(command, shell=True, cwd=folder, env=environment, **streams)
    return result.returncode, result.stdout


@pytest.mark.parametrize("page", pages_with("console"))
def test_console_blocks_print_what_they_show(page, tmp_path):
    """A `$ ` line is run, and what follows it is its output, in which `...` stands for any text.

    A command must succeed, unless its line ends in `# exit status N`.
    """
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        ended, printed = run_as_typed(command, tmp_path)
        expected = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
        status = int(command.partition("# exit status ")[2] or 0)
        assert re.fullmatch(expected, printed.strip(), re.S), f"{command} printed:\n{printed}"
        assert ended == status, command


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", outside_blocks(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert [link for link in links_of(page) if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    readme, *others = PAGES
    assert set(others) <= {readme.parent / link.partition("#")[0] for link in links_of(readme)}
    pictures = {path for path in (CHECKOUT / "docs" / "images").glob("*.*") if path.suffix != ".py"}
    assert pictures == {picture for page in PAGES for picture in pictures_of(page)}


def test_each_guide_opens_with_its_picture():
    for guide in (CHECKOUT / "docs" / "guides").glob("*.md"):
        _title, first, *_ = outside_blocks(guide).split("\n\n")
        assert first.startswith("!["), guide.name
