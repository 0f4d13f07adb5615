"""Watch compiler rewrites happen, one checked step at a time."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .cuda_plugin import quieten

if TYPE_CHECKING:
    from . import passes
    from .checking import check
    from .compilers.jit import Xla, trace_xla
    from .compilers.loading import load_trace
    from .draw.marks.canvas import Picture
    from .errors import HloVizError
    from .execute import run, runs
    from .execute.cache import cache_misses
    from .exporting.files import export
    from .gallery import example, examples
    from .ir import Attribute, Module, Op, Type, Value, define_op
    from .ir.cost import cost
    from .ir.memory import memory
    from .mlir.from_jax import from_jax
    from .mlir.from_torch import from_torch
    from .mlir.reading.programs import load, parse
    from .numpy_code import as_numpy
    from .passes.tracing import trace
    from .reducing import reduce
    from .rewrite import Builder, Pass, Step, Trace
    from .rewrite.matching.comparing import compare
    from .rewrite.pattern import pattern
    from .widgets.explorer import explore
    from .widgets.labs.cache import CacheLab
    from .widgets.labs.case import CaseLab
    from .widgets.labs.einsum import EinsumLab
    from .widgets.labs.fft import FftLab
    from .widgets.labs.shard import ShardLab
    from .widgets.labs.sort import SortLab
    from .widgets.labs.unroll import UnrollLab
    from .widgets.show import show

__all__ = [
    "Attribute",
    "Builder",
    "CacheLab",
    "CaseLab",
    "EinsumLab",
    "FftLab",
    "HloVizError",
    "Module",
    "Op",
    "Pass",
    "Picture",
    "ShardLab",
    "SortLab",
    "Step",
    "Trace",
    "Type",
    "UnrollLab",
    "Value",
    "Xla",
    "as_numpy",
    "cache_misses",
    "check",
    "compare",
    "cost",
    "define_op",
    "example",
    "examples",
    "explore",
    "export",
    "from_jax",
    "from_torch",
    "load",
    "load_trace",
    "memory",
    "parse",
    "passes",
    "pattern",
    "reduce",
    "run",
    "runs",
    "show",
    "trace",
    "trace_xla",
]

# Tracing, running and checking must work on a host that has only jax and NumPy,
# and the command line must be able to catch an interrupt before anything slow is imported.
_LOADED_ON_FIRST_USE = {
    "load_trace": "compilers.loading",
    "trace_xla": "compilers.jit",
    "Xla": "compilers.jit",
    "HloVizError": "errors",
    "example": "gallery",
    "examples": "gallery",
    "Attribute": "ir",
    "Module": "ir",
    "Op": "ir",
    "Type": "ir",
    "Value": "ir",
    "define_op": "ir",
    "cost": "ir.cost",
    "memory": "ir.memory",
    "from_jax": "mlir.from_jax",
    "from_torch": "mlir.from_torch",
    "load": "mlir.reading.programs",
    "parse": "mlir.reading.programs",
    "trace": "passes.tracing",
    "Builder": "rewrite",
    "Pass": "rewrite",
    "Step": "rewrite",
    "Trace": "rewrite",
    "pattern": "rewrite",
    "compare": "rewrite.matching.comparing",
    "run": "execute",
    "runs": "execute",
    "cache_misses": "execute.cache",
    "check": "checking",
    "reduce": "reducing",
    "as_numpy": "numpy_code",
    "show": "widgets.show",
    "export": "exporting.files",
    "Picture": "draw.marks.canvas",
    "explore": "widgets.explorer",
    "CacheLab": "widgets.labs.cache",
    "CaseLab": "widgets.labs.case",
    "EinsumLab": "widgets.labs.einsum",
    "FftLab": "widgets.labs.fft",
    "ShardLab": "widgets.labs.shard",
    "SortLab": "widgets.labs.sort",
    "UnrollLab": "widgets.labs.unroll",
}

quieten()


def __getattr__(name: str) -> Any:
    if name in _LOADED_ON_FIRST_USE:
        return getattr(import_module(f".{_LOADED_ON_FIRST_USE[name]}", __name__), name)
    if name.isidentifier() and not name.startswith("_") and find_spec(f".{name}", __name__):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_ipython_extension(ipython: Any) -> None:
    """`%load_ext hlo_viz` adds the `%%mlir` cell magic."""
    import_module(".widgets.magic", __name__).register(ipython)
