"""Puts finished files on the disk."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from ..errors import HloVizError, writing


def save(files: Iterable[tuple[Path, bytes]]) -> list[Path]:
    """Writes the files, and returns their paths.

    Old files are replaced only when all the new ones are whole, and they keep their links and permissions.
    """
    drafts: dict[Path, Path] = {}
    with ExitStack() as cleanup:
        folders: dict[Path, Path] = {}
        for path, content in files:
            with writing(path):
                real = Path(os.path.realpath(path))
                _require_writable(path)
                # A rename is only atomic within one disk, and a link may lead to another.
                home = real.parent if _is_replaceable(path) else Path(gettempdir())
                if home not in folders:
                    folder = TemporaryDirectory(dir=home, prefix=".hlo_viz-")
                    folders[home] = Path(cleanup.enter_context(folder))
                drafts[path] = folders[home] / str(len(drafts))
                drafts[path].write_bytes(content)
        for path, draft in drafts.items():
            with writing(path):
                _put_in_place(draft, path)
    return list(drafts)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, for a tool that works on files."""
    with writing("a temporary file"):
        parent = gettempdir()
    with writing(f"a temporary file in {parent}"), TemporaryDirectory(prefix="hlo_viz-") as folder:
        yield Path(folder)


def _require_writable(path: Path) -> None:
    """Refuses a path that may not be written, which a rename would replace all the same."""
    with suppress(FileNotFoundError):
        path.stat()  # Fails for links that go round in a circle.
        if path.is_dir():
            raise HloVizError(f"cannot write {path}: it is a folder")
        if not os.access(path, os.W_OK):
            raise HloVizError(f"cannot write {path}: it is read-only")


def _is_replaceable(path: Path) -> bool:
    """Whether a rename may replace it. A device, a pipe and a file with a second name must be written to."""
    return not path.exists() or (path.is_file() and path.stat().st_nlink == 1)


def _put_in_place(draft: Path, path: Path) -> None:
    if not _is_replaceable(path):
        path.write_bytes(draft.read_bytes())
        return
    if path.exists():
        old = path.stat()
        if hasattr(os, "chown"):
            # Only root may give a file away, but anyone may hand it to a group of theirs.
            for owner, group in (-1, old.st_gid), (old.st_uid, -1):
                with suppress(PermissionError):
                    os.chown(draft, owner, group)
        shutil.copystat(path, draft)  # The mode, and access lists too.
        os.utime(draft)
    draft.replace(os.path.realpath(path))
