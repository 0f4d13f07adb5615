"""What is known about the ops of the linalg dialect."""

from collections.abc import Sequence

import numpy as np

from .affine_maps import AffineMap, projection, read_map
from .nodes import Op
from .op_info import define_op

_ELEMENTWISE = """
    abs add ceil copy div div_unsigned elemwise_binary elemwise_unary erf exp fill fill_rng_2d floor log map
    max min mul negf powf reciprocal round rsqrt select sqrt square sub tanh
"""


def input_count(op: Op) -> int:
    """How many of the op's operands are inputs. The others are its outputs."""
    if "operandSegmentSizes" in op.attributes:
        return op.ints("operandSegmentSizes")[0]
    return len(op.operands) // 2 if op.short_name == "reduce" else len(op.operands) - 1


def indexing_maps(op: Op) -> list[AffineMap]:
    """For each operand, the map from the loops' counters to its element. Empty if they are not known."""
    if written := op.attr("indexing_maps") or op.attr("linalg.memoized_indexing_maps"):
        return [read_map(text) for text in written]
    ranks, inputs = [len(value.type.shape or ()) for value in op.operands], input_count(op)
    rank = max(ranks)
    kept = [axis for axis in range(rank) if axis not in op.ints("dimensions", ())]
    axes: list[Sequence[int]]
    match op.short_name:
        case "transpose":
            axes = [np.argsort(op.ints("permutation")).tolist(), range(rank)]
        case "broadcast":
            axes = [kept, range(rank)]
        case "reduce":
            axes = [*[range(rank)] * inputs, *[kept] * inputs]
        case name if name in _ELEMENTWISE.split():
            axes = [range(each) for each in ranks]
        case _:
            return []
    return [projection(rank, each) for each in axes]


def _indexing_label(op: Op) -> list[str]:
    """A label such as `[i,k] [k,j] → [i,j]`, with the counters that are reduced."""
    maps, inputs = indexing_maps(op), input_count(op)
    if not maps:
        return []
    letters = [chr(ord("i") + axis) if axis < 18 else f"d{axis}" for axis in range(len(maps[0].names))]
    terms = ["[" + ",".join(each.written_with(letters)).replace(" ", "") + "]" for each in maps]
    read, written = " ".join(terms[:inputs]), "→ " + " ".join(terms[inputs:])
    kinds = op.attr("iterator_types", ())
    reduced = [letter for letter, kind in zip(letters, kinds, strict=False) if kind == "reduction"]
    lines = [f"{read} {written}".strip()] if len(read + written) < 34 else [*terms[:inputs], written]
    if reduced:
        lines.append(f"reduces {', '.join(reduced)}")
    return lines


define_op("linalg.yield", "linalg.index", effects="none")
define_op(
    *(f"linalg.{name}" for name in ("generic", "contract", "matmul", "batch_matmul", "batch_reduce_matmul")),
    label=_indexing_label,
)
define_op("linalg.elementwise", label=lambda op: op.attr("kind", ""))
