"""What the checker says of one step."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ..execute.dialects.numbers import working_type
from ..ir import Op
from ..ir.types import element_name

Status = Literal["same", "different", "invalid", "unchecked"]
_SHOWN_WHOLE = 36


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample:
    """Arguments of `function` on which the programs before and after a step disagree.

    `before[result]` and `after[result]` first differ at `index`, which is None if their shapes do.
    `place` names that value. It is an output of the function (a result, then a memref argument, then
    what it prints) if `is_output`, and else one of the rewritten op. If the program fails after the step,
    `error` says how, and `after` is empty. For an edge, `condition` names it, as in "x = inf".
    """

    function: str
    inputs: tuple[Any, ...]
    before: tuple[Any, ...]
    after: tuple[Any, ...]
    result: int = 0
    index: tuple[int, ...] | None = None
    place: str = ""
    is_output: bool = True
    error: str = ""
    condition: str = ""

    @property
    def where(self) -> str:
        if self.index is None:
            return f"{self.place}, in shape"
        return f"{self.place}, index {list(self.index)}" if self.index else self.place

    def __str__(self) -> str:
        rows = [(f"input {number}", x) for number, x in enumerate(self.inputs)]
        if self.error:
            shown = _table([*rows, *(("before", x) for x in self.before)])
            return f"@{self.function} fails after the step: {self.error}\n{shown}".strip()
        before, after = self.before[self.result], self.after[self.result]
        heading = f"@{self.function} differs at {self.where}"
        if self.index is not None:
            heading += f": {before[self.index]!s} before, {after[self.index]!s} after"
        return f"{heading}\n{_table([*rows, ('before', before), ('after', after)])}"

    __repr__ = __str__


@dataclass(frozen=True, repr=False)
class Verdict:
    """`summary` is a few words, and `reason` a sentence or two where there is more to say.

    The rest tells more of a step that is "same". `edge` is an input at the edge of the floats on which
    it is not. It is `proved` if it holds for all inputs. `drift` is the largest difference that was
    put down to rounding.
    """

    status: Status
    summary: str
    reason: str = ""
    counterexample: Counterexample | None = None
    edge: Counterexample | None = None
    proved: bool = False
    drift: float = field(default=0.0, compare=False)
    input_count: int = field(default=0, compare=False)
    blamed: tuple[Op, ...] = ()

    def __str__(self) -> str:
        heading = f"{self.summary}: {self.reason}" if self.reason else self.summary
        example = self.counterexample or self.edge
        return f"{heading}\n{example}" if example else heading

    def __repr__(self) -> str:
        return f"<Verdict: {self.summary}>"


def same(input_count: int, note: str = "", drift: float = 0.0) -> Verdict:
    return Verdict(
        "same", f"same on {counted(input_count, 'input')}", note, drift=drift, input_count=input_count
    )


def with_edge(verdict: Verdict, edge: Counterexample) -> Verdict:
    return replace(verdict, summary=f"same, except at {edge.condition}", edge=edge, proved=False)


def with_proof(verdict: Verdict, method: str) -> Verdict:
    """`method` ends the summary, as in "for all 256 inputs"."""
    return replace(verdict, summary=f"same, proved {method}", proved=True)


def strictly(verdict: Verdict) -> Verdict:
    """An edge counts as a difference."""
    if verdict.edge is None:
        return verdict
    return Verdict("different", f"different at {verdict.edge.condition}", verdict.reason, verdict.edge)


def different(example: Counterexample, reason: str = "") -> Verdict:
    summary = "different: it fails after the step" if example.error else f"different at {example.where}"
    return Verdict("different", summary, reason, example)


def unchecked(reason: object) -> Verdict:
    return Verdict("unchecked", "unchecked", str(reason))


def invalid(reason: object) -> Verdict:
    return Verdict("invalid", "invalid", str(reason))


def _table(rows: list[tuple[str, Any]]) -> str:
    headings = [f"{label:<8} {_type_text(x)}" for label, x in rows]
    width = max(map(len, headings), default=0) + 2
    return "\n".join(
        heading.ljust(width) + _numbers(x, width) for heading, (_, x) in zip(headings, rows, strict=True)
    )


def _type_text(x: Any) -> str:
    if not isinstance(x, np.ndarray | np.generic):
        return ""
    return "".join(f"{size}x" for size in x.shape) + ("" if x.dtype.kind == "O" else element_name(x.dtype))


def _numbers(x: Any, indent: int) -> str:
    if not isinstance(x, np.ndarray | np.generic):
        return str(x)
    array = np.asarray(x).astype(working_type(x.dtype))
    style: dict[str, Any] = {"threshold": _SHOWN_WHOLE, "edgeitems": 2, "max_line_width": 100}
    has_tiny = array.dtype.kind in "fc" and bool(((array != 0) & (np.abs(array) < 1e-3)).any())
    return np.array2string(array, suppress_small=not has_tiny, prefix=" " * indent, **style)
