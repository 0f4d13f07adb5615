"""`hlo-viz lab`: a student's own copy of the course, open in JupyterLab."""

import os
import shutil
from argparse import Namespace
from pathlib import Path

from ..errors import HloVizError
from .status import Status

START_PAGE = "00_start.ipynb"


def lab(flags: Namespace) -> Status:
    folder = Path(os.path.expanduser(flags.folder)).absolute()
    copied, edited = copy_course(course_folder(), folder)
    files = "file" if len(copied) == 1 else "files"
    print(f"The course is in {folder} ({len(copied)} {files} copied).", flush=True)
    if edited:
        print(f"Kept your version of {', '.join(edited)}. Delete a file to get a fresh copy.", flush=True)
    if not flags.copy_only:
        _serve(folder, flags.jupyter_options)
    return Status.OK


def course_folder() -> Path:
    """The folder of the lessons. A wheel holds it inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    for folder in (package / "notebooks", package.parent / "notebooks"):
        if (folder / START_PAGE).is_file():
            return folder
    raise HloVizError(f"the course is missing from {package}: install hlo_viz again")


def copy_course(course: Path, folder: Path) -> tuple[list[str], list[str]]:
    """Copies what `folder` lacks. Returns the names copied, and those of files that differ and were kept."""
    if folder.exists() and not folder.is_dir():
        raise HloVizError(f"{folder} is a file: name a folder for the course")
    copied, edited = [], []
    for source in sorted(filter(Path.is_file, course.rglob("*"))):
        name = source.relative_to(course)
        if any(part.startswith((".", "__pycache__")) for part in name.parts):
            continue
        target = folder / name
        if not os.path.lexists(target):
            _copy_whole(source, target)
            copied.append(str(name))
        elif not target.is_file() or target.read_bytes() != source.read_bytes():
            edited.append(str(name))
    return copied, edited


def _copy_whole(source: Path, target: Path) -> None:
    """Copies all of a file or none, since half a copy would be kept as if a student had edited it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f".{target.name}.part")
    shutil.copyfile(source, unfinished)
    unfinished.replace(target)


def _serve(folder: Path, options: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    ours = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    # Containers and rented GPU hosts often have no other user.
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options:
        ours.append("--allow-root")
    LabApp.launch_instance([*ours, *options])
