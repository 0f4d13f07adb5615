"""The `%%mlir` cell magic."""

import keyword
import shlex
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any, NoReturn

from IPython.core.error import UsageError

from ..errors import HloVizError
from ..flags import add_pass_flags, has_pass_flags, offering_flags, tool_of, trace_as_flagged
from ..ir import Module
from ..mlir.reading.programs import read_text
from ..rewrite import Trace


def register(ipython: Any) -> None:
    parser = _parser()

    def mlir(line: str, cell: str) -> Module | Trace | None:
        try:
            return _run_cell(parser, line, cell, ipython.user_ns)
        except HloVizError as error:
            # IPython shows this one without a traceback, which would only point into the magic.
            raise UsageError(str(error)) from None

    mlir.__doc__ = parser.format_help()
    ipython.register_magic_function(mlir, magic_kind="cell")
    if _magic_line_first not in ipython.input_transformers_cleanup:
        ipython.input_transformers_cleanup.insert(0, _magic_line_first)


def _magic_line_first(lines: list[str]) -> list[str]:
    """A cell in which the blank lines and comments above `%%mlir` have become blank lines below it.

    IPython would drop the blank ones, which shifts every line number, and read the cell as Python after a
    comment.
    """
    place = next((n for n, line in enumerate(lines) if line.split()[:1] == ["%%mlir"]), 0)
    code = "".join(line for line in lines[:place] if not line.lstrip().startswith(("#", "//"))).strip()
    # It may be text, in a string or in the cell of another magic.
    if not place or code.startswith("%%") or '"""' in code or "'''" in code:
        return lines
    if code:
        raise SyntaxError("%%mlir must come first in its cell: move the code above it to a cell of its own")
    return [lines[place].strip() + "\n", *["\n"] * place, *lines[place + 1 :]]


class _MagicArguments(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HloVizError(f"{message}. %%mlir? lists the options")


def _parser() -> ArgumentParser:
    parser = _MagicArguments(
        prog="%%mlir",
        description="Show the cell's program. With --trace or a pass option, show its rewrites.",
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("name", nargs="?", type=_variable, metavar="NAME", help="bind the module to NAME")
    parser.add_argument(
        "--trace",
        nargs="?",
        const=True,
        type=_variable,
        metavar="NAME",
        help="show the rewrites, and bind the trace to NAME if one follows",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show nothing")
    add_pass_flags(parser)
    return parser


def _run_cell(
    parser: ArgumentParser, line: str, cell: str, variables: dict[str, Any]
) -> Module | Trace | None:
    try:
        flags = parser.parse_args(shlex.split(line, comments=True))
    except ValueError as error:
        parser.error(str(error))
    with offering_flags(flags):
        # The magic's own line is line 1, so that errors count lines as the editor does.
        module = read_text(f"\n{cell}", "<cell>", flags.chunk, tool_of(flags))
        shown = trace_as_flagged(module, flags) if flags.trace or has_pass_flags(flags) else module
    if flags.name:
        variables[flags.name] = module
    if isinstance(flags.trace, str):
        variables[flags.trace] = shown
    return None if flags.quiet else shown


def _variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ArgumentTypeError(f"{name!r} can't be the name of a Python variable")
    return name
