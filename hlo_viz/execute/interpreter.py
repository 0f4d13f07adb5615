"""Runs blocks of ops. What each op means is in the file of its dialect, registered here by name.

A tensor or vector is a NumPy array that nobody writes to, and at rank 0 it may be a NumPy scalar.
A memref is an array that is written in place. A value of any other type is any Python object.
"""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..errors import AttributeLookupError, HloVizError, LimitError
from ..ir import Block, Op, Region, Type, Value
from ..ir.types import parse_signature
from ..options import advice

MAX_OPS = 2_000_000
MAX_BYTES = 2 * 2**30
MAX_RANK = 64
# A tensor of this many elements is let go after its last use.
_LARGE = 4096
# Under a deadline, a long block looks at the clock this often.
_OPS_PER_TICK = 16
_NO_VALUE = -1
# The functions of MLIR's runner library, which test programs declare and call.
_PRINTERS = re.compile(r"print(Memref\w+|[IUF]\d+|BF16|Open|Close|Comma|Newline)")

# Takes an op's operands. Returns its result if it has exactly one, else a sequence of them.
Kernel = Callable[..., Any]
Preparer = Callable[["Interpreter", Op], Kernel]
Environment = dict[int, Any]

# By op name. "dialect.*" takes the ops of a dialect that have no entry of their own.
PREPARERS: dict[str, Preparer] = {}
# The entry that takes any known op with an operand or result such as i33.
ODD_WIDTHS = "odd widths"


class RunError(HloVizError):
    """An op could not be run. It is `cannot_run` if no input would have done better."""

    def __init__(self, op: Op, problem: str, *, cannot_run: bool = False) -> None:
        super().__init__(f"can't run {describe(op)}: {problem}")
        self.op, self.cannot_run = op, cannot_run


class RunLimitError(LimitError):
    """A run met a limit on its ops or bytes, at `op`."""

    def __init__(self, op: Op | None, problem: str) -> None:
        super().__init__(problem)
        self.op = op


class TimeLimitError(LimitError):
    """The interpreter's deadline passed."""


def require_limits(**limits: Any) -> None:
    for name, limit in limits.items():
        if not isinstance(limit, Real) or not float(limit) >= 0:
            raise HloVizError(f"{name} must be a number of at least 0, not {limit!r}")


def describe(op: Op) -> str:
    result = f"{op.results[0]} = " if op.results else ""
    place = f" at {op.location}" if op.location else ""
    return f"{result}{op.name}{place}"


def prepares(*names: str) -> Callable[[Preparer], Preparer]:
    """Register `preparer(interpreter, op) -> kernel`, which reads the op once however often it runs."""

    def register(preparer: Preparer) -> Preparer:
        PREPARERS.update(dict.fromkeys(names, preparer))
        return preparer

    return register


def preparer_of(op: Op) -> Preparer:
    preparer = PREPARERS.get(op.name) or PREPARERS.get(f"{op.dialect}.*")
    if preparer is None:
        raise HloVizError("the interpreter does not know this op")
    return preparer


def as_kernel(op: Op, function: Callable[..., Sequence[Any]]) -> Kernel:
    """The kernel for a function that always returns a sequence."""
    return (lambda *operands: function(*operands)[0]) if len(op.results) == 1 else function


class PreparedOp(NamedTuple):
    """An op with its kernel, and a way to `fetch` its operands. `target` is the id of its only result."""

    op: Op
    kernel: Kernel
    fetch: Callable[[Environment], Sequence[Any]]
    target: int | None


class Plan(NamedTuple):
    """A block, ready to run. `cost` counts its ops, and `elements` the elements that they make."""

    arguments: tuple[int, ...]
    instructions: tuple[PreparedOp, ...]
    fetch_results: Callable[[Environment], Sequence[Any]]
    cost: int
    elements: int


class Interpreter:
    """Runs functions op by op. `symbol` finds one by name, and `state` is for dialects that keep some.

    `printed` gains an array for each value that the program prints, and a string for each text. `calls` gains
    the name and the arguments of each call of a function that has no body. Such a call can give results, or
    write to a buffer, only through `stand_in(function, arguments)`.
    """

    def __init__(
        self,
        symbol: Callable[[str], Op | None],
        *,
        device: str = "cpu",
        max_ops: int = MAX_OPS,
        max_bytes: int = MAX_BYTES,
        deadline: float = math.inf,
    ) -> None:
        self.symbol, self.device = symbol, device
        self.max_ops, self.max_bytes, self.deadline = max_ops, max_bytes, deadline
        self.state: dict[str, Any] = {}
        self.values: Environment = {}
        self.stand_in: Callable[[Op, Sequence[Any]], Sequence[Any]] | None = None
        self._plans: dict[Block, Plan] = {}
        self.restart()

    def restart(self) -> None:
        """Forget the last run, but for the ops that it prepared."""
        # The ops executed, the elements that they made, and the ids of the blocks entered.
        self.executed = self.elements = 0
        self.entered: set[int] = set()
        self.printed: list[Any] = []
        self.calls: list[tuple[str, list[Any]]] = []
        if self.state:
            self.state.pop("globals", None)
            self.state.pop("global values", None)

    def release(self) -> None:
        """Drops the kernels, which refer back to the interpreter, and so would wait for the collector."""
        self._plans.clear()

    def call(self, function: Op, arguments: Sequence[Any]) -> Sequence[Any]:
        """Run a function, with values of its own."""
        if not function.regions[0].blocks:
            return self._call_outside(function, arguments)
        outer, self.values = self.values, {}
        try:
            return self.run_region(function.regions[0], arguments)
        finally:
            self.values = outer

    def _call_outside(self, function: Op, arguments: Sequence[Any]) -> Sequence[Any]:
        name = function.attr("sym_name")
        if is_printer(name):
            self.printed += map(np.array, arguments)
            return ()
        self.calls.append((name, [np.array(x) if isinstance(x, np.ndarray) else x for x in arguments]))
        if self.stand_in:
            return self.stand_in(function, arguments)
        inputs, results = parse_signature(function.attributes["function_type"].text)
        if results or any(type.kind == "memref" for type in inputs):
            problem = f"@{name} has no body, so what it {'returns' if results else 'writes'} is not known"
            raise RunError(function, problem, cannot_run=True)
        return ()

    def run_region(self, region: Region, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        """Runs a region, and returns the operands of the terminator that leaves it."""
        block = region.blocks[0]
        results = self.run_block(block, arguments)
        while block.ops and block.terminator.successors:
            branch = block.terminator
            choice, arguments = self.prepare(branch)(*results)
            block = next(b for b in region.blocks if b.id == branch.successors[choice])
            results = self.run_block(block, arguments)
        return results

    def run_block(self, block: Block, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        """Runs a block, and returns the operands of its last op, which is not itself run."""
        ids, instructions, fetch_results, cost, elements = self._plans.get(block) or self.plan(block)
        self.executed += cost
        self.elements += elements
        self.entered.add(block.id)
        if self.executed > self.max_ops or time.monotonic() > self.deadline:
            self._stop(block)
        values = self.values
        if ids:
            values.update(zip(ids, arguments))  # noqa: B905 - the keyword doubles the cost of this hot line
        try:
            for op, kernel, fetch, target in instructions:
                if target is None:
                    values.update(zip([v.id for v in op.results], kernel(*fetch(values)), strict=True))
                else:
                    values[target] = kernel(*fetch(values))
        except (RunError, LimitError, RecursionError):
            raise
        except MemoryError as error:
            raise LimitError(f"{describe(op)} met the limit of this machine's memory. {error}") from None
        except Exception as error:
            # Only a fault that a kernel itself names is the program's. Any other is ours.
            problem = str(error) or type(error).__name__
            is_the_programs = isinstance(error, HloVizError) and not isinstance(error, AttributeLookupError)
            raise RunError(op, problem, cannot_run=not is_the_programs) from error
        return fetch_results(values)

    def run_lanes(self, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        """Run a block of elementwise rank-0 ops on arrays of one shape: once for all their elements."""
        return Interpreter.run_block(self, block, arguments)

    def run_rounds(self, op: Op, run: Callable[[Any], Any], points: Iterable[Any]) -> Iterable[Any]:
        """The result of `run(point)` for each round of a parallel loop. The rounds may run in any order."""
        return map(run, points)

    def plan(self, block: Block) -> Plan:
        instructions = []
        spent = self._last_uses(block)
        for place, op in enumerate(block.ops[:-1], 1):
            if self.deadline < math.inf and (place % _OPS_PER_TICK == 0 or op in spent):
                instructions.append(PreparedOp(op, self._watch_clock, _fetcher(()), _NO_VALUE))
            instructions.append(PreparedOp(op, self.prepare(op), _fetcher(op.operands), _only_result(op)))
            # Each of these overwrites a spent value with None.
            instructions += [PreparedOp(op, _nothing, _fetcher(()), id) for id in spent.get(op, ())]
        ids = tuple(argument.id for argument in block.arguments)
        fetch_results = _fetcher(block.terminator.operands if block.ops else ())
        if block.ops and not block.terminator.successors:
            arguments = [v.id for v in block.arguments if is_large(v.type) and not self.keeps(v)]
            if left := [*arguments, *spent.get(block.terminator, ())]:
                fetch_results = partial(_fetch_and_forget, fetch_results, dict.fromkeys(left))
        if block.ops and block.terminator.name == "ub.unreachable":
            fetch_results = partial(
                _raise, RunError(block.terminator, "the program said that no run gets here")
            )
        elements = sum(
            v.type.size for op in block.ops for v in op.results if v.type.shape and v.type.is_static
        )
        plan = Plan(ids, tuple(instructions), fetch_results, len(block.ops) or 1, elements)
        self._plans[block] = plan
        return plan

    def keeps(self, value: Value) -> bool:
        """Whether `values` must hold this one until its block ends, even after its last use."""
        return False

    def _last_uses(self, block: Block) -> dict[Op, list[int]]:
        """The block's large tensors, under the last op that needs them."""
        last = {v.id: op for op in block.ops for v in op.results if is_large(v.type) and not self.keeps(v)}
        spent: dict[Op, list[int]] = {}
        if last and not block.terminator.successors:
            for op in block.ops:
                last.update((v.id, op) for inner in op.walk() for v in inner.operands if v.id in last)
            for id, op in last.items():
                spent.setdefault(op, []).append(id)
        return spent

    def prepare(self, op: Op) -> Kernel:
        """The op's kernel.

        One that can't be run gets a kernel that says so, since it may never be reached.
        """
        try:
            preparer = preparer_of(op)
            for type in op.result_types:
                if type.shape and type.is_static and type.has_dtype:
                    self.require_room(op, type.static_dims, type.dtype)
            for value in (*op.operands, *op.results):
                if value.type.odd_width:
                    preparer = PREPARERS[ODD_WIDTHS]
                if len(value.type.shape or ()) > MAX_RANK:
                    raise HloVizError(f"{value} has rank {value.type.rank}, and NumPy stops at {MAX_RANK}")
            return preparer(self, op)
        except (LimitError, RunError) as error:
            return partial(_raise, error)
        except (HloVizError, ValueError, TypeError, LookupError) as error:
            return partial(_raise, RunError(op, str(error), cannot_run=True))

    def require_room(self, op: Op, shape: Iterable[int], dtype: np.dtype[Any]) -> None:
        """Raises if such an array is past the limit. Call it before making one whose size the run decides."""
        size = math.prod(map(int, shape)) * dtype.itemsize
        if size > self.max_bytes:
            problem = f"{describe(op)} needs an array of {size:,} bytes, past the limit of {self.max_bytes:,}"
            cure = advice("; raise it with {}", "; use smaller tensors", max_bytes=...)
            raise RunLimitError(op, problem + cure)

    def _watch_clock(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeLimitError("the run reached its time limit")

    def _stop(self, block: Block) -> None:
        if self.executed <= self.max_ops:
            self._watch_clock()
        place = f" at {describe(block.ops[0])}" if block.ops else ""
        problem = f"the run reached the limit of {self.max_ops:,} executed ops{place}"
        cure = advice(
            "if the program does end, raise it with {}", "look for a loop that never ends", max_ops=...
        )
        raise RunLimitError(block.ops[0] if block.ops else None, f"{problem}; {cure}")


def is_printer(name: str) -> bool:
    return bool(_PRINTERS.fullmatch(name))


def is_large(type: Type) -> bool:
    return type.kind == "tensor" and (not type.is_static or type.size >= _LARGE)


def _fetch_and_forget(
    fetch: Callable[[Environment], Sequence[Any]], blanks: Environment, values: Environment
) -> Sequence[Any]:
    results = fetch(values)
    values.update(blanks)
    return results


def _nothing() -> None:
    return None


def _only_result(op: Op) -> int | None:
    return op.results[0].id if len(op.results) == 1 else None


def _fetcher(operands: Sequence[Value]) -> Callable[[Mapping[int, Any]], Sequence[Any]]:
    if len(operands) > 1:
        return itemgetter(*[operand.id for operand in operands])
    if operands:
        only = operands[0].id
        return lambda values: (values[only],)
    return lambda values: ()


def _raise(error: HloVizError, *operands: Any) -> NoReturn:
    raise error
