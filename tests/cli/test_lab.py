import json
import os
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest

from hlo_viz.cli.lab import START_PAGE, copy_course, course_folder
from tests.support.jupyterlab import PATIENCE_SECONDS, free_port


def test_copies_every_lesson(cli):
    assert cli("lab --copy-only").status == 0
    lessons = list(course_folder().glob("*.ipynb"))
    assert len(lessons) > 1
    for lesson in lessons:
        assert Path("hlo_viz_course", lesson.name).read_bytes() == lesson.read_bytes()


def test_keeps_edits_and_restores_what_was_deleted(cli):
    cli("lab my/course --copy-only")
    start, lesson, *_ = sorted(Path("my/course").glob("*.ipynb"))
    start.write_text("my answers")
    lesson.unlink()
    said = cli("lab my/course --copy-only").out
    assert start.read_text() == "my answers"
    assert lesson.read_bytes() == (course_folder() / lesson.name).read_bytes()
    assert "(1 file copied)" in said
    assert f"Kept your version of {START_PAGE}." in said


def test_copies_subfolders_but_no_checkpoints(tmp_path):
    for name in ("a.ipynb", "data/b.mlir", ".ipynb_checkpoints/a.ipynb", "__pycache__/c.pyc"):
        (tmp_path / "course" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "course" / name).write_text(name)
    copy_course(tmp_path / "course", tmp_path / "mine")
    files = (path.relative_to(tmp_path / "mine") for path in (tmp_path / "mine").rglob("*") if path.is_file())
    assert sorted(map(Path.as_posix, files)) == ["a.ipynb", "data/b.mlir"]


def test_a_copy_that_is_cut_short_is_not_taken_for_an_edit(cli, monkeypatch):
    def disk_full(source, target):
        Path(target).write_text("half")
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfile", disk_full)
        assert "No space left" in cli("lab --copy-only").err
    assert "Kept" not in cli("lab --copy-only").out


@pytest.mark.parametrize(
    ("line", "message"),
    [("lab taken", "taken is a file"), ("lab taken/inside", "taken"), ("lab --port 8890", "--name=value")],
)
def test_a_wrong_folder_or_option_changes_nothing(cli, line, message):
    Path("taken").write_text("mine")
    result = cli(line)
    assert (result.status, os.listdir(), Path("taken").read_text()) == (2, ["taken"], "mine")
    assert message in result.err


def test_jupyterlab_opens_on_the_start_page_of_the_copy(tmp_path):
    port = free_port()
    options = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
    folders = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    server = subprocess.Popen(
        [sys.executable, "-m", "hlo_viz", "lab", *options],
        cwd=tmp_path,
        env={**os.environ, **folders, "JUPYTER_TOKEN": "test"},
        stdin=subprocess.DEVNULL,
    )

    def get(path):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            connection = HTTPConnection("127.0.0.1", port)
            try:
                connection.request("GET", path, headers={"Authorization": "token test"})
            except ConnectionRefusedError:
                time.sleep(0.2)
            else:
                return connection.getresponse()
        pytest.fail("JupyterLab did not start")

    try:
        assert get("/").getheader("Location").startswith(f"/lab/tree/{START_PAGE}")
        (tmp_path / "hlo_viz_course" / "notes.txt").write_text("mine")
        served = {entry["name"] for entry in json.load(get("/api/contents"))["content"]}
        assert {START_PAGE, "notes.txt"} <= served
    finally:
        server.terminate()
        server.wait(60)
