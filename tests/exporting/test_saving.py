import errno
import os
from pathlib import Path

import pytest

import hlo_viz as viz
from hlo_viz.exporting.saving import save


def test_a_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "far").mkdir()
    real, link = tmp_path / "far" / "real.svg", tmp_path / "link.svg"
    real.write_text("old")
    real.chmod(0o640)
    os.utime(real, (0, 0))
    link.symlink_to(real)
    assert viz.export(viz.example("case"), link) == [link]
    assert link.is_symlink() and "<svg" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640 and real.stat().st_mtime > 0
    os.link(real, twin := tmp_path / "twin.svg")
    save([(real, b"new")])
    assert twin.read_bytes() == b"new"
    assert {path.name for path in tmp_path.rglob("*")} == {"far", "real.svg", "link.svg", "twin.svg"}


def test_a_link_to_nothing_yet_is_followed(tmp_path):
    (tmp_path / "link").symlink_to("later")
    save([(tmp_path / "link", b"new")])
    assert (tmp_path / "link").is_symlink() and (tmp_path / "later").read_bytes() == b"new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save([(pipe, b"new")])
        assert reader.read() == b"new" and pipe.is_fifo()


def test_what_cannot_be_written_is_named_before_anything_is_replaced(tmp_path):
    (tmp_path / "first").write_text("old")
    (tmp_path / "folder").mkdir()
    (tmp_path / "circle").symlink_to("circle")
    for name, cause in ("folder", "it is a folder"), ("circle", "symbolic links"):
        with pytest.raises(viz.HloVizError, match=cause):
            save([(tmp_path / "first", b"new"), (tmp_path / name, b"new")])
    assert (tmp_path / "first").read_text() == "old"


@pytest.mark.parametrize(("name", "method"), [("a.svg", "write_bytes"), ("a.pdf", "write_text")])
def test_a_full_disk_is_named(tmp_path, monkeypatch, name, method):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, method, refuse)
    with pytest.raises(viz.HloVizError, match=r"cannot write .*: the disk is full"):
        viz.export(viz.example("case"), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_ffmpeg_on_a_full_disk(tmp_path, monkeypatch):
    ffmpeg = tmp_path / "ffmpeg"
    ffmpeg.write_text(f"#!/bin/sh\necho 'film.mp4: {os.strerror(errno.ENOSPC)}' >&2\nexit 1\n")
    ffmpeg.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(ffmpeg))
    with pytest.raises(viz.HloVizError, match=r"cannot write a temporary file in .*: the disk is full"):
        viz.export(viz.example("case"), tmp_path / "a.mp4")
