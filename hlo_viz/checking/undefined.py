"""What a program leaves undefined: poison, and integer division by zero. Any value is right there."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from ..execute.dialects.numbers import kind_of, width_of
from ..execute.interpreter import Interpreter, Kernel
from ..ir import Block, Op
from .runs import Run, Watcher, is_array
from .tolerance import unequal, wide

# Takes an op's result and operands, and returns the elements of the result that are undefined.
Rule = Callable[..., Any]
_WRAPPING = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}
_DIVISIONS = ("div", "rem", "floordiv", "ceildiv")


class Tracker(Watcher):
    """Follows undefined elements. `is_lost` once one steers a branch, or goes to memory or to print."""

    def __init__(self, like: Interpreter) -> None:
        super().__init__(like)
        self.is_lost = False
        # By the identity of the array, which calls and regions hand on as it is.
        self._marked: dict[int, tuple[Any, Any]] = {}

    def undefined(self, x: Any) -> Any:
        return self._marked.get(id(x), (x, np.False_))[1]

    def run_block(self, block: Block, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        results = super().run_block(block, arguments)
        if results and block.terminator.name != "func.return" and id(results[0]) in self._marked:
            self.is_lost |= results[0].dtype == bool and results[0].ndim == 0
        return results

    def prepare(self, op: Op) -> Kernel:
        return partial(self._run, op, super().prepare(op), rules_of(op))

    def _run(self, op: Op, kernel: Kernel, rules: Sequence[Rule], *operands: Any) -> Any:
        count, masks = len(self._marked), [self.undefined(x) for x in operands]
        has_undefined = any(id(x) in self._marked for x in operands)
        outcome = kernel(*operands)
        if op.info.control_flow:
            self.is_lost |= has_undefined and op.short_name not in ("call", "while") and masks[0].ndim == 0
            return outcome
        self.is_lost |= len(self._marked) > count or (has_undefined and not op.results)
        if not op.results or not (rules or has_undefined):
            return outcome
        results = [outcome] if len(op.results) == 1 else list(outcome)
        if op.short_name == "select":
            spread = [masks[0] | np.where(operands[0], masks[1], masks[2])]
        elif op.info.elementwise or not has_undefined:
            own = (rule(results[0], *operands) for rule in rules)
            spread = [reduce(np.logical_or, (*masks, *own))] * len(results)
        else:
            # Any other op shows which elements it took, when it runs again with those changed.
            again = kernel(*map(_scrambled, operands, masks))
            spread = list(map(_changed, results, [again] if len(results) == 1 else again))
        marked = list(map(self._mark, results, spread))
        return marked[0] if len(marked) == 1 else marked

    def _mark(self, x: Any, mask: Any) -> Any:
        if not is_array(x) or not np.any(mask):
            return x
        x = np.asarray(x).view()
        self._marked[id(x)] = x, np.broadcast_to(np.asarray(mask, bool), x.shape)
        return x


def undefined_in(run: Run) -> list[Any] | None:
    """For each result, its undefined elements. None if they could not be followed."""
    tracker = Tracker(run.interpreter)
    results = run.under(tracker)
    return None if results is None or tracker.is_lost else [tracker.undefined(x) for x in results]


def rules_of(op: Op) -> list[Rule]:
    """The ways in which the op can be undefined for defined operands."""
    if op.name == "ub.poison":
        return [lambda result: np.True_]
    if not op.info.elementwise or not op.operands or not op.operands[0].type.has_dtype:
        return []
    kind, name = kind_of(op.operands[0].type.dtype), op.short_name
    if op.dialect not in ("arith", "math"):
        return [lambda result, a, b: b == 0] if name in ("divide", "remainder") and kind in "iu" else []
    return _float_rules(op) if kind == "f" else _integer_rules(op)


def _float_rules(op: Op) -> list[Rule]:
    flags = op.attributes["fastmath"].text.partition("<")[2] if "fastmath" in op.attributes else ""
    tests = [
        test for flag, test in (("nnan", np.isnan), ("ninf", np.isinf)) if flag in flags or "fast" in flags
    ]
    rules: list[Rule] = [
        lambda *arrays, test=test: reduce(np.logical_or, map(test, arrays)) for test in tests
    ]
    if op.short_name in ("fptosi", "fptoui"):
        size = 2.0 ** min(width_of(op.result.type), 1023)
        low = -size / 2 if op.short_name == "fptosi" else 0
        rules.append(lambda result, x: ~((np.trunc(wide(x)) >= low) & (wide(x) < low + size)))
    return rules


def _integer_rules(op: Op) -> list[Rule]:
    name, bits = op.short_name, width_of(op.operands[0].type)
    signed, unsigned = (partial(_exact, bits, is_signed) for is_signed in (True, False))
    rules: list[Rule] = []
    if name[:-2] in _DIVISIONS:
        rules.append(lambda result, a, b: b == 0)
        if name.endswith("si"):
            rules.append(lambda result, a, b: (signed(a) == -(2 ** (bits - 1))) & (signed(b) == -1))
    if name in ("shli", "shrsi", "shrui"):
        rules.append(lambda result, a, b: unsigned(b) >= bits)
    if "isExact" in op.attributes and name[:3] in ("div", "shr"):
        read = signed if name.endswith("si") else unsigned
        undo = (lambda q, b: q * read(b)) if name[0] == "d" else (lambda q, b: q << unsigned(b) % bits)
        rules.append(lambda result, a, b: undo(read(result), b) != read(a))
    if "nonNeg" in op.attributes:
        rules.append(lambda result, x: signed(x) < 0)
    flags = op.attributes["overflowFlags"].text if "overflowFlags" in op.attributes else ""
    return rules + [partial(_wraps, op, flag == "nsw") for flag in ("nsw", "nuw") if flag in flags]


def _wraps(op: Op, is_signed: bool, result: Any, *operands: Any) -> Any:
    bits = width_of(op.operands[0].type)
    exact = [_exact(bits, is_signed, x) for x in operands]
    if op.short_name == "shli":
        wanted = exact[0] << _exact(bits, False, operands[1]) % bits
    else:
        wanted = _WRAPPING[op.short_name](*exact) if op.short_name in _WRAPPING else exact[0]
    return _exact(width_of(op.result.type), is_signed, result) != wanted


def _exact(bits: int, is_signed: bool, x: Any) -> Any:
    """As Python's integers, which don't wrap."""
    half = 2 ** (bits - 1) * is_signed
    whole = np.asarray(x) if x.dtype.kind in "iuO" else np.asarray(x).astype("i1")
    return (whole.astype(object) + half) % 2**bits - half


def _scrambled(x: Any, mask: Any) -> Any:
    return np.where(mask, np.asarray(x == 0).astype(x.dtype), x) if np.any(mask) else x


def _changed(a: Any, b: Any) -> Any:
    return unequal(a, b) if is_array(a) and a.shape == b.shape else np.True_
