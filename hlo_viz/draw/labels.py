"""The few words that stand for an op, a type or a region in a picture."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import HloVizError
from ..ir import Attribute, Block, Op, Type
from ..ir.known_ops import ATTRIBUTE_LABELS
from ..ir.syntax import shorten

LINE_WIDTH = 34
_MAX_ATTRIBUTE_LINES = 4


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
            yield value_label(value)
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


def value_label(value: object, width: int = LINE_WIDTH) -> str:
    """A number, list or array in at most `width` characters."""
    if isinstance(value, np.ndarray | np.generic):
        return _array_label(np.asarray(value), width)
    if isinstance(value, tuple | list):
        return shorten("[" + ", ".join(value_label(item) for item in value[:width]) + "]", width)
    return shorten(_number(value), width)


def _number(number: object) -> str:
    if isinstance(number, bool):
        return str(number).lower()
    return f"{number:.4g}" if isinstance(number, float | complex) else str(number)


def _array_label(array: NDArray[Any], width: int) -> str:
    if array.ndim == 0:
        return shorten(_number(array.item()), width)
    if array.size > 1 and not any(array.strides):
        return f"all {_number(array.flat[0].item())}"
    if array.size <= 12 and len(whole := value_label(array.tolist() if array.size else [], 200)) <= width:
        return whole
    head = [_number(number) for number in array.flat[:4].tolist()]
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
