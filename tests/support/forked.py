"""Runs the manual's examples in processes of their own, forked from one that has imported JAX already."""

import multiprocessing
import os
import shlex
import shutil
import sys

from tests.support.manual import CHECKOUT

_PRELOADED = ["IPython.core.interactiveshell", "hlo_viz.cli", "hlo_viz.checking", "hlo_viz.widgets.show"]


def in_a_process(work, argument, folder):
    """The exit status of `work(argument)`, and all that it printed."""
    has_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if has_fork else "spawn")
    if has_fork:
        context.set_forkserver_preload(_PRELOADED)
    log = folder.with_suffix(".log")
    process = context.Process(target=_logged, args=(work, argument, folder, log))
    process.start()
    process.join()
    return process.exitcode, log.read_text(encoding="utf-8")


def run_cells(cells):
    """Runs the cells in IPython, so that they can use magics."""
    from IPython.core.interactiveshell import InteractiveShell

    # The guides assume the folder that `hlo-viz lab` opens.
    if any('"recordings/' in cell for cell in cells):
        shutil.copytree(CHECKOUT / "notebooks" / "recordings", "recordings", dirs_exist_ok=True)
    os.environ["IPYTHONDIR"] = os.path.abspath(".ipython")
    shell = InteractiveShell.instance(colors="nocolor")
    for cell in cells:
        if not shell.run_cell(cell, store_history=True).success:
            sys.exit(f"This block failed:\n{cell}")


def run_command(command):
    from hlo_viz.cli import main

    sys.exit(int(main(shlex.split(command, comments=True)[1:])))


def _logged(work, argument, folder, log):
    os.chdir(folder)
    with open(log, "w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
            stream.reconfigure(encoding="utf-8", line_buffering=True)
        work(argument)
