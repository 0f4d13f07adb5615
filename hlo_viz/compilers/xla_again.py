"""Has XLA compile a module of ours for the CPU, and traces its passes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..ir import Module
from ..mlir.jit_call import ArrayType
from ..mlir.text_compilation import compilation_of
from ..rewrite import Trace
from ..rewrite.matching.renumbering import Renumbering
from ..rewrite.snapshot import Snapshot
from ..rewrite.whole_module import trace_snapshots
from .jit_dumps import dumped
from .jit_executable import JitExecutable


def executable_of(module: Module, options: Mapping[str, Any]) -> JitExecutable:
    """The module's machine code, which is compiled when it is first called."""
    arguments = module.functions["main"].regions[0].block.arguments
    types = tuple(ArrayType(value.type.static_dims, value.type.dtype) for value in arguments)
    return JitExecutable("main", compilation_of(module, options), types, tuple(range(len(types))), None, "f")


def trace_module(module: Module, options: Mapping[str, Any]) -> Trace:
    executable = executable_of(module, options)
    with dumped(executable.compilation, False) as dumps:
        trace = trace_snapshots(_starting_as(module, dumps.snapshots))
    return replace(trace, notes=dumps.notes, executable=executable)


def _starting_as(module: Module, snapshots: Iterator[Snapshot]) -> Iterator[Snapshot]:
    """The snapshots, of which the first takes the module's arrays, names and source lines."""
    first = next(snapshots)
    if isinstance(first.module, Module):
        named, _ = Renumbering(module).follow(first.module)
        first = first._replace(module=replace(module, op=named.op, next_id=named.next_id))
    yield first
    yield from snapshots
