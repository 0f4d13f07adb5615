"""The lines that stand for some ops in one box: their NumPy, and the heavy work that it has no room for."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from ...ir import FUNCTIONS, Graph, Op, Value
from ...ir.nodes import free_values
from ...numpy_code import Summary, summarise, summarise_region
from ..graph.labels import constant_of
from .names import ShownNames, in_code, letters, outer_value

MOST_OPS = 160  # Of more, only the end is written out.
_OPS_AT_THE_END = 30
_GLIMPSE, _OPS_GLIMPSED = 36, 4  # Characters, and ops.
_VARIABLE = re.compile(r"(?<![\w.])\w+")

_COLLECTIVES = ("all_gather", "all_reduce", "all_to_all", "reduce_scatter", "collective_permute")
_PRODUCTS = ("dot_general", "dot", "convolution", "matmul", "batch_matmul", "contract")
_LANDMARKS = (*_PRODUCTS, *_COLLECTIVES, "custom_call", "fft", "sort", "while", "fusion")
_LESSER_LANDMARKS = ("reduce", "scatter", "gather", "exponential", "tanh", "sqrt", "rsqrt", "for")


class BoxCode(NamedTuple):
    """The code in one box.

    `landmarks` count the heavy ops of code that is not whole. `values` are those that the lines name.
    """

    lines: Sequence[str] = ()
    landmarks: Sequence[str] = ()
    values: Sequence[Value] = ()
    is_whole: bool = False


class Coder:
    """Writes the code of one graph, each piece once for all the rooms and details that it is tried in."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._spellings = cache(self._spell)
        self._summaries: dict[tuple[Op, ...], Summary] = {}
        self._fitted = cache(self._fit)
        self._makers = cache(self._find_makers)
        self._outputs = cache(self._find_outputs)

    def code(
        self, ops: Sequence[Op], held: Counter[str], names: ShownNames, width: int, height: int
    ) -> BoxCode:
        """Writes the code of these ops in so many columns and lines.

        `held` counts all that the box holds, of which `ops` may be a part, or none.
        """
        written = self._last(ops)
        is_all = len(written) > 0 and written[0] is ops[0] and len(written) == len(ops)
        landmarks = _landmarks(held, width, height if not written else max(height // 2, 1))
        if not written or (landmarks and height == 1 and not is_all):
            return BoxCode(landmarks=landmarks or _wrapped(held.most_common(), width, height))
        summary = self._fitted(written, width, height)
        is_whole = is_all and summary.is_whole
        lines = list(summary.lines)
        is_sample = sum(1 for op in written for _ in op.walk()) < held.total()
        if (is_whole and not is_sample) or height == 1:
            landmarks = []
        elif landmarks:
            lines = list(self._fitted(written, width, height - len(landmarks)).lines)
        if not is_all and lines and not lines[0].startswith("…") and len(lines[0]) + 2 <= width:
            lines[0] = f"… {lines[0]}"
        named: dict[Value, None] = {}

        def name(value: Value) -> str:
            """Only the values that are in sight use up a letter of the whole drawing."""
            named[value] = None
            outer = outer_value(self._graph, value)
            return self._plain_name(outer, names) or names.letter(self._graph, outer)

        return BoxCode(
            [self._renamed(line, written, name) for line in lines], landmarks, list(named), is_whole
        )

    def glimpse(self, value: Value, names: ShownNames, known: Collection[Value]) -> str:
        """Says in a few characters what a value is whose op has no box. Only `known` values have letters."""
        definer = self._graph.definer(value)
        if not definer:
            return ""
        if len(definer.results) > 1:
            return f"{definer.short_name}(…)[{definer.results.index(value)}]"
        ops = self._makers(definer.id)
        if self._last(ops) != ops:
            return f"{definer.short_name}(…)"

        def name(used: Value) -> str:
            used = outer_value(self._graph, used)
            if plain := self._plain_name(used, names):
                return plain
            return names.letter(self._graph, used) if used in known else "…"

        line = self._renamed(" ".join(self._fitted(ops, _GLIMPSE, 1).lines), ops, name)
        return line if re.search(r"\w", line) else f"{definer.short_name}(…)"

    def _find_makers(self, op_id: int) -> tuple[Op, ...]:
        """Gives an op and the few before it that nest in its expression."""
        ops = [self._graph.op(op_id)]
        for op in ops:
            makers = (self._graph.definer(value) for value in dict.fromkeys(op.operands[:3]))
            nested = [maker for maker in makers if maker and self._nests_in(maker, op)]
            ops += nested[: _OPS_GLIMPSED - len(ops)]
        return tuple(sorted(ops, key=lambda op: self._graph.position(op.id)))

    def _nests_in(self, maker: Op, user: Op) -> bool:
        if len(maker.results) != 1 or maker.regions or self._constant(maker.result):
            return False
        is_near = self._graph.placement(maker.id).block == self._graph.placement(user.id).block
        return is_near and all(op.id == user.id for op in self._graph.users(maker.result))

    def _plain_name(self, value: Value, names: ShownNames) -> str | None:
        return self._constant(value) or names.in_code(self._graph, value)

    def _renamed(self, line: str, ops: tuple[Op, ...], name: Callable[[Value], str]) -> str:
        """Gives the variables their names in the drawing, and widens the indent."""
        values = {word: value for value, word in self._spellings(ops).items()}
        indent = " " * (len(line) - len(line.lstrip(" ")))
        return indent + _VARIABLE.sub(
            lambda found: name(values[found[0]]) if found[0] in values else found[0], line
        )

    def outputs(self, ops: Sequence[Op]) -> list[Value]:
        return self._outputs(tuple(ops))

    def _find_outputs(self, ops: tuple[Op, ...]) -> list[Value]:
        """Gives the results that other ops use. If there are none, the last op's tell the shape."""
        inside = {inner.id for op in ops for inner in op.walk()}
        results = (value for op in ops for value in op.results)
        used = [value for value in results if any(op.id not in inside for op in self._graph.users(value))]
        return [value for value in used if not self._constant(value)] or used or list(ops[-1].results)

    def _last(self, ops: Sequence[Op]) -> tuple[Op, ...]:
        """Gives all the ops if they are few enough to be written out, and else the last of them."""
        total, end = 0, 0
        for count, op in enumerate(reversed(ops), 1):
            size = len(list(islice(op.walk(), MOST_OPS + 1))) if op.regions else 1
            total += size
            if total > MOST_OPS and not end and op.regions and op.regions[-1].blocks:
                body = op.regions[-1].blocks[-1].ops
                return self._last([inner for inner in body if not inner.is_terminator])
            if total > MOST_OPS:
                return tuple(ops[len(ops) - end :])
            if total <= _OPS_AT_THE_END or count == 1:
                end = count
        return tuple(ops)

    def _spell(self, ops: tuple[Op, ...]) -> dict[Value, str]:
        """Names the values that other boxes may speak of too. The letters hold only within this code."""
        if ops[0].name in FUNCTIONS:
            values = list(ops[0].regions[0].block.arguments)
        else:
            outputs = self.outputs(ops)
            values = list(free_values(ops))
            if len(outputs) > 1 and len(ops) > 1:
                values += outputs
        own = {v: in_code(self._graph, outer_value(self._graph, v)) for v in values if not self._constant(v)}
        taken = set(own.values())
        unused = (letter for letter in letters() if letter not in taken)
        return {value: name or next(unused) for value, name in own.items()}

    def _constant(self, value: Value) -> str:
        definer = self._graph.definer(value)
        return constant_of(self._graph, definer) if definer else ""

    def _fit(self, ops: tuple[Op, ...], width: int, height: int) -> Summary:
        if ops in self._summaries:
            return self._summaries[ops].fitted(width, height)
        names = self._spellings(ops)
        if ops[0].name in FUNCTIONS:
            summary = summarise_region(self._graph, ops[0], names=names, width=width, height=height)
        else:
            summary = summarise(self._graph, ops, names=names, width=width, height=height)
        self._summaries[ops] = summary
        return summary


def _landmarks(names: Counter[str], width: int, height: int) -> list[str]:
    found = [(name, names[name]) for name in _LANDMARKS if name in names]
    if not found and names.total() > MOST_OPS:
        found = [(name, names[name]) for name in _LESSER_LANDMARKS if name in names]
    return _wrapped(found, width, height)


def _wrapped(counts: Sequence[tuple[str, int]], width: int, height: int) -> list[str]:
    # A no-break space keeps each count with its name.
    text = ", ".join(name if count == 1 else f"{count:,}\xa0{name}" for name, count in counts[: 8 * height])
    return [
        line.replace("\xa0", " ") for line in textwrap.wrap(text, width, max_lines=height, placeholder=" …")
    ]
