"""The few words that stand for an op, a type or a region in a picture."""

import re
import textwrap
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import HloVizError
from ...ir import Attribute, Block, Graph, Op, Type, Value
from ...ir.collectives import traffic_in_words
from ...ir.devices import SHARDING, SHARDING_WORDS
from ...ir.known_labels import ATTRIBUTE_LABELS, IDLE_NUMBERS
from ...ir.syntax import shorten, split_items, unquote

LINE_WIDTH = 34
_MAX_ATTRIBUTE_LINES, _MAX_LABEL_LINES = 4, 5
_DIGITS, _TYPED_DIGITS = 4, 5
# An array of up to this many elements may be shown whole, and a larger one by its head.
_MAX_WHOLE, _HEAD = 12, 4

# Labels with more digits, for the numbers that need them to be told apart.
Apart = Mapping[complex, str]
_SPREADING = ("broadcast_in_dim", "broadcast")
_EQUATION = re.compile(r"[/(]([\w.]*(?:,[\w.]*)*->[\w.]*)\)*/dot_general")


def first_few(words: Sequence[str], most: int) -> str:
    """Joins the first `most` words with commas, and ends in an ellipsis if there are more."""
    return ", ".join([*words[:most], "…"] if len(words) > most else words)


@lru_cache(maxsize=1024)
def type_label(type: Type) -> str:
    """Spells a type, as `4x8 f32` for a tensor.

    Other containers say what they are, because lowerings change just that.
    """
    if not type.is_shaped or type.shape is None:
        return shorten(type.text.replace("!tfrt_gpu.", "").replace("!tfrt.", ""), LINE_WIDTH)
    sizes = "x".join("?" if size is None else str(size) for size in type.shape) or "[]"
    kind = {"tensor": "", "vector": "vec ", "memref": "memref "}[type.kind]
    width = LINE_WIDTH + 10 if type.layout else LINE_WIDTH
    return shorten(f"{kind}{sizes} {type.element} {type.layout}".strip(), width)


def attribute_lines(op: Op) -> list[str]:
    """The lines under an op's name: its own label if it has one, and else its attributes."""
    phrases = _own_label(op, op.info.label) if op.info.label else _attribute_phrases(op)
    lines = [shorten(line, LINE_WIDTH) for line in phrases]
    limit = _MAX_LABEL_LINES if op.info.label else _MAX_ATTRIBUTE_LINES
    return lines if len(lines) <= limit else [*lines[: limit - 1], f"+{len(lines) - limit + 1} more"]


def _own_label(op: Op, label: Callable[[Op], object]) -> list[str]:
    try:
        text = label(op) or ""
    except Exception as error:  # It may be a user's function, or meet an op that lacks an attribute.
        return [f"its label failed: {type(error).__name__}", str(error)]
    return list(map(str, text)) if isinstance(text, list | tuple) else str(text).splitlines()


def _attribute_phrases(op: Op) -> Iterator[str]:
    for name, attribute in op.attributes.items():
        shown = ATTRIBUTE_LABELS.get(name, name)
        if shown is None or "." in name:
            continue
        value = _readable(attribute)
        if name in IDLE_NUMBERS and np.all(np.asarray(value) == IDLE_NUMBERS[name]):
            continue
        if name == "callee":
            yield f"→ @{value}"
        elif not shown:
            yield value_label(value, apart=_in_full(value))
        else:
            yield from _entry_phrases(value if isinstance(value, dict) else {name: value})


def _entry_phrases(entries: Mapping[str, Any]) -> Iterator[str]:
    """Yields each name with its value. A flag is only its name, and what is false or empty is left out."""
    for key, entry in entries.items():
        name, is_empty = ATTRIBUTE_LABELS.get(key) or key, isinstance(entry, tuple) and not entry
        if entry is True:
            yield name
        elif entry is not False and not is_empty:
            yield f"{name} {value_label(entry)}"


def _readable(attribute: Attribute) -> Any:
    if attribute.is_elided:
        return "values elided"
    if attribute.length > 100_000 and attribute.text.startswith("dense"):
        return "large constant"
    try:
        return attribute.value
    except HloVizError:
        return attribute.text


def value_label(value: object, width: int = LINE_WIDTH, apart: Apart | None = None) -> str:
    """Spells a number, list or array in at most `width` characters.

    Different numbers in it look different where there is room. `apart` extends that to other values.
    """
    label = _label(value, width, told_apart([value]) if apart is None else apart)
    if len(label) > width and len(_shown(value)) == 1:
        label = _label(value, width, None)
    return label if isinstance(value, np.ndarray) and value.ndim else shorten(label, width)


def told_apart(values: Iterable[object]) -> Apart:
    """Longer labels for those numbers of `values` that would else look like another of them."""
    labels: dict[complex, str] = {}
    alike = [{n for value in values for n in _shown(value) if isinstance(n, float | complex) and n == n}]
    for digits in range(_DIGITS, 18):
        if not any(len(group) > 1 for group in alike):
            break
        groups = defaultdict(set)
        for number in chain(*alike):
            label = _rounded(number, digits)
            groups[label].add(number)
            if digits > _DIGITS and number:
                labels[number] = label
        alike = [group for group in groups.values() if len(group) > 1]
    return labels


def _in_full(value: object) -> Apart | None:
    """Gives a scalar constant all the digits of its type, since it is labelled without knowing the others."""
    if not (isinstance(value, np.ndarray | np.generic) and value.ndim == 0 and value.dtype.kind == "f"):
        return None
    return {value.item(): str(value.flat[0]).removesuffix(".0")}


def _shown(value: object) -> list[object]:
    """The numbers of a value that its label may show."""
    if isinstance(value, np.ndarray | np.generic):
        return list(np.asarray(value).flat[: _MAX_WHOLE if value.size <= _MAX_WHOLE else _HEAD].tolist())
    if isinstance(value, tuple | list):
        return [number for item in value[:LINE_WIDTH] for number in _shown(item)]
    return [value]


def _label(value: object, width: int, apart: Apart | None) -> str:
    """Spells a value. Without `apart`, its numbers are as short as they get."""
    if isinstance(value, np.ndarray | np.generic):
        return _array_label(np.asarray(value), width, apart)
    if isinstance(value, tuple | list):
        return "[" + ", ".join(_label(item, LINE_WIDTH, apart) for item in value[:width]) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, float | complex):
        return str(value)
    if apart is None:
        return _rounded(value, _DIGITS)
    return apart.get(value) or _rounded(value, _TYPED_DIGITS if _looks_typed(value) else _DIGITS)


def _rounded(number: complex, digits: int) -> str:
    """Spells a number with so many digits, or whole where that is shorter: 12345, and not 1.234e+04."""
    label = f"{number:.{digits}g}"
    is_whole = "e+" in label and isinstance(number, float) and number.is_integer()
    return min(f"{number:.0f}", label, key=len) if is_whole else label


def _looks_typed(number: complex) -> bool:
    """Whether five digits give a number exactly, in f32 or f64, as they do 100.25."""
    if not isinstance(number, float) or not abs(number) < 1e38:
        return False
    typed = float(f"{number:.{_TYPED_DIGITS}g}")
    return number in (typed, float(np.float32(typed)))


def _array_label(array: NDArray[Any], width: int, apart: Apart | None) -> str:
    if array.ndim == 0:
        return _label(array.item(), width, apart)
    if array.size > 1 and not any(array.strides):
        return f"all {_label(array.flat[0].item(), width, apart)}"
    if array.size <= _MAX_WHOLE:
        whole = _label(array.tolist() if array.size else [], _MAX_WHOLE, apart)
        if len(whole) <= width:
            return whole
    head = [_label(number, width, apart) for number in array.flat[:_HEAD].tolist()]
    tail = f"…] ({array.size:,})"
    while head and len(", ".join(head)) + len(tail) + 3 > width:
        head.pop()
    return "[" + ", ".join([*head, tail])


def region_label(op: Op, index: int) -> str:
    names = op.info.regions
    if callable(names):
        return "".join(_own_label(op, lambda op: names(op, index))[:1])
    if len(names) == len(op.regions):
        return names[index]
    return f"region {index}" if len(op.regions) > 1 else "body"


def place_of(graph: Graph, block: Block) -> str:
    """Says where a block is, as in `@main › while body`. A long path loses its start."""
    names: list[str] = []
    block_id: int | None = block.id
    while block_id is not None and (owner := graph.block_owner(block_id)) and graph.parent(owner.id):
        index, region = next(
            (i, r) for i, r in enumerate(owner.regions) if block_id in (b.id for b in r.blocks)
        )
        name = f"@{owner.attr('sym_name')}" if "sym_name" in owner.attributes else owner.short_name
        parts = [shorten(name, 20)]
        if len(owner.regions) > 1:
            parts.append(region_label(owner, index))
        if len(region.blocks) > 1:
            parts.append(f"^bb{[each.id for each in region.blocks].index(block_id)}")
        names.insert(0, " ".join(filter(None, parts)))
        block_id = graph.placement(owner.id).block
    while len(names) > 2 and len(" › ".join(names)) > LINE_WIDTH:
        names[:2] = ["…"]
    return " › ".join(names)


def constant_of(graph: Graph, op: Op) -> str:
    """The one number that a constant, or the broadcast of one, holds throughout. Else empty."""
    if op.short_name in _SPREADING and len(op.operands) == len(op.results) == 1:
        source = graph.definer(op.operands[0])
        return constant_of(graph, source) if source and source.info.constant else ""
    is_constant = op.info.constant and len(op.results) == 1 and "value" in op.attributes
    return _one_number(op.attributes["value"]) if is_constant else ""


@lru_cache(maxsize=1024)
def _one_number(attribute: Attribute) -> str:
    value = _readable(attribute) if attribute.length < 200 else None
    if isinstance(value, np.ndarray):
        value = value.flat[0] if value.size == 1 or (value.size and not any(value.strides)) else None
    if not isinstance(value, Number | np.generic):
        return ""
    return value_label(value, 24 if isinstance(value, complex | np.complexfloating) else 12)


def notes(op: Op) -> list[str]:
    """Gives what an op's box says besides its name, its operands and its results."""
    return [*_equation(op), *attribute_lines(op), *placement_lines(op)]


def _equation(op: Op) -> list[str]:
    """The einsum equation of a dot_general, which JAX leaves in the op's scope."""
    found = _EQUATION.search(op.source.scope) if op.source and op.short_name == "dot_general" else None
    if not found:
        return []
    return [shorten(f"{found[1]} (backward)" if "transpose(" in found.string else found[1], LINE_WIDTH)]


def placement_lines(op: Op) -> list[str]:
    """Says an op's layout and sharding, unless they are the default, and what a collective sends."""
    texts = {name: each.text for name, each in op.attributes.items() if "." in name or name == "xla_shape"}
    return device_lines(op) + _placing(texts)


def device_lines(op: Op) -> list[str]:
    """Says what a collective sends, and how a GPU launches the op. No code tells either."""
    launches = op.attr("hlo_viz.launch", "").split("; ")
    return [
        line
        for phrase in (*traffic_in_words(op), *launches)
        for line in textwrap.wrap(phrase, LINE_WIDTH + 6)
    ]


def argument_lines(graph: Graph, value: Value) -> list[str]:
    """Says the layout and sharding of a function's argument, unless they are the default."""
    owner = graph.block_owner(graph.history.argument_blocks.get(value.id, -1))
    if not owner or "arg_attrs" not in owner.attributes or value not in owner.regions[0].block.arguments:
        return []
    entries = split_items(owner.attributes["arg_attrs"].text[1:-1])
    entry = entries[owner.regions[0].block.arguments.index(value)].strip()
    pairs = (pair.partition("=") for pair in split_items(entry[1:-1]))
    return _placing({name.strip(): text.strip() for name, _, text in pairs})


def _placing(attributes: dict[str, str]) -> list[str]:
    """Says what these attributes tell of layout and sharding, in the user's words if it has them."""
    in_words = []
    if text := attributes.pop(SHARDING_WORDS, None):
        attributes.pop(SHARDING, None)
        in_words = textwrap.wrap(unquote(text), LINE_WIDTH)
    return in_words + [line for name, text in attributes.items() if (line := _placed_by(name, text))]


def _placed_by(name: str, text: str) -> str:
    if name.endswith(".sharding"):
        axes = re.search(r"@\w+, (\[.*?\])(?=[>,]|$)", text)
        how = (axes[1] if axes else text).replace('"', "")
        is_default = how == "{replicated}" or not how.strip("[]{}, ?")
        return "" if is_default else shorten(f"sharded {how}", LINE_WIDTH)
    if name == "xla_shape":
        return layout_label(text.partition("{")[2].partition("}")[0])
    return layout_label(text) if "layout" in name else ""


def layout_label(text: str) -> str:
    """Says how a layout such as `{0,1:T(8,128)S(1)}` differs from plain row-major."""
    dimensions, _, details = text.partition(":")
    order = [int(dim) for dim in re.findall(r"\d+", dimensions)]
    phrases = []
    if order != sorted(order, reverse=True):
        phrases.append(f"layout {{{','.join(map(str, order))}}}")
    if tile := re.search(r"T\(([\d,]+)\)", details):
        phrases.append(f"tiles {tile[1].replace(',', 'x')}")
    if space := re.search(r"S\((\d+)\)", details):
        phrases.append(f"memory space {space[1]}")
    return ", ".join(phrases)


def source_key(file: str, line: int) -> str:
    return f"{zlib.crc32(file.encode(errors='replace')) % 9973}:{line}"


def source_keys(ops: Sequence[Op]) -> str:
    """The lines of Python that led to these ops, by which the browser finds their box."""
    # Ops share their tuple of callers, whose identity is cheaper to compare than its frames.
    sources = {(s.file, s.line, id(s.callers)): s for op in ops if (s := op.source) and s.function}
    places = {frame[:2] for source in sources.values() for frame in (source, *source.callers)}
    return " ".join(sorted(source_key(*place) for place in places))
