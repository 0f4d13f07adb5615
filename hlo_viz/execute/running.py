"""`viz.run`, and the results that it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import LimitError
from ..ir import Module, Op
from ..ir.devices import MODULE
from ..ir.known_util_ops import initializer_name
from ..rewrite.driver import require_module
from . import dialects, gpu  # noqa: F401 - they register the ops
from .arguments import accept_arguments, argument_types, find_entry
from .devices import collectives  # noqa: F401 - it registers the ops
from .devices.entry import call_entry
from .first_nan import Maker, Rerun, first_nan, has_nan
from .interpreter import MAX_BYTES, MAX_OPS, Interpreter, require_limits
from .why_nan import why_nan


class Results(tuple[Any, ...]):
    """A NumPy array for each result. `device` is what ran the FFT ops, and "cpu" if there were none.

    `printed` is what the program printed, in order: an array for each value, and a string for each text. It
    covers `vector.print`, MLIR's `printMemrefF32` and its like, and `jax.debug.print`, whose Python callback
    is not called. `calls` holds the name and the arguments of each call of a function that has no body. If
    such a function returns something or takes a buffer, the run stops with an error.
    """

    device: str
    printed: list[Any]
    calls: list[tuple[str, list[Any]]]
    # It is set only if there is a NaN to explain.
    _rerun: Rerun | None = None

    def __new__(
        cls,
        arrays: Iterable[Any],
        device: str = "cpu",
        printed: Iterable[Any] = (),
        calls: Iterable[tuple[str, list[Any]]] = (),
        rerun: Rerun | None = None,
    ) -> Results:
        results = super().__new__(cls, arrays)
        results.device, results.printed, results.calls = device, list(printed), list(calls)
        results._rerun = rerun
        return results

    @property
    def first_nan(self) -> Op | None:
        """The op that made a NaN which reaches a result or a memref argument. Of several, the earliest.

        It is None if no NaN does, or if each came in with an argument. A `select` or a branch that chooses a
        NaN constant, as `jnp.take` does for an index out of bounds, counts as making it.

        Asking runs the program again, with each NaN carrying its origin in its spare bits. A `bf16` has room
        to tell 63 origins apart, and an 8-bit float only one. Past those counts, the op that is named made a
        NaN, but perhaps not this one.
        """
        return self._maker.op if self._maker else None

    @cached_property
    def why_nan(self) -> str:
        """How and where `first_nan` made its NaN, or "" if that is None. Asking runs the program again.

        An op inside a library function is given that function's name and your nearest line. An infinity is
        followed back through calls, loops and fusions, but not through memory, into the body of a `linalg`
        op, or further than 256 MiB of arrays.
        """
        with running():
            return why_nan(self._rerun, self._maker) if self._rerun and self._maker else ""

    @cached_property
    def _maker(self) -> Maker | None:
        with running():
            return first_nan(self._rerun) if self._rerun else None

    def __getstate__(self) -> dict[str, Any]:
        """What a pickle holds: the run's values, and not its program."""
        return {"device": self.device, "printed": self.printed, "calls": self.calls}


def run(
    module: Module,
    *arrays: Any,
    entry: str | None = None,
    device: str = "auto",
    max_ops: int = MAX_OPS,
    max_bytes: int = MAX_BYTES,
) -> Results:
    """Run a function of the module on one array per argument. Memrefs are written in place.

    `entry` defaults to `main`, else the only public function. `device` is "auto", "cpu" or "gpu", and applies
    to lowered FFT ops. `max_ops` limits the executed ops, and `max_bytes` the size of one array.

    A memref of vectors is an array with the vector's dimensions as its last axes. An integer of an odd width,
    such as `i33`, comes and goes in the next larger NumPy type, and past 64 bits as Python ints. Each run
    starts from the globals' initial values.
    """
    interpreter = Interpreter(symbols_of(module), device=device, max_ops=max_ops, max_bytes=max_bytes)
    return run_entry(interpreter, module, arrays, entry)


def run_entry(interpreter: Interpreter, module: Module, arrays: Sequence[Any], entry: str | None) -> Results:
    gpu.validate_device(interpreter.device)
    require_limits(max_ops=interpreter.max_ops, max_bytes=interpreter.max_bytes)
    function = find_entry(module, entry)
    with running():
        arguments = accept_arguments(function, arrays)
        pairs = list(zip(arguments, argument_types(function), strict=True))
        buffers = [x for x, type in pairs if type.kind == "memref"]
        # A second run must start from the buffers as they were.
        given = [own_copy(x) if type.kind == "memref" else x for x, type in pairs]
        results = tuple(map(own_copy, call_entry(interpreter, function, arguments)))
        rerun = None
        if any(map(has_nan, (*results, *buffers))):
            limits = {name: getattr(interpreter, name) for name in ("device", "max_ops", "max_bytes")}
            rerun = Rerun(interpreter.symbol, function, own_copy(tuple(given)), limits)
        return Results(results, gpu.device_used(interpreter), interpreter.printed, interpreter.calls, rerun)


def symbols_of(module: Module) -> Callable[[str], Op | None]:
    """Finds the module's functions, globals and initializers by name."""
    members = [op for block in require_module(module).op.blocks for op in block.ops]
    symbols = {op.attr("sym_name"): op for op in members if "sym_name" in op.attributes}
    symbols[MODULE] = module.op
    initializers = [op for op in members if op.name == "util.initializer"]
    return (symbols | {initializer_name(number): op for number, op in enumerate(initializers)}).get


def own_copy(value: Any) -> Any:
    """A writable array that shares nothing with an argument or a constant."""
    if isinstance(value, np.ndarray | np.generic):
        return np.array(value, order="C")
    return tuple(map(own_copy, value)) if type(value) is tuple else value


@contextmanager
def running() -> Iterator[None]:
    """The context of any run.

    Overflow and NaN are part of the ops' meaning, so NumPy must not warn of them.
    """
    try:
        with np.errstate(all="ignore"):
            yield
    except RecursionError:
        raise LimitError("the run's calls and regions nest past Python's recursion limit") from None
    except MemoryError as error:
        raise LimitError(f"the run met the limit of this machine's memory. {error}".strip()) from None
