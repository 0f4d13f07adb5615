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
    """`einsum` becomes `dot_general`, with a sum before it and a `transpose` after it where needed."""
    return einsum.einsum_pass()


def collapse_elementwise_map() -> Pass:
    """A `map` whose body is elementwise becomes the body's ops on whole tensors."""
    return Pass("collapse_elementwise_map", [elementwise_map.collapse_elementwise_map])


def legalize_control_flow() -> Pass:
    """`while`, `if`, `case` and `sort` become the loops and branches of `scf`."""
    patterns = [control_flow.while_to_scf, control_flow.if_to_scf, control_flow.peel_case, sort.sort_to_loops]
    return Pass("legalize_control_flow", patterns)


def unroll_vectors(tile: Sequence[int] | int = (2, 2)) -> Pass:
    """Elementwise ops on vectors larger than `tile` become one op per tile."""
    return unrolling.unroll_pass(tile)


def tile_loops(tile: Sequence[int] | int = 4) -> Pass:
    """Each nest of `affine.for` loops goes tile by tile. `tile` is a size for all loops, or for each."""
    return loop_order.tiling_pass(tile)


def interchange_loops(*order: str) -> Pass:
    """Each nest of `affine.for` loops takes this order of its counters' names, from the outermost in."""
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
