"""The flags that choose a program's passes, shared by the command line and the `%%mlir` magic."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from . import passes
from .errors import HloVizError
from .ir import Module
from .mlir.tools.tool import TIMEOUT, Tool, find_tool
from .options import offering
from .passes.tracing import trace
from .rewrite import ModulePass, Pass, Trace
from .rewrite.recorder import MAX_STEPS

# Each function of `viz.passes` goes by its own name, and these by a short one too.
_SHORT_NAMES = {
    "einsum": "einsum_to_dot_general",
    "map": "collapse_elementwise_map",
    "control-flow": "legalize_control_flow",
    "unroll": "unroll_vectors",
    "fft": "lower_fft_to_gpu",
    "dead-ops": "remove_dead_ops",
    "tile": "tile_loops",
    "interchange": "interchange_loops",
}
_TILED = {"unroll_vectors", "tile_loops"}
_FUNCTIONS = [name for name in passes.__all__ if name not in ("buggy", "mlir")]
_LONG_NAMES = [name for name in _FUNCTIONS if name not in _SHORT_NAMES.values()]
_NAMES = ", ".join([*_SHORT_NAMES, *_LONG_NAMES, "all"])


class _Pipeline(NamedTuple):
    text: str


def add_pass_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("passes")
    group.add_argument(
        "-p",
        "--passes",
        action="extend",
        type=_pass_functions,
        metavar="NAME,...",
        help=f"passes to apply, in order: {_NAMES} (all is the first five, and the default)",
    )
    group.add_argument(
        "--mlir",
        dest="passes",
        action="append",
        type=_Pipeline,
        metavar="PIPELINE",
        help="jaxlib's or the tool's passes, such as inline,cse; they run where it stands among --passes",
    )
    group.add_argument("--each-pattern", action="store_true", help="with --tool, a step for each C++ pattern")
    group.add_argument("--tile", type=_tile, metavar="2x2", help="the tile of unroll, and of tile")
    group.add_argument("--order", metavar="j,i", help="the loops' counters for interchange, outermost first")
    group.add_argument("--buggy", action="store_true", help="use the einsum, unroll and fft that miscompile")
    group.add_argument(
        "--max-steps", type=whole_number, metavar="N", help=f"the most steps allowed (default {MAX_STEPS:,})"
    )
    parser.add_argument("--tool", metavar="PROGRAM", help="such as mlir-opt; it reads MLIR, and runs --mlir")
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help=f"for each run of a pass or tool (default {TIMEOUT})"
    )
    parser.add_argument("--chunk", type=int, metavar="N", help="which program between // ----- lines, from 0")


def has_pass_flags(flags: Namespace) -> bool:
    chosen = flags.passes, flags.tile, flags.order, flags.buggy, flags.each_pattern
    return any(chosen) or flags.max_steps is not None


def tool_options(flags: Namespace) -> dict[str, Any]:
    return {name: value for name in ("tool", "timeout") if (value := getattr(flags, name)) is not None}


def tool_of(flags: Namespace) -> Tool | None:
    return None if flags.tool is None else find_tool(**tool_options(flags))


def trace_as_flagged(module: Module, flags: Namespace) -> Trace:
    max_steps = MAX_STEPS if flags.max_steps is None else flags.max_steps
    return trace(module, *_chosen_passes(flags), max_steps=max_steps)


def offering_flags(flags: Namespace) -> AbstractContextManager[None]:
    """A context in which messages name the flags of this command, and no Python keywords."""
    return offering(**{name: f"--{name.replace('_', '-')} {{}}" for name in vars(flags)})


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number from 0 up, not {text!r}")
    return int(text)


def _chosen_passes(flags: Namespace) -> Iterator[Pass | ModulePass]:
    chosen: Sequence[str | _Pipeline] = flags.passes or _pass_functions("all")
    buggy = [name for name in passes.buggy.__all__ if name in chosen] if flags.buggy else []
    if flags.buggy and not buggy:
        raise HloVizError("--buggy would do nothing: only einsum, unroll and fft have a buggy version")
    if flags.tile and _TILED.isdisjoint(chosen):
        raise HloVizError("--tile would do nothing: add unroll or tile to --passes")
    if bool(flags.order) != ("interchange_loops" in chosen):
        raise HloVizError("interchange and --order go together, as in --passes interchange --order j,i")
    if flags.each_pattern and not any(isinstance(choice, _Pipeline) for choice in chosen):
        raise HloVizError("--each-pattern would do nothing: name the tool's passes with --mlir")
    for choice in chosen:
        if isinstance(choice, _Pipeline):
            yield passes.mlir(choice.text, each_pattern=flags.each_pattern, **tool_options(flags))
        elif choice == "interchange_loops":
            yield passes.interchange_loops(*flags.order.split(","))
        else:
            make = getattr(passes.buggy if choice in buggy else passes, choice)
            yield make(flags.tile) if choice in _TILED and flags.tile else make()


def _pass_functions(text: str) -> list[str]:
    functions: list[str] = []
    for name in map(str.strip, text.split(",")):
        function = _SHORT_NAMES.get(name.replace("_", "-"), name.replace("-", "_"))
        if function == "all":
            functions += [each.name for each in passes.default_passes()]
        elif function in _FUNCTIONS:
            functions.append(function)
        else:
            raise ArgumentTypeError(f"there is no pass {name!r}: use {_NAMES}, or --mlir for jaxlib's own")
    return functions


def _tile(text: str) -> tuple[int, ...]:
    sizes = re.split("[x,]", text)
    if not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise ArgumentTypeError(f"expected sizes from 1 up, such as 4 or 2x2, not {text!r}")
    return tuple(map(int, sizes))
