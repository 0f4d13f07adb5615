"""`viz.run`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import LimitError
from ..ir import Module, Op
from ..ir.known_util_ops import initializer_name
from ..rewrite.driver import require_module
from . import dialects, gpu  # noqa: F401 - they register the ops
from .arguments import accept_arguments, find_entry
from .interpreter import MAX_BYTES, MAX_OPS, Interpreter, require_limits


class Results(tuple[Any, ...]):
    """A NumPy array for each result. `device` is what ran the FFT ops, and "cpu" if there were none.

    `printed` is what the program printed, in order: an array for each value, and a string for each text.
    """

    device: str
    printed: list[Any]

    def __new__(cls, arrays: Iterable[Any], device: str = "cpu", printed: Iterable[Any] = ()) -> Results:
        results = super().__new__(cls, arrays)
        results.device, results.printed = device, list(printed)
        return results


def run(
    module: Module,
    *arrays: Any,
    entry: str | None = None,
    device: str = "auto",
    max_ops: int = MAX_OPS,
    max_bytes: int = MAX_BYTES,
) -> Results:
    """Run a function of the module on one array per argument. Memrefs are written in place.

    `entry` defaults to `main`, else the only public function. `device` is "auto", "cpu" or "gpu", and
    applies to lowered FFT ops. `max_ops` limits the executed ops, and `max_bytes` the size of one array.
    """
    interpreter = Interpreter(symbols_of(module), device=device, max_ops=max_ops, max_bytes=max_bytes)
    return run_entry(interpreter, module, arrays, entry)


def run_entry(interpreter: Interpreter, module: Module, arrays: Sequence[Any], entry: str | None) -> Results:
    gpu.validate_device(interpreter.device)
    require_limits(max_ops=interpreter.max_ops, max_bytes=interpreter.max_bytes)
    function = find_entry(module, entry)
    with running():
        results = interpreter.call(function, accept_arguments(function, arrays))
        return Results(map(own_copy, results), gpu.device_used(interpreter), interpreter.printed)


def symbols_of(module: Module) -> Callable[[str], Op | None]:
    """Finds the module's functions, globals and initializers by name."""
    members = [op for block in require_module(module).op.blocks for op in block.ops]
    symbols = {op.attr("sym_name"): op for op in members if "sym_name" in op.attributes}
    initializers = [op for op in members if op.name == "util.initializer"]
    return (symbols | {initializer_name(number): op for number, op in enumerate(initializers)}).get


def own_copy(value: Any) -> Any:
    """A writable array that shares nothing with an argument or a constant."""
    if isinstance(value, np.ndarray | np.generic):
        return np.array(value, order="C")
    return tuple(map(own_copy, value)) if type(value) is tuple else value


@contextmanager
def running() -> Iterator[None]:
    """Overflow and NaN are part of the ops' meaning, so NumPy must not warn of them."""
    try:
        with np.errstate(all="ignore"):
            yield
    except RecursionError:
        raise LimitError("the run's calls and regions nest past Python's recursion limit") from None
    except MemoryError as error:
        raise LimitError(f"the run met the limit of this machine's memory. {error}".strip()) from None
