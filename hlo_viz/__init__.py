"""Watch compiler rewrites happen, one checked step at a time."""

from importlib import import_module
from typing import Any

from . import passes
from .errors import HloVizError
from .gallery import example, examples
from .ir import Attribute, Module, Op, Type, Value
from .mlir.from_jax import from_jax
from .mlir.reading import load, parse
from .passes.tracing import trace
from .rewrite import Builder, Pass, Step, Trace, pattern

__all__ = [
    "Attribute",
    "Builder",
    "HloVizError",
    "Module",
    "Op",
    "Pass",
    "Step",
    "Trace",
    "Type",
    "Value",
    "example",
    "examples",
    "from_jax",
    "load",
    "parse",
    "passes",
    "pattern",
    "trace",
]

_LOADED_ON_FIRST_USE = {"run": "execute", "check": "execute", "show": "widgets.show", "export": "exporting"}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_LOADED_ON_FIRST_USE[name]}", __name__), name)
