"""What a value is called, in a box and in code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from ...ir import CALLS, Graph, Op, Value
from ...ir.syntax import shorten
from ...numpy_code import name_of

# Code keeps to small letters for its own variables, from a on. T is NumPy's, and I and O look like digits.
_LETTERS = "KLMNPQRSUVWEFGHJABCD"
_COUNTED_LOOPS = ("scf.for", "affine.for", "scf.forall", "scf.parallel", "affine.parallel")
_LONGEST = 20
_OP_NAME = re.compile(r"(?!cst)[a-z_]{3,}(#\d+)?")


class ShownNames:
    """The names of one drawing's values.

    A value that XLA named, such as `%multiply.4`, gets a letter when it is first spoken of. The values in the
    change's formula keep the letters `given` to them there.
    """

    def __init__(self, graphs: Sequence[Graph], given: Mapping[Value, str]) -> None:
        self.given = {
            _inner_value(graph, value).id: letter for graph in graphs for value, letter in given.items()
        }
        self._letters: dict[int, str] = {}
        self._unused = letters()

    @property
    def is_crowded(self) -> bool:
        return len(self._letters) > len(_LETTERS)

    def is_given(self, graph: Graph, value: Value) -> bool:
        return bool(self.given) and _inner_value(graph, value).id in self.given

    def is_lettered(self, graph: Graph, value: Value) -> bool:
        return self.is_given(graph, value) or is_noise(graph, value)

    def in_a_box(self, graph: Graph, value: Value) -> str:
        return self.letter(graph, value) if self.is_lettered(graph, value) else as_written(graph, value)

    def in_code(self, graph: Graph, value: Value) -> str | None:
        """A value's name in code, or None if it would use up a letter."""
        return self.letter(graph, value) if self.is_given(graph, value) else in_code(graph, value)

    def letter(self, graph: Graph, value: Value) -> str:
        id = _inner_value(graph, value).id
        if id in self.given:
            return self.given[id]
        if id not in self._letters:
            self._letters[id] = next(each for each in self._unused if each not in graph.history.names)
        return self._letters[id]


def as_written(graph: Graph, value: Value) -> str:
    name, mark, number = (_counter(graph, value) or value.name).partition("#")
    return f"%{shorten(name, _LONGEST)}{mark}{number}"


def letters() -> Iterator[str]:
    yield from _LETTERS
    for lap in count(2):
        yield from (f"{letter}{lap}" for letter in _LETTERS)


def in_code(graph: Graph, value: Value) -> str | None:
    """Spells `%x` as `x`, and `%3` as `v3`. A name that is noise has no spelling of its own."""
    if is_noise(graph, value):
        return None
    name = _counter(graph, value) or value.name
    return "_".join(re.findall(r"[A-Za-z0-9]+", f"v{name}" if name[:1].isdigit() else name)) or None


def is_noise(graph: Graph, value: Value) -> bool:
    """Whether a value's name only repeats that of its op. MLIR's own, such as `%3`, lead into the text."""
    definer = graph.definer(value)
    if definer and is_fusion(definer) and "xla.name" in definer.attributes:
        return True
    is_hlo = definer is not None and (definer.dialect in ("stablehlo", "mhlo") or definer.name in CALLS)
    is_from_xla = "." in value.name or "-" in value.name or (is_hlo and _OP_NAME.fullmatch(value.name))
    return bool(is_from_xla) and name_of(value, definer) is None


def is_fusion(op: Op | None) -> bool:
    return op is not None and op.name == "mhlo.fusion"


def listed(names: Sequence[str], width: int, total: int = 0) -> str:
    """Joins as many of the `total` names as fit, and at least one."""
    shown = len(names[:12])
    while shown > 1 and len(", ".join(names[:shown])) > width:
        shown -= 1
    return ", ".join(names[:shown]) + (", …" if shown < max(total, len(names)) else "")


def outer_value(graph: Graph, value: Value) -> Value:
    """For a fusion's parameter, the operand that it stands for. Any other value is itself."""
    owner = graph.block_owner(graph.history.argument_blocks.get(value.id, -1))
    if not owner or not is_fusion(owner):
        return value
    operands = dict(zip(owner.regions[0].block.arguments, owner.operands, strict=False))
    return outer_value(graph, operands[value]) if value in operands else value


def _inner_value(graph: Graph, value: Value) -> Value:
    """For a fusion's result, the value that its body returns, which was there before the fusion."""
    definer = graph.definer(value)
    if not (definer and is_fusion(definer) and definer.regions[0].blocks):
        return value
    returned = graph.op(definer.id).regions[0].block.terminator.operands
    inner = dict(zip(definer.results, returned, strict=False)).get(value, value)
    return inner if graph.definer(inner) else value


def _counter(graph: Graph, value: Value) -> str:
    """Names a loop's counter by how many others are around it, unless its author named it."""
    owner = graph.block_owner(graph.history.argument_blocks.get(value.id, -1))
    if not owner or owner.name not in _COUNTED_LOOPS or name_of(value):
        return ""
    loops = [op for op in reversed([owner, *graph.ancestors(owner.id)]) if op.name in _COUNTED_LOOPS]
    counters: list[Value] = []
    for loop in loops:
        arguments = loop.regions[0].block.arguments
        if loop.short_name == "for":
            counters += arguments[:1]
        else:
            counters += [argument for argument in arguments if argument.type.text == "index"]
    return f"i{counters.index(value)}" if value in counters else ""
