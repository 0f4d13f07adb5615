"""Runs jaxlib's own passes. Each runs in the worker, because some of them crash."""

import re
from functools import cache
from typing import Any

from jax.extend.mlir import ir, passmanager
from jax.extend.mlir.dialects import stablehlo
from jaxlib.mlir.dialects import mhlo

from ...errors import HloVizError
from ...ir import Module
from ...ir.generic import to_generic
from ...ir.syntax import end_of_group, split_items
from ...options import advice
from ..context import generic_text, new_context
from ..reading.diagnostics import first_message
from ..reading.op_names import is_registered
from ..worker import WorkerLost, run_isolated
from .tagged import TaggedModule

_NESTED = re.compile(r"([\w.]+)\s*\((.*)\)", re.S)
_UNKNOWN = re.compile(r"'(.*)' does not refer to a registered pass")
_ANCHOR = re.compile(r"restricted to '([\w.]+)'")
_COMMON = "canonicalize, cse, inline, sccp, symbol-dce and stablehlo-legalize-to-hlo"


def single_passes(pipeline: str) -> list[str]:
    """A pipeline's passes, each with its nesting: `a,f(b,c)` gives `a`, `f(b)` and `f(c)`."""
    pipeline = pipeline.strip()
    whole = _NESTED.fullmatch(pipeline)
    if whole and whole[1] == "builtin.module" and len(split_items(pipeline)) == 1:
        pipeline = whole[2]
    passes = _flatten(pipeline)
    if not passes:
        raise HloVizError('name the passes to run, as in "inline,canonicalize,cse"')
    return passes


def require_in_jaxlib(passes: list[str]) -> None:
    """Raises if jaxlib lacks one of the passes, or an option."""
    try:
        run_isolated(_require_passes, passes)
    except WorkerLost as lost:
        raise HloVizError(f"MLIR's reader of the pipeline {','.join(passes)!r} {lost}") from None


def _flatten(pipeline: str) -> list[str]:
    passes = []
    for item in filter(None, split_items(pipeline)):
        if nested := _NESTED.fullmatch(item):
            passes += [f"{nested[1]}({inner})" for inner in _flatten(nested[2])]
        else:
            if "{" in item:
                end_of_group(item, item.index("{"))
            passes.append(item)
    return passes


def run_pass(name: str, module: Module, seconds: float) -> Module | TaggedModule:
    """The module after one pass: the very same one, if the pass changed nothing."""
    try:
        given, made = run_isolated(_run, name, to_generic(module, tag_ids=True), seconds=seconds)
    except WorkerLost as lost:
        more = advice("; raise it with {}", timeout=...) if "limit" in str(lost) else _suspect(module)
        raise HloVizError(f"MLIR's {name} pass {lost}{more}") from None
    return module if made == given else TaggedModule(given, made)


def _suspect(module: Module) -> str:
    """A sentence on an unknown op that may have crashed a pass, if there is one.

    The inliner, for one, can't tell which symbols an unknown op's region uses, and dies of it.
    """
    foreign = (op.name for op in module.walk() if len(op.regions) == 1 and not is_registered(op.name))
    name = next(foreign, None)
    return f". The program holds {name}, which jaxlib does not know: try the pass without it" if name else ""


# What follows runs in the worker.


@cache
def _register_passes() -> None:
    mhlo.register_mhlo_passes()
    stablehlo.register_stablehlo_passes()


def _manager(name: str) -> Any:
    _register_passes()
    try:
        return passmanager.PassManager.parse(f"builtin.module({name})")
    except ValueError as error:
        said = str(error)
    if unknown := _UNKNOWN.search(said):
        raise HloVizError(f"jaxlib has no pass named {unknown[1]!r}; among those it has are {_COMMON}")
    if (anchor := _ANCHOR.search(said)) and not _NESTED.fullmatch(name):
        return _manager(f"{anchor[1]}({name})")
    problem = re.sub(r"^(<[\w-]+>|MLIR Textual.*error): ", "", said.strip().split("\n")[0])
    raise HloVizError(f"MLIR can't set up the pass {name!r}: {problem}")


def _allow_inlining(context: Any) -> None:
    """Gives the context the func dialect's extension for the inliner.

    Without the func dialect's extension the inliner does nothing, and only this module offers it.
    """
    try:
        from jaxlib.mlir._mlir_libs import _mosaic_gpu_ext
    except ImportError:
        raise HloVizError(
            "this build of jaxlib lacks what MLIR's inline pass needs to inline calls"
        ) from None
    _mosaic_gpu_ext.register_inliner_extensions(context)


def _require_passes(names: list[str]) -> None:
    with new_context():
        for name in names:
            _manager(name)


def _run(name: str, generic: str) -> tuple[str, str]:
    """The module as MLIR spells it, before and after the pass."""
    with new_context() as context:
        if "inlin" in name:
            _allow_inlining(context)
        try:
            parsed = ir.Module.parse(generic)
            given = generic_text(parsed)
            _manager(name).run(parsed.operation)
        except ir.MLIRError as error:
            raise HloVizError(f"MLIR's {name} pass failed: {first_message(error)}") from None
        return given, generic_text(parsed)
