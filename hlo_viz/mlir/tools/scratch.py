"""A temporary folder for what a compiler writes, which tells of a full disk where the compiler can't."""

import errno
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import HloVizError

_LEAST_ROOM = 100_000


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="hlo_viz_") as name:
            try:
                yield Path(name)
            except HloVizError:
                require_room(Path(name))
                raise
    except OSError as error:
        # `tempfile` calls a folder unusable if it can't write a few bytes there.
        if error.errno in (errno.ENOSPC, errno.EDQUOT) or "No usable temporary" in str(error):
            raise _disk_is_full("temporary files") from None
        raise


def require_room(folder: Path) -> None:
    """Raises if the folder's disk is full.

    A compiler that runs out of room leaves short or empty files, and has no room to say so.
    """
    if shutil.disk_usage(folder).free < _LEAST_ROOM:
        raise _disk_is_full(f"temporary files in {folder.parent}") from None


def _disk_is_full(what: str) -> HloVizError:
    return HloVizError(f"the disk is full, and has no room for {what}. Free some, or set TMPDIR to another")
