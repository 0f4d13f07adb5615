"""Globals that hold a value, in IREE's util dialect and in ml_program, and IREE's hints."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from ...ir import Op
from ...ir.known_util_ops import HINTS, initializer_name
from ..interpreter import Interpreter, RunError
from .handlers import runs


@runs(*HINTS)
def hint(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    return operands


@runs("util.global.load", "ml_program.global_load", "ml_program.global_load_const")
def load(interpreter: Interpreter, op: Op) -> Sequence[Any]:
    name, values = op.attr("global"), _globals(interpreter)
    if name not in values:
        values[name] = initial_value(interpreter, op, name)
    return [values[name]]


@runs("util.global.store", "ml_program.global_store")
def store(interpreter: Interpreter, op: Op, value: Any) -> None:
    _globals(interpreter)[op.attr("global")] = value


def initial_value(interpreter: Interpreter, op: Op, name: str) -> Any:
    """The numbers that the global `name` is declared with, as elements of the result of `op`."""
    declared = getattr(interpreter.symbol(name), "attributes", {})
    attribute = declared.get("initial_value") or declared.get("value")
    if attribute is None or attribute.is_elided or isinstance(attribute.value, str | dict):
        raise RunError(op, f"the contents of @{name} are not in the module", cannot_run=True)
    return np.asarray(attribute.value, op.result.type.dtype)[()]


def _globals(interpreter: Interpreter) -> dict[str, Any]:
    """The value of each global, by name. The first use of any runs the module's initializers, in order."""
    if "global values" not in interpreter.state:
        interpreter.state["global values"] = {}
        for number in count():
            if (initializer := interpreter.symbol(initializer_name(number))) is None:
                break
            interpreter.call(initializer, ())
    values: dict[str, Any] = interpreter.state["global values"]
    return values
