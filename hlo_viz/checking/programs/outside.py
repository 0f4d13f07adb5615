"""What a program does to the world: its globals, what it prints, and its calls of functions with no body."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any
from zlib import crc32

import numpy as np

from ...execute.dialects.numbers import kind_of
from ...execute.interpreter import Interpreter, RunError
from ...ir import Attribute, Op, Value, parse_type
from ...ir.types import parse_signature
from .arrays import arrays_in, fingerprint

PRINTED = "what it prints"


def effects_of(interpreter: Interpreter) -> list[tuple[str, Any]]:
    """Each array that the last run printed or handed to a call, after the name of that place."""
    effects = [(PRINTED, x) for x in _as_stream(interpreter.printed)]
    for number, (name, arguments) in enumerate(interpreter.calls, 1):
        call = f"@{name} (call {number})"
        handed = [(f"argument {place} of {call}", x) for place, x in enumerate(arrays_in(arguments))]
        effects += handed or [(call, np.zeros(0))]
    return effects


def contents_of(interpreter: Interpreter, name: str) -> Any:
    """What a global buffer holds after the last run, whether or not that touched it."""
    declaration = interpreter.symbol(name)
    assert declaration
    buffer = Value(-1, parse_type(declaration.attributes["type"].text), name)
    reference = {"name": Attribute(f"@{declaration.attributes['sym_name'].text}")}
    return interpreter.prepare(Op(-1, "memref.get_global", (), (buffer,), reference))()


def _as_stream(printed: Sequence[Any]) -> list[Any]:
    """What was printed, with neighbours of a kind joined: a lowering may print a vector one by one."""
    runs = groupby(map(_as_printed, printed), lambda x: "text" if x.dtype.kind == "U" else str(x.dtype))
    joined = ((kind, np.concatenate(list(arrays))) for kind, arrays in runs)
    return [np.array("".join(x), object) if kind == "text" else x for kind, x in joined]


def _as_printed(entry: Any) -> Any:
    """The entry as a flat array, with its integers widened as printing widens them."""
    flat = np.ravel(entry)
    return flat.astype("i8") if kind_of(flat.dtype) in "biu" and flat.itemsize < 8 else flat


def stand_in(
    interpreter: Interpreter,
    refused: Collection[str],
    inputs: Sequence[Any],
    function: Op,
    arguments: Sequence[Any],
) -> list[Any]:
    """Makes up what a function with no body returns, and what it writes to its buffers.

    The n-th call of a run gets the same on both sides of a step. That is sound because the calls and their
    arguments are compared as well. `refused` are the functions that only one side leaves without a body.
    """
    name = function.attr("sym_name")
    if name in refused:
        problem = f"@{name} has no body, and stands for ops that the other side of the step has"
        raise RunError(function, problem, cannot_run=True)
    rng = np.random.default_rng([crc32(name.encode()), len(interpreter.calls), fingerprint(inputs) % 2**64])
    taken, returned = parse_signature(function.attributes["function_type"].text)
    made = []
    for type in returned:
        if not type.has_dtype or type.shape is None:
            raise RunError(function, f"@{name} has no body, and a {type} can't be made up", cannot_run=True)
        made.append(_digits(rng, [3 if size is None else size for size in type.shape], type.dtype))
    notes = function.attr("arg_attrs") or [""] * len(taken)
    for type, x, note in zip(taken, arguments, notes, strict=True):
        if type.kind == "memref" and "'read'" not in str(note):
            x[...] = _digits(rng, x.shape, x.dtype)
    return made


def _digits(rng: np.random.Generator, shape: Sequence[int], dtype: np.dtype[Any]) -> Any:
    """Random whole numbers, so small that they will do for an index or a count."""
    return np.asarray(rng.integers(2 if dtype.kind == "b" else 4, size=shape)).astype(dtype)
