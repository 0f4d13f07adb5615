"""What each box says of its work and of what it takes. An operand that has no wire is always named."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...errors import HloVizError
from ...ir import FUNCTIONS, Op, Value
from ...ir.phrases import counted
from ...ir.syntax import shorten
from ...rewrite.changes import name_of
from ..graph import labels
from ..graph.diagram import LARGEST_LOOKED_INTO
from ..graph.parts import Node
from ..select.folds import Detail
from ..select.outline import OpGroup
from ..select.selection import Outlines
from .code import MOST_OPS, BoxCode, Coder
from .names import ShownNames, listed, outer_value

_WIRED = "·"  # In a list of operands, one that comes by wire.
_SIGNS = {"multiply": "×", "add": "+", "subtract": "−", "divide": "÷"}
_SIGNS |= {"mulf": "×", "muli": "×", "addf": "+", "addi": "+", "subf": "−", "subi": "−", "divf": "÷"}
_LONGEST_REMARK = 20
_LINES_OVER_A_BODY = 4
_VALUE = re.compile(r"%[\w$.#-]*\w")


class Manner(NamedTuple):
    """How a draft's boxes are worded.

    A line has about so many `columns`. `dialect` is left off its ops' names, but for those `in_full`.
    """

    detail: Detail
    columns: int
    dialect: str
    in_full: frozenset[int]

    def is_brief(self, node: Node) -> bool:
        """Whether all that a node says of its op stands beside the op's name."""
        return self.detail.terse or node.has_code


@dataclass
class Phrases:
    """What one box says, before it is set in lines.

    `told` are the values that its code or its notes name. `gives` are those whose shapes it will show.
    """

    operands: str = ""
    notes: list[str] = field(default_factory=list)
    code: BoxCode = field(default_factory=BoxCode)
    told: set[Value] = field(default_factory=set)
    gives: Sequence[Value] = ()


class Phraser:
    """Finds each box's phrases.

    `spoken_of` gets each value that some box names, so that the value's own box can show that name.
    """

    def __init__(self, outlines: Outlines, manner: Manner, names: ShownNames, coder: Coder) -> None:
        self._outlines, self._graph, self._names, self._coder = outlines, outlines.graph, names, coder
        self._manner, self._detail = manner, manner.detail
        self.spoken_of: dict[Value, None] = {}

    def phrases(self, node: Node) -> Phrases:
        self.spoken_of |= dict.fromkeys(
            value for op in node.ops[-1:] for value in op.results if self._names.is_given(self._graph, value)
        )
        if node.group:
            return self._of_group(node, node.group)
        if node.ops:
            return self._of_op(node, node.ops[0])
        if node.kind == "tag" and not self._detail.noise:
            self.name(node.gives[0])
        return Phrases(gives=node.gives)

    def name(self, value: Value) -> str:
        """Gives a constant's number, and any other value's name."""
        value = outer_value(self._graph, value)
        if constant := self._outlines.constant(value):
            return constant
        self.spoken_of[value] = None
        return self._names.in_a_box(self._graph, value)

    def _coded(self, ops: Sequence[Op], held: Counter[str], height: int) -> Phrases:
        code = self._coder.code(ops, held, self._names, self._manner.columns, height)
        self.spoken_of |= dict.fromkeys(outer_value(self._graph, value) for value in code.values)
        return Phrases(code=code, told=set(code.values))

    def _of_group(self, node: Node, group: OpGroup) -> Phrases:
        if node.panels or not group.ops:
            return Phrases()
        if group.ops[0].name in FUNCTIONS:
            return self._coded((), Counter(map(name_of, group.ops)), min(self._detail.lines, 2))
        phrases = self._coded(group.sample, group.names, self._detail.lines)
        if len(group.ops) <= MOST_OPS:
            phrases.gives = self._coder.outputs(group.ops)
        else:
            phrases.gives = list(dict.fromkeys(node.gives)) or group.ops[-1].results
        return phrases

    def _of_op(self, node: Node, op: Op) -> Phrases:
        phrases = self._of_body(node, op) if node.has_code else Phrases()
        phrases.gives = op.results
        # Whole code says all that the attributes do.
        is_said = phrases.code.is_whole and op.short_name != "fusion"
        notes = labels.placement_lines(op) if is_said else self._outlines.notes(op)
        if self._manner.is_brief(node):
            on_devices = [] if self._detail.terse else labels.device_lines(op)
            notes = self._remarks(op, [note for note in notes if note not in on_devices]) + on_devices
        phrases.notes = [self._respelt(note, op, phrases.told) for note in notes] + phrases.notes
        if op.name == "scf.for" and len(op.operands) >= 3 and not is_said:
            phrases.notes.insert(0, self._loop_header(op, phrases.told))
        if phrases.code.is_whole:
            phrases.told.update(filter(self._outlines.constant, op.operands))
        untold = [value for _, value in node.named if value not in phrases.told and value in op.operands]
        if len(op.operands) > node.inputs:
            first = [self.name(value) for value in untold[:8]]
            count = counted(len(op.operands), "operand")
            phrases.notes.append(f"{count}: {listed(first, 32, len(untold))}" if untold else count)
        elif untold:
            phrases.operands = self._operands(op, {port for port, _ in node.named})
        return phrases

    def _of_body(self, node: Node, op: Op) -> Phrases:
        size = self._outlines.size(op)
        if size > LARGEST_LOOKED_INTO:
            return Phrases(notes=[f"+{counted(size, 'op')}"])
        height = min(self._detail.lines, _LINES_OVER_A_BODY) if node.panels else self._detail.lines
        phrases = self._coded([self._graph.op(op.id)], self._outlines.names_inside(op.id), height)
        if size and not (node.panels or (phrases.code.is_whole and size <= 2)):
            phrases.notes.append(f"+{counted(size, 'op')}")
        if op.name in FUNCTIONS and (arguments := op.regions[0].block.arguments):
            names = [self.name(value) for value in arguments[:6]]
            phrases.operands = f"({listed(names, 24, len(arguments))})"
        if op.short_name == "while" and not phrases.code.is_whole and (rounds := self._rounds(op)):
            phrases.notes.append(counted(rounds, "round"))
        return phrases

    def _rounds(self, loop: Op) -> int | None:
        try:
            counts = loop.info.repeats(loop, self._graph) if loop.info.repeats else None
        except HloVizError:
            return None
        return counts if counts is None or isinstance(counts, int) else counts[-1]

    def _remarks(self, op: Op, notes: list[str]) -> list[str]:
        """Picks the notes that are worth their room beside an op's name."""
        if op.short_name == "fusion" and "xla.name" in op.attributes:
            return [shorten(str(op.attr("xla.name")), self._manner.columns)]
        if op.short_name in ("dot_general", "call", "custom_call"):
            return [note.removeprefix("→ ") for note in notes[:1]]
        is_telling = bool(op.regions or op.info.label)
        kept = [note for note in notes[:2] if is_telling or len(note) <= _LONGEST_REMARK]
        return kept if self._detail.remarks else []

    def _respelt(self, note: str, op: Op, told: set[Value]) -> str:
        """Gives the values in a label their names in the drawing, for a label knows only the IR's."""
        if "%" not in note:
            return note
        values = {str(v): v for v in (*op.operands, *(v for block in op.blocks for v in block.arguments))}
        told.update(values[name] for name in _VALUE.findall(note) if name in values)
        return _VALUE.sub(lambda found: self.name(values[found[0]]) if found[0] in values else found[0], note)

    def _loop_header(self, op: Op, told: set[Value]) -> str:
        """Writes `%i = 0 to 8`, and where the arguments have no nodes, what each of the others starts as."""
        counter, *carried = op.regions[0].block.arguments
        start, stop, step = map(self.name, op.operands[:3])
        parts = [f"{self.name(counter)} = {start} to {stop}" + ("" if step == "1" else f" step {step}")]
        told.update((counter, *op.operands[:3]))
        if self._detail.terse and len(carried) <= 2:
            parts += [
                f"{self.name(a)} = {self.name(b)}" for a, b in zip(carried, op.operands[3:], strict=False)
            ]
            told.update((*carried, *op.operands))
        return ", ".join(parts)

    def _operands(self, op: Op, unwired: set[int | None]) -> str:
        """Writes ` × 0.5`, ` %x − ·` or `(·, 0, %y)`."""
        words = [self.name(value) if port in unwired else _WIRED for port, value in enumerate(op.operands)]
        if len(words) == 2 and (sign := _SIGNS.get(op.short_name)):
            return f" {words[0]} {sign} {words[1]}".removeprefix(f" {_WIRED}")
        return f"({', '.join(words)})"
