"""Files that come packed: zip and tar archives, and compressed files. Their suffixes tell which."""

import bz2
import gzip
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import HloVizError
from ...ir.syntax import shorten

_TAR = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_COMPRESSED: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# The last is what zipfile raises for a password, and for a method that it lacks.
_FAILURES = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    RuntimeError,
)
_LISTED = 12
# The archives that are unpacked just now, by their temporary places.
_UNPACKED: dict[Path, Path] = {}


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Path, str]]:
    """Where a file's or a folder's content is, and what to call it. That is `path`, unless it is packed.

    An archive gives its one file, or else a folder. Either lasts only for the `with`.
    """
    if not path.name.lower().endswith((".zip", *_TAR, *_COMPRESSED)) or not os.path.isfile(path):
        yield path, name_of(path)
        return
    with tempfile.TemporaryDirectory(prefix="hlo_viz_", ignore_cleanup_errors=True) as scratch:
        place = Path(scratch, path.name)
        try:
            _unpack(path, place)
        except _FAILURES as error:
            cause = shorten(" ".join(str(getattr(error, "strerror", None) or error).split()), 200)
            raise HloVizError(f"can't unpack {name_of(path)}: {cause}") from None
        files = list(islice(files_in(place), 2))
        content = files[0] if len(files) == 1 else place
        _UNPACKED[place] = Path(name_of(path))
        try:
            # The one file of an archive may be compressed in its turn.
            with unpacked(content) if content != place else nullcontext((place, "")) as (innermost, _):
                yield innermost, name_of(content)
        finally:
            del _UNPACKED[place]


def name_of(file: Path) -> str:
    """What a message calls a file. For one that was unpacked, that is its path through the user's archive."""
    place = next((each for each in (file, *file.parents) if each in _UNPACKED), None)
    return str(_UNPACKED[place] / file.relative_to(place)) if place else str(file)


def _unpack(path: Path, place: Path) -> None:
    if path.name.lower().endswith(_TAR):
        with tarfile.open(path) as tar:
            tar.extractall(place, filter="data")
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            archive.extractall(place)
    else:
        with _COMPRESSED[path.suffix.lower()](path) as packed, place.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        return
    place.mkdir(exist_ok=True)  # The archive may be empty.


def files_in(folder: Path) -> Iterator[Path]:
    """A folder's files at any depth, without the hidden ones that macOS adds to an archive."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def menu_of_files(folder: Path) -> str:
    """Lines that name a folder's first files, to end a message with."""
    names = [str(file.relative_to(folder)) for file in islice(files_in(folder), _LISTED + 1)]
    if len(names) > _LISTED:
        names[-1] = "…"
    return "".join(f"\n  {name}" for name in names)
