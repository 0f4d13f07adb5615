"""Runs the examples of the README and docs/, and follows their links."""

import os
import re
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
# IPython runs the blocks, so that they can use magics.
RUN_CELLS = """
import sys
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance(colors="nocolor")
for cell in sys.stdin.read().split("\\0"):
    if not shell.run_cell(cell, store_history=True).success:
        sys.exit(f"This block failed:\\n{cell}")
"""


def blocks(page, language):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [textwrap.dedent(body) for _, tag, body in found if tag == language]


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run(page, tmp_path):
    result = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", RUN_CELLS],
        input="\0".join(blocks(page, "python")),
        cwd=tmp_path,
        env={**os.environ, "IPYTHONDIR": str(tmp_path / ".ipython")},
        capture_output=True,
        encoding="utf-8",
    )
    shown = result.stdout + result.stderr
    assert result.returncode == 0, shown[-4000:]
    # When a value fails to display, IPython prints the traceback and still counts the cell a success.
    assert "Traceback (most recent call last)" not in shown, shown[-4000:]


@pytest.mark.parametrize("page", pages_with("console"))
def test_console_blocks_print_what_they_show(page, tmp_path):
    """A `$ ` line is run, and what follows it is its output, in which `...` stands for any text.

    A command must succeed, unless its line ends in `# exit status N`.
    """
    environment = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        result = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        expected = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
        status = int(command.partition("# exit status ")[2] or 0)
        assert re.fullmatch(expected, result.stdout.strip(), re.S), f"{command} printed:\n{result.stdout}"
        assert result.returncode == status, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"#\s]+)', prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
