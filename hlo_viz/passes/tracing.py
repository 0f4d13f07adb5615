"""`viz.trace`: the driver, with the five lowerings as its default."""

from ..ir import Module
from ..rewrite import ModulePass, Pass, Pattern, Trace
from ..rewrite.driver import as_passes, require_module, run_passes
from ..rewrite.recorder import MAX_STEPS, TraceRecorder
from . import default_passes


def trace(module: Module, *passes: Pass | ModulePass | Pattern, max_steps: int = MAX_STEPS) -> Trace:
    """Apply passes in turn, and record every rewrite as a step. `module` is left as it is."""
    return run_passes(TraceRecorder(require_module(module), max_steps), as_passes(passes or default_passes()))
