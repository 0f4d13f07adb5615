"""Lifts what MLIR's generic printer wrote into the immutable IR.

Text is the safe way out of MLIR: reading a complex constant through the bindings can abort the process.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import count
from types import MappingProxyType

from ...errors import LimitError
from ...ir import MAX_NESTING, Attribute, Block, Module, Op, Region, Type, Value, parse_type
from ...ir.attributes import read_entries
from ...ir.collector import collector_paused
from ...ir.generic import OPAQUE_PROPERTIES
from ...ir.nodes import NO_ATTRIBUTES
from ...ir.resources import read_blobs, resource_name
from ...ir.syntax import STRING, end_of_group, split_items, unquote
from ...ir.types import parse_signature
from .naming import ParsedText, UniqueNames

_HEAD = re.compile(rf"\s*(?:(%\w+)(?::(\d+))? = )?({STRING})\(([^)]*)\)(?:\[([^\]]*)\])?")
_LABEL = re.compile(r"\s*(\^\w+)")
_REGION_END = re.compile(r"\s*\}(, \{|\))")
_ARGUMENT = re.compile(r"(%\w+): ")
_TYPE_TOKEN = re.compile(r"[(<]| loc\(")
_PLAIN_SIGNATURE = re.compile(r'[^"\n]*?(?= loc\()')


def lift(
    generic: str,
    source: ParsedText,
    own: Mapping[int, str] | None = None,
    blobs: Mapping[str, bytes] | None = None,
) -> tuple[Module, dict[int, str]]:
    """The module, and the full MLIR location of each op and argument by id.

    `own` holds, by id, the locations that were taken out of the source before it was parsed.
    `blobs` holds, by name, the numbers of resources that the text leaves out.
    """
    lifter = _Lifter(generic, source, own or {})
    lifter.blobs |= blobs or {}
    with collector_paused():
        root = lifter.op(0)
    if lifter.forward:
        root = root.substitute({stand_in: defined for stand_in, defined in lifter.forward.items() if defined})
    resources = generic[lifter.at :].strip()
    return Module(root, next(lifter.ids), f"\n{resources}\n" if resources else ""), lifter.locations


def _end_of_type(text: str, at: int) -> int:
    """Where the ` loc(` after the type at `at` begins."""
    if plain := _PLAIN_SIGNATURE.match(text, at):
        return plain.end()
    while (token := _TYPE_TOKEN.search(text, at)) and token[0] != " loc(":
        at = end_of_group(text, token.start())
    return token.start() if token else len(text)


@lru_cache(maxsize=1024)
def _small_dictionary(text: str) -> dict[str, Attribute]:
    return dict(read_entries(text[1:-1]))


def _dictionary(text: str) -> dict[str, Attribute]:
    return _small_dictionary(text) if len(text) < 500 else dict(read_entries(text[1:-1]))


class _Lifter:
    def __init__(self, text: str, source: ParsedText, own: Mapping[int, str]) -> None:
        self.text, self.at, self.source, self.own = text, 0, source, own
        self.blobs = read_blobs(text.partition("\n{-#\n")[2])
        self.ids = count()
        self.names = UniqueNames()
        self.locations: dict[int, str] = {}
        # The generic printer never reuses a value's name in a module.
        self.values: dict[str, Value] = {}
        # A use may precede its definition in a graph region or a later block: stand-in -> real value.
        self.forward: dict[Value, Value | None] = {}

    def group(self) -> str:
        start, self.at = self.at, end_of_group(self.text, self.at)
        return self.text[start : self.at]

    def next_is(self, prefix: str) -> bool:
        """Steps over the space before `prefix`, if that comes next."""
        found = self.text.startswith(" " + prefix, self.at)
        if found:
            self.at += 1
        return found

    def rest_of_line(self) -> str:
        start, end = self.at, self.text.find("\n", self.at)
        self.at = len(self.text) if end < 0 else end
        return self.text[start : self.at].strip()

    def use(self, printed: str) -> Value:
        if printed not in self.values:
            self.values[printed] = Value(-1, parse_type("none"), printed)
            self.forward[self.values[printed]] = None
        return self.values[printed]

    def define(self, printed: str, value: Value) -> Value:
        if self.values.get(printed) in self.forward:
            self.forward[self.values[printed]] = value
        self.values[printed] = value
        return value

    def op(self, depth: int, labels: dict[str, int] | None = None) -> Op:
        head = _HEAD.match(self.text, self.at)
        assert head, self.text[self.at : self.at + 200]
        printed, _, name, uses, successors = head.groups()
        self.at = head.end()
        id = next(self.ids)
        operands = tuple(map(self.use, uses.split(", "))) if uses else ()
        properties: dict[str, Attribute] = {}
        if self.next_is("<"):
            inner = self.group()[1:-1]
            properties = _dictionary(inner) if inner[0] == "{" else {OPAQUE_PROPERTIES: Attribute(inner)}
        regions = self.regions(depth + 1, "sym_name" in properties) if self.next_is("({") else ()
        attributes = properties | _dictionary(self.group()) if self.next_is("{") else properties
        if self.blobs:
            attributes = {key: self.with_blob(attribute) for key, attribute in attributes.items()}
        start, self.at = self.at + len(" : "), _end_of_type(self.text, self.at)
        _, result_types = parse_signature(self.text[start : self.at])
        location = self.locations[id] = self.rest_of_line()
        op = Op(
            id,
            unquote(name),
            operands,
            self.results(printed, result_types, location) if printed else (),
            MappingProxyType(attributes) if attributes else NO_ATTRIBUTES,
            regions,
            (),
            frozenset(properties),
            self.source.locate(location, self.own.get(id)),
        )
        if successors and labels is not None:
            return replace(op, successors=tuple(self.block_id(s, labels) for s in successors.split(", ")))
        return op

    def with_blob(self, attribute: Attribute) -> Attribute:
        name = resource_name(attribute.text)
        return attribute if name is None else Attribute(attribute.text, blob=self.blobs.get(name))

    def results(self, printed: str, types: tuple[Type, ...], location: str) -> tuple[Value, ...]:
        given = self.source.result_names(location)
        if len(given) == len(types):
            names = [self.names.unique(name) for name in given]
        else:
            group = self.names.unique(given[0] if given else None)
            names = [f"{group}#{index}" for index in range(len(types))] if len(types) > 1 else [group]
        if len(types) == 1:
            return (self.define(printed, Value(next(self.ids), types[0], names[0])),)
        return tuple(
            self.define(f"{printed}#{i}", Value(next(self.ids), t, names[i])) for i, t in enumerate(types)
        )

    def block_id(self, label: str, labels: dict[str, int]) -> int:
        if label not in labels:
            labels[label] = next(self.ids)
        return labels[label]

    def regions(self, depth: int, is_symbol: bool) -> tuple[Region, ...]:
        if depth > MAX_NESTING:
            raise LimitError(f"{self.source.filename}: regions nest deeper than the limit of {MAX_NESTING}")
        outer_names = self.names
        if is_symbol:
            self.names = UniqueNames()
        self.at += len("({")
        regions: list[Region] = []
        while True:
            labels: dict[str, int] = {}
            blocks = []
            while not (end := _REGION_END.match(self.text, self.at)):
                blocks.append(self.block(depth, labels))
            regions.append(Region(tuple(blocks)))
            self.at = end.end()
            if end[1] == ")":
                self.names = outer_names
                return tuple(regions)

    def block(self, depth: int, labels: dict[str, int]) -> Block:
        label = _LABEL.match(self.text, self.at)
        id = self.block_id(label[1] if label else "^bb0", labels)
        arguments: tuple[Value, ...] = ()
        if label:
            self.at = label.end()
            if self.text[self.at] == "(":
                arguments = tuple(map(self.argument, split_items(self.group()[1:-1])))
            self.rest_of_line()
        ops = []
        while _HEAD.match(self.text, self.at):
            ops.append(self.op(depth, labels))
        return Block(id, arguments, tuple(ops))

    def argument(self, text: str) -> Value:
        head = _ARGUMENT.match(text)
        assert head, text
        end = _end_of_type(text, head.end())
        location = text[end:].strip()
        id = next(self.ids)
        name = self.source.argument_name(location)
        if id in self.own and (not name or name.startswith("arg")):
            name = self.source.argument_name(self.own[id]) or name
        type = parse_type(text[head.end() : end])
        value = self.define(head[1], Value(id, type, self.names.unique(name, stem="arg")))
        self.locations[value.id] = location
        return value
