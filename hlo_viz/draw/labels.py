"""The few words that stand for an op, a type or a region in a picture."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import HloVizError
from ..ir import Attribute, Block, Op, Type
from ..ir.known_ops import ATTRIBUTE_LABELS
from ..ir.syntax import shorten

LINE_WIDTH = 34
_MAX_ATTRIBUTE_LINES = 4
_DIGITS, _TYPED_DIGITS = 4, 5
# An array of up to this many elements may be shown whole, and a larger one by its head.
_MAX_WHOLE, _HEAD = 12, 4

Apart = Mapping[complex, str]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def type_label(type: Type) -> str:
    """`4x8 f32` for a tensor. Other containers say what they are, because lowerings change just that."""
    if not type.is_shaped or type.shape is None:
        return shorten(type.text.replace("!tfrt_gpu.", "").replace("!tfrt.", ""), LINE_WIDTH)
    sizes = "x".join("?" if size is None else str(size) for size in type.shape) or "[]"
    kind = {"tensor": "", "vector": "vec ", "memref": "memref "}[type.kind]
    return shorten(f"{kind}{sizes} {type.element}", LINE_WIDTH)


def result_lines(op: Op) -> list[str]:
    if len(op.results) > 1 and len(set(op.result_types)) == 1:
        group = shorten(str(op.results[0]).partition("#")[0], 16)
        return [f"{group}: {len(op.results)} × {type_label(op.result_types[0])}"]
    lines = [f"{shorten(str(value), 16)}: {type_label(value.type)}" for value in op.results[:3]]
    return lines + [f"+{counted(len(op.results) - 3, 'result')}"] * (len(op.results) > 3)


def attribute_lines(op: Op) -> list[str]:
    """The op's own label if it has one, else its attributes."""
    phrases = _own_label(op, op.info.label) if op.info.label else _attribute_phrases(op)
    lines = [shorten(line, LINE_WIDTH) for line in phrases]
    limit = _MAX_ATTRIBUTE_LINES + bool(op.info.label)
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
        if name == "callee":
            yield f"→ @{value}"
        elif not shown:
            yield value_label(value, apart=_in_full(value))
        else:
            for key, entry in (value if isinstance(value, dict) else {name: value}).items():
                if entry is not False and not (isinstance(entry, tuple) and not entry):
                    yield (ATTRIBUTE_LABELS.get(key) or key) + (
                        "" if entry is True else f" {value_label(entry)}"
                    )


def _readable(attribute: Attribute) -> Any:
    if attribute.is_elided:
        return "values elided"
    if len(attribute.text) > 100_000 and attribute.text.startswith("dense<"):
        return "large constant"
    try:
        return attribute.value
    except HloVizError:
        return attribute.text


def value_label(value: object, width: int = LINE_WIDTH, apart: Apart | None = None) -> str:
    """A number, list or array in at most `width` characters.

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
        groups = defaultdict(set)
        for number in chain(*alike):
            groups[label := _rounded(number, digits)].add(number)
            if digits > _DIGITS and number:
                labels[number] = label
        alike = [group for group in groups.values() if len(group) > 1]
    return labels


def _in_full(value: object) -> Apart | None:
    """A constant is labelled without knowing the others, so a scalar has all the digits of its type."""
    if not (isinstance(value, np.ndarray | np.generic) and value.ndim == 0 and value.dtype.kind == "f"):
        return None
    return {value.item(): str(value.flat[0]).removesuffix(".0")}


def _shown(value: object) -> list[object]:
    if isinstance(value, np.ndarray | np.generic):
        return list(np.asarray(value).flat[: _MAX_WHOLE if value.size <= _MAX_WHOLE else _HEAD].tolist())
    if isinstance(value, tuple | list):
        return [number for item in value[:LINE_WIDTH] for number in _shown(item)]
    return [value]


def _label(value: object, width: int, apart: Apart | None) -> str:
    """Without `apart`, numbers are as short as they get."""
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
    """12345 is exact, and shorter than 1.234e+04."""
    label = f"{number:.{digits}g}"
    is_whole = "e+" in label and isinstance(number, float) and number.is_integer()
    return min(f"{number:.0f}", label, key=len) if is_whole else label


def _looks_typed(number: complex) -> bool:
    """Whether one more digit gives it exactly, in f32 or f64, as they do 100.25."""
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


def block_labels(op: Op) -> dict[int, str]:
    """What each of an op's blocks is called, by block id."""
    labels = {}
    for index, region in enumerate(op.regions):
        for ordinal, block in enumerate(region.blocks):
            name = _region_label(op, index)
            labels[block.id] = f"{name} ^bb{ordinal}".strip() if len(region.blocks) > 1 else name
    return labels


def _region_label(op: Op, index: int) -> str:
    names = op.info.regions
    if callable(names):
        return str(names(op, index))
    if len(names) == len(op.regions):
        return names[index]
    return f"region {index}" if len(op.regions) > 1 else "body"


def successor_line(op: Op, siblings: tuple[Block, ...]) -> str:
    ordinals = {block.id: ordinal for ordinal, block in enumerate(siblings)}
    return shorten("→ " + ", ".join(f"^bb{ordinals[block]}" for block in op.successors), LINE_WIDTH)
