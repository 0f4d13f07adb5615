"""One side of a comparison, and its runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...errors import HloVizError
from ...execute.arguments import argument_types
from ...execute.devices.entry import call_entry
from ...execute.dialects.indexing import fits
from ...execute.interpreter import Interpreter, RunError, TimeLimitError, is_printer
from ...execute.listening import Listener, ObservedInterpreter
from ...ir import FUNCTIONS, Attribute, Block, Graph, Op, Region, Type, Value
from ...ir.hazards import hazards_of
from ...ir.types import parse_signature, signature_text
from ..budget import Budget, work_of
from .arrays import Input, arrays_in, bytes_in, is_array, with_own_buffers
from .outside import contents_of, effects_of, stand_in
from .symbols import Symbols, symbols_in, with_callees

if TYPE_CHECKING:
    from ..compare.adversary import Adversary
    from ..compare.undefined import Undefined

# The outputs that a program keeps, so that the next step need not run it again.
_KEPT_BYTES = 64 * 2**20


@dataclass(eq=False)
class ProgramRun:
    """What one program did on one input.

    `outputs` are the results, the buffers among the arguments, the globals, and what went to the outside.

    `places` names each of them. `entered` has the ids of the blocks that ran, and `calls` the names of the
    functions with no body that it called. `undefined` is filled in by the first comparison that asks for it.
    """

    program: Program
    input: Input
    outputs: list[Any]
    places: list[str]
    work: int = 0
    executed: int = 0
    entered: set[int] = field(default_factory=set)
    calls: Sequence[str] = ()
    undefined: Undefined | None = None

    def again(self, variant: Program, budget: Budget) -> list[Any] | None:
        """The outputs of the same program with a listener. None if that fails, or gives other places."""
        try:
            run = variant.run(self.input, budget)
        except TimeLimitError:
            raise
        except HloVizError:
            return None
        return run.outputs if run.places == self.places else None


class Observed(NamedTuple):
    """What counts as an output beside the results: `buffers` among the arguments, by place, and `globals`.

    `refused` names the functions with no body for which nothing may stand in.
    """

    buffers: tuple[int, ...] = ()
    globals: tuple[str, ...] = ()
    refused: frozenset[str] = frozenset()


class Program:
    """A function, and a way to find those that it calls."""

    def __init__(self, function: Op, symbol: Symbols, listeners: Sequence[Listener] = ()) -> None:
        self.function, self.symbol, self.listeners = function, symbol, tuple(listeners)
        self.types = argument_types(function)
        self._interpreter: Interpreter | None = None
        self._runs: dict[Input, ProgramRun] = {}
        self._kept_bytes = 0
        # The same program under an adversary, kept so that its ops are prepared once for all inputs.
        self.hostile: tuple[Program, Adversary] | None = None

    @staticmethod
    def named(name: str, graph: Graph) -> Program:
        symbol = symbols_in(graph)
        if (function := symbol(name)) is None:
            raise HloVizError(f"there is no function @{name}")
        if function.name not in FUNCTIONS:
            raise HloVizError(f"@{name} is an op of the kind {function.name}, which can't be run")
        return Program(function, symbol)

    @staticmethod
    def of(
        arguments: Sequence[Value], ops: Sequence[Op], results: Sequence[Value], symbol: Symbols
    ) -> Program:
        signature = signature_text((v.type for v in arguments), (v.type for v in results))
        attributes = {"sym_name": Attribute('""'), "function_type": Attribute(signature)}
        block = Block(-1, tuple(arguments), (*ops, Op(-1, "func.return", tuple(results))))
        return Program(Op(-1, "func.func", attributes=attributes, regions=(Region((block,)),)), symbol)

    @property
    def name(self) -> str:
        return str(self.function.attr("sym_name"))

    @property
    def arguments(self) -> tuple[Value, ...]:
        blocks = self.function.regions[0].blocks
        return blocks[0].arguments if blocks else ()

    @cached_property
    def ops(self) -> list[Op]:
        """The ops of the function, and of all that it calls."""
        return with_callees(self.symbol, self.function)

    @cached_property
    def observed(self) -> Observed:
        buffers = (place for place, type in enumerate(self.types) if type.kind == "memref")
        mutable = (op for op in self.ops if op.name == "memref.global" and not op.attr("constant"))
        return Observed(tuple(buffers), tuple(sorted(op.attr("sym_name") for op in mutable)))

    @cached_property
    def has_no_outputs(self) -> bool:
        """Whether no run could show anything: it has no result, buffer, global, print, call or assertion."""
        _, results = parse_signature(self.function.attributes["function_type"].text)
        if results or any(type.kind == "memref" for type in self.types) or self.observed.globals:
            return False
        for op in self.ops:
            lacks_body = op.name in FUNCTIONS and not op.regions[0].blocks
            is_seen = op.short_name in ("print", "printf", "assert", "custom_call")
            if lacks_body or is_seen or op.info.effects == "outside":
                return False
        return True

    @cached_property
    def is_elementwise(self) -> bool:
        """Whether it treats each element alone, so that the place of an element tells nothing."""
        return all(
            op.info.elementwise or op.is_terminator or not any(value.type.shape for value in op.operands)
            for op in self.ops
        )

    @cached_property
    def has_hazards(self) -> bool:
        return any(map(hazards_of, self.ops))

    @cached_property
    def declared(self) -> set[str]:
        """The functions with no body that it calls."""
        names = (op.attr("sym_name") for op in self.ops if op.name in FUNCTIONS and not op.regions[0].blocks)
        return {name for name in names if not is_printer(name)}

    def with_listeners(self, *listeners: Listener) -> Program:
        """The same program with an interpreter of its own, and these listeners beside any that it has."""
        variant = Program(self.function, self.symbol, (*self.listeners, *listeners))
        variant.observed, variant.ops = self.observed, self.ops
        return variant

    def takes(self, arguments: Sequence[Any]) -> bool:
        return len(self.types) == len(arguments) and all(map(_holds, self.types, arguments))

    def run(self, input: Input, budget: Budget) -> ProgramRun:
        """Runs on the input.

        A kept run is charged like a new one, so that no verdict depends on what was kept.
        """
        if run := self._runs.get(input):
            budget.spend(run.work)
            return run
        run = self._run(input, budget)
        if input.is_standing and not self.listeners:
            self._kept_bytes += bytes_in(run.outputs)
            if self._kept_bytes <= _KEPT_BYTES:
                self._runs[input] = run
        return run

    def release(self) -> None:
        """Frees its runs and kernels, which refer back to it and would wait for the collector.

        It can still run.
        """
        self._runs.clear()
        if self.hostile:
            self.hostile[0].release()
            self.hostile = None
        if self._interpreter:
            self._interpreter.release()
            self._interpreter = None

    def _run(self, input: Input, budget: Budget) -> ProgramRun:
        if not self.takes(input.arguments):
            problem = f"the inputs of @{self.name} are those of another signature"
            raise RunError(self.function, problem, cannot_run=True)
        if self._interpreter is None:
            self._interpreter = self._new_interpreter(budget)
        interpreter = self._interpreter
        budget.start(interpreter)
        interpreter.stand_in = partial(stand_in, interpreter, self.observed.refused, input.arguments)
        own = with_own_buffers(self.types, input.arguments)
        try:
            results = list(arrays_in(call_entry(interpreter, self.function, own)))
        finally:
            interpreter.stand_in = None
            budget.spend(work_of(interpreter))
        buffers, globals, _ = self.observed
        effects = [(f"the global @{name}", contents_of(interpreter, name)) for name in globals]
        effects += effects_of(interpreter)
        outputs = [*results, *(own[place] for place in buffers), *(x for _, x in effects)]
        places = [f"result {number}" for number in range(len(results))]
        places += [f"argument {place}" for place in buffers]
        places += [place for place, _ in effects]
        calls = [name for name, _ in interpreter.calls]
        work, executed = work_of(interpreter), interpreter.executed
        return ProgramRun(self, input, outputs, places, work, executed, interpreter.entered, calls)

    def _new_interpreter(self, budget: Budget) -> Interpreter:
        if self.listeners:
            return ObservedInterpreter(self.symbol, *self.listeners, **budget.limits)
        return Interpreter(self.symbol, **budget.limits)


class OpaqueProgram(Program):
    """Code that does what `like` is meant to do, and that can only be called, such as an executable."""

    def __init__(self, like: Program, call: Callable[..., Sequence[Any]], places: Sequence[str] = ()) -> None:
        super().__init__(like.function, like.symbol)
        self.ops, self._call, self._places = [], call, list(places)

    def with_listeners(self, *listeners: Listener) -> Program:
        """Itself, since no listener can observe it."""
        return self

    def _run(self, input: Input, budget: Budget) -> ProgramRun:
        results = [np.asarray(x) for x in self._call(*input.arguments)]
        return ProgramRun(
            self, input, results, self._places or [f"result {number}" for number in range(len(results))]
        )


def _holds(type: Type, argument: Any) -> bool:
    if not type.has_dtype or not is_array(argument):
        return True
    return argument.dtype == type.dtype and fits(argument.shape, type)
