"""Runs an answer beside a reference, and lays out the first input on which they part."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute import check, record, run
from ..execute.arguments import argument_types, find_entry
from ..ir import Module, Op, Type
from ..rewrite import Trace
from .feedback import Mistake

Inputs = Sequence[Sequence[Any]]

_TRIALS = 12
# Far more than any exercise needs, and few enough to end an endless loop in a moment.
_MAX_OPS = 200_000


def inputs_for(module: Module) -> Inputs:
    return inputs_of(*argument_types(find_entry(module, None)))


def inputs_of(*types: Type) -> Inputs:
    """Small whole numbers, which make a counterexample easy to read, and then quarters. All are exact."""
    rng = np.random.default_rng(0)
    return [
        [(rng.integers(-5 * parts, 5 * parts + 1, t.static_dims) / parts).astype(t.dtype) for t in types]
        for parts in (1, 4)
        for _ in range(_TRIALS // 2)
    ]


def running(module: Module) -> Callable[..., Any]:
    """The module as a function of arrays."""

    def call(*arrays: Any) -> Any:
        results = run(module, *arrays, device="cpu", max_ops=_MAX_OPS)
        return results[0] if len(results) == 1 else tuple(results)

    return call


def require_same(
    answer: Callable[..., Any], reference: Callable[..., Any], inputs: Inputs, *names: str
) -> str:
    """`names` are those of the arguments. Returns a sentence on what was tried."""
    for arguments in inputs:
        rows = list(zip(names, arguments, strict=True))
        expected = np.asarray(reference(*arguments))
        try:
            got = answer(*arguments)
        except HloVizError as error:
            raise Mistake("It fails on this input.", f"{table(rows)}\n{error}") from None
        if where := _difference(got, expected):
            raise Mistake(f"On this input, {where}.", table([*rows, ("expected", expected), ("yours", got)]))
    return f"It gives the right result on all {len(inputs)} inputs tried."


def require_same_program(answer: Module, reference: Module) -> str:
    return require_same(running(answer), running(reference), inputs_for(reference), *names_in(reference))


def names_in(module: Module) -> list[str]:
    """Those of the arguments."""
    return [str(argument) for argument in find_entry(module, None).regions[0].block.arguments]


def require_checked(trace: Trace) -> None:
    if trace.error:
        raise Mistake("A step fails.", trace.error)
    if not (report := check(trace)).ok:
        raise Mistake("Not every step keeps the meaning.", report)


def ops_named(module: Module, *short_names: str) -> list[Op]:
    return [op for op in module.walk() if op.short_name in short_names]


def times_run(module: Module, ops: Iterable[Op], *arrays: Any) -> int:
    counts = record(module, *arrays).counts
    return sum(counts[op.id] for op in ops)


def table(rows: Sequence[tuple[str, Any]]) -> str:
    width = max(len(label) for label, _ in rows) + 2
    with np.printoptions(precision=4, suppress=True, threshold=40, edgeitems=2, linewidth=100):
        texts = [str(value).replace("\n\n", "\n").replace("\n", "\n" + " " * width) for _, value in rows]
    return "\n".join(label.ljust(width) + text for (label, _), text in zip(rows, texts, strict=True))


def _difference(got: Any, expected: Any) -> str:
    """Empty where there is none."""
    try:
        numbers = np.asarray(got, complex)
    except (TypeError, ValueError):
        return "your result is not an array of numbers"
    if numbers.shape != expected.shape:
        return f"your result has shape {numbers.shape}, not {expected.shape}"
    # Float32 rounding scales with the largest number in a sum, not with its result.
    slack = 1e-5 * np.abs(expected).max(initial=1) if expected.dtype.kind in "fc" else 0
    is_close = np.isclose(numbers, expected, rtol=0, atol=slack, equal_nan=True)
    if is_close.all():
        return ""
    index = [int(i) for i in np.unravel_index(np.argmin(is_close), is_close.shape)]
    return f"the results first differ at index {index}" if index else "the results differ"
