"""The rewrites. Each function here returns a pass for `viz.trace`."""

from collections.abc import Sequence

from ..rewrite import Pass
from . import buggy, control_flow, dead_ops, einsum, elementwise_map, loop_order, sort, unrolling
from .fft import lower_fft_to_gpu
from .mlir_passes import mlir

__all__ = [
    "buggy",
    "collapse_elementwise_map",
    "einsum_to_dot_general",
    "interchange_loops",
    "legalize_control_flow",
    "lower_fft_to_gpu",
    "mlir",
    "remove_dead_ops",
    "tile_loops",
    "unroll_vectors",
]


def einsum_to_dot_general() -> Pass:
    """`einsum` becomes `dot_general`, with a sum before it and a `transpose` after it where needed.

    The equation is read as NumPy reads it: with spaces, with `...`, and with or without `->`. Sizes may be
    dynamic, and an operand may be a scalar. It declines a repeated label, a result label that no operand has,
    a rank or size that contradicts the equation, and a stray character. It takes `stablehlo` and `mhlo`, and
    emits the dialect that it matched, as all the HLO rewrites do.
    """
    return einsum.einsum_pass()


def collapse_elementwise_map() -> Pass:
    """A `map` whose body is elementwise becomes the body's ops on whole tensors.

    Each op of the body must have one result. Constants and values from outside the map are broadcast, which
    is declined if the shape is dynamic.
    """
    return Pass("collapse_elementwise_map", [elementwise_map.collapse_elementwise_map])


def legalize_control_flow() -> Pass:
    """`while`, `if`, `case` and `sort` become the loops and branches of `scf`.

    A `case` loses one branch a step. The rest wait in the else region as `hlo_viz.case_from {first = k}`,
    which runs like any other op and is gone at the end. A `case` of one branch is inlined, and one that would
    nest past 128 regions is declined. A sort swaps a pair in all its operands only if `not cmp(a, b) and
    cmp(b, a)`, so equal keys keep their order.
    """
    patterns = [control_flow.while_to_scf, control_flow.if_to_scf, control_flow.peel_case, sort.sort_to_loops]
    return Pass("legalize_control_flow", patterns)


def unroll_vectors(tile: Sequence[int] | int = (2, 2)) -> Pass:
    """Elementwise ops on vectors larger than `tile` become one op per tile.

    A tile of lower rank gets leading ones, and one that doesn't divide the shape is declined. Tiles are
    numbered in row-major order, and each starts at its index times the tile's size.
    """
    return unrolling.unroll_pass(tile)


def tile_loops(tile: Sequence[int] | int = 4) -> Pass:
    """Each nest of `affine.for` loops goes tile by tile. `tile` is a size for all loops, or for each.

    The loops of a nest have constant bounds, and each but the innermost holds only the next. A last tile may
    be short. The pass declines a nest in which two rounds that touch one element, one of them by a store,
    could change places, and assumes the worst where the indices can't tell. It also declines a loop that
    carries a value, other effects than `affine.load` and `affine.store`, and a view that may alias. Like
    mlir-opt, it takes a function's arguments to share no memory.
    """
    return loop_order.tiling_pass(tile)


def interchange_loops(*order: str) -> Pass:
    """Each nest of `affine.for` loops takes this order of its counters' names, from the outermost in.

    `"ji"` says the same as `"j", "i"`, and other loops stay where they are. It declines for the same reasons
    as `tile_loops`.
    """
    return loop_order.interchange_pass(order)


def remove_dead_ops() -> Pass:
    """Ops that nothing uses, and that have no side effects, are erased, a step each."""
    return Pass("remove_dead_ops", [dead_ops.erase_dead_op])


def default_passes() -> list[Pass]:
    """The five lowerings, which `viz.trace` applies when it is given no pass."""
    return [
        einsum_to_dot_general(),
        collapse_elementwise_map(),
        legalize_control_flow(),
        unroll_vectors(),
        lower_fft_to_gpu(),
    ]
