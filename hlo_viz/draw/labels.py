"""The few words that stand for an op, a type or a region in a picture."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import HloVizError
from ..ir import Attribute, Block, Op, Type
from ..ir.syntax import shorten

LINE_WIDTH = 34
_MAX_ATTRIBUTE_LINES = 4
# Bookkeeping, or what the types already say. The details panel still lists these.
_UNSHOWN = frozenset(
    {
        *("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs", "operandSegmentSizes"),
        *(
            "fastmath",
            "overflowFlags",
            "precision_config",
            "compare_type",
            "strides",
            "sizes",
            "__base_coord__",
        ),
    }
)
_BARE = frozenset({"value", "comparison_direction", "einsum_config", "fft_type", "call_target_name"})
_SHORTER = {
    "broadcast_dimensions": "dims",
    "__unroll__": "factors",
    "lhs_contracting_dimensions": "lhs contract",
    "rhs_contracting_dimensions": "rhs contract",
    "lhs_batching_dimensions": "lhs batch",
    "rhs_batching_dimensions": "rhs batch",
}
_PREDICATES = {
    "arith.cmpi": "eq ne slt sle sgt sge ult ule ugt uge",
    "arith.cmpf": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
}
_REGION_NAMES = {
    "if": ("then", "else"),
    "while": ("condition", "body"),
    "sort": ("comparator",),
    "reduce": ("reducer",),
    "reduce_window": ("reducer",),
    "scatter": ("update",),
    "select_and_scatter": ("select", "scatter"),
}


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
    lines = [shorten(line, LINE_WIDTH) for line in _attribute_phrases(op)]
    limit = _MAX_ATTRIBUTE_LINES + (op.name == "tfrt_gpu.fft.create")
    return lines if len(lines) <= limit else [*lines[: limit - 1], f"+{len(lines) - limit + 1} more"]


def _attribute_phrases(op: Op) -> Iterator[str]:
    for name, attribute in op.attributes.items():
        if op.name == "stablehlo.slice" and name == "strides" and set(op.ints(name)) - {1}:
            yield f"strides {list(op.ints(name))}"
        if name in _UNSHOWN or "." in name:
            continue
        value = _readable(attribute)
        if name == "callee":
            yield f"→ @{value}"
        elif name == "predicate" and op.name in _PREDICATES:
            yield _PREDICATES[op.name].split()[value]
        elif name in _BARE:
            yield value_label(value)
        else:
            for key, entry in (value if isinstance(value, dict) else {name: value}).items():
                if entry is not False and not (isinstance(entry, tuple) and not entry):
                    yield _SHORTER.get(key, key) + ("" if entry is True else f" {value_label(entry)}")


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
    if op.short_name in ("case", "case_from"):
        first = op.attr("first", 0)
        number = index + (first if isinstance(first, int) else 0)
        return f"branch {number}" + " (default)" * (index == len(op.regions) - 1)
    names = _REGION_NAMES.get(op.short_name, ())
    if len(names) == len(op.regions):
        return names[index]
    return f"region {index}" if len(op.regions) > 1 else "" if op.name == "func.func" else "body"


def successor_line(op: Op, siblings: tuple[Block, ...]) -> str:
    ordinals = {block.id: ordinal for ordinal, block in enumerate(siblings)}
    return shorten("→ " + ", ".join(f"^bb{ordinals[block]}" for block in op.successors), LINE_WIDTH)
