"""Splits HLO text, as XLA prints it, into computations and instructions. What these mean is left to XLA."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from ...errors import HloVizError
from ...ir.syntax import STRING, shorten

# An array's shape with its layout, as in `f32[4,8]{1,0}`, or a tuple of shapes.
Shape: TypeAlias = "str | tuple[Shape, ...]"

ELIDED = "{...}"
_HEADER = re.compile(r"^(ENTRY )?%?([\w.-]+)(?: \(.*\) -> .*)? \{ *$", re.M)
_HEAD = re.compile(r" *(ROOT )?%?([\w.-]+) = (.*?[])}]) ([a-z][\w-]*)\(")
# Runs up to a comma, a line's end, or a bracket that holds another of its kind. `<` and `>` are no brackets.
_FLAT = re.compile(
    rf'(?:[^"({{\[,\n]++|{STRING}|\([^"()]*+\)|\[[^"\[\]]*+\]|\{{(?:[^"{{}}]++|{STRING})*+\}})*+'
)
# Like XLA's lexer, we close a bracket by counting only its own kind: JSON's braces may hold anything.
_BRACKETS = {pair[0]: re.compile(f"{STRING}|[{re.escape(pair)}]") for pair in ("()", "[]", "{}")}
_COMMENT = re.compile(r"/\*.*?\*/")
_LAYOUT = re.compile(r"\{.*\}")
_NAME = re.compile(r"[\w.-]+")
_MODULE = re.compile(r"^HloModule ([\w.-]+)", re.M)
_CALLEES = (
    *("calls", "to_apply", "condition", "body", "select", "scatter", "called_computations"),
    *("true_computation", "false_computation", "branch_computations"),
)


class Instruction(NamedTuple):
    """One line of HLO.

    `literal` is a constant's numbers or a parameter's. The operand `pair#1` is a tuple's element.
    """

    name: str
    is_root: bool
    shape: Shape
    opcode: str
    operands: tuple[str, ...]
    literal: str
    attributes: tuple[tuple[str, str], ...]
    callees: tuple[tuple[str, str], ...]
    metadata: str

    def attribute(self, name: str) -> str:
        return next((value for key, value in self.attributes if key == name), "")


@dataclass(frozen=True, eq=False)
class Computation:
    """One of HLO's functions.

    From one text to the next it stays the same object, unless it or what it calls changed.
    """

    name: str
    instructions: list[Instruction]
    parameters: list[Instruction]
    root: Instruction


class HloText(NamedTuple):
    """A parsed HLO module. `preamble` holds its tables of source locations."""

    name: str
    preamble: str
    computations: dict[str, Computation]
    entry: Computation


class _Body(NamedTuple):
    """A computation's text up to and with its closing brace, and its instructions by their own texts."""

    text: str
    lines: dict[str, Instruction]


class Parser:
    """Parses HLO texts. It remembers the lines of the last, most of which the next dump repeats."""

    def __init__(self) -> None:
        self._lines: dict[str, Instruction] = {}
        self._bodies: dict[str, _Body] = {}
        self._computations: dict[str, Computation] = {}

    def parse(self, text: str, filename: str) -> HloText:
        earlier, bodies, self._lines, self._bodies = self._lines, self._bodies, {}, {}
        computations: dict[str, Computation] = {}
        entry, start, end = None, len(text), 0
        while header := _HEADER.search(text, end):
            start = min(start, header.start())
            body = bodies.get(header[2])
            if not body or not text.startswith(body.text, header.end()):
                body = _body(text, header, earlier, filename)
            self._bodies[header[2]] = body
            self._lines.update(body.lines)
            instructions, end = list(body.lines.values()), header.end() + len(body.text)
            if not instructions:
                raise HloVizError(f"{filename}: the computation {header[2]} is empty")
            computations[header[2]] = self._computation(header[2], instructions, computations)
            if header[1]:
                entry = computations[header[2]]
        if entry is None:
            raise HloVizError(f"{filename} has no ENTRY computation: it was cut short, or is not HLO text")
        self._computations = computations
        name = _MODULE.search(text, 0, start)
        preamble = text[name.end() if name else 0 : start].partition("\n")[2]
        return HloText(name[1] if name else "", preamble, computations, entry)

    def _computation(
        self, name: str, instructions: list[Instruction], done: dict[str, Computation]
    ) -> Computation:
        earlier = self._computations.get(name)
        callees = (callee for each in instructions for _, callee in each.callees)
        if (
            earlier
            and earlier.instructions == instructions
            and all(done.get(callee) is self._computations.get(callee) for callee in callees)
        ):
            return earlier
        parameters = sorted(
            (i for i in instructions if i.opcode == "parameter"), key=lambda i: int(i.literal)
        )
        root = next((each for each in reversed(instructions) if each.is_root), instructions[-1])
        return Computation(name, instructions, parameters, root)


def _body(text: str, header: re.Match[str], earlier: dict[str, Instruction], filename: str) -> _Body:
    lines, at = {}, header.end() + 1
    while not text.startswith("}", at):
        end = text.find("\n", at)
        line = text[at:end]
        instruction = earlier.get(line)
        if instruction is None and end >= 0 and line.strip():
            instruction, end = _instruction(text, at)
            if instruction is None and end < len(text):
                number = text.count("\n", 0, at) + 1
                problem = f"this is no HLO instruction: {shorten(line.strip())}"
                raise HloVizError(f"{filename}:{number}: {problem}")
            line = text[at:end]
        if not 0 <= end < len(text):
            raise HloVizError(f"{filename} ends inside {header[2]}: it was cut short")
        if instruction:
            lines[line] = instruction
        at = end + 1
    return _Body(text[header.end() : at + 1], lines)


def _instruction(text: str, start: int) -> tuple[Instruction | None, int]:
    """The instruction at `start`, if there is one, and its end. JSON in it may run over several lines."""
    head = _HEAD.match(text, start)
    if not head:
        return None, start
    root, name, shape, opcode = head.groups()
    (call, *rest), end = _items_at(text, head.end() - 1)
    inside = call[1:-1]
    if not call.endswith(")") or (opcode == "parameter" and not inside.isdecimal()):
        return None, end
    has_literal = opcode in ("constant", "parameter")
    # Older versions print each operand's shape before its name.
    items = () if has_literal or not inside else _items(_COMMENT.sub("", inside))
    operands = tuple(item.rpartition(" ")[2].lstrip("%") for item in items)
    attributes = dict(item.partition("=")[::2] for item in rest)
    attributes.pop("control-predecessors", None)
    callees = tuple(
        (key, callee)
        for key in _CALLEES
        if key in attributes
        for callee in _NAME.findall(attributes.pop(key))
    )
    metadata = attributes.pop("metadata", "")
    literal = inside if has_literal else ""
    given = tuple(attributes.items())
    return Instruction(
        name, bool(root), _shape(shape), opcode, operands, literal, given, callees, metadata
    ), end


def _items(text: str) -> list[str]:
    return _items_at(text, 0)[0]


def _items_at(text: str, start: int) -> tuple[list[str], int]:
    """Splits at the commas that are in no bracket, up to the first line's end that is in none."""
    items, at = [], start
    while flat := _FLAT.match(text, at):
        at = flat.end()
        stop = text[at : at + 1]
        if stop in _BRACKETS:
            at = _end_of_group(text, at)
            continue
        items.append(text[start:at].strip())
        if stop != ",":
            break
        start = at = at + 1
    return items, at


def _end_of_group(text: str, start: int) -> int:
    opener, depth = text[start], 0
    for found in _BRACKETS[opener].finditer(text, start):
        if found[0] == opener:
            depth += 1
        elif not found[0].startswith('"'):
            depth -= 1
        if depth == 0:
            return found.end()
    return len(text)


@lru_cache(maxsize=4096)
def _shape(text: str) -> Shape:
    if not text.startswith("("):
        return text
    return tuple(map(_shape, filter(None, _items(_COMMENT.sub("", text[1:-1])))))


def array_literals(shape: Shape, literal: str) -> Iterator[tuple[str, str]]:
    """The shape and the numbers of each array in a constant."""
    if isinstance(shape, str):
        yield shape, literal
    else:
        for part in zip(shape, _items(literal[1:-1]), strict=False):
            yield from array_literals(*part)


def shape_text(shape: Shape) -> str:
    return shape if isinstance(shape, str) else f"({', '.join(map(shape_text, shape))})"


@lru_cache(maxsize=4096)
def without_layout(array: str) -> str:
    return _LAYOUT.sub("", array)
