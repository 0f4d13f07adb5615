"""Sets the lines of each node of a diagram.

All boxes are first asked what they take. Each then shows the shape of what it gives, under a name if another
box has spoken of that value.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod

from ...ir import Op, Value
from ...ir.phrases import counted
from ...ir.syntax import shorten
from ..graph import labels
from ..graph.diagram import Diagrammer
from ..graph.parts import BoxLine, Node, Panel
from ..select.outline import OpGroup
from .code import Coder
from .names import ShownNames, as_written, is_fusion, is_noise, listed, outer_value
from .phrases import Manner, Phraser, Phrases

_LINES_FROM_ELSEWHERE = 3
_LONG_NAME = 15  # A longer one goes below its dialect, so that a row of such ops stays narrow.


class Wording:
    def __init__(self, diagrammer: Diagrammer, manner: Manner, names: ShownNames, coder: Coder) -> None:
        self.diagrammer, self._manner, self._names, self._coder = diagrammer, manner, names, coder
        self._graph, self._outlines = diagrammer.graph, diagrammer.selection.outlines
        self._detail, self._columns = manner.detail, manner.columns
        self._phraser = Phraser(self._outlines, manner, names, coder)
        self._spoken_of = self._phraser.spoken_of
        self._phrases: dict[str, Phrases] = {}

    @cached_property
    def diagram(self) -> Panel:
        self._phrases = {node.key: self._phraser.phrases(node) for node in _nodes(self.diagrammer.diagram)}
        return self._panel(self.diagrammer.diagram, is_top=True)

    def _panel(self, panel: Panel, is_top: bool = False, label: str = "") -> Panel:
        nodes = [self._node(node, panel, is_top) for node in panel.nodes]
        return Panel(panel.key, label, nodes, panel.edges, panel.arguments, panel.numbered)

    def _node(self, node: Node, panel: Panel, is_top: bool) -> Node:
        phrases = self._phrases[node.key]
        if node.group:
            lines = self._group_lines(node, node.group, phrases)
        elif node.ops:
            lines = self._op_lines(node, node.ops[0], phrases)
        elif node.kind == "argument":
            lines = self._argument_lines(node, panel)
        else:
            lines = list(node.lines) or [BoxLine("type", self._tag(node.gives))]
        lines += [BoxLine("landmarks", text) for text in phrases.code.landmarks]
        lines += [BoxLine("code", text) for text in phrases.code.lines]
        panels = []
        for inner in node.panels:
            arguments = "" if is_top else self._arguments(node, inner)
            if arguments and not inner.label:
                lines.append(BoxLine("type", f"takes {arguments}"))
            panels.append(self._panel(inner, label=inner.label + arguments if inner.label else ""))
        if is_top and node.panels and self._detail.remarks:
            lines += [BoxLine("type", text) for text in self._from_elsewhere(node)]
        place = node.target, node.inputs, node.outputs, node.ops, panels, node.is_last
        return Node(
            node.key, node.kind, lines, *place, is_mirrored=node.is_mirrored, gives=list(phrases.gives)
        )

    def _group_lines(self, node: Node, group: OpGroup, phrases: Phrases) -> list[BoxLine]:
        total, is_one_kind = group.names.total(), len(group.names) == 1
        # Code does not tell which op it is, and copies of one op can say so in a word.
        count = f"{total:,} {shorten(min(group.names), 24)}" if is_one_kind else counted(total, "op")
        if fusions := group.names["fusion"]:
            count += f", {counted(fusions, 'fusion')}"
        if not group.title:
            return self._headed(BoxLine("fold", count), [], phrases)
        title = BoxLine("name", shorten(group.title, self._columns * 6 // 7))
        return self._headed(title, [] if node.panels else [count], phrases)

    def _op_lines(self, node: Node, op: Op, phrases: Phrases) -> list[BoxLine]:
        symbol = f" @{op.attr('sym_name')}" if "sym_name" in op.attributes else ""
        name, is_long = shorten(op.short_name + symbol, 32), len(op.short_name) > _LONG_NAME
        is_in_full = op.id in self._manner.in_full and self._detail.remarks
        is_foreign = op.dialect != self._manner.dialect and not self._detail.terse
        prefix = f"{shorten(op.dialect, 16)}." if op.dialect and (is_in_full or is_foreign) else ""
        if self._manner.is_brief(node):
            head = BoxLine("name", name, "" if is_long else prefix, phrases.operands)
            return self._headed(head, phrases.notes, phrases, self._detail.narrow > 0 and not op.regions)
        head = BoxLine("name", name, prefix)
        lines = [BoxLine("prefix", prefix), BoxLine("name", name)] if prefix and is_long else [head]
        lines += [BoxLine("type", text) for text in self._results(op.results, 3, named=op.results)]
        return lines + [BoxLine("note", text) for text in (phrases.operands.strip(), *phrases.notes) if text]

    def _headed(
        self, head: BoxLine, notes: Sequence[str], phrases: Phrases, is_broken: bool = False
    ) -> list[BoxLine]:
        """Puts the notes and the results beside the name, and those that don't fit there below it."""
        lines, values = [head], phrases.gives
        is_long = is_broken and len(head.text) > _LONG_NAME
        if is_long or len(head.prefix + head.text + head.suffix) > self._columns:
            operands = _wrapped(head.suffix.strip(), self._columns)
            lines = [head._replace(suffix=""), *(BoxLine("note", text) for text in operands if text)]
        named = [value for value in values if value in self._spoken_of and value not in phrases.told]
        results = self._results(values, 2 if len(values) <= 2 else 1, named)
        parts = [*notes, f"→ {', '.join(results)}"] if results else notes
        for index, phrase in enumerate(parts):
            last = lines[-1]
            is_too_long = len(last.prefix + last.text + last.suffix + phrase) >= self._columns
            if is_too_long or (is_broken and index == len(notes)):
                lines += [BoxLine("type", text) for text in _wrapped(phrase, self._columns)]
            else:
                comma = "," if 0 < index < len(notes) else ""
                lines[-1] = last._replace(suffix=f"{last.suffix}{comma} {phrase}")
        return lines

    def _results(self, values: Sequence[Value], most: int, named: Sequence[Value]) -> list[str]:
        """Gives the shapes of at most so many values, each after its name if it is one of `named`."""
        names = {value: name for value in named[:12] if (name := self._own_name(value))}
        if len(values) > 1 and len({value.type for value in values}) == 1:
            stems = list(dict.fromkeys(name.partition("#")[0] for name in names.values()))
            return [_typed(listed(stems, 18), f"{len(values)} × {labels.type_label(values[0].type)}")]
        # Of equals, the last is most often the result, and the others are kept for later.
        best = sorted(values, key=lambda value: (value in self._spoken_of, _size(value)))[-most:]
        lines = [
            _typed(names.get(value, ""), labels.type_label(value.type)) for value in values if value in best
        ]
        return [*lines, f"+{counted(len(values) - most, 'result')}"] if len(values) > most else lines

    def _own_name(self, value: Value) -> str:
        """The name that a value has on its own box.

        A name that is noise shows only in full detail, and its letter only if some box uses that.
        """
        graph, names = self._graph, self._names
        has_letter = names.is_given(graph, value) or (value in self._spoken_of and is_noise(graph, value))
        is_written = not is_noise(graph, value) or (
            self._detail.noise and not is_fusion(graph.definer(value))
        )
        parts = (
            names.letter(graph, value) if has_letter else "",
            as_written(graph, value) if is_written else "",
        )
        return " = ".join(filter(None, parts))

    def _argument_lines(self, node: Node, panel: Panel) -> list[BoxLine]:
        value, *others = node.gives
        if others:
            return [BoxLine("type", f"+{counted(len(node.gives), 'argument')}")]
        is_parameter = outer_value(self._graph, value) is not value
        name = self._phraser.name(value) if is_parameter else self._own_name(value)
        number = f"#{panel.numbered.index(value)} " if panel.numbered else ""
        notes = [] if self._detail.terse else labels.argument_lines(self._graph, value)
        first = BoxLine("type", _typed(name, labels.type_label(value.type)), number)
        return [first, *(BoxLine("type", note) for note in notes)]

    def _tag(self, values: Sequence[Value]) -> str:
        value = outer_value(self._graph, values[0])
        name = self._own_name(value) or self._phraser.name(value)
        if len(values) > 1:
            return f"{name} +{len(values) - 1:,} more"
        if constant := self._outlines.constant(value):
            return constant if name == constant else f"{name} = {constant}"
        return name if name.startswith("%") else _typed(self._explained(value), labels.type_label(value.type))

    def _explained(self, value: Value) -> str:
        """A value's name, with a glimpse of its op if the name is a letter, which would else lead nowhere."""
        glimpse = (
            self._coder.glimpse(value, self._names, self._spoken_of)
            if self._names.is_lettered(self._graph, value)
            else ""
        )
        return " = ".join(filter(None, [self._own_name(value), glimpse]))

    def _arguments(self, node: Node, panel: Panel) -> str:
        """Lists a region's arguments in order, if some are spoken of that nothing else introduces."""
        owner = self._graph.block_owner(int(panel.key[1:])) if panel.arguments else None
        if not owner or is_fusion(owner) or ("sym_name" in owner.attributes and not node.group):
            return ""
        introduced = self._phrases[node.key].told.union(
            *(n.gives for n in panel.nodes if n.kind == "argument")
        )
        if all(value in introduced or value not in self._spoken_of for value in panel.arguments):
            return ""
        names = [self._phraser.name(value) for value in panel.arguments[:8]]
        return f"({listed(names, self._columns - 10, len(panel.arguments))})"

    def _from_elsewhere(self, node: Node) -> list[str]:
        """Gives the shapes of the values that are spoken of in a function, and that no box there gives."""
        inner = [each for panel in node.panels for each in _nodes(panel)]
        given = {value for each in inner for value in self._phrases[each.key].gives}
        groups, definers = [each.group for each in inner if each.group], self._graph.history.definers
        blocks = {int(panel.key[1:]) for panel in node.panels}
        loose = [v for v in self._spoken_of if v not in given and self._graph.block_of(v) in blocks]
        loose = [v for v in loose if not any(definers.get(v.id) in group.ids for group in groups)]
        most = _LINES_FROM_ELSEWHERE if self._detail.lines > 2 else 1
        lettered = [value for value in loose if self._names.is_lettered(self._graph, value)]
        if len(lettered) <= most + 1:
            lines = self._shapes(loose, explained=lettered)
            if len(lines) <= most:
                return lines
        lines = self._shapes(loose, explained=[])
        return [*lines[: most - 1], f"{lines[most - 1]}; …"] if len(lines) > most else lines

    def _shapes(self, values: Sequence[Value], explained: Sequence[Value]) -> list[str]:
        """Lists values by their shapes. Each one that is `explained` stands alone."""
        shapes: dict[str, list[str]] = {}
        for value in values:
            if value not in explained:
                shapes.setdefault(labels.type_label(value.type), []).append(self._own_name(value))
        phrases = [
            _typed(listed(names, self._columns - len(shape)), shape) for shape, names in shapes.items()
        ]
        phrases += [_typed(self._explained(value), labels.type_label(value.type)) for value in explained]
        lines: list[str] = []
        for phrase in phrases:
            if lines and len(lines[-1] + phrase) + 2 <= self._columns:
                lines[-1] += f"; {phrase}"
            else:
                lines.append(phrase)
        return lines


def _nodes(panel: Panel) -> Iterator[Node]:
    for node in panel.nodes:
        yield node
        for inner in node.panels:
            yield from _nodes(inner)


def _wrapped(phrase: str, columns: int) -> list[str]:
    """Breaks a list after its commas."""
    first, *others = phrase.split(", ")
    lines = [first]
    for item in others:
        if len(lines[-1] + item) + 2 <= columns:
            lines[-1] += f", {item}"
        else:
            lines[-1] += ","
            lines.append(item)
    return lines


def _typed(name: str, type: str) -> str:
    return f"{name}: {type}" if name else type


def _size(value: Value) -> int:
    return prod(size or 1 for size in value.type.shape or ())
