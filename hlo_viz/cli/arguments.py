"""The subcommands and their flags."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from ..flags import add_pass_flags, whole_number
from . import programs, sizes
from .doctor import doctor, installed_version
from .lab import lab
from .reduce import reduce
from .status import Status
from .view import view

_JUPYTER_SWITCHES = ("--no-browser", "--allow-root", "--debug")


def parse_arguments(arguments: Sequence[str] | None) -> Namespace:
    parser = _parser()
    flags, unknown = parser.parse_known_args(arguments)
    if flags.command is None and not unknown:
        parser.print_help()
        parser.exit()
    if flags.command is lab:
        # Without the `=`, the value of an option that we don't know would be taken for the folder.
        if unclear := [word for word in unknown if "=" not in word and word not in _JUPYTER_SWITCHES]:
            parser.error(f"write JupyterLab's options as --name=value, not {' '.join(unclear)}")
        flags.jupyter_options = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return flags


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="hlo-viz",
        description="Watch MLIR and XLA rewrites happen, one checked step at a time.",
        epilog="Try: hlo-viz example case | hlo-viz steps -",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"hlo-viz {installed_version('hlo-viz')}")
    parser.set_defaults(command=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(command: Callable[[Namespace], Status], summary: str) -> ArgumentParser:
        added = commands.add_parser(command.__name__, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(command=command)
        return added

    _add_lab_flags(add(lab, "copy the course to a folder, and open it in JupyterLab"))
    _add_steps_flags(add(programs.steps, "print the steps of a lowering"))
    _add_program_flags(add(programs.lower, "print the lowered program"))
    _add_check_flags(add(programs.check, "run each step before and after; exit with 1 on a miscompile"))
    _add_reduce_flags(add(reduce, "cut a step that goes wrong down to a few ops, and write a bug report"))
    _add_export_flags(add(programs.export, "draw a lowering as figures, slides, a film or a web page"))
    _add_size_flags(add(sizes.cost, "print a program's FLOPs and bytes, and the ops that cost the most"))
    memory = add(sizes.memory, "print a program's peak of memory, and the arrays that are alive there")
    _add_size_flags(memory)
    memory.add_argument("--entry", metavar="NAME", help="the function to measure")
    _add_view_flags(add(view, "step through a lowering in a browser, with no notebook"))
    add(programs.example, "print an example program, or list them").add_argument(
        "name", nargs="?", metavar="NAME", help="without it, the names are listed"
    )
    add(doctor, "report versions, the layout engine and the GPU")
    return parser


def _add_lab_flags(parser: ArgumentParser) -> None:
    parser.epilog = (
        "JupyterLab's own options, such as --port=8890 and --no-browser, are passed on. "
        "Run as root, it adds --allow-root."
    )
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default="hlo_viz_course",
        metavar="FOLDER",
        help="files that are already there are kept (default %(default)s)",
    )
    parser.add_argument("--copy-only", action="store_true", help="don't start JupyterLab")


def _add_program_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="PATH",
        help="a program in MLIR or HLO, a log of MLIR's passes or its tree of files, XLA's dump folder, "
        "or several programs to compare; - is standard input",
    )
    parser.add_argument(
        "--module", metavar="NAME", help="which one of a log or dump folder, by number or name"
    )
    add_pass_flags(parser)


def _add_input_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        dest="inputs",
        action="append",
        default=[],
        metavar="X.npy",
        help="an array to run the program on; give the flag once for each argument",
    )


def _add_run_flags(parser: ArgumentParser) -> None:
    _add_input_flag(parser)
    parser.add_argument("--entry", metavar="NAME", help="the function to run")


def _add_steps_flags(parser: ArgumentParser) -> None:
    _add_program_flags(parser)
    parser.add_argument("--diff", action="store_true", help="also print how each step changes the text")


def _add_check_flags(parser: ArgumentParser) -> None:
    _add_program_flags(parser)
    _add_run_flags(parser)
    parser.add_argument(
        "--seed", type=whole_number, default=0, metavar="N", help="chooses the made-up inputs (default 0)"
    )
    parser.add_argument("--strict", action="store_true", help="a difference at NaN, inf or -0 counts too")
    parser.add_argument(
        "--device", choices=["cpu", "gpu", "auto"], default="cpu", help="where FFTs run (default cpu)"
    )
    parser.add_argument(
        "--max-ops", type=whole_number, metavar="N", help="the most ops that one run executes"
    )
    parser.add_argument(
        "--max-bytes",
        type=whole_number,
        metavar="N",
        help="the size of the largest array that a run may make",
    )


def _add_reduce_flags(parser: ArgumentParser) -> None:
    _add_program_flags(parser)
    _add_run_flags(parser)
    parser.add_argument(
        "--step", type=whole_number, metavar="N", help="the step to cut down (default: the first wrong one)"
    )
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="the bug report to write: .py for XLA, else .mlir"
    )
    parser.add_argument(
        "--values", action="store_true", help="write the report even if it holds many of your numbers"
    )


def _add_size_flags(parser: ArgumentParser) -> None:
    _add_program_flags(parser)
    parser.add_argument(
        "--step",
        type=whole_number,
        metavar="N",
        help="measure the program after this step, or with 0 the first one (default: the last one)",
    )


def _add_view_flags(parser: ArgumentParser) -> None:
    _add_program_flags(parser)
    _add_run_flags(parser)
    parser.add_argument(
        "--port",
        type=whole_number,
        default=0,
        metavar="N",
        help="the port on 127.0.0.1 (default: any free one)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def _add_export_flags(parser: ArgumentParser) -> None:
    _add_program_flags(parser)
    _add_input_flag(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="its suffix picks the format, such as .svg, .png, .pdf, .gif or .html",
    )
    subject = parser.add_argument_group("what to draw, if not every step").add_mutually_exclusive_group()
    subject.add_argument("--step", type=whole_number, metavar="N", help="one step, counting from 1")
    subject.add_argument("--steps", type=_first_and_last, metavar="2-5", help="the steps from one to another")
    subject.add_argument("--program", choices=["before", "after"], help="the program as read, or as lowered")
    parser.add_argument(
        "--change", type=whole_number, metavar="N", help="one of the changes of --step, counting from 1"
    )
    parser.add_argument(
        "--mode",
        choices=["compare", "morph", "text", "picture", "code", "before", "after"],
        help="as in the stepper, or one side alone; the steps are then checked",
    )
    private = parser.add_argument_group("what a file otherwise leaves out")
    private.add_argument(
        "--source", action="store_true", help="the Python around each op, from the files that the IR names"
    )
    private.add_argument("--values", action="store_true", help="the arrays of --input")
    style = parser.add_argument_group("style")
    size = style.add_mutually_exclusive_group()
    size.add_argument("--width", metavar="3.3in", help="lay the figure out for a column of this width")
    size.add_argument("--slides", action="store_true", help="16:9 pages, one for each stage")
    style.add_argument("--bare", action="store_true", help="leave out the title, the words and the legend")
    style.add_argument(
        "--theme",
        choices=["light", "dark", "print"],
        default="light",
        help="print is black and white (default light)",
    )
    style.add_argument("--scale", type=float, default=1.0, metavar="X", help="magnification (default 1)")
    style.add_argument("--transparent", action="store_true", help="leave the background out")


def _first_and_last(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise ArgumentTypeError(f"expected the first and the last step, such as 2-5, not {text!r}")
    return int(found[1]), int(found[2] or found[1])
