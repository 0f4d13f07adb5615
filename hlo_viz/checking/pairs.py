"""Two versions of a function, judged on one input at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import HloVizError
from ..execute.arguments import argument_types
from ..execute.dialects.indexing import fits
from ..execute.interpreter import Interpreter, RunError
from ..execute.running import own_copy
from ..ir import Attribute, Block, Graph, Op, Region, Type, Value
from ..ir.types import signature_text
from .checked_function import Inputs, Symbols, symbols_in, with_own_buffers
from .comparison import THOROUGH, Comparison
from .edges import condition, has_special
from .runs import Run, arrays_in, is_array, is_inconclusive
from .tolerance import is_inexact
from .undefined import undefined_in
from .verdicts import Counterexample, Verdict, different, same, unchecked, with_edge

ONLY_NAN = "every input gives only NaN here, which would hide any mistake"
UNDEFINED = "the program is undefined on every input that was tried"
PRINTED = "what it prints"


class Program(NamedTuple):
    """A function, and a way to find those that it calls."""

    function: Op
    symbol: Symbols

    @staticmethod
    def named(name: str, graph: Graph) -> "Program":
        symbol = symbols_in(graph)
        if (function := symbol(name)) is None:
            raise HloVizError(f"there is no function @{name}")
        return Program(function, symbol)

    @staticmethod
    def of(
        arguments: Sequence[Value], ops: Sequence[Op], results: Sequence[Value], symbol: Symbols
    ) -> "Program":
        signature = signature_text((v.type for v in arguments), (v.type for v in results))
        attributes = {"sym_name": Attribute('""'), "function_type": Attribute(signature)}
        block = Block(-1, tuple(arguments), (*ops, Op(-1, "func.return", tuple(results))))
        return Program(Op(-1, "func.func", attributes=attributes, regions=(Region((block,)),)), symbol)

    @property
    def arguments(self) -> tuple[Value, ...]:
        blocks = self.function.regions[0].blocks
        return blocks[0].arguments if blocks else ()


class Pair:
    def __init__(self, old: Program, new: Program, limits: dict[str, Any], *, is_made_up: bool) -> None:
        self.old, self.new, self.is_made_up = old, new, is_made_up
        self._interpreters = Interpreter(old.symbol, **limits), Interpreter(new.symbol, **limits)
        # Bufferization may write to what was a tensor, so only what both take as a memref is an output.
        self._buffers = sorted(_memref_arguments(old.function) & _memref_arguments(new.function))

    @property
    def executed(self) -> int:
        """Ops, in the last run of each side."""
        return sum(interpreter.executed for interpreter in self._interpreters)

    def run_old(self, arguments: Inputs) -> Run:
        self._interpreters[1].executed = 0
        return Run.of(self._interpreters[0], partial(self._outputs, self.old.function, arguments))

    def run_new(self, arguments: Inputs) -> Run:
        return Run.of(self._interpreters[1], partial(self._outputs, self.new.function, arguments))

    def judge(self, arguments: Inputs, old: Run, batches: Sequence[int] = THOROUGH) -> Verdict:
        """Raises HloVizError if the new side fails in a way that tells nothing about it."""
        try:
            new = self.run_new(arguments)
            require_as_many(old, new)
        except HloVizError as error:
            if is_inconclusive(error):
                raise
            undefined = undefined_in(old)
            if undefined is None or any(mask.any() for mask in undefined):
                return unchecked(UNDEFINED)
            example = self._example(arguments, old.results, (), error=str(error))
            is_edge = self.is_made_up and has_special(arguments)
            return self._at_edge(example, "") if is_edge else different(example)
        special = partial(has_special, arguments) if self.is_made_up else None
        found = Comparison(old, new, special, batches=batches)
        if where := found.difference or found.edge:
            place = self._place(old, where.result)
            example = self._example(arguments, old.results, new.results, *where, place)
            return (
                different(example) if found.difference else self._at_edge(example, found.cause, found.drift)
            )
        if found.is_undefined:
            return unchecked(UNDEFINED)
        return unchecked(ONLY_NAN) if arguments and is_only_nan(old.results) else same(1, drift=found.drift)

    def _at_edge(self, example: Counterexample, cause: str, drift: float = 0.0) -> Verdict:
        names = [value.name for value in self.old.arguments]
        described = replace(example, condition=condition(names, example.inputs))
        return with_edge(same(1, cause, drift), described)

    def _example(
        self, arguments: Inputs, before: Sequence[Any], after: Sequence[Any], *where: Any, error: str = ""
    ) -> Counterexample:
        arrays = own_copy(arguments), own_copy(tuple(before)), own_copy(tuple(after))
        return Counterexample(self.old.function.attr("sym_name"), *arrays, *where, error=error)  # type: ignore[misc]

    def _place(self, run: Run, number: int) -> str:
        count = len(run.results) - run.print_count
        if number >= count:
            return PRINTED
        is_result = number < count - len(self._buffers)
        return f"result {number}" if is_result else f"argument {self._buffers[number - count]}"

    def _outputs(self, function: Op, arguments: Inputs, interpreter: Interpreter) -> list[Any]:
        """The function's results, and then what the arguments that are buffers hold."""
        types = argument_types(function)
        if len(types) != len(arguments) or not all(map(_takes, types, arguments)):
            problem = f"the inputs of @{function.attr('sym_name')} are those of another signature"
            raise RunError(function, problem, cannot_run=True)
        own = with_own_buffers(types, arguments)
        results = interpreter.call(function, own)
        return [*arrays_in(results), *(own[place] for place in self._buffers)]


def require_as_many(old: Run, new: Run) -> None:
    if old.print_count != new.print_count:
        now, then = (_printed(run) for run in (new, old))
        raise HloVizError(f"it prints {now}, where it printed {then}")
    if len(old.results) != len(new.results):
        raise HloVizError(f"it has {len(new.results)} outputs, and had {len(old.results)}")


def is_only_nan(arrays: Sequence[Any]) -> bool:
    for x in arrays:
        if not (is_inexact(x) and x.size and x.item(0) != x.item(0) and np.isnan(x).all()):
            return False
    return bool(arrays)


def _printed(run: Run) -> str:
    stream = run.results[len(run.results) - run.print_count :]
    return " ".join(np.array2string(x, threshold=8) for x in stream[:4]) or "nothing"


def _takes(type: Type, argument: Any) -> bool:
    if not type.has_dtype or not is_array(argument):
        return True
    return argument.dtype == type.dtype and fits(argument.shape, type)


def _memref_arguments(function: Op) -> set[int]:
    return {place for place, type in enumerate(argument_types(function)) if type.kind == "memref"}
