import io
import shlex
from types import SimpleNamespace

import pytest

import hlo_viz as viz
from hlo_viz.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder. `example` is given on standard input."""
    monkeypatch.chdir(tmp_path)

    def run(line, example=None, stdin=""):
        text = str(viz.example(example)) if example else stdin
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        try:
            status = main(shlex.split(line))
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
