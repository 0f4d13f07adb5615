"""`viz.reduce`: tries ever smaller programs, and keeps each on which the pass still goes wrong."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np

from ..checking.checker import how_to_trace
from ..checking.halving import fewest
from ..errors import HloVizError
from ..execute.running import own_copy
from ..ir import Block, Module, Op
from ..ir.generic import to_generic
from ..ir.nodes import free_values
from ..ir.phrases import type_in_words
from ..mlir.printing import verify
from ..options import advice
from ..progress import with_progress
from ..rewrite import Step, Trace
from .faults import Fault, Reproducer, find_fault
from .programs import body_of, cut, inlined, neighbourhoods, starting_at, without
from .sizes import resized, sizes_in, windows
from .values import ValuesSeen, plainer

MAX_TRIES = 1_000
_CHANGES_TO_TRY = 12
_ID = re.compile(r"%v\d+|\^bb\d+")


def reduce(
    trace: Trace | Step,
    step: int | Step | None = None,
    *,
    arrays: Sequence[Any] = (),
    entry: str | None = None,
    max_tries: int = MAX_TRIES,
) -> Trace:
    """A trace of a few ops and small inputs on which the same pass still goes wrong, or crashes.

    `step` is a step or its index. It defaults to the first that is different or invalid, or else to XLA's
    executable if only that differs. A step that you name may differ only at an edge of the floats. `arrays`
    and `entry` are as for `check`. The pass is run at most `max_tries` times; at that limit you get the
    smallest program so far, and a note.

    It starts with the ops that the verdict blames, and takes in their neighbours until the pass goes wrong on
    them alone. Then it leaves out ops, tries the bodies of loops by themselves, shortens dimensions and
    rounds the inputs. The ops keep their source lines.

    A trace of XLA's is compiled again for one CPU device, with the function's own options. A pass of a log is
    run by its name, with the log's `tool`, and without its options.
    """
    if not isinstance(max_tries, int | np.integer) or max_tries < 1:
        raise HloVizError(f"max_tries is a whole number from 1 up, not {max_tries!r}")
    whole, chosen = _chosen(trace, step)
    fault = find_fault(whole, chosen, arrays=arrays, entry=entry, strict=chosen is not None)
    reduction = _Reduction(fault, max_tries)
    notes = []
    try:
        reduction.start()
        reduction.shrink()
    except _OutOfTries:
        if reduction.best is None:
            problem = f"{fault.culprit} did not go wrong again in {max_tries:,} tries"
            raise HloVizError(problem + advice("; raise the limit with {}", max_tries=...)) from None
        notes.append(f"It stopped at the limit of {max_tries:,} tries, and might get smaller.")
    finally:
        reduction.close()
    small = reduction.trace()
    before, after = map(_size, (_start_of(fault), small.module))
    said = f"Reduced from {before:,} ops to {after:,}, on which {fault.culprit} still goes wrong."
    return replace(small, notes=(said, *notes), is_reduced=True)


def _size(module: Module) -> int:
    """The number of ops that compute something."""
    return sum(not (op.is_terminator or "sym_name" in op.attributes) for op in list(module.walk())[1:])


def _chosen(trace: object, step: object) -> tuple[Trace, Step | None]:
    if isinstance(trace, Step) and step is None:
        return trace.trace, trace
    if not isinstance(trace, Trace):
        raise HloVizError(
            f"expected a trace or a step, but got {type_in_words(trace)}: {how_to_trace(trace)}"
        )
    if step is None or (isinstance(step, Step) and step.graph_before.history is trace.graph.history):
        return trace, step
    if not isinstance(step, int | np.integer) or not -len(trace) <= step < len(trace):
        raise HloVizError(f"step={step!r} is not one of this trace's steps, which are {range(len(trace))}")
    return trace, trace[int(step)]


def _start_of(fault: Fault) -> Module:
    """The program to start from. XLA takes only one that none of its passes has seen."""
    return fault.trace.module if fault.is_xlas or not fault.step else fault.step.before


def _rare_changes(step: Step | None) -> list[tuple[Op, ...]]:
    """The old ops of a step's rarest kinds of change. What a pass often does, it seldom gets wrong."""
    if step is None or step.rule:
        return []
    changes = [change for change in step.changes if change.erased]
    counts = Counter(change.summary for change in changes)
    one_of_each = {change.summary: change for change in changes}.values()
    rarest = sorted(one_of_each, key=lambda change: (counts[change.summary], len(change.erased)))
    return [change.erased for change in rarest[:_CHANGES_TO_TRY]]


class _OutOfTries(Exception):
    pass


class _Reduction:
    """One search for a smaller program.

    `module` is the smallest so far, and `best` what went wrong with it.
    """

    def __init__(self, fault: Fault, max_tries: int) -> None:
        self.fault, self.reproducer = fault, Reproducer(fault)
        self.module = _start_of(fault)
        self.best: Fault | None = None
        self._tries = (number for number in with_progress(range(max_tries), "Reducing: try"))
        self._tried: set[int] = set()
        self._refusal = ""
        # Another MLIR's program need not pass jaxlib's verifier.
        self._verifies = verify(self.module) == [None]
        self._seen = lru_cache(maxsize=2)(ValuesSeen)

    def close(self) -> None:
        self._tries.close()

    def trace(self) -> Trace:
        assert self.best
        return self.best.trace if self.best.step else self.reproducer.traced(self.module)

    def start(self) -> None:
        """Finds a first program that goes wrong, if it can a small one around the ops that are blamed."""
        whole, example = self.module, self.fault.verdict.counterexample
        if self.fault.is_failure and not self.takes(lambda: replace(whole, arguments=())):
            raise self._not_again()
        names = [example.function] if example else sorted(whole.functions, key=lambda name: name != "main")
        whole = replace(whole, arguments=own_copy(example.inputs) if example else ())
        for name in names:
            if whole.functions[name].regions[0].blocks and self._starts_with(starting_at(whole, name)):
                return
        if self.best is None:
            raise self._not_again()

    def _starts_with(self, program: Module) -> bool:
        flat, step = inlined(program), self.fault.step
        blamed = self.fault.verdict.blamed
        if not blamed and step and step.rule:
            blamed = step.matched[:1]
        guesses = chain(
            self._around(flat, blamed, 1),
            *(self._around(flat, ops, 1) for ops in _rare_changes(step)),
            self._around(flat, blamed, None),
        )
        is_near = any(self._takes_cut(flat, block, kept) for block, kept in guesses)
        return is_near or self.takes(lambda: flat) or self.takes(lambda: program)

    def _around(
        self, module: Module, ops: Sequence[Op], most: int | None
    ) -> Iterator[tuple[Block, set[int]]]:
        """Up to `most` sets of ops in each block that holds these or their origins, inner blocks first."""
        step, ids = self.fault.step, {op.id for op in ops}
        if step and self.fault.is_xlas:
            for earlier in reversed(self.fault.trace[: step.index]):
                origins = earlier.all_origins
                ids = {origin for id in ids for origin in origins.get(id, [id])}
        for block in reversed([block for op in module.functions["main"].walk() for block in op.blocks]):
            if centre := [op.id for op in block.ops if any(inner.id in ids for inner in op.walk())]:
                yield from ((block, kept) for kept in islice(neighbourhoods(block, centre), most))

    def _not_again(self) -> HloVizError:
        where = " for one CPU" if self.fault.is_xlas else ""
        why = self._refusal or "it may need options, devices or earlier passes that the trace does not record"
        return HloVizError(f"{self.fault.culprit} does not go wrong when it is run again{where}: {why}")

    def shrink(self) -> None:
        if "main" not in self.module.functions:
            return
        moves = self._fewer_ops, self._innermost_block, self._smaller_sizes, self._fewer_inner_ops
        # The surer and cheaper moves get another turn whenever one makes headway.
        while any(map(self._makes_headway, moves)):
            pass
        self._plainer_inputs()

    def _makes_headway(self, move: Callable[[], None]) -> bool:
        start = self.module
        move()
        return self.module is not start

    def takes(self, make: Callable[[], Module | None]) -> bool:
        """Whether the pass goes wrong on the program, which is then the smallest so far."""
        try:
            module = make()
            if module is None or not self._is_new(module) or (self._verifies and verify(module) != [None]):
                return False
            if next(self._tries, None) is None:
                raise _OutOfTries
            found = self.reproducer(module)
        except HloVizError as error:
            self._refusal = str(error)
            return False
        if found:
            self.module, self.best = module, found
        return found is not None

    def _is_new(self, module: Module) -> bool:
        arrays = (x.tobytes() for x in module.arguments if isinstance(x, np.ndarray))
        numbers: dict[str, str] = {}
        text = _ID.sub(
            lambda id: numbers.setdefault(id[0], f"%{len(numbers)}"), to_generic(module, resources=False)
        )
        key = hash((text, *arrays))
        if key in self._tried:
            return False
        self._tried.add(key)
        return True

    def _takes_cut(self, module: Module, block: Block, kept: Collection[int]) -> bool:
        """Whether the pass goes wrong on these ops of a block.

        A block that runs again and again is tried with the values of its first round, and of its last.
        """

        def make(last: bool) -> Module:
            return cut(module, block, kept, None if self.fault.is_failure else self._seen(module, last))

        rounds = [False] if block is body_of(module) else [False, True]
        return bool(kept) and any(self.takes(partial(make, last)) for last in rounds)

    def _fewer_ops(self) -> None:
        """Makes arguments of what some of `main`'s ops computed."""
        source, block = self.module, body_of(self.module)
        if len(source.functions["main"].regions[0].blocks) == 1:
            ids = [op.id for op in block.ops[:-1]]
            if len(block.arguments) > len(free_values(block.ops)) or block.terminator.name != "func.return":
                self._takes_cut(source, block, set(ids))
            fewest(ids, lambda kept: self._takes_cut(source, block, set(kept)))

    def _innermost_block(self) -> None:
        """Tries a loop's body, a branch or a callee by itself."""
        source, body = self.module, body_of(self.module)
        for block in (block for op in list(source.walk())[1:] for block in op.blocks):
            kept = {op.id for op in block.ops[:-1]}
            if block is not body and self._takes_cut(source, block, kept):
                return

    def _fewer_inner_ops(self) -> None:
        """Leaves out ops at any depth, which also takes one out of a loop or from the middle of a chain."""
        source = self.module
        bodies = (
            block for function in source.functions.values() for op in function.walk() for block in op.blocks
        )
        ids = [op.id for block in bodies for op in block.ops[:-1]]
        fewest(ids, lambda kept: self.takes(partial(without, source, set(ids) - set(kept))))

    def _smaller_sizes(self) -> None:
        for size in sizes_in(self.module):
            example = self.best.verdict.counterexample if self.best else None
            places = example.index if example else None
            for window in windows(size, places or ()):
                if self.takes(partial(resized, self.module, size, window)):
                    break

    def _plainer_inputs(self) -> None:
        for place, array in enumerate(self.module.arguments):
            for plain in plainer(array):
                arguments = (*self.module.arguments[:place], plain, *self.module.arguments[place + 1 :])
                if self.takes(partial(replace, self.module, arguments=arguments)):
                    break
