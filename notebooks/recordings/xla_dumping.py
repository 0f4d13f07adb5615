"""What record_xla.py and record_gpu.py share: a fresh folder for XLA's dumps, and thinning it out."""

import os
import shutil
from pathlib import Path

import jax

# With these options, XLA writes the program into the current folder after each pass.
DUMP_EACH_PASS = {"xla_dump_to": ".", "xla_dump_hlo_pass_re": ".*"}


def start_recording(name):
    """Empty the folder of that name beside this file, and make it the current one."""
    folder = Path(__file__).resolve().with_name(name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # The dumps name their folder and the script. Neither name may hold a path.
    os.chdir(folder)
    jax.config.update("jax_hlo_source_file_canonicalization_regex", r".*[/\\]")
    jax.config.update("jax_platforms", "cpu")


def finish_recording(*also_kept):
    """Delete all but the options, each program's first dump, and the dumps that differ from the one before.

    `also_kept` are the patterns of other files to keep.
    """
    kept = set()
    for pattern in "*.debug_options", *also_kept:
        kept.update(Path().glob(pattern))
    for first in Path().glob("*.before_optimizations.txt"):
        kept.add(first)
        previous = first
        for dump in sorted(Path().glob(first.name.replace("before_optimizations", "[0-9]" * 4 + ".*"))):
            if dump.read_text() != previous.read_text():
                kept.add(dump)
                previous = dump
    for path in set(Path().iterdir()) - kept:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
