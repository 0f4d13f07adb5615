"""Compares two programs by running a function of each from its arguments."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ..errors import HloVizError, LimitError
from ..execute.arguments import argument_types
from ..execute.dialects.indexing import fits
from ..execute.interpreter import Interpreter, RunError, TimeLimitError
from ..execute.running import own_copy
from ..ir import Graph, Type
from .checked_function import ENOUGH_WORK, CheckedFunction, Inputs, symbols_in, with_own_buffers
from .tolerance import first_difference, is_inexact, rounding_noise
from .verdicts import Counterexample, Verdict, different, same, unchecked

ONLY_NAN = "every input gives only NaN here, which would hide any mistake"


def compare_whole(checked: CheckedFunction, before: Graph, after: Graph, inputs: Sequence[Inputs]) -> Verdict:
    old, new = (Interpreter(symbols_in(graph), **checked.settings.limits) for graph in (before, after))
    # Bufferization may write to what was a tensor, so only what both take as a memref is an output.
    buffers = sorted(_memref_arguments(old, checked.name) & _memref_arguments(new, checked.name))
    problem: object = "no input ran"
    agreed = work = 0
    for arguments in inputs:
        side = partial(_outputs, checked.name, arguments, buffers)
        try:
            expected = side(old)
        except HloVizError as error:
            if isinstance(error, TimeLimitError) and not agreed:
                raise
            problem = error
            continue
        example = partial(Counterexample, checked.name, own_copy(arguments), own_copy(tuple(expected)))
        try:
            got = side(new)
            if len(got) != len(expected):
                raise HloVizError(f"it has {len(got)} outputs, and had {len(expected)}")
        except TimeLimitError:
            if agreed:
                break
            raise
        except HloVizError as error:
            return unchecked(error) if is_inconclusive(error) else different(example((), error=str(error)))
        noise = cache(partial(rounding_noise, (old, side, expected), (new, side, got)))
        if found := first_difference(expected, got, noise):
            place = _output_name(buffers, found.result, len(expected))
            return different(example(own_copy(tuple(got)), found.result, found.at, place))
        if arguments and is_only_nan(expected):
            problem = ONLY_NAN
        else:
            agreed += 1
        work += old.executed + new.executed
        if agreed and work > ENOUGH_WORK:
            break
    return same(agreed) if agreed else unchecked(problem)


def is_inconclusive(error: HloVizError) -> bool:
    """Whether a failed run says more about the interpreter than about the program."""
    return isinstance(error, LimitError) or (isinstance(error, RunError) and error.cannot_run)


def is_only_nan(arrays: Sequence[Any]) -> bool:
    return bool(arrays) and all(is_inexact(x) and x.size and np.isnan(x).all() for x in arrays)


def arrays_in(values: Sequence[Any]) -> Iterator[Any]:
    """Tuples are opened. Tokens and handles hold nothing to compare."""
    for value in values:
        if isinstance(value, np.ndarray | np.generic):
            yield value
        elif type(value) is tuple:
            yield from arrays_in(value)


def _outputs(name: str, arguments: Inputs, buffers: Sequence[int], interpreter: Interpreter) -> list[Any]:
    """The function's results, and then what the arguments in `buffers` hold."""
    function = interpreter.symbol(name)
    if function is None:
        raise HloVizError(f"there is no function @{name}")
    types = argument_types(function)
    if len(types) != len(arguments) or not all(map(_takes, types, arguments)):
        raise RunError(function, f"the inputs of @{name} are those of another signature", cannot_run=True)
    interpreter.executed = 0
    interpreter.state.pop("globals", None)
    own = with_own_buffers(types, arguments)
    results = interpreter.call(function, own)
    return [*arrays_in(results), *(own[place] for place in buffers)]


def _takes(type: Type, argument: Any) -> bool:
    if not type.has_dtype or not isinstance(argument, np.ndarray | np.generic):
        return True
    return argument.dtype == type.dtype and fits(argument.shape, type)


def _memref_arguments(interpreter: Interpreter, name: str) -> set[int]:
    function = interpreter.symbol(name)
    types = argument_types(function) if function else ()
    return {place for place, type in enumerate(types) if type.kind == "memref"}


def _output_name(buffers: Sequence[int], number: int, count: int) -> str:
    return f"result {number}" if number < count - len(buffers) else f"argument {buffers[number - count]}"
